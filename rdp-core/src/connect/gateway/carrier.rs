//! What carries a gateway's packets: one WebSocket, or an endless HTTP body in each direction.

use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};

use bytes::{Buf as _, BytesMut};
use futures_util::{SinkExt as _, StreamExt as _};
use tokio::io::AsyncWrite as _;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::packets::{DATA_BYTES, MAX_PACKET_BYTES};
use crate::connect::http::{Chunks, as_chunk};
use crate::connect::transport::{Transport, Wire};

pub(super) enum Carrier {
    WebSocket(Box<WebSocketStream<Transport>>),
    Http {
        receiving: Wire,
        /// `None` if the body is not chunked.
        chunks: Option<Chunks>,
        sending: Transport,
        unsent: BytesMut,
    },
}

impl Carrier {
    pub async fn over_websocket(wire: Wire) -> Self {
        let config = WebSocketConfig::default().read_buffer_size(DATA_BYTES).max_message_size(Some(MAX_PACKET_BYTES));
        let socket =
            WebSocketStream::from_partially_read(wire.stream, wire.unread.to_vec(), Role::Client, Some(config));
        Self::WebSocket(socket.await.into())
    }

    pub fn over_http(receiving: Wire, is_chunked: bool, sending: Transport) -> Self {
        Self::Http { receiving, chunks: is_chunked.then(Chunks::default), sending, unsent: BytesMut::new() }
    }

    /// Adds some bytes to `received`. They need not begin or end where packets do.
    pub fn poll_receive(&mut self, cx: &mut Context<'_>, received: &mut BytesMut) -> Poll<io::Result<()>> {
        let ended = || Poll::Ready(Err(io::ErrorKind::UnexpectedEof.into()));
        let length_before = received.len();
        while received.len() == length_before {
            match self {
                Self::WebSocket(socket) => {
                    match ready!(socket.poll_next_unpin(cx)).transpose().map_err(io::Error::other)? {
                        Some(Message::Binary(bytes)) => received.extend_from_slice(&bytes),
                        None | Some(Message::Close(_)) => return ended(),
                        Some(_) => {}
                    }
                }
                Self::Http { receiving, chunks, .. } => {
                    let has_ended = match chunks {
                        Some(chunks) => chunks.decode(&mut receiving.unread, received)?,
                        None => {
                            received.extend_from_slice(&receiving.unread.split());
                            false
                        }
                    };
                    match (received.len() > length_before, has_ended) {
                        (true, _) => {}
                        (false, true) => return ended(),
                        (false, false) => ready!(pin!(receiving.read_more()).poll(cx))?,
                    }
                }
            }
        }
        Poll::Ready(Ok(()))
    }

    /// Whether it takes another packet.
    pub fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match self {
            Self::WebSocket(socket) => socket.poll_ready_unpin(cx).map_err(io::Error::other),
            Self::Http { sending, unsent, .. } => {
                while !unsent.is_empty() {
                    match ready!(Pin::new(&mut *sending).poll_write(cx, unsent))? {
                        0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                        written => unsent.advance(written),
                    }
                }
                Poll::Ready(Ok(()))
            }
        }
    }

    pub fn start_send(&mut self, packet: Vec<u8>) -> io::Result<()> {
        match self {
            Self::WebSocket(socket) => socket.start_send_unpin(Message::binary(packet)).map_err(io::Error::other),
            Self::Http { unsent, .. } => {
                unsent.extend(as_chunk(&packet));
                Ok(())
            }
        }
    }

    pub fn poll_flush(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_ready(cx))?;
        match self {
            Self::WebSocket(socket) => socket.poll_flush_unpin(cx).map_err(io::Error::other),
            Self::Http { sending, .. } => Pin::new(sending).poll_flush(cx),
        }
    }

    pub fn poll_close(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if matches!(self, Self::Http { .. }) {
            ready!(self.poll_ready(cx))?;
        }
        match self {
            Self::WebSocket(socket) => socket.poll_close_unpin(cx).map_err(io::Error::other),
            Self::Http { sending, .. } => Pin::new(sending).poll_shutdown(cx),
        }
    }
}
