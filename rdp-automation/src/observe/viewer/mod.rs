//! A page on loopback that shows a session live, and lets a person take over, pick locators and record a script. docs/viewer.md has its messages.

mod authoring;
mod control;
mod server;
mod stream;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};

use crate::observe::activity::Activity;
use crate::operation::prelude::*;
use crate::session::recovery::Recovery;
use crate::session::{Part, WeakSession};
use crate::{Error, ErrorCode};

const MAX_PAGES: usize = 16;

/// A session's viewer, from [`Session::viewer`].
#[derive(Clone, Copy, Debug)]
pub struct Viewer<'a>(&'a Session);

impl Session {
    /// The live page.
    pub fn viewer(&self) -> Viewer<'_> {
        Viewer(self)
    }
}

impl Viewer<'_> {
    /// Serves it.
    pub fn start(self) -> Call<StartViewer> {
        self.0.call(StartViewer::default())
    }

    /// Tells where it is served, and who is there.
    pub fn status(self) -> Call<GetViewerStatus> {
        self.0.call(GetViewerStatus::default())
    }

    /// Stops serving it.
    pub fn stop(self) -> Call<StopViewer> {
        self.0.call(StopViewer::default())
    }
}

/// A viewer that is being served.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ViewerStatus {
    /// The page's address. It holds the token, so whoever has it can see the desktop.
    pub url: String,
    /// The address of the WebSocket behind the page.
    pub stream_url: String,
    /// The port.
    pub port: u16,
    /// How many pages are open.
    pub pages: usize,
    /// Whether a person has control.
    pub controlled: bool,
}

/// All that the pages have of a session. It does not keep the session connected.
struct ViewerState {
    options: StartViewer,
    address: SocketAddr,
    token: String,
    session: WeakSession,
    recovery: Recovery,
    activity: Arc<Activity>,
    is_controlled: watch::Sender<bool>,
    is_stopped: watch::Sender<bool>,
    page_permits: Arc<Semaphore>,
}

impl ViewerState {
    fn status(&self) -> ViewerStatus {
        let Self { address, token, .. } = self;
        ViewerStatus {
            url: format!("http://{address}/{token}/"),
            stream_url: format!("ws://{address}/{token}/stream"),
            port: address.port(),
            pages: MAX_PAGES - self.page_permits.available_permits(),
            controlled: *self.is_controlled.borrow(),
        }
    }

    fn session(&self) -> Result<Session> {
        self.session.upgrade().ok_or_else(|| Error::new(ErrorCode::NotConnected, "the session has ended"))
    }

    async fn stopped(&self) {
        let _ = self.is_stopped.subscribe().wait_for(|is_stopped| *is_stopped).await;
    }
}

/// A session's place for its viewer.
#[derive(Default)]
pub(crate) struct Slot(Mutex<Option<RunningViewer>>);

struct RunningViewer {
    viewer: Arc<ViewerState>,
    serving: tokio::task::JoinHandle<()>,
}

impl Part for Slot {
    fn stop(&self) {
        self.take_server();
    }
}

impl Slot {
    /// Stops the viewer, and gives the server's task, which ends once the port is free.
    fn take_server(&self) -> Option<tokio::task::JoinHandle<()>> {
        let RunningViewer { viewer, serving } = self.0.lock().take()?;
        viewer.activity.has_viewer.store(false, Ordering::Relaxed);
        viewer.is_stopped.send_replace(true);
        serving.abort();
        Some(serving)
    }
}

/// Serves a page on loopback that shows the session live, with its recent actions. If one is being served, that is
/// the result, unless the options ask for something else.
#[parameters(call)]
pub struct StartViewer {
    /// The port. Any free one by default.
    pub port: Option<u16>,
    /// The loopback address to listen at.
    #[default("127.0.0.1".to_owned())]
    pub bind: String,
    /// Keeps people from taking control.
    pub view_only: bool,
    /// The most pictures a second for each page, from 1 to 120.
    #[default(30)]
    pub max_fps: u32,
    /// Sends JPEG of this quality, from 1 to 100, instead of PNG.
    pub quality: Option<u8>,
}

