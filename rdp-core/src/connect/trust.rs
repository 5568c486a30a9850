//! Whether a server's certificate is accepted. Decided after the TLS handshake has proved that the
//! server holds the key, and before any credential is sent.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier as _;
use rustls::pki_types::{CertificateDer, UnixTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use x509_cert::der::Decode as _;

use super::address::Address;
use super::known_hosts::{Known, KnownHosts};
use super::{renewal, tls};
use crate::{Error, ErrorCode, Result};

/// Which certificates are accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CertificatePolicy {
    /// One that the system trusts; otherwise the one first seen for this host.
    FirstUse,
    /// As `first_use`, and also a new one within 45 days of the remembered one's expiry. During those days, whoever is
    /// on the path can pass for the server.
    AcceptRenewal,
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
    /// It replaces one that was about to expire, and is now remembered.
    Renewal,
    /// It was not the one remembered, but Kerberos has authenticated the server that holds it. It is now remembered.
    Kerberos,
    /// It has the pinned fingerprint.
    Pinned,
    /// The server that redirected here named it.
    Redirection,
    /// It was not checked.
    Insecure,
}

/// The SHA-256 of a certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
        const SHA1_DIGITS: usize = 40;
        let lower = text.trim().to_ascii_lowercase();
        let after_label = lower.rsplit('=').next().unwrap_or_default();
        let digits = after_label.trim_start_matches("sha256:").replace([':', ' '], "");
        let mut bytes = [0; 32];
        if hex::decode_to_slice(&digits, &mut bytes).is_err() {
            let why =
                if digits.len() == SHA1_DIGITS { "it looks like SHA-1" } else { "that has 64 hexadecimal digits" };
            return Err(Error::invalid(format!("{text:?} is not a SHA-256 fingerprint: {why}")));
        }
        Ok(Self(bytes))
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
    pub is_read_only: bool,
    /// Kerberos is going to authenticate the server before the password is sent.
    pub has_kerberos: bool,
}

impl Known {
    pub(super) fn of(certificate: &[u8]) -> Self {
        let parsed = x509_cert::Certificate::from_der(certificate).ok();
        let expires = parsed.map(|parsed| parsed.tbs_certificate().validity().not_after.to_system_time());
        Self { fingerprint: Fingerprint::of(certificate), expires: expires.and_then(|time| time.try_into().ok()) }
    }
}

impl TrustRules {
    pub fn new(policy: Option<CertificatePolicy>, pinned: &[String], known_hosts: Option<PathBuf>) -> Result<Self> {
        let policy = policy.unwrap_or(CertificatePolicy::FirstUse);
        let pinned = pinned.iter().map(|text| text.parse()).collect::<Result<_>>()?;
        Ok(Self { policy, pinned, known_hosts, vouched: None, alias: None, is_read_only: false, has_kerberos: false })
    }

