//! One caller's turn at the mouse and keyboard.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::{OwnedMutexGuard, oneshot};
use tokio::time::Instant;

use super::event::{Control, Devices, Event};
use crate::driver::{Command, Ticket};
use crate::{Connection, Deadline, Delivery, Error, Point, Result, Seconds, ServerKind};

/// A repaint that comes together with a change proves nothing, so the server is asked again, ever more patiently.
const FIRST_ECHO_WAIT: Duration = Duration::from_millis(60);
const CLICK_REACTION_QUIET: Duration = Duration::from_millis(100);
const CLICK_REACTION_LIMIT: Duration = Duration::from_millis(500);

/// The exclusive use of a connection's input, from [`Connection::gesture`]. Callers get their turns in order.
///
/// Each method succeeds once its events are written to the connection. When the gesture is dropped,
/// events that were not yet written are withdrawn, and whatever it still held down is released.
pub struct Gesture {
    pub(super) connection: Arc<Connection>,
    pub(super) deadline: Deadline,
    /// What stays down when this gesture ends.
    kept: Vec<Control>,
    /// Events that wait to be written: whoever sets the flag first decides their fate. With the state before them.
    unwritten: Option<(Arc<AtomicBool>, Devices)>,
    has_sent: bool,
    pub(super) witness: Option<Box<dyn Fn(Point) + Send + Sync>>,
    /// The turn itself, which carries the time and frame of a click that no key has followed yet.
    last_click: OwnedMutexGuard<Option<(Instant, u64)>>,
}

impl Connection {
    /// Waits for earlier gestures to end. The deadline covers this wait and the gesture itself.
    pub async fn gesture(self: &Arc<Self>, deadline: Deadline) -> Result<Gesture> {
        let turn = deadline
            .limit("another caller's gesture to end", async { Ok(self.input_turn.clone().lock_owned().await) })
            .await?;
        let kept = self.shared.live()?.devices.held.clone();
        Ok(Gesture {
            connection: self.clone(),
            deadline,
            kept,
            unwritten: None,
            has_sent: false,
            witness: None,
            last_click: turn,
        })
    }
}

impl Gesture {
    pub(super) fn devices(&self) -> Devices {
        self.connection.shared.state().devices.clone()
    }

    /// Has `witness` told of each point at which this gesture is about to press a button or turn the wheel.
    #[must_use]
    pub fn witnessed(mut self, witness: impl Fn(Point) + Send + Sync + 'static) -> Self {
        self.witness = Some(Box::new(witness));
        self
    }

    /// Gives what follows a deadline of its own, for a turn that lasts as long as a person likes.
    pub fn renew(&mut self, deadline: Deadline) {
        (self.deadline, self.has_sent) = (deadline, false);
    }

    /// Whether an earlier gesture left a key or button down.
    pub fn finds_something_held(&self) -> bool {
        !self.kept.is_empty()
    }

    /// Lets what is down now stay down after the gesture.
    pub(super) fn keep_held(&mut self) {
        self.kept = self.devices().held;
    }

    pub(super) async fn send(&mut self, events: &[Event]) -> Result<()> {
        let is_keyboard = |event: &Event| matches!(event, Event::Down(Control::Key(_)) | Event::Unicode(_));
        if self.connection.options().block_session_keys {
            super::guard::check(&self.devices().held, events).map_err(|error| self.interrupted(error))?;
        }
        if events.iter().any(is_keyboard) {
            self.let_click_land().await;
        }
        let shared = &self.connection.shared;
        let (written, is_written) = oneshot::channel();
        {
            let mut state = shared.live().map_err(|error| self.interrupted(error))?;
            if events.iter().any(|event| matches!(event, Event::Up(Control::Button(_)))) {
                *self.last_click = Some((Instant::now(), state.framebuffer.seq()));
            }
            let claimed = Arc::new(AtomicBool::new(false));
            self.unwritten = Some((claimed.clone(), state.devices.clone()));
            let pdus = state.devices.encode(events);
            let is_aimed =
                events.iter().any(|event| matches!(event, Event::Down(Control::Button(_)) | Event::Wheel(_)));
            if let (true, Some(witness), Some(point)) = (is_aimed, &self.witness, state.devices.position) {
                witness(point);
            }
            shared.send_input(state, pdus, Some(Ticket { claimed, written }));
        }
        let writing = async {
            match is_written.await {
                Ok(()) => Ok(()),
                Err(_) => Err(shared.ended().await),
            }
        };
        let outcome = self.deadline.limit("the connection to take the input", writing).await;
        self.withdraw_unwritten();
        let outcome = match outcome {
            Ok(()) if self.connection.options().confirm_input => {
                self.deadline.limit("the server to show that it has read the input", self.await_echo()).await
            }
            outcome => outcome,
        };
        outcome.map_err(|error| self.interrupted(error))
    }

