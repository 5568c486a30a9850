//! Certificates for scripted servers.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ServerConfig, SupportedProtocolVersion};

/// A certificate for `localhost`, with a key to sign handshakes.
pub struct Identity {
    /// The certificate.
    pub certificate: CertificateDer<'static>,
    /// The key, which a test may swap for another.
    pub key: KeyPair,
    /// The TLS versions to accept.
    pub versions: Vec<&'static SupportedProtocolVersion>,
    /// The certificate of its issuer, as PEM.
    pub issuer: String,
}

impl Default for Identity {
    fn default() -> Self {
        Self::expiring_in(365)
    }
}

impl Identity {
    /// A new one whose certificate expires in so many days, or did so many days ago.
    pub fn expiring_in(days: i64) -> Self {
        let mut issuer = CertificateParams::default();
        issuer.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        issuer.distinguished_name.push(rcgen::DnType::CommonName, "test issuer");
        let issuer = CertifiedIssuer::self_signed(issuer, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let mut certificate = CertificateParams::new(["localhost".to_owned()]).unwrap();
        let expiry = rdp_automation::unix_now() as i64 + days * 24 * 3600;
        certificate.not_after = rcgen::date_time_ymd(1970, 1, 1) + std::time::Duration::from_secs(expiry as u64);
        let certificate = certificate.signed_by(&key, &issuer).unwrap();
        Self { certificate: certificate.into(), key, versions: rustls::ALL_VERSIONS.to_vec(), issuer: issuer.pem() }
    }

    /// Accepts TLS connections as this identity.
    pub fn acceptor(&self) -> tokio_rustls::TlsAcceptor {
        #[allow(deprecated, reason = "the library's own provider")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let key =
            provider.key_provider.load_private_key(PrivateKeyDer::Pkcs8(self.key.serialize_der().into())).unwrap();
        let resolver = SingleCertAndKey::from(CertifiedKey::new(vec![self.certificate.clone()], key));
        let builder = ServerConfig::builder_with_provider(provider).with_protocol_versions(&self.versions).unwrap();
        let mut config = builder.with_no_client_auth().with_cert_resolver(Arc::new(resolver));
        // Writing tickets fails if the client has just left, which would hide what it sent after the handshake.
        config.send_tls13_tickets = 0;
        Arc::new(config).into()
    }
}
