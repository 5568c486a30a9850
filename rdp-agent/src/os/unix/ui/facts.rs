//! Reading objects, many at a time, and putting AT-SPI's states into our words.

use std::io;

use rdp_agent_protocol::ui::{ElementState, Node, Role, States};

use super::Handle;
use super::bus::{Reference, Reply, path_of};
use super::program::Program;
use super::role::{self, our_role};
use super::toolkits::Toolkit;

/// `AtspiStateType`.
pub mod state {
    pub const ACTIVE: u32 = 1;
    pub const CHECKED: u32 = 4;
    pub const DEFUNCT: u32 = 6;
    pub const EDITABLE: u32 = 7;
    pub const ENABLED: u32 = 8;
    pub const EXPANDABLE: u32 = 9;
    pub const EXPANDED: u32 = 10;
    pub const FOCUSED: u32 = 12;
    pub const MULTI_LINE: u32 = 17;
    pub const PRESSED: u32 = 20;
    pub const SELECTABLE: u32 = 22;
    pub const SELECTED: u32 = 23;
    pub const SENSITIVE: u32 = 24;
    pub const SHOWING: u32 = 25;
    pub const VERTICAL: u32 = 29;
    pub const VISIBLE: u32 = 30;
    pub const INDETERMINATE: u32 = 32;
    pub const CHECKABLE: u32 = 41;
    pub const READ_ONLY: u32 = 43;
}

const LABELLED_BY: u32 = 2;
/// Stands in a text where a child is.
const EMBEDDED_OBJECT: char = '\u{fffc}';

/// A role and states as AT-SPI has them.
#[derive(Clone, Copy)]
pub struct Raw {
    pub role: u32,
    states: u64,
}

impl Raw {
    pub fn of(role: &Reply, states: &Reply) -> Option<Self> {
        Some(Self { role: role.get()?, states: bits(states)? })
    }

    pub fn has(self, state: u32) -> bool {
        self.states >> state & 1 == 1
    }
}

fn bits(states: &Reply) -> Option<u64> {
    let words = states.get::<Vec<u32>>()?;
    let low = u64::from(*words.first()?);
    let high = u64::from(*words.get(1)?);
    Some((high << 32) | low)
}

pub fn is_active(states: &Reply) -> bool {
    bits(states).is_some_and(|bits| bits >> state::ACTIVE & 1 == 1)
}

pub struct Facts {
    pub node: Node,
    pub child_count: i32,
    /// An entry that holds its menu's entries, none of which is shown.
    pub is_a_closed_menu: bool,
}

/// What every object has. `None` for one that has gone.
pub fn basics(program: &mut Program, handles: &[&Handle]) -> io::Result<Vec<Option<Facts>>> {
    let names = ["Name", "ChildCount", "AccessibleId"];
    // Qt has no GetAll, and in Java each of its properties costs a trip to another thread.
    let is_piecemeal = matches!(program.toolkit, Toolkit::Qt | Toolkit::Java);
    // The role, the states and the extents come first, and then the properties in three replies or in one.
    let calls_per_object = if is_piecemeal { 6 } else { 4 };
    let mut calls = Vec::with_capacity(calls_per_object * handles.len());
    for Handle { path, .. } in handles {
        calls.extend([
            program.method(path, "Accessible", "GetRole"),
            program.method(path, "Accessible", "GetState"),
            program.extents(path),
        ]);
        if is_piecemeal {
            calls.extend(names.map(|name| program.property(path, "Accessible", name)));
        } else {
            calls.push(program.properties(path, "GetAll", "Accessible"));
        }
    }
    let replies = program.bus.all(calls)?;
    let facts = |(replies, handle): (&[Reply], &&Handle)| {
        let [role_reply, states_reply, extents, properties @ ..] = replies else { return None };
        let raw = Raw::of(role_reply, states_reply).filter(|raw| !raw.has(state::DEFUNCT))?;
        let (name, child_count, id) = match properties[0].properties() {
            Some(all) => {
                let text = |name| all.get(name).and_then(|value| value.get::<String>().ok());
                (text(names[0]), all.get(names[1]).and_then(|count| count.get().ok()), text(names[2]))
            }
            None => (properties[0].property(), properties.get(1)?.property(), properties.get(2)?.property()),
        };
        let name = name.unwrap_or_default();
        let id = id.unwrap_or_default();
        let area = program.area(extents);
        let mut node = Node { role: our_role(raw.role), name, id, area, ..Node::default() };
        match node.role {
            // The entry that opens a menu and the menu itself are one object.
            Role::Menu if raw.role == role::MENU && !node.name.is_empty() => node.role = Role::MenuItem,
            Role::Pane if !node.name.is_empty() => node.role = Role::Group,
            _ => {}
        }
        node.states = states(&node, raw, handle.row.is_some());
        program.toolkit.correct(&mut node, raw, handle);
        let is_a_closed_menu = raw.role == role::MENU && node.role == Role::MenuItem && !raw.has(state::SELECTED);
        Some(Facts { node, child_count: child_count.unwrap_or(0), is_a_closed_menu })
    };
    Ok(replies.chunks(calls_per_object).zip(handles).map(facts).collect())
}

