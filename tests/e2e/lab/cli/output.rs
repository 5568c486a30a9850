use super::*;

fn with_agent() -> (Remote, Ctl) {
    let remote = Remote::new(Platform::Linux);
    let ctl = connected(&remote);
    remote.preinstall("");
    ctl.data("agent start --no-launch");
    (remote, ctl)
}

tests! {
    async fn a_full_disk_leaves_the_old_file_and_nothing_else() {
        let desktop = Desktop::start(Server::Xrdp);
        let ctl = connected(&desktop);
        desktop.run_as_root("mkdir small && mount -t tmpfs -o size=8k,mode=777 small small");
        let folder = desktop.home.join("small");
        std::fs::write(folder.join("screen.png"), "the old file").unwrap();
        for (command, name) in [("screenshot", "screen.png"), ("diagnose", "report.zip")] {
            let (_, envelope) = ctl.envelope(&format!("{command} --output {}", folder.join(name).display()));
            assert!(envelope["error"]["message"].as_str().unwrap().contains("No space"), "{envelope}");
        }
        assert_eq!(std::fs::read_to_string(folder.join("screen.png")).unwrap(), "the old file");
        assert_eq!(folder.read_dir().unwrap().count(), 1);
    }

    async fn json_is_one_envelope_whatever_happens() {
        let ctl = Ctl::default();
        for line in ["", "mouse", "mouse clik", "mouse click a b", "--nonsense", "keyboard type", "window move 5", "batch 'mouse click 1 2' nonsense", "wait soon"] {
            assert_eq!(ctl.fails(line, 2, "invalid_request")["delivery"], "not_delivered");
        }
        for (line, words) in [("--version", env!("CARGO_PKG_VERSION")), ("mouse click --help", "Examples"), ("skill", "`element click SELECTOR`"), ("skill", env!("CARGO_PKG_VERSION"))] {
            assert!(ctl.data(line)["text"].as_str().unwrap().contains(words), "{line}");
        }
        std::fs::write(ctl.path("completions"), ctl.text("completions bash")).unwrap();
        let complete = ". ./completions; COMP_WORDS=(rdpctl mouse dr); COMP_CWORD=2; _rdpctl rdpctl dr mouse; echo ${COMPREPLY[@]}";
        assert_eq!(rdp_tests::succeed(ctl.prepare(&mut std::process::Command::new("bash")).args(["-c", complete])), "drag\n");
    }

    async fn an_image_file_is_read_without_a_session_by_reading() {
        let desktop = Desktop::start(Server::Shadow);
        let ctl = Ctl::default();
        desktop.screen().save(ctl.path("form.png")).unwrap();
        let lines = ctl.data("ocr read form.png")["lines"].take();
        let line = lines.as_array().unwrap().iter().find(|line| line["text"] == "Post and close").unwrap();
        assert!(line["words"][2]["text"] == "close" && (180..300).contains(&line["center_x"].as_i64().unwrap()), "{line}");
        ctl.fails("ocr read missing.png", 1, "file_error");
    }

    async fn a_batch_stops_where_it_is_told_to_and_owns_up_to_what_ran() {
        let (remote, ctl) = with_agent();
        let steps = "# Paths keep their backslashes.\r\nmouse click 95 105\r\n\r\nrdpctl keyboard type C:\\Users\\#1\r\nkeyboard type ' and more'\r\n";
        assert!(ctl.pipe("batch", steps).status.success());
        remote.expect("customer", json!({ "text": r"C:\Users\#1 and more" }));
        ctl.fails("batch 'mouse click 610 110' 'mouse clik 1 1'", 2, "invalid_request");
        let stopped = ctl.fails("batch --stop-on-error 'mouse click 620 120' 'run false' 'mouse click 630 130'", 4, "command_failed");
        let went_on = ctl.fails("batch 'mouse click -1 0' 'mouse click 640 140'", 4, "invalid_request");
        assert!([stopped, went_on].iter().all(|error| error["details"]["results"].as_array().unwrap().len() == 2));
        remote.expect("button-release", json!({ "x": 640 }));
        assert_eq!(remote.events("button-press").iter().map(|press| press["x"].clone()).collect::<Vec<_>>(), [620, 640]);
    }

    async fn a_script_branches_asserts_and_dismisses_pop_ups() {
        let desktop = Desktop::start(Server::Xrdp);
        let ctl = connected(&desktop);
        ctl.data("set-default-timeout 1m");
        ctl.data("text click Post --exact");
        assert_eq!(ctl.text(r#"wait-for-any 'posted=text Booked' 'refused=text "Period closed"'"#), "posted\n");
        ctl.data("text expect Booked --text 'Booked for'");
        let error = ctl.fails("text expect Details --count 3 --timeout 0", 1, "expectation_failed");
        assert_eq!(error["details"]["call_log"].as_array().unwrap().len(), 2);
        assert_eq!(ctl.data("text is-visible Overdue")["visible"], false);
        ctl.data("on-popup 'text Booked' 'text Details --near-locator \"text Notes\"' --times 1");
        ctl.data("text click Notes --offset 700,-20");
        desktop.expect("clicked", json!({ "label": "Details", "y": 220 }));
        desktop.expect("button-release", json!({ "button": 1 }));
        assert_eq!(ctl.data("popups")["popups"][0]["dismissed"], 1);
    }

    async fn a_command_s_output_is_passed_on_and_cannot_steer_a_python_terminal() {
        let (remote, ctl) = with_agent();
        let line = r#"run "printf '\033]0;title\007out'; echo err >&2; exit 7""#;
        let output = ctl.pipe(line, "");
        assert_eq!((output.status.code(), printed(&output.stdout)), (Some(5), "\x1b]0;title\x07out".to_owned()));
        assert!(printed(&output.stderr).starts_with("err\n") && printed(&output.stderr).contains("exit code 7"));
        let shown = on_terminal(&ctl, line, "");
        assert!(shown.contains("title") && !shown.contains('\x1b'), "{shown:?}");

        std::fs::write(ctl.path("large"), rdp_tests::noise(40 << 20)).unwrap();
        let shown = on_terminal(&ctl, "files push large copy", "");
        assert!(shown.contains("/40.00 MiB") && remote.read("copy").unwrap().len() == 40 << 20, "{shown:?}");
    }
}
