//! Seeing typed text land, without reading it: which changes are more than a blinking cursor.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::input::gesture::Gesture;
use crate::{Connection, Deadline, ErrorCode, Frame, Rect, Result};

/// Lossy codecs refine a picture by less than this in any colour.
const MIN_CHANGE: u8 = 40;
/// A block cursor stands out from its background by at least this.
const MIN_CURSOR_CONTRAST: u8 = 96;
/// Changes this close together are one, such as a letter and the caret that it pushed aside.
const NEAR: u32 = 6;
const BLOCK_WIDTHS: RangeInclusive<u32> = 5..=32;
const MAX_UNDERSCORE_HEIGHT: usize = 3;
/// A terminal is not looked for in a change larger than this, which typing a character does not cause.
const MAX_CURSOR_SEARCH_PIXELS: u32 = 200_000;

/// The changes between two frames of the same size.
pub(super) struct Change<'a> {
    pub before: &'a Frame,
    /// Its damage says where to look.
    pub after: &'a Frame,
}

fn pixel(frame: &Frame, x: u32, y: u32) -> [u8; 4] {
    frame.pixels().as_chunks().0[(y * frame.width() + x) as usize]
}

fn distance(a: [u8; 4], b: [u8; 4]) -> u8 {
    (0..3).map(|colour| a[colour].abs_diff(b[colour])).max().unwrap_or(0)
}

impl Change<'_> {
    /// Boxes around what differs, other than a cursor that has blinked.
    pub fn ink(&self) -> Vec<Rect> {
        if self.before.bounds() != self.after.bounds() {
            return vec![self.after.bounds()];
        }
        let mut boxes = Vec::<Rect>::new();
        for mut next in self.after.damage().iter().filter_map(|region| self.box_around_differences(*region)) {
            while let Some(index) = boxes.iter().position(|other| other.grown(NEAR).intersection(next).is_some()) {
                next = next.union(boxes.swap_remove(index));
            }
            boxes.push(next);
        }
        boxes.retain(|place| !self.is_blink(*place));
        boxes
    }

    pub fn differs_at(&self, x: u32, y: u32) -> bool {
        distance(pixel(self.before, x, y), pixel(self.after, x, y)) >= MIN_CHANGE
    }

    fn box_around_differences(&self, region: Rect) -> Option<Rect> {
        let row = |y: u32| {
            let left = (region.x..region.right()).find(|x| self.differs_at(*x, y))?;
            let right = (left..region.right()).rfind(|x| self.differs_at(*x, y))?;
            Some(Rect::from_edges(left, y, right + 1, y + 1))
        };
        (region.y..region.bottom()).filter_map(row).reduce(Rect::union)
    }

    /// A caret is a thin upright line. A block cursor changes nearly every pixel of its cell.
    fn is_blink(&self, place: Rect) -> bool {
        let is_line = place.height >= 8 && place.width <= (place.height / 8).max(2);
        let is_block = || {
            let changed = (place.y..place.bottom())
                .map(|y| (place.x..place.right()).filter(|x| self.differs_at(*x, y)).count() as u32)
                .sum::<u32>();
            changed * 10 >= place.width * place.height * 9
        };
        is_line || (is_cell_shaped(place) && is_block() && !self.has_replaced_a_block(place))
    }

    /// Whether a character stands where a block cursor stood. In a terminal's last column the cursor has nowhere to
    /// move, so it just goes, as it does when it blinks.
    fn has_replaced_a_block(&self, place: Rect) -> bool {
        if !is_cell_shaped(place) || !is_plain(self.before, place) || !stands_out(self.before, place) {
            return false;
        }
        let colour = pixel(self.before, place.x, place.y);
        if distance(pixel(self.after, place.x, place.y), colour) < MIN_CURSOR_CONTRAST {
            return false;
        }

        // An underscore in the cursor's colour leaves the block's last rows as they were.
        let is_filled =
            |x: u32, y: u32| x < self.before.width() && distance(pixel(self.before, x, y), colour) < MIN_CHANGE;
        let is_row_of_block =
            |y: &u32| (place.x..place.right()).all(|x| is_filled(x, *y)) && !is_filled(place.right(), *y);
        let rows_left = (place.bottom()..self.before.height()).take_while(is_row_of_block).count();
        (1..=MAX_UNDERSCORE_HEIGHT).contains(&rows_left) || !is_plain(self.after, place)
    }

    /// Whether a block cursor has moved on. Terminals have one, and other programs have a line.
    pub fn has_moved_a_block_cursor(&self) -> bool {
        let is_small = |place: &Rect| place.width * place.height <= MAX_CURSOR_SEARCH_PIXELS;
        let has_new_block = |place: Rect| {
            (place.y..place.bottom()).any(|y| (place.x..place.right()).any(|x| self.is_corner_of_block(x, y, place)))
        };
        let shows_move = |place: Rect| has_new_block(place) || self.has_replaced_a_block(place);
        self.before.bounds() == self.after.bounds() && self.ink().into_iter().filter(is_small).any(shows_move)
    }

    /// Whether a newly filled cell has its top left corner here, with other ink on its left.
    fn is_corner_of_block(&self, left: u32, top: u32, within: Rect) -> bool {
        let colour = pixel(self.after, left, top);
        let is_filled = |x: u32, y: u32| {
            distance(pixel(self.after, x, y), colour) < MIN_CHANGE
                && distance(pixel(self.before, x, y), colour) >= MIN_CURSOR_CONTRAST
        };
        if !is_filled(left, top) || (top > within.y && is_filled(left, top - 1)) {
            return false;
        }
        let width = (left..within.right()).take_while(|x| is_filled(*x, top)).count() as u32;
        let is_full_row = |y: &u32| (left..left + width).all(|x| is_filled(x, *y));
        let height = (top..within.bottom()).take_while(is_full_row).count() as u32;
        let starts_here = left == within.x || !is_filled(left - 1, top);
        starts_here && is_cell_shaped(Rect::new(left, top, width, height)) && left >= within.x + width / 2
    }
}

