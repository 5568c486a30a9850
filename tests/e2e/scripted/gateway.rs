use rdp_automation::{ConnectOptions, ErrorCode, Session};
use rdp_tests::scripted::{Gateway, GatewayScript, Listener, Nla, PASSWORD};

fn through(gateway: &Gateway, server: &Listener) -> ConnectOptions {
    let options =
        server.options().host("inside.invalid").port(server.port).gateway(format!("127.0.0.1:{}", gateway.port));
    options.gateway_username(Gateway::USERNAME).gateway_password(Gateway::PASSWORD)
}

tests! {
    async fn each_scheme_gets_through_and_a_wrong_password_is_tried_once() {
        for scheme in ["NTLM", "Negotiate", "Basic"] {
            let gateway = Gateway::start(GatewayScript { scheme, channel_status: 0 }).await;
            let server = Listener::new(Nla::Accept(PASSWORD)).await;
            let error = Session::connect(through(&gateway, &server).gateway_password("wrong")).await.unwrap_err();
            assert!(error.code() == ErrorCode::AuthenticationFailed && error.details().contains_key("gateway"), "{error}");

            let (session, mut peer) = server.connected(through(&gateway, &server)).await;
            peer.receive_releases().await;
            let arriving = tokio::spawn(peer.remaining_input());
            session.keyboard().type_text("x".repeat(20_000)).delay(std::time::Duration::ZERO).await.unwrap();
            session.close().await;
            assert_eq!(arriving.await.unwrap().len(), 40_001);
            assert_eq!(*gateway.log.lock().unwrap(), ["refused", "accepted", &format!("inside.invalid:{}", server.port)]);
        }
    }

    async fn a_gateways_refusals_and_its_certificate_have_their_own_errors() {
        let server = Listener::new(Nla::Off).await;
        for (channel_status, code, words) in [
            (0x8007_59da, ErrorCode::AuthenticationFailed, "reach that host"),
            (0x8007_59dd, ErrorCode::ConnectionFailed, "could not reach inside.invalid"),
        ] {
            let gateway = Gateway::start(GatewayScript { scheme: "NTLM", channel_status }).await;
            let error = Session::connect(through(&gateway, &server)).await.unwrap_err();
            assert!(error.code() == code && error.message().contains(words), "{error}");
        }
        let gateway = Gateway::start(GatewayScript { scheme: "Basic", channel_status: 0 }).await;
        let pinned = through(&gateway, &server).gateway_fingerprints(vec!["ab".repeat(32)]);
        assert_eq!(Session::connect(pinned).await.unwrap_err().code(), ErrorCode::CertificateChanged);
        assert!(gateway.log.lock().unwrap().is_empty());
        let (username, password) = Gateway::RESTRICTED.split_once(':').unwrap();
        let restricted = through(&gateway, &server).gateway_username(username).gateway_password(password);
        assert_eq!(Session::connect(restricted).await.unwrap_err().details()["reason"], "account_restricted");
    }
}
