//! The network that reads a strip. `training/recognizer.py` has the same layers.

use super::alphabet::CLASSES;
use super::lattice::Lattice;
use super::strip::{HEIGHT, STEP};
use crate::net::{Arithmetic, Dense, Kernel, Tensor, Weights};

pub(super) const FEATURES: usize = 128;
const DILATIONS: [usize; 5] = [1, 2, 4, 2, 4];

pub(super) struct Recognizer {
    trunk: Trunk,
    head: Dense,
}

impl Recognizer {
    pub fn new(arithmetic: Arithmetic) -> Self {
        let mut weights = Weights::new(include_bytes!("../../weights/recognizer.bin"), arithmetic);
        let trunk = Trunk::new(&mut weights, &DILATIONS);
        let head = weights.linear(FEATURES, CLASSES.len() + STEP);
        weights.finish(Self { trunk, head })
    }

    /// The likely classes at each step, and for each column whether it is inside a word.
    pub fn run(&self, strip: &Tensor) -> (Lattice, Vec<bool>) {
        let output = self.head.run(&self.trunk.run(strip));
        let lattice = Lattice::new(output.pixels().map(|logits| &logits[..CLASSES.len()]));
        let column_logits = output.pixels().flat_map(|logits| &logits[CLASSES.len()..]);
        (lattice, column_logits.map(|logit| *logit > 0.0).collect())
    }
}

/// The layers that make a row of features of a strip. The judge has such layers too.
pub(super) struct Trunk {
    halving: [Dense; 2],
    strokes: Dense,
    /// Makes one row of all the rows.
    flattening: Dense,
    along: Vec<(Dense, Dense)>,
}

impl Trunk {
    /// It gets a block of layers along the line for each dilation.
    pub fn new(weights: &mut Weights, dilations: &[usize]) -> Self {
        let halving = [
            weights.rectified(3, 32, Kernel::new(4, 4).strided([2, STEP])),
            weights.rectified(32, 48, Kernel::new(3, 3).strided([2, 1])),
        ];
        let strokes = weights.rectified(48, 48, Kernel::new(3, 3));
        let rows = HEIGHT / 4;
        let whole_column = Kernel { padding: [0, 0], ..Kernel::new(rows, 1).strided([rows, 1]) };
        let flattening = weights.rectified(48, FEATURES, whole_column);
        let block = |dilation: &usize| {
            let gathering = weights.rectified(FEATURES, FEATURES, Kernel::new(1, 3).dilated(*dilation));
            (gathering, weights.linear(FEATURES, FEATURES))
        };
        Self { halving, strokes, flattening, along: dilations.iter().map(block).collect() }
    }

    pub fn run(&self, strip: &Tensor) -> Tensor {
        let strokes = self.strokes.run_with_shortcut(&self.halving[1].run(&self.halving[0].run(strip)));
        let mut features = self.flattening.run(&strokes);
        for (gathering, mixing) in &self.along {
            mixing.add_to(&gathering.run(&features), &mut features);
        }
        features
    }
}
