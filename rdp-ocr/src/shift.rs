//! Measuring how far the content of a pane has scrolled, from two pictures of it.

use std::ops::Range;

use crate::{Picture, Rect};

/// A step in brightness from one pixel to the next that only ink makes. A row's highlight changes few of them.
const INK_STEP: u8 = 48;
/// Two rows of pixels are the same if they differ in no more steps than this.
const NOISE: u32 = 1;
/// A line of text has at least so many rows of pixels.
const ONE_LINE: usize = 6;
/// So many rows can change without any scrolling, as under a highlight or a scroll bar that fades in.
const MOST_ROWS_WHILE_STILL: usize = 24;
const LONGER_THAN_LETTERS: usize = 26;
/// The last rows that change can be a line under the pane, such as one that counts its rows.
const LAST_LINE: usize = 20;
/// A line of text with the room around it has at least so many.
const SPACED_LINE: usize = 14;
/// This share of the shared rows may differ.
const MOST_DIFFERING: f32 = 0.15;

/// What became of a pane's content.
#[derive(Clone, Debug, PartialEq)]
pub enum Shift {
    /// It looks as it did.
    None,
    /// It has changed in these rows of the picture, and fits the earlier picture in each of these ways. There may be none.
    Changed {
        /// From the first row that changed to the last.
        rows: Range<u32>,
        /// The nearest first.
        fits: Vec<Fit>,
        /// Whether a line shows twice. Either two rows are equal, or the lower part has not been drawn anew yet.
        has_a_double: bool,
    },
}

/// A distance at which two pictures show the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    /// How far the content has gone up. It is negative for content that has come down.
    pub pixels: i32,
    /// How many of the rows that both show are different all the same.
    pub differing: usize,
    /// The row of the later picture from which it joins on. Ink further up has stood still, or has moved by another
    /// distance, as it has in a picture whose top is newer than the rest.
    pub joins_from: u32,
}

/// Compares an area of one picture with the same area of another, or with one that is `across` pixels further right.
///
/// The rows in `ignored` can differ for other reasons, as under the pointer.
pub fn shift(before: &Picture<'_>, after: &Picture<'_>, area: Rect, across: i32, ignored: Range<u32>) -> Shift {
    let area = area.clipped_to(before.area());
    let later = Rect { x: area.x.saturating_add_signed(across), ..area }.clipped_to(after.area());
    let mut before = steps(before, Rect { width: later.width, height: later.height, ..area });
    let mut after = steps(after, later);
    let is_counted = |at: usize| !ignored.contains(&(area.y + at as u32));
    keep_telling_columns(&mut before, &mut after);
    let changed = (0..before.len()).filter(|at| distance(&before[*at], &after[*at]) > NOISE).collect::<Vec<_>>();
    let (Some(&first), Some(&last)) = (changed.first(), changed.last()) else { return Shift::None };

    let fit = |pixels: i32| {
        let (mut same, mut differing, mut excused) = (0, 0, 0);
        for (now, row) in after.iter().enumerate().take(last + 1).skip(first) {
            let Some(then) = now.checked_add_signed(pixels as isize).filter(|then| (first..=last).contains(then))
            else {
                continue;
            };
            if is_counted(now) && is_counted(then) && (has_ink(row) || has_ink(&before[then])) {
                let is_same = distance(row, &before[then]) <= NOISE;
                same += usize::from(is_same);
                differing += usize::from(!is_same);
                excused += usize::from(!is_same && now.max(then) + LAST_LINE > last);
            }
        }
        (same >= ONE_LINE + excused && (differing - excused) as f32 <= MOST_DIFFERING * same as f32).then(|| Fit {
            pixels,
            differing,
            joins_from: area.y + joins_from(&before, &after, pixels, first) as u32,
        })
    };
    let distances = (1..=(last - first) as i32).flat_map(|pixels| [pixels, -pixels]);
    let fits = distances.filter_map(fit).collect::<Vec<_>>();
    let counted_changes = changed.iter().filter(|at| is_counted(**at)).count();
    if counted_changes < ONE_LINE / 2 || (fits.is_empty() && counted_changes <= MOST_ROWS_WHILE_STILL) {
        return Shift::None;
    }
    let rows = area.y + first as u32..area.y + last as u32 + 1;
    Shift::Changed { rows, fits, has_a_double: has_a_double(&after, first..last + 1) }
}

/// Whether a band repeats one further up, as an old drawing under a newer one does. Such a band is about as high as the
/// two are apart, unless the pane ends first.
fn has_a_double(rows: &[Vec<u64>], changed: Range<usize>) -> bool {
    (SPACED_LINE..changed.len()).any(|apart| {
        let places = (changed.start + apart..rows.len()).collect::<Vec<_>>();
        let is_double = |band: &[usize]| {
            band.len() >= SPACED_LINE
                && band[0] < changed.end + SPACED_LINE
                && band.iter().filter(|at| has_ink(&rows[**at])).count() > ONE_LINE
                && (2 * band.len() >= apart || band[band.len() - 1] + 1 >= changed.end)
        };
        places.split(|at| distance(&rows[*at], &rows[at - apart]) > NOISE).any(is_double)
    })
}

