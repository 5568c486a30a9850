//! What waits to be written. Replies and input overtake bulk data, and input can be withdrawn until its turn comes.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::{Buf as _, Bytes, BytesMut};
use tokio::io::{AsyncWrite, AsyncWriteExt as _};
use tokio::sync::oneshot;

use crate::Disconnect;

/// The most bulk data that input can find ahead of it here.
const BULK_SLICE_BYTES: usize = 64 * 1024;
const MAX_REPLY_BYTES: usize = 16 << 20;

/// Lets the sender of input take it back, and learn when it is written.
pub(crate) struct Ticket {
    /// Set by the outbox to write the input, or by its sender to withdraw it, whichever is first.
    pub claimed: Arc<AtomicBool>,
    pub written: oneshot::Sender<()>,
}

pub(crate) enum Bulk {
    /// Whole PDUs. They are dropped if the flag is set before their turn.
    Pdus(Bytes, Option<Arc<AtomicBool>>),
    /// A channel's id, whether the server has closed it, and whom to tell once the close is written.
    CloseDynamicChannel(u32, Arc<AtomicBool>, oneshot::Sender<()>),
}

struct QueuedBulk {
    pdus: Bytes,
    is_void: Option<Arc<AtomicBool>>,
    written: Option<oneshot::Sender<()>>,
}

#[derive(Default)]
pub(super) struct Outbox {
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
    pub fn push_reply(&mut self, pdus: &[u8]) -> Result<(), Disconnect> {
        self.replies.extend_from_slice(pdus);
        match self.replies.len() {
            ..=MAX_REPLY_BYTES => Ok(()),
            _ => Err(Disconnect::unreadable("a flood of requests whose replies it does not read")),
        }
    }

    pub fn push_input(&mut self, pdus: Vec<u8>, ticket: Option<Ticket>) {
        // Gestures that time out on a blocked connection would otherwise pile up.
        self.input.retain(|(_, ticket)| !ticket.as_ref().is_some_and(|ticket| ticket.claimed.load(Ordering::Acquire)));
        self.input.push_back((pdus, ticket));
    }

    pub fn push_bulk(&mut self, pdus: Bytes, is_void: Option<Arc<AtomicBool>>, written: Option<oneshot::Sender<()>>) {
        self.bulk.push_back(QueuedBulk { pdus, is_void, written });
    }

    pub fn wants_bulk(&self) -> bool {
        self.bulk.len() < 4
    }

    /// Drops what callers still wait for, keeping only the releases of abandoned gestures.
    pub fn abandon_waiting(&mut self) {
        self.input.retain(|(_, ticket)| ticket.is_none());
        self.bulk.clear();
        self.holds_input = false;
    }

    pub fn has_work(&self) -> bool {
        let has_input = !self.holds_input && !self.input.is_empty();
        self.needs_flush || has_input || !self.replies.is_empty() || !self.bulk.is_empty()
    }

    /// Writes one batch. Dropping the future loses nothing.
    pub async fn write_to(&mut self, writer: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        if !self.needs_flush {
            self.fill_batch();
            self.needs_flush = true;
        }
        writer.write_all_buf(&mut self.writing).await?;
        writer.flush().await?;
        self.needs_flush = false;
        self.awaiting_flush.drain(..).for_each(|written| _ = written.send(()));
        Ok(())
    }

    fn fill_batch(&mut self) {
        self.writing.extend_from_slice(&self.replies);
        self.replies.clear();
        while !self.holds_input
            && let Some((pdus, ticket)) = self.input.pop_front()
        {
            if !ticket.as_ref().is_some_and(|ticket| ticket.claimed.swap(true, Ordering::AcqRel)) {
                self.writing.extend_from_slice(&pdus);
                self.awaiting_flush.extend(ticket.map(|ticket| ticket.written));
            }
        }
        while self.awaiting_flush.is_empty()
            && self.writing.len() < BULK_SLICE_BYTES
            && let Some(QueuedBulk { pdus, is_void, written }) = self.bulk.front_mut()
        {
            if pdus.is_empty() || is_void.as_ref().is_some_and(|is_void| is_void.load(Ordering::Acquire)) {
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
