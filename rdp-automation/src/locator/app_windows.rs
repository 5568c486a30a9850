//! Finding a RemoteApp's windows in its server's list, where no agent is linked.

use rdp_agent_protocol::ui::{self as wire, WindowKind};
use rdp_core::{AppWindow, AppWindowKind};

use crate::found::Window;
use crate::session::Session;
use crate::{Error, ErrorCode, Result};

/// Refs from here on stand for windows in the server's list. No agent counts so far.
const FIRST_NUMBER: u64 = 900_000_000;
/// How many windows an error's message names.
const LISTED: usize = 5;

/// Whether the server's list answers this query.
pub(crate) fn serves(session: &Session, query: &wire::WindowQuery) -> bool {
    let number = query.part.as_ref().and_then(|part| part.number);
    let is_for_the_list = number.map_or_else(|| !crate::agent::is_linked(session), |number| number >= FIRST_NUMBER);
    session.connection().is_remote_app() && is_for_the_list
}

fn to_wire(window: &AppWindow) -> wire::Window {
    wire::Window {
        number: FIRST_NUMBER + window.serial,
        title: window.title.clone(),
        kind: match window.kind {
            AppWindowKind::Normal => WindowKind::Normal,
            AppWindowKind::Dialog => WindowKind::Dialog,
            AppWindowKind::Popup => WindowKind::Popup,
        },
        area: window.area,
        is_focused: window.is_focused,
        is_minimized: window.is_minimized,
        is_maximized: window.is_maximized,
        is_blocked: window.is_blocked,
        ..wire::Window::default()
    }
}

pub(crate) fn described(window: &AppWindow) -> Window {
    let window = to_wire(window);
    Window::with_reference(format!("@e{}", window.number), window)
}

/// Topmost first.
pub(crate) fn matching(session: &Session, query: &wire::WindowQuery) -> Result<Vec<AppWindow>> {
    let part = query.part.clone().unwrap_or_default();
    if query.pid.is_some() || query.program.is_some() || query.started_by.is_some() || part.class_name.is_some() {
        let message = "the server's list of windows has no processes, programs or classes";
        return Err(Error::new(ErrorCode::AgentUnavailable, message).with_hint("Use the title, or call agent.start"));
    }
    let mut windows = session.connection().app_windows()?;
    if let Some(number) = part.number {
        windows.retain(|window| FIRST_NUMBER + window.serial == number);
        if windows.is_empty() {
            return Err(Error::new(ErrorCode::StaleRef, format!("@e{number} is no window that is open")));
        }
    }
    windows.retain(|window| query.with_popups || window.kind != AppWindowKind::Popup);
    windows.retain(|window| part.describes(&to_wire(window).node()));
    Ok(match query.index {
        Some(index) => Vec::from_iter(windows.into_iter().nth(index)),
        None => windows,
    })
}

pub(crate) fn one(session: &Session, query: &wire::WindowQuery) -> Result<AppWindow> {
    let (code, lead, detail, windows) = match &matching(session, query)?[..] {
        [window] => return Ok(window.clone()),
        [] => {
            let others = matching(session, &wire::WindowQuery::default())?;
            (ErrorCode::WindowNotFound, "no window; the nearest".to_owned(), "nearest", others)
        }
        several => (ErrorCode::AmbiguousTarget, format!("{} windows", several.len()), "candidates", several.to_vec()),
    };
    let titles = windows.iter().take(LISTED).map(|window| &window.title).collect::<Vec<_>>();
    let error = Error::new(code, format!("{} matches {lead}: {titles:?}", query.label));
    Err(error.with_detail(detail, windows.iter().map(described).collect::<Vec<_>>()))
}

/// From the server's list if that serves, and otherwise from the agent.
pub(crate) async fn list(
    session: &Session,
    query: wire::WindowQuery,
    deadline: crate::Deadline,
) -> Result<Vec<Window>> {
    if serves(session, &query) {
        return Ok(matching(session, &query)?.iter().map(described).collect());
    }
    crate::agent::ui::windows(session, query, deadline).await
}
