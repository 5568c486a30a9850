//! The mouse pointer, which RDP sends apart from the picture.

use std::sync::Arc;

use crate::Point;

/// Where the pointer is and what it looks like.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Pointer {
    /// Where this session last put it, or the server last moved it. `None` until either has.
    pub position: Option<Point>,
    /// Its look.
    pub shape: PointerShape,
}

/// The look of the pointer.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum PointerShape {
    /// The client's ordinary arrow; the server sends no picture for it.
    #[default]
    Default,
    /// Not shown.
    Hidden,
    /// A picture from the server.
    Image(Arc<PointerImage>),
}

/// A pointer's picture.
#[derive(Debug)]
#[non_exhaustive]
pub struct PointerImage {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// The pixel of the picture that points.
    pub hotspot: Point,
    /// RGBA, top row first, not premultiplied.
    pub pixels: Vec<u8>,
}
