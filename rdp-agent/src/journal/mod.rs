//! What each request that changes something has come to, on disk before it begins, so that none is done twice.
//!
//! Every agent of an account shares the journal. It never says that a request did not run unless it is sure, and
//! having said so, it refuses that request for good.

mod claim;
mod prune;
mod store;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rdp_agent_protocol::{Effect, Failure, FailureKind, Fate, ProcessState, RequestId, Result, Ticket, encode};
use serde::Serialize;
use sha2::{Digest as _, Sha256};

pub use self::claim::Claim;
use self::store::{Name, Record, State, Store};
use crate::exchange::{Exchange, Watchers};
use crate::log::log;

const MAX_KEYS: usize = 100_000;
const CLAIMS_BETWEEN_PRUNINGS: usize = 200;
/// An agent in another process cannot wake this one.
const OTHER_AGENTS_INTERVAL: Duration = Duration::from_millis(250);

pub struct Journal {
    folder: PathBuf,
    watchers: Watchers,
    claims: AtomicUsize,
    keys: AtomicUsize,
}

pub enum Admission {
    New(Claim),
    Seen(Effect),
}

/// Stands for a request's content, without revealing it.
pub fn fingerprint(request: &impl Serialize, data: &[u8]) -> String {
    hex::encode(Sha256::new().chain_update(encode(request)).chain_update(data).finalize())
}

pub fn key_reused() -> Failure {
    Failure::new(FailureKind::KeyReused, "the idempotency key was used for a different request")
}

