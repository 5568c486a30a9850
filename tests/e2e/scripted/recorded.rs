//! Replays of what real Windows servers sent. The times are those of the recordings' own description.

use std::time::{Duration, Instant};

use rdp_automation::{ConnectOptions, Error, ErrorCode, Graphics, ServerKind, Session};
use rdp_tests::scripted::{Listener, Nla, PASSWORD, Recording};
use tokio::task::JoinHandle;

use crate::outcomes::seconds;

const WELCOME: &str = "2022-welcome-screen.bin";
const REFUSED: &str = "2022-refused-after-nla.bin";

/// Plays a recording to the next client, and then holds still. Gives options that lead there.
async fn replaying(recording: Recording) -> (ConnectOptions, JoinHandle<()>) {
    let server = Listener::new(Nla::Accept(PASSWORD)).await;
    let options = server.options().graphics(Graphics::Compact).timeout(seconds(60.0));
    let playing = async move {
        let mut peer = server.accept().await.unwrap().replay(&recording).await;
        while peer.next_input().await.is_some() {}
    };
    (options, tokio::spawn(playing))
}

async fn connected(recording: Recording) -> Session {
    Session::connect(replaying(recording).await.0).await.unwrap_or_else(|error| panic!("{error}"))
}

async fn failure(recording: Recording, timeout: f64) -> Error {
    Session::connect(replaying(recording).await.0.timeout(seconds(timeout))).await.unwrap_err()
}

/// Each recorded desktop has a search box, a window or bright wallpaper near the bottom, and no logon screen has.
fn assert_shows_the_desktop(session: &Session) {
    let info = session.info();
    assert!(info.logon_confirmed && info.server == ServerKind::Windows, "{info:?}");
    let frame = session.frame().unwrap();
    let bottom = frame.rows(rdp_automation::Rect::new(0, frame.height() - 100, frame.width(), 100));
    let bright = bottom.flat_map(|row| row.chunks(4)).filter(|pixel| pixel[2] > 220).count();
    assert!(bright > 8000, "{bright} bright pixels in {frame:?}");
}

