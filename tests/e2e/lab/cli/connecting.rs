use super::*;

fn without_password(desktop: &Desktop) -> Ctl {
    let mut ctl = Ctl::of(desktop);
    ctl.variables.retain(|(name, _)| name != "RDP_PASSWORD");
    ctl
}

tests! {
    async fn passwords_come_from_standard_input_a_command_or_a_python_terminal_s_prompt() {
        let desktop = Desktop::start(Server::Shadow);
        let ctl = without_password(&desktop);
        let password = &desktop.password;
        assert!(ctl.fails("connect", 2, "invalid_request")["hint"].as_str().unwrap().contains("--password-stdin"));
        assert!(ctl.fails("connect --password-command true", 2, "invalid_request")["message"].as_str().unwrap().contains("empty"));
        assert!(ctl.fails("connect --password-command 'exit 9'", 2, "invalid_request")["message"].as_str().unwrap().contains('9'));
        ctl.fails("connect -p wrong", 4, "authentication_failed");
        assert!(ctl.pipe("connect --replace --password-stdin", &format!("{password}\r\n")).status.success());
        ctl.data(&format!("connect --replace --password-command 'echo {password}; echo a note'"));
        let shown = on_terminal(&ctl, "connect --replace", &format!("{password}\n"));
        assert!(shown.contains("Password for") && shown.contains("Connected to") && !shown.contains(password), "{shown}");
    }

    async fn a_hosts_file_or_an_rdp_file_gives_the_settings() {
        let desktop = Desktop::start(Server::Xrdp);
        let mut ctl = without_password(&desktop);
        ctl.set("RDP_PORT", 1);
        ctl.set("ERP_PASSWORD", &desktop.password);
        std::fs::create_dir_all(ctl.path("config/rdp-automation/inbox")).unwrap();
        std::fs::write(ctl.path("config/rdp-automation/inbox/note"), "shared").unwrap();
        let hosts = format!(
            "version = 1\r\n[defaults]\r\nwidth = 1000\r\nheight = 600\r\n[hosts.erp] # Büro\r\nhost = '127.0.0.1:{}'\r\npassword_env = 'ERP_PASSWORD'\r\n\
             drives = [{{ path = 'inbox', name = 'inbox' }}]\r\nsecrets.pin.command = 'echo 4711'\r\n",
            desktop.port
        );
        let as_notepad_saves_it = ['\u{feff}' as u16].into_iter().chain(hosts.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        std::fs::write(ctl.path("config/rdp-automation/hosts.toml"), as_notepad_saves_it).unwrap();
        ctl.data("connect erp --height 620");
        desktop.expect("ready", json!({}));
        assert_eq!(desktop.screen().dimensions(), (1000, 620));
        desktop.order(json!(["focus", "customer"]));
        ctl.data("keyboard type-secret pin");
        desktop.expect("customer", json!({ "text": "4711" }));
        ctl.data("drives list");
        assert_eq!(desktop.run("cat thinclient_drives/inbox/note"), "shared");
        assert_eq!(ctl.data("doctor erp")["passed"], true);

        std::fs::write(ctl.path("Office.RDP"), format!("full address:s:127.0.0.1:{}\n", desktop.port)).unwrap();
        assert_eq!(ctl.data("connect Office.RDP --replace --password-command 'echo $ERP_PASSWORD'")["port"], desktop.port);
    }

    async fn doctor_tries_each_feature_through_a_gateway_and_a_file_and_leaves_the_desktop_as_it_was() {
        use rdp_tests::scripted::{Gateway, GatewayScript, Recording};
        let remote = rdp_tests::Remote::new(rdp_automation::agent::Platform::Linux);
        remote.connect().await.close().await;
        remote.pipe("xclip -selection clipboard >/dev/null 2>&1", b"the user's own");
        let gateway = Gateway::start(GatewayScript::default()).await;
        let mut ctl = Ctl::of(&remote);
        ctl.set("RDP_GATEWAY_PASSWORD", Gateway::PASSWORD);
        let file = format!("full address:s:inside.invalid:{}\ngatewayhostname:s:127.0.0.1:{}\ngatewayusagemethod:i:1\n", remote.port, gateway.port);
        std::fs::write(ctl.path("office.rdp"), file).unwrap();

        let line = format!("doctor office.rdp --logon --gateway-username '{}' --report report.json --record saved.bin", Gateway::USERNAME);
        let output = ctl.command(&line).output().unwrap();
        let [said, printed] = [output.stderr, output.stdout].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success() && said.contains("open the Run dialog, type") && printed.contains("report.json"), "{said}{printed}");

        let report = std::fs::read_to_string(ctl.path("report.json")).unwrap();
        let checks = serde_json::from_str::<serde_json::Value>(&report).unwrap()["checks"].take();
        let passed = checks.as_array().unwrap().iter().filter(|check| check["passed"] == true).map(|check| check["name"].as_str().unwrap());
        let expected = "logon picture reading mouse clipboard drives resize typing agent commands files windows controls agent stop reconnect";
        assert_eq!(passed.collect::<Vec<_>>().join(" "), expected, "{report}");
        let saved = std::fs::read(ctl.path("saved.bin")).unwrap();
        assert!(Recording::parse(&saved).0.len() > 100);
        for private in [&remote.password, &remote.username, "inside.invalid"] {
            assert!(!report.contains(private), "{report}");
        }
        assert_eq!((remote.processes("gmrun"), remote.events("clicked").len(), remote.run("find . -name 'rdpctl-doctor*'")), (vec![], 0, String::new()));
        assert!(remote.connect().await.clipboard().get().await.unwrap().is_none_or(|text| text == "the user's own"));

        ctl.set("RDP_PASSWORD", "wrong");
        let failed = ctl.command("doctor --logon --timeout 3s --report failed.json").output().unwrap();
        let report = std::fs::read_to_string(ctl.path("failed.json")).unwrap();
        assert!(failed.status.code() == Some(1) && report.contains("logon_unconfirmed"), "{report}");
    }

    async fn a_renewed_certificate_is_accepted_by_the_command_that_the_error_gives() {
        let desktop = Desktop::start(Server::Xrdp);
        let ctl = Ctl::of(&desktop);
        desktop.connect().await.close().await;
        desktop.renew_certificate();
        let error = ctl.fails("connect", 1, "certificate_changed");
        ctl.data(error["hint"].as_str().unwrap().split('`').nth(1).unwrap().strip_prefix("rdpctl ").unwrap());
        assert_eq!(ctl.data("connect")["certificate_trust"], "remembered");
    }

    async fn doctor_names_the_step_that_fails_and_remembers_nothing() {
        let xrdp = Desktop::start(Server::Xrdp);
        let shadow = Desktop::start(Server::Shadow);
        let ctl = Ctl::of(&xrdp);
        let found = ctl.data("doctor");
        let fingerprint = xrdp.run("openssl x509 -in cert.pem -outform der | sha256sum");
        assert_eq!((&found["certificate"]["subject"], &found["certificate"]["fingerprint"]), (&json!("CN=lab"), &json!(format!("sha256:{}", &fingerprint[..64]))));
        assert_eq!((&found["protocols"], &ctl.data(&format!("doctor 127.0.0.1:{}", shadow.port))["protocols"]), (&json!(["tls", "standard"]), &json!(["nla"])));
        assert!(ctl.text("doctor").contains("Nothing stands in the way") && !xrdp.local("known_hosts").exists());

        ctl.data("connect");
        xrdp.renew_certificate();
        let legacy = Desktop::start_with(Server::Xrdp, rdp_tests::Setup { settings: json!({ "xrdp": { "security_layer": "rdp" } }), ..Default::default() });
        let web = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let web_address = web.local_addr().unwrap();
        std::thread::spawn(move || web.incoming().flatten().map(|mut stream| (std::io::Write::write_all(&mut stream, b"HTTP/1.1 400 Bad\r\n"), stream)).collect::<Vec<_>>());
        for (host, step, code) in [
            ("127.0.0.1:1".to_owned(), "port", "connection_failed"),
            (web_address.to_string(), "security", "protocol_error"),
            (format!("127.0.0.1:{}", legacy.port), "security", "security_unsupported"),
            ("--nla required".to_owned(), "security", "security_unsupported"),
            (String::new(), "certificate", "certificate_changed"),
            ("nowhere.invalid".to_owned(), "name", "connection_failed"),
        ] {
            let error = ctl.fails(&format!("doctor {host}"), 1, code);
            assert!(error["details"]["checks"].as_array().unwrap().last().unwrap()["name"] == step && error["hint"].is_string(), "{error}");
        }
    }
}
