//! Pushing and pulling files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rdp_agent_protocol::transfer::{PartFile, Source};
use rdp_agent_protocol::{Conversation as _, Effect, Failure, FailureKind, PushReport, PushStart, Request, Ticket};
use schemars::JsonSchema;
use serde::Serialize;

use super::exchange::{Blocking, Exchange};
use super::request::{self, PointOfNoReturn};
use super::{FileInfo, TransferDirection};
use crate::operation::prelude::*;
use crate::{Deadline, Delivery, Seconds};

/// A small file that changes under a pull, such as a status file, is soon pulled again.
const PULL_ATTEMPTS: u32 = 3;
const SMALL_BYTES: u64 = 8 << 20;

/// A file that is in place on the remote machine.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pushed {
    /// Always `verified`: both ends computed the same digest.
    pub delivery: Delivery,
    /// The request that put it there.
    pub request_id: String,
    /// Its whole remote path.
    pub remote_path: String,
    /// Its size in bytes.
    pub size: u64,
    /// Its SHA-256 digest in hexadecimal.
    pub sha256: String,
    /// How many bytes an earlier attempt had delivered.
    pub resumed_from: u64,
    /// When it was written, in seconds since 1970 by the remote clock.
    pub modified_unix: f64,
    /// Whether this is the record of an earlier call with the same key, and nothing was written now.
    pub replayed: bool,
    /// When the record was replayed.
    pub replayed_at_unix: Option<f64>,
}

impl Pushed {
    pub(super) fn new(report: PushReport, replayed: bool) -> Self {
        let PushReport { request_id, path: remote_path, size, sha256, resumed_from, modified_unix, .. } = report;
        let delivery = Delivery::Verified;
        let replayed_at_unix = report.replayed_at_unix.filter(|_| replayed);
        Self {
            delivery,
            request_id,
            remote_path,
            size,
            sha256,
            resumed_from,
            modified_unix,
            replayed,
            replayed_at_unix,
        }
    }
}

/// A remote file that is in place on this machine.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pulled {
    /// Its whole remote path.
    pub remote_path: String,
    /// The local path, as it was given.
    pub local_path: String,
    /// Its size in bytes.
    pub size: u64,
    /// Its SHA-256 digest in hexadecimal, on which both ends agreed.
    pub sha256: String,
    /// How many bytes an earlier attempt had delivered.
    pub resumed_from: u64,
    /// When the remote file was last written, in seconds since 1970 by the remote clock.
    pub modified_unix: Option<f64>,
    /// How long before the pull that was, by the same clock.
    pub age_seconds: Option<f64>,
}

/// Copies a local file to the remote machine, replacing any that is there. The file appears whole or not at all.
/// After a lost connection or a timeout, the same call goes on where it stopped.
#[parameters(call)]
pub struct PushFile {
    /// The local file.
    pub local_path: PathBuf,
    /// The remote file to write.
    pub remote_path: String,
    /// Whether to make the folders that are missing.
    pub create_directories: bool,
    /// For a folder from which a program takes files: for seven days, a call with this key writes nothing again.
    pub idempotency_key: Option<String>,
    /// How long the transfer may take.
    #[default(Seconds::new(3600))]
    pub timeout: Seconds,
}

impl Operation for PushFile {
    const METADATA: Metadata = Metadata::new("files.push", Changes::RemoteFiles, Screen::NotNeeded, Permission::Files)
        .positional(&["local_path", "remote_path"]);
    type Output = Pushed;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        let transfers = &session.agent_client().transfers;
        let transfer = transfers.begin(TransferDirection::Push, &self.local_path, &self.remote_path, deadline).await?;
        let digest = Arc::new(Mutex::new(String::new()));
        let attempt = |exchange: Exchange, ticket: Ticket, point| {
            let push = self.clone();
            let progress = transfer.reporter();
            let digest = digest.clone();
            exchange.blocking(move |agent| {
                let source = Source::open(&push.local_path)?;
                let id = ticket.id.to_string();
                let path = push.remote_path;
                let size = source.metadata().len();
                agent.say(&Request::Push { ticket, path, size, create_directories: push.create_directories })?;
                send(&source, &id, agent, &point, &digest, |bytes| progress(bytes, size)).map(Effect::Pushed)
            })
        };
        match request::once(session, self.idempotency_key.clone(), deadline, attempt).await? {
            (Effect::Pushed(report), true) if report.sha256 != *digest.lock() => {
                let message = "the idempotency key was used for a file with other content";
                Err(request::error(Failure::new(FailureKind::KeyReused, message)))
            }
            (Effect::Pushed(report), is_replay) => Ok(Pushed::new(report, is_replay)),
            _ => Err(request::wrong_effect()),
        }
    }
}

