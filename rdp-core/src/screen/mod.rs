//! The desktop's pixels: snapshots, what changed between them, and when they have settled.

mod changes;
mod frame;
mod framebuffer;
mod pointer;
mod settling;

pub use frame::Frame;
pub(crate) use frame::row_ranges;
#[cfg(test)]
pub(crate) use framebuffer::tests;
pub(crate) use framebuffer::{Framebuffer, Source};
pub use pointer::{Pointer, PointerImage, PointerShape};
pub(crate) use settling::Settling;
