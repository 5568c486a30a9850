//! Loading each model once, when it is first needed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::cores::CoreFinder;
use crate::net::Arithmetic;
use crate::ocrs::{DETECTION_FILE, Ocrs, RECOGNITION_FILE};
use crate::paddle::{self, PaddleRecognizer};
use crate::runtime::on_pool;
use crate::source::{DETECTOR, read_file};
use crate::{Cancel, Error, Finder, ModelSource, Pack, Progress, Reader, Result};

/// A pair of a detector and a recognizer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// PaddleOCR's models.
    PpOcr,
    /// The ocrs project's, which read ASCII only and are never fetched.
    Ocrs,
}

/// One engine's models. Each is loaded at most once, so share this between threads.
pub struct Models {
    source: ModelSource,
    engine: Engine,
    /// Held while a file is fetched or loaded. Models that are loaded already do not wait for it.
    loading: Mutex<()>,
    finder: Mutex<Option<Finder>>,
    readers: Mutex<HashMap<Pack, Reader>>,
}

impl Models {
    /// Loads nothing yet. Unless the source names an engine, a folder that holds only ocrs's models chooses ocrs.
    pub fn new(source: ModelSource) -> Self {
        let has = |name| source.directory.as_ref().is_some_and(|folder| folder.join(name).exists());
        let supplied = if has(DETECTION_FILE) && !has(DETECTOR.name) { Engine::Ocrs } else { Engine::PpOcr };
        let engine = source.engine.unwrap_or(supplied);
        Self { source, engine, loading: Mutex::new(()), finder: Mutex::new(None), readers: Mutex::default() }
    }

    /// Where they come from.
    pub fn source(&self) -> &ModelSource {
        &self.source
    }

    /// The engine that was chosen.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// The packs that are loaded.
    pub fn packs(&self) -> Vec<Pack> {
        let mut packs = self.readers.lock().keys().copied().collect::<Vec<_>>();
        packs.sort_by_key(|pack| *pack as u8);
        packs
    }

    /// The reader for a pack, if it is loaded. This never blocks for long.
    pub fn loaded(&self, pack: Pack) -> Option<Reader> {
        self.readers.lock().get(&pack).cloned()
    }

    /// The detector alone, fetched first if the source allows and needs that.
    pub fn finder(&self, progress: &dyn Fn(Progress), cancel: &Cancel) -> Result<Finder> {
        let loaded = || self.finder.lock().clone();
        self.load_once(loaded, || {
            let cores = match self.engine {
                Engine::PpOcr => {
                    let file = self.source.obtain(&DETECTOR, progress, cancel)?;
                    CoreFinder::new(paddle::detector(&file, self.arithmetic())?)
                }
                Engine::Ocrs => CoreFinder::new(load_supplied(&self.ocrs_file(DETECTION_FILE)?, Ocrs::detector)?),
            };
            Ok(self.finder.lock().insert(Finder(cores.into())).clone())
        })
    }

    /// The detector with a pack's recognizer, fetched first if the source allows and needs that.
    pub fn reader(&self, pack: Pack, progress: &dyn Fn(Progress), cancel: &Cancel) -> Result<Reader> {
        let finder = self.finder(progress, cancel)?;
        let load = || {
            let obtain = || self.source.obtain(&pack.file(), progress, cancel);
            let reader = match (self.engine, self.source.recognizers.get(&pack)) {
                (Engine::Ocrs, _) if pack != Pack::Standard => return Err(Error::NoPacks),
                (Engine::Ocrs, _) => {
                    Reader::new(finder, load_supplied(&self.ocrs_file(RECOGNITION_FILE)?, Ocrs::recognizer)?)
                }
                (Engine::PpOcr, Some(path)) => Reader::new(finder, load_supplied(path, PaddleRecognizer::general)?),
                (Engine::PpOcr, None) if pack == Pack::Standard => {
                    Reader::new(finder, PaddleRecognizer::standard(&obtain()?, self.arithmetic())?)
                }
                (Engine::PpOcr, None) => {
                    Reader::new(finder, obtain().and_then(|file| on_pool(|| PaddleRecognizer::general(file)))?)
                }
            };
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
