//! One caller's turn at the mouse and keyboard.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::{OwnedMutexGuard, oneshot};
use tokio::time::Instant;

use super::event::{Control, Devices, Event};
use super::layout::Layout;
use super::typing::Assistant;
use crate::driver::Ticket;
use crate::{Connection, Deadline, Delivery, Error, Frame, Point, Result, Seconds};

/// How long the pointer stays where it has clicked. A multiple of the server's lag is added, because a server that
/// answers late has a busy window manager too.
const CLICK_REST: Duration = Duration::from_millis(100);
const RESTS_PER_LAG: u32 = 3;
const MAX_CLICK_REST: Duration = Duration::from_secs(3);
const CLICK_REACTION_QUIET: Duration = Duration::from_millis(100);
const CLICK_REACTION_LIMIT: Duration = Duration::from_millis(500);

/// The turn at the mouse and keyboard, which passes on when its last holder lets go.
pub(super) type Turn = Arc<OwnedMutexGuard<()>>;

type Witness = dyn Fn(Frame, Option<Point>) + Send + Sync;

/// The exclusive use of a connection's input, from [`Connection::gesture`]. Callers get their turns in order.
///
/// Each method succeeds once the server is known to have received its events. When the gesture is dropped,
/// events that were not yet written are withdrawn, and whatever it still held down is released.
pub struct Gesture {
    pub(super) connection: Arc<Connection>,
    pub(super) deadline: Deadline,
    /// What stays down when this gesture ends.
    kept: Vec<Control>,
    unwritten: Option<Unwritten>,
    has_sent: bool,
    witness: Option<Box<Witness>>,
    pub(super) assistant: Option<Arc<dyn Assistant>>,
    pub(super) turn: Turn,
    /// Whether methods wait for the server's receipt, or only until their events are written.
    awaits_receipts: bool,
}

/// Events that wait to be written to the connection.
struct Unwritten {
    /// Whoever sets this first wins: the driver writes the events, or the gesture withdraws them.
    claimed: Arc<AtomicBool>,
    /// The state to go back to if they are withdrawn.
    devices_before: Devices,
}

impl Connection {
    /// Waits for earlier gestures to end. The deadline covers this wait and the gesture itself.
    pub async fn gesture(self: &Arc<Self>, deadline: Deadline) -> Result<Gesture> {
        let taking_turn = async { Ok(self.input_turn.clone().lock_owned().await) };
        let turn = deadline.limit("another caller's gesture to end", taking_turn).await?;
        let awaits_receipts = self.options().confirm_input;
        // Input must not pile up in a dead link, to arrive all at once if it comes back.
        if awaits_receipts && self.shared.live()?.receipts.are_possible() {
            deadline.limit("the server to show that it has the input from before", self.shared.await_receipt()).await?;
        }
        let kept = self.shared.live()?.devices.held.clone();
        Ok(Gesture {
            connection: self.clone(),
            deadline,
            kept,
            unwritten: None,
            has_sent: false,
            witness: None,
            assistant: None,
            turn: Arc::new(turn),
            awaits_receipts,
        })
    }
}

impl Gesture {
    pub(super) fn devices(&self) -> Devices {
        self.connection.shared.state().devices.clone()
    }

