//! From a query to the elements that it describes, and to exactly one of them.

use std::collections::HashSet;

use rdp_agent_protocol::ui::{Anchor, ElementState, Found, Name, Node, Part, Query, Role, fold};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use super::anchors;
use super::backend::Backend as _;
use super::look::{FoundElement, Look};
use super::tree::WindowTree;

const LISTED: usize = 10;
const LISTED_BYTES: usize = 100;
const LISTED_GAPS: usize = 3;
const NOT_SHOWN: &str = "what is not shown, as in a closed menu, on another tab or far down a table";

/// Indices of a tree, and of an element in it.
pub type Place = (usize, usize);

pub struct Search {
    pub trees: Vec<WindowTree>,
    pub matches: Vec<Place>,
    /// Why nothing at all could be seen.
    unreadable: Option<Failure>,
    missing_anchor: Option<String>,
}

impl Look<'_> {
    pub fn search(&mut self, query: &Query) -> Result<Search> {
        let (first, rest) = query.parts.split_first().ok_or_else(|| Failure::invalid("the selector is empty"))?;
        let windows = self.windows(&query.window)?;
        let (mut trees, unreadable, mut matches) = if let Some(number) = first.number {
            let FoundElement { tree, index } = self.revisit(number, query.hidden, !query.anchors.is_empty())?;
            let is_there = windows.iter().any(|window| window.is_the_same_as(&tree.window));
            let is_a_match = is_there && first.describes(tree.node(index));
            let matches = if is_a_match { vec![(0, index)] } else { Vec::new() };
            (vec![tree], None, matches)
        } else {
            let (mut trees, unreadable) = self.walk_all(windows, query.hidden);
            let all = all_places(&trees).collect::<Vec<_>>();
            let mut matches = described(&trees, all.iter().copied(), first, query.hidden);
            matches.extend(self.addressed_cells(&mut trees, &all, first)?);
            (trees, unreadable, matches)
        };
        for part in rest {
            let mut scope = inside(&trees, &matches).collect::<Vec<_>>();
            let named = described(&trees, scope.iter().copied(), part, query.hidden);
            // A table that the previous part matched is searched for cells too.
            scope.extend(matches);
            matches = named;
            matches.extend(self.addressed_cells(&mut trees, &scope, part)?);
        }
        if let Some(region) = query.region {
            matches.retain(|(at, index)| {
                let area = trees[*at].node(*index).area;
                area.is_some_and(|area| region.contains(area.center()))
            });
        }
        let missing_anchor = anchors::narrow(&trees, &self.ui.refs, &mut matches, query)?;
        drop_repeats(&trees, &mut matches);
        drop_stand_ins(&trees, &mut matches);
        if let Some(index) = query.index {
            matches = Vec::from_iter(matches.get(index).copied());
        }
        Ok(Search { trees, matches, unreadable, missing_anchor })
    }

    pub fn all(&mut self, query: &Query) -> Result<Found> {
        let Search { trees, matches, unreadable, missing_anchor } = self.search(query)?;
        if let Some(cut) = self.cut()
            && (!is_a_bare_ref(query) || matches.is_empty())
        {
            return Err(cut.clone());
        }
        if let Some(failure) = unreadable
            && matches.is_empty()
        {
            return Err(failure);
        }
        let nodes = matches.iter().map(|(at, index)| self.node_with_ref(&trees[*at], *index)).collect();
        let mut windows =
            matches.iter().map(|(at, _)| self.numbered(trees[*at].window.clone()).number).collect::<Vec<_>>();
        windows.dedup();
        self.gaps.retain(|gap| gap.kind == FailureKind::Unresponsive);
        Ok(Found { nodes, gaps: std::mem::take(&mut self.gaps), windows, missing_anchor })
    }

    pub fn one(&mut self, query: &Query) -> Result<FoundElement> {
        let Search { mut trees, matches, unreadable, .. } = self.search(query)?;
        if matches.len() > 1 {
            let message = format!("{} matches {} elements", query.label, matches.len());
            return Err(self.listing(Failure::new(FailureKind::Ambiguous, message), "candidates", &trees, &matches));
        }
        // What was not seen could be a second match.
        if let Some(cut) = self.cut()
            && !is_a_bare_ref(query)
        {
            return Err(cut.clone());
        }
        match matches.first() {
            Some(&(at, index)) => Ok(FoundElement { tree: trees.swap_remove(at), index }),
            None => Err(unreadable.unwrap_or_else(|| self.not_found(query, &trees))),
        }
    }

    /// The one match, with its whole value.
    pub fn whole(&mut self, query: &Query) -> Result<Node> {
        let element = self.one(query)?;
        self.with_whole_value(&element)
    }

    fn with_whole_value(&mut self, element: &FoundElement) -> Result<Node> {
        let mut node = self.node_with_ref(&element.tree, element.index);
        if node.is(ElementState::Truncated)
            && let Some(whole) = self.reread(element)?
        {
            node = Node { value: whole.value, states: whole.states, ..node };
        }
        Ok(node)
    }

    pub fn focused(&mut self) -> Result<Option<Node>> {
        let Some(window) = self.backend.windows()?.into_iter().find(|window| window.is_focused) else {
            return Ok(None);
        };
        let tree = self.walk(&window, None, false, self.max_nodes)?;
        // The window itself is element 0, and stands in if nothing inside it has the focus.
        let index = tree.everything().rfind(|index| tree.node(*index).is(ElementState::Focused)).unwrap_or(0);
        if index == 0
            && let Some(cut) = self.cut()
        {
            return Err(cut.clone());
        }
        self.with_whole_value(&FoundElement { tree, index }).map(Some)
    }

    fn not_found(&mut self, query: &Query, trees: &[WindowTree]) -> Failure {
        let unseen = self.gaps.iter().take(LISTED_GAPS).map(|gap| format!("; {gap}")).collect::<String>();
        let failure =
            |what: &str| Failure::new(FailureKind::ElementNotFound, format!("{} {what}{unseen}", query.label));
        if !std::mem::take(&mut self.explains) {
            return failure("matches no element");
        }
        for (_, anchor) in &query.anchors {
            if let Anchor::Text(text) = anchor
                && anchors::named(trees, text).is_empty()
            {
                let failure = failure(&format!("matches no element, because none is called {text:?}"));
                return failure.with("anchor", text.as_str());
            }
        }
        if let Ok(hidden) = self.search(&Query { hidden: true, ..query.clone() })
            && !hidden.matches.is_empty()
        {
            let failure = failure(&format!("matches only {NOT_SHOWN}"));
            return self.listing(failure, "nearest", &hidden.trees, &hidden.matches);
        }
        // That search has only a moment, and a slow program must not make the element seem not to exist.
        let absence = match self.cut() {
            Some(_) => failure(&format!("matches no element that is shown, but it may be among {NOT_SHOWN}")),
            None => failure("matches no element"),
        };
        let wanted = match query.parts.last() {
            Some(Part { name: Some(Name::Exact(text) | Name::Wildcard(text)), .. } | Part { id: Some(text), .. }) => {
                text
            }
            _ => return absence,
        };
        self.listing(absence, "nearest", trees, &similar_to(trees, wanted))
    }

    /// Adds the first few elements to a failure's details, where the client expects nodes.
    pub fn listing(&self, failure: Failure, name: &str, trees: &[WindowTree], places: &[Place]) -> Failure {
        with_nodes(failure, name, places.iter().map(|(at, index)| self.node_with_ref(&trees[*at], *index)))
    }
}

