//! Telling a zero from an `O` by the other numbers on the screen.
//!
//! A plain oval is a zero in one font and an `O` in another, and a few digits often do not tell their font.

use std::collections::HashSet;

use crate::text::is_formatted_number;
use crate::{Glyph, Line, Picture, Rect};

/// The confidence of a character that other numbers have settled.
const SETTLED: f32 = 0.9;
/// The same oval in this many different numbers is a zero, if its mean confidence is as high as this.
const MANY_NUMBERS: usize = 3;
const LIKELY: f32 = 0.6;
/// A glyph's box may miss so many columns of its ink.
const MARGIN: u32 = 2;
/// These are shares of the contrast between ink and background.
const INKED: f32 = 0.4;
const TOLERANCE: f32 = 0.06;
const HOLLOW: f32 = 0.15;
const MARKED: f32 = 0.6;

/// Settles the plain ovals that were read as zeros, where other numbers of the very same pixels tell what they are.
pub fn settle_zeros(picture: &Picture<'_>, lines: &mut [Line]) {
    let zeros = zeros_of(picture, lines);
    let marked = zeros.iter().filter(|zero| zero.shape.ink_in_middle() >= MARKED).collect::<Vec<_>>();
    let is_hollow = |zero: &&Zero| zero.shape.ink_in_middle() <= HOLLOW;
    // Each of these digits is in a font whose zero has a dot or a slash.
    let mut of_marking_fonts = Vec::new();
    if zeros.iter().any(|zero| is_hollow(&zero) && !zero.is_in_formatted_number) {
        of_marking_fonts.extend(marked.iter().flat_map(|zero| zero.other_digits(picture, lines)));
    }

    for zero in zeros.iter().filter(|zero| !zero.is_in_formatted_number) {
        let is_in_marking_font = || {
            let is_known = |digit: Shape| of_marking_fonts.iter().any(|known| known.is_same_as(&digit));
            !of_marking_fonts.is_empty() && zero.other_digits(picture, lines).into_iter().any(is_known)
        };
        let character = if is_hollow(&zero) && is_in_marking_font() {
            'O'
        } else if lines[zero.line].glyphs[zero.at].rival == Some('O') && zero.is_confirmed_by(&zeros) {
            '0'
        } else {
            continue;
        };
        let glyph = &mut lines[zero.line].glyphs[zero.at];
        *glyph = Glyph { character, rival: None, confidence: glyph.confidence.max(SETTLED), ..*glyph };
    }
}

/// A character that was read as a zero.
struct Zero {
    line: usize,
    at: usize,
    confidence: f32,
    shape: Shape,
    word: Vec<Glyph>,
    is_in_formatted_number: bool,
}

fn zeros_of(picture: &Picture<'_>, lines: &[Line]) -> Vec<Zero> {
    let mut zeros = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let mut start = 0;
        for word in line.glyphs.split(|glyph| glyph.character == ' ') {
            for (offset, glyph) in word.iter().enumerate().filter(|(_, glyph)| glyph.character == '0') {
                let Some(shape) = Shape::of(picture, line.area, glyph) else { continue };
                let characters = word.iter().map(|glyph| glyph.character).collect::<Vec<_>>();
                zeros.push(Zero {
                    line: index,
                    at: start + offset,
                    confidence: glyph.confidence,
                    shape,
                    word: word.to_vec(),
                    is_in_formatted_number: is_formatted_number(&characters),
                });
            }
            start += word.len() + 1;
        }
    }
    zeros
}

impl Zero {
    fn other_digits(&self, picture: &Picture<'_>, lines: &[Line]) -> Vec<Shape> {
        let digits = self.word.iter().filter(|glyph| ('2'..='9').contains(&glyph.character));
        digits.filter_map(|glyph| Shape::of(picture, lines[self.line].area, glyph)).collect()
    }

    fn letters(&self) -> usize {
        self.word.iter().filter(|glyph| glyph.character.is_alphabetic()).count()
    }

    fn is_confirmed_by(&self, all: &[Self]) -> bool {
        let alike = all.iter().filter(|other| other.shape.is_same_as(&self.shape)).collect::<Vec<_>>();
        // A date or an amount has no `O`, and the letters of a code have told the reader its font.
        let is_sure = |other: &&Self| {
            let is_date_or_amount = other.is_in_formatted_number && other.letters() == 0;
            other.confidence >= SETTLED && (is_date_or_amount || other.letters() >= 2)
        };
        let texts = alike.iter().map(|other| other.word.iter().map(|glyph| glyph.character).collect::<String>());
        let mean_confidence = alike.iter().map(|other| other.confidence).sum::<f32>() / alike.len() as f32;
        let is_common = texts.collect::<HashSet<_>>().len() >= MANY_NUMBERS && mean_confidence >= LIKELY;
        is_common || alike.iter().any(is_sure)
    }
}

