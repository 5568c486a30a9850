//! The network that marks the core of each line: a band through the middle of its capitals.

use std::collections::BTreeMap;

use super::islands::{self, Span};
use super::runs::Core;
use crate::cache::Cache;
use crate::disjoint_sets::DisjointSets;
use crate::net::{Arithmetic, Dense, Kernel, Tensor, Weights};
use crate::picture::Window;
use crate::{Cancel, Picture, Rect, Result};

const CACHE_BYTES: usize = 2 << 20;
/// A window's sides are multiples of the network's coarsest stride.
const STRIDE: u32 = 8;
/// A larger island is cut into tiles, which bounds the memory and lets all cores work on it.
const TILE: (u32, u32) = (480, 96);
/// What the network sees around an island, and around a tile, whose edges may cut through text.
const MARGIN: (u32, u32) = (8, 6);
const TILE_MARGIN: (u32, u32) = (16, 16);
/// A core may reach this far beyond the edges of its text.
const OVERHANG: u32 = 2;
/// The pixels of one cell of the output. Each position of the last layer gives two cells, one above the other.
const CELL: (u32, u32) = (4, 2);
/// A cell's values are the logit of its being in a core, the way to the baseline, and the height of the capitals.
const VALUES: usize = 3;
const USUAL_CAPITAL: f32 = 9.0;
/// A core is made of cells over the first logit, and counts if one of them is over the second. Both are low,
/// since the recognizer is the better judge of what is text.
const CELL_LOGIT: f32 = -1.5;
const CORE_LOGIT: f32 = -1.2;

pub(super) struct TextFinder {
    network: Network,
    /// For each tile, relative to its window.
    cache: Cache<Core>,
}

/// An island, or a part of a large one.
struct Tile {
    spans: Vec<Span>,
    window: Window,
    /// The part of the window in which cells count.
    wanted: Rect,
}

impl TextFinder {
    pub fn new(arithmetic: Arithmetic) -> Self {
        Self { network: Network::new(arithmetic), cache: Cache::new(CACHE_BYTES, |_| 0) }
    }

    pub fn forget(&self) {
        self.cache.clear();
    }

