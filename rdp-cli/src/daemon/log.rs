//! The daemon's log: two files of bounded size, without the session's secrets.

use std::io::Write as _;
use std::path::PathBuf;

use parking_lot::Mutex;
use rdp_automation::logs::{self, LogLevel, ReadLog, SetLogLevel};
use rdp_automation::trace::private_file;
use rdp_automation::{Redactor, Seconds};

use crate::environment;

const MAX_BYTES: u64 = 1 << 20;

pub(super) struct Log {
    path: PathBuf,
    pub redactor: Mutex<Redactor>,
}

impl Log {
    pub fn start(path: PathBuf) -> Self {
        let level = environment::variable("LOG").and_then(|level| serde_json::from_value(level.into()).ok());
        let _ = logs::set_level(SetLogLevel::default().level(level.unwrap_or(LogLevel::Info)));
        Self { path, redactor: Mutex::default() }
    }

    pub fn write(&self, message: &str) {
        let message = crate::output::escaped(&self.redactor.lock().text(message));
        let line = format!("{:.3} {message}\n", jiff::Timestamp::now());
        if self.path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            let _ = std::fs::rename(&self.path, self.path.with_extension("log.prev"));
        }
        let _ = private_file().append(true).open(&self.path).and_then(|mut file| file.write_all(line.as_bytes()));
    }

    /// Writes what the library has logged, waiting up to `timeout` for there to be anything.
    pub async fn copy(&self, timeout: Seconds) {
        for record in logs::read(ReadLog::default().timeout(timeout)).await.records {
            self.write(&format!("{:?} {}: {}", record.level, record.target, record.message));
        }
    }
}
