//! Walking a tree breadth first, so that hundreds of objects are asked about at once.

use std::collections::HashSet;
use std::io;
use std::ops::Range;
use std::time::Duration;

use rdp_agent_protocol::ui::{ElementState, Node, Role};

use super::bus::path_of;
use super::program::{Program, paths};
use super::toolkits::{self, Toolkit, java, libreoffice};
use super::{Handle, facts, tables};
use crate::ui::backend::{BRIEF_VALUE, HUGE_TABLE, MAX_DEPTH, Reach, Seen, WHOLE_VALUE, Walk};

/// How many objects are read between two looks at the budget.
const BATCH: usize = 512;
/// Of a huge list, so many items are read on either side of the one in the middle of its view.
const AROUND_THE_VIEW: i32 = 100;
const READ_PATIENCE: Duration = Duration::from_secs(5);

pub struct Item {
    pub handle: Handle,
    /// Absent until it has been read, and if it is left out.
    pub node: Option<Node>,
    pub depth: u32,
    pub children: Range<usize>,
}

pub fn walk(program: &mut Program, root: Option<&Handle>, reach: &Reach) -> io::Result<Walk> {
    let handle = match root {
        Some(root) => root.renewed(program)?,
        None => Some(Handle::at(&program.top)),
    };
    let Some(handle) = handle else { return Ok(Walk::default()) };
    program.bus.limit = Some(reach.limit.clone());
    let walk = walk_from(program, handle, reach);
    program.bus.limit = None;
    walk
}

fn walk_from(program: &mut Program, handle: Handle, reach: &Reach) -> io::Result<Walk> {
    let mut items = vec![Item { handle, node: None, depth: 0, children: 0..0 }];
    let mut done = 0;
    let mut known = HashSet::new();
    let mut kept = 0;
    while done < items.len() && (done == 0 || !reach.is_spent(kept)) {
        let room = reach.max_nodes.saturating_sub(kept);
        let end = items.len().min(done + room.clamp(1, BATCH));
        let children_of_each = visit(program, &mut items[done..end], reach, BRIEF_VALUE)?;
        for (at, children) in (done..).zip(children_of_each) {
            let start = items.len();
            let depth = items[at].depth + 1;
            let fresh = children.into_iter().filter(|child| depth < MAX_DEPTH && known.insert(child.clone()));
            items.extend(fresh.map(|handle| Item { handle, node: None, depth, children: 0..0 }));
            items[at].children = start..items.len();
            kept += usize::from(items[at].node.is_some());
        }
        done = end;
    }
    let is_cut = done < items.len() || reach.limit.is_reached();
    for at in (0..done).rev() {
        finish(&mut items, at, program.toolkit, reach);
    }
    Ok(Walk { elements: take_depth_first(&mut items, kept), is_cut })
}

/// Takes the elements out of the items, each before its children. An item without a node is left out with all in it.
fn take_depth_first(items: &mut [Item], capacity: usize) -> Vec<Seen> {
    let mut elements = Vec::with_capacity(capacity);
    let mut stack = vec![0_usize];
    while let Some(at) = stack.pop() {
        let Item { handle, node, depth, children } = &mut items[at];
        if let Some(node) = node.take() {
            elements.push(Seen { handle: std::mem::take(handle), node: Node { depth: *depth, ..node } });
            stack.extend(children.clone().rev());
        }
    }
    elements
}

pub fn read(program: &mut Program, handle: &Handle) -> io::Result<Option<Node>> {
    let reach = Reach::brief(READ_PATIENCE, BATCH);
    let mut item = [Item { handle: handle.clone(), node: None, depth: 0, children: 0..0 }];
    visit(program, &mut item, &reach, WHOLE_VALUE)?;
    let [Item { node, .. }] = item;
    let Some(node) = node else { return Ok(None) };
    // The states of these follow from their children, so those are read as well.
    if matches!(node.role, Role::Row | Role::ComboBox | Role::MenuItem) && !program.toolkit.is_a_browser() {
        let walked = walk(program, Some(handle), &reach)?;
        return Ok(walked.elements.into_iter().next().map(|seen| seen.node));
    }
    Ok(Some(node))
}

