//! Finding all the headings of a drawn table from one of them.

use rdp_ocr::controls::{Control, Kind, has_pane_border, upright_edges};
use rdp_ocr::{Line, Picture};

use super::side_panes::{has_level_rows, without_side_panes};
use crate::Rect;
use crate::ocr::controls::is_row;

/// The headings on the level of a control, from left to right, each with its box. A label stands for the table under it.
pub(super) fn headings_with(picture: &Picture<'_>, control: &Control, controls: &[Control]) -> Vec<(Line, Rect)> {
    let size = control.label.as_ref().map_or(control.area.height, |label| label.area.height);
    let is_under = |other: &&Control| {
        other.kind == Kind::Heading
            && other.area.y > control.area.y
            && other.area.distance_to(control.area) <= f64::from(2 * size)
    };
    let control = if control.kind == Kind::Text { controls.iter().find(is_under).unwrap_or(control) } else { control };
    let is_on_level = |other: &&Control| {
        other.area.rows().contains(&(control.area.y + control.area.height / 2)) && other.kind != Kind::Window
    };
    let mut level = controls
        .iter()
        .filter(is_on_level)
        .filter(|other| other.label.is_some() || other.kind == Kind::ScrollBar)
        .collect::<Vec<_>>();
    level.sort_by_key(|other| other.area.x);
    let has_boxes = control.kind == Kind::Heading;
    let belong_together = |left: &&Control, right: &&Control| {
        let gap = right.area.x.saturating_sub(left.area.right());
        let is_heading = |one: &Control| {
            let has_a_row_under_it = || {
                controls.iter().any(|row| {
                    is_row(row.kind)
                        && row.area.y > one.area.y
                        && one.area.grown_by(2 * size, 3 * size).overlaps(row.area)
                })
            };
            matches!(one.kind, Kind::Heading | Kind::Tab | Kind::ListItem | Kind::MenuItem)
                || (one.kind == Kind::Text && (!has_boxes || has_a_row_under_it()))
        };
        let are_headings = is_heading(left) && is_heading(right);
        let (Some(before), Some(after)) = (&left.label, &right.label) else { return false };
        let between =
            Rect::new(before.area.right(), after.area.y, after.area.x.saturating_sub(before.area.right()), 5 * size);
        // A column that stretches with its window can have any width.
        let is_one_wide_column = || {
            let edges = upright_edges(picture, between);
            let row = Rect::spanning(level[0].area.x..level[level.len() - 1].area.right(), after.area.rows());
            edges.iter().all(|edge| edge - edges[0] < 4) && has_level_rows(row, between.x + between.width / 2, controls)
        };
        let is_near = gap <= 2 * size || (are_headings && (gap <= 25 * size || is_one_wide_column()));
        is_near && !has_pane_border(picture, between)
    };
    // The boxes of neighbours can overlap, so the nearest middle tells which heading is meant.
    let overlapping = level.iter().filter(|other| other.area.overlaps(control.area));
    let Some(meant) = overlapping.min_by_key(|other| other.area.center().x.abs_diff(control.area.center().x)) else {
        return Vec::new();
    };
    let own = level.chunk_by(belong_together).find(|run| run.contains(meant)).unwrap_or_default();
    let own = without_side_panes(picture, own, meant, controls);
    // A sheet's row number stands before its first heading.
    let is_row_number =
        |one: &&Control| one.area != control.area && one.name().parse::<u32>().is_ok_and(|number| number < 1000);
    let own =
        if own.first().is_some_and(is_row_number) && !own.get(1).is_some_and(is_row_number) { &own[1..] } else { own };
    let mut headings =
        own.iter().filter_map(|heading| Some((heading.label.clone()?, heading.area))).collect::<Vec<_>>();
    // Without a box, the numbers of the last column can stand to the right of its heading.
    if let Some((_, last)) = headings.last_mut().filter(|(text, area)| area.right() <= text.area.right() + size) {
        last.width += 6 * size;
    }
    headings
}
