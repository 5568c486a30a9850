//! Following one line's ink outwards from its core, between two rules.

use std::ops::Range;

use super::clutter::{is_two_sided, slabs};
use super::ink::{Paper, runs};
use crate::rules::is_dotted;
use crate::{Picture, Rect};

/// Ink that is lower than this is no line of text.
pub(crate) const MIN_HEIGHT: u32 = 4;
/// The widest gap that a line is followed across beyond its core. A heading must not swallow the small text beside it.
const MAX_REACH: u32 = 14;

pub(crate) enum Outline {
    Exact(Rect),
    /// The core with a margin, because the background is not flat.
    Rough(Rect),
    TooLow,
}

pub(crate) struct Tracer<'a> {
    pub picture: Picture<'a>,
    pub paper: Paper,
    pub core: Rect,
    /// The core with the rows that its glyphs fill.
    pub body: Rect,
    /// What lies between the rules on either side.
    pub cell: Rect,
    /// About the height of a capital.
    pub size: u32,
}

impl Tracer<'_> {
    pub fn trace(&self) -> Outline {
        let Self { picture, paper, core, body, cell, size } = *self;
        let padded = body.union(core).grown_by((size * 2 / 3).min(MAX_REACH), size * 2 / 5).clipped_to(cell);
        let has_margins = body.grown_by(size / 2, 0).clipped_to(cell).width > body.width + 3;
        let mut upper_half = body.union(core).rows().skip(1).take(body.height as usize / 2);
        if is_two_sided(&picture, body.grown_by(1, 1).clipped_to(cell), paper)
            || has_margins && !upper_half.all(|y| self.is_open(y))
        {
            return Outline::Rough(padded);
        }

        let reach = body.grown_by(0, size + 1).clipped_to(cell).rows();
        let rows = spread(body.rows(), reach.clone(), |y| self.is_open(*y));
        let inked = runs(cell.columns(), |x| body.rows().any(|y| self.is_ink(x, y)));
        let blobs = inked.into_iter().filter_map(|columns| self.blob(columns, &rows, &reach));
        let blobs = blobs.filter(|blob| !self.is_frame(*blob)).collect::<Vec<_>>();
        let Some(ink) = line_of(&blobs, core, cell, size) else { return Outline::Rough(padded) };
        if let Some(slabs) = slabs(&picture, &blobs, ink.union(core), size, paper) {
            let all =
                Rect::spanning(slabs.union(ink).columns(), padded.rows()).clipped_to(core.grown_by(2 * size, size));
            return Outline::Rough(padded.union(all.grown_by(2, 0).clipped_to(cell)));
        }
        self.with_outliers(self.with_pale_words(ink, &blobs), rows)
    }

    fn is_ink(&self, x: u32, y: u32) -> bool {
        self.paper.is_ink(self.picture.brightness(x, y))
    }

    /// Whether ascenders and descenders can reach into a row: it is no level rule, and no other background.
    fn is_open(&self, y: u32) -> bool {
        let body = self.body;
        let wider = self.body.grown_by(self.size / 2, 0).clipped_to(self.cell);
        let is_mostly_ink =
            |columns: Range<u32>| 4 * columns.clone().filter(|x| self.is_ink(*x, y)).count() >= 3 * columns.len();
        ![wider.x..body.x, body.columns(), body.right()..wider.right()].into_iter().all(is_mostly_ink)
            && !is_dotted(&self.picture.grey(Rect::spanning(body.columns(), y..y + 1)))
    }

    fn blob(&self, columns: Range<u32>, open: &Range<u32>, reach: &Range<u32>) -> Option<Rect> {
        let body = self.body;
        let is_inked = |y: &u32| columns.clone().any(|x| self.is_ink(x, *y));
        let inked = body.rows().find(is_inked)?..body.rows().rfind(is_inked)? + 1;
        // Ink that goes on and on has run into the next line's.
        let Range { start, end } = spread(inked, open.clone(), is_inked);
        let top =
            if start == reach.start && start > 0 { body.y.saturating_sub(self.size / 2).max(start) } else { start };
        let bottom = if end == reach.end { end.min(body.bottom() + self.size / 3) } else { end };
        Some(Rect::spanning(columns, top..bottom))
    }

    /// A group box's frame runs up to its caption from both sides.
    fn is_frame(&self, blob: Rect) -> bool {
        let Self { core, body, size, .. } = *self;
        let is_thick = |x: &u32| body.rows().filter(|y| self.is_ink(*x, *y)).count() as u32 > 1 + size / 10;
        let turns_down = blob.bottom() > body.bottom() + 1;
        let is_long = 5 * blob.width > 8 * size || 5 * blob.width > 4 * size && turns_down;
        is_long && !core.columns().contains(&(blob.center().x as u32)) && blob.columns().filter(is_thick).count() <= 2
    }

    /// A word in a much paler colour than its neighbours does not count as ink, but the detector has seen it.
    fn with_pale_words(&self, ink: Rect, blobs: &[Rect]) -> Rect {
        let is_pale = |x: &u32| {
            !ink.columns().contains(x)
                && self.body.rows().any(|y| self.paper.is_pale_ink(self.picture.brightness(*x, y)))
                && !blobs.iter().any(|blob| blob.width > self.size / 2 && blob.grown_by(2, 0).columns().contains(x))
        };
        let seen = Rect::spanning(self.core.grown_by(self.size / 3, 0).clipped_to(self.cell).columns(), ink.rows());
        if self.core.columns().filter(is_pale).count() as u32 > self.size / 3 { ink.union(seen) } else { ink }
    }

    /// Accents stand clear above their letters and an underscore clear below, the hook of a J reaches sideways, and
    /// smoothing leaves a faint rim all round.
    fn with_outliers(&self, ink: Rect, open: Range<u32>) -> Outline {
        let Self { body, cell, size, .. } = *self;
        let is_inked = |y: &u32| ink.columns().any(|x| self.is_ink(x, *y));
        let is_sparse = |y: u32| 2 * ink.columns().filter(|x| self.is_ink(*x, y)).count() < ink.width as usize;
        // Given the rows that lead away from the ink, this finds the far edge of a small mark that stands clear of it.
        let detached = |beyond: Vec<u32>| {
            let max_gap = size.div_ceil(8) as usize;
            let first = beyond.iter().take(1 + max_gap).position(is_inked)?;
            if !is_sparse(beyond[first]) {
                return None;
            }
            let length = beyond[first..].iter().position(|y| !is_inked(y))?;
            if length as u32 > size / 2 + 1 {
                return None;
            }
            Some(beyond[first + length - 1])
        };
        let top = detached((open.start..ink.y).rev().collect()).unwrap_or(ink.y);
        let underscore = detached((ink.bottom()..open.end).collect()).filter(|y| *y <= body.bottom() + size / 4);
        let bottom = underscore.map_or(ink.bottom(), |y| y + 1);
        if bottom - top < MIN_HEIGHT {
            return Outline::TooLow;
        }
        let reach = ink.grown_by(size / 3, 0).clipped_to(cell).columns();
        let columns = spread(ink.columns(), reach, |x| (top..bottom).any(|y| self.is_ink(*x, y)));
        let rows = spread(top..bottom, open, |y| *y + 1 >= top && *y <= bottom && !is_inked(y));
        Outline::Exact(Rect::spanning(columns, rows).grown_by(1, 0).clipped_to(cell))
    }
}

