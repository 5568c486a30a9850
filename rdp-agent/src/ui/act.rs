//! An action on an element: find it, check that it is ready, take a step, and read the result back.

use std::collections::HashSet;
use std::time::Duration;

use parking_lot::Mutex;
use rdp_agent_protocol::ui::{
    ElementAction, ElementState, Name, Node, Query, RealInput, Role, Window, WindowChange, WindowKind,
};
use rdp_agent_protocol::{Conversation as _, Failure, FailureKind, Result};

use super::backend::{Answer, BRIEF_VALUE, Backend as _, Performed, Step, check_reachable, unresponsive};
use super::command::Execution;
use super::look::FoundElement;
use super::plan::{Goal, Plan, plan};
use super::search::with_nodes;
use super::{input, notices, table, windows};

/// How long an effect that is the action's whole point has to show.
pub const SETTLING: Duration = Duration::from_secs(2);
/// The same for one that a click usually has.
const BRIEF_SETTLING: Duration = Duration::from_millis(500);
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
    let now =
        |execution: &mut Execution| execution.look.reread(spot)?.ok_or_else(|| not_ready("the element has just gone"));
    let before = if spot.node().is(ElementState::Truncated) { now(execution)? } else { spot.node().clone() };
    let plan = plan(action, &before)?;
    carry_out(execution, spot, spot, action, &plan, &before, input)?;
    // A box with three states may have to pass through the third.
    if let Some(between) = execution.acted.element.clone().filter(|node| plan.goal.is_halfway(&before, node)) {
        carry_out(execution, spot, spot, action, &plan, &between, input)?;
        if !execution.acted.is_verified {
            return Err(Failure::new(FailureKind::ActionFailed, "the check box never came to that state"));
        }
    }
    Ok(())
}

/// Acts on one element, and reads the result from `witness`, which is usually the same.
pub fn carry_out(
    execution: &mut Execution,
    target: &FoundElement,
    witness: &FoundElement,
    action: &ElementAction,
    plan: &Plan,
    before: &Node,
    input: RealInput,
) -> Result<()> {
    // Some toolkits call whatever is in a scrolled pane in view, so that is asked for all the same.
    if plan.goal == Goal::InView && plan.goal.is_met_by(before) {
        execution.acted.method =
            first_offered(execution, target, &plan.steps)?.map(|performed| performed.method).unwrap_or_default();
    }
    if plan.is_binding && plan.goal.is_met_by(before) {
        execution.acted.is_verified = true;
        return Ok(());
    }
    let windows = windows_of(execution, &target.tree.window)?;
    let performed = match first_offered(execution, target, if input == RealInput::Only { &[] } else { &plan.steps })? {
        Some(performed) => performed,
        None if input == RealInput::Never => {
            let node = target.node();
            let message = format!(
                "the {:?} {:?} offers no way to do that; set input to allowed for real input",
                node.role, node.name
            );
            return Err(Failure::new(FailureKind::ActionUnsupported, message));
        }
        None => input::perform(execution, target, action)?,
    };
    execution.acted.method = performed.method;
    execution.acted.is_verified = performed.answer == Answer::Confirmed;

    let has_new_window =
        |execution: &mut Execution| Ok(!windows_of(execution, &target.tree.window)?.is_subset(&windows));
    let mut is_readable = true;
    let patience = match plan.goal {
        Goal::Unknowable => Duration::ZERO,
        _ if plan.is_binding => SETTLING,
        _ => BRIEF_SETTLING,
    };
    let mut is_halfway = false;
    execution.until(patience, |execution| {
        execution.acted.is_verified |= match plan.goal {
            Goal::Unknowable => false,
            Goal::Popup => has_new_window(execution)?,
            _ => match execution.look.reread(witness) {
                Ok(Some(node)) => {
                    let is_met = plan.goal.is_met_by(&node);
                    is_halfway = plan.goal.is_halfway(before, &node);
                    if let Some(told) = &mut execution.acted.element {
                        (told.value, told.states, told.area) = (node.value.clone(), node.states, node.area)
                    }
                    is_met
                }
                outcome => {
                    is_readable = false;
                    plan.goal == Goal::Gone && outcome.is_ok()
                }
            },
        };
        Ok(execution.acted.is_verified || !is_readable || is_halfway)
    })?;
    if execution.acted.is_verified || is_halfway {
        return Ok(());
    }
    // A step that opens a dialog or closes its window may never be answered, and that is its answer.
    let lasting = |windows: HashSet<(u64, WindowKind)>| {
        HashSet::<_>::from_iter(windows.into_iter().filter(|(_, kind)| *kind != WindowKind::Popup))
    };
    if performed.answer == Answer::Missing && lasting(windows_of(execution, &target.tree.window)?) == lasting(windows) {
        let message = format!("{}, so it may yet act on the request", unresponsive(&target.tree.window));
        return Err(Failure::new(FailureKind::Unresponsive, message));
    }
    if performed.answer == Answer::Error {
        return Err(Failure::new(
            FailureKind::Indeterminate,
            "the control answered with an error, and may have acted before that",
        ));
    }
    if plan.is_binding && is_readable {
        let what = match &plan.goal {
            Goal::Text(_) | Goal::Number(_) => "has another value afterwards".to_owned(),
            Goal::State(state) => format!("did not become {}", format!("{state:?}").to_lowercase()),
            _ => "did not change".to_owned(),
        };
        return Err(Failure::new(FailureKind::ActionFailed, format!("the {:?} {:?} {what}", before.role, before.name)));
    }
    Ok(())
}

