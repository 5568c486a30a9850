//! Deciding which of the network's shapes are controls, and where exactly their boxes are.

use super::cells::{Cells, Family, Shape};
use super::{Kind, expanders, frames};
use crate::paper::Paper;
use crate::{Picture, Rect};

/// A shape counts from this likelihood on.
pub(super) const LIKELY: f32 = 0.7;
/// One without a whole frame needs this.
const VERY_LIKELY: f32 = 0.88;
const CERTAIN: f32 = 0.95;
/// A field's border, and its focus ring, lie within so many pixels of its box.
pub(super) const BORDER: u32 = 4;

/// The shapes that count, each with its box. The parts of one control are joined.
pub(super) fn boxes_of(picture: &Picture<'_>, cells: &Cells) -> Vec<(Shape, Rect)> {
    let mut shapes = cells.shapes.iter().filter(|shape| is_plausible(shape)).collect::<Vec<_>>();
    shapes.sort_by_key(|shape| std::cmp::Reverse(shape.cell_count()));
    let mut boxes = Vec::<(Shape, Rect)>::new();
    for shape in shapes {
        let Some(area) = box_of(picture, shape) else { continue };
        let is_in = |(known, own): &&mut (Shape, Rect)| {
            known.family() != Family::Marks && (own.contains(area.center()) || area.contains(own.center()))
        };
        match boxes.iter_mut().find(is_in) {
            Some((known, own)) if known.family() == shape.family() && own.height.abs_diff(area.height) <= BORDER => {
                known.absorb(shape);
                *own = own.union(area);
            }
            // A check box between two separators can make them look like a field.
            Some((known, own))
                if known.kind() == Kind::Field && is_a_choice(shape) && shape.likelihood() > known.likelihood() =>
            {
                (*known, *own) = (shape.clone(), area);
            }
            // What looks like a mark in a button or a field is its icon.
            Some((known, own))
                if known.family() == Family::Boxes && known.kind() != Kind::Heading && own.height < 3 * area.height => {
            }
            _ => boxes.push((shape.clone(), area)),
        }
    }
    let is_a_mark = |shape: &Shape| matches!(shape.kind(), Kind::CheckBox | Kind::RadioButton);
    let marks = boxes.iter().filter(|(shape, _)| is_a_mark(shape)).map(|(_, area)| *area).collect::<Vec<_>>();
    boxes.retain(|(shape, area)| shape.family() != Family::Boxes || !is_focus_outline(picture, *area, &marks));
    boxes
}

/// Whether a box is only the outline that the focus puts around a check box and its label. That has no fill of its own.
fn is_focus_outline(picture: &Picture<'_>, area: Rect, marks: &[Rect]) -> bool {
    let begins_at = |mark: &Rect| {
        area.rows().contains(&(mark.y + mark.height / 2))
            && mark.grown_by(2 * BORDER, 0).columns().contains(&area.x)
            && area.x <= mark.right() + 2
    };
    let brightness = |part: Rect| Paper::of(picture, part).map(|paper| paper.brightness);
    marks.iter().any(begins_at) && brightness(area) == brightness(Rect { x: area.right() + 2, width: BORDER, ..area })
}

fn is_a_choice(shape: &Shape) -> bool {
    [Kind::CheckBox, Kind::RadioButton].iter().any(|kind| shape.share_of(*kind, |_| true) >= VERY_LIKELY)
}

/// Whether the middle of a check box or a radio button is bare. Every tick, dot and dash passes through there.
pub(super) fn is_bare(picture: &Picture<'_>, mark: Rect) -> bool {
    let side = mark.width.min(mark.height);
    let middle = Rect::new(mark.x + mark.width / 2, mark.y + mark.height / 2, 1, 1).grown((side / 6).max(2));
    let beside = Rect::spanning(mark.x.saturating_sub(4)..mark.x, mark.rows());
    let (Some(inside), Some(outside)) = (Paper::of(picture, middle), Paper::of(picture, beside)) else { return false };
    // A dot can fill the whole middle.
    inside.contrast <= 8 && inside.brightness.abs_diff(outside.brightness) <= 30
}

