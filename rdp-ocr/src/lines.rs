//! From one box of ink to its lines: without icons, parted at wide gaps, and with each word on its own ink.

use crate::engine::{Mark, Recognizer};
use crate::ink::Ink;
use crate::text::is_wide;
use crate::{Area, Cancel, Glyph, Line, Result, punctuation};

/// In capital heights. No space is this wide, even after a full stop in a fixed-width font.
const CERTAIN_GAP: f32 = 1.7;
/// In capital heights. Longer lines are read in parts, which bounds a run's memory and time.
const LONGEST_RUN: f32 = 80.0;
/// Icons that the detector took for a character or two are read with less confidence than this.
const MIN_SHORT_CONFIDENCE: f32 = 0.4;

/// The lines, placed in the ink's own coordinates.
pub(crate) fn read(recognizer: &dyn Recognizer, ink: &Ink, cancel: &Cancel) -> Result<Vec<Line>> {
    let (blobs, (_, capital)) = (ink.blobs(), ink.metrics());
    let apart = blobs.chunk_by(|left, right| (gap(left, right) as f32) < CERTAIN_GAP * capital).collect::<Vec<_>>();
    if !ink.is_cluttered && (apart.len() != 1 || framed(&blobs, ink) != ink.area()) {
        return read_parts(recognizer, ink, &apart, cancel);
    }

    let mut marks = marks(recognizer, ink, &blobs, cancel)?;
    let clusters =
        blobs.chunk_by(|left, right| (gap(left, right) as f32) < (0.22 * capital).max(2.0)).collect::<Vec<_>>();
    let icons = clusters
        .iter()
        .map(|cluster| enclose(cluster))
        .filter(|cluster| is_icon(*cluster, &blobs, &marks))
        .collect::<Vec<_>>();
    if !icons.is_empty() && icons.len() < clusters.len() {
        let parts = blobs.split(|blob| icons.iter().any(|icon| icon.overlaps(*blob))).filter(|part| !part.is_empty());
        return read_parts(recognizer, ink, &parts.collect::<Vec<_>>(), cancel);
    }

    if !ink.is_cluttered {
        punctuation::settle(&mut marks, ink, &blobs);
    }
    let visible = marks.iter().filter(|mark| mark.character != ' ').collect::<Vec<_>>();
    let confidence = visible.iter().map(|mark| mark.confidence).sum::<f32>() / visible.len().max(1) as f32;
    if visible.len() < 3 && confidence < MIN_SHORT_CONFIDENCE {
        return Ok(Vec::new());
    }
    Ok(place(&marks, ink, &blobs))
}

/// The parts of the ink that stand further apart than words do, as far as that can be told without reading them.
pub(crate) fn runs_apart(ink: &Ink) -> Vec<Area> {
    let capital = ink.metrics().1;
    ink.blobs().chunk_by(|left, right| (gap(left, right) as f32) < 1.1 * capital).map(enclose).collect()
}

fn read_parts(recognizer: &dyn Recognizer, ink: &Ink, parts: &[&[Area]], cancel: &Cancel) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for area in parts.iter().map(|part| framed(part, ink)).filter(|area| area.height > 3 && *area != ink.area()) {
        lines.extend(read(recognizer, &ink.part(area), cancel)?.iter().map(|line| line.placed_in(area)));
    }
    Ok(lines)
}

