//! A command's life, from its start to its record in the journal. No client has to be there for any of it.

use std::io::{self, Read, Write as _};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use rdp_agent_protocol::{Effect, Failure, FailureKind, ProcessState, Result, RunMode, RunReport, unix_time};

use super::charset::Charset;
use super::job::Job;
use super::launch::Launch;
use super::powershell::Script;
use super::{Limits, capture};
use crate::journal::Claim;
use crate::log::log;
use crate::os;

/// How long output may trail a command's end while programs that it started, which may hold its pipes, live on.
const DRAIN_WITH_DESCENDANTS: Duration = Duration::from_millis(250);
/// The same when none is known, so that the end of the output is only late.
const DRAIN: Duration = Duration::from_secs(5);
/// How often to look for the file by which PowerShell tells that it has accepted a command.
const SCRIPT_INTERVAL: Duration = Duration::from_millis(10);

pub enum Event {
    Exited(io::Result<ExitStatus>),
    OutputEnded,
    Kill,
}

struct Supervisor {
    job: Arc<Job>,
    tree: os::Tree,
    script: Option<Script>,
    limits: Limits,
    events: Receiver<Event>,
    open_outputs: usize,
    status: Option<ExitStatus>,
    started: Instant,
    cpu_before: Option<os::CpuTimes>,
}

pub fn start(mut launch: Launch, input: Bytes, limits: Limits, request_id: String, claim: Claim) -> Result<Arc<Job>> {
    let is_detached = launch.mode == RunMode::Detach;
    let pipe_if = |is_wanted| if is_wanted { Stdio::piped() } else { Stdio::null() };
    launch.command.stdin(pipe_if(!input.is_empty())).stdout(pipe_if(!is_detached)).stderr(pipe_if(!is_detached));
    let cpu_before = os::cpu_times();
    let started_unix = unix_time(SystemTime::now());
    let started = Instant::now();
    let needs_own_console = is_detached || !launch.encoding.is_utf8();
    let (child, tree) = match os::spawn(&mut launch.command, needs_own_console) {
        Ok(spawned) => spawned,
        Err(cause) => {
            let message = format!("could not start {}: {cause}", launch.command.get_program().display());
            return Err(claim.release(Failure::new(FailureKind::Spawn, message)));
        }
    };
    log!("{request_id} started process {}", child.id());
    let report = RunReport {
        request_id,
        pid: child.id(),
        command_line: launch.command_line,
        started_unix,
        spawn_seconds: started.elapsed().as_secs_f64(),
        ..RunReport::default()
    };
    let (sender, events) = mpsc::channel();
    let job = Arc::new(Job::new(launch.mode, limits.timeout.is_some(), report, sender.clone()));
    let open_outputs = spawn_io_threads(child, input, &job, launch.encoding, limits.max_output, sender);
    let supervisor = Supervisor {
        job: job.clone(),
        tree,
        script: launch.script,
        limits,
        events,
        open_outputs,
        status: None,
        started,
        cpu_before,
    };
    thread::spawn(move || supervisor.run(claim));
    Ok(job)
}

/// Starts a thread for each pipe, and one that waits for the exit. Returns the number of outputs.
fn spawn_io_threads(
    mut child: Child,
    input: Bytes,
    job: &Arc<Job>,
    encoding: Charset,
    max_output: usize,
    events: Sender<Event>,
) -> usize {
    if let Some(mut pipe) = child.stdin.take() {
        // A command is free to stop reading.
        thread::spawn(move || pipe.write_all(&input));
    }
    let mut pipes = Vec::<Box<dyn Read + Send>>::new();
    if let Some(pipe) = child.stdout.take() {
        pipes.push(Box::new(pipe));
    }
    if let Some(pipe) = child.stderr.take() {
        pipes.push(Box::new(pipe));
    }
    let count = pipes.len();
    for (index, pipe) in pipes.into_iter().enumerate() {
        let job = job.clone();
        let events = events.clone();
        thread::spawn(move || {
            // Reading goes on after the end, or a program that was left behind would block or die on its next write.
            capture::decode(pipe, encoding, |text| {
                job.update(|state| {
                    if state.ended_at.is_none() {
                        state.captures[index].push(text, max_output);
                    }
                });
            });
            events.send(Event::OutputEnded)
        });
    }
    thread::spawn(move || events.send(Event::Exited(child.wait())));
    count
}

