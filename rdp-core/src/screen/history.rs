//! When each part of the screen has changed in the last few seconds.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use crate::Rect;

const KEPT_FOR: Duration = Duration::from_secs(5);
const MAX_FRAMES: usize = 512;
/// A change that comes this soon after our own input is taken for the reaction to it.
const REACTION_TIME: Duration = Duration::from_millis(250);

/// One change of the screen.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// When its frame appeared.
    pub at: Instant,
    /// That frame's `seq`.
    pub seq: u64,
    /// When this connection had last sent input, if the change came soon after that.
    pub input_at: Option<Instant>,
}

/// Oldest first, each with the boxes around its pixels.
#[derive(Default)]
pub(super) struct History(VecDeque<(Change, Vec<Rect>)>);

impl History {
    pub fn add(&mut self, seq: u64, boxes: Vec<Rect>, last_input_at: Option<Instant>) {
        let at = Instant::now();
        let input_at = last_input_at.filter(|input| at - *input < REACTION_TIME);
        while self.0.len() == MAX_FRAMES || self.0.front().is_some_and(|(oldest, _)| at - oldest.at > KEPT_FOR) {
            self.0.pop_front();
        }
        self.0.push_back((Change { at, seq, input_at }, boxes));
    }

    /// The changes that have a box which `counts`.
    pub fn changes(&self, counts: impl Fn(Rect) -> bool) -> Vec<Change> {
        let recent = self.0.iter().filter(|(change, _)| change.at.elapsed() <= KEPT_FOR);
        let counted = recent.filter(|(_, boxes)| boxes.iter().copied().any(&counts));
        counted.map(|(change, _)| *change).collect()
    }
}
