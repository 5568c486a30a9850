//! Telling what a PDU is without any protocol state, to route it where IronRDP's state machines would choke on it.

use ironrdp_pdu::mcs::{SendDataIndication, decode_send_data_indication};
use ironrdp_pdu::rdp::server_redirection::{ServerRedirectionPdu, decode_server_redirection};
use ironrdp_pdu::x224::X224;

use super::parts::share_data;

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
    const SHUTDOWN_DENIED: u8 = 37;
    const FONT_MAP: u8 = 40;
    const SET_ERROR_INFO: u8 = 47;
    const COMPRESSED: u8 = 0x20;
    if pdu[0] != 3 {
        return Peek::Output;
    }
    let Ok(indication) = decode_send_data_indication(pdu) else { return Peek::Other };
    let data = indication.user_data;
    if indication.channel_id != io_channel_id {
        return Peek::Channel(indication.channel_id, data);
    }
    // The specification wants version 0 in a redirection's header, and FreeRDP's servers put 1 there.
    if let [low, high, 0x0a | 0x1a, 0, rest @ ..] = data
        && let Ok(Some(redirection)) = decode_server_redirection(&[&[*low, *high, 0x0a, 0], rest].concat())
    {
        return if redirection.is_informational() { Peek::Other } else { Peek::Redirection(redirection.into()) };
    }
    let Some((header, body)) = share_data(data) else { return Peek::Other };
    match (header[14], header[15], body.first_chunk()) {
        (SET_ERROR_INFO, flags, Some(code)) if flags & COMPRESSED == 0 => Peek::ErrorInfo(u32::from_le_bytes(*code)),
        (SHUTDOWN_DENIED, ..) => Peek::ShutdownDenied,
        (FONT_MAP, 0x10.., _) => {
            let plain = [&[26, 0], &header[2..12], &[12, 0, FONT_MAP, 0, 0, 0], &[0, 0, 0, 0, 3, 0, 4, 0]].concat();
            let plain = SendDataIndication {
                initiator_id: indication.initiator_id,
                channel_id: io_channel_id,
                user_data: plain.into(),
            };
            ironrdp_core::encode_vec(&X224(plain)).map_or(Peek::Other, Peek::CompressedFontMap)
        }
        (2 | 27 | 34 | 38 | 41 | 45 | 54, ..) | (_, 0x10.., _) => Peek::Output,
        _ => Peek::Other,
    }
}
