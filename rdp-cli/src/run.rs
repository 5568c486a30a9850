//! Carrying a command out.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rdp_automation::catalogue;
use serde_json::{Value, json};

use crate::daemon::{self, Client, Home};
use crate::environment::{absolute, block_on};
use crate::failure::{Failure, Result};
use crate::grammar::{Invocation, Kind, Request, duration, one};
use crate::output::{Done, Printer};
use crate::{batch, connect, diagnose, doctor, local};

const LONGEST_POLL: Duration = Duration::from_secs(60);
/// In seconds.
const MILLISECOND: f64 = 0.001;

pub fn run(invocation: &Invocation, printer: Printer) -> Result<Done> {
    let Invocation { form, matches, request, .. } = invocation;
    let home = || Home::new(&invocation.session);
    let client = || Client::open(&home()?, invocation.actor.clone(), printer);
    let data = match form.kind {
        Kind::Operation if catalogue::find(&request.operation)?.needs_session() => {
            check(request)?;
            operate(invocation, &mut client()?)?
        }
        Kind::Operation if home()?.is_running() => client()?.call(request)?,
        Kind::Operation | Kind::Local => local::operate(invocation, printer)?,
        Kind::Connect => connect::connect(invocation, printer)?,
        Kind::Disconnect => connect::disconnect(&home()?, client(), request)?,
        Kind::SessionInfo => session_info(&home()?, client())?,
        Kind::SessionList => {
            let info = |home: &Home| {
                session_info(home, Client::open(home, None, printer))
                    .unwrap_or_else(|failure| json!({ "name": home.name, "state": failure.code }))
            };
            json!({ "sessions": Home::all()?.iter().filter(|home| home.is_running()).map(info).collect::<Vec<_>>() })
        }
        Kind::Poll => poll(invocation, &mut client()?, printer)?,
        Kind::View => {
            let viewer = client()?.call(&connect::with_stream_settings(request.clone())?)?;
            if !matches.get_flag("no-open") && printer.is_for_a_person() {
                local::open_in_browser(viewer["url"].as_str().unwrap_or_default());
            }
            viewer
        }
        Kind::Wait => {
            let seconds = duration(one(matches, "duration").unwrap_or_default(), Some(MILLISECOND))?;
            std::thread::sleep(rdp_automation::Seconds::try_from(seconds).map_err(Failure::invalid)?.duration());
            json!({})
        }
        Kind::Batch => return batch::run(invocation, printer),
        Kind::Doctor => doctor::doctor(invocation, printer)?,
        Kind::Diagnose => diagnose::write_zip(&home()?, one(matches, "output"), client())?,
        Kind::Skill => return Ok(Done::text("skill", local::skill())),
        Kind::Completions => return Ok(Done::text("completions", local::completions(matches))),
        Kind::Job => block_on(crate::job::run(matches, printer))?,
        Kind::Mcp => return block_on(crate::mcp::serve(invocation)).map(|()| Done::text("mcp", String::new())),
        Kind::Daemon => block_on(daemon::serve(home()?)).map(|()| json!({}))?,
    };
    Ok(Done::new(invocation, data))
}

/// A request that lacks something is the caller's mistake, whether or not there is a session.
fn check(request: &Request) -> Result<()> {
    let is_missing = |(name, is_required): &(String, bool)| *is_required && !request.parameters.contains_key(name);
    match catalogue::find(&request.operation)?.positional().into_iter().find(is_missing) {
        Some((name, _)) => Err(Failure::invalid(format!("{} is needed", name.to_uppercase()))),
        None => Ok(()),
    }
}

fn operate(Invocation { form, matches, request, .. }: &Invocation, client: &mut Client) -> Result<Value> {
    match request.operation.as_str() {
        "clipboard.get_image" => {
            let reply = client.call(request)?;
            let image = reply["image"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
            let Some(image) = image else { return Ok(json!({ "path": null })) };
            let path = absolute(one(matches, "output").unwrap_or("clipboard.png"))?;
            rdp_automation::write_whole(&path, &image, rdp_automation::Readers::Usual)
                .map_err(|cause| Failure::file("write", &path, cause))?;
            Ok(json!({ "path": path }))
        }
        _ if form.is_compat => crate::compat::call(client, request),
        _ => client.call(request),
    }
}

pub fn session_info(home: &Home, client: Result<Client>) -> Result<Value> {
    let mut info = match client.and_then(|mut client| client.about()) {
        Ok(info) => info,
        Err(failure) if failure.code == "not_connected" => home.ending().ok_or(failure)?,
        Err(failure) => return Err(failure),
    };
    info["state"] = match info["connected"].as_bool() {
        None => "connecting",
        Some(true) => "connected",
        Some(false) if info["reconnect"]["armed"] == true => "reconnecting",
        Some(false) => "disconnected",
    }
    .into();
    info["name"] = home.name.clone().into();
    info["cli_version"] = daemon::VERSION.into();
    Ok(info)
}

/// With `--follow`, people get the output as it comes, and JSON has all of it at the end.
fn poll(Invocation { matches, request, .. }: &Invocation, client: &mut Client, printer: Printer) -> Result<Value> {
    if !matches.get_flag("follow") {
        return client.call(request);
    }
    let allowed = one(matches, "follow-timeout").map(|text| duration(text, Some(MILLISECOND))).transpose()?;
    let started = Instant::now();
    let mut request = request.clone();
    let mut all_stdout = String::new();
    let mut all_stderr = String::new();
    loop {
        let left = allowed.map_or(f64::MAX, |allowed| (allowed - started.elapsed().as_secs_f64()).max(0.0));
        request.set("wait", left.min(LONGEST_POLL.as_secs_f64()));
        let mut state = client
            .call(&request)
            .map_err(|failure| failure.with_detail("stdout", &all_stdout).with_detail("stderr", &all_stderr))?;
        let stdout = state["stdout"].as_str().unwrap_or_default();
        let stderr = state["stderr"].as_str().unwrap_or_default();
        if printer.wants_json {
            all_stdout.push_str(stdout);
            all_stderr.push_str(stderr);
        } else {
            printer.relay(stdout, stderr);
        }
        if state["state"] != "running" || left == 0.0 {
            state["stdout"] = all_stdout.into();
            state["stderr"] = all_stderr.into();
            state["followed"] = true.into();
            return Ok(state);
        }
    }
}
