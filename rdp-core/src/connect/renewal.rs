//! Accepting a host's new certificate. Windows makes itself one about every six months.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use rdp_macros::parameters;
use schemars::JsonSchema;
use serde::Serialize;

use super::address::{Address, RDP_PORT};
use super::known_hosts::{Known, KnownHosts};
use crate::{Result, run_blocking};

/// How far from a certificate's expiry, either way, a new one passes for its renewal.
const RENEWAL_WINDOW: SignedDuration = SignedDuration::from_hours(45 * 24);

/// Remembers a certificate for a host, in place of the one before. Nothing is sent to the host.
#[parameters]
pub struct TrustHost {
    /// The host as the `certificate_changed` error names it.
    pub host: String,
    /// The new certificate's SHA-256 fingerprint, which that error gives. Compare it with the server's own.
    pub fingerprint: String,
    /// The file of remembered certificates, instead of `RDP_KNOWN_HOSTS` or the user's own.
    pub known_hosts: Option<PathBuf>,
}

/// What is remembered for a host.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TrustedHost {
    /// The host and its port.
    pub host: String,
    /// The fingerprints that are accepted for it from now on.
    pub fingerprints: Vec<String>,
    /// The file that holds them.
    pub known_hosts: String,
}

impl TrustHost {
    /// Changes the file.
    pub async fn run(self) -> Result<TrustedHost> {
        let address = Address::parse(&self.host, None, RDP_PORT)?;
        let new = Known { fingerprint: self.fingerprint.parse()?, expires: None };
        run_blocking(move || {
            let store = KnownHosts::at(self.known_hosts.as_deref())?;
            let listed = store.renew(&address, new)?;
            Ok(TrustedHost {
                host: address.to_string(),
                fingerprints: listed.iter().map(|known| known.fingerprint.to_string()).collect(),
                known_hosts: store.path().to_string_lossy().into_owned(),
            })
        })
        .await
    }
}

impl Known {
    pub(super) fn is_due_for_renewal(self, now: Timestamp) -> bool {
        self.expires.is_some_and(|expires| expires.duration_since(now).abs() <= RENEWAL_WINDOW)
    }

    /// Whether this certificate comes at the time of another's renewal, and outlasts it.
    pub(super) fn renews(self, old: Self, now: Timestamp) -> bool {
        old.is_due_for_renewal(now) && self.expires > old.expires.max(Some(now))
    }
}

/// Says whether a change of certificate was to be expected, as a sentence.
pub(super) fn verdict(listed: &[Known], now: Timestamp) -> String {
    let dated = listed.iter().filter_map(|known| Some((known.expires?, known.is_due_for_renewal(now))));
    let Some((expires, is_due)) = dated.min() else {
        return "It is not known when the remembered one expires".to_owned();
    };
    let day = expires.strftime("%Y-%m-%d");
    if expires < now {
        format!("The remembered one expired on {day}, so a renewal was due")
    } else if is_due {
        format!("The remembered one expires on {day}, so a renewal was due")
    } else {
        format!("The remembered one is valid until {day}, so no renewal was due")
    }
}
