//! The folders that a session shares. They are chosen when connecting.

use crate::operation::prelude::*;
use crate::{Deadline, DriveStatus, Seconds};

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

/// Lists the shared folders, once the server has answered for each or has had its time to.
#[parameters(call)]
pub struct ListDrives {
    /// How long to wait for the server.
    #[default(Seconds::new(20))]
    pub timeout: Seconds,
}

impl Operation for ListDrives {
    const METADATA: Metadata = Metadata::new("drives.list", Changes::Nothing, Screen::NotNeeded, Permission::AllTools);
    type Output = Vec<DriveStatus>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        session.connection().drives(Deadline::after(self.timeout)).await
    }
}
