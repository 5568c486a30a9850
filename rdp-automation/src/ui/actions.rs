//! What can be done to an element.

use rdp_agent_protocol::ui::{Action, Click, Deed, Heading, MouseButton};

use super::{ElementQuery, RealInput, UiAction, acting};
use crate::call::operation;
use crate::{Button, Direction, Error, Result, Seconds};

const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_CLICKS: u32 = 3;
const MAX_STEPS: u32 = 1000;

/// Declares an action: its own parameters, then those that all have, and what the agent is to do.
macro_rules! actions {
    ($($(#[doc = $summary:literal])+ $name:ident { $($own:tt)* } |$self:ident, $session:pat_param| $action:expr;)*) => {$(
        operation! {
            $(#[doc = $summary])+
            pub struct $name {
                $($own)*
                /// Whether the real mouse and keyboard may be used.
                input: RealInput = RealInput::Never,
                /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
                idempotency_key: Option<String> = None,
                /// How long to wait for the one match to be shown and enabled.
                timeout: Seconds = Seconds::new(5),
            }
            async fn run($self, session, query: ElementQuery) -> UiAction {
                let $session = session;
                let deed = Deed::Element { query: Box::new(query.to_wire()?), action: $action, input: $self.input };
                acting::perform(session, deed, $self.idempotency_key, $self.timeout).await
            }
        }
    )*};
}

actions! {
    /// Clicks the one match: presses a button, toggles a check box, selects an item or focuses a field. Other kinds of
    /// click mostly need real input.
    ClickElement {
        /// Which button.
        button: Button = Button::Left,
        /// 2 for a double click, 3 for a triple.
        count: u32 = 1,
        /// Keys to hold meanwhile, such as `ctrl`.
        modifiers: Vec<String> = Vec::new(),
    } |self, _| click(self.button, self.count, self.modifiers)?;

    /// Replaces a field's text, or sets a slider's number, and reads it back.
    FillElement {
        /// The new text.
        text: Option<String> = None,
        /// Instead, a key of the session's `secrets`. No result or error shows its value.
        secret: Option<String> = None,
    } |self, session| match (self.text, self.secret) {
        (Some(text), None) => Action::Fill { text: checked(text)?, is_secret: false },
        (text, Some(name)) if text.as_deref().is_none_or(str::is_empty) => Action::Fill { text: checked(session.use_secret(&name)?.expose().to_owned())?, is_secret: true },
        _ => return Err(Error::invalid("fill needs either a text or a secret")),
    };

    /// Adds text to the end of a field, and reads it back.
    TypeIntoElement {
        /// The text to add.
        text: String = String::new(),
    } |self, _| Action::Append { text: checked(self.text)? };

    /// Empties a field.
    ClearElement {} |self, _| Action::Fill { text: String::new(), is_secret: false };

    /// Gives the element the keyboard, which brings its window to the front.
    FocusElement {} |self, _| Action::Focus;

    /// Selects the element, or one of its items.
    SelectElement {
        /// The whole text of an item, a tab or a cell of a row in it, in view or not.
        item: Option<String> = None,
    } |self, _| Action::Select { item: self.item };

    /// Turns a check box on if it is off, and off if it is on.
    ToggleElement {} |self, _| Action::Toggle { to: None };

    /// Turns a check box or a radio button on, unless it is.
    CheckElement {} |self, _| Action::Toggle { to: Some(true) };

    /// Turns a check box off, unless it is.
    UncheckElement {} |self, _| Action::Toggle { to: Some(false) };

    /// Opens a tree item, a combo box or a menu, unless it is open.
    ExpandElement {} |self, _| Action::Expand { to: true };

    /// Closes a tree item, a combo box or a menu, unless it is closed.
    CollapseElement {} |self, _| Action::Expand { to: false };

    /// Opens the element's context menu.
    OpenContextMenu {} |self, _| Action::ContextMenu;

    /// Scrolls what the element shows, or else what it is in.
    ScrollElement {
        /// Which way the view moves.
        direction: Direction = Direction::Down,
        /// Steps of the scroll bar, or notches of the wheel, from 1 to 1,000.
        amount: u32 = 3,
    } |self, _| scroll(self.direction, self.amount)?;

    /// Scrolls until the element is in view. It also finds a row far down a long table.
    ScrollIntoView {} |self, _| Action::ScrollIntoView;
}

pub(super) fn click(button: Button, count: u32, modifiers: Vec<String>) -> Result<Action> {
    let button = match button {
        Button::Left => MouseButton::Left,
        Button::Right => MouseButton::Right,
        Button::Middle => MouseButton::Middle,
        _ => return Err(Error::invalid("an element takes the left, right or middle button")),
    };
    match count {
        1..=MAX_CLICKS => Ok(Action::Click(Click { button, count, modifiers })),
        _ => Err(Error::invalid(format!("a click count is 1 to {MAX_CLICKS}, not {count}"))),
    }
}

fn scroll(direction: Direction, amount: u32) -> Result<Action> {
    let heading = match direction {
        Direction::Up => Heading::Up,
        Direction::Down => Heading::Down,
        Direction::Left => Heading::Left,
        Direction::Right => Heading::Right,
    };
    match amount {
        1..=MAX_STEPS => Ok(Action::Scroll { heading, amount }),
        _ => Err(Error::invalid(format!("a scroll amount is 1 to {MAX_STEPS}, not {amount}"))),
    }
}

fn checked(text: String) -> Result<String> {
    Error::check_limit("the length of the text in bytes", text.len(), MAX_TEXT_BYTES)?;
    if text.contains('\0') { Err(Error::invalid("no field can hold a NUL character")) } else { Ok(text) }
}
