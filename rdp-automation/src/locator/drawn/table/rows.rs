//! The rows of a drawn table, as they are gathered from page after page.

use std::ops::Range;

use rdp_ocr::controls::{Control, Kind};
use rdp_ocr::{Line, Paper, Picture};

use crate::Rect;

/// So many rows without a text end a table that has no pane of its own.
const MOST_EMPTY_ROWS: u32 = 3;
/// A character with a rival may well be that, below this confidence.
const SURE: f32 = 0.8;

/// The texts on one level.
pub(super) struct Row {
    /// Its middle: in the picture at first, and then counted through all pages.
    pub y: u32,
    pub texts: Vec<Line>,
    /// The columns of pixels at which it has something else.
    pub unread: Vec<u32>,
    /// Whether it looks like a row of a list, and not like whatever follows one.
    pub is_sure: bool,
    pub is_selected: bool,
}

impl Row {
    /// Whether most of its texts begin, end or are centred where others are.
    pub fn is_aligned_with(&self, others: &[Rect]) -> bool {
        let places = |area: Rect| [area.x, area.right(), area.x + area.width / 2];
        let is_aligned = |text: &&Line| {
            others
                .iter()
                .any(|other| places(*other).iter().zip(places(text.area)).any(|(other, own)| other.abs_diff(own) <= 2))
        };
        2 * self.texts.iter().filter(is_aligned).count() > self.texts.len()
    }
}

#[derive(Default)]
pub(super) struct Rows {
    pub all: Vec<Row>,
    /// How far the pane has scrolled.
    pub offset: u32,
}

impl Rows {
    pub fn has(&self, row: &Row) -> bool {
        self.all.last().is_some_and(|last| row.y + self.offset <= last.y + last.texts[0].area.height / 2)
    }

    /// The usual distance from one row to the next, among the first.
    pub fn pitch(&self) -> Option<f32> {
        let mut steps = self.all.array_windows().take(40).map(|[upper, lower]| lower.y - upper.y).collect::<Vec<_>>();
        steps.sort_unstable();
        steps.get(steps.len().saturating_sub(1) / 2).map(|step| *step as f32)
    }

    /// Whether so many empty rows lie over a row of the page's pixels that a table without a pane of its own has ended.
    pub fn is_empty_above(&self, y: u32) -> bool {
        let Some((last, pitch)) = self.all.last().zip(self.pitch()) else { return false };
        (y + self.offset).saturating_sub(last.y) as f32 > (MOST_EMPTY_ROWS as f32 + 2.0) * pitch
    }

    /// Adds the rows that are new. True if the table has ended among them, which only one that `may_end` does.
    pub fn take(&mut self, page: Vec<Row>, may_end: bool) -> bool {
        for mut row in page {
            if self.has(&row) {
                continue;
            }
            row.y += self.offset;
            if let Some(last) = self.all.last().filter(|_| may_end) {
                let step = (row.y - last.y) as f32;
                let pitch = self.pitch().unwrap_or(2.5 * row.texts[0].area.height as f32);
                let is_in_step = (step - pitch).abs() <= 0.25 * pitch && row.texts.len() > 1;
                let is_near = step <= (MOST_EMPTY_ROWS as f32 + 1.25) * pitch;
                if !(is_in_step || row.is_sure && is_near) {
                    return true;
                }
            }
            self.all.push(row);
        }
        false
    }
}

/// Whether the row that would follow the last of a picture's rows would reach `hidden_from`, or shows only its top.
pub(super) fn may_go_on_unseen(picture: &Picture<'_>, rows: &[Row], hidden_from: u32) -> bool {
    let [.., upper, last] = rows else { return false };
    let pitch = last.y - upper.y;
    let next_places = last.texts.iter().map(|text| Rect { y: text.area.y + pitch, ..text.area }).collect::<Vec<_>>();
    // What stands at another distance, or in other columns, is no row of this table.
    let is_regular = rows.len() < 3 || (upper.y - rows[rows.len() - 3].y).abs_diff(pitch) <= pitch / 4;
    if !is_regular || !last.is_aligned_with(&upper.texts.iter().map(|text| text.area).collect::<Vec<_>>()) {
        return false;
    }
    // Some of the next row's cells may be empty.
    let peeping = next_places.iter().filter(|place| shows_tops_of_letters(picture, **place)).count();
    next_places.iter().any(|place| place.bottom() > hidden_from) || (peeping > 1 && 2 * peeping > next_places.len())
}

