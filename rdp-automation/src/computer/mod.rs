//! A model's computer-use actions, carried out as they are given. docs/models.md lists their shapes.

mod action;
mod view;

use std::time::Duration;

use parking_lot::Mutex;
use rdp_agent_protocol::ui::RealInput;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use self::action::{ModelAction, Spot};
pub use self::view::Mark;
use self::view::Scaling;
use crate::operation::prelude::*;
use crate::operation::tape::{self, Input};
use crate::screen::screenshot::{ImageFormat, Screenshot};
use crate::session::Part;
use crate::{Button, Deadline, Delivery, Error, ErrorCode, Point, Seconds, keyboard, mouse};

const INPUT_TIMEOUT: Seconds = Seconds::new(30);

/// A session as a model's computer, from [`Session::computer`].
#[derive(Clone, Copy, Debug)]
pub struct Computer<'a>(&'a Session);

impl Session {
    /// The session as a model's computer.
    pub fn computer(&self) -> Computer<'_> {
        Computer(self)
    }
}

impl Computer<'_> {
    /// Carries out an action, a list of them, or the tool call around them, and takes a screenshot.
    pub fn act(self, call: Value) -> Call<Act> {
        self.0.call(Act::default().call(call))
    }

    /// Only takes the screenshot.
    pub fn look(self) -> Call<Act> {
        self.act(serde_json::json!({ "action": "screenshot" }))
    }
}

/// What the model was last shown, which its next action refers to.
#[derive(Default)]
pub(crate) struct LastView(Mutex<Option<Shown>>);

impl Part for LastView {}

impl LastView {
    /// The mark of this number, with the `seq` of the frame in which it was shown.
    fn mark(&self, number: usize) -> Option<(u64, Mark)> {
        let last = self.0.lock();
        let shown = last.as_ref()?;
        let mark = shown.marks.get(number)?;
        Some((shown.seq, mark.clone()))
    }
}

struct Shown {
    desktop: crate::Rect,
    seq: u64,
    marks: Vec<Mark>,
}

/// What came of a model's actions.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Observation {
    /// `delivered`, or `not_delivered` if the actions only looked.
    pub delivery: Delivery,
    /// A line for each action, to give to the model. It holds no typed text.
    pub status: String,
    /// The screen afterwards, or the region of a zoom. Absent if none was asked for.
    pub screenshot: Option<Screenshot>,
    /// Whether the screen had stopped changing.
    pub settled: bool,
    /// What is numbered in the screenshot.
    pub marks: Vec<Mark>,
}

/// Carries out an Anthropic or OpenAI computer-use action as the model gave it, or a list of them up to the first
/// that fails, and takes a screenshot once the screen has settled. Coordinates are in that screenshot's pixels, so
/// give every call the same size.
#[parameters(call)]
pub struct Act {
    /// The action, the list, or the whole tool call.
    pub call: Value,
    /// What to multiply the desktop's size by.
    #[default(1.0)]
    pub scale: f64,
    /// Shrinks the screenshot further if it would be wider.
    #[default(1280)]
    pub max_width: u32,
    /// Shrinks it further if it would be taller.
    #[default(800)]
    pub max_height: u32,
    /// PNG by default.
    pub format: Option<ImageFormat>,
    /// Draws a line every so many of the screenshot's pixels, labelled with its coordinates.
    pub grid: Option<u32>,
    /// Numbers the texts, and the controls if an agent is linked. A click may then give a `mark` instead of a point.
    pub marks: bool,
    /// Whether to take the screenshot.
    #[default(true)]
    pub screenshot: bool,
    /// How long nothing may change for the screen to count as settled.
    #[default(Seconds::millis(300))]
    pub settle: Seconds,
    /// How long to wait for that. The screenshot is taken either way.
    #[default(Seconds::new(5))]
    pub settle_timeout: Seconds,
}

