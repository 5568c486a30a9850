//! What the recognizer is shown of a run. `training/strips.py` cuts its strips in the same way.

use image::RgbaImage;
use image::imageops::{FilterType, resize};

use super::focus_frame;
use super::runs::Core;
use crate::net::Tensor;
use crate::picture::Window;
use crate::{Glyph, Line, Picture, Rect};

/// A strip's rows, and how many of them are above the baseline.
pub(super) const HEIGHT: usize = 20;
pub(super) const ASCENT: usize = 15;
/// Columns for each step of the recognizer's output.
pub(super) const STEP: usize = 2;
/// Small text is shown pixel for pixel, which keeps what ClearType's fringes tell. Larger text is reduced.
const LARGEST_CAPITAL: f32 = 11.5;
const REDUCED_CAPITAL: f32 = 10.0;
/// Columns before and after the run. A minus sign that the finder missed is still in them.
const MARGIN: usize = 8;
const FAINTEST_CONTRAST: i32 = 24;

/// Where a strip is in the picture.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    window: Window,
    /// The strip's columns.
    width: usize,
    /// The height of the capitals, in the strip's rows.
    capital: usize,
}

impl Placement {
    pub fn of(run: &Core) -> Self {
        let scale = if run.capital() <= LARGEST_CAPITAL { 1.0 } else { run.capital() / REDUCED_CAPITAL };
        let scaled = |length: usize| (length as f32 * scale).round() as u32;
        let width = (((run.right - run.left) as f32 / scale).ceil() as usize + 2 * MARGIN).next_multiple_of(STEP);
        let window = Window {
            left: run.left - scaled(MARGIN) as i32,
            top: run.row_above(ASCENT as f32 * scale),
            width: scaled(width),
            height: scaled(HEIGHT),
        };
        Self { window, width, capital: (run.capital() / scale).round() as usize }
    }

    pub fn overlaps(&self, area: Rect) -> bool {
        let Window { left, top, width, height } = self.window;
        let is_level = top < area.bottom() as i32 && (area.y as i32) < top + height as i32;
        is_level && left < area.right() as i32 && (area.x as i32) < left + width as i32
    }

    /// Stands for everything that the strip's reading depends on.
    pub fn key(&self, picture: &Picture<'_>) -> u128 {
        picture.hash_window(self.window, (self.width, self.capital))
    }

    /// A line of the window in the picture's coordinates, unless it lies outside the picture.
    pub fn in_picture(&self, line: &Line, picture: Rect) -> Option<Line> {
        let column = |x: u32| x.saturating_add_signed(self.window.left).min(picture.width);
        let row = |y: u32| y.saturating_add_signed(self.window.top).min(picture.height);
        let Rect { x, y, .. } = line.area;
        let area = Rect::from_edges(column(x), row(y), column(line.area.right()), row(line.area.bottom()));
        let moved = |glyph: &Glyph| Glyph { left: column(glyph.left), right: column(glyph.right), ..*glyph };
        (!area.is_empty()).then(|| Line { area, glyphs: line.glyphs.iter().map(moved).collect(), ..*line })
    }
}

pub(super) struct Strip {
    /// The background is near 0 and the ink near 1, whatever their colours.
    pub pixels: Tensor,
    /// The height of the capitals.
    pub capital: usize,
    /// The window's pixels for each of the strip's.
    pub scale: f32,
}

impl Strip {
    pub fn cut(picture: &Picture<'_>, Placement { window, width, capital }: Placement) -> Self {
        let cut = picture.cut(window).into_flattened();
        let mut image = RgbaImage::from_raw(window.width, window.height, cut).expect("the cut fills its window");
        focus_frame::take_out_sides(&mut image);
        if image.dimensions() != (width as u32, HEIGHT as u32) {
            image = resize(&image, width as u32, HEIGHT as u32, FilterType::Triangle);
        }
        let colours = image.as_chunks::<4>().0;

        // The rows further out may belong to other lines.
        let body_rows = colours.chunks_exact(width).take(ASCENT + 2).skip(ASCENT - capital - 1);
        let levels = Levels::of(body_rows.flat_map(|row| &row[MARGIN - 2..width + 2 - MARGIN]));
        let mut pixels = Tensor::stale(HEIGHT, width, 3);
        for (values, colour) in pixels.as_chunks_mut::<3>().0.iter_mut().zip(colours) {
            *values = std::array::from_fn(|at| {
                ((f32::from(colour[at]) - levels.background[at]) * levels.gain).clamp(-1.0, 1.0)
            });
        }
        Self { pixels, capital, scale: window.height as f32 / HEIGHT as f32 }
    }
}

struct Levels {
    /// The median of red, of green and of blue.
    background: [f32; 3],
    /// Negative for dark text on a light background.
    gain: f32,
}

impl Levels {
    fn of<'a>(colours: impl Iterator<Item = &'a [u8; 4]>) -> Self {
        let mut histograms = [[0u32; 256]; 3];
        for colour in colours {
            for (histogram, value) in histograms.iter_mut().zip(colour) {
                histogram[usize::from(*value)] += 1;
            }
        }
        let mut contrast = FAINTEST_CONTRAST;
        // The ink is on the side of the background, darker or lighter, that has the larger squared offsets.
        let mut lean = 0;
        let mut background = [0.0; 3];
        for (histogram, level) in histograms.iter().zip(&mut background) {
            let middle = median(histogram);
            for (value, count) in (0..).zip(histogram).filter(|(_, count)| **count > 0) {
                let offset: i32 = value - middle;
                contrast = contrast.max(offset.abs());
                lean += i64::from(offset * offset.abs()) * i64::from(*count);
            }
            *level = middle as f32;
        }
        Self { background, gain: if lean < 0 { -1.0 } else { 1.0 } / contrast as f32 }
    }
}

fn median(histogram: &[u32; 256]) -> i32 {
    let half = histogram.iter().sum::<u32>() / 2;
    let mut below = 0;
    let is_past_half = |count: &u32| {
        below += count;
        below > half
    };
    histogram.iter().position(is_past_half).unwrap_or(0) as i32
}
