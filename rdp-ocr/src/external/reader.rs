//! Detection and recognition put together.

use std::sync::Arc;

use rayon::prelude::*;

use super::cores::CoreFinder;
use super::engine::Recognizer;
use super::ink::Ink;
use super::{boxes, lines};
use crate::cache::Cache;
use crate::{Cancel, Line, Picture, Rect, Result};

/// About 40,000 lines, or a hundred full screens.
const CACHE_BYTES: usize = 16 << 20;
/// How far beyond an area and its lines the detector looks, so that those are whole.
const SURROUNDINGS: (u32, u32) = (48, 8);

/// A detector, with what it has seen.
#[derive(Clone)]
pub(crate) struct ExternalFinder(pub Arc<CoreFinder>);

impl ExternalFinder {
    /// The box around each run of text that reaches into `area`.
    pub fn find(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<Rect>> {
        let inks = self.inks(picture, area, cancel)?;
        let runs =
            inks.iter().flat_map(|(found, ink)| lines::runs_apart(ink).into_iter().map(|run| run.placed_in(*found)));
        Ok(runs.filter(|run| run.overlaps(area)).collect())
    }

    fn inks(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<(Rect, Ink)>> {
        let around = |area: Rect| self.0.tiles_around(picture, area.grown_by(SURROUNDINGS.0, SURROUNDINGS.1));
        let mut seen = around(area);
        let boxes = loop {
            let cores = self.0.find(picture, seen, cancel)?;
            let mut boxes = boxes::around_ink(picture, &cores);
            boxes.retain(|(found, _)| found.overlaps(area));
            // A line that runs towards the edge of what was looked at may go on beyond it.
            let needed = boxes.iter().map(|(found, _)| around(*found)).fold(seen, Rect::union);
            if needed == seen {
                break boxes;
            }
            seen = needed;
        };
        let inks = boxes.into_par_iter().filter_map(|(found, is_cluttered)| {
            let ink = Ink::extract(picture, found, is_cluttered)?;
            Some((found, ink))
        });
        Ok(inks.collect())
    }
}

/// A detector and a recognizer, with what they have seen.
pub(crate) struct ExternalReader {
    finder: ExternalFinder,
    recognizer: Box<dyn Recognizer>,
    /// For each box of ink, relative to it.
    cache: Cache<Line>,
}

impl ExternalReader {
    pub fn new(finder: ExternalFinder, recognizer: impl Recognizer + 'static) -> Self {
        let cache = Cache::new(CACHE_BYTES, |line: &Line| size_of_val(line.glyphs.as_slice()));
        Self { finder, recognizer: Box::new(recognizer), cache }
    }

    pub fn can_read(&self, character: char) -> bool {
        self.recognizer.can_read(character)
    }

    /// The whole lines that reach into `area`.
    pub fn read(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<Line>> {
        self.read_where(picture, area, |_| true, cancel)
    }

    /// The same, but only the boxes of text that are wanted are read.
    pub fn read_where(
        &self,
        picture: &Picture<'_>,
        area: Rect,
        is_wanted: impl Fn(Rect) -> bool,
        cancel: &Cancel,
    ) -> Result<Vec<Line>> {
        let mut inks = self.finder.inks(picture, area, cancel)?;
        inks.retain(|(found, _)| is_wanted(*found));
        let read = |(_, ink): &(Rect, Ink)| lines::read(&*self.recognizer, ink, cancel);
        let results = self.cache.resolve(&inks, |(_, ink)| ink.hash(), read, cancel)?;
        let placed =
            inks.iter().zip(&results).flat_map(|((found, _), lines)| lines.iter().map(|line| line.placed_in(*found)));
        Ok(placed.filter(|line| line.area.overlaps(area)).collect())
    }

    pub fn forget(&self) {
        self.finder.0.forget();
        self.cache.clear();
    }
}
