//! Tinyproxy, MicroSocks and kdcproxy, as Debian has them.

use rdp_automation::{AuthenticationProtocol, ErrorCode, Session};
use rdp_tests::scripted::{Gateway, GatewayScript, Listener, Nla};
use rdp_tests::{Desktop, Server, Setup};

use super::servers::post_an_invoice;

/// Starts a server in the background, and waits until it listens.
fn serve(desktop: &Desktop, port: u16, command: &str) {
    desktop.run(&format!("{command} >>{port}.log 2>&1 &"));
    desktop.eventually("the server to listen", || !desktop.run(&format!("ss -Hltn sport = {port}")).is_empty());
}

/// The URLs of both kinds of proxy, each of which takes `ann` with the password `open-sesame`.
pub(super) fn start_proxies(desktop: &Desktop) -> [String; 2] {
    let [http, socks] = [desktop.port + 6000, desktop.port + 7000];
    let settings = format!("Port {http}\nListen 127.0.0.1\nTimeout 600\nBasicAuth ann open-sesame\n");
    desktop.pipe("cat >tinyproxy.conf", settings.as_bytes());
    serve(desktop, http, "tinyproxy -d -c tinyproxy.conf");
    serve(desktop, socks, &format!("microsocks -i 127.0.0.1 -p {socks} -u ann -P open-sesame"));
    [format!("http://ann:open-sesame@127.0.0.1:{http}"), format!("socks5://ann:open%2Dsesame@127.0.0.1:{socks}")]
}

tests! {
    async fn a_desktop_and_a_gateway_are_reached_through_either_kind() {
        let desktop = Desktop::start(Server::Xrdp);
        let gateway = Gateway::start(GatewayScript::default()).await;
        for proxy in start_proxies(&desktop) {
            let direct = desktop.options().proxy(proxy.as_str()).trace(desktop.local("trace"));
            let by_gateway = direct.clone().host("inside.invalid").gateway(format!("127.0.0.1:{}", gateway.port));
            for options in [direct.clone(), by_gateway.gateway_username(Gateway::USERNAME).gateway_password(Gateway::PASSWORD)] {
                let session = desktop.connect_with(options).await;
                post_an_invoice(&desktop, &session).await;
                let proxy_port = proxy.rsplit(':').next().unwrap();
                assert_eq!(desktop.run(&format!("ss -Htn state established sport = {proxy_port} | wc -l")), "1\n");
                session.close().await;
            }
            let wrong = Session::connect(direct.clone().proxy(proxy.replace("sesame", "barley"))).await.unwrap_err();
            assert!(wrong.details()["reason"] == "proxy_refused" && !format!("{wrong:?}").contains("barley"), "{wrong}");
            let nowhere = Session::connect(direct.port(9)).await.unwrap_err();
            assert!(nowhere.code() == ErrorCode::ConnectionFailed && nowhere.message().contains("proxy"), "{nowhere}");
        }
        for file in std::fs::read_dir(desktop.local("trace")).unwrap() {
            let content = std::fs::read(file.unwrap().path()).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&content).contains("sesame"));
        }
    }

    async fn kerberos_serves_the_gateway_and_the_host_through_a_kdc_proxy() {
        let realm = Desktop::start_with(Server::Xrdp, Setup { program: "none", ..Setup::default() });
        let [kdc_port, proxy_port] = [realm.port + 5000, realm.port + 6000];
        realm.run(&format!("/opt/lab/kdc.sh {kdc_port} alice Kerber0s >kdc.out 2>&1"));
        serve(&realm, proxy_port, &format!("python3 /opt/lab/kdc_proxy.py {proxy_port} {kdc_port}"));
        let gateway = Gateway::start(GatewayScript { scheme: "Kerberos", ..GatewayScript::default() }).await;
        let server = Listener::new(Nla::Kerberos(kdc_port)).await;
        let options = (server.options().host("desktop.lab.test").port(server.port).credentials("alice@LAB.TEST", "Kerber0s"))
            .kdc(format!("https://127.0.0.1:{proxy_port}/KdcProxy"))
            .gateway(format!("localhost:{}", gateway.port))
            .gateway_authentication(AuthenticationProtocol::Kerberos);

        let wrong = Session::connect(options.clone().password("wrong")).await.unwrap_err();
        assert_eq!(wrong.details()["reason"], "wrong_credentials", "{wrong}");
        let (session, _) = server.connected(options).await;
        assert_eq!(session.info().authentication, Some(AuthenticationProtocol::Kerberos));
        assert_eq!(*gateway.log.lock().unwrap(), ["accepted", &format!("desktop.lab.test:{}", server.port)]);
        assert!(realm.run("cat kdc.log").contains("for HTTP/localhost@LAB.TEST"));
        assert!(realm.run(&format!("cat {proxy_port}.log")).contains("\"POST /KdcProxy HTTP/1.1\" 200"));
    }
}
