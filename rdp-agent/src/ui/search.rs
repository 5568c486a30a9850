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
            let matches = Vec::from_iter((is_there && first.describes(tree.node(index))).then_some((0, index)));
            (vec![tree], None, matches)
        } else {
            let (mut trees, unreadable) = self.walk_all(windows, query.hidden);
            let all = trees.iter().enumerate().flat_map(|(at, tree)| tree.everything().map(move |index| (at, index)));
            let all = all.collect::<Vec<_>>();
            let mut matches = described(&trees, all.iter().copied(), first, query.hidden);
            matches.extend(self.addressed_cells(&mut trees, &all, first)?);
            (trees, unreadable, matches)
        };
        for part in rest {
            let mut scope = inside(&trees, &matches).collect::<Vec<_>>();
            let named = described(&trees, scope.iter().copied(), part, query.hidden);
            scope.extend(std::mem::replace(&mut matches, named));
            matches.extend(self.addressed_cells(&mut trees, &scope, part)?);
        }
        matches.retain(|(at, index)| {
            let center = trees[*at].node(*index).area.map(|area| area.center());
            query.region.is_none_or(|region| center.is_some_and(|center| region.contains(center)))
        });
        let missing_anchor = anchors::narrow(&trees, &self.ui.refs, &mut matches, query)?;
        drop_stand_ins(&trees, &mut matches);
        if let Some(index) = query.index {
            matches = Vec::from_iter(matches.get(index).copied());
        }
        Ok(Search { trees, matches, unreadable, missing_anchor })
    }

    pub fn all(&mut self, query: &Query) -> Result<Found> {
        let Search { trees, matches, unreadable, missing_anchor } = self.search(query)?;
        let cut = self.cut().filter(|_| !is_a_bare_ref(query) || matches.is_empty());
        if let Some(failure) = cut.cloned().or(unreadable.filter(|_| matches.is_empty())) {
            return Err(failure);
        }
        let nodes = matches.iter().map(|(at, index)| self.tell(&trees[*at], *index)).collect();
        let mut windows =
            matches.iter().map(|(at, _)| self.numbered(trees[*at].window.clone()).number).collect::<Vec<_>>();
        windows.dedup();
        self.gaps.retain(|gap| gap.kind == FailureKind::Unresponsive);
        Ok(Found { nodes, gaps: std::mem::take(&mut self.gaps), windows, missing_anchor })
    }

    pub fn one(&mut self, query: &Query) -> Result<FoundElement> {
        let Search { mut trees, matches, unreadable, .. } = self.search(query)?;
        match (&matches[..], self.cut()) {
            ([_, _, ..], _) => {
                let failure =
                    Failure::new(FailureKind::Ambiguous, format!("{} matches {} elements", query.label, matches.len()));
                Err(self.listing(failure, "candidates", &trees, &matches))
            }
            // What was not seen could be a second match.
            (_, Some(cut)) if !is_a_bare_ref(query) => Err(cut.clone()),
            ([(at, index)], _) => Ok(FoundElement { tree: trees.swap_remove(*at), index: *index }),
            ([], _) => Err(unreadable.unwrap_or_else(|| self.not_found(query, &trees))),
        }
    }

    /// The one match, with its whole value.
    pub fn whole(&mut self, query: &Query) -> Result<Node> {
        let spot = self.one(query)?;
        self.told_whole(&spot)
    }

    fn told_whole(&mut self, spot: &FoundElement) -> Result<Node> {
        let mut node = self.tell(&spot.tree, spot.index);
        if node.is(ElementState::Truncated)
            && let Some(whole) = self.reread(spot)?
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
        match tree.everything().rfind(|index| tree.node(*index).is(ElementState::Focused)) {
            Some(0) | None if let Some(cut) = self.cut() => Err(cut.clone()),
            index => self.told_whole(&FoundElement { tree, index: index.unwrap_or(0) }).map(Some),
        }
    }

    fn not_found(&mut self, query: &Query, trees: &[WindowTree]) -> Failure {
        let unseen = self.gaps.iter().take(3).map(|gap| format!("; {gap}")).collect::<String>();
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
        let wanted = fold(wanted.trim_matches('*')).to_lowercase();
        let is_close = |text: &String| {
            let text = fold(text).to_lowercase();
            text.contains(&wanted) || text.len() > 2 && wanted.contains(&text)
        };
        let close = trees.iter().enumerate().flat_map(|(at, tree)| {
            let is_close =
                move |index: &usize| [&tree.node(*index).name, &tree.node(*index).id].into_iter().any(is_close);
            tree.everything().filter(is_close).map(move |index| (at, index))
        });
        self.listing(absence, "nearest", trees, &close.collect::<Vec<_>>())
    }

    /// Adds the first few elements to a failure's details, where the client expects nodes.
    pub fn listing(&self, failure: Failure, name: &str, trees: &[WindowTree], places: &[Place]) -> Failure {
        with_nodes(failure, name, places.iter().map(|(at, index)| self.tell(&trees[*at], *index)))
    }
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

/// A field has its label's name, a row has that of its first cell, and a cell has that of its field. No such pair is
/// two things.
fn drop_stand_ins(trees: &[WindowTree], matches: &mut Vec<Place>) {
    // An open menu may be both a window and a part of its owner's, and a combo box lends its name to its parts.
    let mut known = HashSet::new();
    let mut compound = None::<Place>;
    matches.retain(|&(at, index)| {
        let tree = &trees[at];
        let own = trees[at].node(index);
        let is_a_part = compound.is_some_and(|outer| {
            outer.0 == at && tree.inside(outer.1).contains(&index) && tree.node(outer.1).name == own.name
        });
        compound = matches!(own.role, Role::ComboBox | Role::Spinner).then_some((at, index)).or(compound);
        !is_a_part && (tree.is_window(index) || known.insert((tree.window.pid, &tree.elements[index].handle)))
    });
    let node = |(at, index): &Place| trees[*at].node(*index);
    let operable = matches.iter().filter(|place| node(place).role.is_interactive() && !node(place).name.is_empty());
    let operable = operable.map(|place| (place.0, fold(&node(place).name))).collect::<HashSet<_>>();
    let rows = matches.iter().copied().filter(|place| node(place).role.is_row()).collect::<HashSet<_>>();
    let fields = matches.iter().copied().filter(|place| node(place).role.takes_text()).collect::<HashSet<_>>();
    matches.retain(|place @ (at, index)| match node(place) {
        Node { role: Role::Cell, name, .. } => {
            trees[*at]
                .row_of(*index)
                .is_none_or(|row| !rows.contains(&(*at, row)) || trees[*at].node(row).name != *name)
                && !trees[*at].inside(*index).any(|inner| fields.contains(&(*at, inner)))
        }
        Node { role, name, .. } => role.is_interactive() || !operable.contains(&(*at, fold(name))),
    });
}
