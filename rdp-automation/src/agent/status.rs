//! How the agent is, and what has happened to it in this session.

use std::time::Duration;

use rdp_agent_protocol::{Failure, Health, Hello, Request};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::Instant;

use super::Platform;
use super::exchange::Exchange;
use super::keeper::State;
use super::keyboard::to_keymap;
use crate::operation::prelude::*;
use crate::{Deadline, Seconds};

pub(super) const PATIENCE: Duration = Duration::from_secs(5);
const REMEMBERED_PIDS: usize = 8;

/// Whether there is an agent to talk to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AgentState {
    /// It has just answered.
    Up,
    /// Its channel is open, but it did not answer in time.
    Unresponsive,
    /// A launch is under way.
    Starting,
    /// There is none.
    Down,
}

/// What came of looking for an agent that was running already.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SurvivorOutcome {
    /// One was adopted, or the known one came back.
    Adopted,
    /// None has been seen.
    NeverSeen,
    /// The known one has not come back.
    WindowExpired,
    /// One was refused, for being of another release.
    Evicted,
    /// The connection has ended.
    SessionGone,
}

/// The agent's condition. While it is down, the facts about its process are those of the last one.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AgentStatus {
    /// Whether there is an agent to talk to.
    pub state: AgentState,
    /// The last heartbeat's round trip.
    pub round_trip_seconds: Option<f64>,
    /// Tells its process from every other.
    pub instance: Option<String>,
    /// Its process id.
    pub pid: Option<u32>,
    /// Its release.
    pub version: Option<String>,
    /// The system that it runs on.
    pub platform: Option<Platform>,
    /// When it started, in seconds since 1970 by the remote clock.
    pub started_unix: Option<f64>,
    /// The remote path of its log.
    pub log_path: Option<String>,
    /// Whether it was running already, rather than launched by this session.
    pub adopted: bool,
    /// Whether it was adopted in place of another that this session knew, whose streamed commands are gone.
    pub adopted_replacement: bool,
    /// What came of looking for one that was running already.
    pub survivor_outcome: SurvivorOutcome,
    /// The process ids of the agents before it, newest first, up to 8.
    pub previous_pids: Vec<u32>,
    /// How often one agent has followed another.
    pub agent_changes: u32,
    /// The sum of the next three.
    pub total_launches: u32,
    /// Launches after which an agent answered.
    pub launches_succeeded: u32,
    /// Launches that pressed keys, after which no agent answered.
    pub launches_without_handshake: u32,
    /// Launches that ended before they pressed any key.
    pub launches_abandoned: u32,
    /// How many launches were made unasked.
    pub relaunches: u32,
    /// Why the last link ended, the last launch failed, or the last agent was refused.
    pub last_error: Option<String>,
    /// How long until the next relaunch, if one is to come.
    pub next_retry_seconds: Option<f64>,
    /// How many of its commands are running.
    pub running_commands: Option<usize>,
    /// How long the remote system took to start the last command.
    pub last_spawn_seconds: Option<f64>,
    /// Whether the user's desktop is there and takes input. Commands and files work either way.
    pub desktop_alive: Option<bool>,
    /// Whether a lock screen or an elevation prompt is in front of it.
    pub desktop_locked: Option<bool>,
    /// The desktop that has the input: `Default` or `Winlogon` on Windows, and the display on Linux.
    pub input_desktop_name: Option<String>,
    /// The title of the foreground window.
    pub foreground_window: Option<String>,
    /// The layout that the desktop's keys follow, if it is one that this library knows.
    pub keyboard_layout: Option<String>,
    /// Whether Caps Lock is on.
    pub caps_lock: Option<bool>,
}

#[derive(Default)]
pub(super) struct History {
    hello: Option<Hello>,
    is_adopted: bool,
    has_refused: bool,
    has_returned: bool,
    previous_pids: Vec<u32>,
    changes: u32,
    pub succeeded: u32,
    pub without_handshake: u32,
    pub abandoned: u32,
    pub relaunches: u32,
    pub last_error: Option<String>,
}

impl History {
    pub fn record_link(&mut self, hello: &Hello, is_launched: bool) {
        match self.hello.replace(hello.clone()) {
            Some(known) if known.instance == hello.instance => {
                self.has_returned = true;
                return;
            }
            Some(previous) => {
                self.previous_pids.truncate(REMEMBERED_PIDS - 1);
                self.previous_pids.insert(0, previous.pid);
                self.changes += 1;
            }
            None => {}
        }
        self.is_adopted = !is_launched;
        self.has_returned = false;
    }

