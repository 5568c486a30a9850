//! `rdpctl connect`: options from the flags, the hosts file and the environment, in that order of precedence.

use clap::ArgMatches;
use serde_json::{Value, json};

use crate::daemon::{self, Client, Home};
use crate::environment::{self, absolute, variable};
use crate::failure::{Failure, Result};
use crate::grammar::{Invocation, Request, duration, many, one};
use crate::hosts::{Fields, Host, Hosts};
use crate::output::Printer;
use crate::secrets::{self, Source};

/// Takes the host out of the options, and gives its entry in the hosts file or an entry made up for it.
pub fn choose_host(target: Option<&str>, options: &mut Fields, matches: &ArgMatches) -> Result<Host> {
    let flagged = options.remove("host").and_then(|host| host.as_str().map(str::to_owned));
    let target = target
        .map(str::to_owned)
        .or(flagged)
        .or_else(|| variable("HOST").filter(|_| !options.contains_key("rdp_file")));
    let mut host = Host::default();
    let Some(target) = target else {
        if options.contains_key("rdp_file") {
            return Ok(host);
        }
        return Err(Failure::invalid("a host is needed").with_hint("Name one, or set RDP_HOST"));
    };
    if let Some(named) = Hosts::load(one(matches, "hosts-file"))?.named.remove(&target) {
        return Ok(named);
    }
    if [".rdp", ".rdpw"].iter().any(|ending| target.to_lowercase().ends_with(ending)) {
        host.options.insert("rdp_file".to_owned(), json!(absolute(target)?));
        return Ok(host);
    }
    if let Some(port) = environment::number::<u16>("PORT")?
        && !has_port(&target)
    {
        host.options.insert("port".to_owned(), port.into());
    }
    host.options.insert("host".to_owned(), target.into());
    Ok(host)
}

/// Whether an address is like `[::1]:3390` or `host:3390`. A bare IPv6 address has more than one colon.
fn has_port(address: &str) -> bool {
    address.contains("]:") || address.trim_start_matches("rdp://").matches(':').count() == 1
}

/// Fills in what neither the flags nor the file gave.
pub fn complete_from_environment(options: &mut Fields) {
    for name in ["username", "password", "gateway_password", "gateway_token", "proxy"] {
        if let Some(value) = variable(&name.to_uppercase()) {
            options.entry(name).or_insert(value.into());
        }
    }
}

/// Reads `PATH:NAME` or `PATH:NAME:ro`.
fn drive(text: &str) -> Result<Value> {
    let (rest, read_only) = match text.strip_suffix(":ro") {
        Some(rest) if rest.contains(':') => (rest, true),
        _ => (text, false),
    };
    let parts = rest.rsplit_once(':').filter(|(path, name)| !path.is_empty() && !name.contains(['/', '\\']));
    let (path, name) = parts.ok_or_else(|| Failure::invalid(format!("--drive: {text:?} is not PATH:NAME")))?;
    Ok(json!({ "path": absolute(path)?, "name": name, "read_only": read_only }))
}

fn flagged_options(invocation: &Invocation) -> Result<Fields> {
    let matches = &invocation.matches;
    let mut request = invocation.request.clone();
    let drives = many(matches, "drive");
    if !drives.is_empty() {
        request.set("drives", drives.iter().map(|text| drive(text)).collect::<Result<Value>>()?);
    }
    if let Some(seconds) = one(matches, "keep-alive-secs") {
        request.set("keep_alive", duration(seconds, Some(1.0))?);
    }
    for pair in many(matches, "secret") {
        let (name, variable) = pair.split_once('=').unwrap_or((pair, pair));
        let value = Source::Env(variable.to_owned()).read().map_err(|failure| failure.within("--secret"))?;
        request.parameters.entry("secrets").or_insert(Value::Null)[name] = value.into();
    }
    Ok(request.parameters)
}

fn flagged_password(matches: &ArgMatches) -> Result<Option<String>> {
    if let Some(password) = one(matches, "password") {
        Ok(Some(password.to_owned()))
    } else if let Some(command) = one(matches, "password-command") {
        Source::Command(command.to_owned()).read().map(Some)
    } else if matches.get_flag("password-stdin") {
        secrets::first_line(std::io::stdin().lock()).map(Some)
    } else {
        Ok(None)
    }
}

