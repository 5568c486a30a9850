//! Where a window has come or gone between two frames, judged by pixels alone.

use crate::{Frame, Rect};

/// Frames are compared in square cells with sides of this many pixels.
const CELL: u32 = 8;
/// More than a lossy codec alters a colour while it refines a picture.
const TOLERANCE: u8 = 16;
/// A clock, a tooltip or a title bar is smaller.
const MIN_WIDTH: u32 = 160;
const MIN_HEIGHT: u32 = 40;

/// The places that differ between two frames, other than those in `ignored`, with neighbouring ones joined.
pub(super) fn changes(before: &Frame, after: &Frame, ignored: &[Rect]) -> Vec<Rect> {
    if before.bounds() != after.bounds() {
        return Vec::new();
    }
    let columns = after.width().div_ceil(CELL);
    let rows = after.height().div_ceil(CELL);
    let place = |index: u32| Rect::new(index % columns * CELL, index / columns * CELL, CELL, CELL);
    let differs = |cell: Rect| {
        let row_differs = |(a, b): (&[u8], &[u8])| a != b && a.iter().zip(b).any(|(a, b)| a.abs_diff(*b) > TOLERANCE);
        before.rows(cell).zip(after.rows(cell)).any(row_differs)
            && ignored.iter().all(|other| other.intersection(cell).is_none())
    };
    let mut is_pending = (0..columns * rows).map(|index| differs(place(index))).collect::<Vec<_>>();
    // A flood fill joins the changed cells that touch, and clears each cell as it takes it.
    let mut found = Vec::new();
    for first in 0..columns * rows {
        let mut frontier = vec![first];
        let mut bounds = None::<Rect>;
        while let Some(index) = frontier.pop() {
            if std::mem::take(&mut is_pending[index as usize]) {
                bounds = Some(bounds.map_or(place(index), |bounds| bounds.union(place(index))));
                let x = index % columns;
                let y = index / columns;
                for y in y.saturating_sub(1)..rows.min(y + 2) {
                    frontier.extend((x.saturating_sub(1)..columns.min(x + 2)).map(|x| y * columns + x));
                }
            }
        }
        found.extend(bounds.and_then(|bounds| bounds.intersection(after.bounds())));
    }
    found
}

pub(super) fn is_window_sized(place: &Rect) -> bool {
    place.width >= MIN_WIDTH && place.height >= MIN_HEIGHT
}

/// Whether the two share at least 80% of the rectangle around both.
pub(super) fn are_the_same_place(a: Rect, b: Rect) -> bool {
    let area = |place: Rect| u64::from(place.width) * u64::from(place.height);
    a.intersection(b).is_some_and(|shared| 10 * area(shared) >= 8 * area(a.union(b)))
}

/// Whether nearly all of `inner` lies in `outer`.
pub(super) fn covers(outer: Rect, inner: Rect) -> bool {
    outer.intersection(inner).is_some_and(|shared| are_the_same_place(shared, inner))
}

pub(super) fn touches(a: Rect, b: Rect) -> bool {
    a.grown(CELL).intersection(b).is_some()
}