tests! {
    async fn connect_returns_on_the_desktop_of_each_logon() {
        for (name, end) in [(WELCOME, 8.0), ("2022-quick-desktop-1.bin", 1.2), ("2022-quick-desktop-2.bin", 1.2), ("2022-logon-and-sign-out.bin", 1.6)] {
            assert_shows_the_desktop(&connected(Recording::load(name).until(end)).await);
        }
    }

    async fn a_slow_profile_is_waited_for_wherever_it_stalls() {
        // Before the notice, on the Welcome screen after it, and on the black screen before the desktop.
        let stalled = async |at| connected(Recording::load(WELCOME).until(8.0).paused(at, seconds(7.0))).await;
        // Here the notice comes before the Welcome screen does.
        let late_welcome = connected(Recording::load("2022-quick-desktop-2.bin").until(1.2).paused(0.29, seconds(7.0)));
        let sessions = tokio::join!(stalled(4.53), stalled(4.9), stalled(5.13), late_welcome);
        <[Session; 4]>::from(sessions).iter().for_each(assert_shows_the_desktop);
    }

    async fn a_profile_that_outlasts_the_deadline_is_an_error_that_quotes_the_screen() {
        let error = failure(Recording::load(WELCOME).until(4.9).faster(4), 6.0).await;
        assert!(error.code() == ErrorCode::Timeout && error.message().contains("Welcome"), "{error}");
    }

    async fn only_the_notice_confirms_a_logon_however_late_it_is() {
        let started = Instant::now();
        let session = connected(Recording::load("2022-quick-desktop-1.bin").until(1.2).with_notice_at(4.0)).await;
        assert!(started.elapsed() >= seconds(4.0));
        assert_shows_the_desktop(&session);
    }

    async fn a_refusal_after_nla_is_no_logon_and_is_quoted() {
        // The dialog waits, or is dismissed.
        for recording in [Recording::load(REFUSED).until(0.9), Recording::load(REFUSED)] {
            let error = failure(recording, 6.0).await;
            assert_eq!(error.code(), ErrorCode::LogonUnconfirmed, "{error}");
            assert!(error.message().contains("restrictions are preventing this user from signing in"), "{error}");
            assert!(error.details()["screen_text"].is_string() && error.hint().unwrap().contains("accept_login_screen"));
        }
    }

    async fn a_screen_that_waits_can_be_answered_and_the_logon_awaited() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let options = server.options().graphics(Graphics::Compact).accept_login_screen(true);
        let (password_box, logon) = Recording::load(WELCOME).until(8.0).split_at(1.9);
        let serving = tokio::spawn(async move {
            let mut peer = server.accept().await.unwrap().replay(&password_box).await;
            peer.receive_input(3).await;
            peer.play(&logon.0).await;
            while peer.next_input().await.is_some() {}
        });
        let session = Session::connect(options).await.unwrap();
        assert!(!session.info().logon_confirmed);
        let error = session.wait_for_logon().timeout(seconds(2.0)).await.unwrap_err();
        assert!(error.code() == ErrorCode::LogonUnconfirmed && error.message().contains("Other user"), "{error}");

        session.mouse().click(500, 500).await.unwrap();
        assert!(session.wait_for_logon().await.unwrap().logon_confirmed);
        assert_shows_the_desktop(&session);
        session.close().await;
        serving.await.unwrap();
    }

    async fn a_session_lasts_to_the_end_of_each_recording_and_says_why_it_ended() {
        let ending = async |name: &str| {
            let session = connected(Recording::load(name)).await;
            session.wait_for_event().kind(rdp_automation::EventKind::Disconnected).since(0).await.unwrap();
            session.info().disconnect.unwrap().error_info
        };
        let endings = tokio::join!(ending(WELCOME), ending("2022-quick-desktop-1.bin"), ending("2022-quick-desktop-2.bin"), ending("2022-logon-and-sign-out.bin"));
        assert_eq!(endings, (Some(0xb), Some(0xb), Some(0xb), Some(0xc)));
    }

    async fn fragmented_bitmaps_of_16_bits_are_followed_to_their_end() {
        // It has no logon notice, since it was spliced behind another opening.
        let recording = Recording::load("10-bitmaps-16bpp.bin.xz").faster(20);
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let playing = async {
            let mut peer = server.accept().await.unwrap().replay(&recording).await;
            peer.notify_logon().await;
            peer
        };
        let (session, _peer) = tokio::join!(Session::connect(server.options()), playing);
        let session = session.unwrap();
        assert_eq!((session.info().width, session.info().height, session.info().exact_frames), (1920, 1080, false));
        assert!(session.read_lines().await.unwrap().len() > 3);
    }

    async fn blocked_ntlm_asks_for_kerberos() {
        let replies = Recording::load("2022-ntlm-blocked.bin").0.leak();
        let server = Listener::new(Nla::Recorded(replies)).await;
        let error = tokio::join!(Session::connect(server.options()), server.accept()).0.unwrap_err();
        assert_eq!((error.code(), &error.details()["reason"]), (ErrorCode::AuthenticationFailed, &"kerberos_required".into()), "{error}");
    }

    async fn a_farms_redirections_are_followed() {
        for (name, has_cookie) in [("broker-redirect.bin", false), ("broker-redirect-cookie.bin", true)] {
            let server = Listener::new(Nla::Accept(PASSWORD)).await;
            let serving = async {
                let _broker = server.accept().await.unwrap().replay(&Recording::load(name)).await;
                server.serve().await
            };
            let (session, target) = tokio::join!(Session::connect(server.options()), serving);
            assert_eq!((session.unwrap().info().username.as_str(), target.settings().cluster.unwrap().redirected_session_id), (r"RED\tester", if has_cookie { 2 } else { 0x401a_9f3f }));
            assert_eq!(target.client_info().credentials.password == PASSWORD, !has_cookie);
        }
    }

    async fn a_farms_licence_request_is_answered() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let serving = async {
            let mut peer = server.accept().await.unwrap().replay(&Recording::load("licence-request.bin")).await;
            peer.resize_to(1024, 768);
            peer.notify_logon().await;
            peer.paint(1).await;
            peer
        };
        assert!(tokio::join!(Session::connect(server.options()), serving).0.unwrap().info().logon_confirmed);
    }

    async fn bandwidth_is_measured_by_the_bytes_and_the_time_that_passed() {
        const START: u16 = 0x0014;
        const STOP: u16 = 0x0429;
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let opening = Recording::load("10-bitmaps-16bpp.bin.xz").until(0.0);
        let connecting = tokio::spawn(Session::connect(server.options()));
        let mut peer = server.accept().await.unwrap().replay(&opening).await;
        let started = Instant::now();
        peer.send_measurement(START).await;
        // IronRDP sees nothing of this channel.
        peer.send_to("cliprdr", &[0; 100_000]).await;
        peer.send_measurement(0x0001).await;
        peer.receive_measurement().await;
        tokio::time::sleep(Duration::from_millis(300)).await;
        peer.send_measurement(STOP).await;
        let result = peer.receive_measurement().await;
        let [milliseconds, bytes] = [10, 14].map(|at| u32::from_le_bytes(*result[at..].first_chunk().unwrap()));
        assert!((300..=started.elapsed().as_millis() as u32 + 1).contains(&milliseconds), "{milliseconds}");
        assert!((100_000..102_000).contains(&bytes), "{bytes}");
        connecting.abort();
    }

    async fn a_saved_connection_replays_like_the_first_and_holds_no_credentials() {
        let original = Recording::load("2022-quick-desktop-1.bin").until(1.2);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("saved.bin");
        let session = Session::connect(replaying(original.clone()).await.0.record(&path)).await.unwrap();
        let picture = session.wait_until_stable().quiet(seconds(1.5)).await.unwrap();
        session.close().await;

        let saved = Recording::parse(&std::fs::read(&path).unwrap());
        let notices = |recording: &Recording| recording.0.iter().filter(|record| record.is_session_info()).map(|record| record.pdu.clone()).collect::<Vec<_>>();
        let has = |pdu: &[u8], part: &[u8]| pdu.windows(part.len()).any(|window| window == part);
        let ([names, cookie], [saved_names, saved_cookie]) = (&notices(&original)[..], &notices(&saved)[..]) else { panic!("two notices") };
        let user = &rdp_tests::scripted::utf16("Administrator")[..];
        assert!(has(names, user) && !has(saved_names, user) && !has(saved_cookie, &cookie[59..75]));
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&path.metadata().unwrap().permissions()) & 0o777, 0o600);

        let again = connected(saved).await;
        assert_eq!(again.wait_until_stable().quiet(seconds(1.5)).await.unwrap().hash(), picture.hash());
    }

    async fn a_failed_logon_is_saved_too_and_a_redirections_cookie_is_not() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let path = server.scratch.path().join("saved.bin");
        let serving = async {
            let _broker = server.accept().await.unwrap().replay(&Recording::load("broker-redirect-cookie.bin")).await;
            server.accept().await.unwrap().replay(&Recording::load(REFUSED)).await
        };
        let options = server.options().graphics(Graphics::Compact).record(&path);
        assert_eq!(tokio::join!(Session::connect(options), serving).0.unwrap_err().code(), ErrorCode::LogonUnconfirmed);
        let first = std::fs::read(&path).unwrap();
        assert!(!first.windows(4).any(|part| part == [0x90, 0x91, 0x92, 0x93]) && first.windows(120).any(|part| part == [b'x'; 120]));
        let second = Recording::parse(&std::fs::read(path.with_added_extension("2")).unwrap());
        assert!(failure(second, 20.0).await.message().contains("restrictions"));
    }
}
