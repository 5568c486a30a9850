//! Pushing, pulling and looking at files.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::SystemTime;

use rdp_agent_protocol::transfer::{PartFile, Source};
use rdp_agent_protocol::{
    Conversation as _, Effect, Failure, FailureKind, FileInfo, Listing, PushReport, PushStart, Result, Ticket,
    unix_time,
};

use crate::exchange::Exchange;
use crate::journal::{self, Admission, Journal};

const MAX_PATH_BYTES: usize = 32 * 1024;
const MAX_ENTRIES: usize = 250_000;

fn resolve(path: &str) -> Result<PathBuf> {
    Failure::check_limit("the length of a path in bytes", path.len(), MAX_PATH_BYTES)?;
    std::path::absolute(path).map_err(|cause| Failure::invalid(format!("{path:?} is not a path: {cause}")))
}

pub fn push(
    journal: &std::sync::Arc<Journal>,
    ticket: &Ticket,
    path: &str,
    size: u64,
    create_directories: bool,
    exchange: &mut Exchange,
) -> Result<()> {
    let path = resolve(path)?;
    // The content is not known yet. The client compares the digest of a replayed push with its own file's.
    let fingerprint = journal::fingerprint(&("push", path.to_string_lossy(), size), &[]);
    let replay = |effect| match effect {
        Effect::Pushed(report) => Ok(PushReport { replayed_at_unix: Some(unix_time(SystemTime::now())), ..report }),
        _ => Err(journal::key_reused()),
    };
    if let Some(effect) = journal.recall(ticket, &fingerprint, exchange)? {
        return exchange.say(&PushStart::Done(replay(effect)?));
    }
    let mut part_file = PartFile::open(&path, create_directories, exchange)?;
    // The transfer that this one had to wait for may have been its own earlier sending.
    let recalled = journal.recall(ticket, &fingerprint, exchange).inspect_err(|failure| part_file.fail(failure))?;
    if let Some(effect) = recalled {
        return exchange.say(&PushStart::Done(replay(effect)?));
    }
    exchange.say(&PushStart::Ready)?;
    let copied = part_file.receive(size, exchange, drop)?;

    // A program may take the file as soon as it is there, so putting it there twice is doing something twice.
    let admission = journal.admit(ticket, &fingerprint, exchange).inspect_err(|failure| part_file.fail(failure))?;
    let claim = match admission {
        Admission::New(claim) => claim,
        Admission::Seen(effect) => return exchange.say(&replay(effect)?),
    };
    if let Err(failure) = part_file.commit() {
        return Err(claim.release(failure));
    }
    let modified = path.metadata().and_then(|file| file.modified()).unwrap_or_else(|_| SystemTime::now());
    let report = PushReport {
        request_id: ticket.id.to_string(),
        path: path.display().to_string(),
        size,
        sha256: copied.sha256,
        resumed_from: copied.resumed_from,
        modified_unix: unix_time(modified),
        replayed_at_unix: None,
    };
    claim.finish(Effect::Pushed(report.clone()));
    exchange.say(&report)
}

pub fn pull(path: &str, max_age: Option<f64>, exchange: &mut Exchange) -> Result<()> {
    let path = resolve(path)?;
    let source = Source::open(&path)?;
    let info = FileInfo::new(&path, Some(source.metadata()));
    let age = info.age_seconds.unwrap_or(f64::INFINITY);
    if let Some(max_age) = max_age
        && age > max_age
    {
        let message = format!("{} was last written {age:.1} s ago, and max_age is {max_age} s", info.path);
        let stale = Failure::new(FailureKind::StaleFile, message);
        return Err(stale.with("age_seconds", age).with("modified_unix", info.modified_unix));
    }
    exchange.say(&info)?;
    let copied = source.send(exchange, drop)?;
    Source::seal(&copied, exchange)
}

pub fn stat(path: &str, hash: bool, exchange: &mut Exchange) -> Result<FileInfo> {
    let path = resolve(path)?;
    match path.metadata().or_else(|_| path.symlink_metadata()) {
        Ok(metadata) if hash && metadata.is_file() => {
            let source = Source::open(&path)?;
            let mut info = FileInfo::new(&path, Some(source.metadata()));
            info.sha256 = Some(source.sha256(exchange)?);
            Ok(info)
        }
        Ok(metadata) => Ok(FileInfo::new(&path, Some(&metadata))),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(FileInfo::new(&path, None))
        }
        Err(cause) => Err(Failure::file("look at", &path, cause)),
    }
}

pub fn list(path: &str, exchange: &mut Exchange) -> Result<Listing> {
    let path = resolve(path)?;
    let unreadable = |cause| Failure::file("list", &path, cause);
    let mut listing = Vec::new();
    for entry in path.read_dir().map_err(unreadable)? {
        exchange.check()?;
        let entry = entry.map_err(unreadable)?;
        // Windows' own listing has stale sizes for files that are being written, so it is only the fallback.
        match entry.path().metadata().or_else(|_| entry.metadata()) {
            Ok(metadata) => listing.push(FileInfo::new(&entry.path(), Some(&metadata))),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Err(cause) => return Err(unreadable(cause)),
        }
        Failure::check_limit("the number of names in the folder", listing.len(), MAX_ENTRIES)?;
    }
    listing.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(listing)
}
