//! The agent's part in typing.

use rdp_agent_protocol::{Failure, FailureKind, Health, Keyboard, Request};
use rdp_core::Keymap;

use super::exchange::Exchange;
use super::request;
use crate::{Deadline, Result, Session};

pub(super) fn to_keymap(keyboard: &Keyboard) -> Keymap {
    Keymap { keys: keyboard.keys.clone(), can_enter_text: keyboard.can_enter_text }
}

/// Asks an agent that is linked right now. None is waited for or started.
pub(crate) async fn keymap(session: &Session, deadline: Deadline) -> Option<Keymap> {
    let link = session.keeper().state.borrow().live_link()?;
    let health = Exchange::new(link, deadline).ask::<Health>(&Request::Health).await.ok()?;
    health.keyboard.as_ref().map(to_keymap)
}

/// It is not sent again after a lost link, since it may have been typed.
pub(crate) async fn enter_text(session: &Session, text: &str, deadline: Deadline) -> Result<()> {
    let link = session.keeper().state.borrow().live_link();
    let link = link.ok_or_else(|| request::error(Failure::new(FailureKind::Interrupted, "the agent has gone")))?;
    Exchange::new(link, deadline).ask(&Request::EnterText { text: text.to_owned() }).await.map_err(request::error)
}
