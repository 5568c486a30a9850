//! Telling the upright lines between cells from the stems of glyphs.

use std::ops::Range;

use crate::{Picture, Rect};

/// A step in brightness that counts as the side of a rule or of another background.
const EDGE: i32 = 10;

/// Whether the left side of column `x` is an edge that passes these rows and belongs to no glyph.
/// The text beside it has glyphs about `size` high.
pub(crate) fn is_rule(picture: &Picture<'_>, x: u32, rows: Range<u32>, size: u32) -> bool {
    let at = |x: u32, y: u32| i32::from(picture.brightness(x, y));
    let around = Rect::spanning(x - 1..x + 1, rows.clone()).grown_by(0, size / 4 + 1).clipped_to(picture.area());
    let column = |x: u32| around.rows().map(|y| picture.brightness(x, y)).collect::<Vec<_>>();
    if around.columns().any(|x| is_dotted(&column(x))) {
        return true;
    }
    let usual = rows.clone().map(|y| at(x, y) - at(x - 1, y)).sum::<i32>() / rows.len() as i32;
    // Going the same way, and by about as much, sets it apart from the noise of lossy compression.
    let is_edge = |y: u32| 5 * (at(x, y) - at(x - 1, y)) * usual >= 2 * usual * usual;
    let gaps = || rows.clone().filter(|y| !is_edge(*y)).count();
    if usual.abs() < EDGE || gaps() > (rows.len() + 1) / 8 {
        return false;
    }
    let meets_level_edge = |y: u32| {
        let near = Rect::new(x, y, 0, 1).grown_by(size + 2, 2).clipped_to(picture.area());
        let is_level = |columns: &Range<u32>, y: u32| columns.clone().all(|x| (at(x, y) - at(x, y + 1)).abs() >= EDGE);
        [near.x..x.saturating_sub(2), x + 2..near.right()]
            .iter()
            .any(|side| !side.is_empty() && (near.y..near.bottom() - 1).any(|y| is_level(side, y)))
    };
    // An edge as strong as the text's own could be a bracket or a caret, or stems in lines that nearly touch. It is a
    // rule only if it is interrupted and ended by level edges, or is very long.
    let beside = picture.grey(Rect::spanning(x..x, rows.clone()).grown_by(size + 2, 0).clipped_to(picture.area()));
    let contrast =
        beside.iter().max().zip(beside.iter().min()).map_or(0, |(lightest, darkest)| i32::from(lightest - darkest));
    let may_break = |y: u32| 2 * usual.abs() < contrast || meets_level_edge(y);
    // Follows the edge from a row through the rows beyond it, and gives the last row that it reaches.
    let end = |from: u32, beyond: &mut dyn Iterator<Item = u32>| {
        let mut last = from;
        for y in beyond.take(3 * size as usize) {
            if is_edge(y) {
                last = y;
            } else if y.abs_diff(last) > 1 + size / 16 || !may_break(last) {
                break;
            }
        }
        last
    };
    let top = end(rows.start, &mut (0..rows.start).rev());
    let bottom = end(rows.end - 1, &mut (rows.end..picture.area().height));
    let length = (bottom + 1 - top) as f32 / size as f32;
    let passes_the_text = top < rows.start && bottom >= rows.end;
    passes_the_text && (length >= 3.2 || length >= 1.5 && may_break(top) && may_break(bottom))
}

/// Whether pixels go light and dark in turn, as in the dotted frame that marks the keyboard's focus.
pub(crate) fn is_dotted(pixels: &[u8]) -> bool {
    let alternates = |[a, b, c]: &&[u8; 3]| i32::from(a.abs_diff(*b)) >= 4 * EDGE && i32::from(a.abs_diff(*c)) < EDGE;
    pixels.len() >= 10 && 10 * pixels.array_windows().filter(alternates).count() >= 8 * (pixels.len() - 2)
}

/// Whether an edge runs down most of an area that holds next to no text.
pub(crate) fn has_rule(picture: &Picture<'_>, gap: Rect) -> bool {
    let is_edge = |x: u32, y: u32| i32::from(picture.brightness(x, y).abs_diff(picture.brightness(x - 1, y))) >= EDGE;
    let edge_length = |x: u32| gap.rows().filter(|y| is_edge(x, *y)).count();
    gap.columns().skip(1).any(|x| 4 * edge_length(x) >= 3 * gap.height as usize)
}
