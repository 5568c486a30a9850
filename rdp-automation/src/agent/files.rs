//! The remote machine's files.

use std::path::PathBuf;

use rdp_agent_protocol::Request;

use super::{FileInfo, ListTransfers, PullFile, PushFile, request};
use crate::operation::prelude::*;
use crate::{Deadline, Seconds};

/// The remote machine's files, from [`Session::files`]. A relative remote path starts at the home folder.
#[derive(Clone, Copy, Debug)]
pub struct Files<'a>(&'a Session);

impl Session {
    /// The remote machine's files. They need the [agent](crate::agent).
    pub fn files(&self) -> Files<'_> {
        Files(self)
    }
}

impl Files<'_> {
    /// Copies a local file to the remote machine.
    pub fn push(self, local_path: impl Into<PathBuf>, remote_path: impl Into<String>) -> Call<PushFile> {
        self.0.call(PushFile::default().local_path(local_path.into()).remote_path(remote_path.into()))
    }

    /// Copies a remote file to this machine.
    pub fn pull(self, remote_path: impl Into<String>, local_path: impl Into<PathBuf>) -> Call<PullFile> {
        self.0.call(PullFile::default().remote_path(remote_path.into()).local_path(local_path.into()))
    }

    /// Describes a remote file, which need not exist.
    pub fn stat(self, path: impl Into<String>) -> Call<StatFile> {
        self.0.call(StatFile::default().path(path.into()))
    }

    /// Lists a remote folder.
    pub fn list(self, path: impl Into<String>) -> Call<ListFiles> {
        self.0.call(ListFiles::default().path(path.into()))
    }

    /// Tells how far this session's transfers have got.
    pub fn transfers(self) -> Call<ListTransfers> {
        self.0.call(ListTransfers::default())
    }
}

/// Describes a remote file or folder, which need not exist.
#[parameters(call)]
pub struct StatFile {
    /// The remote path.
    pub path: String,
    /// Whether to compute a file's SHA-256 digest, which reads all of it.
    #[default(true)]
    pub hash: bool,
    /// How long to wait.
    #[default(Seconds::new(600))]
    pub timeout: Seconds,
}

impl Operation for StatFile {
    const METADATA: Metadata =
        Metadata::new("files.stat", Changes::Nothing, Screen::NotNeeded, Permission::FilesAndAllTools)
            .positional(&["path"]);
    type Output = FileInfo;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        request::ask(session, Request::Stat { path: self.path, hash: self.hash }, Deadline::after(self.timeout)).await
    }
}

/// Lists a remote folder, sorted by name.
#[parameters(call)]
pub struct ListFiles {
    /// The remote path.
    #[default(".".to_owned())]
    pub path: String,
    /// How long to wait.
    #[default(Seconds::new(60))]
    pub timeout: Seconds,
}

impl Operation for ListFiles {
    const METADATA: Metadata =
        Metadata::new("files.list", Changes::Nothing, Screen::NotNeeded, Permission::FilesAndAllTools)
            .positional(&["path?"]);
    type Output = Vec<FileInfo>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        request::ask(session, Request::List { path: self.path }, Deadline::after(self.timeout)).await
    }
}
