//! Giving each shape the texts that lie in it.

use super::cells::{Cells, Family, Shape};
use super::{Control, Kind, States, Value, frames, greyness};
use crate::paper::Paper;
use crate::{Line, Picture, Rect, layout};

/// A shape counts from this likelihood on.
const LIKELY: f32 = 0.7;
/// One without a whole frame needs this.
const VERY_LIKELY: f32 = 0.88;
/// A field's border, and its focus ring, lie within so many pixels of its box.
const BORDER: u32 = 4;

/// Every control, without the labels that stand outside it. Each text that is left over is one too.
pub(super) fn controls_of(picture: &Picture<'_>, lines: &[Line], cells: &Cells) -> Vec<Control> {
    let mut shapes = boxes_of(picture, cells);
    // A round letter can pass for a radio button.
    let words = lines.iter().filter(|line| line.confidence() >= 0.9).flat_map(Line::words).filter(|word| word.text.chars().count() > 2);
    let words = words.map(|word| word.area).collect::<Vec<_>>();
    shapes.retain(|(shape, area)| shape.family() != Family::Marks || !words.iter().any(|word| word.contains(area.center())));
    let is_grey = &|caption: Rect| greyness::is_grey(picture, caption, lines);
    let mut texts_of = vec![Vec::new(); shapes.len()];
    let mut controls = Vec::new();
    for line in lines.iter().filter(|line| line.area.overlaps(cells.covered)) {
        let nearby = (0..shapes.len()).filter(|at| shapes[*at].1.overlaps(line.area)).collect::<Vec<_>>();
        let owner = |word: Rect| {
            let holds = |at: &usize| {
                let (shape, area) = &shapes[*at];
                // A mark can be misread as a letter, but a word is no mark.
                let may_be_its_mark = shape.family() == Family::Marks && word.width <= area.height.min(area.width) + BORDER;
                area.contains(word.center()) && (shape.family() == Family::Boxes || may_be_its_mark)
            };
            nearby.iter().copied().filter(holds).min_by_key(|at| shapes[*at].1.width * shapes[*at].1.height)
        };
        for (owner, text) in line.parted_by(owner) {
            match owner {
                Some(at) => texts_of[at].push(text),
                None => controls.push(caption(cells, text, is_grey)),
            }
        }
    }
    let tabs = shapes.iter().filter(|(shape, _)| shape.kind() == Kind::Tab).map(|(_, area)| *area).collect::<Vec<_>>();
    for ((shape, area), mut texts) in shapes.into_iter().zip(texts_of) {
        let mut kind = button_or_field(picture, &shape, area).unwrap_or(shape.kind());
        let is_beside_a_tab = || tabs.iter().any(|tab| tab.is_level_with(area) && tab.gaps_to(area).0 <= area.height);
        if matches!(kind, Kind::Button | Kind::Heading) && shape.share_of(Kind::Tab, |_| true) > 0.05 && is_beside_a_tab() {
            kind = Kind::Tab;
        }
        let has_several_rows = layout::rows(&mut texts, &|line| line.area).len() > 1;
        let caption_is_grey = texts.first().filter(|_| kind == Kind::Button).and_then(|text| is_grey(text.area));
        let bare = Control { states: shape.states(kind, caption_is_grey), ..Control::new(kind, area) };
        match kind {
            Kind::Field | Kind::DropDown => controls.push(with_value(picture, &shape, bare, texts)),
            Kind::Tab | Kind::Heading if texts.is_empty() => {}
            // These have no frame to fit to, so their boxes can reach over the first row under them.
            Kind::Tab | Kind::Heading if has_several_rows => {
                let (own, others) = texts.into_iter().partition::<Vec<_>, _>(|text| cells.under(text.area, Family::Boxes).is_some());
                controls.extend(others.into_iter().map(|text| caption(cells, text, is_grey)));
                let rows = own.iter().map(|text| text.area.grown_by(0, BORDER)).reduce(Rect::union);
                if let Some(rows) = rows.map(Rect::rows) {
                    controls.extend(with_captions(cells, Control { area: Rect::spanning(area.columns(), rows), ..bare }, own));
                }
            }
            Kind::Button | Kind::Tab | Kind::Heading => controls.extend(with_captions(cells, bare, texts)),
            // The reader is the better judge of whether an icon is a letter.
            Kind::Icon if !texts.is_empty() => controls.extend(texts.into_iter().map(|text| caption(cells, text, is_grey))),
            Kind::CheckBox | Kind::RadioButton if bare.states.is_checked.is_none() && shape.leans_to_off() && is_bare(picture, area) => {
                let is_mixed = (kind == Kind::CheckBox).then_some(false);
                controls.push(Control { states: States { is_checked: Some(false), is_mixed, ..bare.states }, ..bare });
            }
            _ => controls.push(bare),
        }
    }
    controls
}

