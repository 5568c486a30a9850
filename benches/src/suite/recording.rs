//! What the recorder adds to a click, while it reads the frames of the clicks before.

use std::time::{Duration, Instant};

use rdp_tests::{Desktop, Server};

use crate::report;

const ROUNDS: usize = 4;
const CLICKS: usize = 15;
/// A quick person's time between two clicks.
const PAUSE: Duration = Duration::from_millis(400);
const ALLOWED: Duration = Duration::from_millis(20);
/// The buttons "New invoice" and "Post".
const BUTTONS: [(i32, i32); 2] = [(95, 105), (95, 435)];

pub async fn run() {
    let desktop = Desktop::start(Server::Xrdp);
    let session = super::at_rest(&desktop).await;
    let mut plain = Vec::new();
    let mut recorded = Vec::new();
    for is_recorded in [false, true].repeat(ROUNDS) {
        if is_recorded {
            session.record().start().await.unwrap();
        }
        for (x, y) in BUTTONS.into_iter().cycle().take(CLICKS) {
            tokio::time::sleep(PAUSE).await;
            let started = Instant::now();
            session.mouse().click(x, y).await.unwrap();
            if is_recorded { &mut recorded } else { &mut plain }.push(started.elapsed());
        }
        if is_recorded {
            assert!(session.record().stop().await.unwrap().text.contains("New invoice"));
        }
    }
    for percent in [50, 95] {
        let work = format!("A recorded click, percentile {percent}");
        let allowed = report::percentile(&plain, percent) + ALLOWED;
        report::times(&work, report::percentile(&recorded, percent), "20 ms more than a plain one", allowed, 1.0);
    }
}
