//! Points and rectangles in the remote desktop's pixels.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Toolkits report a control that has no position as being at least this far off the desktop.
const FAR_OFF: u32 = 1 << 26;

/// A pixel, counted from the top left corner of the desktop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Point {
    /// Pixels from the left edge.
    pub x: i32,
    /// Pixels from the top edge.
    pub y: i32,
}

impl Point {
    /// The point that lies so many pixels to the right and down from this one.
    #[must_use]
    pub fn moved_by(self, offset: Self) -> Self {
        Self { x: self.x.saturating_add(offset.x), y: self.y.saturating_add(offset.y) }
    }
}

impl From<(i32, i32)> for Point {
    fn from((x, y): (i32, i32)) -> Self {
        Self { x, y }
    }
}

impl From<Point> for (i32, i32) {
    fn from(point: Point) -> Self {
        (point.x, point.y)
    }
}

/// The type of a rectangle's edges. It is `u32` in a picture, and `i32` for a window that may reach off the desktop.
pub trait Coordinate: Copy + Ord + Into<i64> {
    /// Further to the right or down, at most to the type's limit.
    #[must_use]
    fn plus(self, pixels: u32) -> Self;

    /// Further to the left or up, at most to the type's limit.
    #[must_use]
    fn minus(self, pixels: u32) -> Self;

    /// The pixels from here to `end`, or 0 if that comes first.
    fn pixels_to(self, end: Self) -> u32;
}

impl Coordinate for u32 {
    #[inline]
    fn plus(self, pixels: u32) -> Self {
        self.saturating_add(pixels)
    }

    #[inline]
    fn minus(self, pixels: u32) -> Self {
        self.saturating_sub(pixels)
    }

    #[inline]
    fn pixels_to(self, end: Self) -> u32 {
        end.saturating_sub(self)
    }
}

impl Coordinate for i32 {
    fn plus(self, pixels: u32) -> Self {
        self.saturating_add_unsigned(pixels)
    }

    fn minus(self, pixels: u32) -> Self {
        self.saturating_sub_unsigned(pixels)
    }

    fn pixels_to(self, end: Self) -> u32 {
        end.max(self).abs_diff(self)
    }
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "Rect"))]
#[serde(deny_unknown_fields)]
pub struct Rect<C = u32> {
    /// The left edge.
    pub x: C,
    /// The top edge.
    pub y: C,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
}

impl<C: Coordinate> Rect<C> {
    #[inline]
    fn between(left: C, top: C, right: C, bottom: C) -> Self {
        Self { x: left, y: top, width: left.pixels_to(right), height: top.pixels_to(bottom) }
    }

    /// The first column to the right of the rectangle.
    #[inline]
    pub fn right(self) -> C {
        self.x.plus(self.width)
    }

    /// The first row below the rectangle.
    #[inline]
    pub fn bottom(self) -> C {
        self.y.plus(self.height)
    }

    /// The columns that it covers.
    #[inline]
    pub fn columns(self) -> Range<C> {
        self.x..self.right()
    }

    /// The rows that it covers.
    #[inline]
    pub fn rows(self) -> Range<C> {
        self.y..self.bottom()
    }

    /// Whether it has no pixels.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0
    }

    /// The middle pixel.
    pub fn center(self) -> Point {
        let x: i64 = self.x.plus(self.width / 2).into();
        let y: i64 = self.y.plus(self.height / 2).into();
        Point { x: x as i32, y: y as i32 }
    }

    /// Whether the pixel is inside.
    pub fn contains(self, point: Point) -> bool {
        let holds = |range: Range<C>, value: i32| (range.start.into()..range.end.into()).contains(&i64::from(value));
        holds(self.columns(), point.x) && holds(self.rows(), point.y)
    }

    /// The part that is inside `bounds`, which may be empty.
    #[inline]
    #[must_use]
    pub fn clipped_to(self, bounds: Self) -> Self {
        let right = self.right().min(bounds.right());
        let bottom = self.bottom().min(bounds.bottom());
        Self::between(self.x.max(bounds.x), self.y.max(bounds.y), right, bottom)
    }

    /// The pixels that are in both, if any.
    #[inline]
    pub fn intersection(self, other: Self) -> Option<Self> {
        let shared = self.clipped_to(other);
        if shared.is_empty() { None } else { Some(shared) }
    }

    /// Whether a pixel is in both.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        !self.clipped_to(other).is_empty()
    }

    /// The smallest rectangle that holds both.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let right = self.right().max(other.right());
        let bottom = self.bottom().max(other.bottom());
        Self::between(self.x.min(other.x), self.y.min(other.y), right, bottom)
    }

    /// The rectangle with a margin on every side. In a picture, it is cut off at the top and left edges.
    #[inline]
    #[must_use]
    pub fn grown(self, margin: u32) -> Self {
        self.grown_by(margin, margin)
    }

    /// The same with one margin at the sides and another above and below.
    #[inline]
    #[must_use]
    pub fn grown_by(self, across: u32, down: u32) -> Self {
        Self::between(self.x.minus(across), self.y.minus(down), self.right().plus(across), self.bottom().plus(down))
    }

    /// The empty pixels between the two, across and down. Each is 0 if they overlap that way.
    pub fn gaps_to(self, other: Self) -> (u32, u32) {
        let across = self.right().min(other.right()).pixels_to(self.x.max(other.x));
        let down = self.bottom().min(other.bottom()).pixels_to(self.y.max(other.y));
        (across, down)
    }

    /// The length of the shortest line between the two.
    pub fn distance_to(self, other: Self) -> f64 {
        let (across, down) = self.gaps_to(other);
        f64::from(across).hypot(f64::from(down))
    }

    /// Whether the middle of either lies within the rows of the other.
    pub fn is_level_with(self, other: Self) -> bool {
        let holds = |outer: Self, inner: Self| outer.rows().contains(&inner.y.plus(inner.height / 2));
        holds(self, other) || holds(other, self)
    }
}

