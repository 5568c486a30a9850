//! The rows of a drawn table, as they are gathered from page after page.

use rdp_ocr::{Line, Paper, Picture};

use crate::Rect;

/// After more rows without a text, a table that has no pane of its own seems to have ended.
const MOST_EMPTY_ROWS: u32 = 3;
/// The same for lines of another kind, such as a group's title or the rest of a long cell.
const MOST_STRANGERS: usize = 6;
/// After such lines, so many texts in the table's columns show that it goes on.
const TEXTS_TO_GO_ON: usize = 3;
const RECENT_ROWS: usize = 20;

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
    pub repeats_the_headings: bool,
}

/// The columns of pixels by which a text can be aligned.
fn places(area: Rect) -> [u32; 3] {
    [area.x, area.right(), area.x + area.width / 2]
}

impl Row {
    fn height(&self) -> u32 {
        self.texts.iter().map(|text| text.area.height).max().unwrap_or(0)
    }

    /// Whether most of its texts begin, end or are centred where others are.
    pub fn is_aligned_with(&self, others: &[Rect]) -> bool {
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
    /// The lines after the last row. They belong to the table only if more rows follow.
    strangers: Vec<Row>,
}

impl Rows {
    fn last_line(&self) -> Option<&Row> {
        self.strangers.last().or(self.all.last())
    }

    pub fn has(&self, row: &Row) -> bool {
        // Something tall that was taken for a text must not hide the row beside it.
        self.last_line().is_some_and(|last| row.y + self.offset <= last.y + last.height().min(self.all[0].height()) / 2)
    }

    /// Whether something else has come after the last row.
    pub fn has_strangers(&self) -> bool {
        !self.strangers.is_empty()
    }

    /// The usual distance from one row to the next, among the first.
    pub fn pitch(&self) -> Option<f32> {
        let mut steps = self.all.array_windows().take(40).map(|[upper, lower]| lower.y - upper.y).collect::<Vec<_>>();
        steps.sort_unstable();
        steps.get(steps.len().saturating_sub(1) / 2).map(|step| *step as f32)
    }

    /// Whether so many empty rows lie over a row of the page's pixels that a sheet seems to have ended.
    pub fn is_empty_above(&self, y: u32) -> bool {
        let Some((last, pitch)) = self.last_line().zip(self.pitch()) else { return false };
        (y + self.offset).saturating_sub(last.y) as f32 > (MOST_EMPTY_ROWS as f32 + 2.0) * pitch
    }

    pub fn has_many_strangers(&self) -> bool {
        self.strangers.len() > MOST_STRANGERS
    }

    /// Adds the rows that are new. True if another table begins among them, which needs a pane that `is_shared`.
    pub fn take(&mut self, page: Vec<Row>, is_shared: bool) -> bool {
        for mut row in page {
            if self.has(&row) {
                continue;
            }
            row.y += self.offset;
            if !is_shared || self.is_next(&row) {
                self.all.push(row);
            } else if self.begins_another_table(&row) {
                return true;
            } else {
                self.strangers.push(row);
                if self.ends_in_rows(&self.strangers) {
                    self.all.append(&mut self.strangers);
                }
            }
        }
        false
    }

    /// Whether more of the table's rows are among some later lines.
    pub fn goes_on_in(&self, lines: &[Row]) -> bool {
        let own = lines.iter().take_while(|line| !self.begins_another_table(line)).count();
        (1..=own).any(|count| self.ends_in_rows(&lines[..count]))
    }

    fn ends_in_rows(&self, lines: &[Row]) -> bool {
        let rows = lines.iter().rev().take_while(|line| self.fills_the_columns(line));
        rows.map(|row| row.texts.len()).sum::<usize>() >= TEXTS_TO_GO_ON
    }

    /// Whether a row follows the last one as the others have.
    fn is_next(&self, row: &Row) -> bool {
        let Some(last) = self.all.last() else { return true };
        let steps = (row.y - last.y) as f32 / self.pitch().unwrap_or(2.5 * row.texts[0].area.height as f32);
        let is_in_step = (steps - 1.0).abs() <= 0.25 && (row.texts.len() > 1 || self.is_in_a_column(&row.texts[0]));
        let is_near = steps <= MOST_EMPTY_ROWS as f32 + 1.25;
        !self.has_strangers() && (is_in_step || (row.is_sure && is_near))
    }

    fn recent(&self) -> &[Row] {
        &self.all[self.all.len().saturating_sub(RECENT_ROWS)..]
    }

