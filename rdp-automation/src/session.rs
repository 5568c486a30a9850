//! The handle to a remote desktop, and the operations on the session as a whole.

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use rdp_core::{Connection, Gesture};
use tokio::sync::watch;

use crate::activity::{self, Activity};
use crate::call::operation;
use crate::logon_screen;
use crate::recovery::Recovery;
use crate::typing_assistant::TypingAssistant;
use crate::{
    Action, Call, ChannelListener, ConnectOptions, Deadline, Delivery, Error, ErrorCode, Event, EventKind, Operation,
    Redactor, Result, Seconds, SessionInfo, Stream,
};

const MAX_ACTOR_BYTES: usize = 64;

/// A remote desktop. Clones share it, and any number of tasks may use it at once: looking never waits for input, and
/// gestures never interleave. It disconnects when closed, or when the last clone is dropped.
#[derive(Clone)]
pub struct Session(Arc<Inner>, Option<Arc<str>>);

struct Inner {
    recovery: Recovery,
    activity: Arc<Activity>,
    /// Whether a person has taken control in the viewer.
    control: watch::Sender<bool>,
    last_bands: crate::screenshot::LastBands,
    /// Whether the last typed text went unchecked for want of OCR.
    types_unchecked: AtomicBool,
    #[cfg(feature = "ocr")]
    last_reading: Arc<crate::locate::LastReading>,
    #[cfg(feature = "agent")]
    agent: crate::agent::Client,
    #[cfg(all(feature = "agent", feature = "ocr"))]
    last_view: crate::computer::LastView,
    #[cfg(feature = "viewer")]
    viewer: crate::viewer::Slot,
}

impl Inner {
    /// Ends what runs in the background, and gives the connection for closing.
    fn finish(&self) -> Arc<Connection> {
        #[cfg(feature = "viewer")]
        self.viewer.stop();
        self.recovery.finish()
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.finish().hang_up();
    }
}

/// A session that a background task does not keep connected.
pub(crate) struct WeakSession(Weak<Inner>);

impl WeakSession {
    pub fn upgrade(&self) -> Option<Session> {
        self.0.upgrade().map(|inner| Session(inner, None))
    }
}