impl Rect {
    /// A rectangle from its corner and size.
    pub const fn new(x: u32, y: u32, width: u32, height: u32) -> Self {
        Self { x, y, width, height }
    }

    /// A rectangle from its edges; `right` and `bottom` lie just outside it.
    pub const fn from_edges(left: u32, top: u32, right: u32, bottom: u32) -> Self {
        Self::new(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
    }

    /// A rectangle from the columns and rows that it covers.
    pub const fn spanning(columns: Range<u32>, rows: Range<u32>) -> Self {
        Self::from_edges(columns.start, rows.start, columns.end, rows.end)
    }

    /// Counted from the corner of `outer`, which holds it.
    #[must_use]
    pub const fn relative_to(self, outer: Self) -> Self {
        Self { x: self.x - outer.x, y: self.y - outer.y, ..self }
    }

    /// The reverse of [`Self::relative_to`].
    #[must_use]
    pub const fn placed_in(self, outer: Self) -> Self {
        Self { x: self.x + outer.x, y: self.y + outer.y, ..self }
    }

    /// The same rectangle, as one that could reach off the desktop.
    pub fn signed(self) -> Rect<i32> {
        let edge = |value: u32| i32::try_from(value).unwrap_or(i32::MAX);
        Rect { x: edge(self.x), y: edge(self.y), width: self.width, height: self.height }
    }
}

impl Rect<i32> {
    /// A place as a toolkit reports it. `None` if that is empty, or stands for no place at all.
    pub fn reported(x: i32, y: i32, width: i32, height: i32) -> Option<Self> {
        let is_real = width > 0 && height > 0 && [x, y, width, height].iter().all(|n| n.unsigned_abs() < FAR_OFF);
        is_real.then_some(Self { x, y, width: width as u32, height: height as u32 })
    }

    /// The same from its edges.
    pub fn reported_edges(left: i32, top: i32, right: i32, bottom: i32) -> Option<Self> {
        Self::reported(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
    }

    /// The part that is not past the desktop's left or top edge, if any.
    pub fn on_desktop(self) -> Option<Rect> {
        let [left, top, right, bottom] = [self.x, self.y, self.right(), self.bottom()].map(|edge| edge.max(0) as u32);
        let part = Rect::from_edges(left, top, right, bottom);
        if part.is_empty() { None } else { Some(part) }
    }
}

impl<C: std::fmt::Display> std::fmt::Display for Rect<C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}x{} at ({}, {})", self.width, self.height, self.x, self.y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_that_reaches_off_the_desktop_is_measured_like_any_other() {
        let window = Rect::reported(-30, -10, 100, 50).unwrap();
        assert_eq!(window.center(), Point { x: 20, y: 15 });
        assert_eq!(window.on_desktop(), Some(Rect::new(0, 0, 70, 40)));
        assert_eq!(window.gaps_to(Rect::new(73, 44, 5, 5).signed()), (3, 4));
        assert_eq!(Rect::reported(-200, 0, 100, 50).unwrap().on_desktop(), None);
        assert_eq!(Rect::reported(i32::MIN, 0, 1, 1), None);
    }

    #[test]
    fn edges_stop_at_the_limits_of_their_type() {
        let everything = Rect::new(0, 0, u32::MAX, u32::MAX);
        assert_eq!(everything.grown(5), everything);
        assert_eq!(Rect::new(2, 3, 4, 5).grown(4), Rect::new(0, 0, 10, 12));
        assert!(!everything.contains(Point { x: -1, y: 0 }));
    }
}
