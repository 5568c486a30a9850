//! How likely a word is in any of the languages, by its sequences of up to five letters.
//!
//! `training/letter_model.py` writes the table. It is sorted 32-bit little-endian entries, each with the high bits of a
//! sequence's hash, and in the low bits the cost of the sequence's last letter after the others.

const ORDER: usize = 5;
/// Stands before and after a word.
const EDGE: char = ' ';
const HASH_FACTOR: u32 = 0x9e37_79b1;
const COST_BITS: u32 = 6;
const COST_UNIT: f32 = 0.2;
/// Paid for each letter of context that has to be dropped to find a sequence.
const BACKING_OFF: f32 = 0.9;
const UNKNOWN_LETTER: f32 = 13.0;

static TABLE: &[[u8; 4]] = include_bytes!("../../weights/letters.bin").as_chunks().0;

/// The negative natural logarithm of the word's probability. Case does not count.
pub(super) fn cost(word: impl Iterator<Item = char>) -> f32 {
    let small = word.filter_map(|letter| letter.to_lowercase().next());
    let letters = [EDGE].into_iter().chain(small).chain([EDGE]).collect::<Vec<_>>();
    let cost_of_last = |end: usize| {
        let starts = end.saturating_sub(ORDER)..end;
        let known = starts.zip(0u8..).find_map(|(start, dropped)| {
            look_up(&letters[start..end]).map(|cost| cost + BACKING_OFF * f32::from(dropped))
        });
        known.unwrap_or(UNKNOWN_LETTER)
    };
    (2..=letters.len()).map(cost_of_last).sum()
}

fn look_up(sequence: &[char]) -> Option<f32> {
    let wanted = hash(sequence) >> COST_BITS;
    let at = TABLE.binary_search_by_key(&wanted, |entry| u32::from_le_bytes(*entry) >> COST_BITS).ok()?;
    Some(COST_UNIT * (u32::from_le_bytes(TABLE[at]) % (1 << COST_BITS)) as f32)
}

fn hash(sequence: &[char]) -> u32 {
    let mix = |hash: u32, letter: &char| (hash.rotate_left(13) ^ u32::from(*letter)).wrapping_mul(HASH_FACTOR);
    sequence.iter().fold(1, mix)
}
