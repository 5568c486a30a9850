//! Giving each shape the texts that lie in it.

use super::boxes::{BORDER, LIKELY, boxes_of, button_or_field, field_or_drop_down, is_bare};
use super::cells::{Cells, Family};
use super::values::with_value;
use super::{Control, Kind, States, Value, expanders, greyness};
use crate::{Line, Picture, Rect, layout};

/// Every control, without the labels that stand outside it. Each text that is left over is one too.
pub(super) fn controls_of(picture: &Picture<'_>, lines: &[Line], cells: &Cells) -> Vec<Control> {
    let mut shapes = boxes_of(picture, cells);
    // A round letter can pass for a radio button.
    let words = lines
        .iter()
        .filter(|line| line.confidence() >= 0.9)
        .flat_map(Line::words)
        .filter(|word| word.text.chars().count() > 2);
    let words = words.map(|word| word.area).collect::<Vec<_>>();
    shapes.retain(|(shape, area)| {
        shape.family() != Family::Marks || !words.iter().any(|word| word.contains(area.center()))
    });
    let is_grey = &|caption: Rect| greyness::is_grey(picture, caption, lines);
    let kinds = shapes.iter().map(|(shape, _)| shape.kind()).collect::<Vec<_>>();
    let mut texts_of = vec![Vec::new(); shapes.len()];
    let mut controls = Vec::new();
    let is_in_headings = |line: &Line| {
        shapes.iter().zip(&kinds).any(|((_, area), kind)| *kind == Kind::Heading && area.overlaps(line.area))
    };
    let in_view = lines.iter().filter(|line| line.area.overlaps(cells.covered));
    for line in in_view.flat_map(|line| if is_in_headings(line) { between_rules(line) } else { vec![line.clone()] }) {
        let nearby = (0..shapes.len()).filter(|at| shapes[*at].1.overlaps(line.area)).collect::<Vec<_>>();
        let owner = |word: Rect| {
            let holds = |at: &usize| {
                let (shape, area) = &shapes[*at];
                // These have no frame to fit to, so their boxes are too rough to cut a line.
                if matches!(kinds[*at], Kind::Tab | Kind::Heading) {
                    return area.contains(line.area.center()) && !line.text().ends_with(':');
                }
                // A mark can be misread as a letter, but a word is no mark.
                let may_be_its_mark =
                    shape.family() == Family::Marks && word.width <= area.height.min(area.width) + BORDER;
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
        let by_its_ink = field_or_drop_down(picture, &shape, area).or_else(|| button_or_field(picture, &shape, area));
        let mut kind = by_its_ink.unwrap_or(shape.kind());
        let is_beside_a_tab = || tabs.iter().any(|tab| tab.is_level_with(area) && tab.gaps_to(area).0 <= area.height);
        if matches!(kind, Kind::Button | Kind::Heading)
            && shape.share_of(Kind::Tab, |_| true) > 0.05
            && is_beside_a_tab()
        {
            kind = Kind::Tab;
        }
        if kind == Kind::Button && is_a_full_list(picture, lines, area) {
            kind = Kind::DropDown;
        }
        let has_several_rows = layout::rows(&mut texts, &|line| line.area).len() > 1;
        let caption_is_grey = texts.first().filter(|_| kind == Kind::Button).and_then(|text| is_grey(text.area));
        let bare = Control { states: shape.states(kind, caption_is_grey), ..Control::new(kind, area) };
        match kind {
            Kind::Field | Kind::DropDown => controls.push(with_value(picture, &shape, bare, texts)),
            Kind::Tab | Kind::Heading if texts.is_empty() => {}
            // Their boxes can also reach over the first row under them.
            Kind::Tab | Kind::Heading if has_several_rows => {
                let (own, others) =
                    texts.into_iter().partition::<Vec<_>, _>(|text| cells.under(text.area, Family::Boxes).is_some());
                controls.extend(others.into_iter().map(|text| caption(cells, text, is_grey)));
                let rows = own.iter().map(|text| text.area.grown_by(0, BORDER)).reduce(Rect::union);
                if let Some(rows) = rows.map(Rect::rows) {
                    controls.extend(with_captions(
                        cells,
                        Control { area: Rect::spanning(area.columns(), rows), ..bare },
                        own,
                    ));
                }
            }
            Kind::Button | Kind::Tab | Kind::Heading => controls.extend(with_captions(cells, bare, texts)),
            // The reader is the better judge of whether an icon is a letter.
            Kind::Icon if !texts.is_empty() => {
                controls.extend(texts.into_iter().map(|text| caption(cells, text, is_grey)))
            }
            Kind::CheckBox | Kind::RadioButton
                if bare.states.is_checked.is_none() && shape.leans_to_off() && is_bare(picture, area) =>
            {
                let is_mixed = (kind == Kind::CheckBox).then_some(false);
                controls.push(Control { states: States { is_checked: Some(false), is_mixed, ..bare.states }, ..bare });
            }
            _ => controls.push(bare),
        }
    }
    controls
}

/// A drop-down list that its text fills looks like a button with a menu, but it has a label.
fn is_a_full_list(picture: &Picture<'_>, lines: &[Line], area: Rect) -> bool {
    let is_its_label = |line: &Line| {
        let is_near = area.x.checked_sub(line.area.right()).is_some_and(|gap| gap <= area.height);
        is_near && line.area.is_level_with(area) && line.text().ends_with(':')
    };
    lines.iter().any(is_its_label) && expanders::ends_in_an_arrow(picture, area)
}

/// The short rule between two headings can be read as a bar.
fn between_rules(line: &Line) -> Vec<Line> {
    let mut parts = Vec::new();
    let mut start = 0;
    for part in line.glyphs.split(|glyph| glyph.character == '|') {
        let is_inked = |at: &usize| line.glyphs[*at].character != ' ';
        let all = start..start + part.len();
        let inked = all.clone().find(is_inked).zip(all.clone().rfind(is_inked));
        parts.extend(inked.and_then(|(first, last)| line.part(first..last + 1)));
        start = all.end + 1;
    }
    parts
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

/// A text outside all boxes: a row, an entry of a menu, a title, or just a text.
fn caption(cells: &Cells, text: Line, is_grey: &dyn Fn(Rect) -> Option<bool>) -> Control {
    let mut control = Control::new(Kind::Text, text.area);
    let is_label = text.text().ends_with(':') && text.glyphs.len() > 2;
    if let Some(shape) =
        cells.under(text.area, Family::Captions).filter(|shape| shape.likelihood() >= LIKELY && !is_label)
    {
        control.kind = shape.kind();
        control.states =
            shape.states(control.kind, (control.kind == Kind::MenuItem).then(|| is_grey(text.area)).flatten());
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
        let area =
            Rect::spanning(text.area.grown(BORDER).columns(), bare.area.rows()).clipped_to(bare.area.union(text.area));
        let states =
            cells.under(text.area, Family::Boxes).map(|shape| shape.states(bare.kind, None)).unwrap_or_default();
        Control { label: Some(text), states, ..Control::new(bare.kind, area) }
    };
    texts.into_iter().map(own_control).collect()
}
