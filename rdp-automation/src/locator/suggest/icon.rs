//! Cutting an icon out of a frame.

use rdp_ocr::Paper;
use rdp_ocr::controls::{Control, Kind};

use super::scene::{Scene, pixel};
use crate::ocr::picture;
use crate::screen::screenshot::TakeScreenshot;
use crate::{Blob, Frame, Point, Rect};

/// An icon that was not found as a control is looked for so many pixels around the point.
const REACH: u32 = 11;
const LARGEST_SIDE: u32 = 96;
const SMALLEST_SIDE: u32 = 5;
/// A button's border, which comes and goes with the pointer.
const BORDER: u32 = 4;

/// The box around the ink at a point. `None` if there is too little, or if it is only a line.
pub(super) fn area_at(scene: &Scene, point: Point, control: Option<&Control>) -> Option<Rect> {
    let around = match control.filter(|control| control.area.width.max(control.area.height) <= LARGEST_SIDE) {
        Some(Control { kind: Kind::Button, area, .. }) if area.width.min(area.height) > 4 * BORDER => {
            Rect::new(area.x + BORDER, area.y + BORDER, area.width - 2 * BORDER, area.height - 2 * BORDER)
        }
        _ => pixel(point).grown(REACH),
    };
    let around = around.clipped_to(scene.frame.bounds());
    let picture = picture(&scene.frame).ok()?;
    let paper = Paper::of(&picture, around).filter(|paper| paper.has_ink())?;
    let is_ink = |spot: &Rect| paper.ink_share(&picture, *spot) > 0.0;
    // A rule or a border runs through the whole area.
    let is_on_a_rule = |spot: &Rect| {
        let through = [Rect::spanning(around.columns(), spot.rows()), Rect::spanning(spot.columns(), around.rows())];
        through.iter().any(|line| paper.ink_share(&picture, *line) >= 1.0)
    };
    let spots = around.rows().flat_map(|y| around.columns().map(move |x| Rect::new(x, y, 1, 1)));
    let ink = spots.filter(is_ink).filter(|spot| !is_on_a_rule(spot)).reduce(Rect::union)?;
    // A script clicks the middle of the picture, so the point has to be on it.
    let is_an_icon = ink.width.min(ink.height) >= SMALLEST_SIDE && ink.grown(BORDER).contains(point);
    let is_a_text = scene.lines.iter().any(|line| line.glyphs.len() > 1 && line.area.overlaps(ink));
    (is_an_icon && !is_a_text).then(|| ink.grown(1).clipped_to(scene.frame.bounds()))
}

/// The area as a PNG file.
pub(super) async fn cut_out(frame: &Frame, area: Rect) -> Option<Blob> {
    TakeScreenshot::default().region(area).file_of(frame.clone()).await.ok().map(Blob::from)
}
