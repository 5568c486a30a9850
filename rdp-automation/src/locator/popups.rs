//! Pop-ups that are dismissed whenever they get in a call's way.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rdp_agent_protocol::ui::{Click, ElementAction};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::absence::is_shown;
use super::act::{Act, ActOptions};
use super::{AnyQuery, Attempt, Context, Finder, Goal, resolve};
use crate::operation::Request;
use crate::operation::prelude::*;
use crate::session::Part;
use crate::{Button, Deadline, Delivery, Error};

const MAX_POPUPS: usize = 32;
/// The tree can lag behind the picture, so a frame counts as free of pop-ups only once it is this old.
const TREE_LAG: Duration = Duration::from_millis(300);
/// How long a pop-up has to go after its click. If it is still there then, it is taken for another one.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);
/// A pop-up's text can go before its window does, and keys are lost until the window behind it has the focus again. So
/// the screen has to stay still for this long afterwards.
const QUIET_AFTER_CLOSING: Duration = Duration::from_millis(300);
/// A screen with an animation never stays still.
const LONGEST_WAIT_FOR_QUIET: Duration = Duration::from_secs(1);

/// The step with which the trace shows a dismissal.
const DISMISSAL: Metadata = Metadata::new("popup.dismiss", Changes::Desktop, Screen::Needed, Permission::Never);

/// A pop-up that the session dismisses.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Popup {
    /// Names it in the trace, and for `remove_popup`.
    pub name: String,
    /// How often it may be dismissed.
    pub times: u32,
    /// How often it has been.
    pub dismissed: u32,
}

#[derive(Clone)]
struct Handler {
    popup: Popup,
    when: AnyQuery,
    click: AnyQuery,
}

impl Handler {
    /// Whether its pop-up may still be dismissed.
    fn is_armed(&self) -> bool {
        self.popup.dismissed < self.popup.times
    }
}

#[derive(Default)]
pub(super) struct Popups {
    handlers: Mutex<Vec<Handler>>,
    /// The last frame that is known to have no pop-up. While it stays, nothing is looked for.
    clear_frame: Mutex<Option<u64>>,
    /// Two callers must not click the same pop-up.
    turn: tokio::sync::Mutex<()>,
}

/// A session's place for its pop-ups.
#[derive(Default)]
pub(crate) struct PopupHandlers(pub(super) Arc<Popups>);

impl Part for PopupHandlers {
    fn clear_the_way(&self, session: &Session, deadline: Deadline) -> Option<BoxFuture<'static, Result<bool>>> {
        if !self.0.are_armed() {
            return None;
        }
        let context = Context::with_progress(session, Progress::until(deadline));
        let popups = self.0.clone();
        Some(Box::pin(async move { popups.dismiss(&context).await }))
    }
}

impl Popups {
    pub(super) fn add(&self, popup: Popup, when: AnyQuery, click: AnyQuery) -> Result<()> {
        let mut handlers = self.handlers.lock();
        handlers.retain(|handler| handler.popup.name != popup.name);
        Error::check_limit("the number of pop-ups", handlers.len() + 1, MAX_POPUPS)?;
        handlers.push(Handler { popup, when, click });
        *self.clear_frame.lock() = None;
        Ok(())
    }

    pub(super) fn remove(&self, name: &str) -> Result<Popup> {
        let mut handlers = self.handlers.lock();
        let Some(index) = handlers.iter().position(|handler| handler.popup.name == name) else {
            let names = handlers.iter().map(|handler| &handler.popup.name).collect::<Vec<_>>();
            return Err(Error::invalid(format!("there is no pop-up called {name:?}")).with_detail("names", names));
        };
        Ok(handlers.remove(index).popup)
    }

    pub(super) fn list(&self) -> Vec<Popup> {
        self.handlers.lock().iter().map(|handler| handler.popup.clone()).collect()
    }

    /// Whether any pop-up may still be dismissed.
    pub(super) fn are_armed(&self) -> bool {
        self.handlers.lock().iter().any(Handler::is_armed)
    }

    /// Whether this frame has yet to be searched for them.
    pub(super) fn are_due(&self, seq: u64) -> bool {
        self.are_armed() && *self.clear_frame.lock() != Some(seq)
    }

