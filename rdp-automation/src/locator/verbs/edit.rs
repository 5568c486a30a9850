//! Changing a control.

use rdp_agent_protocol::ui::{ElementAction, RealInput};

use super::pointer::act;
use crate::found::ActionResult;
use crate::locator::act::ActOptions;
use crate::locator::{Context, Control, Locator};
use crate::operation::prelude::*;
use crate::{Direction, Error, IntoSetting, Seconds};

const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_STEPS: u32 = 1000;

impl<Q: Control> Locator<Q> {
    /// Replaces a field's text, or sets a slider.
    ///
    /// ```no_run
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.element("Customer").fill("Müller & Söhne").await?;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// If the field shows something else afterwards, the error is `action_failed`, with what it shows.
    pub fn fill(&self, text: impl IntoSetting<Option<String>>) -> Call<Fill, Q> {
        self.call(Fill::default().text(text))
    }

    /// Replaces a field's text with one of the session's secrets.
    pub fn fill_secret(&self, secret: impl IntoSetting<Option<String>>) -> Call<Fill, Q> {
        self.call(Fill::default().secret(secret))
    }

    /// Adds to the end of a field's text.
    pub fn type_text(&self, text: impl IntoSetting<String>) -> Call<TypeInto, Q> {
        self.call(TypeInto::default().text(text))
    }

    /// Empties a field.
    pub fn clear(&self) -> Call<Clear, Q> {
        self.call(Clear::default())
    }

    /// Gives it the keyboard.
    pub fn focus(&self) -> Call<Focus, Q> {
        self.call(Focus::default())
    }

    /// Selects it.
    pub fn select(&self) -> Call<Select, Q> {
        self.call(Select::default())
    }

    /// Selects one of its items.
    pub fn select_item(&self, item: impl IntoSetting<Option<String>>) -> Call<Select, Q> {
        self.call(Select::default().item(item))
    }

    /// Turns it on if it is off, and off if it is on.
    pub fn toggle(&self) -> Call<Toggle, Q> {
        self.call(Toggle::default())
    }

    /// Turns it on.
    pub fn check(&self) -> Call<Check, Q> {
        self.call(Check::default())
    }

    /// Turns it off.
    pub fn uncheck(&self) -> Call<Uncheck, Q> {
        self.call(Uncheck::default())
    }

    /// Opens a tree item, a combo box or a menu.
    pub fn expand(&self) -> Call<Expand, Q> {
        self.call(Expand::default())
    }

    /// Closes it again.
    pub fn collapse(&self) -> Call<Collapse, Q> {
        self.call(Collapse::default())
    }

    /// Opens its context menu.
    pub fn context_menu(&self) -> Call<OpenContextMenu, Q> {
        self.call(OpenContextMenu::default())
    }

    /// Scrolls what it shows.
    pub fn scroll(&self, direction: Direction) -> Call<Scroll, Q> {
        self.call(Scroll::default().direction(direction))
    }
}

pub(super) fn checked_text(text: String) -> Result<String> {
    Error::check_limit("the length of the text in bytes", text.len(), MAX_TEXT_BYTES)?;
    if text.contains('\0') { Err(Error::invalid("no field can hold a NUL character")) } else { Ok(text) }
}

/// Replaces the text of a field or a cell, or sets a slider's number, and reads it back.
#[parameters(call)]
pub struct Fill {
    /// The new text.
    pub text: Option<String>,
    /// Instead, a key of the session's `secrets`. No result or error shows its value.
    pub secret: Option<String>,
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for Fill {
    const METADATA: Metadata = Metadata::new("fill", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .positional(&["text?"])
        .private(&["text"]);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = match (self.text, self.secret) {
            (Some(text), None) => ElementAction::Fill { text: checked_text(text)?, is_secret: false },
            (text, Some(name)) if text.as_deref().is_none_or(str::is_empty) => {
                let secret = session.use_secret(&name)?.expose().to_owned();
                ElementAction::Fill { text: checked_text(secret)?, is_secret: true }
            }
            _ => return Err(Error::invalid("fill needs either a text or a secret")),
        };
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Adds text to the end of a field, and reads it back.
#[parameters(call)]
pub struct TypeInto {
    /// The text to add.
    pub text: String,
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for TypeInto {
    const METADATA: Metadata = Metadata::new("type", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .positional(&["text"])
        .private(&["text"]);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = ElementAction::Append { text: checked_text(self.text)? };
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Empties a field.
#[parameters(call)]
pub struct Clear {
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for Clear {
    const METADATA: Metadata = Metadata::new("clear", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = ElementAction::Fill { text: String::new(), is_secret: false };
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Gives the element the keyboard, which brings its window to the front.
#[parameters(call)]
pub struct Focus {
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for Focus {
    const METADATA: Metadata = Metadata::new("focus", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = ElementAction::Focus;
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Selects the element, or one of its items.
#[parameters(call)]
pub struct Select {
    /// The whole text of an item, a tab or a cell of a row in it, in view or not.
    pub item: Option<String>,
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for Select {
    const METADATA: Metadata =
        Metadata::new("select", Changes::Desktop, Screen::Needed, Permission::AllTools).positional(&["item?"]);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = ElementAction::Select { item: self.item };
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Turns a check box on if it is off, and off if it is on.
#[parameters(call)]
pub struct Toggle {
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for Toggle {
    const METADATA: Metadata = Metadata::new("toggle", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = ElementAction::Toggle { to: None };
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Turns a check box or a radio button on, unless it is.
#[parameters(call)]
pub struct Check {
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for Check {
    const METADATA: Metadata = Metadata::new("check", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = ElementAction::Toggle { to: Some(true) };
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Turns a check box off, unless it is.
#[parameters(call)]
pub struct Uncheck {
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for Uncheck {
    const METADATA: Metadata = Metadata::new("uncheck", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = ElementAction::Toggle { to: Some(false) };
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Opens a tree item, a combo box or a menu, unless it is open.
#[parameters(call)]
pub struct Expand {
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for Expand {
    const METADATA: Metadata = Metadata::new("expand", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = ElementAction::Expand { to: true };
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Closes a tree item, a combo box or a menu, unless it is closed.
#[parameters(call)]
pub struct Collapse {
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for Collapse {
    const METADATA: Metadata = Metadata::new("collapse", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = ElementAction::Expand { to: false };
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Opens the element's context menu.
#[parameters(call)]
pub struct OpenContextMenu {
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for OpenContextMenu {
    const METADATA: Metadata = Metadata::new("context_menu", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = ElementAction::ContextMenu;
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}

/// Scrolls what the element shows, or else what it is in.
#[parameters(call)]
pub struct Scroll {
    /// Which way the view moves.
    #[default(Direction::Down)]
    pub direction: Direction,
    /// Steps of the scroll bar, or notches of the wheel, from 1 to 1,000.
    #[default(3)]
    pub amount: u32,
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for Scroll {
    const METADATA: Metadata = Metadata::new("scroll", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .positional(&["direction", "amount?"]);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let action = match self.amount {
            1..=MAX_STEPS => ElementAction::Scroll { heading: self.direction, amount: self.amount },
            amount => return Err(Error::invalid(format!("a scroll amount is 1 to {MAX_STEPS}, not {amount}"))),
        };
        act(&Context::begin(session, self.timeout), query, action, ActOptions::new(self.input, self.idempotency_key))
            .await
    }
}
