//! With default settings, input succeeds only if it has arrived, and none arrives after its connection has ended.

use rdp_tests::Setup;

use super::*;

on_both_servers! {
    async fn clicks_into_a_dead_link_fail_and_do_not_fire_when_it_returns(server) {
        let desktop = Desktop::start(server);
        let proxy = Proxy::to(desktop.port).await;
        let session = desktop.connect_with(desktop.options().port(proxy.port)).await;
        session.mouse().click(700, 200).await.unwrap();
        proxy.drop_packets(true);
        let click = || session.mouse().click(90, 435).timeout(seconds(0.5));
        assert_fails(click().await, ErrorCode::Timeout, Delivery::Uncertain, "has received the input");
        for _ in 0..4 {
            assert_refused(click().await, ErrorCode::Timeout, "the input from before");
        }
        session.close().await;
        proxy.drop_packets(false);

        // Any bytes that this machine still held would be sent again while the socket lasted.
        assert_eq!(desktop.run(&format!("ss -Htn exclude time-wait dport = {}", proxy.port)), "");
        desktop.connect().await.mouse().click(800, 300).await.unwrap();
        desktop.expect("button-release", json!({ "x": 800 }));
        assert_eq!(desktop.events("clicked"), [] as [Value; 0]);
    }

    async fn a_new_connection_starts_with_nothing_held(server) {
        let desktop = Desktop::start(server);
        let proxy = Proxy::to(desktop.port).await;
        let dying = desktop.connect_with(desktop.options().port(proxy.port)).await;
        dying.keyboard().down("ctrl+altgr+f9").await.unwrap();
        dying.mouse().down().x(700).y(200).await.unwrap();
        desktop.eventually("everything to be down", || desktop.held().len() == 4);
        proxy.strike(Fault::Reset);
        dying.wait_for_event().kind(EventKind::Disconnected).since(0).await.unwrap();

        let session = desktop.connect().await;
        desktop.eventually("everything to be up", || desktop.held().is_empty());
        session.mouse().click(90, 435).await.unwrap();
        desktop.expect("clicked", json!({ "label": "Post" }));
    }

    async fn a_press_straight_after_a_release_is_not_lost_on_a_busy_machine(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        desktop.keep_cores_busy();
        for round in 0..40 {
            session.mouse().down().x(610 + 8 * round).y(120).await.unwrap();
            session.mouse().up().await.unwrap();
            session.mouse().click(610 + 8 * round, 300).await.unwrap();
        }
        desktop.expect("button-release", json!({ "x": 610 + 8 * 39, "y": 300 }));
        let places = (0..40).flat_map(|round| [120, 300].map(|y| json!([610 + 8 * round, y]))).collect::<Vec<_>>();
        for kind in ["button-press", "button-release"] {
            let seen = desktop.events(kind).iter().map(|event| json!([event["x"], event["y"]])).collect::<Vec<_>>();
            assert!(seen == places, "{kind} is missing at {:?}", places.iter().filter(|place| !seen.contains(place)).collect::<Vec<_>>());
        }
    }

    async fn a_double_click_is_whole_on_a_busy_machine(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        desktop.keep_cores_busy();
        let places = (0..200).map(|round| (610 + 8 * (round / 5), 120 + 50 * (round % 5))).collect::<Vec<_>>();
        for &(x, y) in &places {
            session.mouse().click(x, y).count(2).await.unwrap();
        }
        session.mouse().click(700, 400).await.unwrap();
        desktop.expect("button-release", json!({ "x": 700, "y": 400 }));
        let seen = desktop.events("2button-press");
        let has_arrived = |x: i32, y: i32| seen.iter().any(|event| event["x"] == x && event["y"] == y);
        let missing = places.iter().filter(|(x, y)| !has_arrived(*x, *y)).collect::<Vec<_>>();
        assert!(missing.is_empty(), "no double click at {missing:?}");
    }

    async fn input_straight_before_closing_reaches_a_desktop_that_is_stalled(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        session.mouse().click(700, 200).await.unwrap();
        desktop.run("pkill -STOP -u $UID '^X(org|vfb)'; (sleep 5; pkill -CONT -u $UID '^X(org|vfb)') >/dev/null 2>&1 &");
        session.mouse().click(90, 435).await.unwrap();
        session.close().await;
        desktop.expect("clicked", json!({ "label": "Post" }));
    }
}

tests! {
    async fn without_confirm_input_a_click_only_has_to_be_written() {
        let desktop = Desktop::start(Server::Xrdp);
        let proxy = Proxy::to(desktop.port).await;
        let session = desktop.connect_with(desktop.options().port(proxy.port).confirm_input(false)).await;
        proxy.drop_packets(true);
        assert_eq!(session.mouse().click(90, 435).await.unwrap().delivery, Delivery::Delivered);
    }

    async fn typing_into_a_link_that_dies_says_how_much_arrived() {
        let desktop = Desktop::start(Server::Xrdp);
        let proxy = Proxy::to(desktop.port).await;
        let session = desktop.connect_with(desktop.options().port(proxy.port).check_layout(false)).await;
        desktop.order(json!(["focus", "notes"]));
        let text = "0123456789".repeat(20);
        let typing = begin(session.keyboard().type_text(&text).delay(seconds(0.02)));
        desktop.eventually("some of the text", || desktop.events("key_down").len() > 20);
        proxy.strike(Fault::Reset);
        let error = assert_fails(typing.await.unwrap(), ErrorCode::NotConnected, Delivery::Uncertain, "of 200 characters");
        let arrived = error.details()["arrived"].as_u64().unwrap() as usize;
        assert!(arrived > 10, "{error}");
        desktop.eventually("that much", || desktop.events("notes").last().unwrap()["text"].as_str().unwrap().starts_with(&text[..arrived]));
    }

    async fn a_logon_is_confirmed_without_any_channel_and_a_wrong_password_never() {
        for settings in [
            json!({ "channels": { "cliprdr": "false" } }),
            json!({ "xrdp": { "allow_channels": "false", "hidelogwindow": "true" } }),
        ] {
            let desktop = Desktop::start_with(Server::Xrdp, Setup { settings, ..Setup::default() });
            let wrong = Session::connect(desktop.options().password("wrong").timeout(seconds(6.0))).await;
            assert_fails(wrong, ErrorCode::LogonUnconfirmed, Delivery::Uncertain, "no sign of a logon");
            for _ in 0..2 {
                let session = desktop.connect().await;
                assert!(session.info().logon_confirmed);
                assert_eq!(desktop.differing_pixels(&session.wait_until_stable().await.unwrap()), 0);
            }
        }
    }

    async fn a_logon_is_confirmed_while_an_old_connection_lingers() {
        let desktop = Desktop::start(Server::Xrdp);
        let _old = desktop.connect().await;
        signal_server(&desktop, "STOP");
        let session = desktop.connect().await;
        session.mouse().click(90, 435).await.unwrap();
        desktop.expect("clicked", json!({ "label": "Post" }));
    }
}
