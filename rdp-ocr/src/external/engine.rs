//! What an external engine supplies. Tiling, exact boxes, reuse and word positions are the same for all of them.

use super::ink::Ink;
use crate::{Cancel, Picture, Rect, Result};

pub(crate) trait Detector: Send + Sync {
    /// The width and height of the largest window that it is to be shown.
    fn window(&self) -> (u32, u32);

    /// For each pixel of the window, row by row, the logit of its being text.
    fn mark(&self, picture: &Picture<'_>, window: Rect) -> Result<Vec<f32>>;
}

pub(crate) trait Recognizer: Send + Sync {
    fn can_read(&self, character: char) -> bool;

    /// The characters of one line, from left to right.
    fn read(&self, ink: &Ink, cancel: &Cancel) -> Result<Vec<Mark>>;
}

/// A character as a recognizer gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub character: char,
    /// Roughly its middle, in the ink's columns.
    pub centre: f32,
    pub confidence: f32,
}
