//! Choosing an engine, and the reader for a script.

use std::sync::{Arc, OnceLock};

use crate::builtin::Builtin;
use crate::controls::ControlFinder;
use crate::external::{ExternalModels, holds_only_ocrs};
use crate::net::Arithmetic;
use crate::reader::{FinderKind, ReaderKind};
use crate::{Cancel, Finder, ModelSource, Pack, Progress, Reader, Result};

/// A pair of a detector and a recognizer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// The library's own, which reads Latin, Cyrillic and Greek, and hands other scripts to PP-OCR's packs.
    Builtin,
    /// PaddleOCR's models.
    PpOcr,
    /// The ocrs project's, which read ASCII only and are never fetched.
    Ocrs,
}

/// One engine's models. Each is loaded at most once, so share this between threads.
pub struct Models {
    engine: Engine,
    builtin: OnceLock<Arc<Builtin>>,
    controls: OnceLock<ControlFinder>,
    external: Arc<ExternalModels>,
}

impl Models {
    /// Loads nothing yet. Unless the source names an engine, a folder that holds only ocrs's models chooses ocrs.
    pub fn new(source: ModelSource) -> Self {
        let engine = source.engine.unwrap_or(if holds_only_ocrs(&source) { Engine::Ocrs } else { Engine::Builtin });
        let external = ExternalModels::new(source, engine).into();
        Self { engine, builtin: OnceLock::new(), controls: OnceLock::new(), external }
    }

    /// Where they come from.
    pub fn source(&self) -> &ModelSource {
        &self.external.source
    }

    /// The engine that was chosen.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// The packs whose scripts can be read without loading anything more.
    pub fn packs(&self) -> Vec<Pack> {
        Pack::ALL.into_iter().filter(|pack| self.loaded(*pack).is_some()).collect()
    }

    /// What [`Self::reader`] gives, if it is loaded. This never blocks for long.
    pub fn loaded(&self, pack: Pack) -> Option<Reader> {
        if self.is_built_in(pack) {
            return self.builtin.get().map(|_| self.builtin_reader());
        }
        self.loaded_pack(pack)
    }

    /// What [`Self::pack_reader`] gives, if it is loaded. This never blocks for long.
    pub fn loaded_pack(&self, pack: Pack) -> Option<Reader> {
        self.external.loaded(pack).map(|reader| Reader(ReaderKind::External(reader)))
    }

    /// What finds text without needing a pack, fetched first if the source allows and needs that.
    pub fn finder(&self, progress: &dyn Fn(Progress), cancel: &Cancel) -> Result<Finder> {
        Ok(Finder(match self.engine {
            Engine::Builtin => FinderKind::Builtin(self.builtin()),
            _ => FinderKind::External(self.external.finder(progress, cancel)?),
        }))
    }

    /// The engine's reader for a pack's scripts, fetched first if the source allows and needs that.
    ///
    /// The built-in reader fetches nothing. Where it meets a script whose pack is not on this machine, it gives a line
    /// with a [`missing_pack`](crate::Line::missing_pack), which [`Self::pack_reader`] fetches.
    pub fn reader(&self, pack: Pack, progress: &dyn Fn(Progress), cancel: &Cancel) -> Result<Reader> {
        if self.is_built_in(pack) { Ok(self.builtin_reader()) } else { self.pack_reader(pack, progress, cancel) }
    }

    /// The external detector with a pack's own recognizer, fetched first if the source allows and needs that.
    pub fn pack_reader(&self, pack: Pack, progress: &dyn Fn(Progress), cancel: &Cancel) -> Result<Reader> {
        Ok(Reader(ReaderKind::External(self.external.reader(pack, progress, cancel)?)))
    }

    /// What finds controls. It is built in, whichever the engine is.
    pub fn control_finder(&self) -> &ControlFinder {
        self.controls.get_or_init(|| ControlFinder::new(Arithmetic::new(self.source().quantize)))
    }

    /// Drops all that was seen, as if the models had just been loaded.
    pub fn forget(&self) {
        if let Some(builtin) = self.builtin.get() {
            builtin.forget();
        }
        if let Some(controls) = self.controls.get() {
            controls.forget();
        }
        self.external.forget();
    }

    fn is_built_in(&self, pack: Pack) -> bool {
        let is_own_script = matches!(pack, Pack::Standard | Pack::Cyrillic | Pack::Greek);
        self.engine == Engine::Builtin && is_own_script && !self.source().recognizers.contains_key(&pack)
    }

    fn builtin(&self) -> Arc<Builtin> {
        self.builtin.get_or_init(|| Builtin::new(Arithmetic::new(self.source().quantize)).into()).clone()
    }

    fn builtin_reader(&self) -> Reader {
        Reader(ReaderKind::Builtin { builtin: self.builtin(), packs: self.external.clone() })
    }
}
