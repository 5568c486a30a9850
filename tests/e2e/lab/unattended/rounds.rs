//! Seeded rounds: one fault, at a random byte of connecting or of one kind of operation, judged from the far side.

use std::collections::BTreeMap;
use std::time::Duration;

use rdp_automation::{Drive, Result};
use rdp_tests::noise;

use super::*;

const KINDS: [&str; 10] = ["connect", "connect", "click", "type", "chord", "drag", "clipboard", "drive", "run", "push"];
const FAULTS: [&str; 8] =
    ["reset", "black hole", "half-open", "one-way", "stall", "drip", "killed server", "stopped server"];
/// Far beyond every timeout in a round.
const HANG: Duration = Duration::from_secs(150);
const PATIENCE: Duration = Duration::from_secs(6);

struct Round<'a> {
    remote: &'a Remote,
    proxy: Proxy,
    number: usize,
    kind: &'static str,
    fault: &'static str,
    /// From 0 to 1.
    chance: [f64; 2],
}

impl Round<'_> {
    fn options(&self) -> ConnectOptions {
        let options = self.remote.options().port(self.proxy.port).keep_alive(seconds(1.0));
        options.reconnect(true).reconnect_delay(seconds(0.1)).drive(Drive::new(self.remote.local("share"), "share"))
    }

    /// A place on the pad that no other round uses.
    fn place(&self) -> (i32, i32) {
        (610 + 10 * (self.number % 32) as i32, 110 + 10 * (self.number / 32) as i32)
    }

    /// Has the fault strike within about so many bytes, most often early, and runs the work.
    async fn troubled<T>(&self, bytes: u64, work: impl Future<Output = T>) -> T {
        let at = (bytes as f64).powf(self.chance[0]) as u64 - 1;
        let time = seconds(0.3 + 3.7 * self.chance[1]);
        let on_path =
            [Fault::Reset, Fault::BlackHole, Fault::HalfOpen, Fault::OneWay, Fault::Stall(time), Fault::Drip(time)];
        let on_path = on_path.get(FAULTS.iter().position(|fault| *fault == self.fault).unwrap());
        // A signal takes a while to arrive, so the path holds still meanwhile.
        self.proxy.strike_after(at, on_path.copied().unwrap_or(Fault::Stall(seconds(0.3))));
        let start = self.proxy.carried();
        let is_done = std::sync::atomic::AtomicBool::new(false);
        let signalling = async {
            while on_path.is_none()
                && self.proxy.carried() < start + at
                && !is_done.load(std::sync::atomic::Ordering::SeqCst)
            {
                tokio::time::sleep(seconds(0.002)).await;
            }
            if on_path.is_none() {
                signal_server(self.remote, if self.fault == "killed server" { "KILL" } else { "STOP" });
            }
        };
        let working = async {
            let outcome = work.await;
            is_done.store(true, std::sync::atomic::Ordering::SeqCst);
            outcome
        };
        let (outcome, ()) = tokio::join!(working, signalling);
        self.proxy.take_planned().into_iter().for_each(|fault| self.proxy.strike(fault));
        outcome
    }

    async fn act(&self, session: &Session) -> Result<()> {
        let ((x, y), name) = (self.place(), format!("r{}x", self.number));
        match self.kind {
            "click" => self.troubled(300, session.mouse().click(x, y).timeout(PATIENCE).into_future()).await.map(drop),
            "type" => self
                .troubled(
                    3000,
                    session
                        .keyboard()
                        .type_text(name.to_uppercase())
                        .delay(seconds(0.02))
                        .timeout(PATIENCE)
                        .into_future(),
                )
                .await
                .map(drop),
            "chord" => self
                .troubled(
                    600,
                    session.keyboard().press("ctrl+shift+f9").hold(seconds(0.1)).timeout(PATIENCE).into_future(),
                )
                .await
                .map(drop),
            "drag" => self
                .troubled(
                    3000,
                    session.mouse().drag([(x, y), (x + 5, 440)]).modifiers(["ctrl"]).timeout(PATIENCE).into_future(),
                )
                .await
                .map(drop),
            "clipboard" => {
                self.troubled(200, session.clipboard().set(name).timeout(PATIENCE).into_future()).await.map(drop)
            }
            "drive" => {
                session.drives().list().await?;
                let reading = async {
                    self.remote.run("timeout -s KILL 5 cat thinclient_drives/share/data >/dev/null 2>&1 &");
                    session.wait_until_stable().timeout(PATIENCE).await.map(drop)
                };
                self.troubled(300_000, reading).await
            }
            kind => {
                session.agent().start().launch(false).await?;
                match kind {
                    "run" => {
                        self.troubled(2000, session.run(format!("echo ran >>{name}")).into_future()).await.map(drop)
                    }
                    _ => self
                        .troubled(300_000, session.files().push(self.remote.local("share/data"), name).into_future())
                        .await
                        .map(drop),
                }
            }
        }
    }

    /// How often the far side has seen the whole action, and whether it has seen any of it. `None` if it cannot tell.
    fn seen(&self, keys_before: usize) -> Option<(usize, bool)> {
        let ((x, y), name) = (self.place(), format!("r{}x", self.number));
        let at =
            |kind, x, y| self.remote.events(kind).iter().filter(|event| event["x"] == x && event["y"] == y).count();
        let keys = self
            .remote
            .events("key_down")
            .split_off(keys_before)
            .iter()
            .map(|event| event["key"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>();
        let mut typed = keys.into_iter().filter(|key| key.len() == 1 || key == "F9").collect::<Vec<_>>();
        // A key that is down when the link dies repeats, as any held key does.
        typed.dedup_by(|a, b| a == b && a == "F9");
        Some(match self.kind {
            "click" | "drag" => (at("button-press", x, y), at("button-press", x, y) > 0),
            "type" => (typed.concat().matches(&name.to_uppercase()).count(), !typed.is_empty()),
            "chord" => (typed.len(), !typed.is_empty()),
            "run" => (self.remote.executions(&name), self.remote.executions(&name) > 0),
            "push" => self
                .remote
                .read(&name)
                .inspect(|file| assert!(*file == noise(300_000), "a partial file"))
                .map_or((0, false), |_| (1, true)),
            _ => return None,
        })
    }

    /// Gives the outcome in a word.
    async fn play(&self) -> &'static str {
        let keys_before = self.remote.events("key_down").len();
        let (session, outcome) = match self.kind {
            "connect" => match self.troubled(400_000, Session::connect(self.options().timeout(PATIENCE))).await {
                Ok(session) => (Some(session), Ok(())),
                Err(error) => (None, Err(error)),
            },
            _ => {
                let session = Session::connect(self.options()).await.unwrap();
                await_trust(self.remote, &session);
                let outcome = self.act(&session).await;
                (Some(session), outcome)
            }
        };
        assert!(outcome.as_ref().err().is_none_or(|error| error.code() != ErrorCode::InternalError), "{outcome:?}");
        if self.fault == "stopped server" {
            signal_server(self.remote, "KILL");
        }

        // Once the form has had this click, it has had whatever went before.
        let session = match session {
            Some(session) => session,
            None => Session::connect(self.options()).await.unwrap(),
        };
        let barrier = json!({ "x": self.place().0 + 3, "y": self.place().1 + 3, "button": 2 });
        while let Err(error) =
            session.mouse().click(self.place().0 + 3, self.place().1 + 3).button(rdp_automation::Button::Middle).await
        {
            session.wait_until_connected().await.unwrap_or_else(|last| {
                panic!("{error}, then {last}: {:?}\n{}", session.info(), self.remote.server_state())
            });
        }
        self.remote.expect("button-release", barrier);
        // If the click was repeated, the form's report may be of the first, with the second still under way.
        self.remote.eventually("everything to be released", || self.remote.held().is_empty());
        if let Some((whole, any)) = self.seen(keys_before) {
            let is_true = match &outcome {
                Ok(()) => whole == 1,
                Err(error) if error.is_safe_to_retry() => !any,
                Err(_) => whole <= 1,
            };
            assert!(is_true, "{outcome:?}, and the far side saw it {whole} times");
        }
        session.close().await;
        outcome.map_or_else(|error| error.delivery().as_str(), |()| "succeeded")
    }
}

