//! From an open stream to one that is encrypted and, where the server asks for that, authenticated.

use std::time::Duration;

use ironrdp_connector::{ClientConnector, Credentials};
use ironrdp_pdu::nego::SecurityProtocol;
use ironrdp_pdu::pcb::{PcbVersion, PreconnectionBlob};

use super::known_hosts::Known;
use super::plan::Plan;
use super::transport::{Transport, Wire};
use super::trust::{CertificateTrust, Fingerprint};
use super::{after_credentials, handshake, nla, tls, tls_probe};
use crate::{Deadline, Disconnect, Error, ErrorCode, Result};

const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// How the server has checked who the user is, before starting a session.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Proof {
    None,
    Nla,
    /// By the one-time credentials of a redirection.
    Redirection,
}

pub(super) struct Security {
    pub wire: Wire,
    pub connector: ClientConnector,
    pub proof: Proof,
    pub fingerprint: Fingerprint,
    pub trust: CertificateTrust,
}

/// One attempt's way through the security protocols.
pub(super) struct Securing<'a> {
    pub plan: &'a Plan,
    pub deadline: Deadline,
    pub can_redial: bool,
    /// The certificates that this call's earlier attempts saw for the first time.
    pub first_seen: &'a mut Vec<Fingerprint>,
}

impl Securing<'_> {
    pub async fn run(mut self, stream: Transport, mut connector: ClientConnector) -> Result<Security> {
        let plan = self.plan;
        let mut wire = Wire::new(stream);
        let selected = self.begin(&mut wire, &mut connector).await?;
        let secured = self.shake_hands(wire).await?;
        let fingerprint = secured.certificate.fingerprint;
        let trust = if self.first_seen.contains(&fingerprint) { CertificateTrust::FirstUse } else { secured.trust };

        // From here on the server may have counted a logon attempt.
        let mut wire = Wire::new(secured.stream);
        let uses_nla = selected.intersects(SecurityProtocol::HYBRID | SecurityProtocol::HYBRID_EX);
        let one_time_logon = plan.one_time_logon.as_ref().filter(|_| selected == SecurityProtocol::RDSTLS);
        let authenticating = async {
            if uses_nla {
                let has_early_result = selected.contains(SecurityProtocol::HYBRID_EX);
                nla::authenticate(&mut wire, plan, secured.public_key, has_early_result).await.map(|()| Proof::Nla)
            } else if let Some(logon) = one_time_logon {
                logon.authenticate(&mut wire).await.map(|()| Proof::Redirection)
            } else {
                Ok(Proof::None)
            }
        };
        let awaited = format!("{} to check the credentials", plan.address);
        let proof = self.deadline.limit(&awaited, authenticating).await.map_err(after_credentials)?;
        if secured.trust == CertificateTrust::Kerberos {
            self.remember(secured.certificate).await?;
        }
        if plan.is_vm_console() {
            self.negotiate(&mut wire, &mut connector).await?;
        }

        connector.mark_security_upgrade_as_done();
        if connector.should_perform_credssp() {
            connector.mark_credssp_as_done();
        }
        if let Some(logon) = one_time_logon {
            let username = logon.account.user.clone();
            connector.config.credentials = Credentials::UsernamePassword { username, password: String::new() };
            connector.config.domain = logon.account.domain.clone();
        }
        Ok(Security { wire, connector, proof, fingerprint, trust })
    }

    /// Does all that comes before TLS, and gives the security protocol.
    async fn begin(&self, wire: &mut Wire, connector: &mut ClientConnector) -> Result<SecurityProtocol> {
        if let Some(blob) = &self.plan.preconnection_blob {
            let pdu = PreconnectionBlob { id: 0, version: PcbVersion::V2, v2_payload: Some(blob.clone()) };
            let pdu = ironrdp_core::encode_vec(&pdu).map_err(|cause| Error::invalid(cause.to_string()))?;
            let sending = async { wire.send(&pdu).await.map_err(|cause| Disconnect::lost(&cause).connect_error()) };
            self.deadline.limit("the preconnection blob to be sent", sending).await?;
        }
        // Hyper-V takes the direct approach of [MS-RDPBCGR] 5.4.2.2, in which NLA comes before any negotiation.
        if self.plan.is_vm_console() { Ok(SecurityProtocol::HYBRID) } else { self.negotiate(wire, connector).await }
    }

    async fn negotiate(&self, wire: &mut Wire, connector: &mut ClientConnector) -> Result<SecurityProtocol> {
        let awaited = format!("{} to answer an RDP request", self.plan.address);
        let outcome = self.deadline.limit(&awaited, handshake::negotiate(wire, connector, self.plan)).await;
        if self.plan.is_vm_console() { outcome.map_err(with_hint_on_vm_id) } else { outcome }
    }

    async fn shake_hands(&mut self, wire: Wire) -> Result<tls::Secured> {
        let Plan { address, trust, .. } = self.plan;
        let awaited = format!("the TLS handshake with {address}");
        let secured = match self.deadline.limit(&awaited, tls::secure(wire.stream, address, trust)).await {
            Ok(secured) => secured,
            Err(error) if tls::has_unknown_cause(&error) => {
                let error = self.diagnosis().await.unwrap_or(error);
                let is_hang_up = self.plan.is_vm_console() && error.code() == ErrorCode::ConnectionFailed;
                return Err(if is_hang_up { with_hint_on_vm_id(error) } else { error });
            }
            Err(error) => return Err(error),
        };
        if secured.trust == CertificateTrust::FirstUse {
            self.first_seen.push(secured.certificate.fingerprint);
        }
        Ok(secured)
    }

    /// It takes a connection of its own. One through a gateway could ask for a second factor again.
    async fn diagnosis(&self) -> Option<Error> {
        if !self.can_redial || self.plan.gateway.is_some() {
            return None;
        }
        let probing = async {
            let mut wire = Wire::new(self.plan.route.open(&self.plan.address).await?.stream);
            self.begin(&mut wire, &mut handshake::connector(self.plan, None, Default::default())).await?;
            Ok(tls_probe::diagnose(wire, &self.plan.address).await)
        };
        self.deadline.within(PROBE_TIMEOUT).limit("a probe", probing).await.ok()?
    }

    async fn remember(&self, certificate: Known) -> Result<()> {
        let rules = self.plan.trust.clone();
        let address = self.plan.address.clone();
        crate::run_blocking(move || {
            rules.remember_authenticated(&address, certificate);
            Ok(())
        })
        .await
    }
}

fn with_hint_on_vm_id(error: Error) -> Error {
    error.with_hint(
        "Check vm_id against the Id that Get-VM shows, that the machine is running, and the account's access",
    )
}
