//! A session's current connection, and putting another in its place.

mod policy;

use std::sync::Arc;
use std::time::Duration;

use rdp_core::{Connection, unix_now};
use tokio::sync::{Mutex, watch};

use self::policy::Policy;
use crate::session::WeakSession;
use crate::{Deadline, Disconnect, Error, Event, EventKind, ReconnectStatus, ReconnectStop, Result, SessionInfo};

#[derive(Clone)]
pub(crate) struct Recovery {
    state: watch::Sender<State>,
    /// Held by whoever is replacing the connection.
    turn: Arc<Mutex<()>>,
}

pub(crate) struct State {
    pub connection: Arc<Connection>,
    status: Option<ReconnectStatus>,
    previous: Option<Disconnect>,
    is_logging_on: bool,
    is_closed: bool,
}

/// How one connection follows another.
#[derive(Clone, Copy, PartialEq)]
enum Successor {
    Resumed,
    FreshLogon,
    Redirected,
}

impl State {
    /// Whether a connection may follow this one.
    fn may_resume(&self) -> bool {
        !self.is_closed && (self.is_logging_on || self.is_armed() || self.connection.is_redirected())
    }

    /// Whether the session reconnects by itself when its connection drops.
    fn is_armed(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.armed)
    }
}

impl Recovery {
    pub fn new(connection: Connection) -> Self {
        let mut armed = ReconnectStatus::default();
        armed.armed = true;
        let status = connection.options().reconnect.then_some(armed);
        let state =
            State { connection: connection.into(), status, previous: None, is_logging_on: false, is_closed: false };
        Self { state: watch::Sender::new(state), turn: Arc::default() }
    }

    pub fn connection(&self) -> Arc<Connection> {
        self.state.borrow().connection.clone()
    }

    #[cfg(feature = "viewer")]
    pub fn subscribe(&self) -> watch::Receiver<State> {
        self.state.subscribe()
    }

    pub fn info(&self) -> SessionInfo {
        let state = self.state.borrow();
        let mut info = state.connection.info();
        info.reconnect = state.status.clone();
        info.previous_disconnect = state.previous.clone();
        info
    }

    /// Lets no connection follow this one, and gives it for closing.
    pub fn finish(&self) -> Arc<Connection> {
        self.state.send_modify(|state| {
            state.is_closed = true;
            if let Some(status) = &mut state.status
                && status.armed
            {
                stop(status, ReconnectStop::Closed);
            }
        });
        self.connection()
    }

    /// Runs `work` on the connection. While that fails because it has ended and another may follow, it is run again
    /// whenever the state changes.
    async fn across_outages<T, F: Future<Output = Result<T>>>(&self, work: impl Fn(Arc<Connection>) -> F) -> Result<T> {
        let mut changes = self.state.subscribe();
        loop {
            let (connection, may_resume) = {
                let state = changes.borrow_and_update();
                (state.connection.clone(), state.may_resume())
            };
            match work(connection).await {
                // The ending itself may have been a redirection.
                Err(_) if may_resume || self.state.borrow().may_resume() || changes.has_changed().unwrap_or(false) => {
                    _ = changes.changed().await
                }
                outcome => return outcome,
            }
        }
    }

    pub async fn wait_for_event(
        &self,
        since: Option<u64>,
        kind: Option<EventKind>,
        deadline: Deadline,
    ) -> Result<Event> {
        let since = Some(since.unwrap_or_else(|| self.connection().info().event_seq));
        let next = |connection: Arc<Connection>| async move {
            connection.wait_for_event(since, kind, Deadline::after(Duration::MAX)).await
        };
        deadline.limit("an event", self.across_outages(next)).await
    }

    pub async fn wait_until_connected(&self) -> Result<Arc<Connection>> {
        let if_connected =
            |connection: Arc<Connection>| async move { connection.check_connected().map(|()| connection) };
        self.across_outages(if_connected).await
    }

    /// Waits while a redirection is being followed, and fails unless the session is connected then.
    pub async fn outlast_redirection(&self) -> Result<()> {
        let _ = self.state.subscribe().wait_for(|state| state.is_closed || !state.connection.is_redirected()).await;
        self.connection().check_connected()
    }

    /// Follows each redirection, and reconnects after each drop until the policy or the caller says otherwise.
    pub async fn supervise(self, session: WeakSession) {
        let mut changes = self.state.subscribe();
        let policy = Policy::new(self.connection().options().reconnect_delay.duration());
        let has_stopped = |state: &State| state.is_closed || (state.status.is_some() && !state.is_armed());
        let stopped = async {
            let _ = changes.wait_for(has_stopped).await;
        };
        tokio::select! {
            biased;
            () = stopped => {}
            Err(reason) = self.keep_connected(&session, policy) => self.give_up(reason),
        }
    }

