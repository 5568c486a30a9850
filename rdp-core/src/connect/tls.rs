//! The TLS handshake. It proves that the server holds its certificate's key; `trust` then judges the certificate.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::{AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, OtherError, SignatureScheme};
use sha2::{Digest as _, Sha256, Sha384, Sha512};
use tokio::io::AsyncWriteExt as _;
use x509_cert::der::asn1::UintRef;
use x509_cert::der::{Decode as _, Encode as _};
use x509_cert::spki::SubjectPublicKeyInfoOwned;

use super::address::Address;
use super::known_hosts::Known;
use super::transport::Transport;
use super::trust::{CertificateTrust, TrustRules};
use crate::{Error, ErrorCode, Result};

pub(super) const UNREADABLE_KEY: &str =
    "As Debian installs xrdp, it cannot read /etc/xrdp/key.pem: add its user to the ssl-cert group, and restart it";
/// Shorter RSA keys can be broken.
const LEAST_RSA_BITS: usize = 2048;
/// The `reason` of a failed handshake that says little about its cause.
const NO_AGREEMENT: &str = "tls_handshake";

pub(crate) struct Secured {
    pub stream: Transport,
    /// CredSSP binds the logon to this key ([MS-CSSP] 3.1.5).
    pub public_key: Vec<u8>,
    /// What binds an HTTP logon to this certificate (RFC 5929, section 4).
    pub channel_binding: Vec<u8>,
    pub certificate: Known,
    pub trust: CertificateTrust,
}

#[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and builds without CMake or NASM")]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| rustls::crypto::ring::default_provider().into());
    PROVIDER.clone()
}

pub(crate) fn server_name(address: &Address) -> Result<ServerName<'static>> {
    ServerName::try_from(address.name().to_owned())
        .map_err(|_| Error::invalid(format!("{:?} is neither a DNS name nor an IP address", address.host)))
}

/// Gives the stream and the certificates, of which there is at least one. They have yet to be judged.
pub(super) async fn shake_hands(
    stream: Transport,
    address: &Address,
) -> Result<(Transport, Vec<CertificateDer<'static>>)> {
    let mut config = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::new(ErrorCode::InternalError, error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(ProofOfKey))
        .with_no_client_auth();
    // [MS-CSSP] 3.1.5: CredSSP does not support session resumption.
    config.resumption = rustls::client::Resumption::disabled();
    let connecting = tokio_rustls::TlsConnector::from(Arc::new(config)).connect(server_name(address)?, stream);
    let stream = connecting.await.map_err(|error| explain(address, &error))?;

    let (_, connection) = stream.get_ref();
    let chain = connection.peer_certificates().unwrap_or_default().to_vec();
    if chain.is_empty() {
        return Err(no_certificate(address));
    }
    Ok((Box::new(stream), chain))
}

fn no_certificate(address: &Address) -> Error {
    Error::protocol(format!("{address} sent no readable certificate"))
}

pub(crate) async fn secure(stream: Transport, address: &Address, rules: &TrustRules) -> Result<Secured> {
    let (mut stream, chain) = shake_hands(stream, address).await?;
    let key = key_of(&chain[0]).map_err(|_| no_certificate(address))?;
    let certificate = Known::of(&chain[0]);
    let channel_binding = channel_binding(&chain[0]);
    let rules = rules.clone();
    let address = address.clone();
    let trust = crate::run_blocking(move || rules.decide(&address, &chain)).await;
    if trust.is_err() {
        // Dropping the socket resets it, which a server logs as a failed handshake.
        let _ = stream.shutdown().await;
    }
    let trust = trust?;
    Ok(Secured { stream, public_key: key.subject_public_key.raw_bytes().to_vec(), channel_binding, certificate, trust })
}

/// The certificate is hashed as its own signature is, but with at least SHA-256 (RFC 5929, section 4.1).
fn channel_binding(certificate: &CertificateDer<'_>) -> Vec<u8> {
    const SHA384_WITH_RSA: &str = "1.2.840.113549.1.1.12";
    const SHA512_WITH_RSA: &str = "1.2.840.113549.1.1.13";
    const ECDSA_WITH_SHA384: &str = "1.2.840.10045.4.3.3";
    const ECDSA_WITH_SHA512: &str = "1.2.840.10045.4.3.4";
    let algorithm =
        x509_cert::Certificate::from_der(certificate).map(|parsed| parsed.signature_algorithm().oid.to_string());
    let digest = match algorithm.as_deref() {
        Ok(SHA384_WITH_RSA | ECDSA_WITH_SHA384) => Sha384::digest(certificate).to_vec(),
        Ok(SHA512_WITH_RSA | ECDSA_WITH_SHA512) => Sha512::digest(certificate).to_vec(),
        _ => Sha256::digest(certificate).to_vec(),
    };
    [&b"tls-server-end-point:"[..], &digest].concat()
}

