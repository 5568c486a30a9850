//! From one box of ink to its lines: without icons, parted at wide gaps, and with each word on its own ink.

use super::engine::{Mark, Recognizer};
use super::ink::{Ink, enclose};
use super::pictograms::is_icon;
use super::punctuation;
use super::words::place;
use crate::{Cancel, Line, Rect, Result};

/// In capital heights. No space is this wide, even after a full stop in a fixed-width font.
const CERTAIN_GAP: f32 = 1.7;
/// In capital heights. Longer lines are read in parts, which bounds a run's memory and time.
const LONGEST_RUN: f32 = 80.0;
/// Icons that the detector took for a character or two are read with less confidence than this.
const MIN_SHORT_CONFIDENCE: f32 = 0.4;

/// The lines, placed in the ink's own coordinates.
pub(crate) fn read(recognizer: &dyn Recognizer, ink: &Ink, cancel: &Cancel) -> Result<Vec<Line>> {
    let blobs = ink.blobs();
    let capital = ink.metrics().capital;
    let apart = blobs.chunk_by(|left, right| (gap(left, right) as f32) < CERTAIN_GAP * capital).collect::<Vec<_>>();
    if !ink.is_cluttered && (apart.len() != 1 || framed(&blobs, ink) != ink.area()) {
        return read_parts(recognizer, ink, &apart, cancel);
    }

    let mut marks = marks(recognizer, ink, &blobs, cancel)?;
    let clusters =
        blobs.chunk_by(|left, right| (gap(left, right) as f32) < (0.22 * capital).max(2.0)).collect::<Vec<_>>();
    let cluster_areas = clusters.iter().map(|cluster| enclose(cluster));
    let icons = cluster_areas.filter(|area| is_icon(*area, &blobs, &marks)).collect::<Vec<_>>();
    if !icons.is_empty() && icons.len() < clusters.len() {
        let is_of_an_icon = |blob: &Rect| icons.iter().any(|icon| icon.overlaps(*blob));
        let parts = blobs.split(is_of_an_icon).filter(|part| !part.is_empty());
        return read_parts(recognizer, ink, &parts.collect::<Vec<_>>(), cancel);
    }

    if !ink.is_cluttered {
        punctuation::correct(&mut marks, ink, &blobs);
    }
    let visible = marks.iter().filter(|mark| mark.character != ' ').collect::<Vec<_>>();
    let confidence = visible.iter().map(|mark| mark.confidence).sum::<f32>() / visible.len().max(1) as f32;
    if visible.len() < 3 && confidence < MIN_SHORT_CONFIDENCE {
        return Ok(Vec::new());
    }
    Ok(place(&marks, ink, &blobs))
}

/// The parts of the ink that stand further apart than words do, as far as that can be told without reading them.
pub(crate) fn runs_apart(ink: &Ink) -> Vec<Rect> {
    let capital = ink.metrics().capital;
    ink.blobs().chunk_by(|left, right| (gap(left, right) as f32) < 1.1 * capital).map(enclose).collect()
}

fn read_parts(recognizer: &dyn Recognizer, ink: &Ink, parts: &[&[Rect]], cancel: &Cancel) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    let areas = parts.iter().map(|part| framed(part, ink));
    for area in areas.filter(|area| area.height > 3 && *area != ink.area()) {
        lines.extend(read(recognizer, &ink.part(area), cancel)?.iter().map(|line| line.placed_in(area)));
    }
    Ok(lines)
}

fn marks(recognizer: &dyn Recognizer, ink: &Ink, blobs: &[Rect], cancel: &Cancel) -> Result<Vec<Mark>> {
    cancel.check()?;
    let whole = ink.area();
    let capital = ink.metrics().capital;
    if whole.width as f32 <= LONGEST_RUN * capital {
        return recognizer.read(ink, cancel);
    }
    // The line is too long for one run, so it is cut at the widest gap near its middle.
    let gaps = blobs.windows(2).map(|pair| (gap(&pair[0], &pair[1]), pair[0].right().midpoint(pair[1].x)));
    let middle = whole.width / 4..whole.width * 3 / 4;
    let (gap_width, cut) = gaps.filter(|(_, at)| middle.contains(at)).max().unwrap_or((0, whole.width / 2));
    let mut all = Vec::new();
    for columns in [0..cut, cut..whole.width] {
        if columns.start > 0 && gap_width as f32 >= 0.3 * capital {
            all.push(Mark { character: ' ', centre: cut as f32, confidence: 1.0 });
        }
        let part = ink.part(Rect::spanning(columns.clone(), whole.rows()));
        let read = marks(recognizer, &part, &part.blobs(), cancel)?;
        all.extend(read.into_iter().map(|mark| Mark { centre: mark.centre + columns.start as f32, ..mark }));
    }
    Ok(all)
}

/// The box around the blobs, with the faint rim that font smoothing leaves.
fn framed(blobs: &[Rect], ink: &Ink) -> Rect {
    enclose(blobs).grown_by(1, 1).clipped_to(ink.area())
}

fn gap(left: &Rect, right: &Rect) -> u32 {
    right.x - left.right()
}
