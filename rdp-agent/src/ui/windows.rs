//! Choosing windows, and changing one.

use std::time::Duration;

use rdp_agent_protocol::ui::{ActionMethod, Window, WindowChange, WindowKind, WindowQuery};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use super::backend::{Backend as _, check_reachable};
use super::command::Execution;
use super::effect::SETTLING;
use super::look::Look;
use super::programs;
use super::refs::{Entry, Identity};
use super::search::with_nodes;
use crate::os;

/// A window that closes may show a splash or a progress bar on its way out.
const DIALOG_GRACE: Duration = Duration::from_millis(400);

impl Look<'_> {
    pub fn numbered(&self, window: Window) -> Window {
        let entry = Entry { identity: Identity::of(&window), start: None, was_hidden: false };
        Window { number: self.ui.refs.number(entry), ..window }
    }

    fn described_windows(&mut self, query: &WindowQuery) -> Result<Vec<Window>> {
        let mut windows = self.backend.windows()?;
        if let Some(number) = query.part.as_ref().and_then(|part| part.number) {
            let identity = self.ui.refs.entry(number).map(|entry| entry.identity.window);
            windows.retain(|window| Some(Identity::of(window).window) == identity);
            if windows.is_empty() {
                return Err(Failure::new(FailureKind::StaleRef, format!("@e{number} is not in a window that is open")));
            }
        }
        windows.retain(|window| {
            query.part.as_ref().is_none_or(|part| part.describes(&window.node()))
                && query.pid.is_none_or(|pid| pid == window.pid)
                && query.program.as_ref().is_none_or(|program| programs::are_the_same(program, &window.program))
                && query.started_by.is_none_or(|starter| os::descends_from(window.pid, starter))
        });
        Ok(windows)
    }

    /// The windows to search in. If the query names some, there has to be one.
    pub fn windows(&mut self, query: &WindowQuery) -> Result<Vec<Window>> {
        let windows = self.described_windows(query)?;
        if windows.is_empty() && !query.label.is_empty() {
            return Err(self.no_window(query)?);
        }
        Ok(windows)
    }

    /// Those that a user would call windows.
    pub fn listed_windows(&mut self, query: &WindowQuery) -> Result<Vec<Window>> {
        let mut windows = self.described_windows(query)?;
        if !query.with_popups {
            windows.retain(|window| !matches!(window.kind, WindowKind::Popup | WindowKind::Notification));
        }
        if let Some(index) = query.index {
            windows = Vec::from_iter(windows.into_iter().nth(index));
        }
        Ok(windows.into_iter().map(|window| self.numbered(window)).collect())
    }

    pub fn one_window(&mut self, query: &WindowQuery) -> Result<Window> {
        match &self.listed_windows(query)?[..] {
            [] => Err(self.no_window(query)?),
            [window] => Ok(window.clone()),
            several => {
                let message = format!("{} matches {} windows", query.label, several.len());
                let failure = Failure::new(FailureKind::Ambiguous, message);
                Err(with_nodes(failure, "candidates", several.iter().map(Window::node)))
            }
        }
    }

    fn no_window(&mut self, query: &WindowQuery) -> Result<Failure> {
        let others = self.listed_windows(&WindowQuery::default())?;
        let failure = Failure::new(FailureKind::WindowNotFound, format!("{} matches no window", query.label));
        Ok(with_nodes(failure, "nearest", others.iter().map(Window::node)))
    }
}

pub fn change(execution: &mut Execution, query: &WindowQuery, change: WindowChange, wait: Duration) -> Result<()> {
    let window = execution.look.one_window(query)?;
    execution.acted.window = Some(window.clone());
    check_reachable(&window)?;
    match change {
        WindowChange::Close if window.kind == WindowKind::Shell => {
            Err(Failure::new(FailureKind::Protected, "the desktop and its taskbars cannot be closed"))
        }
        WindowChange::Close => close(execution, &[window], wait),
        WindowChange::Move { .. } | WindowChange::Resize { .. } => {
            apply_change(execution, &window, WindowChange::Restore, SETTLING)?;
            let window = execution.acted.window.clone().unwrap_or(window);
            apply_change(execution, &window, change, SETTLING)
        }
        _ => apply_change(execution, &window, change, SETTLING),
    }
}

