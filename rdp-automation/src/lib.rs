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

mod activity;
#[cfg(feature = "agent")]
pub mod agent;
mod call;
pub mod catalogue;
pub mod clipboard;
#[cfg(all(feature = "agent", feature = "ocr"))]
pub mod computer;
pub mod drives;
pub mod keyboard;
#[cfg(feature = "ocr")]
pub mod locate;
mod logon_screen;
pub mod logs;
#[cfg(feature = "ocr")]
pub mod models;
pub mod mouse;
mod recovery;
mod redaction;
pub mod screen;
pub mod screenshot;
pub mod session;
pub mod trace;
mod typing_assistant;
#[cfg(feature = "agent")]
pub mod ui;
#[cfg(feature = "viewer")]
pub mod viewer;

pub use call::{Action, Call, Operation};
pub use catalogue::Blob;
pub use rdp_core::{
    AuthenticationProtocol, Button, CHARACTER_NAMES, Certificate, CertificatePolicy, CertificateTrust, ChannelListener,
    Check, ClipboardFormat, ClipboardStatus, ConnectOptions, Deadline, Delivery, Direction, Disconnect,
    DisconnectReason, Drive, DriveStatus, DynamicChannel, Error, ErrorCode, Event, EventKind, Examination, Examine,
    Frame, Graphics, IntoSetting, KEY_NAMES, Nla, Point, ReconnectStatus, ReconnectStop, Rect, Result, Seconds, Secret,
    ServerKind, SessionInfo, Stream, TrustHost, TrustedHost, TypingMethod,
};
#[doc(hidden)]
pub use rdp_core::{Readers, read_text_file, unix_now, write_whole};
pub use redaction::Redactor;
pub use session::Session;
