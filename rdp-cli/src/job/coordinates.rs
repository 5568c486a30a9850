//! The coordinates that a model points in, and the screenshot that makes them true.

use rdp_automation::computer::Act;
use rdp_automation::screenshot::Screenshot;
use rdp_automation::{Point, Rect};
use serde::Deserialize;

use crate::failure::{Failure, Result};

/// Qwen2.5-VL sees squares of this many pixels. Its server resizes any picture that is not made of whole ones.
const PATCH: u32 = 28;
/// Ollama enlarges a picture of fewer patches than the first, and its older versions shrink one of more than the second.
const FEWEST_PATCHES: u32 = 1024;
const MOST_PATCHES: u32 = 1280;
const THOUSAND: f64 = 1000.0;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coordinates {
    /// The screenshot's pixels.
    Pixels,
    /// The same, for a model that points in the picture as its server has resized it.
    Patches,
    /// From 0 to 1000 along each side.
    Thousandths,
}

impl Coordinates {
    pub fn of_model(name: &str) -> Self {
        let letters = name.to_lowercase().replace(['.', '-', '_'], "");
        if letters.contains("qwen25vl") {
            Self::Patches
        } else if letters.contains("qwen2vl") || letters.contains("qwen3") {
            Self::Thousandths
        } else {
            Self::Pixels
        }
    }

    /// A model of patches costs as much with a small screenshot as with a large one.
    pub fn usual_scale(self) -> f64 {
        if self == Self::Patches { 1.0 } else { 0.75 }
    }

    /// A grid is labelled in pixels.
    pub fn usual_grid(self) -> u32 {
        if self == Self::Thousandths { 0 } else { 50 }
    }

    /// The settings for screenshots of this desktop.
    pub fn view(self, view: &Act, desktop: Rect) -> Act {
        if self != Self::Patches {
            return view.clone();
        }
        let rows_for = |columns: u32| (columns * desktop.height).div_ceil(desktop.width);
        let columns = (1..=MOST_PATCHES).take_while(|columns| columns * rows_for(*columns) <= MOST_PATCHES).last();
        view.clone().max_width(view.max_width.min(PATCH * columns.unwrap_or(1)))
    }

    /// The screenshot's file, with as much black at its right and bottom as keeps any server from resizing it.
    pub fn padded(self, shot: &Screenshot) -> Result<Vec<u8>> {
        let file = shot.data.as_ref().map(|file| file.to_vec()).unwrap_or_default();
        let (width, height) = self.padded_size(shot.width, shot.height);
        if (width, height) == (shot.width, shot.height) {
            return Ok(file);
        }
        let broken = |cause: image::ImageError| Failure::new("internal_error", cause.to_string());
        let mut padded = image::RgbImage::new(width, height);
        image::imageops::replace(&mut padded, &image::load_from_memory(&file).map_err(broken)?.into_rgb8(), 0, 0);
        let mut file = std::io::Cursor::new(Vec::new());
        padded.write_to(&mut file, image::ImageFormat::Png).map_err(broken)?;
        Ok(file.into_inner())
    }

    fn padded_size(self, width: u32, height: u32) -> (u32, u32) {
        if self != Self::Patches {
            return (width, height);
        }
        let columns = width.div_ceil(PATCH);
        let rows = height.div_ceil(PATCH).max(FEWEST_PATCHES.div_ceil(columns));
        (PATCH * columns, PATCH * rows)
    }

    /// What the model is told about a screenshot of this size.
    pub fn explanation(self, width: u32, height: u32) -> String {
        match self {
            Self::Thousandths => "Points of the screenshot go from 0 to 1000 along each side.".to_owned(),
            _ => format!("The screenshot is {width}x{height}."),
        }
    }

    /// A pixel of a screenshot of this size, as the model would name it.
    pub fn of_pixel(self, pixel: Point, width: u32, height: u32) -> Point {
        let share = |at: i32, side: u32| (THOUSAND * (f64::from(at) + 0.5) / f64::from(side)) as i32;
        match self {
            Self::Thousandths => Point { x: share(pixel.x, width), y: share(pixel.y, height) },
            _ => pixel,
        }
    }

    /// The screenshot's pixel along a side of this length. A point outside stays outside, and is refused later.
    pub fn to_pixel(self, given: f64, side: u32) -> Result<f64> {
        match self {
            Self::Thousandths if !(0.0..=THOUSAND).contains(&given) => {
                Err(Failure::invalid(format!("{given} is not from 0 to 1000")))
            }
            Self::Thousandths => Ok(((given + 0.5) * f64::from(side) / THOUSAND).floor().min(f64::from(side - 1))),
            _ => Ok(given),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_known_by_each_server_s_name_for_it() {
        use Coordinates::*;
        for (name, wanted) in [
            ("qwen2.5vl:7b", Patches),
            ("Qwen/Qwen2.5-VL-7B-Instruct", Patches),
            ("qwen3-vl:8b", Thousandths),
            ("unsloth/Qwen3.5-9B-GGUF", Thousandths),
            ("gpt-5", Pixels),
        ] {
            assert_eq!(Coordinates::of_model(name), wanted, "{name}");
        }
    }

    #[test]
    fn no_desktop_gives_a_picture_that_a_server_would_resize() {
        for (width, height) in [(640, 480), (1280, 800), (1366, 768), (1920, 1080), (3840, 1080), (1080, 1920)] {
            for scale in [0.3, 0.75, 1.0] {
                let view = Coordinates::Patches.view(&Act::default().max_width(1920), Rect::new(0, 0, width, height));
                let factor = f64::min(scale, f64::from(view.max_width) / f64::from(width));
                let [shown_width, shown_height] = [width, height].map(|side| (f64::from(side) * factor).round() as u32);
                let (width, height) = Coordinates::Patches.padded_size(shown_width, shown_height);
                assert!(width % PATCH == 0 && height % PATCH == 0 && width >= shown_width && height >= shown_height);
                assert!(
                    (FEWEST_PATCHES..=MOST_PATCHES).contains(&(width * height / PATCH / PATCH)),
                    "{width}x{height}"
                );
            }
        }
    }
}
