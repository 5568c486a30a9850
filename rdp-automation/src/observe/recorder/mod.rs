//! The recorder, which turns whatever is done in a session into a script. docs/recording.md is its manual.
//!
//! Acting only puts an entry on the tape, with the frame from before it. A task of its own reads those frames, so nobody
//! waits for OCR. It groups the entries in `transcriber`, and the other files each write one kind of group.

mod calls;
mod clicks;
mod effects;
mod secrets;
mod transcriber;
mod typing;
mod writer;

use std::path::{Path, PathBuf};
use std::time::Duration;

use rdp_core::run_blocking;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::{mpsc, watch};

use self::transcriber::Transcriber;
use crate::locator::Context;
use crate::ocr::TextReader;
use crate::operation::Argument;
use crate::operation::prelude::*;
use crate::operation::tape::{Entry, Tape};
pub use crate::script::Language;
use crate::script::{Script, variable_of};
use crate::session::{Part, WeakSession};
use crate::{Blob, ConnectOptions, Deadline, Error, Readers, Seconds, write_whole};

/// A script's locators wait this long, since a script has no pauses and a program may be slower next time.
const SCRIPT_TIMEOUT: Seconds = Seconds::new(30);
/// After so long without an entry, the viewer is shown what the last ones will probably become.
const PREVIEW_PAUSE: Duration = Duration::from_millis(700);
/// The last step's effect is waited for until the screen has been still for this long.
const EFFECT_QUIET: Duration = Duration::from_millis(500);
const EFFECT_LIMIT: Duration = Duration::from_secs(3);

/// A session's recorder, from [`Session::record`].
#[derive(Clone, Copy, Debug)]
pub struct Recorder<'a>(&'a Session);

impl Session {
    /// The recorder of scripts.
    ///
    /// ```no_run
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.record().start().await?;
    /// session.mouse().click(420, 310).await?;
    /// session.record().stop().output("script.py").await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn record(&self) -> Recorder<'_> {
        Recorder(self)
    }
}

impl Recorder<'_> {
    /// Begins to record.
    pub fn start(self) -> Call<StartRecording> {
        self.0.call(StartRecording::default())
    }

    /// Ends the recording, and gives its script.
    pub fn stop(self) -> Call<StopRecording> {
        self.0.call(StopRecording::default())
    }
}

/// How far the newest recording is.
#[derive(Clone, Default)]
pub(crate) enum Stage {
    #[default]
    None,
    Running(Script),
    Done(Script),
    Failed(Error),
}

/// A session's place for its newest recording.
#[derive(Default)]
pub(crate) struct Recordings {
    pub stage: watch::Sender<Stage>,
}

impl Part for Recordings {}

/// Begins to record whatever is done in this session: by a person in the viewer, by raw clicks and keys, or by a model.
#[parameters(call)]
pub struct StartRecording {}

impl Operation for StartRecording {
    const METADATA: Metadata = Metadata::new("record.start", Changes::Nothing, Screen::Needed, Permission::Never);
    type Output = ();

    async fn run(self, session: &Session, (): ()) -> Result<()> {
        session.frame()?;
        // If the screen cannot be read, that is told now rather than after the work.
        TextReader::open(session, None, "").await?;
        let Recordings { stage } = session.part();
        let is_finishing = matches!(*stage.borrow(), Stage::Running(_));
        let entries = if is_finishing { None } else { session.part::<Tape>().start() };
        let entries = entries
            .ok_or_else(|| Error::invalid("this session is being recorded already").with_hint("Stop that first"))?;
        let script = Script { options: options_of(session.connection().options()), ..Script::default() };
        stage.send_replace(Stage::Running(script.clone()));
        let reading = read_tape(
            session.downgrade(),
            entries,
            Transcriber::new(script, session.redactor().clone()),
            stage.clone(),
        );
        rdp_core::spawn(reading);
        Ok(())
    }
}

/// The options that decide what the desktop looks like, and how it is typed into.
fn options_of(own: &ConnectOptions) -> Vec<Argument> {
    let options = ConnectOptions::default()
        .default_timeout(SCRIPT_TIMEOUT)
        .width(own.width)
        .height(own.height)
        .scale(own.scale)
        .monitors(own.monitors.clone())
        .keyboard_layout(own.keyboard_layout.clone())
        .remote_app(own.remote_app.clone());
    Argument::all_of(&options, &[])
}

async fn read_tape(
    session: WeakSession,
    entries: mpsc::Receiver<Entry>,
    transcriber: Transcriber,
    stage: watch::Sender<Stage>,
) {
    let outcome = rdp_core::containing_panics(transcribe(&session, entries, transcriber, &stage)).await;
    if let Some(session) = session.upgrade() {
        session.part::<Tape>().stop();
    }
    stage.send_replace(outcome.map_or_else(Stage::Failed, Stage::Done));
}

