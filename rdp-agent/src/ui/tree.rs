//! One walk through a window, with the structure that the flat list implies.

use std::hash::{DefaultHasher, Hash, Hasher as _};
use std::ops::Range;

use rdp_agent_protocol::ui::{ElementState, Node, Role, Window};

use super::backend::{BRIEF_VALUE, Seen};
use super::refs::{Entry, Identity};

pub struct WindowTree {
    pub window: Window,
    pub elements: Vec<Seen>,
    /// The walk began at the window, which is then the first element.
    is_whole: bool,
    /// For each element, the index just past its last descendant.
    ends: Vec<usize>,
    /// The row that each is, or is in.
    rows: Vec<Option<usize>>,
    /// For a row, a digest of its texts.
    row_texts: Vec<u64>,
}

impl WindowTree {
    pub fn new(window: Window, mut elements: Vec<Seen>, is_whole: bool) -> Self {
        if is_whole {
            elements.resize_with(elements.len().max(1), Seen::default);
            elements[0].node = Node { id: std::mem::take(&mut elements[0].node.id), ..window.node() };
        }
        let count = elements.len();
        let mut ends = vec![count; count];
        let mut rows = vec![None; count];
        let mut row_texts = vec![0; count];
        // The index and the depth of each ancestor of the current element.
        let mut open = Vec::<(usize, u32)>::new();
        for (index, Seen { node, .. }) in elements.iter_mut().enumerate() {
            if node.is(ElementState::Password) {
                node.value = None;
            }
            node.cut(BRIEF_VALUE, BRIEF_VALUE);
            while let Some((ended, _)) = open.pop_if(|(_, depth)| *depth >= node.depth) {
                ends[ended] = index;
            }
            rows[index] = if node.role.is_row() { Some(index) } else { open.last().and_then(|(at, _)| rows[*at]) };
            open.push((index, node.depth));
            let shows_text = !node.is(ElementState::Hidden) && !node.text().is_empty();
            if shows_text && let Some(row) = rows[index] {
                // Some grids name a cell after its place, and have what it shows as its value.
                row_texts[row] = digest((row_texts[row], &node.name, &node.value));
            }
        }
        Self { window, elements, is_whole, ends, rows, row_texts }
    }

    pub fn node(&self, index: usize) -> &Node {
        &self.elements[index].node
    }

    pub fn everything(&self) -> Range<usize> {
        0..self.elements.len()
    }

    pub fn inside(&self, index: usize) -> Range<usize> {
        index + 1..self.ends[index]
    }

    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let inside = self.inside(index);
        std::iter::successors(Some(inside.start), |child| self.ends.get(*child).copied())
            .take_while(move |child| *child < inside.end)
    }

    /// The innermost first.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        (0..index).rev().filter(move |outer| self.inside(*outer).contains(&index))
    }

    pub fn row_of(&self, index: usize) -> Option<usize> {
        self.rows[index]
    }

    pub fn is_window(&self, index: usize) -> bool {
        self.is_whole && index == 0
    }

    pub fn entry(&self, index: usize) -> Entry {
        let Seen { handle, node } = &self.elements[index];
        let row = self.rows[index];
        let mut identity = Identity::of(&self.window);
        let mut start = None;
        if !self.is_window(index) {
            // These are named after what they display, so a new name does not make them another element.
            let is_a_display = matches!(node.role, Role::Text | Role::StatusBar | Role::ProgressBar | Role::TitleBar);
            let name = if is_a_display { "" } else { &node.name };
            let row_text = row.map(|row| self.row_texts[row]);
            identity.element = Some((handle.clone(), digest((node.role, name, row_text))));
            start = Some(self.elements[row.unwrap_or(index)].handle.clone());
        }
        Entry { identity, start, was_hidden: node.is(ElementState::Hidden) }
    }
}

fn digest(facts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    facts.hash(&mut hasher);
    hasher.finish()
}
