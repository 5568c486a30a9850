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
    /// Whether it came soon after this connection's own input.
    pub follows_input: bool,
}

/// Oldest first, each with the boxes around its pixels.
#[derive(Default)]
pub(super) struct History(VecDeque<(Change, Vec<Rect>)>);

impl History {
    pub fn add(&mut self, seq: u64, boxes: Vec<Rect>, last_input_at: Option<Instant>) {
        let at = Instant::now();
        let follows_input = last_input_at.is_some_and(|input| at - input < REACTION_TIME);
        while self.0.len() == MAX_FRAMES || self.0.front().is_some_and(|(oldest, _)| at - oldest.at > KEPT_FOR) {
            self.0.pop_front();
        }
        self.0.push_back((Change { at, seq, follows_input }, boxes));
    }

    /// The changes that have a box which `counts`.
    pub fn changes(&self, counts: impl Fn(Rect) -> bool) -> Vec<Change> {
        let recent = self.0.iter().filter(|(change, _)| change.at.elapsed() <= KEPT_FOR);
        let counted = recent.filter(|(_, boxes)| boxes.iter().copied().any(&counts));
        counted.map(|(change, _)| *change).collect()
    }
}
