//! Which of the lines that were read match a query.

use std::ops::Range;

use rdp_ocr::{Line, Reader};
use schemars::JsonSchema;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization as _;

use crate::{Error, ErrorCode, Point, Rect, Result};

const MAX_QUERY_CHARACTERS: usize = 1000;
const NEAREST_MISSES: usize = 5;

rdp_core::settings! {
    /// Describes text on the screen. It is looked up afresh on every use.
    pub struct Query {
        /// The text, ignoring case and spacing. It may be part of a line, but never part of a number.
        text: String = String::new(),
        /// Matches only a whole line.
        exact: bool = false,
        /// Looks only in this part of the desktop.
        region: Option<Rect> = None,
        /// Picks one of several matches, counted from 0 in reading order.
        index: Option<usize> = None,
    }
}

/// Text that was found, with the box around it in the desktop's pixels.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Match {
    /// The matched words, as they were read.
    pub text: String,
    /// The whole line that they are in.
    pub line: String,
    /// The left edge.
    pub x: u32,
    /// The top edge.
    pub y: u32,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// Where a click lands, from the left edge.
    pub center_x: i32,
    /// Where a click lands, from the top edge.
    pub center_y: i32,
    /// From 0 to 1: that of the least certain character.
    pub confidence: f32,
}

impl Match {
    /// The box around the words.
    pub fn bounds(&self) -> Rect {
        Rect::new(self.x, self.y, self.width, self.height)
    }

    /// Where a click lands.
    pub fn center(&self) -> Point {
        Point { x: self.center_x, y: self.center_y }
    }

    pub(super) fn whole(line: &Line) -> Self {
        Self::within(line, 0..line.glyphs.len())
    }

    fn within(line: &Line, glyphs: Range<usize>) -> Self {
        let words = line.words_around(glyphs);
        let rdp_ocr::Area { x, y, width, height } = words.area;
        let Point { x: center_x, y: center_y } = Rect::new(x, y, width, height).center();
        Self {
            text: words.text,
            line: line.text(),
            x,
            y,
            width,
            height,
            center_x,
            center_y,
            confidence: words.confidence,
        }
    }
}

/// A query's text, in the form in which it is compared.
pub(super) struct Pattern {
    folded: Vec<char>,
    is_exact: bool,
}

impl Query {
    pub(super) fn compile(&self, reader: &Reader) -> Result<Pattern> {
        let pattern = Pattern::new(&self.text, self.exact)?;
        let is_readable = |c: &char| reader.can_read(*c) || c.to_uppercase().all(|upper| reader.can_read(upper));
        match pattern.folded.iter().filter(|c| !is_readable(c)).collect::<String>() {
            unreadable if unreadable.is_empty() => Ok(pattern),
            unreadable => Err(Error::new(ErrorCode::Unsupported, format!("the OCR models cannot read {unreadable:?}"))
                .with_hint("They read Latin, Greek, Han and kana")),
        }
    }
}

/// One spelling for the characters that look the same on a screen or differ only in case.
fn fold(character: char) -> impl Iterator<Item = char> {
    let plain = match character {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '‐' | '‑' | '–' | '—' | '−' => '-',
        other => other,
    };
    std::iter::once(plain).nfkc().flat_map(char::to_lowercase)
}

impl Pattern {
    fn new(text: &str, is_exact: bool) -> Result<Self> {
        Error::check_limit("the length of the text to find", text.chars().count(), MAX_QUERY_CHARACTERS)?;
        let folded = text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().flat_map(fold).collect::<Vec<_>>();
        if folded.is_empty() {
            return Err(Error::invalid("the text to find is empty"));
        }
        Ok(Self { folded, is_exact })
    }

    pub fn matches(&self, lines: &[Line]) -> Vec<Match> {
        let in_line =
            |line: &Line| self.spans(line).into_iter().map(|glyphs| Match::within(line, glyphs)).collect::<Vec<_>>();
        let mut matches = lines.iter().flat_map(in_line).collect::<Vec<_>>();
        matches.dedup();
        matches
    }

    fn spans(&self, line: &Line) -> Vec<Range<usize>> {
        let folded = line.glyphs.iter().enumerate().flat_map(|(at, glyph)| fold(glyph.character).map(move |c| (c, at)));
        let (text, glyph_of): (Vec<_>, Vec<_>) = folded.unzip();
        let is_match = |span: &Range<usize>| {
            let is_cut_cleanly = !splits_number(&text, span.start) && !splits_number(&text, span.end);
            text[span.clone()] == self.folded && is_cut_cleanly && (!self.is_exact || span.len() == text.len())
        };
        let spans = (self.folded.len()..=text.len()).map(|end| end - self.folded.len()..end);
        spans.filter(is_match).map(|span| glyph_of[span.start]..glyph_of[span.end - 1] + 1).collect()
    }

    /// The lines that come closest, for an error to show.
    pub fn nearest(&self, lines: &[Line]) -> Vec<Match> {
        let wanted = String::from_iter(&self.folded);
        let likeness = |line: &Line| {
            let text = line.text().chars().flat_map(fold).collect::<Vec<_>>();
            let windows = text.windows(self.folded.len().min(text.len()).max(1));
            windows
                .map(|window| strsim::normalized_levenshtein(&String::from_iter(window), &wanted))
                .fold(0.0, f64::max)
        };
        let mut scored =
            lines.iter().map(|line| (likeness(line), line)).filter(|(score, _)| *score >= 0.5).collect::<Vec<_>>();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(NEAREST_MISSES).map(|(_, line)| Match::whole(line)).collect()
    }
}

/// Whether a cut before `at` falls inside a number. Invoice 12 is not invoice 123, and 250,00 is not 1 250,00.
fn splits_number(text: &[char], at: usize) -> bool {
    let is_digit = |at: Option<usize>| at.and_then(|at| text.get(at)).is_some_and(|c| c.is_numeric());
    let joins = |at: usize| {
        let is_group = (1..=3).all(|n| is_digit(Some(at + n))) && !is_digit(Some(at + 4));
        let is_separator = text.get(at).is_some_and(|c| ".,'".contains(*c) || (*c == ' ' && is_group));
        is_separator && is_digit(at.checked_sub(1)) && is_digit(Some(at + 1))
    };
    at > 0 && ((is_digit(Some(at - 1)) && is_digit(Some(at))) || joins(at) || joins(at - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(query: &str, is_exact: bool, line: &str) -> Vec<String> {
        let line = Line::from_text(line, rdp_ocr::Area { x: 0, y: 0, width: 400, height: 20 });
        Pattern::new(query, is_exact).unwrap().matches(&[line]).into_iter().map(|found| found.text).collect()
    }

    #[test]
    fn a_match_is_the_words_that_hold_the_query() {
        assert_eq!(found(" post  AND ", false, "Repost and close"), ["Repost and"]);
        assert_eq!(found("post", false, "Post or post"), ["Post", "post"]);
        assert_eq!(found("Don’t gru\u{308}ße…", true, "Don't Grüße..."), ["Don't Grüße..."]);
        assert!(found("Post", true, "Post and close").is_empty());
        assert!(found("Gruße", false, "Grüße").is_empty());
    }

    #[test]
    fn part_of_a_number_never_matches() {
        for (query, line) in
            [("Invoice 12", "Invoice 123"), ("250,00", "1 250,00"), ("1 250,00", "21 250,00"), ("250", "250.75")]
        {
            assert!(found(query, false, line).is_empty(), "{query} in {line}");
        }
        assert_eq!(found("12", false, "Invoice 12, page 7 12."), ["12,", "12."]);
    }
}
