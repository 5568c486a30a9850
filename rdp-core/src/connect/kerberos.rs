//! Finding and talking to a Kerberos key distribution centre (RFC 4120, section 7.2.2).

use std::io;

use ironrdp_connector::sspi::credssp::ClientMode;
use ironrdp_connector::sspi::generator::NetworkRequest;
use ironrdp_connector::sspi::{self, KerberosConfig, NegotiateConfig};
use picky_asn1::wrapper::{Asn1SequenceOf, ExplicitContextTag2};
use picky_krb::data_types::PaData;
use picky_krb::messages::{AsRep, KrbError};

use super::account::Account;
use super::address::Address;
use super::kdc_proxy::KdcProxy;
use super::options::ConnectOptions;
use super::refusal::Refusal;
use super::route::Route;
use super::transport::Wire;
use super::trust::TrustRules;
use crate::{Error, ErrorCode, Result, run_blocking};

const AS_REQ: u8 = 0x6a;
const AS_REP: u8 = 0x6b;
const KDC_PORT: u16 = 88;
const MAX_REPLY_BYTES: usize = 1 << 20;
/// Over TCP, each message has its length in front.
const LENGTH_BYTES: usize = 4;

// The error codes of RFC 4120, section 7.5.9.
const KDC_ERR_NAME_EXP: u32 = 1;
const KDC_ERR_C_PRINCIPAL_UNKNOWN: u32 = 6;
const KDC_ERR_S_PRINCIPAL_UNKNOWN: u32 = 7;
const KDC_ERR_POLICY: u32 = 12;
const KDC_ERR_ETYPE_NOSUPP: u32 = 14;
const KDC_ERR_CLIENT_REVOKED: u32 = 18;
const KDC_ERR_KEY_EXPIRED: u32 = 23;
const KDC_ERR_PREAUTH_FAILED: u32 = 24;
const KDC_ERR_PREAUTH_REQUIRED: u32 = 25;
const KRB_AP_ERR_BAD_INTEGRITY: u32 = 31;
const KRB_AP_ERR_SKEW: u32 = 37;
const KDC_ERR_WRONG_REALM: u32 = 68;

/// An account's realm, and the way to its KDC.
#[derive(Clone)]
pub(super) struct Realm {
    name: String,
    /// The KDC that the options name.
    kdc: Option<String>,
    kdc_proxy: Option<KdcProxy>,
    route: Route,
    client_name: String,
}

impl Realm {
    /// `trust` is for a KDC proxy's certificate.
    pub fn of(
        account: &Account,
        server: &Address,
        options: &ConnectOptions,
        trust: &TrustRules,
        route: &Route,
    ) -> Result<Self> {
        if server.name().parse::<std::net::IpAddr>().is_ok() {
            return Err(
                Error::invalid("Kerberos knows servers by name, not by address").with_hint("Use its full DNS name")
            );
        }
        let realm_in_user_name = account.user.rsplit_once('@').map(|(_, realm)| realm);
        let name = account.domain.as_deref().or(realm_in_user_name);
        let name = name.filter(|name| *name != ".").map(str::to_uppercase).ok_or_else(|| {
            Error::invalid("Kerberos needs a domain account").with_hint("Write the user name as user@corp.example")
        })?;
        let kdc_proxy = KdcProxy::parse(options.kdc.as_deref().unwrap_or_default(), trust)?;
        let kdc = options.kdc.clone();
        Ok(Self { name, kdc, kdc_proxy, route: route.clone(), client_name: options.client_name.clone() })
    }
}

pub(super) struct Kdc {
    realm: Realm,
    address: Address,
    service: String,
    was_asked_for_logon: bool,
    salt: Option<PaData>,
    /// The last reply: its tag, and its code if it was an error.
    last_reply: Option<(u8, Option<u32>)>,
}

impl Kdc {
    /// The option's KDC, else the one in the system's Kerberos settings, else the realm's name, which in Active
    /// Directory resolves to its domain controllers.
    pub async fn find(realm: &Realm, service: &str) -> Result<Self> {
        let name = realm.name.clone();
        let host = match realm.kdc.clone() {
            // sspi wants an address, though a KDC proxy finds the KDC itself.
            _ if realm.kdc_proxy.is_some() => name,
            Some(kdc) => kdc,
            None => run_blocking(move || Ok(sspi::detect_kdc_host(&name).unwrap_or(name))).await?,
        };
        Ok(Self {
            realm: realm.clone(),
            address: Address::parse(host.trim_start_matches("tcp://"), None, KDC_PORT)?,
            service: service.to_owned(),
            was_asked_for_logon: false,
            salt: None,
            last_reply: None,
        })
    }

    pub fn config(&self) -> KerberosConfig {
        KerberosConfig::new(&self.address.to_string(), self.realm.client_name.clone())
    }

    pub fn client_mode(&self) -> ClientMode {
        ClientMode::Negotiate(NegotiateConfig {
            protocol_config: Box::new(self.config()),
            package_list: Some("kerberos".to_owned()),
            client_computer_name: self.realm.client_name.clone(),
        })
    }

