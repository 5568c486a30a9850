//! Borrowed pixels, and places in them.

use image::RgbImage;

use crate::{Error, Result};

const MAX_SIDE: u32 = 16_384;

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Area {
    /// The left edge.
    pub x: u32,
    /// The top edge.
    pub y: u32,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
}

impl Area {
    pub(crate) fn from_edges(left: u32, top: u32, right: u32, bottom: u32) -> Self {
        Self { x: left, y: top, width: right.saturating_sub(left), height: bottom.saturating_sub(top) }
    }

    pub(crate) fn right(self) -> u32 {
        self.x.saturating_add(self.width)
    }

    pub(crate) fn bottom(self) -> u32 {
        self.y.saturating_add(self.height)
    }
}

/// RGBA pixels, top row first. Alpha is ignored.
#[derive(Clone, Copy)]
pub struct Picture<'a> {
    pixels: &'a [[u8; 4]],
    width: u32,
    height: u32,
}

impl<'a> Picture<'a> {
    /// Fails unless there are four bytes for each pixel, and each side is 1 to 16,384 pixels.
    pub fn new(rgba: &'a [u8], width: u32, height: u32) -> Result<Self> {
        if !(1..=MAX_SIDE).contains(&width) || !(1..=MAX_SIDE).contains(&height) {
            return Err(Error::Picture(format!("it is {width}x{height}, and each side must be 1 to {MAX_SIDE}")));
        }
        if rgba.len() != width as usize * height as usize * 4 {
            return Err(Error::Picture(format!("{} bytes are not {width}x{height} RGBA pixels", rgba.len())));
        }
        Ok(Self { pixels: rgba.as_chunks().0, width, height })
    }

    /// The whole picture.
    pub fn area(&self) -> Area {
        Area { x: 0, y: 0, width: self.width, height: self.height }
    }

    pub(crate) fn check(&self, area: Area) -> Result<()> {
        if area.width == 0 || area.height == 0 || area.right() > self.width || area.bottom() > self.height {
            return Err(Error::Picture(format!("{area:?} is empty or not inside it")));
        }
        Ok(())
    }

    pub(crate) fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        let [red, green, blue, _] = self.pixels[y as usize * self.width as usize + x as usize];
        [red, green, blue]
    }

    pub(crate) fn crop(&self, area: Area) -> RgbImage {
        RgbImage::from_fn(area.width, area.height, |x, y| self.pixel(area.x + x, area.y + y).into())
    }
}
