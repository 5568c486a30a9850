//! Running a command in the remote desktop.

use std::collections::BTreeMap;
use std::time::Duration;

use rdp_agent_protocol::{Command, Effect, Request, RunReport, encode};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Process, ProcessState, RunMode, Shell, request};
use crate::operation::prelude::*;
use crate::{Blob, Deadline, Delivery, Error, ErrorCode, Seconds, Secret};

const DEFAULT_TIMEOUT: Seconds = Seconds::new(60);
/// What a call may take beyond its command: linking, the journal, killing and verifying, and the output's way here.
const OVERHEAD: Duration = Duration::from_secs(60);
const MAX_COMMAND_BYTES: usize = 1 << 20;
const MAX_INPUT_BYTES: usize = 64 << 20;
const MAX_OUTPUT_BYTES: usize = 16 << 20;

impl Session {
    /// Runs a command through a shell. It needs the [agent](crate::agent).
    pub fn run(&self, command: impl Into<String>) -> Call<Run> {
        self.call(Run::default().command(command.into()))
    }

    /// Runs a program with arguments, and no shell.
    pub fn run_program(&self, args: impl IntoIterator<Item: Into<String>>) -> Call<Run> {
        self.call(Run::default().args(args.into_iter().map(Into::into).collect::<Vec<String>>()))
    }
}

impl Call<Run> {
    /// Adds a variable to `env`.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<Secret>) -> Self {
        self.parameters.env.insert(name.into(), value.into());
        self
    }
}

/// A command's course. Times since 1970 are by the remote clock.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RunResult {
    /// Always `verified`: the agent reports it.
    pub delivery: Delivery,
    /// The request that started it.
    pub request_id: String,
    /// Its process id, or its shell's.
    pub pid: u32,
    /// How it stands.
    pub state: ProcessState,
    /// Present once it has ended by itself. After a signal it is 128 plus the signal's number.
    pub exit_code: Option<i32>,
    /// The signal that ended it, on Linux.
    pub signal: Option<i32>,
    /// Its standard output. From a poll, what is new.
    pub stdout: String,
    /// Its standard error. From a poll, what is new.
    pub stderr: String,
    /// Whether any output was cut.
    pub truncated: bool,
    /// How many bytes of standard output were cut, in all.
    pub stdout_cut_bytes: u64,
    /// How many bytes of standard error were cut, in all.
    pub stderr_cut_bytes: u64,
    /// Whether a program that it left behind still had its outputs open. What that writes later is discarded.
    pub output_left_open: bool,
    /// The exact text that the shell was given, or the program with its arguments.
    pub command_line: String,
    /// When it started, in seconds since 1970.
    pub started_unix: f64,
    /// When it ended.
    pub finished_unix: Option<f64>,
    /// How long the remote system took to start it.
    pub spawn_seconds: f64,
    /// How long it ran.
    pub duration_seconds: Option<f64>,
    /// Whether a streamed or detached command ended while it was still being watched for that.
    pub early_exit: bool,
    /// The processes that were still there after it was killed.
    pub survivors: Vec<Process>,
    /// For a command that was killed, the remote machine's CPU load while it ran, from 0 to 1.
    pub cpu_load: Option<f64>,
    /// Whether this is the record of an earlier call with the same key, and nothing ran now.
    pub replayed: bool,
    /// When the record was replayed.
    pub replayed_at_unix: Option<f64>,
}

impl RunResult {
    pub(super) fn new(report: RunReport, replayed: bool) -> Self {
        Self {
            delivery: Delivery::Verified,
            request_id: report.request_id,
            pid: report.pid,
            state: report.state,
            exit_code: report.exit_code,
            signal: report.signal,
            truncated: report.stdout.cut_bytes > 0 || report.stderr.cut_bytes > 0,
            stdout_cut_bytes: report.stdout.cut_bytes,
            stderr_cut_bytes: report.stderr.cut_bytes,
            stdout: report.stdout.text,
            stderr: report.stderr.text,
            output_left_open: report.output_left_open,
            command_line: report.command_line,
            started_unix: report.started_unix,
            finished_unix: report.finished_unix,
            spawn_seconds: report.spawn_seconds,
            duration_seconds: report.duration_seconds,
            early_exit: report.early_exit,
            survivors: report.survivors,
            cpu_load: report.cpu_load,
            replayed,
            replayed_at_unix: report.replayed_at_unix.filter(|_| replayed),
        }
    }

    pub(super) fn fail_if_survivors(self) -> Result<Self> {
        if self.survivors.is_empty() {
            return Ok(self);
        }
        let names: Vec<String> =
            self.survivors.iter().map(|process| format!("{} ({})", process.pid, process.name)).collect();
        let what = format!("was killed, but these still run: {}", names.join(", "));
        Err(self.error(ErrorCode::KillFailed, &what))
    }

    /// A command that was cut short has no exit code for a caller to check, so it is an error.
    fn fail_if_cut_short(self) -> Result<Self> {
        let result = self.fail_if_survivors()?;
        match result.state {
            ProcessState::TimedOut => {
                Err(result
                    .error(ErrorCode::Timeout, "ran past its timeout, and was killed with all that it had started"))
            }
            ProcessState::Killed => {
                Err(result.error(ErrorCode::Cancelled, "was killed on request, with all that it had started"))
            }
            _ => Ok(result),
        }
    }

