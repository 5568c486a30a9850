//! Leaving out the large discs of a password. They are read as doubtful zeros, and can spoil the label beside them.

use super::runs::Core;
use crate::paper::Paper;
use crate::{Line, Picture, Rect};

/// A line is searched only if it has a character below this confidence.
const DOUBTFUL: f32 = 0.5;
const FEWEST_DISCS: usize = 3;
/// Smaller ones are read as bullets or points.
const SMALLEST: u32 = 6;
/// A circle fills 79% of its box, and a bold `o` with its hole less.
const LEAST_FILL: f32 = 0.7;

/// What is left of a core beside the discs.
pub(super) fn cut_out(discs: Rect, core: Core) -> Vec<Core> {
    if !core.touches(discs) {
        return vec![core];
    }
    let mut parts = [core; 2];
    parts[0].right = core.right.min(discs.x as i32);
    parts[1].left = core.left.max(discs.right() as i32);
    parts.into_iter().filter(|part| (part.right - part.left) as f32 >= part.capital()).collect()
}

/// The first row of discs in or beside a doubtful line.
pub(super) fn discs_in(picture: &Picture<'_>, line: &Line) -> Option<Rect> {
    let area = line.glyphs.iter().any(|glyph| glyph.confidence < DOUBTFUL).then_some(line.area)?;
    let paper = Paper::of(picture, area.grown_by(0, area.height / 2))?;
    let blots = blots(picture, paper, area.grown_by(3 * area.height, 1).clipped_to(picture.area()));
    let is_disc = |blot: &Rect| {
        let centre = Rect::new(blot.x + blot.width / 2 - 1, blot.y + blot.height / 2 - 1, 2, 2);
        paper.ink_share(picture, *blot) >= LEAST_FILL && paper.ink_share(picture, centre) == 1.0
    };
    let is_round = |blot: &Rect| blot.width.min(blot.height) >= SMALLEST && blot.width.abs_diff(blot.height) <= 2;
    let row = blots.split(|blot| !is_round(blot) || !is_disc(blot)).find(|row| row.len() >= FEWEST_DISCS)?;
    row.iter().copied().reduce(Rect::union)
}

/// The boxes around the ink between blank columns.
fn blots(picture: &Picture<'_>, paper: Paper, area: Rect) -> Vec<Rect> {
    let is_ink = |x: u32, y: u32| paper.is_ink(picture.brightness(x, y));
    // The border of the field would join them all.
    let is_a_rule = |y: &u32| {
        let inked = area.columns().map(|x| is_ink(x, *y)).collect::<Vec<_>>();
        inked.split(|is_ink| !is_ink).any(|stroke| stroke.len() > 2 * area.height as usize)
    };
    let rows = area.rows().filter(|y| !is_a_rule(y)).collect::<Vec<_>>();
    let ink_in = |x: u32| rows.iter().filter(|y| is_ink(x, **y)).map(|y| Rect::new(x, *y, 1, 1)).reduce(Rect::union);
    let columns = area.columns().map(ink_in).collect::<Vec<_>>();
    columns.split(Option::is_none).filter_map(|run| run.iter().flatten().copied().reduce(Rect::union)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three circles with a hole of this radius.
    fn discs(hole: f32) -> Option<Rect> {
        let is_ink = |x: u32, y: u32| x < 36 && (hole..5.0).contains(&((x % 12) as f32 - 5.5).hypot(y as f32 - 14.5));
        let image = image::RgbaImage::from_fn(60, 30, |x, y| [if is_ink(x, y) { 0 } else { 255 }; 4].into());
        let mut line = Line::from_text("000", Rect::new(0, 10, 36, 10));
        line.glyphs[1].confidence = 0.1;
        discs_in(&Picture::new(&image, 60, 30).unwrap(), &line)
    }

    #[test]
    fn discs_are_found_and_rings_are_not() {
        assert_eq!(discs(0.0), Some(Rect::new(1, 10, 34, 10)));
        assert_eq!(discs(2.0), None);
    }

    #[test]
    fn a_label_stays_when_its_discs_are_cut_out() {
        let parts = cut_out(Rect::new(40, 10, 90, 10), Core::new(8..132, 20.0, 10.0, 1.0));
        assert_eq!(parts.iter().map(|part| (part.left, part.right)).collect::<Vec<_>>(), [(8, 40)]);
    }
}
