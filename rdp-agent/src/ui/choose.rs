//! Selecting an item of a combo box, list, table or set of tabs by its text.

use std::collections::HashSet;

use rdp_agent_protocol::ui::{ElementAction, ElementState, Name, Node, RealInput, Role, WindowKind};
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
    let all = execution.look.unfolded(container)?;
    if container.node().role != Role::ComboBox {
        let target = find_item(execution, all, item)?;
        execution.acted.element = Some(execution.look.tell(&target.tree, target.index));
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
    execution.until(SETTLING, |execution| {
        all = execution.look.unfolded(container)?;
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
        steps: Vec::from_iter(target.map(|_| Step::Select)),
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
    execution.look.reread(combo_box).is_ok_and(|node| node.is_some_and(|node| node.is(ElementState::Expanded)))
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
    let tell = |indices: &[usize]| {
        // A row has no name of its own.
        let named =
            |item: &usize| Node { name: table::cells(&tree, *item).join(", "), ..execution.look.tell(&tree, *item) };
        let told = |item: &usize| {
            if tree.node(*item).name.is_empty() { named(item) } else { execution.look.tell(&tree, *item) }
        };
        indices.iter().take(LISTED).map(told).collect::<Vec<_>>()
    };
    let matches = items.iter().copied().filter(|item| shows(&tree, *item, &name)).collect::<Vec<_>>();
    match (&matches[..], execution.look.cut()) {
        (several @ [_, _, ..], _) => {
            let message = format!("{} items show {item:?}", several.len());
            Err(with_nodes(Failure::new(FailureKind::Ambiguous, message), "candidates", tell(several)))
        }
        (_, Some(cut)) => Err(cut.clone()),
        (&[index], None) if tree.node(index).is(ElementState::Disabled) => {
            Err(not_ready(format!("the item {item:?} is disabled")))
        }
        (&[index], None) => Ok(FoundElement { tree, index }),
        ([], None) => {
            let message = format!("none of the {} items shows {item:?}", items.len());
            Err(with_nodes(Failure::new(FailureKind::ElementNotFound, message), "nearest", tell(&items)))
        }
    }
}

/// Opens the list, and clicks the item there. Toolkits put that list into the combo box, elsewhere in its window, or
/// into a window of its own, so it is known by not having been shown before.
fn open_and_click(execution: &mut Execution, combo_box: &FoundElement, name: &str) -> Result<()> {
    input::borrow(execution)?;
    let mut earlier = HashSet::new();
    if !is_expanded(execution, combo_box) {
        for tree in surfaces(execution, combo_box)? {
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
    execution.until(REACTION, |execution| {
        list = surfaces(execution, combo_box)?.into_iter().find(|tree| !new_items(tree, &earlier).is_empty());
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
    if outcome.is_err() && surfaces(execution, combo_box)?.iter().any(is_open) {
        input::send(execution, input::presses(&["escape"]))?;
    }
    outcome
}

/// The combo box's window, and then its program's pop-up windows.
fn surfaces(execution: &mut Execution, combo_box: &FoundElement) -> Result<Vec<WindowTree>> {
    let own = combo_box.window();
    let mut windows = execution.look.backend.windows()?;
    windows.retain(|window| window.pid == own.pid && window.kind == WindowKind::Popup);
    windows.insert(0, own.clone());
    Ok(execution.look.walk_all(windows, false).0)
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
    let all = execution.look.unfolded(&FoundElement { tree, index })?;
    find_item(execution, all, name)
}
