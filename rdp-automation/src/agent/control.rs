//! Starting and stopping the agent.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rdp_agent_protocol::{Failure, FailureKind, Removal, Request, encode};
use schemars::JsonSchema;
use serde::Serialize;

use super::exchange::Exchange;
use super::link::Link;
use super::status::{self, AgentStatus, GetAgentStatus};
use super::{Platform, Process, QueryResult, launch, request};
use crate::operation::prelude::*;
use crate::{Deadline, Delivery, Error, ErrorCode, Seconds};

/// How long a restart waits for the old agent to stop, which includes killing its commands.
const RESTART_PATIENCE: Duration = Duration::from_secs(12);

/// A session's agent, from [`Session::agent`].
#[derive(Clone, Copy, Debug)]
pub struct Agent<'a>(&'a Session);

impl Session {
    /// The agent in the remote desktop.
    pub fn agent(&self) -> Agent<'_> {
        Agent(self)
    }
}

impl Agent<'_> {
    /// Adopts a running agent, or else launches one.
    pub fn start(self) -> Call<StartAgent> {
        self.0.call(StartAgent::default())
    }

    /// Tells how the agent and its desktop are, also while it is down.
    pub fn status(self) -> Call<GetAgentStatus> {
        self.0.call(GetAgentStatus::default())
    }

    /// Stops any agent, and launches one now.
    pub fn restart(self) -> Call<RestartAgent> {
        self.0.call(RestartAgent::default())
    }

    /// Ends the agent.
    pub fn stop(self) -> Call<StopAgent> {
        self.0.call(StopAgent::default())
    }

    /// Ends the agent and removes its files.
    pub fn uninstall(self) -> Call<UninstallAgent> {
        self.0.call(UninstallAgent::default())
    }

    /// Asks what became of a request.
    pub fn query_result(self, request_id: impl Into<String>) -> Call<QueryResult> {
        self.0.call(QueryResult::default().request_id(request_id.into()))
    }
}

/// Adopts a running agent, typing nothing. If there is none, delivers one on a read-only drive and starts it from
/// the Run dialog.
#[parameters(call)]
pub struct StartAgent {
    /// Whether it may type. If not, it waits for an agent that was started some other way, as by a logon script.
    #[default(true)]
    pub launch: bool,
    /// The remote system. By default the server's make decides.
    pub platform: Option<Platform>,
    /// The keys that open the Run dialog: `win+r` on Windows and `alt+f2` on Linux by default.
    pub shortcut: Option<String>,
    /// Text by which OCR knows the Run dialog. Without it, the dialog is closed with Escape and opened again, to
    /// prove that it is the shortcut's.
    pub dialog_text: Option<String>,
    /// How long the dialog may take to appear.
    #[default(Seconds::new(20))]
    pub dialog_timeout: Seconds,
    /// The remote path of an installed agent, to start instead of delivering one.
    pub installed_path: Option<String>,
    /// The local folder with the agent programs, instead of `RDP_AGENT_DIR` or the usual places.
    pub directory: Option<PathBuf>,
    /// Where the remote desktop shows drives: `\\tsclient` on Windows and `thinclient_drives` on Linux by default.
    pub drives_path: Option<String>,
    /// How long a launched agent waits for a client before it exits.
    #[default(Seconds::new(600))]
    pub linger: Seconds,
    /// Whether to launch again, within a budget, when the agent has gone or failed to start.
    #[default(true)]
    pub relaunch: bool,
    /// How long the caller must have sent no input before a relaunch. At least 1 s.
    #[default(Seconds::new(120))]
    pub relaunch_quiet: Seconds,
    /// How long starting may take in all.
    #[default(Seconds::new(90))]
    pub timeout: Seconds,
}

impl Operation for StartAgent {
    const METADATA: Metadata =
        Metadata::new("agent.start", Changes::Desktop, Screen::Needed, Permission::CommandsAndAllTools);
    type Output = AgentStatus;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        launch::check(&self)?;
        let _turn = take_turn(session, deadline).await?;
        start(session, self, deadline).await
    }
}

/// Waits until no other start or stop is under way.
async fn take_turn(session: &Session, deadline: Deadline) -> Result<tokio::sync::MutexGuard<'_, ()>> {
    let locking = async { Ok(session.keeper().turn.lock().await) };
    deadline.limit("another start or stop of the agent", locking).await
}

/// Turns relaunching off when it is dropped, unless it has been disarmed.
/// A start that is cancelled, or can never work, must not go on in the background.
struct StartGuard<'a> {
    session: &'a Session,
    is_armed: bool,
}

impl StartGuard<'_> {
    fn disarm(&mut self) {
        self.is_armed = false;
    }
}

impl Drop for StartGuard<'_> {
    fn drop(&mut self) {
        if self.is_armed {
            self.session.keeper().state.send_modify(|state| state.is_wanted = false);
        }
    }
}

