//! One request's conversation with the client, and how its thread waits for anything else meanwhile.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::Mutex;
use rdp_agent_protocol::frame::{self, ACCOUNTING_BYTES, Assembly, Frame, Kind, MAX_WINDOW_BYTES, MIN_WINDOW_BYTES};
use rdp_agent_protocol::{Conversation, Failure, FailureKind, Result, encode};

use crate::link::Link;

/// What a queued frame costs beyond its body.
const FRAME_OVERHEAD_BYTES: usize = 64;

enum Event {
    Frame(Frame),
    Woken,
    LinkEnded,
}

struct Inbox {
    events: Sender<Event>,
    queued_bytes: AtomicUsize,
    is_woken: AtomicBool,
    is_abandoned: Arc<AtomicBool>,
}

/// The link's way to an exchange.
pub struct Route(Arc<Inbox>);

impl Route {
    pub fn deliver(&self, frame: Frame) -> Result<()> {
        let queued = self.0.queued_bytes.fetch_add(frame.body.len() + FRAME_OVERHEAD_BYTES, Ordering::AcqRel);
        if matches!(frame.kind, Kind::Cancel | Kind::Leave) {
            self.0.is_abandoned.store(true, Ordering::Release);
        }
        let _ = self.0.events.send(Event::Frame(frame));
        Failure::check_limit("the bytes that the client sent ahead", queued, 2 * MAX_WINDOW_BYTES)
    }

    pub fn end(self) {
        self.0.is_abandoned.store(true, Ordering::Release);
        let _ = self.0.events.send(Event::LinkEnded);
    }
}

/// The exchanges that wait for something to change.
#[derive(Default)]
pub struct Watchers(Mutex<Vec<Weak<Inbox>>>);

impl Watchers {
    pub fn wake(&self) {
        for inbox in self.0.lock().iter().filter_map(Weak::upgrade) {
            if !inbox.is_woken.swap(true, Ordering::AcqRel) {
                let _ = inbox.events.send(Event::Woken);
            }
        }
    }

    fn add(&self, inbox: &Arc<Inbox>) {
        let mut watchers = self.0.lock();
        watchers.retain(|other| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(inbox));
        watchers.push(Arc::downgrade(inbox));
    }
}

pub struct Exchange {
    id: u32,
    link: Arc<Link>,
    inbox: Arc<Inbox>,
    events: Receiver<Event>,
    pieces: VecDeque<Frame>,
    /// How many more bytes the client allows this end to send.
    credit: usize,
    /// How many bytes have been received since the last `Taken` frame.
    unacknowledged_bytes: usize,
    /// Why the client no longer waits, once it does not.
    ending: Option<FailureKind>,
}

impl Exchange {
    pub fn new(id: u32, link: Arc<Link>) -> (Self, Route) {
        let (sender, events) = mpsc::channel();
        let inbox = Arc::new(Inbox {
            events: sender,
            queued_bytes: AtomicUsize::new(0),
            is_woken: AtomicBool::new(false),
            is_abandoned: Arc::default(),
        });
        let route = Route(inbox.clone());
        let exchange = Self {
            id,
            link,
            inbox,
            events,
            pieces: VecDeque::new(),
            credit: MIN_WINDOW_BYTES,
            unacknowledged_bytes: 0,
            ending: None,
        };
        (exchange, route)
    }

    /// Becomes true once the client no longer waits, for work that does not have the exchange at hand.
    pub fn abandonment(&self) -> Arc<AtomicBool> {
        self.inbox.is_abandoned.clone()
    }

    pub fn fail(&self, failure: &Failure) {
        let _ = self.link.write(&frame::encode(Kind::Fail, self.id, &encode(failure)));
    }

    /// Waits until `look` has an answer, looking again whenever `watchers` are woken. `None` if the time runs out.
    pub fn wait_for<T>(
        &mut self,
        watchers: &Watchers,
        timeout: Duration,
        mut look: impl FnMut() -> Option<T>,
    ) -> Result<Option<T>> {
        let started = Instant::now();
        watchers.add(&self.inbox);
        loop {
            if let Some(answer) = look() {
                return Ok(Some(answer));
            }
            let Some(left) = timeout.checked_sub(started.elapsed()) else { return Ok(None) };
            self.next_event(left)?;
        }
    }

    /// Deals with the next event, and tells whether there was one in time.
    fn next_event(&mut self, timeout: Duration) -> Result<bool> {
        let event = if self.ending.is_none() { self.events.recv_timeout(timeout).ok() } else { None };
        let has_event = event.is_some();
        match event {
            Some(Event::Frame(piece)) if matches!(piece.kind, Kind::Part | Kind::Last) => self.pieces.push_back(piece),
            Some(Event::Frame(frame)) => {
                self.dequeue(&frame);
                match frame.kind {
                    Kind::Credit => self.credit = self.credit.saturating_add(frame.count()),
                    Kind::Cancel => self.ending = Some(FailureKind::Cancelled),
                    Kind::Leave => self.ending = Some(FailureKind::Interrupted),
                    _ => {}
                }
            }
            Some(Event::Woken) => self.inbox.is_woken.store(false, Ordering::Release),
            Some(Event::LinkEnded) => self.ending = Some(FailureKind::Interrupted),
            None => {}
        }
        match self.ending {
            Some(kind) => Err(Failure::new(kind, "the client no longer waits")),
            None => Ok(has_event),
        }
    }

    fn dequeue(&self, frame: &Frame) {
        self.inbox.queued_bytes.fetch_sub(frame.body.len() + FRAME_OVERHEAD_BYTES, Ordering::AcqRel);
    }
}

impl Conversation for Exchange {
    fn send(&mut self, message: &[u8]) -> Result<()> {
        for (kind, piece) in frame::pieces(message) {
            while self.credit < piece.len() {
                self.next_event(Duration::MAX)?;
            }
            self.credit -= piece.len();
            self.link.write(&frame::encode(kind, self.id, piece))?;
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<Bytes> {
        let mut assembly = Assembly::default();
        loop {
            let Some(piece) = self.pieces.pop_front() else {
                self.next_event(Duration::MAX)?;
                continue;
            };
            self.dequeue(&piece);
            self.unacknowledged_bytes += piece.body.len();
            if self.unacknowledged_bytes >= ACCOUNTING_BYTES {
                let taken = std::mem::take(&mut self.unacknowledged_bytes);
                self.link.write(&frame::encode_count(Kind::Taken, self.id, taken))?;
            }
            if let Some(message) = assembly.add(piece)? {
                return Ok(message);
            }
        }
    }

    fn check(&mut self) -> Result<()> {
        while self.next_event(Duration::ZERO)? {}
        Ok(())
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.link.forget(self.id);
        if std::thread::panicking() {
            self.fail(&Failure::new(FailureKind::Indeterminate, "the agent has a bug, which its log describes"));
        }
    }
}
