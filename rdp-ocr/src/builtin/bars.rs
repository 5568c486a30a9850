//! Dropping an upright bar that was read as a letter at either end of a line: the thumb of a scroll bar, a separator,
//! or the frame around a sheet's current cell.

use std::ops::Range;

use crate::paper::Paper;
use crate::{Glyph, Line, Picture, Rect};

/// What a piece of an upright bar can be read as.
const BAR_LIKE: &str = r#"lI1|riJ!¡"',.-"#;
/// A cell's frame reaches at least so many pixels over and under the text beside it.
const OVERHANG: u32 = 3;
/// A first letter that was read with this confidence is one, even if its stem touches a rule.
const SURE_LETTER: f32 = 0.8;

pub(super) fn without_bars(picture: &Picture<'_>, line: Line) -> Line {
    let [first, .., last] = line.glyphs[..] else { return line };
    // The frame of a cell has a handle at its corner, which makes a foot for an `L`.
    let may_begin_with_bar = matches!(first.character, 'L' | 'l' | 'I') && first.confidence < SURE_LETTER;
    let may_end_in_bar = BAR_LIKE.contains(last.character);
    if !may_begin_with_bar && !may_end_in_bar && first.character != '|' {
        return line;
    }
    let Some(paper) = Paper::of(picture, line.area) else { return line };
    let ink = Ink { picture, paper, line: line.area };
    let start = usize::from(ink.is_separator(first) || (may_begin_with_bar && ink.is_leading_bar(first)));
    let end = line.glyphs.len() - usize::from(ink.is_separator(last) || (may_end_in_bar && ink.is_trailing_bar(last)));
    if end - start == line.glyphs.len() { line } else { line.part(start..end).unwrap_or(line) }
}

/// The ink in and around a line.
struct Ink<'a> {
    picture: &'a Picture<'a>,
    paper: Paper,
    line: Rect,
}

