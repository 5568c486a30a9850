//! Finding the borders between the columns of a table.

use std::ops::Range;

use crate::edges::upright_share;
use crate::{Line, Picture, Rect};

/// Words count as aligned within so many pixels.
const ALIGNED: u32 = 2;
/// With fewer rows, words can line up by chance.
const FEWEST_ROWS: usize = 3;

/// The borders between a table's columns, from left to right.
#[derive(Clone, Debug, PartialEq)]
pub struct Columns(Vec<u32>);

/// The heading of a column.
#[derive(Clone, Copy, Debug)]
pub struct Heading {
    /// The box around its text.
    pub text: Rect,
    /// About where its column begins.
    pub left: u32,
}

impl Columns {
    /// One column for each heading. The headings are in the picture, and the `cells` may come from many.
    ///
    /// A border is a rule between two headings, or else the gap there that the fewest words cross.
    pub fn under<'a>(picture: &Picture<'_>, headings: &[Heading], cells: impl Iterator<Item = &'a Line>) -> Self {
        let mut crossings = vec![0_u32; picture.area().width as usize + 1];
        for word in cells.flat_map(|line| line.groups().into_iter().map(|group| line.words_around(group))) {
            let inside = (word.area.x as usize + 1..word.area.right() as usize)
                .take_while(|x| *x <= picture.area().width as usize);
            inside.for_each(|x| crossings[x] += 1);
        }
        let border = |[before, after]: &[Heading; 2]| {
            let gap = before.text.right().min(after.text.x)..=after.text.x;
            let rows = after.text.grown_by(0, 1).clipped_to(picture.area()).rows();
            // The first stem of the heading is no rule.
            let is_rule = |x: u32| {
                x + ALIGNED < after.text.x && x > before.text.right() && upright_share(picture, x, rows.clone()) >= 0.9
            };
            let badness = |x: &u32| (!is_rule(*x), crossings.get(*x as usize).copied(), x.abs_diff(after.left));
            gap.min_by_key(badness).unwrap_or(after.left)
        };
        Self(headings.array_windows().map(border).collect())
    }

    /// The borders at which, in row after row, a number that is aligned on the right has a word straight after it.
    pub(super) fn after_numbers(lines: &[Line]) -> Self {
        let mut pairs = Vec::new();
        for line in lines {
            for [number, word] in line.words().array_windows() {
                if number.text.ends_with(|last: char| last.is_ascii_digit())
                    && word.text.starts_with(char::is_alphabetic)
                {
                    pairs.push((word.area.x, line.area.x));
                }
            }
        }
        pairs.sort_unstable();
        let border = |aligned: &[(u32, u32)]| {
            let is_ragged = aligned.iter().any(|(_, start)| start.abs_diff(aligned[0].1) > 2 * ALIGNED);
            (aligned.len() >= FEWEST_ROWS && is_ragged).then_some(aligned[0].0)
        };
        Self(pairs.chunk_by(|a, b| b.0 - a.0 <= ALIGNED).filter_map(border).collect())
    }

    /// Cuts a line at each space that a border runs through, and after each ellipsis that ends at one.
    pub(super) fn cut(&self, line: &Line) -> Vec<Line> {
        let has_border =
            |columns: Range<u32>| self.0.iter().any(|border| (columns.start..=columns.end + ALIGNED).contains(border));
        let is_cut = |at: &usize| match line.glyphs.get(*at) {
            None => true,
            Some(glyph) if line.follows_an_ellipsis(*at) => has_border(line.glyphs[at - 2].left..glyph.left),
            Some(glyph) => glyph.character == ' ' && has_border(glyph.left..glyph.right),
        };
        let mut start = 0;
        let ends = (0..=line.glyphs.len()).filter(is_cut);
        ends.filter_map(|end| line.part(std::mem::replace(&mut start, end)..end)).collect()
    }

    /// For each column, what a row has in it, from left to right.
    pub fn cells(&self, row: &[Line]) -> Vec<Vec<Line>> {
        let mut cells = vec![Vec::new(); self.0.len() + 1];
        for part in row.iter().flat_map(|line| self.cut(line)) {
            cells[self.at(part.area.x + part.area.width / 2)].push(part);
        }
        cells
    }

    /// The number of the column that has this column of pixels.
    pub fn at(&self, x: u32) -> usize {
        self.0.partition_point(|border| *border <= x)
    }
}
