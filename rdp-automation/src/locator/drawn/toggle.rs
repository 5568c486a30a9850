//! Changing a drawn control's state by one click, with a look before and after.

use std::time::Duration;

use rdp_ocr::controls::{Control, Kind, States};

use super::operator::{Operator, PATIENCE, Verdict, Watched, in_place_of};
use super::{Done, failure};
use crate::ocr::controls::bare_label;
use crate::{Frame, Point, Rect, Result};

/// A state that cannot be told may be in the middle of an animation for this long.
const ANIMATION: Duration = Duration::from_millis(600);

/// Clicks, and waits until `state` gives what is wanted.
async fn click_for(
    operator: &mut Operator,
    at: Point,
    place: Rect,
    pick: impl Fn(&Control) -> bool + Send + Sync,
    is_wanted: impl Fn(&States) -> Option<bool> + Send + Sync,
) -> Result<Watched> {
    let before = operator.frame()?;
    operator.click(at).await?;
    let judge = |frame: &Frame, now: Option<&Control>| match now.and_then(|now| is_wanted(&now.states)) {
        Some(true) => Verdict::Done,
        None if !frame.matches(&before, place) => Verdict::Unsure(ANIMATION),
        _ => Verdict::NotYet,
    };
    operator.watch(place, pick, judge).await
}

fn concluded(operator: &Operator, watched: Watched, wanted: &str) -> Result<Done> {
    match watched {
        Watched::Done(now) => Ok(Done::Verified(now)),
        Watched::Unsure => Ok(Done::Delivered),
        Watched::Failed(now) => {
            Err(failure(&operator.context, format!("{} is not {wanted} after a click", operator.name), now.as_ref()))
        }
    }
}

pub(super) async fn check(operator: &mut Operator, mark: &Control, to: Option<bool>) -> Result<Done> {
    let wanted = to.unwrap_or(mark.states.is_checked != Some(true));
    let is_wanted = |states: &States| Some(states.is_checked? == wanted && states.is_mixed != Some(true));
    let mut states = mark.states;
    if is_wanted(&states) == Some(true) {
        return Ok(Done::Needless);
    }
    let word = if wanted { "checked" } else { "unchecked" };
    // In a list that sorts itself, another row's box can come to be in its place.
    let is_in_its_place = in_place_of(mark);
    let is_the_mark = |now: &Control| is_in_its_place(now) && is_alike(&now.name(), &mark.name());
    // A box with three states can take two clicks. The second is sent only once the first was seen to work.
    for _ in 0..2 {
        let has_changed = |now: &States| Some((now.is_checked?, now.is_mixed) != (states.is_checked?, states.is_mixed));
        match click_for(operator, mark.area.center(), mark.area, &is_the_mark, has_changed).await? {
            Watched::Done(now) if is_wanted(&now.states) != Some(true) => states = now.states,
            // A mixed box can go either way.
            Watched::Unsure if states.is_mixed == Some(true) => {
                let message = format!("after a click, the pixels do not tell whether {} is {word}", operator.name);
                return Err(failure(&operator.context, message, None));
            }
            watched => return concluded(operator, watched, word),
        }
    }
    concluded(operator, Watched::Failed(None), word)
}

/// Whether two readings are of one label. The frame of the focus can change how its ends are read.
fn is_alike(now: &str, before: &str) -> bool {
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    let inner = before.chars().skip(1).take(before.chars().count().saturating_sub(2)).collect::<String>();
    now.contains(&inner) && digits(now) == digits(before)
}

/// Picks the control with the same text, in about the same place. Tabs change their rows when one is chosen.
fn with_text_of(before: &Control, place: Rect) -> impl Fn(&Control) -> bool + Send + Sync + use<> {
    let text = |control: &Control| control.label.as_ref().map(|label| bare_label(label).text());
    let wanted = text(before);
    let Control { kind, area, .. } = *before;
    move |now| {
        let has_changed_rows =
            now.kind == Kind::Tab && now.area.overlaps(place) && !matches!(kind, Kind::ListItem | Kind::TreeItem);
        text(now) == wanted && (has_changed_rows || now.area.contains(area.center()))
    }
}

pub(super) async fn select(operator: &mut Operator, item: &Control) -> Result<Done> {
    if item.kind == Kind::RadioButton {
        return check(operator, item, Some(true)).await;
    }
    if item.states.is_selected == Some(true) {
        return Ok(Done::Needless);
    }
    let rows = if matches!(item.kind, Kind::ListItem | Kind::TreeItem) { 0 } else { 2 * item.area.height };
    let place = item.area.grown_by(rows, rows).clipped_to(operator.frame()?.bounds());
    let at = item.label.as_ref().map_or(item.area, |label| label.area).center();
    let watched = click_for(operator, at, place, with_text_of(item, place), |states| states.is_selected).await?;
    concluded(operator, watched, "selected")
}

pub(super) async fn expand(operator: &mut Operator, item: &Control, to: bool) -> Result<Done> {
    let Some(expander) = item.expander else { return open_menu(operator, item).await };
    if item.states.is_expanded == Some(to) {
        return Ok(Done::Needless);
    }
    // A tree scrolls to show what it has opened, so the row is looked for in its whole column.
    let text = item.name();
    let is_the_row = move |now: &Control| {
        now.name() == text && now.expander.is_some_and(|own| own.x.abs_diff(expander.x) <= expander.width)
    };
    let is_wanted = |states: &States| Some(states.is_expanded? == to);
    let watched = click_for(operator, expander.center(), item.area.union(expander), is_the_row, is_wanted).await?;
    concluded(operator, watched, if to { "expanded" } else { "collapsed" })
}

/// Where a click opens a drop-down list, also one that has a field.
pub(super) fn arrow_of(list: &Control) -> Point {
    let width = list.area.height.min(list.area.width / 2);
    Rect { x: list.area.right() - width, width, ..list.area }.center()
}

async fn open_menu(operator: &mut Operator, item: &Control) -> Result<Done> {
    let before = operator.frame()?;
    operator.click(if item.kind == Kind::DropDown { arrow_of(item) } else { item.area.center() }).await?;
    let around = item.area.grown(2 * item.area.height).clipped_to(before.bounds());
    if operator.reacts(around, before.seq(), PATIENCE).await? {
        return Ok(Done::Delivered);
    }
    concluded(operator, Watched::Failed(None), "open")
}
