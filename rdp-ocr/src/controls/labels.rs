//! Finding the text that names a control from outside it.

use super::expanders::{self, Expander};
use super::{Control, Kind, Value, captions, marks, units};
use crate::edges::is_upright_along;
use crate::{Picture, Rect};

/// How far a label can be from its control, in heights of its text.
const FURTHEST_AFTER_A_MARK: u32 = 2;
const FURTHEST_BEFORE: u32 = 40;
const FURTHEST_ABOVE: u32 = 2;

/// Gives each control its label. A text that has become one is no control of its own any more.
pub(super) fn assign(picture: &Picture<'_>, mut controls: Vec<Control>) -> Vec<Control> {
    give_rows_their_expanders(picture, &mut controls);
    free_labels_from_false_fields(&mut controls);
    let mut is_used_up = vec![false; controls.len()];
    let of_kind = |controls: &[Control], kinds: &[Kind]| {
        (0..controls.len()).filter(|at| kinds.contains(&controls[*at].kind)).collect::<Vec<_>>()
    };

    let marks = of_kind(&controls, &[Kind::CheckBox, Kind::RadioButton]);
    let beside = |&mark: &usize| marks::Beside {
        mark,
        before: text_before(picture, &controls, mark),
        after: text_after(&controls, mark),
    };
    for marks::Beside { mark, after, .. } in marks::without_next_labels(&controls, marks.iter().map(beside).collect()) {
        if let Some(text) = after {
            controls[mark].label = controls[text].label.clone();
            is_used_up[text] |= controls[text].kind == Kind::Text;
        }
    }

    // Labels on the left come first, since a text that names the field beside it does not name the one under it.
    let mut unnamed = of_kind(&controls, &[Kind::Field, Kind::DropDown]);
    unnamed.extend(marks.into_iter().filter(|mark| controls[*mark].label.is_none()));
    let mut befores = unnamed.iter().map(|at| (*at, text_before(picture, &controls, *at))).collect::<Vec<_>>();
    leave_labels_to_their_columns(&controls, &mut befores);
    units::name_by_units(&controls, &mut befores);
    for &(at, before) in &befores {
        let is_free = |text: &usize| befores.iter().all(|(_, before)| *before != Some(*text)) && !is_used_up[*text];
        let above = text_above(&controls, at).filter(is_free);
        let label = match (before, above) {
            (Some(before), Some(above)) if is_better_above(&controls, at, before, above, is_used_up[before]) => above,
            (Some(before), _) => before,
            (None, Some(above)) => above,
            (None, None) => match captions::caption_of(&controls, at).filter(is_free) {
                Some(caption) if controls[at].label.is_none() => caption,
                _ => continue,
            },
        };
        controls[at].label = controls[label].label.clone();
        is_used_up[label] = true;
    }
    marks::name_bare_rows(&mut controls);
    controls.into_iter().zip(is_used_up).filter(|(_, is_used_up)| !is_used_up).map(|(control, _)| control).collect()
}

/// In a form of several columns, the label over one field can be level with a field of the next column.
fn leave_labels_to_their_columns(controls: &[Control], befores: &mut [units::Labelled]) {
    let unlabelled = befores.iter().filter(|(_, before)| before.is_none());
    let under =
        unlabelled.filter_map(|(at, _)| Some((text_above(controls, *at)?, controls[*at].area))).collect::<Vec<_>>();
    for (at, before) in befores {
        before
            .take_if(|text| under.iter().any(|(above, field)| above == text && field.right() <= controls[*at].area.x));
    }
}

/// The room between a separator and a field looks like a field itself, with the other's label as its value.
fn free_labels_from_false_fields(controls: &mut [Control]) {
    let fields = controls.iter().filter(|control| matches!(control.kind, Kind::Field | Kind::DropDown));
    let fields = fields.map(|field| field.area).collect::<Vec<_>>();
    for room in controls.iter_mut().filter(|control| control.kind == Kind::Field) {
        let Value::Text(text) = room.value.clone() else { continue };
        let is_its_floor = |field: &Rect| field.y.abs_diff(room.area.bottom()) <= 2 && field.x > room.area.x + 2;
        if text.text().ends_with(':') && fields.iter().any(is_its_floor) {
            *room = Control { label: Some(text.clone()), ..Control::new(Kind::Text, text.area) };
        }
    }
}

