//! Aiming the mouse from the pixels: only at a match that stays where it is, with an error if it moved after all.

use std::time::Duration;

use rdp_agent_protocol::ui::ElementAction;
use rdp_core::Change;
use tokio::time::Instant;

use super::finder::Look;
use super::{Attempt, Finder, Pending};
use crate::found::{Target, with_candidates};
use crate::{Deadline, Delivery, Error, ErrorCode, Rect, Result};

/// Input that is sent just before the deadline still has this long for the server to confirm it.
pub(super) const INPUT_GRACE: Duration = Duration::from_secs(3);
/// The screen must be still for this long, since a window that is being drawn may be about to get a second match.
const QUIET: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(300);
const MAX_CHECKS: usize = 3;
/// Antialiasing reaches this far beyond a box.
const MARGIN: u32 = 2;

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
/// How long a busy program takes to begin drawing a change that it made just before it received the click.
const DRAWING_DELAY: Duration = Duration::from_millis(300);
/// How long it then takes to finish.
const DRAWING_TIME: Duration = Duration::from_millis(100);

/// One call's attempts to use the mouse on a match.
#[derive(Default)]
pub(super) struct Pointing {
    /// Whether the match was seen to leave its place.
    has_moved: bool,
}

impl Pointing {
    /// `destination_pixels` are the pixels that a drag's destination was recognised by.
    pub async fn attempt(
        &mut self,
        finder: &Finder,
        (target, look): (Target, Look),
        action: &ElementAction,
        destination_pixels: &[Rect],
    ) -> Result<Attempt<Target>> {
        let context = finder.context();
        let backend = &context.backend;
        if let Some(own_rest) = stable_at(&spontaneous_events(&changes_in(finder, &look))) {
            let neighbours_rest = stable_at(&spontaneous_events(&changes_around(finder, &target)));
            let moment = neighbours_rest.map_or(own_rest, |rest| rest.max(own_rest));
            if moment > Instant::now() {
                return Ok(Attempt::NotYet(kept_changing(finder, target).retry_at(moment)));
            }
        }

        // Other callers' gestures may change the screen, so they end before the last check begins.
        let mut mouse = backend.take_mouse(context.deadline()).await?;
        let first_seq = look.frame().seq();
        let Some((confirmed, look)) = confirm(finder, &target, look).await? else {
            self.has_moved = true;
            return Ok(Attempt::NotYet(kept_changing(finder, target)));
        };
        for place in destination_pixels {
            if backend.has_changed(first_seq, place.grown(MARGIN))? {
                return Ok(Attempt::NotYet(kept_changing(finder, target)));
            }
        }

        let mut point = bounds(&confirmed).center();
        let mut grace = INPUT_GRACE;
        match action {
            ElementAction::ClickBeside { offset, .. } => point = point.moved_by(*offset),
            ElementAction::Drag { seconds, .. } => grace += Duration::from_secs_f64(*seconds),
            _ => {}
        }
        let unrest = self.unrest(finder, &confirmed, &look);
        let sent_at = Instant::now();
        mouse.perform(action, point, context.deadline().at_least(grace)).await?;

        // A drag moves its target on purpose, and hovering over the wrong thing does no harm.
        let is_click = matches!(action, ElementAction::Click(_) | ElementAction::ClickBeside { .. });
        let changed_in_transit =
            *action != ElementAction::Hover && changed_before_input_arrived(finder, &look, sent_at);
        let may_have_hit_another = match unrest {
            Some(unrest) if is_click && !changed_in_transit => has_just_moved(finder, &confirmed, &look, unrest).await,
            _ => changed_in_transit,
        };
        if may_have_hit_another {
            return Err(may_have_missed(finder, confirmed));
        }
        Ok(Attempt::Done(confirmed))
    }

    fn unrest(&self, finder: &Finder, target: &Target, look: &Look) -> Option<Unrest> {
        if self.has_moved || spontaneous_events(&changes_in(finder, look)).len() >= UNSTABLE_EVENTS {
            return Some(Unrest::Known);
        }
        let newest = spontaneous_events(&changes_around(finder, target)).pop()?;
        (newest.end.elapsed() <= UNSTABLE_WITHIN).then_some(Unrest::Possible)
    }
}

fn bounds(target: &Target) -> Rect {
    target.bounds.unwrap_or_default()
}

fn is_same_place(a: &Target, b: &Target) -> bool {
    bounds(a).contains(bounds(b).center()) && bounds(b).contains(bounds(a).center())
}

/// Whether both stand in one column or one row, as the entries of a list do.
fn is_in_line(a: &Target, b: &Target) -> bool {
    bounds(a).x.abs_diff(bounds(b).x) <= MARGIN || bounds(a).y.abs_diff(bounds(b).y) <= MARGIN
}

