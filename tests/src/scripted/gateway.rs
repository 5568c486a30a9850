//! An RD Gateway that leads to ports on loopback, laid out from [MS-TSGU].

use std::sync::{Arc, Mutex};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use bytes::{Buf as _, BytesMut};
use futures_util::{SinkExt as _, StreamExt as _};
use ironrdp_connector::sspi::{
    AuthIdentity, BufferType, CredentialUse, DataRepresentation, Ntlm, SecurityBuffer, ServerRequestFlags, Sspi as _,
    SspiEx as _, SspiImpl as _, Username,
};
use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufStream};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::Identity;

type Client = BufStream<tokio_rustls::server::TlsStream<TcpStream>>;

/// What a gateway does.
#[derive(Clone, Copy)]
pub struct GatewayScript {
    /// The one scheme that it offers: `NTLM`, `Negotiate` or `Basic`.
    pub scheme: &'static str,
    /// The status of its answer to the request for a channel.
    pub channel_status: u32,
}

/// A running gateway.
pub struct Gateway {
    /// Its port on loopback.
    pub port: u16,
    /// What it saw: each password attempt's outcome, and each `host:port` that was asked for.
    pub log: Arc<Mutex<Vec<String>>>,
}

impl Gateway {
    /// The name and password of an account that policy keeps out.
    pub const RESTRICTED: &str = "protected:secret";
    /// The account that it knows.
    pub const USERNAME: &str = r"EDGE\walker";
    /// Its password.
    pub const PASSWORD: &str = "through-the-gate";

    /// Starts serving, for as long as the runtime lives.
    pub async fn start(script: GatewayScript) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let acceptor = Identity::default().acceptor();
        let gateway = Self { port: socket.local_addr().unwrap().port(), log: Arc::default() };
        let log = gateway.log.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = socket.accept().await {
                let accepting = acceptor.accept(client);
                let log = log.clone();
                tokio::spawn(async move {
                    let mut client = BufStream::new(accepting.await.ok()?);
                    upgrade(&mut client, script.scheme, &log).await?;
                    relay(WebSocketStream::from_raw_socket(client, Role::Server, None).await, script, &log).await
                });
            }
        });
        gateway
    }
}

async fn upgrade(client: &mut Client, scheme: &str, log: &Mutex<Vec<String>>) -> Option<()> {
    let mut ntlm = Ntlm::new();
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            client.read_line(&mut head).await.ok().filter(|read| *read > 0)?;
        }
        assert!(
            head.starts_with("RDG_OUT_DATA /remoteDesktopGateway/") && head.contains("RDG-Connection-Id: {"),
            "{head}"
        );
        let header = |name: &str| {
            head.lines()
                .find_map(|line| {
                    line.split_at_checked(name.len()).filter(|(start, _)| start.eq_ignore_ascii_case(name))
                })
                .map(|(_, value)| value)
        };
        let token = header(&format!("Authorization: {scheme} ")).map(|token| BASE64.decode(token).unwrap());
        let (challenge, is_right) = match token {
            None => (String::new(), None),
            Some(token) if scheme == "Basic" => {
                (String::new(), Some(token == format!("{}:{}", Gateway::USERNAME, Gateway::PASSWORD).as_bytes()))
            }
            Some(token) => answer_ntlm(&mut ntlm, token),
        };
        log.lock().unwrap().extend(is_right.map(|is_right| if is_right { "accepted" } else { "refused" }.to_owned()));
        let response = match is_right {
            Some(true) => format!(
                "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: {}\r\n\r\n",
                derive_accept_key(header("Sec-WebSocket-Key: ").unwrap().as_bytes())
            ),
            Some(false) if scheme == "Basic" && head.contains(&BASE64.encode(Gateway::RESTRICTED)) => {
                "HTTP/1.1 401 User Account Restricted\r\nContent-Length: 0\r\n\r\n".to_owned()
            }
            _ => format!(
                "HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: {scheme}{challenge}\r\nContent-Length: 6\r\n\r\ndenied"
            ),
        };
        client.write_all(response.as_bytes()).await.and(client.flush().await).ok()?;
        if is_right == Some(true) {
            return Some(());
        }
    }
}

