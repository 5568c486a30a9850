//! Finding out why a host does not connect, without sending credentials or remembering anything.

use std::path::PathBuf;

use ironrdp_pdu::nego::{ConnectionConfirm, SecurityProtocol};
use rdp_macros::parameters;
use schemars::JsonSchema;
use serde::Serialize;
use x509_cert::der::Decode as _;

use super::address::{Address, RDP_PORT};
use super::options::Nla;
use super::transport::{Wire, dial, resolve};
use super::trust::{CertificatePolicy, CertificateTrust, Fingerprint, TrustRules};
use super::{handshake, tls};
use crate::{Deadline, Error, ErrorCode, Result, Seconds};

/// Checks a host's name, port, security protocols and certificate, and says which of them would stop a connection.
/// It sends no credentials, and remembers no certificate.
#[parameters]
pub struct Examine {
    /// A name or address, with or without a port.
    pub host: String,
    /// The port, if the host does not name it. 3389 by default.
    pub port: Option<u16>,
    /// Whether a connection would use NLA. `auto` by default.
    pub nla: Option<Nla>,
    /// Which certificates a connection would accept. `first_use` by default.
    pub certificate_policy: Option<CertificatePolicy>,
    /// The SHA-256 fingerprints that it would pin.
    pub fingerprints: Vec<String>,
    /// The file of remembered certificates, instead of `RDP_KNOWN_HOSTS` or the user's own.
    pub known_hosts: Option<PathBuf>,
    /// How long each check may take.
    #[default(Seconds::new(10))]
    pub timeout: Seconds,
}

/// What examining a host found.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Examination {
    /// Whether every check passed, which leaves only the logon untried.
    pub passed: bool,
    /// In order, up to the first that failed.
    pub checks: Vec<Check>,
    /// What the name resolves to.
    pub addresses: Vec<String>,
    /// Those of `nla`, `tls` and `standard` that the server offers. The last is RC4, which this client refuses.
    pub protocols: Vec<String>,
    /// The certificate that the server showed.
    pub certificate: Option<Certificate>,
}

/// One step on the way to a logon.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// `name`, `port`, `security` or `certificate`.
    pub name: String,
    /// Whether a connection would get past it.
    pub passed: bool,
    /// What was found.
    pub finding: String,
    /// If it failed, the code of the error that connecting would give.
    pub code: Option<String>,
    /// What to do about it.
    pub hint: Option<String>,
}

/// A server's certificate.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Certificate {
    /// Whom it is for.
    pub subject: String,
    /// Who signed it.
    pub issuer: String,
    /// Its last valid moment, in UTC.
    pub expires: String,
    /// Its SHA-256 fingerprint.
    pub fingerprint: String,
}

impl Examine {
    /// Runs the checks. Only options that make no sense are an error.
    pub async fn run(self) -> Result<Examination> {
        let address = Address::parse(&self.host, self.port, RDP_PORT)?;
        let rules = TrustRules::new(self.certificate_policy, &self.fingerprints, self.known_hosts.clone())?;
        let rules = TrustRules { is_read_only: true, ..rules };
        let mut found = Examination::default();
        found.passed = self.check(&address, rules, &mut found).await.is_some();
        Ok(found)
    }

    /// Stops with `None` at the first check that fails.
    async fn check(&self, address: &Address, rules: TrustRules, found: &mut Examination) -> Option<()> {
        let deadline = || Deadline::after(self.timeout);
        let resolved = deadline().limit(&format!("{} to resolve", address.host), resolve(address)).await;
        found.addresses = resolved.iter().flatten().map(|resolved| resolved.ip().to_string()).collect();
        found.note("name", resolved.map(|_| format!("{} is {}", address.host, found.addresses.join(", "))))?;

        let dialled = deadline().limit(&format!("{address} to accept a connection"), dial(address, None)).await;
        let explain_silence = |error: Error| match error.code() {
            ErrorCode::Timeout => error.with_hint("A firewall may be dropping it, or the machine is off"),
            _ => error,
        };
        found.note("port", dialled.map(|_| format!("{address} accepts connections")).map_err(explain_silence))?;

        let offered = self.protocols(address).await;
        let nla = self.nla.unwrap_or(Nla::Auto);
        found.protocols = offered.iter().flatten().map(|name| (*name).to_owned()).collect();
        let chosen = match offered {
            Ok(_) => self.ask(address, protocols_for(nla)).await,
            Err(error) => Err(error),
        };
        let wire = chosen.and_then(|(wire, answer)| handshake::accepted(answer, address, nla).map(|_| wire));
        let offers = format!("the server offers {}", found.protocols.join(", "));
        found.note("security", wire.as_ref().map(|_| offers).map_err(Error::clone))?;

        let awaited = format!("the TLS handshake with {address}");
        let trust = match deadline().limit(&awaited, tls::shake_hands(wire.ok()?.stream, address)).await {
            Ok((_, chain)) => {
                found.certificate = describe(&chain[0]);
                let address = address.clone();
                crate::run_blocking(move || rules.decide(&address, &chain)).await
            }
            Err(error) => Err(error),
        };
        found.note("certificate", trust.map(|trust| why_accepted(trust).to_owned()))
    }

