//! What Debian 12's servers cannot do.

use std::time::Duration;

use rdp_automation::{AuthenticationProtocol, CertificateTrust, ErrorCode, Graphics, Session};
use rdp_tests::scripted::{Identity, Listener, Nla, utf16};
use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

tests! {
    async fn kerberos_logs_on_with_tickets_from_a_real_kdc() {
        let realm = Desktop::start_with(Server::Xrdp, Setup { program: "none", ..Setup::default() });
        let kdc_port = realm.port + 5000;
        realm.run(&format!("/opt/lab/kdc.sh {kdc_port} alice Kerber0s >kdc.out 2>&1"));
        let mut server = Listener::new(Nla::Kerberos(kdc_port)).await;
        let options = server.options().host("desktop.lab.test").port(server.port).credentials("alice@LAB.TEST", "Kerber0s").kdc(format!("127.0.0.1:{kdc_port}"));
        let (session, _) = server.connected(options.clone()).await;
        assert_eq!(session.info().authentication, Some(AuthenticationProtocol::Kerberos));
        assert!(realm.run("cat kdc.log").contains("TGS-REQ alice@LAB.TEST"));

        // Kerberos vouches for a new certificate, and not for a server that lacks the machine's key.
        server.identity = Identity::default();
        assert_eq!(server.connected(options.clone()).await.0.info().certificate_trust, CertificateTrust::Kerberos);
        let genuine = std::mem::take(&mut server.identity);
        server.nla = Nla::Accept("Kerber0s");
        let (outcome, arrival) = tokio::join!(Session::connect(options.clone()), server.accept());
        assert!(outcome.is_err() && arrival.is_none());
        (server.identity, server.nla) = (genuine, Nla::Kerberos(kdc_port));

        // A farm's broker names the account by a NetBIOS domain, and the target by its own name.
        let redirecting = async {
            let mut broker = server.accept().await.unwrap().license().await;
            broker.redirect(&[(0x4, utf16("alice")), (0x8, utf16("LAB"))]).await;
            server.serve().await
        };
        let info = tokio::join!(Session::connect(options.clone()), redirecting).0.unwrap().info();
        assert_eq!((info.username.as_str(), info.certificate_trust), ("alice@LAB.TEST", CertificateTrust::Remembered));

        for (options, code, reason) in [
            (options.clone().password("wrong"), ErrorCode::AuthenticationFailed, Some("wrong_credentials")),
            (options.clone().username("disabled@LAB.TEST"), ErrorCode::AuthenticationFailed, Some("account_restricted")),
            (options.clone().username("expired@LAB.TEST"), ErrorCode::AuthenticationFailed, Some("password_expired")),
            (options.kdc("127.0.0.1:9"), ErrorCode::ConnectionFailed, None),
        ] {
            let error = tokio::join!(Session::connect(options), server.accept()).0.unwrap_err();
            assert_eq!((error.code(), error.details().get("reason").and_then(|reason| reason.as_str())), (code, reason), "{error}");
        }
        assert_eq!(realm.run("grep -c 'Failed to decrypt PA-DATA.*enctype' kdc.log"), "1\n", "the wrong password was tried once");
    }

    async fn gnome_gets_the_pipeline_that_it_demands_unasked() {
        let desktop = Desktop::start(Server::Gnome);
        let session = desktop.connect().await;
        assert!(!session.info().exact_frames);
        session.locate("New invoice").click().timeout(Duration::from_secs(60)).await.unwrap();
        desktop.expect("clicked", json!({ "label": "New invoice" }));
        session.keyboard().type_text("abc é日本😀").await.unwrap();
        desktop.expect("customer", json!({ "text": "abc é日本😀" }));

        session.clipboard().set_html("<b>Grüße</b>").await.unwrap();
        desktop.eventually("the HTML to be pasted", || {
            desktop.order(json!(["paste_html"]));
            desktop.events("html").iter().any(|pasted| pasted["text"].as_str().unwrap().contains("<b>Grüße</b>"))
        });
        assert_eq!(session.resize(1200, 700).await.unwrap().width(), 1200);
    }

    async fn gnome_takes_the_first_click_and_key_of_each_connection_on_a_busy_machine() {
        let desktop = Desktop::start(Server::Gnome);
        desktop.connect().await.close().await;
        desktop.keep_cores_busy();
        for round in 1..=6 {
            let session = desktop.connect().await;
            session.mouse().click(600 + 20 * round, 300).await.unwrap();
            session.keyboard().press(format!("f{round}")).await.unwrap();
            desktop.expect("button-release", json!({ "x": 600 + 20 * round }));
            desktop.expect("key_up", json!({ "key": format!("F{round}") }));
            session.close().await;
        }
    }

    async fn compact_graphics_are_close_readable_and_not_called_exact() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect_with(desktop.options().graphics(Graphics::Compact)).await;
        let frame = session.wait_until_stable().await.unwrap();
        let screen = desktop.screen();
        let error = frame.pixels().iter().zip(screen.iter()).map(|(a, b)| usize::from(a.abs_diff(*b))).sum::<usize>();
        assert!(0 < error && error < 2 * screen.len() && !session.info().exact_frames, "{error}");
        session.locate("Post").exact().click().await.unwrap();
        desktop.expect("clicked", json!({ "label": "Post" }));
        assert_eq!(session.resize(1200, 700).await.unwrap().width(), desktop.screen().width());
        session.locate("Booked for").find().timeout(Duration::from_secs(30)).await.unwrap();
    }

    async fn emoji_are_typed_through_the_clipboard() {
        super::clipboard::assert_typed_through_the_clipboard("é日本😀").await;
    }

    async fn a_megabyte_with_emoji_goes_both_ways() {
        super::clipboard::assert_a_megabyte_goes_both_ways("Grüße, déjà vu 😀. ").await;
    }
}
