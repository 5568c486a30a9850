//! Replacing the text of a drawn field, and reading it back.

use std::time::Duration;

use rdp_ocr::Paper;
use rdp_ocr::controls::{Control, Kind, Value};

use super::operator::{Operator, PATIENCE, Verdict, Watched, in_place_of};
use super::{Done, failure};
use crate::ocr::controls::hides_its_text;
use crate::ocr::picture;
use crate::ocr::read_back::{Agreement, Overflow, agreement};
use crate::{Deadline, Error, ErrorCode, Frame, Point, Rect, Result};

/// A field that is higher than this takes several lines, unless its label is as large.
const ONE_LINE: u32 = 46;
/// A selection's background differs from the field's by at least this much brightness.
const HIGHLIGHT: u8 = 14;
/// How long a selection takes to show, before other keys are tried.
const SELECTING: Duration = Duration::from_millis(700);
/// A text that cannot be read with certainty is waited for until a caret beside it has blinked.
const BLINK: Duration = Duration::from_millis(700);
const DOTS: Duration = Duration::from_millis(150);
/// A field's border lies within so many pixels of its box.
const BORDER: u32 = 4;
const WIDEST_CARET: usize = 2;

pub(super) fn has_one_line(control: &Control) -> bool {
    let size = control.label.as_ref().map_or(0, |label| label.area.height);
    matches!(control.kind, Kind::Field | Kind::DropDown) && control.area.height <= ONE_LINE.max(7 * size / 2)
}

fn inside(field: &Control) -> Rect {
    let Rect { x, y, width, height } = field.area;
    let inner = |length: u32| length.saturating_sub(2 * BORDER).max(1);
    Rect::new(x + BORDER, y + BORDER, inner(width), inner(height))
}

/// Buttons and arrows are at a field's end, so this is nearer its start.
fn click_point(field: &Control) -> Point {
    Rect { width: (2 * field.area.width / 3).min(6 * field.area.height), ..field.area }.center()
}

/// Whether a stretch of the field has another background than its rim, as selected text has.
fn shows_selection(frame: &Frame, field: &Control) -> bool {
    let Ok(picture) = picture(frame) else { return false };
    let area = match &field.value {
        Value::Text(line) | Value::Part(line) if has_one_line(field) => line.area,
        Value::Text(line) | Value::Part(line) => {
            Rect { height: line.area.height.min(14), width: line.area.width.min(30), ..line.area }
        }
        _ => inside(field),
    };
    let room = inside(field);
    let background = |strip: Rect| Paper::of(&picture, strip).map_or(0, |paper| paper.brightness);
    // A field's text leaves one of its ends bare, or else the rows over it.
    let ends = [room.x, room.right() - 1].map(|x| Rect::spanning(x..x + 1, room.rows()));
    let rim = Rect::new(room.x, field.area.y + BORDER / 2, room.width, 1);
    let bare = background(ends.into_iter().find(|end| !end.overlaps(area.grown(BORDER))).unwrap_or(rim));
    if matches!(field.value, Value::Text(_) | Value::Part(_)) {
        return background(area).abs_diff(bare) >= HIGHLIGHT;
    }
    // The dots of a password are round, so near their tops and bottoms there are gaps between them. A selection has none.
    let reach = (room.height / 4).max(5).min(room.height / 2);
    let middle = room.y + room.height / 2;
    let far_end = background(ends[1]);
    let is_lit = |x: u32, y: u32| background(Rect::new(x, y, 1, 1)).abs_diff(far_end) >= HIGHLIGHT;
    let lit = room.columns().map(|x| is_lit(x, middle - reach) && is_lit(x, middle + reach)).collect::<Vec<_>>();
    lit.split(|is_lit| !is_lit).any(|stretch| stretch.len() as u32 > reach + 1)
}

fn shows_a_caret_at_most(frame: &Frame, field: &Control) -> bool {
    let room = inside(field).clipped_to(frame.bounds());
    let Ok(picture) = picture(frame) else { return false };
    let Some(paper) = Paper::of(&picture, room) else { return false };
    let has_ink = |x: &u32| paper.ink_share(&picture, Rect::spanning(*x..x + 1, room.rows())) > 0.0;
    room.columns().filter(has_ink).count() <= WIDEST_CARET
}

