//! What Windows does by its specifications and by others' reports, and no recording shows.

use std::time::Instant;

use ironrdp_pdu::input::fast_path::FastPathInputEvent as Event;
use ironrdp_pdu::rdp::capability_sets::{CapabilitySet, CmdFlags, GeneralExtraFlags};
use rdp_automation::{CertificatePolicy, CertificateTrust, ConnectOptions, Drive, ErrorCode, Session, TrustHost};
use rdp_tests::scripted::{Applicant, Identity, Listener, Nla, PASSWORD, Peer, SIZE};

use crate::outcomes::{assert_refused, begin, seconds};

async fn licensed(server: &Listener, options: ConnectOptions, licence: &[u8]) -> (Session, Applicant) {
    let serving = async {
        let (mut peer, applicant) = server.accept().await.unwrap().issue_licence(licence).await;
        peer.notify_logon().await;
        peer.paint(1).await;
        (peer, applicant)
    };
    let (session, (_peer, applicant)) =
        tokio::join!(biased; async { Session::connect(options).await.unwrap() }, serving);
    (session, applicant)
}

async fn refusal(server: &Listener, options: ConnectOptions) -> rdp_automation::Error {
    let (outcome, goes_on) =
        tokio::join!(Session::connect(options), async { server.accept().await.unwrap().goes_on().await });
    let error = outcome.unwrap_err();
    assert!(error.code() == ErrorCode::CertificateChanged && !goes_on, "{error}");
    error
}

async fn mark_frame(peer: &mut Peer, is_end: bool) {
    const SURFACE_COMMANDS: u8 = 4;
    peer.send_update(SURFACE_COMMANDS, &[4, 0, is_end.into(), 0, 9, 0, 0, 0]).await;
}

