//! Recognising a doubtful zero by the zeros of the dates and amounts around it.

use crate::{Glyph, Line, Picture, Rect};

/// The confidence of a zero that looks just like a known one.
const CONFIRMED: f32 = 0.9;
/// A glyph's box may miss so many columns of its ink.
const MARGIN: u32 = 2;
/// These are shares of the contrast between ink and background.
const INKED: f32 = 0.4;
const TOLERANCE: f32 = 0.06;

/// Ends the doubt about each `0` that may be an `O`, if a date or an amount has a zero of the very same pixels.
///
/// Digits alone often do not tell whether their font draws a zero or an `O` as a plain oval.
pub fn confirm_zeros(picture: &Picture<'_>, lines: &mut [Line]) {
    let is_doubtful = |glyph: &Glyph| glyph.character == '0' && glyph.rival == Some('O');
    if !lines.iter().flat_map(|line| &line.glyphs).any(is_doubtful) {
        return;
    }
    let mut known = Vec::new();
    for line in lines.iter() {
        known.extend(sure_zeros(line).filter_map(|glyph| Shape::of(picture, line.area, glyph)));
    }
    for Line { area, glyphs, .. } in lines {
        for glyph in glyphs.iter_mut().filter(|glyph| is_doubtful(glyph)) {
            let Some(shape) = Shape::of(picture, *area, glyph) else { continue };
            if known.iter().any(|zero| zero.is_same_as(&shape)) {
                *glyph = Glyph { rival: None, confidence: glyph.confidence.max(CONFIRMED), ..*glyph };
            }
        }
    }
}

/// The zeros in numbers that have a point, a comma, a colon or a slash, and no letter.
fn sure_zeros(line: &Line) -> impl Iterator<Item = &Glyph> {
    let is_formatted = |word: &&[Glyph]| {
        let has_a_sign = word.array_windows().any(|[before, sign, after]| {
            before.character.is_ascii_digit() && ".,:/".contains(sign.character) && after.character.is_ascii_digit()
        });
        has_a_sign && !word.iter().any(|glyph| glyph.character.is_alphabetic())
    };
    let numbers = line.glyphs.split(|glyph| glyph.character == ' ').filter(is_formatted);
    numbers.flatten().filter(|glyph| glyph.character == '0' && glyph.confidence >= CONFIRMED)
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
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Draws each line's zero as a frame with corners of the given brightness. Tells whether the last one is confirmed.
    fn is_confirmed(texts: [(&str, u8); 2]) -> bool {
        let mut image = image::RgbaImage::from_pixel(80, 40, [255; 4].into());
        let mut lines = Vec::new();
        for ((text, corner), top) in texts.into_iter().zip([5, 25]) {
            let left = 9 + 8 * text.find('0').unwrap() as u32;
            for (x, y) in (0..6).flat_map(|x| (0..9).map(move |y| (x, y))) {
                let value = [255, 0, corner][usize::from(x % 5 == 0) + usize::from(y % 8 == 0)];
                image[(left + x, top + y)] = [value, value, value, 255].into();
            }
            lines.push(Line::from_text(text, Rect::new(8, top, 8 * text.len() as u32, 9)));
        }
        lines[1].glyphs[1].rival = Some('O');
        confirm_zeros(&Picture::new(&image, 80, 40).unwrap(), &mut lines);
        lines[1].glyphs[1].rival.is_none()
    }

    #[test]
    fn only_the_same_antialiased_pixels_in_a_date_or_an_amount_confirm_a_zero() {
        assert!(is_confirmed([("12.50", 120), ("1042", 120)]));
        assert!(!is_confirmed([("12.50", 160), ("1042", 120)]));
        assert!(!is_confirmed([("1250", 120), ("1042", 120)]));
        assert!(!is_confirmed([("12.50", 255), ("1042", 255)]));
    }
}
