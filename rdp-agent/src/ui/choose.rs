//! Selecting an item of a combo box, list, table or set of tabs by its text.

use std::collections::HashSet;

use rdp_agent_protocol::ui::{ElementAction, ElementState, Name, RealInput, Role, WindowKind};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use super::act::{not_ready, operate};
use super::backend::{Backend as _, Step};
use super::command::Execution;
use super::effect::{Attempt, REACTION, SETTLING, first_offered};
use super::look::FoundElement;
use super::plan::{Goal, Plan};
use super::search::with_nodes;
use super::tree::WindowTree;
use super::{aim, input, table};
use crate::os::Handle;

const LISTED: usize = 10;

pub fn choose(execution: &mut Execution, container: &FoundElement, item: &str, input: RealInput) -> Result<()> {
    let all = execution.look.rewalk_with_hidden(container)?;
    if container.node().role != Role::ComboBox {
        let target = find_item(execution, all, item)?;
        execution.acted.element = Some(execution.look.node_with_ref(&target.tree, target.index));
        return operate(execution, &target, &ElementAction::Select { item: None }, input);
    }
    let has_items = |all: &FoundElement| table::items(&all.tree, all.index).next().is_some();
    if has_items(&all) {
        let target = find_item(execution, all, item)?;
        return choose_in_drop_down(execution, container, Some(&target), item, input);
    }

    // Some lists have no items until they are open, and some never own them.
    if input != RealInput::Never || first_offered(execution, container, &[Step::Expand(true)])?.is_none() {
        return choose_in_drop_down(execution, container, None, item, input);
    }
    let mut all = all;
    execution.poll_until(SETTLING, |execution| {
        all = execution.look.rewalk_with_hidden(container)?;
        Ok(has_items(&all))
    })?;
    let outcome = find_item(execution, all, item)
        .and_then(|target| choose_in_drop_down(execution, container, Some(&target), item, input));
    if is_expanded(execution, container) {
        let _ = first_offered(execution, container, &[Step::Expand(false)]);
    }
    outcome
}

fn choose_in_drop_down(
    execution: &mut Execution,
    combo_box: &FoundElement,
    target: Option<&FoundElement>,
    item: &str,
    input: RealInput,
) -> Result<()> {
    // A list with columns has its names in its cells.
    let name = match target {
        Some(target) if !target.node().name.is_empty() => target.node().name.as_str(),
        _ => item,
    };
    let tells_its_choice = combo_box.node().value.is_some();
    let plan = Plan {
        steps: if target.is_some() { vec![Step::Select] } else { Vec::new() },
        goal: Goal::Choice(name.to_owned()),
        is_binding: tells_its_choice,
    };
    let attempt = Attempt {
        target: target.unwrap_or(combo_box),
        witness: combo_box,
        plan: &plan,
        before: combo_box.node(),
        input,
    };
    attempt.carry_out(execution, |execution| open_and_click(execution, combo_box, name))
}

fn is_expanded(execution: &mut Execution, combo_box: &FoundElement) -> bool {
    matches!(execution.look.reread(combo_box), Ok(Some(node)) if node.is(ElementState::Expanded))
}

fn shows(tree: &WindowTree, item: usize, name: &Name) -> bool {
    let node = tree.node(item);
    let is_in_a_cell = || table::cells(tree, item).iter().any(|cell| name.matches(cell));
    name.matches(&node.name) || (node.role.is_row() && is_in_a_cell())
}

fn find_item(execution: &Execution, FoundElement { tree, index }: FoundElement, item: &str) -> Result<FoundElement> {
    let name = Name::Exact(item.to_owned());
    // A tab holds its page on some systems, and that page's items are not the tabs'.
    let items = match tree.node(index).role {
        Role::TabList => tree.children(index).collect::<Vec<_>>(),
        _ => table::items(&tree, index).collect(),
    };
    let describe = |index: &usize| {
        let mut node = execution.look.node_with_ref(&tree, *index);
        // A row has no name of its own.
        if node.name.is_empty() {
            node.name = table::cells(&tree, *index).join(", ");
        }
        node
    };
    let listed = |indices: &[usize]| indices.iter().take(LISTED).map(describe).collect::<Vec<_>>();

    let matches = items.iter().copied().filter(|item| shows(&tree, *item, &name)).collect::<Vec<_>>();
    if matches.len() > 1 {
        let message = format!("{} items show {item:?}", matches.len());
        return Err(with_nodes(Failure::new(FailureKind::Ambiguous, message), "candidates", listed(&matches)));
    }
    if let Some(cut) = execution.look.cut() {
        return Err(cut.clone());
    }
    let Some(&index) = matches.first() else {
        let message = format!("none of the {} items shows {item:?}", items.len());
        return Err(with_nodes(Failure::new(FailureKind::ElementNotFound, message), "nearest", listed(&items)));
    };
    if tree.node(index).is(ElementState::Disabled) {
        return Err(not_ready(format!("the item {item:?} is disabled")));
    }
    Ok(FoundElement { tree, index })
}

