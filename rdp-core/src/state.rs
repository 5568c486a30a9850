//! What the driver knows and callers read. The state's lock is never held across I/O or an await.

use std::sync::Arc;

use ironrdp_pdu::rdp::server_redirection::ServerRedirectionPdu;
use ironrdp_pdu::rdp::session_info::ServerAutoReconnect;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use crate::driver::{Command, Outbox, Ticket};
use crate::events::EventLog;
use crate::input::Devices;
use crate::input::Shortcut;
use crate::receipts::Receipts;
use crate::remote_app::RemoteApp;
use crate::screen::Framebuffer;
use crate::uptime::Uptime;
use crate::watching::Audience;
use crate::{Disconnect, DisconnectReason, Drive, Error, EventKind, PointerShape, Result};

#[derive(Default)]
pub(crate) struct State {
    pub framebuffer: Framebuffer,
    /// False while a whole new picture is arriving; the framebuffer keeps the last complete one meanwhile.
    pub is_painted: bool,
    pub painted_percent: u32,
    /// The server left part of the picture unpainted.
    pub has_holes: bool,
    pub audience: Audience,
    pub can_resize: bool,
    pub logon: Logon,
    pub devices: Devices,
    pub last_input_at: Option<Instant>,
    /// The time and frame of a click that no key has followed yet.
    pub last_click: Option<(Instant, u64)>,
    /// The time and frame of the last Enter, until typing has waited for its effect.
    pub last_enter: Option<(Instant, u64)>,
    /// The time of the last Enter or click.
    pub last_command_at: Option<Instant>,
    pub last_shortcut: Option<Shortcut>,
    /// About when the server had the last release of a button.
    pub released_at: Option<Instant>,
    pub pointer_shape: PointerShape,
    /// Each drive, with whether the server took it once that is known.
    pub drives: Vec<(Drive, Option<bool>)>,
    pub events: EventLog,
    pub redirection: Option<Box<ServerRedirectionPdu>>,
    pub remote_app: Option<RemoteApp>,
    pub ending: Option<Disconnect>,
    pub uptime: Uptime,
    pub heard_at: Option<Instant>,
    pub receipts: Receipts,
    pub answers_keep_alive: bool,
    pub reconnect_cookie: Option<ServerAutoReconnect>,
}

#[derive(Default)]
pub(crate) struct Logon {
    pub is_confirmed: bool,
    /// When a channel that has not opened counts as missing. `None` while it is too early to say.
    pub channels_due: Option<Instant>,
    /// What Windows is asking at its logon screen.
    pub dialog: Option<&'static str>,
    pub failure: Option<Error>,
}

pub(crate) struct Shared {
    state: Mutex<State>,
    /// Locked after the state, if both are.
    outbox: Mutex<Outbox>,
    changed: watch::Sender<()>,
    commands: mpsc::UnboundedSender<Command>,
}

impl Shared {
    pub fn new(commands: mpsc::UnboundedSender<Command>, outbox: Outbox) -> Self {
        Self { state: Mutex::default(), outbox: Mutex::new(outbox), changed: watch::Sender::new(()), commands }
    }

    pub fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.outbox.lock()
    }

    /// Takes the outbox before it releases the state, so that input goes out in the order in which it was encoded.
    pub fn send_input(&self, mut state: MutexGuard<'_, State>, pdus: Vec<u8>, ticket: Option<Ticket>) {
        let now = Some(Instant::now());
        state.last_input_at = now;
        state.receipts.sent_at = now;
        // In the same packet, a ping costs next to nothing.
        let wants_ping = ticket.as_ref().is_some_and(|ticket| ticket.wants_receipt) && state.receipts.are_by_ping();
        let ping = if wants_ping { Some(state.receipts.begin_ping()) } else { None };
        let mut outbox = self.outbox();
        drop(state);
        outbox.push_input(pdus, ticket);
        if let Some(ping) = ping {
            outbox.push_input(ping, None);
        }
        outbox.write_input();
    }

    /// Queues a ping behind the input.
    pub fn send_ping(&self, mut state: MutexGuard<'_, State>) {
        let ping = state.receipts.begin_ping();
        let mut outbox = self.outbox();
        drop(state);
        outbox.push_input(ping, None);
        outbox.write_input();
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// The state of a connection that has not ended.
    pub fn live(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.state();
        match &state.ending {
            Some(ending) => Err(ending.not_connected()),
            None => Ok(state),
        }
    }

    /// Changes the state and wakes every waiter.
    pub fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.wake();
    }

    pub fn wake(&self) {
        self.changed.send_replace(());
    }

    /// Subscribe before reading the state, or a change in between is missed.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Waits until `check` has an answer. Fails when the connection ends.
    pub async fn until<T>(&self, mut check: impl FnMut(&State) -> Option<T>) -> Result<T> {
        let mut changes = self.subscribe();
        loop {
            if let Some(answer) = check(&*self.live()?) {
                return Ok(answer);
            }
            let _ = changes.changed().await;
        }
    }

    /// Runs work that waits for a channel to open. `None` once that channel counts as missing.
    pub async fn before_channels_are_due<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let overdue = async {
            let due_at = self.until(|state| state.logon.channels_due).await.ok();
            crate::time::sleep_until(due_at).await;
        };
        tokio::select! {
            biased;
            outcome = work => Some(outcome),
            () = overdue => None,
        }
    }

    /// Waits for the connection to end, and says why it did.
    pub async fn ended(&self) -> Error {
        let Err(error) = self.until(|_| None::<std::convert::Infallible>).await;
        error
    }

    /// Records why the connection ended, unless that is already known.
    pub fn end(&self, ending: Disconnect) {
        self.update(|state| {
            if state.ending.is_none() {
                tracing::info!(reason = ?ending.reason, message = ending.message, "the connection ended");
                state.uptime.stop();
                state.ending = Some(Disconnect { slept_seconds: state.uptime.slept_seconds(), ..ending });
                state.events.push(EventKind::Disconnected);
            }
        });
    }

    /// Runs a task that the connection cannot do without. If it panics, the connection ends, and nothing else does.
    pub fn spawn(self: &Arc<Self>, task: impl Future<Output = ()> + Send + 'static) {
        let shared = self.clone();
        crate::spawn(async move {
            let task = async {
                task.await;
                Ok(())
            };
            if let Err(error) = crate::containing_panics(task).await {
                shared.end(Disconnect::new(DisconnectReason::ProtocolError, error.message()));
                shared.command(Command::Close(None));
            }
        });
    }

    /// A driver that is gone drops the command, and with it whatever its sender waits on.
    pub fn command(&self, command: Command) {
        let _ = self.commands.send(command);
    }
}
