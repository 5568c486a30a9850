//! The built-in engine. The repository's `training` folder makes its weights.
//!
//! 1. [`islands`] finds the parts of the picture that have the short upright edges of writing.
//! 2. [`finder`] marks the lines in each island, and [`runs`] joins those that stand close together.
//! 3. [`strip`] cuts each run out, and [`recognizer`] gives the likely classes at each step along it.
//! 4. [`lattice`] makes candidate texts of those, and [`second_reading`] checks the doubtful ones.
//! 5. [`spelling`] chooses among the candidates, [`judge`] decides near twins in codes, and [`lines`] places the words.
//!
//! [`dashes`], [`points`], [`bars`] and [`discs`] mend from the pixels what the networks are known to get wrong.

mod alphabet;
mod bars;
mod borders;
mod dashes;
mod discs;
mod finder;
mod focus_frame;
mod islands;
mod judge;
mod lattice;
mod letter_model;
mod lines;
mod plausibility;
mod points;
mod recognizer;
mod runs;
mod scripts;
mod second_reading;
mod spelling;
mod strip;

use self::finder::TextFinder;
use self::judge::Judge;
use self::recognizer::Recognizer;
use self::runs::Core;
use self::strip::{Placement, Strip};
use crate::cache::Cache;
use crate::net::Arithmetic;
use crate::{Cancel, Line, Picture, Rect, Result};

/// About 20,000 lines, or fifty full screens.
const CACHE_BYTES: usize = 8 << 20;
/// Half the height of the largest text. Lines are looked for this far above and below an area.
const REACH: u32 = 32;

pub(crate) struct Builtin {
    finder: TextFinder,
    recognizer: Recognizer,
    judge: Judge,
    /// For each strip, relative to its window.
    cache: Cache<Line>,
}

impl Builtin {
    pub fn new(arithmetic: Arithmetic) -> Self {
        Self {
            finder: TextFinder::new(arithmetic),
            recognizer: Recognizer::new(arithmetic),
            judge: Judge::new(arithmetic),
            cache: Cache::new(CACHE_BYTES, |line: &Line| size_of_val(line.glyphs.as_slice())),
        }
    }

    pub fn can_read(&self, character: char) -> bool {
        alphabet::has(character)
    }

    /// The whole lines that reach into `area`. They are those that reading the whole picture gives there.
    pub fn read(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<Line>> {
        let band = Rect::spanning(picture.area().columns(), area.grown_by(0, REACH).rows());
        let found = self.finder.find(picture, band, cancel)?;
        let mut cores = found.into_iter().map(|core| dashes::widened(picture, core)).collect::<Vec<_>>();
        let lines = self.read_cores(picture, cores.clone(), area, cancel)?;
        let passwords = lines.iter().filter_map(|line| discs::discs_in(picture, line)).collect::<Vec<_>>();
        if passwords.is_empty() {
            return Ok(lines);
        }
        for password in &passwords {
            cores = cores.into_iter().flat_map(|core| discs::cut_out(*password, core)).collect();
        }
        let mut lines = self.read_cores(picture, cores, area, cancel)?;
        // A strip's margin can still show the first disc.
        lines.retain(|line| !passwords.iter().any(|password| password.contains(line.area.center())));
        Ok(lines)
    }

    fn read_cores(&self, picture: &Picture<'_>, cores: Vec<Core>, area: Rect, cancel: &Cancel) -> Result<Vec<Line>> {
        let runs = runs::joined(cores);
        let mut placements = runs.iter().map(Placement::of).enumerate().collect::<Vec<_>>();
        placements.retain(|(_, placement)| placement.overlaps(area));
        let results = self.cache.resolve(
            &placements,
            |(_, placement)| placement.key(picture),
            |(_, placement)| Ok(self.read_strip(&Strip::cut(picture, *placement))),
            cancel,
        )?;

        let mut lines = Vec::new();
        for ((number, placement), read) in placements.iter().zip(results) {
            let placed = read.iter().filter_map(|line| placement.in_picture(line, picture.area()));
            let own = placed.filter(|line| runs::owns(&runs, *number, line.area));
            let own = own.map(|line| points::with_points(picture, bars::without_bars(picture, line)));
            lines.extend(own.flat_map(|line| borders::parted(picture, line)).filter(|line| line.area.overlaps(area)));
        }
        Ok(lines)
    }

    pub fn forget(&self) {
        self.finder.forget();
        self.cache.clear();
    }

    fn read_strip(&self, strip: &Strip) -> Vec<Line> {
        let (lattice, is_in_a_word) = self.recognizer.run(&strip.pixels);
        let mut pieces = lattice.pieces();
        if second_reading::is_needed(&pieces) {
            let (shifted, _) = self.recognizer.run(&second_reading::shifted(&strip.pixels));
            second_reading::merge(&mut pieces, shifted.pieces());
        }
        let mut texts = spelling::choose(pieces);
        self.judge.settle(&mut texts, strip);
        texts.iter().filter_map(|text| lines::place(text, strip, &is_in_a_word)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_arithmetic_reads_a_dialog() {
        let screen = image::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/ocr/corpus/erp.png")).unwrap();
        let dialog = screen.crop_imm(1450, 680, 450, 80).into_rgba8();
        let picture = Picture::new(&dialog, dialog.width(), dialog.height()).unwrap();
        for arithmetic in Arithmetic::all_kinds() {
            let mut lines = Builtin::new(arithmetic).read(&picture, picture.area(), &Cancel::default()).unwrap();
            crate::layout::sort_for_reading(&mut lines, |line| line.area);
            let texts = lines.iter().map(Line::text).collect::<Vec<_>>();
            assert_eq!(texts, ["Remember my settings", "OK", "Cancel", "Apply"], "{arithmetic:?}");
        }
    }
}
