//! Telling text from its background.

use std::ops::Range;

use image::GrayImage;
use image::imageops::crop_imm;

use super::clutter::without_bands;
use crate::{Picture, Rect};

/// The depth from which a pixel counts as inked.
const INKED: u8 = 70;
/// The depth from which it may be ink of a paler colour.
const PALE: u8 = 40;

/// A background, and the ink on it.
#[derive(Clone, Copy)]
pub(crate) struct Paper {
    background: u8,
    /// From the background to the strongest ink.
    pub contrast: i32,
}

impl Paper {
    /// The background is the commonest brightness in and around the text. `None` if next to nothing differs from it.
    pub fn under(picture: &Picture<'_>, text: Rect, bounds: Rect) -> Option<Self> {
        const SHADING: usize = 12;
        const FAINTEST: i32 = 10;
        let count = |area: Rect| {
            let mut counts = [0u32; 256];
            for value in picture.grey(area).iter() {
                counts[usize::from(*value)] += 1;
            }
            counts
        };
        let margin = 1 + text.height / 8;
        let inside = count(text);
        let all = count(text.grown_by(margin, margin).clipped_to(bounds));
        // Bold text covers more than half of its own box, so the margin counts for more.
        let weights: [u32; 256] = std::array::from_fn(|value| 2 * all[value] - inside[value]);
        let near = |value: usize| value.saturating_sub(SHADING)..(value + SHADING + 1).min(256);
        let broad = (0..256).max_by_key(|value| weights[near(*value)].iter().sum::<u32>())?;
        let background = near(broad).max_by_key(|value| weights[*value])? as i32;

        let offsets =
            (0..256).zip(inside).filter(|(_, count)| *count > 0).map(|(value, count)| (value - background, count));
        // The ink is on the side of the background, darker or lighter, that has the larger squared offsets.
        let lean =
            offsets.clone().map(|(offset, count)| i64::from(offset * offset.abs()) * i64::from(count)).sum::<i64>();
        let offsets = offsets.map(|(offset, _)| offset);
        let contrast = if lean < 0 { offsets.min() } else { offsets.max() }?;
        (contrast.abs() >= FAINTEST).then_some(Self { background: background as u8, contrast })
    }

    /// From 0 for the background to 255 for the strongest ink.
    fn depth(self, brightness: u8) -> u8 {
        ((i32::from(brightness) - i32::from(self.background)) * 255 / self.contrast).clamp(0, 255) as u8
    }

    /// Whether it is well beyond the background, away from the ink.
    pub fn is_opposite(self, brightness: u8) -> bool {
        Self { contrast: -self.contrast, ..self }.depth(brightness) >= PALE
    }

    pub fn is_pale_ink(self, brightness: u8) -> bool {
        self.depth(brightness) >= PALE
    }

    pub fn is_ink(self, brightness: u8) -> bool {
        self.depth(brightness) >= INKED
    }
}

/// The pixels of one line, from 0 for its background to 255, whatever its colours are.
pub(crate) struct Ink {
    pub depths: GrayImage,
    /// If set, the depths are just the pixels in grey, with a margin, and say nothing of where the glyphs are.
    pub is_cluttered: bool,
}

pub(crate) struct Metrics {
    /// The row after the one that most glyphs stand on.
    pub baseline: u32,
    /// The height of a capital letter, in pixels.
    pub capital: f32,
}

impl Ink {
    /// Extracts the ink from an area. `None` if next to nothing there differs from the background.
    pub fn extract(picture: &Picture<'_>, area: Rect, is_cluttered: bool) -> Option<Self> {
        let mut paper = Paper::under(picture, area, picture.area())?;
        let mut depths = picture.grey(area);
        if is_cluttered && let Some(depths) = without_bands(&depths) {
            return Some(Self { depths, is_cluttered: false });
        }
        if is_cluttered {
            let darkest = *depths.iter().min()?;
            let lightest = *depths.iter().max()?;
            let background = if paper.contrast < 0 { lightest } else { darkest };
            paper = Paper { background, contrast: i32::from(lightest - darkest) * paper.contrast.signum() };
        }
        let table: [u8; 256] = std::array::from_fn(|brightness| paper.depth(brightness as u8));
        for value in depths.iter_mut() {
            *value = table[usize::from(*value)];
        }
        let mut ink = Self { depths, is_cluttered };
        if !is_cluttered {
            ink.deepen_pale_words();
            ink.erase_caret();
            ink.erase_underlines();
        }
        Some(ink)
    }

    fn deepen_pale_words(&mut self) {
        let whole = self.area();
        let capital = self.metrics().capital;
        let deepest_in = |x: u32| whole.rows().map(|y| self.depth(x, y)).max().unwrap_or(0);
        let deepest = whole.columns().map(deepest_in).collect::<Vec<_>>();
        let stretches = runs(whole.columns(), |x| deepest[x as usize] >= PALE);
        for word in stretches.chunk_by(|left, right| ((right.start - left.end) as f32) < 0.3 * capital) {
            let columns = word[0].start..word[word.len() - 1].end;
            let peak = columns.clone().map(|x| u32::from(deepest[x as usize])).max().unwrap_or(255);
            if peak < 160 && columns.len() as f32 >= capital {
                for x in columns {
                    for y in whole.rows() {
                        let deepened = u32::from(self.depth(x, y)) * 255 / peak;
                        self.depths.put_pixel(x, y, [deepened as u8].into());
                    }
                }
            }
        }
    }

