//! The plain types that the library, its OCR and its agent share, and the geometry of anchors.

pub mod anchor;
mod geometry;
mod mouse;

pub use geometry::{Coordinate, Point, Rect};
pub use mouse::{Button, Direction};
