//! The gateway's packets ([MS-TSGU] 2.2.10): opening a channel to the host, and carrying bytes over it.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf as _, BufMut as _, BytesMut};
use futures_util::{SinkExt as _, StreamExt as _};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::connection_broke;
use crate::connect::address::Address;
use crate::connect::refusal::Refusal;
use crate::connect::transport::{Transport, Wire};
use crate::{Error, ErrorCode, Result, utf16};

const HANDSHAKE: u16 = 0x1;
const TUNNEL_CREATE: u16 = 0x4;
const TUNNEL_AUTHORIZE: u16 = 0x6;
const CHANNEL_CREATE: u16 = 0x8;
const DATA: u16 = 0xa;
const SERVICE_MESSAGE: u16 = 0xb;
const KEEP_ALIVE: u16 = 0xd;
const CLOSE_CHANNEL: u16 = 0x10;

// The codes of [MS-TSGU] 2.2.6, without their HRESULT prefix.
const E_PROXY_RAP_ACCESSDENIED: u32 = 0x59da;
const E_PROXY_NAP_ACCESSDENIED: u32 = 0x59db;
const E_PROXY_TS_CONNECTFAILED: u32 = 0x59dd;
const E_PROXY_MAXCONNECTIONSREACHED: u32 = 0x59e6;
const E_PROXY_CAPABILITYMISMATCH: u32 = 0x59e9;
const E_PROXY_QUARANTINE_ACCESSDENIED: u32 = 0x59ed;

const HEADER_BYTES: usize = 8;
/// Where the header has the length of the whole packet.
const LENGTH_AT: usize = 4;
const MAX_PACKET_BYTES: usize = 1 << 20;
const DATA_BYTES: usize = 16 * 1024;

struct Tunnel {
    socket: WebSocketStream<Transport>,
    /// Packets need not begin or end where WebSocket messages do.
    packets: BytesMut,
    data: BytesMut,
}

pub(super) async fn open(wire: Wire, target: &Address, client_name: &str) -> Result<Transport> {
    let config = WebSocketConfig::default().read_buffer_size(DATA_BYTES).max_message_size(Some(MAX_PACKET_BYTES));
    let socket =
        WebSocketStream::from_partially_read(wire.stream, wire.unread.to_vec(), Role::Client, Some(config)).await;
    let mut tunnel = Tunnel { socket, packets: BytesMut::new(), data: BytesMut::new() };
    // A response's type is its request's plus one. `status_at` is the offset of the status in the response's body.
    for (kind, body, status_at) in [
        (HANDSHAKE, handshake_request(), 0),
        (TUNNEL_CREATE, tunnel_request(), 2),
        (TUNNEL_AUTHORIZE, authorization_request(client_name), 0),
        (CHANNEL_CREATE, channel_request(target), 0),
    ] {
        tunnel.socket.send(packet(kind, &[&body])).await.map_err(connection_broke)?;
        let (answer, body) = std::future::poll_fn(|cx| tunnel.poll_packet(cx)).await.map_err(connection_broke)?;
        let status = body.get(status_at..).and_then(|mut field| field.try_get_u32_le().ok());
        let status = match status {
            Some(status) if answer == kind + 1 => status,
            _ => return Err(Error::protocol(format!("the gateway answered with a packet of type {answer}"))),
        };
        if status != 0 {
            return Err(refused(status, target).with_detail("status", format!("{status:#010x}")));
        }
    }
    Ok(Box::new(tunnel))
}

/// HTTP_HANDSHAKE_REQUEST_PACKET.
fn handshake_request() -> Vec<u8> {
    let mut body = Vec::new();
    body.put_u8(1); // verMajor
    body.put_u8(0); // verMinor
    body.put_u16_le(0); // clientVersion
    body.put_u16_le(0); // ExtendedAuth: none
    body
}

/// HTTP_TUNNEL_PACKET.
fn tunnel_request() -> Vec<u8> {
    const IDLE_TIMEOUT: u32 = 0x2;
    const SERVICE_MESSAGES: u32 = 0x8;
    let mut body = Vec::new();
    body.put_u32_le(IDLE_TIMEOUT | SERVICE_MESSAGES); // capsFlags
    body.put_u16_le(0); // fieldsPresent
    body.put_u16_le(0); // reserved
    body
}

/// HTTP_TUNNEL_AUTH_PACKET.
fn authorization_request(client_name: &str) -> Vec<u8> {
    let mut body = Vec::new();
    body.put_u16_le(0); // fieldsPresent
    put_name(&mut body, client_name);
    body
}

/// HTTP_CHANNEL_PACKET.
fn channel_request(target: &Address) -> Vec<u8> {
    const RDP_PROTOCOL: u16 = 3;
    let mut body = Vec::new();
    body.put_u8(1); // numResources
    body.put_u8(0); // numAltResources
    body.put_u16_le(target.port);
    body.put_u16_le(RDP_PROTOCOL);
    put_name(&mut body, target.name());
    body
}

