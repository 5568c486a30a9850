//! The background of a small area, and the ink on it.

use crate::{Picture, Rect};

/// Above the noise of lossy compression, and below the faintest text.
const FAINTEST_INK: u8 = 40;

/// An area's commonest brightness.
#[derive(Clone, Copy, Debug)]
pub struct Paper {
    /// From 0 to 255.
    pub brightness: u8,
    /// How far the strongest ink is from that.
    pub contrast: u8,
}

impl Paper {
    /// `None` if no part of the area is in the picture.
    pub fn of(picture: &Picture<'_>, area: Rect) -> Option<Self> {
        let grey = picture.grey(area.intersection(picture.area())?);
        let mut counts = [0_u32; 256];
        for value in grey.iter() {
            counts[usize::from(*value)] += 1;
        }
        let brightness = (0..=u8::MAX).max_by_key(|value| counts[usize::from(*value)])?;
        Some(Self { brightness, contrast: grey.iter().map(|value| value.abs_diff(brightness)).max()? })
    }

    /// Whether anything is drawn on it.
    pub fn has_ink(self) -> bool {
        self.contrast >= FAINTEST_INK
    }

    pub(crate) fn is_ink(self, brightness: u8) -> bool {
        brightness.abs_diff(self.brightness) >= (self.contrast / 2).max(FAINTEST_INK)
    }

    /// The share of an area that is at least half as strong as the strongest ink.
    pub fn ink_share(self, picture: &Picture<'_>, area: Rect) -> f32 {
        let pixels = area.rows().flat_map(|y| area.columns().map(move |x| picture.brightness(x, y)));
        pixels.filter(|value| self.is_ink(*value)).count() as f32 / (area.width * area.height).max(1) as f32
    }
}
