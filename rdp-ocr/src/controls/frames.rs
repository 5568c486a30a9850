//! Fitting a box that the network has guessed to the edges that are drawn there.
//!
//! That makes it exact, completes a long field of which only a part was marked, and drops a guess with no frame.

use std::ops::Range;

use crate::edges::{is_level, is_upright_along, level_share, upright_share};
use crate::{Picture, Rect};

/// The network's guess is off by at most so many pixels.
const LEEWAY: u32 = 7;
/// An edge holds in this share of its pixels.
const HOLDS: f32 = 0.9;
/// A border and its shadow take up to so many pixels.
const BORDER: u32 = 3;
/// The gap between two letters. A cell's own margin is wider.
const BETWEEN_LETTERS: u32 = 2;

pub(super) struct Fitted {
    pub area: Rect,
    /// Whether it has an edge above too. Some fields are only underlined.
    pub has_top: bool,
}

/// `core` is what was marked. `None` if no edge runs under it.
pub(super) fn fitted(picture: &Picture<'_>, guess: Rect, core: Rect) -> Option<Fitted> {
    let whole = picture.area();
    // The ends of a core can reach into rounded corners.
    let inset = (core.width / 4).min(8);
    let columns = core.x + inset..(core.right() - inset).min(whole.width);
    let middle = core.y + core.height / 2;
    let nearest_edge = |y: u32, allowed: Range<u32>| {
        let near = (y.saturating_sub(LEEWAY)..=y + LEEWAY).filter(|y| allowed.contains(y));
        near.filter(|y| level_share(picture, *y, columns.clone()) >= HOLDS).min_by_key(|other| other.abs_diff(y))
    };
    let bottom = nearest_edge(guess.bottom(), middle + 4..whole.height + 1)?;
    let top = nearest_edge(guess.y, 0..middle.saturating_sub(3));
    let rows = top.unwrap_or(guess.y)..bottom;
    let sides = Sides { picture, rows: rows.clone(), has_top: top.is_some() };
    let left = sides.end((0..=core.x + inset).rev(), guess.x, |x| x.checked_sub(1));
    let right = sides.end(columns.end..=whole.width, guess.right(), |x| (x < whole.width).then_some(x));
    // The room between two separators has no sides.
    let middle_rows = middle.saturating_sub(2)..(middle + 2).min(whole.height);
    let has_side = |x: u32| {
        (x.saturating_sub(LEEWAY)..=x + LEEWAY).any(|x| upright_share(picture, x, middle_rows.clone()) >= HOLDS)
    };
    let is_framed = top.is_none() || (has_side(left) && has_side(right));
    is_framed.then(|| Fitted { area: Rect::spanning(left..right.max(left + 1), rows), has_top: top.is_some() })
}

/// The outline of a check box that is about where it was guessed, if there is one. An icon seldom has four such sides.
pub(super) fn square_near(picture: &Picture<'_>, guess: Rect) -> Option<Rect> {
    let whole = picture.area();
    let (x, y) = (guess.x + guess.width / 2, guess.y + guess.height / 2);
    let reach = guess.width.max(guess.height) / 2 + 4;
    let middle = Rect::new(x, y, 1, 1).grown((reach / 5).max(2)).clipped_to(whole);
    // A tick can stick out of its box, and hide a piece of one side.
    let is_upright = |x: &u32| upright_share(picture, *x, middle.rows()) >= 0.8;
    let is_level = |y: &u32| level_share(picture, *y, middle.columns()) >= 0.8;
    let inner = (reach / 4).max(3);
    let outer =
        |middle: u32| (middle.saturating_sub(reach)..middle.saturating_sub(inner), middle + inner..=middle + reach);
    let ((mut lefts, mut rights), (mut tops, mut bottoms)) = (outer(x), outer(y));
    let has_sides = lefts.any(|x| is_upright(&x)) && rights.any(|x| is_upright(&x));
    (has_sides && tops.any(|y| is_level(&y)) && bottoms.any(|y| is_level(&y))).then_some(guess)
}

/// The columns at which an edge runs down through all of an area.
pub fn upright_edges(picture: &Picture<'_>, area: Rect) -> Vec<u32> {
    let area = area.clipped_to(picture.area());
    area.columns().filter(|x| is_upright_along(picture, *x, area.rows())).collect()
}