fn kept_changing(finder: &Finder, target: Target) -> Pending {
    let message = format!("{} kept changing before it could be clicked", finder.describe());
    let error = Error::new(ErrorCode::TargetChanged, message).with_hint("Wait until the screen is stable first");
    Pending::new("found, but its place keeps changing".to_owned(), with_candidates(error, &[target]))
}

fn may_have_missed(finder: &Finder, target: Target) -> Error {
    let message =
        format!("{} changed while the input was on its way, which may have hit something else", finder.describe());
    let error = Error::new(ErrorCode::TargetChanged, message).with_hint("Look at the program before you try again");
    with_candidates(error, &[target]).with_delivery(Delivery::Uncertain)
}

/// The recent changes of the pixels that a look's matches were recognised by, oldest first.
fn changes_in(finder: &Finder, look: &Look) -> Vec<Change> {
    let backend = &finder.context().backend;
    let mut changes = look.evidence().flat_map(|place| backend.recent_changes(place)).collect::<Vec<_>>();
    changes.sort_by_key(|change| change.seq);
    changes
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

fn changes_around(finder: &Finder, target: &Target) -> Vec<Change> {
    let place = bounds(target);
    finder.context().backend.recent_changes(place.grown(NEIGHBOURHOOD * place.height))
}

/// Why a match may move at the moment of a click.
#[derive(Clone, Copy, PartialEq)]
enum Unrest {
    /// It has moved before, or its place keeps changing.
    Known,
    /// Its neighbourhood has just changed by itself. A list may have begun to sort itself, or a window has opened.
    Possible,
}

/// When a place that keeps changing will have been still for clearly longer than between its changes. `None` if it
/// does not keep changing.
fn stable_at(events: &[Event]) -> Option<Instant> {
    let [first, .., last] = events.last_chunk::<UNSTABLE_EVENTS>()?;
    let span = last.start - first.end;
    (span <= UNSTABLE_WITHIN).then(|| last.end + span.max(SHORTEST_REST))
}

/// The match as it is now, if it is still the only one, in the same place, and has not changed since it was read.
async fn confirm(finder: &Finder, target: &Target, mut look: Look) -> Result<Option<(Target, Look)>> {
    let backend = &finder.context().backend;
    let mut target = target.clone();
    let mut has_looked_again = false;
    for _ in 0..MAX_CHECKS {
        let quiet_left = QUIET.saturating_sub(backend.frame()?.age());
        if !quiet_left.is_zero() {
            backend.let_drawing_pause(quiet_left, look.scope.region, Deadline::after(LONGEST_PAUSE)).await;
        }
        let seq = look.frame().seq();
        let mut has_changed = false;
        for place in look.evidence() {
            has_changed |= backend.has_changed(seq, place.grown(MARGIN))?;
        }
        // A change anywhere could be a second match. If a second look finds none, it is taken for an animation.
        let may_have_second_match = !has_looked_again && backend.has_changed(seq, look.frame().bounds())?;
        if !has_changed && !may_have_second_match {
            return Ok(Some((target, look)));
        }

        look = finder.look().await?;
        has_looked_again = true;
        match finder.choose(&look).await? {
            Some(now) if now.found_by == target.found_by && is_same_place(&now, &target) => target = now,
            _ => return Ok(None),
        }
    }
    Ok(None)
}

/// Whether the match changed in a picture that left the server before the input can have reached it.
fn changed_before_input_arrived(finder: &Finder, look: &Look, sent_at: Instant) -> bool {
    let reaction_at = sent_at + finder.context().backend.quickest_reaction();
    changes_in(finder, look).iter().any(|change| change.seq > look.frame().seq() && change.at < reaction_at)
}

/// Whether a match that may be moving has left its place just around the click. That could be the program's
/// reaction, but it cannot be told apart from a change that came before the click.
async fn has_just_moved(finder: &Finder, target: &Target, before: &Look, unrest: Unrest) -> bool {
    let backend = &finder.context().backend;
    let since = before.frame().seq();
    let place = bounds(target);
    let has_changed = backend.wait_for_change(since, Some(place), Deadline::after(DRAWING_DELAY)).await;
    let first_frame = backend.frame().ok().filter(|_| has_changed.unwrap_or(false));
    tokio::time::sleep(DRAWING_TIME).await;
    backend.catch_up(Deadline::after(INPUT_GRACE)).await;
    if first_frame.is_none() && !backend.has_changed(since, place).unwrap_or(false) {
        return false;
    }

    let is_in_place = |look: &Look| finder.picked(look).iter().any(|found| is_same_place(found, target));
    let Ok(now) = finder.look().await else { return false };
    if !is_in_place(&now) {
        // If it is nowhere, the click has closed it. The next dialog's button of the same name is seldom in line with it.
        return finder.picked(&now).iter().any(|found| unrest == Unrest::Known || is_in_line(found, target));
    }
    // It may have left and come back.
    match first_frame.filter(|frame| frame.seq() != now.frame().seq()) {
        Some(frame) => finder.look_at(frame).await.is_ok_and(|first| !is_in_place(&first)),
        None => false,
    }
}
