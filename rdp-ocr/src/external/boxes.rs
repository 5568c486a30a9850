//! From a detector's rough cores to exact boxes around each line's ink.
//!
//! A detector runs across the rules between cells, breaks lines at spaces, and can stop short of a minus sign. The
//! pixels settle these. An exact box also makes the same text the same crop wherever it stands, so it is read once.

use std::ops::Range;

use rayon::prelude::*;

use super::clutter::is_crossed;
use super::ink::{Paper, activity, runs};
use super::outline::{MIN_HEIGHT, Outline, Tracer};
use crate::rules::{is_dotted, is_rule};
use crate::{Picture, Rect};

/// Ink on one background, between rules.
#[derive(Clone, Copy)]
struct Piece {
    ink: Rect,
    /// The columns that it can spread over before it meets a rule.
    room: (u32, u32),
    /// About the height of a capital.
    size: u32,
    is_cluttered: bool,
}

/// Each box, and whether it is cluttered, and so has a margin and more than one background.
pub(crate) fn around_ink(picture: &Picture<'_>, cores: &[Rect]) -> Vec<(Rect, bool)> {
    let cores = cores.par_iter().flat_map_iter(|core| unstacked(picture, *core));
    let mut pieces = cores.flat_map_iter(|core| between_rules(picture, core)).collect::<Vec<_>>();
    pieces.sort_by_key(|Piece { ink, room, size, .. }| (ink.x, ink.y, ink.width, ink.height, *room, *size));
    let mut done = Vec::new();
    let mut open = Vec::<Piece>::new();
    for piece in pieces {
        done.extend(open.extract_if(.., |line| line.ink.right() + 2 * line.size < piece.ink.x));
        match open.iter_mut().find(|line| line.is_continued_by(&piece)) {
            Some(line) => line.append(piece),
            None => open.push(piece),
        }
    }
    done.into_iter().chain(open).map(|line| (line.ink, line.is_cluttered)).collect()
}

impl Piece {
    fn append(&mut self, next: Self) {
        self.ink = self.ink.union(next.ink);
        self.room.1 = self.room.1.max(next.room.1);
        self.size = self.size.max(next.size);
        self.is_cluttered |= next.is_cluttered;
    }

    fn is_continued_by(&self, next: &Self) -> bool {
        let lower = self.ink.height.min(next.ink.height);
        let higher = self.ink.height.max(next.ink.height);
        let shared_rows = self.ink.bottom().min(next.ink.bottom()).saturating_sub(self.ink.y.max(next.ink.y));
        let overlap = self.ink.clipped_to(next.ink).width;
        let is_near = next.ink.x.saturating_sub(self.ink.right()) as f32 <= 1.3 * self.size.min(next.size) as f32;
        let has_room = next.ink.x <= self.room.1 && self.ink.right() >= next.room.0;
        let is_same_ink = 2 * overlap > self.ink.width.min(next.ink.width);
        let is_level = 3 * shared_rows >= 2 * lower;
        let is_duplicate = is_same_ink && 3 * lower > higher;
        let is_next_word = is_near && has_room && 2 * lower > higher;
        is_level && (is_duplicate || is_next_word)
    }
}

/// The stretches of rows in which glyphs stand, looking a little beyond the core.
fn busy_rows(picture: &Picture<'_>, core: Rect, bounds: Rect) -> Vec<Range<u32>> {
    let seen = core.grown_by(1, 2 + core.height / 3).clipped_to(bounds);
    let grey = picture.grey(seen);
    let rows = activity(&grey).into_iter().zip(grey.chunks_exact(seen.width as usize));
    let activity = rows.map(|(activity, row)| if is_dotted(row) { 0 } else { activity }).collect::<Vec<_>>();
    let at = |y: u32| activity[(y - seen.y) as usize];
    let quietest = seen.rows().map(at).min().unwrap_or(0);
    let busiest = core.rows().map(at).max().unwrap_or(0);
    let mut busy = runs(seen.rows(), |y| (at(y) - quietest) as f32 > 0.22 * (busiest - quietest) as f32);
    // Those that lie mostly outside belong to the lines above and below.
    busy.retain(|rows| {
        let shared = Rect::spanning(core.columns(), rows.clone()).clipped_to(core).height;
        let is_mostly_shared = 2 * shared >= core.height.min(rows.len() as u32);
        let is_seen_whole = rows.start > seen.y && rows.end < seen.bottom();
        is_mostly_shared && (is_seen_whole || 3 * shared >= core.height)
    });
    busy
}

/// Splits a core that covers several close lines into one core for each line.
fn unstacked(picture: &Picture<'_>, core: Rect) -> Vec<Rect> {
    let mut lines = busy_rows(picture, core, picture.area());
    lines.retain(|rows| rows.len() as u32 > MIN_HEIGHT.max(core.height / 8));
    let is_stack = lines.len() > 1 && lines.iter().all(|rows| 2 * core.width > 3 * rows.len() as u32);
    let tallest = lines.iter().map(Range::len).max().unwrap_or(0);
    if !is_stack || lines.iter().any(|rows| 2 * rows.len() < tallest) {
        return vec![core];
    }
    lines.into_iter().map(|rows| Rect::spanning(core.columns(), rows)).collect()
}

/// The core with the rows that its glyphs fill, leaving out sparse ascenders and descenders.
fn body(picture: &Picture<'_>, core: Rect, bounds: Rect) -> Option<Rect> {
    let busy = busy_rows(picture, core, bounds);
    Some(Rect::spanning(core.columns(), busy.first()?.start..busy.last()?.end))
}

fn between_rules(picture: &Picture<'_>, core: Rect) -> Vec<Piece> {
    let Some(body) = body(picture, core, picture.area()) else { return Vec::new() };
    let size = body.height.max(core.height * 7 / 8);
    let window = core.grown_by(3 * size.min(24), 0).clipped_to(picture.area());
    let is_rule = |x: &u32| {
        *x > window.x && is_rule(picture, *x, body.rows(), size) && !is_crossed(picture, *x, body.rows(), size)
    };
    let mut edges = vec![window.x];
    edges.extend(window.columns().filter(is_rule));
    edges.push(window.right());
    let cells = edges.windows(2).map(|sides| Rect::spanning(sides[0]..sides[1], picture.area().rows()));
    cells
        .filter(|cell| cell.width >= 3 && cell.overlaps(core))
        .filter_map(|cell| piece(picture, core.clipped_to(cell), cell))
        .collect()
}

fn piece(picture: &Picture<'_>, core: Rect, cell: Rect) -> Option<Piece> {
    let body = body(picture, core, cell)?;
    let size = body.height.max(core.height * 7 / 8);
    let tracer = Tracer { picture: *picture, paper: Paper::under(picture, body, cell)?, core, body, cell, size };
    let (ink, is_cluttered) = match tracer.trace() {
        Outline::Exact(ink) => (ink, false),
        // Nothing narrower than half a capital is worth reading without an outline.
        Outline::Rough(area) if size > MIN_HEIGHT && 2 * core.width > size => (area, true),
        _ => return None,
    };
    Some(Piece { ink, room: (cell.x, cell.right()), size, is_cluttered })
}
