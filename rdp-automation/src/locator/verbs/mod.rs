//! What can be done with a locator. Each verb is written once, for every kind that has it.

mod any_of;
#[cfg(feature = "agent")]
mod edit;
mod expect;
mod find;
#[cfg(all(feature = "agent", feature = "ocr"))]
mod form;
mod pointer;
mod popups;
#[cfg(feature = "agent")]
mod read;
mod scroll_into_view;

pub use self::any_of::{FirstMatch, WaitForAny};
#[cfg(feature = "agent")]
pub use self::edit::{
    Check, Clear, Collapse, Expand, Fill, Focus, OpenContextMenu, Scroll, Select, Toggle, TypeInto, Uncheck,
};
pub use self::expect::Expect;
pub use self::find::{Annotate, Annotated, Find, FindAll, IsVisible, WaitUntilGone};
#[cfg(all(feature = "agent", feature = "ocr"))]
pub use self::form::{FillForm, FilledForm, FormEntry};
pub use self::pointer::{Click, DragTo, Hover};
pub use self::popups::{ListPopups, OnPopup, RemovePopup};
#[cfg(feature = "agent")]
pub use self::read::{ElementTable, GetText, HasState, ReadTable, WaitForState};
pub use self::scroll_into_view::ScrollIntoView;
#[cfg(test)]
pub(super) use self::{any_of::AnyOf, expect::Expectation, find::is_visible};
