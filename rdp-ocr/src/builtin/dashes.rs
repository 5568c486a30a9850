//! Taking a dash that stands apart into the core beside it.
//!
//! In a fixed-width font the sign of `- 540` is a whole cell away, and is so small that the finder can pass over it.
//! An amount must never lose its sign, so the pixels are searched for one. The recognizer decides what it is.

use std::ops::Range;

use super::runs::Core;
use crate::Picture;

/// In capital heights: how far from a core a dash may begin, and how long it may be.
const FARTHEST: f32 = 1.9;
const LONGEST: f32 = 1.4;
/// The least difference in brightness from the background that is ink.
const FAINTEST: u8 = 24;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Empty,
    /// It has a thin stroke at about half the height of the small letters, and nothing else.
    Dash,
    Other,
}

pub(super) fn widened(picture: &Picture<'_>, mut core: Core) -> Core {
    let capital = core.capital();
    let rows = core.row_above(capital).max(0) as u32..(core.row_above(0.0).max(0) as u32).min(picture.area().height);
    if rows.is_empty() {
        return core;
    }
    let column_at = |x: i32| match u32::try_from(x) {
        Ok(x) if x < picture.area().width => column(picture, x, rows.clone()),
        _ => Column::Empty,
    };
    let reach = ((FARTHEST + LONGEST) * capital) as usize;
    let leftwards = (1..).map(|step| column_at(core.left - step)).take(reach).collect::<Vec<_>>();
    let rightwards = (core.right..).map(column_at).take(reach).collect::<Vec<_>>();
    core.left -= end_of_dash(&leftwards, capital) as i32;
    core.right += end_of_dash(&rightwards, capital) as i32;
    core
}

/// How many of the columns, which lead away from a core, reach to the far end of a dash. 0 if there is none.
fn end_of_dash(columns: &[Column], capital: f32) -> usize {
    // A core may end a little inside its text.
    let is_own_text = |column: &&Column| **column == Column::Other;
    let mut start = columns.iter().take(capital as usize / 2).take_while(is_own_text).count();
    start += columns[start..].iter().take_while(|column| **column == Column::Empty).count();
    let length = columns[start..].iter().take_while(|column| **column == Column::Dash).count();
    let is_dash = start as f32 <= FARTHEST * capital && length >= 2 && length as f32 <= LONGEST * capital;
    if is_dash && columns.get(start + length) == Some(&Column::Empty) { start + length } else { 0 }
}

fn column(picture: &Picture<'_>, x: u32, rows: Range<u32>) -> Column {
    let background = picture.brightness(x, rows.start);
    let mut inked = rows.clone().filter(|y| picture.brightness(x, *y).abs_diff(background) >= FAINTEST);
    let Some(top) = inked.next() else { return Column::Empty };
    let bottom = inked.next_back().unwrap_or(top) + 1;
    let height = rows.len() as u32;
    let is_thin = bottom - top <= 1 + height / 4;
    if is_thin && top >= rows.start + height / 4 && bottom < rows.end { Column::Dash } else { Column::Other }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rect;

    fn columns_beside(ink: Rect) -> Range<i32> {
        let shade = |x, y| if ink.overlaps(Rect::new(x, y, 1, 1)) { 0 } else { 255 };
        let image = image::RgbaImage::from_fn(120, 30, |x, y| [shade(x, y); 4].into());
        let core = widened(&Picture::new(&image, 120, 30).unwrap(), Core::new(40..70, 20.0, 9.0, 1.0));
        core.left..core.right
    }

    #[test]
    fn a_dash_at_either_end_is_taken_in_and_a_rule_or_an_icon_is_not() {
        assert_eq!(columns_beside(Rect::new(25, 16, 4, 1)), 25..70);
        assert_eq!(columns_beside(Rect::new(81, 15, 5, 2)), 40..86);
        for other in
            [Rect::new(0, 16, 30, 1), Rect::new(24, 12, 7, 7), Rect::new(10, 16, 4, 1), Rect::new(25, 19, 4, 1)]
        {
            assert_eq!(columns_beside(other), 40..70, "{other:?}");
        }
    }
}
