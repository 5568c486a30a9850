//! Each step as AT-SPI calls.

use std::io;
use std::time::Duration;

use rdp_agent_protocol::ui::{ActionMethod, ElementState, Role};
use rustbus::params::Base;

use super::bus::Call;
use super::program::Program;
use super::role;
use super::toolkits::Toolkit;
use super::{Handle, scrolling, tables};
use crate::ui::backend::{Answer, Performed, STEP_PATIENCE, Seen, Step};

/// These toolkits show a button going down before they click it, and drop a second click that comes meanwhile.
const GTK4_PRESS: Duration = Duration::from_millis(300);
const QT_PRESS: Duration = Duration::from_millis(150);
const MAX_ACTIONS: i32 = 64;
/// What toolkits call pressing something.
const INVOKE_ACTIONS: [&str; 9] =
    ["click", "press", "jump", "toggle", "showmenu", "open", "togglepopup", "activate", "default.activate"];
/// What toolkits call opening and closing something.
const EXPAND_ACTIONS: [&str; 11] = [
    "expand or contract",
    "toggleexpand",
    "togglepopup",
    "expand",
    "collapse",
    "open",
    "close",
    "showmenu",
    "press",
    "click",
    "activate",
];
/// How many levels may lie between a combo box and its items.
const LIST_DEPTH: usize = 5;

pub fn perform(program: &mut Program, element: &Seen, step: &Step) -> io::Result<Option<Performed>> {
    let Seen { handle, node } = element;
    let path = &*element.handle.path;
    let answer = match step {
        // What GTK 3 calls toggling a cell opens its row, as a double click would.
        Step::Invoke | Step::Toggle if node.role == Role::Cell && program.toolkit.has_gtk3_widgets() => None,
        Step::Invoke => do_action(program, handle, &INVOKE_ACTIONS)?,
        Step::Toggle => do_action(program, handle, &["toggle", "check", "uncheck", "click", "press"])?,
        Step::Edit if program.toolkit.has_gtk3_widgets() => do_action(program, handle, &["edit"])?,
        Step::Edit => None,
        Step::Activate => do_action(program, handle, &["activate"])?,
        Step::ShowMenu => do_action(program, handle, &["menu", "menu.popup", "showcontextmenu"])?,
        Step::Expand(true) if !node.is(ElementState::Collapsed) => None,
        Step::Expand(false) if !node.is(ElementState::Expanded) => None,
        // The same action would only open it again.
        Step::Expand(false) if node.role == Role::MenuItem && program.toolkit.has_gtk3_widgets() => {
            match program.parent(path)? {
                Some(menu) => send(program, program.method(&menu, "Selection", "ClearSelection"))?,
                None => None,
            }
        }
        Step::Expand(_) if handle.row.is_some() => do_action(program, handle, &["expand or contract"])?,
        Step::Expand(_) => do_action(program, handle, &EXPAND_ACTIONS)?,
        Step::Select => select(program, element)?,
        Step::SetText(text) => {
            send(program, program.method(path, "EditableText", "SetTextContents").with(text.as_str()))?
        }
        Step::AppendText(text) => {
            let end = program.get(path, "Text", "CharacterCount")?.property::<i32>().unwrap_or(0);
            // ATK counts bytes, and the others count characters of their own.
            let length = match program.toolkit {
                Toolkit::Qt => text.encode_utf16().count(),
                _ => text.len(),
            };
            let insert = program.method(path, "EditableText", "InsertText");
            send(program, insert.with(end).with(text.as_str()).with(length as i32))?
        }
        Step::SetNumber(number) => set_number(program, path, *number)?,
        // A Swing cell takes no focus, and its table may not take it from the click that follows either.
        Step::Focus
            if program.toolkit == Toolkit::Java
                && let Some((table, _)) = &handle.row =>
        {
            send(program, program.method(table, "Component", "GrabFocus"))?;
            None
        }
        Step::Focus => match first_object(program, handle)? {
            Some(object) => send(program, program.method(&object, "Component", "GrabFocus"))?,
            None => None,
        },
        Step::ScrollIntoView => scrolling::into_view(program, element)?,
        Step::Scroll(direction, amount) => scrolling::by(program, element, *direction, *amount)?,
    };
    Ok(answer.map(|answer| Performed { method: ActionMethod::Pattern, answer }))
}

/// `None` if the program refuses.
pub fn send(program: &mut Program, call: Call) -> io::Result<Option<Answer>> {
    let mut bus = program.own_connection(STEP_PATIENCE)?;
    let reply = bus.call(call);
    if program.toolkit.uses_atk() {
        bus.discard();
    }
    Ok(match reply {
        Ok(reply) if reply.is_error() || reply.get::<bool>() == Some(false) => None,
        Ok(_) => Some(Answer::Accepted),
        Err(_) => Some(Answer::Missing),
    })
}

