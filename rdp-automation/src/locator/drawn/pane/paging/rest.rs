//! Making sure that a pane has stopped, before something in it is clicked.

use rdp_ocr::Shift;

use super::Position::Unmoved;
use super::{Paging, is_off_by_rounding};
use crate::Result;
use crate::locator::drawn::operator::PATIENCE;

impl Paging<'_> {
    /// Whether a notch back and a notch onwards lead to the starting picture again. No earlier turn is left then.
    pub async fn returns_to_the_start(mut self) -> Result<bool> {
        let notches = self.turn_back_until_it_moves().await?;
        self.turn_onwards(notches).await?;
        let mut patience = PATIENCE;
        while self.watch(patience, |_| true).await? {
            if self.position() == Unmoved || is_off_by_rounding(&self.shift) {
                return Ok(true);
            }
            patience = self.pane.usual_reaction;
        }
        Ok(false)
    }

    /// Gives the number of notches that it has taken, since the first in a new direction can be lost.
    pub(super) async fn turn_back_until_it_moves(&mut self) -> Result<u32> {
        let first = self.frame.clone();
        for (notches, patience) in [(1, PATIENCE / 2), (2, PATIENCE)] {
            self.turn_back(1).await?;
            while self.watch(patience, |_| true).await? {
                if self.pane.shift(&first, &self.frame).await? != Shift::None {
                    return Ok(notches);
                }
            }
        }
        Ok(2)
    }
}
