//! Raw dynamic virtual channels ([MS-RDPEDYC]) as byte streams.

use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use ironrdp_dvc::{DvcChannelListener, DvcClientProcessor, DvcMessage, DvcProcessor};
use ironrdp_pdu::PduResult;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _, DuplexStream, ReadBuf};
use tokio::sync::{mpsc, oneshot};

use super::outbox::Bulk;
use super::static_channel::Received;
use super::{ChannelPort, Command};
use crate::state::Shared;
use crate::{Connection, Deadline, Error, ErrorCode, Result};

const BUFFER_BYTES: usize = 256 * 1024;
/// The data of one PDU ([MS-RDPEDYC] 2.2.3).
const PDU_DATA_BYTES: usize = 1590;
/// The first byte of a Data PDU with a four-byte channel id (2.2.3.2).
const DATA_PDU: u8 = 0x32;
const MAX_UNACCEPTED: usize = 8;
/// How long a reader may hold up the whole connection before its channel is given up.
const STALL_LIMIT: Duration = Duration::from_secs(5);

impl Connection {
    /// Offers a dynamic channel by name. In RDP the remote side opens a channel, and is refused unless it is on offer.
    /// A later listener for the same name replaces this one.
    pub fn listen(&self, name: &str) -> Result<ChannelListener> {
        let is_printable = name.bytes().all(|byte| byte.is_ascii_graphic());
        if !is_printable || !(1..=255).contains(&name.len()) {
            return Err(Error::invalid("a channel's name has 1 to 255 printable ASCII characters"));
        }
        if name.starts_with("Microsoft::Windows::RDS::") {
            return Err(Error::invalid(format!("the channel {name} belongs to RDP itself")));
        }
        drop(self.shared.live()?);
        if self.channel_port.is_none() {
            return Err(Error::new(ErrorCode::Unsupported, "the server has dynamic channels turned off"));
        }
        let (opened, accepted) = mpsc::channel(MAX_UNACCEPTED);
        let shared = Arc::new(Mutex::new(self.shared.clone()));
        Offer { name: name.to_owned(), opened, shared: shared.clone() }.move_to(self);
        Ok(ChannelListener { name: name.to_owned(), accepted, shared })
    }
}

/// What a connection keeps of a listener, to hand it on to the next connection after a reconnect.
pub(crate) struct Offer {
    name: String,
    opened: mpsc::Sender<DynamicChannel>,
    shared: Arc<Mutex<Arc<Shared>>>,
}

impl Offer {
    pub fn move_to(self, connection: &Connection) {
        let Some(port) = connection.channel_port.clone() else { return };
        if self.opened.is_closed() {
            return;
        }
        *self.shared.lock() = connection.shared.clone();
        connection.shared.command(Command::Listen(Acceptor {
            name: self.name.clone(),
            port,
            opened: self.opened.clone(),
        }));
        let mut offers = connection.offers.lock();
        offers.retain(|other| other.name != self.name && !other.opened.is_closed());
        offers.push(self);
    }
}

/// A dynamic channel's name, on offer to the remote side until dropped, also after a reconnect.
pub struct ChannelListener {
    name: String,
    accepted: mpsc::Receiver<DynamicChannel>,
    shared: Arc<Mutex<Arc<Shared>>>,
}

impl ChannelListener {
    /// Waits for a remote program to open the channel. Dropping the future loses no channel.
    pub async fn accept(&mut self, deadline: Deadline) -> Result<DynamicChannel> {
        let shared = self.shared.lock().clone();
        let accepting = async {
            tokio::select! {
                Some(channel) = self.accepted.recv() => Ok(channel),
                ended = shared.ended() => Err(ended),
            }
        };
        deadline.limit(&format!("a remote program to open the channel {}", self.name), accepting).await
    }
}

/// An open dynamic channel: a byte stream without message boundaries.
///
/// Writes wait while the connection is busy. Reads end cleanly only if the remote side closed the channel; a lost
/// connection is an error. RDP has no half-open channels, so shutting down or dropping this closes both directions,
/// after what was written. Only a shutdown waits until all of that has reached the connection.
pub struct DynamicChannel {
    stream: DuplexStream,
    closed: Option<oneshot::Receiver<()>>,
    failure: Arc<OnceLock<&'static str>>,
}