pub fn set_number(program: &mut Program, path: &str, number: f64) -> io::Result<Option<Answer>> {
    let set = program.properties(path, "Set", "Value").with("CurrentValue");
    send(program, set.with_variant(Base::Double(number.to_bits())))
}

/// The element's object, or its cells' if it is a row.
pub fn objects(program: &mut Program, handle: &Handle) -> io::Result<Vec<Handle>> {
    match handle.as_row() {
        Some(_) => Ok(tables::cells(program, &[handle])?.concat()),
        None => Ok(vec![handle.clone()]),
    }
}

pub fn first_object(program: &mut Program, handle: &Handle) -> io::Result<Option<String>> {
    Ok(objects(program, handle)?.first().map(|object| object.path.to_string()))
}

/// Does the first of these actions that the element has.
fn do_action(program: &mut Program, handle: &Handle, wanted: &[&str]) -> io::Result<Option<Answer>> {
    for Handle { path, .. } in objects(program, handle)? {
        // GetActions would translate the names, and crashes some releases of the bridge.
        let count = program.get(&path, "Action", "NActions")?.property::<i32>().unwrap_or(0).min(MAX_ACTIONS);
        let calls = (0..count).map(|index| program.method(&path, "Action", "GetName").with(index)).collect::<Vec<_>>();
        let names = program.bus.all(calls)?;
        let index_of = |wanted: &&str| {
            names.iter().position(|name| name.get::<&str>().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
        };
        let Some(index) = wanted.iter().find_map(index_of) else { continue };
        let answer = send(program, program.method(&path, "Action", "DoAction").with(index as i32))?;
        match program.toolkit {
            Toolkit::Gtk4 => std::thread::sleep(GTK4_PRESS),
            Toolkit::Qt => std::thread::sleep(QT_PRESS),
            _ => {}
        }
        return Ok(answer);
    }
    Ok(None)
}

fn select(program: &mut Program, Seen { handle, node }: &Seen) -> io::Result<Option<Answer>> {
    if node.role == Role::RadioButton {
        return do_action(program, handle, &["click", "toggle", "press", "select", "check"]);
    }
    // A browser would only mark the item, and not tell its page.
    if program.toolkit.is_a_browser() {
        return do_action(program, handle, &["select", "press", "click", "switch", "activate"]);
    }
    if let Some((table, row)) = &handle.row {
        return select_row(program, handle, table, *row);
    }

    let index = program.ask(&handle.path, "Accessible", "GetIndexInParent")?.get::<i32>();
    let Some(parent) = program.parent(&handle.path)? else { return Ok(None) };
    let Some(index) = index else { return Ok(None) };
    let container = match combo_box_above(program, &parent)? {
        Some(combo_box) => combo_box,
        // Selecting an entry of a menu would only highlight it.
        None if node.role == Role::MenuItem => return Ok(None),
        // Swing would add to the selection, which a click replaces.
        None if node.role.is_row() && program.toolkit == Toolkit::Java => return Ok(None),
        None => parent,
    };
    match send(program, program.method(&container, "Selection", "SelectChild").with(index))? {
        None if node.role == Role::Tab => do_action(program, handle, &["press", "click"]),
        answer => Ok(answer),
    }
}

fn combo_box_above(program: &mut Program, list: &str) -> io::Result<Option<String>> {
    let mut next = program.parent(list)?;
    for _ in 0..LIST_DEPTH {
        let Some(outer) = next else { break };
        if program.ask(&outer, "Accessible", "GetRole")?.get() == Some(role::COMBO_BOX) {
            return Ok(Some(outer));
        }
        next = program.parent(&outer)?;
    }
    Ok(None)
}

fn select_row(program: &mut Program, handle: &Handle, table: &str, row: i32) -> io::Result<Option<Answer>> {
    // This moves GTK 3's cursor as a click does. Many programs go by that, and would not notice a selection alone.
    if program.toolkit.has_gtk3_widgets() {
        let Some(cell) = first_object(program, handle)? else { return Ok(None) };
        return send(program, program.method(&cell, "Component", "GrabFocus"));
    }
    // As a click does, this replaces the selection.
    let selected = program.ask(table, "Table", "GetSelectedRows")?.get::<Vec<i32>>().unwrap_or_default();
    let answer = send(program, program.method(table, "Table", "AddRowSelection").with(row))?;
    let now = program.ask(table, "Table", "GetSelectedRows")?.get::<Vec<i32>>().unwrap_or_default();
    if answer.is_none() {
        return Ok(None);
    }
    for other in selected.into_iter().filter(|other| *other != row && now.contains(other)) {
        send(program, program.method(table, "Table", "RemoveRowSelection").with(other))?;
    }
    Ok(answer)
}