    fn error(self, code: ErrorCode, what: &str) -> Error {
        let load = self.cpu_load.map(|load| format!("; the CPU load was {:.0}%", load * 100.0)).unwrap_or_default();
        let earlier = if self.replayed { "an earlier call's " } else { "" };
        Error::new(code, format!("{earlier}process {} {what}{load}", self.pid))
            .with_hint("It may have had effects. Check those before you run it again, under a new key if it has one")
            .with_delivery(Delivery::Delivered)
            .with_detail("request_id", &self.request_id)
            .with_detail("run", self)
    }
}

/// Runs a command through a shell, or a program with arguments. It needs the agent. An exit code other than 0 is a
/// result, not an error. Cancelling the call kills the command; losing the connection does not.
#[parameters(call)]
pub struct Run {
    /// Text for the shell. Without it, `args` names the program, and no shell is used.
    pub command: Option<String>,
    /// Arguments, each of which arrives as it is: after the command, or after the program that comes first.
    pub args: Vec<String>,
    /// `powershell` on Windows and `sh` on Linux by default.
    pub shell: Option<Shell>,
    /// When the call returns.
    #[default(RunMode::Wait)]
    pub mode: RunMode,
    /// The remote folder to run in. The home folder by default.
    pub directory: Option<String>,
    /// Environment variables, added to the agent's own. Their values are never stored.
    pub env: BTreeMap<String, Secret>,
    /// Standard input, sent as UTF-8. It is never stored.
    pub stdin: Option<Secret>,
    /// Standard input as bytes instead.
    pub stdin_bytes: Option<Blob>,
    /// The encoding of the outputs, for a program that does not write UTF-8, such as `cp850`, `windows-1252` or
    /// `utf-16le`.
    #[default("utf-8".to_owned())]
    pub encoding: String,
    /// How many bytes of each output are kept, up to 16 MiB. For a stream, how many may wait to be polled.
    #[default(4 << 20)]
    pub max_output: usize,
    /// How long the command may run before it is killed with all that it started. By default 60 s when it is waited
    /// for, and otherwise without limit.
    pub timeout: Option<Seconds>,
    /// How long a streamed or detached command is watched for an early exit.
    #[default(Seconds::millis(250))]
    pub watch: Seconds,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
}

impl Operation for Run {
    const METADATA: Metadata = Metadata::new("run", Changes::Desktop, Screen::NotNeeded, Permission::Commands)
        .positional(&["command?"])
        .secret(&["env", "stdin", "stdin_bytes"]);
    type Output = RunResult;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let command = self.to_command()?;
        let input = self.input()?;
        Error::check_limit("max_output", self.max_output, MAX_OUTPUT_BYTES)?;
        let is_waited_for = self.mode == RunMode::Wait;
        let timeout = if is_waited_for { self.timeout.or(Some(DEFAULT_TIMEOUT)) } else { self.timeout };
        let running = match timeout {
            Some(timeout) if is_waited_for => timeout,
            _ => self.watch,
        };
        let deadline = Deadline::after(running.duration() + OVERHEAD);
        let attempt = |mut exchange: super::exchange::Exchange, ticket, point: request::PointOfNoReturn| {
            let command = Box::new(command.clone());
            let timeout = timeout.map(f64::from);
            let watch = self.watch.into();
            let request = Request::Run { ticket, command, timeout, max_output: self.max_output, watch };
            async move {
                exchange.send(&encode(&request)).await?;
                point.pass();
                exchange.send(input).await?;
                exchange.reply().await.map(Effect::Ran)
            }
        };
        let (effect, is_replay) = request::once(session, self.idempotency_key.clone(), deadline, attempt).await?;
        let Effect::Ran(report) = effect else { return Err(request::wrong_effect()) };
        let result = RunResult::new(*report, is_replay).fail_if_cut_short()?;
        if let Some(code) = result.exit_code
            && code != 0
        {
            crate::operation::Notebook::current().remark(format!("the command ended with exit code {code}"), true);
        }
        Ok(result)
    }
}

impl Run {
    fn to_command(&self) -> Result<Command> {
        let program = self.command.as_ref().or(self.args.first());
        if program.is_none_or(|program| program.trim().is_empty()) {
            return Err(Error::invalid("there is no command to run"));
        }
        if self.command.is_none() && self.shell.is_some() {
            return Err(Error::invalid("a shell needs a command; args alone run without one"));
        }
        if self.timeout.is_some_and(|timeout| timeout.duration().is_zero()) {
            return Err(Error::invalid("a timeout of 0 would kill the command as it starts"));
        }
        let env =
            self.env.iter().map(|(name, value)| (name.clone(), value.expose().to_owned())).collect::<BTreeMap<_, _>>();
        let texts = self.command.iter().chain(&self.args).chain(&self.directory).chain(env.keys()).chain(env.values());
        let bytes = texts.map(|text| text.len() + 1).sum();
        Error::check_limit(
            "the size of a command with its arguments and variables, in bytes",
            bytes,
            MAX_COMMAND_BYTES,
        )?;
        Ok(Command {
            // A script that was read from a file may begin with a byte order mark.
            text: self.command.as_ref().map(|text| text.trim_start_matches('\u{feff}').to_owned()),
            args: self.args.clone(),
            shell: self.shell,
            directory: self.directory.clone(),
            env,
            mode: self.mode,
            encoding: self.encoding.clone(),
        })
    }

    fn input(&self) -> Result<&[u8]> {
        let input = match (&self.stdin, &self.stdin_bytes) {
            (Some(_), Some(_)) => return Err(Error::invalid("give stdin or stdin_bytes, not both")),
            (Some(text), None) => text.expose().as_bytes(),
            (None, bytes) => bytes.as_deref().unwrap_or_default(),
        };
        Error::check_limit("the size of standard input in bytes", input.len(), MAX_INPUT_BYTES)?;
        Ok(input)
    }
}
