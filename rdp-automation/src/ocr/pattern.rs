//! Where in a line a query's text stands.

use std::ops::Range;

use rdp_ocr::Line;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};
use unicode_normalization::UnicodeNormalization as _;

use super::signs::{self, Neighbours};
use super::spelling::{Spelling, is_spaced_letter, plain, unaccented};
use crate::found::Match;
use crate::{Error, Result};

const MAX_QUERY_CHARACTERS: usize = 1000;
const MAX_REGEX_BYTES: usize = 4 << 20;
/// The byte order mark, the soft hyphen, the zero-width space and the two direction marks. They come along unseen when
/// text is copied from a document or read from a file.
const INVISIBLE: [char; 5] = ['\u{feff}', '\u{ad}', '\u{200b}', '\u{200e}', '\u{200f}'];
/// A line that is less like the text than this, from 0 to 1, is not a near miss.
const MIN_SIMILARITY: f64 = 0.5;

/// How much of a line a match has to be.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Part,
    Words,
    Line,
}

enum Form {
    Literal { look_alike: bool },
    Glob(Regex),
    Regex(Regex),
}

/// How a text is compared. The fields are those of a text query.
#[derive(Clone, Copy, Default)]
pub(crate) struct Matching {
    pub exact: bool,
    pub whole_words: bool,
    pub glob: bool,
    pub regex: bool,
    pub look_alike: bool,
}

pub(crate) struct Pattern {
    form: Form,
    extent: Extent,
    folded: Spelling,
    /// What the models must be able to read.
    characters: Vec<char>,
}

impl Pattern {
    pub fn new(text: &str, query: Matching) -> Result<Self> {
        let extent = if query.exact {
            Extent::Line
        } else if query.whole_words {
            Extent::Words
        } else {
            Extent::Part
        };
        let mut pattern = Self::literal(text, extent)?;
        pattern.form = match (query.glob, query.regex, query.look_alike) {
            (false, false, look_alike) => Form::Literal { look_alike },
            (true, false, false) => {
                let glob = Spelling::as_written(pattern.characters.iter().copied()).in_lower_case();
                Form::Glob(compile(&glob_as_regex(&glob.text))?)
            }
            (false, true, false) => {
                let written = plain_regex(text);
                let partial = compile(&written)?;
                pattern.characters =
                    regex_syntax::parse(&written).map(|parsed| needed_characters(&parsed)).unwrap_or_default();
                Form::Regex(if query.exact { compile(&format!("^(?:{written})$"))? } else { partial })
            }
            _ => return Err(Error::invalid("glob, regex and look_alike exclude each other")),
        };
        if query.look_alike {
            pattern.characters = pattern.characters.into_iter().map(unaccented).collect();
        }
        Ok(pattern)
    }

    /// The pattern for an anchor's text, which matches only whole words.
    pub fn anchor(text: &str) -> Result<Self> {
        Self::literal(text, Extent::Words)
    }

    fn literal(text: &str, extent: Extent) -> Result<Self> {
        Error::check_limit("the length of the text to find", text.chars().count(), MAX_QUERY_CHARACTERS)?;
        let visible = text.replace(INVISIBLE, "");
        let single_spaced = visible.split_whitespace().collect::<Vec<_>>().join(" ");
        let characters = single_spaced.nfc().flat_map(plain).collect::<Vec<_>>();
        if characters.is_empty() {
            return Err(Error::invalid("the text to find is empty"));
        }
        Ok(Self {
            form: Form::Literal { look_alike: false },
            extent,
            folded: Spelling::as_written(characters.iter().copied()).folded(),
            characters,
        })
    }

