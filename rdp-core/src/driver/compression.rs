//! Rewrites compressed PDUs as the plain ones that the server could have sent, so that nothing else meets compression.

use ironrdp_pdu::mcs::SendDataIndication;
use ironrdp_pdu::x224::X224;

use super::mppc::{ANY_FLAG, History};
use super::parts::{COMPRESSION_FLAGS_AT, Part, TWO_BYTE_LENGTH, Update, share_data};
use crate::Disconnect;

/// A fast-path PDU and an MCS message both have 15 bits for their length.
const MAX_LENGTH: usize = 0x7fff;
const TOO_LONG: &str = "compressed data that is too long for its message";

impl Part<'_> {
    pub fn needs_rewriting(&self) -> bool {
        match self {
            // Even if no flag is set, since an update's fragments must all have flags or all have none (3.2.5.9.3.1).
            Self::Update(update) => update.flags.is_some(),
            Self::Truncated(_) => false,
            Self::ShareControl { bytes, .. } => {
                share_data(bytes).is_some_and(|(header, _)| header[COMPRESSION_FLAGS_AT] & ANY_FLAG != 0)
            }
        }
    }

    /// An uncompressed PDU with only this message.
    pub fn expand(&self, history: &mut History) -> Result<Vec<u8>, Disconnect> {
        let plain = match *self {
            Self::Update(ref update) => expand_update(update, history),
            Self::Truncated(rest) => Ok(fast_path(&[], rest)),
            Self::ShareControl { initiator_id, channel_id, bytes } => {
                expand_share_control(bytes, history).and_then(|plain| {
                    let message = SendDataIndication { initiator_id, channel_id, user_data: plain.into() };
                    ironrdp_core::encode_vec(&X224(message)).map_err(|_| TOO_LONG)
                })
            }
        };
        plain.map_err(Disconnect::unreadable)
    }
}

fn expand_update(update: &Update<'_>, history: &mut History) -> Result<Vec<u8>, &'static str> {
    let data = history.expand(update.flags.unwrap_or(0), update.data)?;
    let [size_low, size_high] = u16::try_from(data.len()).map_err(|_| TOO_LONG)?.to_le_bytes();
    Ok(fast_path(&[update.header, size_low, size_high], data))
}

/// A fast-path PDU around one update. The decoder goes by the update's own length, so an update that is too long for
/// the PDU's length field still gets through.
fn fast_path(head: &[u8], data: &[u8]) -> Vec<u8> {
    const OUTPUT_HEADER: u8 = 0;
    const HEADER_BYTES: usize = 3;
    let length = (HEADER_BYTES + head.len() + data.len()).min(MAX_LENGTH);
    let [high, low] = (length as u16).to_be_bytes();
    [&[OUTPUT_HEADER, TWO_BYTE_LENGTH | high, low], head, data].concat()
}

fn expand_share_control(bytes: &[u8], history: &mut History) -> Result<Vec<u8>, &'static str> {
    let Some((header, body)) = share_data(bytes) else { return Ok(bytes.to_vec()) };
    let body = history.expand(header[COMPRESSION_FLAGS_AT], body)?;
    let length = header.len() + body.len();
    if length > MAX_LENGTH {
        return Err(TOO_LONG);
    }
    let mut plain = [header.as_slice(), body].concat();
    plain[..2].copy_from_slice(&(length as u16).to_le_bytes()); // totalLength
    plain[COMPRESSION_FLAGS_AT..header.len()].fill(0); // compressedType and compressedLength
    Ok(plain)
}
