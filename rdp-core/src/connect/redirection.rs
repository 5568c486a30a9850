//! Following a Server Redirection PDU ([MS-RDPBCGR] 2.2.13.1).

use ironrdp_pdu::rdp::server_redirection::{ServerRedirectionFlags, ServerRedirectionPdu};

use super::account::Account;
use super::address::Address;
use super::options::AuthenticationProtocol;
use super::plan::{Plan, routing_token};
use super::trust::Fingerprint;
use crate::{Error, Result};

impl Plan {
    pub async fn redirect(&mut self, pdu: ServerRedirectionPdu) -> Result<()> {
        let unusable =
            |error: Error| Error::protocol(format!("the server's redirection is unusable: {}", error.message()));
        let token = pdu.load_balance_info.as_deref().map(|token| routing_token(&String::from_utf8_lossy(token)));
        self.routing_token = token.transpose().map_err(unusable)?.filter(|token| !token.is_empty());
        self.redirected_session = Some(pdu.session_id);

        // Without an address, the client returns to the same load balancer, which routes by the token.
        let number = pdu.target_net_address.or(pdu.target_net_addresses.into_iter().flatten().next());
        let name = pdu.target_fqdn.or(pdu.target_netbios_name);
        let port = self.address.port;
        let is_routed = number.is_none() && self.routing_token.is_some();
        let parse = |host: &str| Address::parse(host, None, port).map_err(unusable);
        self.trust.vouched =
            pdu.target_certificate.as_ref().and_then(|target| target.certificate_der()).map(Fingerprint::of);
        self.trust.alias = None;
        match (name, number) {
            (name, _) if is_routed => {
                let route = xxhash_rust::xxh3::xxh3_64(self.routing_token.as_deref().unwrap_or_default().as_bytes());
                self.trust.alias = Some(parse(&name.unwrap_or_else(|| format!("route-{route:016x}.invalid")))?);
            }
            // Certificates, Kerberos and a gateway's policy all go by name.
            (Some(name), Some(number)) => {
                let is_usable = self.gateway.is_some() || tokio::net::lookup_host((name.as_str(), port)).await.is_ok();
                self.address = parse(if is_usable { &name } else { &number })?;
            }
            (Some(target), None) | (None, Some(target)) => self.address = parse(&target)?,
            (None, None) => {}
        }

        // A password that only the target can decrypt needs RDSTLS, so the caller's own credentials are used again.
        if pdu.flags.contains(ServerRedirectionFlags::PASSWORD_IS_PK_ENCRYPTED) {
            return Ok(());
        }
        let mut password = self.account.password.clone();
        self.password_cookie = None;
        if let Some(given) = pdu.password {
            match plain_password(&given) {
                Some(plain) => password = plain.into(),
                None => self.password_cookie = Some(given),
            }
        }
        let domain = pdu.domain.filter(|domain| !domain.is_empty());
        // A broker names the account by its NetBIOS domain, which is no Kerberos realm.
        let keeps_principal = self.authentication == AuthenticationProtocol::Kerberos
            && password.expose() == self.account.password.expose()
            && !domain.as_ref().is_some_and(|domain| domain.contains('.'));
        self.account = match pdu.username.filter(|user| !user.is_empty() && (!keeps_principal || user.contains('@'))) {
            Some(user) if user.contains(['\\', '@']) => Account::parse(&user, None, password).map_err(unusable)?,
            Some(user) => Account::parse(&user, domain.as_deref().or(self.account.domain.as_deref()), password)
                .map_err(unusable)?,
            None => Account { password, ..self.account.clone() },
        };
        Ok(())
    }
}

/// The field holds either a terminated password or an opaque cookie for the Client Info PDU.
fn plain_password(field: &[u8]) -> Option<String> {
    let (units, []) = field.as_chunks() else { return None };
    let text = String::from_utf16(&units.iter().map(|unit| u16::from_le_bytes(*unit)).collect::<Vec<_>>()).ok()?;
    text.strip_suffix('\0').filter(|text| !text.is_empty() && !text.contains(char::is_control)).map(str::to_owned)
}