/// Whether a place has only one colour.
fn is_plain(frame: &Frame, place: Rect) -> bool {
    let colour = pixel(frame, place.x, place.y);
    frame.rows(place).flat_map(|row| row.as_chunks().0).all(|other| distance(*other, colour) < MIN_CHANGE)
}

/// Whether a plain place differs from most of what is on its left and on its right. An empty field's background does not.
fn stands_out(frame: &Frame, place: Rect) -> bool {
    let colour = pixel(frame, place.x, place.y);
    let differs_in_column = |x: u32| {
        let differing = place.rows().filter(|y| distance(pixel(frame, x, *y), colour) >= MIN_CURSOR_CONTRAST);
        differing.count() as u32 * 2 > place.height
    };
    let has_left_edge = place.x == 0 || differs_in_column(place.x - 1);
    let has_right_edge = place.right() == frame.width() || differs_in_column(place.right());
    has_left_edge && has_right_edge
}

fn is_cell_shaped(place: Rect) -> bool {
    BLOCK_WIDTHS.contains(&place.width) && (place.width * 3 / 2..=place.width * 3).contains(&place.height)
}

impl Gesture {
    /// The newest frame. A failure says how far the gesture got.
    pub(super) async fn look(&self) -> Result<Frame> {
        let _watching = self.connection.watch(self.deadline).await.map_err(|error| self.interrupted(error))?;
        self.connection.frame().map_err(|error| self.interrupted(error))
    }
}

/// The newest frame, with what has changed since `before` as its damage.
pub(super) fn since(connection: &Connection, before: &Frame) -> Result<Frame> {
    connection.frame_since(before.seq(), Rect::new(0, 0, u32::MAX, u32::MAX))
}

/// Waits for ink that `before` lacks, and gives the frame that has it. `None` if the deadline comes first.
pub(super) async fn await_ink(connection: &Connection, before: &Frame, deadline: Deadline) -> Result<Option<Frame>> {
    await_ink_beside(connection, before, &[before.bounds()], deadline).await
}

/// The same for ink at the height of one of some places, which leaves out a toolbar that changes meanwhile.
pub(super) async fn await_ink_beside(
    connection: &Connection,
    before: &Frame,
    places: &[Rect],
    deadline: Deadline,
) -> Result<Option<Frame>> {
    let is_beside =
        |ink: &Rect| places.iter().any(|place| ink.y < place.bottom() + NEAR && place.y < ink.bottom() + NEAR);
    loop {
        let after = since(connection, before)?;
        if (Change { before, after: &after }).ink().iter().any(is_beside) {
            return Ok(Some(after));
        }
        if !await_change(connection, &after, deadline).await? {
            return Ok(None);
        }
    }
}

