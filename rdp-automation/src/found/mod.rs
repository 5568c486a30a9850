//! What searches and actions give, as plain data.

mod action;
mod element;
mod refs;
mod target;
mod text;
mod window;

pub use self::action::{ActionResult, Clicked, ImageClicked, TargetClicked, UiAction};
pub use self::element::Element;
pub(crate) use self::element::spelling;
pub(crate) use self::refs::Refs;
#[cfg(feature = "ocr")]
pub(crate) use self::target::Drawn;
pub use self::target::{FoundBy, Target};
pub(crate) use self::target::{listing, with_candidates};
pub(crate) use self::text::boxed;
pub use self::text::{Cell, ImageMatch, Match};
pub use self::window::Window;