/// Whether a field has shown a sign of the click since the picture `before`, or had the focus already.
async fn has_taken_click(operator: &Operator, field: &Control, before: &Frame, patience: Duration) -> Result<bool> {
    let place = field.area.grown(2).clipped_to(before.bounds());
    let has_a_hint = field.label.as_ref().is_some_and(|label| label.area.overlaps(field.area));
    let has_ink = Paper::of(&picture(before)?, inside(field)).is_some_and(Paper::has_ink);
    let shows_a_caret = field.value == Value::Empty && has_ink && !has_a_hint;
    if field.states.is_focused == Some(true) || shows_a_caret || !operator.frame()?.matches(before, place) {
        return Ok(true);
    }
    // Here a caret's blink counts as a change.
    operator.context.backend.wait_for_change(before.seq(), Some(place), Deadline::after(patience)).await
}

fn deaf(operator: &Operator, field: &Control) -> Error {
    let message = format!("{} shows no caret or selection after a click, so nothing was typed", operator.name);
    failure(&operator.context, message, Some(field)).with_hint("It may be read-only, or behind a dialog")
}

/// Clicks into the field, and waits for a sign that it has taken the click.
async fn enter(operator: &mut Operator, field: &Control) -> Result<()> {
    let before = operator.frame()?;
    operator.click(click_point(field)).await?;
    if has_taken_click(operator, field, &before, PATIENCE).await? { Ok(()) } else { Err(deaf(operator, field)) }
}

async fn comes_to_show_selection(operator: &Operator, field: &Control, patience: Duration) -> Result<bool> {
    let deadline = Deadline::after(patience);
    loop {
        let frame = operator.frame()?;
        if shows_selection(&frame, field) {
            return Ok(true);
        }
        if deadline.has_passed() || !operator.reacts(field.area, frame.seq(), deadline.remaining()).await? {
            return Ok(false);
        }
    }
}

/// Selects the field's text, and makes sure of that, since keys that went elsewhere could replace a whole document.
async fn select_all(operator: &mut Operator, field: &Control) -> Result<()> {
    let before = operator.frame()?;
    operator.click(click_point(field)).await?;
    // A caret that does not blink gives no sign. The selection is one, and this chord does no harm elsewhere.
    let has_shown_a_sign = has_taken_click(operator, field, &before, SELECTING).await?;
    operator.press("ctrl+a").await?;
    if comes_to_show_selection(operator, field, SELECTING).await? {
        return Ok(());
    }
    if !has_shown_a_sign && !has_taken_click(operator, field, &before, PATIENCE).await? {
        return Err(deaf(operator, field));
    }
    // A caret can have been read as a letter, or as the dot of a password.
    if shows_a_caret_at_most(&operator.frame()?, field) {
        return Ok(());
    }
    // Old Windows fields do not know ctrl+a. In a list without a field, these keys would choose another item.
    if field.kind == Kind::Field {
        for chord in if has_one_line(field) { ["end", "shift+home"] } else { ["ctrl+end", "ctrl+shift+home"] } {
            operator.press(chord).await?;
        }
    }
    if comes_to_show_selection(operator, field, PATIENCE).await? { Ok(()) } else { Err(deaf(operator, field)) }
}

async fn check_text(operator: &mut Operator, field: &Control, text: &str, is_secret: bool) -> Result<()> {
    let would_leave = |key: char| key == '\t' || (matches!(key, '\n' | '\r') && has_one_line(field));
    if text.contains(would_leave) {
        let message = format!("a tab or a line break would leave {} or submit its form", operator.name);
        return Err(Error::new(ErrorCode::InvalidRequest, message).with_hint("Press such keys with the keyboard"));
    }
    operator.check_text(text, is_secret).await
}

