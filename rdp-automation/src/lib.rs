//! See and drive remote Windows and Linux desktops over RDP, inside your own process.
//!
//! ```no_run
//! use rdp_automation::{ConnectOptions, Session};
//!
//! # #[cfg(feature = "ocr")]
//! # async fn run(password: String) -> rdp_automation::Result<()> {
//! let session = Session::connect(ConnectOptions::new("10.0.0.5").credentials(r"CORP\alice", password)).await?;
//! session.locate("Post").exact().click().await?;
//! session.keyboard().type_text("Grüße").await?;
//! session.screenshot().path("after.png").await?;
//! # Ok(())
//! # }
//! ```
//!
//! Most methods return a [`Call`]: set its options, then await it. Dropping a future cancels the call.

// What the features share is always compiled, and a build that lacks one of them leaves some of it unused.
#![cfg_attr(not(all(feature = "agent", feature = "ocr")), allow(dead_code, unused_imports))]

// A folder imports only those above it in this list. `cargo xtask lint` checks that.
mod session;

mod operation;

pub mod screen;

mod input;

mod found;

#[cfg(feature = "ocr")]
mod ocr;

#[cfg(feature = "agent")]
pub mod agent;

#[cfg(any(feature = "agent", feature = "ocr"))]
pub mod locator;

#[cfg(feature = "agent")]
mod desktop;

#[cfg(all(feature = "agent", feature = "ocr"))]
pub mod computer;

#[cfg(all(feature = "agent", feature = "ocr"))]
mod script;

mod observe;

pub mod lifecycle;

pub mod catalogue;

pub use input::{clipboard, drives, keyboard, mouse};
#[cfg(all(feature = "agent", feature = "ocr"))]
pub use observe::recorder;
#[cfg(feature = "viewer")]
pub use observe::viewer;
pub use observe::{logs, trace};
#[cfg(feature = "ocr")]
pub use ocr::models;
pub use operation::{Action, Blob, Call, LibraryOperation, Operation, Subject};
pub use rdp_core::{
    AuthenticationProtocol, Button, CHARACTER_NAMES, Certificate, CertificatePolicy, CertificateTrust, ChannelListener,
    Check, ClipboardFormat, ClipboardStatus, ConnectOptions, Deadline, Delivery, Direction, Disconnect,
    DisconnectReason, Drive, DriveStatus, DynamicChannel, Error, ErrorCode, Event, EventKind, Examination, Examine,
    Frame, Graphics, IntoSetting, KEY_NAMES, Nla, Point, ReconnectStatus, ReconnectStop, Rect, Result, Seconds, Secret,
    ServerKind, SessionInfo, Stream, TrustHost, TrustedHost, TypingMethod,
};
#[doc(hidden)]
pub use rdp_core::{Readers, mark_format, read_text_file, unix_now, write_whole};
pub use screen::screenshot;
pub use session::{Redactor, Session};

/// Finding and reading text and pictures on the screen. The verbs are in [`locator`].
#[cfg(feature = "ocr")]
pub mod locate {
    pub use crate::found::{Cell, Clicked, ImageClicked, ImageMatch, Match};
    pub use crate::locator::{Annotated, ImageLocator, ImageQuery, Locator, Query};
    pub use crate::ocr::{ClickAt, ClickedAt, ReadImage, ReadLines, ReadTable, ReadText, TextLine, Word, read_image};
}

/// Seeing and operating controls and windows by name. It needs the [agent]. The verbs are in [`locator`].
///
/// ```no_run
/// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
/// session.programs().launch("notepad").await?;
/// println!("{}", session.ui().snapshot().interactive(true).await?.text);
/// session.element("Customer").fill("Müller & Söhne").await?;
/// session.element("Post").window("~*Ledger*").click().await?;
/// # Ok(())
/// # }
/// ```
#[cfg(feature = "agent")]
pub mod ui {
    pub use rdp_agent_protocol::ui::{ActionMethod, ElementState, RealInput, Role, WindowKind};

    pub use crate::desktop::*;
    pub use crate::found::{Element, FoundBy, Target, TargetClicked, UiAction, Window};
    #[doc(hidden)]
    pub use crate::locator::parse_selector;
    pub use crate::locator::{ElementLocator, ElementQuery, ElementTable, WindowLocator, WindowQuery};
    #[cfg(feature = "ocr")]
    pub use crate::locator::{FillForm, FilledForm, FormEntry, TargetLocator, TargetQuery};
}
