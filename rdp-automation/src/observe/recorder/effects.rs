//! What a step did to the screen, as statements that wait for it. They take the place of a person's pauses.

use std::sync::Arc;

use rdp_agent_protocol::ui::ElementState;
use rdp_ocr::Line;
use rdp_ocr::controls::{Control, Kind, Value};

use super::secrets::is_password;
use super::writer::Writer;
use crate::locator::suggest::{Scene, Suggester, Suggestion, name_of, pixel, window_named};
use crate::locator::{AnyQuery, Context, Expect, Query, WaitUntilGone};
use crate::{Point, Rect};

const NO_EFFECT: &str = "The screen did not show what the last step did. Add an expect that proves it.";
const NOTHING_TO_EXPECT: &str = "An expectation was asked for here, at a place that could not be named.";
/// A tip appears within so many pixels under the pointer.
const TIP_REACH: u32 = 60;
const SHORTEST_MESSAGE: usize = 4;

/// What comes after a step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Next {
    /// An action that waits for its own target.
    Pointing,
    /// Keys, which go wherever the focus is.
    Keys,
    /// An expectation.
    Check,
    End,
}

/// A step whose effect is not written yet.
#[derive(Clone)]
pub(super) struct Cause {
    before: Arc<Scene>,
    at: Option<Point>,
    /// The button that it clicked, with its caption.
    button: Option<(AnyQuery, String)>,
    /// What proves it, if it sets a control.
    check: Option<Box<(AnyQuery, Expect)>>,
}

fn size(area: Rect) -> u32 {
    area.width * area.height
}

fn title_of(window: &Control) -> Option<String> {
    name_of(window.label.as_ref()?)
}

impl Cause {
    pub fn of_keys(before: Arc<Scene>) -> Self {
        Self { before, at: None, button: None, check: None }
    }

    pub fn of_click(before: Arc<Scene>, at: Point) -> Self {
        Self { at: Some(at), ..Self::of_keys(before) }
    }

    pub fn on(self, found: Suggestion) -> Self {
        let caption = found.control.as_ref().filter(|control| control.kind == Kind::Button).map(Control::name);
        Self { button: caption.map(|caption| (found.query, caption)), ..self }
    }

    pub fn checked_by(self, query: AnyQuery, expected: Expect) -> Self {
        Self { check: Some((query, expected).into()), ..self }
    }

    pub async fn write_effect(self, writer: &mut Writer, context: &Context, after: &Scene, next: Next) {
        if let Some(check) = &self.check {
            if next == Next::End {
                writer.verb(&check.0, &check.1);
            }
            return;
        }
        let opened = self.opened_window(context, after).await;
        let closed = self.closed(context, after).await;
        match (&closed, next) {
            (Some(query), Next::End) => writer.verb(query, &Expect::default().state(ElementState::Hidden)),
            (Some(query), Next::Pointing | Next::Keys) => writer.verb(query, &WaitUntilGone::default()),
            _ => {}
        }
        match (opened, next) {
            (_, Next::End) if closed.is_some() => {}
            (Some(window), Next::Keys | Next::End) => writer.verb(&window, &Expect::default()),
            (None, Next::End) => match self.message(context, after).await {
                Some(message) => writer.verb(&message, &Expect::default()),
                None => writer.comment(NO_EFFECT),
            },
            _ => {}
        }
    }

