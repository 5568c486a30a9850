use std::io::Write as _;
use std::os::unix::fs::PermissionsExt as _;

use super::*;

fn has_ended(pid: &serde_json::Value) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

tests! {
    async fn named_sessions_are_private_and_end_with_their_daemons() {
        let first = Desktop::start(Server::Xrdp);
        let second = Desktop::start(Server::Shadow);
        let ctl = connected(&first);
        ctl.data(&format!("--session other connect 127.0.0.1:{} -u {} -p {}", second.port, second.username, second.password));
        assert_eq!(ctl.text("session list").lines().map(|line| &line[..5]).collect::<Vec<_>>(), ["defau", "other"]);
        ctl.data("mouse click 700 200 --session other");
        second.expect("button-release", json!({ "x": 700 }));
        assert!(first.events("button-press").is_empty());

        let endpoint = serde_json::from_slice::<serde_json::Value>(&std::fs::read(ctl.home("default").join("endpoint.json")).unwrap()).unwrap();
        let socket = std::path::Path::new(endpoint["address"].as_str().unwrap());
        assert!([socket.parent().unwrap(), &ctl.home("default")].iter().all(|folder| folder.metadata().unwrap().permissions().mode() & 0o777 == 0o700));
        ctl.data("disconnect");
        first.eventually("the daemon to end", || has_ended(&endpoint["pid"]) && !socket.exists());
        ctl.fails("screenshot", 3, "daemon_not_running");
        ctl.fails("--session ../x screenshot", 2, "invalid_request");
        ctl.fails("connect --port 1", 1, "connection_failed");
        first.eventually("a failed connect to leave nothing", || ctl.data("session list")["sessions"].as_array().unwrap().len() == 1);
    }

    async fn only_replace_ends_a_live_or_a_stuck_daemon() {
        let desktop = Desktop::start(Server::Xrdp);
        let ctl = connected(&desktop);
        let first = ctl.data("session info")["daemon_pid"].clone();
        ctl.fails("connect", 1, "already_connected");
        ctl.data("connect --replace --keep-alive 1s");
        assert!(has_ended(&first));

        ctl.signal("default", "STOP");
        let connecting = ctl.command("connect").spawn().unwrap();
        assert_eq!(ctl.fails("mouse click 650 150", 3, "daemon_unresponsive")["delivery"], "not_delivered");
        assert_eq!(connecting.wait_with_output().unwrap().status.code(), Some(3));
        ctl.signal("default", "CONT");
        ctl.data("mouse click 700 200");
        desktop.expect("button-release", json!({ "x": 700 }));
        assert_eq!(desktop.events("button-press").len(), 1, "what was reported as not delivered never runs");
        let info = ctl.data("session info");
        assert!(info["slept_seconds"].as_f64().unwrap() > 5.0, "{info}");

        ctl.signal("default", "STOP");
        ctl.data("connect --replace");
        assert!(has_ended(&info["daemon_pid"]));
        ctl.signal("default", "KILL");
        ctl.fails("screenshot", 3, "daemon_not_running");
        ctl.data("connect");
    }

    async fn a_daemon_of_another_release_is_refused_and_left_alone() {
        let ctl = Ctl::default();
        std::fs::create_dir_all(ctl.home("default")).unwrap();
        let lock = std::fs::File::create(ctl.home("default").join("lock")).unwrap();
        lock.lock().unwrap();
        let listener = std::os::unix::net::UnixListener::bind(ctl.path("socket")).unwrap();
        std::fs::write(ctl.home("default").join("endpoint.json"), json!({ "pid": std::process::id(), "address": ctl.path("socket") }).to_string()).unwrap();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|mut stream| _ = writeln!(stream, r#"{{"version": "0.0.1", "pid": 1}}"#)));
        for line in ["screenshot", "session info", "connect host.test -u a -p b"] {
            assert_eq!(ctl.fails(line, 3, "daemon_version_mismatch")["details"]["daemon_version"], "0.0.1");
        }
    }

    async fn commands_run_side_by_side_and_an_interrupted_one_releases_its_button() {
        let desktop = Desktop::start(Server::Xrdp);
        let ctl = connected(&desktop);
        let mut dragging = ctl.command("mouse drag 700 200 900 400 --duration 25s").spawn().unwrap();
        desktop.expect("button-press", json!({ "x": 700 }));
        ctl.data("screenshot");
        ctl.fails("keyboard press a --timeout 100ms", 1, "timeout");
        dragging.kill().and_then(|()| dragging.wait()).unwrap();
        desktop.eventually("the button to come up", || desktop.held().is_empty());

        let dragging = ctl.command("--json mouse drag 650 200 900 400 --duration 25s").spawn().unwrap();
        desktop.expect("button-press", json!({ "x": 650 }));
        ctl.signal("default", "KILL");
        assert_eq!(dragging.wait_with_output().unwrap().status.code(), Some(4));
    }

    async fn a_dropped_session_is_explained_and_a_persistent_one_comes_back() {
        let desktop = Desktop::start(Server::Xrdp);
        let proxy = rdp_tests::Proxy::to(desktop.port).await;
        let mut ctl = Ctl::of(&desktop);
        ctl.set("RDP_PORT", proxy.port);
        ctl.data("connect --keep-alive-secs 10");
        let pid = ctl.data("session info")["daemon_pid"].clone();
        proxy.strike(rdp_tests::Fault::Reset);
        desktop.eventually("the daemon to end", || has_ended(&pid));
        assert!(ctl.fails("screenshot", 3, "not_connected")["message"].as_str().unwrap().contains("dropped"));
        let info = ctl.data("session info");
        assert_eq!((&info["state"], &info["disconnect"]["reason"]), (&json!("disconnected"), &json!("connection_lost")));

        ctl.data("connect --auto-reconnect");
        proxy.refuse(true);
        proxy.strike(rdp_tests::Fault::Reset);
        desktop.eventually("an attempt", || ctl.data("session info")["auto_reconnect"]["last_error"].is_string());
        assert_eq!(ctl.data("session info")["state"], "reconnecting");
        proxy.refuse(false);
        assert_eq!(ctl.data("wait-until-connected")["reconnect"]["reconnects"], 1);
        ctl.data("mouse click 700 200");
        desktop.expect("button-release", json!({ "x": 700 }));
    }
}
