//! Swing programs, which offer UI Automation nothing, through the Java Access Bridge.

mod bridge;
mod reading;

use std::time::{Duration, Instant};

use rdp_agent_protocol::ui::{ActionMethod, ElementState, Node, Role};

use self::bridge::{Object, Runtime, with_root};
use self::reading::Reader;
use super::hwnd::{Hwnd, Silent};
use crate::ui::backend::{Answer, BRIEF_VALUE, Performed, Reach, STEP_PATIENCE, Step, WHOLE_VALUE, Walk};

/// How long a walk may overrun its limit before its program counts as hung.
const OVERRUN_PATIENCE: Duration = Duration::from_secs(2);
const READ_PATIENCE: Duration = Duration::from_secs(5);

/// Where an object is. Java's own references would keep it alive, so it is looked up each time.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// Child by child from the window.
    Child(Vec<i32>),
    Row {
        table: Vec<i32>,
        row: i32,
    },
    Cell {
        table: Vec<i32>,
        row: i32,
        column: i32,
    },
    /// The field that has the focus, such as a cell's editor, which is nobody's child.
    Editor,
}

pub fn is_java(window: Hwnd) -> bool {
    window.class().starts_with("SunAwt")
}

/// `None` if the program's runtime does not have the bridge on.
pub fn walk(window: Hwnd, root: Place, reach: &Reach) -> Result<Option<Walk>, Silent> {
    let patience = reach.limit.until.saturating_duration_since(Instant::now()) + OVERRUN_PATIENCE;
    let reach = reach.clone();
    with_root(window, patience, move |runtime, top| Reader::new(runtime, window, top, &reach, BRIEF_VALUE).walk(&root))
}

pub fn read(window: Hwnd, place: &Place) -> Result<Option<Node>, Silent> {
    let place = place.clone();
    let read = move |runtime: &Runtime, top| {
        let reach = Reach::brief(READ_PATIENCE, 1);
        Reader::new(runtime, window, top, &reach, WHOLE_VALUE).walk(&place).elements.into_iter().next()
    };
    Ok(with_root(window, READ_PATIENCE, read)?.flatten().map(|seen| seen.node))
}

pub fn text_length(window: Hwnd, place: &Place) -> Result<Option<usize>, Silent> {
    let Place::Child(route) = place.clone() else { return Ok(None) };
    let length =
        with_root(window, STEP_PATIENCE, move |runtime, top| runtime.text_length(follow(runtime, top, &route)?))?;
    Ok(length.flatten())
}

fn follow(runtime: &Runtime, top: Object, route: &[i32]) -> Option<Object> {
    route.iter().try_fold(top, |parent, index| runtime.child(parent, *index))
}

/// Pressing anything is left to real input, since the bridge would hang for as long as a dialog that it opens.
pub fn perform(window: Hwnd, place: &Place, node: &Node, step: &Step) -> Option<Performed> {
    let place = place.clone();
    let node = node.clone();
    let step = step.clone();
    let answer =
        match with_root(window, STEP_PATIENCE, move |runtime, top| take_step(runtime, top, &place, &node, &step)) {
            Ok(Some(Some(true))) => Answer::Accepted,
            Ok(_) => return None,
            Err(Silent) => Answer::Missing,
        };
    Some(Performed { method: ActionMethod::Pattern, answer })
}

fn take_step(runtime: &Runtime, top: Object, place: &Place, node: &Node, step: &Step) -> Option<bool> {
    match (place, step) {
        (Place::Child(route), Step::SetText(text)) if node.role == Role::Edit && node.is(ElementState::Editable) => {
            Some(runtime.set_text(follow(runtime, top, route)?, text))
        }
        (Place::Child(route), Step::Focus) => Some(runtime.focus(follow(runtime, top, route)?)),
        (Place::Child(route), Step::Select) => {
            let (index, outer) = route.split_last()?;
            let ancestor_with_role = |role: &str, length: usize| {
                let object = follow(runtime, top, &outer[..length])?;
                (runtime.info(object)?.role == role).then_some(object)
            };
            let combo_box = || (0..outer.len()).rev().find_map(|length| ancestor_with_role("combo box", length));
            let container = ancestor_with_role("page tab list", outer.len()).or_else(combo_box)?;
            runtime.select(container, *index);
            Some(true)
        }
        // The bridge gives no places for cells, so they cannot be clicked.
        (Place::Row { table, row } | Place::Cell { table, row, .. }, Step::Select | Step::Focus) => {
            let table = follow(runtime, top, table)?;
            let column = if let Place::Cell { column, .. } = place { *column } else { 0 };
            let (_, columns) = runtime.table_size(table)?;
            runtime.clear_selection(table);
            runtime.select(table, row * columns + column);
            Some(*step == Step::Select || runtime.focus(table))
        }
        _ => None,
    }
}
