//! All that locators need of a desktop. A session is one, and the tests have a fake that runs in virtual time.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use rdp_agent_protocol::ui::{self as wire, ElementAction};
use rdp_core::{Change, Gesture, Typing};

use super::popups::{PopupHandlers, Popups};
use super::unrest::LastMove;
use crate::found::{Element, UiAction, Window};
use crate::operation::{Notebook, Overrun, Progress, Request, observed};
use crate::session::Session;
use crate::{Deadline, Direction, Error, ErrorCode, Frame, Point, Rect, Result, Seconds};

/// What one call works with.
#[derive(Clone)]
pub(crate) struct Context {
    pub(super) backend: Arc<dyn Backend>,
    pub(crate) progress: Progress,
    /// `None` while a pop-up is being dismissed.
    pub(super) popups: Option<Arc<Popups>>,
    /// Whether a `target` may ask the agent. The tree knows only the present, and nothing of an earlier frame.
    pub(super) may_use_the_tree: bool,
}

impl Context {
    /// Without a timeout of its own, a call has the session's.
    pub fn begin(session: &Session, timeout: Option<Seconds>) -> Self {
        Self::with_progress(session, Progress::begin(session, timeout))
    }

    pub fn with_progress(session: &Session, progress: Progress) -> Self {
        let popups = session.part::<PopupHandlers>().0.clone();
        Self { backend: Arc::new(session.clone()), progress, popups: Some(popups), may_use_the_tree: true }
    }

    pub fn deadline(&self) -> Deadline {
        self.progress.deadline()
    }
}

/// The elements that match a query.
#[derive(Default)]
pub(super) struct Elements {
    pub elements: Vec<Element>,
    /// The refs of the windows that they are in.
    pub windows: Vec<String>,
    /// Why there may be more.
    pub doubt: Option<Error>,
    pub missing_anchor: Option<String>,
}

pub(super) trait Backend: Send + Sync {
    fn frame(&self) -> Result<Frame>;

    /// Whether anything but a caret has changed in the region after frame `since`.
    fn has_changed(&self, since: u64, region: Rect) -> Result<bool>;

    /// The changes of the last few seconds in a region, apart from carets, oldest first.
    fn recent_changes(&self, region: Rect) -> Vec<Change>;

    fn last_move(&self) -> &LastMove;

    /// Waits for a change after frame `since`. False if the deadline comes first.
    fn wait_for_change(&self, since: u64, region: Option<Rect>, deadline: Deadline) -> BoxFuture<'_, Result<bool>>;

    /// Waits until nothing has been drawn for `quiet`, or until the deadline.
    fn let_drawing_pause(&self, quiet: Duration, region: Option<Rect>, deadline: Deadline) -> BoxFuture<'_, ()>;

    /// Waits until the pictures that the server has drawn so far have arrived, where that can be known.
    fn catch_up(&self, deadline: Deadline) -> BoxFuture<'_, ()>;

    /// Waits for the rest of a picture that the server has begun to send.
    #[cfg(feature = "ocr")]
    fn await_whole_picture(&self, deadline: Deadline) -> BoxFuture<'_, Result<()>>;

    /// No reaction to input can be seen sooner than this.
    fn quickest_reaction(&self) -> Duration;

    /// Whether an earlier call has left a key or a button down.
    fn holds_input(&self) -> bool;

    /// Waits while the server hands the session over to another. True if it has then arrived there.
    fn outlast_redirection(&self, _deadline: Deadline) -> BoxFuture<'_, bool> {
        Box::pin(async { false })
    }

    /// Waits while a person has control in the viewer.
    fn await_control(&self, deadline: Deadline) -> BoxFuture<'_, Result<()>>;

    /// Waits for the turn at the mouse and the keyboard.
    fn take_input(&self, deadline: Deadline) -> BoxFuture<'_, Result<Box<dyn Input>>>;

    /// Runs work as a step of its own in the trace.
    fn traced<'a>(&'a self, request: Request, work: BoxFuture<'a, Result<()>>) -> BoxFuture<'a, Result<()>>;

    /// A reader that knows these characters. It loads the models if need be.
    #[cfg(feature = "ocr")]
    fn text_reader(
        &self,
        pack: Option<crate::ocr::models::Pack>,
        characters: String,
    ) -> BoxFuture<'_, Result<Arc<dyn crate::ocr::ReadsText>>>;

    #[cfg(feature = "agent")]
    fn agent(&self) -> &dyn Agent;
}

/// One turn at the mouse and the keyboard. Each method waits for the server's receipt.
pub(super) trait Input: Send + Sync {
    fn scroll(
        &mut self,
        at: Point,
        direction: Direction,
        notches: u32,
        deadline: Deadline,
    ) -> BoxFuture<'_, Result<()>>;

