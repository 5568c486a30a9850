//! Whether the server has painted all of the picture, and what it has painted anew.

use std::time::Duration;

use tokio::time::Instant;

use super::cutout::{Cutout, Recut};
use super::picture::Picture;
use crate::screen::Source;
use crate::state::State;
use crate::{EventKind, Rect};

/// How long a server may be silent in mid-picture before it is asked to paint again.
const STALL: Duration = Duration::from_secs(1);
/// How long a frame may go without being painted on before it is shown unfinished.
const UNENDED_FRAME_LIMIT: Duration = Duration::from_secs(2);
/// How long one frame may take in all.
const LONGEST_FRAME: Duration = Duration::from_secs(10);
const MAX_DAMAGE_BOXES: usize = 1024;

pub(super) struct Canvas {
    /// Up to three pixels larger than the desktop: FreeRDP's tiles overhang, and IronRDP drops a tile that does not fit.
    pub picture: Picture,
    /// The graphics pipeline has cleared the picture since it was last published.
    pub is_reset: bool,
    bounds: Rect,
    /// Present if only parts of the picture are shown.
    cutout: Option<Cutout>,
    /// Painted since the last publication.
    damage: Vec<Rect>,
    /// Present while a whole new picture is arriving. Nothing is published meanwhile.
    repaint: Option<Repaint>,
    /// Present between a frame's markers. Nothing is published meanwhile either.
    frame: Option<OpenFrame>,
}

struct OpenFrame {
    begun_at: Instant,
    painted_at: Instant,
}

struct Repaint {
    /// Rows with a pixel that is still transparent, as no painted pixel is.
    unpainted_rows: Vec<u32>,
    stall_at: Option<Instant>,
    was_requested: bool,
}

impl Canvas {
    pub fn new(width: u32, height: u32) -> Self {
        let [padded_width, padded_height] = [width, height].map(|side| side.next_multiple_of(4) as u16);
        let unpainted_rows = (0..height).collect();
        let stall_at = Some(Instant::now() + STALL);
        Self {
            picture: Picture::new(padded_width, padded_height),
            bounds: Rect::new(0, 0, width, height),
            cutout: None,
            is_reset: false,
            damage: Vec::new(),
            repaint: Some(Repaint { unpainted_rows, stall_at, was_requested: false }),
            frame: None,
        }
    }

    /// Starts on an unpainted picture. The old one goes first, so that its memory is used again.
    pub fn restart(&mut self, bounds: Rect) {
        self.picture = Picture::new(0, 0);
        *self = Self { cutout: self.cutout.take(), ..Self::new(bounds.width, bounds.height) };
        self.cut_afresh();
    }

    /// Shows only these areas, or without any all of the picture. Gives what the server has to paint again for that.
    pub fn show_only(&mut self, areas: Option<Vec<Rect>>) -> Option<Rect> {
        let picture = Source { bounds: self.bounds, ..self.picture.source() };
        let Recut { changed, missing } = match (&mut self.cutout, areas) {
            (Some(cutout), areas) => cutout.show(picture, areas.unwrap_or(vec![self.bounds])),
            (None, Some(areas)) => {
                self.cutout = Some(Cutout::new(picture, areas));
                Recut { changed: Some(self.bounds), missing: None }
            }
            (None, None) => Recut::default(),
        };
        self.add_damage(changed?);
        missing
    }

    fn cut_afresh(&mut self) {
        if let Some(areas) = self.cutout.take().map(|old| old.areas().to_vec()) {
            self.show_only(Some(areas));
        }
    }

    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    pub fn begin_frame(&mut self) {
        self.frame.get_or_insert(OpenFrame { begun_at: Instant::now(), painted_at: Instant::now() });
    }

    pub fn end_frame(&mut self) {
        self.frame = None;
    }

    /// When a frame whose end has not come is ended for the server, so that the screen does not freeze.
    pub fn frame_due(&self) -> Option<Instant> {
        let frame = self.frame.as_ref()?;
        let idle_limit = frame.painted_at + UNENDED_FRAME_LIMIT;
        let total_limit = frame.begun_at + LONGEST_FRAME;
        Some(idle_limit.min(total_limit))
    }

    pub fn painted(&mut self, region: Rect) {
        if let Some(frame) = &mut self.frame {
            frame.painted_at = Instant::now();
        }
        if let Some(cutout) = &mut self.cutout {
            cutout.paint(self.picture.source(), region);
        }
        self.add_damage(region);
    }

