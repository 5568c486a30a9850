//! A line's ink as a recognizer takes it: dark on light, with clean margins, at a set size.

use image::imageops::{FilterType, resize};
use image::{GrayImage, Luma};

use crate::external::ink::{Ink, Metrics};
use crate::net::Tensor;

/// Input columns for each step of the output.
const STEP: u32 = 8;
/// The least paper on either side of the ink, in the strip's pixels.
const MARGIN: f32 = 5.0;

/// One way of laying a line on a strip.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub height: u32,
    /// The height of a capital, in the strip's pixels.
    pub capital: f32,
    /// Above 1, the text is widened.
    pub stretch: f32,
    pub filter: FilterType,
}

pub(super) struct Strip {
    pub pixels: Tensor,
    /// The ink's column at which the strip starts, which is negative.
    pub origin: f32,
    /// How many of the ink's columns it covers.
    pub columns: f32,
}

impl Strip {
    pub fn new(ink: &Ink, view: View) -> Self {
        let (ink_width, ink_height) = ink.depths.dimensions();
        let Metrics { baseline, capital } = ink.metrics();
        let rows = ((capital * view.height as f32 / view.capital).round() as u32).max(ink_height);
        let above = ((rows as f32 - capital) * 0.48 + capital).round() as u32;
        let above = above.saturating_sub(baseline).min(rows - ink_height);
        let scale = view.height as f32 / rows as f32 * view.stretch;
        let width = ((ink_width as f32 * scale + 2.0 * MARGIN) as u32).next_multiple_of(STEP).max(2 * STEP);
        let columns = ((width as f32 / scale).round() as u32).max(ink_width);
        let before = (columns - ink_width) / 2;

        let depth = |x: u32, y: u32| {
            if ink.is_cluttered {
                // No shade is known to be the background, so the margin repeats the pixels at the ink's edges.
                let column = x.saturating_sub(before).min(ink_width - 1);
                let row = y.saturating_sub(above).min(ink_height - 1);
                ink.depths.get_pixel_checked(column, row)
            } else {
                ink.depths.get_pixel_checked(x.wrapping_sub(before), y.wrapping_sub(above))
            }
        };
        let framed = GrayImage::from_fn(columns, rows, |x, y| depth(x, y).copied().unwrap_or(Luma([0])));
        let scaled = resize(&framed, width, view.height, view.filter);
        let mut pixels = Tensor::stale(view.height as usize, width as usize, 3);
        for (pixel, depth) in pixels.as_chunks_mut().0.iter_mut().zip(scaled.iter()) {
            *pixel = [1.0 - f32::from(*depth) * (2.0 / 255.0); 3];
        }
        Self { pixels, origin: -(before as f32), columns: columns as f32 }
    }
}
