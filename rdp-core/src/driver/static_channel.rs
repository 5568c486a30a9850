//! Static virtual channels ([MS-RDPBCGR] 2.2.6), each served by a task of its own so that the driver never waits for one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bytes::{Buf as _, BufMut as _, Bytes, BytesMut};
use ironrdp_pdu::PduResult;
use ironrdp_pdu::gcc::{ChannelName, ChannelOptions};
use ironrdp_svc::{SvcClientProcessor, SvcMessage, SvcProcessor};
use tokio::sync::{Notify, mpsc};

use super::outbox::Bulk;
use super::parts::TPKT_VERSION;
use crate::Disconnect;

// The flags of a Channel PDU Header (2.2.6.1.1).
pub(super) const FIRST: u32 = 0x1;
pub(super) const LAST: u32 = 0x2;
const SHOW_PROTOCOL: u32 = 0x10;
const SUSPEND_OR_RESUME: u32 = 0x60;

/// The most room that is set aside for a message before its bytes arrive.
const MAX_RESERVED_BYTES: usize = 4 << 20;
/// A longer message reaches its channel cut to its first chunk, and marked as such.
pub(crate) const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// With more than this waiting for channel tasks, the driver stops reading, which slows the server.
const MAX_BACKLOG_BYTES: usize = 32 << 20;
/// What a queued message costs beyond its bytes.
const MESSAGE_OVERHEAD_BYTES: usize = 128;

/// A static channel that we ask the server for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Announced {
    Clipboard,
    Dynamic,
    Drives,
    /// Never used, but Windows starts drives only for a client that has it ([MS-RDPEFS] appendix A, note 1).
    Sound,
    RemoteApp,
}

impl Announced {
    pub fn name(self) -> ChannelName {
        ChannelName::from_static(match self {
            Self::Clipboard => b"cliprdr\0",
            Self::Drives => b"rdpdr\0\0\0",
            Self::Sound => b"rdpsnd\0\0",
            Self::Dynamic => b"drdynvc\0",
            Self::RemoteApp => b"rail\0\0\0\0",
        })
    }

    /// Whether its other end wants to see the Channel PDU Header.
    fn shows_protocol(self) -> bool {
        matches!(self, Self::Clipboard | Self::RemoteApp)
    }
}

ironrdp_core::impl_as_any!(Announced);

impl SvcProcessor for Announced {
    fn channel_name(&self) -> ChannelName {
        self.name()
    }

    fn channel_options(&self) -> ChannelOptions {
        let shown = if self.shows_protocol() { ChannelOptions::SHOW_PROTOCOL } else { ChannelOptions::empty() };
        ChannelOptions::INITIALIZED | ChannelOptions::ENCRYPT_RDP | shown
    }

    /// Reached only by channels that no task serves.
    fn process(&mut self, _: &[u8]) -> PduResult<Vec<SvcMessage>> {
        Ok(Vec::new())
    }
}

impl SvcClientProcessor for Announced {}

/// Counts the bytes that were received for channels and not yet dealt with.
#[derive(Default)]
pub(super) struct Backlog {
    bytes: AtomicUsize,
    drained: Notify,
}

impl Backlog {
    pub fn is_full(&self) -> bool {
        self.bytes.load(Ordering::Acquire) > MAX_BACKLOG_BYTES
    }

    pub async fn drained(&self) {
        self.drained.notified().await;
    }

    pub fn admit(self: &Arc<Self>, bytes: Bytes, is_cut: bool) -> Received {
        self.bytes.fetch_add(bytes.len() + MESSAGE_OVERHEAD_BYTES, Ordering::AcqRel);
        Received { bytes, is_cut, backlog: self.clone() }
    }
}

/// A message from the server. It counts against the backlog until dropped.
pub(crate) struct Received {
    bytes: Bytes,
    pub is_cut: bool,
    backlog: Arc<Backlog>,
}

impl std::ops::Deref for Received {
    type Target = Bytes;

    fn deref(&self) -> &Bytes {
        &self.bytes
    }
}

impl Drop for Received {
    fn drop(&mut self) {
        let cost = self.bytes.len() + MESSAGE_OVERHEAD_BYTES;
        let backlog_before = self.backlog.bytes.fetch_sub(cost, Ordering::AcqRel);
        if backlog_before > MAX_BACKLOG_BYTES {
            self.backlog.drained.notify_one();
        }
    }
}

pub(crate) type Inbox = mpsc::UnboundedReceiver<Received>;

/// A Channel PDU Header (2.2.6.1.1) and the piece of a message that follows it.
pub(super) struct Chunk<'a> {
    /// The length of the whole message.
    pub length: usize,
    pub flags: u32,
    pub data: &'a [u8],
}

impl<'a> Chunk<'a> {
    pub fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let length = bytes.try_get_u32_le().ok()? as usize;
        let flags = bytes.try_get_u32_le().ok()?;
        Some(Self { length, flags, data: bytes })
    }
}

/// Puts one channel's chunks back together.
pub(super) struct Route {
    pub channel_id: u16,
    message: BytesMut,
    backlog: Arc<Backlog>,
    deliver: mpsc::UnboundedSender<Received>,
}

