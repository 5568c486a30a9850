//! Weighing a query against its near twins, such as `P02931` and `PO2931`.
//!
//! Where the pixels may well show another character, the reader names that rival. A place is doubtful if the rival
//! would make a match there, or would undo one in a way that changes a number or a code, or turns `m` into `rn`.

use rdp_ocr::Line;

use super::Pattern;
use crate::found::{Match, Target, listing, with_candidates};
use crate::{Error, ErrorCode};

/// A character that agrees with the query is believed from this confidence on, even if it has a rival.
const SURE: f32 = 0.8;

/// The places in a line of which the pixels do not tell whether they match. Each has the text that was read there.
pub(crate) fn doubtful(pattern: &Pattern, line: &Line) -> Vec<Match> {
    let mut others = (0..line.glyphs.len()).filter_map(|at| Some((at, line.with_rival(at)?))).peekable();
    // A glob or a regular expression stands for many texts, so it has no twin.
    if others.peek().is_none() || !pattern.is_literal() {
        return Vec::new();
    }
    let as_read = pattern.matches(line);
    let is_among = |all: &[Match], found: &Match| all.iter().any(|other| other.bounds().overlaps(found.bounds()));
    let mut places = Vec::new();
    for (at, other) in others {
        let with_rival = pattern.matches(&other);
        let column = line.glyphs[at].left;
        let is_new = |found: &&Match| found.bounds().columns().contains(&column) && !is_among(&as_read, found);
        let gained = with_rival.iter().filter(is_new);
        let lost = as_read.iter().filter(|found| is_serious(line, at) && !is_among(&with_rival, found));
        for found in gained.chain(lost) {
            if !is_among(&places, found) {
                let text = line.within(found.bounds()).map_or_else(|| line.text(), |words| words.text());
                places.push(Match { text, line: line.text(), ..found.clone() });
            }
        }
    }
    places
}

/// Whether a glyph's rival could make another real text of its word. `0K` is no twin of `OK` that a screen would show.
fn is_serious(line: &Line, at: usize) -> bool {
    let glyph = line.glyphs[at];
    let Some(rival) = glyph.rival.filter(|_| glyph.confidence < SURE) else { return false };
    let word_has_digits = line.words_around(at..at + 1).text.contains(|character: char| character.is_numeric());
    let changes_a_digit = glyph.character.is_numeric() || rival.is_numeric();
    (word_has_digits && changes_a_digit) || matches!((glyph.character, rival), ('m', 'r') | ('r', 'm'))
}

pub(crate) fn refusal(wanted: &str, places: &[Target]) -> Error {
    let message =
        format!("the pixels do not tell whether this is {wanted} or a text much like it: {}", listing(places));
    let hint = "Search for a text beside it, or have the program draw it larger";
    with_candidates(Error::new(ErrorCode::AmbiguousTarget, message).with_hint(hint), places)
}

#[cfg(test)]
mod tests {
    use super::super::Matching;
    use super::*;

    /// The texts of the doubtful places, if the first `character` of the line has this rival.
    fn doubted(query: &str, read: &str, character: char, rival: char) -> Vec<String> {
        let mut line = Line::from_text(read, crate::Rect::new(0, 0, 400, 20));
        let glyph = line.glyphs.iter_mut().find(|glyph| glyph.character == character).unwrap();
        glyph.rival = Some(rival);
        glyph.confidence = 0.6;
        let pattern = Pattern::new(query, Matching::default()).unwrap();
        doubtful(&pattern, &line).into_iter().map(|found| found.text).collect()
    }

    #[test]
    fn a_code_with_a_rival_is_neither_a_match_nor_none() {
        assert_eq!(doubted("P02931", "Order P02931", '0', 'O'), ["P02931"]);
        assert_eq!(doubted("PO2931", "Order P02931", '0', 'O'), ["P02931"]);
        assert_eq!(doubted("180.00", "130.00", '3', '8'), ["130.00"]);
        assert_eq!(doubted("modern", "A modem", 'm', 'n'), [""; 0]);
        assert_eq!(doubted("Burn", "Bum", 'm', 'r'), ["Bum"]);
        assert_eq!(doubted("Burn", "Burn", 'r', 'm'), ["Burn"]);
    }

    #[test]
    fn a_rival_that_changes_nothing_real_is_passed_over() {
        assert_eq!(doubted("OK", "OK", 'O', '0'), [""; 0]);
        assert_eq!(doubted("Order", "Order P02931", '0', 'O'), [""; 0]);
        assert_eq!(doubted("P02932", "Order P02931", '0', 'O'), [""; 0]);
        assert_eq!(doubted("INV-1077", "INV-1077", 'I', 'l'), [""; 0]);
    }
}
