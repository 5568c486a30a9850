//! Handing a command to PowerShell in a file, and learning whether it ever ran.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rdp_agent_protocol::{Failure, FailureKind, ProcessState, Result, RunReport, random_name};

use crate::folder::Folder;

const WRAPPER: &str = include_str!("wrapper.ps1");

/// A folder with the command in `script`, to which the wrapper adds `accepted` or `error`.
pub struct Script(PathBuf);

impl Script {
    pub fn write(text: &str, folder: &Folder) -> Result<Self> {
        let script = Self(folder.scripts().join(random_name()));
        let written = fs::create_dir_all(&script.0).and_then(|()| fs::write(script.0.join("script"), text));
        written.map_err(|cause| Failure::file("write the command into", &script.0, cause))?;
        Ok(script)
    }

    /// The wrapper goes on the command line, where no execution policy applies and anyone can read it.
    pub fn command(&self, program: &str) -> Command {
        let lines = WRAPPER.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut command = Command::new(program);
        command.args(["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", &lines.collect::<Vec<_>>().join("\n")]);
        command.env("RDP_AGENT_SCRIPT", &self.0).env("NO_COLOR", "1");
        command
    }

    pub fn is_accepted(&self) -> bool {
        self.0.join("accepted").exists()
    }

    /// Why PowerShell, which has ended, certainly did not run the command.
    pub fn refusal(self, report: &RunReport) -> Option<Failure> {
        if !self.0.join("script").exists() || !matches!(self.0.join("accepted").try_exists(), Ok(false)) {
            return None;
        }
        let error = fs::read_to_string(self.0.join("error")).unwrap_or_default();
        let failure = match error.splitn(3, ' ').collect::<Vec<_>>()[..] {
            [line, column, cause] => {
                let message = format!("line {line}, column {column}: {cause} The command was: {}", report.command_line);
                let failure = Failure::new(FailureKind::Parse, message);
                failure.with("line", line.parse::<u32>().ok()).with("column", column.parse::<u32>().ok())
            }
            _ if report.state == ProcessState::TimedOut => {
                Failure::new(FailureKind::Timeout, "the timeout passed before PowerShell had started the command")
            }
            _ => {
                let message = format!("PowerShell ended before it ran the command. {}", report.stderr.text.trim());
                Failure::new(FailureKind::Spawn, message.trim_end()).with("exit_code", report.exit_code)
            }
        };
        Some(failure)
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
