//! Noticing that the edge of a pane, a window or the screen cuts a text off.

use crate::edges::{difference, level_share, upright_share};
use crate::paper::Paper;
use crate::{Line, Picture, Rect};

/// An edge that cuts through the bodies of letters has ink beside this share of its length. Descenders give less.
const CUT_INK: f32 = 0.17;
/// An edge holds in this share of its pixels. It can vanish where ink of its own colour touches it.
const HOLDS: f32 = 0.9;

/// Marks the characters that an edge cuts off: all of a line that is cut along its length, or else the one at its end.
pub fn mark_clipped(picture: &Picture<'_>, lines: &mut [Line]) {
    let text_of = |line: &Line| {
        let area = line.area.clipped_to(picture.area());
        Some(Text { picture, area, paper: Paper::of(picture, area)? })
    };
    let texts = lines.iter().map(text_of).collect::<Vec<_>>();
    let touching =
        texts.iter().flatten().filter_map(|text| Some((text.area, text.side_on_an_edge()?))).collect::<Vec<_>>();
    // In a tight grid, row after row touches its rule and is whole all the same.
    let is_cut_along = |area: Rect| {
        let Some((_, side)) = touching.iter().find(|(own, _)| *own == area) else { return false };
        let is_next_row =
            |other: Rect| other.y.abs_diff(area.y) > area.height && other.overlaps(area.grown_by(0, 3 * area.height));
        !touching.iter().any(|(other, its_side)| its_side == side && is_next_row(*other))
    };
    for (line, text) in lines.iter_mut().zip(&texts) {
        let Some(text) = text else { continue };
        let last = line.glyphs.len().saturating_sub(1);
        let is_cut_along = is_cut_along(text.area);
        let is_cut_at_start = text.is_cut_across(Side::Start);
        let is_cut_at_end = text.is_cut_across(Side::End);
        for (at, glyph) in line.glyphs.iter_mut().enumerate() {
            glyph.is_clipped = is_cut_along || (at == 0 && is_cut_at_start) || (at == last && is_cut_at_end);
        }
    }
}

/// The left or the top, or else the right or the bottom.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Start,
    End,
}

struct Text<'a> {
    picture: &'a Picture<'a>,
    area: Rect,
    paper: Paper,
}

impl Text<'_> {
    fn ink_share(&self, strip: Rect) -> f32 {
        self.paper.ink_share(self.picture, strip)
    }

    /// Where the bodies of its letters run into a level edge that is longer than the text.
    fn side_on_an_edge(&self) -> Option<Side> {
        let whole = self.picture.area();
        let area = self.area;
        let row = |y: u32| Rect::spanning(area.columns(), y..y + 1);
        let beyond = area.grown_by(area.height / 2 + 2, 0).clipped_to(whole);
        let is_edge = |y: u32| {
            let passes = |columns| level_share(self.picture, y, columns) >= HOLDS;
            let goes_on = passes(beyond.x..area.x) || passes(area.right()..beyond.right());
            goes_on && level_share(self.picture, y, area.columns()) >= 1.0 - 2.0 * CUT_INK
        };
        let is_plain = |y: u32| y >= whole.height || self.is_one_colour(row(y));
        let has_letters =
            |y: u32| y < whole.height && (CUT_INK..HOLDS).contains(&self.ink_share(row(y))) && !is_plain(y);
        (area.y..=area.bottom()).find_map(|y| {
            let above = y.wrapping_sub(1);
            let is_at_bottom = is_plain(y) && has_letters(above);
            let is_at_top = is_plain(above) && has_letters(y);
            ((is_at_bottom || is_at_top) && is_edge(y)).then_some(if is_at_top { Side::Start } else { Side::End })
        })
    }

    fn is_one_colour(&self, strip: Rect) -> bool {
        let first = self.picture.colour(strip.x, strip.y);
        self.picture.rows(strip).flatten().all(|pixel| difference(*pixel, first) <= 12)
    }

    /// Whether ink touches an upright edge that is too long for a letter, a caret or a selection.
    fn is_cut_across(&self, side: Side) -> bool {
        let whole = self.picture.area();
        let area = self.area;
        let end = if side == Side::Start { area.x } else { area.right() };
        let column = |x: u32| Rect::spanning(x..x + 1, area.rows());
        let reach = area.height * 3 / 2;
        let around = area.grown_by(0, reach).clipped_to(whole);
        (end.saturating_sub(3)..=(end + 3).min(whole.width)).any(|x| {
            let (inside, outside) = if side == Side::Start { (x, x.wrapping_sub(1)) } else { (x.wrapping_sub(1), x) };
            let holds = |rows: std::ops::Range<u32>| {
                rows.len() as u32 == reach && upright_share(self.picture, x, rows) >= HOLDS
            };
            inside < whole.width
                && (holds(around.y..area.y) || holds(area.bottom()..around.bottom()))
                && (outside >= whole.width || self.is_one_colour(column(outside)))
                && upright_share(self.picture, x, area.rows()) >= 0.5
                && self.ink_share(column(inside)) > 0.0
                && !self.is_one_colour(column(inside))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of the three letters are clipped, where a grey window covers a part of the picture.
    fn clipped(cover: Rect) -> Vec<bool> {
        let text = Rect::new(40, 40, 30, 12);
        let shade = |x: u32, y: u32| match Rect::new(x, y, 1, 1) {
            pixel if cover.overlaps(pixel) => 190,
            pixel if text.overlaps(pixel) && (x + y / 4).is_multiple_of(3) => 0,
            _ => 255,
        };
        let image = image::RgbaImage::from_fn(120, 100, |x, y| [shade(x, y); 4].into());
        let shown = Rect { width: if cover.x > 0 { text.width.min(cover.x - text.x) } else { 30 }, ..text };
        let mut lines = [Line::from_text("abc", shown)];
        mark_clipped(&Picture::new(&image, 120, 100).unwrap(), &mut lines);
        lines[0].glyphs.iter().map(|glyph| glyph.is_clipped).collect()
    }

    #[test]
    fn an_edge_through_the_letters_clips_them_and_one_beside_them_does_not() {
        assert_eq!(clipped(Rect::new(0, 46, 120, 54)), [true; 3]);
        assert_eq!(clipped(Rect::new(0, 0, 120, 45)), [true; 3]);
        assert_eq!(clipped(Rect::new(64, 0, 56, 100)), [false, false, true]);
        assert_eq!(clipped(Rect::new(0, 53, 120, 47)), [false; 3]);
        assert_eq!(clipped(Rect::new(72, 0, 48, 100)), [false; 3]);
        // A caret.
        assert_eq!(clipped(Rect::new(70, 38, 1, 16)), [false; 3]);
    }
}
