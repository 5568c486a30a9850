//! A drive that is there only for a while ([MS-RDPEFS] 2.2.3.1 and 2.2.3.2).

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::mpsc;

use super::channel::{Order, Orders};
use super::{Drive, open_root};
use crate::{Connection, Deadline, Error, ErrorCode, Result};

/// A drive that the remote desktop has until this is dropped.
pub struct LentDrive {
    answer: mpsc::Receiver<bool>,
    orders: Orders,
    was_read: Arc<AtomicBool>,
}

impl Connection {
    /// Adds a drive to a running session, and returns once the server has taken it.
    pub async fn lend_drive(&self, drive: Drive, deadline: Deadline) -> Result<LentDrive> {
        let others = self.shared.live()?.drives.iter().map(|(drive, _)| drive.clone()).collect::<Vec<_>>();
        let root = crate::run_blocking(move || open_root(&drive, &others)).await?;
        let (answered, answer) = mpsc::channel(1);
        let mut lent = LentDrive { answer, orders: self.drive_orders.clone(), was_read: root.was_read.clone() };
        let _ = self.drive_orders.send(Order::Lend(root, answered));
        let answering = async { Ok(lent.answer.recv().await) };
        let is_accepted = deadline.limit("the server to take a drive", answering).await?;
        if is_accepted == Some(true) {
            return Ok(lent);
        }
        // If the connection has ended, that is the error to report.
        drop(self.shared.live()?);
        Err(Error::new(ErrorCode::Unsupported, "the server does not take drives"))
    }
}

impl LentDrive {
    /// Whether the remote side has read from a file on it.
    pub fn was_read(&self) -> bool {
        self.was_read.load(Ordering::Relaxed)
    }
}

impl Drop for LentDrive {
    fn drop(&mut self) {
        self.answer.close();
        let _ = self.orders.send(Order::RemoveReturned);
    }
}
