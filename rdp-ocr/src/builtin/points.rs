//! Restoring a decimal point or a comma that the recognizer has passed over.
//!
//! In a small bitmap font a point is one pixel, close to its digits. An amount must never lose it, so the pixels between
//! two digits are searched for one.

use std::ops::Range;

use crate::paper::Paper;
use crate::{Glyph, Line, Picture, Rect};

/// Low enough for a table to list the cell as doubtful.
const CONFIDENCE: f32 = 0.45;
/// The last row of two digits and a point has no more separate strokes than this.
const MOST_STROKES: usize = 4;

pub(super) fn with_points(picture: &Picture<'_>, mut line: Line) -> Line {
    for at in (1..line.glyphs.len()).rev() {
        let [before, after] = [line.glyphs[at - 1], line.glyphs[at]];
        if !before.character.is_ascii_digit() || !after.character.is_ascii_digit() {
            continue;
        }
        let pair = Rect::spanning(before.left..after.right, line.area.rows());
        let Some((character, place)) = point_in(picture, pair) else { continue };
        // The point of a neighbouring pair may reach into this one.
        if place.x <= before.left.midpoint(before.right) || place.right() > after.left.midpoint(after.right) {
            continue;
        }
        line.glyphs[at - 1].right = place.x;
        line.glyphs[at].left = place.right();
        let point =
            Glyph { character, left: place.x, right: place.right(), confidence: CONFIDENCE, rival: None, ..after };
        line.glyphs.insert(at, point);
    }
    line
}

/// A speck on the baseline that has its columns to itself. Only text without smoothing is sharp enough to tell.
fn point_in(picture: &Picture<'_>, pair: Rect) -> Option<(char, Rect)> {
    let paper = Paper::of(picture, pair).filter(|paper| paper.has_ink())?;
    let pair = pair.clipped_to(picture.area());
    let is_sharp = |brightness: &u8| [0, paper.contrast].contains(&brightness.abs_diff(paper.brightness));
    if !picture.grey(pair).iter().all(is_sharp) {
        return None;
    }
    let is_ink = |x: u32, y: u32| picture.brightness(x, y) != paper.brightness;
    let inked_rows = |x: u32| pair.rows().filter(move |y| is_ink(x, *y));
    let last_row_in = |columns: Range<u32>| columns.filter_map(|x| inked_rows(x).next_back()).max();
    let columns = pair.columns().collect::<Vec<_>>();
    (pair.x + 1..pair.right() - 1).find_map(|x| {
        let baseline = inked_rows(x).next()?;
        let speck = Rect::spanning(x..x + 1, baseline..inked_rows(x).next_back()? + 1);
        let is_on_the_baseline = [pair.x..x - 1, x + 1..pair.right()].map(last_row_in) == [Some(baseline); 2];
        let stands_alone = !is_ink(x - 1, baseline) && !is_ink(x + 1, baseline);
        // A dotted line has more strokes than the feet of two digits.
        let strokes = columns.split(|x| !is_ink(*x, baseline)).filter(|stroke| !stroke.is_empty()).count();
        let character = if speck.height > 1 { ',' } else { '.' };
        (is_on_the_baseline && stands_alone && strokes <= MOST_STROKES).then_some((character, speck))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What becomes of `18`, with these last three rows.
    fn read(bottom: [&str; 3]) -> String {
        let digits = ["...#.....###..", "..##....#...#.", "...#.....###..", "...#....#...#.", "...#....#...#."];
        let rows = [&digits[..], &bottom].concat();
        let shade = |x: u32, y: u32| if rows[y as usize].as_bytes()[x as usize] == b'#' { 0 } else { 255 };
        let image = image::RgbaImage::from_fn(14, 8, |x, y| [shade(x, y); 4].into());
        let picture = Picture::new(&image, 14, 8).unwrap();
        with_points(&picture, Line::from_text("18", picture.area())).text()
    }

    #[test]
    fn a_point_or_a_comma_comes_back_and_a_foot_or_a_dotted_line_is_none() {
        let blank = "..............";
        assert_eq!(read([".#####.#.###..", blank, blank]), "1.8");
        assert_eq!(read([".#####.#.###..", ".......#......", blank]), "1,8");
        assert_eq!(read([".#####...###..", blank, blank]), "18");
        assert_eq!(read([".#####...###..", blank, ".#.#.#.#.#.#.#"]), "18");
        assert_eq!(read([".#####...###..", ".#.#.#.#.#.#.#", blank]), "18");
    }
}
