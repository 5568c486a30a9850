//! Opening a session, and the operations on it as a whole.

mod connect;
mod logon_screen;
mod typing_assistant;

use crate::operation::Action;
use crate::operation::prelude::*;
use crate::{Deadline, Delivery, Error, ErrorCode, Event, EventKind, Seconds, SessionInfo};

impl Session {
    /// Sets how long locators wait from now on, where a call gives no timeout of its own.
    pub fn set_default_timeout(&self, timeout: impl Into<Seconds>) -> Call<SetDefaultTimeout> {
        self.call(SetDefaultTimeout::default().timeout(timeout.into()))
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

    #[cfg(not(feature = "agent"))]
    async fn ask_whether_locked(&self, _: Deadline) -> Option<bool> {
        None
    }
}

/// Sets how long locators wait from now on, where a call gives no `timeout` of its own.
#[parameters(call)]
pub struct SetDefaultTimeout {
    /// The new default.
    #[default(Seconds::new(5))]
    pub timeout: Seconds,
}

impl Operation for SetDefaultTimeout {
    const METADATA: Metadata =
        Metadata::new("set_default_timeout", Changes::Session, Screen::NotNeeded, Permission::AllTools)
            .positional(&["timeout"]);
    type Output = ();

    async fn run(self, session: &Session, (): ()) -> Result<()> {
        *session.default_timeout().lock() = self.timeout;
        Ok(())
    }
}

/// Tells what the session is connected to, and how. It also answers after the connection has ended.
#[parameters(call)]
pub struct Info {}

impl Operation for Info {
    const METADATA: Metadata = Metadata::new("info", Changes::Nothing, Screen::NotNeeded, Permission::AllTools);
    type Output = SessionInfo;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        Ok(session.info())
    }
}

/// Releases held keys and disconnects, leaving the remote desktop logged on. Closing twice does nothing.
#[parameters(call)]
pub struct Close {}

impl Operation for Close {
    const METADATA: Metadata =
        Metadata::new("close", Changes::Session, Screen::NotNeeded, Permission::Never).scripted(Scripted::Never);
    type Output = ();

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        session.close().await;
        Ok(())
    }
}

/// Waits for the next event. The newest 1,024 are kept.
#[parameters(call)]
pub struct WaitForEvent {
    /// The kind to wait for. Any by default.
    pub kind: Option<EventKind>,
    /// The number of the last event seen. By default, only events from now on count.
    pub since: Option<u64>,
    /// How long to wait.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for WaitForEvent {
    const METADATA: Metadata = Metadata::new("wait_for_event", Changes::Nothing, Screen::NotNeeded, Permission::Never)
        .positional(&["kind?"])
        .polling();
    type Output = Event;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        session.recovery().wait_for_event(self.since, self.kind, Deadline::after(self.timeout)).await
    }
}

/// Waits until a session that is reconnecting is back. It fails at once if none will come.
#[parameters(call)]
pub struct WaitUntilConnected {
    /// How long to wait.
    #[default(Seconds::new(300))]
    pub timeout: Seconds,
}

impl Operation for WaitUntilConnected {
    const METADATA: Metadata =
        Metadata::new("wait_until_connected", Changes::Nothing, Screen::NotNeeded, Permission::AllTools);
    type Output = SessionInfo;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        deadline.limit("the session to reconnect", session.recovery().wait_until_connected()).await?;
        Ok(session.info())
    }
}

/// Waits until the logon is confirmed and the desktop is painted. It is for a session that was opened with
/// `accept_login_screen`, once its banner or password box has been answered.
#[parameters(call)]
pub struct WaitForLogon {
    /// How long to wait.
    #[default(Seconds::new(60))]
    pub timeout: Seconds,
}

impl Operation for WaitForLogon {
    const METADATA: Metadata =
        Metadata::new("wait_for_logon", Changes::Nothing, Screen::Needed, Permission::AllTools).polling();
    type Output = SessionInfo;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        match session.connection().wait_for_logon(Deadline::after(self.timeout)).await {
            Ok(()) => Ok(session.info()),
            Err(error) => Err(logon_screen::quote(error.with_delivery(Delivery::NotDelivered)).await),
        }
    }
}

/// Disconnects and logs on again with the session's credentials, which unlocks a Windows desktop. Nothing is typed.
/// It is `verified` if the agent then sees no lock screen.
#[parameters(call)]
pub struct Unlock {
    /// How long it may take in all.
    #[default(Seconds::new(90))]
    pub timeout: Seconds,
}

impl Operation for Unlock {
    const METADATA: Metadata =
        Metadata::new("unlock", Changes::Desktop, Screen::Needed, Permission::SessionKeysAndAllTools);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        let _turn = session.gesture_by(deadline).await?;
        let logging_on = session.recovery().log_on_again(session.downgrade());
        match tokio::time::timeout_at(deadline.at(), logging_on).await {
            Ok(outcome) => outcome?,
            Err(_) => return Err(deadline.missed("the new logon").with_delivery(Delivery::Uncertain)),
        }
        match session.ask_whether_locked(deadline).await {
            Some(true) => Err(Error::new(ErrorCode::SecureDesktop, "the desktop is still locked after a new logon")
                .with_hint("This lock screen wants its password typed: use keyboard.type_secret")
                .with_delivery(Delivery::Delivered)),
            Some(false) => Ok(Action { delivery: Delivery::Verified }),
            None => Ok(Action::delivered(())),
        }
    }
}
