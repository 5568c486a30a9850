//! What searches give.

use std::ops::Range;

use rdp_ocr::{Area, Line};
use schemars::JsonSchema;
use serde::Serialize;

use super::spelling::is_spaced_letter;
use crate::{Point, Rect};

pub(super) fn area(Rect { x, y, width, height }: Rect) -> Area {
    Area::new(x, y, width, height)
}

pub(super) fn rect(Area { x, y, width, height }: Area) -> Rect {
    Rect::new(x, y, width, height)
}

/// Something on the screen that can be clicked.
pub(super) trait Found: Clone + PartialEq + Serialize + Send + Sync + 'static {
    fn place(&self) -> Rect;

    /// For an error's message.
    fn describe(&self) -> String;

    fn confidence(&self) -> f32 {
        1.0
    }
}

/// Declares a result that has a box, with the fields that all of them share.
macro_rules! boxed {
    ($(#[doc = $summary:literal])+ pub struct $name:ident { $($(#[doc = $doc:literal])+ $field:ident: $type:ty,)* }) => {
        $(#[doc = $summary])+
        #[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)*
            /// The left edge.
            pub x: u32,
            /// The top edge.
            pub y: u32,
            /// The width in pixels.
            pub width: u32,
            /// The height in pixels.
            pub height: u32,
            /// Where a click lands, from the left edge.
            pub center_x: i32,
            /// Where a click lands, from the top edge.
            pub center_y: i32,
        }

        impl $name {
            pub(super) fn new(area: Area, $($field: $type),*) -> Self {
                let (Area { x, y, width, height }, center) = (area, rect(area).center());
                Self { $($field,)* x, y, width, height, center_x: center.x, center_y: center.y }
            }

            /// Its box.
            pub fn bounds(&self) -> Rect {
                Rect::new(self.x, self.y, self.width, self.height)
            }

            /// Where a click lands.
            pub fn center(&self) -> Point {
                Point { x: self.center_x, y: self.center_y }
            }
        }    };
}

pub(super) use boxed;

boxed! {
    /// Text that was found, with the box around it in the desktop's pixels.
    pub struct Match {
        /// The matched words, as they were read.
        text: String,
        /// The whole line that they are in.
        line: String,
        /// From 0 to 1: that of the least certain character.
        confidence: f32,
        /// Whether it matches only by looking like the query.
        look_alike: bool,
    }
}

boxed! {
    /// A place where a picture was found, in the desktop's pixels.
    pub struct ImageMatch {
        /// From 0 to 1, where 1 is an exact match.
        confidence: f32,
        /// The largest difference in any colour channel of any pixel: the least tolerance that finds it.
        difference: u8,
    }
}

boxed! {
    /// A cell of a grid, with the box around its text. An empty cell's box is where its row and column cross.
    pub struct Cell {
        /// Empty for an empty cell.
        text: String,
        /// From 0 to 1: that of the least certain character, or 0 if it holds something that was not read.
        confidence: f32,
    }
}

impl Match {
    pub(super) fn whole(line: &Line) -> Self {
        Self::within(line, 0..line.glyphs.len())
    }

    /// The words that the glyphs are part of. Punctuation ends a word, so `No` is only half of `Yes/No`.
    pub(super) fn within(line: &Line, glyphs: Range<usize>) -> Self {
        let is_letter = |at: Option<usize>| {
            at.and_then(|at| line.glyphs.get(at)).is_some_and(|glyph| is_spaced_letter(glyph.character))
        };
        let is_edge = |at: &usize| !is_letter(at.checked_sub(1)) || !is_letter(Some(*at));
        let start = (0..=glyphs.start).rfind(is_edge).unwrap_or(0);
        let words =
            line.part(start..(glyphs.end..).find(is_edge).unwrap_or(glyphs.end)).unwrap_or_else(|| line.clone());
        let confidence = words.glyphs.iter().map(|glyph| glyph.confidence).fold(1.0, f32::min);
        Self::new(words.area, words.text(), line.text(), confidence, false)
    }
}

impl Found for Match {
    fn confidence(&self) -> f32 {
        self.confidence
    }

    fn place(&self) -> Rect {
        self.bounds()
    }

    fn describe(&self) -> String {
        format!("{:?} at ({}, {})", self.line, self.center_x, self.center_y)
    }
}

impl Found for ImageMatch {
    fn confidence(&self) -> f32 {
        self.confidence
    }

    fn place(&self) -> Rect {
        self.bounds()
    }

    fn describe(&self) -> String {
        format!("({}, {}) with a difference of {}", self.center_x, self.center_y, self.difference)
    }
}

impl Found for Rect {
    fn place(&self) -> Rect {
        *self
    }

    fn describe(&self) -> String {
        self.to_string()
    }
}

/// The first few, for an error's message.
pub(super) fn listing(found: &[impl Found]) -> String {
    let rest = if found.len() > 5 { ", ..." } else { "" };
    found.iter().take(5).map(Found::describe).collect::<Vec<_>>().join(", ") + rest
}

/// The empty pixels between two boxes, across and down. Each is 0 if they overlap that way.
pub(super) fn gaps(a: Rect, b: Rect) -> (u32, u32) {
    let both = a.union(b);
    (both.width.saturating_sub(a.width + b.width), both.height.saturating_sub(a.height + b.height))
}

pub(super) fn distance(a: Rect, b: Rect) -> f64 {
    let (across, down) = gaps(a, b);
    f64::from(across).hypot(f64::from(down))
}
