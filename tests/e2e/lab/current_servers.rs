//! What Debian 12's servers cannot do.

use std::time::Duration;

use rdp_automation::{AuthenticationProtocol, ErrorCode, Graphics, Session};
use rdp_tests::scripted::{Gateway, GatewayScript};
use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

tests! {
    async fn kerberos_logs_on_where_ntlm_cannot() {
        let desktop = Desktop::start_with(Server::Shadow, Setup { settings: json!({ "kerberos": true }), ..Setup::default() });
        let options = desktop.options().host("desktop.lab.test").username(format!("{}@LAB.TEST", desktop.username));
        assert_eq!(Session::connect(options.clone()).await.unwrap_err().code(), ErrorCode::AuthenticationFailed);

        let options = options.kdc(format!("127.0.0.1:{}", desktop.port + 5000));
        let session = Session::connect(options.clone()).await.unwrap_or_else(|error| panic!("{error} {}", desktop.run("tail server.log kdc.log")));
        assert_eq!(session.info().authentication, Some(AuthenticationProtocol::Kerberos));
        session.mouse().click(90, 105).await.unwrap();
        desktop.expect("clicked", json!({ "label": "New invoice" }));
        assert!(desktop.run("cat kdc.log").contains(&format!("{}@LAB.TEST for TERMSRV/desktop.lab.test", desktop.username)));

        for (options, reason) in [
            (options.clone().password("wrong"), "wrong_credentials"),
            (options.clone().username("disabled@LAB.TEST"), "account_locked"),
            (options.clone().username("expired@LAB.TEST"), "password_expired"),
            (options.clone().host("stranger.lab.test"), "unknown_service"),
        ] {
            let error = Session::connect(options).await.unwrap_err();
            assert_eq!((error.code(), error.details().get("reason")), (ErrorCode::AuthenticationFailed, Some(&reason.into())), "{error}");
        }
        assert_eq!(desktop.run("grep -c PREAUTH_FAILED kdc.log"), "1\n");
        assert_eq!(Session::connect(options.kdc("127.0.0.1:9")).await.unwrap_err().code(), ErrorCode::ConnectionFailed);
    }

    /// Otherwise the scripted gateway could share a misreading of the specification with our client.
    async fn freerdps_client_also_gets_through_the_scripted_gateway() {
        let (target, viewer) = (Desktop::start(Server::Xrdp), Desktop::start_with(Server::Shadow, Setup { program: "none", ..Setup::default() }));
        let gateway = Gateway::start(GatewayScript { scheme: "Negotiate", channel_status: 0 }).await;
        viewer.run(&format!(
            "xfreerdp3 /v:inside.invalid:{} /u:{} /p:{} /cert:ignore /gateway:g:127.0.0.1:{},u:walker,d:EDGE,p:{},type:http >client.log 2>&1 &",
            target.port, target.username, target.password, gateway.port, Gateway::PASSWORD,
        ));
        target.expect("ready", json!({}));
        assert_eq!(*gateway.log.lock().unwrap(), ["accepted", &format!("inside.invalid:{}", target.port)]);
    }

    async fn compact_graphics_are_close_readable_and_not_called_exact() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect_with(desktop.options().graphics(Graphics::Compact)).await;
        let (frame, screen) = (session.wait_until_stable().await.unwrap(), desktop.screen());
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
