//! The one result of an action on whatever a locator has found.

use rdp_agent_protocol::ui::ActionMethod;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Element, ImageMatch, Match, Target, Window};
use crate::Delivery;

/// The result of an action on what a locator has found.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "ActionResultOf{T}")]
#[non_exhaustive]
pub struct ActionResult<T> {
    /// `verified` if the effect was read back, and otherwise `delivered`.
    pub delivery: Delivery,
    /// How it was done. It is `none` if things were as wanted already.
    pub method: ActionMethod,
    /// What was acted on.
    pub target: T,
    /// If the agent did it: the element afterwards, or before if it went.
    pub element: Option<Element>,
    /// If the agent did it: the window afterwards, or before if it went.
    pub window: Option<Window>,
    /// The request to the agent that did it. It is empty if the agent had no part.
    pub request_id: String,
    /// Whether this is the record of an earlier call with the same key, and nothing was done now. A record has no
    /// values, and its refs are stale.
    pub replayed: bool,
}

/// The result of an action on text.
pub type Clicked = ActionResult<Match>;
/// The result of an action on a picture.
pub type ImageClicked = ActionResult<ImageMatch>;
/// The result of an action on an element, a window or a program.
pub type UiAction = ActionResult<Option<Element>>;
/// The result of an action on a target.
pub type TargetClicked = ActionResult<Target>;

impl<T> ActionResult<T> {
    /// The result of real input that was aimed from the pixels.
    pub(crate) fn by_input(target: T) -> Self {
        Self {
            delivery: Delivery::Delivered,
            method: ActionMethod::Input,
            target,
            element: None,
            window: None,
            request_id: String::new(),
            replayed: false,
        }
    }

    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> ActionResult<U> {
        let Self { delivery, method, target, element, window, request_id, replayed } = self;
        ActionResult { delivery, method, target: convert(target), element, window, request_id, replayed }
    }
}
