//! Local folders as drives of the remote desktop ([MS-RDPEFS]).

mod channel;
mod information;
mod loan;
mod names;
mod open;
mod request;
mod volume;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use channel::{Orders, serve};
pub use loan::LentDrive;
pub(crate) use volume::Root;

use crate::{Connection, Deadline, Error, Result};

const MAX_DRIVES: usize = 64;
const MAX_NAME_BYTES: usize = 32;
/// xrdp knows a drive by this much of its name.
const SHORT_NAME_BYTES: usize = 7;

/// A local folder to share. The remote side cannot reach anything outside it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Drive {
    /// The local folder.
    #[schemars(extend("format" = "path"))]
    pub path: PathBuf,
    /// Its name on the remote side: up to 32 letters, digits, `-` or `_`.
    pub name: String,
    /// Whether the remote side may only read.
    #[serde(default)]
    pub read_only: bool,
}

impl Drive {
    /// A writable drive.
    pub fn new(path: impl Into<PathBuf>, name: impl Into<String>) -> Self {
        Self { path: path.into(), name: name.into(), read_only: false }
    }

    /// The same drive, for reading only.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    fn short_name(&self) -> &str {
        &self.name[..self.name.len().min(SHORT_NAME_BYTES)]
    }
}

/// A shared folder, and whether the server took it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DriveStatus {
    /// Its name on the remote side.
    pub name: String,
    /// The local folder.
    pub path: String,
    /// Whether the remote side may only read.
    pub read_only: bool,
    /// False if the server refused it or never answered, as when its policy forbids drives.
    pub accepted: bool,
}

/// Checks the drives and opens their folders. Touches the disk.
pub(crate) fn open_roots(drives: &[Drive]) -> Result<Vec<Root>> {
    Error::check_limit("the number of drives", drives.len(), MAX_DRIVES)?;
    let mut roots = Vec::new();
    for (index, drive) in drives.iter().enumerate() {
        roots.push(open_root(drive, &drives[..index])?);
    }
    Ok(roots)
}

fn open_root(drive: &Drive, others: &[Drive]) -> Result<Root> {
    let is_plain = drive.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if !is_plain || !(1..=MAX_NAME_BYTES).contains(&drive.name.len()) {
        return Err(Error::invalid(format!("{:?} is not a drive name", drive.name))
            .with_hint(format!("Use 1 to {MAX_NAME_BYTES} ASCII letters, digits, - or _")));
    }
    if let Some(other) = others.iter().find(|other| other.short_name().eq_ignore_ascii_case(drive.short_name())) {
        return Err(Error::invalid(format!("the drive names {} and {} are too alike", other.name, drive.name))
            .with_hint(format!("Make them differ in their first {SHORT_NAME_BYTES} characters")));
    }
    Root::open(drive.clone()).map_err(|cause| Error::file("share the folder", &drive.path, cause))
}

impl Connection {
    /// The shared folders, once the server has answered for each or has had its time to.
    pub async fn drives(&self, deadline: Deadline) -> Result<Vec<DriveStatus>> {
        let answered = self.shared.until(|state| state.drives.iter().all(|(_, answer)| answer.is_some()).then_some(()));
        let answered = deadline.limit("the server to take the drives", answered);
        self.shared.before_channels_are_due(answered).await.transpose()?;
        let status = |(drive, answer): &(Drive, Option<bool>)| DriveStatus {
            name: drive.name.clone(),
            path: drive.path.to_string_lossy().into_owned(),
            read_only: drive.read_only,
            accepted: *answer == Some(true),
        };
        Ok(self.shared.state().drives.iter().map(status).collect())
    }
}