    /// Sends a request that already has its length in front, and returns the reply in the same form.
    pub async fn exchange(&mut self, request: &NetworkRequest) -> Result<Vec<u8>> {
        // A referral to another domain goes to that domain's KDC.
        self.address = Address::parse(request.url.host_str().unwrap_or_default(), request.url.port(), KDC_PORT)?;
        self.was_asked_for_logon = request.data.get(LENGTH_BYTES) == Some(&AS_REQ);
        let framed = match &self.realm.kdc_proxy {
            Some(proxy) => proxy.exchange(&self.realm.route, &self.realm.name, &request.data).await?,
            None => self.ask_directly(&request.data).await?,
        };
        let reply = framed.get(LENGTH_BYTES..).filter(|reply| !reply.is_empty());
        let reply = reply.ok_or_else(|| Error::protocol("the KDC's reply is empty"))?;
        self.note_reply(reply);
        Ok(self.with_salt(reply).unwrap_or(framed))
    }

    async fn ask_directly(&self, request: &[u8]) -> Result<Vec<u8>> {
        let unreachable = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorCode::ConnectionFailed, format!("the KDC {} did not answer: {cause}", self.address))
                .with_hint("Set kdc to a domain controller that this machine can reach, or to a KDC proxy's URL")
        };
        let link = self.realm.route.open(&self.address).await.map_err(|error| unreachable(&error.message()))?;
        let mut wire = Wire::new(link.stream);
        wire.send(request).await.map_err(|cause| unreachable(&cause))?;
        Ok(wire.receive(reply_length).await.map_err(|cause| unreachable(&cause))?.to_vec())
    }

    /// Keeps what is needed later: the reply's kind, and the salt that an error may carry.
    fn note_reply(&mut self, reply: &[u8]) {
        let error = picky_asn1_der::from_bytes::<KrbError>(reply).ok().map(|error| error.0);
        let code = error.as_ref().map(|error| error.error_code.0);
        self.last_reply = Some((reply[0], code));
        let hints = error.and_then(|error| picky_asn1_der::from_bytes::<Vec<PaData>>(&error.e_data.0?.0.0).ok());
        if let Some(salt) = hints.into_iter().flatten().find(is_salt) {
            self.salt = Some(salt);
        }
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

    /// What the KDC's last reply says about a failure.
    pub fn refusal(&self, failure: &sspi::Error) -> Option<Error> {
        let refusal = match self.last_reply? {
            // Without pre-authentication, a wrong password shows as a reply that cannot be decrypted.
            (AS_REP, _) if failure.error_type == sspi::ErrorKind::MessageAltered => Refusal::WRONG,
            (_, Some(KDC_ERR_C_PRINCIPAL_UNKNOWN | KDC_ERR_PREAUTH_FAILED | KRB_AP_ERR_BAD_INTEGRITY))
                if self.was_asked_for_logon =>
            {
                Refusal::WRONG
            }
            (_, Some(KDC_ERR_NAME_EXP)) => Refusal::EXPIRED,
            (_, Some(KDC_ERR_POLICY)) => Refusal::new(
                "account_restricted",
                "the domain's policy forbids this logon",
                "Check the account's logon hours and workstations",
            ),
            (_, Some(KDC_ERR_ETYPE_NOSUPP)) => {
                Refusal::new("other", "the account has no AES key", "Enable AES for it, and set its password again")
            }
            (_, Some(KDC_ERR_CLIENT_REVOKED)) => Refusal::new(
                "account_locked",
                "the account is locked out, disabled or expired",
                "Have an administrator look at it",
            ),
            (_, Some(KDC_ERR_KEY_EXPIRED)) => Refusal::PASSWORD_EXPIRED,
            (_, Some(KRB_AP_ERR_SKEW)) => Refusal::CLOCK,
            (_, Some(KDC_ERR_WRONG_REALM)) => {
                Refusal::new("other", "the KDC does not serve this realm", "Write the user name as user@corp.example")
            }
            (_, Some(KDC_ERR_S_PRINCIPAL_UNKNOWN)) => {
                let unknown = Refusal::new(
                    "unknown_service",
                    "the domain does not know this server",
                    "Connect by its full DNS name",
                );
                return Some(unknown.error().with_detail("service", &self.service));
            }
            (_, None | Some(KDC_ERR_PREAUTH_REQUIRED)) => return None,
            (_, Some(code)) => {
                let other = Refusal::new("other", "the KDC refused the logon", "Look in its log");
                return Some(other.error().with_detail("status", code));
            }
        };
        Some(refusal.error())
    }
}

fn reply_length(bytes: &[u8]) -> io::Result<Option<usize>> {
    let Some(prefix) = bytes.first_chunk::<LENGTH_BYTES>() else { return Ok(None) };
    let length = u32::from_be_bytes(*prefix) as usize;
    if !(1..=MAX_REPLY_BYTES).contains(&length) {
        return Err(io::Error::other("its reply is not Kerberos"));
    }
    Ok(Some(LENGTH_BYTES + length))
}

fn is_salt(hint: &PaData) -> bool {
    hint.padata_type.0.0 == picky_krb::constants::types::PA_ETYPE_INFO2_TYPE
}
