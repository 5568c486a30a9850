//! Telling from the screen's recent changes whether a match keeps moving, or may move at the moment of a click.

use std::time::Duration;

use parking_lot::Mutex;
use rdp_core::Change;
use tokio::time::Instant;

use super::Finder;
use super::finder::Look;
use crate::Rect;
use crate::session::Part;

/// Changes that are further apart than this are separate events, and not the stages of one repaint.
const BETWEEN_EVENTS: Duration = Duration::from_millis(60);
/// A place that has changed by itself this many times counts as unstable.
const UNSTABLE_EVENTS: usize = 3;
/// A click there is put off only if those events were this close together. Slower ones leave time for a click.
const UNSTABLE_WITHIN: Duration = Duration::from_millis(1200);
const SHORTEST_REST: Duration = Duration::from_millis(400);
/// A row of a list that sorts itself can stay by chance while its neighbours move. They are looked for this many times
/// its height away.
const NEIGHBOURHOOD: u32 = 8;
/// How long a place stays under suspicion after a match there has moved at a click.
const MOVE_REMEMBERED_FOR: Duration = Duration::from_secs(60);

/// Why a match may move at the moment of a click.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unrest {
    /// It has moved before, or its own place keeps changing.
    Moving,
    /// Its neighbourhood has changed by itself more than once in the last few seconds, or has moved at a click.
    Repeated,
    /// Its neighbourhood has just changed by itself. A list may have begun to sort itself, or a window has opened.
    Once,
}

impl Unrest {
    /// The unrest of the match that `look` found at `place`, if there is any.
    pub fn of(finder: &Finder, look: &Look, place: Rect) -> Option<Self> {
        if spontaneous_events(&changes_in(finder, look)).len() >= UNSTABLE_EVENTS {
            return Some(Self::Moving);
        }
        if finder.context().backend.last_move().was_near(place) {
            return Some(Self::Repeated);
        }
        match &spontaneous_events(&changes_around(finder, place))[..] {
            [] => None,
            [only] => (only.end.elapsed() <= UNSTABLE_WITHIN).then_some(Self::Once),
            _ => Some(Self::Repeated),
        }
    }
}

/// Where and when a session's click last met a move.
///
/// The screen's history cannot show that. It takes a change just after a click for the reaction, and a script that
/// retries at once can fall into step with a list, so that every move comes just after a click.
#[derive(Default)]
pub(crate) struct LastMove(Mutex<Option<(Rect, Instant)>>);

impl Part for LastMove {}

impl LastMove {
    pub(super) fn note(&self, place: Rect) {
        *self.0.lock() = Some((neighbourhood(place), Instant::now()));
    }

    fn was_near(&self, place: Rect) -> bool {
        self.0.lock().is_some_and(|(area, at)| area.contains(place.center()) && at.elapsed() <= MOVE_REMEMBERED_FOR)
    }
}

/// When a match that keeps changing, and its neighbours, will have rested. `None` if it does not keep changing.
pub(super) fn rested_at(finder: &Finder, look: &Look, place: Rect) -> Option<Instant> {
    let own_rest = stable_at(&spontaneous_events(&changes_in(finder, look)))?;
    let neighbours_rest = stable_at(&spontaneous_events(&changes_around(finder, place)));
    Some(neighbours_rest.map_or(own_rest, |rest| rest.max(own_rest)))
}

/// The recent changes of the pixels that a look's matches were recognised by, oldest first.
pub(super) fn changes_in(finder: &Finder, look: &Look) -> Vec<Change> {
    let backend = &finder.context().backend;
    let mut changes = look.evidence().flat_map(|place| backend.recent_changes(place)).collect::<Vec<_>>();
    changes.sort_by_key(|change| change.seq);
    changes
}

pub(super) fn neighbourhood(place: Rect) -> Rect {
    place.grown(NEIGHBOURHOOD * place.height)
}

fn changes_around(finder: &Finder, place: Rect) -> Vec<Change> {
    finder.context().backend.recent_changes(neighbourhood(place))
}

/// A run of changes that follow each other closely, such as the stages of one repaint.
struct Event {
    start: Instant,
    end: Instant,
    is_reaction: bool,
}

/// The events that our own input did not cause. Each input explains one event at most, or a script that keeps clicking
/// would never see that the screen also changes by itself.
fn spontaneous_events(changes: &[Change]) -> Vec<Event> {
    let mut events = Vec::<Event>::new();
    let mut previous_input_at = None;
    for change in changes {
        let is_reaction = change.input_at.is_some() && change.input_at != previous_input_at;
        previous_input_at = change.input_at;
        match events.last_mut() {
            Some(event) if change.at - event.end < BETWEEN_EVENTS => event.end = change.at,
            _ => events.push(Event { start: change.at, end: change.at, is_reaction }),
        }
    }
    events.retain(|event| !event.is_reaction);
    events
}

/// When a place that keeps changing will have been still for clearly longer than between its changes. `None` if it
/// does not keep changing.
fn stable_at(events: &[Event]) -> Option<Instant> {
    let [first, .., last] = events.last_chunk::<UNSTABLE_EVENTS>()?;
    let span = last.start - first.end;
    (span <= UNSTABLE_WITHIN).then(|| last.end + span.max(SHORTEST_REST))
}