/// The ink of one character, from 0 to 1, whatever its colours.
struct Shape {
    width: usize,
    ink: Vec<f32>,
}

impl Shape {
    /// There is none if it touches a neighbour, or is not antialiased: bare pixels are the same in too many fonts.
    fn of(picture: &Picture<'_>, line: Rect, glyph: &Glyph) -> Option<Self> {
        let area = Rect::spanning(glyph.left..glyph.right, line.rows()).grown_by(MARGIN, 1).clipped_to(picture.area());
        let grey = picture.grey(area);
        let background = *grey.first()?;
        let contrast = grey.iter().map(|value| value.abs_diff(background)).max().filter(|most| *most > 0)?;
        let ink = |x: u32, y: u32| f32::from(grey[(x, y)].0[0].abs_diff(background)) / f32::from(contrast);

        let has_ink = |x: &u32| (0..area.height).any(|y| ink(*x, y) >= INKED);
        let middle = Some(area.width / 2).filter(has_ink)?;
        let left = (0..middle).rfind(|x| !has_ink(x))? + 1;
        let right = (middle..area.width).find(|x| !has_ink(x))?;
        let rows = (0..area.height).filter(|y| (left..right).any(|x| ink(x, *y) >= INKED));
        let ink = rows.flat_map(|y| (left..right).map(move |x| ink(x, y))).collect::<Vec<_>>();
        let is_antialiased = ink.iter().any(|share| (TOLERANCE..1.0 - TOLERANCE).contains(share));
        is_antialiased.then_some(Self { width: (right - left) as usize, ink })
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let has_same_size = self.width == other.width && self.ink.len() == other.ink.len();
        has_same_size && self.ink.iter().zip(&other.ink).all(|(own, other)| (own - other).abs() <= TOLERANCE)
    }

    /// The most ink where a zero has its dot or its slash.
    fn ink_in_middle(&self) -> f32 {
        let height = self.ink.len() / self.width;
        let rows = self.ink.chunks(self.width).skip(height / 3).take(height - 2 * (height / 3));
        rows.flat_map(|row| &row[(self.width - 1) / 2..=self.width / 2]).copied().fold(0.0, f32::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Draws each digit as a frame with corners of the given brightness, and `ø` as a zero with a dot.
    /// Gives what becomes of the last line, with a question mark after a doubtful zero.
    fn settled(texts: &[(&str, u8)]) -> String {
        let mut image = image::RgbaImage::from_pixel(100, 100, [255; 4].into());
        let mut lines = Vec::new();
        for ((text, corner), top) in texts.iter().zip((5..).step_by(20)) {
            for (character, left) in text.chars().zip((9..).step_by(8)) {
                for (x, y) in (0..6).flat_map(|x| (0..9).map(move |y| (x, y))) {
                    let is_dot = character == 'ø' && (x, y) == (3, 4);
                    let value = [255, 0, *corner][usize::from(x % 5 == 0) + usize::from(y % 8 == 0 || is_dot)];
                    image[(left + x, top + y)] = [value, value, value, 255].into();
                }
            }
            let text = text.replace('ø', "0");
            lines.push(Line::from_text(&text, Rect::new(8, top, 8 * text.len() as u32, 9)));
        }
        let last = lines.len() - 1;
        let zero = lines[last].glyphs.iter_mut().find(|glyph| glyph.character == '0').unwrap();
        zero.rival = Some('O');
        zero.confidence = 0.6;
        settle_zeros(&Picture::new(&image, 100, 100).unwrap(), &mut lines);
        let is_doubtful = lines[last].glyphs.iter().any(|glyph| glyph.rival.is_some());
        lines[last].text() + if is_doubtful { "?" } else { "" }
    }

    #[test]
    fn the_same_antialiased_pixels_in_a_date_an_amount_or_a_code_confirm_a_zero() {
        assert_eq!(settled(&[("12.50", 120), ("1042", 120)]), "1042");
        assert_eq!(settled(&[("INV-50", 120), ("1042", 120)]), "1042");
        assert_eq!(settled(&[("12.50", 160), ("1042", 120)]), "1042?");
        assert_eq!(settled(&[("1250", 120), ("1042", 120)]), "1042?");
        assert_eq!(settled(&[("12.50", 255), ("1042", 255)]), "1042?");
    }

    #[test]
    fn an_oval_that_many_different_numbers_have_is_a_zero() {
        assert_eq!(settled(&[("1250", 120), ("1041", 120), ("1042", 120)]), "1042");
        assert_eq!(settled(&[("1250", 120), ("1250", 120), ("1042", 120)]), "1042?");
    }

    #[test]
    fn a_plain_oval_is_a_letter_in_a_font_that_marks_its_zeros() {
        assert_eq!(settled(&[("125ø", 120), ("1042", 120)]), "1O42");
        assert_eq!(settled(&[("125ø", 160), ("1042", 120)]), "1042?");
    }
}
