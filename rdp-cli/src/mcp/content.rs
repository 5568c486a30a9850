//! Results as texts and pictures, within the 1 MB that Claude Desktop takes for one.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use image::codecs::jpeg::JpegEncoder;
use rdp_automation::Redactor;
use rdp_automation::computer::Observation;
use rmcp::model::ContentBlock;

/// Escaping it as JSON seldom adds more than a half.
const MAX_TEXT_BYTES: usize = 100_000;
/// Base64 adds a third.
const MAX_PICTURE_BYTES: usize = 600_000;
const JPEG_QUALITIES: [u8; 4] = [85, 70, 50, 25];

pub fn text(mut text: String) -> ContentBlock {
    if text.len() > MAX_TEXT_BYTES {
        text.replace_range(text.floor_char_boundary(MAX_TEXT_BYTES).., "… (cut short: ask for less)");
    }
    ContentBlock::text(text)
}

/// A picture that is too large loses quality. It keeps its size, since a model points in its pixels.
pub fn picture(file: &[u8]) -> Option<ContentBlock> {
    let format = image::guess_format(file).ok()?;
    if !matches!(format, image::ImageFormat::Png | image::ImageFormat::Jpeg) {
        return None;
    }
    if file.len() <= MAX_PICTURE_BYTES {
        return Some(ContentBlock::image(BASE64_STANDARD.encode(file), format.to_mime_type()));
    }
    Some(match as_smaller_jpeg(file) {
        Some(jpeg) => ContentBlock::image(BASE64_STANDARD.encode(jpeg), "image/jpeg"),
        None => ContentBlock::text("The picture is too large to send. Ask for a smaller one, or for a part of it."),
    })
}

fn as_smaller_jpeg(file: &[u8]) -> Option<Vec<u8>> {
    let pixels = image::load_from_memory(file).ok()?.into_rgb8();
    JPEG_QUALITIES.into_iter().find_map(|quality| {
        let mut jpeg = Vec::new();
        pixels.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, quality)).ok()?;
        (jpeg.len() <= MAX_PICTURE_BYTES).then_some(jpeg)
    })
}

pub fn observation(seen: Observation, redactor: &Redactor) -> Vec<ContentBlock> {
    let size = seen
        .screenshot
        .as_ref()
        .map(|shot| format!(". The screenshot is {}x{}", shot.width, shot.height))
        .unwrap_or_default();
    let moving = if seen.settled { "" } else { ", and the screen is still changing" };
    let marks = seen.marks.iter().map(|mark| format!("\n{mark}"));
    let status = text(redactor.text(&format!("{}{size}{moving}.{}", seen.status, marks.collect::<String>())));
    [status].into_iter().chain(seen.screenshot.and_then(|shot| picture(&shot.data?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_photograph_is_sent_in_its_size_within_the_limit() {
        let grain = |x: u32, y: u32| ((x * 7919 + y * 104_729).wrapping_mul(2_654_435_761) >> 27) as u8;
        let photograph = image::RgbImage::from_fn(1280, 800, |x, y| [grain(x, y), grain(y, x), 90].into());
        let mut file = std::io::Cursor::new(Vec::new());
        photograph.write_to(&mut file, image::ImageFormat::Png).unwrap();
        assert!(file.get_ref().len() > 1_000_000);

        let sent = serde_json::to_value(picture(file.get_ref()).unwrap()).unwrap();
        let jpeg = BASE64_STANDARD.decode(sent["data"].as_str().unwrap()).unwrap();
        assert!(sent.to_string().len() < 850_000 && sent["mimeType"] == "image/jpeg");
        assert_eq!(image::load_from_memory(&jpeg).unwrap().width(), 1280);
    }
}
