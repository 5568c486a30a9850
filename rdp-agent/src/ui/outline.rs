//! Snapshots: which elements of a walk are worth telling.

use rdp_agent_protocol::Result;
use rdp_agent_protocol::ui::{ElementState, Found, Node, Outline, Query, Role};

use super::look::{FoundElement, Look};
use super::tree::WindowTree;

const SKELETON_DEPTH: u32 = 2;

impl Look<'_> {
    pub fn snapshot(&mut self, query: &Query, outline: Outline) -> Result<Found> {
        // A filter can leave few of many, so only an unfiltered walk stops at the number that is wanted.
        let is_filtered = outline.interactive || outline.compact || outline.skeleton || outline.depth.is_some();
        if query.parts.is_empty() && !is_filtered {
            self.max_nodes = outline.max_nodes;
        }
        let mut windows = self.windows(&query.window)?;
        // `~*Notepad*` means the window, though its title bar and its taskbar button have that name too.
        let is_for_windows = match &query.parts[..] {
            [] => true,
            [part] if part.number.is_none() && query.index.is_none() => {
                windows.retain(|window| part.describes(&window.node()));
                !windows.is_empty()
            }
            _ => false,
        };
        let roots = match is_for_windows {
            true => {
                self.walk_all(windows, query.hidden).0.into_iter().map(|tree| FoundElement { tree, index: 0 }).collect()
            }
            false => vec![self.one(query)?],
        };
        let mut nodes = Vec::new();
        for FoundElement { tree, index } in &roots {
            for (index, depth, omitted) in outlined(tree, *index, outline) {
                if nodes.len() == outline.max_nodes {
                    self.max_nodes = outline.max_nodes;
                    self.note_cut();
                    break;
                }
                nodes.push(Node { depth, omitted, ..self.tell(tree, index) });
            }
        }
        Ok(Found { nodes, gaps: std::mem::take(&mut self.gaps), windows: Vec::new(), missing_anchor: None })
    }
}

/// The elements that are kept, each with its depth among those, and how many are left out below it.
pub fn outlined(tree: &WindowTree, root: usize, outline: Outline) -> Vec<(usize, u32, u32)> {
    let max_depth = outline.depth.or(outline.skeleton.then_some(SKELETON_DEPTH)).unwrap_or(u32::MAX);
    let mut kept = vec![(root, 0, tree.node(root).omitted)];
    let mut ancestors = vec![0];
    for index in tree.inside(root) {
        while ancestors.pop_if(|at| !tree.inside(kept[*at].0).contains(&index)).is_some() {}
        let Some(&parent) = ancestors.last() else { break };
        if !is_wanted(tree, index, tree.node(kept[parent].0), outline) {
            continue;
        }
        if ancestors.len() as u32 > max_depth
            || outline.skeleton && holds_items(tree.node(kept[parent].0)) && parent > 0
        {
            kept[parent].2 += 1;
        } else {
            kept.push((index, ancestors.len() as u32, tree.node(index).omitted));
            ancestors.push(kept.len() - 1);
        }
    }
    kept
}

fn holds_items(node: &Node) -> bool {
    matches!(node.role, Role::List | Role::Table | Role::Tree | Role::MenuBar | Role::ToolBar)
}

fn is_wanted(tree: &WindowTree, index: usize, parent: &Node, outline: Outline) -> bool {
    let node = tree.node(index);
    let is_a_landmark = !tree.inside(index).is_empty() && (holds_items(node) || !node.name.is_empty());
    let says_something = !node.text().trim().is_empty() && node.name != parent.name && node.role != Role::ScrollBar;
    match node.role.is_interactive() || node.is(ElementState::Focused) {
        true => true,
        false if outline.skeleton && is_a_landmark => true,
        false if outline.interactive => false,
        false => says_something || !(outline.compact || outline.skeleton),
    }
}
