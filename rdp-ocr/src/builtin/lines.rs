//! Giving a text that was read its boxes.

use std::ops::Range;

use super::alphabet;
use super::lattice::Mark;
use super::strip::{ASCENT, HEIGHT, Strip};
use crate::{Glyph, Line, Rect, UNREAD};

/// Icons that were taken for a character or two are read with less confidence than this.
const MIN_SHORT_CONFIDENCE: f32 = 0.55;
const MIN_LONE_SIGN_CONFIDENCE: f32 = 0.9;
/// A character calls for its script's pack if it is read with this confidence.
const MIN_FOREIGN_CONFIDENCE: f32 = 0.2;
/// A step between two neighbouring pixels that shows ink, as a share of the largest such step in the line.
const INKED: f32 = 0.3;

/// The line in the coordinates of the strip's window, unless it is too doubtful to be text at all.
pub(super) fn place(text: &[Mark], strip: &Strip, is_in_a_word: &[bool]) -> Option<Line> {
    // Doubt between two characters is no doubt that there is one.
    let presence = |mark: &Mark| if mark.rival.is_some() { 2.0 * mark.confidence } else { mark.confidence };
    let mean_confidence = text.iter().map(presence).sum::<f32>() / text.len() as f32;
    let least = match text {
        // A speck is the arrow of a menu, or a part of a frame.
        [only] if ".,'`·_|".contains(only.character) => f32::INFINITY,
        [only] if !only.character.is_alphanumeric() || alphabet::is_foreign(only.character) => MIN_LONE_SIGN_CONFIDENCE,
        [one, other] if alphabet::is_foreign(one.character) && alphabet::is_foreign(other.character) => 0.0,
        [_] | [_, _] => MIN_SHORT_CONFIDENCE,
        _ => 0.0,
    };
    if mean_confidence < least {
        return None;
    }
    let scaled = |length: f32| (length * strip.scale).round() as u32;
    let words = text.split(|mark| mark.character == ' ').collect::<Vec<_>>();
    let extents = words.iter().map(|word| extent(word, is_in_a_word, strip.capital)).collect::<Vec<_>>();

    // The left edge of each character, and the right edge of the last.
    let mut edges = Vec::new();
    for (word, columns) in words.iter().zip(&extents) {
        edges.push(columns.start as f32);
        edges.extend(word.windows(2).map(|pair| pair[0].column.midpoint(pair[1].column)));
        edges.push(columns.end as f32);
    }
    let mut glyphs = Vec::<Glyph>::new();
    for (mark, edges) in text.iter().zip(edges.windows(2)) {
        let left = glyphs.last().map_or(scaled(edges[0]), |before| before.right);
        let right = scaled(edges[1]).max(left + 1);
        glyphs.push(match mark.character {
            class if alphabet::is_foreign(class) => {
                Glyph { character: UNREAD, left, right, confidence: 0.0, rival: None, is_clipped: false }
            }
            character => {
                Glyph { character, left, right, confidence: mark.confidence, rival: mark.rival, is_clipped: false }
            }
        });
    }

    let rows = inked_rows(strip, extents[0].start..extents[extents.len() - 1].end);
    let area = Rect::spanning(
        glyphs[0].left..glyphs[glyphs.len() - 1].right,
        scaled(rows.start as f32)..scaled(rows.end as f32),
    );
    // One such character among others is more often a sign or an icon.
    let sure = text.iter().filter(|mark| mark.confidence >= MIN_FOREIGN_CONFIDENCE);
    let packs = sure.filter_map(|mark| alphabet::pack_of(mark.character)).collect::<Vec<_>>();
    let missing_pack = packs.get(packs.len() / 2).copied().filter(|_| packs.len() >= text.len().min(2));
    Some(Line { area, glyphs, missing_pack })
}

/// A word's columns. A mark may be a little beside its character, or anywhere on it.
fn extent(word: &[Mark], is_in_a_word: &[bool], capital: usize) -> Range<usize> {
    const BESIDE: usize = 3;
    let first = word[0].column as usize;
    let last = word[word.len() - 1].column as usize;
    let is_inside = |column: &usize| is_in_a_word.get(*column).copied().unwrap_or(false);
    let widest = capital * 3 / 2;
    let start = (first..first + BESIDE)
        .chain([first - 1])
        .find(is_inside)
        .map_or(first - 1, |inside| inside - (0..inside).rev().take(widest).take_while(is_inside).count());
    let end = (last.saturating_sub(BESIDE)..last)
        .rev()
        .chain([last])
        .find(is_inside)
        .map_or(last + 1, |inside| inside + (inside..).take(widest).take_while(is_inside).count());
    start..end.max(start + 1)
}

/// The rows of the small letters, and those next to them that have ink.
fn inked_rows(strip: &Strip, columns: Range<usize>) -> Range<usize> {
    let green = |y: usize, x: usize| strip.pixels.pixel(y, x)[1];
    let columns = columns.start.max(1)..(columns.end + 1).min(strip.pixels.width);
    let largest_step = |y: usize| columns.clone().map(|x| (green(y, x) - green(y, x - 1)).abs()).fold(0.0, f32::max);
    let steps: [f32; HEIGHT] = std::array::from_fn(largest_step);
    let small_letters = ASCENT - strip.capital * 2 / 3..ASCENT - 1;
    let least = INKED * steps[small_letters.clone()].iter().copied().fold(0.0, f32::max);
    let is_inked = |y: &usize| steps[*y] >= least;

    let highest = ASCENT.saturating_sub(strip.capital * 4 / 3);
    let lowest = ASCENT + strip.capital.div_ceil(3);
    // The dot of an `i` and an accent stand a row apart from their letter.
    let above = (highest..small_letters.start).rev().take_while(|y| is_inked(y) || *y > highest && is_inked(&(y - 1)));
    let below = (small_letters.end..lowest).take_while(is_inked);
    small_letters.start - above.count()..small_letters.end + below.count()
}
