//! What the end-to-end tests, the benchmarks and the demo share: the lab's real servers, and a scripted one for faults.

mod chat;
#[cfg(unix)]
mod ctl;
#[cfg(unix)]
mod desktop;
#[cfg(unix)]
mod installed;
#[cfg(unix)]
mod ledger;
#[cfg(target_os = "linux")]
mod proxy;
#[cfg(unix)]
mod remote;
pub mod scripted;
mod stage;
mod wire;
#[cfg(unix)]
mod workplace;

use std::path::PathBuf;

pub use chat::{Asked, ChatServer, Maker, Reply};
#[cfg(unix)]
pub use ctl::Ctl;
#[cfg(unix)]
pub use desktop::{Desktop, Server, Setup};
#[cfg(unix)]
pub use installed::Installed;
#[cfg(unix)]
pub use ledger::Layout;
#[cfg(target_os = "linux")]
pub use proxy::{Fault, Proxy};
#[cfg(unix)]
pub use remote::Remote;
pub use stage::{PIN, Stage};
pub use wire::{Link, Wire};
#[cfg(unix)]
pub use workplace::{Program, Workplace};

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

/// Stands in for the Cyrillic pack, whose weights the tests lack: the standard recognizer, with an alphabet in which
/// `i`, `l` and `p` are Cyrillic letters.
pub fn transliterating_recognizer(folder: &std::path::Path) -> PathBuf {
    let standard = PathBuf::from(std::env::var_os("RDP_MODELS_DIR").unwrap()).join("PP-OCRv6_rec_small.onnx");
    let mut model = rten_onnx::onnx::ModelProto::parse_buf(&std::fs::read(standard).unwrap()).unwrap();
    let listed = model.metadata_props.iter_mut().find(|entry| entry.key.as_deref() == Some("character")).unwrap();
    listed.value = listed.value.as_ref().map(|listed| listed.replace('i', "и").replace('l', "л").replace('p', "п"));
    let path = folder.join("transliterating.onnx");
    std::fs::write(&path, model.write_buf().unwrap()).unwrap();
    path
}

/// Bytes that look random and are the same on every run.
pub fn noise(length: usize) -> Vec<u8> {
    let states = std::iter::successors(Some(0x9e37_79b9_7f4a_7c15_u64), |state| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    });
    states.map(|state| (state >> 56) as u8).take(length).collect()
}
