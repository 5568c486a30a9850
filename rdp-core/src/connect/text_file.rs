//! Reading the files that a person may have edited on any system.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;

use crate::{Error, Result};

/// The text of the file opened at `path`. `what` names its size in the error for one that is too large.
pub fn read(opened: io::Result<File>, path: &Path, what: &str, max_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let read = opened.and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes));
    let length = read.map_err(|cause| Error::file("read", path, cause))?;
    Error::check_limit(what, length, max_bytes)?;
    // A byte order mark overrides the encoding, so this reads UTF-16 too.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}
