//! GTK 3 and GTK 4.

use rdp_agent_protocol::ui::{ElementState, Node, Role};

use super::super::facts::{Raw, state};
use super::super::role;

pub fn correct(node: &mut Node, raw: Raw) {
    // A viewport that has scrolled far wrongly reports that it is not showing.
    if raw.role == role::VIEWPORT && raw.has(state::VISIBLE) {
        node.states.either(true, ElementState::Visible, ElementState::Hidden);
    }
    take_name_as_value(node);
}

pub fn correct_gtk4(node: &mut Node, raw: Raw) {
    // What is not shown keeps its place, so a place is no sign that it is only scrolled away.
    if !raw.has(state::SHOWING) {
        let is_visible_viewport = raw.role == role::VIEWPORT && raw.has(state::VISIBLE);
        node.states.either(is_visible_viewport, ElementState::Visible, ElementState::Hidden);
        node.states.set(ElementState::Offscreen, false);
    }
}

/// A combo box is named after its choice.
pub fn take_name_as_value(node: &mut Node) {
    if node.role == Role::ComboBox {
        node.value = Some(std::mem::take(&mut node.name));
    }
}