    fn press<'a>(&'a mut self, chord: &'a str, deadline: Deadline) -> BoxFuture<'a, Result<()>>;

    /// Fails if the text could not be typed. It sends nothing.
    fn check_text<'a>(&'a mut self, text: &'a str, is_secret: bool, deadline: Deadline) -> BoxFuture<'a, Result<()>>;

    fn type_text<'a>(&'a mut self, text: &'a str, is_secret: bool, deadline: Deadline) -> BoxFuture<'a, Result<()>>;

    /// Clicks, hovers or drags at a point.
    fn perform<'a>(&'a mut self, action: &'a ElementAction, at: Point, deadline: Deadline)
    -> BoxFuture<'a, Result<()>>;
}

/// The questions that locators put to the agent. Each look ends by the deadline that it is given.
pub(super) trait Agent: Send + Sync {
    fn elements(&self, query: wire::Query, deadline: Deadline) -> BoxFuture<'_, Result<Elements>>;

    /// The one match with its whole value, or the agent's account of why there is none.
    fn element(&self, query: wire::Query, deadline: Deadline) -> BoxFuture<'_, Result<Element>>;

    /// Topmost first.
    fn windows(&self, query: wire::WindowQuery, deadline: Deadline) -> BoxFuture<'_, Result<Vec<Window>>>;

    /// The one match, or the agent's account of why there is none.
    fn window(&self, query: wire::WindowQuery, deadline: Deadline) -> BoxFuture<'_, Result<Window>>;

    /// Has the agent find and act in one request, at most once.
    fn act(
        &self,
        command: wire::UiCommand,
        key: Option<String>,
        deadline: Deadline,
        overrun: Overrun,
    ) -> BoxFuture<'_, Result<UiAction>>;
}

impl Backend for Session {
    fn frame(&self) -> Result<Frame> {
        self.connection().frame()
    }

    fn has_changed(&self, since: u64, region: Rect) -> Result<bool> {
        self.connection().has_changed_since(since, region)
    }

    fn recent_changes(&self, region: Rect) -> Vec<Change> {
        self.connection().recent_changes(region)
    }

    fn last_move(&self) -> &LastMove {
        self.part()
    }

    fn wait_for_change(&self, since: u64, region: Option<Rect>, deadline: Deadline) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move {
            match self.connection().wait_for_change(Some(since), region, deadline).await {
                Ok(_) => Ok(true),
                Err(error) if error.code() == ErrorCode::Timeout => Ok(false),
                Err(error) => Err(error),
            }
        })
    }

    fn let_drawing_pause(&self, quiet: Duration, region: Option<Rect>, deadline: Deadline) -> BoxFuture<'_, ()> {
        Box::pin(async move { _ = self.connection().wait_until_stable(quiet, region, deadline).await })
    }

    fn catch_up(&self, deadline: Deadline) -> BoxFuture<'_, ()> {
        Box::pin(async move { self.connection().catch_up(deadline).await })
    }

    #[cfg(feature = "ocr")]
    fn await_whole_picture(&self, deadline: Deadline) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move { self.connection().await_whole_picture(deadline).await })
    }

    fn quickest_reaction(&self) -> Duration {
        self.connection().quickest_reaction()
    }

    fn holds_input(&self) -> bool {
        self.connection().holds_input()
    }

    fn outlast_redirection(&self, deadline: Deadline) -> BoxFuture<'_, bool> {
        Box::pin(async move { deadline.limit("the redirection", self.recovery().outlast_redirection()).await.is_ok() })
    }

    fn await_control(&self, deadline: Deadline) -> BoxFuture<'_, Result<()>> {
        Box::pin(Session::await_control(self, deadline))
    }

    fn take_input(&self, deadline: Deadline) -> BoxFuture<'_, Result<Box<dyn Input>>> {
        Box::pin(async move {
            let mut gesture = self.gesture_by(deadline).await?;
            // The pointer's rest after a click is not cut short by a timeout of zero.
            gesture.renew(deadline.at_least(super::pointing::INPUT_GRACE));
            gesture.let_pointer_rest().await;
            Ok(Box::new(gesture) as Box<dyn Input>)
        })
    }

    fn traced<'a>(&'a self, request: Request, work: BoxFuture<'a, Result<()>>) -> BoxFuture<'a, Result<()>> {
        Box::pin(observed(self, Request::is_observed_by(self).then_some(request), work))
    }

    #[cfg(feature = "ocr")]
    fn text_reader(
        &self,
        pack: Option<crate::ocr::models::Pack>,
        characters: String,
    ) -> BoxFuture<'_, Result<Arc<dyn crate::ocr::ReadsText>>> {
        Box::pin(async move {
            let reader = crate::ocr::TextReader::open(self, pack, &characters).await?;
            Ok(Arc::new(reader) as Arc<_>)
        })
    }

    #[cfg(feature = "agent")]
    fn agent(&self) -> &dyn Agent {
        self
    }
}

