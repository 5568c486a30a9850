//! A person's turn at the mouse, keyboard and clipboard.

use std::time::Duration;

use rdp_core::{ClipboardContent, Connection, Gesture, Typing};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;

use super::stream::Page;
use crate::operation::Effect;
use crate::{Button, Deadline, Direction, Error, ErrorCode, Point, Result, Seconds};

const TIMEOUT: Seconds = Seconds::new(30);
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
        let had_control = self.0.has_control.send_replace(false);
        if had_control {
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
        report_error(page, outcome).await;
    }
}

async fn report_error(page: &Page<'_>, outcome: Result<()>) {
    if let Err(error) = outcome {
        page.send(json!({ "type": "error", "message": error.message() })).await;
    }
}

/// The whole turn is one gesture, so nothing comes in between, and nothing stays pressed however it ends.
async fn take_turn(page: &Page<'_>, orders: &mut mpsc::Receiver<Order>) -> Result<()> {
    let control = ControlGuard::take(page)?;
    let connection = page.viewer.recovery.connection();
    let mut gesture = connection.gesture(Deadline::after(TIMEOUT)).await?.unconfirmed();
    let clipboard_seq = connection.clipboard().seq();
    page.has_control.send_replace(true);
    control.record("viewer.take_control");
    let acting = async {
        while let Some(order) = orders.recv().await {
            if matches!(order, Order::Release) {
                break;
            }
            let outcome = carry_out(order, &mut gesture, &connection).await;
            report_error(page, outcome).await;
        }
    };
    tokio::select! {
        () = acting => Ok(()),
        () = share_copies(page, &connection, clipboard_seq) => Ok(()),
        _ = connection.ended() => Ok(()),
    }
}

async fn carry_out(order: Order, gesture: &mut Gesture, connection: &Connection) -> Result<()> {
    let deadline = Deadline::after(TIMEOUT);
    gesture.renew(deadline);
    match order {
        Order::Move { x, y } => gesture.move_to(Point { x, y }).await,
        Order::Button { x, y, button, down, modifiers } => {
            gesture.set_button(Point { x, y }, button, down, &modifiers).await
        }
        Order::Wheel { x, y, direction, amount, modifiers } => {
            gesture.scroll(Point { x, y }, direction, amount, &modifiers).await
        }
        Order::Press { keys } => gesture.press(&[keys], Duration::ZERO, Duration::ZERO).await,
        // The text is not checked, since the person sees what arrives.
        Order::Type { text } => {
            gesture.type_text(&text, Typing { delay: Some(Duration::ZERO), ..Typing::default() }).await.map(drop)
        }
        Order::Clipboard { text } => {
            connection.clipboard().set(ClipboardContent::default().text(text), deadline).await.map(drop)
        }
        Order::Drawn | Order::Take | Order::Release => Ok(()),
    }
}

/// Only what the person copies reaches the page, never what automation left on the clipboard.
async fn share_copies(page: &Page<'_>, connection: &Connection, mut seq: u64) {
    while let Ok(status) = connection.clipboard().status(Some(seq), Deadline::after(Duration::MAX)).await {
        seq = status.seq;
        if status.from_remote
            && let Ok(Some(text)) = connection.clipboard().text(None, Deadline::after(TIMEOUT)).await
        {
            match Error::check_limit("the size of the copied text in bytes", text.len(), MAX_CLIPBOARD_BYTES) {
                Ok(()) => page.send(json!({ "type": "clipboard", "text": text })).await,
                refusal => report_error(page, refusal).await,
            }
        }
    }
    std::future::pending().await
}