    pub(super) fn layout(&self) -> &'static Layout {
        self.connection.keyboard.lock().layout
    }

    /// Lets typing check its result on the screen, and use the agent.
    #[must_use]
    pub fn assisted(mut self, assistant: Arc<dyn Assistant>) -> Self {
        self.assistant = Some(assistant);
        self
    }

    /// Makes methods return once their events are written. It is for a person, who sees for themselves what arrives.
    #[must_use]
    pub fn unconfirmed(mut self) -> Self {
        self.awaits_receipts = false;
        self
    }

    /// Shows `witness` the screen whenever this gesture is about to send something. For a button or the wheel, it also gets the point.
    #[must_use]
    pub fn witnessed(mut self, witness: impl Fn(Frame, Option<Point>) + Send + Sync + 'static) -> Self {
        self.witness = Some(Box::new(witness));
        self
    }

    /// Gives what follows a deadline of its own, for a turn that lasts as long as a person likes.
    pub fn renew(&mut self, deadline: Deadline) {
        self.deadline = deadline;
        self.has_sent = false;
    }

    /// Whether an earlier gesture left a key or button down.
    pub fn finds_something_held(&self) -> bool {
        !self.kept.is_empty()
    }

    /// Lets what is down now stay down after the gesture.
    pub(super) fn keep_held(&mut self) {
        self.kept = self.devices().held;
    }

    /// Sends the last events of a method.
    pub(super) async fn send_confirmed(&mut self, events: &[Event]) -> Result<()> {
        self.send(events).await?;
        self.confirm().await?;
        // A busy server reads the release late, so the pointer's rest counts from when it was read.
        let mut state = self.connection.shared.state();
        let delay = state.receipts.last_delay;
        if events.iter().any(|event| matches!(event, Event::Up(Control::Button(_)))) {
            state.released_at = state.released_at.map(|at| (at + delay).min(Instant::now()));
        }
        Ok(())
    }

    /// Waits until the server is known to have received all that was sent.
    pub(super) async fn confirm(&self) -> Result<()> {
        if !self.awaits_receipts {
            return Ok(());
        }
        let receipt = self.connection.shared.await_receipt();
        let outcome = self.deadline.limit("the server to show that it has received the input", receipt).await;
        outcome.map_err(|error| self.interrupted(error))
    }

    /// Returns once the events are written to the connection.
    pub(super) async fn send(&mut self, events: &[Event]) -> Result<()> {
        let is_keyboard = |event: &Event| matches!(event, Event::Down(Control::Key(_)) | Event::Unicode(_));
        if self.connection.options().block_session_keys {
            let layout = self.layout();
            let verdict = super::guard::check(layout, &self.devices().held, events);
            verdict.map_err(|error| self.interrupted(error))?;
        }
        if events.iter().any(is_keyboard) {
            self.let_click_land().await;
        }
        let position = self.connection.shared.state().devices.position;
        let moves = events.iter().any(|event| matches!(event, Event::Move(point) if Some(*point) != position));
        let presses = events.iter().any(|event| matches!(event, Event::Down(Control::Button(_))));
        let releases = events.iter().any(|event| matches!(event, Event::Up(Control::Button(_))));
        if moves || (presses && !releases) {
            self.let_pointer_rest().await;
        }
        let shared = &self.connection.shared;
        let (written, is_written) = oneshot::channel();
        {
            let mut state = shared.live().map_err(|error| self.interrupted(error))?;
            if self.awaits_receipts && !state.receipts.are_possible() {
                return Err(crate::receipts::impossible());
            }
            if releases {
                state.released_at = Some(Instant::now());
                state.last_click = Some((Instant::now(), state.framebuffer.seq()));
                state.last_command_at = Some(Instant::now());
                // The click decides where the focus is.
                state.last_shortcut = None;
            }
            if events.iter().any(Event::is_enter) {
                state.last_enter = Some((Instant::now(), state.framebuffer.seq()));
                state.last_command_at = Some(Instant::now());
            }
            let claimed = Arc::new(AtomicBool::new(false));
            self.unwritten = Some(Unwritten { claimed: claimed.clone(), devices_before: state.devices.clone() });
            let pdus = state.devices.encode(events);
            let is_aimed =
                events.iter().any(|event| matches!(event, Event::Down(Control::Button(_)) | Event::Wheel(..)));
            if let Some(witness) = &self.witness {
                witness(state.framebuffer.frame(), state.devices.position.filter(|_| is_aimed));
            }
            if presses
                && let Some(point) = state.devices.position
                && let Some(app) = &mut state.remote_app
            {
                app.note_press(point);
            }
            let ticket = Ticket { claimed, written, wants_receipt: self.awaits_receipts };
            shared.send_input(state, pdus, Some(ticket));
        }
        let writing = async {
            match is_written.await {
                Ok(()) => Ok(()),
                Err(_) => Err(shared.ended().await),
            }
        };
        let outcome = self.deadline.limit("the connection to take the input", writing).await;
        self.withdraw_unwritten();
        outcome.map_err(|error| self.interrupted(error))
    }

    /// Notes that the remote side may have been changed by other means than our own events.
    pub(super) fn note_sent(&mut self) {
        self.has_sent = true;
    }

    /// While an X11 window manager holds a click back, the X server goes on following the mouse. It then delivers
    /// the release wherever the pointer is by now, or drops it if the button is down again. So after a click the mouse
    /// rests for a moment. Gestures wait for that by themselves, but a caller who checks a target should wait first.
    pub async fn let_pointer_rest(&self) {
        let shared = &self.connection.shared;
        let lag = shared.state().receipts.lag;
        let rest = (CLICK_REST + lag * RESTS_PER_LAG).min(MAX_CLICK_REST);
        let Some(until) = shared.state().released_at.map(|at| at + rest) else { return };
        if until <= Instant::now() || !self.awaits_receipts || self.connection.server.is_windows() {
            return;
        }
        // xrdp's receipt does not show that its X server has had the click.
        let at_most = self.deadline.halfway();
        let _ = tokio::time::timeout_at(at_most.at(), shared.await_repaint()).await;
        let until = until.max(Instant::now() + rest / 2);
        tokio::time::sleep_until(until.min(at_most.at())).await;
    }

    /// An X11 window manager holds a click back while it decides on the focus, and keys overtake it meanwhile.
    /// So keys that follow a click closely wait for the screen's reaction to it to end.
    pub(super) async fn let_click_land(&self) {
        let last_click = self.connection.shared.state().last_click.take();
        let Some((clicked_at, seq)) = last_click else { return };
        if self.connection.server.is_windows() {
            return;
        }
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
        Err(Error::invalid(message)
            .with_hint("Raise the timeout, or shorten the pauses. Typing has none with a delay of 0"))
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
        let Some(unwritten) = self.unwritten.take() else { return };
        let driver_has_claimed = unwritten.claimed.swap(true, Ordering::AcqRel);
        if driver_has_claimed {
            self.has_sent = true;
        } else {
            self.connection.shared.state().devices = unwritten.devices_before;
        }
    }

    /// Releases every key and button that this session holds down.
    pub async fn release_all(mut self) -> Result<()> {
        self.kept.clear();
        self.send_confirmed(&self.devices().releases(&[])).await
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