pub fn first_offered(execution: &mut Execution, spot: &FoundElement, steps: &[Step]) -> Result<Option<Performed>> {
    for step in steps {
        execution.commit()?;
        if let Some(performed) =
            execution.look.backend.perform(&spot.tree.window, &spot.tree.elements[spot.index], step)?
        {
            return Ok(Some(performed));
        }
    }
    Ok(None)
}

fn windows_of(execution: &mut Execution, program: &Window) -> Result<HashSet<(u64, WindowKind)>> {
    let windows = execution.look.backend.windows()?.into_iter();
    Ok(windows.filter(|window| window.pid == program.pid).map(|window| (window.handle, window.kind)).collect())
}

/// Selects an item of a combo box, list, table or set of tabs by its text.
fn choose(execution: &mut Execution, container: &FoundElement, item: &str, input: RealInput) -> Result<()> {
    let is_drop_down = container.node().role == Role::ComboBox;
    let mut all = execution.look.unfolded(container)?;
    // Some lists have no items until they are open.
    let opens = is_drop_down
        && table::items(&all.tree, all.index).next().is_none()
        && first_offered(execution, container, &[Step::Expand(true)])?.is_some();
    if opens {
        execution.until(SETTLING, |execution| {
            all = execution.look.unfolded(container)?;
            Ok(table::items(&all.tree, all.index).next().is_some())
        })?;
    }
    let outcome = find_item(execution, all, item).and_then(|target| {
        let action = ElementAction::Select { item: None };
        if target.node().is(ElementState::Disabled) {
            return Err(not_ready(format!("the item {item:?} is disabled")));
        }
        if !is_drop_down {
            execution.acted.element = Some(execution.look.tell(&target.tree, target.index));
            return operate(execution, &target, &action, input);
        }
        let plan = Plan { steps: vec![Step::Select], goal: Goal::Text(target.node().name.clone()), is_binding: true };
        carry_out(execution, &target, container, &action, &plan, container.node(), input)
    });
    if opens
        && execution.look.reread(container).is_ok_and(|node| node.is_some_and(|node| node.is(ElementState::Expanded)))
    {
        let _ = first_offered(execution, container, &[Step::Expand(false)]);
    }
    outcome
}

fn find_item(execution: &Execution, FoundElement { tree, index }: FoundElement, item: &str) -> Result<FoundElement> {
    let name = Name::Exact(item.to_owned());
    // A tab holds its page on some systems, and that page's items are not the tabs'.
    let items = match tree.node(index).role {
        Role::TabList => tree.children(index).collect::<Vec<_>>(),
        _ => table::items(&tree, index).collect(),
    };
    let shows = |row: &usize| {
        let node = tree.node(*row);
        name.matches(&node.name)
            || node.role.is_row() && table::cells(&tree, *row).iter().any(|cell| name.matches(cell))
    };
    let tell =
        |indices: &[usize]| indices.iter().take(10).map(|index| execution.look.tell(&tree, *index)).collect::<Vec<_>>();
    match (&items.iter().copied().filter(shows).collect::<Vec<_>>()[..], execution.look.cut()) {
        (several @ [_, _, ..], _) => {
            let message = format!("{} items show {item:?}", several.len());
            Err(with_nodes(Failure::new(FailureKind::Ambiguous, message), "candidates", tell(several)))
        }
        (_, Some(cut)) => Err(cut.clone()),
        (&[index], None) => Ok(FoundElement { tree, index }),
        ([], None) => {
            let message = format!("none of the {} items shows {item:?}", items.len());
            Err(with_nodes(Failure::new(FailureKind::ElementNotFound, message), "nearest", tell(&items)))
        }
    }
}
