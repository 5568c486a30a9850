//! Dense layers in bytes, of which one instruction multiplies two to four times as many as of floats.
//!
//! Each output's weights get a scale of their own when the model is loaded. Each pixel's inputs get theirs as they
//! arrive, so nothing is calibrated on sample screens.

#[cfg_attr(target_arch = "aarch64", path = "arm.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
mod processor;

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16, i32x4};

use self::processor::Instructions;
use super::Arithmetic;
use super::dense::{BLOCK, LANES, Outlet, load};
use super::tensor::Aligned;

/// With fewer inputs, converting them costs more than it saves.
const MIN_INPUTS: usize = 48;

pub(super) struct ByteWeights {
    instructions: Instructions,
    /// For each panel of outputs, for each four inputs, `vectors` vectors of four weights to a lane.
    quads: Aligned<i32>,
    vectors: usize,
    length: usize,
    scales: Aligned<f32>,
    /// The sum of each output's weights, for the offset that makes the inputs unsigned.
    totals: Aligned<f32>,
}

/// One block of pixels on its way through a layer.
struct Block<'a> {
    layer: &'a ByteWeights,
    rows: &'a [f32],
    /// Holds the inputs meanwhile, four bytes in the bits of each float.
    bytes: &'a mut [f32],
    bias: &'a [f32],
    outlet: Outlet<'a>,
    /// For each pixel, its inputs are `lowest + step * byte`.
    ranges: [(f32, f32); BLOCK],
}

impl ByteWeights {
    pub fn new(
        arithmetic: Arithmetic,
        inputs: usize,
        outputs: usize,
        weight: &impl Fn(usize, usize) -> f32,
    ) -> Option<Self> {
        let is_wanted = arithmetic.may_quantize && inputs >= MIN_INPUTS;
        let instructions = Instructions::of(arithmetic.level).filter(|_| is_wanted)?;
        let lanes = instructions.lanes();
        let vectors = outputs.div_ceil(lanes).min(instructions.most_vectors());
        let length = inputs.next_multiple_of(LANES);
        let panel = vectors * lanes;
        let padded = outputs.next_multiple_of(panel);
        let largest = |output| (0..inputs).map(|input| weight(output, input).abs()).fold(1e-20, f32::max);
        let scales = Aligned::from_fn(padded, |output| largest(output) / 127.0);
        let bytes = (0..padded * length)
            .map(|at| (weight(at / length, at % length) / scales[at / length]).round_ties_even() as i8);
        let bytes = bytes.collect::<Vec<_>>();
        let total = |output: usize| bytes[output * length..][..length].iter().map(|byte| i32::from(*byte)).sum::<i32>();
        let totals = Aligned::from_fn(padded, |output| total(output) as f32 * scales[output]);
        let quads = Aligned::from_fn(padded * length / 4, |at| {
            let output = at / (panel * length / 4) * panel + at % panel;
            let quad = at / panel % (length / 4);
            i32::from_le_bytes(std::array::from_fn(|at| bytes[output * length + 4 * quad + at].cast_unsigned()))
        });
        Some(Self { instructions, quads, vectors, length, scales, totals })
    }

    pub fn multiply<'a>(&'a self, rows: &'a [f32], bias: &'a [f32], scratch: &'a mut [f32], outlet: Outlet<'a>) {
        let block = &mut Block { layer: self, rows, bytes: scratch, bias, outlet, ranges: [(0.0, 0.0); BLOCK] };
        self.instructions.multiply(block);
    }
}

impl Block<'_> {
    #[inline(always)]
    fn quantize<S: Simd>(&mut self, simd: S, top: f32, to_bytes: impl Fn(f32x16<S>) -> i32x4<S>) {
        let rows = self.rows.chunks_exact(self.layer.length);
        for (row, range) in rows.clone().zip(&mut self.ranges) {
            let mut lowest = f32x16::splat(simd, 0.0);
            let mut highest = f32x16::splat(simd, 1e-10);
            for values in row.as_chunks().0 {
                let values = f32x16::load_array_ref(simd, values);
                lowest = lowest.min(values);
                highest = highest.max(values);
            }
            let lowest = lowest.reduce_min();
            let highest = highest.reduce_max();
            *range = (lowest, (highest - lowest) * (1.0 / top));
        }
        for ((row, bytes), (lowest, step)) in
            rows.zip(self.bytes.chunks_exact_mut(self.layer.length / 4)).zip(self.ranges)
        {
            let scale = 1.0 / step;
            for (values, bytes) in row.as_chunks().0.iter().zip(bytes.as_chunks_mut().0) {
                let scaled = f32x16::load_array_ref(simd, values).mul_add(scale, -lowest * scale);
                to_bytes(scaled).bitcast::<f32x4<S>>().store_array(bytes);
            }
        }
    }

    /// `add_products` adds to each lane of a sum the products of that lane's four inputs and four weights.
    #[inline(always)]
    fn multiply<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        add_products: impl Fn(S::i32s, S::i32s, S::i32s) -> S::i32s,
    ) {
        let layer = self.layer;
        let lanes = S::f32s::LEN;
        let bytes = &*self.bytes;
        let quads = layer.length / 4;
        let ranges = &self.ranges[..self.rows.len() / layer.length];
        for (panel, weights) in layer.quads.chunks_exact(quads * VECTORS * lanes).enumerate() {
            let column = panel * VECTORS * lanes;
            for first in (0..ranges.len()).step_by(ROWS) {
                let mut tile = [&bytes[..quads]; ROWS];
                for (at, row) in tile.iter_mut().enumerate() {
                    *row = &bytes[(first + at) * quads..][..quads];
                }
                let mut sums = [[S::i32s::splat(simd, 0); VECTORS]; ROWS];
                for (quad, weights) in (0..quads).zip(weights.chunks_exact(VECTORS * lanes)) {
                    for (sums, row) in sums.iter_mut().zip(tile) {
                        let inputs = S::i32s::splat(simd, row[quad].to_bits().cast_signed());
                        for (sum, weights) in sums.iter_mut().zip(weights.chunks_exact(lanes)) {
                            *sum = add_products(*sum, inputs, S::i32s::from_slice(simd, weights));
                        }
                    }
                }
                let scales = load::<S, VECTORS>(simd, &layer.scales[column..]);
                let totals = load::<S, VECTORS>(simd, &layer.totals[column..]);
                let bias = load::<S, VECTORS>(simd, &self.bias[column..]);
                for ((row, (lowest, step)), sums) in (first..).zip(&ranges[first..]).zip(sums) {
                    let mut results = bias;
                    for at in 0..VECTORS {
                        let offset = totals[at].mul_add(*lowest, bias[at]);
                        results[at] = sums[at].to_float::<S::f32s>().mul_add(scales[at] * *step, offset);
                    }
                    self.outlet.put(simd, row, column, results);
                }
            }
        }
    }
}
