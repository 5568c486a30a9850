//! PP-OCRv6's two networks, written out layer by layer.
//!
//! A general runtime makes a pass over memory for each of their 300 operators. Here a pixel's channels lie together,
//! a layer's bias, activation and shortcut are applied while its sums are in registers, and the products are of bytes
//! where the processor has instructions for that. Nothing depends on the thread or on what ran before, so the same
//! input always gives the same bits.

mod attention;
mod blocks;
#[cfg(target_arch = "x86_64")]
mod byte_products;
mod dense;
mod depthwise;
mod detector;
mod recognizer;
mod tensor;
mod weights;

pub(crate) use detector::DetectorNet;
pub(crate) use recognizer::RecognizerNet;
pub(crate) use tensor::{Tensor, release_spare_buffers};

use fearless_simd::Level;

/// The instructions that a network's weights are laid out for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arithmetic {
    level: Level,
    may_quantize: bool,
}

impl Arithmetic {
    pub fn new(may_quantize: bool) -> Self {
        Self { level: Level::new(), may_quantize }
    }
}

#[cfg(test)]
mod tests;