    /// The cores in every tile that reaches into `area`.
    pub fn find(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<Core>> {
        let mut tiles = islands::find(picture).into_iter().flat_map(tiles_of).collect::<Vec<_>>();
        tiles.retain(|tile| around(&tile.spans).overlaps(area));
        let key = |tile: &Tile| picture.hash_window(tile.window, tile.wanted);
        let mark = |tile: &Tile| Ok(cores(&self.network.run(picture, tile.window), tile.wanted));
        let results = self.cache.resolve(&tiles, key, mark, cancel)?;

        let mut all = Vec::new();
        for (tile, cores) in tiles.iter().zip(results) {
            // Another island can stand inside this one's window.
            let is_own = |core: &Core| tile.spans.iter().any(|span| core.touches(span.area()));
            all.extend(cores.iter().map(|core| core.moved(tile.window.left, tile.window.top)).filter(is_own));
        }
        Ok(all)
    }
}

fn around(spans: &[Span]) -> Rect {
    spans.iter().map(Span::area).reduce(Rect::union).unwrap_or_default()
}

fn tiles_of(island: Vec<Span>) -> Vec<Tile> {
    let whole = around(&island);
    if whole.width <= TILE.0 && whole.height <= TILE.1 {
        return vec![Tile::new(island, MARGIN)];
    }
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    for Span { y, columns } in island {
        for column in (columns.start - whole.x) / TILE.0..(columns.end - whole.x).div_ceil(TILE.0) {
            let left = whole.x + column * TILE.0;
            let columns = columns.start.max(left)..columns.end.min(left + TILE.0);
            parts.entry(((y - whole.y) / TILE.1, column)).or_default().push(Span { y, columns });
        }
    }
    let margin = (TILE_MARGIN.0, if whole.height <= TILE.1 { MARGIN.1 } else { TILE_MARGIN.1 });
    parts.into_values().map(|spans| Tile::new(spans, margin)).collect()
}

impl Tile {
    fn new(spans: Vec<Span>, (across, down): (u32, u32)) -> Self {
        let Rect { x, y, width, height } = around(&spans);
        let window = Window {
            left: x as i32 - across as i32,
            top: y as i32 - down as i32,
            width: (width + 2 * across).next_multiple_of(STRIDE),
            height: (height + 2 * down).next_multiple_of(STRIDE),
        };
        Self { spans, window, wanted: Rect::new(across, down, width, height).grown_by(OVERHANG, OVERHANG) }
    }
}

/// The connected groups of marked cells.
fn cores(output: &Tensor, wanted: Rect) -> Vec<Core> {
    let columns = (wanted.x / CELL.0) as usize..wanted.right().div_ceil(CELL.0) as usize;
    let rows = (wanted.y / CELL.1) as usize..wanted.bottom().div_ceil(CELL.1) as usize;
    let mut cells = Vec::new();
    let mut sets = DisjointSets::default();
    // For each column, the number of its last cell if that was marked.
    let mut marked = vec![None; output.width];
    for row in rows {
        for column in columns.clone() {
            let values = &output.pixel(row / 2, column)[row % 2 * VALUES..][..VALUES];
            if values[0] <= CELL_LOGIT {
                marked[column] = None;
                continue;
            }
            let number = cells.len();
            cells.push((values[0], cell_as_core(row, column, values)));
            sets.grow_to(cells.len());
            let above = marked[column].replace(number);
            for neighbour in [above, marked[column - 1]].into_iter().flatten() {
                sets.join(neighbour, number);
            }
        }
    }
    let groups = sets.groups(cells).into_iter().filter(|group| group.iter().any(|(logit, _)| *logit > CORE_LOGIT));
    groups.filter_map(|group| group.into_iter().map(|(_, core)| core).reduce(Core::joined)).collect()
}

fn cell_as_core(row: usize, column: usize, values: &[f32]) -> Core {
    let left = (column as u32 * CELL.0) as i32;
    let middle = (row as f32 + 0.5) * CELL.1 as f32;
    let likelihood = 1.0 / (1.0 + (-values[0]).exp());
    let capital = USUAL_CAPITAL * values[2].clamp(-1.0, 2.0).exp();
    Core::new(left..left + CELL.0 as i32, middle + USUAL_CAPITAL * values[1], capital, likelihood)
}

/// `training/finder.py` has the same layers.
struct Network {
    halving: [Dense; 2],
    near: Dense,
    /// These work at half the resolution of the others.
    to_coarse: Dense,
    coarse: [Dense; 2],
    from_coarse: Dense,
    last: Dense,
    head: Dense,
}

impl Network {
    fn new(arithmetic: Arithmetic) -> Self {
        let mut weights = Weights::new(include_bytes!("../../weights/finder.bin"), arithmetic);
        let halving = Kernel::new(4, 4).strided([2, 2]);
        let square = Kernel::new(3, 3);
        let network = Self {
            halving: [weights.rectified(3, 16, halving), weights.rectified(16, 32, halving)],
            near: weights.rectified(32, 32, square),
            to_coarse: weights.rectified(32, 48, square.strided([2, 2])),
            coarse: [weights.rectified(48, 48, square), weights.rectified(48, 48, square.dilated(2))],
            from_coarse: weights.rectified(48, 32, Kernel::new(1, 1)),
            last: weights.rectified(32, 32, square),
            head: weights.linear(32, 2 * VALUES),
        };
        weights.finish(network)
    }

    fn run(&self, picture: &Picture<'_>, window: Window) -> Tensor {
        let input = picture.as_input(window);
        let mut fine = self.near.run_with_shortcut(&self.halving[1].run(&self.halving[0].run(&input)));
        let mut coarse = self.to_coarse.run(&fine);
        for layer in &self.coarse {
            coarse = layer.run_with_shortcut(&coarse);
        }
        fine.add_enlarged(&self.from_coarse.run(&coarse));
        self.head.run(&self.last.run(&fine))
    }
}
