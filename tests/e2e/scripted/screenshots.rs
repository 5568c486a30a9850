//! A PNG that is put together from bands, as decoders that check every checksum read it.

use rdp_tests::scripted::{Listener, Nla};

tests! {
    async fn each_screenshot_holds_its_frame_through_changes_and_a_resize() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut peer) = server.connected(server.options()).await;
        for (seed, dice) in (2..=200).zip(rdp_tests::noise(400).chunks(2)) {
            let before = session.frame().unwrap().seq();
            let top = u16::from(dice[0] % 200);
            if seed == 100 {
                peer.deactivate().await;
                peer.reactivate(204, 225).await;
            }
            peer.paint_rows(seed, if seed == 100 { 0..225 } else { top..(top + 1 + u16::from(dice[1] % 40)).min(200) }).await;
            session.wait_for_change().since(before).await.unwrap();
            // Some frames are skipped, and some are asked for twice.
            for _ in 0..seed % 3 {
                let screenshot = session.screenshot().await.unwrap();
                let frame = session.frame().unwrap();
                let file = screenshot.data.unwrap();
                let mut decoder = png::Decoder::new(std::io::Cursor::new(&file));
                decoder.ignore_checksums(false);
                let mut reader = decoder.read_info().unwrap();
                let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
                reader.next_frame(&mut pixels).and_then(|_| reader.finish()).unwrap();
                assert!(screenshot.frame_seq != frame.seq() || pixels.chunks(3).eq(frame.pixels().chunks(4).map(|pixel| &pixel[..3])));
            }
        }
        assert_eq!(session.screenshot().await.unwrap().height, 225);
    }
}
