//! What the agent has sent in one exchange, until the caller takes it. Credit bounds it.

use std::collections::VecDeque;

use parking_lot::{Mutex, MutexGuard};
use rdp_agent_protocol::frame::{Frame, Kind, MIN_WINDOW_BYTES};
use rdp_agent_protocol::{Failure, FailureKind, Result, decode};
use tokio::sync::Notify;

/// Empty frames use no credit, so the number of frames needs a limit of its own.
const MAX_PIECES: usize = 4096;

pub(super) struct Mail {
    pub pieces: VecDeque<Frame>,
    /// What the agent may still send.
    pub credit: usize,
    /// What the agent has taken since the caller last looked.
    pub taken: usize,
    /// Why the exchange ended. The caller gets this only after the pieces that arrived before it.
    pub ending: Option<Failure>,
}

pub(super) struct Mailbox {
    mail: Mutex<Mail>,
    pub changed: Notify,
}

impl Mailbox {
    pub fn new() -> Self {
        let mail = Mail { pieces: VecDeque::new(), credit: MIN_WINDOW_BYTES, taken: 0, ending: None };
        Self { mail: Mutex::new(mail), changed: Notify::new() }
    }

    pub fn mail(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock()
    }

    pub fn deliver(&self, frame: Frame) -> Result<()> {
        let mut mail = self.mail();
        match frame.kind {
            _ if mail.ending.is_some() => {}
            Kind::Part | Kind::Last => {
                if frame.body.len() > mail.credit || mail.pieces.len() >= MAX_PIECES {
                    return Err(Failure::new(FailureKind::Protocol, "the agent sent more than it was let"));
                }
                mail.credit -= frame.body.len();
                mail.pieces.push_back(frame);
            }
            Kind::Taken => mail.taken = mail.taken.saturating_add(frame.count()),
            Kind::Fail => mail.ending = Some(decode(&frame.body).unwrap_or_else(|malformed| malformed)),
            _ => {}
        }
        self.changed.notify_one();
        Ok(())
    }

    pub fn close(&self, failure: Failure) {
        self.mail().ending.get_or_insert(failure);
        self.changed.notify_one();
    }

    /// Ends the exchange ahead of anything that has arrived.
    pub fn cancel(&self) {
        self.mail().pieces.clear();
        self.close(Failure::new(FailureKind::Cancelled, "the call was cancelled"));
    }
}
