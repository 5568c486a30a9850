//! The HTTP requests that open the way for a gateway's packets ([MS-TSGU] 3.3.5.1).

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;

use super::authentication::authenticate;
use super::carrier::Carrier;
use super::{Gateway, connection_broke};
use crate::connect::http::{self, Response};
use crate::connect::tls;
use crate::connect::transport::Wire;
use crate::{Error, ErrorCode, Result};

/// The connection on which the gateway sends, and the one on which it receives.
const OUT: &str = "RDG_OUT_DATA";
const IN: &str = "RDG_IN_DATA";

/// One connection to the gateway, with the request that is repeated on it until it is authenticated.
pub(super) struct Request<'a> {
    pub gateway: &'a Gateway,
    pub channel_binding: Vec<u8>,
    wire: Wire,
    /// Its first line and its headers, but for those that vary.
    head: String,
    /// A refusal whose body is yet to be read.
    refusal: Option<Response>,
}

/// A WebSocket where the gateway has that, and otherwise two plain HTTP connections.
pub(super) async fn open_carrier(gateway: &Gateway) -> Result<Carrier> {
    let mut connection_id = random_guid();
    let upgrade = format!(
        "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {}\r\n",
        generate_key()
    );
    let mut receiving = Request::open(gateway, OUT, &connection_id, &upgrade).await?;
    let mut response = authenticate(&mut receiving).await?;
    if response.status == 101 {
        return Ok(Carrier::over_websocket(receiving.wire).await);
    }
    // Old gateways ignore the upgrade. A reverse proxy may refuse the whole request because of it.
    if response.status != 200 {
        connection_id = random_guid();
        receiving = Request::open(gateway, OUT, &connection_id, "").await?;
        response = authenticate(&mut receiving).await?;
    }
    check_accepted(&response, gateway)?;

    let mut sending = Request::open(gateway, IN, &connection_id, "").await?;
    check_accepted(&authenticate(&mut sending).await?, gateway)?;
    let endless = format!("{}Transfer-Encoding: chunked\r\n\r\n", sending.head);
    sending.wire.send(endless.as_bytes()).await.map_err(connection_broke)?;
    Ok(Carrier::over_http(receiving.wire, response.is_chunked, sending.wire.stream))
}

fn check_accepted(response: &Response, gateway: &Gateway) -> Result<()> {
    match response.status {
        200 => Ok(()),
        403 => Err(Error::new(ErrorCode::Unsupported, "the gateway forbids its HTTP transport, or this address")),
        status => Err(Error::protocol(format!("{} is not an RD Gateway: it answered HTTP {status}", gateway.address))
            .with_hint("A gateway older than Windows Server 2012 has only the RPC transport, which this client lacks")),
    }
}

impl<'a> Request<'a> {
    async fn open(gateway: &'a Gateway, method: &str, connection_id: &str, more_headers: &str) -> Result<Self> {
        let address = &gateway.address;
        let scheme = if gateway.token().is_some() { "RDG-Auth-Scheme: PAA\r\n" } else { "" };
        let head = format!(
            "{method} /remoteDesktopGateway/ HTTP/1.1\r\n\
             Host: {address}\r\n\
             Accept: */*\r\n\
             Cache-Control: no-cache\r\n\
             User-Agent: MS-RDGateway/1.0\r\n\
             RDG-Connection-Id: {connection_id}\r\n\
             {scheme}{more_headers}"
        );
        let secured = connect(gateway).await?;
        let wire = Wire::new(secured.stream);
        Ok(Self { gateway, channel_binding: secured.channel_binding, wire, head, refusal: None })
    }

    /// Sends it, with an `Authorization` header of this scheme and token. The response's body is left unread.
    pub async fn send(&mut self, authorization: Option<(&str, &[u8])>) -> Result<Response> {
        match self.refusal.take() {
            Some(refusal) if refusal.is_last => self.wire = Wire::new(connect(self.gateway).await?.stream),
            Some(refusal) => drop(refusal.read_body(&mut self.wire).await.map_err(connection_broke)?),
            None => {}
        }
        let mut request = zeroize::Zeroizing::new(format!("{}Content-Length: 0\r\n", self.head));
        if let Some((scheme, token)) = authorization {
            request.push_str(&format!("Authorization: {scheme} {}\r\n", BASE64.encode(token)));
        }
        request.push_str("\r\n");
        let response = http::ask(&mut self.wire, request.as_bytes()).await.map_err(connection_broke)?;
        self.refusal = Some(response.clone()).filter(|response| response.status == 401);
        Ok(response)
    }
}

async fn connect(gateway: &Gateway) -> Result<tls::Secured> {
    let link = gateway.route.open(&gateway.address).await?;
    tls::secure(link.stream, &gateway.address, &gateway.trust).await
}

/// A GUID in braces, made from the 16 random bytes of a fresh WebSocket key.
fn random_guid() -> String {
    let id = hex::encode(BASE64.decode(generate_key()).unwrap_or_default());
    format!("{{{}-{}-{}-{}-{}}}", &id[..8], &id[8..12], &id[12..16], &id[16..20], &id[20..])
}
