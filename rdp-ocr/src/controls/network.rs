//! The network that marks the middles of controls. `training/controls.py` has the same layers.

use std::sync::LazyLock;

use rdp_types::Point;

use super::Kind;
use super::cells::{Cell, Cells};
use crate::cache::Cache;
use crate::net::{Arithmetic, Dense, Kernel, Tensor, Weights};
use crate::picture::{Window, brightness};
use crate::{Cancel, Picture, Rect, Result};

/// About twenty full screens.
const CACHE_BYTES: usize = 4 << 20;
/// The side of a cell in pixels.
const CELL: u32 = 4;
const TILE: (u32, u32) = (320, 160);
/// What the network sees around a tile.
const MARGIN: (u32, u32) = (48, 32);
/// What the first values of a cell stand for.
pub(super) const KINDS: [Kind; 15] = {
    use Kind::*;
    [
        Text,
        Button,
        Field,
        DropDown,
        CheckBox,
        RadioButton,
        Tab,
        MenuItem,
        ListItem,
        TreeItem,
        Heading,
        Expander,
        ScrollBar,
        Window,
        Icon,
    ]
};
/// Then come the logits of the states, and the ways to the left, top, right and bottom edge.
pub(super) const STATES: usize = 7;
const INPUTS: usize = 5;
const EDGES: usize = 4;
const EDGE_UNIT: f32 = 16.0;

pub(super) struct Marker {
    network: Network,
    /// For each tile, relative to it.
    cache: Cache<Cell>,
}

impl Marker {
    pub fn new(arithmetic: Arithmetic) -> Self {
        Self { network: Network::new(arithmetic), cache: Cache::new(CACHE_BYTES, |_| 0) }
    }

    pub fn forget(&self) {
        self.cache.clear();
    }

    /// The cells of each tile that reaches into `area`. The network sees `zoom` by `zoom` pixels as one.
    pub fn mark(&self, picture: &Picture<'_>, area: Rect, zoom: u32, cancel: &Cancel) -> Result<Cells> {
        let (width, height) = (zoom * TILE.0, zoom * TILE.1);
        let columns = area.x / width..area.right().div_ceil(width);
        let rows = area.y / height..area.bottom().div_ceil(height);
        let tile = |column: u32, row: u32| Rect::new(column * width, row * height, width, height);
        let tiles = rows.flat_map(|row| columns.clone().map(move |column| tile(column, row))).collect::<Vec<_>>();
        self.mark_tiles(picture, &tiles, zoom, cancel)
    }

    /// The cells of one tile that has `point` in its middle, wherever that is in the picture.
    pub fn mark_around(&self, picture: &Picture<'_>, point: Point, zoom: u32, cancel: &Cancel) -> Result<Cells> {
        let width = zoom * TILE.0;
        let height = zoom * TILE.1;
        let left = (point.x as u32).saturating_sub(width / 2);
        let top = (point.y as u32).saturating_sub(height / 2);
        self.mark_tiles(picture, &[Rect::new(left, top, width, height)], zoom, cancel)
    }

    fn mark_tiles(&self, picture: &Picture<'_>, tiles: &[Rect], zoom: u32, cancel: &Cancel) -> Result<Cells> {
        let key = |tile: &Rect| picture.hash_window(window_around(*tile, zoom), ());
        let mark = |tile: &Rect| {
            let window = window_around(*tile, zoom);
            let pixels =
                if zoom == 1 { picture.cut(window) } else { halved(&picture.cut(window), window.width as usize) };
            Ok(marked_cells(&self.network.run(&input(&pixels)), zoom))
        };
        let results = self.cache.resolve(tiles, key, mark, cancel)?;

        let covered = tiles.iter().copied().reduce(Rect::union).unwrap_or_default().clipped_to(picture.area());
        let placed =
            tiles.iter().zip(&results).flat_map(|(tile, cells)| cells.iter().map(|cell| cell.placed_in(*tile)));
        Ok(Cells::new(covered, zoom * CELL, placed))
    }
}

fn window_around(tile: Rect, zoom: u32) -> Window {
    Window {
        left: tile.x as i32 - (zoom * MARGIN.0) as i32,
        top: tile.y as i32 - (zoom * MARGIN.1) as i32,
        width: zoom * (TILE.0 + 2 * MARGIN.0),
        height: zoom * (TILE.1 + 2 * MARGIN.1),
    }
}

fn halved(pixels: &[[u8; 4]], width: usize) -> Vec<[u8; 4]> {
    let mut halved = Vec::with_capacity(pixels.len() / 4);
    for (upper, lower) in pixels.chunks_exact(2 * width).map(|rows| rows.split_at(width)) {
        for (upper, lower) in upper.chunks_exact(2).zip(lower.chunks_exact(2)) {
            let sum = |channel: usize| upper.iter().chain(lower).map(|pixel| u16::from(pixel[channel])).sum::<u16>();
            halved.push(std::array::from_fn(|channel| (sum(channel) / 4) as u8));
        }
    }
    halved
}

