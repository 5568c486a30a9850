//! Proving that a pane has ended.
//!
//! Silence after a turn of the wheel proves nothing, since the program may be busy or have lost the turn. But programs
//! take their input in order. So while the wheel has gone back no more often than onwards, a pane can get behind its
//! starting place only if its end has swallowed a turn. That holds however late the pictures come.

use std::time::Duration;

use super::Paging;
use super::Position::{Ahead, Behind, Unknown, Unmoved};
use crate::Result;
use crate::locator::drawn::operator::PATIENCE;
use crate::locator::drawn::pane::{Paged, USUAL_REACTION};

/// Browsers add up turns that come together, so one in the other direction follows only after this pause.
const BETWEEN_TURNS: Duration = Duration::from_millis(100);
/// The notches of each try, and how long their answer is waited for. The first notch in a new direction can be lost to
/// an overshoot, or to a fraction left from earlier. The last try is left out for a pane that shows no sign that it scrolls.
const TRIES: [(u32, Duration); 3] = [(1, USUAL_REACTION), (2, Duration::from_millis(600)), (2, PATIENCE)];

impl Paging<'_> {
    /// For a pane that has not answered. `None` if it moves after all.
    pub(super) async fn probe_for_the_end(&mut self) -> Result<Option<Paged>> {
        let may_scroll = self.pane.has_scroll_bar || self.pane.view.is_some();
        let mut tries = TRIES.into_iter().take(if may_scroll { 3 } else { 2 }).peekable();
        let mut has_returned_before = false;
        let mut at_rest = self.pane.may_lag().then(|| self.start.clone());
        while let Some(&(notches, answer_time)) = tries.peek() {
            self.turn_onwards(notches).await?;
            if self.watch(BETWEEN_TURNS, |position| position != Unmoved).await? {
                return Ok(None);
            }
            // The last lines of the starting picture may have come late. But after a turn back, the top may be wrong.
            let at_rest = at_rest.get_or_insert_with(|| self.frame.clone()).clone();
            self.turn_back(notches).await?;
            if !self.watch(answer_time, |position| position != Unmoved).await? {
                self.pane.note_lag();
                tries.next();
                continue;
            }
            let answer = self.position();
            if answer == Ahead {
                self.pane.note_lag();
                return Ok(None);
            }
            // An answer that shows no direction, or that may belong to an earlier turn, has to be repeated.
            let is_proof = (answer == Behind && !self.pane.may_lag()) || has_returned_before;
            // The same number of notches can fall short in a pane that moves by whole rows.
            self.turn_onwards(notches + 1).await?;
            self.watch(PATIENCE, |position| matches!(position, Unmoved | Ahead)).await?;
            if self.position() != Unmoved {
                if answer == Unknown {
                    self.pane.note_lag();
                }
                return Ok(None);
            }
            if is_proof {
                return Ok(Some(Paged::AtEnd(at_rest)));
            }
            has_returned_before = true;
        }
        // A stalled program draws only the sum of its turns, which is no movement one notch before the end.
        self.turn_onwards(1).await?;
        let patience = if self.pane.view.is_some() { PATIENCE } else { USUAL_REACTION };
        if self.watch(patience, |position| position != Unmoved).await? {
            return Ok(None);
        }
        Ok(Some(if self.pane.view.is_some() { Paged::Lost } else { Paged::Fixed }))
    }
}
