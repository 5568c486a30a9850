//! LibreOffice. Its dialogs and menus are GTK 3's, and the rest is drawn by its own toolkit, VCL.

use std::io;

use rdp_agent_protocol::ui::{Area, ElementState::*, Node, Role};
use rdp_types::Point;

use super::super::facts::{self, Raw, state};
use super::super::handle::{Handle, Route};
use super::super::program::Program;
use super::super::role;
use super::super::scrolling::Bar;
use crate::ui::backend::{Seen, Step, Trust};

/// How deep VCL's root lies in a window, and a sheet's scroll bars in the pane beside it.
const ROOT_DEPTH: usize = 3;
const BAR_DEPTH: usize = 7;
/// `AtspiRelationType`.
const FLOWS_TO: u32 = 10;
const FLOWS_FROM: u32 = 11;
/// Each paragraph that is read counts as so many characters, which bounds the questions to a long document.
const PARAGRAPH_COST: usize = 200;

/// VCL's part of a window. It reports places as if the GTK menu bar above it were not there.
pub struct Surface {
    root: String,
    shift: Point,
}

pub fn measure(program: &mut Program) -> io::Result<()> {
    let top = program.top.clone();
    let Some((holder, root)) = descendants(program, vec![top], ROOT_DEPTH, role::ROOT_PANE)?.into_iter().next() else {
        return Ok(());
    };
    let replies = program.bus.all([program.extents(&holder), program.extents(&root)])?;
    if let (Some(real), Some(reported)) = (program.area(&replies[0]), program.area(&replies[1])) {
        program.surface = Some(Surface { root, shift: Point { x: real.x - reported.x, y: real.y - reported.y } });
    }
    Ok(())
}

/// The objects of a role in those panes, down to a depth, each with its parent.
fn descendants(
    program: &mut Program,
    mut level: Vec<String>,
    depth: usize,
    wanted: u32,
) -> io::Result<Vec<(String, String)>> {
    let mut found = Vec::new();
    for _ in 0..depth {
        let mut next = Vec::new();
        for parent in level {
            let children = program.children(&parent)?;
            let calls = children.iter().map(|child| program.method(child, "Accessible", "GetRole")).collect::<Vec<_>>();
            for (child, reply) in children.into_iter().zip(program.bus.all(calls)?) {
                match reply.get::<u32>() {
                    Some(kind) if kind == wanted => found.push((parent.clone(), child)),
                    Some(role::PANEL | role::FILLER) => next.push(child),
                    _ => {}
                }
            }
        }
        level = next;
    }
    Ok(found)
}

/// The scroll bar of a sheet, with its place.
pub fn sheet_bar(program: &mut Program, sheet: &str, is_vertical: bool) -> io::Result<Option<(Bar, Area)>> {
    let Some(document) = program.parent(sheet)? else { return Ok(None) };
    let Some(view) = program.parent(&document)? else { return Ok(None) };
    let mut bars = Vec::new();
    for (_, path) in descendants(program, vec![view], BAR_DEPTH, role::SCROLL_BAR)? {
        if let Some(bar) = Bar::read(program, &path, &path, is_vertical)?
            && bar.is_showing
            && let Some(area) = bar.pane
        {
            bars.push((bar, area));
        }
    }
    Ok(bars.into_iter().max_by_key(|(bar, _)| bar.maximum as i64))
}

pub fn correct(node: &mut Node, raw: Raw) {
    super::gtk::correct(node, raw);
    // Documents and cells are never called sensitive.
    node.states.either(raw.has(state::SENSITIVE) || raw.has(state::ENABLED), Enabled, Disabled);
    match node.role {
        Role::Text if raw.has(state::EDITABLE) => node.role = Role::Edit,
        // The cell that has the cursor is what a person would call selected.
        Role::Cell if node.is(Multiline) && node.is(Focused) => node.states.either(true, Selected, Unselected),
        // Its own drop-down list is a button that does not tell what is chosen.
        Role::ComboBox => _ = node.value.take_if(|choice| choice.is_empty()),
        Role::Document => node.states.set(Multiline, true),
        _ => {}
    }
}

