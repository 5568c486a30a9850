//! The handle to a remote desktop. It knows its connection, and nothing of what is built on that.

mod part;
pub(crate) mod recovery;
pub(crate) mod redaction;

use std::any::Any;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rdp_core::{Connection, Gesture};
use tokio::sync::watch;
use tracing::{Instrument as _, Span};

pub(crate) use self::part::Part;
use self::recovery::Recovery;
pub use self::redaction::Redactor;
use crate::{ChannelListener, Deadline, Error, Result, Seconds, Secret, SessionInfo};

const MAX_ACTOR_BYTES: usize = 64;

/// A remote desktop. Clones share it, and any number of tasks may use it at once: looking never waits for input, and
/// gestures never interleave. It disconnects when closed, or when the last clone is dropped.
#[derive(Clone)]
pub struct Session {
    shared: Arc<Shared>,
    /// The caller's name, which the trace and the viewer show.
    actor: Option<Arc<str>>,
    /// Where in its script the caller is, which the trace shows.
    source: Option<Arc<str>>,
}

struct Shared {
    recovery: Recovery,
    redactor: Redactor,
    span: Span,
    /// Whether a person has taken control in the viewer.
    control: watch::Sender<bool>,
    default_timeout: Mutex<Seconds>,
    parts: Vec<Box<dyn Part>>,
}

impl Shared {
    /// Ends what runs in the background, and gives the connection for closing.
    fn finish(&self) -> Arc<Connection> {
        for part in &self.parts {
            part.stop();
        }
        self.recovery.finish()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.finish().hang_up();
    }
}

/// A session that a background task does not keep connected.
#[derive(Clone)]
pub(crate) struct WeakSession(Weak<Shared>);

impl WeakSession {
    pub fn upgrade(&self) -> Option<Session> {
        self.0.upgrade().map(|shared| Session { shared, actor: None, source: None })
    }
}

impl Session {
    pub(crate) fn new(connection: Connection, span: Span, parts: Vec<Box<dyn Part>>) -> Self {
        let options = connection.options();
        let shared = Shared {
            redactor: Redactor::new(options),
            default_timeout: Mutex::new(options.default_timeout),
            control: watch::Sender::new(false),
            recovery: Recovery::new(connection),
            span,
            parts,
        };
        let session = Self { shared: shared.into(), actor: None, source: None };
        let supervising = session.recovery().clone().supervise(session.downgrade());
        tokio::spawn(supervising.instrument(session.span().clone()));
        session
    }

    /// The same session under a caller's name, of up to 64 bytes. The trace and the viewer show it with each action.
    pub fn as_actor(&self, name: &str) -> Result<Self> {
        Error::check_limit("the length of a caller's name in bytes", name.len(), MAX_ACTOR_BYTES)?;
        Ok(Self { actor: Some(name.into()), ..self.clone() })
    }

    /// The same session for a call that stands at this place of a script, such as `post.py:12`.
    pub(crate) fn called_from(self, source: &str) -> Self {
        Self { source: Some(source.into()), ..self }
    }

    pub(crate) fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    /// What the session is connected to, and how. It also answers after the connection has ended.
    pub fn info(&self) -> SessionInfo {
        let mut info = self.recovery().info();
        for part in &self.shared.parts {
            part.add_to_info(&mut info);
        }
        info
    }

    /// What blanks this session's passwords and secrets in text.
    pub fn redactor(&self) -> &Redactor {
        &self.shared.redactor
    }

    /// Offers a raw dynamic channel by name, for a program in the remote desktop to open.
    pub fn listen(&self, channel_name: &str) -> Result<ChannelListener> {
        self.connection().listen(channel_name)
    }

    /// Releases held keys and disconnects, leaving the remote desktop logged on. Closing twice does nothing.
    pub async fn close(&self) {
        let closing = async {
            let connection = self.shared.finish();
            for part in &self.shared.parts {
                part.before_close().await;
            }
            connection.close().await;
        };
        closing.instrument(self.span().clone()).await;
    }

    /// The state that a higher folder keeps for this session.
    pub(crate) fn part<T: Part>(&self) -> &T {
        let found = self.shared.parts.iter().find_map(|part| (&**part as &dyn Any).downcast_ref());
        found.expect("`connect` gives every session every part")
    }

    pub(crate) fn connection(&self) -> Arc<Connection> {
        self.recovery().connection()
    }

    pub(crate) fn recovery(&self) -> &Recovery {
        &self.shared.recovery
    }

    pub(crate) fn span(&self) -> &Span {
        &self.shared.span
    }

    pub(crate) fn actor(&self) -> Option<&str> {
        self.actor.as_deref()
    }

    pub(crate) fn control(&self) -> &watch::Sender<bool> {
        &self.shared.control
    }

    pub(crate) fn default_timeout(&self) -> &Mutex<Seconds> {
        &self.shared.default_timeout
    }

    pub(crate) fn downgrade(&self) -> WeakSession {
        WeakSession(Arc::downgrade(&self.shared))
    }

    /// Gives a named secret, and logs that it is being used.
    pub(crate) fn use_secret(&self, name: &str) -> Result<Secret> {
        let connection = self.connection();
        let secret = connection.secret(name)?.clone();
        tracing::info!(name, host = connection.info().host, "using a secret");
        Ok(secret)
    }

    /// Tells the parts that a new connection has replaced the old one.
    fn resume(&self) {
        for part in &self.shared.parts {
            part.after_reconnect(self);
        }
    }

    /// Whatever acts on the desktop waits here while a person has control.
    pub(crate) async fn await_control(&self, deadline: Deadline) -> Result<()> {
        let given_back = async {
            let mut control = self.control().subscribe();
            let _ = control.wait_for(|is_taken| !is_taken).await;
            Ok(())
        };
        deadline.limit("the person at the viewer to give back control", given_back).await
    }

    /// Lets the parts clear the screen of whatever is in the way. Gives whether anything was.
    pub(crate) async fn clear_the_way(&self, deadline: Deadline) -> Result<bool> {
        let mut has_acted = false;
        for part in &self.shared.parts {
            if let Some(clearing) = part.clear_the_way(self, deadline) {
                has_acted |= clearing.await?;
            }
        }
        Ok(has_acted)
    }

    /// Clears the screen of whatever is in the way, then waits for a turn at the mouse and keyboard.
    pub(crate) async fn gesture(&self, timeout: Seconds) -> Result<Gesture> {
        let deadline = Deadline::after(timeout);
        self.clear_the_way(deadline).await?;
        self.gesture_by(deadline).await
    }

    /// Waits for a turn at the mouse and keyboard. The connection is taken before any waiting, so that input meant for
    /// one connection never goes out on the next.
    pub(crate) async fn gesture_by(&self, deadline: Deadline) -> Result<Gesture> {
        let connection = self.connection();
        self.await_control(deadline).await?;
        let mut gesture = connection.gesture(deadline).await?;
        for part in &self.shared.parts {
            gesture = part.equip(self, gesture);
        }
        Ok(gesture)
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Session").field(&self.connection()).finish()
    }
}
