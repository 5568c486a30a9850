//! Turns the decoder's picture into shared frames, copying only what changed.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use tokio::time::Instant;

use super::changes::{Changes, Mask, TILE, box_around, merge_touching};
use super::frame::{Frame, Snapshot, row_ranges};
use super::history::{Change, History};
use crate::Rect;

const OPAQUE: u32 = u32::from_ne_bytes([0, 0, 0, 0xff]);
/// The size of a caret at up to 400% scale. It is as tall as a line, and so taller than the strokes of digits.
const CARET_WIDTH: u32 = 4;
const CARET_HEIGHTS: RangeInclusive<u32> = 11..=96;

/// An RGBA picture whose rows may be stored wider than it is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Source<'a> {
    pub pixels: &'a [u8],
    pub stored_width: u32,
    pub bounds: Rect,
}

impl<'a> Source<'a> {
    pub fn rows(self, region: Rect) -> impl Iterator<Item = &'a [u8]> {
        row_ranges(self.stored_width, region).filter_map(move |row| self.pixels.get(row))
    }

    fn copy_opaque(self, region: Rect, to: &mut [u8]) {
        for (row, from) in row_ranges(self.bounds.width, region).zip(self.rows(region)) {
            for (to, from) in to[row].as_chunks_mut().0.iter_mut().zip(from.as_chunks().0) {
                *to = (u32::from_ne_bytes(*from) | OPAQUE).to_ne_bytes();
            }
        }
    }
}

/// The newest frame, with what has changed in it and when. It is public only for the tests of higher crates.
pub struct Framebuffer {
    current: Arc<Snapshot>,
    /// An earlier frame. Once callers let go of it, it is brought up to date instead of copying a whole screen.
    spare: Option<Arc<Snapshot>>,
    changes: Changes,
    history: History,
}

impl Default for Framebuffer {
    fn default() -> Self {
        Self::showing(Source::default(), 0)
    }
}

impl Framebuffer {
    fn showing(source: Source<'_>, seq: u64) -> Self {
        let bounds = source.bounds;
        let mut pixels = vec![0; bounds.width as usize * bounds.height as usize * 4];
        source.copy_opaque(bounds, &mut pixels);
        let damage = vec![bounds];
        let changed_at = Instant::now();
        let hashes = vec![OnceLock::new(); bounds.height.div_ceil(TILE) as usize];
        let current = Arc::new(Snapshot { bounds, pixels, seq, damage, changed_at, hashes });
        Self { current, spare: None, changes: Changes::new(bounds, seq), history: History::default() }
    }

    /// The newest frame.
    pub fn frame(&self) -> Frame {
        Frame { snapshot: self.current.clone(), requested_damage: None }
    }

    /// The current frame, with what changed in `region` after frame `seq` as its damage.
    pub(crate) fn frame_since(&self, seq: u64, region: Rect) -> Frame {
        Frame { snapshot: self.current.clone(), requested_damage: Some(self.changes_since(seq, region).into()) }
    }

    pub(crate) fn bounds(&self) -> Rect {
        self.current.bounds
    }

    pub(crate) fn seq(&self) -> u64 {
        self.current.seq
    }

    pub(crate) fn changes_since(&self, seq: u64, region: Rect) -> Vec<Rect> {
        if seq >= self.seq() { Vec::new() } else { self.changes.since(seq, region) }
    }

    /// Whether anything but a caret has changed in `region` after frame `seq`.
    pub fn has_changed_since(&self, seq: u64, region: Rect) -> bool {
        // A caret is known by its whole shape, which may reach out of the region.
        let around = self.changes_since(seq, region.grown_by(CARET_WIDTH + 1, CARET_HEIGHTS.start() + 1));
        let is_caret = |change: Rect| has_caret_shape(change) && self.changes.is_filled(seq, change);
        let mut others = around.into_iter().filter(|change| !is_caret(*change));
        others.any(|change| change.intersection(region).is_some_and(|part| !self.changes_since(seq, part).is_empty()))
    }

    /// The changes of the last few seconds in `region`, apart from carets, oldest first.
    pub fn recent_changes(&self, region: Rect) -> Vec<Change> {
        let mut changes = self.history.changes(|change| change.overlaps(region) && !has_caret_shape(change));
        // A change's box can surround the region, as a window's border does, without a pixel in it having changed.
        while changes.last().is_some_and(|change| self.changes_since(change.seq - 1, region).is_empty()) {
            changes.pop();
        }
        changes
    }

