//! Text that does not stand on one flat background: selected, shadowed, or over a photograph or a progress bar.
//!
//! Ink cannot be told from paper there, and cutting to it would lose glyphs without a trace. Such text is taken with
//! a margin, and unless its backgrounds can be evened out, goes to the recognizer as it is.

use std::ops::Range;

use image::GrayImage;

use super::ink::Paper;
use crate::{Picture, Rect};

/// A step in brightness that only a glyph's side is likely to make.
const STROKE: u8 = 40;

/// Whether much of an area lies on the other side of the background from the ink.
pub(crate) fn is_two_sided(picture: &Picture<'_>, area: Rect, paper: Paper) -> bool {
    let grey = picture.grey(area);
    14 * grey.iter().filter(|brightness| paper.is_opposite(**brightness)).count() > grey.len()
}

/// Other backgrounds, which look like slabs of ink, that lie under or against the text. An icon is no such slab: it
/// stands apart, and lacks the square corners of a selection.
pub(crate) fn slabs(picture: &Picture<'_>, blobs: &[Rect], text: Rect, size: u32, paper: Paper) -> Option<Rect> {
    let inked = |area: Rect| picture.grey(area).iter().filter(|brightness| paper.is_ink(**brightness)).count() as u32;
    let is_slab = |(at, blob): &(usize, &Rect)| {
        let is_large = 20 * blob.height >= 29 * size && blob.width >= (size / 2).max(4);
        let is_beside_the_text = blob.overlaps(text.grown_by(size * 3 / 4, 0));
        let is_mostly_ink = || 2 * inked(**blob) > blob.width * blob.height;
        if !(is_large && is_beside_the_text && is_mostly_ink()) {
            return false;
        }
        let is_square =
            [blob.y, blob.bottom() - 1].into_iter().all(|y| inked(Rect { y, height: 1, ..**blob }) == blob.width);
        let is_apart = |other: &Rect| other.union(**blob).width >= other.width + blob.width + 3;
        let stands_apart = blobs[..*at].last().into_iter().chain(blobs.get(at + 1)).all(is_apart);
        let may_be_icon = 2 * blob.width <= 3 * blob.height && stands_apart;
        if may_be_icon { is_square } else { blob.overlaps(text.grown_by(size / 3, 0)) }
    };
    blobs.iter().enumerate().filter(is_slab).map(|(_, blob)| *blob).reduce(Rect::union)
}

/// The ink's depths, if the only clutter is flat bands of other backgrounds, as with a selection. A recognizer would
/// pass over a single selected digit as if it were an icon.
pub(crate) fn without_bands(grey: &GrayImage) -> Option<GrayImage> {
    const SAME: u8 = 12;
    let whole = Rect::new(0, 0, grey.width(), grey.height());
    let at = |x: u32, y: u32| grey[(x, y)].0[0];
    let paper = at(0, 0);
    let band_in = |x: u32| {
        let differs = |y: &u32| at(x, *y).abs_diff(paper) > 2 * SAME;
        let top = whole.rows().find(differs)?;
        let bottom = whole.rows().rfind(differs)?;
        let is_band = 3 * (bottom + 1 - top) >= 2 * whole.height && at(x, top).abs_diff(at(x, bottom)) <= SAME;
        is_band.then_some((top..bottom + 1, at(x, top)))
    };
    let columns = whole.columns().map(|x| (x, band_in(x))).collect::<Vec<_>>();
    let bands = columns.chunk_by(|a, b| a.1 == b.1).filter_map(|band| {
        let (rows, background) = band[0].1.clone()?;
        let area = Rect::spanning(band[0].0..band[band.len() - 1].0 + 1, rows);
        // A stem is too narrow for a band, and the columns through a zero are too empty.
        let pixels = area.rows().flat_map(|y| area.columns().map(move |x| at(x, y)));
        let filled = pixels.filter(|pixel| pixel.abs_diff(background) <= SAME).count() as u32;
        let all = area.width * area.height;
        let is_wide = 3 * area.width >= area.height || 5 * area.width >= area.height && filled < all;
        (is_wide && 2 * filled > all).then_some((area, background))
    });
    // The paper comes last, so that each pixel belongs to the first part that holds it.
    let parts = bands.chain([(whole, paper)]).collect::<Vec<_>>();
    let offset = |x: u32, y: u32| {
        let part = parts.iter().position(|(area, _)| area.contains((x as i32, y as i32).into())).unwrap_or(0);
        (part, u32::from(at(x, y).abs_diff(parts[part].1)))
    };
    let mut contrasts = vec![u32::from(STROKE); parts.len()];
    for (part, offset) in grey.enumerate_pixels().map(|(x, y, _)| offset(x, y)) {
        contrasts[part] = contrasts[part].max(offset);
    }
    let depths = GrayImage::from_fn(whole.width, whole.height, |x, y| {
        let (part, offset) = offset(x, y);
        [(offset * 255 / contrasts[part]) as u8].into()
    });
    let is_clear = |y: u32| whole.columns().all(|x| depths[(x, y)].0[0] < STROKE);
    (parts.len() > 1 && is_clear(0) && is_clear(whole.height - 1)).then_some(depths)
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
    if !is_step {
        return false;
    }
    let left_gap = gap(u32::saturating_sub);
    let right_gap = gap(u32::saturating_add);
    left_gap.zip(right_gap).is_some_and(|(left, right)| left + right <= reach + 2)
}
