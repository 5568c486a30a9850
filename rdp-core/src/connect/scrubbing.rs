//! Taking credentials out of a server's message, without changing its length or its layout.

use crate::driver::{Peek, peek, session_infos};
use crate::{Secret, utf16};

/// Every known server gives the I/O channel this id.
const IO_CHANNEL: u16 = 1003;
/// Fewer bytes than this would also be found in pictures, by chance.
const MIN_SECRET_BYTES: usize = 6;

pub(super) fn scrub(pdu: &mut [u8], secrets: &[Secret]) {
    let mut found = session_infos(pdu, IO_CHANNEL).into_iter().flat_map(credentials_in).collect::<Vec<_>>();
    if let Peek::Redirection(redirection) = peek(pdu, IO_CHANNEL) {
        found.extend(redirection.password);
        found.extend(redirection.username.as_deref().map(utf16::encode_terminated));
        found.extend(redirection.redirection_guid);
    }
    for secret in secrets.iter().map(Secret::expose) {
        let wide = secret.encode_utf16().flat_map(u16::to_le_bytes).collect();
        found.extend([secret.as_bytes().to_vec(), wide].into_iter().filter(|bytes| bytes.len() >= MIN_SECRET_BYTES));
    }
    for credential in found.iter().filter(|credential| !credential.is_empty()) {
        for start in 0..pdu.len() {
            if pdu[start..].starts_with(credential) {
                // Zeros stay, so that text remains terminated UTF-16.
                pdu[start..start + credential.len()]
                    .iter_mut()
                    .filter(|byte| **byte != 0)
                    .for_each(|byte| *byte = b'x');
            }
        }
    }
}

/// The names or the reconnect cookie in a Save Session Info PDU ([MS-RDPBCGR] 2.2.10.1.1).
fn credentials_in(info: &[u8]) -> Vec<Vec<u8>> {
    let has_cookie = info.get(6).is_some_and(|fields| fields & 1 != 0);
    let places = match info.first() {
        // Logon Info Version 1 has a domain and a user name, each after its length.
        Some(0) => vec![info.get(8..60), info.get(64..576)],
        // Version 2 has both at its end.
        Some(1) => vec![info.get(580..)],
        Some(3) if has_cookie => vec![info.get(26..42)],
        _ => Vec::new(),
    };
    places.into_iter().flatten().map(<[u8]>::to_vec).collect()
}
