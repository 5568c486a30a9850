//! The OCR models, loaded once and shared by every session of the process.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rdp_core::run_blocking;
use rdp_ocr::{Cancel, ModelSource, Progress, Reader};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Deadline, Error, ErrorCode, Result, Seconds};

static LOADED: Mutex<Option<Arc<Reader>>> = Mutex::new(None);
static LOADING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
static DOWNLOAD: Mutex<Option<Progress>> = Mutex::new(None);

rdp_core::settings! {
    /// Loads the OCR models for the whole process, fetching them first if need be. Without this call, the first search
    /// for text loads them as the environment says.
    pub struct LoadModels {
        /// A folder that holds them, instead of `RDP_MODELS_DIR`. With one, nothing is fetched.
        directory: Option<PathBuf> = None,
        /// Never fetch; use only what was fetched before. `RDP_OFFLINE` says so too.
        offline: bool = false,
        /// How long fetching and loading may take.
        timeout: Seconds = Seconds::new(900),
    }
}

rdp_core::settings! {
    /// Tells whether the OCR models are loaded, and how far a download is.
    pub struct GetModelStatus {}
}

/// The state of the OCR models.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ModelStatus {
    /// Whether text can be read without further delay.
    pub loaded: bool,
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
    ModelStatus {
        loaded: LOADED.lock().is_some(),
        downloading: download.map(|progress| progress.file.to_owned()),
        received_bytes: download.map_or(0, |progress| progress.received),
        total_bytes: download.and_then(|progress| progress.total),
    }
}

/// Loads the models for the whole process, fetching them first if need be.
pub async fn load(options: LoadModels) -> Result<ModelStatus> {
    let _turn = LOADING.lock().await;
    load_in_turn(options).await.map(|_| status())
}

pub(crate) async fn reader() -> Result<Arc<Reader>> {
    let loaded = || LOADED.lock().clone();
    if let Some(reader) = loaded() {
        return Ok(reader);
    }
    let _turn = LOADING.lock().await;
    match loaded() {
        Some(reader) => Ok(reader),
        None => load_in_turn(LoadModels::default()).await,
    }
}

async fn load_in_turn(options: LoadModels) -> Result<Arc<Reader>> {
    let mut source = ModelSource::from_env();
    source.directory = options.directory.or(source.directory);
    source.offline |= options.offline;
    let loading = run_cancellable(move |cancel| {
        let reader = Reader::load(&source, &|progress| *DOWNLOAD.lock() = Some(progress), cancel);
        *DOWNLOAD.lock() = None;
        reader
    });
    let reader = Arc::new(Deadline::after(options.timeout).limit("the OCR models to load", loading).await?);
    *LOADED.lock() = Some(reader.clone());
    Ok(reader)
}

/// Runs OCR work off the async threads, and stops it if the future is dropped.
pub(crate) async fn run_cancellable<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> rdp_ocr::Result<T> + Send + 'static,
) -> Result<T> {
    struct CancelOnDrop(Cancel);
    impl Drop for CancelOnDrop {
        fn drop(&mut self) {
            self.0.cancel();
        }
    }
    let guard = CancelOnDrop(Cancel::default());
    let cancel = guard.0.clone();
    run_blocking(move || work(&cancel).map_err(explain)).await
}

fn explain(error: rdp_ocr::Error) -> Error {
    match error {
        rdp_ocr::Error::Cancelled => Error::new(ErrorCode::Cancelled, error.to_string()),
        rdp_ocr::Error::Picture(_) => Error::invalid(error.to_string()),
        rdp_ocr::Error::Inference(_) => Error::new(ErrorCode::InternalError, error.to_string()),
        _ => Error::new(ErrorCode::ModelsUnavailable, error.to_string())
            .with_hint("Put the model files that docs/finding-text.md lists in a folder, and set RDP_MODELS_DIR to it"),
    }
}
