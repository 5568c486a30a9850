//! The OCR models, loaded once and shared by every session of the process.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdp_core::run_blocking;
use rdp_ocr::{Cancel, Finder, Line, ModelSource, Models, Progress, Reader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::operation::prelude::*;
use crate::{Deadline, Error, ErrorCode, Seconds};

const LOADING_TIMEOUT: Seconds = Seconds::new(900);
/// After a download has failed, calls that can do without it do not wait for another try for this long.
const RETRY_AFTER: Duration = Duration::from_secs(600);

/// The models in use, and the pack that is used unless a text's script needs another.
static IN_USE: Mutex<Option<(Arc<Models>, rdp_ocr::Pack)>> = Mutex::new(None);
static FETCH_FAILED_AT: Mutex<Option<Instant>> = Mutex::new(None);
static DOWNLOAD: Mutex<Option<Progress>> = Mutex::new(None);

/// Declares an enumeration of `rdp-ocr` again, with the names that JSON has for it.
macro_rules! mirrored {
    ($(#[doc = $summary:literal])+ $name:ident { $($(#[doc = $doc:literal])+ $variant:ident,)+ }) => {
        $(#[doc = $summary])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name {
            $($(#[doc = $doc])+ $variant,)+
        }

        impl From<$name> for rdp_ocr::$name {
            fn from(ours: $name) -> Self {
                match ours { $($name::$variant => Self::$variant,)+ }
            }
        }

        impl $name {
            fn of(theirs: rdp_ocr::$name) -> Option<Self> {
                [$(Self::$variant),+].into_iter().find(|ours| theirs == (*ours).into())
            }
        }
    };
}

mirrored! {
    /// A recognizer for some scripts. Each also reads digits and unaccented Latin letters.
    Pack {
        /// Latin with accents, Han, kana, and Greek without accents.
        Standard,
        /// Russian, Ukrainian, Bulgarian and others.
        Cyrillic,
        /// Greek with accents.
        Greek,
        /// Hangul.
        Korean,
        /// Thai.
        Thai,
    }
}

mirrored! {
    /// A pair of a detector and a recognizer.
    Engine {
        /// The library's own, which reads Latin, Cyrillic and Greek, and hands other scripts to PP-OCR's packs.
        Builtin,
        /// PaddleOCR's models.
        PpOcr,
        /// The ocrs project's, which read ASCII only and come only from a folder.
        Ocrs,
    }
}

/// Chooses and loads the OCR models for the whole process, fetching them first if need be. Without this call, the
/// first search for text loads them as the environment says. Each call replaces the choices of the one before.
#[parameters]
pub struct LoadModels {
    /// A folder that holds them, instead of `RDP_MODELS_DIR`. With one, nothing is fetched.
    pub directory: Option<PathBuf>,
    /// By default the built-in one, unless the folder holds only ocrs's models.
    pub engine: Option<Engine>,
    /// The pack to load now, and to read with wherever neither an option nor a query's script calls for another.
    #[default(Pack::Standard)]
    pub pack: Pack,
    /// A PP-OCR recognizer of your own in ONNX, to serve as that pack.
    pub recognizer: Option<PathBuf>,
    /// Multiplies in 8 bits where the processor has instructions for that, which is faster.
    #[default(true)]
    pub quantize: bool,
    /// Never fetch; use only what was fetched before. `RDP_OFFLINE` says so too.
    pub offline: bool,
    /// How long fetching and loading may take.
    #[default(LOADING_TIMEOUT)]
    pub timeout: Seconds,
}

impl LibraryOperation for LoadModels {
    const METADATA: Metadata = Metadata::new("models.load", Changes::Nothing, Screen::NotNeeded, Permission::Never)
        .positional(&["directory?"]);
    type Output = ModelStatus;

    async fn run(self) -> Result<Self::Output> {
        load(self).await
    }
}

/// Tells whether the OCR models are loaded, and how far a download is.
#[parameters]
pub struct GetModelStatus {}

impl LibraryOperation for GetModelStatus {
    const METADATA: Metadata = Metadata::new("models.status", Changes::Nothing, Screen::NotNeeded, Permission::Never);
    type Output = ModelStatus;

    async fn run(self) -> Result<Self::Output> {
        Ok(status())
    }
}

/// Drops the text that the models remember from earlier screens; a session keeps only its last reading.
#[parameters]
pub struct Forget {}

impl LibraryOperation for Forget {
    const METADATA: Metadata = Metadata::new("models.forget", Changes::Nothing, Screen::NotNeeded, Permission::Never);
    type Output = ();

    async fn run(self) -> Result<Self::Output> {
        forget();
        Ok(())
    }
}

/// The state of the OCR models.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ModelStatus {
    /// Whether text can be read without further delay.
    pub loaded: bool,
    /// The engine in use, once one has been chosen.
    pub engine: Option<Engine>,
    /// The packs whose scripts can be read without loading anything more.
    pub packs: Vec<Pack>,
    /// The file that is being fetched, if any.
    pub downloading: Option<String>,
    /// Its bytes so far.
    pub received_bytes: u64,
    /// Its bytes in all, if known.
    pub total_bytes: Option<u64>,
}

/// Whether the models are loaded, and how far a download is.
pub fn status() -> ModelStatus {
    let download = *DOWNLOAD.lock();
    let in_use = IN_USE.lock().clone();
    ModelStatus {
        loaded: in_use.as_ref().is_some_and(|(models, pack)| models.loaded(*pack).is_some()),
        engine: in_use.as_ref().and_then(|(models, _)| Engine::of(models.engine())),
        packs: in_use.iter().flat_map(|(models, _)| models.packs()).filter_map(Pack::of).collect(),
        downloading: download.map(|progress| progress.file.to_owned()),
        received_bytes: download.map_or(0, |progress| progress.received),
        total_bytes: download.and_then(|progress| progress.total),
    }
}

/// Chooses and loads the models for the whole process. If that fails, those in use stay in use.
pub async fn load(options: LoadModels) -> Result<ModelStatus> {
    let mut source = ModelSource::from_env();
    let pack = options.pack.into();
    source.directory = options.directory.or(source.directory);
    source.engine = options.engine.map(Engine::into);
    source.quantize = options.quantize;
    source.recognizers.extend(options.recognizer.map(|path| (pack, path)));
    source.offline |= options.offline;
    let reusable = IN_USE.lock().clone().map(|(models, _)| models).filter(|models| *models.source() == source);
    let models = reusable.unwrap_or_else(|| Models::new(source).into());
    run_loader(models.clone(), options.timeout, move |models, cancel| models.reader(pack, &note_progress, cancel))
        .await?;
    *IN_USE.lock() = Some((models, pack));
    Ok(status())
}

/// Drops the text that the models remember from earlier screens; a session keeps only its last reading.
pub fn forget() {
    let Some((models, _)) = IN_USE.lock().clone() else { return };
    models.forget();
}

fn in_use() -> (Arc<Models>, rdp_ocr::Pack) {
    IN_USE.lock().get_or_insert_with(|| (Models::new(ModelSource::from_env()).into(), rdp_ocr::Pack::Standard)).clone()
}

/// The pack that a text's script calls for.
pub(crate) fn pack_for(text: &str) -> rdp_ocr::Pack {
    let (models, usual) = in_use();
    let is_enough = models.loaded(usual).is_some_and(|reader| text.chars().all(|character| reader.can_read(character)));
    if is_enough { usual } else { rdp_ocr::Pack::for_text(text) }
}

pub(crate) async fn reader(pack: rdp_ocr::Pack) -> Result<Reader> {
    let models = in_use().0;
    match models.loaded(pack) {
        Some(reader) => Ok(reader),
        None => {
            run_loader(models, LOADING_TIMEOUT, move |models, cancel| models.reader(pack, &note_progress, cancel)).await
        }
    }
}

/// A pack's own recognizer, also where the built-in reader would stand in for it.
pub(crate) async fn pack_reader(pack: rdp_ocr::Pack) -> Result<Reader> {
    let models = in_use().0;
    if let Some(reader) = models.loaded_pack(pack) {
        return Ok(reader);
    }
    run_loader(models, LOADING_TIMEOUT, move |models, cancel| models.pack_reader(pack, &note_progress, cancel)).await
}

/// Fetches the packs that these lines lack, and tells whether reading them again will give more.
pub(crate) async fn fetch_missing_packs(lines: &[Line]) -> bool {
    // A lone character is too often an icon to be worth a download.
    let missing = lines.iter().filter(|line| line.glyphs.len() > 1).filter_map(|line| line.missing_pack);
    let mut has_fetched = false;
    for pack in missing.collect::<HashSet<_>>() {
        let has_just_failed = FETCH_FAILED_AT.lock().is_some_and(|at| at.elapsed() < RETRY_AFTER);
        if has_just_failed {
            break;
        }
        match pack_reader(pack).await {
            Ok(_) => has_fetched = true,
            Err(error) => {
                tracing::warn!(%error, "text in another script stays unread");
                *FETCH_FAILED_AT.lock() = Some(Instant::now());
            }
        }
    }
    has_fetched
}

/// The built-in reader, whichever engine is in use. The library's own checks need it to be there, and to be quick.
pub(crate) fn builtin_reader() -> Result<Reader> {
    static OWN: LazyLock<Models> = LazyLock::new(|| {
        let mut source = ModelSource::from_env();
        source.engine = Some(rdp_ocr::Engine::Builtin);
        Models::new(source)
    });
    let in_use = in_use().0;
    let is_builtin = in_use.engine() == rdp_ocr::Engine::Builtin && in_use.source().recognizers.is_empty();
    let models = if is_builtin { &*in_use } else { &*OWN };
    models.reader(rdp_ocr::Pack::Standard, &|_| {}, &Cancel::default()).map_err(explain)
}

pub(crate) fn with_control_finder<T>(work: impl FnOnce(&rdp_ocr::controls::ControlFinder) -> T) -> T {
    work(in_use().0.control_finder())
}

pub(crate) async fn finder() -> Result<Finder> {
    run_loader(in_use().0, LOADING_TIMEOUT, |models, cancel| models.finder(&note_progress, cancel)).await
}

fn note_progress(progress: Progress) {
    let is_complete = progress.total == Some(progress.received);
    *DOWNLOAD.lock() = if is_complete { None } else { Some(progress) };
}

async fn run_loader<T: Send + 'static>(
    models: Arc<Models>,
    timeout: Seconds,
    load: impl FnOnce(&Models, &Cancel) -> rdp_ocr::Result<T> + Send + 'static,
) -> Result<T> {
    let work = run_cancellable(move |cancel| {
        let loaded = load(&models, cancel);
        *DOWNLOAD.lock() = None;
        loaded.map_err(explain)
    });
    Deadline::after(timeout).limit("the OCR models to load", work).await
}

/// Runs OCR work off the async threads, and stops it if the future is dropped.
pub(crate) async fn run_cancellable<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
) -> Result<T> {
    struct CancelOnDrop(Cancel);
    impl Drop for CancelOnDrop {
        fn drop(&mut self) {
            self.0.cancel();
        }
    }
    let guard = CancelOnDrop(Cancel::default());
    let cancel = guard.0.clone();
    run_blocking(move || work(&cancel)).await
}

/// Turns an error of the OCR crate into one of ours.
pub(crate) fn explain(error: rdp_ocr::Error) -> Error {
    let unavailable = Error::new(ErrorCode::ModelsUnavailable, error.to_string())
        .with_hint("Put the model files that docs/ocr.md lists in a folder, and set RDP_MODELS_DIR to it");
    match error {
        rdp_ocr::Error::Cancelled => Error::new(ErrorCode::Cancelled, error.to_string()),
        rdp_ocr::Error::Picture(_) | rdp_ocr::Error::Icon(_) => Error::invalid(error.to_string()),
        rdp_ocr::Error::Inference(_) => Error::new(ErrorCode::InternalError, error.to_string()),
        rdp_ocr::Error::Pack { name, .. } => unavailable.with_detail("pack", name),
        _ => unavailable,
    }
}
