//! Qt's widgets.

use rdp_agent_protocol::ui::{ElementState::*, Node, Role};

use super::super::facts::{Raw, state};
use crate::ui::backend::{Seen, Step, Trust};

pub fn correct(node: &mut Node, raw: Raw) {
    super::gtk::take_name_as_value(node);
    let is_hidden = match node.role {
        // The list of a closed combo box says that it is showing, and its items have made-up places.
        Role::List => node.area.is_none(),
        // A docked pane whose tab is not the active one is parked above the desktop's corner.
        Role::Window => node.area.is_some_and(|area| area.right() <= 0 && area.bottom() <= 0),
        _ => false,
    };
    if is_hidden {
        node.states.either(false, Visible, Hidden);
        node.states.set(Offscreen, false);
    }
    match node.role {
        // The active tab calls itself focused instead.
        Role::Tab => {
            node.states.either(raw.has(state::SELECTED) || raw.has(state::FOCUSED), Selected, Unselected);
            node.states.set(Focused, false);
        }
        Role::TabList => node.value = Some(std::mem::take(&mut node.name)),
        // A row without children calls itself expanded.
        Role::Cell if !raw.has(state::EXPANDABLE) => node.states.set(Expanded, false),
        _ => {}
    }
}

pub fn trust(Seen { node, .. }: &Seen, step: &Step) -> Trust {
    match step {
        // It marks the row without making it the current one, which is what programs go by.
        Step::Select if node.role.is_row() || node.role == Role::Cell => Trust::Unnoticed,
        // It writes into the model, past the editor's checks, and even in a view that allows no editing.
        Step::SetText(_) if node.role == Role::Cell => Trust::Unnoticed,
        // What a cell calls toggling only selects it.
        Step::Toggle | Step::Invoke if node.role.is_row() || node.role == Role::Cell => Trust::Broken,
        _ => Trust::Works,
    }
}
