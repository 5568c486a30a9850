use std::time::Duration;

use rdp_automation::{ConnectOptions, DisconnectReason, ErrorCode, EventKind, Rect, Session};
use rdp_tests::scripted::{Identity, Listener, Nla, PASSWORD, Peer, utf16};

tests! {
    async fn a_token_and_new_credentials_are_followed_from_before_or_after_activation() {
        for is_early in [true, false] {
            let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
            let connecting = tokio::spawn(Session::connect(server.options()));
            let arrival = server.accept().await.unwrap();
            let mut broker = if is_early { arrival.license().await } else { arrival.activate().await };
            let token = b"Cookie: msts=3640205228.15629.0000\r\n".to_vec();
            broker.redirect(&[(0x2, token.clone()), (0x4, utf16("visitor")), (0x8, utf16("FARM")), (0x10, utf16("one-time"))]).await;

            // The load balancer now leads to another machine.
            (server.nla, server.identity) = (Nla::Accept("one-time"), Identity::default());
            let target = server.serve().await;
            assert_eq!(connecting.await.unwrap().unwrap().info().username, r"FARM\visitor");
            assert_eq!((target.first_line.as_bytes(), target.settings().cluster.unwrap().redirected_session_id), (&token[..], 42));
        }
    }

    #[cfg(target_os = "linux")]
    async fn an_address_is_followed_and_its_certificate_judged_afresh() {
        let broker = Listener::new(Nla::Off).await;
        let target = Listener::at(&format!("127.0.0.2:{}", broker.port), Nla::Off).await;
        let redirecting = async || {
            let mut peer = broker.accept().await.unwrap().license().await;
            peer.redirect(&[(0x1, utf16("127.0.0.2"))]).await;
            peer
        };
        let (session, _, peer) = tokio::join!(Session::connect(broker.options()), redirecting(), target.serve());
        assert_eq!((session.unwrap().info().host.as_str(), peer.client_info().credentials.password.as_str()), ("127.0.0.2", PASSWORD));

        let remembered = std::fs::read_to_string(broker.scratch.path().join("known_hosts")).unwrap();
        let brokers_own = remembered.lines().find(|line| line.starts_with("127.0.0.1")).unwrap().split_once(' ').unwrap().1;
        let heard = async { target.accept().await.unwrap().goes_on().await };
        let (outcome, _, heard) = tokio::join!(Session::connect(broker.options().fingerprint(brokers_own)), redirecting(), heard);
        assert!(outcome.unwrap_err().code() == ErrorCode::CertificateChanged && !heard);
    }

    async fn a_running_session_is_handed_over_with_one_time_credentials_and_a_search_goes_on_there() {
        let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
        let (session, mut greeter) = server.connected(server.options()).await;
        // The desktop has stripes, and the greeter has none.
        let striped = |x, y| Peer::colour(if y / 4 % 2 == 0 { 250 } else { 1 }, 96 + x, 96 + y).into();
        let picture = image::RgbaImage::from_fn(24, 24, striped);
        let file = server.scratch.path().join("desktop.png");
        picture.save(&file).unwrap();
        let since = session.info().event_seq;
        let reconnected = tokio::spawn(session.wait_for_event().since(since).kind(EventKind::Reconnected).into_future());
        let searching = tokio::spawn(session.locate_image(file).region(Rect::new(104, 104, 8, 8)).find().timeout(Duration::from_secs(60)).into_future());

        (server.nla, server.identity) = (Nla::OneTime("once"), Identity::default());
        greeter.hand_over(&server.identity, utf16("once")).await;
        let mut desktop = server.accept().await.unwrap().activate().await;
        desktop.notify_logon().await;
        for top in (0..200).step_by(4) {
            desktop.paint_rows(if top % 8 == 0 { 250 } else { 1 }, top..top + 4).await;
        }
        desktop.answering(searching).await.unwrap().unwrap();
        reconnected.await.unwrap().unwrap();
        assert_eq!((desktop.first_line.as_str(), desktop.client_info().credentials.password.as_str()), ("Cookie: msts=7\r\n", ""));
        assert_eq!(session.info().previous_disconnect.unwrap().reason, DisconnectReason::Redirected);

        // A target that refuses is not tried again.
        desktop.hand_over(&server.identity, utf16("stale")).await;
        assert!(server.accept().await.is_none());
        let error = session.wait_until_connected().await.unwrap_err();
        assert!(error.code() == ErrorCode::NotConnected && error.message().contains("refused the credentials"), "{error}");
        assert!(!server.is_called_again().await);
    }

    async fn a_loop_is_an_error() {
        let server = Listener::new(Nla::Off).await;
        let looping = async {
            loop {
                let mut peer = server.accept().await.unwrap().license().await;
                peer.redirect(&[(0x2, b"again".to_vec())]).await;
                peer.remaining_input().await;
            }
        };
        let error = tokio::select! { outcome = Session::connect(server.options()) => outcome.unwrap_err(), () = looping => unreachable!() };
        assert!(error.code() == ErrorCode::ConnectionFailed && error.message().contains("redirected more than"), "{error}");
    }

    async fn a_brokers_rdp_file_is_followed_and_what_it_asks_in_vain_is_reported() {
        let server = Listener::new(Nla::Off).await;
        let text = format!(
            "\u{feff}screen mode id:i:2\r\nfull address:s:127.0.0.1:{}\r\nusername:s:CORP\\jürgen\r\nthis line is broken\r\n\
             desktopwidth:i:1600\r\ndesktopheight:i:900\r\nloadbalanceinfo:s:tsv://MS Terminal Services Plugin.1.Sales\r\n\
             alternate shell:s:C:\\erp.exe\r\nauthentication level:i:0\r\ndrivestoredirect:s:*\r\nredirectprinters:i:0\r\n\
             password 51:b:01000000D08C9DDF\r\nsignscope:s:Full Address,Alternate Shell\r\nsignature:s:AQABAAEAAAB\r\n",
            server.port
        );
        let path = server.scratch.path().join("Sales.rdp");
        std::fs::write(&path, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
        let options = ConnectOptions::from_rdp_file(path).password(PASSWORD).known_hosts(server.options().known_hosts);
        let (session, peer) = server.connected(options).await;

        let settings = peer.settings();
        let info = peer.client_info();
        assert_eq!(peer.first_line, "tsv://MS Terminal Services Plugin.1.Sales\r\n");
        assert_eq!((settings.core.desktop_width, info.credentials.username.as_str(), info.alternate_shell.as_str()), (1600, "jürgen", r"C:\erp.exe"));
        assert!(session.drives().list().await.unwrap().is_empty());
        assert_eq!(session.info().certificate_trust, rdp_automation::CertificateTrust::FirstUse);
        let warnings = session.info().warnings;
        let expected = ["line 4", "authentication level", "drivestoredirect", "password 51", "signature", "signscope", "initial_program"];
        assert!(warnings.len() == 7 && warnings.iter().zip(expected).all(|(warning, words)| warning.contains(words)), "{warnings:?}");
        assert!(!warnings.concat().contains("D08C9DDF"));
    }

    async fn a_server_that_hangs_up_before_painting_gets_a_second_chance_and_then_the_pipeline() {
        use ironrdp_pdu::gcc::ClientEarlyCapabilityFlags as Flags;
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let offers_pipeline = |peer: &Peer| peer.settings().core.optional_data.early_capability_flags.unwrap().contains(Flags::SUPPORT_DYN_VC_GFX_PROTOCOL);
        for hang_ups in [1, 2] {
            let connecting = tokio::spawn(Session::connect(server.options().reconnect(true)));
            for _ in 0..hang_ups {
                assert!(!offers_pipeline(&server.accept().await.unwrap().license().await));
            }
            let peer = server.serve().await;
            let session = connecting.await.unwrap().unwrap();
            assert_eq!(offers_pipeline(&peer), hang_ups == 2);
            drop(peer);
            assert!(!offers_pipeline(&server.serve().await), "a reconnect asks for exact pictures again");
            session.close().await;
        }
    }
}
