//! Whether a server's certificate is accepted. Decided after the TLS handshake has proved that the
//! server holds the key, and before any credential is sent.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier as _;
use rustls::pki_types::{CertificateDer, UnixTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::address::Address;
use super::known_hosts::KnownHosts;
use super::tls;
use crate::{Error, ErrorCode, Result};

/// Which certificates are accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CertificatePolicy {
    /// One that the system trusts; otherwise the one first seen for this host.
    FirstUse,
    /// Only one that the system trusts.
    Strict,
    /// Any. Whoever is on the path can then take the password.
    Insecure,
}

/// Why a certificate was accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CertificateTrust {
    /// The system trusts it for this host.
    System,
    /// It is the one remembered for this host.
    Remembered,
    /// The host was new, and this certificate is now remembered.
    FirstUse,
    /// It has the pinned fingerprint.
    Pinned,
    /// The server that redirected here named it.
    Redirection,
    /// It was not checked.
    Insecure,
}

/// The SHA-256 of a certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub fn of(der: &[u8]) -> Self {
        Self(Sha256::digest(der).into())
    }
}

impl std::str::FromStr for Fingerprint {
    type Err = Error;

    /// Also reads the spellings of OpenSSL, FreeRDP and Windows' certificate dialog.
    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        let digits = lower.rsplit('=').next().unwrap_or_default().trim_start_matches("sha256:").replace([':', ' '], "");
        let mut bytes = [0; 32];
        hex::decode_to_slice(&digits, &mut bytes).map(|()| Self(bytes)).map_err(|_| {
            let why = if digits.len() == 40 { "it looks like SHA-1" } else { "that has 64 hexadecimal digits" };
            Error::invalid(format!("{text:?} is not a SHA-256 fingerprint: {why}"))
        })
    }
}

impl std::fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "sha256:{}", hex::encode(self.0))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TrustRules {
    pub policy: CertificatePolicy,
    pub pinned: Vec<Fingerprint>,
    pub known_hosts: Option<PathBuf>,
    /// The certificate that a redirection named for its target.
    pub vouched: Option<Fingerprint>,
    /// What to remember a target under when it shares its address with the server that redirected to it.
    pub alias: Option<Address>,
    /// Nothing is to be remembered.
    pub only_looks: bool,
}

impl TrustRules {
    pub fn new(policy: Option<CertificatePolicy>, pinned: &[String], known_hosts: Option<PathBuf>) -> Result<Self> {
        let (policy, pinned) = (
            policy.unwrap_or(CertificatePolicy::FirstUse),
            pinned.iter().map(|text| text.parse()).collect::<Result<_>>()?,
        );
        Ok(Self { policy, pinned, known_hosts, vouched: None, alias: None, only_looks: false })
    }

    /// Reads files, so it runs on a blocking thread. `chain` starts with the server's own certificate.
    pub fn decide(&self, address: &Address, chain: &[CertificateDer<'_>]) -> Result<CertificateTrust> {
        let seen = Fingerprint::of(&chain[0]);
        let changed = |expected: &[Fingerprint], how: &str| {
            let message = format!("the certificate of {address} is {seen}, but {} is {how}", expected[0]);
            Error::new(ErrorCode::CertificateChanged, message)
                .with_detail("fingerprint", seen.to_string())
                .with_detail("expected", expected.iter().map(ToString::to_string).collect::<Vec<_>>())
        };
        match self.policy {
            _ if self.pinned.contains(&seen) => Ok(CertificateTrust::Pinned),
            _ if !self.pinned.is_empty() => Err(changed(&self.pinned, "pinned")
                .with_hint("No credentials were sent. If the certificate was renewed, pin the new fingerprint")),
            CertificatePolicy::Insecure => Ok(CertificateTrust::Insecure),
            CertificatePolicy::Strict => {
                system_trusts(address, chain).map(|()| CertificateTrust::System).map_err(|why| {
                    Error::new(
                        ErrorCode::CertificateUntrusted,
                        format!("the certificate of {address} is not trusted: {why}"),
                    )
                    .with_hint("Add its issuer to the system's trust store, or pin its fingerprint")
                    .with_detail("fingerprint", seen.to_string())
                })
            }
            CertificatePolicy::FirstUse if self.vouched == Some(seen) => Ok(CertificateTrust::Redirection),
            CertificatePolicy::FirstUse => {
                let store = KnownHosts::at(self.known_hosts.as_deref());
                let listed = store.as_ref().map_err(Error::clone).and_then(|store| store.lookup(address));
                if listed.as_ref().is_ok_and(|listed| listed.contains(&seen)) {
                    return Ok(CertificateTrust::Remembered);
                }
                if system_trusts(address, chain).is_ok() {
                    // Remembered too, or a self-signed impostor would later pass as a first use.
                    if !self.only_looks
                        && let Err(error) = store.and_then(|store| store.remember(address, seen, true))
                    {
                        tracing::warn!(%error, "a trusted certificate was not remembered");
                    }
                    return Ok(CertificateTrust::System);
                }
                if let Some(alias) = &self.alias {
                    return Self { alias: None, ..self.clone() }.decide(alias, chain);
                }
                let (store, listed) = (store?, listed?);
                let listed = match listed.is_empty() {
                    true if self.only_looks => vec![seen],
                    true => store.remember(address, seen, false)?,
                    false => listed,
                };
                if listed.contains(&seen) {
                    return Ok(CertificateTrust::FirstUse);
                }
                Err(changed(&listed, "remembered").with_hint(format!(
                    "No credentials were sent. If the certificate was renewed, delete the line for {address} from {}",
                    store.path().display()
                )))
            }
        }
    }
}

fn system_trusts(address: &Address, chain: &[CertificateDer<'_>]) -> Result<(), String> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), tls::provider());
    let verifier = verifier.build().map_err(|error| error.to_string())?;
    let name = tls::server_name(address).map_err(|error| error.message().to_owned())?;
    let verdict = verifier.verify_server_cert(&chain[0], &chain[1..], &name, &[], UnixTime::now());
    verdict.map(drop).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fingerprints_are_read_as_tools_print_them() {
        let expected = Fingerprint([0xab; 32]);
        let pairs = ["AB"; 32];
        for text in [expected.to_string(), format!("sha256 Fingerprint={}\n", pairs.join(":")), pairs.join(" ")] {
            assert_eq!(text.parse::<Fingerprint>().unwrap(), expected, "{text}");
        }
        assert!(pairs[..20].concat().parse::<Fingerprint>().unwrap_err().message().contains("SHA-1"));
    }
}
