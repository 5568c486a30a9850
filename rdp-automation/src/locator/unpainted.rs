//! Telling a window that its program has not painted yet.
//!
//! An X11 window manager draws a new window's title and border at once. Until the program paints the inside, that
//! still shows what is behind it, so a match there can belong to another window.

use std::time::Duration;

use tokio::time::Instant;

use super::Finder;
use super::finder::Look;
use crate::{Frame, Rect};

/// A busy program can take this long to paint a new window.
const PAINTING: Duration = Duration::from_secs(3);
/// A window's border lies within so many pixels of its box.
const BORDER: u32 = 8;

/// When the look's container can be taken for painted, if its title has only just been drawn.
pub(super) fn painted_by(finder: &Finder, look: &Look) -> Option<Instant> {
    let drawn_at = finder.context().backend.recent_changes(title_of(look)?).last()?.at;
    Some(drawn_at + PAINTING).filter(|moment| *moment > Instant::now())
}

/// Whether a match was there before its container's title, and the picture goes on through the container's sides.
pub(super) fn may_be_behind(finder: &Finder, look: &Look, place: Rect) -> bool {
    let backend = &finder.context().backend;
    let (Some(title), Some(window)) = (title_of(look), look.scope.container.as_ref().and_then(|found| found.bounds))
    else {
        return false;
    };
    let last_change = |area: Rect| backend.recent_changes(area).last().map(|change| change.seq);
    let rows = title.bottom() + BORDER..window.bottom().saturating_sub(BORDER);
    last_change(place) < last_change(title) && is_see_through(look.frame(), window, rows)
}

fn title_of(look: &Look) -> Option<Rect> {
    Some(look.scope.container.as_ref()?.text.as_ref()?.bounds())
}

/// Whether most rows have the same colour on both sides of the window's left and right border.
fn is_see_through(frame: &Frame, window: Rect, rows: std::ops::Range<u32>) -> bool {
    let pixel = |x: u32, y: u32| frame.rows(Rect::new(x, y, 1, 1)).next();
    let sides = [window.x, window.right()].into_iter().filter(|x| *x >= BORDER && x + BORDER < frame.width());
    let pairs = sides.flat_map(|x| rows.clone().map(move |y| (x, y)));
    let alike = pairs.map(|(x, y)| pixel(x - BORDER, y) == pixel(x + BORDER, y)).collect::<Vec<_>>();
    2 * alike.iter().filter(|is_alike| **is_alike).count() > alike.len()
}
