//! Aiming the mouse from the pixels: only at a match that stays where it is, with an error if it moved after all.

use std::time::Duration;

use rdp_agent_protocol::ui::ElementAction;
use tokio::time::Instant;

use super::backend::Input;
use super::finder::Look;
use super::unrest::{Unrest, changes_in, neighbourhood, rested_at};
use super::{Attempt, Context, Finder, Pending};
use crate::found::{Target, with_candidates};
use crate::{Deadline, Delivery, Error, ErrorCode, Point, Rect, Result};

/// Input that is sent just before the deadline still has this long for the server to confirm it.
pub(super) const INPUT_GRACE: Duration = Duration::from_secs(3);
/// The screen must be still for this long, since a window that is being drawn may be about to get a second match.
const QUIET: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(300);
const MAX_CHECKS: usize = 3;
/// Antialiasing reaches this far beyond a box.
const MARGIN: u32 = 2;

/// How long a busy program takes to begin drawing a change that it made just before it received the click.
const DRAWING_DELAY: Duration = Duration::from_millis(300);
/// How long it then takes to finish.
const DRAWING_TIME: Duration = Duration::from_millis(100);
/// A match whose place goes on changing after a click is watched for this long.
const LONGEST_WATCH: Duration = Duration::from_secs(1);

/// One call's attempts to use the mouse on a match.
#[derive(Default)]
pub(super) struct Pointing {
    /// Whether the match was seen to leave its place.
    has_moved: bool,
}

/// A match that has just been seen in its place, with the turn at the input.
pub(super) struct Aimed {
    pub input: Box<dyn Input>,
    pub target: Target,
    look: Look,
    unrest: Option<Unrest>,
}

impl Pointing {
    /// `destination_pixels` are the pixels that a drag's destination was recognised by.
    pub async fn aim(
        &mut self,
        finder: &Finder,
        (target, look): (Target, Look),
        destination_pixels: &[Rect],
    ) -> Result<Attempt<Aimed>> {
        let context = finder.context();
        let backend = &context.backend;
        if let Some(moment) = rested_at(finder, &look, bounds(&target)).filter(|moment| *moment > Instant::now()) {
            return Ok(Attempt::NotYet(kept_changing(finder, target).retry_at(moment)));
        }

        // Other callers' gestures may change the screen, so they end before the last check begins.
        let input = backend.take_input(context.deadline()).await?;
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
        let unrest = if self.has_moved { Some(Unrest::Moving) } else { Unrest::of(finder, &look, bounds(&confirmed)) };
        Ok(Attempt::Done(Aimed { input, target: confirmed, look, unrest }))
    }
}

impl Aimed {
    pub fn look(&self) -> &Look {
        &self.look
    }

    /// Spares the watch after a click, for a caller that checks the result itself.
    pub fn expect_no_moves(&mut self) {
        self.unrest = None;
    }

    /// Clicks, hovers or drags. It fails if the match has changed while that was on its way.
    pub async fn perform(&mut self, finder: &Finder, action: &ElementAction, point: Point) -> Result<()> {
        let Self { input, target, look, unrest } = self;
        let context = finder.context();
        let mut grace = INPUT_GRACE;
        if let ElementAction::Drag { seconds, .. } = action {
            grace += Duration::from_secs_f64(*seconds);
        }
        let sent_at = Instant::now();
        input.perform(action, point, context.deadline().at_least(grace)).await?;

        // A drag moves its target on purpose, and hovering over the wrong thing does no harm.
        let is_click = matches!(action, ElementAction::Click(_) | ElementAction::ClickBeside { .. });
        let changed_in_transit = *action != ElementAction::Hover && changed_before_input_arrived(finder, look, sent_at);
        let may_have_hit_another = match unrest {
            Some(unrest) if is_click && !changed_in_transit => has_just_moved(finder, target, look, *unrest).await,
            _ => changed_in_transit,
        };
        if may_have_hit_another {
            context.backend.last_move().note(bounds(target));
            return Err(may_have_missed(finder, target.clone()));
        }
        Ok(())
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
    // Without a look, a match that is known to move cannot be vouched for.
    watch(finder, target, before, unrest).await.unwrap_or(unrest == Unrest::Moving)
}

/// Looks after each change of the match's place, until that rests. True if the match turns up elsewhere.
///
/// One look is not enough: a busy program can draw the pointer's highlight well before the change that crossed the click.
async fn watch(finder: &Finder, target: &Target, before: &Look, unrest: Unrest) -> Result<bool> {
    let backend = &finder.context().backend;
    let place = bounds(target);
    let end = Instant::now() + LONGEST_WATCH;
    let mut seen = before.frame().seq();
    let mut patience = DRAWING_DELAY;
    while changes_within(finder.context(), place, seen, patience).await? {
        // However slow the readings are, the last one is of a picture from the end of the watch.
        let is_last_look = Instant::now() >= end;
        let mut look = finder.look().await?;
        if finder.picked(&look).is_empty() {
            // The list may be drawn only in part.
            backend.let_drawing_pause(DRAWING_TIME, Some(neighbourhood(place)), Deadline::after(DRAWING_DELAY)).await;
            backend.catch_up(Deadline::after(INPUT_GRACE)).await;
            look = finder.look().await?;
        }
        let matches = finder.picked(&look);
        if !matches.iter().any(|found| is_same_place(found, target)) {
            // If it is nowhere, the click has closed it. The next dialog's button of the same name is seldom in line with it.
            let moved = matches.iter().filter(|found| unrest == Unrest::Moving || is_in_line(found, target));
            let places = moved.map(bounds).collect::<Vec<_>>();
            return Ok(!places.is_empty() && !are_in_new_windows(finder, &places, before, &look).await?);
        }
        if is_last_look {
            break;
        }
        seen = look.frame().seq();
        if unrest == Unrest::Once {
            patience = DRAWING_TIME;
        }
    }
    Ok(false)
}

/// A dialog that the click has opened often repeats the name of what was clicked. That is no move.
#[cfg(feature = "ocr")]
async fn are_in_new_windows(finder: &Finder, places: &[Rect], before: &Look, now: &Look) -> Result<bool> {
    let viewer = super::drawn::Viewer::new(finder.context()).await?;
    let old_lines = viewer.lines(before.frame(), before.frame().bounds()).await?;
    let controls = viewer.controls(now.frame(), now.frame().bounds()).await?;
    let windows = crate::ocr::controls::Windows::of(now.frame(), &controls)?;
    let title_at = |place: &Rect| {
        let area = windows.at(*place)?;
        controls.iter().find(|control| control.area == area).map(|window| window.name())
    };
    let is_new = |title: String| old_lines.iter().all(|line| line.text() != title);
    Ok(places.iter().all(|place| title_at(place).is_some_and(is_new)))
}

#[cfg(not(feature = "ocr"))]
async fn are_in_new_windows(_: &Finder, _: &[Rect], _: &Look, _: &Look) -> Result<bool> {
    Ok(false)
}

/// Whether the server draws a change of `place` after frame `since`, by the time that `patience` is over.
pub(super) async fn changes_within(context: &Context, place: Rect, since: u64, patience: Duration) -> Result<bool> {
    let backend = &context.backend;
    let deadline = Deadline::after(patience);
    loop {
        let newest = backend.frame()?.seq();
        if backend.has_changed(since, place)? {
            return Ok(true);
        }
        // A caret's blink ends this wait too, although it is no change.
        if !backend.wait_for_change(newest, Some(place), deadline).await? {
            backend.catch_up(Deadline::after(INPUT_GRACE)).await;
            return backend.has_changed(since, place);
        }
    }
}
