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

struct Turn<'a>(&'a Turns, u32);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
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
    let _turn = Turn(turns, pid);

    // The search took time, and so did the wait for the turn.
    let number = execution.look.tell(&found.tree, found.index).number;
    let spot = execution.look.revisit(number, false, false).map_err(|failure| match failure.kind {
        FailureKind::StaleRef if query.parts.last().is_some_and(|part| part.number.is_none()) => {
            not_ready(format!("{} kept changing", query.label))
        }
        _ => failure,
    })?;
    execution.acted.element = Some(execution.look.tell(&spot.tree, spot.index));
    let outcome = check_ready(&spot, action, &query.label).and_then(|()| match action {
        ElementAction::Select { item: Some(item) } => choose(execution, &spot, item, input),
        ElementAction::Dismiss => notices::dismiss(execution, &spot),
        ElementAction::Focus if spot.tree.is_window(spot.index) => {
            windows::bring_about(execution, &spot.tree.window, WindowChange::Focus, SETTLING)
        }
        _ => operate(execution, &spot, action, input),
    });
    if let Some(node) = &mut execution.acted.element {
        node.value.take_if(|_| matches!(action, ElementAction::Fill { is_secret: true, .. }));
        node.cut(BRIEF_VALUE, BRIEF_VALUE);
    }
    outcome.map_err(|failure| with_nodes(failure, "element", execution.acted.element.clone()))
}

fn check_ready(spot: &FoundElement, action: &ElementAction, label: &str) -> Result<()> {
    let window = &spot.tree.window;
    let node = spot.node();
    check_reachable(window)?;
    let only_looks =
        matches!(action, ElementAction::ScrollIntoView | ElementAction::Scroll { .. } | ElementAction::Hover);
    let why = match () {
        () if window.is_minimized => "is in a minimized window",
        () if window.is_blocked => "is in a window that waits for a dialog",
        () if node.is(ElementState::Hidden) && *action != ElementAction::ScrollIntoView => "is not shown",
        () if node.is(ElementState::Disabled) && !only_looks => "is disabled",
        () => return Ok(()),
    };
    Err(not_ready(format!("{label} {why}")))
}

pub fn operate(execution: &mut Execution, spot: &FoundElement, action: &ElementAction, input: RealInput) -> Result<()> {
    let writes = matches!(action, ElementAction::Fill { .. } | ElementAction::Append { .. });
    if writes
        && spot.node().role == Role::Cell
        && let Some(field) = table::only_field(&spot.tree, spot.index)
    {
        let field = execution.look.afresh(&spot.tree, field)?;
        execution.acted.element = Some(execution.look.tell(&field.tree, field.index));
        return operate(execution, &field, action, input);
    }

    let mut before = spot.node().clone();
    if before.is(ElementState::Truncated) {
        before = execution.look.reread(spot)?.ok_or_else(|| not_ready("the element has just gone"))?;
    }
    let plan = plan(action, &before)?;
    let by_input = |execution: &mut Execution| input::perform(execution, spot, action);
    let attempt = Attempt { target: spot, witness: spot, plan: &plan, before: &before, input };
    attempt.carry_out(execution, by_input)?;
    // A box with three states may have to pass through the third.
    if let Some(between) = execution.acted.element.clone().filter(|node| plan.goal.is_halfway(&before, node)) {
        Attempt { before: &between, ..attempt }.carry_out(execution, by_input)?;
        if !execution.acted.element.as_ref().is_some_and(|node| plan.goal.is_met_by(node)) {
            return Err(Failure::new(FailureKind::ActionFailed, "the check box never came to that state"));
        }
    }
    Ok(())
}
