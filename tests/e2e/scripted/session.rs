use rdp_automation::{DisconnectReason, ErrorCode, EventKind, Frame, Point, Rect};
use rdp_tests::scripted::{Listener, Nla, Peer};

fn shows(frame: &Frame, seed: u8) -> bool {
    let expected = (0..frame.height()).flat_map(|y| (0..frame.width()).flat_map(move |x| Peer::colour(seed, x, y)));
    frame.pixels().iter().copied().eq(expected)
}

/// A New Pointer Update ([MS-RDPBCGR] 2.2.9.1.1.4.5) of 2x2 pixels, with its hotspot at (1, 1).
fn pointer(bits_per_pixel: u16, colours: &[u8]) -> Vec<u8> {
    let header = [bits_per_pixel, 0, 1, 1, 2, 2, 4, colours.len() as u16];
    [&header.map(u16::to_le_bytes).concat(), colours, &[0; 4]].concat()
}

tests! {
    async fn reactivation_with_an_empty_error_info_goes_on_at_an_odd_width() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut peer) = server.connected(server.options()).await;
        peer.deactivate().await;
        peer.send_data(47, &[0; 4]).await;
        peer.reactivate(301, 203).await;
        assert!(shows(&session.frame().unwrap(), 1), "the old picture stands until the new one is whole");
        peer.paint(2).await;
        session.wait_for_event().kind(EventKind::Resized).since(0).await.unwrap();
        let frame = session.frame().unwrap();
        assert!(frame.bounds() == Rect::new(0, 0, 301, 203) && shows(&frame, 2));
        peer.receive_releases().await;
        peer.answering(session.mouse().click(300, 202)).await.unwrap();
        assert_eq!(peer.receive_input(3).await.len(), 3);
    }

    async fn each_disconnect_reason_is_reported_and_nothing_reconnects() {
        let server = Listener::new(Nla::Off).await;
        for (code, reason, words) in [
            (0x5_u32, DisconnectReason::TakenOver, "another connection"),
            (0xc, DisconnectReason::Logoff, "logged off"),
            (0x1, DisconnectReason::Disconnected, "administrator"),
            (0x3, DisconnectReason::TimeLimit, "idle"),
            (0x102, DisconnectReason::Licensing, "licence"),
            (0x408, DisconnectReason::Broker, "no free desktop"),
            (0xdead, DisconnectReason::ServerError, "0xdead"),
        ] {
            let (session, mut peer) = server.connected(server.options()).await;
            peer.send_data(47, &code.to_le_bytes()).await;
            session.wait_for_event().kind(EventKind::Disconnected).since(0).await.unwrap();
            let error = session.frame().unwrap_err();
            assert!(error.code() == ErrorCode::NotConnected && error.message().contains(words) && error.hint().is_some(), "{error}");
            let ending = session.info().disconnect.unwrap();
            assert_eq!((ending.reason, ending.error_info), (reason, Some(code)));
        }
        assert!(!server.is_called_again().await);
    }

    async fn odd_cursors_beeps_and_input_method_notices_do_not_end_the_session() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut peer) = server.connected(server.options()).await;
        peer.send_update(11, &pointer(8, &[1, 2, 3, 4])).await;
        peer.send_update(11, &pointer(32, &[9; 16])[..20]).await;
        peer.send_data(34, &[0; 8]).await;
        peer.send_data(45, &[0; 10]).await;

        let before = session.frame().unwrap();
        peer.send_update(11, &pointer(32, &[0, 0, 255, 255].repeat(4))).await;
        peer.send_update(8, &[50, 0, 60, 0]).await;
        peer.paint_rows(2, 0..1).await;
        assert_eq!(session.wait_for_change().since(before.seq()).await.unwrap().damage(), [Rect::new(0, 0, 200, 1)]);

        let pointer = session.mouse().pointer().await.unwrap();
        assert_eq!((pointer.position, pointer.shape.unwrap().hotspot), (Some(Point { x: 50, y: 60 }), Point { x: 1, y: 1 }));
        for (is_drawn, expected) in [(true, [255, 0, 0, 255]), (false, Peer::colour(1, 49, 59))] {
            let png = session.screenshot().pointer(is_drawn).await.unwrap().data.unwrap();
            assert_eq!(image::load_from_memory(&png).unwrap().into_rgba8().get_pixel(49, 59).0, expected);
        }
    }

    async fn nonsense_ends_only_that_session() {
        let server = Listener::new(Nla::Off).await;
        let (bystander, _its_peer) = server.connected(server.options()).await;
        let (session, mut peer) = server.connected(server.options()).await;
        peer.send(&[3, 0, 0, 9, 1, 2, 3, 4, 5]).await;
        session.wait_for_event().since(0).await.unwrap();
        assert_eq!(session.info().disconnect.unwrap().reason, DisconnectReason::ProtocolError);
        bystander.mouse().click(1, 1).await.unwrap();
    }
}
