//! `rdpctl` as a user runs it, with folders of its own.

use std::io::Write as _;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use crate::{Desktop, built};

/// Dropping it ends the daemons that it started. Its methods panic on surprises.
pub struct Ctl {
    /// The program.
    pub program: PathBuf,
    /// What each command gets in its environment.
    pub variables: Vec<(String, String)>,
    /// The working folder and home.
    pub folder: tempfile::TempDir,
}

impl Default for Ctl {
    fn default() -> Self {
        Self { program: built("rdpctl"), variables: Vec::new(), folder: tempfile::tempdir().unwrap() }
    }
}

impl Ctl {
    /// With the desktop's address and account in the environment.
    pub fn of(desktop: &Desktop) -> Self {
        let mut ctl = Self::default();
        desktop.environment().into_iter().for_each(|(name, value)| ctl.set(name, value));
        ctl
    }

    /// Sets a variable for later commands.
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.push((name.to_owned(), value.to_string()));
    }

    /// A path in the working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A session's own folder.
    pub fn home(&self, session: &str) -> PathBuf {
        self.path("state/sessions").join(session)
    }

    /// Gives a program the environment and folder that `rdpctl` gets.
    pub fn prepare<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .current_dir(&self.folder)
            .env("RDP_STATE_DIR", self.path("state"))
            .env("XDG_CONFIG_HOME", self.path("config"));
        command.envs(self.variables.iter().cloned())
    }

    /// A command line, split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.program);
        self.prepare(&mut command).args(shlex::split(line).unwrap()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs it to its end, with this on standard input.
    pub fn pipe(&self, line: &str, input: &str) -> Output {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap()
    }

    /// What it prints for people. It has to succeed.
    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        let output = self.pipe(line, "");
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Its exit code and its envelope, which has to be all that it prints.
    #[track_caller]
    pub fn envelope(&self, line: &str) -> (i32, Value) {
        let output = self.pipe(&format!("--json {line}"), "");
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{line}");
        (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
    }

    /// The data of a command that has to succeed.
    #[track_caller]
    pub fn data(&self, line: &str) -> Value {
        let (code, mut envelope) = self.envelope(line);
        assert!(code == 0 && envelope["success"] == true, "{line}: {envelope}");
        envelope["data"].take()
    }

    /// The error of a command that has to fail so.
    #[track_caller]
    pub fn fails(&self, line: &str, exit_code: i32, code: &str) -> Value {
        let (actual, mut envelope) = self.envelope(line);
        assert!(
            actual == exit_code && envelope["success"] == false && envelope["error"]["code"] == code,
            "{line}: {actual} {envelope}"
        );
        envelope["error"].take()
    }

    /// The process that holds a session.
    pub fn daemon_pid(&self, session: &str) -> Option<u64> {
        let endpoint = std::fs::read(self.home(session).join("endpoint.json")).ok()?;
        serde_json::from_slice::<Value>(&endpoint).ok()?["pid"].as_u64()
    }

    /// Sends a session's daemon a signal, and gives whether there was one.
    pub fn signal(&self, session: &str, signal: &str) -> bool {
        self.daemon_pid(session).filter(|pid| *pid != u64::from(std::process::id())).is_some_and(|pid| {
            Command::new("kill").args([format!("-{signal}"), pid.to_string()]).output().unwrap().status.success()
        })
    }
}

impl Drop for Ctl {
    fn drop(&mut self) {
        for session in self.path("state/sessions").read_dir().into_iter().flatten().flatten() {
            for signal in ["TERM", "CONT"] {
                self.signal(&session.file_name().to_string_lossy(), signal);
            }
        }
    }
}