fn marks(recognizer: &dyn Recognizer, ink: &Ink, blobs: &[Area], cancel: &Cancel) -> Result<Vec<Mark>> {
    cancel.check()?;
    let (whole, (_, capital)) = (ink.area(), ink.metrics());
    if whole.width as f32 <= LONGEST_RUN * capital {
        return recognizer.read(ink, cancel);
    }
    let gaps = blobs.windows(2).map(|pair| (gap(&pair[0], &pair[1]), pair[0].right().midpoint(pair[1].x)));
    let middle = whole.width / 4..whole.width * 3 / 4;
    let (width, cut) = gaps.filter(|(_, at)| middle.contains(at)).max().unwrap_or((0, whole.width / 2));
    let mut all = Vec::new();
    for columns in [0..cut, cut..whole.width] {
        if columns.start > 0 && width as f32 >= 0.3 * capital {
            all.push(Mark { character: ' ', centre: cut as f32, confidence: 1.0 });
        }
        let part = ink.part(Area::spanning(columns.clone(), whole.rows()));
        let read = marks(recognizer, &part, &part.blobs(), cancel)?;
        all.extend(read.into_iter().map(|mark| Mark { centre: mark.centre + columns.start as f32, ..mark }));
    }
    Ok(all)
}

/// Whether a cluster of blobs is a picture, going by its shape beside the others and by what was made of it.
/// Taking a glyph for an icon would change the text without a trace, so doubt goes the other way.
fn is_icon(cluster: Area, blobs: &[Area], marks: &[Mark]) -> bool {
    let others = blobs.iter().filter(|blob| !blob.overlaps(cluster));
    let clearance =
        others.clone().map(|blob| blob.union(cluster).width - blob.width - cluster.width).min().unwrap_or(0);
    let mut feet = others.clone().map(|blob| blob.bottom()).collect::<Vec<_>>();
    feet.sort_unstable();
    let is_off_line =
        feet.get(feet.len() / 2).is_some_and(|usual| usual.abs_diff(cluster.bottom()) > 1 + cluster.height / 24);
    let mut heights = others.map(|blob| blob.height).filter(|height| 3 * height > cluster.height).collect::<Vec<_>>();
    heights.sort_unstable();
    let Some(tall) = heights.get(heights.len() * 3 / 4) else { return false };
    let (size, is_squarish) = (
        cluster.height as f32 / *tall as f32,
        3 * cluster.width > 2 * cluster.height && 3 * cluster.width < 5 * cluster.height,
    );

    let overhangs =
        feet.get(feet.len() / 2).is_some_and(|usual| cluster.bottom() > *usual && cluster.y + tall + 1 < *usual);
    let columns = cluster.x as f32 - 1.5..cluster.right() as f32 + 1.5;
    let read = marks.iter().filter(|mark| mark.character != ' ' && columns.contains(&mark.centre)).collect::<Vec<_>>();
    let is_pictogram = |mark: &Mark| matches!(mark.character, '\u{2300}'..='\u{23ff}' | '\u{2500}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}');
    let is_stray =
        |mark: &Mark| is_wide(mark.character) && marks.iter().filter(|mark| is_wide(mark.character)).count() == 1;
    is_squarish
        && match read.as_slice() {
            [mark] if is_pictogram(mark) => true,
            [mark]
                if overhangs
                    && clearance >= 3
                    && !mark.character.is_ascii_digit()
                    && !"@$£€&%".contains(mark.character) =>
            {
                size >= if is_stray(mark) { 1.45 } else { 1.25 }
            }
            _ if 3 * clearance < *tall => false,
            [] => size >= 1.1,
            marks if !is_off_line && marks.iter().any(|mark| mark.character.is_ascii_digit()) => false,
            // A radio button or a magnifier, which unlike the letter does not stand on the line.
            [mark] if "Oo0CQ".contains(mark.character) && 10 * cluster.width >= 9 * cluster.height && is_off_line => {
                mark.character != 'Q' || size >= 1.3
            }
            [mark] if mark.confidence < 0.7 || is_stray(mark) && mark.confidence < 0.9 => size >= 1.2,
            [mark] => {
                size >= 1.55
                    && !mark.character.is_numeric()
                    && !is_wide(mark.character)
                    && !"@$£€&%".contains(mark.character)
            }
            marks => size >= 1.4 && marks.iter().all(|mark| mark.confidence < 0.6),
        }
}