    pub fn characters(&self) -> &[char] {
        &self.characters
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.form, Form::Literal { .. })
    }

    /// Whether a text that was read is all of the expected one, by the rules of a search.
    pub fn is_same_text(expected: &str, read: &str) -> bool {
        let pattern = Self::literal(expected, Extent::Line);
        pattern.is_ok_and(|pattern| pattern.folded.text == Spelling::as_written(read.chars()).folded().text)
    }

    pub fn matches(&self, line: &Line) -> Vec<Match> {
        self.matches_among(line, &[])
    }

    /// The same for a line whose sign may have been read as one of the `others`.
    pub fn matches_among(&self, line: &Line, others: &[Line]) -> Vec<Match> {
        let written = Spelling::as_written(line.glyphs.iter().map(|glyph| glyph.character));
        let to_matches = |spelling: &Spelling, spans: Vec<Range<usize>>, look_alike: bool| {
            let mut matches = Vec::new();
            for span in spans {
                if self.is_cut_cleanly(spelling, &span)
                    && !signs::loses_sign(&spelling.text, &span, &Neighbours::of(line, others))
                {
                    let glyphs = spelling.origins[span.start]..spelling.origins[span.end - 1] + 1;
                    matches.push(Match { look_alike, ..words_around(line, glyphs) });
                }
            }
            matches
        };
        let seen = match self.form {
            Form::Literal { .. } => written.folded(),
            Form::Glob(_) => written.in_lower_case(),
            Form::Regex(_) => written,
        };
        let spans = match &self.form {
            Form::Glob(regex) | Form::Regex(regex) => regex_spans(regex, &seen.text),
            Form::Literal { .. } => literal_spans(&seen, &self.folded, |at, wanted| seen.text[at] == wanted),
        };
        let mut matches = to_matches(&seen, spans, false);
        if let Form::Literal { look_alike: true } = self.form {
            let loose = seen.unspaced();
            let spans = literal_spans(&loose, &self.folded.unspaced(), |at, wanted| loose.looks_like(at, wanted));
            matches.extend(to_matches(&loose, spans, true));
            matches.sort_by_key(|found| (found.x, found.look_alike));
        }
        matches.dedup_by_key(|found| found.bounds());
        // A text that is cut off may go on, and half of a digit looks like another digit.
        let has_to_be_whole =
            self.extent == Extent::Line || self.characters.iter().any(char::is_ascii_digit) && self.is_literal();
        matches.retain(|found| !(found.clipped && has_to_be_whole));
        matches
    }

    /// Whether a span shows something, splits no number, and is as much of the line as the extent asks for.
    fn is_cut_cleanly(&self, seen: &Spelling, span: &Range<usize>) -> bool {
        let is_clean = |at: usize| !seen.splits_number(at) && (self.extent == Extent::Part || !seen.splits_word(at));
        let is_visible = seen.text[span.clone()].iter().any(|character| *character != ' ');
        is_visible
            && is_clean(span.start)
            && is_clean(span.end)
            && (self.extent != Extent::Line || span.len() == seen.text.len())
    }

    /// The lines that come closest without matching, for an error to show.
    pub fn nearest(&self, lines: &[Line]) -> Vec<Match> {
        self.most_alike(lines, 2).into_iter().map(whole_line).collect()
    }

    /// The lines that could be a misreading of the text, or of a third of it.
    pub fn resembling<'a>(&self, lines: &'a [Line]) -> Vec<&'a Line> {
        let wanted = String::from_iter(&self.folded.text);
        let is_a_part = |line: &&Line| {
            let read = String::from_iter(Spelling::as_written(line.text().chars()).folded().text);
            3 * read.len() >= wanted.len() && read != wanted && wanted.contains(&read)
        };
        lines.iter().filter(is_a_part).chain(self.most_alike(lines, 3)).collect()
    }

    /// Best first, and without lines that are shorter than the text by more than this factor.
    fn most_alike<'a>(&self, lines: &'a [Line], shorter_by: usize) -> Vec<&'a Line> {
        let wanted = self.folded.text.iter().filter(|character| !"*^$\\".contains(**character)).collect::<String>();
        let length = wanted.chars().count();
        let mut scored = Vec::new();
        for line in lines {
            let is_long_enough = shorter_by * line.glyphs.len() + 2 >= length;
            if is_long_enough && self.matches(line).is_empty() {
                let score = similarity(line, &wanted);
                if score >= MIN_SIMILARITY {
                    scored.push((score, line));
                }
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, line)| line).collect()
    }
}

