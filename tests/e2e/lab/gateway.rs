use rdp_tests::scripted::{Gateway, GatewayScript};
use rdp_tests::{Desktop, Server};
use serde_json::json;

on_both_servers! {
    async fn a_real_desktop_works_through_a_gateway(server) {
        let desktop = Desktop::start(server);
        let gateway = Gateway::start(GatewayScript::default()).await;
        let options = desktop.options().host("inside.invalid").gateway(format!("127.0.0.1:{}", gateway.port));
        let session = desktop.connect_with(options.gateway_username(Gateway::USERNAME).gateway_password(Gateway::PASSWORD)).await;
        assert_eq!(desktop.differing_pixels(&session.wait_until_stable().await.unwrap()), 0);
        session.mouse().click(90, 105).await.unwrap();
        desktop.expect("clicked", json!({ "label": "New invoice" }));
    }
}
