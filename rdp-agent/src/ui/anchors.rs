//! Narrowing matches by where they stand to another element of their window, or to a place that the client has found.

use rdp_agent_protocol::ui::{Anchor, Area, Name, Query};
use rdp_agent_protocol::{Failure, FailureKind, Result};
use rdp_types::anchor::{self, Relation};

use super::refs::Refs;
use super::search::{Place, all_places};
use super::tree::WindowTree;

/// The elements that show this text. A label and the field that it names, or a row and its cell, count once.
pub fn named(trees: &[WindowTree], text: &str) -> Vec<Place> {
    let name = Name::Exact(text.to_owned());
    let mut found = Vec::<Place>::new();
    for (at, tree) in trees.iter().enumerate() {
        let shows = |index: &usize| !tree.is_window(*index) && name.matches(tree.node(*index).text());
        for index in tree.everything().filter(shows) {
            found.pop_if(|(outer_at, outer)| *outer_at == at && tree.inside(*outer).contains(&index));
            found.push((at, index));
        }
    }
    found
}

/// Keeps the matches that are placed as the query asks, nearest first.
///
/// Returns an anchor's text if there were matches, but no element shows that text.
pub fn narrow(trees: &[WindowTree], refs: &Refs, matches: &mut Vec<Place>, query: &Query) -> Result<Option<String>> {
    for (relation, anchor) in &query.anchors {
        if matches.is_empty() {
            break;
        }
        let narrowing = Narrowing { trees, relation: *relation, max_distance: query.max_distance };
        match anchor {
            Anchor::Text(text) => {
                let mut anchors = named(trees, text);
                let is_anywhere = !anchors.is_empty();
                anchors.retain(|(at, _)| matches.iter().any(|place| place.0 == *at));
                match anchors[..] {
                    [] => {
                        matches.clear();
                        let missing_anchor = if is_anywhere { None } else { Some(text.clone()) };
                        return Ok(missing_anchor);
                    }
                    [only] => narrowing.by_element(matches, only),
                    _ => {
                        let message = format!("the anchor {text:?} matches {} elements", anchors.len());
                        return Err(Failure::new(FailureKind::Ambiguous, message).with("anchor", text.as_str()));
                    }
                }
            }
            Anchor::Place { bounds, number } => match number.and_then(|number| with_ref(trees, refs, number)) {
                Some(element) => narrowing.by_element(matches, element),
                None => narrowing.by_bounds(matches, *bounds),
            },
        }
    }
    Ok(None)
}

fn with_ref(trees: &[WindowTree], refs: &Refs, number: u64) -> Option<Place> {
    let identity = refs.entry(number)?.identity;
    all_places(trees).find(|&(at, index)| trees[at].entry(index).identity == identity && !trees[at].is_window(index))
}

struct Narrowing<'a> {
    trees: &'a [WindowTree],
    relation: Relation,
    max_distance: Option<u32>,
}

impl Narrowing<'_> {
    fn area(&self, (at, index): Place) -> Option<Area> {
        self.trees[at].node(index).area
    }

    fn by_element(&self, matches: &mut Vec<Place>, anchor: Place) {
        let (at, index) = anchor;
        let tree = &self.trees[at];
        matches.retain(|place| place.0 == at && place.1 != index);

        // In a table, the tree itself tells the rows apart.
        if self.relation != Relation::Below && tree.row_of(index).is_some() {
            let is_after = |place: &Place| self.relation == Relation::Near || place.1 > index;
            matches.retain(|place| tree.row_of(place.1) == tree.row_of(index) && is_after(place));
            // A row that is out of view may have no places to compare.
            let own = self.area(anchor);
            let has_own_place = |place: &Place| {
                self.area(*place).zip(own).is_some_and(|(area, own)| area.is_level_with(own) && !area.overlaps(own))
            };
            if self.max_distance.is_none() && !matches.iter().all(has_own_place) {
                return;
            }
        }
        match self.area(anchor) {
            Some(bounds) => self.by_bounds(matches, bounds),
            None => matches.clear(),
        }
    }

    fn by_bounds(&self, matches: &mut Vec<Place>, bounds: Area) {
        matches.retain(|place| self.area(*place).is_some());
        let has_match = |(at, _): &(usize, &WindowTree)| matches.iter().any(|place| place.0 == *at);
        let labels = self.trees.iter().enumerate().filter(has_match).flat_map(|(_, tree)| labels(tree));
        let labels = labels.collect::<Vec<_>>();
        let anchor =
            anchor::Anchor { relation: self.relation, bounds, max_distance: self.max_distance, labels: &labels };
        anchor.select(matches, |place| self.area(*place).unwrap_or_default());
    }
}

/// The boxes of what shows a text of its own. A container's name is not drawn all over its box.
fn labels(tree: &WindowTree) -> impl Iterator<Item = Area> {
    let is_label = |index: &usize| !tree.node(*index).name.is_empty() && tree.inside(*index).is_empty();
    tree.everything().filter(is_label).filter_map(|index| tree.node(index).area)
}
