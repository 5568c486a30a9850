//! From a detector's rough cores to exact boxes around each line's ink.
//!
//! A detector runs across the rules between cells, breaks lines at spaces, and can stop short of a minus sign. The
//! pixels settle these. An exact box also makes the same text the same crop wherever it stands, so it is read once.

use std::ops::Range;

use rayon::prelude::*;

use crate::clutter::{has_slab, is_crossed, is_two_sided};
use crate::ink::{Paper, activity, runs};
use crate::rules::{is_dotted, is_rule};
use crate::{Area, Picture};

/// Ink that is lower than this is no line of text.
const MIN_HEIGHT: u32 = 4;
/// The widest gap that a line is followed across beyond its core. A heading must not swallow the small text beside it.
const MAX_REACH: u32 = 14;

/// Ink on one background, between rules.
#[derive(Clone, Copy)]
struct Piece {
    ink: Area,
    /// The columns that it can spread over before it meets a rule.
    room: (u32, u32),
    /// About the height of a capital.
    size: u32,
    is_cluttered: bool,
}

/// Each box, and whether it is cluttered, and so has a margin and more than one background.
pub(crate) fn around_ink(picture: &Picture<'_>, cores: &[Area]) -> Vec<(Area, bool)> {
    let cores = cores.par_iter().flat_map_iter(|core| unstacked(picture, *core));
    let mut pieces = cores.flat_map_iter(|core| between_rules(picture, core)).collect::<Vec<_>>();
    pieces.sort_by_key(|Piece { ink, room, size, .. }| (ink.x, ink.y, ink.width, ink.height, *room, *size));
    let (mut done, mut open) = (Vec::new(), Vec::<Piece>::new());
    for piece in pieces {
        done.extend(open.extract_if(.., |line| line.ink.right() + 2 * line.size < piece.ink.x));
        match open.iter_mut().find(|line| line.goes_on_with(&piece)) {
            Some(line) => {
                let (room, size) = ((line.room.0, line.room.1.max(piece.room.1)), line.size.max(piece.size));
                *line = Piece {
                    ink: line.ink.union(piece.ink),
                    room,
                    size,
                    is_cluttered: line.is_cluttered || piece.is_cluttered,
                };
            }
            None => open.push(piece),
        }
    }
    done.into_iter().chain(open).map(|line| (line.ink, line.is_cluttered)).collect()
}

impl Piece {
    fn goes_on_with(&self, next: &Self) -> bool {
        let (lower, higher) = (self.ink.height.min(next.ink.height), self.ink.height.max(next.ink.height));
        let shared_rows = self.ink.bottom().min(next.ink.bottom()).saturating_sub(self.ink.y.max(next.ink.y));
        let overlap = self.ink.within(next.ink).width;
        let is_near = next.ink.x.saturating_sub(self.ink.right()) as f32 <= 1.3 * self.size.min(next.size) as f32;
        let has_room = next.ink.x <= self.room.1 && self.ink.right() >= next.room.0;
        let is_same_ink = 2 * overlap > self.ink.width.min(next.ink.width);
        3 * shared_rows >= 2 * lower && (is_same_ink && 3 * lower > higher || is_near && has_room && 2 * lower > higher)
    }
}

/// The stretches of rows in which glyphs stand, looking a little beyond the core.
fn busy_rows(picture: &Picture<'_>, core: Area, bounds: Area) -> Vec<Range<u32>> {
    let seen = core.grown(1, 2 + core.height / 3).within(bounds);
    let grey = picture.grey(seen);
    let rows = activity(&grey).into_iter().zip(grey.chunks_exact(seen.width as usize));
    let activity = rows.map(|(activity, row)| if is_dotted(row) { 0 } else { activity }).collect::<Vec<_>>();
    let at = |y: u32| activity[(y - seen.y) as usize];
    let quietest = seen.rows().map(at).min().unwrap_or(0);
    let busiest = core.rows().map(at).max().unwrap_or(0);
    let mut busy = runs(seen.rows(), |y| (at(y) - quietest) as f32 > 0.22 * (busiest - quietest) as f32);
    // Those that lie mostly outside belong to the lines above and below.
    busy.retain(|rows| {
        let shared = Area::spanning(core.columns(), rows.clone()).within(core).height;
        2 * shared >= core.height.min(rows.len() as u32)
            && (rows.start > seen.y && rows.end < seen.bottom() || 3 * shared >= core.height)
    });
    busy
}