fn put_name(body: &mut Vec<u8>, name: &str) {
    let name = utf16::encode_terminated(name);
    body.put_u16_le(name.len() as u16);
    body.extend(name);
}

/// Gateways send the code with or without its HRESULT prefix, so only the low half counts.
fn refused(status: u32, target: &Address) -> Error {
    let failed = |message: String, hint| Error::new(ErrorCode::ConnectionFailed, message).with_hint(hint);
    let denied = |message, hint| Refusal::new("not_allowed", message, hint).error();
    match status & 0xffff {
        E_PROXY_NAP_ACCESSDENIED | E_PROXY_QUARANTINE_ACCESSDENIED => denied(
            "the gateway's policy does not let this account connect",
            "Have it added to a connection authorization policy",
        ),
        E_PROXY_RAP_ACCESSDENIED => denied(
            "the gateway's policy does not let this account reach that host",
            "Check the host's name against its resource authorization policy",
        ),
        E_PROXY_TS_CONNECTFAILED => failed(
            format!("the gateway could not reach {target}"),
            "Check the name as the gateway sees it, and that the host is up",
        ),
        E_PROXY_MAXCONNECTIONSREACHED => {
            failed("the gateway has reached its limit of connections".to_owned(), "Connect again later")
        }
        E_PROXY_CAPABILITYMISMATCH => failed(
            "the gateway needs a feature that this client lacks".to_owned(),
            "It may require consent to a logon message",
        ),
        _ => failed(format!("the gateway refused the connection with {status:#010x}"), "Look in its event log"),
    }
}

fn packet(kind: u16, parts: &[&[u8]]) -> Message {
    let length = HEADER_BYTES + parts.iter().map(|part| part.len()).sum::<usize>();
    let mut bytes: Vec<u8> = Vec::with_capacity(length);
    bytes.put_u16_le(kind); // packetType
    bytes.put_u16_le(0); // reserved
    bytes.put_u32_le(length as u32); // packetLength
    for part in parts {
        bytes.extend_from_slice(part);
    }
    Message::binary(bytes)
}

impl Tunnel {
    /// The next packet's type and body. Keep-alives and service messages are skipped.
    fn poll_packet(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<(u16, BytesMut)>> {
        loop {
            while let Some((kind, body)) = self.take_packet()? {
                if !matches!(kind, KEEP_ALIVE | SERVICE_MESSAGE) {
                    return Poll::Ready(Ok((kind, body)));
                }
            }
            match ready!(self.socket.poll_next_unpin(cx)).transpose().map_err(io::Error::other)? {
                Some(Message::Binary(bytes)) => self.packets.extend_from_slice(&bytes),
                None | Some(Message::Close(_)) => return Poll::Ready(Err(io::ErrorKind::UnexpectedEof.into())),
                Some(_) => {}
            }
        }
    }

    /// The first packet's type and body, if all of it has arrived.
    fn take_packet(&mut self) -> io::Result<Option<(u16, BytesMut)>> {
        let Some(mut length_field) = self.packets.get(LENGTH_AT..HEADER_BYTES) else { return Ok(None) };
        let length = length_field.get_u32_le() as usize;
        if !(HEADER_BYTES..=MAX_PACKET_BYTES).contains(&length) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "the gateway sent a malformed packet"));
        }
        if length > self.packets.len() {
            return Ok(None);
        }
        let mut packet = self.packets.split_to(length);
        let kind = packet.split_to(HEADER_BYTES).get_u16_le();
        Ok(Some((kind, packet)))
    }
}

impl AsyncRead for Tunnel {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        while self.data.is_empty() {
            match ready!(self.poll_packet(cx))? {
                (DATA, mut body) => {
                    let length = body.try_get_u16_le().unwrap_or(0);
                    body.truncate(length.into());
                    self.data = body;
                }
                (CLOSE_CHANNEL, mut body) => {
                    let status = body.try_get_u32_le().unwrap_or(0);
                    let message = format!("the gateway closed the channel with {status:#010x}");
                    return Poll::Ready(Err(io::Error::new(io::ErrorKind::ConnectionAborted, message)));
                }
                _ => {}
            }
        }
        let length = self.data.len().min(buffer.remaining());
        buffer.put_slice(&self.data.split_to(length));
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Tunnel {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        ready!(self.socket.poll_ready_unpin(cx)).map_err(io::Error::other)?;
        let data = &bytes[..bytes.len().min(DATA_BYTES)];
        let length_field = (data.len() as u16).to_le_bytes();
        let sent = self.socket.start_send_unpin(packet(DATA, &[length_field.as_slice(), data]));
        Poll::Ready(sent.map(|()| data.len()).map_err(io::Error::other))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.socket.poll_flush_unpin(cx).map_err(io::Error::other)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.socket.poll_close_unpin(cx).map_err(io::Error::other)
    }
}