impl Ink<'_> {
    fn is_at(&self, x: u32, y: u32) -> bool {
        self.picture.brightness(x, y).abs_diff(self.paper.brightness) >= self.paper.contrast / 4
    }

    /// How many of the line's pixels in a column are inked.
    fn height_in(&self, x: u32) -> u32 {
        self.line.rows().filter(|y| self.is_at(x, *y)).count() as u32
    }

    /// No letter is half as high again as its line.
    fn is_bar(&self, x: u32) -> bool {
        let rows = self.line.grown_by(0, 2 * self.line.height).clipped_to(self.picture.area()).rows();
        let rows = rows.collect::<Vec<_>>();
        let reaches_into_line = |run: &&[u32]| run.iter().any(|y| self.line.rows().contains(y));
        rows.split(|y| !self.is_at(x, *y))
            .filter(reaches_into_line)
            .any(|run| 2 * run.len() > 3 * self.line.height as usize)
    }

    fn columns_of(&self, glyph: Glyph) -> Range<u32> {
        glyph.left..glyph.right.min(self.picture.area().width)
    }

    /// The line between two tabs is no higher than a `|`, but far fainter than the text.
    fn is_separator(&self, glyph: Glyph) -> bool {
        let middle = self.line.y + self.line.height / 2;
        let is_faint =
            |x: u32| self.picture.brightness(x, middle).abs_diff(self.paper.brightness) <= self.paper.contrast / 3;
        glyph.character == '|' && self.columns_of(glyph).all(is_faint)
    }

    /// A letter of its own would have ink between the one before and the bar.
    fn is_trailing_bar(&self, last: Glyph) -> bool {
        let Some(bar) = self.columns_of(last).find(|x| self.is_bar(*x)) else { return false };
        if last.character == '-' {
            // A sign is as thin as an underline, so here only its place tells it.
            let middle = self.line.y + self.line.height / 4..self.line.bottom() - self.line.height / 4;
            return (last.left + 1..bar).all(|x| middle.clone().all(|y| !self.is_at(x, y)));
        }
        bar >= last.left + 2 && (last.left + 1..bar - 1).all(|x| self.height_in(x) <= 2)
    }

    /// None of those letters reaches over the rest of its line and well under it. One of its own would have a stem
    /// beside the bar.
    fn is_leading_bar(&self, first: Glyph) -> bool {
        let rest = first.right + 1..self.line.right();
        // A rule can run through the line's box.
        let has_text = |y: &u32| (1..rest.len()).contains(&rest.clone().filter(|x| self.is_at(*x, *y)).count());
        let (Some(top), Some(bottom)) = (self.line.rows().find(has_text), self.line.rows().rfind(has_text)) else {
            return false;
        };
        let middle = (top + bottom) / 2;
        let has_a_stem = |x: &u32| (top..=middle).all(|y| self.is_at(*x, y));
        let passes = |x: u32| {
            let rows = top.saturating_sub(OVERHANG)..=bottom + OVERHANG;
            let is_paper = |y: &u32| *y >= self.picture.area().height || !self.is_at(x, *y);
            // A pixel of paper can part the frame from its handle.
            rows.filter(is_paper).count() <= 1
        };
        // A line's box leaves a rule at its end out.
        let columns = first.left.saturating_sub(OVERHANG)..self.columns_of(first).end;
        let mut stems = columns.filter(has_a_stem).peekable();
        stems.peek().is_some() && stems.all(passes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_as(text: &str, ink: &[Rect]) -> String {
        read_with(0.5, text, ink)
    }

    fn read_with(confidence: f32, text: &str, ink: &[Rect]) -> String {
        let mut line = Line::from_text(text, Rect::new(10, 30, 40, 12));
        line.glyphs[0].confidence = confidence;
        let shade = |x, y| if ink.iter().any(|area| area.overlaps(Rect::new(x, y, 1, 1))) { 0 } else { 255 };
        let image = image::RgbaImage::from_fn(100, 80, |x, y| [shade(x, y); 4].into());
        without_bars(&Picture::new(&image, 100, 80).unwrap(), line).text()
    }

    #[test]
    fn the_frame_of_a_cell_is_no_first_letter() {
        let frame = Rect::new(11, 15, 2, 30);
        let letter = Rect::new(14, 30, 1, 10);
        let rest = Rect::new(24, 30, 3, 10);
        assert_eq!(read_as("LAnn", &[frame, rest]), "Ann");
        assert_eq!(read_with(0.99, "Info", &[frame, rest]), "Info");
        assert_eq!(read_as("Line", &[letter, rest]), "Line");
        assert_eq!(read_as("Line", &[frame, letter, rest]), "Line");
    }

    #[test]
    fn only_a_bar_with_no_letter_before_it_is_dropped() {
        let letter = Rect::new(42, 30, 1, 10);
        let bar = Rect::new(47, 20, 3, 40);
        assert_eq!(read_as("Paul", &[bar]), "Pau");
        assert_eq!(read_as("Paul", &[letter]), "Paul");
        assert_eq!(read_as("Paul", &[letter, bar]), "Paul");
    }

    #[test]
    fn a_separator_without_strong_ink_is_no_sign() {
        let letter = Rect::new(22, 30, 1, 10);
        assert_eq!(read_as("|Tab|", &[Rect::new(30, 30, 1, 10)]), "Tab");
        assert_eq!(read_as("Tab|", &[letter, Rect::new(45, 30, 1, 12)]), "Tab|");
    }

    #[test]
    fn the_tip_of_a_scroll_bar_is_no_minus_sign() {
        let digit = Rect::new(12, 30, 1, 10);
        let tip = Rect::new(47, 36, 3, 40);
        assert_eq!(read_as("540-", &[digit, tip]), "540");
        assert_eq!(read_as("540-", &[digit, Rect::new(41, 35, 4, 1), tip]), "540-");
    }
}
