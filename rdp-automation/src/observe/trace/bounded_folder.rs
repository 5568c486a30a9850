//! A folder of a trace in which the oldest files make room for new ones.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rdp_core::run_blocking;

use super::create_private_folder;
use crate::Error;
use crate::{Readers, write_whole};

/// A file's name begins with the milliseconds since 1970, which have this many digits.
const STAMP_DIGITS: usize = 13;

pub(super) struct BoundedFolder {
    name: &'static str,
    folder: PathBuf,
    max_files: usize,
    max_bytes: u64,
    sizes: Mutex<BTreeMap<String, u64>>,
}

/// Whether a trace could have written a file of this name. Any other file in the folder is never removed.
pub(super) fn is_ours(name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    let is_stamped =
        name.split_once('-').is_some_and(|(stamp, _)| stamp.len() == STAMP_DIGITS && stamp.parse::<u64>().is_ok());
    is_plain && is_stamped && (name.ends_with(".png") || name.ends_with(".json"))
}

impl BoundedFolder {
    pub fn open(trace: &Path, name: &'static str, max_files: usize, max_bytes: u64) -> io::Result<Self> {
        let folder = trace.join(name);
        create_private_folder(&folder)?;
        let files = folder.read_dir()?.flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            Some((name, entry.metadata().ok()?.len()))
        });
        let sizes = Mutex::new(files.filter(|(name, _)| is_ours(name)).collect());
        Ok(Self { name, folder, max_files, max_bytes, sizes })
    }

    /// Gives the file's path within the trace.
    pub async fn put(self: &Arc<Self>, name: String, content: Vec<u8>) -> Option<String> {
        let bounded_folder = self.clone();
        let writing = run_blocking(move || match bounded_folder.write(&name, &content) {
            Ok(()) => Ok(format!("{}/{name}", bounded_folder.name)),
            Err(cause) => Err(Error::file("write", &bounded_folder.folder.join(&name), cause)),
        });
        match writing.await {
            Ok(path) => Some(path),
            Err(error) => {
                tracing::warn!(%error, "a file of the trace was lost");
                None
            }
        }
    }

    fn write(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let mut sizes = self.sizes.lock();
        while !self.has_room(&sizes, content.len() as u64)
            && let Some((oldest, _)) = sizes.pop_first()
        {
            let _ = std::fs::remove_file(self.folder.join(oldest));
        }
        sizes.insert(name.to_owned(), content.len() as u64);
        write_whole(&self.folder.join(name), content, Readers::Owner)
    }

    fn has_room(&self, sizes: &BTreeMap<String, u64>, new_bytes: u64) -> bool {
        sizes.len() < self.max_files && sizes.values().sum::<u64>() + new_bytes <= self.max_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_of_our_own_files_go_also_after_reopening() {
        let trace = tempfile::tempdir().unwrap();
        let write = |number: u64, bytes| {
            BoundedFolder::open(trace.path(), "screens", 3, 100)
                .unwrap()
                .write(&format!("{}-0.png", 1_700_000_000_000 + number), &vec![0; bytes])
        };
        let left = || {
            let mut names = trace
                .path()
                .join("screens")
                .read_dir()
                .unwrap()
                .map(|entry| entry.unwrap().file_name().into_string().unwrap())
                .collect::<Vec<_>>();
            names.sort();
            names.iter().map(|name| name.trim_start_matches("170000000000")).collect::<Vec<_>>().join(" ")
        };
        write(0, 10).unwrap();
        std::fs::write(trace.path().join("screens/mine.png"), [0; 500]).unwrap();
        for number in 1..5 {
            write(number, 10).unwrap();
        }
        assert_eq!(left(), "2-0.png 3-0.png 4-0.png mine.png");
        write(5, 85).unwrap();
        assert_eq!(left(), "4-0.png 5-0.png mine.png");
    }
}