/// Leaves the local file's digest in `digest`, for comparing with the record of an earlier call.
fn send(
    source: &Source,
    id: &str,
    agent: &mut Blocking,
    point: &PointOfNoReturn,
    digest: &Mutex<String>,
    progress: impl FnMut(u64),
) -> Result<PushReport, Failure> {
    match agent.hear()? {
        // This very call put it there before its link was lost, and the local file may have moved on since.
        PushStart::Done(report) if report.request_id == id => Ok(report),
        PushStart::Done(report) => {
            *digest.lock() = source.sha256(agent)?;
            Ok(report)
        }
        PushStart::Ready => {
            let copied = source.send(agent, progress)?;
            digest.lock().clone_from(&copied.sha256);
            point.pass();
            Source::seal(&copied, agent)?;
            agent.hear()
        }
    }
}

/// Copies a remote file to this machine, byte for byte, replacing any that is there. The file appears whole or not
/// at all. After a lost connection or a timeout, the same call goes on where it stopped.
#[parameters(call)]
pub struct PullFile {
    /// The remote file.
    pub remote_path: String,
    /// The local file to write.
    pub local_path: PathBuf,
    /// Refuses a file that was last written longer ago than this, by the remote clock.
    pub max_age: Option<Seconds>,
    /// Whether to make the folders that are missing.
    pub create_directories: bool,
    /// How long the transfer may take.
    #[default(Seconds::new(3600))]
    pub timeout: Seconds,
}

impl Operation for PullFile {
    const METADATA: Metadata = Metadata::new("files.pull", Changes::LocalFiles, Screen::NotNeeded, Permission::Files)
        .positional(&["remote_path", "local_path"]);
    type Output = Pulled;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        let transfers = &session.agent_client().transfers;
        let transfer = transfers.begin(TransferDirection::Pull, &self.local_path, &self.remote_path, deadline).await?;
        let mut attempts = 0;
        loop {
            let attempt = |exchange: Exchange| {
                let pull = self.clone();
                let progress = transfer.reporter();
                exchange.blocking(move |agent| {
                    agent.say(&Request::Pull { path: pull.remote_path, max_age: pull.max_age.map(f64::from) })?;
                    let file = agent.hear::<FileInfo>()?;
                    let size = file.size.unwrap_or(0);
                    let received =
                        receive(file, &pull.local_path, pull.create_directories, agent, |bytes| progress(bytes, size));
                    received.map_err(|failure| failure.with("size", size))
                })
            };
            attempts += 1;
            match request::repeatable(session, deadline, attempt).await {
                Err(error) if attempts < PULL_ATTEMPTS && is_worth_repeating(&error) => {}
                outcome => return outcome,
            }
        }
    }
}

fn is_worth_repeating(error: &crate::Error) -> bool {
    let size = error.details().get("size").and_then(serde_json::Value::as_u64);
    error.code() == crate::ErrorCode::FileChangedDuringTransfer && size.is_some_and(|size| size <= SMALL_BYTES)
}

fn receive(
    file: FileInfo,
    destination: &Path,
    create_directories: bool,
    agent: &mut Blocking,
    progress: impl FnMut(u64),
) -> Result<Pulled, Failure> {
    let mut part_file = PartFile::open(destination, create_directories, agent)?;
    let size = file.size.unwrap_or(0);
    let copied = part_file.receive(size, agent, progress)?;
    part_file.commit()?;
    Ok(Pulled {
        remote_path: file.path,
        local_path: destination.display().to_string(),
        size,
        sha256: copied.sha256,
        resumed_from: copied.resumed_from,
        modified_unix: file.modified_unix,
        age_seconds: file.age_seconds,
    })
}
