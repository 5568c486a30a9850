//! FreeRDP's client against the scripted servers. Otherwise those could share a misreading of a specification with ours.

use rdp_tests::scripted::{AppWindow, Front, Gateway, GatewayScript, Listener, Nla, Upgrade, utf16};
use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

const PASSWORD: &str = "plain-enough";

/// It prints the client's log after a failure.
struct Viewer(Desktop);

impl Drop for Viewer {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0.run("tail -n 15 client.log"));
        }
    }
}

/// Runs `xfreerdp3` on a screen of its own. It agrees to whatever it is asked.
fn xfreerdp(arguments: &str) -> Viewer {
    let viewer = Desktop::start_with(Server::Shadow, Setup { program: "none", ..Setup::default() });
    viewer.run(&format!("(yes y | xfreerdp3 /cert:ignore {arguments}) >client.log 2>&1 &"));
    Viewer(viewer)
}

fn visiting(server: &Listener, arguments: &str) -> Viewer {
    xfreerdp(&format!("/v:127.0.0.1:{} /u:alice /d:CORP /p:{PASSWORD} {arguments}", server.port))
}

tests! {
    async fn through_each_kind_of_gateway() {
        let usual = GatewayScript { scheme: "Negotiate", ..GatewayScript::default() };
        let account = format!("u:walker,d:EDGE,p:{}", Gateway::PASSWORD);
        for (script, settings) in [
            (usual, format!("{account},type:http")),
            (GatewayScript { upgrade: Upgrade::Ignored, ..usual }, format!("{account},type:http")),
            (GatewayScript { scheme: "PAA", consent_message: Some("Staff only"), ..usual }, format!("access-token:{},type:http", Gateway::TOKEN)),
        ] {
            let target = Desktop::start(Server::Xrdp);
            let gateway = Gateway::start(script).await;
            let Desktop { port, username, password, .. } = &target;
            let _viewer = xfreerdp(&format!("/v:inside.invalid:{port} /u:{username} /p:{password} /gateway:g:127.0.0.1:{},{settings}", gateway.port));
            target.expect("ready", json!({}));
            assert_eq!(gateway.log.lock().unwrap().last(), Some(&format!("inside.invalid:{port}")));
        }
    }

    async fn to_a_hyper_v_console() {
        let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
        server.front = Front::Console;
        let id = "6f1c2d9e-0b7a-4c55-9e21-3a8d5b7c4f10";
        let _viewer = visiting(&server, &format!("/vmconnect:{id} /port:{}", server.port));
        assert!(server.serve().await.opening.blob.is_some_and(|blob| blob.starts_with(id)));
    }

    async fn to_a_restricted_admin_logon() {
        let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
        server.has_restricted_admin = true;
        let _viewer = visiting(&server, "/restricted-admin");
        assert!(server.serve().await.opening.asks_for_restricted_admin);
    }

    async fn to_a_remote_app() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await.with_remote_app();
        let Viewer(viewer) = &visiting(&server, "'/app:program:||ledger,cmd:/firm 7'");
        let mut peer = server.serve().await;
        peer.begin_remote_app().await;
        let execution = peer.execute(0).await;
        assert_eq!((execution.program.as_str(), execution.arguments.as_str()), ("||ledger", "/firm 7"));
        peer.show_window(AppWindow { id: 11, owner: 0, title: "Ledger", area: [10, 20, 100, 80] }).await;
        viewer.eventually("its window", || viewer.run("xwininfo -root -tree").lines().any(|line| line.contains("\"Ledger\"") && line.contains("100x80+10+20")));
    }

    async fn to_a_redirections_target_with_one_time_credentials() {
        let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
        let _viewer = visiting(&server, "");
        let mut greeter = server.serve().await;
        greeter.hand_over(&server.identity, utf16("once")).await;
        server.nla = Nla::OneTime("once");
        assert_eq!(server.serve().await.first_line, "Cookie: msts=7\r\n");
    }
}