impl Session {
    /// Connects, and returns once the logon is confirmed and the desktop is painted. Needs a tokio runtime.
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
        let activity = Activity::start(&options).await?;
        let described = || [Default::default(), serde_json::to_value(&options).unwrap_or_default()];
        let mut recording = activity.begin(TypeId::of::<ConnectOptions>(), None, &described);
        let reconnects = options.reconnect;
        let opened = match open(options).await {
            Ok(connection) => Ok(connection),
            Err(error) => Err(activity.redactor.error(logon_screen::quote(error).await)),
        };
        recording.as_mut().map(|recording| recording.conclude(opened.as_ref().err()));
        let inner = Inner {
            recovery: Recovery::new(opened?),
            activity,
            control: watch::Sender::new(false),
            last_bands: Default::default(),
            types_unchecked: false.into(),
            #[cfg(feature = "ocr")]
            last_reading: Default::default(),
            #[cfg(feature = "agent")]
            agent: Default::default(),
            #[cfg(all(feature = "agent", feature = "ocr"))]
            last_view: Default::default(),
            #[cfg(feature = "viewer")]
            viewer: Default::default(),
        };
        let session = Self(inner.into(), None);
        if reconnects {
            tokio::spawn(session.recovery().clone().supervise(session.downgrade()));
        }
        Ok(session)
    }

    /// The same session under a caller's name, of up to 64 bytes. The trace and the viewer show it with each action.
    pub fn as_actor(&self, name: &str) -> Result<Self> {
        Error::check_limit("the length of a caller's name in bytes", name.len(), MAX_ACTOR_BYTES)?;
        Ok(Self(self.0.clone(), Some(name.into())))
    }

    /// What the session is connected to, and how. It also answers after the connection has ended.
    pub fn info(&self) -> SessionInfo {
        let mut info = self.recovery().info();
        info.locked = self.is_locked();
        if self.0.types_unchecked.load(Ordering::Relaxed) {
            info.warnings
                .push("the OCR models are not to be had, so another keyboard layout would go unnoticed".into());
        }
        info
    }

    /// What blanks this session's passwords and secrets in text.
    pub fn redactor(&self) -> &Redactor {
        &self.0.activity.redactor
    }

    /// Waits until a session that is reconnecting is back.
    pub fn wait_until_connected(&self) -> Call<WaitUntilConnected> {
        self.call(WaitUntilConnected::default())
    }

    /// Waits for the logon and the desktop, after a login screen was accepted and answered.
    pub fn wait_for_logon(&self) -> Call<WaitForLogon> {
        self.call(WaitForLogon::default())
    }

    /// Logs on again, which unlocks a Windows desktop.
    pub fn unlock(&self) -> Call<Unlock> {
        self.call(Unlock::default())
    }

    /// Waits for the next event.
    pub fn wait_for_event(&self) -> Call<WaitForEvent> {
        self.call(WaitForEvent::default())
    }

    /// Offers a raw dynamic channel by name, for a program in the remote desktop to open.
    pub fn listen(&self, channel_name: &str) -> Result<ChannelListener> {
        self.connection().listen(channel_name)
    }

    /// Releases held keys and disconnects, leaving the remote desktop logged on. Closing twice does nothing.
    pub async fn close(&self) {
        let connection = self.0.finish();
        #[cfg(feature = "agent")]
        self.0.agent.keeper.say_bye().await;
        connection.close().await;
    }

    /// Runs any operation from its parameters.
    pub fn call<P: Operation<Target = ()>>(&self, parameters: P) -> Call<P> {
        Call { session: self.clone(), target: (), parameters }
    }

    pub(crate) fn connection(&self) -> Arc<Connection> {
        self.recovery().connection()
    }

    pub(crate) fn recovery(&self) -> &Recovery {
        &self.0.recovery
    }

    pub(crate) fn activity(&self) -> &Arc<Activity> {
        &self.0.activity
    }

    pub(crate) fn last_bands(&self) -> &crate::screenshot::LastBands {
        &self.0.last_bands
    }

    pub(crate) fn actor(&self) -> Option<&str> {
        self.1.as_deref()
    }

    pub(crate) fn control(&self) -> &watch::Sender<bool> {
        &self.0.control
    }

    /// Gives a named secret, and logs that it is being used.
    pub(crate) fn use_secret(&self, name: &str) -> Result<crate::Secret> {
        let connection = self.connection();
        connection
            .secret(name)
            .cloned()
            .inspect(|_| tracing::info!(name, host = connection.info().host, "using a secret"))
    }

    /// Follows a new connection's arrival.
    pub(crate) fn resume(&self) {
        #[cfg(feature = "agent")]
        self.0.agent.keeper.resume(self);
    }

    /// Whatever acts on the desktop waits here while a person has control.
    pub(crate) async fn await_control(&self, deadline: Deadline) -> Result<()> {
        let given_back = async { Ok(self.control().subscribe().wait_for(|is_taken| !is_taken).await.is_ok()) };
        deadline.limit("the person at the viewer to give back control", given_back).await.map(drop)
    }

    pub(crate) async fn gesture(&self, timeout: Seconds) -> Result<Gesture> {
        self.gesture_by(Deadline::after(timeout)).await
    }

    /// The connection is taken before any waiting, so that input meant for one never goes out on the next.
    pub(crate) async fn gesture_by(&self, deadline: Deadline) -> Result<Gesture> {
        let connection = self.connection();
        self.await_control(deadline).await?;
        let gesture = connection.gesture(deadline).await?.assisted(Arc::new(TypingAssistant(self.downgrade())));
        Ok(match activity::point_witness() {
            Some(witness) => gesture.witnessed(witness),
            None => gesture,
        })
    }

    #[cfg(feature = "ocr")]
    pub(crate) fn note_layout_checks(&self, are_possible: bool) {
        self.0.types_unchecked.store(!are_possible, Ordering::Relaxed);
    }

    #[cfg(feature = "viewer")]
    pub(crate) fn viewer_slot(&self) -> &crate::viewer::Slot {
        &self.0.viewer
    }

    #[cfg(all(feature = "agent", feature = "ocr"))]
    pub(crate) fn last_view(&self) -> &crate::computer::LastView {
        &self.0.last_view
    }

    /// The lines that OCR last read.
    pub(crate) fn last_lines(&self) -> serde_json::Value {
        #[cfg(feature = "ocr")]
        return self.0.last_reading.describe();
        #[cfg(not(feature = "ocr"))]
        serde_json::Value::Null
    }

    #[cfg(not(feature = "agent"))]
    fn is_locked(&self) -> Option<bool> {
        None
    }

    #[cfg(not(feature = "agent"))]
    async fn ask_whether_locked(&self, _: Deadline) -> Option<bool> {
        None
    }

    #[cfg(feature = "agent")]
    pub(crate) fn agent_client(&self) -> &crate::agent::Client {
        &self.0.agent
    }

    pub(crate) fn downgrade(&self) -> WeakSession {
        WeakSession(Arc::downgrade(&self.0))
    }

    #[cfg(feature = "ocr")]
    pub(crate) fn last_reading(&self) -> Arc<crate::locate::LastReading> {
        self.0.last_reading.clone()
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Session").field(&self.connection()).finish()
    }
}

