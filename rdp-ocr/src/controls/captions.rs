//! Texts that belong to the field over them, as captions and helping words do. They never name the next field down.

use super::{Control, Kind};
use crate::Rect;

/// A caption is so many times as far from the next field as from its own.
const CERTAIN: u32 = 3;
/// From here up to that, it is in doubt which field is meant, and the text names neither.
const POSSIBLE: u32 = 2;

/// The text right under a field.
pub(super) fn caption_of(controls: &[Control], field: usize) -> Option<usize> {
    let is_its_own = |text: &Control| hangs_under(&controls[field], text) && leans_up(controls, text, CERTAIN);
    controls.iter().position(is_its_own)
}

pub(super) fn may_be_a_caption(controls: &[Control], at: usize) -> bool {
    leans_up(controls, &controls[at], POSSIBLE)
}

fn leans_up(controls: &[Control], text: &Control, times: u32) -> bool {
    let gap_to = |field: &Control| field.area.gaps_to(text.area).1;
    let Some(upper) = controls.iter().find(|field| hangs_under(field, text)) else { return false };
    // In a tight form, a label can almost touch the field before its own.
    let least_gap = text.area.height.max(times * gap_to(upper) + text.area.height / 3);
    let mut lower = controls.iter().filter(|field| is_in_line(field, text.area) && field.area.y > text.area.y);
    !text.name().ends_with(':') && lower.all(|field| gap_to(field) > least_gap)
}

fn hangs_under(field: &Control, text: &Control) -> bool {
    let is_under = text.area.y + text.area.height / 2 > field.area.bottom();
    let is_near = field.area.gaps_to(text.area).1 <= text.area.height;
    text.kind == Kind::Text && is_in_line(field, text.area) && is_under && is_near
}

fn is_in_line(field: &Control, text: Rect) -> bool {
    matches!(field.kind, Kind::Field | Kind::DropDown) && text.x.abs_diff(field.area.x) <= text.height + 2
}
