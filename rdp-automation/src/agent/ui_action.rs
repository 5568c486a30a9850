//! The client's half of an action: lending the agent the mouse and keyboard, and reporting how far it got.

use std::time::Duration;

use rdp_agent_protocol::ui::{Acted, ActionMethod, Ask, ElementAction, Node, Stroke, Turn, UiCommand};
use rdp_agent_protocol::{Effect, Failure, FailureKind, decode, encode};
use rdp_core::{Gesture, Typing};

use super::exchange::Exchange;
use super::request::{self, PointOfNoReturn};
use super::ui;
use crate::found::{Element, UiAction, Window};
use crate::operation::{Notebook, Overrun};
use crate::session::Session;
use crate::{Deadline, Delivery, Error, ErrorCode, Result};

/// What an action may take beyond its look if the caller has set no timeout. Big programs on busy machines need it.
const ACTING: Duration = Duration::from_secs(30);
/// When the agent falls back on real input, that may wait this long for its turn even after the deadline.
const LATE_TURN: Duration = Duration::from_secs(1);
const SHOWN_CHARACTERS: usize = 80;
/// Longer text goes unpaced. The agent reads the field back either way.
const MAX_PACED_CHARACTERS: usize = 500;
const PER_PACED_CHARACTER: Duration = Duration::from_millis(120);

impl UiAction {
    pub(crate) fn new(session: &Session, acted: Acted, replayed: bool) -> Result<Self> {
        let Acted { request_id, method, is_verified, element, window, failure } = acted;
        if let Some(failure) = failure {
            let is_in_doubt = matches!(failure.kind, FailureKind::Unresponsive | FailureKind::Indeterminate);
            let disagrees = failure.kind == FailureKind::ActionFailed;
            let mut error = ui::with_elements(session, request::error(failure));
            if disagrees {
                error = with_found_value(error, element.as_ref(), method);
            }
            let error = error.with_detail("request_id", request_id).with_detail("method", method);
            if is_in_doubt {
                return Err(error
                    .with_delivery(Delivery::Uncertain)
                    .with_hint("Look at the program before you try again"));
            }
            return Err(error.with_delivery(Delivery::Delivered));
        }
        let element = element.map(|node| Element::new(session, node));
        if let Some(bounds) = element.as_ref().and_then(|element| element.bounds) {
            Notebook::current().note_point(bounds.center());
        }
        Ok(Self {
            delivery: if is_verified { Delivery::Verified } else { Delivery::Delivered },
            method,
            target: element.clone(),
            element,
            window: window.map(|window| Window::new(session, window)),
            request_id,
            replayed,
        })
    }
}

/// Adds the value that was found, which the agent keeps out of its message because it records that.
fn with_found_value(mut error: Error, element: Option<&Node>, method: ActionMethod) -> Error {
    if let Some(value) = element.and_then(|element| element.value.as_deref()) {
        let shown: String = value.chars().take(SHOWN_CHARACTERS).collect();
        error = error.with_more(&format!("; it shows {shown:?}"));
    }
    match method {
        ActionMethod::Pattern | ActionMethod::Message => {
            error.with_hint("If the program notices only the real mouse and keyboard, set input to only")
        }
        _ => error,
    }
}

fn pauses_for(text: &str) -> Duration {
    PER_PACED_CHARACTER * text.chars().count().min(MAX_PACED_CHARACTERS) as u32
}

/// How long a command may go on after its look has ended.
fn time_to_act(command: &UiCommand, overrun: Overrun) -> Duration {
    let UiCommand::Element { action, .. } = command else { return ui::SHORTEST_LOOK };
    let input = match (action, overrun) {
        (ElementAction::Drag { seconds, .. }, _) => Duration::from_secs_f64(*seconds),
        (ElementAction::Fill { text, .. } | ElementAction::Append { text }, Overrun::AsNeeded) => pauses_for(text),
        _ => Duration::ZERO,
    };
    match overrun {
        Overrun::OneLook => ui::SHORTEST_LOOK + input,
        Overrun::AsNeeded => ACTING + input,
    }
}