/// Gives each word the ink between the gaps that its spaces stand for.
fn place(marks: &[Mark], ink: &Ink, blobs: &[Area]) -> Vec<Line> {
    let words = marks.split(|mark| mark.character == ' ').filter(|word| !word.is_empty()).collect::<Vec<_>>();
    let whole = enclose(blobs);
    let mut edges = vec![whole.x];
    for pair in words.windows(2) {
        let (before, after) = (pair[0][pair[0].len() - 1].centre, pair[1][0].centre);
        let middle = before.midpoint(after) as u32;
        let between = punctuation::widest_gap(blobs, before, after).unwrap_or(middle..middle);
        let least = edges[edges.len() - 1];
        edges.extend([between.start, between.end].map(|edge| edge.clamp(least, whole.right())));
    }
    edges.push(whole.right());
    let spans = edges.as_chunks::<2>().0;
    let advances = words.iter().flat_map(|word| word.windows(2)).map(|pair| pair[1].centre - pair[0].centre);
    let pitch = advances.clone().sum::<f32>() / advances.count().max(1) as f32;

    let (mut lines, (_, capital)) = (Vec::<Vec<Glyph>>::new(), ink.metrics());
    // In a fixed-width font a space is as wide as a letter.
    let widest_space =
        if is_proportional(marks, blobs, capital) { 0.9 * capital } else { (1.6 * pitch).max(0.9 * capital) };
    for (word, [left, right]) in words.iter().zip(spans) {
        // Items of a menu or a toolbar stand further apart than words do.
        let is_space = |last: &&Glyph| {
            let narrow =
                [last.character, word[0].character].into_iter().filter(|edge| ".,:;!'()1".contains(*edge)).count();
            (left.saturating_sub(last.right) as f32) < widest_space + 0.4 * pitch * narrow as f32
        };
        match (lines.last().and_then(|line| line.last()).filter(is_space).map(|last| last.right), lines.last_mut()) {
            (Some(end), Some(line)) => line.push(Glyph { character: ' ', left: end, right: *left, confidence: 1.0 }),
            _ => lines.push(Vec::new()),
        }
        let edge = |at: usize| match at {
            0 => *left,
            _ if at == word.len() => *right,
            _ => (word[at - 1].centre.midpoint(word[at].centre).round() as u32).clamp(*left, *right),
        };
        let glyph = |(at, mark): (usize, &Mark)| Glyph {
            character: mark.character,
            left: edge(at),
            right: edge(at + 1),
            confidence: mark.confidence,
        };
        let line = lines.len() - 1;
        lines[line].extend(word.iter().enumerate().map(glyph));
    }
    let line = |glyphs: Vec<Glyph>| {
        let columns = glyphs.first()?.left..glyphs.last()?.right;
        Some(Line {
            area: Area::spanning(
                columns.clone(),
                ink.rows_in(columns).filter(|_| !ink.is_cluttered).unwrap_or(whole.rows()),
            ),
            glyphs,
        })
    };
    lines.into_iter().filter_map(line).collect()
}

/// Whether an `i` or an `l` is a bare stem. A fixed-width font gives them serifs, to fill their room.
fn is_proportional(marks: &[Mark], blobs: &[Area], capital: f32) -> bool {
    let mut stems =
        blobs.iter().filter(|blob| blob.width as f32 <= 0.25 * capital && blob.height as f32 >= 0.7 * capital);
    let is_letter = |stem: &Area| {
        marks
            .iter()
            .any(|mark| "il".contains(mark.character) && (stem.middle().0 as f32 - mark.centre).abs() < 0.4 * capital)
    };
    stems.any(is_letter)
}

/// With the faint rim that smoothing leaves.
fn framed(blobs: &[Area], ink: &Ink) -> Area {
    enclose(blobs).grown(1, 1).within(ink.area())
}

fn gap(left: &Area, right: &Area) -> u32 {
    right.x - left.right()
}

fn enclose(blobs: &[Area]) -> Area {
    blobs.iter().copied().reduce(Area::union).unwrap_or_default()
}