/// Whether it is there a second time under its real role.
pub fn is_duplicate(node: &Node, handle: &Handle) -> bool {
    match node.role {
        // VCL keeps a menu bar of its own, without any height.
        Role::MenuBar => node.area.is_none() && node.is(Visible),
        // The headings of a table in a text are the cells of its first row.
        Role::Cell => matches!(handle.route, Some(Route::Header { .. })),
        _ => false,
    }
}

pub fn complete(program: &mut Program, objects: &mut [(&Handle, &mut Node)], max_characters: usize) -> io::Result<()> {
    facts::name_by_text(program, objects, |role| role == Role::Text)?;
    let shift = program.surface.as_ref().map(|surface| surface.shift).unwrap_or_default();
    if shift != Point::default() {
        let mut placed = objects.iter_mut().filter(|(_, node)| node.area.is_some()).collect::<Vec<_>>();
        let are_own = are_vcl(program, placed.iter().map(|(handle, _)| &*handle.path))?;
        for ((_, node), _) in placed.iter_mut().zip(are_own).filter(|(_, is_own)| *is_own) {
            node.area = node.area.map(|area| Area { x: area.x + shift.x, y: area.y + shift.y, ..area });
        }
    }
    for (handle, node) in objects {
        match node.role {
            // A sheet's cell is named after its address.
            Role::Cell if node.is(Editable) && node.is(Multiline) => {
                node.value = program.bus.call(program.whole_text(&handle.path))?.get();
            }
            Role::Document if node.value.is_none() => read_document(program, &handle.path, node, max_characters)?,
            _ => {}
        }
    }
    Ok(())
}

fn are_vcl<'a>(program: &mut Program, paths: impl Iterator<Item = &'a str>) -> io::Result<Vec<bool>> {
    let calls = paths.map(|path| program.method(path, "Accessible", "GetAttributes")).collect::<Vec<_>>();
    let replies = program.bus.all(calls)?;
    let is_gtk = |attributes: std::collections::HashMap<&str, &str>| attributes.get("toolkit") == Some(&"gtk");
    Ok(replies.iter().map(|reply| !reply.get().is_some_and(is_gtk)).collect())
}

/// If VCL draws the object: where a hit test for it begins, and the point as VCL has it.
pub fn own_surface(program: &mut Program, path: &str, point: Point) -> io::Result<Option<(String, Point)>> {
    let Some(Surface { root, shift }) = &program.surface else { return Ok(None) };
    let start = (root.clone(), Point { x: point.x - shift.x, y: point.y - shift.y });
    Ok(are_vcl(program, [path].into_iter())?[0].then_some(start))
}

/// A text document has no text of its own, and lists only the paragraphs in view. The others are chained to those.
fn read_document(program: &mut Program, document: &str, node: &mut Node, max_characters: usize) -> io::Result<()> {
    let children = program.children(document)?;
    let calls = children.iter().map(|child| program.method(child, "Accessible", "GetRole")).collect::<Vec<_>>();
    let roles = program.bus.all(calls)?;
    let Some((mut first, _)) = children.into_iter().zip(roles).find(|(_, kind)| kind.get() == Some(role::PARAGRAPH))
    else {
        return Ok(());
    };
    let max_paragraphs = max_characters / PARAGRAPH_COST;
    let mut has_found_start = false;
    for _ in 0..max_paragraphs {
        match facts::related(program, &first, FLOWS_FROM)? {
            Some(earlier) => first = earlier,
            None => {
                has_found_start = true;
                break;
            }
        }
    }
    let mut paragraphs = Vec::<String>::new();
    let mut next = if has_found_start { Some(first) } else { None };
    while paragraphs.len() < max_paragraphs
        && let Some(paragraph) = next.take()
    {
        let text = program.bus.call(program.whole_text(&paragraph))?;
        paragraphs.push(text.get().unwrap_or_default());
        next = facts::related(program, &paragraph, FLOWS_TO)?;
    }
    node.value = Some(paragraphs.join("\n"));
    node.states.set(Truncated, !has_found_start || next.is_some());
    Ok(())
}

pub fn trust(Seen { node, .. }: &Seen, step: &Step) -> Trust {
    match step {
        // A sheet's cell would be selected along with its whole row.
        Step::Select if node.role == Role::Cell && node.is(Multiline) => Trust::Broken,
        _ => Trust::Works,
    }
}
