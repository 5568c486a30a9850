//! Telling a half-drawn page of a table from a whole one.

use std::time::Duration;

use rdp_ocr::Shift;

use super::Position::Ahead;
use super::{Paging, Purpose, is_off_by_rounding};
use crate::Result;
use crate::locator::drawn::operator::PATIENCE;

/// A picture that looks unfinished is given this long.
const LONGEST_DRAWING: Duration = Duration::from_secs(2);
/// So many rows of pixels can be blank in two pictures by chance.
const BETWEEN_LINES: u32 = 12;
/// A heading that sticks to the top of the view covers no more of it than this.
const HIGHEST_SHADE: f32 = 0.4;

/// What the whole pages of a table have looked like.
#[derive(Default)]
pub(in crate::locator::drawn::pane) struct Habits {
    /// How far down the picture has changed with the last page.
    pub changed_until: u32,
    has_equal_rows: bool,
    /// Whether something lies over the top of the view, such as a shadow or a heading that sticks there.
    has_a_shaded_top: bool,
}

/// The row of pixels under the last that has changed.
fn changed_until(shift: &Shift) -> u32 {
    if let Shift::Changed { rows, .. } = shift { rows.end } else { 0 }
}

impl Paging<'_> {
    /// Whether a picture that is ahead can be taken for the page. If not, a newer one has been seen.
    pub(super) async fn is_whole(&mut self) -> Result<bool> {
        // Several fits make a page uncertain in any case.
        if self.fits_ahead().len() > 1 {
            return Ok(true);
        }
        // A search can do with less, since a flaw only makes it miss a row.
        if self.purpose == Purpose::Searching {
            return Ok(!self.has_a_double() || !self.watch(self.pane.usual_reaction, |_| true).await?);
        }
        if self.has_a_new_flaw() && self.watch(LONGEST_DRAWING, |_| true).await? {
            return Ok(false);
        }
        // A turn back that is half drawn leaves rows out, which nothing in the picture gives away.
        if (self.has_a_flaw() || self.pane.may_lag()) && !self.is_drawn_the_same_again().await? {
            return Ok(false);
        }
        self.pane.habits.changed_until = changed_until(&self.shift);
        self.pane.habits.has_equal_rows |= self.has_a_double();
        self.pane.habits.has_a_shaded_top |= self.has_a_strange_top();
        Ok(true)
    }

    /// Scrolls away and back again, which a half-drawn picture does not survive.
    async fn is_drawn_the_same_again(&mut self) -> Result<bool> {
        let first = self.frame.clone();
        let first_shift = self.shift.clone();
        let notches = self.turn_back_until_it_moves().await?;
        self.turn_onwards(notches).await?;
        let mut patience = PATIENCE;
        while self.watch(patience, |position| position == Ahead).await? {
            let is_flawless = !self.has_a_flaw() && changed_until(&self.shift) >= changed_until(&first_shift);
            let is_the_same = match self.pane.shift(&first, &self.frame).await? {
                Shift::None => is_flawless || self.shift == first_shift,
                moved => is_off_by_rounding(&moved),
            };
            if is_the_same {
                return Ok(true);
            }
            patience = self.pane.usual_reaction;
        }
        self.pane.note_lag();
        Ok(false)
    }

    fn has_a_flaw(&self) -> bool {
        self.has_a_double() || self.has_a_strange_top() || self.stops_short()
    }

    /// One that is not yet known as a habit of this table.
    fn has_a_new_flaw(&self) -> bool {
        (self.has_a_double() && !self.pane.habits.has_equal_rows) || self.stops_short()
    }

    fn has_a_double(&self) -> bool {
        matches!(self.shift, Shift::Changed { has_a_double: true, .. })
    }

    /// Whether rows at the bottom are unchanged that moved with the page before.
    fn stops_short(&self) -> bool {
        changed_until(&self.shift) + BETWEEN_LINES < self.pane.habits.changed_until
    }

    /// Pictures are drawn from the top down, and it is the top of a page that is read.
    fn has_a_strange_top(&self) -> bool {
        !self.pane.habits.has_a_shaded_top && self.unjoined_share() > 0.0
    }

    /// Whether the top has stayed behind by more than any heading could. One of the two pictures is half drawn then.
    pub(super) fn has_moved_only_in_part(&self) -> bool {
        self.unjoined_share() > HIGHEST_SHADE
    }

    /// The share of the view, at its top, that has not moved with the rest.
    fn unjoined_share(&self) -> f32 {
        match (&self.pane.view, &self.fits_ahead()[..], self.purpose) {
            (Some(view), [fit], Purpose::Reading) => {
                fit.joins_from.saturating_sub(view.start) as f32 / view.len() as f32
            }
            _ => 0.0,
        }
    }
}
