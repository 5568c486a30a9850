//! The trace: a line for each operation and pictures of failures, in a folder of bounded size. docs/unattended.md has
//! the format.

mod bounded_folder;
mod mosaic;
mod named_steps;
mod page;
mod screens;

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
pub use self::named_steps::{BeginStep, EndStep};
pub use self::page::{TracePage, WritePage, write_page};
use self::screens::Screens;
use crate::observe::activity::Step;
use crate::screen::screenshot::TakeScreenshot;
use crate::{Deadline, Error, Frame, Result, Session};

const VERSION: u32 = 2;
const LINES_FILE: &str = "trace.jsonl";
/// What the file of lines is renamed to when it is full.
const OLDER_LINES_FILE: &str = "trace.1.jsonl";
const MAX_LINES_BYTES: u64 = 8 << 20;
/// Each capture is two files.
const MAX_CAPTURE_FILES: usize = 40;
const MAX_CAPTURES_BYTES: u64 = 128 << 20;
/// The shortest time between two captures.
const CAPTURE_PAUSE: Duration = Duration::from_secs(5);
/// How long the screen has to be still after an action before it is kept.
const REACTION_QUIET: Duration = Duration::from_millis(150);
const REACTION_LIMIT: Duration = Duration::from_secs(1);

pub(crate) struct Trace {
    folder: PathBuf,
    lines: Mutex<LinesFile>,
    captures: Arc<BoundedFolder>,
    last_capture: Mutex<Option<Instant>>,
    screens: Option<Screens>,
}

struct LinesFile {
    file: File,
    length: u64,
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

fn open_lines(folder: &Path) -> io::Result<LinesFile> {
    let mut file = private_file().append(true).open(folder.join(LINES_FILE))?;
    let length = file.metadata()?.len();
    // The last writer may have been killed in mid-line.
    if length > 0 {
        file.write_all(b"\n")?;
    }
    Ok(LinesFile { file, length })
}

impl Trace {
    pub async fn open(folder: PathBuf, keeps_screens: bool) -> Result<Self> {
        run_blocking(move || {
            Self::open_blocking(&folder, keeps_screens).map_err(|cause| Error::file("keep a trace in", &folder, cause))
        })
        .await
    }

    fn open_blocking(folder: &Path, keeps_screens: bool) -> io::Result<Self> {
        let folder = std::path::absolute(folder)?;
        create_private_folder(&folder)?;
        let lines = Mutex::new(open_lines(&folder)?);
        let captures = Arc::new(BoundedFolder::open(&folder, "captures", MAX_CAPTURE_FILES, MAX_CAPTURES_BYTES)?);
        let screens = keeps_screens.then(|| Screens::open(&folder)).transpose()?;
        Ok(Self { folder, lines, captures, last_capture: Mutex::default(), screens })
    }

    /// Writes the step's line on the calling thread, so that it is there even if the process dies next. That is only
    /// one small write to the system's cache.
    pub fn append(&self, step: &Step) {
        // A full disk must not turn an action that happened into a failure.
        if let Err(cause) = self.write_line(step) {
            tracing::warn!(%cause, "a line of the trace was lost");
        }
    }

    fn write_line(&self, step: &Step) -> io::Result<()> {
        let mut line = serde_json::to_vec(&Versioned { version: VERSION, content: step })?;
        line.push(b'\n');
        let mut lines = self.lines.lock();
        if lines.length + line.len() as u64 > MAX_LINES_BYTES {
            let renamed = std::fs::rename(self.folder.join(LINES_FILE), self.folder.join(OLDER_LINES_FILE));
            if let Err(cause) = renamed
                && cause.kind() != io::ErrorKind::NotFound
            {
                return Err(cause);
            }
            *lines = open_lines(&self.folder)?;
        }
        lines.length += line.len() as u64;
        lines.file.write_all(&line)
    }

    pub fn keeps_screens(&self) -> bool {
        self.screens.is_some()
    }

    /// Keeps a frame, if screens are kept, and gives its name.
    pub async fn keep_screen(&self, frame: Frame) -> Option<String> {
        self.screens.as_ref()?.keep(frame).await
    }

    /// The same for the screen once it has reacted to an action.
    pub async fn keep_reaction(&self, session: &Session) -> Option<String> {
        let _ = session.connection().wait_until_stable(REACTION_QUIET, None, Deadline::after(REACTION_LIMIT)).await;
        self.keep_screen(session.frame().ok()?).await
    }

    /// The same for what OCR has read.
    pub async fn keep_reading(&self, read: &Value) -> Option<String> {
        self.screens.as_ref()?.keep_reading(read).await
    }

    /// Keeps the facts of a failure, and the screen if there is one. Gives their name without an ending.
    pub async fn capture(&self, session: &Session, step: &Step, facts: Value) -> Option<String> {
        if !self.claim_capture() {
            return None;
        }
        let stem = format!("{}-{}-{}", stamp(), step.operation, step.outcome);
        if let Ok(frame) = session.frame() {
            self.captures.put(format!("{stem}.png"), png(frame).await?).await;
        }
        let facts = serde_json::to_vec_pretty(&Versioned { version: VERSION, content: &facts }).ok()?;
        let path = self.captures.put(format!("{stem}.json"), facts).await?;
        path.strip_suffix(".json").map(str::to_owned)
    }

    /// Whether enough time has passed since the last capture. If so, the next pause begins now.
    fn claim_capture(&self) -> bool {
        let mut last = self.last_capture.lock();
        if last.is_some_and(|last| last.elapsed() < CAPTURE_PAUSE) {
            return false;
        }
        *last = Some(Instant::now());
        true
    }
}

/// The milliseconds since 1970. File names begin with it, so that they sort by age.
fn stamp() -> u64 {
    (rdp_core::unix_now() * 1000.0) as u64
}

async fn png(frame: Frame) -> Option<Vec<u8>> {
    TakeScreenshot::default().file_of(frame).await.ok()
}
