//! A command that was started, as requests see it.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rdp_agent_protocol::{Cursor, Failure, Poll, Result, RunMode, RunReport};

use super::capture::Capture;
use super::supervise::Event;
use crate::exchange::{Exchange, Watchers};

pub struct Job {
    pub mode: RunMode,
    pub has_timeout: bool,
    events: Sender<Event>,
    state: Mutex<State>,
    watchers: Watchers,
    changed: Condvar,
}

#[derive(Default)]
pub struct State {
    /// Without the outputs.
    pub report: RunReport,
    /// Standard output and standard error.
    pub captures: [Capture; 2],
    /// It has outlived the watch for an early death, and the journal says so.
    pub is_launched: bool,
    /// Why the shell ended without running the command.
    pub refusal: Option<Failure>,
    /// Set once the journal has the outcome.
    pub ended_at: Option<Instant>,
}

impl State {
    pub fn with_output(&self, report: RunReport) -> RunReport {
        RunReport { stdout: self.captures[0].output(), stderr: self.captures[1].output(), ..report }
    }
}

impl Job {
    pub fn new(mode: RunMode, has_timeout: bool, report: RunReport, events: Sender<Event>) -> Self {
        let state = Mutex::new(State { report, ..State::default() });
        Self { mode, has_timeout, events, state, watchers: Watchers::default(), changed: Condvar::new() }
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.watchers.wake();
        self.changed.notify_all();
        result
    }

    /// Without the outputs.
    pub fn report(&self) -> RunReport {
        self.state.lock().report.clone()
    }

    pub fn ended_at(&self) -> Option<Instant> {
        self.state.lock().ended_at
    }

    pub fn kill(&self) {
        let _ = self.events.send(Event::Kill);
    }

    /// Waits for the end, whatever becomes of the client.
    pub fn join(&self) -> RunReport {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.ended_at.is_none());
        state.report.clone()
    }

    pub fn ended(&self, exchange: &mut Exchange) -> Result<RunReport> {
        self.wait(exchange, Duration::MAX, |state| state.ended_at.is_some())?;
        Ok(self.report())
    }

    /// The answer to the request that started it. A streamed command's output is left for polling.
    pub fn reply(&self, exchange: &mut Exchange) -> Result<RunReport> {
        self.wait(exchange, Duration::MAX, |state| state.is_launched || state.ended_at.is_some())?;
        let mut state = self.state.lock();
        match state.refusal.clone() {
            Some(refusal) => Err(refusal),
            None if self.mode != RunMode::Wait => Ok(state.report.clone()),
            None => {
                let report = state.with_output(state.report.clone());
                state.captures = Default::default();
                Ok(report)
            }
        }
    }

    pub fn poll(&self, seen: Option<Cursor>, wait: Duration, exchange: &mut Exchange) -> Result<Poll> {
        let request_id = self.report().request_id;
        if let Some(seen) = seen
            && seen.request_id == request_id
        {
            let mut state = self.state.lock();
            for (capture, offset) in state.captures.iter_mut().zip(seen.offsets) {
                capture.forget_before(offset);
            }
        }
        let has_news = |state: &State| state.ended_at.is_some() || !state.captures.iter().all(Capture::is_empty);
        self.wait(exchange, wait, has_news)?;
        let state = self.state.lock();
        let cursor = Cursor { request_id, offsets: state.captures.each_ref().map(Capture::end) };
        Ok(Poll { report: state.with_output(state.report.clone()), cursor })
    }

    fn wait(&self, exchange: &mut Exchange, timeout: Duration, is_ready: impl Fn(&State) -> bool) -> Result<()> {
        exchange.wait_for(&self.watchers, timeout, || is_ready(&self.state.lock()).then_some(())).map(drop)
    }
}
