//! Opening a session, and putting its parts together.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rdp_core::Connection;
use tracing::Instrument as _;

use super::logon_screen;
use super::typing_assistant::TypingHelp;
use crate::observe::activity::Activity;
use crate::operation::prelude::*;
use crate::operation::{Observer as _, Observers, Request};
use crate::session::Part;
use crate::{ConnectOptions, Examination, Examine, Stream, TrustHost, TrustedHost};

static LAST_SESSION_NUMBER: AtomicU64 = AtomicU64::new(0);

impl Session {
    /// Connects, and returns once the logon is confirmed and the desktop is painted. Needs a tokio runtime.
    ///
    /// ```no_run
    /// # use rdp_automation::{ConnectOptions, Session};
    /// # async fn run(password: String) -> rdp_automation::Result<()> {
    /// let options = ConnectOptions::new("10.0.0.5").credentials(r"CORP\alice", password).width(1920).height(1080);
    /// let session = Session::connect(options).await?;
    /// session.close().await;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// A refused password is `authentication_failed`, and is never tried again. A screen that waits for an answer is
    /// `logon_unconfirmed`.
    pub async fn connect(options: ConnectOptions) -> Result<Self> {
        Self::open(options, Connection::open).await
    }

    /// The same over a stream that already leads to the host, such as an SSH tunnel. It cannot reconnect.
    pub async fn connect_over(options: ConnectOptions, stream: impl Stream) -> Result<Self> {
        Self::open(options, |options| Connection::open_over(options, stream)).await
    }

    async fn open<F: Future<Output = Result<Connection>>>(
        options: ConnectOptions,
        open: impl FnOnce(ConnectOptions) -> F,
    ) -> Result<Self> {
        let number = LAST_SESSION_NUMBER.fetch_add(1, Ordering::Relaxed) + 1;
        // The span has the error level, so that it is enabled whenever anything is logged.
        let span = tracing::error_span!(parent: None, "session", number, host = options.host.as_deref());
        let activity = Activity::start(&options).await?;
        let mut recording = None;
        if activity.is_active() {
            let parameters = serde_json::to_value(&options).unwrap_or_default();
            let request = Request { metadata: ConnectOptions::METADATA, group: None, subject: ().into(), parameters };
            recording = Some(activity.begin_request(request, None));
        }

        let opened = match open(options).instrument(span.clone()).await {
            Ok(connection) => Ok(connection),
            Err(error) => Err(activity.redactor.error(logon_screen::quote(error).await)),
        };
        if let Some(recording) = &mut recording {
            recording.conclude(opened.as_ref().err());
        }

        let parts = new_parts(activity);
        Ok(Self::new(opened?, span, parts))
    }
}

/// The state that each folder keeps for a session.
fn new_parts(activity: Arc<Activity>) -> Vec<Box<dyn Part>> {
    vec![
        Box::new(Observers(activity.clone())),
        Box::new(activity),
        Box::<crate::operation::tape::Tape>::default(),
        Box::<crate::screen::screenshot::LastBands>::default(),
        Box::<TypingHelp>::default(),
        Box::<crate::found::Refs>::default(),
        #[cfg(any(feature = "agent", feature = "ocr"))]
        Box::<crate::locator::PopupHandlers>::default(),
        #[cfg(any(feature = "agent", feature = "ocr"))]
        Box::<crate::locator::LastMove>::default(),
        #[cfg(feature = "ocr")]
        Box::<crate::ocr::LastReading>::default(),
        #[cfg(feature = "agent")]
        Box::<crate::agent::Client>::default(),
        #[cfg(feature = "agent")]
        Box::<crate::desktop::Snapshots>::default(),
        #[cfg(all(feature = "agent", feature = "ocr"))]
        Box::<crate::computer::LastView>::default(),
        #[cfg(all(feature = "agent", feature = "ocr"))]
        Box::<crate::observe::recorder::Recordings>::default(),
        #[cfg(feature = "viewer")]
        Box::<crate::observe::viewer::Slot>::default(),
    ]
}

impl LibraryOperation for ConnectOptions {
    const METADATA: Metadata = Metadata::new("connect", Changes::Session, Screen::NotNeeded, Permission::Never)
        .positional(&["host?"])
        .secret(&["password", "gateway_password", "gateway_token", "proxy", "secrets"]);
    type Output = Session;

    async fn run(self) -> Result<Session> {
        Session::connect(self).await
    }
}

impl LibraryOperation for Examine {
    const METADATA: Metadata =
        Metadata::new("hosts.examine", Changes::Nothing, Screen::NotNeeded, Permission::Never).positional(&["host"]);
    type Output = Examination;

    async fn run(self) -> Result<Examination> {
        Examine::run(self).await
    }
}

impl LibraryOperation for TrustHost {
    const METADATA: Metadata = Metadata::new("hosts.trust", Changes::LocalFiles, Screen::NotNeeded, Permission::Never)
        .positional(&["host", "fingerprint"]);
    type Output = TrustedHost;

    async fn run(self) -> Result<TrustedHost> {
        TrustHost::run(self).await
    }
}
