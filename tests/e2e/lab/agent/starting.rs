use super::*;

const PROMPT: &str = "python3 /opt/lab/prompt.py";

/// The keys that have reached the prompt, other than modifiers.
fn keys_in_prompt(remote: &Remote) -> Vec<String> {
    remote
        .run("cat prompt.keys 2>/dev/null || true")
        .lines()
        .filter(|key| !is_modifier(key))
        .map(str::to_owned)
        .collect()
}

with_both_agents! {
    async fn it_starts_from_a_run_dialog_is_adopted_later_and_can_be_removed(platform) {
        let remote = Remote::new(platform);
        let session = remote.connect().await;
        remote.order(json!(["blink"]));
        assert_refused(session.run("echo").await, ErrorCode::AgentUnavailable, "agent.start");
        assert_eq!(session.agent().status().await.unwrap().state, AgentState::Down);

        remote.on_shortcut(&format!("sleep 1.5; {}", remote.run_dialog()));
        let first = remote.start_agent(&session).await.unwrap();
        assert_eq!((first.state, first.adopted, first.platform), (AgentState::Up, false, Some(platform)));
        assert_eq!((first.total_launches, first.launches_succeeded), (1, 1));
        assert_eq!((first.desktop_alive, first.desktop_locked), (Some(true), Some(false)));
        assert!(first.round_trip_seconds.unwrap() > 0.0);
        let delivered = remote.at_home(&format!("sha256sum <{}/rdp-agent-*", remote.agent_folder()));
        remote.install();
        assert_eq!(delivered, remote.run(&format!("sha256sum <{}", remote.pick("rdp-agent", "rdp-agent.exe"))));
        remote.eventually("the drive to go", || remote.run("ls thinclient_drives").is_empty());

        remote.on_shortcut("touch pressed");
        session.close().await;
        assert_eq!(session.agent().status().await.unwrap().instance, first.instance);
        drop(session);
        for _ in 0..2 {
            // The second time round, the session before was dropped without a word.
            let session = remote.connect().await;
            let again = remote.start_agent(&session).await.unwrap();
            assert_eq!((again.adopted, again.total_launches, &again.instance), (true, 0, &first.instance));
        }
        let taken_over = remote.connect().await;
        let session = remote.connect();
        taken_over.run_program(remote.probe(&[])).idempotency_key("k").await.unwrap();
        let session = session.await;
        assert!(remote.start_agent(&session).await.unwrap().adopted);
        assert!(!remote.home.join("pressed").exists());

        let stopped = session.agent().uninstall().await.unwrap();
        assert_eq!((stopped.delivery, stopped.remaining.len()), (Delivery::Verified, 0), "{stopped:?}");
        remote.eventually("it to go", || remote.processes("rdp-agent").is_empty());
        remote.eventually("its files to go", || remote.at_home(&format!("ls -d {} || true", remote.agent_folder())).is_empty());
        assert_eq!(session.agent().stop().await.unwrap().delivery, Delivery::NotDelivered);
        assert_eq!(keys_in_form(&remote), [""; 0]);
    }

    async fn it_exits_without_a_client_unless_it_is_told_to_stay_or_has_work(platform) {
        let remote = Remote::new(platform);
        let session = remote.connect().await;
        let adopting = begin(session.agent().start().launch(false));
        remote.preinstall("--linger 2");
        assert!(adopting.await.unwrap().unwrap().adopted);
        session.run_program(remote.probe(&["await=go"])).mode(RunMode::Stream).await.unwrap();
        session.close().await;
        tokio::time::sleep(seconds(4.0)).await;
        assert_eq!(remote.processes("rdp-agent").len(), 1);
        remote.write("go", b"");
        remote.eventually("it to exit", || remote.processes("rdp-agent").is_empty());

        remote.preinstall("--linger 1 --stay");
        tokio::time::sleep(seconds(4.0)).await;
        let session = remote.connect().await;
        let staying = session.agent().status().await.unwrap();
        assert_eq!((staying.state, staying.adopted), (AgentState::Up, true));

        remote.preinstall("--stay");
        remote.eventually("a second one to be sent away", || {
            remote.at_home(&format!("cat {}/agent.log", remote.agent_folder())).matches("exiting").count() == 2
        });
        assert_eq!(session.agent().status().await.unwrap().instance, staying.instance);
        assert_eq!(keys_in_form(&remote), [""; 0]);
    }

    async fn it_is_relaunched_only_once_input_has_paused(platform) {
        let remote = Remote::new(platform);
        let session = remote.connect().await;
        let first = remote.start_agent(&session).installed_path(remote.install()).relaunch_quiet(seconds(2.0)).await.unwrap();
        remote.on_shortcut(&format!("touch pressed; {}", remote.run_dialog()));
        remote.signal_agent("KILL");
        for x in 0..30 {
            session.mouse().move_to(700 + x, 200).await.unwrap();
            tokio::time::sleep(seconds(0.2)).await;
        }
        let down = session.agent().status().await.unwrap();
        assert_eq!((down.state, down.pid, down.desktop_alive), (AgentState::Down, first.pid, None));
        assert!(down.last_error.is_some() && down.next_retry_seconds.is_some(), "{down:?}");
        assert!(!remote.home.join("pressed").exists());

        assert_eq!(session.run_program(remote.probe(&["exit=7"])).await.unwrap().exit_code, Some(7));
        let healed = session.agent().status().await.unwrap();
        assert_eq!((healed.relaunches, healed.agent_changes, healed.adopted), (1, 1, false));
        assert_eq!(healed.previous_pids, [first.pid.unwrap()]);

        let restarted = session.agent().restart().await.unwrap();
        assert_eq!((restarted.total_launches, restarted.relaunches, restarted.agent_changes), (3, 1, 2));
        assert_eq!(remote.processes("rdp-agent").len(), 1);
        session.agent().stop().await.unwrap();
        assert_eq!(session.agent().status().await.unwrap().next_retry_seconds, None);
        assert_eq!(keys_in_form(&remote), [""; 0]);
    }

    async fn it_starts_while_windows_open_after_a_logon(platform) {
        let remote = Remote::new(platform);
        let session = remote.connect().await;
        // The shell does not listen at first. Then two windows open that stay, one of them just as the dialog does.
        let window = |place: &str| format!("xterm -geometry {place} -e 'cat >>strays' >/dev/null 2>&1 &");
        let presses = format!("1) {} ;; 2) {} {} ;; *) {2} ;;", window("60x12+0+0"), window("60x12-0-0"), remote.run_dialog());
        remote.on_shortcut(&format!("echo >>presses; case $(wc -l <presses) in {presses} esac"));
        let status = remote.start_agent(&session).timeout(seconds(180.0)).await.unwrap();
        assert_eq!((status.state, status.total_launches), (AgentState::Up, 1));
        assert_eq!((remote.run("cat strays"), keys_in_form(&remote)), (String::new(), vec![]));
    }

    async fn status_names_the_foreground_window(platform) {
        let (remote, session) = Remote::ready(platform).await;
        session.run_program(remote.pick(["mousepad"], ["notepad.exe"])).mode(RunMode::Detach).await.unwrap();
        let title = remote.pick("Mousepad", "Notepad");
        remote.eventually("the editor", || remote.run("xdotool getactivewindow getwindowname || true").contains(title));
        let status = session.agent().status().await.unwrap();
        assert!(status.foreground_window.unwrap().contains(title));
        assert_eq!(status.running_commands, Some(1));
        assert!(status.last_spawn_seconds.unwrap() > 0.0);
        assert!(session.files().stat(status.log_path.unwrap()).await.unwrap().size > Some(0));
    }
}

