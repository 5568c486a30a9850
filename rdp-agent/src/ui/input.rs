//! Having the client use the real mouse and keyboard on an element.

use std::time::Duration;

use rdp_agent_protocol::ui::{ActionMethod, Click, ElementAction, ElementState, Node, Role, Stroke, Turn};
use rdp_agent_protocol::{Conversation as _, Failure, FailureKind, Result};
use rdp_types::{Button, Point};

use super::aim::{self, expose};
use super::backend::{Backend as _, Step};
use super::command::Execution;
use super::effect::{REACTION, SETTLING, first_offered, reaches};
use super::look::FoundElement;
use super::plan::Goal;
use super::{cell_editor, table};

pub fn perform(execution: &mut Execution, element: &FoundElement, action: &ElementAction) -> Result<()> {
    if let Some(why) = refusal(element.node().role, action) {
        return Err(Failure::new(FailureKind::ActionUnsupported, format!("{} {why}", element.title())));
    }
    acquire(execution)?;
    match action {
        ElementAction::Fill { text, .. } if element.node().role == Role::Cell => {
            cell_editor::fill(execution, element, text)
        }
        ElementAction::Fill { .. } => type_into(execution, element, keys_to_clear(element.node())),
        ElementAction::Append { .. } => {
            let to_the_end = if is_multiline(element.node()) { "ctrl+end" } else { "end" };
            type_into(execution, element, presses(&[to_the_end]))
        }
        ElementAction::Expand { to } if element.node().role.is_row() || element.node().role == Role::Cell => {
            expand_row(execution, element, *to)
        }
        ElementAction::ScrollIntoView => expose(execution, element).map(drop),
        _ => {
            let at = expose(execution, element)?;
            send(execution, vec![mouse_stroke(at, action)])
        }
    }
}

/// Why real input must not be used for this.
fn refusal(role: Role, action: &ElementAction) -> Option<&'static str> {
    let opens = role.is_row() || matches!(role, Role::Cell | Role::ComboBox | Role::MenuItem | Role::Button);
    match action {
        ElementAction::Fill { text, .. } | ElementAction::Append { text } if text.contains('\t') => {
            Some("would lose the focus to a typed tab")
        }
        ElementAction::Fill { .. } if role == Role::Cell => None,
        ElementAction::Fill { .. } | ElementAction::Append { .. } if !role.takes_text() => {
            Some("is not safe to type into")
        }
        ElementAction::Focus if !role.takes_text() && role != Role::Cell => {
            Some("would be operated by the click that focuses it")
        }
        ElementAction::Expand { .. } if !opens => Some("does not open or close with a click"),
        _ => None,
    }
}

fn mouse_stroke(point: Point, action: &ElementAction) -> Stroke {
    let at = point.into();
    match action {
        ElementAction::Click(click) => Stroke::Click { at, click: click.clone() },
        ElementAction::ClickBeside { click, offset } => {
            Stroke::Click { at: point.moved_by(*offset).into(), click: click.clone() }
        }
        ElementAction::Hover => Stroke::Move { to: at },
        ElementAction::Drag { .. } => Stroke::Drag { from: at },
        ElementAction::ContextMenu => single_click(point, Button::Right),
        ElementAction::Scroll { heading, amount } => Stroke::Wheel { at, heading: *heading, amount: *amount },
        _ => single_click(point, Button::Left),
    }
}

fn single_click(at: Point, button: Button) -> Stroke {
    Stroke::Click { at: at.into(), click: Click { button, count: 1, modifiers: Vec::new() } }
}

pub fn presses(chords: &[&str]) -> Vec<Stroke> {
    chords.iter().map(|chord| Stroke::Press((*chord).to_owned())).collect()
}

fn is_multiline(field: &Node) -> bool {
    field.is(ElementState::Multiline) || field.role == Role::Document
}

/// The keys that empty a field. Swing's one-line fields ignore those of a text of several lines.
pub fn keys_to_clear(field: &Node) -> Vec<Stroke> {
    if is_multiline(field) {
        presses(&["ctrl+home", "ctrl+shift+end", "delete"])
    } else {
        presses(&["home", "shift+end", "delete"])
    }
}

/// Waits for the client's mouse and keyboard. Aiming comes after this, since other callers may use them meanwhile.
pub fn acquire(execution: &mut Execution) -> Result<()> {
    if !execution.has_input {
        execution.has_input = true;
        execution.exchange.say(&Turn::WantsInput)?;
        execution.exchange.hear::<()>()?;
    }
    execution.commit()
}

