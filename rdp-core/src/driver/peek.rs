//! Telling what a PDU is without any protocol state, to route it where IronRDP's state machines would choke on it.

use bytes::BufMut as _;
use ironrdp_pdu::mcs::{SendDataIndication, decode_send_data_indication};
use ironrdp_pdu::rdp::server_redirection::{ServerRedirectionPdu, decode_server_redirection};
use ironrdp_pdu::x224::X224;

use super::mppc::COMPRESSED;
use super::parts::{COMPRESSION_FLAGS_AT, DATA_TYPE_AT, SAVE_SESSION_INFO, UPDATE, is_slow_path, share_data};

// Values of a Share Data Header's `pduType2` ([MS-RDPBCGR] 2.2.8.1.1.1.2).
const POINTER: u8 = 27;
const PLAY_SOUND: u8 = 34;
const SHUTDOWN_DENIED: u8 = 37;
const FONT_MAP: u8 = 40;
const SET_KEYBOARD_INDICATORS: u8 = 41;
const SET_KEYBOARD_IME_STATUS: u8 = 45;
const SET_ERROR_INFO: u8 = 47;
const STATUS_INFO: u8 = 54;

/// The flags in its `compressedType`. The low four bits name the kind of compression.
const ALL_FLAGS: u8 = 0xf0;

// A redirection's `pduType`. The specification wants version 0 in it, and FreeRDP's servers put 1 there.
const REDIRECTION: u8 = 0x0a;
const REDIRECTION_VERSION_1: u8 = 0x1a;

pub(crate) enum Peek<'a> {
    /// A chunk for a channel other than the I/O channel.
    Channel(u16, &'a [u8]),
    /// A reason for the disconnect that is to follow; zero takes an earlier one back.
    ErrorInfo(u32),
    Redirection(Box<ServerRedirectionPdu>),
    /// The answer to a ping.
    ShutdownDenied,
    /// It belongs to the running session even if it comes early: pictures, pointers, notices, and anything
    /// compressed, since the session holds the decompressor's history.
    Output,
    /// Such a PDU that also ends the finalization, with an uncompressed stand-in for the sequence to finish on.
    CompressedFontMap(Vec<u8>),
    Other,
}

pub(crate) fn peek(pdu: &[u8], io_channel_id: u16) -> Peek<'_> {
    if !is_slow_path(pdu) {
        return Peek::Output;
    }
    let Ok(indication) = decode_send_data_indication(pdu) else { return Peek::Other };
    let data = indication.user_data;
    if indication.channel_id != io_channel_id {
        return Peek::Channel(indication.channel_id, data);
    }
    if let [length_low, length_high, REDIRECTION | REDIRECTION_VERSION_1, 0, rest @ ..] = data
        && let Ok(Some(redirection)) =
            decode_server_redirection(&[&[*length_low, *length_high, REDIRECTION, 0], rest].concat())
    {
        return if redirection.is_informational() { Peek::Other } else { Peek::Redirection(redirection.into()) };
    }
    let Some((header, body)) = share_data(data) else { return Peek::Other };
    let is_compressed = header[COMPRESSION_FLAGS_AT] & COMPRESSED != 0;
    let has_compression_flags = header[COMPRESSION_FLAGS_AT] & ALL_FLAGS != 0;
    if header[DATA_TYPE_AT] == SET_ERROR_INFO
        && !is_compressed
        && let Some(code) = body.first_chunk()
    {
        return Peek::ErrorInfo(u32::from_le_bytes(*code));
    }
    match header[DATA_TYPE_AT] {
        SHUTDOWN_DENIED => Peek::ShutdownDenied,
        FONT_MAP if has_compression_flags => {
            let plain = SendDataIndication {
                initiator_id: indication.initiator_id,
                channel_id: io_channel_id,
                user_data: plain_font_map(header).into(),
            };
            ironrdp_core::encode_vec(&X224(plain)).map_or(Peek::Other, Peek::CompressedFontMap)
        }
        UPDATE | POINTER | PLAY_SOUND | SAVE_SESSION_INFO | STATUS_INFO => Peek::Output,
        SET_KEYBOARD_INDICATORS | SET_KEYBOARD_IME_STATUS => Peek::Output,
        _ if has_compression_flags => Peek::Output,
        _ => Peek::Other,
    }
}

/// An uncompressed Font Map PDU (2.2.1.22.1) from the same share as `header`.
fn plain_font_map(header: &[u8; 18]) -> Vec<u8> {
    let mut pdu = Vec::<u8>::new();
    pdu.put_u16_le(26); // totalLength
    pdu.put_slice(&header[2..12]); // pduType, pduSource, shareId, pad1 and streamId
    pdu.put_u16_le(12); // uncompressedLength
    pdu.put_u8(FONT_MAP); // pduType2
    pdu.put_u8(0); // compressedType
    pdu.put_u16_le(0); // compressedLength
    pdu.put_u16_le(0); // numberEntries
    pdu.put_u16_le(0); // totalNumEntries
    pdu.put_u16_le(3); // mapFlags: first and last
    pdu.put_u16_le(4); // entrySize
    pdu
}
