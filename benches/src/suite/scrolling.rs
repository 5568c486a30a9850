//! The CPU time that following a scrolling window takes, beside `xfreerdp3` with the same codec.

use std::time::Duration;

use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

use super::{FULL_HD, at_rest, canvas};
use crate::{gauge, report};

const STEPS: usize = 150;
const ROUNDS: usize = 3;
/// Makes `xfreerdp3` take what we do. Its own choice would be the lossy graphics pipeline, and xrdp's bitmap cache.
pub(super) const LOSSLESS: &str =
    "/network:modem /bpp:32 /cache:bitmap:off,glyph:off,offscreen:off /compression-level:1";

/// CPU time, and the bytes that the server sent meanwhile.
fn scroll(desktop: &Desktop, cpu: impl Fn() -> Duration) -> (Duration, f64) {
    let sent = || {
        let facts = desktop.run(&format!("ss -Htin state established sport = {}", desktop.port));
        facts.split_whitespace().find_map(|fact| fact.strip_prefix("bytes_sent:")).unwrap().parse::<f64>().unwrap()
    };
    let scrolls = desktop.events("scrolled").len();
    let sent_before = sent();
    let cpu_before = cpu();
    desktop.order(json!(["scroll", STEPS]));
    std::thread::sleep(Duration::from_millis(100) * STEPS as u32);
    desktop.eventually("the scrolling to end", || desktop.events("scrolled").len() > scrolls);
    (cpu() - cpu_before, sent() - sent_before)
}

fn with_xfreerdp(desktop: &Desktop, viewer: &Desktop) -> (Duration, f64) {
    let Desktop { port, username, password, .. } = desktop;
    let client = viewer.run(&format!(
        "xfreerdp3 /v:127.0.0.1:{port} /u:{username} /p:{password} /cert:ignore /size:1920x1080 {LOSSLESS} >client.log 2>&1 & echo $!"
    ));
    std::thread::sleep(Duration::from_secs(5));
    let cost = scroll(desktop, || gauge::cpu(client.trim()));
    viewer.run(&format!("kill {client}"));
    std::thread::sleep(Duration::from_secs(1));
    cost
}

pub async fn run() {
    let desktop = canvas();
    let viewer = Desktop::start_with(Server::Shadow, Setup { size: FULL_HD, program: "none", ..Setup::default() });
    let mut ours = (Vec::new(), Vec::new());
    let mut theirs = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let session = at_rest(&desktop).await;
        ours.extend([scroll(&desktop, gauge::own_cpu)]);
        session.close().await;
        theirs.extend([with_xfreerdp(&desktop, &viewer)]);
    }
    report::medians("CPU to follow a scrolling window for 15 s", &ours.0, "`xfreerdp3`", &theirs.0, 1.0);
    let mean = |bytes: Vec<f64>| bytes.iter().sum::<f64>() / ROUNDS as f64;
    report::megabytes("What the server sent for that", mean(ours.1), "`xfreerdp3`", mean(theirs.1), None);
}
