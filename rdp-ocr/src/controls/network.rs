//! The network that marks the middles of controls. `training/controls.py` has the same layers.

use super::Kind;
use super::cells::{CELL, Cell, Cells};
use crate::cache::Cache;
use crate::net::{Arithmetic, Dense, Kernel, Tensor, Weights};
use crate::picture::Window;
use crate::{Cancel, Picture, Rect, Result};

/// About twenty full screens.
const CACHE_BYTES: usize = 4 << 20;
const TILE: (u32, u32) = (320, 160);
/// What the network sees around a tile.
const MARGIN: (u32, u32) = (48, 32);
/// What the first values of a cell stand for.
pub(super) const KINDS: [Kind; 15] = {
    use Kind::*;
    [
        Text, Button, Field, DropDown, CheckBox, RadioButton, Tab, MenuItem, ListItem, TreeItem, Heading, Expander,
        ScrollBar, Window, Icon,
    ]
};
/// Then come the logits of the states, and the ways to the left, top, right and bottom edge.
pub(super) const STATES: usize = 7;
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

    /// The cells of each tile that reaches into `area`.
    pub fn mark(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Cells> {
        let columns = area.x / TILE.0..area.right().div_ceil(TILE.0);
        let rows = area.y / TILE.1..area.bottom().div_ceil(TILE.1);
        let tile = |column: u32, row: u32| Rect::new(column * TILE.0, row * TILE.1, TILE.0, TILE.1);
        let tiles = rows.flat_map(|row| columns.clone().map(move |column| tile(column, row))).collect::<Vec<_>>();
        let key = |tile: &Rect| picture.hash_window(window_around(*tile), ());
        let mark = |tile: &Rect| Ok(marked_cells(&self.network.run(&picture.as_input(window_around(*tile)))));
        let results = self.cache.resolve(&tiles, key, mark, cancel)?;

        let covered = tiles.iter().copied().reduce(Rect::union).unwrap_or_default().clipped_to(picture.area());
        let placed = tiles.iter().zip(&results).flat_map(|(tile, cells)| cells.iter().map(|cell| cell.placed_in(*tile)));
        Ok(Cells::new(covered, placed))
    }
}

fn window_around(tile: Rect) -> Window {
    Window {
        left: tile.x as i32 - MARGIN.0 as i32,
        top: tile.y as i32 - MARGIN.1 as i32,
        width: TILE.0 + 2 * MARGIN.0,
        height: TILE.1 + 2 * MARGIN.1,
    }
}

/// The cells that are more likely in a control than not.
fn marked_cells(output: &Tensor) -> Vec<Cell> {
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
            let ways = std::array::from_fn(|at| rest[STATES + at] * EDGE_UNIT);
            cells.push(Cell::new(column * CELL, row * CELL, shares, states, ways));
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
            halving: [weights.rectified(3, 16, halving), weights.rectified(16, 32, halving)],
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
