//! The journal's files. `docs/agent-protocol.md` describes them; a later release must go on reading them.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write as _};
use std::mem::take;
use std::path::{Path, PathBuf};

use rdp_agent_protocol::{Effect, Failure, FailureKind, RequestId, Result, encode, random_name};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

const FORMAT_VERSION: u32 = 1;
pub const REQUESTS: &str = "requests";
pub const KEYS: &str = "keys";
pub const RECORD: &str = "json";
pub const OUTPUT: &str = "output";
/// Locked for as long as an agent is doing the request.
const HOLD: &str = "held";
const HEADER_FILE: &str = "journal.json";

/// Where a record is, without its extension.
#[derive(Clone, Serialize, Deserialize)]
pub struct Name(pub String);

impl Name {
    pub fn request(id: &RequestId) -> Self {
        Self(format!("{REQUESTS}/{id}"))
    }

    pub fn key(key: &str) -> Self {
        Self(format!("{KEYS}/{}", hex::encode(Sha256::digest(key))))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// The request has a key, under which the rest is recorded.
    Under(Name),
    Claimed,
    Launched(Effect),
    Finished(Effect),
    Refused(Option<Failure>),
    #[serde(skip)]
    Unreadable,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub fingerprint: String,
    pub state: State,
    /// The lengths of a command's two outputs, which are in a file of their own so that they can be dropped sooner.
    #[serde(default)]
    pub output_bytes: [u64; 2],
}

impl Record {
    pub fn new(fingerprint: &str, state: State) -> Self {
        Self { version: FORMAT_VERSION, fingerprint: fingerprint.to_owned(), state, output_bytes: [0; 2] }
    }

    pub fn is_for_other_than(&self, fingerprint: &str) -> bool {
        !matches!(self.state, State::Unreadable) && self.fingerprint != fingerprint
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    version: u32,
    pub id: String,
    /// The newest time in the id of any request whose record has been removed.
    pub forgotten_until_unix: u64,
}

/// The journal, locked against every other thread and process.
pub struct Store<'a> {
    folder: &'a Path,
    pub header: Header,
    _lock: Lock,
}

/// Unlocks explicitly, because a child that is being started shares the open file until it has its own program.
pub struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

fn ensure_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    match fs::create_dir(path) {
        // Another agent has made it meanwhile.
        Err(_) if path.is_dir() => Ok(()),
        outcome => outcome,
    }
}

fn open_marker(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

impl<'a> Store<'a> {
    pub fn open(folder: &'a Path) -> Result<Self> {
        let open = || {
            // The folder above is not made again, so an agent that was uninstalled leaves nothing behind.
            for part in ["", REQUESTS, KEYS] {
                ensure_folder(&folder.join(part))?;
            }
            let lock = open_marker(&folder.join("lock"))?;
            lock.lock()?;
            let header = match fs::read(folder.join(HEADER_FILE)) {
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
                bytes => serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default(),
            };
            Ok(Self { folder, header, _lock: Lock(lock) })
        };
        let mut store = open().map_err(|cause| Failure::file("open the journal in", folder, cause))?;
        if store.header.version > FORMAT_VERSION {
            let message = format!(
                "the journal in {} has format {}, from a later release",
                folder.display(),
                store.header.version
            );
            return Err(Failure::new(FailureKind::Unsupported, message));
        }
        // Under a new id the records still hold, and only the proof that a request never ran is lost.
        if store.header.id.is_empty() {
            store.header = Header { version: FORMAT_VERSION, id: random_name(), forgotten_until_unix: 0 };
            store.write_header()?;
        }
        Ok(store)
    }

    pub fn write_header(&self) -> Result<()> {
        self.replace(&self.folder.join(HEADER_FILE), &encode(&self.header))
    }

    pub fn path(&self, name: &Name, extension: &str) -> PathBuf {
        self.folder.join(&name.0).with_extension(extension)
    }

    /// `None` only if there is certainly no record.
    pub fn read(&self, name: &Name) -> Option<Record> {
        match fs::read(self.path(name, RECORD)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            bytes => match serde_json::from_slice::<Record>(&bytes.unwrap_or_default()) {
                Ok(record) if record.version == FORMAT_VERSION => Some(record),
                _ => Some(Record::new("", State::Unreadable)),
            },
        }
    }

    pub fn write(&self, name: &Name, record: &Record) -> Result<()> {
        self.replace(&self.path(name, RECORD), &encode(record))
    }

    pub fn finish(&self, name: &Name, fingerprint: &str, mut effect: Effect) -> Result<()> {
        let texts = match &mut effect {
            Effect::Ran(report) => [take(&mut report.stdout.text), take(&mut report.stderr.text)],
            _ => Default::default(),
        };
        let output_bytes = texts.each_ref().map(|text| text.len() as u64);
        if output_bytes != [0; 2] {
            // Not flushed: if it is lost, a replay says that the output was cut.
            let _ = fs::write(self.path(name, OUTPUT), encode(&texts));
        }
        self.write(name, &Record { output_bytes, ..Record::new(fingerprint, State::Finished(effect)) })
    }

    pub fn with_output(&self, name: &Name, mut effect: Effect, output_bytes: [u64; 2]) -> Effect {
        if let Effect::Ran(report) = &mut effect {
            let stored = fs::read(self.path(name, OUTPUT)).unwrap_or_default();
            let texts = serde_json::from_slice::<[String; 2]>(&stored).unwrap_or_default();
            let outputs = [&mut report.stdout, &mut report.stderr];
            for ((output, text), length) in outputs.into_iter().zip(texts).zip(output_bytes) {
                if text.len() as u64 == length {
                    output.text = text;
                } else {
                    output.cut_bytes += length;
                }
            }
        }
        effect
    }

    /// Marks a request as being worked on, until the lock is dropped or this process ends.
    pub fn hold(&self, name: &Name) -> Result<Lock> {
        let path = self.path(name, HOLD);
        let unlocked = |cause: std::io::Error| Failure::file("lock", &path, cause);
        let marker = open_marker(&path).map_err(unlocked)?;
        marker.try_lock().map_err(|cause| unlocked(cause.into()))?;
        Ok(Lock(marker))
    }

    pub fn is_held(&self, name: &Name) -> bool {
        let Ok(file) = File::options().write(true).open(self.path(name, HOLD)) else { return false };
        let marker = Lock(file);
        matches!(marker.0.try_lock(), Err(TryLockError::WouldBlock))
    }

    pub fn let_go(&self, name: &Name, hold: Lock) {
        drop(hold);
        let _ = fs::remove_file(self.path(name, HOLD));
    }

    pub fn remove(&self, name: &Name) {
        for extension in [RECORD, OUTPUT, HOLD] {
            let _ = fs::remove_file(self.path(name, extension));
        }
    }

    /// After a crash or a power cut the file is either as it was or as it is given here.
    fn replace(&self, path: &Path, content: &[u8]) -> Result<()> {
        let replace = || {
            let temporary = self.folder.join("writing");
            let mut file = File::create(&temporary)?;
            file.write_all(content)?;
            file.sync_all()?;
            crate::os::rename_durably(&file, &temporary, path)
        };
        replace().map_err(|cause| Failure::file("write the journal's", path, cause))
    }
}