pub(super) async fn replace(operator: &mut Operator, field: &Control, text: &str, is_secret: bool) -> Result<Done> {
    check_text(operator, field, text, is_secret).await?;
    if field.value == Value::Empty {
        enter(operator, field).await?;
        // Spaces do not show, and old programs pad their fields with them.
        if field.kind == Kind::Field && has_one_line(field) && !text.is_empty() {
            for chord in ["end", "shift+home"] {
                operator.press(chord).await?;
            }
        }
    } else {
        select_all(operator, field).await?;
        if text.is_empty() {
            operator.press("backspace").await?;
        }
    }
    let before = operator.frame()?;
    operator.type_text(text, is_secret).await?;
    read_back(operator, field, &before, Some(text), is_secret).await
}

pub(super) async fn append(operator: &mut Operator, field: &Control, text: &str) -> Result<Done> {
    check_text(operator, field, text, false).await?;
    enter(operator, field).await?;
    operator.press(if has_one_line(field) { "end" } else { "ctrl+end" }).await?;
    let before = operator.frame()?;
    operator.type_text(text, false).await?;
    let whole = match &field.value {
        Value::Empty => Some(text.to_owned()),
        // Spaces at the end of the old text do not show, but the comparison allows for them.
        Value::Text(old) => Some(old.text() + text),
        _ => None,
    };
    read_back(operator, field, &before, whole.as_deref(), false).await
}

/// Waits until the field shows the text. Without one, or where it cannot be read, any new ink has to do.
async fn read_back(
    operator: &Operator,
    field: &Control,
    before: &Frame,
    wanted: Option<&str>,
    is_secret: bool,
) -> Result<Done> {
    let has_changed = |frame: &Frame| {
        let room = inside(field).clipped_to(frame.bounds());
        let changed_columns = room.columns().filter(|x| !frame.matches(before, Rect::spanning(*x..x + 1, room.rows())));
        // A caret is narrower.
        changed_columns.count() > 3
    };
    let judge = |frame: &Frame, now: Option<&Control>| {
        // A list of suggestions or a message can hide the field.
        let Some(now) = now else { return if has_changed(frame) { Verdict::Unsure(BLINK) } else { Verdict::NotYet } };
        let is_hidden = hides_its_text(now);
        let found = match wanted {
            Some(text) if !is_hidden || text.is_empty() => agreement(&now.value, text, Overflow::ShowsEnd),
            _ => Agreement::Perhaps,
        };
        match found {
            // The old text is still selected until the first key has arrived.
            _ if now.value != Value::Empty
                && shows_selection(frame, now)
                && field.value != Value::Empty
                && !has_changed(frame) =>
            {
                Verdict::NotYet
            }
            Agreement::Same => Verdict::Done,
            Agreement::Perhaps if has_changed(frame) && now.value != Value::Empty => {
                Verdict::Unsure(if is_hidden { DOTS } else { BLINK })
            }
            _ => Verdict::NotYet,
        }
    };
    match operator.watch(field.area, in_place_of(field), judge).await? {
        Watched::Done(now) => {
            Ok(Done::Verified(if is_secret { Control { value: Value::Unknown, ..now } } else { now }))
        }
        Watched::Unsure => Ok(Done::Delivered),
        Watched::Failed(now) => {
            let now = now.filter(|_| !is_secret);
            let shown = match now.as_ref().map(|now| &now.value) {
                Some(Value::Text(line) | Value::Part(line)) => format!("{:?}", line.text()),
                Some(Value::Empty) => "nothing".to_owned(),
                _ => "something else".to_owned(),
            };
            Err(failure(&operator.context, format!("after typing, {} shows {shown}", operator.name), now.as_ref()))
        }
    }
}

pub(super) async fn focus(operator: &mut Operator, field: &Control) -> Result<Done> {
    enter(operator, field).await?;
    let judge = |_: &Frame, now: Option<&Control>| match now.and_then(|now| now.states.is_focused) {
        Some(true) => Verdict::Done,
        _ => Verdict::Unsure(BLINK),
    };
    Ok(match operator.watch(field.area, in_place_of(field), judge).await? {
        Watched::Done(now) => Done::Verified(now),
        _ => Done::Delivered,
    })
}
