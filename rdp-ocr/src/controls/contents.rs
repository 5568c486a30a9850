//! Giving each shape the texts that lie in it.

use super::cells::{Cells, Family, Shape};
use super::{Control, Kind, Value};
use crate::paper::Paper;
use crate::{Line, Picture, Rect, layout};

/// A shape counts from this likelihood on.
const LIKELY: f32 = 0.7;
/// A field's border, and its focus ring, lie within so many pixels of its box.
const BORDER: u32 = 4;

/// Every control, without the labels that stand outside it. Each text that is left over is one too.
pub(super) fn controls_of(picture: &Picture<'_>, lines: &[Line], cells: &Cells) -> Vec<Control> {
    let shapes = cells.shapes.iter().filter(|shape| is_plausible(shape));
    let shapes = shapes.map(|shape| (shape, shape.area().clipped_to(picture.area()))).collect::<Vec<_>>();
    let mut texts_of = vec![Vec::new(); shapes.len()];
    let mut controls = Vec::new();
    for line in lines.iter().filter(|line| line.area.overlaps(cells.covered)) {
        let nearby = (0..shapes.len()).filter(|at| shapes[*at].1.overlaps(line.area)).collect::<Vec<_>>();
        let owner = |word: Rect| {
            let holds = |at: &usize| {
                let (shape, area) = shapes[*at];
                // A mark can be misread as a letter, but a word is no mark.
                area.contains(word.center()) && (shape.family() == Family::Boxes || word.width <= area.width + BORDER)
            };
            nearby.iter().copied().filter(holds).min_by_key(|at| shapes[*at].1.width * shapes[*at].1.height)
        };
        for (owner, text) in line.parted_by(owner) {
            match owner {
                Some(at) => texts_of[at].push(text),
                None => controls.push(caption(cells, text)),
            }
        }
    }
    for ((shape, area), texts) in shapes.into_iter().zip(texts_of) {
        let kind = shape.kind();
        let bare = Control { states: shape.states(kind), ..Control::new(kind, area) };
        match kind {
            Kind::Field | Kind::DropDown => controls.push(with_value(picture, shape, bare, texts)),
            Kind::Button | Kind::Tab | Kind::Heading => controls.extend(with_captions(cells, bare, texts)),
            // The reader is the better judge of whether an icon is a letter.
            Kind::Icon if !texts.is_empty() => controls.extend(texts.into_iter().map(|text| caption(cells, text))),
            _ => controls.push(bare),
        }
    }
    controls
}

fn is_plausible(shape: &Shape) -> bool {
    let area = shape.area();
    let is_large_enough = match shape.family() {
        Family::Marks => area.width.max(area.height) <= 2 * area.width.min(area.height),
        _ => shape.cell_count() >= 5 && area.width.min(area.height) >= 5,
    };
    is_large_enough && shape.likelihood() >= LIKELY
}

/// A text outside all boxes: a row, an entry of a menu, a title, or just a text.
fn caption(cells: &Cells, text: Line) -> Control {
    let mut control = Control::new(Kind::Text, text.area);
    if let Some(shape) = cells.under(text.area, Family::Captions).filter(|shape| shape.likelihood() >= LIKELY) {
        control.kind = shape.kind();
        control.states = shape.states(control.kind);
        if control.kind != Kind::Window {
            control.area = Rect::spanning(text.area.columns(), shape.area().rows()).union(text.area);
        }
    }
    Control { label: Some(text), ..control }
}

fn with_captions(cells: &Cells, bare: Control, mut texts: Vec<Line>) -> Vec<Control> {
    let rows = layout::rows(&mut texts, &|line| line.area);
    if rows.iter().all(|row| row.len() == 1) {
        return vec![Control { label: Line::joined(&texts), ..bare }];
    }
    // Texts side by side are neighbours with no line between them, as tabs and headings can be.
    let own_control = |text: Line| {
        let area = Rect::spanning(text.area.grown(BORDER).columns(), bare.area.rows()).clipped_to(bare.area.union(text.area));
        let states = cells.under(text.area, Family::Boxes).map(|shape| shape.states(bare.kind)).unwrap_or_default();
        Control { label: Some(text), states, ..Control::new(bare.kind, area) }
    };
    texts.into_iter().map(own_control).collect()
}

fn with_value(picture: &Picture<'_>, shape: &Shape, mut control: Control, mut texts: Vec<Line>) -> Control {
    let room = room_for_text(&control);
    // An arrow or a magnifier at the end can be read as a letter.
    texts.retain(|text| text.glyphs.len() > 1 || text.area.x < room.right() || control.kind == Kind::Field);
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
        Some(text) => Value::Text(text),
    };
    control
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
