//! The right to do a request, and the recording of what came of it.

use std::sync::Arc;

use rdp_agent_protocol::{Effect, Failure, Result};

use super::Journal;
use super::store::{Lock, Name, Record, State, Store};
use crate::log::log;

/// If it is dropped without `finish` or `release`, or the agent dies, the request's fate is unknown for good.
pub struct Claim {
    pub(super) journal: Arc<Journal>,
    /// The key's record if there is a key, and otherwise the request's.
    pub(super) name: Name,
    pub(super) request: Name,
    pub(super) fingerprint: String,
    pub(super) hold: Lock,
}

impl Claim {
    /// Records that a command has started and is left to run.
    pub fn launched(&self, effect: Effect) {
        self.journal.record(|store| store.write(&self.name, &Record::new(&self.fingerprint, State::Launched(effect))));
    }

    pub fn finish(self, effect: Effect) {
        self.journal.record(|store| {
            store.let_go(&self.name, self.hold);
            store.finish(&self.name, &self.fingerprint, effect)
        });
    }

    /// Records that nothing was done after all, which frees the key.
    pub fn release(self, failure: Failure) -> Failure {
        let record = Record::new(&self.fingerprint, State::Refused(Some(failure.clone())));
        self.journal.record(|store| {
            store.let_go(&self.name, self.hold);
            store.write(&self.request, &record).and_then(|()| store.write(&self.name, &record))
        });
        failure
    }
}

impl Journal {
    /// The caller is told the outcome even if the disk has no room for it.
    fn record(&self, write: impl FnOnce(&Store) -> Result<()>) {
        if let Err(failure) = Store::open(&self.folder).and_then(|store| write(&store)) {
            log!("{failure}");
        }
        self.watchers.wake();
    }
}
