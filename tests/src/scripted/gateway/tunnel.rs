//! The gateway's packets.

use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _, DuplexStream};
use tokio::net::TcpStream;

use super::{Gateway, Shared};
use crate::scripted::utf16;

const DATA: u32 = 0xa;
const TOKEN_REFUSED: u32 = 0x8007_59f8;
const CAPABILITY_MISMATCH: u32 = 0x8007_59e9;

fn packet(kind: u32, body: &[u8]) -> Vec<u8> {
    [&kind.to_le_bytes(), &(8 + body.len() as u32).to_le_bytes(), body].concat()
}

fn with_length(data: &[u8]) -> Vec<u8> {
    [&(data.len() as u16).to_le_bytes(), data].concat()
}

async fn read_packet(client: &mut (impl tokio::io::AsyncRead + Unpin)) -> Option<(u32, Vec<u8>)> {
    let kind = client.read_u32_le().await.ok()?;
    let mut body = vec![0; client.read_u32_le().await.ok()? as usize - 8];
    client.read_exact(&mut body).await.ok()?;
    Some((kind, body))
}

pub(super) async fn relay(mut client: DuplexStream, shared: &Shared) -> Option<()> {
    let (mut from_host, mut to_host) = open_channel(&mut client, shared).await?.into_split();
    let (mut from_client, mut to_client) = tokio::io::split(client);
    let inwards = async {
        loop {
            match read_packet(&mut from_client).await? {
                (DATA, body) => to_host.write_all(&body[2..]).await.ok()?,
                (kind, _) => assert!(matches!(kind, 0xd | 0x10), "an unexpected packet: {kind}"),
            }
        }
    };
    let outwards = async {
        loop {
            let mut data = Vec::with_capacity(8000);
            from_host.read_buf(&mut data).await.ok().filter(|read| *read > 0)?;
            to_client.write_all(&packet(DATA, &with_length(&data))).await.ok()?;
        }
    };
    tokio::select! { ended = inwards => ended, ended = outwards => ended }
}

async fn open_channel(client: &mut DuplexStream, shared: &Shared) -> Option<TcpStream> {
    let script = shared.script;
    let extended_authentication = if script.scheme == "PAA" { 2 } else { 0 };
    loop {
        let (kind, body) = read_packet(client).await?;
        let response = match (kind, &body[..]) {
            (0x1, [1, 0, 0, 0, asked, 0]) if *asked == extended_authentication => {
                vec![0, 0, 0, 0, 1, 0, 0, 0, *asked, 0]
            }
            (0x4, [capabilities, 0, 0, 0, _, 0, 0, 0, cookie @ ..]) => tunnel_response(*capabilities, cookie, shared),
            (0x6, [0, 0, length, 0, name @ ..]) if usize::from(*length) == name.len() => {
                tokio::time::sleep(script.second_factor).await;
                vec![0; 8]
            }
            (0x8, [1, 0, low, high, 3, 0, _, 0, name @ .., 0, 0]) => {
                let port = u16::from_le_bytes([*low, *high]);
                let name = name.iter().step_by(2).map(|byte| char::from(*byte)).collect::<String>();
                shared.log.lock().unwrap().push(format!("{name}:{port}"));
                client.write_all(&packet(0x9, &[script.channel_status.to_le_bytes(), [0; 4]].concat())).await.ok()?;
                if script.channel_status == 0 {
                    return TcpStream::connect(("127.0.0.1", port)).await.ok();
                }
                continue;
            }
            other => panic!("an unexpected packet: {other:?}"),
        };
        client.write_all(&packet(kind + 1, &response)).await.ok()?;
    }
}

/// HTTP_TUNNEL_RESPONSE, with a tunnel id and the capabilities.
fn tunnel_response(capabilities: u8, cookie: &[u8], shared: &Shared) -> Vec<u8> {
    const CONSENT_SIGN: u8 = 0x4;
    let script = shared.script;
    let has_right_token = cookie == with_length(&utf16(Gateway::TOKEN));
    if script.scheme == "PAA" {
        shared.note_attempt(has_right_token);
    }
    let status = match script.consent_message {
        _ if script.scheme == "PAA" && !has_right_token => TOKEN_REFUSED,
        Some(_) if capabilities & CONSENT_SIGN == 0 => CAPABILITY_MISMATCH,
        _ => 0,
    };
    let fields_present = if script.consent_message.is_some() { 0x13 } else { 0x3 };
    let message = script.consent_message.map(|message| with_length(&utf16(message))).unwrap_or_default();
    [&[5, 0][..], &status.to_le_bytes(), &[fields_present, 0, 0, 0], &[7, 0, 0, 0], &[capabilities, 0, 0, 0], &message]
        .concat()
}
