//! Layers in which every output sees every input: matrix products and ordinary convolutions.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::Arithmetic;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use super::byte_products::ByteWeights;
use super::tensor::{Aligned, Tensor};

/// Pixels that go through all the weights together. Their inputs stay in the nearest cache meanwhile.
pub(super) const BLOCK: usize = 32;
/// Inputs are padded to a multiple of this, the widest vector.
pub(super) const LANES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Activation {
    None,
    Relu,
    Gelu,
}

/// What happens to a layer's sums on their way out.
pub(super) struct Outlet<'a> {
    pub activation: Activation,
    pub channels: usize,
    /// Whether the results are added to what is there, which is a shortcut around the layer.
    pub accumulates: bool,
    pub values: &'a mut [f32],
}

enum Packed {
    /// For each panel of outputs, for each input, `vectors` vectors of weights.
    Floats { weights: Aligned<f32>, vectors: usize },
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    Bytes(ByteWeights),
}

/// The pixels that one output sees. Pairs are down, then across.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub size: [usize; 2],
    pub stride: [usize; 2],
    /// How far it begins before the output's own place.
    pub padding: [usize; 2],
    /// The step from one of its columns to the next.
    pub dilation: usize,
}

impl Kernel {
    /// Centred on its output, with a stride of 1.
    pub fn new(rows: usize, columns: usize) -> Self {
        Self { size: [rows, columns], stride: [1, 1], padding: [(rows - 1) / 2, (columns - 1) / 2], dilation: 1 }
    }

    pub fn strided(self, stride: [usize; 2]) -> Self {
        Self { stride, ..self }
    }

    pub fn dilated(self, dilation: usize) -> Self {
        Self { dilation, padding: [self.padding[0], self.padding[1] * dilation], ..self }
    }

    pub fn taps(self) -> usize {
        self.size[0] * self.size[1]
    }
}

pub(crate) struct Dense {
    level: Level,
    packed: Packed,
    bias: Aligned<f32>,
    inputs: usize,
    outputs: usize,
    activation: Activation,
    kernel: Kernel,
}

impl Dense {
    pub fn new(
        arithmetic: Arithmetic,
        inputs: usize,
        weight: impl Fn(usize, usize) -> f32,
        bias: &[f32],
        activation: Activation,
    ) -> Self {
        let level = arithmetic.level;
        let outputs = bias.len();
        let weight = |output, input| if output < outputs && input < inputs { weight(output, input) } else { 0.0 };
        let packed = Packed::new(arithmetic, inputs, outputs, weight);
        let bias = Aligned::from_fn(outputs + 3 * LANES, |at| bias.get(at).copied().unwrap_or(0.0));
        Self { level, packed, bias, inputs, outputs, activation, kernel: Kernel::new(1, 1) }
    }

    /// Makes it a convolution, whose inputs are numbered by row, column and channel.
    pub fn with_kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    pub fn strided(self, stride: [usize; 2]) -> Self {
        Self { kernel: self.kernel.strided(stride), ..self }
    }

    pub fn run(&self, input: &Tensor) -> Tensor {
        let [down, across] = self.kernel.stride;
        let mut output = Tensor::stale(input.height / down, input.width / across, self.outputs);
        self.run_into(input, &mut output, false);
        output
    }

    /// The input with the layer's results added.
    pub fn run_with_shortcut(&self, input: &Tensor) -> Tensor {
        let mut sum = input.copied();
        self.add_to(input, &mut sum);
        sum
    }

    /// Adds the layer's results to `sum`.
    pub fn add_to(&self, input: &Tensor, sum: &mut Tensor) {
        self.run_into(input, sum, true);
    }

