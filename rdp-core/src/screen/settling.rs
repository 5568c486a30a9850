//! Decides when a screen has stopped changing, without being fooled by a caret or blind to a progress bar.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::Frame;
use crate::Rect;

/// A line caret, at up to 400% scale. It may fade through many shades.
const LINE_THICKNESS: u32 = 4;
const LINE_LENGTH: u32 = 96;
/// A block caret, at up to 200% scale. It has only two appearances, whereas a spinner has more.
const BLOCK_WIDTH: u32 = 20;
const BLOCK_HEIGHT: u32 = 48;
const REMEMBERED_HASHES: usize = 64;

pub(crate) struct Settling {
    quiet: Duration,
    quiet_since: Instant,
    last: Frame,
    /// Small places, each with the hash of its pixels before it changed, newest first.
    earlier_hashes: VecDeque<(Rect, u64)>,
}

impl Settling {
    pub fn new(frame: Frame, quiet: Duration, now: Instant) -> Self {
        Self { quiet, quiet_since: now, last: frame, earlier_hashes: VecDeque::new() }
    }

    pub fn last_seq(&self) -> u64 {
        self.last.seq()
    }

    /// When the screen counts as stable if nothing more changes.
    pub fn stable_at(&self) -> Instant {
        self.quiet_since + self.quiet
    }

    /// The frame's damage is what changed since the last frame observed.
    pub fn observe(&mut self, frame: Frame, now: Instant) {
        for place in frame.damage() {
            if !self.is_blink(&frame, *place) {
                self.quiet_since = now;
            }
        }
        self.last = frame;
    }

    /// A blink is a caret-sized place going back to an earlier appearance. Progress never goes back.
    fn is_blink(&mut self, frame: &Frame, place: Rect) -> bool {
        let thickness = place.width.min(place.height);
        let length = place.width.max(place.height);
        let is_line = thickness <= LINE_THICKNESS && length <= LINE_LENGTH;
        let is_block = place.width < place.height && place.width <= BLOCK_WIDTH && place.height <= BLOCK_HEIGHT;
        if !is_line && !is_block {
            return false;
        }
        let steps_back = if is_line { REMEMBERED_HASHES } else { 1 };
        let hash = frame.hash_of(place);
        let earlier = self.earlier_hashes.iter().filter(|(at, _)| *at == place);
        let has_gone_back = earlier.take(steps_back).any(|(_, earlier)| *earlier == hash);
        self.earlier_hashes.truncate(REMEMBERED_HASHES - 1);
        self.earlier_hashes.push_front((place, self.last.hash_of(place)));
        has_gone_back
    }
}

#[cfg(test)]
mod tests {
    use super::super::framebuffer::tests::Desktop;
    use super::*;

    /// Paints one step every second, and returns the last step that counted as a change.
    fn last_change(steps: impl Iterator<Item = (Rect, u8)>) -> u64 {
        let mut desktop = Desktop::new();
        let start = Instant::now();
        let mut settling = Settling::new(desktop.framebuffer.frame(), Duration::ZERO, start);
        for (second, (place, grey)) in (1..).zip(steps) {
            desktop.fill(place, grey);
            let frame = desktop.framebuffer.frame_since(settling.last_seq(), desktop.framebuffer.bounds());
            settling.observe(frame, start + Duration::from_secs(second));
        }
        (settling.stable_at() - start).as_secs()
    }

    fn cycle(place: Rect, greys: &[u8]) -> impl Iterator<Item = (Rect, u8)> {
        greys.iter().cycle().take(20).map(move |grey| (place, *grey))
    }

    #[test]
    fn carets_stop_counting() {
        assert_eq!(last_change(cycle(Rect::new(31, 20, 2, 18), &[255, 0])), 1);
        assert_eq!(last_change(cycle(Rect::new(28, 20, 8, 16), &[255, 0])), 1);
        assert_eq!(last_change(cycle(Rect::new(5, 20, 1, 18), &[80, 160, 255, 160, 80, 0])), 3);
    }

    #[test]
    fn progress_bars_spinners_and_flashing_panels_keep_counting() {
        assert_eq!(last_change((0..20).map(|x| (Rect::new(x, 20, 1, 18), 255))), 20);
        assert_eq!(last_change(cycle(Rect::new(5, 5, 8, 16), &[10, 20, 30, 40])), 20);
        assert_eq!(last_change(cycle(Rect::new(5, 5, 90, 30), &[255, 0])), 20);
    }
}
