//! The network that tells `0` from `O`, and `1` from `l` and `I`. `training/judge.py` has the same layers.
//!
//! A plain oval is a zero in one font and a letter in another. The recognizer sees too few characters at a time to
//! tell the font, so the judge sums up the whole strip.

use super::lattice::Mark;
use super::plausibility::is_code;
use super::recognizer::{FEATURES, Trunk};
use super::spelling::RIVAL_SHARE;
use super::strip::{STEP, Strip};
use crate::net::{Arithmetic, Dense, Kernel, Tensor, Weights};
use crate::text::is_formatted_number;

const DILATIONS: [usize; 2] = [1, 2];
const SUMMARY: usize = 64;
/// A character that the recognizer read with this confidence is not judged.
const BEYOND_DOUBT: f32 = 0.9995;
/// Letters are far rarer in real numbers than in training. So down to these shares a character is a digit, though in
/// doubt: the first if the recognizer has read a digit, and the second if it has read a letter.
const LEAST_SHARE_FOR_A_DIGIT: f32 = 0.015;
const LEAST_SHARE_AGAINST_A_LETTER: f32 = 0.2;
/// In a font that it has never seen, the judge is too sure of an oval. This much is taken off its logit for a zero,
/// and this much off that for an `O`. One that is the only letter in a number is far more often a round zero.
const CAUTION_WITH_ZERO: f32 = 4.0;
const CAUTION_WITH_O: f32 = 2.0;
const CAUTION_WITH_A_LONE_O: f32 = 6.0;

pub(super) struct Judge {
    trunk: Trunk,
    summary: Dense,
    context: Dense,
    deciding: Dense,
    head: Dense,
}

impl Judge {
    pub fn new(arithmetic: Arithmetic) -> Self {
        let mut weights = Weights::new(include_bytes!("../../weights/judge.bin"), arithmetic);
        let network = Self {
            trunk: Trunk::new(&mut weights, &DILATIONS),
            summary: weights.rectified(FEATURES, SUMMARY, Kernel::new(1, 1)),
            context: weights.linear(2 * SUMMARY, FEATURES),
            deciding: weights.rectified(FEATURES, FEATURES, Kernel::new(1, 1)),
            head: weights.linear(FEATURES, 1),
        };
        weights.finish(network)
    }

    /// Decides each doubtful twin in the codes of a strip's texts.
    pub fn settle(&self, texts: &mut [Vec<Mark>], strip: &Strip) {
        let mut logits = None;
        for word in texts.iter_mut().flat_map(|text| text.split_mut(|mark| mark.character == ' ')) {
            for at in doubtful_twins(word) {
                let logits = logits.get_or_insert_with(|| self.run(&strip.pixels));
                let step = (word[at].column as usize / STEP).min(logits.len() - 1);
                let mut logit = logits[step];
                if matches!(word[at].character, '0' | 'O') {
                    logit -= logit.clamp(-caution_with_o(word), CAUTION_WITH_ZERO);
                }
                word[at] = judged(word[at], 1.0 / (1.0 + (-logit).exp()));
            }
        }
    }

    /// For each step, the logit of a digit.
    fn run(&self, strip: &Tensor) -> Tensor {
        let mut features = self.trunk.run(strip);
        let summaries = self.summary.run(&features);
        let mut pooled = Tensor::zeros(1, 1, 2 * SUMMARY);
        let (means, peaks) = pooled.split_at_mut(SUMMARY);
        for summary in summaries.pixels() {
            for ((mean, peak), value) in means.iter_mut().zip(peaks.iter_mut()).zip(summary) {
                *mean += value / summaries.width as f32;
                *peak = peak.max(*value);
            }
        }
        let context = self.context.run(&pooled);
        for step in features.pixels_mut() {
            step.iter_mut().zip(context.iter()).for_each(|(feature, shared)| *feature += shared);
        }
        self.head.run(&self.deciding.run(&features))
    }
}

fn caution_with_o(word: &[Mark]) -> f32 {
    let has_other_letters = word.iter().any(|mark| mark.character.is_alphabetic() && mark.character != 'O');
    if has_other_letters { CAUTION_WITH_O } else { CAUTION_WITH_A_LONE_O }
}

