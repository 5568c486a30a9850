//! Aiming the mouse from the pixels: only at a match that stays where it is, and owning up if it moved after all.

use std::time::Duration;

use rdp_agent_protocol::ui::ElementAction;
use rdp_core::Change;
use tokio::time::Instant;

use super::finder::Look;
use super::{Attempt, Finder, Pending};
use crate::found::{Target, with_candidates};
use crate::{Deadline, Delivery, Error, ErrorCode, Rect, Result};

/// Input that is sent as the deadline falls still has this long for the server's receipt.
pub(super) const INPUT_GRACE: Duration = Duration::from_secs(3);
/// A window that is still being drawn may be about to get a second match.
const QUIET: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(300);
const MAX_CHECKS: usize = 3;
/// Antialiasing reaches this far beyond a box.
const MARGIN: u32 = 2;

/// Changes that are further apart than this are separate events, and not the stages of one repaint.
const BETWEEN_EVENTS: Duration = Duration::from_millis(60);
/// A place that has changed by itself this often keeps changing.
const RESTLESS_EVENTS: usize = 3;
/// It is refused only if those events were this close together. Slower ones leave time for a click.
const RESTLESS_WITHIN: Duration = Duration::from_millis(1200);
const SHORTEST_REST: Duration = Duration::from_millis(400);
/// How long a program takes to draw a change that it made just before it had the click.
const DRAWING_DELAY: Duration = Duration::from_millis(100);

/// One call's attempts to use the mouse on a match.
#[derive(Default)]
pub(super) struct Pointing {
    /// Whether the match was seen to leave its place.
    has_moved: bool,
}

impl Pointing {
    /// `also` are the pixels that a drag's destination was recognised by.
    pub async fn attempt(
        &mut self,
        finder: &Finder,
        (target, look): (Target, Look),
        action: &ElementAction,
        also: &[Rect],
    ) -> Result<Attempt<Target>> {
        let context = finder.context();
        let backend = &context.backend;
        let events = own_events(&changes_in(finder, &look));
        if let Some(rested_at) = rested_at(&events).filter(|moment| *moment > Instant::now()) {
            return Ok(Attempt::NotYet(kept_changing(finder, target).retry_at(rested_at)));
        }

        // Other callers' gestures may change the screen, so they end before the last check begins.
        let mut mouse = backend.take_mouse(context.deadline()).await?;
        let first_seq = look.frame().seq();
        let Some((confirmed, look)) = confirm(finder, &target, look).await? else {
            self.has_moved = true;
            return Ok(Attempt::NotYet(kept_changing(finder, target)));
        };
        for place in also {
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
        let is_restless = self.has_moved || own_events(&changes_in(finder, &look)).len() >= RESTLESS_EVENTS;
        let sent_at = Instant::now();
        mouse.perform(action, point, context.deadline().at_least(grace)).await?;

        // A drag moves its target on purpose, and nothing comes of hovering over the wrong thing.
        let is_click = matches!(action, ElementAction::Click(_) | ElementAction::ClickBeside { .. });
        let is_crossed = *action != ElementAction::Hover && was_on_the_wire(finder, &look, sent_at);
        if is_crossed || (is_click && is_restless && has_just_moved(finder, &confirmed, &look).await) {
            let message = format!(
                "{} changed while the input was on its way, which may have hit something else",
                finder.describe()
            );
            let error =
                Error::new(ErrorCode::TargetChanged, message).with_hint("Look at the program before you try again");
            return Err(with_candidates(error, &[confirmed]).with_delivery(Delivery::Uncertain));
        }
        Ok(Attempt::Done(confirmed))
    }
}

fn bounds(target: &Target) -> Rect {
    target.bounds.unwrap_or_default()
}

fn is_same_place(a: &Target, b: &Target) -> bool {
    bounds(a).contains(bounds(b).center()) && bounds(b).contains(bounds(a).center())
}

fn kept_changing(finder: &Finder, target: Target) -> Pending {
    let message = format!("{} kept changing before it could be clicked", finder.describe());
    let error = Error::new(ErrorCode::TargetChanged, message).with_hint("Wait until the screen is stable first");
    Pending::new("found, but its place keeps changing".to_owned(), with_candidates(error, &[target]))
}

/// The recent changes of the pixels that a look rests on, oldest first.
fn changes_in(finder: &Finder, look: &Look) -> Vec<Change> {
    let backend = &finder.context().backend;
    let mut changes = look.evidence().flat_map(|place| backend.recent_changes(place)).collect::<Vec<_>>();
    changes.sort_by_key(|change| change.seq);
    changes
}

/// The first and last moment of each event that our own input did not cause.
fn own_events(changes: &[Change]) -> Vec<(Instant, Instant)> {
    let mut events = Vec::<(Instant, Instant)>::new();
    for change in changes.iter().filter(|change| !change.follows_input) {
        match events.last_mut() {
            Some((_, end)) if change.at - *end < BETWEEN_EVENTS => *end = change.at,
            _ => events.push((change.at, change.at)),
        }
    }
    events
}

/// If a place keeps changing: when it will have been still for clearly longer than between its changes.
fn rested_at(events: &[(Instant, Instant)]) -> Option<Instant> {
    let last_few = events.last_chunk::<RESTLESS_EVENTS>()?;
    let (_, first_end) = last_few[0];
    let (last_start, last_end) = last_few[RESTLESS_EVENTS - 1];
    let span = last_start - first_end;
    (span <= RESTLESS_WITHIN).then(|| last_end + span.max(SHORTEST_REST))
}

/// The match as it is now, if it is still the only one, in the same place, and has not changed since it was read.
async fn confirm(finder: &Finder, target: &Target, mut look: Look) -> Result<Option<(Target, Look)>> {
    let backend = &finder.context().backend;
    let mut target = target.clone();
    let mut has_looked_again = false;
    for _ in 0..MAX_CHECKS {
        let unrested = QUIET.saturating_sub(backend.frame()?.age());
        if !unrested.is_zero() {
            backend.let_drawing_pause(unrested, look.scope.region, Deadline::after(LONGEST_PAUSE)).await;
        }
        let seq = look.frame().seq();
        let mut has_changed = false;
        for place in look.evidence() {
            has_changed |= backend.has_changed(seq, place.grown(MARGIN))?;
        }
        // A change anywhere could be a second match. Once one has proved not to be, it is taken for an animation.
        let may_have_rival = !has_looked_again && backend.has_changed(seq, look.frame().bounds())?;
        if !has_changed && !may_have_rival {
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
fn was_on_the_wire(finder: &Finder, look: &Look, sent_at: Instant) -> bool {
    let reaction_at = sent_at + finder.context().backend.quickest_reaction();
    changes_in(finder, look).iter().any(|change| change.seq > look.frame().seq() && change.at < reaction_at)
}

/// Whether a match that is known to move has left its place just around the click. That could be the program's
/// reaction, but nothing tells it from a change that came first.
async fn has_just_moved(finder: &Finder, target: &Target, before: &Look) -> bool {
    let backend = &finder.context().backend;
    tokio::time::sleep(DRAWING_DELAY).await;
    backend.catch_up(Deadline::after(INPUT_GRACE)).await;
    if !backend.has_changed(before.frame().seq(), bounds(target)).unwrap_or(false) {
        return false;
    }
    let Ok(now) = finder.look().await else { return false };
    let matches = finder.picked(&now);
    !matches.is_empty() && !matches.iter().any(|found| is_same_place(found, target))
}
