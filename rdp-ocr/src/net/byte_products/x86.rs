//! Products of bytes with AVX-512 VNNI or AVX2.

use std::arch::x86_64::*;

use fearless_simd::prelude::*;
use fearless_simd::x86::{Avx2, Avx512};
use fearless_simd::{Level, i32x8, i32x16, kernel};

use super::Block;

#[derive(Clone, Copy)]
pub(super) enum Instructions {
    Avx512(Avx512),
    Avx2(Avx2),
}

impl Instructions {
    pub fn of(level: Level) -> Option<Self> {
        level.as_avx512().map(Self::Avx512).or(level.as_avx2().map(Self::Avx2))
    }

    /// The sums in one vector.
    pub fn lanes(self) -> usize {
        match self {
            Self::Avx512(_) => 16,
            Self::Avx2(_) => 8,
        }
    }

    /// How many vectors of sums the registers hold for each pixel of a tile.
    pub fn most_vectors(self) -> usize {
        match self {
            Self::Avx512(_) => 3,
            Self::Avx2(_) => 2,
        }
    }

    pub fn multiply(self, block: &mut Block<'_>) {
        match (self, block.layer.vectors) {
            (Self::Avx512(simd), 1) => with_vnni::<1>(simd, block),
            (Self::Avx512(simd), 2) => with_vnni::<2>(simd, block),
            (Self::Avx512(simd), _) => with_vnni::<3>(simd, block),
            (Self::Avx2(simd), 1) => with_avx2::<1>(simd, block),
            (Self::Avx2(simd), _) => with_avx2::<2>(simd, block),
        }
    }
}

kernel!(
    fn with_vnni<const VECTORS: usize>(simd: Avx512, block: &mut Block<'_>) {
        block.quantize(simd, 255.0, |scaled| _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(scaled.into())).simd_into(simd));
        block.multiply::<_, 8, VECTORS>(simd, |sum: i32x16<_>, inputs, weights| {
            _mm512_dpbusd_epi32(sum.into(), inputs.into(), weights.into()).simd_into(simd)
        });
    }
);

kernel!(
    fn with_avx2<const VECTORS: usize>(simd: Avx2, block: &mut Block<'_>) {
        // Two products are added in 16 bits, which leaves seven for an input.
        block.quantize(simd, 127.0, |scaled| {
            let (low, high) = scaled.split();
            let words = _mm256_packs_epi32(_mm256_cvtps_epi32(low.into()), _mm256_cvtps_epi32(high.into()));
            let words = _mm256_permute4x64_epi64::<0b11_01_10_00>(words);
            _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words)).simd_into(simd)
        });
        block.multiply::<_, 4, VECTORS>(simd, |sum: i32x8<_>, inputs, weights| {
            let fours = _mm256_madd_epi16(_mm256_maddubs_epi16(inputs.into(), weights.into()), _mm256_set1_epi16(1));
            _mm256_add_epi32(sum.into(), fours).simd_into(simd)
        });
    }
);
