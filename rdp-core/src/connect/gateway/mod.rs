//! Reaching a host through an RD Gateway, over the WebSocket transport of [MS-TSGU].

mod tunnel;
mod upgrade;

use std::time::Duration;

use super::account::Account;
use super::address::Address;
use super::options::ConnectOptions;
use super::tls;
use super::transport::{Transport, Wire, dial};
use super::trust::TrustRules;
use crate::{Error, ErrorCode, Result};

const HTTPS_PORT: u16 = 443;

#[derive(Clone)]
pub(super) struct Gateway {
    pub address: Address,
    account: Account,
    trust: TrustRules,
}

impl Gateway {
    /// The gateway that the options name, if any. By default it gets the desktop's credentials.
    pub fn from_options(options: &ConnectOptions, desktop: &Account, trust: &TrustRules) -> Result<Option<Self>> {
        let Some(host) = options.gateway.as_deref().filter(|host| !host.is_empty()) else { return Ok(None) };
        let password = options.gateway_password.clone().unwrap_or_else(|| desktop.password.clone());
        let account = match &options.gateway_username {
            Some(username) => Account::parse(username, None, password)?,
            None => Account { password, ..desktop.clone() },
        };
        if account.user.is_empty() || (account.password.expose().is_empty() && !options.allow_empty_password) {
            return Err(Error::invalid("the gateway needs a user name and a password"));
        }
        let pinned = options.gateway_fingerprints.iter().map(|text| text.parse()).collect::<Result<_>>()?;
        let host = host.trim().trim_start_matches("https://").trim_end_matches('/');
        Ok(Some(Self {
            address: Address::parse(host, None, HTTPS_PORT)?,
            account,
            trust: TrustRules { pinned, ..trust.clone() },
        }))
    }

    pub async fn open(&self, target: &Address, client_name: &str, keep_alive: Option<Duration>) -> Result<Transport> {
        let opening = async {
            let socket = dial(&self.address, keep_alive).await?;
            let secured = tls::secure(Box::new(socket), &self.address, &self.trust).await?;
            let mut wire = Wire::new(secured.stream);
            upgrade::authenticate(&mut wire, &self.address, &self.account, &secured.channel_binding).await?;
            tunnel::open(wire, target, client_name).await
        };
        opening.await.map_err(|error| error.with_detail("gateway", self.address.to_string()))
    }
}

fn connection_broke(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::ConnectionFailed, format!("the connection to the gateway broke: {cause}"))
}
