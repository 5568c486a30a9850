//! A model's step: a click, settling, and a scaled screenshot, beside the part of it that is not ours.

use std::time::{Duration, Instant};

use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

use crate::report;

const ROUNDS: usize = 20;
const SETTLE: Duration = Duration::from_millis(300);

pub async fn run() {
    let desktop = Desktop::start_with(Server::Xrdp, Setup { size: (1920, 1080), ..Setup::default() });
    let session = desktop.connect().await;
    let mut ours = Vec::new();
    let mut unavoidable = Vec::new();
    for round in 0..ROUNDS {
        // Two buttons in turn, so that each click repaints both.
        let started = Instant::now();
        let y = [110, 157][round % 2];
        let seen = session
            .computer()
            .act(json!({ "action": "left_click", "coordinate": [340, y] }))
            .settle(SETTLE)
            .await
            .unwrap();
        let took = started.elapsed();
        let age = session.frame().unwrap().age();
        assert!(seen.settled && seen.screenshot.unwrap().width == 1280 && age < took);
        ours.push(took);
        unavoidable.push(took - age + SETTLE);
    }
    report::medians(
        "A model's step, shown at 1280x720",
        &ours,
        "the server's last repaint, and 300 ms",
        &unavoidable,
        1.2,
    );
}
