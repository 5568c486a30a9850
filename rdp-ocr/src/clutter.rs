//! Text that does not stand on one flat background: selected, shadowed, or over a photograph or a progress bar.
//!
//! Ink cannot be told from paper there, and cutting to it would lose glyphs without a trace. Such text goes to the
//! recognizer as it is, with a margin.

use std::ops::Range;

use crate::ink::Paper;
use crate::{Area, Picture};

/// A step in brightness that only a glyph's side is likely to make.
const STROKE: u8 = 40;

/// Whether much of an area lies on the other side of the background from the ink.
pub(crate) fn is_two_sided(picture: &Picture<'_>, area: Area, paper: Paper) -> bool {
    let grey = picture.grey(area);
    14 * grey.iter().filter(|brightness| paper.is_opposite(**brightness)).count() > grey.len()
}

/// Whether another background, which looks like a slab of ink, lies under or against the text. An icon stands apart.
pub(crate) fn has_slab(picture: &Picture<'_>, blobs: &[Area], text: Area, size: u32, paper: Paper) -> bool {
    blobs.iter().enumerate().filter(|(_, blob)| blob.overlaps(text.grown(size / 3, 0))).any(|(at, blob)| {
        let is_apart =
            |other: Option<&Area>| other.is_none_or(|other| other.union(*blob).width >= other.width + blob.width + 3);
        let is_icon = 2 * blob.width <= 3 * blob.height
            && is_apart(at.checked_sub(1).map(|at| &blobs[at]))
            && is_apart(blobs.get(at + 1));
        let is_large = 20 * blob.height >= 29 * size && blob.width >= (size / 2).max(4);
        is_large
            && !is_icon
            && 2 * picture.grey(*blob).iter().filter(|brightness| paper.is_ink(**brightness)).count()
                > (blob.width * blob.height) as usize
    })
}

/// Whether the edge at column `x` is a change of background that the text runs straight across.
pub(crate) fn is_crossed(picture: &Picture<'_>, x: u32, rows: Range<u32>, size: u32) -> bool {
    let reach = 2 + size / 2;
    if x < reach + 3 || x + reach + 3 > picture.area().width || rows.start < 2 {
        return false;
    }
    let differs =
        |left: u32, right: u32, y: u32| picture.brightness(left, y).abs_diff(picture.brightness(right, y)) >= STROKE;
    let has_stroke = |x: u32| rows.clone().any(|y| differs(x - 1, x, y));
    let gap = |side: fn(u32, u32) -> u32| (2..=reach).find(|away| has_stroke(side(x, *away)));
    let is_step = (rows.start - 2..rows.start).all(|y| differs(x - 3, x + 2, y));
    is_step
        && gap(u32::saturating_sub).zip(gap(u32::saturating_add)).is_some_and(|(left, right)| left + right <= reach + 2)
}
