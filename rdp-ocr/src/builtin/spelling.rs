//! Choosing among a piece's candidates, and telling how sure that choice is.
//!
//! Some fonts draw `I` and `l` with the same pixels, so only knowledge of words can tell `Item` from `ltem`. In a
//! number or a code anything can follow anything, so there such knowledge may break a tie but never adds confidence.

use super::alphabet::BREAK;
use super::lattice::{Candidate, Mark, Piece};
use super::{plausibility, scripts};
use crate::UNREAD;

/// How much the plausibility of a text counts beside the pixels. The network knows something of words itself.
const WEIGHT_OF_WORDS: f32 = 0.35;
/// Above 1 it makes confidences lower. The network is too sure of itself in fonts that it has not seen.
const TEMPERATURE: f32 = 1.25;
/// A line that is cut in two cannot be found, and its halves may pass for other texts. So a doubtful gap is a space.
const LEAST_SPACE: f32 = 0.2;
/// Another character at one place is a rival if its candidates have this share.
pub(super) const RIVAL_SHARE: f32 = 0.08;

/// The texts of a strip. Each has single spaces between its words, and none at its ends.
pub(super) fn choose(pieces: Vec<Piece>) -> Vec<Vec<Mark>> {
    let mut marks = Vec::new();
    for piece in pieces {
        marks.extend(best_of(&piece.candidates));
        marks.extend(piece.separator);
    }
    // A gap can last for several steps.
    marks.dedup_by(|next, kept| {
        let is_repeated = is_separator(next) && is_separator(kept);
        if is_repeated && next.rival == Some(BREAK) && kept.rival != Some(BREAK) {
            *kept = *next;
        }
        is_repeated
    });
    settle_gaps(&mut marks);
    let texts = marks.split(|mark| mark.character == BREAK).map(trimmed).filter(|text| !text.is_empty());
    texts.map(scripts::in_their_scripts).collect()
}

/// Makes each gap between two pieces a space or a break.
fn settle_gaps(marks: &mut [Mark]) {
    for at in 0..marks.len() {
        let is_digit = |at: usize| marks.get(at).is_some_and(|mark: &Mark| mark.character.is_ascii_digit());
        // `5 600` is one number or two, so there the gap counts like a character.
        let is_between_digits = is_digit(at.wrapping_sub(1)) && is_digit(at + 1);
        let gap = &mut marks[at];
        if gap.rival.take_if(|rival| *rival == BREAK).is_none() {
            continue;
        }
        if gap.confidence < if is_between_digits { 0.5 } else { LEAST_SPACE } {
            gap.character = BREAK;
        } else if !is_between_digits {
            gap.confidence = 1.0;
        }
    }
}

fn is_separator(mark: &Mark) -> bool {
    mark.character.is_whitespace()
}

fn trimmed(marks: &[Mark]) -> &[Mark] {
    let start = marks.iter().position(|mark| !is_separator(mark)).unwrap_or(0);
    let end = marks.iter().rposition(|mark| !is_separator(mark)).map_or(0, |last| last + 1);
    &marks[start..end]
}

/// The best candidate, with the confidence and the rival of each character.
fn best_of(candidates: &[Candidate]) -> Vec<Mark> {
    let by_pixels = candidates.iter().map(|candidate| candidate.probability().max(f32::MIN_POSITIVE).ln());
    let by_pixels = by_pixels.collect::<Vec<_>>();
    let texts =
        candidates.iter().map(|candidate| trimmed(&candidate.marks).iter().map(|mark| mark.character).collect());
    let texts = texts.collect::<Vec<Vec<_>>>();
    let mut scores = by_pixels.clone();
    if texts.len() > 1 {
        let as_seen = plausibility::cost(&texts[0]);
        for (score, text) in scores.iter_mut().zip(&texts) {
            // Leaving out an odd character makes any text more plausible, but the character is there.
            let least = if omits_characters(text, &texts[0]) { as_seen } else { f32::MIN };
            *score -= WEIGHT_OF_WORDS * plausibility::cost(text).max(least);
        }
    }
    let best = (0..scores.len()).max_by(|a, b| scores[*a].total_cmp(&scores[*b])).unwrap_or(0);

    // Where the pixels show no text that the network knows, the candidates do not add up to much.
    let explained = candidates.iter().map(Candidate::probability).sum::<f32>().min(1.0);
    let mut marks = candidates[best].marks.clone();
    for mark in marks.iter_mut().filter(|mark| mark.character != BREAK) {
        mark.confidence = 1.0;
    }
    let start = marks.iter().take_while(|mark| is_separator(mark)).count();
    weigh(&mut marks[start..], &texts[best], &texts, &scores);
    if plausibility::is_code(&texts[best]) || plausibility::is_code(&texts[0]) {
        weigh(&mut marks[start..], &texts[best], &texts, &by_pixels);
    }
    for mark in &mut marks {
        mark.confidence *= explained;
    }
    marks
}

/// Whether a text is the other one with something left out, other than a space or one of two equal characters.
fn omits_characters(text: &[char], other: &[char]) -> bool {
    let essence = |text: &[char]| {
        let mut kept = text.iter().copied().filter(|character| !character.is_whitespace()).collect::<Vec<_>>();
        kept.dedup();
        kept
    };
    let text = essence(text);
    let other = essence(other);
    let mut rest = other.iter();
    text.len() < other.len() && text.iter().all(|character| rest.any(|next| next == character))
}

