//! Products of bytes with NEON's dot product, which ARM processors have had since version 8.2.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use fearless_simd::aarch64::Neon;
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x4, i32x4, kernel};

use super::Block;

/// One exists only on a processor that has the dot product. Without that, bytes are no faster than floats.
#[derive(Clone, Copy)]
pub(super) struct Instructions(Neon);

impl Instructions {
    pub fn of(level: Level) -> Option<Self> {
        level.as_neon().filter(|_| is_aarch64_feature_detected!("dotprod")).map(Self)
    }

    /// The sums in one vector.
    pub fn lanes(self) -> usize {
        4
    }

    /// How many vectors of sums the registers hold for each pixel of a tile.
    pub fn most_vectors(self) -> usize {
        4
    }

    pub fn multiply(self, block: &mut Block<'_>) {
        match block.layer.vectors {
            1 => with_dot_products::<1>(self.0, self, block),
            2 => with_dot_products::<2>(self.0, self, block),
            3 => with_dot_products::<3>(self.0, self, block),
            _ => with_dot_products::<4>(self.0, self, block),
        }
    }

    /// Adds to each lane of the sum the products of that lane's four inputs and four weights.
    #[inline(always)]
    #[allow(unsafe_code, reason = "the intrinsic for this instruction is not in stable Rust")]
    fn add_products(self, mut sum: int32x4_t, inputs: int32x4_t, weights: int32x4_t) -> int32x4_t {
        // SAFETY: `self` shows that the processor has the instruction, which touches only these registers.
        unsafe {
            asm!(
                ".arch_extension dotprod",
                "sdot {sum:v}.4s, {inputs:v}.16b, {weights:v}.16b",
                sum = inout(vreg) sum,
                inputs = in(vreg) inputs,
                weights = in(vreg) weights,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sum
    }
}

kernel!(
    fn with_dot_products<const VECTORS: usize>(simd: Neon, instructions: Instructions, block: &mut Block<'_>) {
        // Both factors are signed, which leaves seven bits for an input.
        block.quantize(simd, 127.0, |scaled| {
            let words = |(low, high): (f32x4<Neon>, f32x4<Neon>)| {
                vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(low.into())), vcvtnq_s32_f32(high.into()))
            };
            let (low, high) = scaled.split();
            let bytes = vqmovn_high_s16(vqmovn_s16(words(low.split())), words(high.split()));
            vreinterpretq_s32_s8(bytes).simd_into(simd)
        });
        block.multiply::<_, 4, VECTORS>(simd, |sum: i32x4<_>, inputs, weights| {
            instructions.add_products(sum.into(), inputs.into(), weights.into()).simd_into(simd)
        });
    }
);
