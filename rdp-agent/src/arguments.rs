//! The command line.

use std::ffi::OsString;
use std::time::Duration;

const USAGE: &str = "\
Usage: rdp-agent [--linger SECONDS] [--stay]

Waits for an rdp-automation client on this desktop's RDP connection, then runs its commands and moves its files.

  --linger SECONDS  exit after this long without a client (600 by default)
  --stay            wait for clients as long as the desktop lasts
  --version         print the version";

const DEFAULT_LINGER: Duration = Duration::from_secs(600);

pub struct Options {
    pub linger: Duration,
    pub stays: bool,
}

pub enum Invocation {
    Serve(Options),
    Print(String),
}

pub fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Invocation, String> {
    let mut options = Options { linger: DEFAULT_LINGER, stays: false };
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("--stay") => options.stays = true,
            Some("--linger") => {
                let seconds = arguments.next().and_then(|seconds| seconds.to_str()?.parse::<u64>().ok());
                let Some(seconds @ 1..) = seconds else {
                    return Err("--linger takes a whole number of seconds, from 1".to_owned());
                };
                options.linger = Duration::from_secs(seconds);
            }
            Some("--version") => return Ok(Invocation::Print(format!("rdp-agent {}", env!("CARGO_PKG_VERSION")))),
            Some("--help" | "-h" | "/?") => return Ok(Invocation::Print(USAGE.to_owned())),
            _ => return Err(format!("{} is not an option\n\n{USAGE}", argument.display())),
        }
    }
    Ok(Invocation::Serve(options))
}
