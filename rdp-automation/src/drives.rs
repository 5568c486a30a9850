//! The folders that a session shares. They are chosen when connecting.

use crate::call::operation;
use crate::{Call, Deadline, DriveStatus, Seconds, Session};

/// A session's drives, from [`Session::drives`].
#[derive(Clone, Copy, Debug)]
pub struct Drives<'a>(&'a Session);

impl Session {
    /// The shared folders.
    pub fn drives(&self) -> Drives<'_> {
        Drives(self)
    }
}

impl Drives<'_> {
    /// Lists them, once the server has answered for each.
    pub fn list(self) -> Call<ListDrives> {
        self.0.call(ListDrives::default())
    }
}

operation! {
    /// Lists the shared folders, once the server has answered for each or has had its time to.
    pub struct ListDrives {
        /// How long to wait for the server.
        timeout: Seconds = Seconds::new(20),
    }
    async fn run(self, session) -> Vec<DriveStatus> {
        session.connection().drives(Deadline::after(self.timeout)).await
    }
}
