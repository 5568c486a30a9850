//! Each command form of agent-rdp's manual, with its variables and JSON fields.

use serde_json::Value;

use super::*;

fn as_agent_rdp(desktop: &Desktop) -> Ctl {
    let mut ctl = Ctl::of(desktop);
    ctl.variables.iter_mut().for_each(|(name, _)| name.insert_str(0, "AGENT_"));
    ctl
}

#[track_caller]
fn assert_has(data: &Value, fields: &str) {
    assert!(fields.split(' ').all(|field| data.get(field).is_some()), "{fields}: {data}");
}

tests! {
    async fn connecting_sessions_and_the_viewer() {
        let desktop = Desktop::start(Server::Xrdp);
        let mut ctl = as_agent_rdp(&desktop);
        let user = &desktop.username;
        let password = &desktop.password;
        ctl.data(&format!("connect --host 127.0.0.1 --port {} --username {user} --password '{password}' --width 1000 --height 700", desktop.port));
        assert!(ctl.pipe(&format!("connect --replace --host 127.0.0.1 -u {user} --password-stdin"), &format!("{password}\n")).status.success());
        let info = ctl.data("session info");
        assert_has(&info, "daemon_version cli_version uptime_seconds wall_uptime_seconds auto_reconnect");
        assert_eq!((&info["state"], &info["width"], &info["height"]), (&json!("connected"), &json!(1280), &json!(800)));
        assert!(ctl.data("diagnose")["path"].as_str().unwrap().ends_with(".zip") && ctl.data("diagnose --output report.zip")["skipped"][0]["name"] == "agent.log");
        ctl.data("disconnect");

        std::fs::create_dir(ctl.path("documents")).unwrap();
        let port = desktop.port + 10_000;
        ctl.data(&format!("--session work --stream-port {port} connect --host 127.0.0.1 -u {user} -p {password} --drive documents:Documents --drive .:Shared --keep-alive-secs 0 --auto-reconnect"));
        assert_eq!(ctl.data("session list")["sessions"][0]["name"], "work");
        ctl.set("AGENT_RDP_SESSION", "work");
        assert_eq!(ctl.data("drive list")["drives"][1]["name"], "Shared");
        assert!(ctl.text(&format!("view --port {port}")).starts_with(&format!("http://127.0.0.1:{port}/")));
        ctl.data("wait 10");
        ctl.data("disconnect");

        let settings = [("SESSION", "quiet"), ("DIAGNOSTICS", "0"), ("NO_SILENCE_DROP", "1"), ("STREAM_PORT", &port.to_string()), ("STREAM_BIND", "127.0.0.2"), ("STREAM_FPS", "10"), ("STREAM_QUALITY", "80")];
        settings.into_iter().for_each(|(name, value)| ctl.set(&format!("AGENT_RDP_{name}"), value));
        let connected = ctl.data("connect --enable-win-automation --defer-agent");
        assert!(connected["viewer"]["url"].as_str().unwrap().starts_with("http://127.0.0.2:") && connected["agent"]["total_launches"] == 0, "{connected}");
        assert!(!ctl.home("quiet").join("trace").exists());
        ctl.fails("--session empty connect -p ''", 2, "invalid_request");
        ctl.fails("--session empty connect -p '' --allow-empty-password --port 1", 1, "connection_failed");
    }

    async fn screen_input_and_clipboard_by_reading() {
        let desktop = Desktop::start(Server::Xrdp);
        let ctl = as_agent_rdp(&desktop);
        ctl.data("connect --host 127.0.0.1");
        desktop.expect("ready", json!({}));
        let shot = ctl.data("screenshot --output desktop.png");
        assert_has(&shot, "path width height frame_age_ms frame_seq frame_hash");
        assert!(shot["type"] == "screenshot" && image::open(ctl.path("desktop.png")).unwrap().width() == 1280);
        assert!(ctl.data("screenshot --region 100,380,600,30 -o row.png")["offset_y"] == 380 && ctl.text("screenshot").contains("screenshot.png"));

        for (line, event, facts) in [
            ("mouse click 610 110", "button-release", json!({ "x": 610, "button": 1 })),
            ("mouse right-click 630 130", "button-release", json!({ "x": 630, "button": 3 })),
            ("mouse double-click 650 150", "2button-press", json!({ "x": 650 })),
            ("mouse move 670 170", "motion-notify", json!({ "x": 670 })),
            ("mouse drag 690 190 900 400", "button-release", json!({ "x": 900 })),
            ("scroll up 3", "scroll", json!({ "direction": "up", "x": 640 })),
            ("scroll down 5 --at 700 300", "scroll", json!({ "direction": "down", "x": 700 })),
            ("scroll left", "scroll", json!({ "direction": "left" })),
            ("scroll right", "scroll", json!({ "direction": "right" })),
            ("locate 'New invoice' --click", "clicked", json!({ "label": "New invoice" })),
            ("keyboard type 'Hello, World!'", "customer", json!({ "text": "Hello, World!" })),
            ("keyboard type ab --delay 20", "customer", json!({ "text": "Hello, World!ab" })),
            ("keyboard press ctrl+a", "key_down", json!({ "key": "a", "modifiers": ["ctrl"] })),
            ("keyboard paste 'Привет, мир!'", "customer", json!({ "text": "Привет, мир!" })),
            ("keyboard send 'left left right' --interval-ms 80", "key_up", json!({ "key": "Right" })),
            ("keyboard type x --delay-ms 20", "customer", json!({ "text": "Привет, мирx!" })),
            ("keyboard down shift", "key_down", json!({ "key": "Shift_L" })),
            ("keyboard up shift", "key_up", json!({ "key": "Shift_L" })),
            ("locate Details --click --index 1", "clicked", json!({ "y": 220 })),
            ("locate Details --near Customer --max-distance 500 --click", "clicked", json!({ "y": 150 })),
            ("locate Post --exact --wait 10000 --click", "clicked", json!({ "label": "Post" })),
            ("locate 'Post and*' --pattern --double-click", "clicked", json!({ "label": "Post and close" })),
            ("click-at 665 209", "button-release", json!({ "x": 665 })),
            ("click-at 765 209 --window 400x160 --min-gap 20 --double-click", "2button-press", json!({ "x": 765 })),
            ("click-at 865 209 --confirm 871,213 --max-divergence 20 --right-click", "button-release", json!({ "x": 868, "button": 3 })),
        ] {
            ctl.data(line);
            desktop.expect(event, facts);
        }
        assert_eq!(ctl.data("locate Ledger --right-click")["clicked"], true);
        assert_has(&ctl.data("locate Ledger")["matches"][0], "text x y width height center_x center_y");
        assert!(ctl.text("locate Details --wait 1000").matches("'Details' at (").count() == 2 && ctl.data("locate Nothing")["matches"] == json!([]));
        assert!(ctl.data("locate --all")["matches"].as_array().unwrap().len() > 7 && ctl.data("locate --all --region 20,410,600,50")["matches"][1]["text"] == "Post and close");
        assert_eq!(ctl.fails("locate Details --click", 1, "ambiguous_target")["details"]["candidates"].as_array().unwrap().len(), 2);
        ctl.fails("click-at 665 209 --confirm 900,400", 1, "measurements_disagree");
        ctl.fails("keyboard send 'a b' --interval-ms 31000", 2, "invalid_request");

        std::fs::write(ctl.path("script.ps1"), "\u{feff}Grüße").unwrap();
        for (line, text) in [("clipboard set 'Hello from CLI'", "Hello from CLI"), ("clipboard set --file ./script.ps1", "Grüße"), ("clipboard set --file -", "piped")] {
            assert!(ctl.pipe(line, "piped").status.success());
            desktop.eventually(text, || desktop.try_pipe("xclip -o -selection clipboard", &[]).is_ok_and(|pasted| pasted == text.as_bytes()));
            assert_eq!(ctl.data("clipboard get")["text"], text);
        }
    }

    async fn commands_and_files() {
        let remote = Remote::new(Platform::Linux);
        remote.connect().await.close().await;
        let mut ctl = as_agent_rdp(&remote);
        ctl.set("AGENT_RDP_NO_AUTO_RELAUNCH", 1);
        assert_eq!(ctl.data("connect --enable-win-automation")["agent"]["state"], "up");
        for line in ["status", "automate status"] {
            assert_has(&ctl.data(line), "last_error next_retry_secs adopted total_launches relaunches adopted_replacement previous_agent_pid agent_changes agent_pid_history");
            assert_has(&ctl.data(line), "survivor_outcome launches_without_handshake launches_abandoned desktop_alive input_desktop_name foreground_window spawn_ms rtt_ms");
        }
        let ran = ctl.data("automate run 'echo ran >>marks; echo out; exit 3' --wait --process-timeout 5000 --idempotency-key step-07");
        assert_has(&ran, "stderr pid command_line started_unix finished_unix spawn_ms duration_ms");
        assert_eq!((&ran["exit_code"], &ran["stdout"]), (&json!(3), &json!("out\n")));
        let again = ctl.data("automate run 'echo ran >>marks; echo out; exit 3' --wait --stream --idempotency-key step-07");
        assert!(again["replayed"] == true && again["replayed_at_unix"].is_number() && remote.executions("marks") == 1);
        ctl.fails("automate run other --wait --idempotency-key step-07", 1, "idempotency_key_reused");
        assert_eq!(ctl.data(&format!("automate query-result {}", ran["request_id"]))["run"]["exit_code"], 3);
        assert_eq!(ctl.data("automate run 'echo $0' --wait --shell sh.exe")["exit_code"], 0);
        assert_eq!(ctl.data("automate run 'exit 2' --watch 5s")["early_exit"], true);

        let pid = ctl.data("automate run 'until [ -e go ]; do sleep 0.05; done; echo one; sleep 0.3; echo two' --stream")["pid"].take();
        assert_eq!(ctl.data(&format!("automate run-poll {pid}"))["pending"], true);
        assert_eq!(ctl.data(&format!("automate run-poll {pid} --follow --follow-timeout 100"))["exited"], false);
        remote.write("go", b"");
        assert_eq!(ctl.text(&format!("automate run-poll {pid} --follow")), "one\ntwo\n");
        assert_eq!(ctl.data(&format!("automate run-poll {pid}"))["exited"], true);

        std::fs::write(ctl.path("report.xlsx"), "figures").unwrap();
        ctl.data("file push ./report.xlsx report.xlsx");
        assert_has(&ctl.data("file pull report.xlsx ./export.csv --max-age 120"), "modified modified_unix age_secs");
        assert_eq!((remote.read("report.xlsx").unwrap(), std::fs::read(ctl.path("export.csv")).unwrap()), (b"figures".to_vec(), b"figures".to_vec()));
        remote.run("touch -d '10 minutes ago' report.xlsx");
        ctl.fails("file pull report.xlsx ./export.csv --max-age 120", 1, "stale_file");
        assert_has(&ctl.data("file stat report.xlsx"), "exists size sha256 modified age_secs");
        let before = ctl.data("status")["pid"].take();
        assert_eq!(ctl.data("automate restart")["previous_agent_pid"], before);
    }

    async fn controls_and_windows() {
        let stage = rdp_tests::Stage::in_lab(Platform::Linux).await;
        stage.launch("office", &[]).await;
        stage.session.close().await;
        let remote = stage.lab();
        let ctl = as_agent_rdp(stage.lab());
        ctl.data("connect --enable-win-automation --width 1024 --height 640");
        let all = ctl.text("automate snapshot");
        assert!(all.contains("Window \"Office\" [ref=e") && all.contains("disabled") && ctl.text("automate snapshot -i -c -d 3").len() < all.len());
        assert!(ctl.text("automate snapshot -s '~*Offi*'").contains("Urgent"));
        let post = ctl.data("automate get Post")["ref"].take();
        for (line, report) in [
            (&*format!("automate click {post}"), "clicked Post"),
            ("automate fill '#101' 'Hello World'", "customer Hello World"),
            ("automate clear 'role=edit Customer'", "customer "),
            ("automate select 'role=combo_box' --item Dollar", "currency Dollar"),
            ("automate toggle Urgent --state on", "urgent 1"),
            ("automate toggle Urgent --state off", "urgent 0"),
            ("automate toggle Urgent", "urgent 1"),
            ("automate expand Assets", "tree open"),
            ("automate click A-2 -d", "opened 2"),
        ] {
            ctl.data(line);
            remote.eventually(line, || printed(&remote.read("office.log").unwrap()).ends_with(&format!("{report}\n")));
        }
        assert_eq!(ctl.data("automate collapse Assets")["delivery"], "verified");
        ctl.data("automate scroll 'role=table Orders' --direction down --amount 3");
        ctl.data("automate focus '#101'");
        assert_eq!(ctl.data("automate focused")["element"]["id"], "101");
        assert!(ctl.text("automate get 'role=edit Number'").contains("Value: R-17"));
        ctl.data("automate context-menu '#101'");
        ctl.data("automate wait-for 'role=menu_item Paste' --timeout 5000 --state visible");
        ctl.data("keyboard press escape");
        ctl.data("automate wait-for 'role=menu_item Paste' --state gone");

        assert_eq!(ctl.data("automate window list")["windows"][0]["title"], "Office");
        let state = || remote.run("xprop -name Office _NET_WM_STATE");
        for (line, is_so) in [("maximize", "MAXIMIZED"), ("minimize", "HIDDEN")] {
            ctl.data(&format!("automate window {line}"));
            assert!(state().contains(is_so));
        }
        ctl.data("automate window restore Office");
        let focused = ctl.data("automate window focus '~*Office*'");
        assert_has(&focused, "verified method already_foreground");
        assert!(focused["focused"] == true && !state().contains("HIDDEN"));
        ctl.data("automate window close");
        remote.eventually("the program to end", || !remote.run("xwininfo -root -tree").contains("\"Office\""));
    }
}
