//! What getting a frame costs, beside copying one.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    black_box(work());
    started.elapsed()
}

pub async fn run() {
    let desktop = Desktop::start_with(Server::Xrdp, Setup { size: (1920, 1080), ..Setup::default() });
    let session = desktop.connect().await;
    let (mut gets, mut copies) = (Vec::new(), Vec::new());
    for round in 0..50 {
        let before = session.frame().unwrap();
        desktop.order(json!(["say", format!("Round {round}")]));
        session.wait_for_change().since(before.seq()).await.unwrap();
        gets.push(time(|| session.frame().unwrap()));
        copies.push(time(|| before.pixels().to_vec()));
    }
    crate::report("Get a 1920x1080 frame after a small change", gets, "one full copy", copies);
}
