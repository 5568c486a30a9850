//! Detection and recognition put together.

use std::sync::Arc;

use rayon::prelude::*;

use crate::cache::Cache;
use crate::cores::CoreFinder;
use crate::engine::Recognizer;
use crate::ink::Ink;
use crate::runtime::on_pool;
use crate::{Cancel, Line, Picture, Rect, Result, boxes, layout, lines};

/// About 40,000 lines, or a hundred full screens.
const CACHE_BYTES: usize = 16 << 20;
/// How far beyond an area and its lines the detector looks, so that those are whole.
const SURROUNDINGS: (u32, u32) = (48, 8);

/// Finds where text is, in any script. Clones share their model and what it has seen.
#[derive(Clone)]
pub struct Finder(pub(crate) Arc<CoreFinder>);

impl Finder {
    /// The box around each run of text that reaches into `area`, in reading order. Nothing is read.
    pub fn find(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<Rect>> {
        let mut boxes = on_pool(|| {
            let inks = self.inks(picture, area, cancel)?;
            let runs = inks
                .iter()
                .flat_map(|(found, ink)| lines::runs_apart(ink).into_iter().map(|run| run.placed_in(*found)));
            Ok(runs.filter(|run| run.overlaps(area)).collect::<Vec<_>>())
        })?;
        layout::sort_for_reading(&mut boxes, |found| *found);
        Ok(boxes)
    }

    fn inks(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<(Rect, Ink)>> {
        picture.check(area)?;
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

/// Reads text. Clones share their models, and what those have seen: pixels that were read before cost almost nothing.
#[derive(Clone)]
pub struct Reader {
    finder: Finder,
    recognizer: Arc<dyn Recognizer>,
    /// For each box of ink, relative to it.
    cache: Arc<Cache<Line>>,
}

impl Reader {
    pub(crate) fn new(finder: Finder, recognizer: impl Recognizer + 'static) -> Self {
        let cache = Cache::new(CACHE_BYTES, |line: &Line| size_of_val(line.glyphs.as_slice()));
        Self { finder, recognizer: Arc::new(recognizer), cache: cache.into() }
    }

    /// Whether the models can ever read this character.
    pub fn can_read(&self, character: char) -> bool {
        character.is_whitespace() || self.recognizer.can_read(character)
    }

    /// The lines that reach into `area`, in reading order, placed in the whole picture's coordinates.
    ///
    /// They are whole: the area's edge never cuts a word or a number short. [`Line::within`] trims them.
    pub fn read(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<Line>> {
        let mut lines = on_pool(|| {
            let inks = self.finder.inks(picture, area, cancel)?;
            let read = |(_, ink): &(Rect, Ink)| lines::read(&*self.recognizer, ink, cancel);
            let results = self.cache.resolve(&inks, |(_, ink)| ink.hash(), read, cancel)?;
            let placed = inks
                .iter()
                .zip(&results)
                .flat_map(|((found, _), lines)| lines.iter().map(|line| line.placed_in(*found)));
            Ok(placed.filter(|line| line.area.overlaps(area)).collect::<Vec<_>>())
        })?;
        layout::sort_for_reading(&mut lines, |line| line.area);
        Ok(lines)
    }

    /// Whether both are clones of one reader.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.cache, &other.cache)
    }

    /// Drops all that was seen, as if the models had just been loaded.
    pub fn forget(&self) {
        self.finder.0.forget();
        self.cache.clear();
    }
}
