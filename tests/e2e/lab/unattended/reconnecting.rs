use rdp_automation::agent::SurvivorOutcome;
use rdp_automation::{Deadline, Drive};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};

use super::*;

fn persistent(options: ConnectOptions) -> ConnectOptions {
    options.reconnect(true).reconnect_delay(seconds(0.1))
}

async fn assert_stops(session: &Session, expected: &[ReconnectStop]) {
    session
        .wait_for_event()
        .kind(EventKind::ReconnectStopped)
        .since(0)
        .await
        .unwrap_or_else(|error| panic!("{error}: {:?}", session.info()));
    let info = session.info();
    assert!(expected.contains(&info.reconnect.as_ref().unwrap().stopped.unwrap()), "{info:?}");
}

on_both_servers! {
    async fn nothing_stays_pressed_and_nothing_is_replayed(server) {
        let desktop = Desktop::start(server);
        let proxy = Proxy::to(desktop.port).await;
        let session = desktop.connect_with(persistent(through(&proxy, &desktop))).await;
        await_trust(&desktop, &session);
        session.keyboard().down("shift").await.unwrap();
        let dragging = begin(session.mouse().drag([(700, 200), (900, 400)]).duration(seconds(20.0)));
        desktop.expect("button-press", json!({ "x": 700 }));
        proxy.refuse(true);
        proxy.strike(Fault::Reset);
        assert_fails(dragging.await.unwrap(), ErrorCode::NotConnected, Delivery::Uncertain, "");
        assert_refused(session.mouse().click(650, 150).await, ErrorCode::NotConnected, "");
        desktop.eventually("two attempts", || session.info().reconnect.is_some_and(|status| status.attempts >= 2 && status.last_error.is_some()));
        proxy.refuse(false);

        session.wait_until_connected().await.unwrap();
        desktop.eventually("everything to be up", || desktop.held().is_empty());
        session.mouse().click(800, 300).await.unwrap();
        desktop.expect("button-release", json!({ "x": 800, "modifiers": [] }));
        assert_eq!(desktop.events("button-press").len(), 2);
        assert_eq!(desktop.differing_pixels(&session.wait_until_stable().await.unwrap()), 0);
    }

    async fn a_changed_certificate_is_final(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect_with(persistent(desktop.options())).await;
        desktop.renew_certificate();
        assert_stops(&session, &[ReconnectStop::CertificateChanged]).await;
    }
}

tests! {
    async fn drives_channels_the_clipboard_and_the_agent_come_back() {
        let remote = Remote::new(Platform::Linux);
        let proxy = Proxy::to(remote.port).await;
        std::fs::write(remote.local("note"), "shared").unwrap();
        let session = remote.connect_with(persistent(through(&proxy, &remote)).drive(Drive::new(remote.scratch.path(), "docs"))).await;
        let mut listener = session.listen("MINE").unwrap();
        remote.preinstall("");
        let before = session.agent().start().launch(false).await.unwrap();
        let (copied, streamed) = (session.clipboard().set("old").await.unwrap(), session.run("sleep 2; echo done").mode(rdp_automation::agent::RunMode::Stream).await.unwrap());
        proxy.strike(Fault::Reset);
        session.wait_for_event().kind(EventKind::Reconnected).since(0).await.unwrap();

        assert_eq!(session.processes().poll(streamed.pid).wait(seconds(20.0)).await.unwrap().stdout, "done\n");
        let after = session.agent().status().await.unwrap();
        assert_eq!((after.instance, after.total_launches, after.survivor_outcome), (before.instance, 0, SurvivorOutcome::Adopted));
        assert!(session.drives().list().await.unwrap()[0].accepted);
        remote.eventually("the drive", || remote.try_pipe("cat thinclient_drives/docs/note", &[]).is_ok_and(|note| note == b"shared"));
        assert!(session.clipboard().set("new").await.unwrap().seq > copied.seq);
        remote.eventually("the clipboard", || remote.try_pipe("xclip -o -selection clipboard", &[]).is_ok_and(|text| text == b"new"));
        remote.run("python3 /opt/lab/channel.py MINE mirror 1 >/dev/null 2>&1 &");
        let mut channel = listener.accept(Deadline::after(seconds(20.0))).await.unwrap();
        channel.write_u8(7).await.unwrap();
        assert_eq!(channel.read_u8().await.unwrap(), 7);
    }

    async fn xrdp_s_takeover_and_logoff_are_final() {
        let desktop = Desktop::start(Server::Xrdp);
        let first = desktop.connect_with(persistent(desktop.options())).await;
        let second = desktop.connect_with(persistent(desktop.options())).await;
        assert_stops(&first, &[ReconnectStop::TakenOver, ReconnectStop::EndedByServer]).await;
        assert_eq!(second.info().reconnect.unwrap().reconnects, 0);
        desktop.run("pkill -u $UID openbox");
        assert_stops(&second, &[ReconnectStop::Logoff, ReconnectStop::EndedByServer]).await;
    }

    async fn a_changed_password_is_tried_once() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect_with(persistent(desktop.options()).timeout(seconds(8.0))).await;
        desktop.run_as_root(&format!("echo {}:changed | flock /run/accounts.lock chpasswd", desktop.username));
        signal_server(&desktop, "KILL");
        assert_stops(&session, &[ReconnectStop::LogonUnconfirmed]).await;
        assert_eq!(session.info().reconnect.unwrap().attempts, 1);
    }

    async fn a_lock_screen_is_an_event_and_unlocking_claims_only_what_the_agent_sees() {
        let (remote, session) = Remote::ready(Platform::Linux).await;
        assert_eq!(session.info().locked, Some(false));
        remote.run("i3lock >/dev/null 2>&1");
        session.wait_for_event().kind(EventKind::Locked).since(0).await.unwrap();
        assert_eq!(session.info().locked, Some(true));
        // Unlike Windows' lock screen, this one knows nothing of RDP logons.
        assert_fails(session.unlock().await, ErrorCode::SecureDesktop, Delivery::Delivered, "still locked");
        remote.run("pkill -u $UID i3lock");
        session.wait_for_event().kind(EventKind::Unlocked).since(0).await.unwrap();
        assert_eq!(session.unlock().await.unwrap().delivery, Delivery::Verified);
    }
}