    /// A caret would be read as a 1 or an l. It is thin, and stands out above and below all the text.
    fn erase_caret(&mut self) {
        let whole = self.area();
        let baseline = self.metrics().baseline;
        let Some(rows) = self.rows_in(whole.columns()) else { return };
        let strokes = runs(whole.columns(), |x| rows.clone().all(|y| self.depth(x, y) >= INKED));
        let rest = whole.columns().filter(|x| !strokes.iter().any(|stroke| stroke.contains(x)));
        let Some(top) = rest.filter_map(|x| Some(self.rows_in(x..x + 1)?.start)).min() else { return };
        let rises_above_text = top != rows.start;
        let drops_below_text = rows.end >= baseline + 2;
        let is_tall = rows.len() as f32 >= 1.45 * baseline.saturating_sub(top) as f32;
        if !(rises_above_text && drops_below_text && is_tall) {
            return;
        }
        for stroke in strokes.into_iter().filter(|stroke| stroke.len() <= 1 + rows.len() / 12) {
            for y in whole.rows() {
                let beside = |x: u32| self.depths.get_pixel_checked(x, y).map_or(0, |depth| depth.0[0]);
                let crossing = beside(stroke.start.wrapping_sub(1)).min(beside(stroke.end));
                for x in stroke.clone() {
                    self.depths.put_pixel(x, y, [crossing].into());
                }
            }
        }
    }

    /// The line under a menu's access key would turn an F into an E. An underscore has no letter above it, and stays.
    fn erase_underlines(&mut self) {
        let Metrics { baseline, capital } = self.metrics();
        let whole = self.area();
        for y in baseline + 1..whole.height {
            for bar in runs(whole.columns(), |x| self.depth(x, y) >= INKED) {
                let around = Rect::spanning(bar.clone(), y..whole.height).grown_by(1, 0).clipped_to(whole);
                let is_detached = around.columns().all(|x| self.depth(x, y - 1) < INKED);
                let under_letters = bar.clone().filter(|x| (0..baseline).any(|y| self.depth(*x, y) >= INKED)).count();
                if is_detached && bar.len() as f32 >= 0.4 * capital && 2 * under_letters > bar.len() {
                    for x in around.columns() {
                        for y in around.rows() {
                            self.depths.put_pixel(x, y, [0].into());
                        }
                    }
                }
            }
        }
    }

    pub fn area(&self) -> Rect {
        Rect::new(0, 0, self.depths.width(), self.depths.height())
    }

    pub fn hash(&self) -> u128 {
        let seed = 2 * u64::from(self.depths.width()) + u64::from(self.is_cluttered);
        xxhash_rust::xxh3::xxh3_128_with_seed(&self.depths, seed)
    }

    /// A part, with its contrast restored if the strongest ink lay elsewhere.
    pub fn part(&self, Rect { x, y, width, height }: Rect) -> Self {
        let mut depths = crop_imm(&self.depths, x, y, width, height).to_image();
        let deepest = u32::from(depths.iter().copied().max().unwrap_or(0).max(1));
        for depth in depths.iter_mut() {
            *depth = (u32::from(*depth) * 255 / deepest) as u8;
        }
        Self { depths, ..*self }
    }

    pub fn depth(&self, x: u32, y: u32) -> u8 {
        self.depths.get_pixel(x, y).0[0]
    }

    /// The rows from the first to the last that are inked in these columns.
    pub fn rows_in(&self, columns: Range<u32>) -> Option<Range<u32>> {
        let is_inked = |y: &u32| columns.clone().any(|x| self.depth(x, *y) >= INKED);
        Some(self.area().rows().find(is_inked)?..self.area().rows().rfind(is_inked)? + 1)
    }

    /// The box around each run of inked columns: a glyph, or several that touch.
    pub fn blobs(&self) -> Vec<Rect> {
        if self.is_cluttered {
            let Rect { width, height, .. } = self.area();
            let across = (height / 5).min(width / 3);
            let down = height / 6;
            return vec![Rect::from_edges(across, down, width - across, height - down)];
        }
        let has_ink = |x: u32| self.area().rows().any(|y| self.depth(x, y) >= INKED);
        let runs = runs(self.area().columns(), has_ink);
        runs.into_iter().filter_map(|columns| Some(Rect::spanning(columns.clone(), self.rows_in(columns)?))).collect()
    }

    /// Estimates the baseline and the size of the text.
    pub fn metrics(&self) -> Metrics {
        if self.is_cluttered {
            let height = self.depths.height();
            return Metrics { baseline: height * 7 / 9, capital: height as f32 / 1.8 };
        }
        let activity = activity(&self.depths);
        let busiest = activity.iter().copied().max().unwrap_or(0);
        let last = activity.iter().rposition(|row| *row as f32 > 0.4 * busiest as f32);
        let inked = self.rows_in(self.area().columns()).unwrap_or(self.area().rows());
        let baseline = last.map_or(inked.end, |row| row as u32 + 1);
        let ascent = baseline.saturating_sub(inked.start) as f32;
        Metrics { baseline, capital: ascent.max(0.72 * inked.len() as f32) }
    }
}

/// How much each row changes from left to right. Level rules and shading do not change at all.
pub(crate) fn activity(grey: &GrayImage) -> Vec<u32> {
    let of_row = |row: &[u8]| row.iter().zip(&row[1..]).map(|(left, right)| u32::from(left.abs_diff(*right))).sum();
    grey.chunks_exact(grey.width() as usize).map(of_row).collect()
}

/// The stretches in which the condition holds.
pub(crate) fn runs(all: Range<u32>, holds: impl Fn(u32) -> bool) -> Vec<Range<u32>> {
    let mut runs = Vec::<Range<u32>>::new();
    for at in all.filter(|at| holds(*at)) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

pub(crate) fn enclose(blobs: &[Rect]) -> Rect {
    blobs.iter().copied().reduce(Rect::union).unwrap_or_default()
}
