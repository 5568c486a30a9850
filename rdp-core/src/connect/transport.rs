//! The byte stream under a connection, and the framing of messages on it.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::BytesMut;
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _, ReadBuf};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{Duration, sleep};

use super::address::Address;
use crate::{Error, ErrorCode, Result};

/// How long one address has to itself before the next is tried beside it (RFC 8305, section 5).
const HEAD_START: Duration = Duration::from_millis(250);
/// The least room that one read gets.
const READ_BYTES: usize = 4096;

/// A two-way byte stream that a connection can run over, such as a tunnel.
pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

pub(crate) type Transport = Box<dyn Stream>;

/// A TCP stream without vectored writes. On a broken connection those raise SIGPIPE, which would kill a C host.
pub struct Socket(pub TcpStream);

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(cx)
    }
}

fn failed(message: String, hint: &str) -> Error {
    Error::new(ErrorCode::ConnectionFailed, message).with_hint(hint)
}

pub(crate) async fn resolve(address: &Address) -> Result<Vec<SocketAddr>> {
    let resolved = tokio::net::lookup_host((address.host.as_str(), address.port)).await;
    let unresolved = |cause| failed(format!("{} does not resolve: {cause}", address.host), "Check the name and DNS");
    resolved.map(Vec::from_iter).map_err(unresolved)
}

/// The connection works without these options, so a failure to set one does not end it.
fn set_options(stream: &TcpStream, keep_alive: Option<Duration>) {
    // Nagle's algorithm would hold back a key press until the last one is acknowledged.
    let _ = stream.set_nodelay(true);
    // Otherwise the system would go on sending after the socket is closed, or this process has died, and a click could
    // arrive minutes late.
    if let Err(cause) = socket2::SockRef::from(stream).set_linger(Some(Duration::ZERO)) {
        tracing::warn!(%cause, "this system will not discard unsent input at the end");
    }
    if let Some(interval) = keep_alive
        && let Err(cause) = super::dead_path::watch(stream, interval)
    {
        tracing::warn!(%cause, "this system will not watch the network path");
    }
}

/// Connects to the first of the host's addresses that answers, so a dead IPv6 route does not use up the deadline.
pub(crate) async fn dial(address: &Address, keep_alive: Option<Duration>) -> Result<Socket> {
    let mut untried = resolve(address).await?.into_iter();
    let mut attempts = JoinSet::new();
    let mut last_error = io::Error::from(io::ErrorKind::AddrNotAvailable);
    loop {
        if let Some(next) = untried.next() {
            attempts.spawn(TcpStream::connect(next));
        }
        let finished = tokio::select! {
            finished = attempts.join_next() => finished,
            () = sleep(HEAD_START), if untried.len() > 0 => continue,
        };
        let Some(joined) = finished else { break };
        match joined.map_err(io::Error::other).flatten() {
            Ok(stream) => {
                set_options(&stream, keep_alive);
                return Ok(Socket(stream));
            }
            Err(error) => last_error = error,
        }
    }
    Err(match last_error.kind() {
        io::ErrorKind::ConnectionRefused => {
            failed(format!("{address} refused the connection"), "Check the port, and that the service is running")
        }
        _ => failed(format!("could not reach {address}: {last_error}"), "Check the address, the VPN and firewalls"),
    })
}

/// A stream with the bytes that were read from it and not yet used.
pub(crate) struct Wire {
    pub stream: Transport,
    pub unread: BytesMut,
}

impl Wire {
    pub fn new(stream: Transport) -> Self {
        Self { stream, unread: BytesMut::with_capacity(READ_BYTES) }
    }

    pub async fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.write_all(bytes).await?;
        self.stream.flush().await
    }

    /// Reads one message. `length_of` gives its length once enough of its start is there.
    pub async fn receive(&mut self, length_of: impl Fn(&[u8]) -> io::Result<Option<usize>>) -> io::Result<BytesMut> {
        loop {
            if let Some(length) = length_of(&self.unread)?
                && length <= self.unread.len()
            {
                return Ok(self.unread.split_to(length));
            }
            self.read_more().await?;
        }
    }

    /// Dropping the future loses nothing.
    pub async fn read_more(&mut self) -> io::Result<()> {
        self.unread.reserve(READ_BYTES);
        match self.stream.read_buf(&mut self.unread).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }
}

/// The length of the slow-path or fast-path PDU that `bytes` starts with.
pub(crate) fn pdu_length(bytes: &[u8]) -> io::Result<Option<usize>> {
    match ironrdp_pdu::find_size(bytes) {
        Ok(None) => Ok(None),
        Ok(Some(info)) if info.length >= 2 => Ok(Some(info.length)),
        _ => Err(io::Error::new(io::ErrorKind::InvalidData, "the bytes are not an RDP message")),
    }
}