/// The blobs in the core, with those beside them that go on as text would.
fn line_of(blobs: &[Rect], core: Rect, cell: Rect, size: u32) -> Option<Rect> {
    let is_seed = |blob: &Rect| {
        2 * blob.clipped_to(Rect::spanning(core.columns(), blob.rows())).width >= blob.width.min(core.width)
    };
    let first = blobs.iter().position(is_seed)?;
    let last = blobs.iter().rposition(is_seed)?;
    let seeds = blobs[first..=last].iter().copied().reduce(Rect::union)?;
    let continues = |line: Rect, blob: &Rect| {
        let gap = line.union(*blob).width - line.width - blob.width;
        let max_ratio = if 2 * blob.width < size { 1.9 } else { 1.5 };
        let is_too_tall = blob.height as f32 > size as f32 * max_ratio;
        let overhangs = blob.y < seeds.y && blob.bottom() > seeds.bottom();
        let is_icon = is_too_tall || blob.width > size && overhangs;
        let is_rules_rim = (blob.x == cell.x || blob.right() == cell.right()) && blob.width <= 2 && blob.height > size;
        let is_near = gap <= size.min(MAX_REACH);
        is_near && !is_icon && !is_rules_rim
    };
    let mut line = seeds;
    for blob in blobs[..first].iter().rev() {
        if !continues(line, blob) {
            break;
        }
        line = line.union(*blob);
    }
    for blob in &blobs[last + 1..] {
        if !continues(line, blob) {
            break;
        }
        line = line.union(*blob);
    }
    Some(line)
}

/// Widens a stretch in both directions for as long as the condition holds.
fn spread(range: Range<u32>, bounds: Range<u32>, holds: impl Fn(&u32) -> bool) -> Range<u32> {
    let Range { mut start, mut end } = range;
    while start > bounds.start && holds(&(start - 1)) {
        start -= 1;
    }
    while end < bounds.end && holds(&end) {
        end += 1;
    }
    start..end
}
