//! A benchmark's results, as rows of a table.

use std::fmt::Display;
use std::time::Duration;

pub const HEADING: &str = "| Work | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|";

pub fn percentile(times: &[Duration], percent: usize) -> Duration {
    let mut times = times.to_vec();
    times.sort();
    times[times.len() * percent / 100]
}

pub fn median(times: &[Duration]) -> Duration {
    percentile(times, 50)
}

/// Three significant digits.
pub fn rounded(number: f64) -> String {
    let decimals = if number == 0.0 { 0.0 } else { (2.0 - number.abs().log10().floor()).max(0.0) };
    format!("{number:.*}", decimals as usize)
}

pub fn shown(time: Duration) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|(size, _)| time.as_secs_f64() >= *size).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", rounded(time.as_secs_f64() / size))
}

/// `target` is the highest ratio that will do.
pub fn row(work: &str, ours: impl Display, baseline: impl Display, ratio: f64, target: impl Into<Option<f64>>) {
    let verdict = |target: f64| format!("{}{}", rounded(target), if ratio > target { ", **missed**" } else { "" });
    println!(
        "| {work} | {ours} | {baseline} | {} | {} |",
        rounded(ratio),
        target.into().map(verdict).unwrap_or_default()
    );
}

pub fn times(work: &str, ours: Duration, name: &str, baseline: Duration, target: impl Into<Option<f64>>) {
    row(work, shown(ours), format!("{}: {name}", shown(baseline)), ours.div_duration_f64(baseline), target);
}

pub fn medians(work: &str, ours: &[Duration], name: &str, baseline: &[Duration], target: impl Into<Option<f64>>) {
    times(work, median(ours), name, median(baseline), target);
}

pub fn megabytes(work: &str, ours: f64, name: &str, baseline: f64, target: impl Into<Option<f64>>) {
    let [shown, other] = [ours, baseline].map(|bytes| format!("{} MB", rounded(bytes / 1e6)));
    row(work, shown, format!("{other}: {name}"), ours / baseline, target);
}