/// Also drops the marks that were only parts of rows.
fn give_rows_their_expanders(picture: &Picture<'_>, controls: &mut Vec<Control>) {
    let guesses =
        controls.extract_if(.., |control| control.kind == Kind::Expander).map(|guess| guess.area).collect::<Vec<_>>();
    // Between a pane's edge and a selected row, a row looks like a field.
    for field in controls.iter_mut().filter(|control| control.kind == Kind::Field) {
        let Value::Text(text) = field.value.clone() else { continue };
        if expanders::before(picture, text.area).is_some_and(|expander| field.area.contains(expander.area.center())) {
            let area = Rect::spanning(text.area.columns(), field.area.rows());
            *field = Control { label: Some(text), ..Control::new(Kind::TreeItem, area) };
        }
    }
    // The arrow of a drop-down list, and the last letter of another text, can have an expander's shape.
    let has_own_ink =
        |control: &&Control| !matches!(control.kind, Kind::Window | Kind::CheckBox | Kind::RadioButton | Kind::Icon);
    let taken = controls.iter().filter(has_own_ink).map(|control| (control.kind, control.area)).collect::<Vec<_>>();
    let mut found = Vec::new();
    for row in controls.iter_mut() {
        let Some(text) = row.label.as_ref().map(|label| label.area) else { continue };
        let is_guessed = || guesses.iter().any(|guess| is_after(*guess, text, 4));
        // The arrows of a spin box can stand right before the next label.
        let follows_a_field = || {
            taken.iter().any(|(kind, area)| {
                *kind == Kind::Field
                    && area.rows().contains(&text.y)
                    && is_after(*area, text, 4)
                    && area.x > text.x.saturating_sub(8 * text.height)
            })
        };
        let may_be_a_row = row.kind == Kind::Text && !row.name().ends_with(':') && (is_guessed() || !follows_a_field());
        if !(matches!(row.kind, Kind::TreeItem | Kind::ListItem | Kind::MenuItem) || may_be_a_row) {
            continue;
        }
        let is_free = |expander: &Expander| {
            let between = Rect::spanning(expander.area.x..text.x, expander.area.rows());
            let is_in_the_way = |(kind, area): &(Kind, Rect)| match kind {
                Kind::Field => false,
                Kind::DropDown => {
                    expander.is_open && area.overlaps(between) && area.center().y.abs_diff(text.center().y) <= 3
                }
                _ => area.overlaps(between),
            };
            !taken.iter().any(is_in_the_way)
        };
        if let Some(Expander { area, is_open }) = expanders::before(picture, text).filter(is_free) {
            row.kind = Kind::TreeItem;
            row.expander = Some(area);
            row.states.is_expanded = Some(is_open);
            found.push(area);
        }
    }
    let is_a_mark = |control: &Control| matches!(control.kind, Kind::CheckBox | Kind::RadioButton | Kind::Icon);
    controls.retain(|control| {
        !is_a_mark(control) || !found.iter().any(|expander| control.area.contains(expander.center()))
    });
}

/// Whether `text` begins after `area` in its row, at most so many of its own heights later.
pub(super) fn is_after(area: Rect, text: Rect, heights: u32) -> bool {
    let is_in_row =
        text.rows().contains(&(area.y + area.height / 2)) || area.rows().contains(&(text.y + text.height / 2));
    is_in_row && text.x >= area.x + area.width / 2 && text.x.saturating_sub(area.right()) <= heights * text.height
}

fn text_after(controls: &[Control], mark: usize) -> Option<usize> {
    let area = controls[mark].area;
    let is_candidate = |at: &usize| {
        let other = &controls[*at];
        // A row can have an icon between its check box and its text.
        let reach = if other.kind == Kind::Text { FURTHEST_AFTER_A_MARK } else { FURTHEST_AFTER_A_MARK + 1 };
        *at != mark && other.kind != Kind::Icon && is_after(area, other.area, reach)
    };
    let nearest = (0..controls.len()).filter(is_candidate).min_by_key(|at| controls[*at].area.x)?;
    matches!(controls[nearest].kind, Kind::Text | Kind::ListItem | Kind::TreeItem | Kind::MenuItem).then_some(nearest)
}

/// The nearest thing on the left, if it is a text with nothing but background between it and the control.
fn text_before(picture: &Picture<'_>, controls: &[Control], at: usize) -> Option<usize> {
    let area = controls[at].area;
    // The label of a high field stands beside its first line.
    let first_line = Rect { height: area.height.min(48), ..area };
    let is_before = |other: &usize| {
        let Control { kind, area: own, .. } = controls[*other];
        let is_in_row = own.rows().contains(&(first_line.y + first_line.height / 2))
            || first_line.rows().contains(&(own.y + own.height / 2));
        *other != at
            && !matches!(kind, Kind::Window | Kind::Icon)
            && is_in_row
            && own.right() <= area.x + own.height / 2
    };
    let nearest = (0..controls.len()).filter(is_before).max_by_key(|other| controls[*other].area.right())?;
    let text = controls[nearest].area;
    // The network takes some labels in tool bars and in tight forms for entries of a menu or a list.
    let is_text = matches!(controls[nearest].kind, Kind::Text | Kind::MenuItem)
        || (controls[nearest].kind == Kind::ListItem && !has_neighbour(controls, nearest));
    let is_label = is_text && area.x.saturating_sub(text.right()) <= FURTHEST_BEFORE * text.height;
    (is_label && !has_frame_between(picture, text, area) && !is_in_an_open_menu(picture, controls, nearest, area))
        .then_some(nearest)
}