impl Operation for StartViewer {
    const METADATA: Metadata = Metadata::new("viewer.start", Changes::Nothing, Screen::Needed, Permission::Never);
    type Output = ViewerStatus;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let address = self.checked_address()?;
        session.frame()?;
        let mut slot = session.part::<Slot>().0.lock();
        if let Some(RunningViewer { viewer, .. }) = &*slot {
            if self.is_satisfied_by(viewer) {
                return Ok(viewer.status());
            }
            let message = format!("a viewer with other options is at port {}", viewer.address.port());
            return Err(Error::invalid(message).with_hint("Stop it first"));
        }
        let (listener, address) = listen(address).map_err(|cause| {
            Error::invalid(format!("the viewer cannot listen at {address}: {cause}"))
                .with_hint("Choose another port, or none")
        })?;
        let viewer = Arc::new(ViewerState {
            options: self,
            address,
            token: new_token()?,
            session: session.downgrade(),
            recovery: session.recovery().clone(),
            activity: session.part::<Arc<Activity>>().clone(),
            is_controlled: session.control().clone(),
            is_stopped: watch::Sender::new(false),
            page_permits: Arc::new(Semaphore::new(MAX_PAGES)),
        });
        viewer.activity.has_viewer.store(true, Ordering::Relaxed);
        let serving = rdp_core::spawn(server::serve(listener, viewer.clone()));
        *slot = Some(RunningViewer { viewer: viewer.clone(), serving });
        Ok(viewer.status())
    }
}

impl StartViewer {
    /// Whether a viewer that is already being served will do for these options.
    fn is_satisfied_by(&self, viewer: &ViewerState) -> bool {
        let is_same_port = self.port.is_none_or(|port| port == viewer.address.port());
        let is_strict_enough = viewer.options.view_only || !self.view_only;
        is_same_port && is_strict_enough
    }

    fn checked_address(&self) -> Result<SocketAddr> {
        if !(1..=120).contains(&self.max_fps) || self.quality.is_some_and(|quality| !(1..=100).contains(&quality)) {
            return Err(Error::invalid("max_fps is 1 to 120, and quality is 1 to 100"));
        }
        match self.bind.replace("localhost", "127.0.0.1").parse::<IpAddr>() {
            Ok(address) if address.is_loopback() => Ok(SocketAddr::new(address, self.port.unwrap_or(0))),
            _ => {
                let message = format!("{:?} is not a loopback address, and the viewer has no TLS", self.bind);
                Err(Error::invalid(message).with_hint("To watch from another machine, forward the port over SSH"))
            }
        }
    }
}

fn listen(address: SocketAddr) -> std::io::Result<(TcpListener, SocketAddr)> {
    let listener = std::net::TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;
    Ok((TcpListener::from_std(listener)?, address))
}

/// 128 random bits as text.
#[doc(hidden)]
pub fn new_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::new(ErrorCode::InternalError, format!("there are no random numbers: {cause}")))?;
    Ok(hex::encode(bytes))
}

#[doc(hidden)]
pub use server::{is_local_request, is_token};

/// Tells where the viewer is served and who is there, if it is.
#[parameters(call)]
pub struct GetViewerStatus {}

impl Operation for GetViewerStatus {
    const METADATA: Metadata = Metadata::new("viewer.status", Changes::Nothing, Screen::NotNeeded, Permission::Never);
    type Output = Option<ViewerStatus>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        Ok(session.part::<Slot>().0.lock().as_ref().map(|running| running.viewer.status()))
    }
}

/// Stops serving the viewer, which ends its pages and any person's control.
#[parameters(call)]
pub struct StopViewer {}

impl Operation for StopViewer {
    const METADATA: Metadata = Metadata::new("viewer.stop", Changes::Nothing, Screen::NotNeeded, Permission::Never);
    type Output = ();

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        if let Some(serving) = session.part::<Slot>().take_server() {
            let _ = serving.await;
        }
        Ok(())
    }
}