/// Every element of every tree.
pub fn all_places(trees: &[WindowTree]) -> impl Iterator<Item = Place> {
    trees.iter().enumerate().flat_map(|(at, tree)| tree.everything().map(move |index| (at, index)))
}

/// The elements whose name or id contains the wanted text, or is a part of it.
fn similar_to(trees: &[WindowTree], wanted: &str) -> Vec<Place> {
    let wanted = fold(wanted.trim_matches('*')).to_lowercase();
    let is_similar = |text: &str| {
        let text = fold(text).to_lowercase();
        text.contains(&wanted) || (text.len() > 2 && wanted.contains(&text))
    };
    let has_similar_text = |&(at, index): &Place| {
        let node = trees[at].node(index);
        is_similar(&node.name) || is_similar(&node.id)
    };
    all_places(trees).filter(has_similar_text).collect()
}

/// A ref means one element, so what was not seen cannot be a second match.
fn is_a_bare_ref(query: &Query) -> bool {
    matches!(&query.parts[..], [part] if part.number.is_some())
}

pub fn with_nodes(failure: Failure, name: &str, nodes: impl IntoIterator<Item = Node>) -> Failure {
    let mut nodes = nodes.into_iter().take(LISTED).collect::<Vec<_>>();
    for node in &mut nodes {
        node.cut(LISTED_BYTES, LISTED_BYTES);
    }
    failure.with(name, serde_json::to_value(nodes).unwrap_or_default())
}

