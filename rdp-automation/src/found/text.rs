//! Text and pictures that were found in the pixels.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Point, Rect};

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
            pub(crate) fn new(bounds: Rect, $($field: $type),*) -> Self {
                let Rect { x, y, width, height } = bounds;
                let center = bounds.center();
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
        }
    };
}

pub(crate) use boxed;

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
        /// Whether the edge of a pane or a window cuts it off, so that it may be misread or go on.
        clipped: bool,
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
        /// Whether the edge of a pane or a window cuts its text off, so that it may be misread.
        clipped: bool,
    }
}