    /// Reads files, so it runs on a blocking thread. `chain` starts with the server's own certificate.
    pub fn decide(&self, address: &Address, chain: &[CertificateDer<'_>]) -> Result<CertificateTrust> {
        let seen = Fingerprint::of(&chain[0]);
        if self.pinned.contains(&seen) {
            return Ok(CertificateTrust::Pinned);
        }
        if !self.pinned.is_empty() {
            return Err(changed(address, seen, &self.pinned, "pinned")
                .with_hint("No credentials were sent. If the certificate was renewed, pin the new fingerprint"));
        }
        match self.policy {
            CertificatePolicy::Insecure => Ok(CertificateTrust::Insecure),
            CertificatePolicy::Strict => match system_trusts(address, chain) {
                Ok(()) => Ok(CertificateTrust::System),
                Err(why) => Err(untrusted(address, seen, &why)),
            },
            _ if self.vouched == Some(seen) => Ok(CertificateTrust::Redirection),
            CertificatePolicy::FirstUse | CertificatePolicy::AcceptRenewal => {
                self.decide_by_known_hosts(address, chain)
            }
        }
    }

    fn decide_by_known_hosts(&self, address: &Address, chain: &[CertificateDer<'_>]) -> Result<CertificateTrust> {
        let seen = Known::of(&chain[0]);
        let is_seen = |known: &&Known| known.fingerprint == seen.fingerprint;
        // An unusable file is reported only further down, since a certificate that the system trusts does not need it.
        let store = KnownHosts::at(self.known_hosts.as_deref());
        let listed = store.as_ref().map_err(Error::clone).and_then(|store| store.lookup(address));
        if let Some(known) = listed.iter().flatten().find(is_seen) {
            if known.expires.is_none() {
                self.try_to_remember(|store| store.note_expiry(address, seen));
            }
            return Ok(CertificateTrust::Remembered);
        }
        if system_trusts(address, chain).is_ok() {
            // Remembered too, or a self-signed impostor would later pass as a first use.
            self.try_to_remember(|store| store.replace(address, seen));
            return Ok(CertificateTrust::System);
        }
        if let Some(alias) = &self.alias {
            return Self { alias: None, ..self.clone() }.decide(alias, chain);
        }
        let store = store?;
        let mut listed = listed?;
        if listed.is_empty() {
            listed = if self.is_read_only { vec![seen] } else { store.remember_first(address, seen)? };
        }
        let now = Timestamp::now();
        if listed.iter().any(|known| is_seen(&known)) {
            Ok(CertificateTrust::FirstUse)
        } else if self.has_kerberos {
            Ok(CertificateTrust::Kerberos)
        } else if self.policy == CertificatePolicy::AcceptRenewal && listed.iter().any(|old| seen.renews(*old, now)) {
            if !self.is_read_only {
                store.renew(address, seen)?;
            }
            Ok(CertificateTrust::Renewal)
        } else {
            Err(self.unexpected(address, seen, &listed))
        }
    }

    /// Remembers a changed certificate, now that Kerberos has shown whose it is.
    pub fn remember_authenticated(&self, address: &Address, seen: Known) {
        self.try_to_remember(|store| store.renew(self.alias.as_ref().unwrap_or(address), seen));
    }

    /// For a certificate that is accepted whether or not it can be remembered.
    fn try_to_remember(&self, remember: impl FnOnce(&KnownHosts) -> Result<Vec<Known>>) {
        if !self.is_read_only
            && let Err(error) = KnownHosts::at(self.known_hosts.as_deref()).and_then(|store| remember(&store))
        {
            tracing::warn!(%error, "an accepted certificate was not remembered");
        }
    }

    fn unexpected(&self, address: &Address, seen: Known, listed: &[Known]) -> Error {
        let now = Timestamp::now();
        let expected = listed.iter().map(|known| known.fingerprint).collect::<Vec<_>>();
        let expires = listed.iter().filter_map(|known| known.expires).min();
        let has_expired = expires.is_some_and(|at| at < now);
        let is_due = has_expired || listed.iter().any(|known| known.is_due_for_renewal(now));
        let file = self.known_hosts.as_ref().map(|path| format!(", with --known-hosts naming {}", path.display()));
        changed(address, seen.fingerprint, &expected, "remembered")
            .with_more(&format!(". {}", renewal::verdict(listed, now)))
            .with_detail("expires", expires.map(|at| at.to_string()))
            .with_detail("renewal_due", is_due)
            .with_hint(format!(
                "No credentials were sent. If the new one is the server's own, run `rdpctl hosts trust {address} {}`{}",
                seen.fingerprint,
                file.unwrap_or_default()
            ))
    }
}

fn untrusted(address: &Address, seen: Fingerprint, why: &str) -> Error {
    Error::new(ErrorCode::CertificateUntrusted, format!("the certificate of {address} is not trusted: {why}"))
        .with_hint("Add its issuer to the system's trust store, or pin its fingerprint")
        .with_detail("fingerprint", seen.to_string())
}

fn changed(address: &Address, seen: Fingerprint, expected: &[Fingerprint], how: &str) -> Error {
    let message = format!("the certificate of {address} is {seen}, but {} is {how}", expected[0]);
    Error::new(ErrorCode::CertificateChanged, message)
        .with_detail("fingerprint", seen.to_string())
        .with_detail("expected", expected.iter().map(ToString::to_string).collect::<Vec<_>>())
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
