//! The gateway's packets ([MS-TSGU] 2.2.10).

use std::io;

use bytes::{Buf as _, BufMut as _, BytesMut};

use crate::connect::address::Address;
use crate::{Secret, utf16};

// The values of `packetType`. That of a response is its request's plus one.
pub(super) const HANDSHAKE: u16 = 0x1;
pub(super) const TUNNEL_CREATE: u16 = 0x4;
pub(super) const TUNNEL_AUTHORIZE: u16 = 0x6;
pub(super) const CHANNEL_CREATE: u16 = 0x8;
pub(super) const DATA: u16 = 0xa;
pub(super) const SERVICE_MESSAGE: u16 = 0xb;
pub(super) const KEEP_ALIVE: u16 = 0xd;
pub(super) const CLOSE_CHANNEL: u16 = 0x10;

pub(super) const MAX_PACKET_BYTES: usize = 1 << 20;
pub(super) const DATA_BYTES: usize = 16 * 1024;
const HEADER_BYTES: usize = 8;
/// Where the header has the length of the whole packet.
const LENGTH_AT: usize = 4;
/// The header of the first packet, the response to the handshake.
pub(super) const FIRST_HEADER: [u8; HEADER_BYTES] = [HANDSHAKE as u8 + 1, 0, 0, 0, 18, 0, 0, 0];

pub(crate) struct Packet {
    pub kind: u16,
    pub body: BytesMut,
}

impl Packet {
    /// The first packet, if all of it has arrived.
    pub fn take(received: &mut BytesMut) -> io::Result<Option<Self>> {
        let Some(mut length_field) = received.get(LENGTH_AT..HEADER_BYTES) else { return Ok(None) };
        let length = length_field.get_u32_le() as usize;
        if !(HEADER_BYTES..=MAX_PACKET_BYTES).contains(&length) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "the gateway sent a malformed packet"));
        }
        if length > received.len() {
            return Ok(None);
        }
        let mut body = received.split_to(length);
        let kind = body.split_to(HEADER_BYTES).get_u16_le();
        Ok(Some(Self { kind, body }))
    }
}

pub(super) fn encode(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    let length = HEADER_BYTES + parts.iter().map(|part| part.len()).sum::<usize>();
    let mut bytes: Vec<u8> = Vec::with_capacity(length);
    bytes.put_u16_le(kind); // packetType
    bytes.put_u16_le(0); // reserved
    bytes.put_u32_le(length as u32); // packetLength
    for part in parts {
        bytes.extend_from_slice(part);
    }
    bytes
}

/// What a response says.
pub(crate) struct Answer {
    pub status: u32,
    /// What the user has to agree to before going on.
    pub consent_message: Option<String>,
}

impl Answer {
    /// `None` if it is cut short.
    pub fn of(packet: &Packet) -> Option<Self> {
        let mut body = &packet.body[..];
        if packet.kind != TUNNEL_CREATE + 1 {
            return Some(Self { status: body.try_get_u32_le().ok()?, consent_message: None });
        }
        // HTTP_TUNNEL_RESPONSE, and its optional fields.
        const TUNNEL_ID: u16 = 0x1;
        const CAPABILITIES: u16 = 0x2;
        const HEALTH_REQUEST: u16 = 0x4;
        const CONSENT_MESSAGE: u16 = 0x10;
        const NONCE_BYTES: usize = 20;
        let _server_version = body.try_get_u16_le().ok()?;
        let status = body.try_get_u32_le().ok()?;
        let fields_present = body.try_get_u16_le().ok()?;
        let _reserved = body.try_get_u16_le().ok()?;
        if fields_present & CONSENT_MESSAGE == 0 {
            return Some(Self { status, consent_message: None });
        }
        for (field, bytes) in [(TUNNEL_ID, 4), (CAPABILITIES, 4), (HEALTH_REQUEST, NONCE_BYTES)] {
            if fields_present & field != 0 {
                body.split_off(..bytes)?;
            }
        }
        if fields_present & HEALTH_REQUEST != 0 {
            let _certificate = take_text(&mut body)?;
        }
        Some(Self { status, consent_message: Some(take_text(&mut body)?).filter(|message| !message.is_empty()) })
    }
}

fn take_text(body: &mut &[u8]) -> Option<String> {
    let length = usize::from(body.try_get_u16_le().ok()?);
    body.split_off(..length).map(utf16::decode_terminated)
}

/// HTTP_HANDSHAKE_REQUEST_PACKET.
pub(super) fn handshake_request(has_token: bool) -> Vec<u8> {
    const PLUGGABLE_AUTHENTICATION: u16 = 0x2;
    let mut body = Vec::new();
    body.put_u8(1); // verMajor
    body.put_u8(0); // verMinor
    body.put_u16_le(0); // clientVersion
    body.put_u16_le(if has_token { PLUGGABLE_AUTHENTICATION } else { 0 }); // ExtendedAuth
    body
}

/// HTTP_TUNNEL_PACKET.
pub(super) fn tunnel_request(token: Option<&Secret>) -> Vec<u8> {
    const IDLE_TIMEOUT: u32 = 0x2;
    const CONSENT_MESSAGES: u32 = 0x4;
    const SERVICE_MESSAGES: u32 = 0x8;
    const PAA_COOKIE: u16 = 0x1;
    let mut body = Vec::new();
    body.put_u32_le(IDLE_TIMEOUT | CONSENT_MESSAGES | SERVICE_MESSAGES); // capsFlags
    body.put_u16_le(if token.is_some() { PAA_COOKIE } else { 0 }); // fieldsPresent
    body.put_u16_le(0); // reserved
    if let Some(token) = token {
        put_text(&mut body, token.expose());
    }
    body
}

/// HTTP_TUNNEL_AUTH_PACKET.
pub(super) fn authorization_request(client_name: &str) -> Vec<u8> {
    let mut body = Vec::new();
    body.put_u16_le(0); // fieldsPresent
    put_text(&mut body, client_name);
    body
}

/// HTTP_CHANNEL_PACKET.
pub(super) fn channel_request(target: &Address) -> Vec<u8> {
    const RDP_PROTOCOL: u16 = 3;
    let mut body = Vec::new();
    body.put_u8(1); // numResources
    body.put_u8(0); // numAltResources
    body.put_u16_le(target.port);
    body.put_u16_le(RDP_PROTOCOL);
    put_text(&mut body, target.name());
    body
}

fn put_text(body: &mut Vec<u8>, text: &str) {
    let text = utf16::encode_terminated(text);
    body.put_u16_le(text.len() as u16);
    body.extend(text);
}
