//! What `rdp-agent` and its client say to each other over a dynamic channel, and the two halves of a file transfer,
//! which both of them play. `docs/agent-protocol.md` describes it.

mod conversation;
mod failure;
mod files;
pub mod frame;
mod keyboard;
mod requests;
mod run;
mod ticket;
pub mod transfer;
pub mod ui;

use std::time::{Duration, SystemTime};

pub use conversation::{Conversation, decode, encode};
pub use failure::{Failure, FailureKind, Result};
pub use files::{FileInfo, FileKind, Listing, PushReport, PushStart};
pub use keyboard::{CHARACTER_KEYS, Keyboard};
pub use requests::{Desktop, Effect, Fate, Health, Hello, Platform, Removal, Request};
pub use run::{Command, Cursor, Output, Poll, Process, ProcessState, RunMode, RunReport, Shell};
pub use ticket::{RequestId, Ticket, random_name};

/// The dynamic channel that the agent opens.
pub const CHANNEL: &str = "rdp-automation-agent";
/// Goes up only for a change that an older peer would misread. Requests, fields and frame kinds can be added without.
pub const VERSION: u32 = 1;

/// How often the client pings.
pub const HEARTBEAT: Duration = Duration::from_millis(500);
/// After this much silence the agent offers a new channel, because xrdp does not tell it that a client has gone.
pub const AGENT_PATIENCE: Duration = Duration::from_secs(2);
/// How often an agent without a client offers its channel.
pub const OFFER_INTERVAL: Duration = Duration::from_millis(400);

/// Seconds since 1970.
pub fn unix_time(time: SystemTime) -> f64 {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(since) => since.as_secs_f64(),
        Err(before) => -before.duration().as_secs_f64(),
    }
}
