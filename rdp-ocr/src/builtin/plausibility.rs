//! How plausible a text is, whatever the pixels say. A cost is the negative natural logarithm of a probability.

use super::alphabet;
use super::scripts::{cost_in, scripts_of};

/// An average character's cost. It is taken off each, so that a text gains nothing by being short.
const USUAL_COST: f32 = 2.7;
const SIGN_COST: f32 = 3.5;
const RARE_SIGN_COST: f32 = 8.0;
const DIGIT_COST: f32 = 3.0;
const LETTER_BESIDE_DIGIT_COST: f32 = 2.5;
/// For a word whose only digit is a zero at its start, such as `0K`. Unlike `2K` and `0x`, such a word means nothing.
const LEADING_ZERO_COST: f32 = 5.0;
/// A word that no language has costs at most this much, and so much for each letter.
const UNKNOWN_WORD_COST: (f32, f32) = (8.0, 4.0);
const ABBREVIATION_COST: (f32, f32) = (2.5, 3.2);
const MIXED_SCRIPTS_COST: f32 = 10.0;
const ODD_CASE_COST: f32 = 5.0;

/// Whether it is a number or a code, rather than a word.
pub(super) fn is_code(classes: &[char]) -> bool {
    classes.iter().filter(|class| class.is_ascii_digit()).count() >= 2
}

pub(super) fn cost(classes: &[char]) -> f32 {
    let mut cost = -USUAL_COST * classes.len() as f32;
    for part in classes.chunk_by(|a, b| alphabet::is_letter(*a) && alphabet::is_letter(*b)) {
        cost += match part[0] {
            class if alphabet::is_letter(class) => cost_of_letters(part),
            class if class.is_whitespace() || class.is_ascii_digit() || alphabet::is_foreign(class) => DIGIT_COST,
            class if class.is_ascii() || class == '€' => SIGN_COST,
            _ => RARE_SIGN_COST,
        };
        // Cyrillic has letters that look like 3 and 6.
        if is_code(classes) && alphabet::is_letter(part[0]) && !part.iter().all(char::is_ascii) {
            cost += LETTER_BESIDE_DIGIT_COST;
        }
    }
    if matches!(classes, ['0', next, ..] if next.is_uppercase()) && !is_code(classes) {
        cost += LEADING_ZERO_COST;
    }
    let is_a_change =
        |[a, b]: &&[char; 2]| a.is_alphanumeric() && b.is_alphanumeric() && a.is_numeric() != b.is_numeric();
    cost + LETTER_BESIDE_DIGIT_COST * classes.array_windows().filter(is_a_change).count() as f32
}

fn cost_of_letters(classes: &[char]) -> f32 {
    // `OpenID` is two words.
    let words = classes.chunk_by(|a, b| !(a.is_lowercase() && b.is_uppercase())).collect::<Vec<_>>();
    let mut cost = ODD_CASE_COST * (words.len() - 1) as f32;
    if scripts_of(classes).next().is_none() {
        cost += MIXED_SCRIPTS_COST;
    }
    for word in words {
        let is_abbreviation = word.len() <= 4 && word.iter().all(char::is_ascii_uppercase);
        let (base, for_each) = if is_abbreviation { ABBREVIATION_COST } else { UNKNOWN_WORD_COST };
        let unknown = base + for_each * word.len() as f32;
        cost += scripts_of(word).map(|script| cost_in(script, word)).fold(unknown, f32::min);
        if word.len() > 2 && word[1].is_uppercase() && word.iter().any(|letter| letter.is_lowercase()) {
            cost += ODD_CASE_COST;
        }
    }
    cost
}
