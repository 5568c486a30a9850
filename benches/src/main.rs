//! Benchmarks in the lab. Each measures its baseline in the same run, and reports the ratio.

#[cfg(target_os = "linux")]
mod agent;
#[cfg(target_os = "linux")]
mod cli;
#[cfg(target_os = "linux")]
mod drives;
#[cfg(target_os = "linux")]
mod frames;
#[cfg(target_os = "linux")]
mod languages;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(target_os = "linux")]
mod ocr;
#[cfg(target_os = "linux")]
mod steps;
#[cfg(target_os = "linux")]
mod ui;

use std::time::Duration;

#[cfg(target_os = "linux")]
#[tokio::main]
async fn main() {
    let chosen = std::env::args().skip(1).collect::<Vec<_>>();
    let wants = |name: &str| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name);
    println!("| Work | Ours | Baseline | Ratio |\n|---|---|---|---|");
    if wants("frames") {
        frames::run().await;
    }
    if wants("ocr") {
        ocr::run().await;
    }
    if wants("drives") {
        drives::run().await;
    }
    if wants("agent") {
        agent::run().await;
    }
    if wants("ui") {
        ui::run().await;
    }
    if wants("languages") {
        languages::run().await;
    }
    if wants("cli") {
        cli::run();
    }
    if wants("steps") {
        steps::run().await;
    }
    if wants("limits") {
        limits::run().await;
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("The benchmarks need the lab, which needs Linux.");
}

/// Prints the medians of two series of times.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
fn report(work: &str, ours: Vec<Duration>, baseline_name: &str, baseline: Vec<Duration>) {
    let [ours, baseline] = [ours, baseline].map(|mut times| {
        times.sort();
        times[times.len() / 2]
    });
    println!("| {work} | {ours:.2?} | {baseline:.2?} ({baseline_name}) | {:.4} |", ours.div_duration_f64(baseline));
}