    /// Takes in a whole RGBA picture.
    pub fn show(&mut self, pixels: &[u8], bounds: Rect, last_input_at: Option<Instant>) {
        if self.absorb(Source { pixels, stored_width: bounds.width, bounds }, &[bounds]) {
            self.note_change(last_input_at);
        }
    }

    /// Adds the newest frame to the history.
    pub(crate) fn note_change(&mut self, last_input_at: Option<Instant>) {
        self.history.add(self.seq(), self.current.damage.clone(), last_input_at);
    }

    /// Takes in the `painted` parts of an RGBA picture. Servers repaint pixels that did not change,
    /// so this returns whether any did.
    pub(crate) fn absorb(&mut self, source: Source<'_>, painted: &[Rect]) -> bool {
        let seq = self.seq() + 1;
        if source.bounds != self.bounds() {
            *self = Self::showing(source, seq);
            return true;
        }
        let mut damage = Vec::new();
        let area = |region: &Rect| u64::from(region.width) * u64::from(region.height);
        // If the painted regions overlap a lot, comparing the whole screen once is cheaper.
        let painted_area = painted.iter().map(area).sum::<u64>();
        let painted = if painted_area > area(&source.bounds) { &[source.bounds] } else { painted };
        let tiles = painted.iter().flat_map(|region| self.changes.tiles_in(*region)).collect::<Vec<_>>();
        for (tile, part) in tiles {
            let mask = differences(&self.current, source, part);
            let Some(changed) = box_around(&mask, part) else { continue };
            source.copy_opaque(changed, &mut self.writable().pixels);
            self.changes.record(tile, seq, mask);
            damage.push(changed);
        }
        if damage.is_empty() {
            return false;
        }
        let snapshot = self.writable();
        snapshot.seq = seq;
        snapshot.changed_at = Instant::now();
        for changed in &damage {
            _ = snapshot.hashes[(changed.y / TILE) as usize].take();
        }
        snapshot.damage = merge_touching(damage.into_iter());
        true
    }

    /// A quiet session has no use for a second picture.
    pub(crate) fn drop_spare(&mut self) {
        self.spare = None;
    }

    /// Makes the current picture a wholly new one that comes after frame `seq`.
    pub(crate) fn renumber_after(&mut self, seq: u64) {
        let bounds = self.bounds();
        let seq = seq.max(self.seq()) + 1;
        let snapshot = self.writable();
        snapshot.seq = seq;
        snapshot.damage = vec![bounds];
        self.spare = None;
        self.changes = Changes::new(bounds, seq);
    }

    /// The current snapshot, first swapped for an equal one if a caller holds it.
    fn writable(&mut self) -> &mut Snapshot {
        if Arc::strong_count(&self.current) > 1 {
            let mut equal = self.spare.take().unwrap_or_else(|| self.current.clone());
            match Arc::get_mut(&mut equal) {
                Some(spare) => {
                    spare.hashes.clone_from(&self.current.hashes);
                    let stale = self.changes.since(spare.seq, spare.bounds);
                    for row in stale.into_iter().flat_map(|region| row_ranges(spare.bounds.width, region)) {
                        spare.pixels[row.clone()].copy_from_slice(&self.current.pixels[row]);
                    }
                }
                None => equal = Arc::new(Snapshot::clone(&self.current)),
            }
            self.spare = Some(std::mem::replace(&mut self.current, equal));
        }
        Arc::make_mut(&mut self.current)
    }
}

fn has_caret_shape(change: Rect) -> bool {
    CARET_HEIGHTS.contains(&change.height) && change.width <= CARET_WIDTH.min(change.height / 6)
}

