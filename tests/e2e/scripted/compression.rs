//! What IronRDP's compressor writes, in each way that a server may frame it.

use ironrdp_bulk::{BulkCompressor, CompressionType};
use rdp_automation::{DisconnectReason, ErrorCode, EventKind, Session};
use rdp_tests::noise;
use rdp_tests::scripted::{Listener, Nla, Peer};

use crate::outcomes::assert_refused;

const SIDE: usize = 200;
const ROWS_AN_UPDATE: usize = 4;

struct Compressor(BulkCompressor);

impl Compressor {
    fn flags_and_data(&mut self, body: &[u8]) -> (u8, Vec<u8>) {
        let (length, flags) = self.0.compress(body).unwrap();
        (flags as u8, if flags & 0x20 == 0 { body } else { self.0.compressed_data(length) }.to_vec())
    }

    fn update(&mut self, header: u8, body: &[u8]) -> Vec<u8> {
        let (flags, data) = self.flags_and_data(body);
        update(header, flags, &data)
    }

    fn share_data(&mut self, kind: u8, body: &[u8]) -> Vec<u8> {
        let (flags, data) = self.flags_and_data(body);
        share_data(kind, flags, &data)
    }
}

fn update(header: u8, flags: u8, data: &[u8]) -> Vec<u8> {
    [&[0x80 | header, flags][..], &(data.len() as u16).to_le_bytes(), data].concat()
}

pub fn fast_path(updates: &[u8]) -> Vec<u8> {
    [&[0][..], &(0x8000 | (updates.len() as u16 + 3)).to_be_bytes(), updates].concat()
}

fn share_data(kind: u8, flags: u8, data: &[u8]) -> Vec<u8> {
    let length = (data.len() as u16 + 18).to_le_bytes();
    [&length[..], &[0x17, 0, 0xea, 3, 0, 0, 0, 0, 0, 1, 0, 0, kind, flags], &length, data].concat()
}

/// Bands of runs, of repeats from near and far, and of noise that does not compress.
fn picture(round: usize) -> Vec<[u8; 3]> {
    let noise = noise(SIDE * SIDE * 3 + round);
    let byte = |at: usize| match (at / (SIDE * 3 * 12) + round) % 5 {
        0 => (at / 700) as u8,
        1 => noise[at + round],
        band => noise[at % [17, 250, 2900][band - 2] + round],
    };
    (0..SIDE * SIDE).map(|pixel| std::array::from_fn(|channel| byte(pixel * 3 + channel))).collect()
}

fn bitmap_updates(picture: &[[u8; 3]]) -> Vec<Vec<u8>> {
    let update = |(index, strip): (usize, &[[u8; 3]])| {
        let top = index * ROWS_AN_UPDATE;
        let header = [1, 1, 0, top, SIDE - 1, top + ROWS_AN_UPDATE - 1, SIDE, ROWS_AN_UPDATE, 24, 0, strip.len() * 3];
        let pixels = strip.chunks(SIDE).rev().flatten().flat_map(|[r, g, b]| [*b, *g, *r]);
        header.into_iter().flat_map(|field| (field as u16).to_le_bytes()).chain(pixels).collect()
    };
    picture.chunks(SIDE * ROWS_AN_UPDATE).enumerate().map(update).collect()
}

pub async fn assert_comes_to_show(session: &Session, picture: &[[u8; 3]]) {
    let mut frame = session.frame().unwrap();
    while !frame.pixels().chunks(4).map(|pixel| &pixel[..3]).eq(picture) {
        session.wait_for_change().since(frame.seq()).await.unwrap();
        frame = session.frame().unwrap();
    }
}

async fn send_pair(peer: &mut Peer, compressor: &mut Compressor, framing: usize, pair: &[Vec<u8>]) {
    match framing {
        0 => peer.send(&fast_path(&pair.iter().flat_map(|body| compressor.update(1, body)).collect::<Vec<_>>())).await,
        1 => peer.send_io(&pair.iter().flat_map(|body| compressor.share_data(2, body)).collect::<Vec<_>>()).await,
        _ => {
            for body in pair {
                // The last fragment is too short to be compressed.
                for (header, piece) in [(0x21, &body[..900]), (0x31, &body[900..2400]), (0x11, &body[2400..])] {
                    peer.send(&fast_path(&compressor.update(header, piece))).await;
                }
            }
        }
    }
}

tests! {
    async fn pictures_arrive_whole_over_both_paths_with_one_history() {
        let server = Listener::new(Nla::Off).await;
        for kind in [CompressionType::Rdp4, CompressionType::Rdp5] {
            let (session, mut peer) = server.connected(server.options()).await;
            let mut compressor = Compressor(BulkCompressor::new(kind));
            for round in 0..12 {
                let picture = picture(round);
                for (index, pair) in bitmap_updates(&picture).chunks(2).enumerate() {
                    send_pair(&mut peer, &mut compressor, (index + round) % 3, pair).await;
                }
                assert_comes_to_show(&session, &picture).await;
            }
            assert!(compressor.0.compression_ratio() > 1.5);
        }
    }

    async fn a_compressed_reason_for_a_disconnect_is_read() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut peer) = server.connected(server.options()).await;
        // A byte below 0x80 is its own literal.
        peer.send_io(&share_data(47, 0x21, &5_u32.to_le_bytes())).await;
        session.wait_for_event().kind(EventKind::Disconnected).since(0).await.unwrap();
        assert_eq!(session.info().disconnect.unwrap().reason, DisconnectReason::TakenOver);
    }

    async fn what_cannot_be_expanded_ends_the_session() {
        let server = Listener::new(Nla::Off).await;
        // One literal, and 49,152 copies of it.
        let long_run = [b'a', 0xf8, 0x3f, 0xff, 0xa0, 0, 0];
        for (is_fast, flags, data, words) in [
            (true, 0x23, &b"abc"[..], "not offered"),
            (false, 0x22, b"abc", "not offered"),
            (true, 0x21, &[0xff; 9], "does not fit its history"),
            (true, 0x20, &[b'a'; 8193], "does not fit its history"),
            (false, 0x21, &long_run, "too long for its message"),
        ] {
            let (session, mut peer) = server.connected(server.options()).await;
            match is_fast {
                true => peer.send(&fast_path(&update(1, flags, data))).await,
                false => peer.send_io(&share_data(2, flags, data)).await,
            }
            session.wait_for_event().kind(EventKind::Disconnected).since(0).await.unwrap();
            assert_refused(session.frame(), ErrorCode::NotConnected, words);
        }
    }
}
