//! Dense layers in 8 bits with AVX-512 VNNI, which multiplies four bytes in the time of one float.
//!
//! Each output's weights get a scale of their own when the model is loaded. Each pixel's inputs get theirs as they
//! arrive, so nothing is calibrated on sample screens.

use std::arch::x86_64::{_mm512_cvtepi32_epi8, _mm512_cvtps_epi32, _mm512_dpbusd_epi32};

use fearless_simd::prelude::*;
use fearless_simd::x86::Avx512;
use fearless_simd::{f32x4, f32x16, i32x4, i32x16, kernel};

use super::Arithmetic;
use super::dense::{BLOCK, LANES, Outlet, load};
use super::tensor::Aligned;

/// With fewer inputs, converting them costs more than it saves.
const MIN_INPUTS: usize = 48;
const ROWS: usize = 8;

pub(super) struct ByteWeights {
    simd: Avx512,
    /// For each panel of outputs, for each four inputs, `vectors` vectors of four weights to a lane.
    quads: Aligned<i32>,
    vectors: usize,
    length: usize,
    scales: Aligned<f32>,
    /// The sum of each output's weights, for the offset that makes the inputs unsigned.
    totals: Aligned<f32>,
}

/// A pixel's inputs are `lowest + step * byte`.
#[derive(Clone, Copy, Default)]
struct Range {
    lowest: f32,
    step: f32,
}

impl ByteWeights {
    pub fn new(
        arithmetic: Arithmetic,
        inputs: usize,
        outputs: usize,
        weight: &impl Fn(usize, usize) -> f32,
    ) -> Option<Self> {
        let simd = arithmetic.level.as_avx512().filter(|_| arithmetic.may_quantize && inputs >= MIN_INPUTS)?;
        let (vectors, length) = (outputs.div_ceil(LANES).min(3), inputs.next_multiple_of(LANES));
        let panel = vectors * LANES;
        let padded = outputs.next_multiple_of(panel);
        let weights_of = |output| (0..inputs).map(move |input| weight(output, input));
        let scales =
            Aligned::from_fn(padded, |output| weights_of(output).fold(1e-20, |most, w| w.abs().max(most)) / 127.0);
        let byte = |output: usize, input| (weight(output, input) / scales[output]).round_ties_even() as i8;
        let totals = Aligned::from_fn(padded, |output| {
            (0..inputs).map(|input| i32::from(byte(output, input))).sum::<i32>() as f32 * scales[output]
        });
        let quads = Aligned::from_fn(padded * length / 4, |at| {
            let (output, quad) = (at / (panel * length / 4) * panel + at % panel, at / panel % (length / 4));
            i32::from_le_bytes(std::array::from_fn(|at| byte(output, 4 * quad + at).cast_unsigned()))
        });
        Some(Self { simd, quads, vectors, length, scales, totals })
    }

    /// `scratch` holds the inputs meanwhile, four bytes in the bits of each float.
    pub fn multiply(&self, rows: &[f32], bias: &[f32], scratch: &mut [f32], outlet: Outlet<'_>) {
        let mut ranges = [Range::default(); BLOCK];
        let ranges = &mut ranges[..rows.len() / self.length];
        quantize(self.simd, rows, self.length, scratch, ranges);
        match self.vectors {
            1 => multiply_tiles::<1>(self.simd, self, scratch, ranges, bias, outlet),
            2 => multiply_tiles::<2>(self.simd, self, scratch, ranges, bias, outlet),
            _ => multiply_tiles::<3>(self.simd, self, scratch, ranges, bias, outlet),
        }
    }
}

kernel!(
    fn quantize(simd: Avx512, rows: &[f32], length: usize, bytes: &mut [f32], ranges: &mut [Range]) {
        for (row, range) in rows.chunks_exact(length).zip(&mut *ranges) {
            let (mut lowest, mut highest) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1e-10));
            for values in row.as_chunks().0 {
                let values = f32x16::load_array_ref(simd, values);
                (lowest, highest) = (lowest.min(values), highest.max(values));
            }
            let (lowest, highest) = (lowest.reduce_min(), highest.reduce_max());
            *range = Range { lowest, step: (highest - lowest) * (1.0 / 255.0) };
        }
        for ((row, bytes), range) in rows.chunks_exact(length).zip(bytes.chunks_exact_mut(length / 4)).zip(ranges) {
            let scale = 1.0 / range.step;
            for (values, bytes) in row.as_chunks().0.iter().zip(bytes.as_chunks_mut().0) {
                let scaled = f32x16::load_array_ref(simd, values).mul_add(scale, -range.lowest * scale);
                let packed: i32x4<_> = _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(scaled.into())).simd_into(simd);
                packed.bitcast::<f32x4<_>>().store_array(bytes);
            }
        }
    }
);

kernel!(
    fn multiply_tiles<const VECTORS: usize>(
        simd: Avx512,
        layer: &ByteWeights,
        bytes: &[f32],
        ranges: &[Range],
        bias: &[f32],
        outlet: Outlet<'_>,
    ) {
        let (mut outlet, quads) = (outlet, layer.length / 4);
        for (panel, weights) in layer.quads.chunks_exact(quads * VECTORS * LANES).enumerate() {
            let column = panel * VECTORS * LANES;
            let weights = &weights.as_chunks::<LANES>().0.as_chunks::<VECTORS>().0[..quads];
            for first in (0..ranges.len()).step_by(ROWS) {
                let mut tile = [&bytes[..quads]; ROWS];
                for (at, row) in tile.iter_mut().enumerate() {
                    *row = &bytes[(first + at) * quads..][..quads];
                }
                let mut sums = [[i32x16::splat(simd, 0); VECTORS]; ROWS];
                for (quad, weights) in (0..quads).zip(weights) {
                    for (sums, row) in sums.iter_mut().zip(tile) {
                        let four = i32x16::splat(simd, row[quad].to_bits().cast_signed());
                        for (sum, weights) in sums.iter_mut().zip(weights) {
                            let weights = i32x16::load_array_ref(simd, weights);
                            *sum = _mm512_dpbusd_epi32((*sum).into(), four.into(), weights.into()).simd_into(simd);
                        }
                    }
                }
                let scales = load::<Avx512, VECTORS>(simd, &layer.scales[column..]);
                let totals = load::<Avx512, VECTORS>(simd, &layer.totals[column..]);
                let bias = load::<Avx512, VECTORS>(simd, &bias[column..]);
                for ((row, range), sums) in (first..).zip(&ranges[first..]).zip(sums) {
                    let mut results = bias;
                    for at in 0..VECTORS {
                        let offset = totals[at].mul_add(range.lowest, bias[at]);
                        results[at] = sums[at].to_float::<f32x16<_>>().mul_add(scales[at] * range.step, offset);
                    }
                    outlet.put(simd, row, column, results);
                }
            }
        }
    }
);
