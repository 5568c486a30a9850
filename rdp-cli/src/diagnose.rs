//! `rdpctl diagnose`: what is on disk first, then what a live daemon adds.

use std::io::Write as _;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rdp_automation::{Readers, write_whole};
use rdp_automation::{Redactor, Secret};
use serde_json::{Value, json};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::daemon::{Client, Home, REDACT, VERSION};
use crate::environment::{absolute, variable};
use crate::failure::{Failure, Result};
use crate::grammar::Request;

type Entries = Vec<(String, Vec<u8>)>;

pub fn write_zip(home: &Home, output: Option<&str>, mut client: Result<Client>) -> Result<Value> {
    let name = format!("rdpctl-diagnostics-{}-{}.zip", home.name, jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"));
    let path = absolute(output.unwrap_or(&name))?;
    let mut skipped = Vec::new();
    let about = client.as_mut().ok().and_then(|client| client.about().ok());
    let session = about.or_else(|| home.ending()).unwrap_or_default();
    let trace = session["trace"].as_str().map_or(home.trace(), PathBuf::from);
    let mut entries = from_disk(home, &trace);

    let mut add_from_daemon = |name: &str, fetch: &dyn Fn(&mut Client) -> Result<Vec<u8>>| {
        let fetched = match &mut client {
            Ok(client) => fetch(client),
            Err(failure) => Err(failure.clone()),
        };
        match fetched {
            Ok(content) => entries.push((name.to_owned(), content)),
            Err(failure) => {
                let reason = format!("{}: {}", failure.code, failure.message);
                skipped.push(json!({ "name": name, "reason": reason }));
            }
        }
    };
    add_from_daemon("screenshot.png", &screenshot);
    add_from_daemon("agent.log", &|client| agent_log(client, home));

    let variables = std::env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| name.trim_start_matches("AGENT_").starts_with("RDP_"));
    let info = json!({
        "cli_version": VERSION,
        "os": std::env::consts::OS,
        "architecture": std::env::consts::ARCH,
        "daemon": client.as_ref().map_or_else(|failure| failure.code.as_str(), |_| "running"),
        "session": session,
        "variables_set": variables.collect::<Vec<_>>(),
        "skipped": skipped,
    });
    entries.push(("info.json".to_owned(), format!("{info:#}").into()));
    write(&path, &entries).map_err(|cause| Failure::file("write", &path, cause))?;
    Ok(json!({ "path": path, "files": entries.iter().map(|(name, _)| name).collect::<Vec<_>>(), "skipped": skipped }))
}

/// The names are those of a trace, so that `trace show` reads the unpacked folder.
fn from_disk(home: &Home, trace: &Path) -> Entries {
    let mut trace_files = vec!["trace.1.jsonl".to_owned(), "trace.jsonl".to_owned()];
    if let Ok(captures) = trace.join("captures").read_dir() {
        for capture in captures.flatten() {
            trace_files.push(format!("captures/{}", capture.file_name().display()));
        }
    }

    let mut entries = Entries::new();
    for name in ["daemon.log.prev", "daemon.log"] {
        if let Ok(content) = std::fs::read(home.folder.join(name)) {
            entries.push((name.to_owned(), content));
        }
    }
    for name in trace_files {
        if let Ok(content) = std::fs::read(trace.join(&name)) {
            entries.push((format!("trace/{name}"), content));
        }
    }
    entries
}

fn screenshot(client: &mut Client) -> Result<Vec<u8>> {
    let reply = client.call(&Request::new("screenshot", Value::Null))?;
    let encoded = reply["data"].as_str().unwrap_or_default();
    Ok(BASE64_STANDARD.decode(encoded).unwrap_or_default())
}

fn agent_log(client: &mut Client, home: &Home) -> Result<Vec<u8>> {
    let status = client.call(&Request::new("agent.status", json!({ "timeout": 2 })))?;
    if status["state"] != "up" {
        return Err(Failure::new("agent_unavailable", "no agent answers"));
    }
    let scratch = tempfile::tempdir_in(&home.folder).map_err(|cause| Failure::file("write in", &home.folder, cause))?;
    let local = scratch.path().join("agent.log");
    client.call(&Request::new(
        "files.pull",
        json!({ "remote_path": status["log_path"], "local_path": local, "timeout": 20 }),
    ))?;
    let log = std::fs::read(&local).map_err(|cause| Failure::file("read", &local, cause))?;
    // Only the daemon knows the secrets.
    let redacted = client.call(&Request::new(REDACT, json!({ "text": String::from_utf8_lossy(&log) })))?;
    Ok(redacted.as_str().unwrap_or_default().into())
}

fn write(path: &Path, entries: &Entries) -> zip::result::ZipResult<()> {
    let redactor = Redactor::of(&variable("PASSWORD").map(Secret::from));
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(name, SimpleFileOptions::default().unix_permissions(0o600))?;
        if name.starts_with("daemon.log") {
            zip.write_all(redactor.text(&String::from_utf8_lossy(content)).as_bytes())?;
        } else {
            zip.write_all(content)?;
        }
    }
    Ok(write_whole(path, zip.finish()?.get_ref(), Readers::Owner)?)
}
