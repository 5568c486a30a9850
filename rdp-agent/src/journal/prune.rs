//! Keeping the journal within its bounds. A key is never dropped before its time.

use std::cmp::Reverse;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rdp_agent_protocol::{RequestId, Result};

use super::store::{KEYS, Name, OUTPUT, RECORD, REQUESTS, Store};

pub struct Kept {
    pub age: Duration,
    pub requests: usize,
    pub output_bytes: u64,
}

pub const KEPT: Kept = Kept { age: Duration::from_secs(7 * 24 * 3600), requests: 10_000, output_bytes: 256 << 20 };

struct Entry {
    name: Name,
    modified: SystemTime,
    bytes: u64,
}

impl Entry {
    /// `None` if the file has another extension, or cannot be looked at.
    fn read(part: &str, file: &std::fs::DirEntry, extension: &str) -> Option<Self> {
        let file_name = file.file_name();
        let stem = file_name.to_str()?.strip_suffix(extension)?.strip_suffix('.')?;
        let metadata = file.metadata().ok()?;
        let name = Name(format!("{part}/{stem}"));
        Some(Self { name, modified: metadata.modified().ok()?, bytes: metadata.len() })
    }

    /// The time in the id of the request that this entry records.
    fn made_unix(&self) -> Option<u64> {
        let (_, id) = self.name.0.split_once('/')?;
        let id = RequestId::try_from(id.to_owned()).ok()?;
        Some(id.made_unix())
    }
}

/// Newest first.
fn list(folder: &Path, parts: &[&str], extension: &str) -> Vec<Entry> {
    let mut entries = Vec::<Entry>::new();
    for part in parts {
        let Ok(files) = folder.join(part).read_dir() else { continue };
        entries.extend(files.flatten().filter_map(|file| Entry::read(part, &file, extension)));
    }
    entries.sort_by_key(|entry| Reverse(entry.modified));
    entries
}

/// Returns how many keys are left.
pub fn prune(folder: &Path, kept: Kept) -> Result<usize> {
    // Listing is slow, so it is done without the lock.
    let keys = list(folder, &[KEYS], RECORD);
    let requests = list(folder, &[REQUESTS], RECORD);
    let outputs = list(folder, &[KEYS, REQUESTS], OUTPUT);
    let is_old = |entry: &Entry| entry.modified.elapsed().is_ok_and(|age| age > kept.age);

    let mut store = Store::open(folder)?;
    let is_idle = |entry: &&Entry| {
        let modified = store.path(&entry.name, RECORD).metadata().and_then(|metadata| metadata.modified());
        modified.ok() == Some(entry.modified) && !store.is_held(&entry.name)
    };
    let old_keys = keys.iter().filter(|key| is_old(key)).filter(is_idle).collect::<Vec<_>>();
    let surplus = requests.iter().enumerate().filter(|(rank, request)| *rank >= kept.requests || is_old(request));
    let surplus = surplus.map(|(_, request)| request).filter(is_idle).collect::<Vec<_>>();
    if let Some(newest) = surplus.iter().filter_map(|request| request.made_unix()).max() {
        store.header.forgotten_until_unix = newest.max(store.header.forgotten_until_unix);
        store.write_header()?;
    }
    for entry in old_keys.iter().chain(&surplus) {
        store.remove(&entry.name);
    }

    let mut total_bytes = 0;
    for output in outputs {
        total_bytes += output.bytes;
        if total_bytes > kept.output_bytes {
            let _ = std::fs::remove_file(store.path(&output.name, OUTPUT));
        }
    }
    Ok(keys.len() - old_keys.len())
}
