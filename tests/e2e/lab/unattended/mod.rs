//! Dead links, coming back, and explaining failures, with real servers behind a faulty path.

mod delivery;
mod liveness;
mod reconnecting;
mod rounds;
mod tracing;

use rdp_automation::agent::Platform;
use rdp_automation::{ConnectOptions, Delivery, DisconnectReason, ErrorCode, EventKind, ReconnectStop, Session};
use rdp_tests::{Desktop, Fault, Proxy, Remote, Server, built, succeed};
use serde_json::{Value, json};

use crate::outcomes::{assert_fails, assert_refused, begin, seconds};

fn through(proxy: &Proxy, desktop: &Desktop) -> ConnectOptions {
    desktop.options().port(proxy.port).keep_alive(seconds(1.0))
}

/// Waits until the server's silence would count.
fn await_trust(desktop: &Desktop, session: &Session) {
    desktop.eventually("keep-alives to be answered", || session.info().answers_keep_alive);
}

/// Signals the processes that serve the desktop's connections.
fn signal_server(desktop: &Desktop, signal: &str) {
    let connected =
        format!("ss -Htnp state established sport = {} | grep -o 'pid=[0-9]*' | cut -c5- | sort -u", desktop.port);
    desktop.run_as_root(&format!("{connected} >>served.pids; xargs -r kill -{signal} <served.pids 2>/dev/null; [ {signal} = STOP ] || : >served.pids"));
}

fn assert_soak_is_flat(connects: u32) {
    let printed = succeed(std::process::Command::new(built("soak")).args([connects.to_string(), "100".to_owned()]));
    eprintln!("{printed}");
    let [early, late] = [0, 1].map(|line| serde_json::from_str::<Value>(printed.lines().nth(line).unwrap()).unwrap());
    assert_eq!((&late["threads"], &late["descriptors"]), (&early["threads"], &early["descriptors"]), "{printed}");
    // The allocator's own slack varies by a few frames. One frame lost with each connect is ten times that.
    assert!(late["kib"].as_u64().unwrap() < early["kib"].as_u64().unwrap() + 32 * 1024, "{printed}");
}

#[test]
fn a_short_soak_leaves_nothing_behind() {
    assert_soak_is_flat(48);
}

#[test]
fn a_thousand_connects_leave_nothing_behind() {
    assert_soak_is_flat(1000);
}
