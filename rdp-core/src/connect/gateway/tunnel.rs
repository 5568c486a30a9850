//! Opening a channel to the host through the gateway, and carrying bytes over it.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf as _, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::carrier::Carrier;
use super::packets::{
    self, Answer, CHANNEL_CREATE, CLOSE_CHANNEL, DATA, DATA_BYTES, FIRST_HEADER, HANDSHAKE, KEEP_ALIVE, Packet,
    SERVICE_MESSAGE, TUNNEL_AUTHORIZE, TUNNEL_CREATE,
};
use super::{Gateway, connection_broke};
use crate::connect::address::Address;
use crate::connect::refusal::Refusal;
use crate::connect::transport::Transport;
use crate::{Error, ErrorCode, Result};

// The codes of [MS-TSGU] 2.2.6, without their HRESULT prefix.
const E_PROXY_RAP_ACCESSDENIED: u32 = 0x59da;
const E_PROXY_NAP_ACCESSDENIED: u32 = 0x59db;
const E_PROXY_TS_CONNECTFAILED: u32 = 0x59dd;
const E_PROXY_MAXCONNECTIONSREACHED: u32 = 0x59e6;
const E_PROXY_CAPABILITYMISMATCH: u32 = 0x59e9;
const E_PROXY_QUARANTINE_ACCESSDENIED: u32 = 0x59ed;
const E_PROXY_COOKIE_BADPACKET: u32 = 0x59f7;
const E_PROXY_COOKIE_AUTHENTICATION_ACCESS_DENIED: u32 = 0x59f8;

/// An HTTP body begins with a few random bytes, which make proxies pass it on at once. Windows sends ten.
const MAX_SEED_BYTES: usize = 4096;

struct Tunnel {
    carrier: Carrier,
    received: BytesMut,
    data: BytesMut,
}

pub(super) async fn open(carrier: Carrier, gateway: &Gateway, target: &Address) -> Result<Transport> {
    let mut tunnel = Tunnel { carrier, received: BytesMut::new(), data: BytesMut::new() };
    for (kind, body) in [
        (HANDSHAKE, packets::handshake_request(gateway.token().is_some())),
        (TUNNEL_CREATE, packets::tunnel_request(gateway.token())),
        (TUNNEL_AUTHORIZE, packets::authorization_request(&gateway.client_name)),
        (CHANNEL_CREATE, packets::channel_request(target)),
    ] {
        let response = tunnel.ask(kind, &body).await.map_err(connection_broke)?;
        let answer = Answer::of(&response).filter(|_| response.kind == kind + 1).ok_or_else(|| {
            Error::protocol(format!("the gateway answered with an unusable packet of type {}", response.kind))
        })?;
        if answer.status != 0 {
            return Err(refused(answer.status, target).with_detail("status", format!("{:#010x}", answer.status)));
        }
        // Going on is how a client consents.
        if let Some(message) = answer.consent_message.filter(|_| !gateway.accepts_consent) {
            return Err(consent_needed(message));
        }
    }
    Ok(Box::new(tunnel))
}

fn consent_needed(message: String) -> Error {
    Error::new(ErrorCode::AuthenticationFailed, format!("the gateway asks for consent to this message: {message:?}"))
        .with_hint("If you agree to it, set accept_gateway_consent")
        .with_detail("reason", "consent_required")
        .with_detail("consent_message", message)
}

/// Gateways send the code with or without its HRESULT prefix, so only the low half counts.
fn refused(status: u32, target: &Address) -> Error {
    let failed = |message: String, hint| Error::new(ErrorCode::ConnectionFailed, message).with_hint(hint);
    let denied = |message, hint| Refusal::new("not_allowed", message, hint).error();
    match status & 0xffff {
        E_PROXY_NAP_ACCESSDENIED | E_PROXY_QUARANTINE_ACCESSDENIED => denied(
            "the gateway's policy does not let this account connect",
            "Approve the second factor if there is one, or have it added to a connection authorization policy",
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
            "It may require a statement of health",
        ),
        E_PROXY_COOKIE_BADPACKET | E_PROXY_COOKIE_AUTHENTICATION_ACCESS_DENIED => Refusal::new(
            "wrong_credentials",
            "the gateway refused the access token",
            "Most tokens last only minutes, or one connection. Fetch a fresh one",
        )
        .error(),
        _ => failed(format!("the gateway refused the connection with {status:#010x}"), "Look in its event log"),
    }
}

impl Tunnel {
    async fn ask(&mut self, kind: u16, body: &[u8]) -> io::Result<Packet> {
        poll_fn(|cx| self.carrier.poll_ready(cx)).await?;
        self.carrier.start_send(packets::encode(kind, &[body]))?;
        poll_fn(|cx| self.carrier.poll_flush(cx)).await?;
        if kind == HANDSHAKE && matches!(self.carrier, Carrier::Http { .. }) {
            self.skip_seed().await?;
        }
        poll_fn(|cx| self.poll_packet(cx)).await
    }

    async fn skip_seed(&mut self) -> io::Result<()> {
        while self.received.len() <= MAX_SEED_BYTES {
            poll_fn(|cx| self.carrier.poll_receive(cx, &mut self.received)).await?;
            if let Some(start) = self.received.array_windows().position(|bytes| *bytes == FIRST_HEADER) {
                self.received.advance(start);
                return Ok(());
            }
        }
        Err(io::Error::new(io::ErrorKind::InvalidData, "it sends something other than a gateway's packets"))
    }

    /// Keep-alives and service messages are skipped.
    fn poll_packet(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Packet>> {
        loop {
            while let Some(packet) = Packet::take(&mut self.received)? {
                if !matches!(packet.kind, KEEP_ALIVE | SERVICE_MESSAGE) {
                    return Poll::Ready(Ok(packet));
                }
            }
            ready!(self.carrier.poll_receive(cx, &mut self.received))?;
        }
    }
}

impl AsyncRead for Tunnel {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        while self.data.is_empty() {
            let Packet { kind, mut body } = ready!(self.poll_packet(cx))?;
            match kind {
                DATA => {
                    let length = body.try_get_u16_le().unwrap_or(0);
                    body.truncate(length.into());
                    self.data = body;
                }
                CLOSE_CHANNEL => {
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
        ready!(self.carrier.poll_ready(cx))?;
        let data = &bytes[..bytes.len().min(DATA_BYTES)];
        let length_field = (data.len() as u16).to_le_bytes();
        self.carrier.start_send(packets::encode(DATA, &[length_field.as_slice(), data]))?;
        Poll::Ready(Ok(data.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.carrier.poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.carrier.poll_close(cx)
    }
}
