//! Telling a table from a pane beside it, whose tabs or title stand on the level of its headings.

use rdp_ocr::Line;
use rdp_ocr::controls::Control;

use super::grid::Grid;
use crate::locator::drawn::operator::Operator;
use crate::locator::drawn::pane::Page;
use crate::{Frame, Rect, Result};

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
            standing.push(has_stood_still(&texts, column, page.pixels));
        }
        let distance = |at: &usize| self.headings[*at].1.gaps_to(heading.area).0;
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
}
