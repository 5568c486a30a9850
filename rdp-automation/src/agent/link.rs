//! One channel to one agent: its greeting, the heartbeat, and the frames of every exchange.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::BytesMut;
use parking_lot::Mutex;
use rdp_agent_protocol::frame::{self, Frame, Kind};
use rdp_agent_protocol::{Failure, FailureKind, HEARTBEAT, Hello, Result, VERSION, decode};
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _};
use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior, timeout};

use super::mailbox::Mailbox;
use crate::DynamicChannel;

/// An agent that says nothing for this long is given up.
pub(super) const PATIENCE: Duration = Duration::from_secs(15);
const READ_BYTES: usize = 64 * 1024;
/// Far more than the windows allow, unless the agent acknowledges what it has not been sent.
const MAX_QUEUED_BYTES: usize = 256 << 20;
const REMEMBERED_TRIPS: usize = 16;

pub(super) fn interrupted(why: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Interrupted, why)
}

/// A channel that a remote program has opened.
pub(super) struct Offer {
    channel: DynamicChannel,
    received: BytesMut,
}

impl Offer {
    pub fn new(channel: DynamicChannel) -> Self {
        Self { channel, received: BytesMut::new() }
    }

    /// Fails as `Unsupported` for an agent of another protocol version.
    pub async fn hello(&mut self) -> Result<Hello> {
        #[derive(serde::Deserialize)]
        struct AnyVersion {
            protocol: u32,
        }
        let frame = next_frame(&mut self.channel, &mut self.received).await?;
        if frame.kind != Kind::Hello {
            return Err(Failure::new(FailureKind::Protocol, "a program on the agent's channel sent no greeting"));
        }
        match decode::<AnyVersion>(&frame.body)?.protocol {
            VERSION => decode(&frame.body),
            other => {
                let message = format!("the running agent speaks protocol {other}, and this library speaks {VERSION}");
                Err(Failure::new(FailureKind::Unsupported, message))
            }
        }
    }

    pub async fn dismiss(&mut self) {
        let _ = self.channel.write_all(&frame::encode(Kind::Dismiss, 0, &[])).await;
    }

    /// Leaves closing to the agent. xrdp would not tell it of our close, and would give its channel's id to the next.
    pub async fn wait_for_close(mut self) {
        let _ = tokio::io::copy(&mut self.channel, &mut tokio::io::sink()).await;
    }
}

async fn next_frame(reader: &mut (impl AsyncRead + Unpin), received: &mut BytesMut) -> Result<Frame> {
    loop {
        if let Some(frame) = frame::take(received)? {
            return Ok(frame);
        }
        received.reserve(READ_BYTES);
        match timeout(PATIENCE, reader.read_buf(received)).await {
            Ok(Ok(1..)) => {}
            Ok(Ok(0)) => return Err(interrupted("the agent closed its channel")),
            Ok(Err(cause)) => return Err(interrupted(cause.to_string())),
            Err(_) => return Err(interrupted(format!("the agent said nothing for {} s", PATIENCE.as_secs()))),
        }
    }
}

pub(super) struct Link {
    pub hello: Hello,
    /// The channel needs no bound, because each exchange's flow-control window limits what it queues.
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    queued_bytes: AtomicUsize,
    state: Mutex<State>,
}

struct State {
    mailboxes: HashMap<u32, Arc<Mailbox>>,
    last_exchange: u32,
    ending: Option<Failure>,
    heard_at: Instant,
    last_ping: u32,
    unanswered_ping: Option<Instant>,
    last_trip: Option<Duration>,
    /// The round-trip times of recent pings that did not queue behind a transfer, newest first.
    idle_trips: VecDeque<Duration>,
    has_moved_bulk: bool,
}

impl Link {
    pub fn new(hello: Hello) -> (Arc<Self>, mpsc::UnboundedReceiver<Vec<u8>>) {
        let (outbox, frames) = mpsc::unbounded_channel();
        let state = State {
            mailboxes: HashMap::new(),
            last_exchange: 0,
            ending: None,
            heard_at: Instant::now(),
            last_ping: 0,
            unanswered_ping: None,
            last_trip: None,
            idle_trips: VecDeque::new(),
            has_moved_bulk: false,
        };
        let link = Arc::new(Self { hello, outbox, queued_bytes: 0.into(), state: Mutex::new(state) });
        link.ping();
        (link, frames)
    }

