//! Reading a drawn table from its first row to its last.

mod cells;
mod grid;
mod headings;
mod rows;
mod side_panes;

use rdp_ocr::Line;
use rdp_ocr::controls::Control;

use self::grid::{Grid, Top};
use self::rows::{Row, Rows, has_no_room_above, may_go_on_unseen};
use super::operator::Operator;
use super::pane::Paged;
use crate::locator::finder::Look;
use crate::locator::{ElementTable, Finder};
use crate::{Deadline, Result};

const MAX_ROWS: usize = 100_000;

/// Why rows may be missing.
type Gap = Option<&'static str>;

/// The rows of the table that has this control among its headings, or that stands under it.
pub(in crate::locator) async fn read_table(
    finder: &Finder,
    heading: &Control,
    look: &Look,
    deadline: Deadline,
) -> Result<ElementTable> {
    let mut operator = Operator::unaimed(finder).await?;
    let mut grid = Grid::of(&operator, heading, look.frame()).await?;
    let (mut frame, scrolls, mut gap) = match grid.rewind(&mut operator, heading, deadline).await? {
        Top::Fixed(frame) => (frame, false, None),
        Top::Reached(frame) => (frame, true, None),
        Top::Missed(frame) => (frame, true, Some("the top of the table was not reached")),
    };

    let mut rows = Rows::default();
    let mut has_lost_its_headings = false;
    while scrolls && gap.is_none() {
        let page = match grid.page(&mut operator, &frame).await? {
            Paged::Moved(page) => page,
            Paged::AtEnd(end) => {
                frame = end;
                break;
            }
            Paged::Fixed => break,
            Paged::Lost => {
                gap = Some("a page did not join on to the one before");
                break;
            }
        };
        if rows.offset == 0 && !grid.leave_out_side_panes(&operator, heading, &frame, &page).await? {
            gap = Some("the wheel moved something beside the table");
            break;
        }
        let has_headings = grid.drift_in(&operator, &page.frame).await?.is_some();
        if *grid.keeps_headings.get_or_insert(has_headings) && !has_headings {
            // A pane that has met its end hands the wheel on to the page around it.
            has_lost_its_headings = !grid.has_risen_by(&operator, &page).await?;
            break;
        }
        // A row is taken from the last page that shows its top, where no edge can cut it off.
        let limit = grid.pane.view.as_ref().map_or(0, |view| view.start).max(grid.pane.area.y) + page.pixels;
        if rows.take(grid.rows_in(&operator, &frame, Some(limit)).await?, grid.shares_its_pane()) {
            return grid.table(rows, None);
        }
        let is_a_sheet = grid.keeps_headings == Some(false);
        let seems_to_have_ended = rows.has_many_strangers() || (is_a_sheet && rows.is_empty_above(limit));
        if seems_to_have_ended && !rows.goes_on_in(&grid.rows_in(&operator, &page.frame, None).await?) {
            return grid.table(rows, None);
        }
        if !page.is_certain {
            return grid.table(rows, Some("so many rows are equal that it cannot be told how far they have scrolled"));
        }
        rows.offset += page.pixels;
        frame = page.frame;
        gap = (deadline.has_passed() || rows.all.len() >= MAX_ROWS).then_some("the time or the limit of rows ran out");
    }

    let mut last = grid.rows_in(&operator, &frame, None).await?;
    let is_out_of_sight = may_go_on_unseen(&crate::ocr::picture(&frame)?, &last, grid.hidden_from);
    let is_covered = grid.covered_from.is_some_and(|y| has_no_room_above(y, &last));
    last.retain(|row| !rows.has(row));
    // A line under the table, such as one that counts its rows, changes with it.
    let known = rows.all.iter().rev().take(50).flat_map(|row| &row.texts).map(|text| text.area).collect::<Vec<_>>();
    let is_a_stranger =
        |row: &mut Row| !known.is_empty() && !row.is_aligned_with(&known) && row.texts.len() != grid.headings.len();
    while last.pop_if(is_a_stranger).is_some() {}
    let is_cut_off = last.pop_if(|row| row.is_sure && row.texts.iter().all(Line::is_clipped)).is_some();
    let is_like_the_first = |row: &Row| row.texts.iter().map(Line::text).eq(last[0].texts.iter().map(Line::text));
    let may_scroll_unseen =
        (scrolls || grid.pane.has_scroll_bar) && last.len() > 2 && last.iter().all(is_like_the_first);
    let has_a_useless_bar = !scrolls && grid.pane.has_scroll_bar;
    let has_ended = rows.take(last, !scrolls || grid.shares_its_pane()) || rows.has_strangers();
    let at_the_end = match () {
        () if has_a_useless_bar => Some("it has a scroll bar, but the wheel did not move it"),
        () if has_ended => None,
        () if has_lost_its_headings => Some("the columns changed while the table was read"),
        () if is_covered => Some("another window covers its last rows"),
        () if is_cut_off => Some("the last row in view is cut off"),
        () if is_out_of_sight => Some("the screen's edge or something else may hide its last rows"),
        () if may_scroll_unseen => Some("all rows in view are equal, so scrolling does not show"),
        () => None,
    };
    grid.table(rows, gap.or(at_the_end))
}
