//! Straight edges in a picture: the borders of windows, panes and cells.

use std::ops::Range;

use crate::Picture;

/// The least difference in a colour channel that counts as an edge.
const FAINTEST: u8 = 7;

pub(crate) fn difference(a: [u8; 4], b: [u8; 4]) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

/// Whether an edge runs along the left side of a pixel. The picture's own sides count.
pub(crate) fn is_upright(picture: &Picture<'_>, x: u32, y: u32) -> bool {
    x == 0 || x >= picture.area().width || difference(picture.colour(x - 1, y), picture.colour(x, y)) >= FAINTEST
}

/// Whether an edge runs along the top of a pixel. The picture's own top and bottom count.
pub(crate) fn is_level(picture: &Picture<'_>, x: u32, y: u32) -> bool {
    y == 0 || y >= picture.area().height || difference(picture.colour(x, y - 1), picture.colour(x, y)) >= FAINTEST
}

/// Whether an edge runs left of column `x` in all of these rows but a few. It is quick where there is none.
pub(crate) fn is_upright_along(picture: &Picture<'_>, x: u32, rows: Range<u32>) -> bool {
    let allowed = rows.len() / 20;
    rows.filter(|y| !is_upright(picture, x, *y)).nth(allowed).is_none()
}

/// The share of these rows in which an edge runs left of column `x`.
pub(crate) fn upright_share(picture: &Picture<'_>, x: u32, rows: Range<u32>) -> f32 {
    let length = rows.len().max(1) as f32;
    rows.filter(|y| is_upright(picture, x, *y)).count() as f32 / length
}

/// The share of these columns in which an edge runs above row `y`.
pub(crate) fn level_share(picture: &Picture<'_>, y: u32, columns: Range<u32>) -> f32 {
    let length = columns.len().max(1) as f32;
    columns.filter(|x| is_level(picture, *x, y)).count() as f32 / length
}
