use super::*;

const AWKWARD: &str = r#"Grüße 日本😀 "a b" 'c' (d) $_ %PATH% ^&|<> back\"#;

with_both_agents! {
    async fn a_program_gets_its_arguments_folder_environment_and_input(platform) {
        let (remote, session) = Remote::ready(platform).await;
        remote.at_home("mkdir 'Über uns'");
        let say = format!("say={AWKWARD}");
        let complain = format!("complain={AWKWARD}");
        let probe = remote.probe(&[&say, "env=INVOICE", "cat", "cwd", &complain, "exit=3"]);
        let ran = session.run_program(probe).directory("Über uns").variable("INVOICE", "№ 7").stdin("Straße\n").await.unwrap();
        assert!(ran.stdout.starts_with(&format!("{AWKWARD}\n№ 7\nStraße\n")) && ran.stdout.ends_with("Über uns\n"), "{ran:?}");
        assert_eq!((ran.exit_code, ran.state, ran.stderr), (Some(3), ProcessState::Exited, format!("{AWKWARD}\n")));
        assert!(ran.command_line.contains("env=INVOICE") && !ran.truncated && !ran.replayed && !ran.output_left_open);
        assert!(ran.spawn_seconds > 0.0 && ran.duration_seconds >= Some(ran.spawn_seconds) && ran.finished_unix > Some(ran.started_unix));
        let agent = session.agent().status().await.unwrap().pid.unwrap();
        assert_eq!(session.run_program(remote.probe(&["env=RDP_AGENT_PID"])).await.unwrap().stdout, format!("{agent}\n"));

        let large = "ä€😀".repeat(300_000);
        assert!(session.run_program(remote.probe(&["cat"])).stdin(&large).await.unwrap().stdout == large);
        let cut = session.run_program(remote.probe(&["cat", "complain=end"])).stdin(&large).max_output(1000).await.unwrap();
        assert_eq!((cut.stdout.len(), cut.truncated, cut.stderr.as_str()), (999, true, "end\n"));
        assert_eq!(cut.stdout_cut_bytes, large.len() as u64 - 999);
        assert_eq!(session.run_program(remote.probe(&["exit=0"])).stdin(&large).await.unwrap().exit_code, Some(0));
        for (bytes, encoding) in [("hex=fc80", "windows-1252"), ("hex=fc00ac20", "utf-16le"), ("hex=efbbbfc3bce282ac", "utf-8")] {
            assert_eq!(session.run_program(remote.probe(&[bytes])).encoding(encoding).await.unwrap().stdout, "ü€");
        }
        assert_eq!(session.run_program(remote.probe(&["hex=819b"])).encoding("cp850").await.unwrap().stdout, "üø");
        if platform == Platform::Windows {
            assert_eq!(session.run_program(remote.probe(&["breakaway", "exit=0"])).await.unwrap().exit_code, Some(0));
        }

        assert_refused(session.run_program(["no-such-program"]).await, ErrorCode::SpawnFailed, "no-such-program");
        assert_refused(session.run("x").directory("nowhere").await, ErrorCode::SpawnFailed, "nowhere");
        assert_refused(session.run("x").encoding("klingon").await, ErrorCode::InvalidRequest, "klingon");
        assert_refused(session.run("x").variable("A=B", "c").await, ErrorCode::InvalidRequest, "\"A\"");
        assert_refused(session.run(" ").await, ErrorCode::InvalidRequest, "no command");
        assert_refused(session.run("x".repeat(2 << 20)).await, ErrorCode::LimitExceeded, "command");
    }

    async fn a_shell_gets_its_text_unchanged_and_arguments_as_literals(platform) {
        let (remote, session) = Remote::ready(platform).await;
        let shell = remote.pick(None, Some(Shell::Cmd));
        let text = remote.pick(r#"(echo "Grüße $_x$((1+1))") && echo 'a  b' >&2; exit 5"#, r#"(echo "Grüße $_")&& (echo a  b)1>&2& exit 5"#);
        let ran = session.run(text).shell(shell).await.unwrap();
        assert_eq!((ran.stdout.as_str(), ran.stderr.trim_end()), (remote.pick("Grüße 2\n", "\"Grüße $_\"\r\n"), "a  b"));
        assert_eq!((ran.exit_code, ran.command_line.as_str()), (Some(5), text));

        let literal = remote.pick(AWKWARD, r"a & b | (c) > 'd' ^ !e! ü back\");
        let ran = session.run(&remote.probe(&[])[0]).args(vec![format!("say={literal}")]).shell(shell).await.unwrap();
        assert_eq!(ran.stdout, format!("{literal}\n"));

        if platform == Platform::Windows {
            assert_refused(session.run("echo a\necho b").shell(Shell::Cmd).await, ErrorCode::InvalidRequest, "first line");
            assert_refused(session.run("echo").args(["%PATH%"]).shell(Shell::Cmd).await, ErrorCode::InvalidRequest, "%");
            // The default. Wine's powershell.exe runs nothing and exits with 0, which must not pass for success.
            assert_refused(session.run("Get-Date").await, ErrorCode::SpawnFailed, "PowerShell ended before");
        } else {
            let killed = session.run("kill -SEGV $$").await.unwrap();
            assert_eq!((killed.exit_code, killed.signal), (Some(139), Some(11)));
            assert_refused(session.run("dir").shell(Shell::Cmd).await, ErrorCode::SpawnFailed, "Windows");
        }
    }

    async fn a_timeout_a_cancel_and_a_kill_end_the_whole_tree(platform) {
        let (remote, session) = Remote::ready(platform).await;
        let tree = |mark: &str| session.run_program(remote.probe(&["say=begun", "daemon", &format!("append={mark}"), "sleep=600"]));
        let outcome = tree("a").timeout(seconds(5.0)).idempotency_key("slow").await;
        assert_eq!((remote.executions("a"), remote.processes("probe")), (1, vec![]));
        let error = assert_fails(outcome, ErrorCode::Timeout, Delivery::Delivered, "CPU load");
        assert_eq!(error.details()["run"]["stdout"], "begun\n");
        let repeated = tree("a").timeout(seconds(600.0)).idempotency_key("slow").await;
        assert_fails(repeated, ErrorCode::Timeout, Delivery::Delivered, "an earlier call's");
        assert_eq!(remote.executions("a"), 1);

        let cancelled = begin(tree("b"));
        remote.eventually("the tree", || remote.executions("b") == 1);
        cancelled.abort();
        remote.eventually("the tree to die", || remote.processes("probe").is_empty());

        for (mark, mode) in [("c", RunMode::Stream), ("d", RunMode::Detach)] {
            let pid = tree(mark).mode(mode).await.unwrap().pid;
            remote.eventually("the tree", || remote.executions(mark) == 1);
            assert_eq!(session.processes().kill(pid).await.unwrap().state, ProcessState::Killed);
            assert_eq!(remote.processes("probe"), [0; 0]);
        }

        let streamed = tree("e").mode(RunMode::Stream).await.unwrap();
        session.run_program(remote.probe(&["await=go", "append=detached"])).mode(RunMode::Detach).await.unwrap();
        assert_eq!(session.agent().stop().await.unwrap().killed, [streamed.pid]);
        assert_eq!(remote.processes("probe").len(), 1);
        remote.write("go", b"");
        remote.eventually("the detached command to go on", || remote.executions("detached") == 1);
    }

    async fn commands_run_side_by_side_streamed_or_detached(platform) {
        let (remote, session) = Remote::ready(platform).await;
        // None can end until all have begun.
        let waiting = (0..8).map(|n| begin(session.run_program(remote.probe(&[&format!("append=begun{n}"), "await=all", &format!("exit={n}")]))));
        let waiting = waiting.collect::<Vec<_>>();
        remote.eventually("all to begin", || (0..8).all(|n| remote.executions(&format!("begun{n}")) == 1));
        session.run_program(remote.probe(&["append=all"])).await.unwrap();
        for (n, command) in waiting.into_iter().enumerate() {
            assert_eq!(command.await.unwrap().unwrap().exit_code, Some(n as i32));
        }

        let steps = ["say=one", "hex=e282", "await=more", "hex=ac", "complain=two", "exit=4"];
        let pid = session.run_program(remote.probe(&steps)).mode(RunMode::Stream).await.unwrap().pid;
        let poll = || session.processes().poll(pid);
        let both = tokio::join!(poll().wait(seconds(20.0)), poll().wait(seconds(2.0)));
        assert_eq!(both.0.unwrap().stdout + &both.1.unwrap().stdout, "one\n");
        let pending = poll().await.unwrap();
        assert_eq!((pending.state, pending.stdout.as_str()), (ProcessState::Running, ""));
        session.close().await;
        remote.write("more", b"");
        remote.eventually("it to end", || remote.processes("probe").is_empty());
        let session = remote.connect().await;
        let last = session.processes().poll(pid).await.unwrap();
        assert_eq!((last.exit_code, last.stdout.as_str(), last.stderr.as_str()), (Some(4), "€", "two\n"));
        let again = session.processes().poll(pid).wait(seconds(600.0)).await.unwrap();
        assert_eq!((again.state, again.stdout.as_str()), (ProcessState::Exited, ""));
        assert_refused(session.processes().kill(1).await, ErrorCode::ProcessNotFound, "1");

        let died = session.run_program(remote.probe(&["exit=9"])).mode(RunMode::Detach).watch(seconds(20.0)).await.unwrap();
        assert_eq!((died.early_exit, died.exit_code), (true, Some(9)));
        let heir = session.run_program(remote.probe(&["say=parent", "fork", "await=bye", "say=heir", "append=heir"])).await.unwrap();
        assert_eq!((heir.stdout.as_str(), heir.output_left_open), ("parent\n", true));
        remote.write("bye", b"");
        remote.eventually("what it left behind to go on", || remote.executions("heir") == 1);
    }

    async fn a_command_can_use_a_shared_drive(platform) {
        let remote = Remote::new(platform);
        let share = tempfile::tempdir().unwrap();
        std::fs::write(share.path().join("in.bin"), noise(500_000)).unwrap();
        let session = remote.connect_with(remote.options().drive(rdp_automation::Drive::new(share.path(), "share"))).await;
        remote.start_agent(&session).await.unwrap();
        let copy = remote.pick("cp thinclient_drives/share/in.bin copy.bin", r"copy /b \\tsclient\share\in.bin copy.bin");
        assert_eq!(session.run(copy).shell(remote.pick(Shell::Sh, Shell::Cmd)).await.unwrap().exit_code, Some(0));
        assert!(remote.read("copy.bin") == Some(noise(500_000)));
    }
}

tests! {
    async fn a_process_that_cannot_be_killed_is_named() {
        let (remote, session) = Remote::ready(Platform::Linux).await;
        remote.run_as_root("install -m 4755 /usr/bin/setpriv elevate");
        let outcome = session.run("./elevate --reuid 0 sleep 60 & echo $!; wait").timeout(seconds(2.0)).await;
        let error = assert_fails(outcome, ErrorCode::KillFailed, Delivery::Delivered, "(sleep)");
        let pid = error.details()["run"]["stdout"].as_str().unwrap().trim().parse::<u32>().unwrap();
        assert_eq!(error.details()["run"]["survivors"], json!([{ "pid": pid, "name": "sleep" }]));
        remote.run_as_root(&format!("kill {pid}"));
    }

    async fn secrets_reach_neither_the_journal_nor_the_log() {
        let (remote, session) = Remote::ready(Platform::Linux).await;
        let check = session.run(r#"[ "$PIN" = "$(cat)" ]"#).variable("PIN", "271828").stdin("271828").idempotency_key("k");
        assert_eq!(check.await.unwrap().exit_code, Some(0));
        assert_eq!(remote.run("stat -c %a .local/state/rdp-agent; grep -rl 271828 .local/state/rdp-agent || true"), "700\n");
    }
}