/// All the options for a logon, and whether the host's entry asks for the agent. It may ask for the password.
pub fn logon_options(invocation: &Invocation, mut flagged: Fields) -> Result<(Fields, bool)> {
    let matches = &invocation.matches;
    if let Some(password) = flagged_password(matches).map_err(|failure| failure.within("the password"))? {
        flagged.insert("password".to_owned(), password.into());
    }
    let host = choose_host(one(matches, "target"), &mut flagged, matches)?;
    let mut options = host.with_secrets(flagged)?;
    complete_from_environment(&mut options);
    let is_on = |name: &str| options.get(name).is_some_and(|value| value == true);
    if !options.contains_key("password") && !is_on("allow_empty_password") && !is_on("accept_login_screen") {
        let account = options.get("username").and_then(Value::as_str).unwrap_or("the account");
        let hint = "Set RDP_PASSWORD, or use --password-stdin, --password-command or --allow-empty-password";
        // Only the library knows whether a file needs one.
        let may_do_without = options.contains_key("rdp_file");
        match secrets::prompt(account)?.filter(|password| !may_do_without || !password.is_empty()) {
            Some(password) => drop(options.insert("password".to_owned(), password.into())),
            None if may_do_without => {}
            None => return Err(Failure::invalid("a password is needed").with_hint(hint)),
        }
    }
    Ok((options, host.starts_agent))
}

pub fn connect(invocation: &Invocation, printer: Printer) -> Result<Value> {
    let matches = &invocation.matches;
    let home = Home::new(&invocation.session)?;
    let (options, starts_agent) = logon_options(invocation, flagged_options(invocation)?)?;
    let mut request = Request::new("connect", options.into());
    if environment::switch("NO_SILENCE_DROP") == Some(true) {
        request.set_default("drop_when_silent", false);
    }
    if matches.get_flag("no-trace") {
        request.parameters.remove("trace");
    } else if environment::switch("DIAGNOSTICS") != Some(false) {
        request.set_default("trace", json!(home.trace()));
    }
    let viewer = viewer_request(matches)?;

    let mut client = daemon::start(&home, matches.get_flag("replace"), invocation.actor.clone(), printer)?;
    let mut info = client.call(&request)?;
    info["session"] = invocation.session.clone().into();
    // The session is usable without the viewer and the agent, so their failures are only warnings.
    let mut start_extra = |name: &str, request: Request| match client.call(&request) {
        Ok(result) => info[name] = result,
        Err(failure) => {
            if let Some(warnings) = info["warnings"].as_array_mut() {
                warnings.push(format!("the {name} did not start: {failure}").into());
            }
            info[format!("{name}_error")] = json!(failure);
        }
    };
    if let Some(request) = viewer {
        start_extra("viewer", request);
    }
    if matches.get_flag("defer-agent") {
        start_extra("agent", Request::new("agent.status", Value::Null));
    } else if matches.get_flag("agent") || starts_agent {
        let relaunch = environment::switch("NO_AUTO_RELAUNCH") != Some(true);
        start_extra("agent", Request::new("agent.start", json!({ "relaunch": relaunch, "timeout": 300 })));
    }
    Ok(info)
}

fn viewer_request(matches: &ArgMatches) -> Result<Option<Request>> {
    let port = match one(matches, "stream-port") {
        Some(text) => {
            let not_a_port = |_| Failure::invalid(format!("--stream-port: {text:?} is not a port"));
            Some(text.parse::<u16>().map_err(not_a_port)?)
        }
        None => environment::number::<u16>("STREAM_PORT")?,
    };
    match port {
        None | Some(0) => Ok(None),
        Some(port) => with_stream_settings(Request::new("viewer.start", json!({ "port": port }))).map(Some),
    }
}

pub fn with_stream_settings(mut request: Request) -> Result<Request> {
    request.set_default("bind", variable("STREAM_BIND"));
    request.set_default("max_fps", environment::number::<u32>("STREAM_FPS")?);
    request.set_default("quality", environment::number::<u8>("STREAM_QUALITY")?.map(|quality| quality.max(1)));
    Ok(request)
}

/// Disconnecting is done once the session is gone, whoever ended it.
pub fn disconnect(home: &Home, client: Result<Client>, request: &Request) -> Result<Value> {
    match client.and_then(|mut client| client.call(request)) {
        Err(failure) if failure.code != "not_connected" => return Err(failure),
        _ => home.wait_until_free(),
    }
    home.forget_ending();
    Ok(json!({ "session": home.name }))
}
