//! Remembers in which frame each pixel last changed, so "has this region changed since frame n?" needs no old frame.

use crate::Rect;

/// The side of a tile: one `u32` holds a bit for each pixel of a row.
pub(super) const TILE: u32 = 32;
/// When a tile would have more layers than this, its oldest layer is merged into the next one.
const MAX_LAYERS: usize = 6;
/// Past this, merging boxes costs more than it tells, and one box around all of them is reported.
const MAX_BOXES: usize = 256;

/// A set of a tile's pixels: one `u32` for each row, with the leftmost pixel in the lowest bit.
pub(super) type Mask = [u32; TILE as usize];

pub(super) struct Changes {
    bounds: Rect,
    /// The frame that first had this size.
    first_seq: u64,
    /// The layers of each tile, oldest first. A layer is a frame's `seq` and the pixels that last changed in it.
    tiles: Vec<Vec<(u64, Mask)>>,
}

impl Changes {
    pub fn new(bounds: Rect, first_seq: u64) -> Self {
        let count = bounds.width.div_ceil(TILE) * bounds.height.div_ceil(TILE);
        Self { bounds, first_seq, tiles: vec![Vec::new(); count as usize] }
    }

    /// The index of each tile that `region` touches, with the part of `region` in it.
    pub fn tiles_in(&self, region: Rect) -> impl Iterator<Item = (usize, Rect)> + use<> {
        let region = self.bounds.intersection(region).unwrap_or_default();
        let columns = self.bounds.width.div_ceil(TILE);
        (region.y / TILE..region.bottom().div_ceil(TILE)).flat_map(move |row| {
            (region.x / TILE..region.right().div_ceil(TILE)).filter_map(move |column| {
                let part = Rect::new(column * TILE, row * TILE, TILE, TILE).intersection(region)?;
                Some(((row * columns + column) as usize, part))
            })
        })
    }

    pub fn record(&mut self, tile: usize, seq: u64, changed: Mask) {
        let layers = &mut self.tiles[tile];
        layers.retain_mut(|(_, mask)| {
            for (row, changed) in mask.iter_mut().zip(changed) {
                *row &= !changed;
            }
            mask.iter().any(|row| *row != 0)
        });
        // Most tiles never have a second layer.
        layers.reserve_exact(1);
        if layers.len() == MAX_LAYERS {
            let (_, oldest) = layers.remove(0);
            for (row, oldest) in layers[0].1.iter_mut().zip(oldest) {
                *row |= oldest;
            }
        }
        layers.reserve_exact(1);
        layers.push((seq, changed));
    }

    /// Boxes around the pixels of `region` that changed after frame `seq`.
    pub fn since(&self, seq: u64, region: Rect) -> Vec<Rect> {
        if seq < self.first_seq {
            return vec![self.bounds.intersection(region).unwrap_or(self.bounds)];
        }
        merge_touching(self.tiles_in(region).filter_map(|(tile, part)| {
            let newer = self.tiles[tile].iter().filter(|(changed_in, _)| *changed_in > seq);
            newer.filter_map(|(_, mask)| box_around(mask, part)).reduce(Rect::union)
        }))
    }

    /// Whether nearly every pixel of `region` has changed after frame `seq`.
    pub fn is_filled(&self, seq: u64, region: Rect) -> bool {
        let mut changed = 0;
        for (tile, part) in self.tiles_in(region) {
            for (_, mask) in self.tiles[tile].iter().filter(|(changed_in, _)| *changed_in > seq) {
                for y in part.rows() {
                    let bits = mask[(y % TILE) as usize] & columns_of(part);
                    changed += bits.count_ones();
                }
            }
        }
        // Four fifths are enough, since a few pixels keep their colour where a caret lies over a letter.
        5 * changed >= 4 * region.width * region.height
    }
}

/// The bits that stand for a part's columns in its tile's mask.
fn columns_of(part: Rect) -> u32 {
    (u32::MAX >> (TILE - part.width)) << (part.x % TILE)
}

/// The box around the set pixels of a tile's mask that lie in `part`.
pub(super) fn box_around(mask: &Mask, part: Rect) -> Option<Rect> {
    let wanted = columns_of(part);
    let bits = |y: u32| mask[(y % TILE) as usize] & wanted;
    let rows = || part.y..part.bottom();
    let top = rows().find(|y| bits(*y) != 0)?;
    let bottom = rows().rfind(|y| bits(*y) != 0)?;
    let columns = rows().fold(0, |all, y| all | bits(y));
    let tile_left = part.x - part.x % TILE;
    let left = tile_left + columns.trailing_zeros();
    let right = tile_left + TILE - columns.leading_zeros();
    Some(Rect::from_edges(left, top, right, bottom + 1))
}

pub(super) fn merge_touching(boxes: impl Iterator<Item = Rect>) -> Vec<Rect> {
    let mut merged = Vec::<Rect>::new();
    for mut next in boxes {
        while let Some(index) = merged.iter().rposition(|other| other.grown(1).intersection(next).is_some()) {
            next = next.union(merged.swap_remove(index));
        }
        if merged.len() == MAX_BOXES {
            next = merged.drain(..).fold(next, Rect::union);
        }
        merged.push(next);
    }
    merged
}
