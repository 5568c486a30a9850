//! Points and rectangles in the remote desktop's pixels.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A pixel, counted from the top left corner of the desktop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Point {
    /// Pixels from the left edge.
    pub x: i32,
    /// Pixels from the top edge.
    pub y: i32,
}

impl From<(i32, i32)> for Point {
    fn from((x, y): (i32, i32)) -> Self {
        Self { x, y }
    }
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rect {
    /// The left edge.
    pub x: u32,
    /// The top edge.
    pub y: u32,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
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

    /// The first column to the right of the rectangle.
    pub const fn right(self) -> u32 {
        self.x.saturating_add(self.width)
    }

    /// The first row below the rectangle.
    pub const fn bottom(self) -> u32 {
        self.y.saturating_add(self.height)
    }

    /// The middle pixel.
    pub const fn center(self) -> Point {
        Point { x: (self.x + self.width / 2) as i32, y: (self.y + self.height / 2) as i32 }
    }

    /// Whether the pixel is inside.
    pub fn contains(self, point: Point) -> bool {
        let within = |value: i32, start, end| u32::try_from(value).is_ok_and(|value| (start..end).contains(&value));
        within(point.x, self.x, self.right()) && within(point.y, self.y, self.bottom())
    }

    /// The pixels that are in both, if any.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        let shared = Self::from_edges(self.x.max(other.x), self.y.max(other.y), right, bottom);
        (shared.width > 0 && shared.height > 0).then_some(shared)
    }

    /// The smallest rectangle that holds both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Self::from_edges(self.x.min(other.x), self.y.min(other.y), right, bottom)
    }

    /// The rectangle with a margin on every side, cut off at the top and left edges of the desktop.
    #[must_use]
    pub const fn grown(self, margin: u32) -> Self {
        let (right, bottom) = (self.right().saturating_add(margin), self.bottom().saturating_add(margin));
        Self::from_edges(self.x.saturating_sub(margin), self.y.saturating_sub(margin), right, bottom)
    }

    /// A caller's region, checked to lie wholly inside this screen; the whole screen for `None`.
    pub fn resolve(self, region: Option<Self>) -> Result<Self> {
        match region {
            None => Ok(self),
            Some(region) if self.intersection(region) == Some(region) => Ok(region),
            Some(region) => Err(Error::invalid(format!(
                "the region {region} is empty or not inside the {}x{} screen",
                self.width, self.height
            ))),
        }
    }
}

impl std::fmt::Display for Rect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}x{} at ({}, {})", self.width, self.height, self.x, self.y)
    }
}
