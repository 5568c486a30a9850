//! Reading a doubtful strip again, one column further on.
//!
//! The recognizer steps over two columns at a time, so it sees a character in one of two ways, and errs differently
//! in each. Both readings together are right more often, and are sure less often when they are wrong.

use super::lattice::{Candidate, Piece};
use crate::net::Tensor;

/// A piece whose likeliest candidate has less probability than this is doubtful.
const SURE: f32 = 0.9;
/// Two readings put one gap at most this many columns apart.
const SAME_GAP: f32 = 3.0;

pub(super) fn is_needed(pieces: &[Piece]) -> bool {
    pieces.iter().any(|piece| piece.candidates[0].probability() < SURE)
}

/// The strip without its first column, and with its last one twice.
pub(super) fn shifted(strip: &Tensor) -> Tensor {
    let mut shifted = Tensor::stale(strip.height, strip.width, strip.channels);
    for (y, x, pixel) in shifted.placed_mut() {
        pixel.copy_from_slice(strip.pixel(y, (x + 1).min(strip.width - 1)));
    }
    shifted
}

/// Averages each piece with the same piece of the shifted strip. One that the readings cut differently stays as it is.
pub(super) fn merge(first: &mut [Piece], mut second: Vec<Piece>) {
    let second_ends = ends(&second);
    let first_ends = ends(first);
    for (piece, [start, end]) in first.iter_mut().zip(first_ends.array_windows()) {
        let is_same = |[other_start, other_end]: &[f32; 2]| {
            (other_start + 1.0 - start).abs() <= SAME_GAP && (other_end + 1.0 - end).abs() <= SAME_GAP
        };
        let Some(at) = second_ends.array_windows().position(is_same) else { continue };
        let others = std::mem::take(&mut second[at].candidates);
        if !others.is_empty() {
            average(&mut piece.candidates, others);
        }
    }
}

/// The columns at which the pieces begin and end. The strip's own ends are the same in both readings.
fn ends(pieces: &[Piece]) -> Vec<f32> {
    let mut columns = vec![0.0];
    // A piece that was cut for its length has no separator, and equals no other.
    columns.extend(pieces.iter().map(|piece| piece.separator.map_or(f32::NAN, |gap| gap.column)));
    columns[pieces.len()] = f32::MAX;
    columns
}

fn average(candidates: &mut Vec<Candidate>, others: Vec<Candidate>) {
    for mut other in others {
        match candidates.iter_mut().find(|known| known.classes().eq(other.classes())) {
            Some(known) => known.set_probability(known.probability() + other.probability()),
            None => {
                other.marks.iter_mut().for_each(|mark| mark.column += 1.0);
                candidates.push(other);
            }
        }
    }
    for candidate in candidates.iter_mut() {
        candidate.set_probability(candidate.probability() / 2.0);
    }
    candidates.sort_by(|a, b| b.probability().total_cmp(&a.probability()));
}

#[cfg(test)]
mod tests {
    use super::super::lattice::Mark;
    use super::*;

    fn piece(readings: &[(&str, f32)], gap_at: Option<f32>) -> Piece {
        let candidates = readings.iter().map(|(text, probability)| Candidate::of(text, *probability)).collect();
        let separator = gap_at.map(|column| Mark { character: ' ', column, confidence: 1.0, rival: None });
        Piece { candidates, separator }
    }

    fn best(piece: &Piece) -> (String, f32) {
        (piece.candidates[0].classes().collect(), piece.candidates[0].probability())
    }

    #[test]
    fn pieces_between_the_same_gaps_are_averaged_and_others_are_kept() {
        let mut first = [
            piece(&[("5O", 0.625), ("50", 0.375)], Some(21.0)),
            piece(&[("a", 0.5)], Some(41.0)),
            piece(&[("b", 0.5)], None),
        ];
        merge(&mut first, vec![piece(&[("50", 0.875)], Some(19.0)), piece(&[("ab", 1.0)], None)]);
        assert_eq!(first.each_ref().map(best), [("50".into(), 0.625), ("a".into(), 0.5), ("b".into(), 0.5)]);
    }
}
