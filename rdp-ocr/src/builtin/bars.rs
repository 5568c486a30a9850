//! Dropping the thumb of a scroll bar that was read as the last letter of a line.

use crate::paper::Paper;
use crate::{Line, Picture};

/// What a piece of an upright bar can be read as.
const BAR_LIKE: &str = r#"lI1|riJ!"',."#;

pub(super) fn without_bar_at_end(picture: &Picture<'_>, line: Line) -> Line {
    let [.., _, last] = line.glyphs[..] else { return line };
    let Some(paper) = Paper::of(picture, line.area).filter(|_| BAR_LIKE.contains(last.character)) else { return line };
    let whole = picture.area();
    let rows = line.area.grown_by(0, 2 * line.area.height).clipped_to(whole).rows();
    let is_ink = |x: u32, y: u32| picture.brightness(x, y).abs_diff(paper.brightness) >= paper.contrast / 4;
    // No letter is half as high again as its line.
    let is_bar = |x: u32| {
        let runs = rows.clone().collect::<Vec<_>>();
        let reaches_into_line = |run: &&[u32]| run.iter().any(|y| line.area.rows().contains(y));
        runs.split(|y| !is_ink(x, *y))
            .filter(reaches_into_line)
            .any(|run| 2 * run.len() > 3 * line.area.height as usize)
    };
    let columns = last.left..last.right.min(whole.width);
    let Some(bar) = columns.clone().find(|x| is_bar(*x)) else { return line };
    // A letter of its own would have ink between the one before and the bar.
    let has_a_stem = |x: u32| line.area.rows().filter(|y| is_ink(x, *y)).count() > 2;
    let is_clear_before = bar >= last.left + 2 && !(last.left + 1..bar - 1).any(has_a_stem);
    if is_clear_before { line.part(0..line.glyphs.len() - 1).unwrap_or(line) } else { line }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rect;

    fn text_with(ink: &[Rect]) -> String {
        let shade = |x, y| if ink.iter().any(|area| area.overlaps(Rect::new(x, y, 1, 1))) { 0 } else { 255 };
        let image = image::RgbaImage::from_fn(100, 80, |x, y| [shade(x, y); 4].into());
        without_bar_at_end(&Picture::new(&image, 100, 80).unwrap(), Line::from_text("Paul", Rect::new(10, 30, 40, 12)))
            .text()
    }

    #[test]
    fn only_a_bar_with_no_letter_before_it_is_dropped() {
        let letter = Rect::new(42, 30, 1, 10);
        let bar = Rect::new(47, 20, 3, 40);
        assert_eq!([text_with(&[bar]), text_with(&[letter]), text_with(&[letter, bar])], ["Pau", "Paul", "Paul"]);
    }
}
