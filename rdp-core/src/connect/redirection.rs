//! Following a Server Redirection PDU ([MS-RDPBCGR] 2.2.13.1).

use ironrdp_pdu::rdp::server_redirection::{ServerRedirectionFlags, ServerRedirectionPdu};

use super::account::Account;
use super::address::Address;
use super::options::AuthenticationProtocol;
use super::plan::{Plan, routing_token};
use super::rdstls::OneTimeLogon;
use super::trust::Fingerprint;
use crate::{Error, Result};

impl Plan {
    pub async fn redirect(&mut self, pdu: ServerRedirectionPdu) -> Result<()> {
        let token = pdu.load_balance_info.as_deref().map(|token| routing_token(&String::from_utf8_lossy(token)));
        self.routing_token = token.transpose().map_err(unusable)?.filter(|token| !token.is_empty());
        self.redirected_session = Some(pdu.session_id);
        self.redirect_address(&pdu).await?;
        self.redirect_account(pdu)
    }

    async fn redirect_address(&mut self, pdu: &ServerRedirectionPdu) -> Result<()> {
        let first_listed = pdu.target_net_addresses.iter().flatten().next();
        let ip = pdu.target_net_address.as_ref().or(first_listed);
        let name = pdu.target_fqdn.as_ref().or(pdu.target_netbios_name.as_ref());
        let port = self.address.port;
        let parse = |host: &str| Address::parse(host, None, port).map_err(unusable);
        let certificate = pdu.target_certificate.as_ref().and_then(|target| target.certificate_der());
        self.trust.vouched = certificate.map(Fingerprint::of);
        self.trust.alias = None;

        // Without an address, the client returns to the same load balancer, which routes by the token.
        if ip.is_none()
            && let Some(token) = &self.routing_token
        {
            let route = xxhash_rust::xxh3::xxh3_64(token.as_bytes());
            let alias = name.cloned().unwrap_or_else(|| format!("route-{route:016x}.invalid"));
            self.trust.alias = Some(parse(&alias)?);
            return Ok(());
        }
        let host = match (name, ip) {
            // The name is preferred, since certificates, Kerberos and a gateway's policy all go by it.
            (Some(name), Some(ip)) => {
                let is_resolved_elsewhere = self.gateway.is_some() || self.route.proxy.is_some();
                let is_usable = is_resolved_elsewhere || tokio::net::lookup_host((name.as_str(), port)).await.is_ok();
                if is_usable { name } else { ip }
            }
            (Some(host), None) | (None, Some(host)) => host,
            (None, None) => return Ok(()),
        };
        self.address = parse(host.as_str())?;
        Ok(())
    }

    fn redirect_account(&mut self, pdu: ServerRedirectionPdu) -> Result<()> {
        self.one_time_logon = None;
        // A password that only the target can decrypt needs RDSTLS. Without that, the caller's own is used again.
        if pdu.flags.contains(ServerRedirectionFlags::PASSWORD_IS_PK_ENCRYPTED) {
            if let (Some(guid), Some(password)) = (pdu.redirection_guid, pdu.password) {
                let user = pdu.username.unwrap_or_default();
                let account = Account { user, domain: pdu.domain, ..Account::default() };
                self.one_time_logon = Some(OneTimeLogon { guid, account, password: password.into() });
            }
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
        let username = pdu.username.filter(|user| !user.is_empty() && (!keeps_principal || user.contains('@')));
        let Some(username) = username else {
            self.account.password = password;
            return Ok(());
        };
        let names_domain = username.contains(['\\', '@']);
        let domain = if names_domain { None } else { domain.as_deref().or(self.account.domain.as_deref()) };
        self.account = Account::parse(&username, domain, password).map_err(unusable)?;
        Ok(())
    }
}

fn unusable(error: Error) -> Error {
    Error::protocol(format!("the server's redirection is unusable: {}", error.message()))
}

/// The field holds either a terminated password or an opaque cookie for the Client Info PDU.
fn plain_password(field: &[u8]) -> Option<String> {
    let (units, []) = field.as_chunks() else { return None };
    let units = units.iter().map(|unit| u16::from_le_bytes(*unit)).collect::<Vec<_>>();
    let text = String::from_utf16(&units).ok()?;
    let password = text.strip_suffix('\0')?;
    if password.is_empty() || password.contains(char::is_control) {
        return None;
    }
    Some(password.to_owned())
}