/// Each desktop plays every so many of the rounds, on a thread of its own.
fn play(rounds: usize, desktops: usize) {
    crate::show_logs();
    let dice = noise(2 * rounds);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let on_one_desktop = async |first: usize| {
        let (remote, session) = Remote::ready(Platform::Linux).await;
        std::fs::create_dir(remote.local("share"))
            .and_then(|()| std::fs::write(remote.local("share/data"), noise(300_000)))
            .unwrap();
        session.close().await;
        let mut outcomes = Vec::new();
        for number in (first..rounds).step_by(desktops) {
            let kind = KINDS[number % KINDS.len()];
            let fault = FAULTS[(number + number / 40) % FAULTS.len()];
            let chance = [0, 1].map(|index| f64::from(dice[2 * number + index]) / 255.0);
            eprintln!("desktop {first}, round {number}: {fault} during {kind}");
            let round = Round { remote: &remote, proxy: Proxy::to(remote.port).await, number, kind, fault, chance };
            outcomes.push(tokio::time::timeout(HANG, round.play()).await.expect("the round to end"));
        }
        outcomes
    };
    let mut tally = BTreeMap::<_, usize>::new();
    std::thread::scope(|threads| {
        let runtime = &runtime;
        let on_one_desktop = &on_one_desktop;
        let start = |first| {
            std::thread::Builder::new()
                .name(format!("desktop {first}"))
                .spawn_scoped(threads, move || runtime.block_on(on_one_desktop(first)))
                .unwrap()
        };
        for thread in (0..desktops).map(start).collect::<Vec<_>>() {
            thread.join().unwrap().into_iter().for_each(|outcome| *tally.entry(outcome).or_default() += 1);
        }
    });
    eprintln!("{tally:?}");
    assert!(
        ["succeeded", "uncertain"].iter().all(|outcome| tally.contains_key(outcome)),
        "the faults missed: {tally:?}"
    );
}

#[test]
fn a_few_rounds() {
    play(30, 3);
}

#[test]
fn five_hundred_rounds() {
    play(500, 7);
}
