//! Corrects spaces and punctuation from the pixels. Recognizers often get them wrong, and they can change an amount.

use std::ops::Range;

use super::engine::Mark;
use super::ink::{Ink, Metrics, runs};
use crate::Rect;
use crate::text::is_wide;

/// Glyphs that leave much of their width empty.
const NARROW: &str = "1.,:;!|il'I()[]jt";
/// The confidence of a mark which the ink shows and the recognizer did not give.
const INFERRED: f32 = 0.7;

pub(crate) fn correct(marks: &mut Vec<Mark>, ink: &Ink, blobs: &[Rect]) {
    correct_spaces(marks, blobs, ink.metrics().capital);
    restore_minus_signs(marks, ink);
    correct_separators(marks, ink);
    correct_zeros_to_letters(marks, ink);
}

/// The widest stretch without ink whose middle lies between two marks.
pub(crate) fn widest_gap(blobs: &[Rect], from: f32, to: f32) -> Option<Range<u32>> {
    let gaps = blobs.windows(2).map(|pair| pair[0].right()..pair[1].x);
    gaps.filter(|gap| (from..to).contains(&((gap.start + gap.end) as f32 / 2.0))).max_by_key(|gap| gap.len())
}

fn correct_spaces(marks: &mut Vec<Mark>, blobs: &[Rect], capital: f32) {
    let mut gaps = blobs.windows(2).map(|pair| pair[1].x - pair[0].right()).collect::<Vec<_>>();
    gaps.sort_unstable();
    let visible = marks.iter().filter(|mark| mark.character != ' ').count();
    // Letters that touch have no gap, and count among the usual ones all the same.
    let touching = visible.saturating_sub(blobs.len());
    let median_at = (visible / 2).checked_sub(touching);
    let usual_gap = median_at.and_then(|at| gaps.get(at)).map_or(0.0, |gap| *gap as f32);

    let mut corrected = Vec::<Mark>::with_capacity(marks.len());
    let mut was_spaced = false;
    for (at, mark) in marks.iter().enumerate() {
        if mark.character == ' ' {
            was_spaced = true;
            continue;
        }
        if let Some(before) = corrected.last() {
            let width = widest_gap(blobs, before.centre, mark.centre).map_or(0.0, |gap| gap.len() as f32);
            let needed = min_space_width([before.character, mark.character], capital, usual_gap);
            let ends_phrase =
                mark.character == '.' && marks.get(at + 1).is_none_or(|next| " .".contains(next.character));
            if width >= needed || was_spaced && !ends_phrase {
                corrected.push(Mark { character: ' ', centre: before.centre.midpoint(mark.centre), confidence: 1.0 });
            }
        }
        corrected.push(*mark);
        was_spaced = false;
    }
    *marks = corrected;
}

/// The narrowest gap between two characters that is a space even though the recognizer gave none.
fn min_space_width(pair: [char; 2], capital: f32, usual_gap: f32) -> f32 {
    let has_own_margin = |character: char| is_wide(character) || !character.is_ascii() && !character.is_alphabetic();
    let narrow = pair.iter().filter(|character| NARROW.contains(**character)).count() as f32;
    if pair.into_iter().any(has_own_margin) {
        1.1 * capital
    } else if pair[0].is_lowercase() && pair[1].is_uppercase() && narrow == 0.0 {
        (0.3 * capital).max(usual_gap + 2.5)
    } else {
        (0.44 * capital).max(usual_gap + 2.5) + 0.37 * capital * narrow
    }
}

/// Adds a minus sign where a flat stroke at mid height leads up to a number and nothing was read from it.
fn restore_minus_signs(marks: &mut Vec<Mark>, ink: &Ink) {
    let Metrics { baseline, capital } = ink.metrics();
    let band = baseline as f32 - 0.62 * capital..baseline as f32 - 0.2 * capital;
    let is_level = |x: u32| {
        ink.rows_in(x..x + 1).is_some_and(|rows| {
            rows.len() as f32 <= 1.0 + capital / 6.0 && band.contains(&((rows.start + rows.end) as f32 / 2.0))
        })
    };
    for at in (0..marks.len()).rev() {
        let digit = marks[at];
        let before = &marks[at.saturating_sub(2)..at];
        let starts_number = digit.character.is_ascii_digit() && before.last().is_none_or(|mark| mark.character == ' ');
        if !starts_number || before.iter().any(|mark| "-–—−~=+<>".contains(mark.character)) {
            continue;
        }
        let from = before.first().map_or(0.0, |mark| mark.centre + capital / 2.0).max(digit.centre - 1.5 * capital);
        let strokes = runs(columns(ink, from, digit.centre), is_level);
        let begins_freely =
            |stroke: &Range<u32>| stroke.start == 0 || ink.rows_in(stroke.start - 1..stroke.start).is_none();
        let min_length = (0.3 * capital).max(3.0);
        let minus = strokes.into_iter().find(|stroke| stroke.len() as f32 >= min_length && begins_freely(stroke));
        if let Some(stroke) = minus {
            let centre = (stroke.start + stroke.end) as f32 / 2.0;
            marks.insert(at, Mark { character: '-', centre, confidence: INFERRED });
        }
    }
}