async fn start(session: &Session, options: StartAgent, deadline: Deadline) -> Result<AgentStatus> {
    let keeper = session.keeper();
    let mut guard = StartGuard { session, is_armed: true };
    keeper.state.send_modify(|state| {
        state.options = Some(options.clone());
        state.is_wanted = options.launch;
        state.budget.clear_failures();
    });
    let adopted =
        keeper.wait(session, deadline, |state| if options.launch { state.expected_until } else { Some(deadline.at()) });
    let started = match adopted.await? {
        Some(_) => Ok(()),
        None if options.launch => launch::launch(session, &options, deadline).await,
        None => {
            let error = keeper.state.borrow().unavailable(session);
            Err(error.with_hint("Start rdp-agent in the remote desktop, or allow launch"))
        }
    };
    let may_relaunch = match &started {
        Ok(()) => true,
        Err(error) => error.code() == ErrorCode::AgentStartFailed,
    };
    if may_relaunch {
        guard.disarm();
    }
    started?;
    Ok(status::describe(session, Deadline::after(status::PATIENCE)).await)
}

/// Stops any agent, and launches one now with the options of the last start, whatever the relaunch budget.
#[parameters(call)]
pub struct RestartAgent {
    /// How long stopping and starting may take in all.
    #[default(Seconds::new(90))]
    pub timeout: Seconds,
}

impl Operation for RestartAgent {
    const METADATA: Metadata =
        Metadata::new("agent.restart", Changes::Desktop, Screen::Needed, Permission::CommandsAndAllTools);
    type Output = AgentStatus;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        let _turn = take_turn(session, deadline).await?;
        let options = session.keeper().state.borrow().options.clone().unwrap_or_default().launch(true);
        let link = session.keeper().wait(session, deadline, |state| state.expected_until).await?;
        if let Some(link) = &link {
            // An agent that is too stuck to stop is what a restart is for.
            let _ = stop(session, link, false, deadline.within(RESTART_PATIENCE)).await;
            forget(session, link, "the agent is being restarted");
        }
        let started = start(session, options, deadline).await;
        started.map_err(|error| if link.is_some() { error.with_delivery(Delivery::Uncertain) } else { error })
    }
}

/// The result of stopping the agent.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stopped {
    /// `verified` if an agent was seen to go, and `not_delivered` if none answered.
    pub delivery: Delivery,
    /// The process ids of the waited and streamed commands that were killed.
    pub killed: Vec<u32>,
    /// Processes of theirs that did not die.
    pub survivors: Vec<Process>,
    /// Files that uninstalling could not remove, each with the cause.
    pub remaining: Vec<String>,
}

/// Ends the agent, and its relaunching. Waited and streamed commands are killed; detached ones run on.
#[parameters(call)]
pub struct StopAgent {
    /// How long to wait.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for StopAgent {
    const METADATA: Metadata =
        Metadata::new("agent.stop", Changes::Desktop, Screen::NotNeeded, Permission::CommandsAndAllTools);
    type Output = Stopped;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let nothing = Stopped {
            delivery: Delivery::NotDelivered,
            killed: Vec::new(),
            survivors: Vec::new(),
            remaining: Vec::new(),
        };
        Ok(end(session, false, Deadline::after(self.timeout)).await?.unwrap_or(nothing))
    }
}

/// Ends the agent, and removes its delivered program, its log and its journal with every idempotency key.
/// It has to be running for that.
#[parameters(call)]
pub struct UninstallAgent {
    /// How long to wait.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for UninstallAgent {
    const METADATA: Metadata =
        Metadata::new("agent.uninstall", Changes::Desktop, Screen::Needed, Permission::CommandsAndAllTools);
    type Output = Stopped;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let stopped = end(session, true, Deadline::after(self.timeout)).await?;
        stopped.ok_or_else(|| session.keeper().state.borrow().unavailable(session))
    }
}

async fn end(session: &Session, uninstall: bool, deadline: Deadline) -> Result<Option<Stopped>> {
    let keeper = session.keeper();
    let _turn = take_turn(session, deadline).await?;
    keeper.state.send_modify(|state| state.is_wanted = false);
    match keeper.wait(session, deadline, |state| state.expected_until).await? {
        Some(link) => stop(session, &link, uninstall, deadline).await.map(Some),
        None => Ok(None),
    }
}

async fn stop(session: &Session, link: &Arc<Link>, uninstall: bool, deadline: Deadline) -> Result<Stopped> {
    let uncertain = |error: Error| error.with_delivery(Delivery::Uncertain);
    let mut exchange = Exchange::new(link.clone(), deadline);
    let stopping = async {
        exchange.send(&encode(&Request::Stop { uninstall })).await?;
        exchange.reply::<Removal>().await
    };
    let lost = |failure: Failure| match failure.kind {
        FailureKind::Interrupted => {
            Error::new(ErrorCode::AutomationIndeterminate, format!("the agent may have stopped: {failure}"))
        }
        _ => request::error(failure),
    };
    let Removal { killed, survivors, remaining } = stopping.await.map_err(lost).map_err(uncertain)?;
    exchange.leave();
    let mut changes = session.keeper().state.subscribe();
    let closed = changes.wait_for(|state| state.link.as_ref().is_none_or(|current| !Arc::ptr_eq(current, link)));
    deadline.limit("the agent to exit", async { Ok(closed.await.is_ok()) }).await.map_err(uncertain)?;
    forget(session, link, "the agent was stopped");
    Ok(Stopped { delivery: Delivery::Verified, killed, survivors, remaining })
}

/// Drops the link, and stops calls from waiting for that agent to come back.
fn forget(session: &Session, link: &Arc<Link>, why: &str) {
    link.end(why);
    session.keeper().state.send_modify(|state| {
        state.link.take_if(|current| Arc::ptr_eq(current, link));
        state.expected_until = Some(tokio::time::Instant::now());
        state.history.last_error = Some(why.to_owned());
    });
}
