use rdp_automation::{ConnectOptions, ErrorCode, Session};
use rdp_tests::scripted::{Gateway, GatewayScript, Listener, Nla, PASSWORD, Upgrade};

fn through(gateway: &Gateway, server: &Listener) -> ConnectOptions {
    let options =
        server.options().host("inside.invalid").port(server.port).gateway(format!("127.0.0.1:{}", gateway.port));
    options.gateway_username(Gateway::USERNAME).gateway_password(Gateway::PASSWORD)
}

tests! {
    async fn each_scheme_gets_through_and_a_wrong_password_is_tried_once() {
        use Upgrade::{Accepted, Ignored, Refused};
        for (scheme, upgrade) in [("NTLM", Accepted), ("Negotiate", Accepted), ("Basic", Accepted), ("NTLM", Ignored), ("Basic", Refused)] {
            let gateway = Gateway::start(GatewayScript { scheme, upgrade, ..GatewayScript::default() }).await;
            let server = Listener::new(Nla::Accept(PASSWORD)).await;
            let error = Session::connect(through(&gateway, &server).gateway_password("wrong")).await.unwrap_err();
            assert!(error.code() == ErrorCode::AuthenticationFailed && error.details().contains_key("gateway"), "{error}");

            let (session, mut peer) = server.connected(through(&gateway, &server)).await;
            peer.receive_releases().await;
            let arriving = tokio::spawn(peer.remaining_input());
            session.keyboard().type_text("x".repeat(20_000)).delay(std::time::Duration::ZERO).await.unwrap();
            session.close().await;
            assert_eq!(arriving.await.unwrap().len(), 40_001);
            // Plain HTTP has a connection for each direction.
            let accepted = vec!["accepted"; if upgrade == Accepted { 1 } else { 2 }];
            let target = format!("inside.invalid:{}", server.port);
            assert_eq!(*gateway.log.lock().unwrap(), [&["refused"], &accepted[..], &[&target]].concat());
        }
    }

    async fn a_token_from_a_file_stands_in_for_an_account() {
        let gateway = Gateway::start(GatewayScript { scheme: "PAA", ..GatewayScript::default() }).await;
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let file = server.scratch.path().join("portal.rdp");
        let settings = format!(
            "gatewayhostname:s:127.0.0.1:{}\ngatewayusagemethod:i:1\ngatewaycredentialssource:i:5\ngatewayaccesstoken:s:{}",
            gateway.port,
            Gateway::TOKEN
        );
        std::fs::write(&file, settings).unwrap();
        let options = server.options().rdp_file(file);
        let error = Session::connect(options.clone().gateway_token("expired")).await.unwrap_err();
        assert!(error.code() == ErrorCode::AuthenticationFailed && error.message().contains("token"), "{error}");
        let (session, _) = server.connected(options).await;
        assert!(session.info().warnings.is_empty() && !session.redactor().text(Gateway::TOKEN).contains(Gateway::TOKEN));
    }

    async fn a_consent_message_has_to_be_accepted() {
        let message = "Nur für Mitarbeiter.\r\nAll use is logged.";
        let gateway = Gateway::start(GatewayScript { consent_message: Some(message), ..GatewayScript::default() }).await;
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let error = Session::connect(through(&gateway, &server)).await.unwrap_err();
        assert!(error.details()["reason"] == "consent_required" && error.details()["consent_message"] == message, "{error}");
        assert_eq!(*gateway.log.lock().unwrap(), ["accepted"]);
        server.connected(through(&gateway, &server).accept_gateway_consent(true)).await;
    }

    async fn a_second_factor_is_waited_for_past_the_usual_timeout() {
        let second_factor = std::time::Duration::from_secs(35);
        let gateway = Gateway::start(GatewayScript { second_factor, ..GatewayScript::default() }).await;
        let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
        server.patience = 3 * second_factor;
        let hurried = Session::connect(through(&gateway, &server).timeout(second_factor / 10)).await.unwrap_err();
        assert!(hurried.code() == ErrorCode::Timeout && hurried.hint().unwrap().contains("second factor"), "{hurried}");
        server.connected(through(&gateway, &server).timeout(None)).await;
    }

    async fn a_gateways_refusals_and_its_certificate_have_their_own_errors() {
        let server = Listener::new(Nla::Off).await;
        for (channel_status, code, words) in [
            (0x8007_59da, ErrorCode::AuthenticationFailed, "reach that host"),
            (0x8007_59dd, ErrorCode::ConnectionFailed, "could not reach inside.invalid"),
        ] {
            let gateway = Gateway::start(GatewayScript { channel_status, ..GatewayScript::default() }).await;
            let error = Session::connect(through(&gateway, &server)).await.unwrap_err();
            assert!(error.code() == code && error.message().contains(words), "{error}");
        }
        let gateway = Gateway::start(GatewayScript { scheme: "Basic", ..GatewayScript::default() }).await;
        let pinned = through(&gateway, &server).gateway_fingerprints(vec!["ab".repeat(32)]);
        assert_eq!(Session::connect(pinned).await.unwrap_err().code(), ErrorCode::CertificateChanged);
        assert!(gateway.log.lock().unwrap().is_empty());
        let (username, password) = Gateway::RESTRICTED.split_once(':').unwrap();
        let restricted = through(&gateway, &server).gateway_username(username).gateway_password(password);
        assert_eq!(Session::connect(restricted).await.unwrap_err().details()["reason"], "account_restricted");
    }
}