/// Gives a gesture the time that typing a text takes, and says how to type it.
fn prepare_typing(gesture: &mut Gesture, text: &str, is_secret: bool, deadline: Deadline) -> Typing<'static> {
    let typing = Typing { method: None, delay: None, is_secret, paste_key: None };
    gesture.renew(deadline);
    gesture.allow_for_pauses(text, typing);
    typing
}

impl Input for Gesture {
    fn scroll(
        &mut self,
        at: Point,
        direction: Direction,
        notches: u32,
        deadline: Deadline,
    ) -> BoxFuture<'_, Result<()>> {
        self.renew(deadline);
        Box::pin(Gesture::scroll(self, at, direction, notches, &[]))
    }

    fn press<'a>(&'a mut self, chord: &'a str, deadline: Deadline) -> BoxFuture<'a, Result<()>> {
        self.renew(deadline);
        Box::pin(async move { Gesture::press(self, &[chord], Duration::ZERO, Duration::ZERO).await })
    }

    fn check_text<'a>(&'a mut self, text: &'a str, is_secret: bool, deadline: Deadline) -> BoxFuture<'a, Result<()>> {
        let typing = prepare_typing(self, text, is_secret, deadline);
        Box::pin(Gesture::check_text(self, text, typing))
    }

    fn type_text<'a>(&'a mut self, text: &'a str, is_secret: bool, deadline: Deadline) -> BoxFuture<'a, Result<()>> {
        let typing = prepare_typing(self, text, is_secret, deadline);
        Box::pin(async move {
            let method = Gesture::type_text(self, text, typing).await?;
            Notebook::current().note_typing(method);
            Ok(())
        })
    }

    fn perform<'a>(
        &'a mut self,
        action: &'a ElementAction,
        at: Point,
        deadline: Deadline,
    ) -> BoxFuture<'a, Result<()>> {
        self.renew(deadline);
        Box::pin(async move {
            match action {
                ElementAction::Click(click) | ElementAction::ClickBeside { click, .. } => {
                    self.click(Some(at), click.button, click.count, &click.modifiers).await
                }
                ElementAction::Hover => self.move_to(at).await,
                ElementAction::Drag { to, button, modifiers, seconds } => {
                    self.drag(&[at, *to], *button, modifiers, Duration::from_secs_f64(*seconds)).await
                }
                _ => Err(Error::new(ErrorCode::InternalError, "that action is not one for the mouse alone")),
            }
        })
    }
}

#[cfg(feature = "agent")]
impl Agent for Session {
    fn elements(&self, query: wire::Query, deadline: Deadline) -> BoxFuture<'_, Result<Elements>> {
        use crate::agent::{request, ui};
        Box::pin(async move {
            let found: wire::Found = ui::ask(self, wire::Ask::All { query }, deadline).await?;
            let refs = self.part::<crate::found::Refs>();
            Ok(Elements {
                elements: found.nodes.into_iter().map(|node| Element::new(self, node)).collect(),
                windows: found.windows.into_iter().map(|number| refs.give(number)).collect(),
                doubt: found.gaps.into_iter().next().map(request::error),
                missing_anchor: found.missing_anchor,
            })
        })
    }

    fn element(&self, query: wire::Query, deadline: Deadline) -> BoxFuture<'_, Result<Element>> {
        let asking = crate::agent::ui::ask(self, wire::Ask::One { query }, deadline);
        Box::pin(async move { Ok(Element::new(self, asking.await?)) })
    }

    fn windows(&self, query: wire::WindowQuery, deadline: Deadline) -> BoxFuture<'_, Result<Vec<Window>>> {
        Box::pin(super::app_windows::list(self, query, deadline))
    }

    fn window(&self, query: wire::WindowQuery, deadline: Deadline) -> BoxFuture<'_, Result<Window>> {
        use super::app_windows;
        if app_windows::serves(self, &query) {
            return Box::pin(async move { Ok(app_windows::described(&app_windows::one(self, &query)?)) });
        }
        let asking = crate::agent::ui::ask(self, wire::Ask::Window { query }, deadline);
        Box::pin(async move { Ok(Window::new(self, asking.await?)) })
    }

    fn act(
        &self,
        command: wire::UiCommand,
        key: Option<String>,
        deadline: Deadline,
        overrun: Overrun,
    ) -> BoxFuture<'_, Result<UiAction>> {
        Box::pin(async move { crate::agent::ui_action::perform(self, &command, key, deadline, overrun).await })
    }
}
