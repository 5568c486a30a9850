//! Weighing a caption's contrast against that of the texts around it.
//!
//! The network sees too little of a window to know its usual contrast. All texts of an inactive window can be pale.

use crate::paper::Paper;
use crate::{Line, Picture, Rect};

/// Texts within so many pixels count.
const AROUND: u32 = 140;
/// The shares of the usual contrast up to which a caption is grey, and from which it is not.
const GREY: f32 = 0.62;
const PLAIN: f32 = 0.85;
/// A background whose channels differ by more than this is coloured, and lowers any caption's contrast.
const NEUTRAL: u8 = 50;

/// Whether a caption is greyed out, if its contrast tells.
pub(super) fn is_grey(picture: &Picture<'_>, caption: Rect, lines: &[Line]) -> Option<bool> {
    let contrast_of = |area: Rect| Paper::of(picture, area).map(|paper| f32::from(paper.contrast));
    let around = lines.iter().map(|line| line.area).filter(|area| area.overlaps(caption.grown(AROUND)));
    // Texts in line with it are likelier to be of its own window.
    let is_in_line = |area: &Rect| area.x.abs_diff(caption.x) <= 1 || area.y.abs_diff(caption.y) <= 1;
    let in_line = around.clone().filter(is_in_line).filter_map(contrast_of).collect::<Vec<_>>();
    let mut contrasts = around.filter_map(contrast_of).collect::<Vec<_>>();
    contrasts.sort_by(f32::total_cmp);
    let usual = match in_line.len() {
        4.. => in_line.into_iter().fold(0.0, f32::max),
        _ => *contrasts.get(contrasts.len() * 3 / 4).filter(|_| contrasts.len() > 2)?,
    };
    let share = contrast_of(caption)? / usual;
    let [red, green, blue, _] = picture.colour(caption.x.saturating_sub(2), caption.y.min(picture.area().height - 1));
    let is_neutral = red.max(green).max(blue) - red.min(green).min(blue) <= NEUTRAL;
    match share {
        ..GREY if is_neutral => Some(true),
        PLAIN.. => Some(false),
        _ => None,
    }
}
