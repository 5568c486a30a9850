//! A person's turn at the mouse, keyboard and clipboard.

use std::time::Duration;

use rdp_core::{ClipboardContent, Connection, Gesture, Typing};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;

use super::stream::Page;
use crate::operation::Effect;
use crate::operation::tape::{self, Input};
use crate::session::Session;
use crate::{Button, Deadline, Direction, Error, ErrorCode, Point, Result, Seconds};

const TIMEOUT: Seconds = Seconds::new(30);
/// A program that takes no pasted character would otherwise hold up the keys behind it.
const TYPING_TIMEOUT: Seconds = Seconds::new(2);
/// What a person did just before giving control back still gets so long to be sent.
const RELEASE_GRACE: Duration = Duration::from_millis(800);
const MAX_CLIPBOARD_BYTES: usize = 1 << 20;

/// What a page sends.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Order {
    Drawn,
    Take,
    Release,
    Move {
        x: i32,
        y: i32,
    },
    Button {
        x: i32,
        y: i32,
        button: Button,
        down: bool,
        #[serde(default)]
        modifiers: Vec<String>,
    },
    Wheel {
        x: i32,
        y: i32,
        direction: Direction,
        amount: u32,
        #[serde(default)]
        modifiers: Vec<String>,
    },
    Press {
        keys: String,
    },
    Type {
        text: String,
    },
    Clipboard {
        text: String,
    },
    /// Presses a chord that pastes. A text goes onto the clipboard first.
    Paste {
        keys: String,
        text: Option<String>,
    },
}

/// Whether a page has control.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Control {
    #[default]
    None,
    /// It will once this action has ended.
    Awaited(String),
    Held,
}

/// Holds automation back until it is dropped.
struct ControlGuard<'a>(&'a Page<'a>);

impl<'a> ControlGuard<'a> {
    fn take(page: &'a Page<'a>) -> Result<Self> {
        if page.viewer.options.view_only {
            return Err(Error::new(ErrorCode::NotAllowed, "this viewer is for viewing only"));
        }
        let was_controlled = page.viewer.is_controlled.send_replace(true);
        if was_controlled {
            return Err(Error::new(ErrorCode::NotAllowed, "another page has control"));
        }
        Ok(Self(page))
    }

    fn record(&self, operation: &'static str) {
        self.0.viewer.activity.begin_named(operation, Effect::Changes, Some("viewer")).conclude(None);
    }
}

impl Drop for ControlGuard<'_> {
    fn drop(&mut self) {
        if self.0.control.send_replace(Control::None) == Control::Held {
            self.record("viewer.release_control");
        }
        self.0.viewer.is_controlled.send_replace(false);
    }
}

pub(super) async fn handle_orders(page: &Page<'_>, mut orders: mpsc::Receiver<Order>) {
    while let Some(order) = orders.recv().await {
        let outcome = match order {
            Order::Take => take_turn(page, &mut orders).await,
            Order::Release => Ok(()),
            _ => Err(Error::new(ErrorCode::NotAllowed, "this page does not have control")),
        };
        page.report(outcome).await;
    }
}

/// The whole turn is one gesture, so nothing comes in between, and nothing stays pressed however it ends.
async fn take_turn(page: &Page<'_>, orders: &mut mpsc::Receiver<Order>) -> Result<()> {
    let control = ControlGuard::take(page)?;
    let mut releases = page.releases.subscribe();
    let connection = page.viewer.recovery.connection();
    let running = page.viewer.activity.acting.lock().first().map(ToString::to_string);
    page.control.send_replace(Control::Awaited(running.unwrap_or("the input that is under way".to_owned())));
    let mut gesture = tokio::select! {
        biased;
        gesture = connection.gesture(Deadline::after(Duration::MAX)) => gesture?.unconfirmed(),
        _ = releases.changed() => return Ok(()),
    };
    let clipboard_seq = connection.clipboard().seq();
    page.control.send_replace(Control::Held);
    control.record("viewer.take_control");
    let acting = async {
        while let Some(order) = orders.recv().await.filter(|order| !matches!(order, Order::Release)) {
            let outcome = carry_out(order, &mut gesture, &page.viewer.session()?).await;
            page.report(outcome).await;
        }
        Ok(())
    };
    let overdue = async {
        let _ = releases.changed().await;
        tokio::time::sleep(RELEASE_GRACE).await;
    };
    tokio::select! {
        outcome = acting => return outcome,
        () = share_copies(page, &connection, clipboard_seq) => return Ok(()),
        _ = connection.ended() => return Ok(()),
        () = overdue => {}
    }
    while orders.try_recv().is_ok_and(|order| !matches!(order, Order::Release)) {}
    Err(Error::new(ErrorCode::Cancelled, "control was given back before the last of your input had been sent"))
}

