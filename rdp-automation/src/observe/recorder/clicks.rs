//! What the mouse did, as statements.

use std::sync::Arc;

use rdp_agent_protocol::ui::{ElementAction, ElementState};
use rdp_ocr::Line;
use rdp_ocr::controls::{Control, Kind};
use tokio::time::Instant;

use super::effects::Cause;
use super::writer::Writer;
use crate::locator::suggest::{Scene, Suggester, Suggestion, name_of, pixel};
use crate::locator::{self, AnyQuery, Context, Expect, Query, ScrollIntoView};
use crate::ocr::controls::takes_text;
use crate::{Button, Direction, Frame, Point, Rect, mouse};

const RAW_POINT: &str = "Nothing here could be named. This point is right only while the window stays in its place.";
const RAW_DRAG: &str =
    "One end of this drag could not be named. Its points are right only while the window stays in its place.";
const RAW_WHEEL: &str = "This scrolling brought no new text into view, so it is given by a point.";

/// A click, or a drag that begins as one.
#[derive(Clone)]
pub(super) struct Click {
    pub scene: Arc<Scene>,
    pub at: Point,
    pub button: Button,
    pub count: u32,
    pub modifiers: Vec<String>,
    pub time: Instant,
    pub unhovered: Option<Frame>,
    pub dragged_to: Vec<Point>,
}

impl Click {
    pub fn control(&self) -> Option<&Control> {
        self.scene.control_at(self.at)
    }

    fn is_left(&self) -> bool {
        self.button == Button::Left && self.modifiers.is_empty()
    }

    fn is_plain(&self) -> bool {
        self.is_left() && self.count == 1 && self.dragged_to.is_empty()
    }

    /// A double click or a drag in a field only selects some of its text.
    pub fn enters_a_field(&self) -> bool {
        self.is_left() && self.control().is_some_and(takes_text)
    }

    pub fn opens_a_list(&self) -> bool {
        self.is_plain() && self.control().is_some_and(|control| control.kind == Kind::DropDown)
    }

    pub fn scrolls(&self) -> bool {
        self.is_left() && self.control().is_some_and(|control| control.kind == Kind::ScrollBar)
    }

    async fn suggestion(&self, context: &Context) -> Option<Suggestion> {
        Suggester::new(context, &self.scene).at(self.at, self.unhovered.as_ref()).await
    }
}

pub(super) async fn write(writer: &mut Writer, context: &Context, click: &Click) -> Cause {
    let cause = Cause::of_click(click.scene.clone(), click.at);
    if !click.dragged_to.is_empty() {
        write_drag(writer, context, click).await;
        return cause;
    }
    if let Some(control) =
        click.control().filter(|control| click.is_plain() && control.states.is_disabled != Some(true))
        && let Some((query, state)) = write_change_of_state(writer, context, click, control).await
    {
        return cause.checked_by(query, Expect::default().state(state));
    }
    let Click { at, button, count, .. } = *click;
    let modifiers = click.modifiers.clone();
    let Some(found) = click.suggestion(context).await else {
        writer.comment(RAW_POINT);
        writer.call(&mouse::Click { x: Some(at.x), y: Some(at.y), button, count, modifiers, ..Default::default() });
        return cause;
    };
    // Without an offset, a script would wait for a control that looks disabled.
    let looks_disabled = found.control.as_ref().is_some_and(|control| control.states.is_disabled == Some(true));
    let offset = found.offset.or(looks_disabled.then(Point::default));
    writer.verb(&found.query, &locator::Click { button, count, modifiers, offset, ..Default::default() });
    cause.on(found)
}

/// Writes a verb that says which state is wanted, so that it also holds if the control is that way already.
async fn write_change_of_state(
    writer: &mut Writer,
    context: &Context,
    click: &Click,
    control: &Control,
) -> Option<(AnyQuery, ElementState)> {
    let is_on_expander = control.expander.is_some_and(|area| area.grown(3).contains(click.at));
    let (action, state) = match (control.kind, control.states.is_checked, control.states.is_expanded) {
        (Kind::RadioButton, Some(_), _) | (Kind::CheckBox, Some(false), _) => {
            (ElementAction::Toggle { to: None }, ElementState::Checked)
        }
        (Kind::CheckBox, Some(true), _) => (ElementAction::Toggle { to: None }, ElementState::Unchecked),
        (_, _, Some(false)) if is_on_expander => (ElementAction::Expand { to: true }, ElementState::Expanded),
        (_, _, Some(true)) if is_on_expander => (ElementAction::Expand { to: false }, ElementState::Collapsed),
        _ => return None,
    };
    let query = Suggester::new(context, &click.scene).for_action(&action).for_control(control).await?.query;
    match state {
        ElementState::Checked => writer.control_verb(&query, &locator::Check::default()),
        ElementState::Unchecked => writer.control_verb(&query, &locator::Uncheck::default()),
        ElementState::Expanded => writer.control_verb(&query, &locator::Expand::default()),
        _ => writer.control_verb(&query, &locator::Collapse::default()),
    }
    Some((query, state))
}