/// The digit and the letter that a character may be.
fn twins(mark: &Mark) -> Option<(char, char)> {
    match (mark.character, mark.rival) {
        ('0' | 'O', _) => Some(('0', 'O')),
        ('I', _) | ('1', Some('I')) => Some(('1', 'I')),
        ('1' | 'l', _) => Some(('1', 'l')),
        _ => None,
    }
}

/// The places of the twins that stand in a run of digits and twins, and that the recognizer has left in doubt.
fn doubtful_twins(word: &[Mark]) -> Vec<usize> {
    let is_digit = |mark: &Mark| mark.character.is_ascii_digit();
    let has_a_unit = word.iter().any(|mark| "$€£¥₽%".contains(mark.character));
    let classes = word.iter().map(|mark| mark.character).collect::<Vec<_>>();
    // The judge knows only codes. An amount, a date or a time has no letters to speak of.
    if is_formatted_number(&classes) || has_a_unit || !is_code(&classes) {
        return Vec::new();
    }
    let is_numeral = |mark: &&Mark| is_digit(mark) || twins(mark).is_some();
    let is_by_a_digit = |at: usize| {
        let before = word[..at].iter().rev().take_while(is_numeral);
        before.chain(word[at + 1..].iter().take_while(is_numeral)).any(is_digit)
    };
    let is_doubtful = |at: &usize| twins(&word[*at]).is_some() && word[*at].confidence < BEYOND_DOUBT;
    (0..word.len()).filter(is_doubtful).filter(|at| is_by_a_digit(*at)).collect()
}

/// The mark, given the probability that it is a digit.
fn judged(mark: Mark, digit_share: f32) -> Mark {
    let Some((digit, letter)) = twins(&mark) else { return mark };
    let least_share = if mark.character == digit { LEAST_SHARE_FOR_A_DIGIT } else { LEAST_SHARE_AGAINST_A_LETTER };
    let (character, other, share) =
        if digit_share >= least_share { (digit, letter, digit_share) } else { (letter, digit, 1.0 - digit_share) };
    let own_rival = Some(other).filter(|_| 1.0 - share >= RIVAL_SHARE);
    match mark.rival {
        // The judge has now answered what the recognizer was unsure of.
        Some(rival) if rival == digit || rival == letter => {
            Mark { character, confidence: share, rival: own_rival, ..mark }
        }
        rival => Mark { character, confidence: share.min(mark.confidence), rival: rival.or(own_rival), ..mark },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark(character: char, rival: Option<char>) -> Mark {
        Mark { character, column: 0.0, confidence: 0.75, rival }
    }

    #[test]
    fn only_twins_in_the_numbers_of_codes_are_judged() {
        let places =
            |word: &str| doubtful_twins(&word.chars().map(|character| mark(character, None)).collect::<Vec<_>>());
        assert_eq!(places("INV-6107"), [5, 6]);
        assert_eq!(places("POl293"), [1, 2]);
        for word in ["1,250.00", "$120", "10:01", "2026-05-05", "Old", "Office1"] {
            assert!(places(word).is_empty(), "{word}");
        }
    }

    #[test]
    fn the_judge_ends_the_doubt_between_twins_and_no_other() {
        let outcome = |mark, digit_share| {
            let Mark { character, confidence, rival, .. } = judged(mark, digit_share);
            (character, confidence, rival)
        };
        assert_eq!(outcome(mark('0', Some('O')), 0.99), ('0', 0.99, None));
        assert_eq!(outcome(mark('0', None), 0.375), ('0', 0.375, Some('O')));
        assert_eq!(outcome(mark('O', None), 0.375), ('0', 0.375, Some('O')));
        assert_eq!(outcome(mark('O', None), 0.0625), ('O', 0.75, None));
        assert_eq!(outcome(mark('1', Some('I')), 0.0), ('I', 1.0, None));
        assert_eq!(outcome(mark('0', Some('8')), 0.99), ('0', 0.75, Some('8')));
    }
}
