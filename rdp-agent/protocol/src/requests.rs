//! The greeting, the requests, and the replies that concern the agent itself.

use serde::{Deserialize, Serialize};

use crate::ui::{Acted, UiRequest};
use crate::{Command, Cursor, Failure, Keyboard, PushReport, RequestId, RunReport, Ticket};

/// The system that an agent is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Platform {
    /// Windows on x86-64.
    Windows,
    /// Linux with xrdp.
    Linux,
}

/// How an agent introduces itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    /// Its [`VERSION`](crate::VERSION): the one field that every version has.
    pub protocol: u32,
    /// Its release.
    pub version: String,
    /// The system that it runs on.
    pub platform: Platform,
    /// Tells this process from every other.
    pub instance: String,
    /// Its process id.
    pub pid: u32,
    /// When it started.
    pub started_unix: f64,
    /// Names its journal.
    pub journal: String,
    /// Where it writes its log.
    pub log_path: String,
}

/// The first message of an exchange. Each variant names what follows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the client's parameters of the same names describe the fields")]
pub enum Request {
    /// The reply is [`Health`].
    Health,
    /// Standard input follows as a message. The reply is [`RunReport`].
    Run { ticket: Ticket, command: Box<Command>, timeout: Option<f64>, max_output: usize, watch: f64 },
    /// The reply is [`Poll`](crate::Poll).
    Poll { pid: u32, seen: Option<Cursor>, wait: f64 },
    /// The reply is [`RunReport`].
    Kill { pid: u32 },
    /// The reply is [`Fate`].
    Query { id: RequestId, wait: f64 },
    /// The agent answers with [`PushStart`](crate::PushStart), receives the file, and replies with [`PushReport`].
    Push { ticket: Ticket, path: String, size: u64, create_directories: bool },
    /// The agent answers with [`FileInfo`](crate::FileInfo), and sends the file.
    Pull { path: String, max_age: Option<f64> },
    /// The reply is [`FileInfo`](crate::FileInfo).
    Stat { path: String, hash: bool },
    /// The reply is [`Listing`](crate::Listing).
    List { path: String },
    /// Types into whatever has the focus. The reply is empty.
    EnterText { text: String },
    /// What follows depends on its [`Ask`](crate::ui::Ask).
    Ui(Box<UiRequest>),
    /// The reply is [`Removal`]. The agent exits when the client leaves the exchange.
    Stop { uninstall: bool },
    /// A request of a later release.
    #[serde(other)]
    Unknown,
}

/// What the agent sees around it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Health {
    /// The interactive desktop.
    pub desktop: Desktop,
    /// The keyboard, if it can be asked.
    pub keyboard: Option<Keyboard>,
    /// How many commands are running.
    pub running: usize,
    /// How long the last command took to start.
    pub last_spawn_seconds: Option<f64>,
}

/// The interactive desktop's condition.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Desktop {
    /// Whether the user's desktop is there and takes input.
    pub is_alive: bool,
    /// Whether a lock screen or the secure desktop is in front of it.
    pub is_locked: bool,
    /// The desktop that has the input, or the X display.
    pub name: Option<String>,
    /// The title of the foreground window.
    pub foreground: Option<String>,
}

/// What a journalled request did.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// It started a command.
    Ran(Box<RunReport>),
    /// It put a file in place.
    Pushed(PushReport),
    /// It operated a control, a window or a program.
    Acted(Box<Acted>),
}

impl Effect {
    /// The request that did it.
    pub fn request_id(&self) -> &str {
        match self {
            Self::Ran(report) => &report.request_id,
            Self::Pushed(report) => &report.request_id,
            Self::Acted(acted) => &acted.request_id,
        }
    }
}

/// What became of a journalled request.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It never ran, and now never will. With the failure that stopped it, if it arrived.
    NeverRan(Option<Failure>),
    /// An agent is still at it. With the report of a command that was left to run.
    Running(Option<Effect>),
    /// It took effect.
    Finished(Effect),
    /// There is no knowing, for this reason.
    Unknown(String),
}

/// What stopping did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Removal {
    /// The process ids of the commands that were killed.
    pub killed: Vec<u32>,
    /// Processes of theirs that did not die.
    pub survivors: Vec<crate::Process>,
    /// Files that could not be removed.
    pub remaining: Vec<String>,
}
