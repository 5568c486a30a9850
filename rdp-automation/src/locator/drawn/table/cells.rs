//! What counts as the text of a drawn table's cell, and when it cannot be trusted.

use std::ops::Range;

use rdp_ocr::controls::{Control, Kind, runs_into_an_edge};
use rdp_ocr::{Line, Paper, Picture};

use crate::Rect;

/// A character with a rival may well be that, below this confidence.
const SURE: f32 = 0.8;

/// Some programs shorten a cell in its middle.
pub(super) fn is_doubtful(text: &Line) -> bool {
    let has_a_doubt = text.glyphs.iter().any(|glyph| glyph.confidence < if glyph.rival.is_some() { SURE } else { 0.5 });
    has_a_doubt || text.is_clipped() || text.text().contains("...")
}

/// The last heading's box can reach over the scroll bar, whose grip reads as a sign or as a tall letter.
pub(super) fn is_a_grip(text: &Line, usual_height: u32, controls: &[Control]) -> bool {
    let mut bars = controls.iter().filter(|control| control.kind == Kind::ScrollBar);
    let is_on_a_bar = bars.any(|bar| bar.area.contains(text.area.center()));
    let is_tall = |tenths: u32| text.glyphs.len() == 1 && 10 * text.area.height > tenths * usual_height;
    is_tall(25) || (is_on_a_bar && (is_tall(13) || !text.text().contains(char::is_alphanumeric)))
}

/// As in the tree, a check box that has a cell to itself is `true` or `false`.
pub(super) fn as_cell_text(control: &Control) -> Option<Line> {
    let has_a_text_after_it = control.label.as_ref().is_some_and(|label| label.area.x > control.area.x);
    let is_checked = control.states.is_checked.filter(|_| control.kind == Kind::CheckBox && !has_a_text_after_it)?;
    Some(Line::from_text(&is_checked.to_string(), control.area))
}

/// The middles of the places in a row at which something is drawn that was not read.
pub(super) fn unread_ink(picture: &Picture<'_>, texts: &[Line], columns: Range<u32>) -> Vec<u32> {
    let size = texts[0].area.height;
    let is_unread = |x: &u32| {
        let place = Rect::spanning(*x..x + size, texts[0].area.rows());
        let is_inked = |part: Rect| Paper::of(picture, part).is_some_and(|paper| paper.contrast >= 100);
        // A rule is too narrow to have ink in both halves.
        let half = Rect { width: size / 2, ..place };
        !texts.iter().any(|text| text.area.grown(size / 2).overlaps(place))
            && is_inked(half)
            && is_inked(Rect { x: x + size / 2 + 1, ..half })
    };
    (columns.start..columns.end.saturating_sub(size))
        .step_by(size.max(1) as usize)
        .filter(is_unread)
        .map(|x| x + size / 2)
        .collect()
}

/// Marks a text that runs into its pane's edge. Its letters do not show that if the cut falls between two.
pub(super) fn mark_a_cut(picture: &Picture<'_>, text: &mut Line) {
    if runs_into_an_edge(picture, text.area)
        && let Some(last) = text.glyphs.last_mut()
    {
        last.is_clipped = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scroll_bars_grip_is_no_cell() {
        let bar = [Control::new(Kind::ScrollBar, Rect::new(200, 0, 16, 300))];
        let lone = |x, height| Line::from_text("I", Rect::new(x, 68, 4, height));
        assert!(is_a_grip(&lone(206, 18), 10, &bar));
        assert!(is_a_grip(&lone(206, 44), 10, &[]));
        assert!(!is_a_grip(&lone(200, 10), 10, &bar));
        assert!(!is_a_grip(&lone(100, 18), 10, &bar));
    }

    #[test]
    fn an_amount_that_touches_a_scroll_bar_is_doubtful_but_not_one_at_a_grids_line() {
        let is_doubtful_before = |grey: Range<u32>| {
            let image =
                image::RgbaImage::from_fn(220, 300, |x, _| [if grey.contains(&x) { 180 } else { 255 }; 4].into());
            let mut text = Line::from_text("1250", Rect::new(169, 68, 30, 10));
            mark_a_cut(&Picture::new(&image, 220, 300).unwrap(), &mut text);
            is_doubtful(&text)
        };
        assert!(is_doubtful_before(200..216));
        assert!(!is_doubtful_before(203..216));
        assert!(!is_doubtful_before(200..201));
    }
}
