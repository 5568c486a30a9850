//! Reading the text in an image file, without a session.

use std::io::Read as _;
use std::path::{Path, PathBuf};

use rdp_ocr::Picture;
use schemars::JsonSchema;
use serde::Serialize;

use super::pattern::whole_line;
use super::reading::read_in_all_scripts;
use crate::found::boxed;
use crate::ocr::models::{self, Pack, explain};
use crate::operation::Progress;
use crate::operation::prelude::*;
use crate::{Blob, Deadline, Error, Point, Rect, Seconds};

const MAX_FILE_BYTES: usize = 256 << 20;

/// Reads every line in a PNG, JPEG or BMP file, in reading order.
#[parameters]
pub struct ReadImage {
    /// The file.
    pub image: Option<PathBuf>,
    /// The file's bytes, instead of its path.
    pub data: Option<Blob>,
    /// Only the words whose middles are in this part of the picture.
    pub region: Option<Rect>,
    /// The recognizer to use, if not the one that the models were loaded with.
    pub pack: Option<Pack>,
    /// How long reading may take.
    #[default(Seconds::new(120))]
    pub timeout: Seconds,
}

impl LibraryOperation for ReadImage {
    const METADATA: Metadata =
        Metadata::new("ocr.read", Changes::Nothing, Screen::NotNeeded, Permission::Never).positional(&["image?"]);
    type Output = Vec<TextLine>;

    async fn run(self) -> Result<Self::Output> {
        read_image(self).await
    }
}

boxed! {
    /// A line of text in a picture.
    pub struct TextLine {
        /// What it says.
        text: String,
        /// From 0 to 1.
        confidence: f32,
        /// Its words.
        words: Vec<Word>,
    }
}

boxed! {
    /// A word in a picture.
    pub struct Word {
        /// What it says.
        text: String,
    }
}

/// Reads every line in an image file.
pub async fn read_image(options: ReadImage) -> Result<Vec<TextLine>> {
    let ReadImage { image, data, region, pack, timeout } = options;
    let pixels =
        rdp_core::run_blocking(move || decode_picture(image.as_deref(), data, MAX_FILE_BYTES).map(made_opaque)).await?;
    let region = rdp_core::checked_region(Rect::new(0, 0, pixels.width(), pixels.height()), region)?;
    let reader = models::reader(pack.map_or_else(|| models::pack_for(""), Pack::into)).await?;
    let read = move |cancel: &_| {
        let picture = Picture::new(&pixels, pixels.width(), pixels.height()).map_err(explain)?;
        let mut lines = reader.read(&picture, region, cancel).map_err(explain)?;
        rdp_ocr::settle_zeros(&picture, &mut lines);
        Ok(lines.iter().filter_map(|line| line.within(region)).collect())
    };
    let progress = Progress::until(Deadline::after(timeout));
    let lines = read_in_all_scripts("the picture to be read", &progress, read).await?;
    let described = lines.iter().map(|line| {
        let words = line.words().into_iter().map(|word| Word::new(word.area, word.text)).collect();
        TextLine::new(line.area, line.text(), whole_line(line).confidence, words)
    });
    Ok(described.collect())
}

/// The picture in a file or in bytes, whichever is given.
pub(crate) fn decode_picture(path: Option<&Path>, data: Option<Blob>, max_bytes: usize) -> Result<image::RgbaImage> {
    let file = match (path, data) {
        (None, Some(data)) => data,
        (Some(path), None) => {
            read_up_to(path, max_bytes as u64 + 1).map_err(|cause| Error::file("read", path, cause))?.into()
        }
        _ => return Err(Error::invalid("give either image or data")),
    };
    Error::check_limit("the size of the picture's file in bytes", file.len(), max_bytes)?;
    let picture = rdp_core::decode_picture(&file)
        .map_err(|cause| Error::invalid(format!("the picture is not a whole PNG, BMP or JPEG: {cause}")))?;
    Ok(picture.into_rgba8())
}

fn read_up_to(path: &Path, limit: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Puts the picture on white, or on black if what borders on its transparent parts is light, as white text is.
fn made_opaque(picture: image::RgbaImage) -> image::RgbaImage {
    const MID_GREY: i64 = 128;
    let mut lightness = 0;
    for pair in picture.as_chunks::<4>().0.windows(2) {
        let [red, green, blue, alpha] = pair[1].map(i64::from);
        let [.., previous_alpha] = pair[0].map(i64::from);
        let gained_opacity = (alpha - previous_alpha).max(0);
        lightness += gained_opacity * (red + green + blue - 3 * MID_GREY);
    }
    let shade = if lightness > 0 { 0 } else { 255 };
    let mut background =
        image::RgbaImage::from_pixel(picture.width(), picture.height(), [shade, shade, shade, 255].into());
    image::imageops::overlay(&mut background, &picture, 0, 0);
    background
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn light_and_dark_strokes_on_transparency_both_stay_visible() {
        for (ink, background) in [(255, 0), (0, 255)] {
            // The solid half has the other colour, and far more pixels than the strokes.
            let pixel = |x, _| match x {
                20.. => [background, background, background, 255].into(),
                _ => [ink, ink, ink, if x % 4 == 1 { 255 } else { 0 }].into(),
            };
            let picture = made_opaque(image::RgbaImage::from_fn(40, 4, pixel));
            assert_eq!([picture[(0, 0)][0], picture[(1, 0)][0]], [background, ink]);
        }
    }
}
