//! Finding out why a TLS handshake failed, by offering the server all that old ones know and reading what it picks.
//!
//! Windows just resets a connection with which it has nothing in common. The probe ends at the server's first message.

use std::io;

use bytes::{Buf as _, BufMut as _};

use super::address::Address;
use super::transport::Wire;
use crate::{Error, ErrorCode};

const HANDSHAKE_RECORD: u8 = 22;
const CLIENT_HELLO: u8 = 1;
const SERVER_HELLO: u8 = 2;
const TLS_1_0: u16 = 0x0301;
const TLS_1_2: u16 = 0x0303;
const RECORD_HEADER_BYTES: usize = 5;
const RANDOM_BYTES: usize = 32;
const EMPTY_RENEGOTIATION_INFO: u16 = 0x00ff;

/// Suites for ECDSA keys that this client has. A server picks one only if the probe's further curves let it.
const ECDSA_SUITES: [u16; 2] = [0xc02b, 0xc02c];
const OUTDATED_SUITES: [(u16, &str); 18] = [
    (0xc028, "ECDHE_RSA_WITH_AES_256_CBC_SHA384"),
    (0xc027, "ECDHE_RSA_WITH_AES_128_CBC_SHA256"),
    (0xc014, "ECDHE_RSA_WITH_AES_256_CBC_SHA"),
    (0xc013, "ECDHE_RSA_WITH_AES_128_CBC_SHA"),
    (0xc024, "ECDHE_ECDSA_WITH_AES_256_CBC_SHA384"),
    (0xc023, "ECDHE_ECDSA_WITH_AES_128_CBC_SHA256"),
    (0xc00a, "ECDHE_ECDSA_WITH_AES_256_CBC_SHA"),
    (0xc009, "ECDHE_ECDSA_WITH_AES_128_CBC_SHA"),
    (0x009f, "DHE_RSA_WITH_AES_256_GCM_SHA384"),
    (0x009e, "DHE_RSA_WITH_AES_128_GCM_SHA256"),
    (0x009d, "RSA_WITH_AES_256_GCM_SHA384"),
    (0x009c, "RSA_WITH_AES_128_GCM_SHA256"),
    (0x003d, "RSA_WITH_AES_256_CBC_SHA256"),
    (0x003c, "RSA_WITH_AES_128_CBC_SHA256"),
    (0x0035, "RSA_WITH_AES_256_CBC_SHA"),
    (0x002f, "RSA_WITH_AES_128_CBC_SHA"),
    (0x000a, "RSA_WITH_3DES_EDE_CBC_SHA"),
    (0x0005, "RSA_WITH_RC4_128_SHA"),
];

/// The error that names the cause, if the server answers the probe.
pub(super) async fn diagnose(mut wire: Wire, address: &Address) -> Option<Error> {
    wire.send(&client_hello()).await.ok()?;
    let record = wire.receive(record_length).await.ok()?;
    let (version, suite) = server_choice(&record)?;
    let outdated = OUTDATED_SUITES.iter().find(|(known, _)| *known == suite);
    let (problem, hint) = match outdated {
        _ if version < TLS_1_2 => (
            format!("offers nothing newer than TLS 1.{}", version.saturating_sub(TLS_1_0)),
            "Enable TLS 1.2 on it: SCHANNEL\\Protocols in the Windows registry, ssl_protocols in xrdp.ini",
        ),
        Some((_, name)) => (
            format!("has TLS 1.2, but only outdated cipher suites, such as TLS_{name}"),
            "Enable a suite with ECDHE and AES-GCM: tls_ciphers in xrdp.ini. Windows Server 2012 R2 has those only \
             for an ECDSA certificate, so give it one with a P-256 key",
        ),
        None => (
            "has a P-521 key, which this client can use only with TLS 1.3".to_owned(),
            "Enable TLS 1.3 on it, or give it a certificate with a P-256, P-384 or RSA key",
        ),
    };
    Some(Error::new(ErrorCode::SecurityUnsupported, format!("{address} {problem}")).with_hint(hint))
}

fn record_length(bytes: &[u8]) -> io::Result<Option<usize>> {
    let header = bytes.first_chunk::<RECORD_HEADER_BYTES>();
    Ok(header.map(|[.., high, low]| RECORD_HEADER_BYTES + usize::from(u16::from_be_bytes([*high, *low]))))
}

/// The version and the cipher suite in a record that begins with a ServerHello (RFC 5246, section 7.4.1.3).
pub(crate) fn server_choice(record: &[u8]) -> Option<(u16, u16)> {
    let [HANDSHAKE_RECORD, _, _, _, _, SERVER_HELLO, _, _, _, hello @ ..] = record else { return None };
    let mut hello = hello;
    let version = hello.try_get_u16().ok()?;
    hello.split_off(..RANDOM_BYTES)?;
    let session_id_bytes = usize::from(hello.try_get_u8().ok()?);
    hello.split_off(..session_id_bytes)?;
    Some((version, hello.try_get_u16().ok()?))
}

fn client_hello() -> Vec<u8> {
    const SUPPORTED_GROUPS: u16 = 10;
    const POINT_FORMATS: u16 = 11;
    const SIGNATURE_ALGORITHMS: u16 = 13;
    /// P-256, P-384, P-521 and X25519.
    const GROUPS: [u16; 4] = [23, 24, 25, 29];
    /// RSA and ECDSA, with SHA-256, SHA-384, SHA-512 and SHA-1.
    const SIGNATURES: [u16; 8] = [0x0401, 0x0403, 0x0501, 0x0503, 0x0601, 0x0603, 0x0201, 0x0203];
    const ONLY_UNCOMPRESSED: [u8; 2] = [1, 0];

    let mut extensions = Vec::new();
    for (kind, data) in [
        (SUPPORTED_GROUPS, list(GROUPS)),
        (POINT_FORMATS, ONLY_UNCOMPRESSED.to_vec()),
        (SIGNATURE_ALGORITHMS, list(SIGNATURES)),
    ] {
        extensions.put_u16(kind);
        extensions.extend(with_length(&data));
    }
    let suites = ECDSA_SUITES.into_iter().chain(OUTDATED_SUITES.map(|(suite, _)| suite));

    let mut hello = Vec::new();
    hello.put_u16(TLS_1_2); // client_version
    hello.put_bytes(0, RANDOM_BYTES); // random, from which no key is ever made
    hello.put_u8(0); // session_id
    hello.extend(list(suites.chain([EMPTY_RENEGOTIATION_INFO]))); // cipher_suites
    hello.extend(ONLY_UNCOMPRESSED); // compression_methods
    hello.extend(with_length(&extensions));

    // A message's length has three bytes.
    let message = [&[CLIENT_HELLO, 0][..], &with_length(&hello)].concat();
    [&[HANDSHAKE_RECORD][..], &TLS_1_0.to_be_bytes(), &with_length(&message)].concat()
}

fn list(values: impl IntoIterator<Item = u16>) -> Vec<u8> {
    with_length(&values.into_iter().flat_map(u16::to_be_bytes).collect::<Vec<_>>())
}

fn with_length(data: &[u8]) -> Vec<u8> {
    [&(data.len() as u16).to_be_bytes(), data].concat()
}
