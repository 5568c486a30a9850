//! The sending half of a transfer.

use std::fs::{File, Metadata};
use std::io::{self, Read as _, Seek as _};
use std::path::{Path, PathBuf};

use super::{Copied, Prefix, Tally};
use crate::frame::MAX_BODY_BYTES;
use crate::{Conversation, Failure, FailureKind, Result};

/// A file to send. One that is replaced by a rename meanwhile is sent whole as it was.
pub struct Source {
    path: PathBuf,
    file: File,
    metadata: Metadata,
}

impl Source {
    /// Opens an ordinary file.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            // Opening a pipe would wait for a writer.
            if !path.metadata()?.is_file() {
                return Err(io::Error::other("it is not an ordinary file"));
            }
            let file = File::open(path)?;
            Ok(Self { path: path.to_owned(), metadata: file.metadata()?, file })
        };
        open().map_err(|cause| Failure::file("read", path, cause))
    }

    /// The file as it was when it was opened.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The digest of the whole file, which must not have changed since it was opened.
    pub fn sha256(&self, conversation: &mut impl Conversation) -> Result<String> {
        // One byte more shows that it has grown, without following it for ever.
        let whole = self.tally(self.metadata.len() + 1, conversation)?.prefix();
        let now = self.file.metadata().map_err(|cause| self.unreadable(cause))?;
        if whole.length != self.metadata.len() || now.modified().ok() != self.metadata.modified().ok() {
            return Err(self.changed());
        }
        Ok(whole.sha256)
    }

    /// Sends all that the receiver lacks, but not yet the [seal](Self::seal).
    pub fn send(&self, conversation: &mut impl Conversation, mut progress: impl FnMut(u64)) -> Result<Copied> {
        let theirs = conversation.hear::<Prefix>()?;
        let size = self.metadata.len();
        let mut tally = self.tally(theirs.length.min(size), conversation)?;
        if tally.prefix() != theirs {
            tally = self.tally(0, conversation)?;
        }
        let resumed_from = tally.length;
        conversation.say(&resumed_from)?;
        let mut buffer = vec![0; MAX_BODY_BYTES];
        while tally.length < size {
            let length = (size - tally.length).min(MAX_BODY_BYTES as u64) as usize;
            let piece = &mut buffer[..length];
            (&self.file).read_exact(piece).map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => self.changed(),
                _ => self.unreadable(cause),
            })?;
            tally.add(piece);
            conversation.send(piece)?;
            progress(tally.length);
        }
        // Times alone would not do: Windows may leave them be while a writer has the file open.
        let sha256 = tally.prefix().sha256;
        if self.sha256(conversation)? != sha256 {
            return Err(self.changed());
        }
        Ok(Copied { sha256, resumed_from })
    }

    /// Sends the digest, without which the receiver does not put the file in place.
    pub fn seal(copied: &Copied, conversation: &mut impl Conversation) -> Result<()> {
        conversation.say(&copied.sha256)
    }

    /// Reads from the start, and leaves the file's position after that.
    fn tally(&self, length: u64, conversation: &mut impl Conversation) -> Result<Tally> {
        (&self.file).rewind().map_err(|cause| self.unreadable(cause))?;
        Tally::of((&self.file).take(length), &self.path, conversation)
    }

    fn unreadable(&self, cause: io::Error) -> Failure {
        Failure::file("read", &self.path, cause)
    }

    fn changed(&self) -> Failure {
        Failure::new(FailureKind::FileChanged, format!("{} changed while it was being read", self.path.display()))
    }
}