impl Journal {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, watchers: Watchers::default(), claims: AtomicUsize::new(0), keys: AtomicUsize::new(0) }
    }

    /// If the journal cannot be opened, its id is "0", which no working journal has.
    pub fn id(&self) -> String {
        match Store::open(&self.folder) {
            Ok(store) => store.header.id,
            Err(_) => "0".to_owned(),
        }
    }

    /// Gives the right to do the request, or what came of it before, waiting for that if need be.
    pub fn admit(self: &Arc<Self>, ticket: &Ticket, fingerprint: &str, exchange: &mut Exchange) -> Result<Admission> {
        let mut claim = None;
        let seen = self.settled(exchange, || self.consult(ticket, fingerprint, Some(&mut claim)))?;
        match seen {
            Some(effect) => Ok(Admission::Seen(effect)),
            None => Ok(Admission::New(claim.expect("an unseen request is claimed"))),
        }
    }

    /// The same without taking that right.
    pub fn recall(
        self: &Arc<Self>,
        ticket: &Ticket,
        fingerprint: &str,
        exchange: &mut Exchange,
    ) -> Result<Option<Effect>> {
        self.settled(exchange, || self.consult(ticket, fingerprint, None))
    }

    fn settled(&self, exchange: &mut Exchange, look: impl FnMut() -> Result<Option<Fate>>) -> Result<Option<Effect>> {
        let is_final = |fate: &Option<Fate>| !matches!(fate, Some(Fate::Running(None)));
        match self.watch(exchange, Duration::MAX, look, is_final)? {
            None | Some(Fate::Running(None)) => Ok(None),
            Some(Fate::Finished(effect) | Fate::Running(Some(effect))) => Ok(Some(effect)),
            Some(Fate::NeverRan(failure)) => Err(failure.unwrap_or_else(|| {
                Failure::new(FailureKind::Cancelled, "a query withdrew the request before it began")
            })),
            Some(Fate::Unknown(why)) => Err(Failure::new(FailureKind::Indeterminate, why)),
        }
    }

    /// Looks until the answer is final or the time is up.
    pub fn watch<T>(
        &self,
        exchange: &mut Exchange,
        timeout: Duration,
        mut look: impl FnMut() -> Result<T>,
        is_final: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let started = Instant::now();
        loop {
            let left = timeout.saturating_sub(started.elapsed());
            let answer = || {
                let answer = look();
                // A failure is final too.
                let may_change = answer.as_ref().is_ok_and(|answer| !is_final(answer));
                (left.is_zero() || !may_change).then_some(answer)
            };
            if let Some(answer) = exchange.wait_for(&self.watchers, left.min(OTHER_AGENTS_INTERVAL), answer)? {
                return answer;
            }
        }
    }

    /// The fate of the request or its key. If it has none yet, it is claimed into `claim`, where there is one.
    fn consult(
        self: &Arc<Self>,
        ticket: &Ticket,
        fingerprint: &str,
        claim: Option<&mut Option<Claim>>,
    ) -> Result<Option<Fate>> {
        // Without the journal there is no telling what an earlier sending did.
        let may_have_run = ticket.is_repeat || ticket.key.is_some();
        let store = Store::open(&self.folder).map_err(|failure| {
            if may_have_run { Failure { kind: FailureKind::Indeterminate, ..failure } } else { failure }
        })?;
        let own = Name::request(&ticket.id);
        let key = ticket.key.as_deref().map(Name::key);
        // The record of a request with a key only points to the key's record.
        let has_pointer = match store.read(&own) {
            Some(Record { state: State::Under(_), .. }) => true,
            Some(record) => return Ok(Some(fate(&store, &own, record))),
            None => false,
        };
        let record = |state| Record::new(fingerprint, state);
        let point_to =
            |key: &Name| if has_pointer { Ok(()) } else { store.write(&own, &record(State::Under(key.clone()))) };
        match key.as_ref().and_then(|key| Some((key, store.read(key)?))) {
            Some((_, Record { state: State::Refused(_), .. })) => {}
            Some((_, earlier)) if earlier.is_for_other_than(fingerprint) => return Err(key_reused()),
            Some((key, earlier)) => {
                let _ = point_to(key);
                return Ok(Some(fate(&store, key, earlier)));
            }
            None if has_pointer => return Ok(Some(forgotten())),
            None => {}
        }
        if ticket.is_repeat
            && !has_pointer
            && let Some(doubt) = doubt(&store, &ticket.id)
        {
            return Ok(Some(doubt));
        }
        let Some(claim) = claim else { return Ok(None) };
        if let Some(key) = &key {
            let key_count = self.keys.load(Ordering::Relaxed) + 1;
            Failure::check_limit("the number of idempotency keys in seven days", key_count, MAX_KEYS)?;
            point_to(key)?;
            self.keys.fetch_add(1, Ordering::Relaxed);
        }
        let name = key.unwrap_or_else(|| own.clone());
        let hold = store.hold(&name)?;
        // A claim that is on disk with nobody behind it would leave the key unknown for good.
        store.write(&name, &record(State::Claimed)).inspect_err(|_| store.remove(&name))?;
        *claim = Some(Claim { journal: self.clone(), name, request: own, fingerprint: fingerprint.to_owned(), hold });
        let claim_count = self.claims.fetch_add(1, Ordering::Relaxed) + 1;
        if claim_count.is_multiple_of(CLAIMS_BETWEEN_PRUNINGS) {
            self.prune_in_background();
        }
        Ok(None)
    }

    pub fn query(&self, id: &RequestId) -> Result<Fate> {
        let store = Store::open(&self.folder)?;
        let own = Name::request(id);
        match store.read(&own) {
            Some(Record { state: State::Under(key), fingerprint, .. }) => match store.read(&key) {
                Some(Record { state: State::Refused(_), .. }) => {}
                Some(record) if !record.is_for_other_than(&fingerprint) => return Ok(fate(&store, &key, record)),
                _ => return Ok(forgotten()),
            },
            Some(record) => return Ok(fate(&store, &own, record)),
            None => {
                if let Some(doubt) = doubt(&store, id) {
                    return Ok(doubt);
                }
            }
        }
        // The request may still be on its way, so a refusal is recorded to keep this answer true.
        store.write(&own, &Record::new("", State::Refused(None)))?;
        Ok(Fate::NeverRan(None))
    }

    pub fn prune_in_background(self: &Arc<Self>) {
        let journal = self.clone();
        let _ = std::thread::Builder::new().spawn(move || match prune::prune(&journal.folder, prune::KEPT) {
            Ok(keys) => journal.keys.store(keys, Ordering::Relaxed),
            Err(failure) => log!("{failure}"),
        });
    }
}

fn forgotten() -> Fate {
    Fate::Unknown("the journal no longer reaches back to the request".to_owned())
}

/// Why having no record of a request does not prove that it never ran.
fn doubt(store: &Store, id: &RequestId) -> Option<Fate> {
    if !id.is_for(&store.header.id) {
        return Some(Fate::Unknown(
            "the request went to another machine or profile, or its journal was removed".to_owned(),
        ));
    }
    (id.made_unix() <= store.header.forgotten_until_unix).then(forgotten)
}

fn fate(store: &Store, name: &Name, record: Record) -> Fate {
    match record.state {
        State::Claimed if store.is_held(name) => Fate::Running(None),
        State::Claimed => Fate::Unknown("the agent ended after it had begun the request".to_owned()),
        State::Launched(effect) if store.is_held(name) => Fate::Running(Some(effect)),
        State::Launched(mut effect) => {
            if let Effect::Ran(report) = &mut effect {
                report.state = ProcessState::Unknown;
            }
            Fate::Finished(effect)
        }
        State::Finished(effect) => Fate::Finished(store.with_output(name, effect, record.output_bytes)),
        State::Refused(failure) => Fate::NeverRan(failure),
        State::Under(_) | State::Unreadable => {
            Fate::Unknown("the request's record is damaged, or from a later release".to_owned())
        }
    }
}

#[cfg(test)]
mod tests;
