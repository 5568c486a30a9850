//! Snapshots of a crowded window, beside a walk through it with Python's AT-SPI binding in the same desktop.

use std::time::{Duration, Instant};

use rdp_automation::agent::Platform;
use rdp_tests::Stage;

use crate::report;

const SIZES: [(usize, usize); 2] = [(2000, 7), (20_000, 3)];

pub async fn run() {
    let stage = Stage::in_lab(Platform::Linux).await;
    let session = &stage.session;
    let mut per_element = Vec::new();
    for (size, rounds) in SIZES {
        let launch = session.programs().launch("/opt/lab/crowd.py").args(["show", &size.to_string()]);
        let program = launch.timeout(Duration::from_secs(120)).await.unwrap();
        session
            .element("0.0")
            .window(&program.window.reference)
            .find()
            .timeout(Duration::from_secs(120))
            .await
            .unwrap();
        let mut ours = Vec::new();
        let mut theirs = Vec::new();
        for _ in 0..rounds {
            let started = Instant::now();
            let snapshot = session.ui().snapshot().window(&program.window.reference).hidden(true).await.unwrap();
            ours.push(started.elapsed());
            let printed = stage.lab().run(&format!("/opt/lab/crowd.py walk {size}"));
            let (seconds, count) = printed.trim().split_once(' ').unwrap();
            assert!(snapshot.complete && snapshot.elements.len() == count.parse::<usize>().unwrap(), "{count}");
            theirs.push(Duration::from_secs_f64(seconds.parse().unwrap()));
        }
        per_element.push(ours.iter().map(|time| *time / size as u32).collect::<Vec<_>>());
        report::medians(&format!("A snapshot of {size} elements"), &ours, "pyatspi", &theirs, None);
        session.programs().close_pid(program.pid).force(true).await.unwrap();
    }
    report::medians("Each element of 20000", &per_element[1], "of 2000", &per_element[0], None);
}
