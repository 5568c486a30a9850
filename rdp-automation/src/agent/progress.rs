//! The transfers that are under way. Callers ask for progress, because the library never calls into its host.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::{Semaphore, SemaphorePermit, watch};

use crate::operation::prelude::*;
use crate::{Deadline, Seconds};

/// Each takes a thread at both ends. More wait for their turn.
const MAX_AT_ONCE: usize = 16;

/// Which way a file travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TransferDirection {
    /// To the remote machine.
    Push,
    /// To this machine.
    Pull,
}

/// A transfer that is under way.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Transfer {
    /// Counts the session's transfers from 1.
    pub id: u64,
    /// Which way it goes.
    pub direction: TransferDirection,
    /// The local path, as it was given.
    pub local_path: String,
    /// The remote path, as it was given.
    pub remote_path: String,
    /// How many bytes have been sent or received, with those of an earlier attempt.
    pub bytes: u64,
    /// The file's size, once data flows.
    pub size: Option<u64>,
}

pub(super) struct Transfers {
    list: watch::Sender<Vec<Transfer>>,
    last_id: AtomicU64,
    turns: Semaphore,
}

impl Default for Transfers {
    fn default() -> Self {
        Self { list: watch::Sender::default(), last_id: AtomicU64::new(0), turns: Semaphore::new(MAX_AT_ONCE) }
    }
}

/// A transfer's place in the list, until it is dropped.
pub(super) struct ActiveTransfer<'a> {
    transfers: &'a Transfers,
    id: u64,
    _turn: Option<SemaphorePermit<'a>>,
}

impl Transfers {
    pub async fn begin(
        &self,
        direction: TransferDirection,
        local: &Path,
        remote: &str,
        deadline: Deadline,
    ) -> Result<ActiveTransfer<'_>> {
        let turn = deadline.limit("other transfers to end", async { Ok(self.turns.acquire().await.ok()) }).await?;
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let local_path = local.display().to_string();
        self.list.send_modify(|list| {
            list.push(Transfer { id, direction, local_path, remote_path: remote.to_owned(), bytes: 0, size: None })
        });
        Ok(ActiveTransfer { transfers: self, id, _turn: turn })
    }
}

impl ActiveTransfer<'_> {
    /// Makes a function that publishes progress. It takes the bytes moved so far, and the file's size.
    pub fn reporter(&self) -> impl Fn(u64, u64) + Send + use<> {
        let list = self.transfers.list.clone();
        let id = self.id;
        move |bytes, size| {
            list.send_modify(|list| {
                if let Some(transfer) = list.iter_mut().find(|transfer| transfer.id == id) {
                    transfer.bytes = bytes;
                    transfer.size = Some(size);
                }
            });
        }
    }
}

impl Drop for ActiveTransfer<'_> {
    fn drop(&mut self) {
        self.transfers.list.send_modify(|list| list.retain(|transfer| transfer.id != self.id));
    }
}

/// Tells how far this session's pushes and pulls have got. Call it while they run.
#[parameters(call)]
pub struct ListTransfers {
    /// How long to wait first for one to begin, advance or end.
    pub wait: Seconds,
}

impl Operation for ListTransfers {
    const METADATA: Metadata =
        Metadata::new("files.transfers", Changes::Nothing, Screen::NotNeeded, Permission::FilesAndAllTools);
    type Output = Vec<Transfer>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let mut list = session.agent_client().transfers.list.subscribe();
        let _ = tokio::time::timeout(self.wait.duration(), list.changed()).await;
        Ok(list.borrow().clone())
    }
}
