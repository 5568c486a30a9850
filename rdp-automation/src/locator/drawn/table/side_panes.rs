//! Telling a table from a pane beside it, whose tabs or title stand on the level of its headings.

use std::ops::Range;

use rdp_ocr::controls::{Control, upright_edges};
use rdp_ocr::{Line, Picture};

use super::grid::Grid;
use crate::locator::drawn::operator::Operator;
use crate::locator::drawn::pane::Page;
use crate::{Frame, Rect, Result};

/// Those of the headings that no pane's border parts from `meant`.
///
/// A border is a line that other columns do not have, with rows on its two sides that are not level.
pub(super) fn without_side_panes<'a>(
    picture: &Picture<'_>,
    headings: &'a [&'a Control],
    meant: &Control,
    controls: &[Control],
) -> &'a [&'a Control] {
    let text_of = |control: &Control| control.label.as_ref().map_or(control.area, |label| label.area);
    let text = text_of(meant);
    let lines_through = |rows: Range<u32>| {
        let line_between = |pair: &[&Control]| {
            let gap = text_of(pair[0]).right()..text_of(pair[1]).x.max(text_of(pair[0]).right());
            upright_edges(picture, Rect::spanning(gap, rows.clone())).first().copied()
        };
        headings.windows(2).map(line_between).collect::<Vec<_>>()
    };
    let mut lines = lines_through(text.y..text.y + 5 * text.height);
    // In a grid, only a border goes on above the headings. In a sheet, all lines do.
    if lines.iter().all(Option::is_some) {
        lines = lines_through(text.grown_by(0, 3 * text.height).rows());
    }
    if lines.iter().all(Option::is_some) {
        return headings;
    }
    let row = Rect::spanning(headings[0].area.x..headings[headings.len() - 1].area.right(), text.rows());
    let is_a_border = |line: &Option<u32>| line.is_some_and(|x| !has_level_rows(row, x, controls));
    let own = headings.iter().position(|heading| *heading == meant).unwrap_or(0);
    let first = lines[..own].iter().rposition(is_a_border).map_or(0, |at| at + 1);
    let last = lines[own..].iter().position(is_a_border).map_or(lines.len(), |at| own + at);
    &headings[first..=last]
}

/// Whether the texts under a line of headings can be cells of the same rows on both sides of `x`.
pub(super) fn has_level_rows(headings: Rect, x: u32, controls: &[Control]) -> bool {
    let under = Rect { y: headings.bottom() + headings.height / 2, height: 20 * headings.height, ..headings };
    let texts = controls.iter().filter_map(|control| Some(control.label.as_ref()?.area));
    let (left, right) = texts.filter(|text| under.overlaps(*text)).partition::<Vec<_>, _>(|text| text.x < x);
    let share_with_a_neighbour = |texts: &[Rect], others: &[Rect]| {
        let has_one = |text: &&Rect| others.iter().any(|other| are_in_one_row(**text, *other));
        texts.iter().filter(has_one).count() as f32 / texts.len().max(1) as f32
    };
    let is_empty = left.is_empty() && right.is_empty();
    is_empty || share_with_a_neighbour(&left, &right).max(share_with_a_neighbour(&right, &left)) > 0.7
}

/// Texts of one row have the same top, bottom or middle, whatever their letters and sizes.
fn are_in_one_row(one: Rect, other: Rect) -> bool {
    let levels = |text: Rect| [text.y, text.bottom(), text.y + text.height / 2];
    levels(one).iter().zip(levels(other)).any(|(own, others)| own.abs_diff(others) <= one.height.div_ceil(16))
}

