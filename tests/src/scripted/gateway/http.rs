//! The gateway's HTTP requests, and the two ways in which they come to carry its packets.

use futures_util::{SinkExt as _, StreamExt as _};
use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, DuplexStream};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::authentication::Authenticator;
use super::{Client, Shared, Upgrade, tunnel};

const BUFFER_BYTES: usize = 8192;
const SEED: &[u8; 10] = b"\x02seed\x00\x12\xff\r\n";

/// A request's first line and its headers.
pub(super) struct Head(String);

impl Head {
    async fn read(client: &mut Client) -> Option<Self> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            client.read_line(&mut head).await.ok().filter(|read| *read > 0)?;
        }
        assert!(head.contains("_DATA /remoteDesktopGateway/") && head.contains("RDG-Connection-Id: {"), "{head}");
        Some(Self(head))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.0.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }
}

async fn send(client: &mut Client, bytes: &[u8]) -> Option<()> {
    client.write_all(bytes).await.and(client.flush().await).ok()
}

pub(super) async fn serve(mut client: Client, shared: &Shared) -> Option<()> {
    let upgrade = shared.script.upgrade;
    let mut authenticator = Authenticator::default();
    let head = loop {
        let head = Head::read(&mut client).await?;
        if upgrade == Upgrade::Refused && head.header("Upgrade").is_some() {
            return send(&mut client, b"HTTP/1.1 501 Not Implemented\r\nConnection: close\r\n\r\n").await;
        }
        match authenticator.refusal(&head, shared) {
            Some(refusal) => send(&mut client, refusal.as_bytes()).await?,
            None => break head,
        }
    };
    let id = head.header("RDG-Connection-Id")?.to_owned();
    let is_chunked = upgrade == Upgrade::Refused;
    let (near, far) = tokio::io::duplex(BUFFER_BYTES);
    if let Some(key) = head.header("Sec-WebSocket-Key").filter(|_| upgrade == Upgrade::Accepted) {
        let response = format!(
            "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: {}\r\n\r\n",
            derive_accept_key(key.as_bytes())
        );
        send(&mut client, response.as_bytes()).await?;
        tokio::join!(over_websocket(client, near), tunnel::relay(far, shared)).0
    } else if head.0.starts_with("RDG_OUT_DATA") {
        let coding = if is_chunked { "Transfer-Encoding: chunked\r\n" } else { "" };
        let response = [format!("HTTP/1.1 200 OK\r\n{coding}\r\n").into_bytes(), framed(SEED, is_chunked)].concat();
        send(&mut client, &response).await?;
        shared.waiting.lock().unwrap().insert(id, client);
        Some(())
    } else {
        send(&mut client, b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n").await?;
        assert_eq!(Head::read(&mut client).await?.header("Transfer-Encoding"), Some("chunked"));
        let sending = shared.waiting.lock().unwrap().remove(&id).expect("the connection in the other direction");
        tokio::join!(over_http(client, sending, is_chunked, near), tunnel::relay(far, shared)).0
    }
}

fn framed(data: &[u8], is_chunked: bool) -> Vec<u8> {
    if is_chunked { [format!("{:X}\r\n", data.len()).as_bytes(), data, b"\r\n"].concat() } else { data.to_vec() }
}

async fn over_websocket(client: Client, packets: DuplexStream) -> Option<()> {
    let (mut sending, mut receiving) = WebSocketStream::from_raw_socket(client, Role::Server, None).await.split();
    let (mut from_tunnel, mut to_tunnel) = tokio::io::split(packets);
    let inwards = async {
        loop {
            to_tunnel.write_all(&receiving.next().await?.ok()?.into_data()).await.ok()?;
        }
    };
    let outwards = async {
        loop {
            let mut data = Vec::with_capacity(BUFFER_BYTES);
            from_tunnel.read_buf(&mut data).await.ok().filter(|read| *read > 0)?;
            sending.send(Message::binary(data)).await.ok()?;
        }
    };
    tokio::select! { ended = inwards => ended, ended = outwards => ended }
}

async fn over_http(mut receiving: Client, mut sending: Client, is_chunked: bool, packets: DuplexStream) -> Option<()> {
    let (mut from_tunnel, mut to_tunnel) = tokio::io::split(packets);
    let inwards = async {
        loop {
            let mut size = String::new();
            receiving.read_line(&mut size).await.ok()?;
            let mut chunk = vec![0; usize::from_str_radix(size.trim(), 16).ok()? + 2];
            receiving.read_exact(&mut chunk).await.ok()?;
            to_tunnel.write_all(chunk.strip_suffix(b"\r\n").expect("a line break after each chunk")).await.ok()?;
        }
    };
    let outwards = async {
        loop {
            let mut data = Vec::with_capacity(BUFFER_BYTES);
            from_tunnel.read_buf(&mut data).await.ok().filter(|read| *read > 0)?;
            send(&mut sending, &framed(&data, is_chunked)).await?;
        }
    };
    tokio::select! { ended = inwards => ended, ended = outwards => ended }
}
