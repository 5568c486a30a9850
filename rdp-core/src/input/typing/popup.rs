//! Noticing that a window has opened, by its edges. Text draws no long straight lines.

use super::ink::Change;
use crate::Rect;

/// The smallest dialog is larger than this, and one line of text is lower.
const MIN_WIDTH: u32 = 120;
const MIN_HEIGHT: u32 = 60;
/// An edge does not show where it crosses a line of its own colour.
const MAX_GAP: u32 = 1;
/// Two edges stop this far short of a rounded corner.
const CORNER: u32 = 12;

impl Change<'_> {
    /// Where something with the outline of a window has appeared.
    pub fn popup(&self) -> Option<Rect> {
        if self.before.bounds() != self.after.bounds() {
            return None;
        }
        let is_large = |place: &Rect| place.width >= MIN_WIDTH && place.height >= MIN_HEIGHT;
        self.ink().into_iter().filter(is_large).find_map(|place| self.outline_in(place))
    }

    fn outline_in(&self, place: Rect) -> Option<Rect> {
        let edge_in_row = |y: u32| {
            let run = longest_run(place.columns().filter(|x| self.differs_at(*x, y)));
            Some(Rect::spanning(run, y..y + 1)).filter(|edge| edge.width >= MIN_WIDTH)
        };
        let edge_in_column = |x: u32| {
            let run = longest_run(place.rows().filter(|y| self.differs_at(x, *y)));
            Some(Rect::spanning(x..x + 1, run)).filter(|edge| edge.height >= MIN_HEIGHT)
        };
        let level_edges = place.rows().filter_map(edge_in_row).reduce(Rect::union)?;
        let upright_edges = place.columns().filter_map(edge_in_column).reduce(Rect::union)?;
        level_edges.grown(CORNER).overlaps(upright_edges).then(|| level_edges.union(upright_edges))
    }
}

/// The longest stretch that ascending positions cover.
fn longest_run(positions: impl Iterator<Item = u32>) -> std::ops::Range<u32> {
    let mut longest = 0..0;
    let mut run = 0..0;
    for position in positions {
        if run.is_empty() || position > run.end + MAX_GAP {
            run.start = position;
        }
        run.end = position + 1;
        if run.len() > longest.len() {
            longest = run.clone();
        }
    }
    longest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screen::tests::Desktop;

    fn popup_among(shapes: impl IntoIterator<Item = Rect>) -> Option<Rect> {
        let mut desktop = Desktop::of_size(400, 300);
        let before = desktop.framebuffer.frame();
        for shape in shapes {
            desktop.fill(shape, 255);
        }
        Change { before: &before, after: &desktop.framebuffer.frame_since(0, before.bounds()) }.popup()
    }

    #[test]
    fn a_window_is_known_by_its_colour_or_by_its_border() {
        let window = Rect::new(50, 40, 200, 100);
        assert_eq!(popup_among([window]), Some(window));
        let border = [
            Rect::new(54, 40, 192, 1),
            Rect::new(54, 139, 192, 1),
            Rect::new(50, 44, 1, 92),
            Rect::new(249, 44, 1, 92),
        ];
        assert_eq!(popup_among(border), Some(window));
    }

    #[test]
    fn a_paragraph_and_a_selected_line_are_no_windows() {
        let letters = (0..8).flat_map(|line| (0..30).map(move |at| Rect::new(20 + at * 8, 20 + line * 16, 7, 12)));
        assert_eq!(popup_among(letters), None);
        assert_eq!(popup_among([Rect::new(20, 20, 300, 24)]), None);
    }
}
