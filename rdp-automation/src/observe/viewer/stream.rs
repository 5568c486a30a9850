//! One page's WebSocket. It follows the session as any caller does, so the session never waits for it.

use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use futures_util::{SinkExt as _, StreamExt as _};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::Instant;

use super::ViewerState;
use super::authoring::{self, Request};
use super::control::{self, Control, Order};
use crate::screen::screenshot::{ImageFormat, TakeScreenshot};
use crate::{Deadline, Error, ErrorCode, Frame, Rect, Result};

/// More regions than this cost more as separate pictures than as one.
const MAX_REGIONS: usize = 24;
const MAX_WAITING_ORDERS: usize = 4096;
const MAX_WAITING_REQUESTS: usize = 64;
/// How long a page gets to take the last messages of a viewer that stops.
const FAREWELL: Duration = Duration::from_millis(500);
const MAX_WAITING_MESSAGES: usize = 4;

pub(super) struct Page<'a> {
    pub viewer: &'a ViewerState,
    pub control: watch::Sender<Control>,
    /// How often it has asked to give control back. That does not wait behind its other orders.
    pub releases: watch::Sender<u64>,
    outbox: mpsc::Sender<Message>,
}

impl Page<'_> {
    pub async fn send(&self, message: Value) {
        let _ = self.outbox.send(Message::text(message.to_string())).await;
    }

    pub async fn report(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.send(json!({ "type": "error", "message": self.viewer.activity.redactor.message(error.message()) }))
                .await;
        }
    }
}

pub(super) async fn serve_page(socket: WebSocket, viewer: &ViewerState) {
    let (mut sink, mut messages) = socket.split();
    let (outbox, mut queued) = mpsc::channel(MAX_WAITING_MESSAGES);
    let page = Page { viewer, control: watch::Sender::default(), releases: watch::Sender::default(), outbox };
    let drawn = Notify::new();
    let (orders, received_orders) = mpsc::channel(MAX_WAITING_ORDERS);
    let (requests, received_requests) = mpsc::channel(MAX_WAITING_REQUESTS);
    let writing = async {
        while let Some(message) = queued.recv().await {
            if sink.send(message).await.is_err() {
                break;
            }
        }
    };
    let reading = async {
        while let Some(Ok(message)) = messages.next().await {
            let Message::Text(text) = message else { continue };
            let is_taken = match (serde_json::from_str(&text), serde_json::from_str::<Request>(&text)) {
                (Ok(Order::Drawn), _) => {
                    drawn.notify_one();
                    true
                }
                (Ok(order), _) => {
                    if matches!(order, Order::Release) {
                        page.releases.send_modify(|count| *count += 1);
                    }
                    orders.try_send(order).is_ok()
                }
                (_, Ok(request)) => requests.try_send(request).is_ok(),
                (Err(cause), _) => {
                    page.report(Err(Error::invalid(format!("not a message: {cause}")))).await;
                    true
                }
            };
            if !is_taken {
                page.report(Err(Error::new(ErrorCode::LimitExceeded, "too much is waiting, so that was dropped")))
                    .await;
            }
        }
    };
    tokio::select! {
        () = writing => {}
        () = reading => {}
        () = send_pictures(&page, &drawn) => {}
        () = send_states(&page) => {}
        () = send_steps(&page) => {}
        () = control::handle_orders(&page, received_orders) => {}
        () = authoring::handle_requests(&page, received_requests) => {}
        () = viewer.stopped() => {}
    }
    // Without these, the page would lack the reason, and would take this for a lost link and try again.
    if *viewer.is_stopped.borrow() {
        for last in [state(&page), json!({ "type": "stopped" })] {
            let _ = tokio::time::timeout(FAREWELL, sink.send(Message::text(last.to_string()))).await;
        }
    }
}

/// Sends what has changed, and no more until the page has drawn that. A slow page just gets fewer, larger changes.
async fn send_pictures(page: &Page<'_>, drawn: &Notify) {
    let options = &page.viewer.options;
    let mut seq = 0;
    while let Ok(connection) = page.viewer.recovery.wait_until_connected().await {
        let Ok(_watching) = connection.watch(Deadline::after(Duration::MAX)).await else { continue };
        while let Ok(frame) = connection.wait_for_change(Some(seq), None, Deadline::after(Duration::MAX)).await {
            let next_at = Instant::now() + Duration::from_secs(1) / options.max_fps;
            seq = frame.seq();
            let Some(update) = encode(frame, options.quality).await else { return };
            let _ = page.outbox.send(Message::binary(update)).await;
            drawn.notified().await;
            tokio::time::sleep_until(next_at).await;
        }
    }
    // The page stays, to say why the session ended.
    std::future::pending().await
}

/// An update is the desktop's width and height, then a header and a picture file for each region that has changed.
async fn encode(frame: Frame, quality: Option<u8>) -> Option<Vec<u8>> {
    let regions = match frame.damage() {
        many if many.len() > MAX_REGIONS => many.iter().copied().reduce(Rect::union).into_iter().collect(),
        few => few.to_vec(),
    };
    let mut update = [frame.width(), frame.height()].map(u32::to_le_bytes).concat();
    for region in regions {
        let options = TakeScreenshot::default()
            .region(region)
            .format(quality.map(|_| ImageFormat::Jpeg))
            .quality(quality.unwrap_or(100));
        let file = options.file_of(frame.clone()).await.ok()?;
        let header = [region.x, region.y, region.width, region.height, file.len() as u32];
        update.extend(header.map(u32::to_le_bytes).concat());
        update.extend(file);
    }
    Some(update)
}

fn state(page: &Page<'_>) -> Value {
    let ViewerState { recovery, is_controlled, options, .. } = page.viewer;
    let info = recovery.info();
    let (control, waiting_for) = match &*page.control.borrow() {
        Control::Held => ("yours", None),
        Control::Awaited(action) => ("waiting", Some(action.clone())),
        Control::None if *is_controlled.borrow() => ("taken", None),
        Control::None if options.view_only => ("forbidden", None),
        Control::None => ("free", None),
    };
    json!({
        "type": "state",
        "host": info.host,
        "username": info.username,
        "connected": info.connected,
        "reconnecting": !info.connected && info.reconnect.is_some_and(|status| status.armed),
        "reason": info.disconnect.map(|ending| ending.message),
        "control": control,
        "waiting_for": waiting_for,
    })
}

async fn send_states(page: &Page<'_>) {
    let ViewerState { recovery, is_controlled, .. } = page.viewer;
    let mut session = recovery.subscribe();
    let mut anyone = is_controlled.subscribe();
    let mut own = page.control.subscribe();
    loop {
        let connection = recovery.connection();
        let state = state(page);
        let is_connected = state["connected"] == true;
        page.send(state).await;
        tokio::select! {
            _ = session.changed() => {}
            _ = anyone.changed() => {}
            _ = own.changed() => {}
            _ = connection.ended(), if is_connected => {}
        }
    }
}

async fn send_steps(page: &Page<'_>) {
    let mut recent = page.viewer.activity.recent.subscribe();
    let mut last_sent = 0;
    loop {
        let news =
            recent.borrow_and_update().iter().take_while(|step| step.number > last_sent).cloned().collect::<Vec<_>>();
        for step in news.iter().rev() {
            last_sent = step.number;
            page.send(json!({ "type": "step", "step": **step })).await;
        }
        let _ = recent.changed().await;
    }
}