    async fn await_echo(&self) -> Result<()> {
        let (shared, written_at, mut wait) = (&self.connection.shared, Some(Instant::now()), FIRST_ECHO_WAIT);
        loop {
            shared.command(Command::Echo);
            match tokio::time::timeout(wait, shared.until(|state| (state.echoed_at >= written_at).then_some(()))).await
            {
                Ok(outcome) => return outcome,
                Err(_) => wait += wait / 2,
            }
        }
    }

    /// An X11 window manager holds a click back while it decides on the focus, and keys overtake it meanwhile.
    /// So keys that follow a click closely wait for the screen's reaction to it to end.
    async fn let_click_land(&mut self) {
        let Some((clicked_at, seq)) =
            self.last_click.take().filter(|_| self.connection.server.kind != ServerKind::Windows)
        else {
            return;
        };
        let at_most = self.deadline.within(CLICK_REACTION_LIMIT.saturating_sub(clicked_at.elapsed()));
        let _ = self.connection.wait_for_change(Some(seq), None, at_most).await;
        let _ = self.connection.wait_until_stable(CLICK_REACTION_QUIET, None, at_most).await;
    }

    /// Refuses a gesture whose own pauses would run past its deadline, before any of it is sent.
    pub(super) fn check_fits(&self, pause: Duration, count: usize) -> Result<()> {
        let needed = Seconds::from(pause.saturating_mul(count.try_into().unwrap_or(u32::MAX)));
        if needed.duration().is_zero() || Instant::now() + needed.duration() < self.deadline.at() {
            return Ok(());
        }
        let message = format!("the pauses alone take {needed}, and the timeout is {}", self.deadline.allowed());
        Err(Error::invalid(message).with_hint("Raise the timeout, or shorten the pauses"))
    }

    pub(super) async fn pause(&self, duration: Duration) -> Result<()> {
        if duration.is_zero() {
            return Ok(());
        }
        match tokio::time::timeout(duration, self.connection.shared.ended()).await {
            Ok(ended) => Err(self.interrupted(ended)),
            Err(_) if self.deadline.has_passed() => Err(self.interrupted(self.deadline.missed("the gesture to end"))),
            Err(_) => Ok(()),
        }
    }

    /// Marks an error by whether part of the gesture went out.
    pub(super) fn interrupted(&self, error: Error) -> Error {
        error.with_delivery(if self.has_sent { Delivery::Uncertain } else { Delivery::NotDelivered })
    }

    fn withdraw_unwritten(&mut self) {
        match self.unwritten.take() {
            Some((claimed, _)) if claimed.swap(true, Ordering::AcqRel) => self.has_sent = true,
            Some((_, before)) => self.connection.shared.state().devices = before,
            None => {}
        }
    }

    /// Releases every key and button that this session holds down.
    pub async fn release_all(mut self) -> Result<()> {
        self.kept.clear();
        self.send(&self.devices().releases(&[])).await
    }
}

impl Drop for Gesture {
    fn drop(&mut self) {
        self.withdraw_unwritten();
        let mut state = self.connection.shared.state();
        let releases = state.devices.releases(&self.kept);
        if !releases.is_empty() {
            let pdus = state.devices.encode(&releases);
            self.connection.shared.send_input(state, pdus, None);
        }
    }
}
