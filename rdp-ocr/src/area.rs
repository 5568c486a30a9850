//! Rectangles.

use std::ops::Range;

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Area {
    /// The left edge.
    pub x: u32,
    /// The top edge.
    pub y: u32,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
}

impl Area {
    /// An area from its corner and size.
    pub const fn new(x: u32, y: u32, width: u32, height: u32) -> Self {
        Self { x, y, width, height }
    }

    pub(crate) fn from_edges(left: u32, top: u32, right: u32, bottom: u32) -> Self {
        Self::new(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
    }

    pub(crate) fn spanning(columns: Range<u32>, rows: Range<u32>) -> Self {
        Self::from_edges(columns.start, rows.start, columns.end, rows.end)
    }

    pub(crate) fn right(self) -> u32 {
        self.x.saturating_add(self.width)
    }

    pub(crate) fn bottom(self) -> u32 {
        self.y.saturating_add(self.height)
    }

    pub(crate) fn columns(self) -> Range<u32> {
        self.x..self.right()
    }

    pub(crate) fn rows(self) -> Range<u32> {
        self.y..self.bottom()
    }

    pub(crate) fn middle(self) -> (u32, u32) {
        (self.x + self.width / 2, self.y + self.height / 2)
    }

    pub(crate) fn holds(self, (x, y): (u32, u32)) -> bool {
        self.columns().contains(&x) && self.rows().contains(&y)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0
    }

    /// The part that is inside `bounds`, which may be empty.
    pub(crate) fn within(self, bounds: Self) -> Self {
        let (right, bottom) = (self.right().min(bounds.right()), self.bottom().min(bounds.bottom()));
        Self::from_edges(self.x.max(bounds.x), self.y.max(bounds.y), right, bottom)
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        !self.within(other).is_empty()
    }

    pub(crate) fn union(self, other: Self) -> Self {
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Self::from_edges(self.x.min(other.x), self.y.min(other.y), right, bottom)
    }

    /// With margins, which are cut off at the top and left edges of the picture.
    pub(crate) fn grown(self, across: u32, down: u32) -> Self {
        let (right, bottom) = (self.right().saturating_add(across), self.bottom().saturating_add(down));
        Self::from_edges(self.x.saturating_sub(across), self.y.saturating_sub(down), right, bottom)
    }

    /// Counted from the corner of `outer`.
    pub(crate) fn relative_to(self, outer: Self) -> Self {
        Self { x: self.x - outer.x, y: self.y - outer.y, ..self }
    }

    /// The reverse of [`Self::relative_to`].
    pub(crate) fn placed_in(self, outer: Self) -> Self {
        Self { x: self.x + outer.x, y: self.y + outer.y, ..self }
    }
}