/// The row after the last that differs from its source, above the first whole line that has moved.
fn joins_from(before: &[Vec<u64>], after: &[Vec<u64>], pixels: i32, first_changed: usize) -> usize {
    let mut start = 0;
    let mut moved_rows = 0;
    for (at, row) in after.iter().enumerate() {
        let Some(source) = at.checked_add_signed(pixels as isize).and_then(|source| before.get(source)) else {
            continue;
        };
        if distance(row, source) > NOISE {
            start = at + 1;
            moved_rows = 0;
        } else if at >= first_changed && has_ink(row) {
            moved_rows += 1;
        }
        if moved_rows == ONE_LINE {
            break;
        }
    }
    start
}

fn has_ink(row: &[u64]) -> bool {
    row.iter().any(|bits| *bits != 0)
}

/// For each row, a bit for each pixel that differs strongly from the next.
fn steps(picture: &Picture<'_>, area: Rect) -> Vec<Vec<u64>> {
    let bits_of = |row: &[u8]| {
        let mut bits = vec![0; row.len().div_ceil(64)];
        for (x, [own, next]) in row.array_windows().enumerate() {
            bits[x / 64] |= u64::from(own.abs_diff(*next) >= INK_STEP) << (x % 64);
        }
        bits
    };
    picture.grey(area).chunks_exact(area.width.max(1) as usize).map(bits_of).collect()
}

/// The columns in which an upright edge is too long for a letter, with their neighbours.
fn bars(rows: &[Vec<u64>], word: usize) -> u64 {
    let long = rows
        .windows(LONGER_THAN_LETTERS)
        .fold(0, |bits, run| bits | run.iter().fold(u64::MAX, |all, row| all & row[word]));
    (1..=4).fold(long, |bits, step| bits | long << step | long >> step)
}

/// Whatever stands beside the pane is the same in both pictures, and a scroll bar moves at a pace of its own.
fn keep_telling_columns(before: &mut [Vec<u64>], after: &mut [Vec<u64>]) {
    for word in 0..before.first().map_or(0, Vec::len) {
        let changed = before.iter().zip(&*after).fold(0, |bits, (then, now)| bits | (then[word] ^ now[word]));
        let telling = changed & !bars(before, word) & !bars(after, word);
        for row in before.iter_mut().chain(after.iter_mut()) {
            row[word] &= telling;
        }
    }
}

fn distance(a: &[u64], b: &[u64]) -> u32 {
    a.iter().zip(b).map(|(a, b)| (a ^ b).count_ones()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A view of ten rows of 20 pixels. Rows with one number look the same. `top` gives the scroll position for each
    /// row of pixels.
    fn view(rows: &[u32], top: impl Fn(u32) -> u32) -> image::RgbaImage {
        let is_ink = |x: u32, y: u32| {
            y % 20 < 10 && (x * 31 + y % 20 * 17 + 1).wrapping_mul(rows[y as usize / 20] * 2 + 77) % 101 < 20
        };
        image::RgbaImage::from_fn(100, 200, |x, y| [if is_ink(x, y + top(y)) { 0 } else { 255 }; 4].into())
    }

    fn compare(images: [image::RgbaImage; 2]) -> Shift {
        let [before, after] = images.each_ref().map(|image| Picture::new(image, 100, 200).unwrap());
        shift(&before, &after, before.area(), 0, 0..0)
    }

    fn fits(images: [image::RgbaImage; 2]) -> Option<Vec<Fit>> {
        if let Shift::Changed { fits, .. } = compare(images) { Some(fits) } else { None }
    }

    fn distances(rows: &[u32], from: u32, to: u32) -> Option<Vec<i32>> {
        Some(fits([view(rows, |_| from), view(rows, |_| to)])?.iter().map(|fit| fit.pixels).collect())
    }

    #[test]
    fn a_band_that_has_not_been_drawn_anew_is_a_double() {
        let rows = (0..40).collect::<Vec<_>>();
        let has_a_double = |stale: Range<u32>, stale_top: u32| {
            let later = view(&rows, |y| if stale.contains(&y) { stale_top } else { 100 });
            matches!(compare([view(&rows, |_| 0), later]), Shift::Changed { has_a_double: true, .. })
        };
        assert!(!has_a_double(0..0, 0));
        assert!(has_a_double(180..200, 0));
        assert!(has_a_double(150..200, 0));
        assert!(has_a_double(140..200, 60));
    }

    #[test]
    fn a_top_from_another_drawing_does_not_join_on() {
        let rows = (0..40).collect::<Vec<_>>();
        for (top, joins_from) in [(60, 0), (0, 5), (120, 5)] {
            let later = view(&rows, |y| if y < 5 { top } else { 60 });
            let [fit] = fits([view(&rows, |_| 0), later]).unwrap()[..] else { panic!("one distance fits") };
            assert_eq!((fit.pixels, fit.joins_from), (60, joins_from));
        }
    }

    #[test]
    fn the_distance_is_found_also_through_equal_rows_and_never_without_an_overlap() {
        let different = (0..40).collect::<Vec<_>>();
        assert_eq!(distances(&different, 0, 0), None);
        assert_eq!(distances(&different, 0, 113), Some(vec![113]));
        assert_eq!(distances(&different, 300, 297), Some(vec![-3]));
        assert_eq!(distances(&different, 0, 260), Some(vec![]));
        let some_equal = (0..40).map(|row| if (6..9).contains(&row) { 6 } else { row }).collect::<Vec<_>>();
        assert_eq!(distances(&some_equal, 0, 60), Some(vec![60]));
        assert!(distances(&[5; 40], 0, 30).unwrap().len() > 1);
    }
}