    pub fn record_refusal(&mut self, failure: &Failure) {
        self.last_error = Some(failure.message.clone());
        self.has_refused = true;
    }
}

/// Tells how the agent and its desktop are, also while it is down or after the connection has ended. It adopts a
/// running agent, and starts nothing.
#[parameters(call)]
pub struct GetAgentStatus {
    /// How long to wait for the agent's answer.
    #[default(PATIENCE.into())]
    pub timeout: Seconds,
}

impl Operation for GetAgentStatus {
    const METADATA: Metadata = Metadata::new("agent.status", Changes::Nothing, Screen::NotNeeded, Permission::AllTools);
    type Output = AgentStatus;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        let first_adoption = session.keeper().wait(session, deadline, |state| {
            let has_seen_an_agent = state.history.hello.is_some();
            if has_seen_an_agent { None } else { state.expected_until }
        });
        let failure = first_adoption.await.err().map(|error| error.message().to_owned());
        let status = describe(session, deadline).await;
        Ok(AgentStatus { last_error: failure.or(status.last_error.clone()), ..status })
    }
}

fn survivor_outcome(state: &State, is_linked: bool) -> SurvivorOutcome {
    let history = &state.history;
    let has_lost_an_agent = history.changes > 0 || (history.hello.is_some() && !is_linked);
    if state.ending.is_some() {
        SurvivorOutcome::SessionGone
    } else if is_linked && (history.is_adopted || history.has_returned) {
        SurvivorOutcome::Adopted
    } else if history.has_refused {
        SurvivorOutcome::Evicted
    } else if has_lost_an_agent {
        SurvivorOutcome::WindowExpired
    } else {
        SurvivorOutcome::NeverSeen
    }
}

pub(super) async fn describe(session: &Session, deadline: Deadline) -> AgentStatus {
    let link = session.keeper().state.borrow().live_link();
    let health = match link {
        Some(link) => Exchange::new(link, deadline).ask::<Health>(&Request::Health).await.ok(),
        None => None,
    };
    if let Some(health) = &health {
        super::lock::note(session, health.desktop.is_locked);
    }
    let keyboard = health.as_ref().and_then(|health| health.keyboard.as_ref());
    let keyboard_layout = keyboard.and_then(|keyboard| session.connection().layout_of(&to_keymap(keyboard)));
    let state = session.keeper().state.borrow();
    let link = state.live_link();
    let history = &state.history;
    let hello = history.hello.as_ref();
    let desktop = health.as_ref().map(|health| &health.desktop);
    AgentStatus {
        survivor_outcome: survivor_outcome(&state, link.is_some()),
        state: match (&health, &link) {
            (Some(_), _) => AgentState::Up,
            (None, Some(_)) => AgentState::Unresponsive,
            (None, None) if state.launch.is_some() => AgentState::Starting,
            (None, None) => AgentState::Down,
        },
        round_trip_seconds: link.and_then(|link| link.last_trip()).map(|trip| trip.as_secs_f64()),
        instance: hello.map(|hello| hello.instance.clone()),
        pid: hello.map(|hello| hello.pid),
        version: hello.map(|hello| hello.version.clone()),
        platform: hello.map(|hello| hello.platform),
        started_unix: hello.map(|hello| hello.started_unix),
        log_path: hello.map(|hello| hello.log_path.clone()),
        adopted: history.is_adopted || history.has_returned,
        adopted_replacement: history.is_adopted && history.changes > 0,
        previous_pids: history.previous_pids.clone(),
        agent_changes: history.changes,
        total_launches: history.succeeded + history.without_handshake + history.abandoned,
        launches_succeeded: history.succeeded,
        launches_without_handshake: history.without_handshake,
        launches_abandoned: history.abandoned,
        relaunches: history.relaunches,
        last_error: history.last_error.clone(),
        next_retry_seconds: state
            .relaunch_due(session)
            .map(|due| due.saturating_duration_since(Instant::now()).as_secs_f64()),
        running_commands: health.as_ref().map(|health| health.running),
        last_spawn_seconds: health.as_ref().and_then(|health| health.last_spawn_seconds),
        desktop_alive: desktop.map(|desktop| desktop.is_alive),
        desktop_locked: desktop.map(|desktop| desktop.is_locked),
        input_desktop_name: desktop.and_then(|desktop| desktop.name.clone()),
        foreground_window: desktop.and_then(|desktop| desktop.foreground.clone()),
        keyboard_layout: keyboard_layout.map(str::to_owned),
        caps_lock: keyboard.map(|keyboard| keyboard.is_caps_lock_on),
    }
}
