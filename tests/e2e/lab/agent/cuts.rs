//! Cutting the connection at seeded moments, connecting again and repeating the call.

use std::fs;

use super::*;

const FILE_BYTES: usize = 1_500_000;
/// Stretches each step of an exchange, so that a cut can fall between any two.
const DELAY: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Work {
    Command,
    Push,
    Pull,
}

async fn perform(remote: &Remote, session: &Session, work: Work, name: &str) -> Result<(), Error> {
    match work {
        Work::Command => {
            let post =
                session.run_program(remote.probe(&[&format!("append={name}"), "sleep=0.05", &format!("say={name}")]));
            post.idempotency_key(name).await.map(|ran| assert_eq!((ran.exit_code, ran.stdout.trim()), (Some(0), name)))
        }
        Work::Push => session.files().push(remote.local("source"), name).idempotency_key(name).await.map(drop),
        Work::Pull => session.files().pull("source", remote.local(name)).await.map(drop),
    }
}

/// Returns how many cuts found the work not yet done, and how many found it done but unreported.
async fn cut_and_repeat(platform: Platform, cuts: u32) -> [u32; 2] {
    let ((remote, first), data) = (Remote::ready(platform).await, noise(FILE_BYTES));
    first.close().await;
    remote.write("source", &data);
    fs::write(remote.local("source"), &data).unwrap();
    let connect = async || {
        let (session, wire) = Wire::connect(remote.options(), DELAY).await;
        session.agent().start().launch(false).await.unwrap();
        (session, wire)
    };
    let (mut session, mut wire) = connect().await;
    let works = [Work::Command, Work::Push, Work::Command, Work::Pull];
    let mut spans = Vec::new();
    for (index, work) in works.into_iter().enumerate() {
        let started = std::time::Instant::now();
        perform(&remote, &session, work, &format!("uncut{index}")).await.unwrap();
        spans.push(started.elapsed());
    }

    let mut counts = [0; 2];
    for (round, seed) in noise(10 * cuts as usize).into_iter().enumerate() {
        if counts.iter().sum::<u32>() == cuts {
            return counts;
        }
        let work = works[round % 4];
        let name = format!("round{round}");
        // Half of them fall near the start of a command or the end of a transfer, where the work takes effect.
        let share = match (f64::from(seed) / 255.0, round % 8 < 4, work) {
            (share, true, _) => share,
            (share, false, Work::Command) => share / 8.0,
            (share, false, _) => 1.0 - share / 8.0,
        };
        let cutting = async {
            tokio::time::sleep(spans[round % 4].mul_f64(share)).await;
            wire.cut();
        };
        let (outcome, ()) = tokio::join!(perform(&remote, &session, work, &name), cutting);
        (session, wire) = connect().await;

        let file = || if work == Work::Pull { fs::read(remote.local(&name)).ok() } else { remote.read(&name) };
        let was_done = file().is_some();
        assert!(work == Work::Command || file().is_none_or(|file| file == data), "{name} is corrupt");
        match &outcome {
            Ok(()) => assert!(was_done, "{name} was reported but not done"),
            Err(error) if error.is_safe_to_retry() => assert!(!was_done, "{name} was done, against {error}"),
            Err(error) => assert_eq!(error.code(), ErrorCode::AutomationIndeterminate, "{name}: {error}"),
        }
        counts[usize::from(was_done)] += u32::from(outcome.is_err());
        let is_taken = work == Work::Push && was_done;
        if is_taken {
            remote.at_home(&format!("rm {name}"));
        }
        perform(&remote, &session, work, &name).await.unwrap_or_else(|error| panic!("{name}: {error}"));
        match work {
            Work::Command => assert_eq!(remote.executions(&name), 1, "{name}"),
            _ if is_taken => assert!(file().is_none(), "{name} was put in place twice"),
            _ => assert!(file().as_ref() == Some(&data), "{name} is corrupt"),
        }
    }
    panic!("too few cuts fell during a call: {counts:?}")
}

with_both_agents! {
    async fn eight_cuts(platform) {
        cut_and_repeat(platform, 8).await;
    }

    async fn hundred_cuts(platform) {
        let [before, after] = cut_and_repeat(platform, 100).await;
        println!("{before} cuts came before the work took effect, and {after} after");
        assert!(before >= 10 && after >= 10, "{before} and {after}");
    }
}
