//! Snapshots: which elements of a walk are sent to the client.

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
        let roots = if is_for_windows {
            let (trees, _) = self.walk_all(windows, query.hidden);
            trees.into_iter().map(|tree| FoundElement { tree, index: 0 }).collect()
        } else {
            vec![self.one(query)?]
        };
        let mut nodes = Vec::new();
        for FoundElement { tree, index } in &roots {
            for KeptElement { index, depth, omitted } in outlined(tree, *index, outline) {
                if nodes.len() == outline.max_nodes {
                    self.max_nodes = outline.max_nodes;
                    self.note_cut();
                    break;
                }
                nodes.push(Node { depth, omitted, ..self.node_with_ref(tree, index) });
            }
        }
        Ok(Found { nodes, gaps: std::mem::take(&mut self.gaps), windows: Vec::new(), missing_anchor: None })
    }
}

pub struct KeptElement {
    pub index: usize,
    /// Its depth among the elements that are kept.
    pub depth: u32,
    /// How many elements below it are left out.
    pub omitted: u32,
}

/// The elements that the outline keeps, parents before their children.
pub fn outlined(tree: &WindowTree, root: usize, outline: Outline) -> Vec<KeptElement> {
    let default_depth = if outline.skeleton { SKELETON_DEPTH } else { u32::MAX };
    let max_depth = outline.depth.unwrap_or(default_depth);
    let mut kept = vec![KeptElement { index: root, depth: 0, omitted: tree.node(root).omitted }];
    // These are positions in `kept`, outermost first.
    let mut ancestors = vec![0_usize];
    for index in tree.inside(root) {
        while let Some(&last) = ancestors.last()
            && !tree.inside(kept[last].index).contains(&index)
        {
            ancestors.pop();
        }
        let Some(&parent) = ancestors.last() else { break };
        let parent_node = tree.node(kept[parent].index);
        if !is_wanted(tree, index, parent_node, outline) {
            continue;
        }
        let depth = ancestors.len() as u32;
        let is_a_skipped_item = outline.skeleton && holds_items(parent_node) && parent > 0;
        if depth > max_depth || is_a_skipped_item {
            kept[parent].omitted += 1;
        } else {
            kept.push(KeptElement { index, depth, omitted: tree.node(index).omitted });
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
    if node.role.is_interactive() || node.is(ElementState::Focused) {
        return true;
    }
    if outline.skeleton && is_a_landmark {
        return true;
    }
    if outline.interactive {
        return false;
    }
    says_something || !(outline.compact || outline.skeleton)
}
