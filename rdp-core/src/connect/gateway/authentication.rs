//! The HTTP exchange that authenticates to a gateway and turns the connection into a WebSocket.

use std::io;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use ironrdp_connector::sspi::{
    self, BufferType, ClientRequestFlags, CredentialUse, DataRepresentation, Ntlm, SecurityBuffer, Sspi as _,
    SspiImpl as _,
};
use tokio_tungstenite::tungstenite::handshake::client::generate_key;

use super::connection_broke;
use crate::connect::account::Account;
use crate::connect::address::Address;
use crate::connect::nla::{identity, unlogged};
use crate::connect::refusal::Refusal;
use crate::connect::transport::Wire;
use crate::{Error, ErrorCode, Result};

const MAX_RESPONSE_BYTES: usize = 256 * 1024;

struct Response {
    status: u16,
    /// The words after the status.
    reason: String,
    /// The values of `WWW-Authenticate`.
    challenges: Vec<String>,
}

impl Response {
    /// The data that follows a scheme's name, if the gateway offers that scheme.
    fn offers(&self, scheme: &str) -> Option<&str> {
        for challenge in &self.challenges {
            let (name, data) = challenge.split_once(' ').unwrap_or((challenge.as_str(), ""));
            if name.eq_ignore_ascii_case(scheme) {
                return Some(data.trim());
            }
        }
        None
    }
}

/// What the requests of one exchange have in common.
struct Upgrade<'a> {
    gateway: &'a Address,
    websocket_key: String,
    connection_id: String,
}

impl Upgrade<'_> {
    /// Asks for the WebSocket with this `Authorization` header.
    async fn request(&self, wire: &mut Wire, scheme: &str, token: &[u8]) -> Result<Response> {
        let Self { gateway, websocket_key, connection_id } = self;
        let request = zeroize::Zeroizing::new(format!(
            "RDG_OUT_DATA /remoteDesktopGateway/ HTTP/1.1\r\n\
             Host: {gateway}\r\n\
             Accept: */*\r\n\
             Cache-Control: no-cache\r\n\
             User-Agent: MS-RDGateway/1.0\r\n\
             RDG-Connection-Id: {connection_id}\r\n\
             Connection: Upgrade\r\n\
             Upgrade: websocket\r\n\
             Sec-WebSocket-Version: 13\r\n\
             Sec-WebSocket-Key: {websocket_key}\r\n\
             Content-Length: 0\r\n\
             Authorization: {scheme} {}\r\n\r\n",
            BASE64.encode(token)
        ));
        wire.send(request.as_bytes()).await.map_err(connection_broke)?;
        let message = wire.receive(response_length).await.map_err(connection_broke)?;
        match parse(&message) {
            Ok(Some((_, response))) => Ok(response),
            _ => Err(connection_broke("its answer is not HTTP")),
        }
    }
}

/// A GUID in braces, made from the 16 random bytes of a fresh WebSocket key.
fn random_guid() -> String {
    let id = hex::encode(BASE64.decode(generate_key()).unwrap_or_default());
    format!("{{{}-{}-{}-{}-{}}}", &id[..8], &id[8..12], &id[12..16], &id[16..20], &id[20..])
}

/// The password is tried once: with NTLM if the gateway offers it, else with Basic.
pub(super) async fn authenticate(
    wire: &mut Wire,
    gateway: &Address,
    account: &Account,
    channel_binding: &[u8],
) -> Result<()> {
    let upgrade = Upgrade { gateway, websocket_key: generate_key(), connection_id: random_guid() };
    let mut ntlm = NtlmExchange::new(account, gateway, channel_binding)?;
    let mut scheme = "NTLM";
    let opening = ntlm.next(&[])?;
    let mut response = upgrade.request(wire, scheme, &opening).await?;
    if response.offers("NTLM").is_none() && response.offers("Negotiate").is_some() {
        scheme = "Negotiate";
        response = upgrade.request(wire, scheme, &opening).await?;
    }
    let challenge = response.offers(scheme).and_then(|data| BASE64.decode(data).ok());
    let challenge = challenge.filter(|data| !data.is_empty());
    let last = match (response.status, challenge) {
        (401, Some(challenge)) => upgrade.request(wire, scheme, &ntlm.next(&challenge)?).await?,
        (401, None) if response.offers("Basic").is_some() => {
            let credentials = format!("{account}:{}", account.password.expose());
            upgrade.request(wire, "Basic", credentials.as_bytes()).await?
        }
        (401, None) => {
            return Err(Error::new(
                ErrorCode::SecurityUnsupported,
                "the gateway accepts neither NTLM nor Basic authentication",
            ));
        }
        (403, _) => {
            return Err(Error::new(ErrorCode::Unsupported, "the gateway forbids its HTTP transport, or this address"));
        }
        _ => response,
    };
    check_upgraded(&last, gateway)
}

