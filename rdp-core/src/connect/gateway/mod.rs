//! Reaching a host through an RD Gateway ([MS-TSGU]).
//!
//! `ironrdp-mstsgu` opens its own TLS connections. Ours have to pass the same certificate rules as the host's.

mod authentication;
mod carrier;
mod packets;
mod requests;
mod tunnel;

pub(crate) use self::packets::{Answer, Packet};
use super::account::Account;
use super::address::{Address, HTTPS_PORT};
use super::kerberos::Realm;
use super::options::{AuthenticationProtocol, ConnectOptions};
use super::route::Route;
use super::transport::Transport;
use super::trust::TrustRules;
use crate::{Error, ErrorCode, Result, Secret};

/// A token's length has to fit into 16 bits, in bytes of UTF-16.
const MAX_TOKEN_UNITS: usize = 32_000;

#[derive(Clone)]
enum Credentials {
    /// For NTLM, or Basic where there is nothing better.
    Password(Account),
    Kerberos(Account, Box<Realm>),
    Token(Secret),
}

#[derive(Clone)]
pub(super) struct Gateway {
    pub address: Address,
    credentials: Credentials,
    trust: TrustRules,
    route: Route,
    client_name: String,
    accepts_consent: bool,
}

impl Gateway {
    /// The gateway that the options name, if any. By default it gets the desktop's credentials.
    pub fn from_options(
        options: &ConnectOptions,
        desktop: &Account,
        trust: &TrustRules,
        route: &Route,
    ) -> Result<Option<Self>> {
        let Some(host) = options.gateway.as_deref().filter(|host| !host.is_empty()) else { return Ok(None) };
        let host = host.trim().trim_start_matches("https://").trim_end_matches('/');
        let address = Address::parse(host, None, HTTPS_PORT)?;
        let credentials = match (&options.gateway_token, options.gateway_authentication) {
            (Some(token), _) => Credentials::Token(checked_token(token)?),
            (None, Some(AuthenticationProtocol::Kerberos)) => {
                let account = account(options, desktop)?;
                let realm = Realm::of(&account, &address, options, trust, route)?;
                Credentials::Kerberos(account, realm.into())
            }
            (None, _) => Credentials::Password(account(options, desktop)?),
        };
        Ok(Some(Self {
            address,
            credentials,
            trust: trust.clone(),
            route: route.clone(),
            client_name: options.client_name.clone(),
            accepts_consent: options.accept_gateway_consent,
        }))
    }

    pub async fn open(&self, target: &Address) -> Result<Transport> {
        let opening = async { tunnel::open(requests::open_carrier(self).await?, self, target).await };
        opening.await.map_err(|error| error.with_detail("gateway", self.address.to_string()))
    }

    fn token(&self) -> Option<&Secret> {
        match &self.credentials {
            Credentials::Token(token) => Some(token),
            _ => None,
        }
    }
}

fn account(options: &ConnectOptions, desktop: &Account) -> Result<Account> {
    let password = options.gateway_password.clone().unwrap_or_else(|| desktop.password.clone());
    let account = match &options.gateway_username {
        Some(username) => Account::parse(username, None, password)?,
        None => Account { password, ..desktop.clone() },
    };
    if account.user.is_empty() || (account.password.expose().is_empty() && !options.allow_empty_password) {
        return Err(Error::invalid("the gateway needs a user name and a password, or a token"));
    }
    Ok(account)
}

fn checked_token(token: &Secret) -> Result<Secret> {
    let token = token.expose().trim();
    Error::check_limit("the length of the gateway's token", token.encode_utf16().count(), MAX_TOKEN_UNITS)?;
    if token.is_empty() { Err(Error::invalid("the gateway's token is empty")) } else { Ok(token.into()) }
}

fn connection_broke(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::ConnectionFailed, format!("the connection to the gateway broke: {cause}"))
}
