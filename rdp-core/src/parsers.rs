//! This crate's own parsers, for property tests and fuzzing. It is no stable interface.

use bytes::BytesMut;

use crate::connect::gateway::{Answer, Packet};
use crate::connect::http::{Chunks, Response};
use crate::connect::{Address, Monitors, tls_probe};
use crate::input::{Layout, LayoutName, parse_chord};
use crate::remote_app::WindowList;
use crate::{ConnectOptions, Point, Rect, Result};

/// The address as it is printed.
pub fn address(text: &str) -> Result<String> {
    Address::parse(text, None, 3389).map(|address| address.to_string())
}

/// The scancodes of a chord on a layout.
pub fn chord(text: &str, layout: &str) -> Result<Vec<u16>> {
    let layout = Layout::load(LayoutName::parse(layout)?, false);
    Ok(parse_chord(text, layout)?.into_iter().map(|key| key.0).collect())
}

/// The options that an `.rdp` file gives, and its warnings.
pub fn rdp_file(path: &std::path::Path) -> Result<(ConnectOptions, Vec<String>)> {
    let mut options = ConnectOptions::default();
    let warnings = crate::connect::apply_rdp_file(path, &mut options)?.warnings;
    Ok((options, warnings))
}

/// A server's messages with their compression flags, as they were before compression, up to the first that is refused.
pub fn decompression(messages: &[(u8, &[u8])]) -> Vec<Vec<u8>> {
    let mut history = crate::driver::History::default();
    messages.iter().map_while(|(flags, data)| history.expand(*flags, data).ok().map(<[u8]>::to_vec)).collect()
}

/// Each monitor's part of the desktop.
pub fn monitors(text: &str) -> Result<Vec<Rect>> {
    Monitors::parse(text).map(|monitors| monitors.0)
}

/// A gateway's packet: its kind, and the status and the consent message of an answer.
pub type GatewayPacket = (u16, Option<(u32, Option<String>)>);

/// The packets in a gateway's HTTP response that arrives in these pieces, up to the first fault.
pub fn gateway_response<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> Vec<GatewayPacket> {
    let mut unread = BytesMut::new();
    let mut body = BytesMut::new();
    let mut chunks = None;
    let mut packets = Vec::new();
    for piece in pieces {
        unread.extend_from_slice(piece);
        if chunks.is_none() {
            match Response::parse(&unread) {
                Ok(Some((length, _))) => drop(unread.split_to(length)),
                Ok(None) => continue,
                Err(_) => break,
            }
        }
        let is_broken = chunks.get_or_insert_with(Chunks::default).decode(&mut unread, &mut body).is_err();
        while let Ok(Some(packet)) = Packet::take(&mut body) {
            packets.push((packet.kind, Answer::of(&packet).map(|answer| (answer.status, answer.consent_message))));
        }
        if is_broken {
            break;
        }
    }
    packets
}

/// The TLS version and the cipher suite that a server has picked.
pub fn server_hello(record: &[u8]) -> Option<(u16, u16)> {
    tls_probe::server_choice(record)
}

/// What a RemoteApp shows of a screen after these updates, each of which begins with its number of orders.
pub fn window_orders<'a>(updates: impl Iterator<Item = &'a [u8]>, screen: Rect) -> Option<Vec<Rect>> {
    let mut windows = WindowList::new(Point { x: 100, y: 0 });
    for update in updates {
        let decoded =
            ironrdp_pdu::window::try_decode_fast_path_windowing_orders(&mut ironrdp_core::ReadCursor::new(update));
        for order in decoded.into_iter().flat_map(|update| update.orders) {
            windows.apply(order).ok()?;
        }
    }
    windows.listed();
    windows.visible_areas(screen)
}
