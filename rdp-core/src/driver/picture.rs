//! The pixels that updates are decoded into. Only IronRDP can write to its image, and it does so byte by byte, so the
//! pixels are our own until an update comes that only IronRDP can draw.

use ironrdp_graphics::image_processing::PixelFormat;
use ironrdp_pdu::geometry::{ExclusiveRectangle, InclusiveRectangle};
use ironrdp_session::image::DecodedImage;
use ironrdp_session::{ActiveStage, SessionResult};

use crate::Rect;
use crate::screen::{Source, row_ranges};

pub(super) struct Picture {
    /// Empty for as long as the pixels are our own.
    pub image: DecodedImage,
    own: Option<OwnPixels>,
}

pub(super) struct OwnPixels {
    rgba: Vec<u8>,
    width: u16,
    height: u16,
    is_blank: bool,
}

pub(super) fn rect_of(&InclusiveRectangle { left, top, right, bottom }: &InclusiveRectangle) -> Rect {
    Rect::from_edges(left.into(), top.into(), u32::from(right) + 1, u32::from(bottom) + 1)
}

impl Picture {
    pub fn new(width: u16, height: u16) -> Self {
        let rgba = vec![0; usize::from(width) * usize::from(height) * 4];
        let own = Some(OwnPixels { rgba, width, height, is_blank: true });
        Self { image: DecodedImage::new(PixelFormat::RgbA32, 0, 0), own }
    }

    pub fn source(&self) -> Source<'_> {
        let (pixels, width, height) = match &self.own {
            Some(own) => (own.rgba.as_slice(), own.width, own.height),
            None => (self.image.data(), self.image.width(), self.image.height()),
        };
        Source { pixels, stored_width: width.into(), bounds: Rect::new(0, 0, width.into(), height.into()) }
    }

    pub fn own_mut(&mut self) -> Option<&mut OwnPixels> {
        self.own.as_mut()
    }

    /// Moves the pixels into IronRDP's image for good. Those that are unpainted stay so.
    pub fn hand_over(&mut self, stage: &mut ActiveStage) -> SessionResult<()> {
        let Some(OwnPixels { rgba, width, height, is_blank }) = self.own.take() else { return Ok(()) };
        let whole = ExclusiveRectangle { left: 0, top: 0, right: width, bottom: height };
        let painted = (!is_blank).then_some((whole, rgba));
        self.image = DecodedImage::new(PixelFormat::RgbA32, width, height);
        stage.composite_rgba32(&mut self.image, painted).map(drop)
    }
}

impl OwnPixels {
    pub fn holds(&self, place: &InclusiveRectangle) -> bool {
        (place.left..self.width).contains(&place.right) && (place.top..self.height).contains(&place.bottom)
    }

    /// Paints a region that it holds, from rows that may be longer.
    pub fn paint<'a>(&mut self, region: Rect, rgb_rows: impl Iterator<Item = &'a [u8]>) {
        self.is_blank = false;
        for (row, rgb) in row_ranges(self.width.into(), region).zip(rgb_rows) {
            for (to, [red, green, blue]) in self.rgba[row].as_chunks_mut().0.iter_mut().zip(rgb.as_chunks().0) {
                *to = [*red, *green, *blue, 0xff];
            }
        }
    }
}
