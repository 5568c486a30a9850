//! One call's deadline, and its log of what it waited for and what it saw.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::Notebook;
use crate::session::Session;
use crate::{Deadline, Error, Seconds};

const MAX_LINES: usize = 20;
/// When the log is full, lines are dropped after this many, so that its beginning and its end both stay.
const FIRST_LINES: usize = 5;
const MAX_LINE_BYTES: usize = 1000;

/// How far an action that the agent has begun may go past the deadline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Overrun {
    /// By one more look, to read the result back. The caller has said how long it will wait.
    OneLook,
    /// By what a slow program needs. The deadline is only the session's default.
    AsNeeded,
}

/// Clones share it, so that every part of a call keeps to the same deadline.
#[derive(Clone)]
pub(crate) struct Progress(Arc<Mutex<State>>);

struct State {
    started: Instant,
    deadline: Deadline,
    overrun: Overrun,
    /// Each line, with the seconds into the call at which it was written.
    log: Vec<(f64, String)>,
}

impl Progress {
    /// Without a timeout of its own, a call has the session's.
    pub fn begin(session: &Session, timeout: Option<Seconds>) -> Self {
        match timeout {
            Some(timeout) => Self::until(Deadline::after(timeout)),
            None => Self::new(Deadline::after(*session.default_timeout().lock()), Overrun::AsNeeded),
        }
    }

    pub fn until(deadline: Deadline) -> Self {
        Self::new(deadline, Overrun::OneLook)
    }

    fn new(deadline: Deadline, overrun: Overrun) -> Self {
        let progress =
            Self(Arc::new(Mutex::new(State { started: Instant::now(), deadline, overrun, log: Vec::new() })));
        Notebook::current().follow(&progress);
        progress
    }

    pub fn overrun(&self) -> Overrun {
        self.0.lock().overrun
    }

    pub fn deadline(&self) -> Deadline {
        self.0.lock().deadline
    }

    /// Runs work whose time does not count against the deadline. Only loading the models is such work.
    pub async fn without_counting<T>(&self, work: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let outcome = work.await;
        let mut state = self.0.lock();
        state.deadline = state.deadline.postponed(started.elapsed());
        outcome
    }

    /// Adds a line to the log, unless it repeats the last.
    pub fn log(&self, line: impl Into<String>) {
        let line = line.into();
        let mut state = self.0.lock();
        if state.log.last().is_some_and(|(_, last)| *last == line) {
            return;
        }
        if state.log.len() == MAX_LINES {
            state.log.remove(FIRST_LINES);
        }
        let seconds = state.started.elapsed().as_secs_f64();
        state.log.push((seconds, line));
    }

    /// The log, with the seconds into the call before each line.
    pub fn lines(&self) -> Vec<String> {
        // A long line is left out rather than cut, because the redactor would not recognise half a secret.
        let shown = |(seconds, line): &(f64, String)| match line.len() {
            ..=MAX_LINE_BYTES => format!("{seconds:.1} s: {line}"),
            length => format!("{seconds:.1} s: (a line of {length} bytes)"),
        };
        self.0.lock().log.iter().map(shown).collect()
    }

    /// The error with the log in its details.
    pub fn explain(&self, error: Error) -> Error {
        let lines = self.lines();
        if lines.is_empty() { error } else { error.with_detail("call_log", lines) }
    }
}