/// Lowers each mark's confidence to the share of the texts that agree with it. Scores are logarithms.
fn weigh(marks: &mut [Mark], chosen: &[char], texts: &[Vec<char>], scores: &[f32]) {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    let weights = scores.iter().map(|score| ((score - highest) / TEMPERATURE).exp());
    let total = weights.clone().sum::<f32>();
    // For each character, what others read in its place, with their shares.
    let mut objections = vec![Vec::<(Option<char>, f32)>::new(); chosen.len()];
    for (text, weight) in texts.iter().zip(weights) {
        for (at, instead) in differences(chosen, text) {
            objections[at].push((instead, weight / total));
        }
    }
    for (mark, objections) in marks.iter_mut().zip(objections) {
        let share_of = |rival: char| {
            objections.iter().filter(|(instead, _)| *instead == Some(rival)).map(|(_, share)| share).sum::<f32>()
        };
        let rivals = objections.iter().filter_map(|(instead, _)| *instead).filter(|rival| !rival.is_whitespace());
        let strongest = rivals.max_by(|a, b| share_of(*a).total_cmp(&share_of(*b)));
        mark.rival = mark.rival.or(strongest.filter(|rival| share_of(*rival) >= RIVAL_SHARE));
        let against = objections.iter().map(|(_, share)| share).sum::<f32>();
        mark.confidence = mark.confidence.min(1.0 - against).max(0.0);
    }
}

/// The places at which another text differs, each with its character there if that is a rival. [`UNREAD`] is the
/// rival of a digit in a number that the other text makes longer or shorter.
fn differences(text: &[char], other: &[char]) -> Vec<(usize, Option<char>)> {
    if text.len() == other.len() {
        return (0..text.len()).filter(|at| text[*at] != other[*at]).map(|at| (at, Some(other[at]))).collect();
    }
    let start = text.iter().zip(other).take_while(|(a, b)| a == b).count();
    let tail = text[start..].iter().rev().zip(other[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let own = &text[start..text.len() - tail];
    let others = &other[start..other.len() - tail];
    // If the other only has something more, the characters on both sides of that are in doubt.
    let places =
        if own.is_empty() { start.saturating_sub(1)..text.len().min(start + 1) } else { start..start + own.len() };
    let is_inside_a_number = text[places.clone()].iter().all(char::is_ascii_digit);
    let changes_a_number = own.iter().chain(others).any(|character| character.is_ascii_digit() || *character == '-');
    match (own, others) {
        (['m'], ['r', 'n']) => vec![(start, Some('r'))],
        (['r', 'n'], ['m']) => vec![(start, Some('m')), (start + 1, None)],
        ([], [gap]) if gap.is_whitespace() && !is_inside_a_number => Vec::new(),
        _ => places.map(|at| (at, (changes_a_number && text[at].is_ascii_digit()).then_some(UNREAD))).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text that is chosen, its least confidence, and its rivals.
    fn chosen(readings: &[(&str, f32)]) -> (String, f32, String) {
        let candidates = readings.iter().map(|(text, probability)| Candidate::of(text, *probability)).collect();
        let marks = choose(vec![Piece { candidates, separator: None }]).concat();
        let confidence = marks.iter().map(|mark| mark.confidence).fold(1.0, f32::min);
        (
            marks.iter().map(|mark| mark.character).collect(),
            confidence,
            marks.iter().flat_map(|mark| mark.rival).collect(),
        )
    }

    #[test]
    fn words_settle_what_the_pixels_cannot_and_get_their_script() {
        assert_eq!(chosen(&[("ltem", 0.55), ("Item", 0.45)]).0, "Item");
        assert_eq!(chosen(&[("0K", 0.9), ("OK", 0.1)]).0, "OK");
        assert_eq!(chosen(&[("Toгдa", 0.4), ("Torдa", 0.6)]).0, "Тогда");
        assert_eq!(chosen(&[("Coxpaнить PDF кaк Book1.xlsx", 1.0)]).0, "Сохранить PDF как Book1.xlsx");
        assert_eq!(chosen(&[("Λoγαριασµóς ФПA απó Excel", 1.0)]).0, "Λογαριασμός ΦΠΑ από Excel");
    }

    #[test]
    fn a_code_is_only_as_sure_as_its_pixels() {
        let (text, confidence, rivals) = chosen(&[("2931O7", 0.6), ("293107", 0.4)]);
        assert_eq!((&*text, confidence < 0.5, &*rivals), ("293107", true, "O"));
        assert_eq!(chosen(&[("0x65", 0.7), ("065", 0.3)]).0, "0x65");
    }

    #[test]
    fn a_sign_or_a_digit_that_may_be_missing_gives_the_number_a_rival() {
        assert_eq!(chosen(&[("540", 0.7), ("-540", 0.3)]).2, UNREAD.to_string());
        assert!(chosen(&[("540", 0.7), ("5140", 0.3)]).2.contains(UNREAD));
        assert_eq!(chosen(&[("540", 0.999), ("-540", 0.001)]).2, "");
    }
}
