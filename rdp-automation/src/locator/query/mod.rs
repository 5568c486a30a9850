//! The kinds of query, and what they have in common.

mod any;
#[cfg(feature = "agent")]
mod element;
#[cfg(feature = "ocr")]
mod image;
#[cfg(all(feature = "agent", feature = "ocr"))]
mod target;
#[cfg(feature = "ocr")]
mod text;
#[cfg(feature = "agent")]
mod window;

use rdp_types::anchor::Relation;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::any::{Anchor, AnyQuery};
#[cfg(feature = "agent")]
pub use self::element::ElementQuery;
#[cfg(feature = "ocr")]
pub use self::image::ImageQuery;
#[cfg(all(feature = "agent", feature = "ocr"))]
pub use self::target::TargetQuery;
#[cfg(feature = "ocr")]
pub use self::text::Query;
#[cfg(feature = "agent")]
pub use self::window::WindowQuery;
use crate::Rect;
use crate::found::Target;
use crate::operation::Subject;

/// A kind of query. Every kind can be found, counted, expected and waited out.
pub trait Kind: Subject + Clone + Sync + Into<AnyQuery> {
    /// What a match is.
    type Found: Serialize + JsonSchema + Send + 'static;

    /// Takes the match out of what this kind's own source has found.
    #[doc(hidden)]
    fn found(target: Target) -> Self::Found;
}

/// A kind of query whose matches the mouse can be aimed at.
pub trait Pointable: Kind {
    /// What an action's result has as its `target`.
    type Acted: Serialize + JsonSchema + Send + 'static;

    /// As [`Kind::found`].
    #[doc(hidden)]
    fn acted(target: Target) -> Self::Acted;
}

/// A kind of query whose matches are controls, which have values and states.
pub trait Control: Pointable {}

/// Where a query's matches have to stand. It means the same for every kind.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placement {
    pub region: Option<Rect>,
    pub within: Option<AnyQuery>,
    /// In the order in which they narrow the matches.
    pub anchors: Vec<(Relation, Anchor)>,
    pub max_distance: Option<u32>,
    pub index: Option<usize>,
}

/// The anchors that are given. `near` comes last, since it keeps only the nearest of what the others leave.
fn anchors(right_of: &Anchor, below: &Anchor, near: &Anchor) -> Vec<(Relation, Anchor)> {
    let all = [(Relation::RightOf, right_of), (Relation::Below, below), (Relation::Near, near)];
    let given = all.into_iter().filter(|(_, anchor)| !matches!(anchor, Anchor::None));
    given.map(|(relation, anchor)| (relation, anchor.clone())).collect()
}
