//! The desktop's pixels: snapshots, what changed between them, and when they have settled.

mod changes;
pub mod encoding;
mod frame;
mod framebuffer;
mod history;
mod png_bands;
mod pointer;
mod settling;

pub use frame::Frame;
pub(crate) use frame::row_ranges;
pub use framebuffer::Framebuffer;
pub(crate) use framebuffer::Source;
#[cfg(test)]
pub(crate) use framebuffer::tests;
pub use history::Change;
pub use pointer::{Pointer, PointerImage, PointerShape};
pub(crate) use settling::Settling;