    fn run_into(&self, input: &Tensor, output: &mut Tensor, accumulates: bool) {
        let length = self.inputs.next_multiple_of(LANES);
        let width = output.width;
        let needs_gathering = self.kernel.taps() > 1 || length != self.inputs;
        let mut gathered = needs_gathering.then(|| Tensor::zeros(1, BLOCK, length));
        let mut scratch = Tensor::stale(1, BLOCK, length / 4);
        for (block, values) in output.chunks_mut(BLOCK * self.outputs).enumerate() {
            let first = block * BLOCK;
            let count = values.len() / self.outputs;
            let rows = match &mut gathered {
                Some(gathered) => {
                    for (at, patch) in (first..first + count).zip(gathered.pixels_mut()) {
                        self.gather(input, at / width, at % width, patch);
                    }
                    &gathered[..count * length]
                }
                None => &input[first * length..][..count * length],
            };
            let outlet = Outlet { activation: self.activation, channels: self.outputs, accumulates, values };
            match &self.packed {
                Packed::Floats { weights, vectors } => {
                    dispatch!(self.level, simd => multiply(simd, self, rows, weights, *vectors, outlet));
                }
                #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
                Packed::Bytes(weights) => weights.multiply(rows, &self.bias, &mut scratch, outlet),
            }
        }
    }

    /// Lays the pixels under the kernel side by side, with zeros for those past the edge.
    #[inline]
    fn gather(&self, input: &Tensor, y: usize, x: usize, patch: &mut [f32]) {
        let Kernel { size: [_, columns], stride, padding, dilation } = self.kernel;
        let channels = input.channels;
        let left = (x * stride[1]).wrapping_sub(padding[1]);
        let is_one_piece = dilation == 1 && left < input.width && left + columns <= input.width;
        for (row, taps) in patch[..self.inputs].chunks_exact_mut(columns * channels).enumerate() {
            let y = (y * stride[0] + row).wrapping_sub(padding[0]);
            if y >= input.height {
                taps.fill(0.0);
            } else if is_one_piece {
                taps.copy_from_slice(&input[(y * input.width + left) * channels..][..columns * channels]);
            } else {
                for (column, tap) in taps.chunks_exact_mut(channels).enumerate() {
                    match left.wrapping_add(column * dilation) {
                        x if x < input.width => tap.copy_from_slice(input.pixel(y, x)),
                        _ => tap.fill(0.0),
                    }
                }
            }
        }
    }
}

impl Packed {
    fn new(arithmetic: Arithmetic, inputs: usize, outputs: usize, weight: impl Fn(usize, usize) -> f32) -> Self {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if let Some(weights) = ByteWeights::new(arithmetic, inputs, outputs, &weight) {
            return Self::Bytes(weights);
        }
        let lanes = dispatch!(arithmetic.level, simd => lanes(simd));
        let vectors = outputs.div_ceil(lanes).min(3);
        let panel = vectors * lanes;
        let packed = |at: usize| weight(at / (panel * inputs) * panel + at % panel, at / panel % inputs);
        Self::Floats { weights: Aligned::from_fn(outputs.next_multiple_of(panel) * inputs, packed), vectors }
    }
}

fn lanes<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}

#[simd]
fn multiply<S: Simd>(simd: S, layer: &Dense, rows: &[f32], weights: &[f32], vectors: usize, outlet: Outlet<'_>) {
    // As many sums as the registers hold: 32 of them with the widest vectors, and otherwise as few as 16.
    match (S::f32s::LEN, vectors) {
        (LANES, 1) => multiply_tiles::<S, 8, 1>(simd, layer, rows, weights, outlet),
        (LANES, 2) => multiply_tiles::<S, 8, 2>(simd, layer, rows, weights, outlet),
        (LANES, _) => multiply_tiles::<S, 8, 3>(simd, layer, rows, weights, outlet),
        (_, 1) => multiply_tiles::<S, 4, 1>(simd, layer, rows, weights, outlet),
        (_, 2) => multiply_tiles::<S, 4, 2>(simd, layer, rows, weights, outlet),
        _ => multiply_tiles::<S, 4, 3>(simd, layer, rows, weights, outlet),
    }
}

