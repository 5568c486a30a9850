//! Running the detector, which marks roughly the core of each line.
//!
//! The network averages over its whole input, so a change anywhere would alter every result a little. It therefore sees
//! the screen in tiles on a fixed grid: a tile's cores depend on its own pixels and its rim, and on nothing else.

use super::engine::Detector;
use crate::cache::Cache;
use crate::{Cancel, Picture, Rect, Result};

/// What the detector sees around a tile.
const RIM: u32 = 16;
/// A patch is made of pixels with a probability over 0.3, and counts if one of them is over 0.5.
const TEXT_LOGIT: f32 = -0.85;
const CORE_LOGIT: f32 = 0.0;
const CACHE_BYTES: usize = 2 << 20;

#[derive(Clone, Copy)]
struct Patch {
    area: Rect,
    /// The highest logit in it.
    peak: f32,
}

impl Patch {
    fn joined(self, other: Self) -> Self {
        Self { area: self.area.union(other.area), peak: self.peak.max(other.peak) }
    }
}

pub(crate) struct CoreFinder {
    detector: Box<dyn Detector>,
    /// For each tile, relative to it.
    cache: Cache<Patch>,
}

impl CoreFinder {
    pub fn new(detector: impl Detector + 'static) -> Self {
        Self { detector: Box::new(detector), cache: Cache::new(CACHE_BYTES, |_| 0) }
    }

    pub fn forget(&self) {
        self.cache.clear();
    }

    /// All of the tiles that an area touches.
    pub fn tiles_around(&self, picture: &Picture<'_>, area: Rect) -> Rect {
        let (width, height) = self.tile_size();
        let right = area.right().next_multiple_of(width);
        let bottom = area.bottom().next_multiple_of(height);
        Rect::from_edges(area.x / width * width, area.y / height * height, right, bottom).clipped_to(picture.area())
    }

    fn tile_size(&self) -> (u32, u32) {
        let (width, height) = self.detector.window();
        (width - 2 * RIM, height - 2 * RIM)
    }

    /// The cores in every tile that `area` touches.
    pub fn find(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<Rect>> {
        let (width, height) = self.tile_size();
        let mut tiles = Vec::new();
        for row in area.y / height..area.bottom().div_ceil(height) {
            for column in area.x / width..area.right().div_ceil(width) {
                tiles.push(Rect::new(column * width, row * height, width, height).clipped_to(picture.area()));
            }
        }
        let key = |tile: &Rect| {
            let seen = tile.grown_by(RIM, RIM).clipped_to(picture.area());
            picture.hash(seen, tile.relative_to(seen))
        };
        let patches = self.cache.resolve(&tiles, key, |tile| self.patches(picture, *tile), cancel)?;

        let mut whole = Vec::new();
        let mut at_seams = Vec::<Patch>::new();
        for (tile, patches) in tiles.iter().zip(patches) {
            for mut patch in patches.iter().map(|patch| Patch { area: patch.area.placed_in(*tile), ..*patch }) {
                let with_border = patch.area.grown_by(1, 1);
                let is_clear_of_seams = with_border.clipped_to(*tile) == with_border;
                if is_clear_of_seams {
                    whole.push(patch);
                    continue;
                }
                while let Some(at) = at_seams.iter().position(|other| other.area.grown_by(1, 1).overlaps(patch.area)) {
                    patch = patch.joined(at_seams.swap_remove(at));
                }
                at_seams.push(patch);
            }
        }
        let is_core = |patch: &Patch| patch.peak > CORE_LOGIT && patch.area.height >= 2;
        Ok(whole.into_iter().chain(at_seams).filter(is_core).map(|patch| patch.area).collect())
    }

    fn patches(&self, picture: &Picture<'_>, tile: Rect) -> Result<Vec<Patch>> {
        let examined = tile.grown_by(RIM / 2, RIM / 2).clipped_to(picture.area());
        let Some(busy) = busy_part(picture, examined) else { return Ok(Vec::new()) };
        let wanted = busy.grown_by(RIM / 2, RIM / 2).clipped_to(tile);
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let window = wanted.grown_by(RIM, RIM).clipped_to(picture.area());
        let logits = self.detector.mark(picture, window)?;
        let inner = wanted.relative_to(window);
        let rows = logits.chunks_exact(window.width as usize).skip(inner.y as usize).take(inner.height as usize);
        let patches = connected(rows.map(|row| &row[inner.x as usize..inner.right() as usize]));
        let relative_to_tile = |patch: Patch| Patch { area: patch.area.placed_in(wanted).relative_to(tile), ..patch };
        Ok(patches.into_iter().map(relative_to_tile).collect())
    }
}

/// The box around all corners and slants. Flat areas, gradients and straight lines have none, and every glyph has some.
fn busy_part(picture: &Picture<'_>, area: Rect) -> Option<Rect> {
    const FAINTEST: i16 = 8;
    let grey = picture.grey(area);
    let rows = grey.chunks_exact(area.width as usize);
    let busy = rows.clone().zip(rows.skip(1)).zip(area.y..).filter_map(|((upper, lower), y)| {
        let steps = upper.iter().zip(lower).map(|(upper, lower)| i16::from(*upper) - i16::from(*lower));
        let corners = steps.clone().zip(steps.skip(1)).map(|(left, right)| (left - right).abs() >= FAINTEST);
        let first = corners.clone().position(|is| is)?;
        let last = corners.clone().rposition(|is| is)?;
        Some(Rect::from_edges(area.x + first as u32, y, area.x + last as u32 + 2, y + 2))
    });
    busy.reduce(Rect::union)
}

/// Gathers the runs of likely text into patches, from the top down.
fn connected<'a>(rows: impl Iterator<Item = &'a [f32]>) -> Vec<Patch> {
    let mut done = Vec::new();
    // Each patch that may still grow, with its runs in the row above.
    let mut open = Vec::<(Patch, Vec<Rect>)>::new();
    for (row, y) in rows.zip(0..) {
        let mut x = 0;
        for run in row.chunk_by(|a, b| (*a > TEXT_LOGIT) == (*b > TEXT_LOGIT)) {
            let area = Rect::new(x, y, run.len() as u32, 1);
            x = area.right();
            if run[0] > TEXT_LOGIT {
                let mut patch = Patch { area, peak: run.iter().copied().fold(TEXT_LOGIT, f32::max) };
                let mut runs = vec![area];
                let touches = |run: &Rect| run.grown_by(1, 1).overlaps(area);
                for (other, other_runs) in open.extract_if(.., |(_, runs)| runs.iter().any(touches)) {
                    patch = patch.joined(other);
                    runs.extend(other_runs);
                }
                open.push((patch, runs));
            }
        }
        for (_, runs) in &mut open {
            runs.retain(|run| run.y == y);
        }
        done.extend(open.extract_if(.., |(_, runs)| runs.is_empty()).map(|(patch, _)| patch));
    }
    done.into_iter().chain(open.into_iter().map(|(patch, _)| patch)).collect()
}
