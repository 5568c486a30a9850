//! Reaching a KDC over HTTPS, as gateways offer it ([MS-KKDCP]).

use std::io;

use picky_asn1::restricted_string::IA5String;
use picky_asn1::wrapper::ExplicitContextTag1;
use picky_krb::messages::KdcProxyMessage;

use super::address::{Address, HTTPS_PORT};
use super::route::Route;
use super::transport::Wire;
use super::trust::TrustRules;
use super::{http, tls};
use crate::{Error, ErrorCode, Result};

const USUAL_PATH: &str = "KdcProxy";

#[derive(Clone)]
pub(super) struct KdcProxy {
    address: Address,
    path: String,
    trust: TrustRules,
}

impl KdcProxy {
    /// `None` if the `kdc` option names a KDC itself.
    pub fn parse(kdc: &str, trust: &TrustRules) -> Result<Option<Self>> {
        let Some(rest) = kdc.trim().strip_prefix("https://") else { return Ok(None) };
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        if !path.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::invalid("the KDC proxy's path has a space or a character that is not ASCII"));
        }
        let path = if path.is_empty() { USUAL_PATH } else { path }.to_owned();
        Ok(Some(Self { address: Address::parse(host, None, HTTPS_PORT)?, path, trust: trust.clone() }))
    }

    /// The request and the reply each have their length in front.
    pub async fn exchange(&self, route: &Route, realm: &str, request: &[u8]) -> Result<Vec<u8>> {
        let stream = route.open(&self.address).await?.stream;
        let wire = Wire::new(tls::secure(stream, &self.address, &self.trust).await?.stream);
        self.post(wire, realm, request).await.map_err(|cause| {
            Error::new(ErrorCode::ConnectionFailed, format!("the KDC proxy {} failed: {cause}", self.address))
                .with_hint("Check its URL, and that it serves this realm")
        })
    }

    async fn post(&self, mut wire: Wire, realm: &str, request: &[u8]) -> io::Result<Vec<u8>> {
        let Self { address, path, .. } = self;
        let mut message = KdcProxyMessage::from_raw_kerb_message(request).map_err(io::Error::other)?;
        let realm = IA5String::from_string(realm.to_owned()).map_err(io::Error::other)?;
        message.target_domain = Some(ExplicitContextTag1(realm.into())).into();
        let body = message.to_vec().map_err(io::Error::other)?;
        let head = format!(
            "POST /{path} HTTP/1.1\r\nHost: {address}\r\nContent-Type: application/kerberos\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        let response = http::ask(&mut wire, &[head.as_bytes(), &body].concat()).await?;
        if response.status != 200 {
            return Err(io::Error::other(format!("it answered HTTP {}", response.status)));
        }
        let reply = KdcProxyMessage::from_raw(&response.read_body(&mut wire).await?).map_err(io::Error::other)?;
        Ok(reply.kerb_message.0.0)
    }
}