/// Parts a core that covers several close lines.
fn unstacked(picture: &Picture<'_>, core: Area) -> Vec<Area> {
    let mut lines = busy_rows(picture, core, picture.area());
    lines.retain(|rows| rows.len() as u32 > MIN_HEIGHT.max(core.height / 8));
    let is_stack = lines.len() > 1 && lines.iter().all(|rows| 2 * core.width > 3 * rows.len() as u32);
    let tallest = lines.iter().map(Range::len).max().unwrap_or(0);
    if !is_stack || lines.iter().any(|rows| 2 * rows.len() < tallest) {
        return vec![core];
    }
    lines.into_iter().map(|rows| Area::spanning(core.columns(), rows)).collect()
}

/// The core with the rows that its glyphs fill, leaving out sparse ascenders and descenders.
fn body(picture: &Picture<'_>, core: Area, bounds: Area) -> Option<Area> {
    let busy = busy_rows(picture, core, bounds);
    Some(Area::spanning(core.columns(), busy.first()?.start..busy.last()?.end))
}

fn between_rules(picture: &Picture<'_>, core: Area) -> Vec<Piece> {
    let Some(body) = body(picture, core, picture.area()) else { return Vec::new() };
    let size = body.height.max(core.height * 7 / 8);
    let window = core.grown(3 * size.min(24), 0).within(picture.area());
    let is_rule = |x: &u32| {
        *x > window.x && is_rule(picture, *x, body.rows(), size) && !is_crossed(picture, *x, body.rows(), size)
    };
    let edges =
        [window.x].into_iter().chain(window.columns().filter(is_rule)).chain([window.right()]).collect::<Vec<_>>();
    let cells = edges.windows(2).map(|sides| Area::spanning(sides[0]..sides[1], picture.area().rows()));
    cells
        .filter(|cell| cell.width >= 3 && cell.overlaps(core))
        .filter_map(|cell| piece(picture, core.within(cell), cell))
        .collect()
}

