//! Taking credentials out of a server's message, without changing its length or its layout.

use std::ops::Range;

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
        for encoded in [secret.as_bytes().to_vec(), utf16::encode(secret)] {
            if encoded.len() >= MIN_SECRET_BYTES {
                found.push(encoded);
            }
        }
    }
    for credential in found.iter().filter(|credential| !credential.is_empty()) {
        for start in 0..pdu.len() {
            if pdu[start..].starts_with(credential) {
                blank_out(&mut pdu[start..start + credential.len()]);
            }
        }
    }
}

/// Zeros stay, so that text remains terminated UTF-16.
fn blank_out(credential: &mut [u8]) {
    for byte in credential {
        if *byte != 0 {
            *byte = b'x';
        }
    }
}

/// The names or the reconnect cookie in a Save Session Info PDU ([MS-RDPBCGR] 2.2.10.1.1).
fn credentials_in(info: &[u8]) -> Vec<Vec<u8>> {
    const INFOTYPE_LOGON: u8 = 0;
    const INFOTYPE_LOGON_LONG: u8 = 1;
    const INFOTYPE_LOGON_EXTENDED_INFO: u8 = 3;
    // Logon Info Version 1 has a domain and a user name, each after its length.
    const V1_DOMAIN: Range<usize> = 8..60;
    const V1_USER_NAME: Range<usize> = 64..576;
    // Version 2 has both at its end.
    const V2_NAMES_AT: usize = 580;
    // Logon Info Extended has flags that say whether the cookie follows.
    const FIELDS_PRESENT_AT: usize = 6;
    const LOGON_EX_AUTORECONNECTCOOKIE: u8 = 1;
    const COOKIE_RANDOM_BITS: Range<usize> = 26..42;

    let has_cookie = info.get(FIELDS_PRESENT_AT).is_some_and(|fields| fields & LOGON_EX_AUTORECONNECTCOOKIE != 0);
    let places = match info.first().copied() {
        Some(INFOTYPE_LOGON) => vec![info.get(V1_DOMAIN), info.get(V1_USER_NAME)],
        Some(INFOTYPE_LOGON_LONG) => vec![info.get(V2_NAMES_AT..)],
        Some(INFOTYPE_LOGON_EXTENDED_INFO) if has_cookie => vec![info.get(COOKIE_RANDOM_BITS)],
        _ => Vec::new(),
    };
    places.into_iter().flatten().map(<[u8]>::to_vec).collect()
}