/// How alike the text is to the part of the line that fits it best, from 0 to 1.
fn similarity(line: &Line, wanted: &str) -> f64 {
    let text = Spelling::as_written(line.glyphs.iter().map(|glyph| glyph.character)).folded().text;
    let length = wanted.chars().count();
    let window_length = length.min(text.len()).max(1);
    // A long query is compared at fewer places, which keeps the cost in proportion to its length.
    let windows = text.windows(window_length).step_by(1 + length / 16);
    let scores = windows.map(|window| strsim::normalized_levenshtein(&String::from_iter(window), wanted));
    scores.fold(0.0, f64::max)
}

pub(super) fn whole_line(line: &Line) -> Match {
    words_around(line, 0..line.glyphs.len())
}

/// The words that the glyphs are part of. Punctuation ends a word, so `No` is only half of `Yes/No`.
fn words_around(line: &Line, glyphs: Range<usize>) -> Match {
    let is_letter = |at: Option<usize>| {
        at.and_then(|at| line.glyphs.get(at)).is_some_and(|glyph| is_spaced_letter(glyph.character))
    };
    let is_edge = |at: &usize| !is_letter(at.checked_sub(1)) || !is_letter(Some(*at));
    let start = (0..=glyphs.start).rfind(is_edge).unwrap_or(0);
    let end = (glyphs.end..).find(is_edge).unwrap_or(glyphs.end);
    let words = line.part(start..end).unwrap_or_else(|| line.clone());
    Match::new(words.area, words.text(), line.text(), words.confidence(), false, words.is_clipped())
}

/// Every span of `seen` in which each character `agrees` with the one that is wanted there.
fn literal_spans(seen: &Spelling, wanted: &Spelling, agrees: impl Fn(usize, char) -> bool) -> Vec<Range<usize>> {
    let all = (wanted.text.len()..=seen.text.len()).map(|end| end - wanted.text.len()..end);
    let is_a_match = |span: &Range<usize>| span.clone().zip(&wanted.text).all(|(at, wanted)| agrees(at, *wanted));
    all.filter(is_a_match).collect()
}

fn regex_spans(regex: &Regex, text: &[char]) -> Vec<Range<usize>> {
    let joined = String::from_iter(text);
    let index = |byte: usize| joined[..byte].chars().count();
    let trimmed = |span: Range<usize>| {
        let first = span.clone().find(|at| text[*at] != ' ')?;
        let last = span.clone().rfind(|at| text[*at] != ' ')?;
        Some(first..last + 1)
    };
    let spans = regex.find_iter(&joined).map(|found| index(found.start())..index(found.end()));
    spans.filter_map(trimmed).collect()
}

/// A regular expression with its characters in their plain form. What replaces a character is escaped, so that `…`
/// becomes three dots and not three wildcards.
fn plain_regex(text: &str) -> String {
    let mut regex = String::new();
    for typed in text.nfc() {
        for character in plain(typed) {
            if character == typed {
                regex.push(character);
            } else {
                regex.push_str(&regex::escape(&character.to_string()));
            }
        }
    }
    regex
}

/// The characters that a regular expression spells out, and one for each class that has no ASCII in it.
fn needed_characters(regex: &Hir) -> Vec<char> {
    // One letter of each script that a pack reads.
    const TYPICAL: &str = "aаά가กあ中é";
    match regex.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).chars().collect(),
        HirKind::Class(Class::Unicode(class))
            if class.ranges().first().is_some_and(|first| !first.start().is_ascii()) =>
        {
            let holds = |typical: &char| class.iter().any(|range| (range.start()..=range.end()).contains(typical));
            vec![TYPICAL.chars().find(holds).unwrap_or(class.ranges()[0].start())]
        }
        other => other.subs().iter().flat_map(needed_characters).collect(),
    }
}