fn piece(picture: &Picture<'_>, core: Area, cell: Area) -> Option<Piece> {
    let body = body(picture, core, cell)?;
    let size = body.height.max(core.height * 7 / 8);
    let paper = Paper::under(picture, body, cell)?;
    let is_ink = |x: u32, y: u32| paper.is_ink(picture.brightness(x, y));
    let room = (cell.x, cell.right());
    let padded = body.union(core).grown((size * 2 / 3).min(MAX_REACH), size * 2 / 5).within(cell);
    let cluttered =
        (size > MIN_HEIGHT && 2 * core.width > size).then_some(Piece { ink: padded, room, size, is_cluttered: true });
    if is_two_sided(picture, body.grown(1, 1).within(cell), paper) {
        return cluttered;
    }

    // Ascenders and descenders reach beyond the body, but not through a level rule or into another background.
    let (wider, reach) = (body.grown(size / 2, 0).within(cell), body.grown(0, size + 1).within(cell));
    let is_mostly_ink =
        |columns: Range<u32>, y: u32| 4 * columns.clone().filter(|x| is_ink(*x, y)).count() >= 3 * columns.len();
    let is_open = |y: &u32| {
        ![wider.x..body.x, body.columns(), body.right()..wider.right()].into_iter().all(|part| is_mostly_ink(part, *y))
            && !is_dotted(&picture.grey(Area::spanning(body.columns(), *y..y + 1)))
    };
    if wider.width > body.width + 3
        && !body.union(core).rows().skip(1).take(body.height as usize / 2).all(|y| is_open(&y))
    {
        return cluttered;
    }
    let rows = spread(body.rows(), reach.rows(), is_open);

    let blob = |columns: Range<u32>| {
        let is_inked = |y: &u32| columns.clone().any(|x| is_ink(x, *y));
        let inked = body.rows().find(is_inked)?..body.rows().rfind(is_inked)? + 1;
        // Ink that goes on and on has run into the next line's.
        let Range { start, end } = spread(inked, rows.clone(), is_inked);
        let top = if start == reach.y && start > 0 { body.y.saturating_sub(size / 2).max(start) } else { start };
        let bottom = if end == reach.bottom() { end.min(body.bottom() + size / 3) } else { end };
        Some(Area::spanning(columns.clone(), top..bottom))
    };
    // A group box's frame runs up to its caption from both sides.
    let is_frame = |blob: &Area| {
        let is_thin = |x: &u32| body.rows().filter(|y| is_ink(*x, *y)).count() as u32 <= 1 + size / 10;
        let is_long = 5 * blob.width > 8 * size || 5 * blob.width > 4 * size && blob.bottom() > body.bottom() + 1;
        is_long && !core.columns().contains(&blob.middle().0) && blob.columns().filter(|x| !is_thin(x)).count() <= 2
    };
    let blobs = runs(cell.columns(), |x| body.rows().any(|y| is_ink(x, y)))
        .into_iter()
        .filter_map(blob)
        .filter(|blob| !is_frame(blob))
        .collect::<Vec<_>>();
    let Some(ink) =
        line_of(&blobs, core, cell, size).filter(|ink| !has_slab(picture, &blobs, ink.union(core), size, paper))
    else {
        return cluttered;
    };
    // A word in a much paler colour than its neighbours does not count as ink, but the detector has seen it.
    let is_pale = |x: &u32| {
        !ink.columns().contains(x)
            && body.rows().any(|y| paper.is_pale_ink(picture.brightness(*x, y)))
            && !blobs.iter().any(|blob| blob.width > size / 2 && blob.grown(2, 0).columns().contains(x))
    };
    let pale = core.columns().filter(is_pale).collect::<Vec<_>>();
    let ink = if pale.len() as u32 > size / 3 {
        ink.union(Area::spanning(core.grown(size / 3, 0).within(cell).columns(), ink.rows()))
    } else {
        ink
    };

    // Accents stand clear above their letters, and an underscore clear below.
    let is_inked = |y: &u32| ink.columns().any(|x| is_ink(x, *y));
    let is_sparse = |y: u32| 2 * ink.columns().filter(|x| is_ink(*x, y)).count() < ink.width as usize;
    let clearance = 1 + size.div_ceil(8) as usize;
    let detached = |beyond: Vec<u32>| {
        let first = beyond.iter().take(clearance).position(is_inked).filter(|at| is_sparse(beyond[*at]))?;
        let length =
            beyond[first..].iter().position(|y| !is_inked(y)).filter(|length| *length as u32 <= size / 2 + 1)?;
        Some(beyond[first + length - 1])
    };
    let top = detached((rows.start..ink.y).rev().collect()).unwrap_or(ink.y);
    let bottom = detached((ink.bottom()..rows.end).collect())
        .filter(|y| *y <= body.bottom() + size / 4)
        .map_or(ink.bottom(), |y| y + 1);
    // The hook of a J reaches sideways under its neighbour, and smoothing leaves a faint rim all round.
    let columns =
        spread(ink.columns(), ink.grown(size / 3, 0).within(cell).columns(), |x| (top..bottom).any(|y| is_ink(*x, y)));
    let is_rim = |y: &u32| *y + 1 >= top && *y <= bottom && !is_inked(y);
    let ink = Area::spanning(columns, spread(top..bottom, rows, is_rim)).grown(1, 0).within(cell);
    (bottom - top >= MIN_HEIGHT).then_some(Piece { ink, room, size, is_cluttered: false })
}

/// The blobs in the core, with those beside them that go on as text would.
fn line_of(blobs: &[Area], core: Area, cell: Area, size: u32) -> Option<Area> {
    let is_seed =
        |blob: &Area| 2 * blob.within(Area::spanning(core.columns(), blob.rows())).width >= blob.width.min(core.width);
    let (first, last) = (blobs.iter().position(is_seed)?, blobs.iter().rposition(is_seed)?);
    let seeds = blobs[first..=last].iter().copied().reduce(Area::union)?;
    let add = |line: Area, blob: &Area| {
        let gap = line.union(*blob).width - line.width - blob.width;
        let is_icon = blob.height as f32 > size as f32 * (if 2 * blob.width < size { 1.9 } else { 1.5 })
            || blob.width > size && blob.y < seeds.y && blob.bottom() > seeds.bottom();
        let is_rules_rim = (blob.x == cell.x || blob.right() == cell.right()) && blob.width <= 2 && blob.height > size;
        let is_near = gap <= size.min(MAX_REACH);
        if is_near && !is_icon && !is_rules_rim { Ok(line.union(*blob)) } else { Err(line) }
    };
    let line = blobs[..first].iter().rev().try_fold(seeds, add).unwrap_or_else(|line| line);
    Some(blobs[last + 1..].iter().try_fold(line, add).unwrap_or_else(|line| line))
}

/// Widens a stretch in both directions for as long as the condition holds.
fn spread(rows: Range<u32>, bounds: Range<u32>, holds: impl Fn(&u32) -> bool) -> Range<u32> {
    let top = (bounds.start..rows.start).rev().take_while(&holds).last().unwrap_or(rows.start);
    top..(rows.end..bounds.end).take_while(&holds).last().map_or(rows.end, |y| y + 1)
}
