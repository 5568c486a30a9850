//! Parting a line at a border that shows mostly above and below it, where the recognizer does not look.
//!
//! A spreadsheet draws no rules through a coloured row, so two cells there can look like one line with a space. So can
//! a menu's entry and the text behind the menu, if their backgrounds are alike.

use crate::edges::is_upright;
use crate::{Glyph, Line, Picture};

/// The least step in brightness on both sides of a rule.
const FAINTEST_RULE: u8 = 10;
/// The side of a menu or a window goes on for so many heights of a text. A progress bar's or a selection's does not.
const SHORTEST_SIDE: u32 = 3;

pub(super) fn parted(picture: &Picture<'_>, line: Line) -> Vec<Line> {
    let is_a_border = |glyph: &Glyph| {
        let mut columns = glyph.left.max(1)..glyph.right.min(picture.area().width - 1);
        glyph.character == ' '
            && columns.any(|x| has_rule_above_and_below(picture, &line, x) || has_long_side(picture, &line, x))
    };
    let mut cells = Vec::new();
    let mut start = 0;
    for end in (0..line.glyphs.len()).filter(|at| is_a_border(&line.glyphs[*at])).chain([line.glyphs.len()]) {
        cells.extend(line.part(start..end));
        start = end;
    }
    cells
}

fn has_rule_above_and_below(picture: &Picture<'_>, line: &Line, x: u32) -> bool {
    // The stem of a letter is shorter than this, and a neighbouring row is not.
    let length = line.area.height + 3;
    let reach = 2 * length;
    let is_rule = |y: u32| {
        let [left, middle, right] = [x - 1, x, x + 1].map(|x| picture.brightness(x, y));
        left.abs_diff(right) <= 1 && middle.abs_diff(left) >= FAINTEST_RULE
    };
    let has_rule = |rows: std::ops::Range<u32>| {
        let mut run = 0;
        rows.into_iter().any(|y| {
            run = if is_rule(y) { run + 1 } else { 0 };
            run >= length
        })
    };
    let bottom = line.area.bottom();
    has_rule(line.area.y.saturating_sub(reach)..line.area.y)
        && has_rule(bottom..picture.area().height.min(bottom + reach))
}

fn has_long_side(picture: &Picture<'_>, line: &Line, x: u32) -> bool {
    let area = line.area;
    // A wallpaper has edges everywhere, but no plain colours beside them.
    let colours = |y: u32| [x - 1, x].map(|x| picture.colour(x, y));
    if !is_upright(picture, x, area.y) || area.rows().any(|y| colours(y) != colours(area.y)) {
        return false;
    }
    // A highlighted entry has a frame of its own, one pixel further in.
    let has_edge = |y: &u32| (x - 1..=x + 1).any(|x| is_upright(picture, x, *y));
    let above = (0..area.y).rev().take_while(has_edge).count();
    let below = (area.bottom()..picture.area().height).take_while(has_edge).count();
    above + below >= (SHORTEST_SIDE * area.height) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rect;

    fn texts(rules: &[Rect]) -> Vec<String> {
        let shade = |x, y| if rules.iter().any(|rule| rule.overlaps(Rect::new(x, y, 1, 1))) { 212 } else { 255 };
        let image = image::RgbaImage::from_fn(200, 80, |x, y| [shade(x, y); 4].into());
        let line = Line::from_text("2017 The Phone", Rect::new(0, 35, 112, 10));
        parted(&Picture::new(&image, 200, 80).unwrap(), line).iter().map(Line::text).collect()
    }

    #[test]
    fn a_rule_parts_a_line_only_if_it_goes_on_at_both_sides() {
        let above = Rect::new(36, 10, 1, 20);
        let below = Rect::new(36, 50, 1, 20);
        assert_eq!(texts(&[above, below]), ["2017", "The Phone"]);
        assert_eq!(texts(&[below]), ["2017 The Phone"]);
        assert_eq!(texts(&[Rect::new(36, 20, 1, 10), Rect::new(36, 50, 1, 10)]), ["2017 The Phone"]);
    }

    #[test]
    fn the_side_of_a_menu_parts_a_line_and_the_end_of_a_progress_bar_does_not() {
        assert_eq!(texts(&[Rect::new(36, 30, 100, 50)]), ["2017", "The Phone"]);
        assert_eq!(texts(&[Rect::new(0, 28, 36, 24)]), ["2017 The Phone"]);
    }
}
