//! Comparing what a field shows with what was put into it.

use rdp_ocr::controls::Value;
use rdp_ocr::{Glyph, Line, UNREAD};

use super::spelling::{Spelling, unaccented};

/// A character that was read with less confidence may be any other.
const SURE: f32 = 0.8;
/// What a caret at the end of a text can be read as.
const CARETS: &str = "|lI!1'";
/// A field that is scrolled can cut off so many characters at its edge.
const CUT: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Agreement {
    Same,
    /// The pixels fit, but would fit other texts too.
    Perhaps,
    Different,
}

/// Which part of a text shows where it is too long.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overflow {
    ShowsEnd,
    ShowsStart,
}

/// A character as it is compared.
#[derive(Clone, Copy)]
struct Letter {
    folded: char,
    is_capital: bool,
    is_sure: bool,
}

fn letters(characters: &[char], is_sure: impl Fn(usize) -> bool) -> Vec<Letter> {
    let spelling = Spelling::as_written(characters.iter().copied()).folded();
    let letter = |(folded, origin): (&char, &usize)| Letter {
        folded: *folded,
        is_capital: characters[*origin].is_uppercase(),
        is_sure: is_sure(*origin),
    };
    spelling.text.iter().zip(&spelling.origins).map(letter).collect()
}

fn letters_of(line: &Line) -> Vec<Letter> {
    let is_sure = |Glyph { confidence, rival, character, .. }: Glyph| {
        character != UNREAD && (confidence >= SURE || rival.is_none() && confidence >= 0.5)
    };
    letters(&line.text().chars().collect::<Vec<_>>(), |at| is_sure(line.glyphs[at]))
}

/// Whether a letter that was read may be the wanted one. A digit that was read with confidence is only itself.
fn may_be(read: &Letter, wanted: &Letter) -> bool {
    let are_both_in = |twins: &str| twins.contains(read.folded) && twins.contains(wanted.folded);
    let is_same_letter = unaccented(read.folded) == unaccented(wanted.folded);
    // A few capitals differ from their small letters only in size.
    let has_same_case = read.is_capital == wanted.is_capital || "cosuvwxzp".contains(read.folded);
    let is_harmless_accent = read.folded == wanted.folded || read.folded != unaccented(read.folded);
    !read.is_sure
        || (is_same_letter && has_same_case && is_harmless_accent)
        || are_both_in("il1|") && read.folded != '1'
        || are_both_in("o0")
}

fn may_all_be(read: &[Letter], wanted: &[Letter]) -> bool {
    read.len() == wanted.len() && read.iter().zip(wanted).all(|(read, wanted)| may_be(read, wanted))
}

pub(crate) fn agreement(shown: &Value, wanted: &str, overflow: Overflow) -> Agreement {
    let wanted = wanted.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect::<Vec<_>>();
    let wanted = letters(&wanted, |_| true);
    let line = match shown {
        Value::Empty if wanted.is_empty() => return Agreement::Same,
        Value::Empty => return Agreement::Different,
        Value::Unknown => return Agreement::Perhaps,
        Value::Text(line) | Value::Part(line) => line,
    };
    let read = letters_of(line);
    let is_same =
        |(read, wanted): (&Letter, &Letter)| (read.folded, read.is_capital) == (wanted.folded, wanted.is_capital);
    if read.len() == wanted.len() && read.iter().zip(&wanted).all(is_same) {
        // What was typed is the likeliest reading of a doubtful character, but a full field may hide older text.
        let may_hide_more = matches!(shown, Value::Part(_)) && overflow == Overflow::ShowsEnd;
        return if may_hide_more { Agreement::Perhaps } else { Agreement::Same };
    }

    let unspaced = |letters: Vec<Letter>| letters.into_iter().filter(|letter| letter.folded != ' ').collect::<Vec<_>>();
    let mut read = unspaced(read);
    let wanted = unspaced(wanted);
    if overflow == Overflow::ShowsStart {
        while read.pop_if(|last| last.folded == '.').is_some() {}
    }
    let is_caret = |last: &Letter| CARETS.to_lowercase().contains(last.folded) && !(last.folded == '1' && last.is_sure);
    let without_caret = read.split_last().filter(|(last, _)| is_caret(last)).map(|(_, rest)| rest);
    let is_a_part = |read: &[Letter]| {
        let fits = |cut: usize| {
            let kept = read.len().saturating_sub(cut);
            (1..=wanted.len()).contains(&kept)
                && match overflow {
                    Overflow::ShowsEnd => may_all_be(&read[cut..], &wanted[wanted.len() - kept..]),
                    Overflow::ShowsStart => may_all_be(&read[..kept], &wanted[..kept]),
                }
        };
        matches!(shown, Value::Part(_)) && read.len() <= wanted.len() && (0..=CUT.min(read.len() / 4)).any(fits)
    };
    let is_in_another_script = line.glyphs.iter().any(|glyph| glyph.character == UNREAD);
    let fits =
        [Some(&read[..]), without_caret].into_iter().flatten().any(|read| may_all_be(read, &wanted) || is_a_part(read));
    if fits || is_in_another_script { Agreement::Perhaps } else { Agreement::Different }
}

#[cfg(test)]
mod tests {
    use super::Agreement::*;
    use super::*;

    fn line(text: &str) -> Line {
        Line::from_text(text, crate::Rect::new(0, 0, 400, 12))
    }

    #[test]
    fn only_the_very_text_is_the_same_and_a_changed_one_is_different() {
        for (shown, wanted, expected) in [
            ("Müller & Söhne", "Müller  & Söhne", Same),
            ("ACME", "АСМЕ", Same),
            ("Müller|", "Müller", Perhaps),
            ("lll", "Ill", Perhaps),
            ("MÜLLER", "Müller", Different),
            ("Muller", "Müller", Different),
            ("1234", "12345", Different),
            ("1251", "125", Different),
            ("7", "007", Different),
            ("12.50", "12,50", Different),
        ] {
            assert_eq!(agreement(&Value::Text(line(shown)), wanted, Overflow::ShowsEnd), expected, "{shown}");
        }
    }

    #[test]
    fn a_full_field_has_to_show_the_end_of_the_text() {
        let agreement = |shown| agreement(&Value::Part(line(shown)), "Invoice 4711 of March", Overflow::ShowsEnd);
        assert_eq!(["4711 of March", "l711 of March", "Invoice 4711 of"].map(agreement), [Perhaps, Perhaps, Different]);
    }
}