fn complies(window: &Window, change: WindowChange) -> bool {
    match change {
        WindowChange::Focus => window.is_focused && !window.is_minimized,
        WindowChange::Move { x, y } => (window.area.x, window.area.y) == (x, y),
        WindowChange::Resize { width, height } => (window.area.width, window.area.height) == (width, height),
        WindowChange::Minimize => window.is_minimized,
        WindowChange::Maximize => window.is_maximized && !window.is_minimized,
        WindowChange::Restore => !window.is_maximized && !window.is_minimized,
        WindowChange::Close => false,
    }
}

pub fn apply_change(
    execution: &mut Execution,
    window: &Window,
    change: WindowChange,
    patience: Duration,
) -> Result<()> {
    let mut now = window.clone();
    if !complies(window, change) {
        execution.commit()?;
        execution.look.backend.change(window, change)?;
        execution.acted.method = ActionMethod::System;
        execution.poll_until(patience, |execution| {
            let before = now.area;
            let windows = execution.look.backend.windows()?;
            if let Some(current) = windows.into_iter().find(|other| other.is_the_same_as(window)) {
                now = current;
            }
            // The state changes a moment before the place does.
            Ok(complies(&now, change) && now.area == before)
        })?;
    }
    execution.acted.is_verified = complies(&now, change);
    execution.acted.window = Some(execution.look.numbered(now.clone()));
    if execution.acted.is_verified {
        return Ok(());
    }
    let area = now.area;
    let why = match change {
        WindowChange::Focus if now.is_blocked => "did not come to the front, because it waits for a dialog".to_owned(),
        WindowChange::Focus => "did not come to the front".to_owned(),
        _ => format!("did not comply, and is {}x{} at ({}, {})", area.width, area.height, area.x, area.y),
    };
    Err(Failure::new(FailureKind::ActionFailed, format!("the window {:?} {why}", now.title)))
}

/// Asks the windows to close, and waits until they have gone or a dialog holds them up.
pub fn close(execution: &mut Execution, windows: &[Window], wait: Duration) -> Result<()> {
    let is_of_same_program = |other: &Window| windows.iter().any(|window| window.pid == other.pid);
    let is_being_closed = |other: &Window| windows.iter().any(|window| window.is_the_same_as(other));
    let before = execution.look.backend.windows()?;
    if windows.iter().any(|window| window.is_blocked) {
        let dialog = before
            .iter()
            .find(|other| is_of_same_program(other) && !other.is_blocked && other.kind != WindowKind::Popup);
        return Err(dialog_pending(execution, dialog, "is open already, so nothing was asked to close"));
    }
    execution.commit()?;
    for window in windows {
        execution.look.backend.change(window, WindowChange::Close)?;
        execution.acted.method = ActionMethod::System;
    }
    let mut dialog = None;
    let mut is_gone = false;
    let mut look = |execution: &mut Execution| {
        let now = execution.look.backend.windows()?;
        let is_new =
            |other: &&Window| other.kind != WindowKind::Popup && before.iter().all(|old| !old.is_the_same_as(other));
        is_gone = !now.iter().any(is_being_closed);
        dialog = now.iter().filter(is_new).find(|other| is_of_same_program(other)).cloned();
        Ok((is_gone, dialog.is_some()))
    };
    execution.poll_until(wait, |execution| look(execution).map(|(is_gone, has_dialog)| is_gone || has_dialog))?;
    execution.poll_until(DIALOG_GRACE, |execution| look(execution).map(|(is_gone, _)| is_gone))?;
    execution.acted.is_verified = is_gone;
    if is_gone {
        return Ok(());
    }
    match dialog {
        Some(dialog) => Err(dialog_pending(execution, Some(&dialog), "appeared, and waits for an answer")),
        None => {
            Err(Failure::new(FailureKind::ActionFailed, format!("the window {:?} is still open", windows[0].title)))
        }
    }
}

fn dialog_pending(execution: &Execution, dialog: Option<&Window>, what: &str) -> Failure {
    let title = dialog.map(|dialog| format!(" {:?}", dialog.title)).unwrap_or_default();
    let failure = Failure::new(FailureKind::DialogPending, format!("the dialog{title} {what}"));
    with_nodes(failure, "dialog", dialog.map(|dialog| execution.look.numbered(dialog.clone()).node()))
}
