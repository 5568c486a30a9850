use super::*;

/// The verdict's own count of the silence is used, so that a busy machine cannot fail this.
async fn assert_dies(session: &Session, reasons: &[DisconnectReason]) {
    let frame = session.frame().unwrap();
    let waiting = begin(session.wait_for_change().region(rdp_automation::Rect::new(0, 0, 4, 4)).timeout(seconds(30.0)));
    session.wait_for_event().kind(EventKind::Disconnected).since(0).await.unwrap();
    let ending = session.info().disconnect.unwrap();
    assert!(reasons.contains(&ending.reason) && ending.time_unix >= session.info().connected_unix, "{ending:?}");
    assert_eq!(waiting.await.unwrap().unwrap_err().code(), ErrorCode::NotConnected);
    assert_refused(session.screenshot().await, ErrorCode::NotConnected, &ending.message);
    assert_refused(session.mouse().click(1, 1).await, ErrorCode::NotConnected, &ending.message);
    assert_eq!(frame.width(), 1024);
}

on_both_servers! {
    async fn an_idle_session_stays_up_without_input_and_a_stopped_server_is_dead(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect_with(desktop.options().keep_alive(seconds(1.0))).await;
        await_trust(&desktop, &session);
        let seq = session.wait_until_stable().await.unwrap().seq();
        let events = std::fs::read(desktop.home.join("events.jsonl")).unwrap();
        tokio::time::sleep(seconds(4.0)).await;
        assert_eq!((session.frame().unwrap().seq(), std::fs::read(desktop.home.join("events.jsonl")).unwrap()), (seq, events));
        signal_server(&desktop, "STOP");
        assert_dies(&session, &[DisconnectReason::Unresponsive]).await;
        signal_server(&desktop, "KILL");
    }
}

tests! {
    async fn a_black_hole_is_noticed_by_tcp_alone_and_a_half_open_path_by_silence() {
        let desktop = Desktop::start(Server::Xrdp);
        let proxy = Proxy::to(desktop.port).await;
        for (fault, drops_when_silent, reason) in [(Fault::BlackHole, false, DisconnectReason::ConnectionLost), (Fault::HalfOpen, true, DisconnectReason::Unresponsive)] {
            let session = desktop.connect_with(through(&proxy, &desktop).drop_when_silent(drops_when_silent)).await;
            await_trust(&desktop, &session);
            proxy.strike(fault);
            assert_dies(&session, &[reason]).await;
        }
    }

    async fn silence_is_borne_if_the_caller_says_so() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect_with(desktop.options().keep_alive(seconds(1.0)).drop_when_silent(false)).await;
        await_trust(&desktop, &session);
        signal_server(&desktop, "STOP");
        assert_eq!(session.wait_for_event().timeout(seconds(4.0)).await.unwrap_err().code(), ErrorCode::Timeout);
        signal_server(&desktop, "CONT");
        session.mouse().click(700, 200).await.unwrap();
        desktop.expect("button-release", json!({ "x": 700 }));
        assert_refused(Session::connect(desktop.options().keep_alive(seconds(0.2))).await, ErrorCode::InvalidRequest, "keep_alive");
    }
}
