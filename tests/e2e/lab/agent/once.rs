use super::*;

fn request_id(error: &Error) -> &str {
    error.details()["request_id"].as_str().unwrap()
}

with_both_agents! {
    async fn a_key_runs_its_command_once_across_callers_and_agents(platform) {
        let (remote, session) = Remote::ready(platform).await;
        let post = || session.run_program(remote.probe(&["append=posted", "await=go", "say=Beleg №1", "exit=2"])).idempotency_key("invoice/1 ü");
        let callers = [(); 4].map(|()| begin(post()));
        remote.eventually("it to begin", || remote.executions("posted") == 1);
        remote.write("go", b"");
        let mut results = Vec::new();
        for caller in callers {
            results.push(caller.await.unwrap().unwrap());
        }
        assert_eq!(results.iter().filter(|ran| !ran.replayed).count(), 1);

        remote.signal_agent("KILL");
        remote.preinstall("");
        let replayed = post().await.unwrap();
        assert!(replayed.replayed && replayed.replayed_at_unix > replayed.finished_unix);
        assert!(session.agent().status().await.unwrap().adopted_replacement);
        let queried = session.agent().query_result(&replayed.request_id).await.unwrap();
        assert_eq!(queried.state, RequestState::Finished);
        for ran in results.iter().chain([&queried.run.unwrap()]) {
            assert_eq!((ran.pid, ran.exit_code, ran.stdout.as_str()), (replayed.pid, Some(2), "Beleg №1\n"));
        }
        assert_refused(post().stdin("other").await, ErrorCode::IdempotencyKeyReused, "different");
        assert_eq!(remote.executions("posted"), 1);

        let launch = || session.run_program(remote.probe(&["append=opened", "sleep=600"])).mode(RunMode::Detach).idempotency_key("app");
        assert_eq!(launch().await.unwrap().pid, launch().await.unwrap().pid);
        assert_refused(session.run_program(["typo"]).idempotency_key("fixed").await, ErrorCode::SpawnFailed, "typo");
        assert!(!session.run_program(remote.probe(&[])).idempotency_key("fixed").await.unwrap().replayed);
        assert_eq!(remote.executions("opened"), 1);
        assert_refused(session.agent().query_result("17").await, ErrorCode::InvalidRequest, "not a request id");
    }

    async fn a_lost_reply_is_asked_for_and_only_the_unknowable_is_indeterminate(platform) {
        let remote = Remote::new(platform);
        let connect = async || {
            let (session, wire) = Wire::connect(remote.options(), Duration::ZERO).await;
            remote.expect("ready", json!({}));
            (session, wire)
        };
        let (session, wire) = connect().await;
        remote.preinstall("");
        session.agent().start().launch(false).await.unwrap();
        let command = |session: &Session, mark: &str| {
            let running = begin(session.run_program(remote.probe(&[&format!("append={mark}"), &format!("await={mark}.go"), "say=done"])));
            (running, mark.to_owned())
        };
        let begun = |mark: &str| remote.eventually("it to begin", || remote.executions(mark) == 1);

        // The path stalls for so long that the agent gives the channel up, and the command ends meanwhile.
        let (running, mark) = command(&session, "stalled");
        begun(&mark);
        wire.hold(true);
        remote.eventually("the link to end", || remote.at_home(&format!("cat {}/agent.log", remote.agent_folder())).contains("lost the client"));
        remote.write("stalled.go", b"");
        wire.hold(false);
        let ran = running.await.unwrap().unwrap();
        assert_eq!((ran.stdout.as_str(), ran.replayed, remote.executions(&mark)), ("done\n", false, 1));

        // The connection is cut with one command running and another on its way.
        let (running, mark) = command(&session, "cut");
        begun(&mark);
        wire.hold(true);
        let (unsent, _) = command(&session, "unsent");
        tokio::time::sleep(seconds(0.3)).await;
        wire.cut();
        let lost = |outcome| assert_fails(outcome, ErrorCode::AutomationIndeterminate, Delivery::Uncertain, "query_result");
        let running = lost(running.await.unwrap());
        let unsent = lost(unsent.await.unwrap());
        assert_refused(session.run("echo").await, ErrorCode::NotConnected, "");
        let (session, _) = connect().await;
        let query = |error: &Error| session.agent().query_result(request_id(error));
        assert_eq!(query(&unsent).await.unwrap().state, RequestState::NeverRan);
        assert_eq!(query(&running).await.unwrap().state, RequestState::Running);
        remote.write("cut.go", b"");
        assert_eq!(query(&running).wait(seconds(30.0)).await.unwrap().run.unwrap().stdout, "done\n");
        assert_eq!((remote.executions("cut"), remote.executions("unsent")), (1, 0));

        // The agent dies under a command, so that nobody sees how it ends.
        let orphan = || session.run_program(remote.probe(&["append=orphan", "sleep=600"])).idempotency_key("orphan");
        let running = begin(orphan());
        begun("orphan");
        remote.signal_agent("KILL");
        remote.preinstall("");
        let error = lost(running.await.unwrap());
        session.agent().start().launch(false).await.unwrap();
        assert_eq!(query(&error).await.unwrap().state, RequestState::Unknown);
        assert!(lost(orphan().await).message().contains("the agent ended"));
        assert_eq!(remote.executions("orphan"), 1);
    }
}

tests! {
    async fn nothing_runs_that_the_journal_could_not_record() {
        let (remote, session) = Remote::ready(Platform::Linux).await;
        remote.run("chmod a-w .local/state/rdp-agent/journal");
        assert_refused(session.run("echo ran >marks").await, ErrorCode::RemoteFileError, "journal");
        assert_eq!(remote.executions("marks"), 0);
    }
}
