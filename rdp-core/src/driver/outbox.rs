//! What waits to be written. Replies and input overtake bulk data, and input can be withdrawn until its turn comes.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Waker, ready};

use bytes::{Buf as _, Bytes, BytesMut};
use tokio::io::{AsyncWrite as _, WriteHalf};
use tokio::sync::oneshot;

use crate::Disconnect;
use crate::connect::Transport;

/// The most bulk data that input can find ahead of it here.
const BULK_SLICE_BYTES: usize = 64 * 1024;
const MAX_QUEUED_BULK: usize = 4;
const MAX_REPLY_BYTES: usize = 16 << 20;

/// Lets the sender of input take it back, and learn when it is written.
pub(crate) struct Ticket {
    /// Set by the outbox to write the input, or by its sender to withdraw it, whichever is first.
    pub claimed: Arc<AtomicBool>,
    pub written: oneshot::Sender<()>,
    /// Whether its sender will want to know that the server has it.
    pub wants_receipt: bool,
}

pub(crate) enum Bulk {
    /// Whole PDUs. They are dropped if the flag is set before their turn.
    Pdus { pdus: Bytes, is_cancelled: Option<Arc<AtomicBool>> },
    CloseDynamicChannel {
        id: u32,
        /// Whether the server has closed the channel already.
        is_closed: Arc<AtomicBool>,
        /// Told once the close is written.
        written: oneshot::Sender<()>,
    },
}

struct QueuedBulk {
    pdus: Bytes,
    is_cancelled: Option<Arc<AtomicBool>>,
    written: Option<oneshot::Sender<()>>,
}

/// The driver writes all of it, except that callers write their own input when nothing is ahead of it.
pub(crate) struct Outbox {
    /// Gone once the connection has ended.
    writer: Option<WriteHalf<Transport>>,
    driver: Waker,
    /// The error from a caller's own write, for the driver to act on.
    failure: Option<io::Error>,
    /// A server ignores input while it is deactivated ([MS-RDPBCGR] 1.3.1.3), so input waits.
    pub holds_input: bool,
    replies: BytesMut,
    input: VecDeque<(Vec<u8>, Option<Ticket>)>,
    bulk: VecDeque<QueuedBulk>,
    writing: BytesMut,
    needs_flush: bool,
    awaiting_flush: Vec<oneshot::Sender<()>>,
}

impl Outbox {
    pub fn new(writer: Option<WriteHalf<Transport>>) -> Self {
        Self {
            writer,
            driver: Waker::noop().clone(),
            failure: None,
            holds_input: false,
            replies: BytesMut::new(),
            input: VecDeque::new(),
            bulk: VecDeque::new(),
            writing: BytesMut::new(),
            needs_flush: false,
            awaiting_flush: Vec::new(),
        }
    }

    pub fn push_reply(&mut self, pdus: &[u8]) -> Result<(), Disconnect> {
        self.replies.extend_from_slice(pdus);
        if self.replies.len() > MAX_REPLY_BYTES {
            return Err(Disconnect::unreadable("a flood of requests whose replies it does not read"));
        }
        Ok(())
    }

    pub fn push_input(&mut self, pdus: Vec<u8>, ticket: Option<Ticket>) {
        if self.writer.is_none() {
            return;
        }
        // Gestures that time out on a blocked connection would otherwise pile up.
        self.input.retain(|(_, ticket)| !ticket.as_ref().is_some_and(|ticket| ticket.claimed.load(Ordering::Acquire)));
        self.input.push_back((pdus, ticket));
    }

    pub fn push_bulk(
        &mut self,
        pdus: Bytes,
        is_cancelled: Option<Arc<AtomicBool>>,
        written: Option<oneshot::Sender<()>>,
    ) {
        self.bulk.push_back(QueuedBulk { pdus, is_cancelled, written });
    }

    pub fn wants_bulk(&self) -> bool {
        self.bulk.len() < MAX_QUEUED_BULK
    }

    /// Drops what callers still wait for, keeping only the releases of abandoned gestures.
    pub fn abandon_waiting(&mut self) {
        self.input.retain(|(_, ticket)| ticket.is_none());
        self.bulk.clear();
        self.holds_input = false;
    }

    fn has_work(&self) -> bool {
        let has_input = !self.holds_input && !self.input.is_empty();
        self.needs_flush || has_input || !self.replies.is_empty() || !self.bulk.is_empty()
    }

    /// Writes queued input on this thread, which saves waking the driver and being woken by it.
    pub fn write_input(&mut self) {
        let driver = self.driver.clone();
        if self.needs_flush || !self.bulk.is_empty() {
            return driver.wake();
        }
        // If the write blocks, it is the driver that the transport wakes.
        if let Poll::Ready(Err(error)) = self.poll_batch(&mut Context::from_waker(&driver)) {
            self.failure = Some(error);
            driver.wake();
        }
    }

    /// Writes one batch, once there is one. Only the driver calls this.
    pub fn poll_write(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.driver.clone_from(cx.waker());
        self.poll_batch(cx)
    }

    /// Writes all that is left, and ends this direction of the stream.
    pub fn poll_shutdown(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.has_work() {
            ready!(self.poll_write(cx))?;
        }
        match &mut self.writer {
            Some(writer) => Pin::new(writer).poll_shutdown(cx),
            None => Poll::Ready(Ok(())),
        }
    }

    fn poll_batch(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if let Some(error) = self.failure.take() {
            return Poll::Ready(Err(error));
        }
        if self.has_work() && !self.needs_flush {
            self.needs_flush = true;
            self.fill_batch();
        }
        if !self.needs_flush {
            return Poll::Pending;
        }
        let Some(mut writer) = self.writer.as_mut().map(Pin::new) else { return Poll::Pending };
        while !self.writing.is_empty() {
            match ready!(writer.as_mut().poll_write(cx, &self.writing))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.writing.advance(written),
            }
        }
        ready!(writer.poll_flush(cx))?;
        self.needs_flush = false;
        for written in self.awaiting_flush.drain(..) {
            let _ = written.send(());
        }
        Poll::Ready(Ok(()))
    }

    fn fill_batch(&mut self) {
        self.writing.extend_from_slice(&self.replies);
        self.replies.clear();
        while !self.holds_input
            && let Some((pdus, ticket)) = self.input.pop_front()
        {
            let is_withdrawn = ticket.as_ref().is_some_and(|ticket| ticket.claimed.swap(true, Ordering::AcqRel));
            if !is_withdrawn {
                self.writing.extend_from_slice(&pdus);
                self.awaiting_flush.extend(ticket.map(|ticket| ticket.written));
            }
        }
        while self.awaiting_flush.is_empty()
            && self.writing.len() < BULK_SLICE_BYTES
            && let Some(QueuedBulk { pdus, is_cancelled, written }) = self.bulk.front_mut()
        {
            let is_withdrawn = is_cancelled.as_ref().is_some_and(|flag| flag.load(Ordering::Acquire));
            if pdus.is_empty() || is_withdrawn {
                self.awaiting_flush.extend(written.take());
                self.bulk.pop_front();
                continue;
            }
            let tpkt_length = usize::from(u16::from_be_bytes([pdus[2], pdus[3]]));
            self.writing.extend_from_slice(&pdus[..tpkt_length]);
            pdus.advance(tpkt_length);
        }
    }
}