impl Operation for Act {
    const METADATA: Metadata = Metadata::new("computer.act", Changes::Desktop, Screen::Needed, Permission::Never)
        .scripted(Scripted::AsItsInput)
        .positional(&["call"])
        .private(&["call"]);
    type Output = Observation;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let actions = action::read(&self.call)?;
        let scaling = self.scaling(session.frame()?.bounds())?;
        let mut statuses = Vec::new();
        let mut has_acted = false;
        for action in &actions {
            match perform(session, action, scaling).await {
                Ok(status) => statuses.push(status),
                Err(error) if actions.len() == 1 => return Err(error),
                Err(error) => {
                    let completed = statuses.len();
                    let position =
                        format!(" (in action {} of {}; those before it were done)", completed + 1, actions.len());
                    let mut error = error.with_more(&position);
                    // Repeating the call would repeat the input that came before the failure.
                    if has_acted && error.is_safe_to_retry() {
                        error = error.with_delivery(Delivery::Uncertain);
                    }
                    return Err(error.with_detail("completed", completed));
                }
            }
            has_acted |= action.is_input();
        }
        let delivery = if has_acted { Delivery::Delivered } else { Delivery::NotDelivered };
        let mut observation =
            Observation { delivery, status: statuses.join("\n"), screenshot: None, settled: false, marks: Vec::new() };
        crate::operation::Notebook::current().remark(observation.status.clone(), false);
        if self.screenshot {
            let shown = self.add_screenshot(session, actions.last(), scaling, has_acted, &mut observation).await;
            shown.map_err(|error| error.with_delivery(delivery).with_detail("completed", actions.len()))?;
        }
        Ok(observation)
    }
}

impl Act {
    async fn add_screenshot(
        &self,
        session: &Session,
        last: Option<&ModelAction>,
        scaling: Scaling,
        has_acted: bool,
        observation: &mut Observation,
    ) -> Result<()> {
        // A screen that nothing was done to has been settling since its last change.
        let rested = if has_acted { Duration::ZERO } else { session.frame()?.age() };
        let quiet = self.settle.duration().saturating_sub(rested);
        let (screenshot, marks, settled) = self.observe(session, quiet).await?;
        observation.settled = settled;
        if let Some(ModelAction::Zoom(from, to)) = last {
            observation.screenshot = Some(self.zoom(session.frame()?, scaling.desktop_region(*from, *to)?).await?);
            return Ok(());
        }
        *session.part::<LastView>().0.lock() =
            Some(Shown { desktop: screenshot.region, seq: screenshot.frame_seq, marks: marks.clone() });
        observation.screenshot = Some(screenshot);
        observation.marks = marks;
        Ok(())
    }
}

fn changed_since_screenshot(what: &str) -> Error {
    Error::new(ErrorCode::TargetChanged, format!("{what} has changed since the last screenshot"))
        .with_hint("Take a new one")
}

fn describe_click(button: Button, count: u32) -> String {
    let times = ["", "Double-", "Triple-"][count as usize - 1];
    match (button, count) {
        (Button::Left, 1) => "Clicked".to_owned(),
        (Button::Left, _) => format!("{times}clicked"),
        _ => format!("{times}{button:?}-clicked"),
    }
}

fn describe_place(at: Option<Spot>) -> String {
    match at {
        Some(Spot { x, y }) => format!("at ({x}, {y})"),
        None => "where the pointer is".to_owned(),
    }
}

