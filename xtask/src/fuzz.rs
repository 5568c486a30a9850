//! `cargo xtask fuzz`.

use std::process::Command;

use crate::shell::{Result, announce, built, cached, cargo, copy, root, run};

const TARGETS: [&str; 11] = [
    "agent_frame",
    "selector",
    "chord",
    "address",
    "connection_file",
    "call_json",
    "decompression",
    "monitors",
    "gateway_response",
    "server_hello",
    "window_orders",
];

pub fn fuzz(arguments: &[String]) -> Result<()> {
    let (numbers, names) = arguments.iter().partition::<Vec<_>, _>(|argument| argument.parse::<u32>().is_ok());
    if let Some(unknown) = names.iter().find(|name| !TARGETS.contains(&name.as_str())) {
        return Err(format!("there is no fuzz target {unknown}, only {}", TARGETS.join(", ")));
    }
    let tools = cached("cargo-fuzz")?;
    if !tools.join("bin").exists() {
        announce("Installing cargo-fuzz");
        run(cargo().args(["install", "--debug", "--locked", "cargo-fuzz@^0.13", "--root"]).arg(&tools))?;
    }
    if !root().join("fuzz/Cargo.lock").exists() {
        copy(&root().join("Cargo.lock"), &root().join("fuzz/Cargo.lock"))?;
    }
    let seconds = numbers.first().map_or("600", |number| number.as_str());
    let is_asked_for = |target: &str| names.is_empty() || names.iter().any(|name| name.as_str() == target);
    for target in TARGETS.iter().filter(|target| is_asked_for(target)) {
        announce(&format!("Fuzzing {target}"));
        let mut fuzz = Command::new(tools.join("bin/cargo-fuzz"));
        // The parsers have no unsafe code for a sanitizer to check.
        fuzz.args(["run", "--sanitizer", "none", "--codegen-units", "16", "--target-dir"]).arg(built("fuzz"));
        fuzz.arg(target).arg("--").arg(format!("-dict=fuzz/words/{target}.dict"));
        fuzz.args(["-verbosity=0", "-print_funcs=0", "-print_final_stats=1"]);
        fuzz.arg(format!("-max_total_time={seconds}"));
        run(fuzz.current_dir(root()).env("RUSTC_BOOTSTRAP", "1"))
            .map_err(|why| format!("{why}. Keep what it found, from fuzz/artifacts, in tests/e2e/parsers.rs"))?;
    }
    Ok(())
}
