use std::time::{Duration, Instant};

use rdp_automation::{
    AuthenticationProtocol, CertificatePolicy, CertificateTrust, ErrorCode, Graphics, Nla, ServerKind, Session,
};
use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

/// How many logons the server has been asked for, by its own log.
fn attempts_at_xrdp(desktop: &Desktop) -> usize {
    let log = desktop.run_as_root("cat xrdp.log");
    log.lines().filter(|line| line.contains("msg: sesman connect ok")).count()
}

on_both_servers! {
    async fn a_session_describes_its_connection(server) {
        let desktop = Desktop::start(server);
        let info = desktop.connect().await.info();
        let digest = desktop.run("openssl x509 -in cert.pem -outform der | sha256sum");
        assert_eq!(info.fingerprint, format!("sha256:{}", &digest[..64]));
        assert!(info.connected && info.logon_confirmed && info.exact_frames, "{info:?}");
        assert_eq!((info.server, info.authentication), match server {
            Server::Xrdp => (ServerKind::Xrdp, None),
            _ => (ServerKind::Other, Some(AuthenticationProtocol::Ntlm)),
        });
    }

    async fn a_wrong_password_is_never_a_logon(server) {
        let desktop = Desktop::start(server);
        let started = Instant::now();
        let options = desktop.options().password("not the password").timeout(Duration::from_secs(4));
        let error = Session::connect(options).await.unwrap_err();
        assert!(started.elapsed() < Duration::from_secs(10));
        assert!(!error.is_safe_to_retry() && !format!("{error:?}").contains("not the password"));
        match server {
            Server::Xrdp => assert_eq!((error.code(), attempts_at_xrdp(&desktop)), (ErrorCode::LogonUnconfirmed, 1)),
            _ => assert_eq!(error.code(), ErrorCode::AuthenticationFailed, "{error}"),
        }
    }

    async fn a_certificate_is_remembered_and_a_change_refused(server) {
        let desktop = Desktop::start(server);
        let trust = async |options| Session::connect(options).await.map(|session| session.info().certificate_trust);
        let strict = desktop.options().certificate_policy(CertificatePolicy::Strict);
        assert_eq!(trust(strict).await.unwrap_err().code(), ErrorCode::CertificateUntrusted);
        assert_eq!(trust(desktop.options()).await.unwrap(), CertificateTrust::FirstUse);
        assert_eq!(trust(desktop.options()).await.unwrap(), CertificateTrust::Remembered);
        let old = desktop.run("openssl x509 -in cert.pem -noout -fingerprint -sha256");

        desktop.renew_certificate();
        let remembered = std::fs::read(desktop.local("known_hosts")).unwrap();
        for options in [desktop.options(), desktop.options().fingerprint(old)] {
            let error = trust(options).await.unwrap_err();
            assert!(error.code() == ErrorCode::CertificateChanged && error.is_safe_to_retry(), "{error}");
        }
        if server == Server::Xrdp {
            assert_eq!(attempts_at_xrdp(&desktop), 2);
        }
        let new = desktop.run("openssl x509 -in cert.pem -noout -fingerprint -sha256");
        assert_eq!(trust(desktop.options().fingerprint(new)).await.unwrap(), CertificateTrust::Pinned);
        let insecure = desktop.options().certificate_policy(CertificatePolicy::Insecure);
        assert_eq!(trust(insecure).await.unwrap(), CertificateTrust::Insecure);
        assert_eq!(std::fs::read(desktop.local("known_hosts")).unwrap(), remembered);
    }

    async fn the_nla_option_is_never_bent(server) {
        let desktop = Desktop::start(server);
        let nla = if server == Server::Xrdp { Nla::Required } else { Nla::Off };
        let error = Session::connect(desktop.options().nla(nla)).await.unwrap_err();
        assert!(error.code() == ErrorCode::SecurityUnsupported && error.message().contains("NLA"), "{error}");
    }

    async fn a_supplied_stream_carries_the_session(server) {
        let desktop = Desktop::start(server);
        let (near, mut far) = tokio::io::duplex(4096);
        let mut socket = tokio::net::TcpStream::connect(("127.0.0.1", desktop.port)).await.unwrap();
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut far, &mut socket).await });
        // One stream cannot be dialled again, which FreeRDP 3.15's broken bitmaps would call for.
        let graphics = if server == Server::Shadow { Graphics::Compact } else { Graphics::Exact };
        let session = Session::connect_over(desktop.options().graphics(graphics).host("behind.the.tunnel.invalid"), near).await.unwrap();
        desktop.expect("ready", json!({}));
        session.mouse().click(90, 105).await.unwrap();
        desktop.expect("clicked", json!({ "label": "New invoice" }));
    }

    async fn a_dead_server_serves_no_frame_and_takes_no_input(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        let waiting = tokio::spawn(session.wait_for_change().timeout(Duration::from_secs(60)).into_future());
        desktop.renew_certificate();
        assert_eq!(waiting.await.unwrap().unwrap_err().code(), ErrorCode::NotConnected);
        assert_eq!(session.frame().unwrap_err().code(), ErrorCode::NotConnected);
        let error = session.mouse().click(1, 1).await.unwrap_err();
        assert!(error.code() == ErrorCode::NotConnected && error.is_safe_to_retry());
        assert!(!session.info().connected);
    }
}

tests! {
    async fn a_login_screen_can_be_accepted_and_filled_in() {
        let desktop = Desktop::start(Server::Xrdp);
        let anonymous = desktop.options().username(None).password(None).accept_login_screen(true);
        let session = Session::connect(anonymous.secret("password", &desktop.password)).await.unwrap();
        assert!(!session.info().logon_confirmed);
        session.locate("username").find().await.unwrap();
        session.keyboard().type_text(format!("{}\t", desktop.username)).await.unwrap();
        session.keyboard().type_secret("password").await.unwrap();
        session.keyboard().press("enter").await.unwrap();
        session.locate("New invoice").find().timeout(Duration::from_secs(60)).await.unwrap();
        assert!(session.info().logon_confirmed);
    }

    async fn a_server_with_only_rc4_or_tls_1_0_names_the_setting() {
        for (settings, setting) in [
            (json!({ "security_layer": "rdp" }), "security_layer"),
            (json!({ "ssl_protocols": "TLSv1", "tls_ciphers": "DEFAULT:@SECLEVEL=0" }), "ssl_protocols"),
        ] {
            let desktop = Desktop::start_with(Server::Xrdp, Setup { settings: json!({ "xrdp": settings }), ..Setup::default() });
            let error = Session::connect(desktop.options()).await.unwrap_err();
            assert!(error.code() == ErrorCode::SecurityUnsupported && error.hint().unwrap().contains(setting), "{error}");
        }
    }

    async fn tls_1_2_works_too() {
        let settings = json!({ "xrdp": { "ssl_protocols": "TLSv1.2" } });
        let desktop = Desktop::start_with(Server::Xrdp, Setup { settings, ..Setup::default() });
        assert!(desktop.connect().await.info().logon_confirmed);
    }

    async fn an_initial_program_replaces_the_shell() {
        let desktop = Desktop::start_with(Server::Xrdp, Setup { program: "none", ..Setup::default() });
        let options = desktop.options().initial_program("sh -c 'pwd > ~/started; exec xlogo'").working_directory("/usr/share");
        let _session = desktop.connect_with(options).await;
        assert_eq!(desktop.run("cat started"), "/usr/share\n");
    }
}
