//! PP-OCRv6 small's recognizer.

use rten_onnx::onnx::ModelProto;

use super::attention::{LayerNorm, Transformer, swish};
use super::blocks::Kind::{Gated, Plain, Shrinking};
use super::blocks::{Block, Kind, Stem};
use super::depthwise::Depthwise;
use super::weights::{Weights, convolution};
use crate::Result;
use crate::net::Arithmetic;
use crate::net::Tensor;
use crate::net::{Activation, Dense};

const FLATTER: Kind = Shrinking([2, 1]);
const BACKBONE: [Kind; 13] =
    [Gated, Plain, Plain, FLATTER, Gated, Plain, Gated, Plain, Gated, Plain, FLATTER, Gated, Plain];

pub(crate) struct RecognizerNet {
    stem: Stem,
    blocks: [Block; 13],
    shortcut: Dense,
    narrow: Dense,
    neighbours: Depthwise,
    transformers: [Transformer; 2],
    norm: LayerNorm,
    classes: Dense,
}

impl RecognizerNet {
    pub fn new(model: &ModelProto, arithmetic: Arithmetic) -> Result<Self> {
        let mut weights = Weights::new(model, arithmetic)?;
        let network = Self {
            stem: Stem::new(&mut weights),
            blocks: BACKBONE.map(|kind| Block::new(&mut weights, kind)),
            shortcut: convolution(arithmetic, weights.with_batch_norm(), Activation::None),
            narrow: convolution(arithmetic, weights.with_batch_norm(), Activation::None),
            neighbours: Depthwise::new(arithmetic, weights.with_batch_norm(), [1, 1]),
            transformers: std::array::from_fn(|_| Transformer::new(&mut weights)),
            norm: LayerNorm::new(&mut weights, 1e-6),
            classes: weights.matrix(),
        };
        weights.finish(network)
    }

    /// From a line whose height is a multiple of 16 and whose width is one of 8, each class's logit for each 8 columns.
    pub fn run(&self, line: &Tensor) -> Tensor {
        let features = self.blocks.iter().fold(self.stem.run(line), |features, block| block.run(&features));
        let mut pooled = Tensor::zeros(1, features.width / 2, features.channels);
        let share = 0.5 / features.height as f32;
        for (_, step, mean) in pooled.placed_mut() {
            for (y, x) in (0..features.height).flat_map(|y| [(y, 2 * step), (y, 2 * step + 1)]) {
                mean.iter_mut().zip(features.pixel(y, x)).for_each(|(mean, value)| *mean += value * share);
            }
        }
        let mut steps = swish(self.narrow.run(&pooled));
        steps.add(&swish(self.neighbours.run(&steps)));
        for transformer in &self.transformers {
            transformer.run(&mut steps);
        }
        let mut steps = self.norm.run(&steps);
        steps.add(&swish(self.shortcut.run(&pooled)));
        self.classes.run(&steps)
    }
}
