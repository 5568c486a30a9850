//! Fetching a file over HTTP into a part file, which a later try or a later call goes on from.

use std::fs::File;
use std::io::{self, Read as _, Write as _};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Cancel, Error, Result};

/// A try ends after this long without a byte. With the tries below, a stall is given up within a minute.
const STALL: Duration = Duration::from_secs(15);
/// How many tries in a row may bring nothing new.
const FRUITLESS_TRIES: u32 = 2;
const BETWEEN_TRIES: Duration = Duration::from_millis(250);
const CHUNK_BYTES: usize = 256 << 10;

pub(crate) struct Download<'a> {
    pub url: &'a str,
    /// Holds the bytes so far. It stays if the download fails or is cancelled.
    pub part: &'a Path,
    pub max_bytes: u64,
    /// Is told the bytes so far, and the bytes in all if the server says.
    pub progress: &'a dyn Fn(u64, Option<u64>),
    pub cancel: &'a Cancel,
}

impl Download<'_> {
    /// Returns once the part file is whole.
    pub fn run(&self) -> Result<()> {
        let mut furthest = self.received();
        let mut fruitless_tries = 0;
        loop {
            let outcome = self.try_once();
            if !matches!(outcome, Err(Error::Download { .. })) {
                return outcome;
            }
            fruitless_tries = if self.received() > furthest { 0 } else { fruitless_tries + 1 };
            furthest = furthest.max(self.received());
            if fruitless_tries == FRUITLESS_TRIES {
                return outcome;
            }
            std::thread::sleep(BETWEEN_TRIES);
            self.cancel.check()?;
        }
    }

    fn received(&self) -> u64 {
        self.part.metadata().map_or(0, |metadata| metadata.len())
    }

    fn try_once(&self) -> Result<()> {
        let mut request = self.client().get(self.url);
        if self.received() > 0 {
            request = request.header("Range", format!("bytes={}-", self.received()));
        }
        let mut response = match request.call() {
            // Nothing is left to send. The caller's hash tells whether the part is the right file.
            Err(ureq::Error::StatusCode(status)) if status == StatusCode::RANGE_NOT_SATISFIABLE => return Ok(()),
            outcome => outcome.map_err(|cause| self.failure(cause))?,
        };
        let opened = match response.status() {
            StatusCode::PARTIAL_CONTENT => File::options().append(true).open(self.part),
            // A server that knows no ranges starts again.
            _ => File::create(self.part),
        };
        let mut file = opened.map_err(|cause| self.unwritable(cause))?;

        let mut received = self.received();
        let total = response.body().content_length().map(|rest| received.saturating_add(rest));
        let mut body = response.body_mut().with_config().limit(self.max_bytes.saturating_sub(received)).reader();
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            let length = body.read(&mut chunk).map_err(|cause| self.failure(cause))?;
            if length == 0 {
                return Ok(());
            }
            file.write_all(&chunk[..length]).map_err(|cause| self.unwritable(cause))?;
            received += length as u64;
            (self.progress)(received, total);
            self.cancel.check()?;
        }
    }

    /// It follows the proxy variables, and Windows' proxy setting.
    fn client(&self) -> ureq::Agent {
        #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and builds without CMake or NASM")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .timeout_resolve(Some(STALL))
            .timeout_connect(Some(STALL))
            .timeout_per_read(Some(STALL));
        config.build().new_agent()
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::Download { url: self.url.to_owned(), cause: cause.to_string() }
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        Error::File { path: self.part.to_owned(), cause }
    }
}
