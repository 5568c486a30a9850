//! Choosing an item of a drawn list, also one that has to be opened and scrolled first.

use std::time::Duration;

use rdp_ocr::Line;
use rdp_ocr::controls::{Control, Kind, Value};

use super::operator::{Operator, PATIENCE, Verdict, Viewer, Watched, in_place_of};
use super::pane::Pane;
use super::toggle::{self, arrow_of};
use super::{Done, failure};
use crate::found::{Target, listing};
use crate::ocr::controls::is_row;
use crate::ocr::read_back::{Agreement, Overflow, agreement};
use crate::ocr::{Matching, Pattern, twins};
use crate::{Deadline, Direction, Error, ErrorCode, Frame, Rect, Result};

/// How long a list may be searched, however little of the call's timeout is left.
const SEARCH_TIMEOUT: Duration = Duration::from_secs(60);
const FADING: Duration = Duration::from_millis(600);

pub(super) async fn choose(operator: &mut Operator, list: &Control, item: &str) -> Result<Done> {
    let pattern = Pattern::new(item, Matching { exact: true, ..Matching::default() })?;
    operator.viewer = Viewer::for_text(&operator.context, item).await?;
    let mut search = Search { pattern, item, seen: Vec::new() };
    if list.kind == Kind::DropDown {
        return from_drop_down(operator, list, &mut search).await;
    }
    let frame = operator.frame()?;
    let controls = operator.viewer.controls(&frame, frame.bounds()).await?;
    let Some(pane) = Pane::under(list.area, &controls, frame.bounds()) else {
        let message = format!("the pixels show no list under {} or beside it", operator.name);
        return Err(Error::new(ErrorCode::ActionUnsupported, message));
    };
    let Some(text) = search.in_pane(operator, pane, &|_, _| true).await? else {
        return Err(search.not_found(operator));
    };
    let controls = operator.viewer.controls(&operator.frame()?, text.area).await?;
    match controls.iter().find(|control| is_row(control.kind) && control.area.contains(text.area.center())) {
        Some(row) => toggle::select(operator, row).await,
        None => Err(search.not_found(operator)),
    }
}

async fn from_drop_down(operator: &mut Operator, list: &Control, search: &mut Search<'_>) -> Result<Done> {
    if matches!(&list.value, Value::Text(line) if search.is_shown_by(line)) {
        return Ok(Done::Needless);
    }
    let closed = operator.frame()?;
    let column = Rect::spanning(list.area.columns(), closed.bounds().rows());
    let known = operator.viewer.lines(&closed, column).await?;
    // An item is a text over or under the list that was not there before.
    let is_item = |frame: &Frame, text: &Line| {
        let is_the_same = |old: &Line| {
            old.area.x.abs_diff(text.area.x) <= 1 && old.area.y.abs_diff(text.area.y) <= 1 && old.text() == text.text()
        };
        column.columns().contains(&text.area.x) && !known.iter().any(is_the_same) && !frame.matches(&closed, text.area)
    };
    operator.click(arrow_of(list)).await?;
    let Some(items) = await_items(operator, column, &is_item).await? else {
        return Err(failure(&operator.context, format!("{} shows no items after a click", operator.name), Some(list)));
    };

    let pane = Pane::around(Rect::spanning(column.columns(), items.rows()), items.center(), closed.bounds());
    let chosen = match search.in_pane(operator, pane, &is_item).await {
        Ok(Some(chosen)) => chosen,
        missed => {
            // The list is known to be open, so this key does not reach the dialog.
            operator.press("escape").await?;
            operator.reacts(items, operator.frame()?.seq(), FADING).await?;
            return Err(missed.err().unwrap_or_else(|| search.not_found(operator)));
        }
    };
    let open = operator.frame()?;
    operator.click(chosen.area.center()).await?;

    let shows_it = |now: &Control| match &now.value {
        Value::Text(line) if search.is_shown_by(line) => Agreement::Same,
        value if *value == list.value && matches!(value, Value::Text(_)) => Agreement::Different,
        value => agreement(value, search.item, Overflow::ShowsStart),
    };
    // While the list is open, its field can show the item under the pointer.
    let beside_it = |frame: &Frame| !frame.matches(&open, items);
    let judge = |frame: &Frame, now: Option<&Control>| match now.map(shows_it) {
        _ if !beside_it(frame) => Verdict::NotYet,
        Some(Agreement::Same) => Verdict::Done,
        Some(Agreement::Different) => Verdict::NotYet,
        Some(Agreement::Perhaps) => Verdict::Unsure(FADING),
        None => Verdict::Unsure(PATIENCE / 2),
    };
    match operator.watch(list.area.union(items), in_place_of(list), judge).await? {
        Watched::Done(now) => Ok(Done::Verified(now)),
        Watched::Unsure => Ok(Done::Delivered),
        Watched::Failed(now) => {
            let message = format!("{} does not show {:?} after a click on that", operator.name, search.item);
            Err(failure(&operator.context, message, now.as_ref()))
        }
    }
}