operation! {
    /// Tells what the session is connected to, and how. It also answers after the connection has ended.
    pub struct Info {}
    async fn run(self, session) -> SessionInfo {
        Ok(session.info())
    }
}

operation! {
    /// Releases held keys and disconnects, leaving the remote desktop logged on. Closing twice does nothing.
    pub struct Close {}
    async fn run(self, session) -> () {
        session.close().await;
        Ok(())
    }
}

operation! {
    /// Waits for the next event. The newest 1,024 are kept.
    pub struct WaitForEvent {
        /// The kind to wait for. Any by default.
        kind: Option<EventKind> = None,
        /// The number of the last event seen. By default, only events from now on count.
        since: Option<u64> = None,
        /// How long to wait.
        timeout: Seconds = Seconds::new(30),
    }
    async fn run(self, session) -> Event {
        session.recovery().wait_for_event(self.since, self.kind, Deadline::after(self.timeout)).await
    }
}

operation! {
    /// Waits until a session that is reconnecting is back. It fails at once if none will come.
    pub struct WaitUntilConnected {
        /// How long to wait.
        timeout: Seconds = Seconds::new(300),
    }
    async fn run(self, session) -> SessionInfo {
        Deadline::after(self.timeout).limit("the session to reconnect", session.recovery().wait_until_connected()).await?;
        Ok(session.info())
    }
}

operation! {
    /// Waits until the logon is confirmed and the desktop is painted. It is for a session that was opened with
    /// `accept_login_screen`, once its banner or password box has been answered.
    pub struct WaitForLogon {
        /// How long to wait.
        timeout: Seconds = Seconds::new(60),
    }
    async fn run(self, session) -> SessionInfo {
        match session.connection().wait_for_logon(Deadline::after(self.timeout)).await {
            Ok(()) => Ok(session.info()),
            Err(error) => Err(logon_screen::quote(error.with_delivery(Delivery::NotDelivered)).await),
        }
    }
}

operation! {
    /// Disconnects and logs on again with the session's credentials, which unlocks a Windows desktop. Nothing is typed.
    /// It is `verified` if the agent then sees no lock screen.
    pub struct Unlock {
        /// How long it may take in all.
        timeout: Seconds = Seconds::new(90),
    }
    async fn run(self, session) -> Action {
        let deadline = Deadline::after(self.timeout);
        let _turn = session.gesture_by(deadline).await?;
        let logging_on = tokio::time::timeout_at(deadline.at(), session.recovery().log_on_again(session.downgrade()));
        logging_on.await.map_err(|_| deadline.missed("the new logon").with_delivery(Delivery::Uncertain))??;
        match session.ask_whether_locked(deadline).await {
            Some(true) => Err(Error::new(ErrorCode::SecureDesktop, "the desktop is still locked after a new logon")
                .with_hint("This lock screen wants its password typed: use keyboard.type_secret")
                .with_delivery(Delivery::Delivered)),
            Some(false) => Ok(Action { delivery: Delivery::Verified }),
            None => Ok(Action::delivered(())),
        }
    }
}
