//! The parts of a picture that may hold text.
//!
//! Every row of every glyph has an upright edge, and a short one. Flat areas, gradients, level lines and long upright
//! lines have none. The finder is shown each island of such edges in a window that is aligned with that island, so it
//! sees the same pixels in the same way wherever they stand.

use std::ops::Range;

use crate::disjoint_sets::DisjointSets;
use crate::{Picture, Rect};

/// The least difference between two neighbouring pixels, in any one colour, that is an edge.
const FAINTEST_EDGE: u8 = 14;
/// An upright edge of this many rows is a frame or a rule. It is a power of two.
const LONG_EDGE: usize = 64;
/// Edges in one row that are at most this far apart belong together, as do those in rows at most this far apart.
const WIDEST_GAP: u32 = 12;
const FARTHEST_ROW: usize = 2;

/// A stretch of one row.
#[derive(Clone)]
pub(super) struct Span {
    pub y: u32,
    pub columns: Range<u32>,
}

impl Span {
    pub fn area(&self) -> Rect {
        Rect::spanning(self.columns.clone(), self.y..self.y + 1)
    }
}

/// Each island's spans, from the top down.
pub(super) fn find(picture: &Picture<'_>) -> Vec<Vec<Span>> {
    let mut edges = Bits::upright_edges(picture);
    edges.clear_long_edges();

    let mut spans = Vec::new();
    let mut row_starts = Vec::new();
    let mut sets = DisjointSets::default();
    for (y, row) in edges.words.chunks_exact(edges.row_words).enumerate() {
        row_starts.push(spans.len());
        add_spans(row, y as u32, &mut spans);
        sets.grow_to(spans.len());
        for above in y.saturating_sub(FARTHEST_ROW)..y {
            let mut upper = row_starts[above]..row_starts[above + 1];
            let mut lower = row_starts[y]..spans.len();
            while !upper.is_empty() && !lower.is_empty() {
                let a = &spans[upper.start].columns;
                let b = &spans[lower.start].columns;
                if a.start <= b.end + 1 && b.start <= a.end + 1 {
                    sets.join(upper.start, lower.start);
                }
                if a.end < b.end { upper.start += 1 } else { lower.start += 1 }
            }
        }
    }
    sets.groups(spans)
}

fn add_spans(row: &[u64], y: u32, spans: &mut Vec<Span>) {
    for (first, word) in (0..).step_by(64).zip(row) {
        let mut rest = *word;
        while rest != 0 {
            let x = first + rest.trailing_zeros();
            rest &= rest - 1;
            match spans.last_mut() {
                Some(last) if last.y == y && x <= last.columns.end + WIDEST_GAP => last.columns.end = x + 1,
                _ => spans.push(Span { y, columns: x..x + 1 }),
            }
        }
    }
}

/// One bit for each pixel.
struct Bits {
    words: Vec<u64>,
    row_words: usize,
}

impl Bits {
    /// Set where a pixel differs from the next one.
    fn upright_edges(picture: &Picture<'_>) -> Self {
        let row_words = (picture.area().width as usize).div_ceil(64);
        let mut words = Vec::with_capacity(row_words * picture.area().height as usize);
        let mut differences = vec![0; 4 * 64 * row_words];
        let mut flags = vec![0; 64 * row_words];
        let mut previous: &[[u8; 4]] = &[];
        for row in picture.rows(picture.area()) {
            if row == previous {
                words.extend_from_within(words.len() - row_words..);
                continue;
            }
            previous = row;
            // Three plain loops, since the compiler makes vector instructions of those.
            let bytes = row.as_flattened();
            for ((difference, left), right) in differences.iter_mut().zip(bytes).zip(&bytes[4..]) {
                *difference = left.abs_diff(*right).saturating_sub(FAINTEST_EDGE - 1);
            }
            for (flag, colours) in flags.iter_mut().zip(differences.as_chunks().0) {
                *flag = u8::from(u32::from_le_bytes(*colours) & 0x00ff_ffff != 0);
            }
            words.extend(flags.as_chunks().0.iter().map(packed));
        }
        Self { words, row_words }
    }

    fn clear_long_edges(&mut self) {
        let row = self.row_words;
        let word = |words: &[u64], at: usize| words.get(at).copied().unwrap_or(0);
        // A rule is one edge, although it is interrupted for a row where another crosses it.
        let bridged =
            |at: usize| self.words[at] | word(&self.words, at.wrapping_sub(row)) & word(&self.words, at + row);
        let mut long = (0..self.words.len()).map(bridged).collect::<Vec<_>>();
        // First only the tops of long edges are kept, and then those are drawn out downwards again.
        let reaches = (0..LONG_EDGE.ilog2()).map(|power| row << power);
        for reach in reaches.clone() {
            for at in 0..long.len() {
                long[at] &= word(&long, at + reach);
            }
        }
        for reach in reaches {
            for at in (reach..long.len()).rev() {
                long[at] |= long[at - reach];
            }
        }
        for (edges, long) in self.words.iter_mut().zip(long) {
            *edges &= !long;
        }
    }
}

/// Bytes of 0 or 1 as bits, the first in the lowest.
fn packed(flags: &[u8; 64]) -> u64 {
    // The product has the lowest bit of each of eight bytes in its highest byte.
    let eight = |bytes: &[u8; 8]| (u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    let groups = flags.as_chunks().0;
    u64::from_le_bytes(std::array::from_fn(|at| eight(&groups[at])))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn islands(black: &[Rect]) -> Vec<Rect> {
        let is_black = |x, y| black.iter().any(|area| area.overlaps(Rect::new(x, y, 1, 1)));
        let image = image::RgbaImage::from_fn(200, 150, |x, y| [if is_black(x, y) { 0 } else { 255 }; 4].into());
        let found = find(&Picture::new(&image, 200, 150).unwrap());
        found.iter().map(|spans| spans.iter().map(Span::area).reduce(Rect::union).unwrap()).collect()
    }

    #[test]
    fn strokes_that_stand_close_are_one_island_and_a_grid_is_none() {
        let strokes = [Rect::new(60, 10, 1, 9), Rect::new(68, 12, 1, 7), Rect::new(120, 10, 1, 9)];
        let expected = [Rect::new(59, 10, 10, 9), Rect::new(119, 10, 2, 9)];
        assert_eq!(islands(&strokes), expected);

        let level_rules = (0..150).step_by(21).map(|y| Rect::new(0, y, 200, 1));
        let grid = level_rules.chain([Rect::new(56, 0, 1, 150), Rect::new(128, 0, 1, 150)]);
        assert_eq!(islands(&grid.chain(strokes).collect::<Vec<_>>()), expected);
    }
}
