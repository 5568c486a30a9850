//! Clicking, hovering and dragging.

use rdp_agent_protocol::ui::{self as wire, ElementAction, RealInput};

use crate::found::ActionResult;
use crate::locator::act::{Act, ActOptions, roles_for};
use crate::locator::{AnyQuery, Context, Finder, Locator, Pointable, resolve};
use crate::operation::prelude::*;
use crate::{Button, Error, Point, Seconds};

const MAX_CLICKS: u32 = 3;
const MAX_DRAG: Seconds = Seconds::new(60);

impl<Q: Pointable> Locator<Q> {
    /// Waits for the one match, and clicks it.
    ///
    /// ```no_run
    /// # #[cfg(feature = "ocr")]
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.locate("Post").exact().click().await?;
    /// // The empty field beside a label.
    /// session.locate("Company").click().offset((190, 0)).await?;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// No match, several, or one that keeps changing is an error, and nothing is sent. If the match changes while the
    /// click is on its way, the error is `target_changed` and its delivery is `uncertain`.
    pub fn click(&self) -> Call<Click, Q> {
        self.call(Click::default())
    }

    /// Waits for the one match, and moves the pointer onto it.
    pub fn hover(&self) -> Call<Hover, Q> {
        self.call(Hover::default())
    }

    /// Waits for the one match and for that of another locator, and drags the first onto the second.
    ///
    /// ```no_run
    /// # #[cfg(feature = "ocr")]
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.locate("report.pdf").drag_to(session.locate("Archive")).await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn drag_to(&self, to: impl Into<AnyQuery>) -> Call<DragTo, Q> {
        self.call(DragTo::default().to(to.into()))
    }
}

/// Waits until the action can be done, and does it once.
pub(super) async fn act<Q: Pointable>(
    context: &Context,
    query: Q,
    action: ElementAction,
    options: ActOptions,
) -> Result<ActionResult<Q::Acted>> {
    let finder = Finder::preferring(context, query, roles_for(&action)).await?;
    let done = resolve(context, Act::new(&finder, action, options)?).await?;
    Ok(done.map(Q::acted))
}

/// Waits for the one match, and clicks it. In the pixels, that is a real click on its middle, once it is known not to
/// have changed. In the tree, it presses a button, toggles a check box, selects an item or focuses a field, and a
/// disabled control is waited for.
#[parameters(call)]
pub struct Click {
    /// Which button.
    pub button: Button,
    /// 2 for a double click, 3 for a triple.
    #[default(1)]
    pub count: u32,
    /// Keys to hold meanwhile, such as `ctrl`.
    pub modifiers: Vec<String>,
    /// Clicks so many pixels to the right of the match's middle and below it, with the real mouse.
    pub offset: Option<Point>,
    /// Waits on while the match is less certain than this, from 0 to 1.
    pub min_confidence: f32,
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Pointable> Operation<Q> for Click {
    const METADATA: Metadata = Metadata::new("click", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        if !(1..=MAX_CLICKS).contains(&self.count) {
            return Err(Error::invalid(format!("a click count is 1 to {MAX_CLICKS}, not {}", self.count)));
        }
        let click = wire::Click { button: self.button, count: self.count, modifiers: self.modifiers };
        let action = match self.offset {
            Some(offset) => ElementAction::ClickBeside { click, offset },
            None => ElementAction::Click(click),
        };
        let options =
            ActOptions { min_confidence: self.min_confidence, ..ActOptions::new(self.input, self.idempotency_key) };
        act(&Context::begin(session, self.timeout), query, action, options).await
    }
}

/// Waits for the one match, and moves the real pointer onto its middle, as to show a tooltip or open a menu.
#[parameters(call)]
pub struct Hover {
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Pointable> Operation<Q> for Hover {
    const METADATA: Metadata = Metadata::new("hover", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let options = ActOptions::new(None, None);
        act(&Context::begin(session, self.timeout), query, ElementAction::Hover, options).await
    }
}

/// Waits for the one match and for that of another locator, and drags with the real mouse from one middle to the other.
#[parameters(call)]
pub struct DragTo {
    /// Where to let go.
    pub to: Option<AnyQuery>,
    /// Which button.
    pub button: Button,
    /// Keys to hold meanwhile, such as `ctrl`.
    pub modifiers: Vec<String>,
    /// How long the movement takes, up to a minute. Programs miss a drag that is too quick.
    #[default(Seconds::millis(250))]
    pub duration: Seconds,
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Pointable> Operation<Q> for DragTo {
    const METADATA: Metadata =
        Metadata::new("drag_to", Changes::Desktop, Screen::Needed, Permission::AllTools).positional(&["to"]);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let destination = self.to.ok_or_else(|| Error::invalid("a drag needs a locator to drag to"))?;
        if self.duration > MAX_DRAG {
            return Err(Error::invalid(format!("a drag takes {MAX_DRAG} at most, not {}", self.duration)));
        }
        let context = Context::begin(session, self.timeout);
        let destination = Some(Finder::open(&context, destination).await?);
        let Self { button, modifiers, duration, .. } = self;
        let action = ElementAction::Drag { to: Point::default(), button, modifiers, seconds: duration.into() };
        act(&context, query, action, ActOptions { destination, ..ActOptions::new(None, None) }).await
    }
}