    async fn protocols(&self, address: &Address) -> Result<Vec<&'static str>> {
        let mut offered = Vec::new();
        for (name, wanted) in
            [("nla", protocols_for(Nla::Auto)), ("tls", SecurityProtocol::SSL), ("standard", SecurityProtocol::empty())]
        {
            let is_nla = name == "nla";
            let selected = match self.ask(address, wanted).await {
                Ok((_, ConnectionConfirm::Response { protocol, .. })) => protocol,
                Err(error) if is_nla => return Err(error),
                // Some servers hang up on what they do not offer.
                _ => continue,
            };
            let is_offered =
                if is_nla { selected.intersects(protocols_for(Nla::Required)) } else { selected == wanted };
            if is_offered {
                offered.push(name);
            }
        }
        Ok(offered)
    }

    /// Asks for these protocols on a connection of its own.
    async fn ask(&self, address: &Address, wanted: SecurityProtocol) -> Result<(Wire, ConnectionConfirm)> {
        let request = connection_request(wanted);
        let asking = async {
            let mut wire = Wire::new(Box::new(dial(address, None).await?));
            let (_, answer) = handshake::first_exchange(&mut wire, &request, address).await?;
            Ok((wire, answer))
        };
        Deadline::after(self.timeout).limit(&format!("{address} to answer an RDP request"), asking).await
    }
}

impl Examination {
    /// `None` if the check failed.
    fn note(&mut self, name: &str, outcome: Result<String>) -> Option<()> {
        let failure = outcome.as_ref().err();
        self.checks.push(Check {
            name: name.to_owned(),
            passed: outcome.is_ok(),
            finding: outcome.clone().unwrap_or_else(|error| error.message().to_owned()),
            code: failure.map(|error| error.code().to_string()),
            hint: failure.and_then(Error::hint).map(str::to_owned),
        });
        outcome.ok().map(drop)
    }
}

/// A bare X.224 Connection Request ([MS-RDPBCGR] 2.2.1.1).
fn connection_request(wanted: SecurityProtocol) -> Vec<u8> {
    let mut request: Vec<u8> = Vec::new();
    request.extend_from_slice(&[3, 0, 0, 19]); // tpktHeader: version, reserved, length
    request.extend_from_slice(&[14, 0xe0, 0, 0, 0, 0, 0]); // x224Crq: length, code, two references, class
    request.extend_from_slice(&[1, 0, 8, 0]); // rdpNegReq: type, flags, length
    request.extend_from_slice(&wanted.bits().to_le_bytes()); // requestedProtocols
    request
}

fn protocols_for(nla: Nla) -> SecurityProtocol {
    match nla {
        Nla::Off => SecurityProtocol::SSL,
        Nla::Required => SecurityProtocol::HYBRID | SecurityProtocol::HYBRID_EX,
        Nla::Auto => protocols_for(Nla::Off) | protocols_for(Nla::Required),
    }
}

fn describe(der: &[u8]) -> Option<Certificate> {
    let parsed = x509_cert::Certificate::from_der(der).ok()?;
    let facts = parsed.tbs_certificate();
    Some(Certificate {
        subject: facts.subject().to_string(),
        issuer: facts.issuer().to_string(),
        expires: facts.validity().not_after.to_string(),
        fingerprint: Fingerprint::of(der).to_string(),
    })
}

fn why_accepted(trust: CertificateTrust) -> &'static str {
    match trust {
        CertificateTrust::System => "this system trusts it",
        CertificateTrust::Remembered => "it is the one remembered for this host",
        CertificateTrust::Pinned => "it has a pinned fingerprint",
        CertificateTrust::Renewal => "it renews the one remembered for this host",
        CertificateTrust::Kerberos => "Kerberos would authenticate the server",
        CertificateTrust::Insecure => "the policy accepts any",
        CertificateTrust::FirstUse | CertificateTrust::Redirection => "it is new, and connecting would remember it",
    }
}