async fn transcribe(
    session: &WeakSession,
    mut entries: mpsc::Receiver<Entry>,
    mut transcriber: Transcriber,
    stage: &watch::Sender<Stage>,
) -> Result<Script> {
    // It holds the session only while it works, so that a session which is dropped still disconnects.
    let upgraded = || session.upgrade().ok_or_else(|| Error::invalid("the session has gone"));
    let mut needs_preview = false;
    loop {
        let entry = tokio::select! {
            entry = entries.recv() => entry,
            () = tokio::time::sleep(PREVIEW_PAUSE), if needs_preview => {
                needs_preview = false;
                let session = upgraded()?;
                let preview = transcriber.clone().without_ending(&Context::begin(&session, None), session.frame().ok()).await?;
                stage.send_replace(Stage::Running(preview));
                continue;
            }
        };
        let session = upgraded()?;
        let context = Context::begin(&session, None);
        let Some(entry) = entry else {
            let settled =
                session.connection().wait_until_stable(EFFECT_QUIET, None, Deadline::after(EFFECT_LIMIT)).await;
            return transcriber.with_ending(&context, settled.or_else(|_| session.frame()).ok()).await;
        };
        transcriber.take(&context, entry).await?;
        needs_preview = stage.receiver_count() > 0;
        // A preview is ahead of what is certain, and is not taken back.
        let has_grown = matches!(&*stage.borrow(), Stage::Running(shown) if shown.statements.len() < transcriber.script().statements.len());
        if needs_preview && has_grown {
            stage.send_replace(Stage::Running(transcriber.script().clone()));
        }
    }
}

/// A recording as a script.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RecordedScript {
    /// Its source code.
    pub text: String,
    /// What it is written in.
    pub language: Language,
    /// The file, if one was written.
    pub path: Option<PathBuf>,
    /// The pictures that it clicks. With a file, they have been written beside that.
    pub icons: Vec<RecordedIcon>,
    /// The environment variables from which it takes its secrets.
    pub secret_variables: Vec<String>,
}

/// A picture that a recorded script clicks.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RecordedIcon {
    /// The name of its file in the script.
    pub name: String,
    /// The PNG file.
    pub data: Blob,
}

/// Ends the recording, and gives it as a script that logs on with `RDP_HOST`, `RDP_USERNAME` and `RDP_PASSWORD`. Until
/// the next recording begins, it can be called again for another language or file.
#[parameters(call)]
pub struct StopRecording {
    /// By default the one that the file's ending stands for, or else Python.
    pub language: Option<Language>,
    /// The file to write.
    pub output: Option<PathBuf>,
}

impl Operation for StopRecording {
    const METADATA: Metadata = Metadata::new("record.stop", Changes::LocalFiles, Screen::NotNeeded, Permission::Never)
        .scripted(Scripted::Never);
    type Output = RecordedScript;

    async fn run(self, session: &Session, (): ()) -> Result<RecordedScript> {
        let language = match (self.language, &self.output) {
            (None, Some(path)) => Language::of_file(path)?,
            (language, _) => language.unwrap_or_default(),
        };
        session.part::<Tape>().stop();
        let mut stage = session.part::<Recordings>().stage.subscribe();
        let last = stage.wait_for(|stage| !matches!(stage, Stage::Running(_))).await.map(|stage| stage.clone());
        let script = match last.unwrap_or_default() {
            Stage::Done(script) => script,
            Stage::Failed(error) => return Err(error),
            _ => return Err(Error::invalid("nothing has been recorded").with_hint("Call record.start first")),
        };
        let recorded = RecordedScript {
            text: script.write(language)?,
            language,
            path: self.output,
            secret_variables: script.secrets.iter().map(|name| variable_of(name)).collect(),
            icons: script.icons.into_iter().map(|(name, data)| RecordedIcon { name, data }).collect(),
        };
        run_blocking(move || save(&recorded).map(|()| recorded)).await
    }
}

fn save(script: &RecordedScript) -> Result<()> {
    let Some(path) = &script.path else { return Ok(()) };
    let write = |path: &Path, content: &[u8]| {
        write_whole(path, content, Readers::Usual).map_err(|cause| Error::file("write", path, cause))
    };
    for icon in &script.icons {
        write(&path.with_file_name(&icon.name), &icon.data)?;
    }
    write(path, script.text.as_bytes())
}

#[cfg(test)]
mod tests;
