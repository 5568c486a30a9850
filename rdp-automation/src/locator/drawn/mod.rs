//! Operating controls that were found in the pixels: with the real mouse and keyboard, and by looking at the result.
//!
//! Each action has one turn at the input from its first click to its last key, so no other caller's input gets between.

mod choose;
mod fill;
mod operator;
mod pane;
mod seek;
#[cfg(feature = "agent")]
mod table;
mod toggle;

use rdp_agent_protocol::ui::{ActionMethod, ElementAction};
use rdp_ocr::Paper;
use rdp_ocr::controls::{Control, Kind};

use self::operator::Operator;
pub(super) use self::operator::Viewer;
pub(super) use self::seek::seek;
#[cfg(feature = "agent")]
pub(super) use self::table::read_table;
use super::finder::Look;
use super::pointing::Aimed;
use super::{Context, Finder};
use crate::found::{ActionResult, Target};
use crate::ocr::controls::{as_element, as_target, is_row, takes_text};
use crate::{Delivery, Error, ErrorCode, Result};

/// Text with more contrast than this is not greyed out.
const GREYEST: u8 = 175;

/// What an action has come to.
enum Done {
    /// Things were as wanted already.
    Needless,
    /// The control, which shows the effect.
    Verified(Control),
    Delivered,
}

/// The refusal for a match that is greyed out.
pub(super) async fn refusal_if_disabled(finder: &Finder, target: &Target, look: &Look) -> Result<Option<Error>> {
    let control = match (&target.drawn, &target.text) {
        (Some(drawn), _) => Some(drawn.control.clone()),
        (None, Some(text)) => {
            let paper = Paper::of(&crate::ocr::picture(look.frame())?, text.bounds());
            if paper.is_none_or(|paper| paper.contrast > GREYEST) {
                return Ok(None);
            }
            let controls = Viewer::new(finder.context()).await?.controls(look.frame(), text.bounds()).await?;
            let has_caption = |control: &Control| {
                matches!(control.kind, Kind::Button | Kind::MenuItem | Kind::CheckBox | Kind::RadioButton)
            };
            controls.into_iter().filter(has_caption).find(|control| control.extent().contains(text.center()))
        }
        (None, None) => None,
    };
    Ok(control.filter(|control| control.states.is_disabled == Some(true)).map(|control| {
        let message = format!("{} is disabled", finder.describe());
        Error::new(ErrorCode::ElementNotReady, message).with_detail("element", as_element(&control))
    }))
}

/// Why the action cannot be done on what the pixels show now. Nothing has been sent then.
pub(super) fn refusal(finder: &Finder, target: &Target, action: &ElementAction) -> Option<Error> {
    use ElementAction::*;
    let control = target.drawn.as_ref().map(|drawn| &drawn.control);
    let (kind, states) = control.map_or((Kind::Text, Default::default()), |control| (control.kind, control.states));
    let is_mark = matches!(kind, Kind::CheckBox | Kind::RadioButton);
    let why = match action {
        Fill { .. } | Append { .. } | Focus if !control.is_some_and(takes_text) => {
            "the pixels show no field with that label"
        }
        Toggle { .. } | Select { item: None } if is_mark && states.is_checked.is_none() => {
            "the pixels do not tell whether it is checked"
        }
        Toggle { to } if kind == Kind::RadioButton && *to != Some(true) && states.is_checked == Some(true) => {
            "a radio button is turned off only by choosing another"
        }
        Toggle { .. } if !is_mark => "the pixels show no check box or radio button with that label",
        Select { item: None }
            if !(is_row(kind) || matches!(kind, Kind::Tab | Kind::RadioButton | Kind::Text | Kind::Heading)) =>
        {
            "the pixels show no tab, row or radio button with that text"
        }
        Select { item: Some(_) }
            if !matches!(kind, Kind::DropDown | Kind::Heading | Kind::Text) || control.is_none() =>
        {
            "the pixels show no list with that label"
        }
        Expand { to: true } if matches!(kind, Kind::DropDown | Kind::MenuItem) => return None,
        Expand { .. } if states.is_expanded.is_none() => "the pixels do not tell whether it is open",
        Scroll { .. } if matches!(kind, Kind::DropDown | Kind::Tab) || control.is_some_and(fill::has_one_line) => {
            "the wheel would change its value"
        }
        _ => return None,
    };
    let message = format!("{} is {target}, and {why}", finder.describe());
    let error = Error::new(ErrorCode::ActionUnsupported, message).with_hint("Start the agent, or click and type");
    Some(error.with_detail("element", target.details()))
}

/// Does an action that [`refusal`] has allowed.
pub(super) async fn perform(finder: &Finder, aimed: Aimed, action: &ElementAction) -> Result<ActionResult<Target>> {
    let target = aimed.target.clone();
    let control = match &target.drawn {
        Some(drawn) => drawn.control.clone(),
        None => Control::new(Kind::Text, target.bounds.unwrap_or_default()),
    };
    let mut operator = Operator::new(finder, aimed, control.kind).await?;
    let outcome = match action {
        ElementAction::Fill { text, is_secret } => fill::replace(&mut operator, &control, text, *is_secret).await,
        ElementAction::Append { text } => fill::append(&mut operator, &control, text).await,
        ElementAction::Focus => fill::focus(&mut operator, &control).await,
        ElementAction::Toggle { to } => toggle::check(&mut operator, &control, *to).await,
        ElementAction::Expand { to } => toggle::expand(&mut operator, &control, *to).await,
        ElementAction::Select { item: None } => toggle::select(&mut operator, &control).await,
        ElementAction::Select { item: Some(item) } => choose::choose(&mut operator, &control, item).await,
        ElementAction::Scroll { heading, amount } => pane::turn_wheel(&mut operator, &control, *heading, *amount).await,
        _ => Err(Error::new(ErrorCode::InternalError, "that action is not one for a drawn control")),
    };
    if let Some(doubt) = operator.doubt.take().filter(|_| !matches!(outcome, Ok(Done::Verified(_)))) {
        return Err(doubt);
    }
    Ok(match outcome.map_err(|error| operator.with_delivery(error))? {
        Done::Needless => needless(target),
        Done::Verified(now) => {
            let now = Control { label: control.label.or(now.label), ..now };
            ActionResult { delivery: Delivery::Verified, ..ActionResult::by_input(as_target(now, Vec::new())) }
        }
        Done::Delivered => ActionResult::by_input(target),
    })
}

/// The result for a match that is as it was wanted already.
pub(super) fn needless(target: Target) -> ActionResult<Target> {
    ActionResult { delivery: Delivery::Verified, method: ActionMethod::None, ..ActionResult::by_input(target) }
}

/// The error for a control that does not show what was done to it.
fn failure(context: &Context, message: String, control: Option<&Control>) -> Error {
    context.progress.log(message.clone());
    Error::new(ErrorCode::ActionFailed, message).with_detail("element", control.map(as_element))
}
