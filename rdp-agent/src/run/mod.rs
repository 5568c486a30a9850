//! Running commands.

mod capture;
mod charset;
mod job;
mod launch;
mod powershell;
mod supervise;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, RwLock};
use rdp_agent_protocol::{
    Command, Conversation as _, Effect, Failure, FailureKind, Removal, Result, RunMode, RunReport, Ticket, unix_time,
};

use self::job::Job;
use self::launch::Launch;
use crate::Agent;
use crate::exchange::Exchange;
use crate::journal::{self, Admission};

const MAX_RUNNING: usize = 512;
const MAX_ENDED: usize = 256;
const ENDED_ARE_KEPT: Duration = Duration::from_secs(600);

/// What a repeated request may change without being a different one.
#[derive(Clone, Copy)]
pub struct Limits {
    pub timeout: Option<Duration>,
    pub max_output: usize,
    /// How long a command that is not waited for is watched for an early death.
    pub watch: Duration,
}

#[derive(Default)]
pub struct Jobs {
    /// Oldest first.
    jobs: Mutex<Vec<Arc<Job>>>,
    /// Read-locked while a command starts, so that stopping misses none.
    is_stopping: RwLock<bool>,
    last_spawn_seconds: Mutex<Option<f64>>,
}

pub fn run(
    agent: &Agent,
    ticket: &Ticket,
    command: &Command,
    limits: Limits,
    exchange: &mut Exchange,
) -> Result<RunReport> {
    let input = exchange.receive()?;
    exchange.check()?;
    let outcome = match agent.journal.admit(ticket, &journal::fingerprint(command, &input), exchange) {
        Ok(Admission::Seen(Effect::Ran(report))) => {
            Ok(RunReport { replayed_at_unix: Some(unix_time(SystemTime::now())), ..*report })
        }
        Ok(Admission::Seen(_)) => Err(journal::key_reused()),
        Ok(Admission::New(claim)) => {
            let is_stopping = agent.jobs.is_stopping.read();
            let launch = agent.jobs.make_room(*is_stopping).and_then(|()| Launch::new(command, &agent.folder));
            let job = match launch {
                Ok(launch) => supervise::start(launch, input, limits, ticket.id.to_string(), claim)?,
                Err(failure) => return Err(claim.release(failure)),
            };
            *agent.jobs.last_spawn_seconds.lock() = Some(job.report().spawn_seconds);
            agent.jobs.jobs.lock().push(job.clone());
            drop(is_stopping);
            job.reply(exchange)
        }
        Err(failure) => Err(failure),
    };
    if outcome.as_ref().is_err_and(|failure| failure.kind == FailureKind::Cancelled) {
        // By its id, because a request that was sent again after a lost link finds its command running already.
        for job in agent.jobs.running().iter() {
            if job.report().request_id == ticket.id.to_string() {
                job.kill();
            }
        }
    }
    outcome
}

impl Jobs {
    pub fn running(&self) -> Vec<Arc<Job>> {
        self.jobs.lock().iter().filter(|job| job.ended_at().is_none()).cloned().collect()
    }

    /// Whether a command's output or timeout would be lost if the agent exited.
    pub fn needs_agent(&self) -> bool {
        self.running().iter().any(|job| job.mode != RunMode::Detach || job.has_timeout)
    }

    pub fn last_spawn_seconds(&self) -> Option<f64> {
        *self.last_spawn_seconds.lock()
    }

    pub fn find(&self, pid: u32) -> Result<Arc<Job>> {
        self.forget_ended();
        let job =
            self.jobs.lock().iter().rev().find(|job| job.mode != RunMode::Wait && job.report().pid == pid).cloned();
        job.ok_or_else(|| {
            let message = format!("this agent has no streamed or detached command with the process id {pid}");
            Failure::new(FailureKind::NoSuchProcess, message)
        })
    }

    /// Kills every command but the detached ones, and starts no more.
    pub fn stop(&self) -> Removal {
        *self.is_stopping.write() = true;
        let jobs = self.running().into_iter().filter(|job| job.mode != RunMode::Detach).collect::<Vec<_>>();
        for job in &jobs {
            job.kill();
        }
        let reports = jobs.iter().map(|job| job.join()).collect::<Vec<_>>();
        Removal {
            killed: reports.iter().map(|report| report.pid).collect(),
            survivors: reports.into_iter().flat_map(|report| report.survivors).collect(),
            remaining: Vec::new(),
        }
    }

    fn make_room(&self, is_stopping: bool) -> Result<()> {
        if is_stopping {
            return Err(Failure::new(FailureKind::Spawn, "the agent is stopping"));
        }
        self.forget_ended();
        Failure::check_limit("the number of running commands", self.running().len() + 1, MAX_RUNNING)
    }

    fn forget_ended(&self) {
        let mut jobs = self.jobs.lock();
        jobs.retain(|job| match job.ended_at() {
            None => true,
            Some(ended_at) => job.mode != RunMode::Wait && ended_at.elapsed() < ENDED_ARE_KEPT,
        });
        let has_ended = |job: &Job| job.ended_at().is_some();
        let ended_count = jobs.iter().filter(|job| has_ended(job)).count();
        // The oldest come first, so those are removed.
        let surplus = ended_count.saturating_sub(MAX_ENDED);
        jobs.extract_if(.., |job| has_ended(job)).take(surplus).for_each(drop);
    }
}
