//! Taking out the dotted frame with which Windows marks the keyboard's focus.
//!
//! It inverts every other pixel, also those of a letter that it runs through. Inverting them again mends the letter.

use std::ops::Range;

use image::RgbaImage;

/// Fewer dots in a row can be a text's own.
const FEWEST_DOTS: usize = 12;

/// The columns from the first dot of a row to its last.
fn dots_in(image: &RgbaImage, y: u32) -> Option<Range<u32>> {
    let is_inverse = |x: u32| (0..3).all(|channel| image[(x, y)][channel] == !image[(x + 1, y)][channel]);
    let columns = (0..image.width() - 1).collect::<Vec<_>>();
    let runs = columns.split(|x| !is_inverse(*x)).filter(|run| run.len() >= 2 * FEWEST_DOTS);
    // Each end of a run is the background next to the outermost dot.
    runs.max_by_key(|run| run.len()).map(|run| run[0] + 1..run[run.len() - 1] + 1)
}

/// Only its upright sides touch letters.
pub(super) fn take_out_sides(image: &mut RgbaImage) {
    let Some((top, dots)) = (0..image.height() / 2).find_map(|y| Some((y, dots_in(image, y)?))) else { return };
    let Some((bottom, others)) = (image.height() / 2..image.height()).find_map(|y| Some((y, dots_in(image, y)?)))
    else {
        return;
    };
    let dot = image[(dots.start, top)];
    let sides = [dots.start.min(others.start), dots.end.max(others.end) - 1];
    for x in sides.into_iter().filter(|x| (2..image.width() - 2).contains(x)).collect::<Vec<_>>() {
        let first = top + if image[(x, top)] == dot { 2 } else { 1 };
        let rows = (first..bottom).step_by(2);
        // A side that is really there has a dot in most of its places.
        if 2 * rows.clone().filter(|y| image[(x, *y)] == dot).count() >= rows.len() {
            for y in rows {
                image[(x, y)].0[..3].iter_mut().for_each(|value| *value = !*value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stem_that_the_frame_runs_through_is_whole_again() {
        let is_ink = |x: u32, y: u32| x == 50 && (8..11).contains(&y);
        let is_on_frame = |x: u32, y: u32| {
            ((x == 10 || x == 50) && (2..=16).contains(&y)) || ((y == 2 || y == 16) && (10..=50).contains(&x))
        };
        let shade = |is_dark: bool| if is_dark { [0, 0, 0, 255] } else { [255; 4] }.into();
        let mut image =
            RgbaImage::from_fn(60, 20, |x, y| shade(is_ink(x, y) != (is_on_frame(x, y) && (x + y) % 2 == 0)));
        take_out_sides(&mut image);
        assert!((3..16).all(|y| image[(50, y)] == shade(is_ink(50, y)) && image[(10, y)] == shade(false)));
    }
}
