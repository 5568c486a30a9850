//! The recognizer's transformer layers, through which each step of a line sees the others.

use super::weights::Weights;
use crate::net::Dense;
use crate::net::Tensor;

const HEADS: usize = 8;

pub(super) struct LayerNorm {
    scale: Vec<f32>,
    shift: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn new(weights: &mut Weights, epsilon: f32) -> Self {
        Self { scale: weights.next().values, shift: weights.next().values, epsilon }
    }

    pub fn run(&self, steps: &Tensor) -> Tensor {
        let mut normal = Tensor::stale(1, steps.width, steps.channels);
        let count = steps.channels as f32;
        for (normal, step) in normal.pixels_mut().zip(steps.pixels()) {
            let mean = step.iter().sum::<f32>() / count;
            let variance = step.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / count;
            let factor = 1.0 / (variance + self.epsilon).sqrt();
            for ((normal, value), (scale, shift)) in normal.iter_mut().zip(step).zip(self.scale.iter().zip(&self.shift))
            {
                *normal = (value - mean) * factor * scale + shift;
            }
        }
        normal
    }
}

pub(super) struct Transformer {
    before_attention: LayerNorm,
    query_key_value: Dense,
    merge: Dense,
    before_expansion: LayerNorm,
    expand: Dense,
    project: Dense,
}

impl Transformer {
    pub fn new(weights: &mut Weights) -> Self {
        Self {
            before_attention: LayerNorm::new(weights, 1e-5),
            query_key_value: weights.matrix(),
            merge: weights.matrix(),
            before_expansion: LayerNorm::new(weights, 1e-5),
            expand: weights.matrix(),
            project: weights.matrix(),
        }
    }

    pub fn run(&self, steps: &mut Tensor) {
        self.merge.add_to(&attend(&self.query_key_value.run(&self.before_attention.run(steps))), steps);
        self.project.add_to(&swish(self.expand.run(&self.before_expansion.run(steps))), steps);
    }
}

pub(super) fn swish(mut features: Tensor) -> Tensor {
    features.iter_mut().for_each(|value| *value /= 1.0 + (-*value).exp());
    features
}

/// Each step holds its query, key and value, each divided among the heads.
fn attend(steps: &Tensor) -> Tensor {
    let count = steps.width;
    let channels = steps.channels / 3;
    let size = channels / HEADS;
    let mut keys = Tensor::stale(1, channels, count);
    for (_, channel, across) in keys.placed_mut() {
        across.iter_mut().zip(steps.pixels()).for_each(|(key, step)| *key = step[channels + channel]);
    }
    let mut output = Tensor::zeros(1, count, channels);
    let mut scores = vec![0.0f32; count];
    for (output, step) in output.pixels_mut().zip(steps.pixels()) {
        for (first, output) in (0..).step_by(size).zip(output.chunks_exact_mut(size)) {
            scores.fill(0.0);
            for (query, keys) in step[first..][..size].iter().zip(keys[first * count..].chunks_exact(count)) {
                scores.iter_mut().zip(keys).for_each(|(score, key)| *score += query * key);
            }
            let best = scores.iter().copied().fold(f32::MIN, f32::max);
            let mut total = 0.0;
            for (score, other) in scores.iter().zip(steps.pixels()) {
                let share = ((score - best) / (size as f32).sqrt()).exp();
                total += share;
                output.iter_mut().zip(&other[2 * channels + first..]).for_each(|(sum, value)| *sum += share * value);
            }
            output.iter_mut().for_each(|sum| *sum /= total);
        }
    }
    output
}