/// Waits until some of the places look as they did in `before`, and gives those. None do if the deadline comes first.
pub(super) async fn await_erased(
    connection: &Connection,
    before: &Frame,
    places: &[Rect],
    deadline: Deadline,
) -> Result<Vec<Rect>> {
    loop {
        let after = since(connection, before)?;
        let left = Change { before, after: &after }.ink();
        let is_erased = |place: &Rect| !left.iter().any(|ink| ink.overlaps(*place));
        let erased = places.iter().copied().filter(is_erased).collect::<Vec<_>>();
        if !erased.is_empty() || !await_change(connection, &after, deadline).await? {
            return Ok(erased);
        }
    }
}

/// Whether a newer frame has come by the deadline.
async fn await_change(connection: &Connection, last: &Frame, deadline: Deadline) -> Result<bool> {
    match connection.wait_for_change(Some(last.seq()), None, deadline).await {
        Err(error) if error.code() == ErrorCode::Timeout => Ok(false),
        outcome => outcome.map(|_| true),
    }
}

/// Waits until no ink has come for `quiet`, or the deadline, and gives the frame.
pub(super) async fn await_quiet(connection: &Connection, quiet: Duration, deadline: Deadline) -> Result<Frame> {
    let mut last = connection.frame_since(u64::MAX, Rect::default())?;
    while !deadline.has_passed()
        && let Some(next) = await_ink(connection, &last, deadline.within(quiet)).await?
    {
        last = next;
    }
    since(connection, &last)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screen::tests::Desktop;

    /// Paints the first shapes in white on black, and then the second. Gives whether there is ink, and a block cursor.
    fn judge(first: &[Rect], second: &[Rect]) -> (bool, bool) {
        let mut desktop = Desktop::new();
        let mut show = |shapes: &[Rect]| {
            let screen = desktop.framebuffer.bounds();
            desktop.fill(screen, 0);
            for shape in shapes {
                desktop.fill(*shape, 255);
            }
            desktop.framebuffer.frame_since(0, screen)
        };
        let before = show(first);
        let change = Change { before: &before, after: &show(second) };
        (!change.ink().is_empty(), change.has_moved_a_block_cursor())
    }

    const CARET: Rect = Rect::new(20, 10, 1, 16);
    const BLOCK: Rect = Rect::new(20, 10, 8, 17);
    const UNDERSCORE: Rect = Rect::new(20, 25, 7, 1);

    #[test]
    fn a_blinking_cursor_is_no_ink() {
        assert_eq!(judge(&[CARET], &[]), (false, false));
        assert_eq!(judge(&[], &[BLOCK]), (false, false));
    }

    #[test]
    fn a_character_is_ink_and_tells_a_terminal_by_its_cursor() {
        assert_eq!(judge(&[CARET], &[UNDERSCORE, Rect { x: 28, ..CARET }]), (true, false));
        assert_eq!(judge(&[], &[UNDERSCORE]), (true, false));
        assert_eq!(judge(&[BLOCK], &[UNDERSCORE, Rect { x: 28, ..BLOCK }]), (true, true));
        assert_eq!(judge(&[], &[UNDERSCORE, Rect { x: 28, ..BLOCK }]), (true, true));
    }

    #[test]
    fn a_character_in_the_last_column_is_no_blink() {
        assert_eq!(judge(&[BLOCK], &[UNDERSCORE]), (true, true));
        assert_eq!(judge(&[BLOCK], &[Rect::new(20, 26, 8, 1)]), (true, true));
        assert_eq!(judge(&[BLOCK], &[]), (false, false));
        let rule_below = Rect::new(0, 27, 60, 1);
        assert_eq!(judge(&[BLOCK, rule_below], &[rule_below]), (false, false));
    }

    #[test]
    fn a_letter_of_a_cells_shape_does_not_make_a_terminal() {
        let letter = [Rect::new(20, 10, 2, 14), Rect::new(20, 10, 7, 2), Rect::new(25, 10, 2, 8)];
        assert_eq!(judge(&[], &letter), (true, false));
        let border = Rect::new(19, 0, 1, 40);
        assert_eq!(judge(&[border], &[&letter[..], &[border]].concat()), (true, false));
    }

    #[test]
    fn a_selection_is_no_block_cursor() {
        assert_eq!(judge(&[CARET], &[UNDERSCORE, Rect::new(28, 10, 60, 17)]), (true, false));
    }
}