/// Reads the items, and returns each one's children.
fn visit(
    program: &mut Program,
    items: &mut [Item],
    reach: &Reach,
    max_characters: usize,
) -> io::Result<Vec<Vec<Handle>>> {
    let mut children = vec![Vec::new(); items.len()];
    let (rows, objects) = (0..items.len()).partition::<Vec<_>, _>(|at| items[*at].handle.as_row().is_some());
    let cells = tables::cells(program, &rows.iter().map(|at| &items[*at].handle).collect::<Vec<_>>())?;
    for (at, cells) in rows.into_iter().zip(cells) {
        items[at].node = (!cells.is_empty()).then(|| Node { role: Role::Row, ..Node::default() });
        children[at] = cells;
    }

    let mut parents = Vec::new();
    let facts = facts::basics(program, &objects.iter().map(|at| &items[*at].handle).collect::<Vec<_>>())?;
    for (at, facts) in objects.into_iter().zip(facts) {
        let is_wanted = |node: &Node| reach.hidden || items[at].depth == 0 || !node.is(ElementState::Hidden);
        let Some(mut facts) = facts.filter(|facts| is_wanted(&facts.node)) else { continue };
        let Item { handle, depth, .. } = &items[at];
        if program.toolkit == Toolkit::LibreOffice && libreoffice::is_duplicate(&facts.node, handle) {
            continue;
        }
        if matches!(facts.node.role, Role::Table | Role::Tree)
            && let Some(parts) = tables::parts(program, &handle.path, &mut facts.node, *depth, reach)?
        {
            children[at] = parts;
        } else if facts.child_count as usize > HUGE_TABLE
            && holds_items(&facts.node)
            && !reach.takes_every_row(facts.child_count as usize, *depth)
        {
            children[at] = items_in_view(program, handle, &mut facts.node, facts.child_count)?;
        } else if facts.is_a_closed_menu && !reach.hidden {
            facts.node.states.either(false, ElementState::Expanded, ElementState::Collapsed);
        } else if facts.child_count > 0 {
            parents.push(at);
        }
        items[at].node = Some(facts.node);
    }
    let calls = parents.iter().map(|at| program.method(&items[*at].handle.path, "Accessible", "GetChildren"));
    for (at, reply) in parents.iter().zip(program.bus.all(calls.collect::<Vec<_>>())?) {
        let role = items[*at].node.as_ref().map_or(Role::Custom, |node| node.role);
        let child = |(index, path): (usize, &String)| child_of(program, &items[*at].handle, role, index, path);
        children[*at] = paths(&reply).iter().enumerate().map(child).collect();
    }
    let objects = items.iter_mut().filter(|item| item.handle.as_row().is_none());
    let mut objects = objects.filter_map(|item| Some((&item.handle, item.node.as_mut()?))).collect::<Vec<_>>();
    facts::details(program, &mut objects, max_characters)?;
    toolkits::complete(program, &mut objects, max_characters)?;
    Ok(children)
}

fn child_of(program: &Program, parent: &Handle, parents_role: Role, index: usize, path: &str) -> Handle {
    let route = java::route(parent, parents_role, index).filter(|_| program.toolkit == Toolkit::Java);
    Handle { path: path.into(), row: parent.row.clone(), route }
}

fn holds_items(node: &Node) -> bool {
    matches!(node.role, Role::List | Role::Table | Role::Tree | Role::Menu)
}

/// Even asking for all the children of a huge list would have its program make every one.
fn items_in_view(program: &mut Program, list: &Handle, node: &mut Node, count: i32) -> io::Result<Vec<Handle>> {
    let mut middle = 0;
    if let Some(area) = node.area
        && let Some(item) = program.child_at(&list.path, area.center().into())?
    {
        middle = program.ask(&item, "Accessible", "GetIndexInParent")?.get::<i32>().unwrap_or(0);
    }
    let range = (middle - AROUND_THE_VIEW).max(0)..(middle + AROUND_THE_VIEW).min(count);
    node.omitted = (count as usize - range.len()) as u32;
    let calls = range.clone().map(|index| program.method(&list.path, "Accessible", "GetChildAtIndex").with(index));
    let replies = program.bus.all(calls.collect::<Vec<_>>())?;
    let paths = range.zip(replies).filter_map(|(index, reply)| Some((index, reply.get().and_then(path_of)?)));
    Ok(paths.map(|(index, path)| child_of(program, list, node.role, index as usize, &path)).collect())
}

/// Adds what follows from an item's children, which are finished already.
fn finish(items: &mut [Item], at: usize, toolkit: Toolkit, reach: &Reach) {
    let range = items[at].children.clone();
    let is_row = items[at].handle.as_row().is_some();
    let Some(mut node) = items[at].node.take() else { return };
    let depth = items[at].depth;
    toolkit.correct_children(&node, &mut items[range.clone()]);
    let children = || items[range.clone()].iter().filter_map(|child| child.node.as_ref());
    match node.role {
        Role::Row if is_row => tables::summarize(&mut node, children()),
        Role::ComboBox | Role::MenuItem if !range.is_empty() && !toolkit.is_a_browser() => {
            let is_open = children().any(|child| {
                matches!(child.role, Role::Menu | Role::MenuItem | Role::List)
                    && !child.is(ElementState::Hidden)
                    && !child.is(ElementState::Offscreen)
            });
            node.states.either(is_open, ElementState::Expanded, ElementState::Collapsed);
        }
        Role::Table | Role::Tree if !reach.takes_every_row(node.omitted as usize + range.len(), depth) => {
            let wanted = reach.wanted.as_ref().and_then(|wanted| wanted.row.as_ref());
            let may_be_left_out =
                |item: &&mut Item| item.handle.as_row().is_some() && item.handle.row.as_ref() != wanted;
            for row in items[range].iter_mut().filter(may_be_left_out) {
                if row.node.as_ref().is_some_and(|row| row.is(ElementState::Offscreen)) {
                    row.node = None;
                    node.omitted += 1;
                }
            }
        }
        _ => {}
    }
    items[at].node = Some(node);
}