impl AsyncRead for DynamicChannel {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
        let is_at_end = room > 0 && buffer.remaining() == room;
        if is_at_end && let Some(why) = self.failure.get() {
            return Poll::Ready(Err(io::Error::new(io::ErrorKind::ConnectionAborted, *why)));
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for DynamicChannel {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.stream).poll_shutdown(cx))?;
        let Some(closed) = &mut self.closed else { return Poll::Ready(Ok(())) };
        let written = ready!(Pin::new(closed).poll(cx));
        self.closed = None;
        Poll::Ready(
            written.map_err(|_| io::Error::new(io::ErrorKind::BrokenPipe, "the channel ended before all was sent")),
        )
    }
}

/// The driver's side of a [`ChannelListener`].
pub(crate) struct Acceptor {
    name: String,
    port: ChannelPort,
    opened: mpsc::Sender<DynamicChannel>,
}

impl DvcChannelListener for Acceptor {
    fn channel_name(&self) -> &str {
        &self.name
    }

    fn create(&mut self, channel_id: u32) -> Option<Box<dyn DvcClientProcessor>> {
        let (stream, far_end) = tokio::io::duplex(BUFFER_BYTES);
        let failure = Arc::<OnceLock<_>>::default();
        let (close_written, closed) = oneshot::channel();
        self.opened.try_send(DynamicChannel { stream, closed: Some(closed), failure: failure.clone() }).ok()?;
        let (deliver, inbox) = mpsc::unbounded_channel();
        let pump = Pump { channel_id, port: self.port.clone(), is_closed: Arc::default(), failure };
        let endpoint = Endpoint { name: self.name.clone(), deliver, pump: pump.clone() };
        crate::spawn(pump.run(far_end, inbox, close_written));
        Some(Box::new(endpoint))
    }
}

struct Endpoint {
    name: String,
    deliver: mpsc::UnboundedSender<Received>,
    pump: Pump,
}

ironrdp_core::impl_as_any!(Endpoint);

impl DvcProcessor for Endpoint {
    fn channel_name(&self) -> &str {
        &self.name
    }

    fn start(&mut self, _: u32) -> PduResult<Vec<DvcMessage>> {
        Ok(Vec::new())
    }

    fn process(&mut self, _: u32, payload: &[u8]) -> PduResult<Vec<DvcMessage>> {
        let _ = self.deliver.send(self.pump.port.backlog.admit(Bytes::copy_from_slice(payload), false));
        Ok(Vec::new())
    }

    fn close(&mut self, _: u32) {
        // The server may give the id to another channel, which must not get this one's queued data.
        self.pump.is_closed.store(true, Ordering::Release);
        if self.pump.port.bulk.is_closed() {
            let _ = self.pump.failure.set("the RDP connection ended");
        }
    }
}

impl DvcClientProcessor for Endpoint {}

/// Moves bytes between a [`DynamicChannel`] and the driver.
#[derive(Clone)]
struct Pump {
    channel_id: u32,
    port: ChannelPort,
    is_closed: Arc<AtomicBool>,
    failure: Arc<OnceLock<&'static str>>,
}

impl Pump {
    async fn run(
        self,
        stream: DuplexStream,
        mut inbox: mpsc::UnboundedReceiver<Received>,
        close_written: oneshot::Sender<()>,
    ) {
        let (mut outgoing, mut incoming) = tokio::io::split(stream);
        let sending = async {
            let mut buffer = vec![0; 40 * PDU_DATA_BYTES];
            let header = [&[DATA_PDU][..], &self.channel_id.to_le_bytes()].concat();
            while let Ok(length @ 1..) = outgoing.read(&mut buffer).await {
                let pdus = buffer[..length].chunks(PDU_DATA_BYTES).map(|data| [&header, data].concat());
                self.port.send_all(pdus.collect::<Vec<_>>(), Some(self.is_closed.clone())).await;
            }
        };
        let receiving = async {
            while let Some(message) = inbox.recv().await {
                let mut rest = Bytes::clone(&message);
                // A write fails once the caller has dropped the channel; what it wrote before is still sent.
                while tokio::time::timeout(STALL_LIMIT, incoming.write_all_buf(&mut rest)).await.is_err() {
                    if self.port.backlog.is_full() {
                        let _ = self.failure.set("the channel was closed because nobody read from it");
                        return;
                    }
                }
            }
        };
        tokio::select! {
            () = sending => {}
            () = receiving => {}
        }
        let close =
            Bulk::CloseDynamicChannel { id: self.channel_id, is_closed: self.is_closed, written: close_written };
        let _ = self.port.bulk.send(close).await;
    }
}
