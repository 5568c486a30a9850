//! Firefox and Chromium, and the programs that are built on them.

use std::io;
use std::ops::Range;

use rdp_agent_protocol::ui::{ElementState::*, Node, Role, fold};

use super::super::Handle;
use super::super::bus::path_of;
use super::super::facts::{self, Raw, state};
use super::super::program::Program;
use super::super::role;
use super::super::walk::Item;
use super::Toolkit;
use crate::ui::backend::{Seen, Step, Trust};

/// Chromium's windows are empty until someone asks for these, which it takes for the sign of a screen reader.
pub fn wake_chromium(program: &mut Program) -> io::Result<()> {
    let calls = ["GetAttributes", "GetRelationSet"].map(|member| program.method(&program.top, "Accessible", member));
    program.bus.all(calls).map(drop)
}

pub fn correct(node: &mut Node, raw: Raw) {
    match raw.role {
        // A menu is apart from the entry that opens it, even if it has a name.
        role::MENU => node.role = Role::Menu,
        // What a section holds may reach out of it, so it must not count as a pane that clips.
        role::SECTION => node.role = Role::Group,
        _ => {}
    }
    // A tree's item says nothing of selection until it has been selected.
    if node.role == Role::TreeItem && !raw.has(state::SELECTED) {
        node.states.set(Unselected, true);
    }
}

pub fn complete(program: &mut Program, objects: &mut [(&Handle, &mut Node)]) -> io::Result<()> {
    let shows_text = |role| matches!(role, Role::Text | Role::StatusBar | Role::Group | Role::Cell | Role::ListItem);
    facts::name_by_text(program, objects, shows_text)?;
    for (handle, node) in objects.iter_mut().filter(|(_, node)| node.role == Role::ComboBox) {
        node.value = if node.is(Editable) {
            program.bus.call(program.whole_text(&handle.path))?.get()
        } else {
            choice(program, &handle.path)?
        };
    }
    Ok(())
}

/// The text of a drop-down list's selected option.
fn choice(program: &mut Program, combo_box: &str) -> io::Result<Option<String>> {
    let Some(list) = program.children(combo_box)?.into_iter().next() else { return Ok(None) };
    let selected = program.bus.call(program.method(&list, "Selection", "GetSelectedChild").with(0))?;
    let Some(option) = selected.get().and_then(path_of) else { return Ok(None) };
    Ok(program.get(&option, "Accessible", "Name")?.property())
}

pub fn correct_children(parent: &Node, children: &mut [Item]) {
    for Item { node: child, children: inside, .. } in children {
        // Chromium repeats an element's text in a child.
        child.take_if(|child| {
            child.role == Role::Text && Range::is_empty(inside) && fold(&child.name) == fold(&parent.name)
        });
        // Firefox shows a closed list's options in a menu elsewhere, and calls this one showing all the time.
        if let Some(list) = child.as_mut().filter(|child| child.role == Role::Menu && parent.is(Collapsed)) {
            list.states.either(false, Visible, Hidden);
        }
    }
}

pub fn trust(toolkit: Toolkit, Seen { node, .. }: &Seen, step: &Step) -> Trust {
    match step {
        // Firefox accepts the text and drops it. A page needs the events of real keys anyway.
        Step::SetText(_) | Step::AppendText(_) => Trust::Broken,
        Step::SetNumber(_) => Trust::Unnoticed,
        Step::Select if toolkit == Toolkit::Firefox && node.role == Role::MenuItem => Trust::Broken,
        _ => Trust::Works,
    }
}
