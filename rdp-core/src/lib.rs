//! One RDP connection, made for programs rather than people: transport, input, frames, clipboard, drives and raw
//! dynamic channels. Most callers want `rdp-automation`, which builds its `Session` on this.

mod clipboard;
mod connect;
mod connection;
mod disconnect;
mod driver;
mod drives;
mod error;
mod events;
mod geometry;
mod info;
mod input;
#[doc(hidden)]
pub mod parsers;
mod picture_file;
mod receipts;
mod remote_app;
mod screen;
mod secret;
mod settings;
mod state;
mod succession;
mod time;
mod uptime;
mod utf16;
mod watching;
mod whole_file;
mod windows_files;

pub use clipboard::{Clipboard, ClipboardContent, ClipboardFormat, ClipboardStatus};
pub use connect::{
    AuthenticationProtocol, Certificate, CertificatePolicy, CertificateTrust, Check, ConnectOptions, Examination,
    Examine, Graphics, Nla, ServerKind, Stream, TrustHost, TrustedHost,
};
pub use connection::Connection;
pub use disconnect::{Disconnect, DisconnectReason};
pub use driver::{ChannelListener, DynamicChannel};
pub use drives::{Drive, DriveStatus, LentDrive};
pub use error::{Delivery, Error, ErrorCode, Result};
pub use events::{Event, EventKind};
pub use geometry::checked_region;
pub use info::{ReconnectStatus, ReconnectStop, SessionInfo};
pub use input::{Assistant, CHARACTER_NAMES, Gesture, KEY_NAMES, Keymap, Typing, TypingMethod};
pub use picture_file::decode_picture;
pub use rdp_types::{Button, Direction, Point, Rect};
pub use remote_app::{AppWindow, AppWindowKind, WindowCommand};
pub use screen::{Change, Frame, Pointer, PointerImage, PointerShape};
pub use secret::Secret;
pub use settings::{IntoSetting, mark_format};
pub use time::{Deadline, Seconds};
pub use watching::Watching;
#[doc(hidden)]
pub use {
    connect::{Socket, connector_config, read_text_file},
    screen::{Framebuffer, encoding},
    uptime::unix_now,
    whole_file::{Readers, write_whole},
};

/// Starts a task whose log lines belong to the same session as its starter's.
pub fn spawn<F: Future<Output: Send> + Send + 'static>(task: F) -> tokio::task::JoinHandle<F::Output> {
    tokio::spawn(tracing::Instrument::in_current_span(task))
}

/// Runs disk or CPU work off the async threads. A panic in it becomes an [`ErrorCode::InternalError`].
pub async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.unwrap_or_else(|failure| Err(Error::new(ErrorCode::InternalError, failure.to_string())))
}

/// Turns a panic in `work`, or in a dependency under it, into an [`ErrorCode::InternalError`].
pub async fn containing_panics<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = futures_util::FutureExt::catch_unwind(std::panic::AssertUnwindSafe(work)).await;
    outcome.unwrap_or_else(|panic| Err(Error::panicked(&*panic)))
}
