//! Loading each external model once, when it is first needed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::cores::CoreFinder;
use super::ocrs::{DETECTION_FILE, Ocrs, RECOGNITION_FILE};
use super::paddle::{self, PaddleRecognizer};
use super::reader::{ExternalFinder, ExternalReader};
use crate::net::Arithmetic;
use crate::runtime::on_pool;
use crate::source::{DETECTOR, read_file};
use crate::{Cancel, Engine, Error, ModelSource, Pack, Progress, Result};

pub(crate) struct ExternalModels {
    pub source: ModelSource,
    is_ocrs: bool,
    /// Held while a file is fetched or loaded. Models that are loaded already do not wait for it.
    loading: Mutex<()>,
    finder: Mutex<Option<ExternalFinder>>,
    readers: Mutex<HashMap<Pack, Arc<ExternalReader>>>,
}

/// Whether the source's folder holds ocrs's detector, and not PP-OCR's.
pub(crate) fn holds_only_ocrs(source: &ModelSource) -> bool {
    let has = |name| source.directory.as_ref().is_some_and(|folder| folder.join(name).exists());
    has(DETECTION_FILE) && !has(DETECTOR.name)
}

impl ExternalModels {
    /// The built-in engine's packs are PP-OCR's.
    pub fn new(source: ModelSource, engine: Engine) -> Self {
        let is_ocrs = engine == Engine::Ocrs;
        Self { source, is_ocrs, loading: Mutex::new(()), finder: Mutex::new(None), readers: Mutex::default() }
    }

    pub fn loaded(&self, pack: Pack) -> Option<Arc<ExternalReader>> {
        self.readers.lock().get(&pack).cloned()
    }

    /// A pack's reader, if that needs no download and its files are sound.
    pub fn at_hand(&self, pack: Pack, cancel: &Cancel) -> Result<Option<Arc<ExternalReader>>> {
        if let Some(reader) = self.loaded(pack) {
            return Ok(Some(reader));
        }
        let has_recognizer = self.source.recognizers.contains_key(&pack) || self.source.has(&pack.file());
        if !has_recognizer || !self.source.has(&DETECTOR) {
            return Ok(None);
        }
        let mut offline = self.source.clone();
        offline.offline = true;
        match self.reader_from(&offline, pack, &|_| {}, cancel) {
            Err(Error::Cancelled) => Err(Error::Cancelled),
            loaded => Ok(loaded.ok()),
        }
    }

    pub fn finder(&self, progress: &dyn Fn(Progress), cancel: &Cancel) -> Result<ExternalFinder> {
        self.finder_from(&self.source, progress, cancel)
    }

    pub fn reader(&self, pack: Pack, progress: &dyn Fn(Progress), cancel: &Cancel) -> Result<Arc<ExternalReader>> {
        self.reader_from(&self.source, pack, progress, cancel)
    }

    pub fn forget(&self) {
        self.readers.lock().values().for_each(|reader| reader.forget());
    }

    fn finder_from(
        &self,
        source: &ModelSource,
        progress: &dyn Fn(Progress),
        cancel: &Cancel,
    ) -> Result<ExternalFinder> {
        let loaded = || self.finder.lock().clone();
        self.load_once(loaded, || {
            let cores = if self.is_ocrs {
                CoreFinder::new(load_supplied(&self.ocrs_file(DETECTION_FILE)?, Ocrs::detector)?)
            } else {
                CoreFinder::new(paddle::detector(&source.obtain(&DETECTOR, progress, cancel)?, self.arithmetic())?)
            };
            Ok(self.finder.lock().insert(ExternalFinder(cores.into())).clone())
        })
    }

    fn reader_from(
        &self,
        source: &ModelSource,
        pack: Pack,
        progress: &dyn Fn(Progress),
        cancel: &Cancel,
    ) -> Result<Arc<ExternalReader>> {
        let finder = self.finder_from(source, progress, cancel)?;
        let load = || {
            let obtain = || source.obtain(&pack.file(), progress, cancel);
            let reader = Arc::new(match (self.is_ocrs, source.recognizers.get(&pack)) {
                (true, _) if pack != Pack::Standard => return Err(Error::NoPacks),
                (true, _) => {
                    ExternalReader::new(finder, load_supplied(&self.ocrs_file(RECOGNITION_FILE)?, Ocrs::recognizer)?)
                }
                (false, Some(path)) => ExternalReader::new(finder, load_supplied(path, PaddleRecognizer::general)?),
                (false, None) if pack == Pack::Standard => {
                    ExternalReader::new(finder, PaddleRecognizer::standard(&obtain()?, self.arithmetic())?)
                }
                (false, None) => {
                    ExternalReader::new(finder, obtain().and_then(|file| on_pool(|| PaddleRecognizer::general(file)))?)
                }
            });
            self.readers.lock().insert(pack, reader.clone());
            Ok(reader)
        };
        self.load_once(|| self.loaded(pack), load).map_err(|cause| match cause {
            Error::Cancelled => cause,
            _ => Error::Pack { name: pack.name(), cause: cause.into() },
        })
    }

    fn load_once<T>(&self, loaded: impl Fn() -> Option<T>, load: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(model) = loaded() {
            return Ok(model);
        }
        let _turn = self.loading.lock();
        // Another thread may have loaded it while this one waited.
        match loaded() {
            Some(model) => Ok(model),
            None => load(),
        }
    }

    fn arithmetic(&self) -> Arithmetic {
        Arithmetic::new(self.source.quantize)
    }

    fn ocrs_file(&self, name: &str) -> Result<PathBuf> {
        let unnamed = || Error::MissingModel { path: name.into(), why: "ocrs's models come only from a given folder" };
        self.source.directory.as_ref().map(|folder| folder.join(name)).ok_or_else(unnamed)
    }
}

/// Loads a file of the user's, which has no known hash.
fn load_supplied<T: Send>(path: &Path, load: fn(Vec<u8>) -> Result<T>) -> Result<T> {
    let file = read_file(path)?.ok_or_else(|| Error::MissingModel { path: path.into(), why: "it is never fetched" })?;
    on_pool(|| load(file)).map_err(|cause| match cause {
        Error::Inference(cause) => Error::UnusableModel { path: path.into(), cause },
        other => other,
    })
}