/// Writes two clicks as one choice from a drop-down list, if that is what they are.
pub(super) async fn write_choice(
    writer: &mut Writer,
    context: &Context,
    opening: &Click,
    choosing: &Click,
) -> Option<Cause> {
    let list = opening.control().filter(|_| opening.opens_a_list() && choosing.is_plain())?;
    let row = Rect::spanning(list.area.columns(), pixel(choosing.at).grown(4).rows());
    let is_the_item = |line: &&Line| {
        let was_there = |old: &Line| old.area == line.area && old.text() == line.text();
        line.area.overlaps(row)
            && list.area.columns().contains(&line.area.x)
            && !opening.scene.lines.iter().any(was_there)
    };
    let item = name_of(choosing.scene.lines.iter().find(is_the_item)?)?;
    let item_area = choosing.scene.lines.iter().find(is_the_item)?.area;
    if !row.union(item_area).grown(4).contains(choosing.at) {
        return None;
    }
    let select = ElementAction::Select { item: Some(item.clone()) };
    let query = Suggester::new(context, &opening.scene).for_action(&select).for_control(list).await?.query;
    writer.control_verb(&query, &locator::Select::default().item(item.clone()));
    Some(Cause::of_click(opening.scene.clone(), opening.at).checked_by(query, Expect::default().text(item)))
}

async fn write_drag(writer: &mut Writer, context: &Context, drag: &Click) {
    // A script finds a window wherever it is.
    if drag.control().is_some_and(|control| control.kind == Kind::Window) {
        return;
    }
    let is_named = |found: &Suggestion| found.offset.is_none();
    let end = drag.dragged_to[drag.dragged_to.len() - 1];
    let from = drag.suggestion(context).await.filter(is_named);
    let to = Suggester::new(context, &drag.scene).at(end, None).await.filter(is_named);
    let Click { button, .. } = *drag;
    let modifiers = drag.modifiers.clone();
    match from.zip(to).filter(|(from, to)| from.bounds != to.bounds) {
        Some((from, to)) => {
            let to = writer.script.with_icon_as_file(to.query);
            writer.verb(&from.query, &locator::DragTo::default().to(to).button(button).modifiers(modifiers));
        }
        None => {
            let path = [drag.at].into_iter().chain(drag.dragged_to.iter().copied()).collect();
            writer.comment(RAW_DRAG);
            writer.call(&mouse::Drag { path, button, modifiers, ..Default::default() });
        }
    }
}

/// Turns of the wheel, or moves of a scroll bar, with nothing else between them.
#[derive(Clone)]
pub(super) struct Scrolling {
    from: Arc<Scene>,
    at: Point,
    turns: Vec<(Direction, u32)>,
    modifiers: Vec<String>,
}

impl Scrolling {
    pub fn by_wheel(from: Arc<Scene>, at: Point, direction: Direction, amount: u32, modifiers: Vec<String>) -> Self {
        Self { from, at, turns: vec![(direction, amount)], modifiers }
    }

    pub fn by_bar(click: &Click) -> Self {
        Self { from: click.scene.clone(), at: click.at, turns: Vec::new(), modifiers: Vec::new() }
    }

    /// False if this turn is something else.
    pub fn add(&mut self, direction: Direction, amount: u32, modifiers: &[String]) -> bool {
        if self.modifiers != modifiers {
            return false;
        }
        match self.turns.last_mut() {
            Some((last, sum)) if *last == direction => *sum += amount,
            _ => self.turns.push((direction, amount)),
        }
        true
    }

    /// With a key held, the wheel zooms or moves sideways, which no search would do.
    pub fn is_plain(&self) -> bool {
        self.modifiers.is_empty()
            && self.turns.iter().all(|(direction, _)| matches!(direction, Direction::Up | Direction::Down))
    }

    /// Writes it as a search for what is clicked next.
    pub async fn write_before(self, writer: &mut Writer, context: &Context, click: &Click) {
        match click.suggestion(context).await {
            Some(found) if click.scene.frame.matches(&self.from.frame, found.bounds) && found.row.is_none() => {
                self.write(writer, context, &click.scene).await;
            }
            Some(Suggestion { row: Some(row), .. }) => writer.verb(&whole_text(row), &ScrollIntoView::default()),
            Some(found) => writer.verb(&found.query, &ScrollIntoView::default()),
            None => self.write(writer, context, &click.scene).await,
        }
    }

    /// Writes it as a search for a text that it has brought into view.
    pub async fn write(self, writer: &mut Writer, context: &Context, after: &Scene) {
        if after.frame.matches(&self.from.frame, after.frame.bounds()) {
            return;
        }
        let mut new =
            after.lines.iter().filter(|line| self.is_plain() && !self.from.shows(&line.text())).collect::<Vec<_>>();
        new.sort_by_key(|line| line.area.distance_to(pixel(self.at)) as u32);
        for line in new.into_iter().take(8) {
            let Some(query) = name_of(line).map(whole_text) else { continue };
            if Suggester::new(context, after).sole_match(&query, line.area).await.is_some() {
                return writer.verb(&query, &ScrollIntoView::default());
            }
        }
        for (direction, amount) in self.turns {
            let Point { x, y } = self.at;
            writer.comment(RAW_WHEEL);
            writer.call(
                &mouse::Scroll::default()
                    .direction(direction)
                    .amount(amount)
                    .x(x)
                    .y(y)
                    .modifiers(self.modifiers.clone()),
            );
        }
    }
}

/// It is looked for in the pixels, where the next step's anchor has to be too.
fn whole_text(text: String) -> AnyQuery {
    Query::default().text(text).whole_words(true).into()
}
