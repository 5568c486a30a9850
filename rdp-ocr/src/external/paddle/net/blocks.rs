//! The groups of layers that both networks are built from.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::depthwise::Depthwise;
use super::weights::{Weights, convolution};
use crate::net::Arithmetic;
use crate::net::Tensor;
use crate::net::{Activation, Dense};

/// From a picture to features at a quarter of its width and height.
pub(super) struct Stem([Dense; 5]);

impl Stem {
    pub fn new(weights: &mut Weights) -> Self {
        let [first, narrow, widen, join, last] = std::array::from_fn(|_| weights.convolution(Activation::Relu));
        Self([first.strided([2, 2]), narrow, widen, join.strided([2, 2]), last])
    }

    pub fn run(&self, picture: &Tensor) -> Tensor {
        let [first, narrow, widen, join, last] = &self.0;
        let half = first.run(picture);
        let branch = widen.run(&narrow.run(&half));
        let mut both = Tensor::stale(half.height, half.width, 2 * half.channels);
        for (y, x, pixel) in both.placed_mut() {
            let (pooled, rest) = pixel.split_at_mut(half.channels);
            let below = (y + 1).min(half.height - 1);
            let right = (x + 1).min(half.width - 1);
            let upper = half.pixel(y, x).iter().zip(half.pixel(y, right));
            let lower = half.pixel(below, x).iter().zip(half.pixel(below, right));
            let larger = |a: f32, b: f32| if a > b { a } else { b };
            for (pooled, ((a, b), (c, d))) in pooled.iter_mut().zip(upper.zip(lower)) {
                *pooled = larger(larger(*a, *b), larger(*c, *d));
            }
            rest.copy_from_slice(branch.pixel(y, x));
        }
        drop((half, branch));
        last.run(&join.run(&both))
    }
}

/// Squeeze and excitation: scales each channel by a function of every channel's mean.
pub(super) struct Gate {
    level: Level,
    squeeze: Dense,
    excite: Dense,
    slope: f32,
    floor: f32,
}

impl Gate {
    fn new(weights: &mut Weights, slope: f32, floor: f32) -> Self {
        let exact = Arithmetic { may_quantize: false, ..weights.arithmetic };
        let [squeeze, excite] =
            [Activation::Relu, Activation::None].map(|activation| convolution(exact, weights.with_bias(), activation));
        Self { level: exact.level, squeeze, excite, slope, floor }
    }

    /// The kind in the detector's pyramid, which adds the scaled features to the features.
    pub fn with_shortcut(weights: &mut Weights) -> Self {
        Self::new(weights, 0.2, 1.0)
    }

    pub fn run(&self, mut features: Tensor) -> Tensor {
        dispatch!(self.level, simd => apply_gate(simd, self, &mut features));
        features
    }
}

#[simd]
fn apply_gate<S: Simd>(_: S, gate: &Gate, features: &mut Tensor) {
    let mut means = Tensor::zeros(1, 1, features.channels);
    let sums = &mut means[..];
    let count = (features.height * features.width) as f32;
    for pixel in features.pixels() {
        sums.iter_mut().zip(pixel).for_each(|(sum, value)| *sum += value);
    }
    sums.iter_mut().for_each(|sum| *sum /= count);
    let factors = &mut gate.excite.run(&gate.squeeze.run(&means))[..];
    factors.iter_mut().for_each(|factor| *factor = gate.floor + (*factor * gate.slope + 0.5).clamp(0.0, 1.0));
    for pixel in features.pixels_mut() {
        pixel.iter_mut().zip(&*factors).for_each(|(value, factor)| *value *= factor);
    }
}

/// The kinds of block in a backbone.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Plain,
    Gated,
    /// Shrinks the features by these strides, down and across, and doubles their channels.
    Shrinking([usize; 2]),
}

pub(super) struct Block {
    mix: Depthwise,
    gate: Option<Gate>,
    expand: Dense,
    project: Dense,
    has_shortcut: bool,
}

impl Block {
    pub fn new(weights: &mut Weights, kind: Kind) -> Self {
        let stride = if let Kind::Shrinking(stride) = kind { Some(stride) } else { None };
        Self {
            mix: Depthwise::new(weights.arithmetic, weights.with_bias(), stride.unwrap_or([1, 1])),
            gate: matches!(kind, Kind::Gated).then(|| Gate::new(weights, 1.0 / 6.0, 0.0)),
            expand: weights.convolution(Activation::Gelu),
            project: weights.convolution(Activation::None),
            has_shortcut: stride.is_none(),
        }
    }

    pub fn run(&self, input: &Tensor) -> Tensor {
        let mut mixed = self.mix.run(input);
        if let Some(gate) = &self.gate {
            mixed = gate.run(mixed);
        }
        let hidden = self.expand.run(&mixed);
        if !self.has_shortcut {
            return self.project.run(&hidden);
        }
        self.project.add_to(&hidden, &mut mixed);
        mixed
    }
}
