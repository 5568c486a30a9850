//! Walking a tree breadth first, so that hundreds of objects are asked about at once.

use std::collections::HashSet;
use std::io;
use std::time::{Duration, Instant};

use rdp_agent_protocol::ui::{ElementState, Node, Role};

use super::program::{Program, paths};
use super::{Handle, facts, tables};
use crate::ui::backend::{BRIEF_VALUE, MAX_DEPTH, Reach, SHORT_TABLE, Seen, WHOLE_VALUE, Walk};

/// How many objects are read between two looks at the budget.
const STRIDE: usize = 512;

pub struct Item {
    pub handle: Handle,
    /// Absent until it has been read, and if it is left out.
    pub node: Option<Node>,
    pub depth: u32,
    pub children: std::ops::Range<usize>,
}

pub fn walk(program: &mut Program, root: Option<&Handle>, reach: &Reach) -> io::Result<Walk> {
    let handle = root.cloned().unwrap_or_else(|| Handle::at(&program.top));
    let mut items = vec![Item { handle, node: None, depth: 0, children: 0..0 }];
    let mut done = 0;
    let mut known = HashSet::new();
    let mut kept = 0;
    while done < items.len() && (done == 0 || !reach.is_spent(kept)) {
        let end = items.len().min(done + STRIDE.min(reach.max_nodes.saturating_sub(kept).max(1)));
        for (at, children) in (done..).zip(visit(program, &mut items[done..end], reach, BRIEF_VALUE)?) {
            let start = items.len();
            let depth = items[at].depth + 1;
            let fresh = children.into_iter().filter(|child| depth < MAX_DEPTH && known.insert(child.clone()));
            items.extend(fresh.map(|handle| Item { handle, node: None, depth, children: 0..0 }));
            items[at].children = start..items.len();
            kept += usize::from(items[at].node.is_some());
        }
        done = end;
    }
    let is_cut = done < items.len();
    for at in (0..done).rev() {
        finish(&mut items, at, reach);
    }
    let mut elements = Vec::with_capacity(kept);
    let mut stack = vec![0];
    while let Some(at) = stack.pop() {
        let Item { handle, node, depth, children } = &mut items[at];
        if let Some(node) = node.take() {
            elements.push(Seen { handle: std::mem::take(handle), node: Node { depth: *depth, ..node } });
            stack.extend(children.clone().rev());
        }
    }
    Ok(Walk { elements, is_cut })
}

pub fn read(program: &mut Program, handle: &Handle) -> io::Result<Option<Node>> {
    let patience = Duration::from_secs(5);
    let reach = Reach { hidden: false, max_nodes: STRIDE, until: Instant::now() + patience, patience };
    let mut item = [Item { handle: handle.clone(), node: None, depth: 0, children: 0..0 }];
    visit(program, &mut item, &reach, WHOLE_VALUE)?;
    match item {
        // These are known only by what is in them.
        [Item { node: Some(Node { role: Role::Row | Role::ComboBox | Role::MenuItem, .. }), .. }] => {
            Ok(walk(program, Some(handle), &reach)?.elements.into_iter().next().map(|seen| seen.node))
        }
        [item] => Ok(item.node),
    }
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
        if matches!(facts.node.role, Role::Table | Role::Tree)
            && let Some(parts) = tables::parts(program, &items[at].handle, &mut facts.node, reach)?
        {
            children[at] = parts;
        } else if facts.child_count > 0 {
            parents.push(at);
        }
        items[at].node = Some(facts.node);
    }
    let calls = parents.iter().map(|at| program.method(&items[*at].handle.path, "Accessible", "GetChildren"));
    for (at, reply) in parents.iter().zip(program.bus.all(calls.collect::<Vec<_>>())?) {
        let row = &items[*at].handle.row;
        children[*at] = paths(&reply).iter().map(|path| Handle { row: row.clone(), ..Handle::at(path) }).collect();
    }
    let objects = items.iter_mut().filter(|item| item.handle.as_row().is_none());
    let mut objects = objects.filter_map(|item| Some((&item.handle, item.node.as_mut()?))).collect::<Vec<_>>();
    facts::details(program, &mut objects, max_characters).map(|()| children)
}

/// Adds what follows from an item's children, which are finished already.
fn finish(items: &mut [Item], at: usize, reach: &Reach) {
    let range = items[at].children.clone();
    let is_row = items[at].handle.as_row().is_some();
    let Some(mut node) = items[at].node.take() else { return };
    let children = || items[range.clone()].iter().filter_map(|child| child.node.as_ref());
    match node.role {
        Role::Row if is_row => tables::summarize(&mut node, children()),
        Role::ComboBox | Role::MenuItem if !range.is_empty() => {
            let is_open = children().any(|child| {
                matches!(child.role, Role::Menu | Role::MenuItem | Role::List)
                    && !child.is(ElementState::Hidden)
                    && !child.is(ElementState::Offscreen)
            });
            node.states.either(is_open, ElementState::Expanded, ElementState::Collapsed);
        }
        Role::Table | Role::Tree if !reach.hidden && node.omitted as usize + range.len() > SHORT_TABLE => {
            for row in items[range].iter_mut().filter(|item| item.handle.as_row().is_some()) {
                node.omitted += u32::from(row.node.take_if(|row| row.is(ElementState::Offscreen)).is_some());
            }
        }
        _ => {}
    }
    items[at].node = Some(node);
}
