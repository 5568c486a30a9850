//! What can be done with a locator. Each verb is written once, for every kind that has it.

mod any_of;
#[cfg(feature = "agent")]
mod edit;
mod expect;
mod find;
mod pointer;
mod popups;
#[cfg(feature = "agent")]
mod read;

pub use self::any_of::{FirstMatch, WaitForAny};
#[cfg(feature = "agent")]
pub use self::edit::{
    Check, Clear, Collapse, Expand, Fill, Focus, OpenContextMenu, Scroll, ScrollIntoView, Select, Toggle, TypeInto,
    Uncheck,
};
pub use self::expect::Expect;
pub use self::find::{Annotate, Annotated, Find, FindAll, IsVisible, WaitUntilGone};
pub use self::pointer::{Click, DragTo, Hover};
pub use self::popups::{ListPopups, OnPopup, RemovePopup};
#[cfg(feature = "agent")]
pub use self::read::{ElementTable, GetText, HasState, ReadTable, WaitForState};
#[cfg(test)]
pub(super) use self::{any_of::AnyOf, expect::Expectation, find::is_visible};
