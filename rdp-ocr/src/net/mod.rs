//! The layers that both the built-in networks and PP-OCR's are made of.
//!
//! A pixel's channels lie together. A layer's bias, activation and shortcut are applied while its sums are in
//! registers, and the products are of bytes where the processor has instructions for that. Nothing depends on the
//! thread or on what ran before, so the same input always gives the same bits.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod byte_products;
mod dense;
mod tensor;
mod weights;

pub(crate) use dense::{Activation, Dense, Kernel};
pub(crate) use tensor::{Aligned, Tensor, release_spare_buffers};
pub(crate) use weights::Weights;

use fearless_simd::Level;

/// The instructions that a network's weights are laid out for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arithmetic {
    pub level: Level,
    pub may_quantize: bool,
}

impl Arithmetic {
    pub fn new(may_quantize: bool) -> Self {
        let level = Level::new();
        // Benchmarks show with this what a processor without AVX-512 gives.
        #[cfg(target_arch = "x86_64")]
        let level = match level.as_avx2() {
            Some(avx2) if std::env::var_os("RDP_OCR_AVX2_ONLY").is_some() => Level::Avx2(avx2),
            _ => level,
        };
        Self { level, may_quantize }
    }

    /// Every kind that this processor has.
    #[cfg(test)]
    pub fn all_kinds() -> Vec<Self> {
        let levels = [Level::new(), Level::baseline()].into_iter();
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(Level::new().as_avx2().map(Level::Avx2));
        levels.flat_map(|level| [false, true].map(|may_quantize| Self { level, may_quantize })).collect()
    }
}
