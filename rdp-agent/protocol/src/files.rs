//! What is said about files.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::unix_time;

/// What a path names. Links are followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileKind {
    /// An ordinary file.
    File,
    /// A folder.
    Directory,
    /// A device, a pipe, or a link that leads nowhere.
    #[serde(other)]
    Other,
}

impl FileKind {
    fn of(metadata: &Metadata) -> Self {
        if metadata.is_file() {
            Self::File
        } else if metadata.is_dir() {
            Self::Directory
        } else {
            Self::Other
        }
    }
}

/// A remote file or folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileInfo {
    /// Its whole path.
    pub path: String,
    /// The last part of that.
    pub name: String,
    /// Whether there is anything at the path. If not, the other fields are absent.
    pub exists: bool,
    /// What it is.
    pub kind: Option<FileKind>,
    /// A file's size in bytes.
    pub size: Option<u64>,
    /// When it was last written, in seconds since 1970.
    pub modified_unix: Option<f64>,
    /// How long ago that was, by the remote machine's own clock.
    pub age_seconds: Option<f64>,
    /// A file's SHA-256 digest in hexadecimal, if it was asked for.
    pub sha256: Option<String>,
}

impl FileInfo {
    #[doc(hidden)]
    pub fn new(path: &Path, metadata: Option<&Metadata>) -> Self {
        let modified_unix = metadata.and_then(|metadata| metadata.modified().ok()).map(unix_time);
        Self {
            path: path.display().to_string(),
            name: path.file_name().unwrap_or_default().display().to_string(),
            exists: metadata.is_some(),
            kind: metadata.map(FileKind::of),
            size: metadata.filter(|metadata| metadata.is_file()).map(Metadata::len),
            modified_unix,
            age_seconds: modified_unix.map(|modified| unix_time(SystemTime::now()) - modified),
            sha256: None,
        }
    }
}

/// What a folder holds, sorted by name.
pub type Listing = Vec<FileInfo>;

/// The agent's answer to a push.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PushStart {
    /// Send the file.
    Ready,
    /// This request, or one with its key, has put the file in place already.
    Done(PushReport),
}

/// A file that was put in place. The journal stores this, so fields are only ever added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "the client's result describes each field")]
pub struct PushReport {
    pub request_id: String,
    pub path: String,
    pub size: u64,
    pub sha256: String,
    pub resumed_from: u64,
    pub modified_unix: f64,
    pub replayed_at_unix: Option<f64>,
}
