//! What a command costs from a shell, beside the cheapest one and beside a program that does nothing.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rdp_tests::{Ctl, Desktop, Server};

use crate::report;

const ROUNDS: usize = 300;

fn time(command: &mut Command) -> Duration {
    // The desktop's reaction to the last key is not this command's cost.
    std::thread::sleep(Duration::from_millis(10));
    let started = Instant::now();
    assert!(command.stdout(Stdio::null()).stderr(Stdio::inherit()).status().unwrap().success());
    started.elapsed()
}

pub fn run() {
    let desktop = Desktop::start(Server::Xrdp);
    let ctl = Ctl::of(&desktop);
    ctl.data("connect");
    desktop.expect("ready", serde_json::json!({}));
    let mut nothing = Command::new(rdp_tests::built("nothing"));
    ctl.prepare(&mut nothing);
    let mut commands = [ctl.command("keyboard press f9"), ctl.command("session info"), nothing];
    let mut times = <[Vec<_>; 3]>::default();
    for _ in 0..ROUNDS {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            times.push(time(command));
        }
    }
    desktop.eventually("every key", || {
        desktop.events("key_up").iter().filter(|event| event["key"] == "F9").count() == ROUNDS
    });
    let [press, info, nothing] = times;
    report::medians("A key press with `rdpctl`", &press, "`rdpctl session info`", &info, 1.5);
    report::medians("That whole command", &press, "a program that does nothing", &nothing, 3.0);
}