impl Supervisor {
    fn run(mut self, claim: Claim) {
        let mut report = self.job.report();
        report.state = self.watch(&claim);
        report.finished_unix = Some(unix_time(SystemTime::now()));
        report.duration_seconds = Some(self.started.elapsed().as_secs_f64());
        if matches!(report.state, ProcessState::TimedOut | ProcessState::Killed) {
            report.cpu_load = self.cpu_before.zip(os::cpu_times()).and_then(|(before, now)| now.load_since(before));
            report.survivors = self.tree.kill();
        }
        let mut is_drained = self.drain(DRAIN_WITH_DESCENDANTS);
        if !is_drained && self.tree.members().is_empty() {
            is_drained = self.drain(DRAIN);
        }
        report.output_left_open = !is_drained;
        if report.state == ProcessState::Exited {
            (report.exit_code, report.signal) = self.status.map_or((None, None), os::exit_code);
        }
        let (whole, is_launched) = self.job.update(|state| (state.with_output(report.clone()), state.is_launched));
        report.early_exit = self.job.mode != RunMode::Wait && !is_launched;
        log!("{} ended: {:?}, code {:?}", report.request_id, report.state, report.exit_code);

        // A shell that could not be killed may yet run the command.
        let refusal = match self.script.take() {
            Some(script) if report.survivors.is_empty() => script.refusal(&whole),
            _ => None,
        };
        match &refusal {
            Some(refusal) => drop(claim.release(refusal.clone())),
            None => {
                let recorded = if self.job.mode == RunMode::Wait { whole } else { report.clone() };
                claim.finish(Effect::Ran(Box::new(recorded)));
            }
        }
        self.job.update(|state| {
            state.report = report;
            state.refusal = refusal;
            state.ended_at = Some(Instant::now());
        });
    }

    /// Returns when the command has ended, or is to be killed.
    fn watch(&mut self, claim: &Claim) -> ProcessState {
        let mut is_launching = self.job.mode != RunMode::Wait;
        let mut accepted_at = None;
        loop {
            let mut patience = match self.limits.timeout {
                Some(timeout) => timeout.saturating_sub(self.started.elapsed()),
                None => Duration::MAX,
            };
            if patience.is_zero() {
                return ProcessState::TimedOut;
            }
            if is_launching && accepted_at.is_none() && self.script.as_ref().is_none_or(Script::is_accepted) {
                accepted_at = Some(Instant::now());
                self.script = None;
            }
            if is_launching {
                let watch_left = accepted_at.map(|at| self.limits.watch.saturating_sub(at.elapsed()));
                match watch_left {
                    None => patience = patience.min(SCRIPT_INTERVAL),
                    Some(Duration::ZERO) => {
                        claim.launched(Effect::Ran(Box::new(self.job.report())));
                        self.job.update(|state| state.is_launched = true);
                        is_launching = false;
                    }
                    Some(left) => patience = patience.min(left),
                }
            }
            match self.events.recv_timeout(patience) {
                Ok(Event::Exited(Ok(status))) => {
                    self.status = Some(status);
                    return ProcessState::Exited;
                }
                Ok(Event::Exited(Err(_))) => return ProcessState::Unknown,
                Ok(Event::Kill) => return ProcessState::Killed,
                Ok(Event::OutputEnded) => self.open_outputs -= 1,
                Err(_) => {}
            }
        }
    }

    /// Whether both outputs ended in time.
    fn drain(&mut self, patience: Duration) -> bool {
        let started = Instant::now();
        while self.open_outputs > 0 {
            match self.events.recv_timeout(patience.saturating_sub(started.elapsed())) {
                Ok(Event::OutputEnded) => self.open_outputs -= 1,
                Ok(_) => {}
                Err(_) => return false,
            }
        }
        true
    }
}