/// The colours, and the steps in brightness from the left and from above. A faint border counts nearly as much as a
/// strong one.
fn input(pixels: &[[u8; 4]]) -> Tensor {
    static COMPRESSED: LazyLock<[f32; 511]> = LazyLock::new(|| {
        std::array::from_fn(|at| {
            let step = at as f32 - 255.0;
            ((step.abs() / 3.0).ln_1p() / 2.2).copysign(step)
        })
    });
    let compressed = &*COMPRESSED;
    let width = (TILE.0 + 2 * MARGIN.0) as usize;
    let grey = pixels.iter().map(|pixel| usize::from(brightness(*pixel))).collect::<Vec<_>>();
    let mut input = Tensor::stale(pixels.len() / width, width, INPUTS);
    for (y, (values, pixels)) in
        input.as_chunks_mut().0.chunks_exact_mut(width).zip(pixels.chunks_exact(width)).enumerate()
    {
        let own = &grey[y * width..][..width];
        let above = &grey[y.saturating_sub(1) * width..][..width];
        for (x, (values, [red, green, blue, _])) in values.iter_mut().zip(pixels).enumerate() {
            let [red, green, blue] = [red, green, blue].map(|value| f32::from(*value) / 128.0 - 1.0);
            let step_from = |other: usize| compressed[255 + own[x] - other];
            *values = [red, green, blue, step_from(own[x.saturating_sub(1)]), step_from(above[x])];
        }
    }
    input
}

/// The cells that are more likely in a control than not.
fn marked_cells(output: &Tensor, zoom: u32) -> Vec<Cell> {
    let side = zoom * CELL;
    let mut cells = Vec::new();
    for (row, column) in (0..TILE.1 / CELL).flat_map(|row| (0..TILE.0 / CELL).map(move |column| (row, column))) {
        let values = output.pixel((row + MARGIN.1 / CELL) as usize, (column + MARGIN.0 / CELL) as usize);
        let (logits, rest) = values.split_at(KINDS.len());
        // Nearly all cells are plainly outside, and need no more arithmetic.
        if logits[1..].iter().all(|logit| *logit < logits[0] - 3.0) {
            continue;
        }
        let largest = logits.iter().copied().fold(f32::MIN, f32::max);
        let odds: [f32; KINDS.len()] = std::array::from_fn(|at| (logits[at] - largest).exp());
        let total = odds.iter().sum::<f32>();
        if 2.0 * odds[0] < total {
            let shares = odds.map(|odds| odds / total);
            let states = std::array::from_fn(|at| rest[at]);
            let ways = std::array::from_fn(|at| rest[STATES + at] * EDGE_UNIT * zoom as f32);
            cells.push(Cell::new(Rect::new(column * side, row * side, side, side), shares, states, ways));
        }
    }
    cells
}

struct Network {
    halving: [Dense; 2],
    fine: Dense,
    /// These work at half the resolution, and the coarse ones at a quarter.
    to_middle: Dense,
    middle_before: Dense,
    to_coarse: Dense,
    coarse: [Dense; 3],
    from_coarse: Dense,
    middle_after: Dense,
    from_middle: Dense,
    last: Dense,
    head: Dense,
}

impl Network {
    fn new(arithmetic: Arithmetic) -> Self {
        let mut weights = Weights::new(include_bytes!("../../weights/controls.bin"), arithmetic);
        let halving = Kernel::new(4, 4).strided([2, 2]);
        let square = Kernel::new(3, 3);
        let network = Self {
            halving: [weights.rectified(INPUTS, 16, halving), weights.rectified(16, 32, halving)],
            fine: weights.rectified(32, 32, square),
            to_middle: weights.rectified(32, 48, square.strided([2, 2])),
            middle_before: weights.rectified(48, 48, square),
            to_coarse: weights.rectified(48, 64, square.strided([2, 2])),
            coarse: [1, 2, 4].map(|dilation| weights.rectified(64, 64, square.dilated(dilation))),
            from_coarse: weights.rectified(64, 48, Kernel::new(1, 1)),
            middle_after: weights.rectified(48, 48, square),
            from_middle: weights.rectified(48, 32, Kernel::new(1, 1)),
            last: weights.rectified(32, 32, square),
            head: weights.linear(32, KINDS.len() + STATES + EDGES),
        };
        weights.finish(network)
    }

    fn run(&self, input: &Tensor) -> Tensor {
        let mut fine = self.fine.run_with_shortcut(&self.halving[1].run(&self.halving[0].run(input)));
        let mut middle = self.middle_before.run_with_shortcut(&self.to_middle.run(&fine));
        let mut coarse = self.to_coarse.run(&middle);
        for layer in &self.coarse {
            coarse = layer.run_with_shortcut(&coarse);
        }
        middle.add_enlarged(&self.from_coarse.run(&coarse));
        fine.add_enlarged(&self.from_middle.run(&self.middle_after.run_with_shortcut(&middle)));
        self.head.run(&self.last.run(&fine))
    }
}
