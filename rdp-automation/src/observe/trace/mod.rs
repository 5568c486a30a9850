//! The trace: a line for each operation and pictures of failures, in a folder of bounded size. docs/unattended.md has
//! the format.

mod bounded_folder;
mod page;

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdp_core::run_blocking;
use serde::Serialize;
use serde_json::Value;

use self::bounded_folder::BoundedFolder;
pub use self::page::{TracePage, WritePage, write_page};
use crate::observe::activity::Step;
use crate::screen::screenshot::TakeScreenshot;
use crate::{Deadline, Error, Frame, Result, Session};

const VERSION: u32 = 1;
/// The older lines, and the newer ones.
const LINES: [&str; 2] = ["trace.1.jsonl", "trace.jsonl"];
const MAX_LINES_BYTES: u64 = 8 << 20;
const CAPTURE_PAUSE: Duration = Duration::from_secs(5);
const REACTION_QUIET: Duration = Duration::from_millis(150);
const REACTION_LIMIT: Duration = Duration::from_secs(1);

pub(crate) struct Trace {
    folder: PathBuf,
    /// With its length.
    lines: Mutex<(File, u64)>,
    captures: Arc<BoundedFolder>,
    last_capture: Mutex<Option<Instant>>,
    screens: Option<Arc<BoundedFolder>>,
    /// The newest kept frame's `seq` and name.
    last_screen: Mutex<Option<(u64, String)>>,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

/// Makes a folder, and any above it, that only this account can enter. On Windows it inherits its rights.
#[doc(hidden)]
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Options that create a file which only this account can read. On Windows it inherits its rights.
#[doc(hidden)]
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).write(true).clone()
}

fn open_lines(folder: &Path) -> io::Result<(File, u64)> {
    let mut file = private_file().append(true).open(folder.join(LINES[1]))?;
    let length = file.metadata()?.len();
    // The last writer may have been killed in mid-line.
    file.write_all(if length > 0 { b"\n" } else { b"" }).map(|()| (file, length))
}

impl Trace {
    pub async fn open(folder: PathBuf, keeps_screens: bool) -> Result<Self> {
        let open = move |folder: &Path| {
            let folder = std::path::absolute(folder)?;
            create_private_folder(&folder)?;
            io::Result::Ok(Self {
                lines: Mutex::new(open_lines(&folder)?),
                // Each capture is two files.
                captures: BoundedFolder::open(&folder, "captures", 40, 128 << 20)?.into(),
                last_capture: Mutex::default(),
                screens: keeps_screens
                    .then(|| BoundedFolder::open(&folder, "screens", 2000, 256 << 20).map(Arc::new))
                    .transpose()?,
                last_screen: Mutex::default(),
                folder,
            })
        };
        run_blocking(move || open(&folder).map_err(|cause| Error::file("keep a trace in", &folder, cause))).await
    }

    /// One small write to the system's cache, made in place so that the line is there even if the process dies next.
    pub fn append(&self, step: &Step) {
        let append = || {
            let mut line = serde_json::to_vec(&Versioned { version: VERSION, content: step })?;
            line.push(b'\n');
            let mut lines = self.lines.lock();
            if lines.1 + line.len() as u64 > MAX_LINES_BYTES {
                let renamed = std::fs::rename(self.folder.join(LINES[1]), self.folder.join(LINES[0]));
                renamed.or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })?;
                *lines = open_lines(&self.folder)?;
            }
            lines.1 += line.len() as u64;
            lines.0.write_all(&line)
        };
        // A full disk must not turn an action that happened into a failure.
        append().unwrap_or_else(|cause| tracing::warn!(%cause, "a line of the trace was lost"));
    }

    /// Keeps the screen, if that was asked for, and gives its name.
    pub async fn keep_screen(&self, session: &Session, awaits_reaction: bool) -> Option<String> {
        let screens = self.screens.as_ref()?;
        if awaits_reaction {
            let _ = session.connection().wait_until_stable(REACTION_QUIET, None, Deadline::after(REACTION_LIMIT)).await;
        }
        let frame = session.frame().ok()?;
        let seq = frame.seq();
        let last = self.last_screen.lock().clone();
        if let Some((_, name)) = last.filter(|(kept, _)| *kept == seq) {
            return Some(name);
        }
        let name = screens.put(format!("{}-{seq}.png", stamp()), png(frame).await?).await?;
        *self.last_screen.lock() = Some((seq, name.clone()));
        Some(name)
    }

    /// Keeps the facts of a failure, and the screen if there is one. Gives their name without an ending.
    pub async fn capture(&self, session: &Session, step: &Step, facts: Value) -> Option<String> {
        {
            let mut last = self.last_capture.lock();
            if last.is_some_and(|last| last.elapsed() < CAPTURE_PAUSE) {
                return None;
            }
            *last = Some(Instant::now());
        }
        let stem = format!("{}-{}-{}", stamp(), step.operation, step.outcome);
        if let Ok(frame) = session.frame() {
            self.captures.put(format!("{stem}.png"), png(frame).await?).await;
        }
        let facts = serde_json::to_vec_pretty(&Versioned { version: VERSION, content: &facts }).ok()?;
        self.captures.put(format!("{stem}.json"), facts).await?.strip_suffix(".json").map(str::to_owned)
    }
}

/// Names that begin with this sort by age.
fn stamp() -> u64 {
    (rdp_core::unix_now() * 1000.0) as u64
}

async fn png(frame: Frame) -> Option<Vec<u8>> {
    TakeScreenshot::default().file_of(frame).await.ok()
}