/// Explains a last response that does not switch to the WebSocket.
fn check_upgraded(last: &Response, gateway: &Address) -> Result<()> {
    match last.status {
        101 => Ok(()),
        401 if last.reason.eq_ignore_ascii_case("User Account Restricted") => {
            let hint = "It may be in Protected Users, which forbids the NTLM that this client uses with gateways";
            Err(Refusal::new(Refusal::RESTRICTED.reason, "the gateway says that the account is restricted", hint)
                .error())
        }
        401 | 403 => {
            Err(Refusal::new("wrong_credentials", "the gateway refused the user name or password", Refusal::WRONG.hint)
                .error())
        }
        200 => Err(Error::new(ErrorCode::Unsupported, "the gateway has no WebSocket transport")
            .with_hint("Use a gateway on Windows Server 2016 or later, with no proxy before it that strips upgrades")),
        status => Err(Error::protocol(format!("{gateway} is not an RD Gateway: it answered HTTP {status}"))),
    }
}

fn response_length(bytes: &[u8]) -> io::Result<Option<usize>> {
    Ok(parse(bytes)?.map(|(length, _)| length))
}

/// A whole response and its length. Only a 401 is read past its head, since only then does the exchange go on.
fn parse(bytes: &[u8]) -> io::Result<Option<(usize, Response)>> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut head = httparse::Response::new(&mut headers);
    if bytes.len() > MAX_RESPONSE_BYTES {
        return Err(io::Error::other("its answer is too long"));
    }
    let httparse::Status::Complete(mut length) = head.parse(bytes).map_err(io::Error::other)? else { return Ok(None) };
    let values = |name: &'static str| {
        let named = head.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| String::from_utf8_lossy(header.value).into_owned())
    };
    let status = head.code.unwrap_or(0);
    if status == 401 && values("Transfer-Encoding").any(|coding| coding.eq_ignore_ascii_case("chunked")) {
        const LAST_CHUNK: &[u8] = b"\r\n0\r\n\r\n";
        // If the body is empty, the line break before the last chunk is the head's own.
        let start = length - "\r\n".len();
        let Some(offset) = bytes[start..].windows(LAST_CHUNK.len()).position(|window| window == LAST_CHUNK) else {
            return Ok(None);
        };
        length = start + offset + LAST_CHUNK.len();
    } else if status == 401 {
        let content_length = values("Content-Length").find_map(|value| value.trim().parse::<u32>().ok());
        length += content_length.unwrap_or(0) as usize;
    }
    let reason = head.reason.unwrap_or_default().trim().to_owned();
    Ok(Some((length, Response { status, reason, challenges: values("WWW-Authenticate").collect() })))
}

struct NtlmExchange {
    ntlm: Ntlm,
    credentials: Option<sspi::AuthIdentityBuffers>,
    service: String,
    bindings: Vec<u8>,
}

impl NtlmExchange {
    fn new(account: &Account, gateway: &Address, channel_binding: &[u8]) -> Result<Self> {
        let mut ntlm = Ntlm::new();
        let identity = identity(account)?;
        let acquire = || {
            ntlm.acquire_credentials_handle()
                .with_credential_use(CredentialUse::Outbound)
                .with_auth_data(&identity)
                .execute(&mut ntlm)
        };
        let credentials = unlogged(acquire).map_err(connection_broke)?.credentials_handle;
        Ok(Self {
            ntlm,
            credentials,
            service: format!("HTTP/{}", gateway.name()),
            bindings: channel_bindings(channel_binding),
        })
    }

    fn next(&mut self, received: &[u8]) -> Result<Vec<u8>> {
        let bindings = SecurityBuffer::new(self.bindings.clone(), BufferType::ChannelBindings);
        let mut input = [SecurityBuffer::new(received.to_vec(), BufferType::Token), bindings];
        let mut output = [SecurityBuffer::new(Vec::new(), BufferType::Token)];
        let mut step = (self.ntlm.initialize_security_context().with_credentials_handle(&mut self.credentials))
            .with_context_requirements(ClientRequestFlags::ALLOCATE_MEMORY | ClientRequestFlags::CONFIDENTIALITY)
            .with_target_data_representation(DataRepresentation::Native)
            .with_target_name(&self.service)
            .with_input(&mut input)
            .with_output(&mut output);
        unlogged(|| self.ntlm.initialize_security_context_impl(&mut step)?.resolve_to_result())
            .map_err(connection_broke)?;
        Ok(std::mem::take(&mut output[0].buffer))
    }
}

/// A SEC_CHANNEL_BINDINGS with only application data, for gateways that enforce Extended Protection.
fn channel_bindings(application_data: &[u8]) -> Vec<u8> {
    const HEADER_BYTES: u32 = 32;
    // The type, length and offset of the initiator's address and of the acceptor's.
    let mut bindings = vec![0_u8; 6 * size_of::<u32>()];
    bindings.extend((application_data.len() as u32).to_le_bytes()); // cbApplicationDataLength
    bindings.extend(HEADER_BYTES.to_le_bytes()); // dwApplicationDataOffset
    bindings.extend_from_slice(application_data);
    bindings
}