/// Whether a text is one of a column of entries, whose side runs down between them and a box that lies behind them.
fn is_in_an_open_menu(picture: &Picture<'_>, controls: &[Control], at: usize, behind: Rect) -> bool {
    let text = controls[at].area;
    let is_in_its_column = |other: &&Control| {
        other.kind == Kind::MenuItem && other.area.x.abs_diff(text.x) <= 2 && other.area.gaps_to(text).1 <= text.height
    };
    let column = controls.iter().filter(is_in_its_column).map(|entry| entry.area).collect::<Vec<_>>();
    let rows = column.iter().fold(text, |all, entry| all.union(*entry)).rows();
    column.len() > 1 && (text.right()..=behind.x + 1).any(|x| is_upright_along(picture, x, rows.clone()))
}

/// Whether a row has another cell on its left.
fn has_neighbour(controls: &[Control], row: usize) -> bool {
    let area = controls[row].area;
    controls.iter().any(|other| other.kind == Kind::ListItem && other.area.x < area.x && other.area.is_level_with(area))
}

/// Whether the side of a window, a pane or a group runs between a text and a control.
fn has_frame_between(picture: &Picture<'_>, text: Rect, control: Rect) -> bool {
    let rows = text.grown_by(0, text.height).clipped_to(picture.area()).rows();
    // The side of a window can cut off the text's last letter.
    // The control's own border, and those of the controls over and under it, are no such frame.
    let gap = text.right().saturating_sub(2)..control.x.saturating_sub(6);
    gap.into_iter().any(|x| crate::edges::upright_share(picture, x, rows.clone()) >= 0.95)
}

fn text_above(controls: &[Control], at: usize) -> Option<usize> {
    let Control { kind, area, .. } = controls[at];
    if !matches!(kind, Kind::Field | Kind::DropDown) {
        return None;
    }
    let is_above = |other: &usize| {
        let Control { kind, area: text, .. } = controls[*other];
        let gap = area.y.checked_sub(text.y + text.height / 2).map(|gap| gap.saturating_sub(text.height / 2));
        kind == Kind::Text
            && text.x.abs_diff(area.x) <= text.height + 2
            && gap.is_some_and(|gap| gap <= FURTHEST_ABOVE * text.height)
    };
    let nearest = (0..controls.len()).filter(is_above).max_by_key(|other| controls[*other].area.y);
    nearest.filter(|text| !captions::may_be_a_caption(controls, *text))
}

/// A text on the left can belong to the column before, or to a check box there.
fn is_better_above(controls: &[Control], at: usize, before: usize, above: usize, is_before_taken: bool) -> bool {
    let has_colon = |text: usize| controls[text].name().ends_with(':');
    let text = controls[before].area;
    let gap = controls[at].area.x.saturating_sub(text.right());
    if has_colon(before) != has_colon(above) {
        return has_colon(above);
    }
    // A label over a field begins where the field does, and a section's heading seldom does.
    is_before_taken || (gap > text.height && !is_a_value(controls, above, text))
}

