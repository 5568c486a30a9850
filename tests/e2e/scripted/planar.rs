//! Planar bitmaps in each way that a server may frame them, and mixed with what another decoder draws.

use rdp_automation::Session;
use rdp_tests::scripted::{Listener, Nla, Peer, SIZE};

use super::compression::{assert_comes_to_show, fast_path};
use crate::outcomes::{begin, seconds};

const STRIP: u16 = 10;

/// Two tiles of raw planes, each wider than its place, in the colours of `Peer::paint`.
fn strip(seed: u8, top: u16) -> Vec<u8> {
    let tile = |left: u16| {
        let width = SIZE / 2 + 4;
        let mut stream = vec![0x20];
        for plane in 0..3 {
            for y in (top..top + STRIP).rev() {
                let colour =
                    |x: u16| if x < SIZE / 2 { Peer::colour(seed, (left + x).into(), y.into()) } else { [7; 4] };
                stream.extend((0..width).map(|x| colour(x)[plane]));
            }
        }
        stream.push(0);
        let header = [left, top, left + SIZE / 2 - 1, top + STRIP - 1, width, STRIP, 32, 0x401, stream.len() as u16];
        [header.map(u16::to_le_bytes).concat(), stream].concat()
    };
    [vec![1, 0, 2, 0], tile(SIZE / 2), tile(0)].concat()
}

async fn send_in_fragments(peer: &mut Peer, update: &[u8]) {
    for (header, fragment) in [(0x21, &update[..9]), (0x31, &update[9..500]), (0x11, &update[500..])] {
        peer.send_update(header, fragment).await;
    }
}

async fn paint_rows(peer: &mut Peer, seed: u8, rows: std::ops::Range<u16>) {
    for (index, top) in rows.step_by(STRIP.into()).enumerate() {
        let update = strip(seed, top);
        match (index + usize::from(seed)) % 4 {
            0 => peer.send_update(1, &update).await,
            1 => peer.send_data(2, &update).await,
            2 => send_in_fragments(peer, &update).await,
            _ => {
                let hide_pointer = [5, 0, 0];
                let frame_marker = [4, 8, 0, 4, 0, 0, 0, seed, 0, 0, 0];
                let length = (update.len() as u16).to_le_bytes();
                peer.send(&fast_path(&[&frame_marker[..], &[1], &length, &update, &hide_pointer].concat())).await;
            }
        }
    }
}

async fn logged_on(server: &Listener) -> Peer {
    let mut peer = server.accept().await.unwrap().activate().await;
    peer.notify_logon().await;
    peer
}

async fn connected(server: &Listener) -> (Session, Peer) {
    let session = begin(Session::connect(server.options().keep_alive(seconds(0.0))));
    let mut peer = logged_on(server).await;
    paint_rows(&mut peer, 1, 0..SIZE).await;
    (session.await.unwrap().unwrap(), peer)
}

fn picture(seed_of_row: impl Fn(u32) -> u8) -> Vec<[u8; 3]> {
    let side = u32::from(SIZE);
    let colour = |at: u32| Peer::colour(seed_of_row(at / side), at % side, at / side);
    (0..side * side).map(colour).map(|[r, g, b, _]| [r, g, b]).collect()
}

tests! {
    async fn tiles_arrive_whole_however_they_are_framed() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut peer) = connected(&server).await;
        assert_comes_to_show(&session, &picture(|_| 1)).await;
        assert!(!session.mouse().pointer().await.unwrap().visible);
        for seed in 2..6 {
            paint_rows(&mut peer, seed, 0..SIZE).await;
            assert_comes_to_show(&session, &picture(|_| seed)).await;
        }
    }

    async fn another_kind_of_bitmap_paints_over_them_and_under_them() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut peer) = connected(&server).await;
        let pixels = (0..u32::from(SIZE)).flat_map(|x| [2, 50, x as u8]);
        let raw_row = [1, 1, 0, 50, SIZE - 1, 50, SIZE, 1, 24, 0, SIZE * 3].map(u16::to_le_bytes).concat();
        send_in_fragments(&mut peer, &[raw_row, pixels.collect()].concat()).await;
        paint_rows(&mut peer, 3, 100..SIZE).await;
        assert_comes_to_show(&session, &picture(|y| if y == 50 { 2 } else if y < 100 { 1 } else { 3 })).await;
    }

    async fn a_first_picture_of_two_kinds_is_not_shown_before_it_is_whole() {
        let server = Listener::new(Nla::Off).await;
        let session = begin(Session::connect(server.options()));
        let mut peer = logged_on(&server).await;
        paint_rows(&mut peer, 1, 0..100).await;
        peer.paint_rows(2, 100..150).await;
        tokio::time::sleep(seconds(0.6)).await;
        assert!(!session.is_finished());
        paint_rows(&mut peer, 3, 150..SIZE).await;
        assert_comes_to_show(&session.await.unwrap().unwrap(), &picture(|y| [1, 1, 2, 3][y as usize / 50])).await;
    }

    async fn a_garbled_tile_is_asked_for_again_and_its_neighbour_is_kept() {
        let mut server = Listener::new(Nla::Off).await;
        server.offers_refresh = true;
        let (session, mut peer) = connected(&server).await;
        // The one that follows the logon.
        peer.receive_refresh().await;
        let mut update = strip(2, 0);
        // The second tile's planes now claim to be runs.
        let second_stream = 4 + (update.len() - 4) / 2 + 18;
        update[second_stream..].fill(0x30);
        peer.send_update(1, &update).await;
        // A few pixels are asked for as the receipt of input.
        let mut rows = peer.receive_refresh().await;
        while rows.len() <= 8 {
            rows = peer.receive_refresh().await;
        }
        assert_eq!(rows, 0..SIZE);
        let mut expected = picture(|_| 1);
        for row in expected.chunks_mut(SIZE.into()).take(STRIP.into()) {
            row[usize::from(SIZE / 2)..].iter_mut().for_each(|pixel| pixel[2] = 2);
        }
        assert_comes_to_show(&session, &expected).await;
    }
}