/// The pixels of `part`, which lies in one tile, in which the two pictures differ.
fn differences(old: &Snapshot, source: Source<'_>, part: Rect) -> Mask {
    let mut mask = Mask::default();
    for ((y, row), new) in (part.y..).zip(row_ranges(old.bounds.width, part)).zip(source.rows(part)) {
        let old = &old.pixels[row];
        if old != new {
            let mut bits: u32 = 0;
            for (x, (old, new)) in old.as_chunks().0.iter().zip(new.as_chunks().0).enumerate() {
                let differs = u32::from_ne_bytes(*old) != (u32::from_ne_bytes(*new) | OPAQUE);
                bits |= u32::from(differs) << x;
            }
            mask[(y % TILE) as usize] = bits << (part.x % TILE);
        }
    }
    mask
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// A framebuffer with the picture that feeds it.
    pub struct Desktop {
        pub framebuffer: Framebuffer,
        picture: Vec<u8>,
        bounds: Rect,
    }

    const BOUNDS: Rect = Rect::new(0, 0, 131, 67);

    impl Desktop {
        pub fn new() -> Self {
            Self::of_size(BOUNDS.width, BOUNDS.height)
        }

        pub fn of_size(width: u32, height: u32) -> Self {
            let bounds = Rect::new(0, 0, width, height);
            let picture = vec![0; (width * height * 4) as usize];
            let mut desktop = Self { framebuffer: Framebuffer::default(), picture, bounds };
            desktop.fill(bounds, 0);
            desktop
        }

        pub fn fill(&mut self, region: Rect, grey: u8) -> bool {
            for row in row_ranges(self.bounds.width, region) {
                self.picture[row].fill(grey);
            }
            let source = Source { pixels: &self.picture, stored_width: self.bounds.width, bounds: self.bounds };
            self.framebuffer.absorb(source, &[region.grown(9), region])
        }
    }

    #[test]
    fn repainting_the_same_pixels_keeps_the_same_snapshot() {
        let mut desktop = Desktop::new();
        let before = desktop.framebuffer.frame();
        assert!(!desktop.fill(BOUNDS, 0));
        assert_eq!(desktop.framebuffer.frame().pixels().as_ptr(), before.pixels().as_ptr());
    }

    #[test]
    fn a_change_around_a_region_is_no_change_in_it() {
        let mut desktop = Desktop::new();
        let inside = Rect::new(10, 10, 5, 5);
        let seq = desktop.framebuffer.seq();
        for row in row_ranges(BOUNDS.width, inside.grown(1)) {
            desktop.picture[row].fill(9);
        }
        desktop.fill(inside, 0);
        assert_eq!(desktop.framebuffer.changes_since(seq, BOUNDS), [inside.grown(1)]);
        assert_eq!(desktop.framebuffer.changes_since(seq, inside), []);
    }

    #[test]
    fn only_a_filled_bar_as_tall_as_a_line_passes_for_a_caret() {
        let has_changed = |strokes: &[Rect]| {
            let mut desktop = Desktop::new();
            let seq = desktop.framebuffer.seq();
            for stroke in strokes {
                desktop.fill(*stroke, 255);
            }
            desktop.framebuffer.has_changed_since(seq, Rect::new(28, 28, 8, 6))
        };
        assert!(!has_changed(&[Rect::new(31, 22, 1, 15)]) && !has_changed(&[Rect::new(31, 10, 2, 30)]));
        // The left side of an 8 that was a 3, at two sizes.
        assert!(has_changed(&[Rect::new(31, 26, 2, 9)]));
        assert!(has_changed(&[Rect::new(31, 20, 1, 7), Rect::new(32, 27, 1, 2), Rect::new(31, 29, 1, 7)]));
        assert!(!has_changed(&[Rect::new(37, 26, 9, 9)]));
    }

    #[test]
    fn held_frames_never_change_and_new_ones_equal_the_picture() {
        let mut state = 1u32;
        let mut random = |below: u32| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) % below
        };
        let mut desktop = Desktop::new();
        let mut held = Vec::<(Frame, Vec<u8>)>::new();
        for _ in 0..1000 {
            let region = Rect::new(random(131), random(67), 1 + random(70), 1 + random(40));
            let region = BOUNDS.intersection(region).unwrap();
            let before = desktop.framebuffer.seq();
            let changed = desktop.fill(region, random(4) as u8);

            let frame = desktop.framebuffer.frame();
            let expected = desktop.picture.chunks(4).flat_map(|p| [p[0], p[1], p[2], 255]).collect::<Vec<_>>();
            assert!(frame.pixels() == expected);
            assert_eq!(frame.seq(), before + u64::from(changed));
            assert!(!changed || frame.damage().iter().all(|damage| region.intersection(*damage) == Some(*damage)));
            for (old, pixels) in &held {
                assert!(old.pixels() == pixels);
                assert_eq!(old.hash() == frame.hash(), *pixels == expected);
                assert!(
                    old.matches(&frame, region) || !desktop.framebuffer.changes_since(old.seq(), region).is_empty()
                );
            }
            held.retain(|_| random(3) == 0);
            if random(2) == 0 {
                held.push((frame, expected));
            }
        }
    }
}