/// Whether a text has a label of its own, in the same column as `label`. Forms show values that cannot be changed so.
fn is_a_value(controls: &[Control], at: usize, label: Rect) -> bool {
    let is_in_its_column = |other: Rect| other.x.abs_diff(label.x) <= 2 || other.right().abs_diff(label.right()) <= 2;
    let level = controls.iter().filter(|other| other.kind == Kind::Text && other.area.is_level_with(controls[at].area));
    level.map(|other| other.area).any(|other| other.right() < controls[at].area.x && is_in_its_column(other))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Line;

    /// The name of a field at 200, 60 that has these texts around it.
    fn name_among(texts: &[(&str, u32, u32)]) -> String {
        let text = |(text, x, y): &(&str, u32, u32)| {
            let area = Rect::new(*x, *y, 60, 12);
            Control { label: Some(Line::from_text(text, area)), ..Control::new(Kind::Text, area) }
        };
        let mut controls = texts.iter().map(text).collect::<Vec<_>>();
        controls.push(Control::new(Kind::Field, Rect::new(200, 60, 100, 24)));
        let image = image::RgbaImage::from_pixel(320, 100, [255; 4].into());
        assign(&Picture::new(&image, 320, 100).unwrap(), controls).pop().unwrap().name()
    }

    /// The names of the controls in a row, where `_` is a field, `-` one that ends early, and `o` a check box.
    fn names_in(row: &str) -> Vec<String> {
        let control = |(text, x): (&str, u32)| match text {
            "_" => Control::new(Kind::Field, Rect::new(x, 20, 50, 24)),
            "-" => Control::new(Kind::Field, Rect::new(x, 20, 25, 24)),
            "o" => Control::new(Kind::CheckBox, Rect::new(x, 20, 50, 24)),
            _ => {
                let area = Rect::new(x, 26, 50, 12);
                Control { label: Some(Line::from_text(text, area)), ..Control::new(Kind::Text, area) }
            }
        };
        let controls = row.split(' ').zip((10..).step_by(58)).map(control).collect();
        let image = image::RgbaImage::from_pixel(420, 70, [255; 4].into());
        let named = assign(&Picture::new(&image, 420, 70).unwrap(), controls);
        named.iter().filter(|control| control.kind != Kind::Text).map(Control::name).collect()
    }

    #[test]
    fn a_unit_does_not_name_the_field_after_it() {
        assert_eq!(names_in("_ Hours _ Minutes"), ["Hours", "Minutes"]);
        assert_eq!(names_in("Wait: _ min _ sec"), ["Wait:", "sec"]);
        assert_eq!(names_in("Width _ Height _ px"), ["Width", "Height"]);
        assert_eq!(names_in("- Total _ EUR"), ["", "Total"]);
        assert_eq!(names_in("Pages: _ from _ to _"), ["Pages:", "from", "to"]);
    }

    #[test]
    fn a_row_that_ends_in_a_check_box_has_its_labels_on_the_left() {
        assert_eq!(names_in("Red o Green o Blue o"), ["Red", "Green", "Blue"]);
        assert_eq!(names_in("Red o Green o (optional)"), ["Red", "Green"]);
        assert_eq!(names_in("o Red o Green"), ["Red", "Green"]);
        assert_eq!(names_in("Colour: o Red o Green"), ["Red", "Green"]);
    }

    #[test]
    fn a_row_of_bare_check_boxes_shares_its_label() {
        assert_eq!(names_in("Orders o o o"), ["Orders"; 3]);
    }

    #[test]
    fn a_label_over_a_field_names_none_in_the_next_column() {
        let area = Rect::new(10, 20, 50, 12);
        let text = Control { label: Some(Line::from_text("Street", area)), ..Control::new(Kind::Text, area) };
        let fields = [(10, 36), (130, 14)].map(|(x, y)| Control::new(Kind::Field, Rect::new(x, y, 100, 24)));
        let image = image::RgbaImage::from_pixel(240, 70, [255; 4].into());
        let named = assign(&Picture::new(&image, 240, 70).unwrap(), [&[text], &fields[..]].concat());
        assert_eq!(named.iter().map(Control::name).collect::<Vec<_>>(), ["Street", ""]);
    }

    #[test]
    fn a_text_names_the_field_over_it_if_it_is_much_nearer_to_that() {
        let names = |tops: [u32; 2]| {
            let field = |y| Control::new(Kind::Field, Rect::new(10, y, 100, 24));
            let text = |(text, y)| {
                let area = Rect::new(10, y, 50, 10);
                Control { label: Some(Line::from_text(text, area)), ..Control::new(Kind::Text, area) }
            };
            let controls = [[20, 70].map(field), [("Street", tops[0]), ("City", tops[1])].map(text)].concat();
            let image = image::RgbaImage::from_pixel(120, 120, [255; 4].into());
            assign(&Picture::new(&image, 120, 120).unwrap(), controls).iter().map(Control::name).collect::<Vec<_>>()
        };
        assert_eq!(names([47, 97]), ["Street", "City"]);
        assert_eq!(names([2, 52]), ["Street", "City"]);
        assert_eq!(names([2, 48]), ["Street", "", "City"]);
    }

    #[test]
    fn the_room_under_a_separator_gives_up_its_label() {
        let label = Line::from_text("Folder:", Rect::new(20, 18, 60, 12));
        let room = Control { value: Value::Text(label), ..Control::new(Kind::Field, Rect::new(10, 8, 300, 32)) };
        let field = Control::new(Kind::Field, Rect::new(20, 39, 200, 24));
        let image = image::RgbaImage::from_pixel(320, 100, [255; 4].into());
        let named = assign(&Picture::new(&image, 320, 100).unwrap(), vec![room, field]);
        assert_eq!(
            named.iter().map(|control| (control.name(), control.area.y)).collect::<Vec<_>>(),
            [("Folder:".into(), 39)]
        );
    }

    #[test]
    fn the_value_of_the_row_above_names_no_field() {
        assert_eq!(name_among(&[("Status", 20, 40), ("Open", 200, 40), ("Customer", 20, 66)]), "Customer");
        assert_eq!(name_among(&[("Customer", 200, 40), ("A remark", 20, 66)]), "Customer");
    }
}
