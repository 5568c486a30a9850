//! A session's folder. Its daemon holds a lock in it for as long as it lives, which no crash can leave behind.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rdp_automation::trace::{create_private_folder, private_file};
use rdp_automation::{Readers, write_whole};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::environment::sessions_folder;
use crate::failure::{Failure, Result};

const MAX_NAME_BYTES: usize = 64;
/// A file lock cannot be waited for with a timeout, so it is polled at this interval.
const RETRY_INTERVAL: Duration = Duration::from_millis(5);
const EXIT_WAIT: Duration = Duration::from_secs(6);

#[derive(Clone)]
pub struct Home {
    pub name: String,
    pub folder: PathBuf,
}

/// Where a daemon listens. Every release has to read it, in order to replace that daemon.
#[derive(Serialize, Deserialize)]
pub(super) struct Endpoint {
    pub pid: u32,
    pub address: PathBuf,
}

impl Home {
    pub fn new(name: &str) -> Result<Self> {
        let is_allowed = |character: char| character.is_alphanumeric() || "-_.".contains(character);
        let is_plain = name.chars().all(is_allowed) && !name.starts_with('.');
        if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Err(Failure::invalid(format!("{name:?} is not a session name"))
                .with_hint("Use up to 64 letters, digits, dots, - or _"));
        }
        Ok(Self { name: name.to_owned(), folder: sessions_folder()?.join(name) })
    }

    pub fn all() -> Result<Vec<Self>> {
        let entries = sessions_folder()?.read_dir().into_iter().flatten().flatten();
        let mut homes = entries.filter_map(|entry| Self::new(entry.file_name().to_str()?).ok()).collect::<Vec<_>>();
        homes.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(homes)
    }

    pub fn trace(&self) -> PathBuf {
        self.folder.join("trace")
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join("daemon.log")
    }

    pub(super) fn create(&self) -> Result<()> {
        create_private_folder(&self.folder).map_err(|cause| Failure::file("create", &self.folder, cause))
    }

    pub fn is_running(&self) -> bool {
        File::open(self.folder.join("lock"))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
    }

    pub fn wait_until_free(&self) {
        retry_for(EXIT_WAIT, || (!self.is_running()).then_some(()));
    }

    /// Gives `None` if another daemon has the lock. It retries, because `is_running` also holds the lock for a moment.
    pub(super) fn lock(&self) -> Result<Option<File>> {
        let path = self.folder.join("lock");
        let lock = private_file().truncate(false).open(&path).map_err(|cause| Failure::file("open", &path, cause))?;
        let is_held = retry_for(Duration::from_millis(500), || lock.try_lock().ok()).is_some();
        Ok(is_held.then_some(lock))
    }

    pub(super) fn endpoint(&self) -> Option<Endpoint> {
        serde_json::from_slice(&fs::read(self.folder.join("endpoint.json")).ok()?).ok()
    }

    pub(super) fn set_endpoint(&self, endpoint: Option<&Endpoint>) -> Result<()> {
        self.write("endpoint.json", &endpoint)
    }

    /// The session's last info, if it ended without being asked to.
    pub fn ending(&self) -> Option<Value> {
        serde_json::from_slice(&fs::read(self.folder.join("ended.json")).ok()?).ok()
    }

    pub(super) fn keep_ending(&self, info: &Value) -> Result<()> {
        self.write("ended.json", info)
    }

    pub fn forget_ending(&self) {
        let _ = fs::remove_file(self.folder.join("ended.json"));
    }

    fn write(&self, name: &str, content: &impl Serialize) -> Result<()> {
        let path = self.folder.join(name);
        write_whole(&path, &super::line(content), Readers::Owner).map_err(|cause| Failure::file("write", &path, cause))
    }
}

pub(super) fn retry_for<T>(timeout: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            None if started.elapsed() < timeout => std::thread::sleep(RETRY_INTERVAL),
            outcome => return outcome,
        }
    }
}
