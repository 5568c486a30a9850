//! The loops over a screenshot's pixels. They are here because this crate is optimised for speed, and `rdp-automation`
//! for size.

use image::RgbImage;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::imageops::FilterType;

pub use super::png_bands::{Bands, can_be_joined};
use crate::{Frame, Rect};

/// A part of a frame, without its transparency.
pub fn crop_to_rgb(frame: &Frame, region: Rect) -> RgbImage {
    let mut image = RgbImage::new(region.width, region.height);
    for (to, from) in image.chunks_exact_mut(region.width as usize * 3).zip(frame.rows(region)) {
        for (to, [r, g, b, _]) in to.as_chunks_mut().0.iter_mut().zip(from.as_chunks().0) {
            *to = [*r, *g, *b];
        }
    }
    image
}

/// The picture in another size, with its text kept sharp.
pub fn resized(image: &RgbImage, width: u32, height: u32) -> RgbImage {
    image::imageops::resize(image, width, height, FilterType::CatmullRom)
}

/// A JPEG file of this quality, or without one a PNG file.
pub fn encoded(image: &RgbImage, jpeg_quality: Option<u8>) -> image::ImageResult<Vec<u8>> {
    let mut file = Vec::new();
    match jpeg_quality {
        None => image.write_with_encoder(PngEncoder::new(&mut file))?,
        Some(quality) => image.write_with_encoder(JpegEncoder::new_with_quality(&mut file, quality))?,
    }
    Ok(file)
}
