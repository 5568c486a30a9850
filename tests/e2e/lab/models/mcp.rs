use super::*;

/// tests/mcp/client.py has the scenarios, and what it is told. What they did is judged here.
fn play(ctl: &Ctl, scenario: &str, hosts: Value) -> String {
    std::fs::write(ctl.path("job.json"), json!({ "hosts": hosts }).to_string()).unwrap();
    let mut python = std::process::Command::new(std::env::var_os("RDP_TEST_PYTHON").unwrap());
    rdp_tests::succeed(
        ctl.prepare(&mut python).arg(rdp_tests::source("tests/mcp/client.py")).arg(scenario).arg(&ctl.program),
    )
}

tests! {
    async fn the_python_client_drives_two_hosts_over_stdio_by_reading() {
        let erp = shown(Server::Xrdp).await;
        let other = shown(Server::Shadow).await;
        let mut stale = entry("stale", &other);
        stale["password"] = "outdated".into();
        let printed = play(&Ctl::default(), "stdio", json!([entry("erp", &erp), entry("other", &other), stale]));
        erp.expect("clicked", json!({ "label": "Post", "customer": format!("Müller € 日本{}", erp.password) }));
        erp.expect("scroll", json!({ "direction": "down" }));
        other.expect("button-release", json!({ "x": 700, "button": 3 }));
        assert!(erp.events("key_down").iter().any(|key| key["key"] == "Super_L") && other.events("clicked").is_empty());
        assert!(printed.contains("[audit] typing the secret login.password on erp") && !printed.contains(&erp.password), "{printed}");
    }

    async fn the_python_client_needs_no_hosts_file_and_collects_a_long_call() {
        let desktop = shown(Server::Xrdp).await;
        play(&Ctl::of(&desktop), "unconfigured", json!([]));
        desktop.expect("button-release", json!({ "x": 700, "y": 200 }));
        assert_eq!(desktop.events("button-press").len(), 1);
    }

    async fn the_python_client_gets_what_is_allowed_over_http() {
        let remote = Remote::new(Platform::Linux);
        let mut ctl = Ctl::default();
        remote.connect().await.close().await;
        let mut host = entry("erp", &remote);
        host["agent"] = true.into();
        ctl.set("RDP_MCP_TOKEN", "a-token-for-this-test");
        std::fs::create_dir(ctl.path("shared")).and_then(|()| std::fs::write(ctl.path("shared/in.txt"), "figures")).unwrap();
        std::os::unix::fs::symlink(ctl.path("job.json"), ctl.path("shared/link")).unwrap();
        play(&ctl, "http", json!([host]));
        assert_eq!((remote.read("in.txt"), remote.read("out"), remote.executions("marks")), (Some(b"figures".to_vec()), None, 1));
        remote.expect("button-release", json!({ "x": 800 }));
    }
}
