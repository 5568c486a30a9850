//! Following the edges of a window, from its title.

use super::{Control, Kind, Value};
use crate::edges::{is_upright, is_upright_along, level_share, upright_share};
use crate::paper::Paper;
use crate::{Picture, Rect};

/// An edge holds in this share of its pixels.
const HOLDS: f32 = 0.85;
/// A side of a window runs at least this many heights of its title down from that, and nothing in a title bar does.
const SHORTEST_SIDE: u32 = 4;
/// A side may be missing for so many rows, as where a line of its own colour meets it.
const LONGEST_BREAK: u32 = 4;
/// A rounded corner takes up to so many pixels.
const CORNER: u32 = 12;

/// Makes a window of each text that is a title. The network takes some titles for other texts, and the reverse.
pub(super) fn find_among(picture: &Picture<'_>, controls: &mut [Control]) {
    let texts = controls.iter().filter_map(|control| control.label.as_ref()).filter(|label| label.glyphs.len() > 2);
    let texts = texts.map(|label| label.area).collect::<Vec<_>>();
    for control in controls.iter_mut() {
        let is_marked = control.kind == Kind::Window;
        // A title bar can pass for any kind of box.
        let own_text = match (&control.value, control.kind) {
            (Value::Text(text), _) => Some(text.clone()),
            (_, Kind::Field | Kind::DropDown) => None,
            _ => control.label.clone(),
        };
        let Some(title) = own_text.as_ref().map(|text| text.area) else { continue };
        let is_plausible = |window: &Rect| {
            let bar = Rect::spanning(window.columns(), title.rows());
            let is_alone = !texts.iter().any(|text| *text != title && text.overlaps(bar));
            let is_large = window.height >= 5 * title.height && window.width >= 10 * title.height;
            let under_it = title.bottom()..(title.bottom() + 2 * title.height).min(window.bottom());
            let has_a_bar = || under_it.into_iter().any(|y| level_share(picture, y, window.columns()) >= HOLDS);
            let has_close_button = || has_close_button(picture, title, *window);
            is_large
                && if is_marked {
                    has_close_button() || (is_alone && has_a_bar())
                } else {
                    is_alone && has_close_button()
                }
        };
        match around_title(picture, title).filter(is_plausible) {
            Some(area) => *control = Control { label: own_text, ..Control::new(Kind::Window, area) },
            None if is_marked => control.kind = Kind::Text,
            None => {}
        }
    }
    // A docked pane has a title and a cross too, but shares sides with its window.
    let windows =
        controls.iter().filter(|control| control.kind == Kind::Window).map(|window| window.area).collect::<Vec<_>>();
    for pane in controls.iter_mut().filter(|control| control.kind == Kind::Window) {
        let own = pane.area;
        let is_docked_in = |outer: &Rect| {
            let sides = [(own.x, outer.x), (own.right(), outer.right()), (own.bottom(), outer.bottom())];
            let shared = sides.iter().filter(|(own, outer)| own.abs_diff(*outer) <= CORNER).count();
            own.y > outer.y && own.clipped_to(*outer) == own && shared >= 2
        };
        if let Some(title) = pane.label.as_ref().filter(|_| windows.iter().any(is_docked_in)) {
            (pane.kind, pane.area) = (Kind::Text, title.area);
        }
    }
}

/// The window that has this title, if the edges of one are around it.
fn around_title(picture: &Picture<'_>, title: Rect) -> Option<Rect> {
    let whole = picture.area();
    let middle = title.y + title.height / 2;
    let over_it = title.y.saturating_sub(2 * title.height + 4)..=title.y;
    over_it.clone().find(|y| level_share(picture, *y, title.clipped_to(whole).columns()) >= HOLDS)?;
    let rows = middle..(middle + SHORTEST_SIDE * title.height).min(whole.height);
    let is_side = |x: &u32| is_upright_along(picture, *x, rows.clone());
    let left = (0..=title.x).rev().find(is_side)?;
    let right = (title.right()..=whole.width).find(is_side)?;
    let columns = left + CORNER..right.checked_sub(CORNER).filter(|end| *end > left + CORNER)?;
    let is_across = |y: &u32| level_share(picture, *y, columns.clone()) >= HOLDS;
    let top = over_it.rev().find(is_across)?;

    // The screen's own side says nothing of where a window ends.
    let sides = [left, right].into_iter().filter(|x| (1..whole.width).contains(x)).collect::<Vec<_>>();
    let end = sides.iter().map(|x| end_of_side(picture, *x, middle)).max().unwrap_or(whole.height);
    let last_rows = rows.end.min(end)..=(end + CORNER).min(whole.height);
    let bottom = last_rows.rev().take(3 * CORNER as usize).find(is_across).unwrap_or(end);
    Some(Rect::from_edges(left, top, right, bottom))
}

