//! Where passwords come from.

use std::io::IsTerminal as _;
use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::failure::{Failure, Result};

const MAX_LINE_BYTES: u64 = 64 << 10;

/// How a file says where a secret is, without holding it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Env(String),
    Command(String),
}

impl Source {
    pub fn read(&self) -> Result<String> {
        match self {
            // The name is not quoted, in case it is the secret itself.
            Self::Env(name) => std::env::var(name)
                .map_err(|_| Failure::invalid("the environment variable that is to hold it is not set")),
            Self::Command(command) => {
                let mut shell = shell(command);
                let ran = shell.stdin(Stdio::null()).stderr(Stdio::inherit()).output();
                let ran = ran.map_err(|cause| Failure::invalid(format!("its command did not start: {cause}")))?;
                if !ran.status.success() {
                    return Err(Failure::invalid(format!("its command ended with {}", ran.status)));
                }
                first_line(&ran.stdout[..])
            }
        }
    }
}

#[cfg(unix)]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]);
    shell
}

#[cfg(windows)]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(shell.args(["/d", "/s", "/c"]), format!("\"{command}\""));
    shell
}

/// Spaces count, since a password may have them.
pub fn first_line(source: impl std::io::BufRead) -> Result<String> {
    let line = std::io::BufRead::lines(source.take(MAX_LINE_BYTES)).next().transpose();
    let line = line.map_err(|cause| Failure::invalid(format!("it could not be read: {cause}")))?.unwrap_or_default();
    Ok(line.trim_start_matches('\u{feff}').to_owned())
}

/// Asks, if a person is there.
pub fn prompt(account: &str) -> Result<Option<String>> {
    let is_attended = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    if !is_attended {
        return Ok(None);
    }
    let typed = rpassword::prompt_password(format!("Password for {account}: "));
    typed.map(Some).map_err(|cause| Failure::invalid(format!("the password could not be read: {cause}")))
}