fn box_of(picture: &Picture<'_>, shape: &Shape) -> Option<Rect> {
    let guess = shape.area().clipped_to(picture.area());
    let kind = shape.kind();
    if kind == Kind::CheckBox {
        return frames::square_near(picture, guess);
    }
    if !matches!(kind, Kind::Field | Kind::DropDown | Kind::Button) {
        return Some(guess);
    }
    match frames::fitted(picture, guess, shape.core()) {
        Some(fitted) if fitted.has_top || shape.likelihood() >= VERY_LIKELY => Some(fitted.area),
        // A flat button has no frame until the pointer is on it.
        _ => (kind != Kind::Field && shape.likelihood() >= VERY_LIKELY).then_some(guess),
    }
}

/// Where the network hesitates between the two, the place of the ink decides. Only a button has it in the middle.
pub(super) fn button_or_field(picture: &Picture<'_>, shape: &Shape, area: Rect) -> Option<Kind> {
    const HESITANT: f32 = 0.08;
    let is_either = matches!(shape.kind(), Kind::Button | Kind::Field);
    if !is_either || [Kind::Button, Kind::Field].iter().any(|kind| shape.share_of(*kind, |_| true) < HESITANT) {
        return None;
    }
    let inset = BORDER + 1;
    let room = Rect::new(
        area.x + inset,
        area.y + inset,
        area.width.checked_sub(2 * inset)?,
        area.height.checked_sub(2 * inset)?,
    );
    let paper = Paper::of(picture, room)?;
    let has_ink = |x: &u32| paper.ink_share(picture, Rect::spanning(*x..x + 1, room.rows())) > 0.0;
    let Some(first) = room.columns().find(has_ink) else { return Some(Kind::Field) };
    let before = first - room.x;
    let after = room.right() - 1 - room.columns().rfind(has_ink)?;
    match before.abs_diff(after) {
        ..=3 if before >= area.height / 2 => Some(Kind::Button),
        off_centre if off_centre >= area.height / 3 => Some(Kind::Field),
        _ => None,
    }
}

/// Where it hesitates between these two, the arrow decides.
pub(super) fn field_or_drop_down(picture: &Picture<'_>, shape: &Shape, area: Rect) -> Option<Kind> {
    const HESITANT: f32 = 0.2;
    let end = Rect { x: area.right().saturating_sub(3 * area.height / 2).max(area.x), ..area }.clipped_to(area);
    let inner_end = Rect::new(end.x, end.y + area.height / 4, end.width.saturating_sub(BORDER), area.height / 2);
    match shape.kind() {
        Kind::Field if shape.share_of(Kind::DropDown, |_| true) >= HESITANT => {
            expanders::ends_in_an_arrow(picture, area).then_some(Kind::DropDown)
        }
        Kind::DropDown if shape.share_of(Kind::Field, |_| true) >= HESITANT => {
            Paper::of(picture, inner_end).is_some_and(|paper| paper.contrast <= 8).then_some(Kind::Field)
        }
        _ => None,
    }
}

fn is_plausible(shape: &Shape) -> bool {
    let area = shape.area();
    let is_large_enough = match shape.family() {
        // An icon that passes for a check box or a radio button is seldom as square as they are.
        Family::Marks if matches!(shape.kind(), Kind::CheckBox | Kind::RadioButton) && shape.likelihood() < CERTAIN => {
            4 * area.width.max(area.height) <= 5 * area.width.min(area.height)
        }
        Family::Marks => area.width.max(area.height) <= 2 * area.width.min(area.height),
        _ => shape.cell_count() >= 5 && area.width.min(area.height) >= 5,
    };
    is_large_enough && shape.likelihood() >= LIKELY
}