/// Whether a title has a cross at the end of its bar, as nearly all windows and nothing else have.
fn has_close_button(picture: &Picture<'_>, title: Rect, window: Rect) -> bool {
    let size = title.height;
    let left = window.right().saturating_sub(5 * size).max(title.right());
    let corner = Rect::from_edges(left, window.y, window.right().max(left), title.bottom() + size / 3)
        .clipped_to(picture.area());
    let is_cross = |square: Rect| {
        let last = square.width - 1;
        let at = |x: u32, y: u32| i32::from(picture.brightness(square.x + x, square.y + y));
        let paper = at(last / 2, 0);
        let ink = at(last / 2, last / 2) - paper;
        let share = |x: u32, y: u32| (at(x, y) - paper) as f32 / ink as f32;
        ink.abs() >= 35
            && [(0, last / 2), (last, last / 2), (last / 2, last)].iter().all(|(x, y)| share(*x, *y) < 0.35)
            && (0..=last).all(|step| share(step, step) > 0.45 && share(last - step, step) > 0.45)
    };
    if Paper::of(picture, corner).is_none_or(|paper| paper.contrast < 35) {
        return false;
    }
    let squares = |side: u32| {
        let tops = corner.y..corner.bottom().saturating_sub(side);
        tops.flat_map(move |y| {
            (corner.x..corner.right().saturating_sub(side)).map(move |x| Rect::new(x, y, side, side))
        })
    };
    (6..=size.clamp(8, 16)).flat_map(squares).any(is_cross)
}

/// The row after the last of an upright edge. It can step aside by a pixel, from one side of a border to the other.
fn end_of_side(picture: &Picture<'_>, x: u32, from: u32) -> u32 {
    let mut end = from;
    for y in from..picture.area().height {
        if (x - 1..=x + 1).any(|x| (1..picture.area().width).contains(&x) && is_upright(picture, x, y)) {
            end = y + 1;
        } else if y > end + LONGEST_BREAK {
            break;
        }
    }
    end
}

/// Whether a window ends at a bar as wide as the screen, such as the task bar, which may hide the rest of it.
pub fn ends_at_a_bar(picture: &Picture<'_>, window: Rect) -> bool {
    let whole = picture.area();
    // A maximised window keeps clear of such bars.
    let beside = [0..window.x.saturating_sub(CORNER), (window.right() + CORNER).min(whole.width)..whole.width];
    let beside = beside.into_iter().filter(|columns| !columns.is_empty()).collect::<Vec<_>>();
    let is_its_top = |y: u32| beside.iter().all(|columns| level_share(picture, y, columns.clone()) >= HOLDS);
    let mut rows = window.bottom().saturating_sub(CORNER).max(1)..(window.bottom() + 2).min(whole.height);
    !beside.is_empty() && rows.any(is_its_top)
}

/// Whether one window lies over another, which it does if its edges show inside the other.
pub fn covers(picture: &Picture<'_>, upper: Rect, lower: Rect) -> bool {
    let Some(shared) = upper.intersection(lower).filter(|_| upper != lower) else { return false };
    let is_inside = |at: u32, range: std::ops::Range<u32>| at > range.start + 2 && at + 2 < range.end;
    let sides = [upper.x, upper.right()].into_iter().filter(|x| is_inside(*x, lower.columns()));
    let ends = [upper.y, upper.bottom()].into_iter().filter(|y| is_inside(*y, lower.rows()));
    let mut shares = sides.map(|x| upright_share(picture, x, shared.rows())).collect::<Vec<_>>();
    shares.extend(ends.map(|y| level_share(picture, y, shared.columns())));
    !shares.is_empty() && shares.iter().sum::<f32>() >= 0.7 * shares.len() as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialog_and_the_window_behind_it_are_told_apart() {
        let behind = Rect::new(10, 10, 300, 200);
        let dialog = Rect::new(120, 90, 250, 150);
        let shade = |x, y| {
            let pixel = Rect::new(x, y, 1, 1);
            if dialog.overlaps(pixel) {
                240
            } else if behind.overlaps(pixel) {
                255
            } else {
                90
            }
        };
        let image = image::RgbaImage::from_fn(400, 300, |x, y| [shade(x, y); 4].into());
        let picture = Picture::new(&image, 400, 300).unwrap();
        assert_eq!(around_title(&picture, Rect::new(200, 96, 60, 12)), Some(dialog));
        assert_eq!(around_title(&picture, Rect::new(30, 16, 60, 12)), Some(behind));
        assert_eq!(around_title(&picture, Rect::new(30, 100, 60, 12)), None);
        assert!(covers(&picture, dialog, behind) && !covers(&picture, behind, dialog));
    }

    #[test]
    fn a_window_that_goes_on_under_the_task_bar_is_told_from_one_that_ends_over_it() {
        let is_cut = |window: Rect| {
            let shade = |x, y| match window.overlaps(Rect::new(x, y, 1, 1)) {
                _ if y >= 260 => 30,
                true => 255,
                false => 90,
            };
            let image = image::RgbaImage::from_fn(400, 300, |x, y| [shade(x, y); 4].into());
            let picture = Picture::new(&image, 400, 300).unwrap();
            ends_at_a_bar(&picture, around_title(&picture, Rect::new(100, 16, 60, 12)).unwrap())
        };
        assert!(is_cut(Rect::new(40, 10, 300, 280)));
        assert!(!is_cut(Rect::new(40, 10, 300, 220)));
        assert!(!is_cut(Rect::new(0, 10, 400, 250)));
    }
}
