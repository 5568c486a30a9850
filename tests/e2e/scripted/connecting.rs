use std::time::{Duration, Instant};

use ironrdp_pdu::gcc::RedirectionFlags;
use rdp_automation::{ConnectOptions, Error, ErrorCode, Session};
use rdp_tests::scripted::{Identity, Listener, Nla, PASSWORD, Peer, SIZE};
use tokio::io::AsyncWriteExt as _;
use tokio::net::TcpListener;

async fn failure<T>(options: ConnectOptions, server: impl Future<Output = T>) -> (Error, T) {
    let (outcome, served) = tokio::join!(Session::connect(options), server);
    (outcome.unwrap_err(), served)
}

fn options_for(port: u16) -> ConnectOptions {
    ConnectOptions::new("127.0.0.1").port(port).credentials("alice", "secret").timeout(Duration::from_secs(2))
}

tests! {
    async fn a_refused_port_a_silent_one_and_a_web_server_each_have_their_own_error() {
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let options = options_for(socket.local_addr().unwrap().port());
        let started = Instant::now();
        let (silent, _open) = failure(options.clone(), socket.accept()).await;
        assert!(silent.code() == ErrorCode::Timeout && silent.message().contains("to answer an RDP request"), "{silent}");
        assert!(started.elapsed() < Duration::from_secs(8));

        for answer in [&b"HTTP/1.1 400 Bad Request\r\n\r\n"[..], b"SSH-2.0-OpenSSH\r\n", &[3, 0, 0, 8, 9, 9, 9, 9]] {
            let answering = async {
                let mut client = socket.accept().await.unwrap().0;
                client.write_all(answer).await.map(|()| client)
            };
            let (foreign, _) = failure(options.clone(), answering).await;
            assert!(foreign.code() == ErrorCode::ProtocolError && foreign.message().contains("not an RDP server"), "{foreign}");
        }

        drop(socket);
        let refused = Session::connect(options).await.unwrap_err();
        assert!(refused.code() == ErrorCode::ConnectionFailed && refused.message().contains("refused"), "{refused}");
        assert!(refused.is_safe_to_retry() && silent.is_safe_to_retry());
    }

    async fn bad_options_are_refused_before_anything_is_sent() {
        let server = Listener::new(Nla::Off).await;
        for (options, cause) in [
            (server.options().password(""), "password is empty"),
            (server.options().username(None), "user name is needed"),
            (server.options().width(100_000), "200 to 8192"),
            (server.options().keyboard_layout("tlh"), "no keyboard layout"),
            (server.options().fingerprint("abc"), "not a SHA-256"),
            (server.options().load_balance_info("a\r\nCookie: b"), "control character"),
        ] {
            let error = Session::connect(options).await.unwrap_err();
            assert!(error.code() == ErrorCode::InvalidRequest && error.message().contains(cause), "{error}");
        }
        assert!(!server.is_called_again().await);
        let (_, peer) = server.connected(server.options().password("").allow_empty_password(true)).await;
        assert_eq!(peer.client_info().credentials.password, "");
    }

    async fn a_handshake_signed_with_another_key_fails_even_in_insecure_mode() {
        for version in [&rustls::version::TLS12, &rustls::version::TLS13] {
            let mut server = Listener::new(Nla::Off).await;
            server.identity = Identity { key: Identity::default().key, versions: vec![version], ..Identity::default() };
            for options in [server.options(), server.options().certificate_policy(rdp_automation::CertificatePolicy::Insecure)] {
                let (error, arrival) = failure(options, server.accept()).await;
                assert!(error.message().contains("signature") && arrival.is_none(), "{error}");
            }
            assert!(!server.scratch.path().join("known_hosts").exists());
        }
    }

    async fn a_changed_certificate_gets_not_one_byte() {
        let mut server = Listener::new(Nla::Off).await;
        server.connected(server.options()).await;
        server.identity = Identity::default();
        let (error, goes_on) = failure(server.options(), async { server.accept().await.unwrap().goes_on().await }).await;
        assert!(error.code() == ErrorCode::CertificateChanged && !goes_on, "{error}");
    }

    #[cfg(target_os = "linux")]
    async fn a_certificate_that_the_system_trusts_needs_no_first_use() {
        // The system's trust store comes from the environment, so the client runs in a process of its own.
        if let Ok(port) = std::env::var("TRUSTED_PORT") {
            let options = options_for(port.parse().unwrap()).host("localhost").timeout(Duration::from_secs(20));
            let outcome = Session::connect(options.certificate_policy(serde_json::from_str(&std::env::var("POLICY").unwrap()).ok())).await;
            return println!("outcome {:?}", outcome.map(|session| session.info().certificate_trust).map_err(|error| error.code()));
        }
        let mut server = Listener::new(Nla::Off).await;
        for (policy, is_trusted, expected) in [
            ("\"strict\"", true, "Ok(System)"),
            ("\"first_use\"", true, "Ok(System)"),
            ("\"first_use\"", true, "Ok(System)"),
            ("\"first_use\"", false, "Err(CertificateChanged)"),
        ] {
            server.identity = Identity::default();
            let issuer = if is_trusted { server.identity.issuer.clone() } else { Identity::default().issuer };
            std::fs::write(server.scratch.path().join("issuer.pem"), issuer).unwrap();
            let mut child = std::process::Command::new(std::env::current_exe().unwrap());
            child.args(["--nocapture", "a_certificate_that_the_system_trusts"]).current_dir(&server.scratch);
            child.envs([("SSL_CERT_FILE", "issuer.pem"), ("RDP_KNOWN_HOSTS", "known_hosts"), ("POLICY", policy)]);
            child.env("TRUSTED_PORT", server.port.to_string());
            let client = tokio::task::spawn_blocking(move || rdp_tests::succeed(&mut child));
            let _peer = if is_trusted { Some(server.serve().await) } else { server.accept().await.and(None) };
            let printed = client.await.unwrap();
            assert!(printed.contains(&format!("outcome {expected}")), "{printed}");
        }
    }

    async fn each_refusal_by_nla_says_which_and_is_not_tried_again() {
        for (nla, reason) in [
            (Nla::Accept("another password"), "wrong_credentials"),
            (Nla::HangUp, "wrong_credentials"),
            (Nla::Deny, "not_allowed"),
            (Nla::Refuse(0xc000_0234), "account_locked"),
            (Nla::Refuse(0xc000_0193), "account_expired"),
            (Nla::Refuse(0xc000_0072), "account_disabled"),
            (Nla::Refuse(0xc000_0071), "password_expired"),
            (Nla::Refuse(0xc000_006e), "account_restricted"),
            (Nla::Refuse(0xc000_0418), "kerberos_required"),
        ] {
            let server = Listener::new(nla).await;
            let (error, _) = failure(server.options(), server.accept()).await;
            assert_eq!((error.code(), &error.details()["reason"]), (ErrorCode::AuthenticationFailed, &reason.into()), "{error}");
            assert!(!error.is_safe_to_retry() && error.hint().is_some() && !server.is_called_again().await);
        }
    }

    async fn logon_errors_without_nla_fail_and_mere_notices_do_not() {
        let server = Listener::new(Nla::Off).await;
        let notifying = async |kind, data| {
            let mut peer = server.accept().await.unwrap().activate().await;
            peer.paint(1).await;
            peer.notify_logon_error(kind, data).await;
            peer
        };
        for (kind, data, reason) in [(0xc000_006d, 0, "wrong_credentials"), (0xc000_0234, 2, "account_locked"), (0xffff_fffa, 7, "not_allowed")] {
            let (error, _peer) = failure(server.options(), notifying(kind, data)).await;
            assert_eq!((error.code(), &error.details()["reason"]), (ErrorCode::AuthenticationFailed, &reason.into()));
        }
        // "Session continue" carries a session id, and session 0 or 2 reads like "bad password" or "other failure".
        for session_id in [0, 2, 77] {
            let continuing = async {
                let mut peer = notifying(0xffff_fffe, session_id).await;
                peer.notify_logon().await;
                peer
            };
            let (session, _peer) = tokio::join!(Session::connect(server.options()), continuing);
            assert!(session.unwrap().info().logon_confirmed);
        }
    }

    async fn a_legal_banner_is_no_logon_and_can_be_clicked_through() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let showing_banner = async || {
            let mut peer = server.accept().await.unwrap().activate().await;
            peer.paint(7).await;
            peer
        };
        let (error, _peer) = failure(server.options().timeout(Duration::from_secs(4)), showing_banner()).await;
        assert_eq!(error.code(), ErrorCode::LogonUnconfirmed, "{error}");

        let (session, mut peer) = tokio::join!(Session::connect(server.options().accept_login_screen(true)), showing_banner());
        let session = session.unwrap();
        session.mouse().click(10, 20).await.unwrap();
        assert!(peer.receive_input(3).await.len() == 3 && !session.info().logon_confirmed);
        peer.notify_logon().await;
        assert!(session.wait_for_logon().await.unwrap().logon_confirmed);
    }

    async fn a_question_at_the_logon_screen_is_reported() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let asking = async || {
            let mut peer = server.accept().await.unwrap().activate().await;
            peer.notify_logon_error(0xffff_fffb, 3).await;
            peer.paint(7).await;
            peer
        };
        let (error, _peer) = failure(server.options().timeout(Duration::from_secs(4)), asking()).await;
        assert!(error.code() == ErrorCode::LogonUnconfirmed && error.message().contains("disconnect another user"), "{error}");
        let (session, _peer) = tokio::join!(Session::connect(server.options().accept_login_screen(true)), asking());
        assert!(session.unwrap().info().warnings[0].contains("disconnect another user"));
    }

    async fn half_a_picture_is_never_returned() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let stalling = async |resumes: bool| {
            let mut peer = server.accept().await.unwrap().activate().await;
            peer.notify_logon().await;
            peer.paint_rows(1, 0..SIZE / 2).await;
            if resumes {
                tokio::time::sleep(Duration::from_secs(4)).await;
                peer.paint_rows(1, SIZE / 2..SIZE).await;
            }
            peer
        };
        let (error, _peer) = failure(server.options().timeout(Duration::from_secs(4)), stalling(false)).await;
        assert_eq!((error.code(), &error.details()["painted_percent"]), (ErrorCode::Timeout, &50.into()));
        let (session, _peer) = tokio::join!(Session::connect(server.options()), stalling(true));
        assert_eq!(session.unwrap().frame().unwrap().pixels().last_chunk(), Some(&Peer::colour(1, 199, 199)));
    }

    async fn user_names_reach_the_server_split_as_windows_expects() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        for (written, domain, user) in [
            (r"CORP\james", Some("CORP"), "james"),
            (r".\bob", Some("."), "bob"),
            ("ann lee", None, "ann lee"),
            ("jimmy@corp.example", None, "jimmy@corp.example"),
            (r"MicrosoftAccount\me@example.com", Some("MicrosoftAccount"), "me@example.com"),
            (r".\AzureAD\me@example.com", None, r"AzureAD\me@example.com"),
        ] {
            let credentials = server.connected(server.options().username(written)).await.1.client_info().credentials;
            assert_eq!((credentials.domain.as_deref(), credentials.username.as_str()), (domain, user));
        }
    }

    async fn options_reach_the_server() {
        let server = Listener::new(Nla::Off).await;
        let token = "tsv://MS Terminal Services Plugin.1.Farm";
        let options = server.options().scale(150).keyboard_layout("de").admin(true).client_name("robot-7").load_balance_info(token);
        let (session, peer) = server.connected(options.initial_program(r"C:\erp.exe /quiet").working_directory(r"C:\data")).await;
        assert!(session.info().warnings[0].contains("only on a Session Host"));
        let settings = peer.settings();
        let info = peer.client_info();
        assert_eq!(settings.core.optional_data.desktop_scale_factor, Some(150));
        assert_eq!((settings.core.keyboard_layout, settings.core.client_name.as_str()), (0x407, "robot-7"));
        assert!(settings.cluster.unwrap().flags.contains(RedirectionFlags::REDIRECTED_SESSION_FIELD_VALID));
        assert_eq!((info.alternate_shell.as_str(), info.work_dir.as_str()), (r"C:\erp.exe /quiet", r"C:\data"));
        assert_eq!(peer.first_line, format!("{token}\r\n"));
    }

    async fn no_log_line_holds_the_password_or_a_secret() {
        use tracing::instrument::WithSubscriber as _;
        let log = tempfile::NamedTempFile::new().unwrap();
        for nla in [Nla::Off, Nla::Accept(PASSWORD)] {
            let file = std::fs::File::options().append(true).open(&log).unwrap();
            let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(file).finish();
            let server = Listener::new(nla).await;
            let options = server.options().secret("pin", "correct horse pin");
            let client = async {
                tracing::info!(?options);
                let session = Session::connect(options).await.unwrap();
                tracing::info!(?session, typed = ?session.keyboard().type_secret("pin").await, info = ?session.info());
            };
            tokio::join!(client.with_subscriber(subscriber), server.serve());
        }
        let log = std::fs::read_to_string(&log).unwrap().to_lowercase();
        assert!(log.contains("alice"));
        for spelling in ["correct horse", "99, 111, 114, 114", "99, 0, 111, 0, 114, 0, 114", "63006f0072007200", "99, 111, 114"] {
            assert_eq!(log.lines().find(|line| line.contains(spelling)), None);
        }
    }
}
