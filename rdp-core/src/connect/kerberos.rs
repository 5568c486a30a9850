//! Finding and talking to a Kerberos key distribution centre (RFC 4120, section 7.2.2).

use std::io;

use ironrdp_connector::sspi::credssp::ClientMode;
use ironrdp_connector::sspi::generator::NetworkRequest;
use ironrdp_connector::sspi::{self, KerberosConfig, NegotiateConfig};
use picky_asn1::wrapper::{Asn1SequenceOf, ExplicitContextTag2};
use picky_krb::data_types::PaData;
use picky_krb::messages::{AsRep, KrbError};

use super::address::Address;
use super::plan::Plan;
use super::refusal::Refusal;
use super::transport::{Wire, dial};
use crate::{Error, ErrorCode, Result, run_blocking};

const AS_REQ: u8 = 0x6a;
const AS_REP: u8 = 0x6b;
const KDC_PORT: u16 = 88;
const MAX_REPLY_BYTES: usize = 1 << 20;
const PREAUTHENTICATION_REQUIRED: u32 = 25;

pub(super) struct Kdc {
    address: Address,
    client_name: String,
    service: String,
    was_asked_for_logon: bool,
    salt: Option<PaData>,
    /// The last reply: its tag, and its code if it was an error.
    last_reply: Option<(u8, Option<u32>)>,
}

impl Kdc {
    /// The option's KDC, else the one in the system's Kerberos settings, else the realm's name, which in Active
    /// Directory resolves to its domain controllers.
    pub async fn for_plan(plan: &Plan) -> Result<Self> {
        if plan.address.name().parse::<std::net::IpAddr>().is_ok() {
            return Err(
                Error::invalid("Kerberos knows servers by name, not by address").with_hint("Use its full DNS name")
            );
        }
        let realm = plan.account.domain.as_deref().or(plan.account.user.rsplit_once('@').map(|(_, realm)| realm));
        let realm = realm.filter(|realm| *realm != ".").map(str::to_uppercase).ok_or_else(|| {
            Error::invalid("Kerberos needs a domain account").with_hint("Write the user name as user@corp.example")
        })?;
        let host = match plan.options.kdc.clone() {
            Some(kdc) => kdc,
            None => run_blocking(move || Ok(sspi::detect_kdc_host(&realm).unwrap_or(realm))).await?,
        };
        Ok(Self {
            address: Address::parse(host.trim_start_matches("tcp://"), None, KDC_PORT)?,
            client_name: plan.options.client_name.clone(),
            service: format!("TERMSRV/{}", plan.address.name()),
            was_asked_for_logon: false,
            salt: None,
            last_reply: None,
        })
    }

    pub fn client_mode(&self) -> ClientMode {
        ClientMode::Negotiate(NegotiateConfig {
            protocol_config: Box::new(KerberosConfig::new(&self.address.to_string(), self.client_name.clone())),
            package_list: Some("kerberos".to_owned()),
            client_computer_name: self.client_name.clone(),
        })
    }

    /// Sends a request that already has its length in front, and returns the reply in the same form.
    pub async fn exchange(&mut self, request: &NetworkRequest) -> Result<Vec<u8>> {
        // A referral to another domain goes to that domain's KDC.
        self.address = Address::parse(request.url.host_str().unwrap_or_default(), request.url.port(), KDC_PORT)?;
        self.was_asked_for_logon = request.data.get(4) == Some(&AS_REQ);
        let unreachable = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorCode::ConnectionFailed, format!("the KDC {} did not answer: {cause}", self.address))
                .with_hint("Set kdc to a domain controller that this machine can reach")
        };
        let mut wire =
            Wire::new(Box::new(dial(&self.address, None).await.map_err(|error| unreachable(&error.message()))?));
        wire.send(&request.data).await.map_err(|cause| unreachable(&cause))?;
        let length = |bytes: &[u8]| match bytes.first_chunk().map(|length| u32::from_be_bytes(*length) as usize) {
            Some(length) if !(1..=MAX_REPLY_BYTES).contains(&length) => {
                Err(io::Error::other("its reply is not Kerberos"))
            }
            length => Ok(length.map(|length| length + 4)),
        };
        let reply = wire.receive(length).await.map_err(|cause| unreachable(&cause))?;
        let error = picky_asn1_der::from_bytes::<KrbError>(&reply[4..]).ok().map(|error| error.0);
        self.last_reply = Some((reply[4], error.as_ref().map(|error| error.error_code.0)));
        let hints = error.and_then(|error| picky_asn1_der::from_bytes::<Vec<PaData>>(&error.e_data.0?.0.0).ok());
        self.salt = hints.into_iter().flatten().find(is_salt).or(self.salt.take());
        Ok(self.with_salt(&reply[4..]).unwrap_or_else(|| reply.to_vec()))
    }

    /// A KDC need not repeat the password's salt in its AS-REP, and Heimdal's does not, but sspi looks only there.
    fn with_salt(&self, reply: &[u8]) -> Option<Vec<u8>> {
        let mut reply = picky_asn1_der::from_bytes::<AsRep>(reply).ok()?;
        if reply.0.padata.0.iter().flat_map(|hints| &hints.0.0).any(is_salt) {
            return None;
        }
        reply.0.padata = Some(ExplicitContextTag2::from(Asn1SequenceOf::from(vec![self.salt.clone()?]))).into();
        let reply = picky_asn1_der::to_vec(&reply).ok()?;
        Some([(reply.len() as u32).to_be_bytes().to_vec(), reply].concat())
    }

    /// What the KDC's last reply says about a failure. The codes are those of RFC 4120, section 7.5.9.
    pub fn refusal(&self, failure: &sspi::Error) -> Option<Error> {
        let refusal = match self.last_reply? {
            // Without pre-authentication, a wrong password shows as a reply that cannot be decrypted.
            (AS_REP, _) if failure.error_type == sspi::ErrorKind::MessageAltered => Refusal::WRONG,
            (_, Some(6 | 24 | 31)) if self.was_asked_for_logon => Refusal::WRONG,
            (_, Some(1)) => Refusal::EXPIRED,
            (_, Some(12)) => Refusal(
                "account_restricted",
                "the domain's policy forbids this logon",
                "Check the account's logon hours and workstations",
            ),
            (_, Some(14)) => {
                Refusal("other", "the account has no AES key", "Enable AES for it, and set its password again")
            }
            (_, Some(18)) => Refusal(
                "account_locked",
                "the account is locked out, disabled or expired",
                "Have an administrator look at it",
            ),
            (_, Some(23)) => Refusal::PASSWORD_EXPIRED,
            (_, Some(37)) => Refusal::CLOCK,
            (_, Some(68)) => {
                Refusal("other", "the KDC does not serve this realm", "Write the user name as user@corp.example")
            }
            (_, Some(7)) => {
                let unknown =
                    Refusal("unknown_service", "the domain does not know this server", "Connect by its full DNS name");
                return Some(unknown.error().with_detail("service", &self.service));
            }
            (_, None | Some(PREAUTHENTICATION_REQUIRED)) => return None,
            (_, Some(code)) => {
                return Some(
                    Refusal("other", "the KDC refused the logon", "Look in its log")
                        .error()
                        .with_detail("status", code),
                );
            }
        };
        Some(refusal.error())
    }
}

fn is_salt(hint: &PaData) -> bool {
    hint.padata_type.0.0 == picky_krb::constants::types::PA_ETYPE_INFO2_TYPE
}
