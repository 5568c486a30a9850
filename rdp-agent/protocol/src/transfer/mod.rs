//! Copying a file in either direction. The receiver says what it has from an earlier attempt, the sender says where
//! it will start, the data follows, and then the sender's digest of the whole.

mod part_file;
mod source;

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

pub use self::part_file::PartFile;
pub use self::source::Source;
use crate::{Conversation, Failure, Result};

const READ_BYTES: usize = 256 * 1024;

/// The first `length` bytes of a file, by their digest.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Prefix {
    length: u64,
    sha256: String,
}

/// A file whose every byte has passed through this end.
#[derive(Clone, Debug)]
pub struct Copied {
    /// Its digest in hexadecimal.
    pub sha256: String,
    /// How much of it an earlier attempt had delivered.
    pub resumed_from: u64,
}

/// The digest of what has been read or written so far.
#[derive(Clone, Default)]
struct Tally {
    hasher: Sha256,
    length: u64,
}

impl Tally {
    /// Reads to the end.
    fn of(mut reader: impl Read, path: &Path, conversation: &mut impl Conversation) -> Result<Self> {
        let mut tally = Self::default();
        let mut buffer = vec![0; READ_BYTES];
        loop {
            let length = reader.read(&mut buffer).map_err(|cause| Failure::file("read", path, cause))?;
            if length == 0 {
                break;
            }
            conversation.check()?;
            tally.add(&buffer[..length]);
        }
        Ok(tally)
    }

    fn add(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.length += bytes.len() as u64;
    }

    fn prefix(&self) -> Prefix {
        Prefix { length: self.length, sha256: hex::encode(self.hasher.clone().finalize()) }
    }
}

#[cfg(test)]
mod tests;
