//! Describing something on the desktop, waiting for it, and acting on it without guessing.
//!
//! ```no_run
//! # use rdp_automation::{Result, Session};
//! # #[cfg(all(feature = "agent", feature = "ocr"))]
//! # async fn run(session: Session) -> Result<()> {
//! session.on_popup(session.locate("Tip of the Day"), session.locate("Dismiss")).await?;
//! let dialog = session.window("Post invoice");
//! session.locate("OK").within(&dialog).click().await?;
//! let answers = [("posted", session.locate("Booked")), ("refused", session.locate("Period closed"))];
//! if session.wait_for_any(answers).await?.name == "posted" {
//!     session.element("Total").expect().text("1,250.50").await?;
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A [`Locator`] holds a query. For one call, a `Finder` turns that into a source, and `resolve` asks the source again
//! and again until the verb's goal is reached or the deadline has passed.

mod absence;
mod act;
#[cfg(feature = "agent")]
pub(crate) mod app_windows;
mod backend;
#[cfg(feature = "ocr")]
mod drawn;
mod finder;
mod pointing;
mod popups;
mod query;
mod resolve;
mod selector;
mod source;
#[cfg(all(feature = "agent", feature = "ocr"))]
pub(crate) mod suggest;
mod unpainted;
mod unrest;
mod verbs;

pub(crate) use self::backend::Context;
pub(crate) use self::finder::Finder;
pub use self::popups::Popup;
pub(crate) use self::popups::PopupHandlers;
#[cfg(all(feature = "agent", feature = "ocr"))]
pub use self::query::TargetQuery;
pub use self::query::{Anchor, AnyQuery, Control, Kind, Pointable};
#[cfg(feature = "agent")]
pub use self::query::{ElementQuery, WindowQuery};
#[cfg(feature = "ocr")]
pub use self::query::{ImageQuery, Query};
pub(crate) use self::resolve::{Attempt, Goal, Pending, find_one, resolve};
#[doc(hidden)]
pub use self::selector::parse as parse_selector;
pub(crate) use self::selector::ref_number;
pub(crate) use self::unrest::LastMove;
pub use self::verbs::*;
use crate::operation::Call;
use crate::session::Session;

/// A description of something on the desktop. It is looked up afresh on every use.
///
/// `Q` is its kind of query, which decides what it finds. Every kind has the verbs that make sense for it.
#[derive(Clone, Debug)]
#[must_use = "a locator does nothing until it is used"]
pub struct Locator<Q = DefaultQuery> {
    session: Session,
    pub(crate) query: Q,
}

#[cfg(feature = "ocr")]
type DefaultQuery = Query;
#[cfg(not(feature = "ocr"))]
type DefaultQuery = ElementQuery;

/// A description of a picture, from [`Session::locate_image`].
#[cfg(feature = "ocr")]
pub type ImageLocator = Locator<ImageQuery>;
/// A description of a control, from [`Session::element`].
#[cfg(feature = "agent")]
pub type ElementLocator = Locator<ElementQuery>;
/// A description of a window, from [`Session::window`].
#[cfg(feature = "agent")]
pub type WindowLocator = Locator<WindowQuery>;
/// A description of something by the name that a person sees, from [`Session::target`].
#[cfg(all(feature = "agent", feature = "ocr"))]
pub type TargetLocator = Locator<TargetQuery>;

impl<Q: Kind> Locator<Q> {
    fn new(session: &Session, query: Q) -> Self {
        Self { session: session.clone(), query }
    }

    pub(crate) fn call<P>(&self, parameters: P) -> Call<P, Q> {
        Call { session: self.session.clone(), subject: self.query.clone(), parameters }
    }
}

#[cfg(all(test, feature = "agent", feature = "ocr"))]
pub(crate) mod tests;