/// Whether no empty row fits between the last of a picture's rows and a row of pixels.
pub(super) fn has_no_room_above(y: u32, rows: &[Row]) -> bool {
    let [.., upper, last] = rows else { return true };
    last.y + 2 * (last.y - upper.y) > y
}

/// A rule or a scroll bar has no gaps along its length.
fn shows_tops_of_letters(picture: &Picture<'_>, place: Rect) -> bool {
    let Some(paper) = Paper::of(picture, place).filter(|paper| paper.has_ink()) else { return false };
    let has_strokes = |y: u32| {
        let inked = place.columns().map(|x| paper.ink_share(picture, Rect::new(x, y, 1, 1)) > 0.0).collect::<Vec<_>>();
        inked.split(|is_ink| !is_ink).filter(|stroke| !stroke.is_empty()).count() >= 2
    };
    place.rows().take(place.height as usize / 2).any(has_strokes)
}

pub(super) fn is_doubtful(text: &Line) -> bool {
    let has_a_doubt = text.glyphs.iter().any(|glyph| glyph.confidence < if glyph.rival.is_some() { SURE } else { 0.5 });
    has_a_doubt || text.is_clipped() || text.text().ends_with("...")
}

/// As in the tree, a check box that has a cell to itself is `true` or `false`.
pub(super) fn as_cell_text(control: &Control) -> Option<Line> {
    let has_a_text_after_it = control.label.as_ref().is_some_and(|label| label.area.x > control.area.x);
    let is_checked = control.states.is_checked.filter(|_| control.kind == Kind::CheckBox && !has_a_text_after_it)?;
    Some(Line::from_text(&is_checked.to_string(), control.area))
}

/// The middles of the places in a row at which something is drawn that was not read.
pub(super) fn unread_ink(picture: &Picture<'_>, texts: &[Line], columns: Range<u32>) -> Vec<u32> {
    let size = texts[0].area.height;
    let is_unread = |x: &u32| {
        let place = Rect::spanning(*x..x + size, texts[0].area.rows());
        let is_inked = |part: Rect| Paper::of(picture, part).is_some_and(|paper| paper.contrast >= 100);
        // A rule is too narrow to have ink in both halves.
        let half = Rect { width: size / 2, ..place };
        !texts.iter().any(|text| text.area.grown(size / 2).overlaps(place))
            && is_inked(half)
            && is_inked(Rect { x: x + size / 2 + 1, ..half })
    };
    (columns.start..columns.end.saturating_sub(size))
        .step_by(size.max(1) as usize)
        .filter(is_unread)
        .map(|x| x + size / 2)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three rows of two texts end at 52, and a fourth would be at 60 to 72.
    fn is_unfinished(height: u32, is_ink: impl Fn(u32, u32) -> bool) -> bool {
        let image = image::RgbaImage::from_fn(200, height, |x, y| [if is_ink(x, y) { 0 } else { 255 }; 4].into());
        let row = |top: u32| Row {
            y: top + 6,
            texts: [10, 100].map(|left| Line::from_text("Open", Rect::new(left, top, 40, 12))).into(),
            unread: Vec::new(),
            is_sure: true,
            is_selected: false,
        };
        may_go_on_unseen(&Picture::new(&image, 200, height).unwrap(), &[0, 20, 40].map(row), height)
    }

    #[test]
    fn a_table_goes_on_if_its_next_row_is_off_the_screen_or_peeps_out() {
        assert!(is_unfinished(58, |_, _| false));
        assert!(is_unfinished(100, |x, y| (60..63).contains(&y) && x % 5 == 0));
        assert!(!is_unfinished(100, |_, _| false));
        assert!(!is_unfinished(100, |_, y| y == 61));
    }
}
