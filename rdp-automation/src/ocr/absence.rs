//! Further checks for a text that one reading has missed.
//!
//! The edge of a progress bar or of a selection puts half of a line on another background, and that spoils its reading.

use rdp_ocr::{Cancel, Line, Picture};

use super::models::explain;
use super::reading::ReadsText;
use crate::{Frame, Rect, Result};

/// A smaller step in brightness between two rows is no ink.
const MIN_INK_STEP: f32 = 24.0;
/// A column keeps its shape if its steps correlate this well with what they were, in either direction.
const MIN_CORRELATION: f32 = 0.6;
/// A bar's own border hides this many columns. A changed character alters more.
const MAX_CHANGED_COLUMNS: usize = 2;
/// A place with less ink than this is too small to be recognised again.
const MIN_INKED_COLUMNS: usize = 4 * MAX_CHANGED_COLUMNS + 1;
/// The rows above and below a line that show its background.
const PADDING: u32 = 1;
/// The blank border around a picture that is read again.
const MARGIN: u32 = 16;

/// The brightness of each column of a place, from top to bottom.
fn columns(frame: &Frame, place: Rect) -> Vec<Vec<f32>> {
    let mut columns = vec![Vec::with_capacity(place.height as usize); place.width as usize];
    for row in frame.rows(place) {
        for (column, [red, green, blue, _]) in columns.iter_mut().zip(row.as_chunks().0) {
            column.push(0.3 * f32::from(*red) + 0.59 * f32::from(*green) + 0.11 * f32::from(*blue));
        }
    }
    columns
}

/// The differences in brightness between neighbouring pixels.
fn steps(column: &[f32]) -> Vec<f32> {
    column.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

fn has_ink(steps: &[f32]) -> bool {
    steps.iter().any(|step| step.abs() >= MIN_INK_STEP)
}

fn correlation(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f32::EPSILON)
}

/// Whether the shapes that were in a place are still there, whatever their colours are now.
pub(crate) fn is_still_drawn(before: &Frame, now: &Frame, place: Rect) -> bool {
    // The sides are compared too, since a line that has grown is another line.
    let place = place.grown_by(place.height, 0).clipped_to(now.bounds());
    if before.bounds() != now.bounds() || place.is_empty() {
        return false;
    }
    let mut inked = 0;
    let mut changed = 0;
    for (old, new) in columns(before, place).iter().zip(&columns(now, place)) {
        let old = steps(old);
        let new = steps(new);
        if has_ink(&old) {
            inked += 1;
        }
        let is_same = correlation(&old, &new).abs() >= MIN_CORRELATION;
        if (has_ink(&old) || has_ink(&new)) && !is_same {
            changed += 1;
        }
    }
    inked >= MIN_INKED_COLUMNS && changed <= MAX_CHANGED_COLUMNS
}

/// Whether the background on a line's left differs from that on its right.
pub(crate) fn is_on_two_backgrounds(frame: &Frame, line: Rect) -> bool {
    let columns = columns(frame, line.grown_by(line.height / 2, PADDING).clipped_to(frame.bounds()));
    let Some((left, right)) = columns.first().zip(columns.last()) else { return false };
    let differs = |a: Option<&f32>, b: Option<&f32>| a.zip(b).is_some_and(|(a, b)| (a - b).abs() >= MIN_INK_STEP);
    differs(left.first(), right.first()) && differs(left.last(), right.last())
}

/// Reads a line's row again, up to `reach` pixels to either side, as dark ink on white. It gives nothing if the row has
/// one background anyway.
pub(crate) fn reread_on_plain_background(
    reader: &dyn ReadsText,
    frame: &Frame,
    line: Rect,
    reach: u32,
    cancel: &Cancel,
) -> Result<Vec<Line>> {
    // The box of a single small letter lacks the room of the tall ones beside it.
    let padding = if line.width < line.height { line.height / 4 } else { PADDING };
    let strip = line.grown_by(reach, padding).clipped_to(frame.bounds());
    let Some(pixels) = on_white(&columns(frame, strip)) else { return Ok(Vec::new()) };
    let picture = Picture::new(&pixels, strip.width + 2 * MARGIN, strip.height + 2 * MARGIN).map_err(explain)?;
    let mut lines = reader.read_picture(&picture, cancel)?;
    let column = |x: u32| (x + strip.x).saturating_sub(MARGIN);
    for line in &mut lines {
        line.area = Rect::from_edges(column(line.area.x), strip.y, column(line.area.right()), strip.bottom());
        for glyph in &mut line.glyphs {
            glyph.left = column(glyph.left);
            glyph.right = column(glyph.right);
        }
    }
    Ok(lines)
}

/// RGBA pixels with a margin, in which each column's own background is white. `None` if that would change nothing.
fn on_white(columns: &[Vec<f32>]) -> Option<Vec<u8>> {
    let height = columns.first()?.len();
    if height < 2 {
        return None;
    }
    // The background is taken to blend evenly from a column's top pixel to its bottom one.
    let background =
        |column: &[f32], y: usize| column[0] + (column[height - 1] - column[0]) * y as f32 / (height - 1) as f32;
    let middles = columns.iter().map(|column| background(column, height / 2)).collect::<Vec<_>>();
    if !has_ink(&steps(&middles)) {
        return None;
    }

    // Each stretch of one background has its own contrast, which is stretched to black.
    let ink = |column: &[f32], y: usize| (column[y] - background(column, y)).abs();
    let column_indices = (0..columns.len()).collect::<Vec<_>>();
    let width = columns.len() + 2 * MARGIN as usize;
    let mut pixels = vec![255; width * (height + 2 * MARGIN as usize) * 4];
    for stretch in column_indices.chunk_by(|a, b| (middles[*a] - middles[*b]).abs() < MIN_INK_STEP) {
        let places = || stretch.iter().flat_map(|x| (0..height).map(move |y| (*x, y)));
        let contrast = places().map(|(x, y)| ink(&columns[x], y)).fold(2.0 * MIN_INK_STEP, f32::max);
        for (x, y) in places() {
            let start = ((y + MARGIN as usize) * width + x + MARGIN as usize) * 4;
            let darkness = ink(&columns[x], y) / contrast;
            pixels[start..start + 3].fill((255.0 * (1.0 - darkness)) as u8);
        }
    }
    Some(pixels)
}