/// Opens the list, and clicks the item there. Toolkits put that list into the combo box, elsewhere in its window, or
/// into a window of its own, so it is known by not having been shown before.
fn open_and_click(execution: &mut Execution, combo_box: &FoundElement, name: &str) -> Result<()> {
    input::acquire(execution)?;
    let mut earlier = HashSet::new();
    if !is_expanded(execution, combo_box) {
        for tree in window_and_popups(execution, combo_box)? {
            earlier.extend(popup_items(&tree).map(|item| tree.elements[item].handle.clone()));
        }
        // A list that opens in a window at the back closes again at once.
        aim::expose(execution, combo_box)?;
        // A click on the middle of one that can be typed into would only place the caret.
        let steps = [Step::Expand(true), Step::Invoke];
        if first_offered(execution, combo_box, &steps)?.is_none() {
            input::click(execution, combo_box)?;
        }
    }

    let mut list = None;
    execution.poll_until(REACTION, |execution| {
        list = window_and_popups(execution, combo_box)?.into_iter().find(|tree| !new_items(tree, &earlier).is_empty());
        Ok(list.is_some())
    })?;
    let Some(list) = list else {
        if is_expanded(execution, combo_box) {
            first_offered(execution, combo_box, &[Step::Expand(false)])?;
        }
        return Err(Failure::new(FailureKind::ActionFailed, format!("{} opened no list", combo_box.title())));
    };
    let outcome = item_in(execution, list, &earlier, name).and_then(|item| input::click(execution, &item));
    // With no list open, Escape would close the dialog.
    let is_open = |tree: &WindowTree| !new_items(tree, &earlier).is_empty();
    if outcome.is_err() && window_and_popups(execution, combo_box)?.iter().any(is_open) {
        input::send(execution, input::presses(&["escape"]))?;
    }
    outcome
}

/// The combo box's window, and then its program's pop-up windows.
fn window_and_popups(execution: &mut Execution, combo_box: &FoundElement) -> Result<Vec<WindowTree>> {
    let own = combo_box.window();
    let mut windows = execution.look.backend.windows()?;
    windows.retain(|window| window.pid == own.pid && window.kind == WindowKind::Popup);
    windows.insert(0, own.clone());
    let (trees, _) = execution.look.walk_all(windows, false);
    Ok(trees)
}

fn popup_items(tree: &WindowTree) -> impl Iterator<Item = usize> {
    let is_in_popup = |item: usize| tree.window.kind == WindowKind::Popup || aim::popup_of(tree, item).is_some();
    table::items(tree, 0).filter(move |item| !tree.node(*item).is(ElementState::Hidden) && is_in_popup(*item))
}

fn new_items(tree: &WindowTree, earlier: &HashSet<Handle>) -> Vec<usize> {
    let is_new = |item: &usize| {
        let has_a_place = tree.node(*item).area.is_some() || tree.node(*item).is(ElementState::Offscreen);
        has_a_place && !earlier.contains(&tree.elements[*item].handle)
    };
    popup_items(tree).filter(is_new).collect()
}

/// Looks through the whole of the list that has opened, of which a walk may have seen only a part.
fn item_in(execution: &mut Execution, tree: WindowTree, earlier: &HashSet<Handle>, name: &str) -> Result<FoundElement> {
    let first = new_items(&tree, earlier)[0];
    let index = tree.ancestors(first).next().unwrap_or(0);
    let all = execution.look.rewalk_with_hidden(&FoundElement { tree, index })?;
    find_item(execution, all, name)
}
