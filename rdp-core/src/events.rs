//! Things that happen to a session without being asked for.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const KEPT_EVENTS: usize = 1024;

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// Something was copied on the remote desktop.
    ClipboardChanged,
    /// The desktop has a new size.
    Resized,
    /// The connection ended.
    Disconnected,
    /// The session is about to try to come back.
    Reconnecting,
    /// A new connection has taken the old one's place.
    Reconnected,
    /// The session will not come back. Its info says why.
    ReconnectStopped,
    /// The agent has seen a lock screen come up.
    Locked,
    /// It has seen the lock screen go.
    Unlocked,
}

/// Something that happened to a session.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Event {
    /// Counts the session's events from 1.
    pub seq: u64,
    /// What happened.
    pub kind: EventKind,
    /// When, in seconds since 1970.
    pub time_unix: f64,
}

#[derive(Clone, Default)]
pub(crate) struct EventLog(VecDeque<Event>);

impl EventLog {
    pub fn last_seq(&self) -> u64 {
        self.0.back().map_or(0, |event| event.seq)
    }

    pub fn push(&mut self, kind: EventKind) {
        self.0.push_back(Event { seq: self.last_seq() + 1, kind, time_unix: crate::unix_now() });
        if self.0.len() > KEPT_EVENTS {
            self.0.pop_front();
        }
    }

    pub fn first_after(&self, seq: u64, kind: Option<EventKind>) -> Option<Event> {
        self.0.iter().find(|event| event.seq > seq && kind.is_none_or(|kind| kind == event.kind)).cloned()
    }
}