#[inline(always)]
fn multiply_tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    layer: &Dense,
    rows: &[f32],
    weights: &[f32],
    mut outlet: Outlet<'_>,
) {
    let lanes = S::f32s::LEN;
    let inputs = layer.inputs;
    let length = layer.inputs.next_multiple_of(LANES);
    let count = rows.len() / length;
    for (panel, weights) in weights.chunks_exact(inputs * VECTORS * lanes).enumerate() {
        let column = panel * VECTORS * lanes;
        let bias = load::<S, VECTORS>(simd, &layer.bias[column..]);
        for first in (0..count).step_by(ROWS) {
            let mut tile = [&rows[..inputs]; ROWS];
            for (at, row) in tile.iter_mut().enumerate() {
                *row = &rows[(first + at).min(count - 1) * length..][..inputs];
            }
            let mut sums = [bias; ROWS];
            for (input, weights) in (0..inputs).zip(weights.chunks_exact(VECTORS * lanes)) {
                let weights = load::<S, VECTORS>(simd, weights);
                for (sums, row) in sums.iter_mut().zip(tile) {
                    let value = S::f32s::splat(simd, row[input]);
                    for (sum, weight) in sums.iter_mut().zip(weights) {
                        *sum = weight.mul_add(value, *sum);
                    }
                }
            }
            for (row, sums) in (first..count).zip(sums) {
                outlet.put(simd, row, column, sums);
            }
        }
    }
}

#[inline(always)]
pub(super) fn load<S: Simd, const VECTORS: usize>(simd: S, values: &[f32]) -> [S::f32s; VECTORS] {
    let mut vectors = [S::f32s::splat(simd, 0.0); VECTORS];
    for (vector, values) in vectors.iter_mut().zip(values[..VECTORS * S::f32s::LEN].chunks_exact(S::f32s::LEN)) {
        *vector = S::f32s::from_slice(simd, values);
    }
    vectors
}

impl Outlet<'_> {
    #[inline(always)]
    pub fn put<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
        mut sums: [S::f32s; VECTORS],
    ) {
        let lanes = S::f32s::LEN;
        for sum in &mut sums {
            *sum = match self.activation {
                Activation::None => *sum,
                Activation::Relu => sum.max(0.0),
                Activation::Gelu => gelu(simd, *sum),
            };
        }
        let values = &mut self.values[row * self.channels..][..self.channels];
        for (at, sum) in sums.into_iter().enumerate() {
            let rest = values.get_mut(column + at * lanes..).unwrap_or_default();
            match (rest.get_mut(..lanes), self.accumulates) {
                (Some(whole), true) => (sum + S::f32s::from_slice(simd, whole)).store_slice(whole),
                (Some(whole), false) => sum.store_slice(whole),
                (None, true) => rest.iter_mut().zip(sum.as_slice()).for_each(|(value, sum)| *value += sum),
                (None, false) => rest.copy_from_slice(&sum.as_slice()[..rest.len()]),
            }
        }
    }
}

/// `x` times the normal distribution at `x`, to within 0.001: a least-squares polynomial that reaches 0 and 1 at ±4.
#[inline(always)]
fn gelu<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const ODD_TERMS: [f32; 7] =
        [2.4389106e-8, -1.6881226e-6, 4.991539e-5, -8.353539e-4, 8.89231e-3, -6.489567e-2, 0.39819723];
    let near = x.max(-4.0).min(4.0);
    let square = near * near;
    let mut sum = S::f32s::splat(simd, ODD_TERMS[0]);
    for term in &ODD_TERMS[1..] {
        sum = sum.mul_add(square, *term);
    }
    x * near.mul_add(sum, 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_arithmetic_gives_the_sums_of_the_products() {
        let wave = |at: usize| (at as f32 * 0.7).sin();
        for (inputs, outputs) in [(3, 5), (48, 3), (64, 7), (100, 11), (144, 70)] {
            let weight = |output: usize, input: usize| wave(31 * output + input * input);
            let bias = (0..outputs).map(wave).collect::<Vec<_>>();
            let mut pixels = Tensor::zeros(1, BLOCK + 5, inputs);
            pixels.iter_mut().enumerate().for_each(|(at, value)| *value = wave(3 * at));
            for arithmetic in Arithmetic::all_kinds() {
                let results = Dense::new(arithmetic, inputs, weight, &bias, Activation::None).run(&pixels);
                let tolerance = if arithmetic.may_quantize { 0.25 } else { 0.001 };
                for (pixel, results) in pixels.pixels().zip(results.pixels()) {
                    for (output, result) in results.iter().enumerate() {
                        let products = pixel.iter().enumerate().map(|(input, value)| value * weight(output, input));
                        let off = (result - bias[output] - products.sum::<f32>()).abs();
                        assert!(off < tolerance, "{arithmetic:?} is off by {off} with {inputs} inputs");
                    }
                }
            }
        }
    }
}
