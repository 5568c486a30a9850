//! Decoding the picture files that callers give, as a viewer would show them.

use std::io::{Cursor, Error, ErrorKind};

use image::{DynamicImage, ImageDecoder as _, ImageFormat, ImageReader, ImageResult, Limits};

const MAX_DECODED_BYTES: u64 = 256 << 20;
/// The first byte of every marker. It may be repeated as padding.
const JPEG_MARKER_PREFIX: u8 = 0xff;
const JPEG_MARKER_BYTES: usize = 2;
const JPEG_START_OF_SCAN: u8 = 0xda;
const JPEG_END_OF_IMAGE: [u8; 2] = [JPEG_MARKER_PREFIX, 0xd9];

pub(crate) fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    limits
}

/// Decodes a PNG, JPEG or BMP file within a bound on memory, and turns it as its EXIF data says.
#[doc(hidden)]
pub fn decode_picture(file: &[u8]) -> ImageResult<DynamicImage> {
    let mut reader = ImageReader::new(Cursor::new(file)).with_guessed_format()?;
    if reader.format() == Some(ImageFormat::Jpeg) && is_cut_short(file) {
        return Err(Error::new(ErrorKind::UnexpectedEof, "the JPEG file is cut short").into());
    }
    reader.limits(limits());
    let mut decoder = reader.into_decoder()?;
    limits().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// The JPEG decoder fills in what is missing with grey, and reports no error.
fn is_cut_short(jpeg: &[u8]) -> bool {
    // The segments before the pixels are skipped, since a thumbnail among them has an end marker of its own.
    let mut rest = jpeg.get(JPEG_MARKER_BYTES..).unwrap_or_default();
    while let [JPEG_MARKER_PREFIX, marker, high, low, ..] = *rest
        && marker != JPEG_START_OF_SCAN
    {
        let is_padding = marker == JPEG_MARKER_PREFIX;
        let length = if is_padding { 1 } else { JPEG_MARKER_BYTES + usize::from(u16::from_be_bytes([high, low])) };
        rest = rest.get(length..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == JPEG_END_OF_IMAGE)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 64 by 32 pixels, with these bytes as its EXIF data.
    fn jpeg_with(exif: &[u8]) -> Vec<u8> {
        let mut plain = Cursor::new(Vec::new());
        let picture = image::GrayImage::from_fn(64, 32, |x, y| [(x * y * 37) as u8].into());
        picture.write_to(&mut plain, ImageFormat::Jpeg).unwrap();
        let length = (exif.len() as u16 + 8).to_be_bytes();
        [b"\xff\xd8\xff\xe1", &length[..], b"Exif\0\0", exif, &plain.get_ref()[2..]].concat()
    }

    #[test]
    fn a_jpeg_is_turned_as_its_exif_data_says() {
        let quarter_turn = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        let picture = decode_picture(&jpeg_with(quarter_turn)).unwrap();
        assert_eq!((picture.width(), picture.height()), (32, 64));
    }

    #[test]
    fn a_cut_jpeg_is_refused_although_its_thumbnail_is_whole() {
        let whole = jpeg_with(&jpeg_with(b""));
        assert_eq!(decode_picture(&[&whole[..], b"a trailer"].concat()).unwrap().width(), 64);
        let error = decode_picture(&whole[..whole.len() - 200]).unwrap_err();
        assert!(error.to_string().contains("cut short"), "{error}");
    }
}
