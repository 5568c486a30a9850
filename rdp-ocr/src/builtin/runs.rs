//! Cores, and the runs that they make where they stand close together on one baseline.

use std::ops::Range;

use crate::Rect;

/// Cores that are fewer capital heights apart than this are read together, and the recognizer parts their texts.
/// No space is this wide, even after a full stop in a fixed-width font.
const JOINING_GAP: f32 = 1.8;
/// In capital heights.
const BASELINE_TOLERANCE: f32 = 0.26;
const LARGEST_SIZE_RATIO: f32 = 1.4;
/// Heights are whole numbers of these parts of a pixel, so that sums and averages are the same at any place.
const PARTS: i64 = 256;

/// Where a line of text, or a part of one, seems to be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Core {
    pub left: i32,
    pub right: i32,
    /// The lower edge of the row that letters stand on.
    baseline: i64,
    capital: i64,
    /// How much its heights count when it is joined to another.
    weight: i64,
}

impl Core {
    pub fn new(columns: Range<i32>, baseline: f32, capital: f32, likelihood: f32) -> Self {
        let in_parts = |value: f32| (value * PARTS as f32).round() as i64;
        Self {
            left: columns.start,
            right: columns.end,
            baseline: in_parts(baseline),
            capital: in_parts(capital),
            weight: in_parts(likelihood.powi(3)) + 1,
        }
    }

    /// The height of its capitals, to a quarter of a pixel.
    pub fn capital(&self) -> f32 {
        (self.capital as f32 * 4.0 / PARTS as f32).round() / 4.0
    }

    /// The row that begins nearest to this many pixels above the baseline.
    pub fn row_above(&self, pixels: f32) -> i32 {
        (self.baseline - (pixels * PARTS as f32) as i64 + PARTS / 2).div_euclid(PARTS) as i32
    }

    pub fn moved(self, across: i32, down: i32) -> Self {
        let baseline = self.baseline + i64::from(down) * PARTS;
        Self { left: self.left + across, right: self.right + across, baseline, ..self }
    }

    pub fn joined(self, other: Self) -> Self {
        let weight = self.weight + other.weight;
        let mean = |own: i64, others: i64| own + (2 * (others - own) * other.weight + weight).div_euclid(2 * weight);
        Self {
            left: self.left.min(other.left),
            right: self.right.max(other.right),
            baseline: mean(self.baseline, other.baseline),
            capital: mean(self.capital, other.capital),
            weight,
        }
    }

    /// Whether an area reaches into the rows of its small letters.
    pub fn touches(&self, area: Rect) -> bool {
        let is_level =
            self.row_above(0.75 * self.capital()) < area.bottom() as i32 && (area.y as i32) < self.row_above(0.0);
        is_level && self.left <= area.right() as i32 && area.x as i32 <= self.right
    }

    /// Whether `next`, which begins no further left, is near enough to be read together with it.
    fn reaches(&self, next: &Self) -> bool {
        ((next.left - self.right) as f32) < JOINING_GAP * self.capital()
    }

    fn is_level_with(&self, next: &Self) -> bool {
        let larger = self.capital().max(next.capital());
        let smaller = self.capital().min(next.capital());
        let step = (self.baseline - next.baseline).abs() as f32 / PARTS as f32;
        // Two cores on one piece of text are one, however much their estimates differ.
        let is_same_text = next.left < self.right && step < 0.6 * smaller;
        is_same_text || (step <= BASELINE_TOLERANCE * larger && larger <= LARGEST_SIZE_RATIO * smaller)
    }
}

pub(super) fn joined(mut cores: Vec<Core>) -> Vec<Core> {
    cores.sort_by_key(|core| (core.left, core.baseline));
    let mut done = Vec::new();
    let mut open = Vec::<Core>::new();
    for core in cores {
        done.extend(open.extract_if(.., |run| !run.reaches(&core)));
        let level = open.iter_mut().filter(|run| run.is_level_with(&core));
        match level.min_by_key(|run| (run.baseline - core.baseline).abs()) {
            Some(run) => *run = run.joined(core),
            None => open.push(core),
        }
    }
    done.extend(open);
    done
}

/// Whether a line that was read in a run's strip is that run's own, and not a piece of a neighbour in its margin.
pub(super) fn owns(runs: &[Core], number: usize, line: Rect) -> bool {
    let middle = Rect::new(line.x + line.width / 2, line.y, 0, line.height);
    let own = &runs[number];
    (own.left..=own.right).contains(&(middle.x as i32)) || !runs.iter().any(|run| run.touches(middle))
}
