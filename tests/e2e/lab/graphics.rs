use rdp_automation::{DisconnectReason, ErrorCode, EventKind, Graphics};
use rdp_tests::{Desktop, Server};

tests! {
    async fn three_resizes_in_a_row_keep_size_and_pixels_right() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect_with(desktop.options().compression(true)).await;
        for (width, height) in [(1280, 800), (802, 601), (1920, 1080)] {
            let frame = session.resize(width, height).await.unwrap();
            assert_eq!((frame.width(), frame.height()), (width, height));
            desktop.eventually("the picture to equal the screen", || desktop.differing_pixels(&session.frame().unwrap()) == 0);
        }
        assert!(session.info().exact_frames && session.info().event_seq >= 3);
        assert_eq!(session.resize(801, 600).await.unwrap_err().code(), ErrorCode::InvalidRequest);
        session.mouse().move_to(1900, 1000).await.unwrap();
        desktop.eventually("the pointer to move", || desktop.run("xdotool getmouselocation").starts_with("x:1900 y:1000"));
    }

    async fn a_server_that_cannot_resize_says_so() {
        let desktop = Desktop::start(Server::Shadow);
        let session = desktop.connect_with(desktop.options().graphics(Graphics::Compact)).await;
        assert_eq!(session.resize(800, 600).await.unwrap_err().code(), ErrorCode::Unsupported);
    }

    async fn the_pointers_shape_follows_the_desktop_and_is_drawn_only_on_request() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        let mut shapes = Vec::new();
        // Over the pad, then over a text field.
        for x in [800, 300] {
            session.mouse().move_to(x, 300).await.unwrap();
            session.wait_until_stable().await.unwrap();
            let before = shapes.last().cloned();
            let mut polls = 0;
            shapes.push(loop {
                match session.mouse().pointer().await.unwrap().shape.map(|shape| shape.pixels) {
                    Some(pixels) if Some(&pixels) != before.as_ref() => break pixels,
                    _ => polls += 1,
                }
                assert!(polls < 500, "the shape did not change at {x}");
                tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            });
        }
        session.wait_until_stable().await.unwrap();
        let decode = |png: &[u8]| image::load_from_memory(png).unwrap().into_rgba8();
        let plain = session.screenshot().await.unwrap();
        let drawn = session.screenshot().pointer(true).await.unwrap();
        let plain = decode(&plain.data.unwrap());
        let drawn = decode(&drawn.data.unwrap());
        let changed = drawn.enumerate_pixels().filter(|(x, y, pixel)| plain.get_pixel(*x, *y) != *pixel).collect::<Vec<_>>();
        assert!(plain == desktop.screen() && !changed.is_empty());
        assert!(changed.iter().all(|(x, y, _)| x.abs_diff(300) < 32 && y.abs_diff(300) < 32));
    }

    async fn a_takeover_and_a_logoff_end_the_session_for_good() {
        let desktop = Desktop::start(Server::Xrdp);
        let first = desktop.connect().await;
        let second = desktop.connect().await;
        first.wait_for_event().kind(EventKind::Disconnected).since(0).await.unwrap();
        second.mouse().click(90, 105).await.unwrap();
        desktop.run("pkill -u $(id -u) openbox");
        second.wait_for_event().kind(EventKind::Disconnected).since(0).await.unwrap();
        for session in [first, second] {
            let ending = session.info().disconnect.unwrap();
            assert!(!matches!(ending.reason, DisconnectReason::Closed | DisconnectReason::ProtocolError), "{ending:?}");
            assert_eq!(session.frame().unwrap_err().code(), ErrorCode::NotConnected);
        }
    }
}