fn described(trees: &[WindowTree], places: impl Iterator<Item = Place>, part: &Part, hidden: bool) -> Vec<Place> {
    let fits = |node: &Node| (hidden || !node.is(ElementState::Hidden)) && part.describes(node);
    places.filter(|(at, index)| fits(trees[*at].node(*index))).collect()
}

/// Each element once, however many of the containers it is in.
fn inside<'a>(trees: &'a [WindowTree], containers: &'a [Place]) -> impl Iterator<Item = Place> + 'a {
    let mut covered = (0, 0);
    containers.iter().flat_map(move |(at, index)| {
        let inside = trees[*at].inside(*index);
        let is_new = (*at, *index) >= covered;
        covered = covered.max((*at, inside.end));
        inside.filter(move |_| is_new).map(|index| (*at, index))
    })
}

/// An open menu may be both a window and a part of its owner's tree, and a combo box lends its name to its parts. Only
/// the first of such matches stays.
fn drop_repeats(trees: &[WindowTree], matches: &mut Vec<Place>) {
    let mut known = HashSet::new();
    let mut last_compound = None::<Place>;
    matches.retain(|&(at, index)| {
        let tree = &trees[at];
        let node = tree.node(index);
        let is_a_part = last_compound.is_some_and(|(outer_at, outer)| {
            outer_at == at && tree.inside(outer).contains(&index) && tree.node(outer).name == node.name
        });
        if matches!(node.role, Role::ComboBox | Role::Spinner) {
            last_compound = Some((at, index));
        }
        if is_a_part {
            return false;
        }
        tree.is_window(index) || known.insert((tree.window.pid, &tree.elements[index].handle))
    });
}

/// A field has its label's name, a row has that of its first cell, and a cell has that of its field. Each such pair
/// counts as one match, so the label or the cell is dropped.
fn drop_stand_ins(trees: &[WindowTree], matches: &mut Vec<Place>) {
    let mut control_names = HashSet::new();
    let mut rows = HashSet::new();
    let mut fields = HashSet::new();
    for &(at, index) in matches.iter() {
        let node = trees[at].node(index);
        if node.role.is_interactive() && !node.name.is_empty() {
            control_names.insert((at, fold(&node.name)));
        }
        if node.role.is_row() {
            rows.insert((at, index));
        }
        if node.role.takes_text() {
            fields.insert((at, index));
        }
    }
    matches.retain(|&(at, index)| {
        let tree = &trees[at];
        let node = tree.node(index);
        if node.role != Role::Cell {
            return node.role.is_interactive() || !control_names.contains(&(at, fold(&node.name)));
        }
        let is_its_namesake = |row: usize| rows.contains(&(at, row)) && tree.node(row).name == node.name;
        if tree.row_of(index).is_some_and(is_its_namesake) {
            return false;
        }
        let holds_a_matched_field = tree.inside(index).any(|inner| fields.contains(&(at, inner)));
        !holds_a_matched_field
    });
}
