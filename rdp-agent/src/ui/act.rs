//! An action on an element: find it, check that it is ready, take a step, and read the result back.

use std::collections::HashSet;
use std::time::Duration;

use parking_lot::Mutex;
use rdp_agent_protocol::ui::{ElementAction, ElementState, Query, RealInput, Role, WindowChange};
use rdp_agent_protocol::{Conversation as _, Failure, FailureKind, Result};

use super::backend::{BRIEF_VALUE, check_reachable};
use super::choose::choose;
use super::command::Execution;
use super::effect::{Attempt, SETTLING};
use super::look::FoundElement;
use super::plan::plan;
use super::search::with_nodes;
use super::{input, notices, table, windows};

const TURN_INTERVAL: Duration = Duration::from_millis(2);

/// The programs that are being acted on. Actions on one take turns, so that each reads back its own effect.
#[derive(Default)]
pub struct Turns(Mutex<HashSet<u32>>);

/// Gives up the turn at a program when it is dropped.
struct TurnGuard<'a> {
    turns: &'a Turns,
    pid: u32,
}

impl Drop for TurnGuard<'_> {
    fn drop(&mut self) {
        self.turns.0.lock().remove(&self.pid);
    }
}

pub fn not_ready(why: impl Into<String>) -> Failure {
    Failure::new(FailureKind::NotReady, why)
}

pub fn act(execution: &mut Execution, query: &Query, action: &ElementAction, input: RealInput) -> Result<()> {
    let found = match execution.look.one(query) {
        // A row far down a long table is not walked unless it has to be.
        Err(failure) if failure.kind == FailureKind::ElementNotFound && *action == ElementAction::ScrollIntoView => {
            execution.look.one(&Query { hidden: true, ..query.clone() })?
        }
        outcome => outcome?,
    };
    let turns = &execution.look.ui.turns;
    let pid = found.tree.window.pid;
    while !turns.0.lock().insert(pid) {
        std::thread::sleep(TURN_INTERVAL);
        execution.exchange.check()?;
    }
    let _turn = TurnGuard { turns, pid };

    // The element may have changed during the search or the wait for the turn, so it is read again.
    let number = execution.look.node_with_ref(&found.tree, found.index).number;
    let is_by_description = query.parts.last().is_some_and(|part| part.number.is_none());
    let element = execution.look.revisit(number, false, false).map_err(|failure| match failure.kind {
        FailureKind::StaleRef if is_by_description => not_ready(format!("{} kept changing", query.label)),
        _ => failure,
    })?;
    execution.acted.element = Some(execution.look.node_with_ref(&element.tree, element.index));
    let outcome = check_ready(&element, action, &query.label).and_then(|()| match action {
        ElementAction::Select { item: Some(item) } => choose(execution, &element, item, input),
        ElementAction::Dismiss => notices::dismiss(execution, &element),
        ElementAction::Focus if element.tree.is_window(element.index) => {
            windows::apply_change(execution, &element.tree.window, WindowChange::Focus, SETTLING)
        }
        _ => operate(execution, &element, action, input),
    });
    if let Some(node) = &mut execution.acted.element {
        if matches!(action, ElementAction::Fill { is_secret: true, .. }) {
            node.value = None;
        }
        node.cut(BRIEF_VALUE, BRIEF_VALUE);
    }
    outcome.map_err(|failure| with_nodes(failure, "element", execution.acted.element.clone()))
}

fn check_ready(element: &FoundElement, action: &ElementAction, label: &str) -> Result<()> {
    let window = &element.tree.window;
    let node = element.node();
    check_reachable(window)?;
    let only_looks =
        matches!(action, ElementAction::ScrollIntoView | ElementAction::Scroll { .. } | ElementAction::Hover);
    let why = if window.is_minimized {
        "is in a minimized window"
    } else if window.is_blocked {
        "is in a window that waits for a dialog"
    } else if node.is(ElementState::Hidden) && *action != ElementAction::ScrollIntoView {
        "is not shown"
    } else if node.is(ElementState::Disabled) && !only_looks {
        "is disabled"
    } else {
        return Ok(());
    };
    Err(not_ready(format!("{label} {why}")))
}

pub fn operate(
    execution: &mut Execution,
    element: &FoundElement,
    action: &ElementAction,
    input: RealInput,
) -> Result<()> {
    let writes = matches!(action, ElementAction::Fill { .. } | ElementAction::Append { .. });
    if writes
        && element.node().role == Role::Cell
        && let Some(field) = table::only_field(&element.tree, element.index)
    {
        let field = execution.look.rewalk(&element.tree, field)?;
        execution.acted.element = Some(execution.look.node_with_ref(&field.tree, field.index));
        return operate(execution, &field, action, input);
    }

    let mut before = element.node().clone();
    if before.is(ElementState::Truncated) {
        before = execution.look.reread(element)?.ok_or_else(|| not_ready("the element has just gone"))?;
    }
    let plan = plan(action, &before)?;
    let by_input = |execution: &mut Execution| input::perform(execution, element, action);
    let attempt = Attempt { target: element, witness: element, plan: &plan, before: &before, input };
    attempt.carry_out(execution, by_input)?;
    // A box with three states may have to pass through the third.
    if let Some(between) = execution.acted.element.clone()
        && plan.goal.is_halfway(&before, &between)
    {
        Attempt { before: &between, ..attempt }.carry_out(execution, by_input)?;
        let is_met = execution.acted.element.as_ref().is_some_and(|node| plan.goal.is_met_by(node));
        if !is_met {
            return Err(Failure::new(FailureKind::ActionFailed, "the check box never came to that state"));
        }
    }
    Ok(())
}
