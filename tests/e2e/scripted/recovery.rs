//! Keep-alives and reconnecting, where it takes Windows' behaviour: cookies, reasons, and ignoring a refresh.

use ironrdp_pdu::input::fast_path::{FastPathInputEvent, KeyboardFlags};
use rdp_automation::{ConnectOptions, Delivery, DisconnectReason, ErrorCode, EventKind, ReconnectStop, Session};
use rdp_tests::scripted::{Identity, Listener, Nla, PASSWORD, Peer};

use crate::outcomes::{assert_refused, begin, seconds};

fn persistent(server: &Listener) -> ConnectOptions {
    server.options().reconnect(true).reconnect_delay(seconds(0.1))
}

async fn assert_stops(session: &Session, server: &Listener, expected: ReconnectStop) {
    session.wait_for_event().kind(EventKind::ReconnectStopped).since(0).await.unwrap();
    let status = session.info().reconnect.unwrap();
    assert_eq!((status.armed, status.stopped), (false, Some(expected)), "{status:?}");
    assert_refused(session.wait_until_connected().await, ErrorCode::NotConnected, "stopped reconnecting");
    assert!(!server.is_called_again().await);
}

async fn give_cookie(session: &Session, peer: &mut Peer) {
    let seq = session.frame().unwrap().seq();
    peer.send_reconnect_cookie(77).await;
    peer.paint_rows(2, 0..1).await;
    session.wait_for_change().since(seq).await.unwrap();
}

tests! {
    async fn a_server_that_never_answers_refreshes_is_asked_and_not_given_up() {
        let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
        server.offers_refresh = true;
        let (session, mut peer) = server.connected(server.options().keep_alive(seconds(1.0)).confirm_input(false)).await;
        // It paints where it was asked to, but new pixels: that is a program's doing.
        for seed in 2..6 {
            peer.receive_refresh().await;
            peer.paint(seed).await;
        }
        for _ in 0..4 {
            peer.receive_refresh().await;
        }
        assert!(session.info().connected && !session.info().answers_keep_alive);
        peer.receive_releases().await;
        session.close().await;
        assert_eq!(peer.remaining_input().await, [], "a keep-alive is no input");
    }

    async fn a_reconnect_shows_the_cookie_and_sends_nothing_but_releases() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let (session, mut peer) = server.connected(persistent(&server)).await;
        assert_eq!(peer.client_info().extra_info.optional_data.reconnect_cookie(), None);
        give_cookie(&session, &mut peer).await;
        session.mouse().click(1, 1).await.unwrap();
        session.keyboard().down("shift").await.unwrap();
        let before = session.frame().unwrap();
        drop(peer);
        session.wait_for_event().kind(EventKind::Reconnecting).since(0).await.unwrap();
        assert_refused(session.mouse().click(2, 2).await, ErrorCode::NotConnected, "reconnecting");

        let (back, mut peer) = tokio::join!(session.wait_until_connected().into_future(), server.serve());
        let info = back.unwrap();
        assert_eq!((info.reconnect.unwrap().reconnects, info.previous_disconnect.unwrap().reason), (1, DisconnectReason::ConnectionLost));
        assert_eq!(peer.client_info().extra_info.optional_data.reconnect_cookie().unwrap()[8..12], 77_u32.to_le_bytes());
        assert_eq!(session.wait_for_change().since(before.seq()).await.unwrap().damage(), [before.bounds()]);
        for (since, kind) in (0..).zip([EventKind::Disconnected, EventKind::Reconnecting, EventKind::Reconnected]) {
            assert_eq!(session.wait_for_event().since(since).await.unwrap().kind, kind);
        }
        peer.receive_releases().await;
        session.close().await;
        assert_eq!(peer.remaining_input().await, [FastPathInputEvent::KeyboardEvent(KeyboardFlags::RELEASE, 0x2a)]);
    }

    async fn a_takeover_a_logoff_and_an_administrator_are_final() {
        let server = Listener::new(Nla::Off).await;
        for (code, stop) in [(0x5_u32, ReconnectStop::TakenOver), (0xc, ReconnectStop::Logoff), (0x1, ReconnectStop::EndedByServer)] {
            let (session, mut peer) = server.connected(persistent(&server)).await;
            peer.send_data(47, &code.to_le_bytes()).await;
            assert_stops(&session, &server, stop).await;
        }
    }

    async fn a_refused_password_is_tried_once_and_a_stranger_never_gets_it() {
        type Change = fn(&mut Listener);
        let changes: [(Change, _); 3] = [
            (|server| server.nla = Nla::Accept("changed"), ReconnectStop::AuthenticationFailed),
            (|server| server.identity = Identity::default(), ReconnectStop::CertificateChanged),
            (|server| server.nla = Nla::Off, ReconnectStop::CertificateChanged),
        ];
        for (change, stop) in changes {
            let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
            let (session, peer) = server.connected(persistent(&server)).await;
            change(&mut server);
            drop(peer);
            assert!(server.accept().await.is_none());
            assert_stops(&session, &server, stop).await;
        }
    }

    async fn flapping_is_given_up() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let (session, mut peer) = server.connected(persistent(&server)).await;
        for _ in 0..3 {
            let back = session.wait_for_event().kind(EventKind::Reconnected).since(session.info().event_seq);
            drop(peer);
            peer = server.serve().await;
            back.await.unwrap();
        }
        drop(peer);
        assert_stops(&session, &server, ReconnectStop::Flapping).await;
    }

    async fn closing_or_dropping_a_session_in_an_outage_ends_its_attempts() {
        let server = Listener::new(Nla::Off).await;
        for closes in [true, false] {
            let (session, peer) = server.connected(persistent(&server).reconnect_delay(seconds(0.2))).await;
            drop(peer);
            session.wait_for_event().kind(EventKind::Reconnecting).since(0).await.unwrap();
            if closes {
                let waiting = begin(session.wait_until_connected());
                session.close().await;
                assert_eq!(waiting.await.unwrap().unwrap_err().code(), ErrorCode::NotConnected);
            }
            let _kept = closes.then_some(session);
            assert!(!server.is_called_again().await && !server.is_called_again().await);
        }
    }

    async fn unlocking_is_a_logon_with_the_password_and_without_the_cookie() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut old) = server.connected(server.options()).await;
        give_cookie(&session, &mut old).await;
        old.receive_releases().await;
        let (unlocked, typed, new) = tokio::join!(session.unlock().into_future(), old.remaining_input(), server.serve());
        assert_eq!((unlocked.unwrap().delivery, typed), (Delivery::Delivered, vec![]));
        assert_eq!((&*new.client_info().credentials.password, new.client_info().extra_info.optional_data.reconnect_cookie()), (PASSWORD, None));
        session.mouse().click(1, 1).await.unwrap();
    }
}
