//! Convolutions in which each channel sees only itself.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::weights::Array;
use crate::net::Arithmetic;
use crate::net::{Aligned, Tensor};

/// Neighbouring outputs that share each load of a weight.
const RUN: usize = 8;

pub(super) struct Depthwise {
    level: Level,
    /// By row, column and channel.
    kernel: Aligned<f32>,
    bias: Vec<f32>,
    size: [usize; 2],
    stride: [usize; 2],
}

impl Depthwise {
    /// The stride is down, then across.
    pub fn new(arithmetic: Arithmetic, (kernels, bias): (Array, Vec<f32>), stride: [usize; 2]) -> Self {
        let channels = bias.len();
        let size = [kernels.shape[2], kernels.shape[3]];
        let taps = size[0] * size[1];
        let kernel = Aligned::from_fn(taps * channels, |at| kernels.values[at % channels * taps + at / channels]);
        Self { level: arithmetic.level, kernel, bias, size, stride }
    }

    pub fn run(&self, input: &Tensor) -> Tensor {
        let mut output = Tensor::stale(input.height / self.stride[0], input.width / self.stride[1], input.channels);
        let [rows, columns] = self.size.map(|side| side / 2);
        let spare = (output.width.next_multiple_of(RUN) - output.width) * self.stride[1];
        let padded = input.padded([rows, columns, rows, columns + spare]);
        dispatch!(self.level, simd => convolve(simd, self, &padded, &mut output));
        output
    }
}

#[simd]
fn convolve<S: Simd>(simd: S, layer: &Depthwise, input: &Tensor, output: &mut Tensor) {
    match (layer.size[1], layer.stride[1]) {
        (3, 1) => convolve_runs::<S, 3, 1>(simd, layer, input, output),
        (3, 2) => convolve_runs::<S, 3, 2>(simd, layer, input, output),
        (7, 1) => convolve_runs::<S, 7, 1>(simd, layer, input, output),
        other => unreachable!("neither network has a kernel of width and stride {other:?}"),
    }
}

#[inline(always)]
fn convolve_runs<S: Simd, const WIDTH: usize, const STRIDE: usize>(
    simd: S,
    layer: &Depthwise,
    input: &Tensor,
    output: &mut Tensor,
) {
    let lanes = S::f32s::LEN;
    let channels = input.channels;
    let width = output.width;
    let values = &input[..];
    let kernel = &layer.kernel[..];
    for (y, row) in output.chunks_exact_mut(width * channels).enumerate() {
        for (run, pixels) in row.chunks_mut(RUN * channels).enumerate() {
            // The last vector overlaps the one before it if the channels do not divide evenly.
            for channel in (0..channels).step_by(lanes).map(|channel| channel.min(channels - lanes)) {
                let load = |values: &[f32], pixel: usize| {
                    let from = pixel * channels + channel;
                    S::f32s::from_slice(simd, &values[from..from + lanes])
                };
                let mut sums = [load(&layer.bias, 0); RUN];
                for down in 0..layer.size[0] {
                    let first = (y * layer.stride[0] + down) * input.width + run * RUN * STRIDE;
                    let weights: [S::f32s; WIDTH] = std::array::from_fn(|across| load(kernel, down * WIDTH + across));
                    let mut window = weights;
                    for (across, slot) in window.iter_mut().enumerate().skip(STRIDE) {
                        *slot = load(values, first + across - STRIDE);
                    }
                    for (at, sum) in sums.iter_mut().enumerate() {
                        for across in 0..WIDTH {
                            window[across] = match window.get(across + STRIDE) {
                                Some(loaded) => *loaded,
                                None => load(values, first + at * STRIDE + across),
                            };
                            *sum = window[across].mul_add(weights[across], *sum);
                        }
                    }
                }
                for (pixel, sum) in pixels.chunks_exact_mut(channels).zip(sums) {
                    sum.store_slice(&mut pixel[channel..][..lanes]);
                }
            }
        }
    }
}