impl Route {
    pub fn receive(&mut self, chunk: &[u8]) -> Result<(), Disconnect> {
        let malformed = || Disconnect::unreadable("a channel message whose chunks do not add up");
        let Chunk { length, flags, data } = Chunk::parse(chunk).ok_or_else(malformed)?;
        if flags & SUSPEND_OR_RESUME != 0 && data.is_empty() {
            return Ok(());
        }
        // [MS-RDPBCGR] 3.1.5.2.2: a message in one chunk need not carry either flag.
        let is_whole = self.message.is_empty() && data.len() == length;
        let is_cut = length > MAX_MESSAGE_BYTES;
        if flags & FIRST != 0 {
            self.message.clear();
            self.message.reserve(length.min(MAX_RESERVED_BYTES));
        }
        if !is_cut || flags & FIRST != 0 {
            self.message.extend_from_slice(data);
        }
        if self.message.len() > length {
            return Err(malformed());
        }
        if flags & LAST != 0 || is_whole {
            if !is_cut && self.message.len() < length {
                return Err(malformed());
            }
            let message = std::mem::take(&mut self.message);
            // The backlog counts only a message's length, so a buffer with much unused room is not kept.
            let message = if message.capacity() > 2 * message.len() {
                Bytes::copy_from_slice(&message)
            } else {
                message.freeze()
            };
            let _ = self.deliver.send(self.backlog.admit(message, is_cut));
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) struct ChannelAddress {
    pub channel: Announced,
    pub user_id: u16,
    pub channel_id: u16,
    pub chunk_bytes: usize,
}

/// Sends on one static channel.
#[derive(Clone)]
pub(crate) struct ChannelPort {
    address: ChannelAddress,
    pub(super) bulk: mpsc::Sender<Bulk>,
    pub(super) backlog: Arc<Backlog>,
}

impl ChannelPort {
    pub(super) fn new(address: ChannelAddress, bulk: mpsc::Sender<Bulk>, backlog: Arc<Backlog>) -> Self {
        Self { address, bulk, backlog }
    }

    pub(super) fn route(&self) -> (Route, Inbox) {
        let (deliver, inbox) = mpsc::unbounded_channel();
        let backlog = self.backlog.clone();
        (Route { channel_id: self.address.channel_id, message: BytesMut::new(), backlog, deliver }, inbox)
    }

    /// Waits for room, then queues the whole message or, if the future is dropped, none of it.
    /// Once the connection has ended it does nothing.
    pub async fn send(&self, message: &[u8]) {
        self.send_all([message], None).await;
    }

    /// The same for several messages, which are produced only once there is room.
    pub async fn send_all(
        &self,
        messages: impl IntoIterator<Item: AsRef<[u8]>>,
        is_cancelled: Option<Arc<AtomicBool>>,
    ) {
        if let Ok(room) = self.bulk.reserve().await {
            let mut pdus = BytesMut::new();
            for message in messages {
                self.encode(message.as_ref(), &mut pdus);
            }
            room.send(Bulk::Pdus { pdus: pdus.freeze(), is_cancelled });
        }
    }

    // Written out here because IronRDP allocates twice for each 1,600-byte chunk.
    fn encode(&self, message: &[u8], out: &mut BytesMut) {
        const HEADER_BYTES: usize = 23;
        const X224_DATA: [u8; 3] = [0x02, 0xf0, 0x80];
        const SEND_DATA_REQUEST: u8 = 0x64;
        const FIRST_USER_ID: u16 = 1001;
        const HIGH_PRIORITY_UNSEGMENTED: u8 = 0x70;
        const TWO_BYTE_LENGTH: u16 = 0x8000;
        const CHANNEL_HEADER_BYTES: usize = 8;
        let ChannelAddress { channel, user_id, channel_id, chunk_bytes } = self.address;
        let count = message.len().div_ceil(chunk_bytes);
        out.reserve(message.len() + count * HEADER_BYTES);
        for (index, chunk) in message.chunks(chunk_bytes).enumerate() {
            let first = if index == 0 { FIRST } else { 0 };
            let last = if index + 1 == count { LAST } else { 0 };
            let shown = if channel.shows_protocol() { SHOW_PROTOCOL } else { 0 };

            // TPKT and X.224.
            out.put_slice(&[TPKT_VERSION, 0]);
            out.put_u16((HEADER_BYTES + chunk.len()) as u16);
            out.put_slice(&X224_DATA);

            // MCS.
            out.put_u8(SEND_DATA_REQUEST);
            out.put_u16(user_id - FIRST_USER_ID);
            out.put_u16(channel_id);
            out.put_u8(HIGH_PRIORITY_UNSEGMENTED);
            out.put_u16(TWO_BYTE_LENGTH | (CHANNEL_HEADER_BYTES + chunk.len()) as u16);

            // The Channel PDU Header.
            out.put_u32_le(message.len() as u32);
            out.put_u32_le(first | last | shown);
            out.put_slice(chunk);
        }
    }
}
