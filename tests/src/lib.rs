//! What the end-to-end tests, the benchmarks and the demo share: the lab's real servers, and a scripted one for faults.

#[cfg(unix)]
mod desktop;
pub mod scripted;

use std::path::PathBuf;

#[cfg(unix)]
pub use desktop::{Desktop, Server, Setup};

/// A path in the repository.
pub fn source(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A path in the folder that cargo built the running test or program into.
pub fn built(path: &str) -> PathBuf {
    let folder = std::env::current_exe().unwrap().with_file_name("");
    if folder.ends_with("deps") { folder.join("..") } else { folder }.join(path)
}

/// Runs a program to its end, and returns what it printed. Panics with that if it fails.
pub fn succeed(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?} did not start: {cause}"));
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?} ended with {}:\n{printed}", output.status);
    printed
}

/// Bytes that look random and are the same on every run.
pub fn noise(length: usize) -> Vec<u8> {
    let states = std::iter::successors(Some(0x9e37_79b9_7f4a_7c15_u64), |state| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    });
    states.map(|state| (state >> 56) as u8).take(length).collect()
}