    /// Looks do not tell that, since the first row of a group often passes for headings.
    fn begins_another_table(&self, row: &Row) -> bool {
        let has_a_digit = |row: &Row| row.texts.iter().any(|text| text.text().contains(char::is_numeric));
        let mut full_rows = self.recent().iter().filter(|known| known.texts.len() >= row.texts.len());
        let is_full = row.texts.len() > 1 && self.recent().iter().all(|known| known.texts.len() <= row.texts.len());
        row.repeats_the_headings || (is_full && !has_a_digit(row) && full_rows.all(has_a_digit))
    }

    fn fills_the_columns(&self, row: &Row) -> bool {
        row.texts.len() > 1 && 2 * row.texts.iter().filter(|text| self.is_in_a_column(text)).count() > row.texts.len()
    }

    /// Whether a text is aligned with one in each of half the recent rows.
    fn is_in_a_column(&self, text: &Line) -> bool {
        (0..3).any(|side| {
            let is_in_line = |other: &Line| places(other.area)[side].abs_diff(places(text.area)[side]) <= 2;
            2 * self.recent().iter().filter(|known| known.texts.iter().any(is_in_line)).count() >= self.recent().len()
        })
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

#[cfg(test)]
mod tests {
    use super::*;

    fn row(top: u32, lefts: &[u32]) -> Row {
        Row {
            y: top + 6,
            texts: lefts.iter().map(|left| Line::from_text("4711", Rect::new(*left, top, 40, 12))).collect(),
            unread: Vec::new(),
            is_sure: false,
            is_selected: false,
            repeats_the_headings: false,
        }
    }

    const COLUMNS: [u32; 2] = [10, 100];

    /// The tops of the rows that are kept, where three regular ones come first and each line has a page of its own.
    fn kept(further: Vec<Row>) -> Vec<u32> {
        let mut rows = Rows::default();
        rows.take([0, 30, 60].map(|top| row(top, &COLUMNS)).into(), true);
        further.into_iter().any(|line| rows.take(vec![line], true));
        rows.all[3..].iter().map(|row| row.y - 6).collect()
    }

    #[test]
    fn a_table_goes_on_with_a_lone_cell_and_after_a_title_or_a_gap() {
        let group = vec![row(105, &[4]), row(135, &COLUMNS), row(165, &COLUMNS), row(195, &COLUMNS)];
        assert_eq!(kept(group), [105, 135, 165, 195]);
        assert_eq!(kept(vec![row(90, &[10])]), [90]);
        assert_eq!(kept(vec![row(240, &COLUMNS), row(270, &COLUMNS)]), [240, 270]);
    }

    #[test]
    fn a_table_ends_at_other_lines_and_at_new_headings() {
        let form = vec![row(105, &[10]), row(135, &[10, 70]), row(165, &[10, 70]), row(195, &[120, 170])];
        assert!(kept(form).is_empty());
        let words = COLUMNS.map(|left| Line::from_text("Name", Rect::new(left, 135, 40, 12))).into();
        for headings in
            [Row { repeats_the_headings: true, ..row(135, &COLUMNS) }, Row { texts: words, ..row(135, &[]) }]
        {
            let second_table = vec![row(105, &[4]), headings, row(165, &COLUMNS), row(195, &COLUMNS)];
            assert!(kept(second_table).is_empty());
        }
    }

    #[test]
    fn a_tall_stroke_hides_no_row_and_the_rest_of_a_row_is_no_new_one() {
        let lone = |x, height| Line::from_text("I", Rect::new(x, 68, 4, height));
        let mut rows = Rows::default();
        let grip = Row { y: 90, texts: vec![lone(206, 44)], ..row(0, &[]) };
        rows.take(vec![row(64, &COLUMNS), grip, row(94, &COLUMNS)], false);
        assert_eq!(rows.all.last().unwrap().y, 100);
        // The next page shows only the bottom of that row.
        assert!(rows.has(&Row { y: 104, texts: vec![lone(10, 4)], ..row(0, &[]) }));
    }

    /// Three rows of two texts end at 52, and a fourth would be at 60 to 72.
    fn is_unfinished(height: u32, is_ink: impl Fn(u32, u32) -> bool) -> bool {
        let image = image::RgbaImage::from_fn(200, height, |x, y| [if is_ink(x, y) { 0 } else { 255 }; 4].into());
        may_go_on_unseen(
            &Picture::new(&image, 200, height).unwrap(),
            &[0, 20, 40].map(|top| row(top, &COLUMNS)),
            height,
        )
    }

    #[test]
    fn a_table_goes_on_if_its_next_row_is_off_the_screen_or_peeps_out() {
        assert!(is_unfinished(58, |_, _| false));
        assert!(is_unfinished(100, |x, y| (60..63).contains(&y) && x % 5 == 0));
        assert!(!is_unfinished(100, |_, _| false));
        assert!(!is_unfinished(100, |_, y| y == 61));
    }
}
