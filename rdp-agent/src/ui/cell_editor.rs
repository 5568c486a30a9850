//! Typing into a table's cell.
//!
//! The keys that replace a field's text would clear a whole sheet. So none is sent until the cell's editor has the
//! focus, and the entry is ended only once that editor holds the text.

use std::time::Duration;

use rdp_agent_protocol::ui::{Area, ElementState, Role, Stroke};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use super::backend::{Backend as _, Reach, Seen, Step};
use super::command::Execution;
use super::effect::{REACTION, first_offered};
use super::input::{keys_to_clear, presses, send, take_focus};
use super::look::FoundElement;

const MAX_EDITOR_PARTS: usize = 16;

pub fn fill(execution: &mut Execution, cell: &FoundElement, text: &str) -> Result<()> {
    let failure = |why: &str| Err(Failure::new(FailureKind::ActionFailed, format!("{} {why}", cell.title())));
    take_focus(execution, cell)?;
    execution.look.backend.watch_focus(cell.window())?;
    let ending = execution.look.backend.key_that_ends_an_entry(cell.window())?;
    if first_offered(execution, cell, &[Step::Edit])?.is_none() {
        send(execution, presses(&["f2"]))?;
    }
    let Some(editor) = focused_editor(execution, cell, REACTION)? else {
        return failure("opened no editor, so nothing was typed; it may be read-only");
    };

    // The final Delete removes whatever the program has added by autocompletion.
    send(execution, [keys_to_clear(&editor.node), vec![Stroke::Type], presses(&["delete"])].concat())?;
    let mut is_open = true;
    let has_arrived = execution.poll_until(REACTION, |execution| {
        let now = execution.look.backend.read(cell.window(), &editor.handle)?;
        is_open = now.is_some();
        let Some(node) = now else { return Ok(false) };
        Ok(node.is(ElementState::Password) || node.value.as_deref() == Some(text))
    })?;
    if !has_arrived {
        if is_open {
            send(execution, presses(&["escape"]))?;
        }
        return failure("did not take the text as it was typed, so the entry was cancelled");
    }

    let focused = execution.look.backend.focused(cell.window())?;
    send(execution, presses(&[ending]))?;
    let has_closed = execution.poll_until(REACTION, |execution| {
        let now = execution.look.backend.read(cell.window(), &editor.handle)?;
        let has_gone = now.is_none_or(|node| node.is(ElementState::Hidden) || !node.is(ElementState::Focused));
        // An editor that Swing has removed keeps its states.
        Ok(has_gone || execution.look.backend.focused(cell.window())? != focused)
    })?;
    if !has_closed {
        return failure("did not accept the text, and its editor is still open");
    }
    // Qt goes on to edit the next cell.
    let next = focused_editor(execution, cell, Duration::ZERO)?.and_then(|next| next.node.area);
    if let Some(next) = next
        && is_in_a_table(execution, cell, next)?
    {
        send(execution, presses(&["escape"]))?;
    }
    Ok(())
}

/// Tab may also have left the table, for a field in which Escape would close the dialog.
fn is_in_a_table(execution: &mut Execution, cell: &FoundElement, editor: Area) -> Result<bool> {
    let whole = execution.look.walk(cell.window(), None, false, execution.look.max_nodes)?;
    let mut tables = whole.everything().map(|index| whole.node(index)).filter(|node| node.role == Role::Table);
    Ok(tables.any(|table| table.area.is_some_and(|area| area.contains(editor.center()))))
}

fn focused_editor(execution: &mut Execution, cell: &FoundElement, patience: Duration) -> Result<Option<Seen>> {
    let mut editor = None;
    execution.poll_until(patience, |execution| {
        let backend = &mut execution.look.backend;
        let Some(focused) = backend.focused(cell.window())? else { return Ok(false) };
        // The focus may be on a frame around the text.
        let parts = backend.walk(cell.window(), Some(&focused), &Reach::brief(REACTION, MAX_EDITOR_PARTS))?.elements;
        let is_a_field = |part: &Seen| part.node.role.takes_text() && part.node.is(ElementState::Editable);
        let is_the_table = parts.iter().any(|part| matches!(part.node.role, Role::Table | Role::Cell));
        if is_the_table {
            return Ok(false);
        }
        editor = parts.into_iter().find(is_a_field);
        Ok(editor.is_some())
    })?;
    Ok(editor)
}