    /// The windows that were not there before. One whose title has only changed is not new.
    fn new_windows<'a>(&self, after: &'a Scene) -> impl Iterator<Item = &'a Control> {
        let is_new = |window: &&Control| self.before.windows().all(|old| old.name() != window.name());
        let is_in_a_new_place = |window: &&Control| self.before.windows().all(|old| old.area != window.area);
        let has_new_pixels = |window: &&Control| {
            window.label.as_ref().is_some_and(|title| after.has_changed_since(&self.before.frame, title))
        };
        after.windows().filter(is_new).filter(is_in_a_new_place).filter(has_new_pixels)
    }

    async fn opened_window(&self, context: &Context, after: &Scene) -> Option<AnyQuery> {
        let window = self.new_windows(after).min_by_key(|window| size(window.area))?;
        let query = window_named(title_of(window)?).into();
        Suggester::new(context, after).sole_match(&query, window.area).await.map(|_| query)
    }

    /// The dialog that has gone, or else the button. What a new window merely covers has not gone.
    async fn closed(&self, context: &Context, after: &Scene) -> Option<AnyQuery> {
        // A new window that is larger has only been uncovered.
        let is_covered = |window: Rect| {
            self.new_windows(after).any(|new| new.area.overlaps(window) && size(new.area) < size(window))
        };
        let has_gone = |window: &&Control| {
            let Some(title) = &window.label else { return false };
            let has_a_new_title = after.windows().any(|now| now.area == window.area);
            let is_still_shown =
                after.lines.iter().any(|line| line.area.overlaps(title.area) && line.text() == title.text());
            let has_moved = after.windows().any(|now| now.name() == window.name());
            !(is_still_shown
                || has_moved
                || has_a_new_title
                || is_covered(window.area)
                || after.frame.matches(&self.before.frame, title.area))
        };
        let is_its_window =
            |window: &&Control| self.at.is_none_or(|at| self.before.window_at(pixel(at)) == Some(window));
        if let Some(window) = self.before.windows().filter(is_its_window).find(has_gone) {
            let query = window_named(title_of(window)?).into();
            return Suggester::new(context, &self.before).sole_match(&query, window.area).await.map(|_| query);
        }
        let (button, caption) = self.button.clone()?;
        let may_be_covered = self.new_windows(after).any(|new| self.at.is_some_and(|at| new.area.contains(at)));
        (!after.shows(&caption) && !may_be_covered).then_some(button)
    }

    /// The longest new text, without its numbers, which the next run would show differently.
    async fn message(&self, context: &Context, after: &Scene) -> Option<AnyQuery> {
        let is_a_tip = |line: &Line| {
            self.at.is_some_and(|at| {
                Rect { height: TIP_REACH, ..pixel(at).grown_by(20, 0) }.overlaps(line.area)
                    && line.area.x.cast_signed() > at.x - 20
            })
        };
        let mut phrases = Vec::new();
        for line in after.lines.iter().filter(|line| !is_a_tip(line)) {
            let Some(text) = name_of(line) else { continue };
            let words = text.split(' ').collect::<Vec<_>>();
            let runs = words.split(|word| word.contains(char::is_numeric)).map(|run| run.join(" "));
            let is_new = |run: &String| run.chars().count() >= SHORTEST_MESSAGE && !self.before.shows(run);
            phrases.extend(runs.filter(is_new).map(|run| (run, line)));
        }
        phrases.retain(|(run, line)| {
            after.has_changed_since(&self.before.frame, line) && !run.contains("://") && !run.ends_with("...")
        });
        phrases.sort_by_key(|(run, _)| std::cmp::Reverse(run.len()));
        for (run, line) in phrases.into_iter().take(5) {
            let query = Query::default().text(run).into();
            if Suggester::new(context, after).sole_match(&query, line.area).await.is_some() {
                return Some(query);
            }
        }
        None
    }
}

/// Writes that what is at a point has to be as it is now.
pub(super) async fn write_expectation(writer: &mut Writer, context: &Context, scene: &Scene, at: Point) {
    let found = Suggester::new(context, scene).at(at, None).await.filter(|found| found.offset.is_none());
    let Some(found) = found else { return writer.comment(NOTHING_TO_EXPECT) };
    let mut expected = Expect::default();
    if let Some(control) = found.control.as_ref().filter(|control| !is_password(control)) {
        expected.state =
            control.states.is_checked.map(|is_on| if is_on { ElementState::Checked } else { ElementState::Unchecked });
        expected.text = match &control.value {
            Value::Text(line) => Some(line.text()),
            Value::Empty => Some(String::new()),
            Value::Part(_) | Value::Unknown => None,
        };
    }
    writer.verb(&found.query, &expected);
}
