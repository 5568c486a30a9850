//! The agent's own log. It never holds a command, its environment or its output.

use std::fs;
use std::io::Write as _;
use std::path::PathBuf;
use std::time::SystemTime;

use parking_lot::Mutex;

const MAX_BYTES: u64 = 1 << 20;

static PATH: Mutex<Option<PathBuf>> = Mutex::new(None);

macro_rules! log {
    ($($argument:tt)*) => { $crate::log::append(format!($($argument)*)) };
}

pub(crate) use log;

pub fn write_to(path: Option<PathBuf>) {
    *PATH.lock() = path;
}

/// Opens the file each time, because the agents in an account's other sessions share it.
pub fn append(message: String) {
    let Some(path) = &*PATH.lock() else { return };
    if path.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
        let _ = fs::rename(path, path.with_extension("old.log"));
    }
    let line = format!("{:.3} [{}] {message}\n", rdp_agent_protocol::unix_time(SystemTime::now()), std::process::id());
    if let Ok(mut file) = fs::File::options().append(true).create(true).open(path) {
        let _ = file.write_all(line.as_bytes());
    }
}