/// Carries out one action, and gives its status line.
async fn perform(session: &Session, action: &ModelAction, scaling: Scaling) -> Result<String> {
    let is_resized = session.part::<LastView>().0.lock().as_ref().is_some_and(|shown| shown.desktop != scaling.desktop);
    let point =
        |spot| if is_resized { Err(changed_since_screenshot("the desktop's size")) } else { scaling.to_desktop(spot) };
    let coordinates = |at: &Option<_>| match *at {
        Some(spot) => point(spot).map(|Point { x, y }| (Some(x), Some(y))),
        None => Ok((None, None)),
    };
    Ok(match action {
        ModelAction::Screenshot => "Took a screenshot".to_owned(),
        ModelAction::Zoom(from, to) => {
            // The region is only checked here. Its picture is taken after the last action.
            scaling.desktop_region(*from, *to)?;
            "Zoomed in. Coordinates still refer to the whole screenshot".to_owned()
        }
        ModelAction::CursorPosition => match session.connection().pointer()?.position {
            Some(position) => {
                let Point { x, y } = scaling.to_screenshot(position);
                format!("X={x},Y={y}")
            }
            None => "The pointer has not been placed yet".to_owned(),
        },
        ModelAction::Wait(time) => {
            tokio::time::sleep(time.duration()).await;
            format!("Waited {time}")
        }
        ModelAction::Move(spot) => {
            let Point { x, y } = point(*spot)?;
            session.mouse().move_to(x, y).await?;
            format!("The pointer is {}", describe_place(Some(*spot)))
        }
        ModelAction::Click { at, button, count, modifiers } => {
            let (x, y) = coordinates(at)?;
            let modifiers = modifiers.clone();
            let click = mouse::Click { x, y, button: *button, count: *count, modifiers, ..Default::default() };
            session.call(click).await?;
            format!("{} {}", describe_click(*button, *count), describe_place(*at))
        }
        ModelAction::ClickMark { mark, button, count } => {
            let text = click_mark(session, *mark, *button, *count).await?;
            format!("{} {text:?}", describe_click(*button, *count))
        }
        ModelAction::Button { at, is_down } => {
            let (x, y) = coordinates(at)?;
            if *is_down {
                session.mouse().down().x(x).y(y).await?;
                "The left button is down".to_owned()
            } else {
                session.mouse().up().x(x).y(y).await?;
                "The left button is up".to_owned()
            }
        }
        ModelAction::Drag { path, modifiers } => {
            let points = path.iter().copied().map(point).collect::<Result<Vec<_>>>()?;
            session.mouse().drag(points).modifiers(modifiers.clone()).await?;
            format!("Dragged, and let go {}", describe_place(path.last().copied()))
        }
        ModelAction::Scroll { at, turns, modifiers } => {
            let mut gesture = session.gesture(INPUT_TIMEOUT).await?;
            let given = at.map(point).transpose()?;
            let pointer = session.connection().pointer()?.position;
            let target = given.or(pointer).unwrap_or(scaling.desktop.center());
            for (index, (direction, notches)) in turns.iter().enumerate() {
                let input = || Input::wheel(target, *direction, *notches, modifiers);
                let scrolled =
                    tape::input(session, input, gesture.scroll(target, *direction, *notches, modifiers)).await;
                scrolled.map_err(|error| if index > 0 { error.with_delivery(Delivery::Uncertain) } else { error })?;
            }
            format!("Scrolled {}", describe_place(*at))
        }
        ModelAction::Type(text) => {
            session.keyboard().type_text(text).await?;
            format!("Typed {} characters", text.chars().count())
        }
        ModelAction::TypeSecret(name) => {
            session.keyboard().type_secret(name).await?;
            format!("Typed the secret {name} (its value is hidden)")
        }
        ModelAction::Press(keys) => {
            session.keyboard().send(keys).await?;
            format!("Pressed {keys}")
        }
        ModelAction::Hold(keys, time) => {
            let timeout = (time.duration() + INPUT_TIMEOUT.duration()).into();
            session.call(keyboard::Press { keys: keys.clone(), hold: *time, timeout }).await?;
            format!("Held {keys} for {time}")
        }
    })
}

/// Clicks only if it is still what the model was shown, however long the model has thought. Gives its text.
async fn click_mark(session: &Session, number: usize, button: Button, count: u32) -> Result<String> {
    let found = session.part::<LastView>().mark(number);
    let (seq, mark) = found.ok_or_else(|| Error::invalid(format!("the last screenshot has no mark {number}")))?;
    if let Some(reference) = mark.reference {
        session.element(reference).click().button(button).count(count).input(RealInput::Allowed).await?;
        return Ok(mark.text);
    }
    let mut gesture = session.gesture_by(Deadline::after(INPUT_TIMEOUT)).await?;
    gesture.let_pointer_rest().await;
    if session.connection().has_changed_since(seq, mark.bounds)? {
        return Err(changed_since_screenshot(&format!("the place of mark {number}")));
    }
    let at = Some(mark.bounds.center());
    tape::input(session, || Input::click(at, button, count, &[]), gesture.click(at, button, count, &[])).await?;
    Ok(mark.text)
}