tests! {
    async fn a_locked_desktop_is_reported_and_still_runs_commands() {
        let (remote, session) = Remote::ready(Platform::Linux).await;
        remote.run("i3lock >/dev/null 2>&1");
        let status = session.agent().status().await.unwrap();
        assert_eq!((status.desktop_alive, status.desktop_locked), (Some(false), Some(true)));
        assert_eq!(session.run("echo here").await.unwrap().stdout, "here\n");
    }

    async fn without_the_run_dialog_the_command_goes_nowhere() {
        let remote = Remote::new(Platform::Linux);
        let session = remote.connect().await;
        remote.order(json!(["blink"]));
        let start = async |step: &str| {
            let outcome = session.agent().start().dialog_timeout(seconds(4.0)).timeout(seconds(16.0)).relaunch(false).await;
            let error = assert_fails(outcome, ErrorCode::AgentStartFailed, Delivery::Uncertain, step);
            assert_eq!(error.details()["step"], step);
            let screenshot = error.details()["screenshot"].as_str().unwrap();
            assert_eq!(image::open(screenshot).unwrap().width(), 1024);
            std::fs::remove_file(screenshot).unwrap();
            remote.eventually("what the shortcut opened to be closed", || remote.processes("python3 /opt/lab/prompt").is_empty());
        };

        remote.on_shortcut("true");
        start("dialog").await;

        // Some other program asks for input at just that moment.
        remote.on_shortcut(&format!("[ -e asked ] || {{ touch asked; {PROMPT} entry; }}"));
        start("dialog").await;
        assert_eq!(keys_in_prompt(&remote), ["Escape"]);

        // As when policy forbids the Run dialog, and a message box says so.
        remote.on_shortcut(&format!("{PROMPT} message"));
        start("typing").await;
        assert_eq!(keys_in_prompt(&remote)[..4], ["Escape", "Escape", "quotedbl", "Escape"]);
        assert!(keys_in_prompt(&remote).iter().all(|key| ["Escape", "quotedbl"].contains(&key.as_str())));

        assert_eq!(keys_in_form(&remote), [""; 0]);
        let status = session.agent().status().await.unwrap();
        assert_eq!((status.total_launches, status.launches_without_handshake, status.next_retry_seconds), (3, 3, None));
    }

    async fn by_its_text_the_dialog_is_told_from_another_window_that_gets_no_key() {
        let remote = Remote::new(Platform::Linux);
        let session = remote.connect().await;
        remote.on_shortcut(&format!("{PROMPT} entry & sleep 3; gmrun"));
        session.agent().start().dialog_text("Run").await.unwrap();
        assert_eq!((keys_in_prompt(&remote), keys_in_form(&remote)), (vec![], vec![]));
    }

    async fn a_failed_start_names_its_step_or_its_remedy() {
        let remote = Remote::new(Platform::Linux);
        let session = remote.connect().await;
        let empty = tempfile::tempdir().unwrap();
        assert_refused(session.agent().start().directory(empty.path()).await, ErrorCode::AgentMissing, "cargo xtask agent");
        assert_refused(session.agent().start().shortcut("alt+nokey").await, ErrorCode::InvalidRequest, "nokey");
        assert_refused(session.agent().start().installed_path("a\" & b").await, ErrorCode::InvalidRequest, "quote");
        assert_refused(session.agent().start().launch(false).timeout(seconds(0.5)).await, ErrorCode::AgentUnavailable, "launch");
        assert_eq!(session.agent().status().await.unwrap().next_retry_seconds, None);

        let fails_at = async |step: &str, start: rdp_automation::Call<_>| {
            let outcome: Result<rdp_automation::agent::AgentStatus, _> = start.await;
            let error = outcome.unwrap_err();
            assert_eq!((error.code(), &error.details()["step"]), (ErrorCode::AgentStartFailed, &json!(step)), "{error}");
            std::fs::remove_file(error.details()["screenshot"].as_str().unwrap()).unwrap();
        };
        session.keyboard().down("shift").await.unwrap();
        fails_at("keyboard", session.agent().start()).await;
        session.keyboard().release_all().await.unwrap();
        fails_at("copy", session.agent().start().drives_path("/nowhere").timeout(seconds(8.0))).await;
        std::fs::write(empty.path().join("rdp-agent"), b"\x7fELF that policy would block").unwrap();
        fails_at("handshake", session.agent().start().directory(empty.path()).timeout(seconds(8.0))).await;
        let retry = session.agent().status().await.unwrap().next_retry_seconds.unwrap();
        assert!((30.0..=120.0).contains(&retry), "{retry}");

        let setup = rdp_tests::Setup { settings: json!({ "channels": { "rdpdr": "false" } }), ..Default::default() };
        let without_drives = Remote::with(Platform::Linux, setup);
        let session = without_drives.connect().await;
        fails_at("drive", session.agent().start().timeout(seconds(6.0))).await;
        session.agent().start().installed_path(without_drives.install()).await.unwrap();
    }
}