fn explain(address: &Address, error: &std::io::Error) -> Error {
    use AlertDescription::{HandshakeFailure, InsufficientSecurity, ProtocolVersion};
    let modern = "Enable TLS 1.2 or later with an ECDHE and AES-GCM suite on the server: SCHANNEL\\Protocols in the \
                  Windows registry, ssl_protocols in xrdp.ini";
    match error.get_ref().and_then(|cause| cause.downcast_ref::<rustls::Error>()) {
        Some(
            cause @ (rustls::Error::PeerIncompatible(_)
            | rustls::Error::AlertReceived(ProtocolVersion | HandshakeFailure | InsufficientSecurity)),
        ) => {
            let message =
                format!("{address} and this client share no TLS version, cipher suite or kind of key ({cause})");
            Error::new(ErrorCode::SecurityUnsupported, message).with_hint(modern).with_detail("reason", NO_AGREEMENT)
        }
        Some(rustls::Error::InvalidCertificate(CertificateError::Other(weakness))) => {
            Error::new(ErrorCode::SecurityUnsupported, format!("{address} has {weakness}"))
                .with_hint(format!("Give it a certificate with an RSA key of at least {LEAST_RSA_BITS} bits"))
        }
        Some(rustls::Error::InvalidCertificate(CertificateError::BadSignature)) => {
            Error::protocol(format!("the handshake signature of {address} does not match its certificate"))
                .with_hint("Something may be impersonating the server")
        }
        Some(cause) => Error::protocol(format!("the TLS handshake with {address} failed: {cause}")),
        // Windows resets the connection, with no alert, when it shares no version or cipher with the client.
        None => Error::new(ErrorCode::ConnectionFailed, format!("{address} hung up during the TLS handshake: {error}"))
            .with_hint(format!("It may be unable to read its own key. {UNREADABLE_KEY}"))
            .with_detail("reason", NO_AGREEMENT),
    }
}

pub(super) fn has_unknown_cause(error: &Error) -> bool {
    error.details().get("reason").is_some_and(|reason| reason == NO_AGREEMENT)
}

/// ring would refuse a short key only as a bad signature.
fn check_length(key: &SubjectPublicKeyInfoOwned) -> Result<(), rustls::Error> {
    // Only an RSA key is a sequence of numbers, the first of which is its modulus.
    let numbers = Vec::<UintRef<'_>>::from_der(key.subject_public_key.raw_bytes()).unwrap_or_default();
    match numbers.first().map(|modulus| 8 * modulus.as_bytes().len()) {
        Some(bits @ ..LEAST_RSA_BITS) => {
            let weakness = std::io::Error::other(format!("an RSA key of only {bits} bits, which is too weak"));
            Err(CertificateError::Other(OtherError(Arc::new(weakness))).into())
        }
        _ => Ok(()),
    }
}

/// Checks what ring cannot. `None` leaves the signature to that.
fn verify_unusual(
    key: &SubjectPublicKeyInfoOwned,
    message: &[u8],
    signed: &DigitallySignedStruct,
) -> Option<Result<HandshakeSignatureValid, rustls::Error>> {
    use p521::ecdsa::signature::Verifier as _;
    use p521::ecdsa::{Signature, VerifyingKey};
    if let Err(weakness) = check_length(key) {
        return Some(Err(weakness));
    }
    (signed.scheme == SignatureScheme::ECDSA_NISTP521_SHA512).then(|| {
        let key = VerifyingKey::from_sec1_bytes(key.subject_public_key.raw_bytes());
        let verified = key.and_then(|key| key.verify(message, &Signature::from_der(signed.signature())?));
        verified.map(|()| HandshakeSignatureValid::assertion()).map_err(|_| CertificateError::BadSignature.into())
    })
}

// Read with x509-cert, because webpki refuses the version 1 certificates that some servers still have.
fn key_of(certificate: &CertificateDer<'_>) -> Result<SubjectPublicKeyInfoOwned, rustls::Error> {
    let parsed = x509_cert::Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?;
    Ok(parsed.tbs_certificate().subject_public_key_info().clone())
}

/// Accepts any certificate, and checks only that the server holds its key.
#[derive(Debug)]
struct ProofOfKey;

impl ServerCertVerifier for ProofOfKey {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = key_of(certificate)?;
        if let Some(verdict) = verify_unusual(&key, message, signed) {
            return verdict;
        }
        let key_kind = key.algorithm.to_der().map_err(|_| CertificateError::BadEncoding)?;
        let is_valid = (provider().signature_verification_algorithms.mapping.iter())
            .filter(|(scheme, _)| *scheme == signed.scheme)
            .flat_map(|(_, algorithms)| *algorithms)
            .filter(|algorithm| key_kind.ends_with(&algorithm.public_key_alg_id()))
            .any(|algorithm| {
                algorithm.verify_signature(key.subject_public_key.raw_bytes(), message, signed.signature()).is_ok()
            });
        if is_valid { Ok(HandshakeSignatureValid::assertion()) } else { Err(CertificateError::BadSignature.into()) }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = key_of(certificate)?;
        if let Some(verdict) = verify_unusual(&key, message, signed) {
            return verdict;
        }
        let der = key.to_der().map_err(|_| CertificateError::BadEncoding)?;
        let key = SubjectPublicKeyInfoDer::from(der);
        let algorithms = provider().signature_verification_algorithms;
        rustls::crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let mut schemes = provider().signature_verification_algorithms.supported_schemes();
        schemes.push(SignatureScheme::ECDSA_NISTP521_SHA512);
        schemes
    }
}