async fn carry_out(order: Order, gesture: &mut Gesture, session: &Session) -> Result<()> {
    let deadline = Deadline::after(TIMEOUT);
    gesture.renew(deadline);
    match order {
        Order::Move { x, y } => {
            tape::pointer_moved(session, Point { x, y });
            gesture.move_to(Point { x, y }).await
        }
        Order::Button { x, y, button, down, modifiers } => {
            let at = Point { x, y };
            let input = || Input::Button { at: Some(at), button, is_down: down, modifiers: modifiers.clone() };
            tape::input(session, input, gesture.set_button(at, button, down, &modifiers)).await
        }
        Order::Wheel { x, y, direction, amount, modifiers } => {
            let at = Point { x, y };
            let input = || Input::wheel(at, direction, amount, &modifiers);
            tape::input(session, input, gesture.scroll(at, direction, amount, &modifiers)).await
        }
        Order::Press { keys } | Order::Paste { keys, text: None } => {
            tape::input(session, || Input::keys(&[&keys]), gesture.press(&[&keys], Duration::ZERO, Duration::ZERO))
                .await
        }
        // The text is not checked, since the person sees what arrives.
        Order::Type { text } => {
            if text.chars().count() == 1 {
                gesture.renew(Deadline::after(TYPING_TIMEOUT));
            }
            let typing = gesture.type_text(&text, Typing { delay: Some(Duration::ZERO), ..Typing::default() });
            tape::input(session, || Input::Text(text.clone()), typing).await.map(drop)
        }
        Order::Clipboard { text } => {
            tape::input(session, || Input::Clipboard(text.clone()), put_on_clipboard(session, text.clone(), deadline))
                .await
        }
        Order::Paste { keys, text: Some(text) } => {
            put_on_clipboard(session, text.clone(), deadline).await?;
            tape::input(session, || Input::Paste(text), gesture.press(&[&keys], Duration::ZERO, Duration::ZERO)).await
        }
        Order::Drawn | Order::Take | Order::Release => Ok(()),
    }
}

async fn put_on_clipboard(session: &Session, text: String, deadline: Deadline) -> Result<()> {
    session.connection().clipboard().set(ClipboardContent::default().text(text), deadline).await.map(drop)
}

/// Only what the person copies reaches the page, never what automation left on the clipboard.
async fn share_copies(page: &Page<'_>, connection: &Connection, mut seq: u64) {
    while let Ok(status) = connection.clipboard().status(Some(seq), Deadline::after(Duration::MAX)).await {
        seq = status.seq;
        if !status.from_remote {
            continue;
        }
        // Whatever was copied, the page has to know that the remote clipboard is now the newer one.
        page.send(json!({ "type": "copied" })).await;
        if let Ok(Some(text)) = connection.clipboard().text(None, Deadline::after(TIMEOUT)).await {
            match Error::check_limit("the size of the copied text in bytes", text.len(), MAX_CLIPBOARD_BYTES) {
                Ok(()) => page.send(json!({ "type": "clipboard", "text": text })).await,
                refusal => page.report(refusal).await,
            }
        }
    }
    std::future::pending().await
}
