//! The client's half of an action: lending the agent the mouse and keyboard, and reporting how far it got.

use std::time::Duration;

use rdp_agent_protocol::ui::{Acted, Action, Ask, Deed, Heading, MouseButton, Stroke, Turn};
use rdp_agent_protocol::{Effect, Failure, FailureKind, decode, encode};
use rdp_core::{Gesture, Typing};
use schemars::JsonSchema;
use serde::Serialize;

use super::asking::{self, LOOK, OVERHEAD};
use super::{ActionMethod, Element, Window};
use crate::activity::point_witness;
use crate::agent::exchange::Exchange;
use crate::agent::request::{self, PointOfNoReturn};
use crate::{Button, Deadline, Delivery, Direction, Error, ErrorCode, Result, Seconds, Session};

/// The result of an action on an element, a window or a program.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UiAction {
    /// `verified` if the effect was read back, and otherwise `delivered`.
    pub delivery: Delivery,
    /// How it was done. It is `none` if things were as wanted already.
    pub method: ActionMethod,
    /// The element afterwards, or before if it went.
    pub element: Option<Element>,
    /// The window afterwards, or before if it went.
    pub window: Option<Window>,
    /// The request that did it.
    pub request_id: String,
    /// Whether this is the record of an earlier call with the same key, and nothing was done now. A record has no
    /// values, and its refs are stale.
    pub replayed: bool,
}

impl UiAction {
    pub(crate) fn new(session: &Session, acted: Acted, replayed: bool) -> Result<Self> {
        let Acted { request_id, method, is_verified, element, window, failure } = acted;
        if let Some(failure) = failure {
            let is_in_doubt = matches!(failure.kind, FailureKind::Unresponsive | FailureKind::Indeterminate);
            let error = asking::with_elements(session, request::error(failure));
            let error = error.with_detail("request_id", request_id).with_detail("method", method);
            return Err(match is_in_doubt {
                true => error.with_delivery(Delivery::Uncertain).with_hint("Look at the program before you try again"),
                false => error.with_delivery(Delivery::Delivered),
            });
        }
        let element = element.map(|node| Element::new(session, node));
        if let (Some(witness), Some(bounds)) = (point_witness(), element.as_ref().and_then(|element| element.bounds)) {
            witness(bounds.center());
        }
        Ok(Self {
            delivery: if is_verified { Delivery::Verified } else { Delivery::Delivered },
            method,
            element,
            window: window.map(|window| Window::new(session, window)),
            request_id,
            replayed,
        })
    }
}

/// Waits for up to `timeout` until the deed can be done, and has it done once.
pub(super) async fn perform(session: &Session, deed: Deed, key: Option<String>, timeout: Seconds) -> Result<UiAction> {
    let (deadline, deed, key) = (Deadline::after(timeout), &deed, &key);
    asking::patiently(session, timeout, |is_last| async move {
        session.await_control(deadline).await?;
        attempt(session, deed, key.clone(), is_last).await
    })
    .await
}

pub(super) async fn attempt(session: &Session, deed: &Deed, key: Option<String>, explain: bool) -> Result<UiAction> {
    let waits = match deed {
        Deed::Element { .. } => 0.0,
        Deed::Window { wait, .. } | Deed::CloseProgram { wait, .. } => 2.0 * wait,
    };
    let deadline =
        Deadline::after(Duration::try_from_secs_f64(waits).unwrap_or(Duration::MAX).saturating_add(LOOK + OVERHEAD));
    let refusal = parking_lot::Mutex::new(None);
    let attempt = |mut exchange: Exchange, ticket, point: PointOfNoReturn| {
        let request = asking::request(session, &exchange, Ask::Act { ticket, deed: deed.clone() }, LOOK, explain);
        let refusal = &refusal;
        async move {
            point.pass();
            exchange.send(&encode(&request)).await?;
            converse(session, deed, exchange, deadline, refusal).await.map(Effect::Acted)
        }
    };
    match request::once(session, key, deadline, attempt).await {
        Ok((Effect::Acted(acted), is_replay)) => UiAction::new(session, *acted, is_replay),
        Ok(_) => Err(request::wrong_effect()),
        // The agent only hands back what the input was refused for, which this end knows better.
        Err(error)
            if error.is_safe_to_retry()
                && let Some(refusal) = refusal.lock().take() =>
        {
            Err(refusal)
        }
        Err(error) => Err(asking::with_elements(session, error)),
    }
}

async fn converse(
    session: &Session,
    deed: &Deed,
    mut exchange: Exchange,
    deadline: Deadline,
    refusal: &parking_lot::Mutex<Option<Error>>,
) -> std::result::Result<Box<Acted>, Failure> {
    let mut gesture = Err(Error::new(ErrorCode::ProtocolError, "the agent asked for input out of turn"));
    loop {
        let answer = match decode(&exchange.receive().await?)? {
            Turn::Done(acted) => {
                exchange.leave();
                return Ok(acted);
            }
            Turn::WantsInput => {
                gesture = session.gesture_by(deadline).await;
                None
            }
            Turn::Input(strokes) => {
                send(gesture.as_mut().map_err(|error| error.clone()), &strokes, deed).await.err().map(|error| {
                    let kind =
                        if error.is_safe_to_retry() { FailureKind::ActionFailed } else { FailureKind::Indeterminate };
                    Failure::new(kind, refusal.lock().insert(error).message())
                })
            }
        };
        exchange.send(&encode(&answer)).await?;
    }
}

async fn send(gesture: Result<&mut Gesture>, strokes: &[Stroke], deed: &Deed) -> Result<()> {
    let gesture = gesture?;
    for stroke in strokes {
        match (stroke, deed) {
            (Stroke::Click { at, click }, _) => {
                let button = match click.button {
                    MouseButton::Left => Button::Left,
                    MouseButton::Right => Button::Right,
                    MouseButton::Middle => Button::Middle,
                };
                gesture.click(Some((*at).into()), button, click.count, &click.modifiers).await?;
            }
            (Stroke::Wheel { at, heading, amount }, _) => {
                let direction = match heading {
                    Heading::Up => Direction::Up,
                    Heading::Down => Direction::Down,
                    Heading::Left => Direction::Left,
                    Heading::Right => Direction::Right,
                };
                gesture.scroll((*at).into(), direction, *amount, &[]).await?;
            }
            (Stroke::Press(chord), _) => gesture.press(&[chord], Duration::ZERO, Duration::ZERO).await?,
            (Stroke::Type, Deed::Element { action: Action::Fill { text, is_secret }, .. }) => {
                type_in(gesture, text, *is_secret).await?;
            }
            (Stroke::Type, Deed::Element { action: Action::Append { text }, .. }) => {
                type_in(gesture, text, false).await?;
            }
            (Stroke::Type, _) => {
                return Err(Error::new(ErrorCode::ProtocolError, "the agent asked to type, and there is no text"));
            }
        }
    }
    Ok(())
}

/// An action has only so long, so a long text goes unpaced. The agent reads the field back either way.
async fn type_in(gesture: &mut Gesture, text: &str, is_secret: bool) -> Result<()> {
    const MAX_PACED_CHARACTERS: usize = 500;
    let delay = (text.chars().count() > MAX_PACED_CHARACTERS).then_some(Duration::ZERO);
    gesture.type_text(text, Typing { is_secret, delay, ..Typing::default() }).await.map(drop)
}
