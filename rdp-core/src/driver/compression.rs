//! Rewrites compressed PDUs as the plain ones that the server could have sent, so that nothing else meets compression.

use ironrdp_pdu::mcs::SendDataIndication;
use ironrdp_pdu::x224::X224;

use super::mppc::{ANY_FLAG, History};
use super::parts::{Part, Update, share_data};
use crate::Disconnect;

/// A fast-path PDU and an MCS message both have 15 bits for their length.
const MAX_LENGTH: usize = 0x7fff;
const TOO_LONG: &str = "compressed data that is too long for its message";

impl Part<'_> {
    pub fn needs_rewriting(&self) -> bool {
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
