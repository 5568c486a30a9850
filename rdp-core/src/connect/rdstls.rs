//! Logging on with the one-time credentials of a redirection ([MS-RDPBCGR] 2.2.17 and 5.4.5.3).

use bytes::{Buf as _, BufMut as _};
use zeroize::Zeroizing;

use super::account::Account;
use super::refusal::Refusal;
use super::transport::Wire;
use crate::{Disconnect, Error, Result, utf16};

const VERSION: u16 = 1;
// The values of `PduType`.
const CAPABILITIES: u16 = 1;
const AUTHENTICATION_REQUEST: u16 = 2;
const AUTHENTICATION_RESPONSE: u16 = 4;
/// The `DataType` of capabilities, of a password and of a result alike.
const USUAL_DATA: u16 = 1;
/// `Version`, `PduType` and `DataType`.
const HEADER_BYTES: usize = 6;

/// What a redirection gives for its target. Only that can read the password.
#[derive(Clone)]
pub(super) struct OneTimeLogon {
    pub guid: Vec<u8>,
    pub account: Account,
    pub password: Zeroizing<Vec<u8>>,
}

impl OneTimeLogon {
    pub async fn authenticate(&self, wire: &mut Wire) -> Result<()> {
        receive(wire, CAPABILITIES, size_of::<u16>()).await?;
        wire.send(&self.request()).await.map_err(|cause| Disconnect::lost(&cause).connect_error())?;
        match receive(wire, AUTHENTICATION_RESPONSE, size_of::<u32>()).await?.get_u32_le() {
            0 => Ok(()),
            status => Err(refusal(status).error().with_detail("status", format!("{status:#010x}"))),
        }
    }

    fn request(&self) -> Zeroizing<Vec<u8>> {
        let user = utf16::encode_terminated(&self.account.user);
        let domain = utf16::encode_terminated(self.account.domain.as_deref().unwrap_or_default());
        let mut request = Zeroizing::new(Vec::new());
        for field in [VERSION, AUTHENTICATION_REQUEST, USUAL_DATA] {
            request.put_u16_le(field);
        }
        for field in [&self.guid, &user, &domain, &self.password] {
            request.put_u16_le(field.len() as u16);
            request.put_slice(field);
        }
        request
    }
}

/// Gives what follows the header.
async fn receive(wire: &mut Wire, kind: u16, body_bytes: usize) -> Result<bytes::BytesMut> {
    let received = wire.receive(|_| Ok(Some(HEADER_BYTES + body_bytes))).await;
    let mut pdu = received.map_err(|cause| Disconnect::lost(&cause).connect_error())?;
    if [pdu.get_u16_le(), pdu.get_u16_le(), pdu.get_u16_le()] != [VERSION, kind, USUAL_DATA] {
        return Err(Error::protocol("the redirection's target sent something that is not RDSTLS"));
    }
    Ok(pdu)
}

/// The result codes of 2.2.17.4.
fn refusal(status: u32) -> Refusal {
    match status {
        0x5 => Refusal::NOT_ALLOWED,
        0x532 | 0x773 => Refusal::PASSWORD_EXPIRED,
        0x533 => Refusal::DISABLED,
        0x775 => Refusal::LOCKED,
        _ => Refusal::new("other", "the redirection's target refused the credentials that it gave", "Connect again"),
    }
}