/// Whether the borders of two panes run down through an area. They are further apart than the two sides of a rule.
pub fn has_pane_border(picture: &Picture<'_>, area: Rect) -> bool {
    let edges = upright_edges(picture, area);
    edges.iter().any(|left| edges.iter().any(|right| (left + 4..left + 24).contains(right)))
}

/// Whether a text runs into something of another colour, such as a scroll bar. A grid's line is not that.
pub fn runs_into_an_edge(picture: &Picture<'_>, text: Rect) -> bool {
    let end = Rect { x: text.right(), width: BETWEEN_LETTERS + 1, ..text };
    let above = text.y.saturating_sub(1);
    let Some(edge) = upright_edges(picture, end.grown_by(0, text.height)).first().copied() else { return false };
    let beyond = (edge + 3).min(picture.area().width - 1);
    picture.colour(edge.saturating_sub(1), above) != picture.colour(beyond, above)
}

struct Sides<'a> {
    picture: &'a Picture<'a>,
    rows: Range<u32>,
    has_top: bool,
}

impl Sides<'_> {
    /// Whether the side of a window that lies over the box runs here. That goes on far above and below.
    fn is_a_cover(&self, x: u32) -> bool {
        let reach = 2 * self.rows.len() as u32;
        let rows = self.rows.start.saturating_sub(reach)..(self.rows.end + reach / 2).min(self.picture.area().height);
        is_upright_along(self.picture, x, rows)
    }

    /// Walks outwards to the box's side. `beyond` gives the column that lies past a border between columns.
    fn end(&self, borders: impl Iterator<Item = u32>, guess: u32, beyond: impl Fn(u32) -> Option<u32>) -> u32 {
        let height = self.rows.len() as u32;
        let inner = self.rows.start + BORDER.min(height / 4)..self.rows.end - BORDER.min(height / 4);
        let mut borders = borders.peekable();
        let start = borders.peek().copied().unwrap_or(guess);
        let is_past_guess = |x: u32| x.abs_diff(start) + LEEWAY >= guess.abs_diff(start);
        let mut missing = 0;
        let mut last_upright = None;
        for x in borders {
            let Some(column) = beyond(x) else { return x };
            // Before the guess, such an edge is a caret, a selection or the button of a drop-down list.
            let is_upright = upright_share(self.picture, x, inner.clone()) >= HOLDS;
            if (is_past_guess(x) && is_upright) || self.is_a_cover(x) {
                return x;
            }
            if is_upright {
                last_upright = Some(x);
            }
            let has_edge = |y: u32| (y.saturating_sub(1)..=y + 1).any(|y| is_level(self.picture, column, y));
            let goes_on = has_edge(self.rows.end) && (!self.has_top || has_edge(self.rows.start));
            missing = if goes_on { 0 } else { missing + 1 };
            // But if the frame ends with that edge, the guess went too far.
            if let Some(side) =
                last_upright.filter(|side| self.has_top && missing >= LEEWAY && x.abs_diff(*side) <= missing)
            {
                return side;
            }
            // A rounded corner is not wider than half the height.
            if is_past_guess(x) && missing > (height / 2).min(LEEWAY) {
                return if x.abs_diff(guess) <= 2 * LEEWAY { guess } else { x };
            }
        }
        guess
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_of_a_field_grows_to_its_frame_and_bare_background_gives_none() {
        let field = Rect::new(20, 20, 200, 24);
        let shade = |x, y| if field.overlaps(Rect::new(x, y, 1, 1)) { 255 } else { 240 };
        let image = image::RgbaImage::from_fn(300, 120, |x, y| [shade(x, y); 4].into());
        let fit = |guess: Rect| {
            let core = Rect::new(guess.x + 5, guess.y + 7, guess.width - 10, 12);
            fitted(&Picture::new(&image, 300, 120).unwrap(), guess, core).map(|fitted| fitted.area)
        };
        assert_eq!(fit(Rect::new(60, 18, 80, 28)), Some(field));
        assert_eq!(fit(Rect::new(17, 22, 207, 24)), Some(field));
        assert_eq!(fit(Rect::new(20, 20, 212, 24)), Some(field));
        assert_eq!(fit(Rect::new(60, 70, 80, 26)), None);
    }
}