    /// Serves the channel until the link ends, and says why it did.
    pub async fn run(&self, offer: &mut Offer, frames: mpsc::UnboundedReceiver<Vec<u8>>) -> Failure {
        let (mut reader, writer) = tokio::io::split(&mut offer.channel);
        let reading = async {
            loop {
                let frame = next_frame(&mut reader, &mut offer.received).await;
                if let Err(failure) = frame.and_then(|frame| self.receive(frame)) {
                    return failure;
                }
            }
        };
        let failure = tokio::select! {
            failure = reading => failure,
            failure = self.write(writer, frames) => failure,
        };
        self.end(&failure.message);
        failure
    }

    async fn write(
        &self,
        mut writer: impl AsyncWrite + Unpin,
        mut frames: mpsc::UnboundedReceiver<Vec<u8>>,
    ) -> Failure {
        let mut heartbeat = tokio::time::interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                Some(frame) = frames.recv() => {
                    self.queued_bytes.fetch_sub(frame.len(), Ordering::Relaxed);
                    if let Err(cause) = writer.write_all(&frame).await {
                        return interrupted(format!("the agent's channel ended: {cause}"));
                    }
                }
                _ = heartbeat.tick() => self.ping(),
            }
            if let Some(ending) = &self.state.lock().ending {
                return ending.clone();
            }
        }
    }

    fn ping(&self) {
        let mut state = self.state.lock();
        // On a slow path several are under way, and the oldest is the one that is timed.
        if state.unanswered_ping.is_none() {
            // Ping numbers count from 1, and skip 0 when they wrap.
            state.last_ping = state.last_ping % u32::MAX + 1;
            state.unanswered_ping = Some(Instant::now());
        }
        self.send(frame::encode(Kind::Ping, state.last_ping, &[]));
    }

    fn receive(&self, frame: Frame) -> Result<()> {
        if self.queued_bytes.load(Ordering::Relaxed) > MAX_QUEUED_BYTES {
            return Err(Failure::new(FailureKind::Protocol, "the agent acknowledges data that it does not read"));
        }
        let mut state = self.state.lock();
        state.heard_at = Instant::now();
        if frame.kind != Kind::Pong {
            state.has_moved_bulk |= frame.kind == Kind::Taken || frame.body.len() >= frame::ACCOUNTING_BYTES;
            return match state.mailboxes.get(&frame.exchange) {
                Some(mailbox) => mailbox.deliver(frame),
                None => Ok(()),
            };
        }
        if frame.exchange == state.last_ping
            && let Some(trip) = state.unanswered_ping.take().map(|at| at.elapsed())
        {
            state.last_trip = Some(trip);
            if !std::mem::take(&mut state.has_moved_bulk) {
                state.idle_trips.truncate(REMEMBERED_TRIPS - 1);
                state.idle_trips.push_front(trip);
            }
        }
        Ok(())
    }

    /// Fails every exchange, now and later.
    pub fn end(&self, why: &str) {
        let mut state = self.state.lock();
        state.ending.get_or_insert_with(|| interrupted(why));
        for (_, mailbox) in state.mailboxes.drain() {
            mailbox.close(interrupted(why));
        }
    }

    pub fn has_ended(&self) -> bool {
        self.state.lock().ending.is_some()
    }

    pub fn send(&self, frame: Vec<u8>) {
        self.queued_bytes.fetch_add(frame.len(), Ordering::Relaxed);
        let _ = self.outbox.send(frame);
    }

    pub fn register(&self, mailbox: Arc<Mailbox>) -> u32 {
        let mut state = self.state.lock();
        let id = state.last_exchange.wrapping_add(1);
        state.last_exchange = id;
        match state.ending.clone() {
            Some(ending) => mailbox.close(ending),
            None => drop(state.mailboxes.insert(id, mailbox)),
        }
        id
    }

    pub fn unregister(&self, exchange: u32) {
        self.state.lock().mailboxes.remove(&exchange);
    }

    pub fn silence(&self) -> Duration {
        self.state.lock().heard_at.elapsed()
    }

    pub fn last_trip(&self) -> Option<Duration> {
        self.state.lock().last_trip
    }

    pub fn idle_trip(&self) -> Duration {
        self.state.lock().idle_trips.iter().copied().min().unwrap_or(Duration::MAX)
    }
}