/// The shapes that count, each with its box. The parts of one control are joined.
fn boxes_of(picture: &Picture<'_>, cells: &Cells) -> Vec<(Shape, Rect)> {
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
            Some((known, own)) if known.kind() == Kind::Field && is_a_choice(shape) && shape.likelihood() > known.likelihood() => {
                (*known, *own) = (shape.clone(), area);
            }
            // What looks like a mark in a button or a field is its icon.
            Some((known, own)) if known.family() == Family::Boxes && known.kind() != Kind::Heading && own.height < 3 * area.height => {}
            _ => boxes.push((shape.clone(), area)),
        }
    }
    boxes
}

fn is_a_choice(shape: &Shape) -> bool {
    [Kind::CheckBox, Kind::RadioButton].iter().any(|kind| shape.share_of(*kind, |_| true) >= VERY_LIKELY)
}

/// Whether the middle of a check box or a radio button is bare. Every tick, dot and dash passes through there.
fn is_bare(picture: &Picture<'_>, mark: Rect) -> bool {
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
fn button_or_field(picture: &Picture<'_>, shape: &Shape, area: Rect) -> Option<Kind> {
    const HESITANT: f32 = 0.08;
    let is_either = matches!(shape.kind(), Kind::Button | Kind::Field);
    if !is_either || [Kind::Button, Kind::Field].iter().any(|kind| shape.share_of(*kind, |_| true) < HESITANT) {
        return None;
    }
    let inset = BORDER + 1;
    let room = Rect::new(area.x + inset, area.y + inset, area.width.checked_sub(2 * inset)?, area.height.checked_sub(2 * inset)?);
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

/// A small box with a text in its very middle, and no label, is a button, however much it looks like a field.
pub(super) fn reconsider_as_button(picture: &Picture<'_>, lines: &[Line], control: &mut Control) {
    let (Value::Text(text) | Value::Part(text)) = &control.value else { return };
    let area = control.area;
    let is_centred = text.area.center().x.abs_diff(area.center().x) <= 2 && text.area.x > area.x + BORDER;
    let is_a_caption = text.text().starts_with(char::is_alphabetic) && area.width < 8 * area.height;
    if control.kind == Kind::Field && control.label.is_none() && is_centred && is_a_caption {
        let is_disabled = greyness::is_grey(picture, text.area, lines);
        let states = States { is_disabled, ..States::default() };
        *control = Control { label: Some(text.clone()), states, ..Control::new(Kind::Button, area) };
    }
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
fn caption(cells: &Cells, text: Line, is_grey: &dyn Fn(Rect) -> Option<bool>) -> Control {
    let mut control = Control::new(Kind::Text, text.area);
    let is_label = text.text().ends_with(':') && text.glyphs.len() > 2;
    if let Some(shape) = cells.under(text.area, Family::Captions).filter(|shape| shape.likelihood() >= LIKELY && !is_label) {
        control.kind = shape.kind();
        control.states = shape.states(control.kind, (control.kind == Kind::MenuItem).then(|| is_grey(text.area)).flatten());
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
        let states = cells.under(text.area, Family::Boxes).map(|shape| shape.states(bare.kind, None)).unwrap_or_default();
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
