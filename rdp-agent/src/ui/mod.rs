//! Seeing and operating controls and windows. Everything here is the same on every system; `os::UiBackend` is not.

mod act;
mod aim;
mod anchors;
pub mod backend;
mod cell_editor;
mod cells;
mod choose;
mod command;
mod effect;
mod input;
mod look;
mod notices;
mod outline;
mod plan;
mod programs;
mod refs;
mod search;
mod table;
mod tree;
mod windows;

use std::time::Duration;

use rdp_agent_protocol::ui::{Ask, UiRequest};
use rdp_agent_protocol::{Conversation as _, Failure, FailureKind, Result};

use self::backend::Backend as _;
use self::look::Look;
use crate::Agent;
use crate::exchange::Exchange;

/// What outlives a request.
#[derive(Default)]
pub struct Ui {
    refs: refs::Refs,
    slow_programs: look::SlowPrograms,
    turns: act::Turns,
}

pub fn answer(agent: &Agent, request: &UiRequest, budget: Duration, exchange: &mut Exchange) -> Result<()> {
    let abandonment = exchange.abandonment();
    let look = || Look::new(&agent.ui, request, budget, abandonment.clone());
    match &request.ask {
        Ask::Snapshot { query, outline } => exchange.say(&look()?.snapshot(query, *outline)?),
        Ask::One { query } => exchange.say(&look()?.whole(query)?),
        Ask::All { query } => exchange.say(&look()?.all(query)?),
        Ask::Focused => exchange.say(&look()?.focused()?),
        Ask::Table { query } => exchange.say(&look()?.table(query)?),
        Ask::Windows { query } => exchange.say(&look()?.listed_windows(query)?),
        Ask::Window { query } => exchange.say(&look()?.one_window(query)?),
        Ask::Displays => exchange.say(&look()?.backend.displays()?),
        Ask::Notices => exchange.say(&look()?.notices()?),
        Ask::Act { ticket, command } => command::perform(&agent.journal, ticket, command, look, exchange),
        Ask::Unknown => Err(Failure::new(FailureKind::Unsupported, "the running agent is too old for this")),
    }
}

#[cfg(test)]
mod tests;