pub fn click(execution: &mut Execution, element: &FoundElement) -> Result<()> {
    let at = expose(execution, element)?;
    send(execution, vec![single_click(at, Button::Left)])
}

pub fn send(execution: &mut Execution, strokes: Vec<Stroke>) -> Result<()> {
    let earlier = std::mem::replace(&mut execution.acted.method, ActionMethod::Input);
    let sent = execution.exchange.say(&Turn::Input(strokes));
    let reply = sent.and_then(|()| execution.exchange.hear::<Option<Failure>>());
    match reply {
        Ok(None) => Ok(()),
        Ok(Some(refusal)) if refusal.kind != FailureKind::Indeterminate => {
            execution.acted.method = earlier;
            Err(refusal)
        }
        Ok(Some(failure)) | Err(failure) => {
            Err(Failure::new(FailureKind::Indeterminate, format!("some of the input may have been sent: {failure}")))
        }
    }
}

fn type_into(execution: &mut Execution, field: &FoundElement, first: Vec<Stroke>) -> Result<()> {
    // A spinner or a combo box may be only the frame around the field that takes the keys.
    let is_a_frame = matches!(field.node().role, Role::Spinner | Role::ComboBox);
    if is_a_frame && let Some(inner) = table::only_field(&field.tree, field.index) {
        let inner = execution.look.rewalk(&field.tree, inner)?;
        take_focus(execution, &inner)?;
    } else {
        take_focus(execution, field)?;
    }
    // A spinner takes its text for its number only when the focus leaves it.
    let last = if field.node().role == Role::Spinner { presses(&["tab"]) } else { Vec::new() };
    send(execution, [first, vec![Stroke::Type], last].concat())
}

/// Keys go wherever the focus is, so none is sent until this has succeeded.
pub fn take_focus(execution: &mut Execution, element: &FoundElement) -> Result<()> {
    let is_a_cell = element.node().role == Role::Cell;
    if !is_a_cell && gets_focus(execution, element, Duration::ZERO)? {
        return Ok(());
    }
    // A click comes last, because the previous field's list of suggestions may cover this one.
    if !element.window().is_focused {
        aim::raise(execution, element.window())?;
    }
    if first_offered(execution, element, &[Step::Focus])?.is_some() && gets_focus(execution, element, SETTLING)? {
        return Ok(());
    }
    click(execution, element)?;
    if gets_focus(execution, element, REACTION)? {
        return Ok(());
    }
    Err(Failure::new(FailureKind::ActionFailed, "the click did not give the element the focus, so nothing was typed"))
}

fn gets_focus(execution: &mut Execution, element: &FoundElement, patience: Duration) -> Result<bool> {
    execution.poll_until(patience, |execution| {
        // A program may call an element focused while another window has the keyboard.
        let windows = execution.look.backend.windows()?;
        let is_in_front = windows.iter().any(|window| window.is_focused && window.is_the_same_as(element.window()));
        if is_in_front && element.node().role == Role::Document {
            // The focus is on one of its paragraphs.
            let FoundElement { tree, index } = execution.look.rewalk(&element.tree, element.index)?;
            return Ok((index..tree.inside(index).end).any(|part| tree.node(part).is(ElementState::Focused)));
        }
        let Some(node) = execution.look.reread(element)? else { return Ok(false) };
        let is_a_selected_cell = node.role == Role::Cell && node.is(ElementState::Selected);
        Ok(is_in_front && (node.is(ElementState::Focused) || is_a_selected_cell))
    })
}

/// A tree's row has its expander outside its bounds, but takes the arrow keys once it is selected.
fn expand_row(execution: &mut Execution, row: &FoundElement, opens: bool) -> Result<()> {
    let wanted = Goal::State(if opens { ElementState::Expanded } else { ElementState::Collapsed });
    click(execution, row)?;
    let mut is_done = false;
    let has_reacted = execution.poll_until(REACTION, |execution| {
        let Some(node) = execution.look.reread(row)? else { return Ok(false) };
        is_done = wanted.is_met_by(&node);
        Ok(is_done || node.is(ElementState::Selected))
    })?;
    // In some trees the click itself does it.
    if has_reacted && !is_done && !reaches(execution, row, &wanted, Duration::ZERO)? {
        let arrow = if opens { "right" } else { "left" };
        send(execution, presses(&[arrow]))?;
    }
    Ok(())
}