/// Has the command done at most once.
pub(crate) async fn perform(
    session: &Session,
    command: &UiCommand,
    key: Option<String>,
    looking: Deadline,
    overrun: Overrun,
) -> Result<UiAction> {
    session.keeper().link(session, looking).await?;
    Notebook::current().note_attempt(session);
    let acting = looking.postponed(time_to_act(command, overrun));
    let deadline = acting.postponed(ui::REPLY);
    let refusal = parking_lot::Mutex::new(None);
    let attempt = |mut exchange: Exchange, ticket, point: PointOfNoReturn| {
        let request = ui::request(session, &exchange, Ask::Act { ticket, command: command.clone() }, acting);
        let refusal = &refusal;
        async move {
            point.pass();
            exchange.send(&encode(&request)).await?;
            serve_input_requests(session, command, exchange, looking, acting, refusal).await.map(Effect::Acted)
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
        // An action that is still running may not have done anything yet.
        Err(error) if error.code() == ErrorCode::Timeout && error.delivery() == Delivery::Delivered => {
            Err(error.with_delivery(Delivery::Uncertain))
        }
        Err(error) => Err(ui::with_elements(session, error)),
    }
}

/// Sends the input that the agent asks for, until it reports the outcome. A failure to send is left in `refusal`.
async fn serve_input_requests(
    session: &Session,
    command: &UiCommand,
    mut exchange: Exchange,
    turn_deadline: Deadline,
    input_deadline: Deadline,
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
                gesture = session.gesture_by(turn_deadline.at_least(LATE_TURN)).await;
                if let Ok(gesture) = &mut gesture {
                    gesture.renew(input_deadline);
                }
                None
            }
            Turn::Input(strokes) => {
                let gesture = gesture.as_mut().map_err(|error| error.clone());
                send(gesture, &strokes, command).await.err().map(|error| {
                    let kind =
                        if error.is_safe_to_retry() { FailureKind::ActionFailed } else { FailureKind::Indeterminate };
                    let failure = Failure::new(kind, error.message());
                    *refusal.lock() = Some(error);
                    failure
                })
            }
        };
        exchange.send(&encode(&answer)).await?;
    }
}

/// A failure is safe to retry only if no stroke has gone out.
async fn send(gesture: Result<&mut Gesture>, strokes: &[Stroke], command: &UiCommand) -> Result<()> {
    let gesture = gesture?;
    // The strokes before the text empty the field, so a text that would be refused has to be refused before them.
    if let Some((text, typing)) = text_of(command)
        && strokes.iter().skip(1).any(|stroke| matches!(stroke, Stroke::Type))
    {
        gesture.check_text(text, typing).await?;
    }
    for (index, stroke) in strokes.iter().enumerate() {
        match send_stroke(gesture, stroke, command).await {
            Err(error) if index > 0 => return Err(error.with_delivery(Delivery::Uncertain)),
            outcome => outcome?,
        }
    }
    Ok(())
}

async fn send_stroke(gesture: &mut Gesture, stroke: &Stroke, command: &UiCommand) -> Result<()> {
    let not_asked_for =
        || Error::new(ErrorCode::ProtocolError, "the agent asked for input that this action does not have");
    match (stroke, command) {
        (Stroke::Click { at, click }, _) => {
            gesture.click(Some((*at).into()), click.button, click.count, &click.modifiers).await?;
        }
        (Stroke::Wheel { at, heading, amount }, _) => gesture.scroll((*at).into(), *heading, *amount, &[]).await?,
        (Stroke::Move { to }, _) => gesture.move_to((*to).into()).await?,
        (
            Stroke::Drag { from },
            UiCommand::Element { action: ElementAction::Drag { to, button, modifiers, seconds }, .. },
        ) => {
            gesture.drag(&[(*from).into(), *to], *button, modifiers, Duration::from_secs_f64(*seconds)).await?;
        }
        (Stroke::Drag { .. }, _) => return Err(not_asked_for()),
        (Stroke::Press(chord), _) => gesture.press(&[chord], Duration::ZERO, Duration::ZERO).await?,
        (Stroke::Type, _) => {
            let (text, typing) = text_of(command).ok_or_else(not_asked_for)?;
            gesture.type_text(text, typing).await?;
        }
    }
    Ok(())
}

/// What a command types, and how.
fn text_of(command: &UiCommand) -> Option<(&str, Typing<'static>)> {
    let (text, is_secret) = match command {
        UiCommand::Element { action: ElementAction::Fill { text, is_secret }, .. } => (text, *is_secret),
        UiCommand::Element { action: ElementAction::Append { text }, .. } => (text, false),
        _ => return None,
    };
    let delay = (text.chars().count() > MAX_PACED_CHARACTERS).then_some(Duration::ZERO);
    Some((text, Typing { is_secret, delay, ..Typing::default() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_without_a_timeout_is_given_time_for_its_pauses() {
        let action = ElementAction::Append { text: "x".repeat(400) };
        let command =
            UiCommand::Element { query: Box::default(), action, input: rdp_agent_protocol::ui::RealInput::Allowed };
        assert_eq!(time_to_act(&command, Overrun::OneLook), Duration::from_secs(5));
        assert_eq!(time_to_act(&command, Overrun::AsNeeded), Duration::from_secs(30 + 48));
    }
}