    /// Dismisses pop-ups until none is left. Gives whether there was any.
    pub(super) fn dismiss<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            // A click in the middle of a drag or a chord would not act as a plain click.
            if !self.are_due(context.backend.frame()?.seq()) || context.backend.holds_input() {
                return Ok(false);
            }
            let taking_turn = async { Ok(self.turn.lock().await) };
            let turn_deadline = context.deadline().at_least(CLOSE_TIMEOUT);
            let _turn = turn_deadline.limit("another call to dismiss a pop-up", taking_turn).await?;
            let context = Context { popups: None, ..context.clone() };
            let mut has_dismissed = false;
            while let Some((handler, when)) = self.first_shown(&context).await? {
                if has_dismissed && context.deadline().has_passed() {
                    let awaited = format!("the pop-up {:?} to stay away", handler.popup.name);
                    return Err(context.progress.explain(context.deadline().missed(&awaited)));
                }
                self.dismiss_one(&context, &handler, &when).await?;
                has_dismissed = true;
            }
            Ok(has_dismissed)
        })
    }

    async fn first_shown(&self, context: &Context) -> Result<Option<(Handler, Finder)>> {
        let frame = context.backend.frame()?;
        let is_settled = frame.age() >= TREE_LAG;
        let handlers = self.handlers.lock().clone();
        for handler in handlers.into_iter().filter(Handler::is_armed) {
            let when = Finder::open(context, handler.when.clone()).await?;
            let look = when.look_at(frame.clone()).await.map_err(|error| in_popup(error, &handler))?;
            if when.picked(&look).iter().any(is_shown) {
                return Ok(Some((handler, when)));
            }
        }
        *self.clear_frame.lock() = is_settled.then(|| frame.seq());
        Ok(None)
    }

    async fn dismiss_one(&self, context: &Context, handler: &Handler, when: &Finder) -> Result<()> {
        let name = &handler.popup.name;
        context.progress.log(format!("dismissing the pop-up {name:?}"));
        let button = Finder::open(context, handler.click.clone()).await?;
        let dismissing = async {
            let clicked = resolve(context, Dismissal::new(when, &button)?).await;
            let may_have_clicked = match &clicked {
                Ok(has_clicked) => *has_clicked,
                Err(error) => !error.is_safe_to_retry(),
            };
            if may_have_clicked {
                self.count_dismissal(name);
            }
            clicked?;
            await_closing(when).await?;
            context.backend.let_drawing_pause(QUIET_AFTER_CLOSING, None, Deadline::after(LONGEST_WAIT_FOR_QUIET)).await;
            Ok(())
        };
        let parameters = json!({ "name": name, "when": when.describe(), "click": button.describe() });
        let request = Request { metadata: DISMISSAL, group: None, subject: ().into(), parameters };
        context.backend.traced(request, Box::pin(dismissing)).await.map_err(|error| in_popup(error, handler))
    }

    fn count_dismissal(&self, name: &str) {
        if let Some(handler) = self.handlers.lock().iter_mut().find(|handler| handler.popup.name == name) {
            handler.popup.dismissed += 1;
        }
    }
}

/// The caller's own action has not begun, but a click on the pop-up may have hit something else.
fn in_popup(error: Error, handler: &Handler) -> Error {
    let delivery = if error.is_safe_to_retry() { Delivery::NotDelivered } else { Delivery::Uncertain };
    let name = &handler.popup.name;
    error.with_more(&format!(" (for the pop-up {name:?})")).with_detail("popup", name).with_delivery(delivery)
}

/// Waits for one look without the pop-up. If that was only a flicker, the next check finds it again.
async fn await_closing(when: &Finder) -> Result<()> {
    let deadline = Deadline::after(CLOSE_TIMEOUT);
    loop {
        let look = when.look().await?;
        let has_gone = !when.picked(&look).iter().any(is_shown);
        if has_gone || !when.wait_for_change(look.frame().seq(), deadline).await? {
            return Ok(());
        }
        if deadline.has_passed() {
            return Ok(());
        }
    }
}

/// The goal of clicking a pop-up's button, unless the pop-up goes by itself first. Gives whether it clicked.
struct Dismissal {
    when: Finder,
    click: Act,
}

impl Dismissal {
    fn new(when: &Finder, button: &Finder) -> Result<Self> {
        let click = ElementAction::Click(Click { button: Button::Left, count: 1, modifiers: Vec::new() });
        let click = Act::new(button, click, ActOptions::new(None, None))?;
        Ok(Self { when: when.clone(), click })
    }
}

impl Goal for Dismissal {
    type Output = bool;

    fn describe(&self) -> String {
        self.click.describe()
    }

    fn finders(&self) -> Vec<Finder> {
        [vec![self.when.clone()], self.click.finders()].concat()
    }

    async fn attempt(&mut self) -> Result<Attempt<bool>> {
        let context = self.when.context();
        context.backend.await_control(context.deadline()).await?;
        // Without the pop-up, a button of the same name belongs to something else.
        let look = self.when.look().await?;
        if !self.when.picked(&look).iter().any(is_shown) {
            return Ok(Attempt::Done(false));
        }
        Ok(match self.click.attempt().await? {
            Attempt::Done(_) => Attempt::Done(true),
            Attempt::NotYet(pending) => Attempt::NotYet(pending),
        })
    }
}
