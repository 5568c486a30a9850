//! Rewrites compressed PDUs as the plain ones that the server could have sent, so that nothing else meets compression.

use bytes::Buf as _;
use ironrdp_pdu::mcs::{SendDataIndication, decode_send_data_indication};
use ironrdp_pdu::x224::X224;

use super::mppc::{ANY_FLAG, History};
use crate::Disconnect;

/// A fast-path PDU and an MCS message both have 15 bits for their length.
const MAX_LENGTH: usize = 0x7fff;
const TOO_LONG: &str = "compressed data that is too long for its message";

/// One of the messages in a PDU.
pub(super) enum Part<'a> {
    Update(Update<'a>),
    /// The rest of a fast-path PDU that is cut short, which is the decoder's to judge.
    Truncated(&'a [u8]),
    ShareControl {
        initiator_id: u16,
        channel_id: u16,
        bytes: &'a [u8],
    },
}

/// [MS-RDPBCGR] 2.2.9.1.2.1.
pub(super) struct Update<'a> {
    /// Its code and its place among fragments.
    pub header: u8,
    flags: Option<u8>,
    data: &'a [u8],
}

/// The messages of a PDU, if any of them needs rewriting. They are expanded one by one, as each may grow a thousandfold.
pub(super) fn compressed_parts(pdu: &[u8], io_channel_id: u16) -> Option<Vec<Part<'_>>> {
    let parts = match pdu[0] {
        3 => share_control_pdus(pdu, io_channel_id)?,
        _ => updates(pdu).collect(),
    };
    parts.iter().any(Part::needs_rewriting).then_some(parts)
}

pub(super) fn updates(pdu: &[u8]) -> impl Iterator<Item = Part<'_>> {
    fn take<'a>(rest: &mut &'a [u8]) -> Option<Update<'a>> {
        let header = rest.try_get_u8().ok()?;
        let flags = if header & 0x80 == 0 { None } else { Some(rest.try_get_u8().ok()?) };
        let length = usize::from(rest.try_get_u16_le().ok()?);
        Some(Update { header: header & 0x3f, flags, data: rest.split_off(..length)? })
    }
    let mut rest = pdu.get(if pdu[1] & 0x80 == 0 { 2 } else { 3 }..).unwrap_or_default();
    std::iter::from_fn(move || {
        let all = Some(std::mem::take(&mut rest)).filter(|all| !all.is_empty())?;
        let mut after = all;
        let Some(update) = take(&mut after) else { return Some(Part::Truncated(all)) };
        rest = after;
        Some(Part::Update(update))
    })
}

/// Each begins with its length (2.2.8.1.1.1.1). Where that is no help, the rest counts as one.
fn share_control_pdus(pdu: &[u8], io_channel_id: u16) -> Option<Vec<Part<'_>>> {
    let indication = decode_send_data_indication(pdu).ok().filter(|message| message.channel_id == io_channel_id)?;
    let (mut rest, mut parts) = (indication.user_data, Vec::new());
    while !rest.is_empty() {
        let length = { rest }.try_get_u16_le().map(usize::from).ok().filter(|length| (6..rest.len()).contains(length));
        let bytes = rest.split_off(..length.unwrap_or(rest.len()))?;
        parts.push(Part::ShareControl { initiator_id: indication.initiator_id, channel_id: io_channel_id, bytes });
    }
    Some(parts)
}

/// The Share Data Header (2.2.8.1.1.1.2) and what follows it.
pub(super) fn share_data(bytes: &[u8]) -> Option<(&[u8; 18], &[u8])> {
    bytes.split_first_chunk().filter(|(header, _)| header[2..4] == [0x17, 0])
}

impl Part<'_> {
    fn needs_rewriting(&self) -> bool {
        match self {
            // Even if none is set, as an update's fragments all have flags or all have none (3.2.5.9.3.1).
            Self::Update(update) => update.flags.is_some(),
            Self::Truncated(_) => false,
            Self::ShareControl { bytes, .. } => share_data(bytes).is_some_and(|(header, _)| header[15] & ANY_FLAG != 0),
        }
    }

    /// An uncompressed PDU with only this message.
    pub fn expand(&self, history: &mut History) -> Result<Vec<u8>, Disconnect> {
        match *self {
            Self::Update(Update { header, flags, data }) => history.expand(flags.unwrap_or(0), data).and_then(|data| {
                let [low, high] = u16::try_from(data.len()).map_err(|_| TOO_LONG)?.to_le_bytes();
                Ok(fast_path(&[header, low, high], data))
            }),
            Self::Truncated(rest) => Ok(fast_path(&[], rest)),
            Self::ShareControl { initiator_id, channel_id, bytes } => {
                expand_share_control(bytes, history).and_then(|plain| {
                    let message = SendDataIndication { initiator_id, channel_id, user_data: plain.into() };
                    ironrdp_core::encode_vec(&X224(message)).map_err(|_| TOO_LONG)
                })
            }
        }
        .map_err(Disconnect::unreadable)
    }
}

/// The decoder goes by an update's own length, so one that outgrows the PDU's still gets through.
fn fast_path(head: &[u8], data: &[u8]) -> Vec<u8> {
    let [high, low] = ((3 + head.len() + data.len()).min(MAX_LENGTH) as u16).to_be_bytes();
    [&[0, 0x80 | high, low], head, data].concat()
}

fn expand_share_control(bytes: &[u8], history: &mut History) -> Result<Vec<u8>, &'static str> {
    let Some((header, body)) = share_data(bytes) else { return Ok(bytes.to_vec()) };
    let body = history.expand(header[15], body)?;
    let length = Some(header.len() + body.len()).filter(|length| *length <= MAX_LENGTH).ok_or(TOO_LONG)?;
    Ok([&(length as u16).to_le_bytes(), &header[2..15], &[0; 3], body].concat())
}