    async fn keep_connected(
        &self,
        session: &WeakSession,
        mut policy: Policy,
    ) -> Result<std::convert::Infallible, ReconnectStop> {
        loop {
            let old = self.connection();
            let ending = old.ended().await;
            let _turn = self.turn.lock().await;
            // A new logon may have replaced the connection meanwhile.
            if !Arc::ptr_eq(&old, &self.connection()) {
                continue;
            }
            let before = old.info();
            let lasted = Duration::from_secs_f64(before.uptime_seconds);
            if old.is_redirected() && self.follow(session, &old, policy.may_follow(lasted)).await {
                continue;
            }
            if !self.state.borrow().is_armed() {
                return Err(ReconnectStop::Closed);
            }
            let mut pause = policy.dropped(ending.reason, lasted)?;
            old.advise("The session is reconnecting; wait_until_connected waits for that");
            old.announce(EventKind::Reconnecting);
            self.update(|status| {
                status.attempts = 0;
                status.outage_since_unix = Some(ending.time_unix);
            });
            loop {
                let delay = with_jitter(pause);
                self.update(|status| status.next_attempt_unix = Some(unix_now() + delay.as_secs_f64()));
                tokio::time::sleep(delay).await;
                self.update(|status| {
                    status.attempts += 1;
                    status.next_attempt_unix = None;
                });
                let Err(error) = self.replace(session, &old, Successor::Resumed).await else { break };
                tracing::info!(%error, "reconnecting failed");
                self.update(|status| status.last_error = Some(error.to_string()));
                pause = policy.failed(&error, before.authentication.is_some())?;
            }
        }
    }

    /// Returns whether the session has arrived.
    async fn follow(&self, session: &WeakSession, old: &Connection, may_follow: bool) -> bool {
        let why = if may_follow {
            old.advise("The session is following the redirection; wait_until_connected waits for that");
            old.announce(EventKind::Reconnecting);
            let Err(error) = self.replace(session, old, Successor::Redirected).await else { return true };
            old.advise(error.hint().unwrap_or("Connect again to continue"));
            format!("following it failed: {}", error.message())
        } else {
            old.advise("Check the broker for a redirection loop");
            "it has done that too often in a row".to_owned()
        };
        self.state.send_modify(|_| old.abandon_redirection(&why));
        false
    }

    /// Disconnects, and logs on afresh. It goes on if the caller stops waiting, or the session would stay cut off.
    pub async fn log_on_again(&self, session: WeakSession) -> Result<()> {
        let recovery = self.clone();
        let turn = self.turn.clone().lock_owned().await;
        let old = self.connection();
        old.check_connected()?;
        old.check_can_reopen()?;
        self.state.send_modify(|state| state.is_logging_on = true);
        let logging_on = rdp_core::spawn(async move {
            old.close().await;
            let outcome = recovery.replace(&session, &old, Successor::FreshLogon).await;
            if let Err(error) = &outcome
                && let Some(reason) = policy::reason_to_stop(error)
            {
                recovery.give_up(reason);
            }
            recovery.state.send_modify(|state| state.is_logging_on = false);
            drop(turn);
            outcome
        });
        let outcome = match logging_on.await {
            Ok(outcome) => outcome,
            Err(cause) => Err(Error::new(crate::ErrorCode::InternalError, cause.to_string())),
        };
        outcome.map_err(|error| error.with_delivery(crate::Delivery::Uncertain))
    }

    async fn replace(&self, session: &WeakSession, old: &Connection, successor: Successor) -> Result<()> {
        let resumes = successor == Successor::Resumed;
        let new = match successor {
            Successor::Redirected => old.follow_redirection().await?,
            _ => old.reopen(resumes).await?,
        };
        let session = session.upgrade();
        let is_installed = self.state.send_if_modified(|state| {
            if state.is_closed {
                return false;
            }
            new.succeed(old);
            state.connection = new.clone();
            state.previous = old.info().disconnect;
            if resumes && let Some(status) = &mut state.status {
                status.reconnects += 1;
                status.attempts = 0;
                status.outage_since_unix = None;
            }
            true
        });
        match session {
            Some(session) if is_installed => {
                session.resume();
                Ok(())
            }
            _ => old.check_connected(),
        }
    }

    fn give_up(&self, reason: ReconnectStop) {
        self.state.send_modify(|state| {
            let Some(status) = state.status.as_mut().filter(|status| status.armed) else { return };
            tracing::warn!(?reason, "the session will not reconnect");
            stop(status, reason);
            state.connection.advise("The session has stopped reconnecting, and its info says why");
            state.connection.announce(EventKind::ReconnectStopped);
        });
    }

    fn update(&self, change: impl FnOnce(&mut ReconnectStatus)) {
        self.state.send_modify(|state| {
            if let Some(status) = &mut state.status {
                change(status);
            }
        });
    }
}

/// Makes a pause up to a fifth longer, so that sessions that lost one server together do not all come back at once.
fn with_jitter(pause: Duration) -> Duration {
    // The clock's fraction of a millisecond is random enough for that.
    let random = (unix_now() * 1e3).fract();
    pause.mul_f64(1.0 + random / 5.0)
}

fn stop(status: &mut ReconnectStatus, reason: ReconnectStop) {
    status.armed = false;
    status.stopped = Some(reason);
    status.next_attempt_unix = None;
}
