//! The client side of the daemon's socket. It uses no async runtime, which would cost more to start than the command.

use std::io::{self, BufRead as _, BufReader, Write as _};
use std::process::{Command, Stdio};
use std::time::Duration;

use rdp_automation::catalogue::{self, Effect};
use rdp_automation::trace::private_file;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::home::{Home, retry_for};
use super::{ABOUT, Answer, Greeting, Order, VERSION, line, system};
use crate::environment;
use crate::failure::{Failure, Result};
use crate::grammar::Request;
use crate::output::{Bar, Printer};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const LOG_LINES: usize = 5;

pub struct Client {
    home: Home,
    stream: BufReader<system::Stream>,
    actor: Option<String>,
    printer: Printer,
}

pub(super) fn already_connected(home: &Home) -> Failure {
    Failure::new("already_connected", format!("the session {} is in use", home.name))
        .with_hint("Disconnect it, add --replace, or choose another name with --session")
}

fn not_running(home: &Home) -> Failure {
    let Some(info) = home.ending() else {
        return Failure::new("daemon_not_running", format!("the session {} is not running", home.name))
            .with_hint("Start it with rdpctl connect");
    };
    let ending = &info["disconnect"];
    let ago = rdp_automation::unix_now() - ending["time_unix"].as_f64().unwrap_or_default();
    let message = format!("the connection dropped {ago:.0} s ago: {}", ending["message"].as_str().unwrap_or_default());
    Failure::new("not_connected", message)
        .with_hint("Connect again. rdpctl session info tells more")
        .with_detail("reason", &ending["reason"])
}

fn unresponsive(home: &Home) -> Failure {
    let log = std::fs::read_to_string(home.log()).unwrap_or_default();
    let skipped = log.lines().count().saturating_sub(LOG_LINES);
    let last_lines = log.lines().skip(skipped).collect::<Vec<_>>();
    let message = format!(
        "the daemon of the session {} is running, but has not answered for {} s",
        home.name,
        ANSWER_TIMEOUT.as_secs()
    );
    Failure::new("daemon_unresponsive", message)
        .with_hint("Wait and try again. Only connect --replace ends it")
        .with_detail("log", last_lines)
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut)
}

fn connection_lost(home: &Home, cause: &io::Error) -> Failure {
    if is_timeout(cause) {
        return unresponsive(home);
    }
    home.wait_until_free();
    not_running(home)
}

fn version_mismatch(home: &Home, greeting: Greeting) -> Failure {
    let Greeting { version, pid } = greeting;
    let message = format!("the session {} is held by rdpctl {version}, and this is {VERSION}", home.name);
    Failure::new("daemon_version_mismatch", message)
        .with_hint("Go on with that release, or end the session with connect --replace")
        .with_detail("daemon_version", version)
        .with_detail("cli_version", VERSION)
        .with_detail("daemon_pid", pid)
}

impl Client {
    pub fn open(home: &Home, actor: Option<String>, printer: Printer) -> Result<Self> {
        // A daemon that is starting or ending holds the lock without listening.
        let opened = retry_for(ANSWER_TIMEOUT, || {
            if !home.is_running() {
                return Some(Err(not_running(home)));
            }
            let stream = system::Stream::open(&home.endpoint()?.address, ANSWER_TIMEOUT).ok()?;
            let mut client = Self { home: home.clone(), stream: BufReader::new(stream), actor: actor.clone(), printer };
            match client.read::<Greeting>() {
                Ok(greeting) => Some(Ok((client, greeting))),
                Err(cause) if is_timeout(&cause) => Some(Err(unresponsive(home))),
                Err(_) => None,
            }
        });
        let (client, greeting) = opened.unwrap_or_else(|| Err(unresponsive(home)))?;
        if greeting.version != VERSION {
            return Err(version_mismatch(home, greeting));
        }
        Ok(client)
    }

    fn read<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut text = Vec::new();
        self.stream.read_until(b'\n', &mut text)?;
        Ok(serde_json::from_slice(&text)?)
    }

    pub fn call(&mut self, request: &Request) -> Result<Value> {
        let order = line(&Order { request: request.clone(), actor: self.actor.clone() });
        self.stream.get_mut().write_all(&order).map_err(|cause| connection_lost(&self.home, &cause))?;
        let mut bar = Bar::new(self.printer);
        loop {
            match self.read() {
                Ok(Answer::Working(progress)) => bar.show(progress),
                Ok(Answer::Done(result)) => return Ok(result),
                Ok(Answer::Failed(failure)) => return Err(failure),
                Err(cause) => {
                    let may_have_acted =
                        catalogue::find(&request.operation).is_ok_and(|row| row.effect() == Effect::Changes);
                    let failure = connection_lost(&self.home, &cause);
                    return Err(if may_have_acted { failure.uncertain() } else { failure });
                }
            }
        }
    }

    pub fn about(&mut self) -> Result<Value> {
        self.call(&Request::new(ABOUT, Value::Null))
    }
}

/// Starts a daemon for the name. A running one is ended only if `may_replace` is set or its connection is lost.
pub fn start(home: &Home, may_replace: bool, actor: Option<String>, printer: Printer) -> Result<Client> {
    home.create()?;
    if home.is_running() && !may_replace {
        match Client::open(home, None, printer).and_then(|mut client| client.about()) {
            Ok(about) if about["connected"] != false => return Err(already_connected(home)),
            Err(failure) if home.is_running() => return Err(failure),
            _ => {}
        }
    }
    for by_force in [false, true] {
        if let Some(endpoint) = home.endpoint().filter(|_| home.is_running()) {
            let _ = private_file()
                .append(true)
                .open(home.log())
                .and_then(|mut log| writeln!(log, "{:.3} connect is replacing this daemon", jiff::Timestamp::now()));
            system::end(endpoint.pid, by_force);
            home.wait_until_free();
        }
    }
    let started =
        spawn(home).map_err(|cause| Failure::new("internal_error", format!("the daemon did not start: {cause}")))?;
    match started.trim() {
        "ready" => Client::open(home, actor, printer),
        "taken" => Err(already_connected(home)),
        _ => Err(Failure::new(
            "internal_error",
            format!("the daemon did not start, and {} says why", home.log().display()),
        )),
    }
}

/// Gives the daemon's first line.
fn spawn(home: &Home) -> io::Result<String> {
    let mut daemon = Command::new(std::env::current_exe()?);
    daemon.args(["daemon", "--session", &home.name]).current_dir(&home.folder);
    for name in ["STATE_DIR", "MODELS_DIR", "AGENT_DIR", "KNOWN_HOSTS"] {
        // The daemon has another working folder, so it needs absolute paths.
        if let Some(path) = environment::variable(name) {
            daemon.env(format!("RDP_{name}"), std::path::absolute(path)?);
        }
    }
    for name in ["RDP_PASSWORD", "RDP_GATEWAY_PASSWORD", "AGENT_RDP_PASSWORD"] {
        daemon.env_remove(name);
    }
    system::detach(&mut daemon);
    #[allow(clippy::zombie_processes, reason = "it outlives this process")]
    let started = daemon
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(private_file().append(true).open(home.log())?)
        .spawn()?;
    let stdout = started.stdout.ok_or(io::ErrorKind::BrokenPipe)?;
    let mut first_line = String::new();
    BufReader::new(stdout).read_line(&mut first_line)?;
    Ok(first_line)
}
