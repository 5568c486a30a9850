//! The receiving half of a transfer: a file beside the destination, which takes its place only when it is whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read as _, Seek as _, Write as _};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use same_file::Handle;
use sha2::{Digest as _, Sha256};

use super::{Copied, Tally};
use crate::{Conversation, Failure, FailureKind, Result};

const FLUSH_BYTES: u64 = 16 << 20;
/// How much of the digest of the destination's name goes into the part file's name.
const NAME_DIGEST_BYTES: usize = 8;
const LOCK_INTERVAL: Duration = Duration::from_millis(20);

/// A file that is being received. Dropping it removes what has arrived, unless the transfer was only interrupted.
pub struct PartFile {
    destination: PathBuf,
    path: PathBuf,
    file: File,
    is_kept: bool,
}

impl PartFile {
    /// Opens what an earlier attempt left for this destination, or starts anew. Transfers to one place take turns.
    pub fn open(destination: &Path, create_directories: bool, conversation: &mut impl Conversation) -> Result<Self> {
        let unwritable = |cause| Failure::file("write", destination, cause);
        loop {
            if let Some(part_file) = Self::try_open(destination, create_directories).map_err(unwritable)? {
                return Ok(part_file);
            }
            std::thread::sleep(LOCK_INTERVAL);
            conversation.check()?;
        }
    }

    fn try_open(destination: &Path, create_directories: bool) -> io::Result<Option<Self>> {
        let names_folder = destination.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
        let existing = destination.metadata().ok();
        if names_folder || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("that names a folder or a device; give the file's own name"));
        }
        let destination =
            if destination.is_symlink() { destination.canonicalize() } else { std::path::absolute(destination) }?;
        let (Some(folder), Some(name)) = (destination.parent(), destination.file_name()) else {
            return Err(io::Error::other("the path has no file name"));
        };
        if create_directories {
            fs::create_dir_all(folder)?;
        }
        // The name resembles nothing that a program which watches the folder could be waiting for.
        let digest = Sha256::digest(name.as_encoded_bytes());
        let path = folder.join(format!(".{}.rdp-part", hex::encode(&digest[..NAME_DIGEST_BYTES])));
        let Some(file) = lock(&path)? else { return Ok(None) };
        let part_file = Self { file, destination, path, is_kept: false };
        if let Some(existing) = existing {
            if existing.permissions().readonly() {
                return Err(io::Error::other("the file is read-only"));
            }
            // Some file systems have no permissions to keep.
            let _ = part_file.file.set_permissions(existing.permissions());
        }
        Ok(Some(part_file))
    }

    /// Receives a file of this size, up to the sender's seal, and checks it.
    pub fn receive(
        &mut self,
        size: u64,
        conversation: &mut impl Conversation,
        progress: impl FnMut(u64),
    ) -> Result<Copied> {
        self.fill(size, conversation, progress).inspect_err(|failure| self.fail(failure))
    }

    /// Keeps what has arrived if a later attempt could go on from it.
    pub fn fail(&mut self, failure: &Failure) {
        self.is_kept = matches!(failure.kind, FailureKind::Interrupted | FailureKind::Timeout);
    }

    fn fill(&self, size: u64, conversation: &mut impl Conversation, mut progress: impl FnMut(u64)) -> Result<Copied> {
        let mut file = &self.file;
        let unwritable = |cause| Failure::file("write", &self.destination, cause);
        let mut tally = Tally::of(file.take(size), &self.path, conversation)?;
        conversation.say(&tally.prefix())?;
        if conversation.hear::<u64>()? != tally.length {
            tally = Tally::default();
        }
        let resumed_from = tally.length;
        file.set_len(resumed_from).map_err(unwritable)?;
        file.seek(io::SeekFrom::Start(resumed_from)).map_err(unwritable)?;
        // The disk works while the data is still arriving, which leaves little for the last flush.
        std::thread::scope(|scope| {
            let (flush, flush_requests) = mpsc::sync_channel(1);
            let file_to_flush = &self.file;
            let flushing = scope.spawn(move || flush_requests.iter().try_for_each(|()| file_to_flush.sync_data()));
            while tally.length < size {
                let piece = conversation.receive()?;
                if piece.len() as u64 > size - tally.length {
                    return Err(Failure::new(FailureKind::Protocol, "more of a file arrived than was announced"));
                }
                file.write_all(&piece).map_err(unwritable)?;
                tally.add(&piece);
                let has_passed_a_flush_point = tally.length % FLUSH_BYTES < piece.len() as u64;
                if has_passed_a_flush_point {
                    let _ = flush.try_send(());
                }
                progress(tally.length);
            }
            drop(flush);
            flushing.join().expect("flushing does not panic").map_err(unwritable)
        })?;
        file.sync_all().map_err(unwritable)?;
        let theirs = conversation.hear::<String>()?;
        let sha256 = tally.prefix().sha256;
        if theirs != sha256 {
            let message = format!("{} arrived with the digest {sha256}, not {theirs}", self.destination.display());
            return Err(Failure::new(FailureKind::Checksum, message));
        }
        Ok(Copied { sha256, resumed_from })
    }

    /// Puts the file in place. If that fails, as when a program has the old one open, the data stays for next time.
    pub fn commit(mut self) -> Result<()> {
        self.is_kept = true;
        fs::rename(&self.path, &self.destination)
            .map_err(|cause| Failure::file("replace", &self.destination, cause))?;
        // Only some systems can flush a folder.
        let _ = File::open(self.destination.with_file_name("")).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for PartFile {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// `None` while another transfer has it.
fn lock(path: &Path) -> io::Result<Option<File>> {
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other(format!("{} is in the way", path.display())));
    }
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    // Its last holder may have renamed or removed it between our opening and our locking.
    let is_still_there = || {
        let opened = Handle::from_file(file.try_clone().ok()?).ok()?;
        Some(opened == Handle::from_path(path).ok()?)
    };
    let is_ours = !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && is_still_there() == Some(true);
    Ok(is_ours.then_some(file))
}
