//! PP-OCRv6 small's detector.

use rten_onnx::onnx::ModelProto;

use super::blocks::Kind::{Gated, Plain, Shrinking};
use super::blocks::{Block, Gate, Kind, Stem};
use super::depthwise::Depthwise;
use super::weights::{Weights, convolution};
use crate::Result;
use crate::net::Arithmetic;
use crate::net::Tensor;
use crate::net::{Activation, Dense};

const HALF: Kind = Shrinking([2, 2]);
const STAGES: [&[Kind]; 4] =
    [&[Gated, Plain], &[HALF, Gated, Plain], &[HALF, Gated, Plain, Gated, Plain], &[HALF, Gated, Plain]];

pub(crate) struct DetectorNet {
    stem: Stem,
    stages: [Vec<Block>; 4],
    /// The pyramid's way in and way out for each stage, coarsest first.
    inlets: [(Dense, Gate); 4],
    outlets: [(Depthwise, Dense, Gate); 4],
    head: [Dense; 3],
}

impl DetectorNet {
    pub fn new(model: &ModelProto, arithmetic: Arithmetic) -> Result<Self> {
        let mut weights = Weights::new(model, arithmetic)?;
        let unbiased = |weights: &mut Weights| {
            let kernels = weights.next();
            let zeros = vec![0.0; kernels.shape[0]];
            convolution(arithmetic, (kernels, zeros), Activation::None)
        };
        let network = Self {
            stem: Stem::new(&mut weights),
            stages: STAGES.map(|kinds| kinds.iter().map(|kind| Block::new(&mut weights, *kind)).collect()),
            inlets: std::array::from_fn(|_| (unbiased(&mut weights), Gate::with_shortcut(&mut weights))),
            outlets: std::array::from_fn(|_| {
                let spread = Depthwise::new(arithmetic, weights.with_bias(), [1, 1]);
                (spread, unbiased(&mut weights), Gate::with_shortcut(&mut weights))
            }),
            head: [weights.convolution(Activation::Relu), first_doubling(&mut weights), last_doubling(&mut weights)],
        };
        weights.finish(network)
    }

    /// From a picture whose sides are multiples of 32, the logit of each pixel being in the core of a line of text.
    pub fn run(&self, picture: &Tensor) -> Tensor {
        let mut levels = vec![self.stem.run(picture)];
        for stage in &self.stages {
            let first = stage[0].run(&levels[levels.len() - 1]);
            levels.push(stage[1..].iter().fold(first, |features, block| block.run(&features)));
        }

        let mut joined = Tensor::stale(picture.height / 4, picture.width / 4, 96);
        let mut coarser = None::<Tensor>;
        let pyramid = self.inlets.iter().zip(&self.outlets);
        for (at, (level, (inlet, outlet))) in levels.into_iter().rev().zip(pyramid).enumerate() {
            let (project, inlet_gate) = inlet;
            let (spread, narrow, outlet_gate) = outlet;
            let mut features = inlet_gate.run(project.run(&level));
            if let Some(coarser) = &coarser {
                for (y, x, pixel) in features.placed_mut() {
                    pixel.iter_mut().zip(coarser.pixel(y / 2, x / 2)).for_each(|(sum, value)| *sum += value);
                }
            }
            let part = outlet_gate.run(narrow.run(&spread.run(&features)));
            for (y, x, pixel) in joined.placed_mut() {
                pixel[at * 24..][..24].copy_from_slice(part.pixel(y >> (3 - at), x >> (3 - at)));
            }
            coarser = Some(features);
        }

        let blocks = self.head.iter().fold(joined, |features, layer| layer.run(&features));
        let mut logits = Tensor::stale(picture.height, picture.width, 1);
        for (y, row) in logits.chunks_exact_mut(picture.width).enumerate() {
            for (x, four) in row.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                four.copy_from_slice(&blocks.pixel(y / 4, x)[y % 4 * 4..][..4]);
            }
        }
        logits
    }
}

/// A 2x2 transposed convolution, as a layer that gives its four pixels side by side.
fn first_doubling(weights: &mut Weights) -> Dense {
    let (kernels, bias) = weights.with_bias();
    let channels = bias.len();
    let weight = |output, input| kernels.values[(input * channels + output % channels) * 4 + output / channels];
    Dense::new(weights.arithmetic, channels, weight, &bias.repeat(4), Activation::Relu)
}

/// Another, from those four pixels to the 4x4 logits that they cover.
fn last_doubling(weights: &mut Weights) -> Dense {
    let (kernels, bias) = weights.with_bias();
    let channels = kernels.shape[0];
    let weight = |output: usize, input: usize| {
        let y = output / 4;
        let x = output % 4;
        if input / channels == y / 2 * 2 + x / 2 {
            kernels.values[input % channels * 4 + y % 2 * 2 + x % 2]
        } else {
            0.0
        }
    };
    Dense::new(weights.arithmetic, 4 * channels, weight, &bias.repeat(16), Activation::None)
}
