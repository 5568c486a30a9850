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
