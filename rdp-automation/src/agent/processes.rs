//! Following and killing the commands that were left to run.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::Mutex;
use rdp_agent_protocol::{Cursor, Poll, Request, RunReport};

use super::{RunResult, request};
use crate::operation::prelude::*;
use crate::{Deadline, Delivery, ErrorCode, Seconds};

/// More than the agent remembers.
const MAX_CURSORS: usize = 1024;
/// What a poll may take beyond its wait.
const OVERHEAD: Duration = Duration::from_secs(60);

/// The streamed and detached commands of a session's agent, from [`Session::processes`].
#[derive(Clone, Copy, Debug)]
pub struct Processes<'a>(&'a Session);

impl Session {
    /// The commands that were left to run.
    pub fn processes(&self) -> Processes<'_> {
        Processes(self)
    }
}

impl Processes<'_> {
    /// Gets a command's state and its new output.
    pub fn poll(self, pid: u32) -> Call<PollProcess> {
        self.0.call(PollProcess::default().pid(pid))
    }

    /// Kills a command with all that it started.
    pub fn kill(self, pid: u32) -> Call<KillProcess> {
        self.0.call(KillProcess::default().pid(pid))
    }
}

/// How much of each command's output callers have been given, most recently polled first.
#[derive(Default)]
pub(super) struct Cursors(Mutex<VecDeque<(u32, Cursor)>>);

impl Cursors {
    fn get(&self, pid: u32) -> Option<Cursor> {
        self.0.lock().iter().find(|(known, _)| *known == pid).map(|(_, cursor)| cursor.clone())
    }

    /// Takes out of a poll what a concurrent one has returned already, and moves the cursor past the rest.
    fn advance(&self, pid: u32, Poll { mut report, mut cursor }: Poll) -> RunReport {
        let mut cursors = self.0.lock();
        let position = cursors.iter().position(|(known, _)| *known == pid);
        if let Some((_, given)) = position.and_then(|index| cursors.remove(index))
            && given.request_id == cursor.request_id
        {
            let texts = [&mut report.stdout.text, &mut report.stderr.text];
            for ((text, end), given) in texts.into_iter().zip(&mut cursor.offsets).zip(given.offsets) {
                let new_bytes = end.saturating_sub(given).min(text.len() as u64) as usize;
                let repeated_bytes = text.floor_char_boundary(text.len() - new_bytes);
                text.drain(..repeated_bytes);
                *end = given.max(*end);
            }
        }
        cursors.truncate(MAX_CURSORS - 1);
        cursors.push_front((pid, cursor));
        report
    }
}

/// Gets a streamed or detached command's state, and the output that this session has not been given yet. Once the
/// state is no longer `running`, that was all of it.
#[parameters(call)]
pub struct PollProcess {
    /// The process id that running it returned.
    pub pid: u32,
    /// How long to wait for output or the end, if there is nothing new.
    pub wait: Seconds,
}

impl Operation for PollProcess {
    const METADATA: Metadata =
        Metadata::new("processes.poll", Changes::Nothing, Screen::NotNeeded, Permission::CommandsAndAllTools)
            .positional(&["pid"]);
    type Output = RunResult;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let cursors = &session.agent_client().cursors;
        let request = Request::Poll { pid: self.pid, seen: cursors.get(self.pid), wait: self.wait.into() };
        let poll = request::ask(session, request, Deadline::after(self.wait.duration() + OVERHEAD)).await?;
        Ok(RunResult::new(cursors.advance(self.pid, poll), false))
    }
}

/// Kills a streamed or detached command with all that it started, and verifies that. One that has ended is left as
/// it is. Its output can still be polled.
#[parameters(call)]
pub struct KillProcess {
    /// The process id that running it returned.
    pub pid: u32,
    /// How long to wait.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for KillProcess {
    const METADATA: Metadata =
        Metadata::new("processes.kill", Changes::Desktop, Screen::NotNeeded, Permission::CommandsAndAllTools)
            .positional(&["pid"]);
    type Output = RunResult;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let report = request::ask(session, Request::Kill { pid: self.pid }, Deadline::after(self.timeout)).await;
        let report = report.map_err(|error| match error.code() {
            ErrorCode::ProcessNotFound => error,
            _ => error.with_delivery(Delivery::Uncertain),
        });
        RunResult::new(report?, false).fail_if_survivors()
    }
}
