//! A click and a frame from each language's package, beside the same from Rust.
//!
//! Each program connects to the same desktop in turn. In every round it pauses for 2 ms, does the work once, and times
//! doing it again. The languages alternate over several passes, and the median of the passes' medians is reported.

use std::time::{Duration, Instant};

use rdp_tests::{Desktop, Installed, Server, source, succeed};

use crate::report;

const ROUNDS: usize = 300;
const PASSES: usize = 5;
const ALLOWANCE: Duration = Duration::from_micros(50);

async fn median(mut work: impl AsyncFnMut()) -> Duration {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        std::thread::sleep(Duration::from_millis(2));
        work().await;
        let started = Instant::now();
        work().await;
        times.push(started.elapsed());
    }
    report::median(&times)
}

pub async fn run() {
    let desktop = Desktop::start(Server::Xrdp);
    let installed = Installed::from_packages();
    let mut python = installed.python();
    python.arg(source("bindings/python/tests/bench.py"));
    let mut programs = [
        ("C", std::process::Command::new(installed.c(&source("tests/c/bench.c"), false))),
        ("Python", python),
        ("Node", installed.node(&source("bindings/node/test/bench.js"))),
        ("Go", installed.go(&source("bindings/go/internal/bench/main.go"), &[])),
    ];
    for (_, program) in &mut programs {
        _ = program.arg(ROUNDS.to_string()).env_remove("LD_LIBRARY_PATH").envs(desktop.environment())
    }
    let mut rust = <[Vec<_>; 2]>::default();
    let mut others = <[[Vec<_>; 2]; 4]>::default();
    for _ in 0..PASSES {
        let session = desktop.connect_with(desktop.options().width(1280).height(800)).await;
        rust[0].push(median(async || _ = session.mouse().click(800, 300).await.unwrap()).await);
        rust[1].push(median(async || _ = session.frame().unwrap()).await);
        session.close().await;
        for ((_, program), times) in programs.iter_mut().zip(&mut others) {
            for (line, times) in succeed(program).lines().zip(times) {
                times.push(Duration::from_nanos(line.parse().unwrap()));
            }
        }
    }
    for ((language, _), times) in programs.iter().zip(others) {
        for ((work, times), rust) in ["A click", "A frame"].iter().zip(times).zip(&rust) {
            let target = (report::median(rust) + ALLOWANCE).div_duration_f64(report::median(rust)).max(1.2);
            report::medians(&format!("{work} from {language}"), &times, "Rust", rust, target);
        }
    }
}
