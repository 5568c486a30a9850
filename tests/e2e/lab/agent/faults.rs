//! Agents that hang, are of another version, or talk nonsense.

use super::*;

/// Plays an agent that sends these frames, and then notes what it is sent.
fn impersonate(remote: &Remote, frames: &[(u8, u32, &[u8])]) {
    let frame = |(kind, exchange, body): &(u8, u32, &[u8])| {
        [&[*kind][..], &exchange.to_le_bytes(), &(body.len() as u32).to_le_bytes(), body].concat()
    };
    remote.write("frames", &frames.iter().flat_map(frame).collect::<Vec<_>>());
    remote.run("python3 /opt/lab/channel.py rdp-automation-agent recite 9 <frames >heard 2>&1 &");
}

tests! {
    async fn an_agent_of_another_protocol_is_never_used_and_makes_way_for_a_launch() {
        let remote = Remote::new(Platform::Linux);
        let session = remote.connect().await;
        session.agent().status().await.unwrap();
        impersonate(&remote, &[(1, 0, br#"{"protocol": 99}"#)]);
        assert_refused(session.agent().start().launch(false).timeout(seconds(3.0)).await, ErrorCode::AgentUnavailable, "protocol 99");
        assert_eq!(remote.read("heard").unwrap(), b"");

        remote.on_shortcut("sleep 2; gmrun");
        let starting = begin(session.agent().start());
        impersonate(&remote, &[(1, 0, br#"{"protocol": 99}"#)]);
        assert!(!starting.await.unwrap().unwrap().adopted);
        assert_eq!(remote.read("heard").unwrap(), b"020000000000000000\n");
    }

    async fn nonsense_on_the_channel_costs_only_that_link() {
        let remote = Remote::new(Platform::Linux);
        let session = remote.connect().await;
        session.agent().status().await.unwrap();
        let hello = br#"{"protocol":1,"version":"9","platform":"linux","instance":"i","pid":1,"started_unix":0,"journal":"0","log_path":""}"#;
        for (frames, cause) in [(vec![(8, 1, &b"x"[..])], "no greeting"), (vec![(1, 0, &hello[..]), (8, 1, &[0; 40_000][..])], "claims 40000 bytes")] {
            impersonate(&remote, &frames);
            let started = std::time::Instant::now();
            while !session.agent().status().await.unwrap().last_error.is_some_and(|error| error.contains(cause)) {
                assert!(started.elapsed() < seconds(20.0), "{cause}");
                tokio::time::sleep(seconds(0.05)).await;
            }
        }
        remote.preinstall("");
        session.agent().start().launch(false).await.unwrap();
        assert_eq!(session.run("echo fine").await.unwrap().stdout, "fine\n");
    }

    async fn a_newcomer_is_sent_away_only_while_the_first_agent_answers() {
        let (remote, session) = Remote::ready(Platform::Linux).await;
        let first = remote.processes("rdp-agent");
        remote.preinstall("");
        remote.eventually("the newcomer to go", || remote.at_home(&format!("cat {}/agent.log", remote.agent_folder())).contains("exiting"));
        assert_eq!(session.agent().status().await.unwrap().pid, Some(first[0]));

        // Like one that has died without its channel being closed.
        remote.run(&format!("kill -STOP {}; setsid ./rdp-agent >>agent.out 2>&1 </dev/null &", first[0]));
        session.files().stat(".").timeout(seconds(12.0)).await.unwrap();
        assert_eq!(session.agent().status().await.unwrap().agent_changes, 1);
    }

    async fn a_hung_agent_is_noticed_and_replaced_and_what_it_was_sent_runs_once() {
        let (remote, session) = Remote::ready(Platform::Linux).await;
        remote.signal_agent("STOP");
        assert_eq!(session.agent().status().timeout(seconds(1.0)).await.unwrap().state, AgentState::Unresponsive);
        let posting = begin(session.run("echo ran >>marks"));
        let replacement = session.agent().restart().await.unwrap();
        assert_eq!((replacement.state, replacement.agent_changes), (AgentState::Up, 1));
        assert_eq!(posting.await.unwrap().unwrap().exit_code, Some(0));

        remote.signal_agent("CONT");
        remote.eventually("the old one to go", || remote.processes("rdp-agent") == [replacement.pid.unwrap()]);
        assert_eq!(remote.executions("marks"), 1);
        assert_eq!(session.agent().status().await.unwrap().instance, replacement.instance);
    }
}
