//! Telling tabs from a menu bar and from headings. The network sees too little of a row to know if a tab of it is selected.

use super::{Control, Kind, States};
use crate::edges::{difference, is_upright_along};
use crate::{Paper, Picture, Rect};

/// The entries of a menu bar are at most so many heights of their text apart.
const WIDEST_GAP: u32 = 2;
/// The darkest pixels of two texts in one colour differ by at most this much.
const SAME_INK: u8 = 20;

pub(super) fn reconsider(picture: &Picture<'_>, controls: &mut [Control]) {
    find_menu_bars(picture, controls);
    complete_rows_of_tabs(controls);
}

/// What touches a selected tab from the side is a tab too, and so on along the row.
fn complete_rows_of_tabs(controls: &mut [Control]) {
    let is_selected_tab = |control: &&Control| control.kind == Kind::Tab && control.states.is_selected == Some(true);
    let mut reached = controls.iter().filter(is_selected_tab).map(|tab| tab.area).collect::<Vec<_>>();
    let mut next = 0;
    while let Some(tab) = reached.get(next).copied() {
        next += 1;
        for control in controls.iter_mut().filter(|control| matches!(control.kind, Kind::Tab | Kind::Heading)) {
            let area = control.area;
            if area.is_level_with(tab) && area.gaps_to(tab).0 <= area.height / 2 && !reached.contains(&area) {
                control.kind = Kind::Tab;
                reached.push(area);
            }
        }
    }
}

fn find_menu_bars(picture: &Picture<'_>, controls: &mut [Control]) {
    let text = |at: usize| controls[at].label.as_ref().map(|label| label.area).unwrap_or_default();
    let mut entries =
        (0..controls.len()).filter(|at| matches!(controls[*at].kind, Kind::Tab | Kind::MenuItem)).collect::<Vec<_>>();
    entries.sort_by_key(|at| text(*at).x);
    let mut rows = Vec::<Vec<usize>>::new();
    for entry in entries {
        match rows.iter_mut().find(|row| text(row[0]).is_level_with(text(entry))) {
            Some(row) => row.push(entry),
            None => rows.push(vec![entry]),
        }
    }
    rows.retain(|row| {
        let texts = row.iter().map(|at| text(*at)).collect::<Vec<_>>();
        let has_no_chosen_tab = has_no_chosen_tab(row.iter().map(|at| &controls[*at]));
        is_like_a_bar(picture, &texts) && (has_no_chosen_tab || look_alike(picture, &texts))
    });
    for entry in rows.into_iter().flatten() {
        let control = &mut controls[entry];
        control.kind = Kind::MenuItem;
        control.states = States { is_disabled: control.states.is_disabled, ..States::default() };
    }
}

/// A tab that may be selected counts as not, if its row has a plain entry of a menu too.
fn has_no_chosen_tab<'a>(row: impl Iterator<Item = &'a Control> + Clone) -> bool {
    let has_an_entry = row.clone().any(|control| control.kind == Kind::MenuItem);
    let mut tabs = row.filter(|control| control.kind == Kind::Tab);
    tabs.all(|tab| tab.states.is_selected.map_or(has_an_entry, |is_selected| !is_selected))
}

/// Whether nothing sets one of the texts apart, as a frame, an underline or a colour does for the chosen tab.
fn look_alike(picture: &Picture<'_>, texts: &[Rect]) -> bool {
    let all = texts.iter().fold(texts[0], |all, text| all.union(*text));
    let around = all.grown_by(0, all.height).clipped_to(picture.area());
    let is_plain = |y: u32| all.columns().all(|x| difference(picture.colour(x, y), picture.colour(all.x, y)) <= 2);
    // An accelerator's underline is within two pixels of its text.
    let mut margins = (around.y..all.y.saturating_sub(1)).chain(all.bottom() + 2..around.bottom());
    let contrast = |text: &Rect| Paper::of(picture, *text).map_or(0, |paper| paper.contrast);
    margins.all(is_plain) && texts.iter().all(|text| contrast(text).abs_diff(contrast(&texts[0])) <= SAME_INK)
}

/// Whether the texts stand close together, with no line between them.
fn is_like_a_bar(picture: &Picture<'_>, texts: &[Rect]) -> bool {
    let height = texts.iter().map(|text| text.height).max().unwrap_or(0);
    let are_neighbours = |pair: &[Rect]| {
        let gap = pair[0].right() + 2..pair[1].x.saturating_sub(1);
        gap.len() <= (WIDEST_GAP * height) as usize
            && !gap.into_iter().any(|x| is_upright_along(picture, x, pair[0].rows()))
    };
    texts.len() > 1 && texts.windows(2).all(are_neighbours)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Line;

    fn bare(_: u32, _: u32) -> bool {
        false
    }

    fn lines_between(x: u32, _: u32) -> bool {
        x.is_multiple_of(50)
    }

    fn second_underlined(x: u32, y: u32) -> bool {
        (52..98).contains(&x) && y == 26
    }

    /// What becomes of three tabs, which the network has taken for selected or not.
    fn kinds(selected: [Option<bool>; 3], is_dark: fn(u32, u32) -> bool) -> Vec<Kind> {
        let image = image::RgbaImage::from_fn(200, 30, |x, y| [if is_dark(x, y) { 90 } else { 255 }; 4].into());
        let tab = |(is_selected, left): (Option<bool>, u32)| {
            let area = Rect::new(left, 8, 34, 12);
            let states = States { is_selected, ..States::default() };
            Control { label: Some(Line::from_text("File", area)), states, ..Control::new(Kind::Tab, area) }
        };
        let mut controls = selected.into_iter().zip([8, 58, 108]).map(tab).collect::<Vec<_>>();
        reconsider(&Picture::new(&image, 200, 30).unwrap(), &mut controls);
        controls.iter().map(|control| control.kind).collect()
    }

    #[test]
    fn only_bare_texts_of_which_none_is_selected_are_a_menu_bar() {
        assert_eq!(kinds([Some(false); 3], bare), [Kind::MenuItem; 3]);
        assert_eq!(kinds([Some(false); 3], lines_between), [Kind::Tab; 3]);
        assert_eq!(kinds([Some(false), Some(true), Some(false)], second_underlined), [Kind::Tab; 3]);
        assert_eq!(kinds([Some(false), None, Some(false)], second_underlined), [Kind::Tab; 3]);
    }

    #[test]
    fn a_text_that_nothing_sets_apart_is_no_selected_tab() {
        assert_eq!(kinds([Some(false), Some(true), Some(false)], bare), [Kind::MenuItem; 3]);
    }
}