    fn add_damage(&mut self, region: Rect) {
        let is_crowded = self.damage.len() >= MAX_DAMAGE_BOXES;
        match self.damage.last_mut() {
            Some(last) if is_crowded || last.intersection(region).is_some() => *last = last.union(region),
            _ => self.damage.push(region),
        }
    }

    /// The graphics pipeline sizes the picture itself, and delivers whole frames on a surface that starts out black.
    pub fn follow_pipeline(&mut self) {
        if !self.damage.is_empty() {
            let size = self.picture.source().bounds;
            let is_resized = self.bounds != size;
            self.bounds = size;
            let was_reset = std::mem::take(&mut self.is_reset);
            if was_reset || is_resized {
                self.cut_afresh();
            }
            if was_reset || is_resized || self.repaint.is_some() {
                self.finish_repaint();
            }
        }
    }

    pub fn stall_at(&self) -> Option<Instant> {
        self.repaint.as_ref()?.stall_at
    }

    /// Deals with a silence in mid-picture, and returns whether to ask the server to paint again.
    pub fn on_stall(&mut self, state: &mut State) -> bool {
        state.painted_percent = self.painted_percent();
        let Some(repaint) = &mut self.repaint else { return false };
        if !repaint.was_requested {
            repaint.was_requested = true;
            repaint.stall_at = Some(Instant::now() + STALL * 2);
            return true;
        }
        repaint.stall_at = None;
        // A server may never paint a sliver at the edge, and a picture with holes is truer than an outdated one.
        let is_nearly_whole = state.painted_percent >= 99;
        let replaces_old_picture = state.framebuffer.seq() > 0 && state.painted_percent > 0;
        if is_nearly_whole || replaces_old_picture {
            state.has_holes = true;
            self.finish_repaint();
        }
        false
    }

    /// Hands what was painted to the framebuffer, and returns whether waiters have anything new to see.
    pub fn publish(&mut self, state: &mut State) -> bool {
        if self.frame.is_some() && self.repaint.is_none() {
            return false;
        }
        if !self.damage.is_empty()
            && let Some(mut repaint) = self.repaint.take()
        {
            let touched = self.damage.drain(..).reduce(Rect::union).unwrap_or_default();
            let touched_rows = touched.y..touched.bottom();
            repaint.unpainted_rows.retain(|y| !touched_rows.contains(y) || self.unpainted_in(*y).next().is_some());
            repaint.stall_at = Some(Instant::now() + STALL);
            if repaint.unpainted_rows.is_empty() {
                state.has_holes = false;
                self.finish_repaint();
            } else {
                self.repaint = Some(repaint);
            }
        }
        let was_painted = state.is_painted;
        state.is_painted = self.repaint.is_none();
        if !state.is_painted || (self.damage.is_empty() && was_painted) {
            return was_painted != state.is_painted;
        }
        if state.framebuffer.seq() > 0 && state.framebuffer.bounds() != self.bounds {
            state.events.push(EventKind::Resized);
        }
        let has_changed = state.framebuffer.absorb(self.source(), &self.damage);
        if has_changed {
            state.framebuffer.note_change(state.last_input_at);
        }
        self.damage.clear();
        has_changed || !was_painted
    }

    fn source(&self) -> Source<'_> {
        self.cutout.as_ref().map_or(Source { bounds: self.bounds, ..self.picture.source() }, Cutout::source)
    }

    fn unpainted_in(&self, y: u32) -> impl Iterator<Item = &[u8; 4]> {
        let row = self.source().rows(Rect { y, height: 1, ..self.bounds });
        row.flat_map(|row| row.as_chunks().0).filter(|pixel| **pixel == [0; 4])
    }

    fn painted_percent(&self) -> u32 {
        let rows = self.repaint.iter().flat_map(|repaint| &repaint.unpainted_rows);
        let unpainted = rows.map(|y| self.unpainted_in(*y).count() as u64).sum::<u64>();
        let total = u64::from(self.bounds.width * self.bounds.height);
        100 - (unpainted * 100).div_ceil(total) as u32
    }

    fn finish_repaint(&mut self) {
        self.repaint = None;
        self.damage = vec![self.bounds];
    }
}
