//! Detection and recognition put together.

use rayon::prelude::*;
use rten::{Model, ModelOptions};

use crate::detect::detect;
use crate::models::{DETECTOR, RECOGNIZER};
use crate::recognize::Recognizer;
use crate::runtime::POOL;
use crate::{Area, Cancel, Error, Line, ModelSource, Picture, Progress, Result};

/// Loaded models. Share one between threads.
pub struct Reader {
    detector: Model,
    recognizer: Recognizer,
}

impl Reader {
    /// Loads PP-OCRv6, fetching it first if the source allows and needs that.
    pub fn load(source: &ModelSource, progress: &dyn Fn(Progress), cancel: &Cancel) -> Result<Self> {
        let load = |file| {
            let bytes = source.obtain(file, progress, cancel)?;
            POOL.run(|| ModelOptions::with_all_ops().prepack_weights(true).load(bytes).map_err(Error::inference))
        };
        Ok(Self { detector: load(&DETECTOR)?, recognizer: Recognizer::new(load(&RECOGNIZER)?)? })
    }

    /// Whether the models can ever read this character.
    pub fn can_read(&self, character: char) -> bool {
        character.is_whitespace() || self.recognizer.can_read(character)
    }

    /// The lines in `area`, in reading order, placed in the whole picture's coordinates.
    pub fn read(&self, picture: &Picture<'_>, area: Area, cancel: &Cancel) -> Result<Vec<Line>> {
        picture.check(area)?;
        let mut lines = POOL.run(|| {
            let boxes = detect(&self.detector, picture, area, cancel)?;
            let read = |area| cancel.check().and_then(|()| self.recognizer.read(picture, area)).transpose();
            boxes.into_par_iter().filter_map(read).collect::<Result<Vec<_>>>()
        })?;
        sort_for_reading(&mut lines);
        Ok(lines)
    }
}

/// Top to bottom, and left to right among lines that are level with each other.
fn sort_for_reading(lines: &mut [Line]) {
    let middle = |line: &Line| line.area.y + line.area.height / 2;
    lines.sort_by_key(middle);
    let mut rest = lines;
    while let Some(first) = rest.first() {
        let (level, slack) = (middle(first), first.area.height / 2);
        let length = rest.iter().take_while(|line| middle(line) - level <= slack.min(line.area.height / 2)).count();
        let row;
        (row, rest) = rest.split_at_mut(length);
        row.sort_by_key(|line| line.area.x);
    }
}
