//! Putting a question about the desktop to the agent.

use std::time::Duration;

use rdp_agent_protocol::ui::{self as wire, Ask, Node, UiRequest};
use rdp_agent_protocol::{Platform, Request};
use serde::de::DeserializeOwned;

use super::exchange::Exchange;
use super::request;
use crate::found::{Element, Refs, Window};
use crate::session::Session;
use crate::{Deadline, Error, ErrorCode, Result};

/// How long the look of a call without a timeout may take.
pub(crate) const ONE_LOOK: Duration = Duration::from_secs(60);
/// A look may take this long even if its call has less time left.
pub(crate) const SHORTEST_LOOK: Duration = Duration::from_secs(5);
/// What a request may take beyond its look: a slow program's last answer, and the way back.
pub(super) const REPLY: Duration = Duration::from_secs(3);
/// How many elements an error's message names.
const LISTED: usize = 5;

/// The agent stops looking at the deadline.
pub(super) fn request(session: &Session, exchange: &Exchange, ask: Ask, deadline: Deadline) -> Request {
    let floor = session.part::<Refs>().floor(exchange.instance());
    // These are asked for the sake of their errors, or only once, so near misses are worth a second search.
    let explain = matches!(ask, Ask::One { .. } | Ask::Snapshot { .. });
    Request::Ui(Box::new(UiRequest { floor, budget: deadline.remaining().as_secs_f64(), explain, ask }))
}

pub(crate) async fn ask<T: DeserializeOwned>(session: &Session, ask: Ask, deadline: Deadline) -> Result<T> {
    let attempt = |exchange: Exchange| {
        let request = request(session, &exchange, ask.clone(), deadline);
        async move { exchange.ask(&request).await }
    };
    request::repeatable(session, deadline.postponed(REPLY), attempt)
        .await
        .map_err(|error| with_elements(session, error))
}

/// The system that the agent runs on.
pub(crate) async fn platform(session: &Session, deadline: Deadline) -> Result<Platform> {
    Ok(session.keeper().link(session, deadline).await?.hello.platform)
}

/// Topmost first.
pub(crate) async fn windows(session: &Session, query: wire::WindowQuery, deadline: Deadline) -> Result<Vec<Window>> {
    let windows = ask::<Vec<wire::Window>>(session, Ask::Windows { query }, deadline).await?;
    Ok(windows.into_iter().map(|window| Window::new(session, window)).collect())
}

/// Turns the nodes in an agent's refusal into elements, and names the first few in its message.
pub(super) fn with_elements(session: &Session, mut error: Error) -> Error {
    for (name, lead) in [("candidates", ": "), ("nearest", "; the nearest: ")] {
        let Some(elements) = elements_in(session, &error, name) else { continue };
        if elements.is_empty() {
            continue;
        }
        let lines = elements.iter().take(LISTED).map(Element::to_string).collect::<Vec<_>>();
        error = error.with_more(&format!("{lead}{}", lines.join(", "))).with_detail(name, elements);
    }
    for name in ["element", "dialog"] {
        if let Some(elements) = elements_in(session, &error, name) {
            error = error.with_detail(name, elements.first());
        }
    }
    error
}

/// The nodes in one of an error's details, as elements.
fn elements_in(session: &Session, error: &Error, detail: &str) -> Option<Vec<Element>> {
    let json = error.details().get(detail)?.clone();
    let nodes = serde_json::from_value::<Vec<Node>>(json).ok()?;
    Some(nodes.into_iter().map(|node| Element::new(session, node)).collect())
}

/// Whether the desktop may yet get ready, with nothing done so far.
pub(crate) fn is_too_early(error: &Error) -> bool {
    use ErrorCode::{AccessibilityUnavailable, ElementNotFound, ElementNotReady, ProgramUnresponsive, WindowNotFound};
    let may_pass = [ElementNotFound, WindowNotFound, ElementNotReady, ProgramUnresponsive, AccessibilityUnavailable];
    error.is_safe_to_retry() && may_pass.contains(&error.code())
}