fn states(node: &Node, raw: Raw, is_in_table: bool) -> States {
    use ElementState::*;
    let has = |state| raw.has(state);
    let mut states = States::default();
    // What is merely scrolled away keeps its place. A cell loses that instead, and may still claim to be showing.
    let is_scrolled_away = if is_in_table {
        !has(state::SHOWING) || node.area.is_none()
    } else {
        !has(state::SHOWING) && has(state::VISIBLE) && node.area.is_some()
    };
    states.either(has(state::SHOWING) || is_scrolled_away, Visible, Hidden);
    states.set(Offscreen, is_scrolled_away);
    states.either(has(state::SENSITIVE), Enabled, Disabled);
    states.set(Focused, has(state::FOCUSED));
    let is_selectable = node.role == Role::Tab || (has(state::SELECTABLE) && node.role != Role::MenuItem);
    if is_selectable || has(state::SELECTED) {
        states.either(has(state::SELECTED), Selected, Unselected);
    }
    let looks_checkable =
        matches!(raw.role, role::CHECK_MENU_ITEM | role::RADIO_MENU_ITEM | role::TOGGLE_BUTTON) || has(state::CHECKED);
    let is_checkable = matches!(node.role, Role::CheckBox | Role::RadioButton)
        || has(state::CHECKABLE)
        || (looks_checkable && !has(state::EXPANDABLE));
    if has(state::INDETERMINATE) {
        states.set(Mixed, is_checkable);
    } else if is_checkable {
        states.either(has(state::CHECKED) || has(state::PRESSED), Checked, Unchecked);
    }
    if has(state::EXPANDABLE) {
        states.either(has(state::EXPANDED), Expanded, Collapsed);
    }
    if has(state::EDITABLE) || matches!(node.role, Role::Edit | Role::Document) {
        states.either(has(state::EDITABLE) && !has(state::READ_ONLY), Editable, ReadOnly);
        states.set(Multiline, has(state::MULTI_LINE));
    }
    states.set(Password, raw.role == role::PASSWORD_TEXT);
    states
}

/// What only some objects have: a value, a label elsewhere, or a check mark that only their action betrays.
pub fn details(program: &mut Program, objects: &mut [(&Handle, &mut Node)], max_characters: usize) -> io::Result<()> {
    #[derive(Clone, Copy)]
    enum Detail {
        Length,
        Text,
        Number,
        Relations,
        Label,
        Action,
    }
    // Each round of calls is sent at once, and its replies may give rise to the next round.
    let mut round = Vec::new();
    for (at, (Handle { path, .. }, node)) in objects.iter().enumerate() {
        match node.role {
            _ if node.is(ElementState::Password) => {}
            Role::Edit | Role::Document | Role::Spinner => {
                round.push((at, Detail::Length, program.property(path, "Text", "CharacterCount")))
            }
            Role::Slider | Role::ScrollBar | Role::ProgressBar => {
                round.push((at, Detail::Number, program.property(path, "Value", "CurrentValue")))
            }
            Role::Cell if node.name.is_empty() => {
                round.push((at, Detail::Action, program.method(path, "Action", "GetName").with(0)))
            }
            _ => {}
        }
        if node.name.is_empty() && node.role.is_interactive() && node.role != Role::Cell {
            round.push((at, Detail::Relations, program.method(path, "Accessible", "GetRelationSet")));
        }
    }
    while !round.is_empty() {
        let (wanted, calls) =
            round.drain(..).map(|(at, detail, call)| ((at, detail), call)).collect::<(Vec<_>, Vec<_>)>();
        for ((at, detail), reply) in wanted.into_iter().zip(program.bus.all(calls)?) {
            let (Handle { path, .. }, node) = &mut objects[at];
            match detail {
                Detail::Length => {
                    if let Some(length) = reply.property::<i32>() {
                        node.states.set(ElementState::Truncated, length > max_characters as i32);
                        let end = length.min(max_characters as i32);
                        round.push((at, Detail::Text, program.method(path, "Text", "GetText").with(0).with(end)));
                    }
                }
                Detail::Text => node.value = reply.get(),
                Detail::Number => node.value = reply.number().map(|number| number.to_string()),
                Detail::Relations => {
                    if let Some(label) = first_related(&reply, LABELLED_BY) {
                        round.push((at, Detail::Label, program.property(&label, "Accessible", "Name")));
                    }
                }
                Detail::Label => node.name = reply.property().unwrap_or_default(),
                Detail::Action if reply.get() == Some("toggle") => {
                    node.states.set(ElementState::Unchecked, !node.is(ElementState::Checked));
                }
                Detail::Action => {}
            }
        }
    }
    Ok(())
}

fn first_related(relations: &Reply, relation: u32) -> Option<String> {
    let relations = relations.get::<Vec<(u32, Vec<Reference>)>>()?;
    relations.into_iter().filter(|(kind, _)| *kind == relation).flat_map(|(_, others)| others).find_map(path_of)
}

pub fn related(program: &mut Program, path: &str, relation: u32) -> io::Result<Option<String>> {
    Ok(first_related(&program.ask(path, "Accessible", "GetRelationSet")?, relation))
}

/// Gives objects of some roles their text as their name, if they have none.
pub fn name_by_text(
    program: &mut Program,
    objects: &mut [(&Handle, &mut Node)],
    shows_text: impl Fn(Role) -> bool,
) -> io::Result<()> {
    let unnamed = objects.iter_mut().filter(|(_, node)| node.name.is_empty() && shows_text(node.role));
    let unnamed = unnamed.collect::<Vec<_>>();
    let calls = unnamed.iter().map(|(handle, _)| program.whole_text(&handle.path));
    let replies = program.bus.all(calls.collect::<Vec<_>>())?;
    for ((_, node), reply) in unnamed.into_iter().zip(replies) {
        node.name = reply.get::<&str>().unwrap_or_default().replace(EMBEDDED_OBJECT, "").trim().to_owned();
    }
    Ok(())
}