fn glob_as_regex(glob: &[char]) -> String {
    let part = |character: &char| match character {
        '*' => ".*".to_owned(),
        '?' => ".".to_owned(),
        other => regex::escape(&other.to_string()),
    };
    format!("^{}$", glob.iter().map(part).collect::<String>())
}

fn compile(regex: &str) -> Result<Regex> {
    let built = RegexBuilder::new(regex).case_insensitive(true).size_limit(MAX_REGEX_BYTES).build();
    built.map_err(|cause| Error::invalid(format!("the text is not a usable regular expression: {cause}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Look-alikes come with a `~` before them.
    fn found(query: Matching, text: &str, line: &str) -> Vec<String> {
        let line = Line::from_text(line, crate::Rect::new(0, 0, 400, 20));
        let matches = Pattern::new(text, query).unwrap().matches(&line).into_iter();
        matches.map(|found| if found.look_alike { format!("~{}", found.text) } else { found.text }).collect()
    }

    fn query() -> Matching {
        Matching::default()
    }

    #[test]
    fn a_match_is_the_words_that_hold_the_query() {
        assert_eq!(found(query(), " post  AND ", "Repost and close"), ["Repost and"]);
        assert_eq!(found(query(), "\u{feff}post\r\n", "Post or post"), ["Post", "post"]);
        assert_eq!(
            found(Matching { exact: true, ..query() }, "Don’t gru\u{308}ße…", "Don't Grüße..."),
            ["Don't Grüße..."]
        );
        assert_eq!(
            found(Matching { exact: true, ..query() }, "Coût\u{202f}: 1250,00 €", "Coût: 1 250,00€"),
            ["Coût: 1 250,00€"]
        );
        assert_eq!(found(Matching { exact: true, ..query() }, "ОК", "OK"), ["OK"]);
        assert!(found(Matching { exact: true, ..query() }, "Post", "Post and close").is_empty());
        assert_eq!(found(query(), "no", "Yes/No"), ["No"]);
        assert_eq!(found(query(), "5/25/2021", "Nordwind...5/25/2021"), ["5/25/2021"]);
        assert_eq!(found(Matching { whole_words: true, ..query() }, "paid", "Unpaid, pre-paid or paid."), ["paid"]);
        assert!(found(query(), "Gruße", "Grüße").is_empty());
    }

    #[test]
    fn globs_cover_a_whole_line_and_regular_expressions_any_part() {
        assert_eq!(found(Matching { glob: true, ..query() }, "save*(?)", "Save As (2)"), ["Save As (2)"]);
        assert_eq!(found(Matching { glob: true, ..query() }, "Job ? *,00", "Job 7 1 250,00"), ["Job 7 1 250,00"]);
        assert!(found(Matching { glob: true, ..query() }, "as*", "Save As").is_empty());
        assert_eq!(
            found(Matching { regex: true, ..query() }, r"\s*inv-\d+", "See INV-12 and Inv-345 now"),
            ["INV-12", "Inv-345"]
        );
        assert_eq!(
            found(Matching { regex: true, ..query() }, "(?-i)Größe…", "größe... Größe... Größeabc"),
            ["Größe..."]
        );
        assert_eq!(
            found(Matching { regex: true, exact: true, ..query() }, "post|post and close", "Post and close"),
            ["Post and close"]
        );
        assert_eq!(
            Pattern::new(r"\p{Cyrillic}+\w\u0416", Matching { regex: true, ..query() }).unwrap().characters(),
            ['а', 'Ж']
        );
        assert!(found(Matching { regex: true, ..query() }, "x*", "Post it").is_empty());
        for (query, text) in [
            (Matching { regex: true, ..query() }, "(Post"),
            (Matching { regex: true, ..query() }, r"\w{999}{999}"),
            (Matching { glob: true, look_alike: true, ..query() }, "a"),
            (query(), " "),
        ] {
            assert_eq!(Pattern::new(text, query).err().unwrap().code(), crate::ErrorCode::InvalidRequest, "{text}");
        }
    }

    #[test]
    fn look_alikes_are_opt_in_and_marked() {
        assert!(found(query(), "Hello World!", "Hel1o Worldi").is_empty());
        assert_eq!(found(Matching { look_alike: true, ..query() }, "Hello World!", "Hel1o Worldi"), ["~Hel1o Worldi"]);
        assert_eq!(
            found(Matching { look_alike: true, ..query() }, "Änderung", "Anderung or Änderung"),
            ["~Anderung", "Änderung"]
        );
        assert_eq!(found(Matching { look_alike: true, exact: true, ..query() }, "Zoë Ng", "ZoēNg"), ["~ZoēNg"]);
    }

    #[test]
    fn no_kind_of_match_bends_or_cuts_a_number() {
        let cuts = [
            ("Invoice 12", "Invoice 123"),
            ("250,00", "1 250,00"),
            ("1 250,00", "21 250,00"),
            ("250", "250.75"),
            ("250,00", "-250,00"),
            ("5", ".5"),
            ("5", ",5"),
            ("250,00", "250,00-"),
            ("250,00", "(250,00)"),
            ("250.00", "-$250.00"),
            ("€2", "-€2"),
            ("1,250.00", "- 1,250.00"),
            ("1,250.00", "-€ 1,250.00"),
            ("1,250.00", "-EUR 1,250.00"),
            ("1,250.00", "CHF-1,250.00"),
            ("1,250.00", "1,250.00 -"),
            ("1,250.00", "1,250.00 €-"),
            ("1,250.00", "Total: − $ 1,250.00"),
            ("1,250.00", "(EUR 1,250.00)"),
            ("1,250.00", "1,250.00 EUR -"),
            ("1,250.00", "1,250.00-€"),
            ("EUR 1,250.00", "-EUR 1,250.00"),
            ("1,250.00 €", "1,250.00 €-"),
            ("5", "- 5"),
            ("Invoice 12", "Invoice 12A"),
            ("12", "12/3"),
            ("2024-001", "2024-001-2"),
            ("10:30", "10:30:45"),
        ];
        let bends = [
            ("1 250,00", "2 250,00"),
            ("10", "1O"),
            ("10", "l0"),
            ("1O", "10"),
            ("Room B", "Room 8"),
            ("1,25", "1.25"),
            ("12", "1 2"),
            ("PO12", "P012"),
            ("m2", "m²"),
        ];
        for (text, line) in cuts.into_iter().chain(bends) {
            for query in [query(), Matching { look_alike: true, ..query() }, Matching { regex: true, ..query() }] {
                assert!(found(query, text, line).is_empty(), "{text} in {line}");
            }
        }
        assert_eq!(found(query(), "12", "Invoice 12, page 7 12. INV-12"), ["12", "12", "12"]);
        for (text, line) in [
            ("12", "Inbox (12)"),
            ("12.50", "12.50 100"),
            ("100", "INV-12 100"),
            ("$5.00", "Due $5.00"),
            ("12", "12月"),
            ("12", "Invoice 12 - Müller"),
            ("12", "Orders - 12 open"),
            ("1,250.00", "EUR 1,250.00 - paid"),
            ("-EUR 1,250.00", "-EUR 1,250.00"),
        ] {
            assert_eq!(found(query(), text, line), [text]);
        }
    }

    #[test]
    fn a_sign_that_was_read_as_a_line_of_its_own_still_counts() {
        let line = |text, x, width| Line::from_text(text, crate::Rect::new(x, 0, width, 14));
        let amount = line("1,250.00", 100, 56);
        let count = |other| Pattern::new("1,250.00", query()).unwrap().matches_among(&amount, &[other]).len();
        assert_eq!([count(line("-", 86, 5)), count(line("-EUR", 60, 30)), count(line("€-", 164, 14))], [0, 0, 0]);
        assert_eq!([count(line("-", 20, 5)), count(line("Net", 70, 21))], [1, 1]);
    }
}