impl Grid {
    /// Drops the columns that have not scrolled with a page, and all beyond them. False if that of `heading` has not.
    pub async fn leave_out_side_panes(
        &mut self,
        operator: &Operator,
        heading: &Control,
        before: &Frame,
        page: &Page,
    ) -> Result<bool> {
        // Filters under the headings and totals at the bottom stand still too, but they are outside the view.
        let rows = self.pane.view.clone().unwrap_or(self.pane.area.rows());
        let mut standing = Vec::new();
        for (_, area) in &self.headings {
            let column = Rect::spanning(area.columns(), rows.clone()).clipped_to(before.bounds());
            let is_unchanged = page.frame.matches(before, column);
            let texts = if is_unchanged { operator.viewer.lines(before, column).await? } else { Vec::new() };
            // Tight cells are read as one line, whose other words do not repeat.
            let texts = texts.iter().filter_map(|text| text.within(column)).collect::<Vec<_>>();
            standing.push(has_stood_still(&texts, column, page.pixels));
        }
        let distance = |at: &usize| self.headings[*at].1.center().x.abs_diff(heading.area.center().x);
        let own = (0..standing.len()).min_by_key(distance).unwrap_or(0);
        if standing[own] {
            return Ok(false);
        }
        let first = standing[..own].iter().rposition(|stands| *stands).map_or(0, |at| at + 1);
        let end = standing[own..].iter().position(|stands| *stands).map_or(standing.len(), |at| own + at);
        let left = if first > 0 { self.headings[first].1.x } else { self.pane.area.x };
        let right = self.headings.get(end).map_or(self.pane.area.right(), |(_, area)| area.x);
        self.pane.area = Rect::spanning(left..right, self.pane.area.rows());
        self.headings = self.headings[first..end].to_vec();
        Ok(true)
    }
}

/// For the texts of a column that looks the same after a page. If it has scrolled, it repeats itself at that distance.
fn has_stood_still(texts: &[Line], column: Rect, pixels: u32) -> bool {
    let is_repeated = |text: &&Line| {
        texts
            .iter()
            .any(|other| other.area.y.abs_diff(text.area.y).abs_diff(pixels) <= 2 && other.text() == text.text())
    };
    let can_be_repeated =
        |text: &&Line| text.area.y >= column.y + pixels || text.area.bottom() + pixels <= column.bottom();
    let telling = texts.iter().filter(can_be_repeated);
    2 * telling.clone().filter(is_repeated).count() < telling.count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stands(texts: &[&str]) -> bool {
        let line = |(text, top): (&&str, u32)| Line::from_text(text, Rect::new(0, top, 40, 12));
        has_stood_still(
            &texts.iter().zip((4..).step_by(20)).map(line).collect::<Vec<_>>(),
            Rect::new(0, 0, 60, 100),
            60,
        )
    }

    #[test]
    fn a_column_of_equal_or_empty_cells_is_no_side_pane() {
        assert!(stands(&["Home", "Trash"]));
        assert!(stands(&["Home", "Trash", "Music", "Videos", "Network"]));
        assert!(!stands(&["EUR"; 5]));
        assert!(!stands(&[]));
    }

    /// The headings that stay of three, with tall lines at `lines` and texts at these tops under the first two.
    fn kept(lines: &[u32], first: &[u32], second: &[u32]) -> String {
        let image = image::RgbaImage::from_fn(300, 300, |x, _| [if lines.contains(&x) { 0 } else { 255 }; 4].into());
        let text = |name: &str, x, y| {
            let area = Rect::new(x, y, 40, 12);
            Control { label: Some(Line::from_text(name, area)), ..Control::new(rdp_ocr::controls::Kind::Text, area) }
        };
        let headings = [text("a", 10, 50), text("b", 110, 50), text("c", 210, 50)];
        let cells = first.iter().map(|y| text("1", 10, *y)).chain(second.iter().map(|y| text("2", 110, *y)));
        let picture = Picture::new(&image, 300, 300).unwrap();
        let all = headings.each_ref();
        let kept = without_side_panes(&picture, &all, &headings[2], &cells.collect::<Vec<_>>());
        kept.iter().map(|heading| heading.name()).collect()
    }

    #[test]
    fn a_line_is_a_border_only_if_the_rows_beside_it_differ_and_it_is_no_sheet() {
        assert_eq!(kept(&[100], &[85, 120, 155], &[70, 90, 110]), "bc");
        assert_eq!(kept(&[100], &[85, 120, 155], &[]), "bc");
        assert_eq!(kept(&[100], &[70, 90, 110], &[90]), "abc");
        assert_eq!(kept(&[100], &[], &[]), "abc");
        assert_eq!(kept(&[100, 200], &[70, 90, 110], &[]), "abc");
        assert_eq!(kept(&[], &[85, 120, 155], &[70, 90, 110]), "abc");
    }
}