tests! {
    async fn a_licence_is_kept_and_shown_again_by_the_same_device() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let robot = |id: &str| server.options().device_id(id);
        let first = licensed(&server, robot("robot-1"), b"temporary").await.1;
        let second = licensed(&server, robot("robot-1"), b"permanent").await.1;
        let other = licensed(&server, robot("robot-2"), b"another").await.1;
        let third = licensed(&server, robot("robot-1"), b"permanent").await.1;
        let shown = [&first, &second, &other, &third].map(|applicant| applicant.licence.as_deref());
        assert_eq!(shown, [None, Some(&b"temporary"[..]), None, Some(b"permanent")]);
        assert!(first.device == third.device && first.device != other.device);

        let nowhere = server.scratch.path().join("known_hosts/below");
        let (session, _) = licensed(&server, server.options().licences(nowhere), b"lost").await;
        assert!(session.info().warnings[0].contains("licence"));
    }

    async fn the_time_zone_is_the_one_that_is_named() {
        let server = Listener::new(Nla::Off).await;
        let (_, peer) = server.connected(server.options().time_zone("Asia/Tokyo")).await;
        let zone = peer.client_info().extra_info.optional_data.timezone().cloned().unwrap();
        assert_eq!((zone.bias, zone.standard_name.as_str()), (-540, "Asia/Tokyo"));
        assert_refused(Session::connect(server.options().time_zone("Mars/Olympus")).await, ErrorCode::InvalidRequest, "Mars/Olympus");
    }

    #[cfg(target_os = "linux")]
    async fn by_default_it_is_the_callers() {
        let server = Listener::new(Nla::Off).await;
        let mut ctl = rdp_tests::Ctl::default();
        ctl.set("TZ", "America/Phoenix");
        ctl.set("RDP_PASSWORD", PASSWORD);
        let line = format!("connect 127.0.0.1:{} -u alice", server.port);
        let connecting = tokio::task::spawn_blocking(move || (ctl.data(&line), ctl));
        let peer = server.serve().await;
        assert_eq!(peer.client_info().extra_info.optional_data.timezone().unwrap().bias, 420);
        connecting.await.unwrap();
    }

    async fn a_changed_certificate_is_refused_with_the_date_of_its_renewal_and_accepted_by_one_call() {
        for (days_left, is_due, words) in [(150, false, "no renewal was due"), (10, true, "expires on"), (-100, true, "expired on")] {
            let mut server = Listener::new(Nla::Off).await;
            server.identity = Identity::expiring_in(days_left);
            server.connected(server.options()).await;
            server.identity = Identity::expiring_in(180);
            let error = refusal(&server, server.options()).await;
            assert!(error.message().contains(words) && error.details()["renewal_due"] == is_due, "{error}");

            let fingerprint = error.details()["fingerprint"].as_str().unwrap();
            let host = format!("127.0.0.1:{}", server.port);
            assert!(error.hint().unwrap().contains(&format!("rdpctl hosts trust {host} {fingerprint}")));
            let trusting = TrustHost::default().host(host).fingerprint(fingerprint).known_hosts(server.options().known_hosts);
            assert_eq!(trusting.run().await.unwrap().fingerprints, [fingerprint]);
            assert_eq!(server.connected(server.options()).await.0.info().certificate_trust, CertificateTrust::Remembered);
        }
    }

    async fn a_policy_accepts_a_renewal_only_near_the_old_ones_expiry() {
        for (days_left, new_days, is_accepted) in [(10, 180, true), (-10, 180, true), (150, 180, false), (-100, 180, false), (10, 5, false)] {
            let mut server = Listener::new(Nla::Off).await;
            let options = server.options().certificate_policy(CertificatePolicy::AcceptRenewal);
            server.identity = Identity::expiring_in(days_left);
            server.connected(options.clone()).await;
            let old = std::mem::replace(&mut server.identity, Identity::expiring_in(new_days));
            if is_accepted {
                assert_eq!(server.connected(options.clone()).await.0.info().certificate_trust, CertificateTrust::Renewal);
                server.identity = old;
            }
            refusal(&server, options).await;
        }
    }

    async fn unicode_is_paced_unless_the_delay_is_zero() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut peer) = server.connected(server.options()).await;
        peer.receive_releases().await;
        let started = Instant::now();
        peer.answering(session.keyboard().type_text("abcdef")).await.unwrap();
        assert!(started.elapsed() >= seconds(0.5));

        let long = "x".repeat(1000);
        assert_refused(session.keyboard().type_text(&long).timeout(seconds(20.0)).await, ErrorCode::InvalidRequest, "delay of 0");
        peer.answering(session.keyboard().type_text(&long).delay(seconds(0.0)).timeout(seconds(20.0))).await.unwrap();
        // The default timeout makes room for the default pauses.
        let typing = begin(session.keyboard().type_text("y".repeat(1000)));
        while !matches!(peer.next_input().await.unwrap(), Event::UnicodeKeyboardEvent(_, 0x79)) {}
        typing.abort();
    }

    async fn the_client_asks_for_a_reconnect_cookie_and_frame_markers_also_after_a_reactivation() {
        let server = Listener::new(Nla::Off).await;
        let (_session, mut peer) = server.connected(server.options()).await;
        for _ in 0..2 {
            let is_wanted = |set: &&CapabilitySet| match set {
                CapabilitySet::General(general) => general.extra_flags.contains(GeneralExtraFlags::AUTORECONNECT_SUPPORTED),
                CapabilitySet::SurfaceCommands(commands) => commands.flags == CmdFlags::FRAME_MARKER,
                _ => false,
            };
            assert_eq!(peer.capabilities().iter().filter(is_wanted).count(), 2);
            peer.deactivate().await;
            peer.reactivate(SIZE, SIZE).await;
        }
    }

    async fn a_marked_frame_is_published_whole_and_one_that_never_ends_does_not_freeze_the_screen() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut peer) = server.connected(server.options()).await;
        let before = session.frame().unwrap().seq();
        mark_frame(&mut peer, false).await;
        for top in (0..SIZE).step_by(50) {
            peer.paint_rows(2, top..top + 50).await;
            tokio::time::sleep(seconds(0.1)).await;
        }
        mark_frame(&mut peer, true).await;
        mark_frame(&mut peer, false).await;
        peer.paint_rows(3, 0..50).await;
        let whole = session.wait_for_change().since(before).await.unwrap();
        assert_eq!((whole.seq(), whole.pixels()[2], whole.pixels().last_chunk()), (before + 1, 2, Some(&Peer::colour(2, 199, 199))));
        assert_eq!(session.wait_for_change().since(whole.seq()).await.unwrap().pixels()[2], 3);
    }

    async fn drives_are_announced_only_after_the_capabilities_even_if_the_logon_comes_first() {
        let server = Listener::new(Nla::Off).await;
        let (_session, mut peer) = server.connected(server.options().drive(Drive::new(server.scratch.path(), "data"))).await;
        for message in [&b"rDnI\x01\0\x0d\0\x07\0\0\0"[..], b"rDLU", b"rDPS\0\0\0\0", b"rDCC\x01\0\x0d\0\x07\0\0\0"] {
            peer.send_to("rdpdr", message).await;
        }
        for expected in [b"rDCC", b"rDNC", b"rDPC", b"rDAD"] {
            assert!(peer.receive_from("rdpdr").await.starts_with(expected));
        }
    }

    async fn the_clipboard_gets_its_time_from_the_logon_and_not_from_the_connection() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let showing_banner = async {
            let mut peer = server.accept().await.unwrap().activate().await;
            peer.paint(7).await;
            peer
        };
        let (session, mut peer) = tokio::join!(Session::connect(server.options().accept_login_screen(true)), showing_banner);
        let session = session.unwrap();
        let asking = begin(session.clipboard().status().timeout(seconds(60.0)));
        tokio::time::sleep(seconds(15.0)).await;
        const MONITOR_READY: [u8; 8] = [1, 0, 0, 0, 0, 0, 0, 0];
        peer.send_to("cliprdr", &MONITOR_READY).await;
        peer.receive_from("cliprdr").await;
        peer.send_to("cliprdr", &[3, 0, 1, 0, 0, 0, 0, 0]).await;
        asking.await.unwrap().unwrap();
        assert!(!session.info().logon_confirmed, "the greeting confirms no logon on Windows");
    }
}
