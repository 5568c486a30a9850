//! What a field or a drop-down list holds.

use super::boxes::BORDER;
use super::cells::Shape;
use super::{Control, Kind, Value};
use crate::paper::Paper;
use crate::{Line, Picture, Rect, layout};

pub(super) fn with_value(picture: &Picture<'_>, shape: &Shape, mut control: Control, mut texts: Vec<Line>) -> Control {
    let room = room_for_text(&control);
    // An arrow or a magnifier at the end can be read as a letter.
    texts.retain(|text| text.glyphs.len() > 1 || text.area.x < room.right() || control.kind == Kind::Field);
    texts.retain(|text| !is_of_spin_buttons(text, control.area));
    layout::sort_for_reading(&mut texts, |line| line.area);
    let is_placeholder = if control.kind == Kind::Field { shape.is_placeholder() } else { Some(false) };
    control.value = match Line::joined(&texts) {
        _ if control.states.is_password == Some(true) => Value::Unknown,
        None if is_blank(picture, room) => Value::Empty,
        None => Value::Unknown,
        Some(hint) if is_placeholder == Some(true) => {
            control.label = Some(hint);
            Value::Empty
        }
        Some(_) if is_placeholder.is_none() => Value::Unknown,
        Some(text) if may_go_on(&text, &texts, control.area, room) => Value::Part(text),
        Some(text) if begins_with_a_cut_letter(picture, text.area, room) => Value::Part(text),
        Some(text) => Value::Text(text),
    };
    control
}

/// Whether a text is only the minus and the plus at the end of a spin box.
fn is_of_spin_buttons(text: &Line, field: Rect) -> bool {
    text.text().replace(' ', "") == "-+" && field.right().saturating_sub(text.area.right()) <= field.height
}

fn room_for_text(control: &Control) -> Rect {
    let Rect { x, y, width, height } = control.area;
    let arrow = if control.kind == Kind::DropDown { height.min(width / 2) } else { 0 };
    let inner = |length: u32| length.saturating_sub(2 * BORDER).max(1);
    Rect::new(x + BORDER, y + BORDER, inner(width - arrow), inner(height))
}

/// Whether a field shows nothing, apart from a caret.
fn is_blank(picture: &Picture<'_>, room: Rect) -> bool {
    let room = room.clipped_to(picture.area());
    let Some(paper) = Paper::of(picture, room) else { return false };
    let shares = room.columns().map(|x| paper.ink_share(picture, Rect::spanning(x..x + 1, room.rows())));
    let inked = shares.filter(|share| *share > 0.0).collect::<Vec<_>>();
    inked.len() <= 2 && inked.iter().all(|share| share * room.height as f32 >= 8.0)
}

/// Whether a field is so full that a part of its text may be scrolled away.
fn may_go_on(whole: &Line, texts: &[Line], area: Rect, room: Rect) -> bool {
    let size = texts[0].area.height;
    let has_room_for_a_line = area.height >= 3 * size + size / 2;
    let is_full = if has_room_for_a_line {
        whole.area.height + 3 * size / 2 > room.height
    } else {
        whole.area.width + size > room.width
    };
    is_full || whole.is_clipped()
}

/// What is left of a letter at the start of a scrolled field is not read, and neither is the space after it.
fn begins_with_a_cut_letter(picture: &Picture<'_>, text: Rect, room: Rect) -> bool {
    let before = Rect::spanning(room.x..text.x.saturating_sub(1).max(room.x), text.rows());
    text.width + 3 * text.height > room.width && Paper::of(picture, before).is_some_and(Paper::has_ink)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_nearly_full_field_begins_with_a_cut_letter() {
        let stem = Rect::new(5, 8, 2, 8);
        let shade = |x, y| if stem.overlaps(Rect::new(x, y, 1, 1)) { 0 } else { 255 };
        let image = image::RgbaImage::from_fn(200, 24, |x, y| [shade(x, y); 4].into());
        let picture = Picture::new(&image, 200, 24).unwrap();
        let is_cut = |room_x, width| {
            begins_with_a_cut_letter(&picture, Rect::new(18, 6, width, 12), Rect::new(room_x, 4, 190, 16))
        };
        assert_eq!([is_cut(4, 170), is_cut(4, 60), is_cut(8, 170)], [true, false, false]);
    }
}
