//! A server that sends too much, too large or too little. Only its own session may suffer.

use rdp_automation::{DisconnectReason, ErrorCode, EventKind, Graphics, Session};
use rdp_tests::noise;
use rdp_tests::scripted::{Listener, Nla, PASSWORD, Peer};

use crate::outcomes::{assert_refused, begin, seconds};

fn halves(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// A server with a session that has to outlive whatever is done to the others.
struct Arena {
    server: Listener,
    bystander: (Session, Peer),
}

impl Arena {
    async fn new() -> Self {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let mut bystander = server.connected(server.options()).await;
        bystander.1.receive_releases().await;
        Self { bystander, server }
    }

    async fn victim(&self) -> (Session, Peer) {
        self.server.connected(self.server.options().graphics(Graphics::Compact)).await
    }

    /// Gives why the session ended, if it did not go on to show a new picture.
    async fn outcome(&mut self, (session, mut peer): (Session, Peer)) -> Option<String> {
        peer.paint(99).await;
        while let Ok(frame) = session.frame()
            && frame.pixels()[frame.pixels().len() - 4..] != Peer::colour(99, 199, 199)
        {
            let waited = session.wait_for_change().since(frame.seq()).timeout(seconds(30.0)).await;
            assert!(
                waited.err().is_none_or(|error| error.code() == ErrorCode::NotConnected),
                "it neither went on nor ended"
            );
        }
        self.bystander.1.answering(self.bystander.0.mouse().click(1, 1)).await.unwrap();
        assert_eq!(self.bystander.1.receive_input(3).await.len(), 3);
        session
            .info()
            .disconnect
            .inspect(|ending| assert_eq!(ending.reason, DisconnectReason::ProtocolError))
            .map(|ending| ending.message)
    }

    async fn assert_ends(&mut self, victim: (Session, Peer), words: &str) {
        let outcome = self.outcome(victim).await;
        assert!(outcome.as_ref().is_some_and(|message| message.contains(words)), "{words}: {outcome:?}");
    }
}

/// A one-bit pointer of this side, for a slot of the cache.
fn pointer(slot: u16, side: u16) -> Vec<u8> {
    let mask_bytes = side.div_ceil(16) * 2 * side;
    [halves(&[1, slot, 0, 0, side, side, mask_bytes, mask_bytes]), vec![0; 2 * usize::from(mask_bytes)]].concat()
}

async fn open_pipeline(peer: &mut Peer, id: u8) {
    peer.send_to("drdynvc", &[&[0x10, id][..], b"Microsoft::Windows::RDS::Graphics\0"].concat()).await;
}

tests! {
    async fn rectangles_off_the_screen_or_larger_than_their_data_paint_nothing() {
        let mut arena = Arena::new().await;
        for [left, top, right, bottom, width, height] in [[190, 190, 260, 260, 71, 71], [60_000, 60_000, 60_001, 60_001, 2, 2], [0, 0, 65_535, 65_535, 65_535, 65_535], [9, 9, 0, 0, 4, 4], [0, 0, 99, 99, 100, 100]] {
            for (depth, is_compressed) in [(24, 0), (16, 0x401), (32, 0x401)] {
                let (session, mut peer) = arena.victim().await;
                peer.send_update(1, &[halves(&[1, 1, left, top, right, bottom, width, height, depth, is_compressed, 16]), vec![0xf0; 16]].concat()).await;
                arena.outcome((session, peer)).await;
            }
        }
        let (session, mut peer) = arena.victim().await;
        peer.deactivate().await;
        peer.reactivate(30_000, 30_000).await;
        session.wait_for_event().kind(EventKind::Disconnected).since(0).await.unwrap();
        assert_refused(session.frame(), ErrorCode::NotConnected, "30000x30000");
    }

    async fn a_panic_inside_the_decoder_ends_only_that_session() {
        let mut arena = Arena::new().await;
        let mut victim = arena.victim().await;
        // Surface bits whose rectangle ends at 0, from which IronRDP subtracts 1.
        victim.1.send_update(4, &halves(&[1, 0, 0, 0, 0, 32, 0, 0, 0, 0, 0])).await;
        arena.assert_ends(victim, "panicked").await;
    }

    async fn what_would_pile_up_for_ever_ends_the_session() {
        let mut arena = Arena::new().await;
        let mut victim = arena.victim().await;
        for fragment in 0..3000 {
            victim.1.send_update(if fragment == 0 { 0x21 } else { 0x31 }, &[0; 100]).await;
        }
        arena.assert_ends(victim, "too many fragments").await;

        for (slots, side, words) in [(1000, 32, "more pointers"), (1, 400, "oversized pointer")] {
            let mut victim = arena.victim().await;
            for slot in 0..slots {
                let update = pointer(slot, side);
                let (first, last) = update.split_at(update.len() / 2);
                victim.1.send_update(0x2b, first).await;
                victim.1.send_update(0x1b, last).await;
            }
            arena.assert_ends(victim, words).await;
        }

        let mut victim = arena.victim().await;
        for chunk in 0..1000 {
            victim.1.send_chunk("drdynvc", u32::MAX, u32::from(chunk == 0), &[0x30; 1600]).await;
        }
        arena.assert_ends(victim, "endless").await;
    }

    async fn the_graphics_pipeline_cannot_ask_for_gigabytes() {
        let mut arena = Arena::new().await;
        let huge_surface = [&[0x30, 7, 0xe0, 4][..], &halves(&[9, 0, 15, 0, 1, 32_000, 32_000]), &[0x20]].concat();
        for (channels, message, words) in [(1, &huge_surface[..], "oversized"), (1, &[0x28, 7, 255, 255, 255, 255, 0], "oversized dynamic"), (50, &[0x40, 7], "one graphics channel after another")] {
            let mut victim = arena.victim().await;
            victim.1.send_to("drdynvc", &halves(&[0x50, 2, 0, 0, 0, 0])).await;
            for id in 7..7 + channels {
                open_pipeline(&mut victim.1, id).await;
            }
            victim.1.send_to("drdynvc", message).await;
            match arena.outcome(victim).await {
                Some(why) => assert!(why.contains(words), "{why}"),
                None => assert_eq!(channels, 50, "only surplus channels may merely be refused"),
            }
        }
    }

    async fn huge_lengths_and_floods_cost_only_their_own_request() {
        let mut arena = Arena::new().await;
        let (session, mut peer) = arena.victim().await;
        peer.send_to("cliprdr", &halves(&[1, 0, 0, 0])).await;
        peer.send_to("cliprdr", &[halves(&[2, 0, 36, 0, 13, 0]), vec![0; 32]].concat()).await;
        let reading = begin(session.clipboard().get().since(0));
        while peer.receive_from("cliprdr").await[0] != 4 {}
        peer.send_chunk("cliprdr", u32::MAX, 3, &halves(&[5, 1, 0xfff7, 0xffff])).await;
        assert_eq!(reading.await.unwrap().unwrap_err().code(), ErrorCode::LimitExceeded);
        for _ in 0..20_000 {
            peer.send_chunk("rdpdr", 1 << 30, 3, b"rDxx").await;
            peer.send_chunk("rdpsnd", u32::MAX, 0, &[0; 1600]).await;
            peer.send_data(34, &[0; 8]).await;
        }
        assert_eq!(arena.outcome((session, peer)).await, None);
    }

    async fn messages_that_are_cut_short_or_scrambled_never_hang_a_session() {
        let mut arena = Arena::new().await;
        let noise = noise(24 * 60);
        for (round, bytes) in noise.chunks(60).enumerate() {
            let mut victim = arena.victim().await;
            let body = &bytes[..usize::from(bytes[0]) % 60];
            match round % 6 {
                0 => victim.1.send_update(bytes[1] % 13, body).await,
                1 => victim.1.send_data([2, 27, 38][round / 6 % 3], body).await,
                2 => victim.1.send_to("cliprdr", &[&[bytes[1] % 12, 0], body].concat()).await,
                3 => victim.1.send_to("rdpdr", &[b"rDRI", body].concat()).await,
                4 => victim.1.send_to("drdynvc", &bytes[1..8]).await,
                _ => victim.1.send_chunk("cliprdr", 5, 3, body).await,
            }
            arena.outcome(victim).await;
        }
    }
}

/// Reserving memory counts against this cap even if it is never touched.
#[test]
#[cfg(target_os = "linux")]
fn all_of_it_fits_under_a_memory_cap() {
    let mut capped = std::process::Command::new("prlimit");
    capped.arg(format!("--data={}", 512 << 20)).arg(std::env::current_exe().unwrap());
    let printed =
        rdp_tests::succeed(capped.args(["scripted::misbehaving::", "--skip", "memory_cap", "--test-threads=1"]));
    assert!(printed.contains("6 passed"), "{printed}");
}