/// Between digits, a comma reaches below them and a point does not.
fn correct_separators(marks: &mut [Mark], ink: &Ink) {
    const SOLID: u8 = 128;
    const CLEAR: u8 = 40;
    let Metrics { baseline, capital } = ink.metrics();
    let deepest = |x: u32, rows: Range<u32>| rows.map(|y| ink.depth(x, y)).max().unwrap_or(0);
    let upper = 0..baseline.saturating_sub((capital * 0.35) as u32);
    let below = baseline..ink.area().height;
    for at in 1..marks.len().saturating_sub(1) {
        let [before, mark, after] = [marks[at - 1], marks[at], marks[at + 1]];
        let is_between_digits = before.character.is_ascii_digit() && after.character.is_ascii_digit();
        if !is_between_digits || !".,".contains(mark.character) {
            continue;
        }
        let around = columns(ink, before.centre, after.centre);
        let tail = runs(around.clone(), |x| deepest(x, below.clone()) >= SOLID);
        // Old-style figures hang below the line too, and so does an underline. Neither is narrow with nothing above.
        let is_tail = |tail: &Range<u32>| {
            tail.len() as f32 <= 0.35 * capital && tail.clone().any(|x| deepest(x, upper.clone()) < SOLID)
        };
        let stands_level = |x: u32| deepest(x, baseline.saturating_sub(1)..baseline) >= SOLID;
        let is_clear_below = || around.clone().all(|x| deepest(x, below.clone()) < CLEAR);
        let rests_on_baseline = || 3 * around.clone().filter(|x| stands_level(*x)).count() > around.len();
        let shown = match tail.as_slice() {
            [tail] if is_tail(tail) => ',',
            [] if is_clear_below() && rests_on_baseline() => '.',
            _ => continue,
        };
        if shown != mark.character {
            marks[at] = Mark { character: shown, confidence: INFERRED, ..mark };
        }
    }
}

/// In `PO123` the digits that follow sway the recognizer. Where it hesitated, a ring much wider than a digit is a letter.
fn correct_zeros_to_letters(marks: &mut [Mark], ink: &Ink) {
    let Metrics { baseline, capital } = ink.metrics();
    let waist_top = (baseline as f32 - 0.65 * capital).max(0.0) as u32;
    let waist_bottom = (baseline as f32 - 0.35 * capital).ceil().max(0.0) as u32;
    let waist = waist_top..waist_bottom;
    let weight = |x: u32| waist.clone().map(|y| f32::from(ink.depth(x, y))).sum::<f32>();
    for at in 1..marks.len() {
        let ring = marks[at];
        let digits = marks[at + 1..].iter().take_while(|mark| mark.character.is_ascii_digit()).count();
        if ring.character != '0'
            || ring.confidence > 0.98
            || !marks[at - 1].character.is_ascii_uppercase()
            || digits < 2
        {
            continue;
        }
        let around = columns(ink, ring.centre - capital, ring.centre + capital);
        let sides = runs(around, |x| weight(x) >= 100.0 * waist.len() as f32);
        let middle = |side: &Range<u32>| {
            side.clone().map(|x| (x as f32 + 0.5) * weight(x)).sum::<f32>() / side.clone().map(weight).sum::<f32>()
        };
        let mut spans = sides.windows(2).map(|pair| (middle(&pair[0]), middle(&pair[1])));
        let Some((left, right)) = spans.find(|(left, right)| (left + 1.0..right - 1.0).contains(&ring.centre)) else {
            continue;
        };
        let pitch = (marks[at + digits].centre - marks[at + 1].centre) / (digits - 1) as f32;
        if right - left >= (0.6 * capital).max(0.76 * pitch) {
            marks[at] = Mark { character: 'O', confidence: INFERRED, ..ring };
        }
    }
}

fn columns(ink: &Ink, from: f32, to: f32) -> Range<u32> {
    from.max(0.0) as u32..(to.ceil().max(0.0) as u32).min(ink.area().width)
}