type IsItem<'a> = &'a (dyn Fn(&Frame, &Line) -> bool + Sync);

/// The box around the items of a list that is opening.
async fn await_items(operator: &Operator, column: Rect, is_item: IsItem<'_>) -> Result<Option<Rect>> {
    let deadline = Deadline::after(PATIENCE);
    loop {
        let frame = operator.settled(column).await?;
        let lines = operator.viewer.lines(&frame, column).await?;
        let items = lines.iter().filter(|line| is_item(&frame, line));
        if let Some(around) = items.map(|text| text.area).reduce(Rect::union) {
            return Ok(Some(around));
        }
        if deadline.has_passed() || !operator.reacts(column, frame.seq(), deadline.remaining()).await? {
            return Ok(None);
        }
    }
}

struct Search<'a> {
    pattern: Pattern,
    item: &'a str,
    /// Every item so far, for the error.
    seen: Vec<String>,
}

impl Search<'_> {
    fn is_shown_by(&self, value: &Line) -> bool {
        !self.pattern.matches(value).is_empty() && twins::doubtful(&self.pattern, value).is_empty()
    }

    /// The item, in a picture that has not changed since.
    async fn in_view(&mut self, operator: &Operator, area: Rect, is_item: IsItem<'_>) -> Result<Option<Line>> {
        let deadline = Deadline::after(PATIENCE);
        loop {
            let frame = operator.frame()?;
            let mut items = operator.viewer.lines(&frame, area).await?;
            items.retain(|text| is_item(&frame, text));
            for text in &items {
                let doubtful = twins::doubtful(&self.pattern, text).into_iter().map(Target::from).collect::<Vec<_>>();
                if !doubtful.is_empty() {
                    return Err(twins::refusal(&format!("the item {:?}", self.item), &doubtful));
                }
                if !self.seen.contains(&text.text()) {
                    self.seen.push(text.text());
                }
            }
            items.retain(|text| !self.pattern.matches(text).is_empty());
            // As in the tree, case counts only where it tells two items apart.
            let is_as_written = |text: &Line| text.text() == self.item;
            if items.iter().any(is_as_written) {
                items.retain(is_as_written);
            }
            if items.len() > 1 {
                let message = format!("{} has {} items {:?}", operator.name, items.len(), self.item);
                return Err(Error::new(ErrorCode::AmbiguousTarget, message));
            }
            let Some(item) = items.pop() else { return Ok(None) };
            if !operator.context.backend.has_changed(frame.seq(), item.area)? {
                return Ok(Some(item));
            }
            if deadline.has_passed() {
                return Err(Error::new(
                    ErrorCode::TargetChanged,
                    format!("the items of {} keep changing", operator.name),
                ));
            }
            operator.settled(area).await?;
        }
    }

    /// Looks at what is in view, and then at each page down to the end and up to the top.
    async fn in_pane(&mut self, operator: &mut Operator, mut pane: Pane, is_item: IsItem<'_>) -> Result<Option<Line>> {
        let deadline = operator.context.deadline().at_least(SEARCH_TIMEOUT);
        if let Some(found) = self.in_view(operator, pane.area, is_item).await? {
            return Ok(Some(found));
        }
        let mut frame = pane.enter(operator).await?;
        if let Some(found) = self.in_view(operator, pane.area, is_item).await? {
            return Ok(Some(found));
        }
        for direction in [Direction::Down, Direction::Up] {
            while let Some(next) = pane.next_view(operator, &frame, direction).await? {
                frame = next;
                if self.in_view(operator, pane.area, is_item).await?.is_some() {
                    frame = pane.come_to_rest(operator, direction).await?;
                    if let Some(found) = self.in_view(operator, pane.area, is_item).await? {
                        return Ok(Some(found));
                    }
                }
                if deadline.has_passed() {
                    return Err(deadline.missed(&format!("the items of {} to be searched", operator.name)));
                }
            }
            if pane.view.is_none() {
                return self.in_view(operator, pane.area, is_item).await;
            }
        }
        Ok(None)
    }

    fn not_found(&self, operator: &Operator) -> Error {
        let quoted = self.seen.iter().map(|item| format!("{item:?}")).collect::<Vec<_>>();
        let message = format!("{} has no item {:?}, only {}", operator.name, self.item, listing(&quoted));
        Error::new(ErrorCode::ElementNotFound, message).with_detail("items", &self.seen)
    }
}