/// A challenge, or whether the proof was right.
fn answer_ntlm(ntlm: &mut Ntlm, token: Vec<u8>) -> (String, Option<bool>) {
    let identity = AuthIdentity {
        username: Username::parse(Gateway::USERNAME).unwrap(),
        password: Gateway::PASSWORD.to_owned().into(),
    };
    let acquire =
        ntlm.acquire_credentials_handle().with_credential_use(CredentialUse::Inbound).with_auth_data(&identity);
    let mut credentials = acquire.execute(ntlm).unwrap().credentials_handle;
    let is_proof = token[8] == 3;
    let mut input = [SecurityBuffer::new(token, BufferType::Token)];
    let mut output = [SecurityBuffer::new(Vec::new(), BufferType::Token)];
    let step = (ntlm.accept_security_context().with_credentials_handle(&mut credentials))
        .with_context_requirements(ServerRequestFlags::ALLOCATE_MEMORY)
        .with_target_data_representation(DataRepresentation::Native)
        .with_input(&mut input)
        .with_output(&mut output);
    let is_read = ntlm.accept_security_context_impl(step).unwrap().resolve_to_result().is_ok();
    if !is_proof {
        return (format!(" {}", BASE64.encode(&output[0].buffer)), None);
    }
    ntlm.custom_set_auth_identity(identity).unwrap();
    (String::new(), Some(is_read && ntlm.complete_auth_token(&mut output).is_ok()))
}

fn packet(kind: u32, body: &[u8]) -> Vec<u8> {
    [&kind.to_le_bytes(), &(8 + body.len() as u32).to_le_bytes(), body].concat()
}

async fn relay(mut client: WebSocketStream<Client>, script: GatewayScript, log: &Mutex<Vec<String>>) -> Option<()> {
    let mut packets = BytesMut::new();
    let mut host = None::<TcpStream>;
    let mut from_host = vec![0; 8192];
    loop {
        tokio::select! {
            message = client.next() => packets.extend(message?.ok()?.into_data()),
            read = async { host.as_mut().unwrap().read(&mut from_host).await }, if host.is_some() => {
                let length = read.ok().filter(|length| *length > 0)?;
                client.send(Message::binary(packet(0xa, &[&(length as u16).to_le_bytes(), &from_host[..length]].concat()))).await.ok()?;
            }
        }
        while let Some(length) =
            packets.get(4..8).map(|mut length| length.get_u32_le() as usize).filter(|length| *length <= packets.len())
        {
            let request = packets.split_to(length);
            let response = match (request[0], &request[8..]) {
                (0x1, [1, 0, 0, 0, 0, 0]) => packet(0x2, &[0, 0, 0, 0, 1, 0, 0, 0, 0, 0]),
                (0x4, [_, 0, 0, 0, 0, 0, 0, 0]) => packet(0x5, &[5, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
                (0x6, [0, 0, length, 0, name @ ..]) if usize::from(*length) == name.len() => packet(0x7, &[0; 8]),
                (0x8, [1, 0, low, high, 3, 0, _, 0, name @ .., 0, 0]) => {
                    let port = u16::from_le_bytes([*low, *high]);
                    log.lock().unwrap().push(format!(
                        "{}:{port}",
                        name.iter().step_by(2).map(|byte| char::from(*byte)).collect::<String>()
                    ));
                    if script.channel_status == 0 {
                        host = TcpStream::connect(("127.0.0.1", port)).await.ok();
                    }
                    packet(0x9, &[script.channel_status.to_le_bytes(), [0; 4]].concat())
                }
                (0xa, [_, _, data @ ..]) => {
                    host.as_mut().unwrap().write_all(data).await.ok()?;
                    continue;
                }
                (0xd | 0x10, _) => continue,
                other => panic!("an unexpected packet: {other:?}"),
            };
            client.send(Message::binary(response)).await.ok()?;
        }
    }
}
