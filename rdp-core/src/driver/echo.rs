//! Matching repaints to the Refresh Rect PDUs ([MS-RDPBCGR] 2.2.11.2) that asked for them. Such a request changes
//! nothing, and its repaint shows that the server is there and has read all that came before it.

use std::collections::VecDeque;

use tokio::time::Instant;

use crate::Rect;
use crate::screen::Framebuffer;

/// Each request is in another of the tiles that servers repaint, so that a late answer fits no later request.
const TILE: u32 = 64;
const SIDE: u32 = 8;
const MAX_OPEN: usize = 8;
/// When so many places in turn were all painted with changes, the whole screen is moving and cannot answer otherwise.
const MOVING_PLACES: usize = 4;

#[derive(Default)]
pub(super) struct Echoes {
    open: VecDeque<Request>,
    count: u32,
    /// Whether the newest request's place has been painted, for whatever reason.
    pub is_newest_painted: bool,
}

struct Request {
    place: Rect,
    seq: u64,
    asked_at: Instant,
    painted: Option<Rect>,
    was_painted: bool,
}

impl Echoes {
    /// The place to ask for.
    pub fn ask(&mut self, framebuffer: &Framebuffer, now: Instant) -> Rect {
        let screen = framebuffer.bounds();
        let columns = (screen.width / TILE).max(1);
        let rows = (screen.height / TILE).max(1);
        let column = self.count % columns;
        let row = self.count / columns % rows;
        let place = Rect::new(column * TILE, row * TILE, SIDE, SIDE);
        self.count = self.count.wrapping_add(1);
        self.is_newest_painted = false;
        self.open.truncate(MAX_OPEN - 1);
        self.open.push_front(Request {
            place,
            seq: framebuffer.seq(),
            asked_at: now,
            painted: None,
            was_painted: false,
        });
        place
    }

    pub fn painted(&mut self, region: Rect) {
        for request in self.open.iter_mut().filter(|request| region.contains(request.place.center())) {
            request.painted = Some(region);
        }
    }

    /// When the newest answered request was made. A repaint that changed pixels had another cause, and is no answer.
    pub fn take_answer(&mut self, framebuffer: &Framebuffer) -> Option<Instant> {
        let mut newest = None;
        for (age, request) in self.open.iter_mut().enumerate() {
            let Some(region) = request.painted.take() else { continue };
            // FreeRDP's shadow server sends the whole screen again and again. One such picture may have been on its
            // way already, but the server reads between any two.
            let may_be_answer = request.was_painted || region.width.max(region.height) <= 2 * TILE;
            request.was_painted = true;
            self.is_newest_painted |= age == 0 && may_be_answer;
            let tile = Rect { width: TILE, height: TILE, ..request.place };
            if may_be_answer && framebuffer.changes_since(request.seq, tile).is_empty() {
                newest = newest.or(Some(age));
            }
        }
        let moving = self.open.iter().take_while(|request| request.was_painted).count();
        if newest.is_none() && moving >= MOVING_PLACES {
            newest = Some(MOVING_PLACES - 1);
        }
        // The answered request and all older ones are closed.
        let newest = newest?;
        self.open.drain(newest..).next().map(|request| request.asked_at)
    }
}
