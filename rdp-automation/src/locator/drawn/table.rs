//! Reading a drawn table from its first row to its last.

use std::ops::Range;
use std::time::Duration;

use rdp_ocr::controls::{Control, Kind, has_pane_border};
use rdp_ocr::{Columns, Heading, Line, Paper, Picture, Shift, layout};

use super::operator::{Operator, PATIENCE};
use super::pane::{Page, Paged, Pane};
use crate::locator::finder::Look;
use crate::locator::{ElementTable, Finder};
use crate::ocr::controls::{Windows, is_row};
use crate::ocr::picture;
use crate::{Deadline, Direction, Error, ErrorCode, Frame, Rect, Result};

const MAX_ROWS: usize = 100_000;
/// The wheel is turned this far at a time on the way to the top.
const JUMP: u32 = 100;
/// So many rows without a text end a table that has no pane of its own.
const MOST_EMPTY_ROWS: u32 = 3;
const FURTHEST_DRIFT: u32 = 40;
/// A character that may well be another.
const SURE: f32 = 0.8;

/// Why rows may be missing.
type Gap = Option<&'static str>;

/// The rows of the table that has this control among its headings, or that stands under it.
pub(in crate::locator) async fn read_table(finder: &Finder, heading: &Control, look: &Look, deadline: Deadline) -> Result<ElementTable> {
    let mut operator = Operator::unaimed(finder).await?;
    let mut grid = Grid::of(&operator, heading, look.frame()).await?;
    let mut frame = grid.pane.enter(&mut operator).await?;
    let upwards = grid.pane.page(&mut operator, &frame, Direction::Up).await?;
    let scrolls = !matches!(upwards, Paged::Fixed);
    let is_at_top = match upwards {
        Paged::Fixed | Paged::AtEnd => true,
        Paged::Moved(page) if grid.drift_in(&operator, &page.frame).await?.is_none() => grid.follow(&mut operator, heading, page).await?,
        _ => grid.go_to_top(&mut operator, deadline).await?,
    };
    let mut gap = (!is_at_top).then_some("the top of the table was not reached");
    frame = grid.pane.enter(&mut operator).await?;

    let mut rows = Rows::default();
    while scrolls && gap.is_none() {
        let page = match grid.page(&mut operator, &frame).await? {
            Paged::Moved(page) => page,
            Paged::AtEnd | Paged::Fixed => break,
            Paged::Lost => {
                gap = Some("a page did not join on to the one before");
                break;
            }
        };
        let has_headings = grid.drift_in(&operator, &page.frame).await?.is_some();
        // A pane that has met its end hands the wheel on to the page around it.
        if *grid.keeps_headings.get_or_insert(has_headings) && !has_headings {
            break;
        }
        // A row is taken from the last page that shows its top, where no edge can cut it off.
        let top = grid.pane.view.as_ref().map_or(0, |view| view.start).max(grid.pane.area.y);
        if rows.take(grid.rows_in(&operator, &frame, Some(top + page.pixels)).await?, grid.ends_by_itself()) {
            return grid.table(rows, None);
        }
        if !page.is_certain {
            return grid.table(rows, Some("so many rows are equal that it cannot be told how far they have scrolled"));
        }
        rows.offset += page.pixels;
        frame = page.frame;
        gap = (deadline.has_passed() || rows.all.len() >= MAX_ROWS).then_some("the time or the limit of rows ran out");
    }

    let mut last = grid.rows_in(&operator, &frame, None).await?;
    last.retain(|row| !rows.has(row));
    // A line under the table, such as one that counts its rows, changes with it.
    let known = rows.all.iter().rev().take(50).flat_map(|row| &row.texts).map(|text| text.area).collect::<Vec<_>>();
    let is_a_stranger = |row: &mut Row| !known.is_empty() && !row.is_aligned_with(&known) && row.texts.len() != grid.headings.len();
    while last.pop_if(is_a_stranger).is_some() {}
    let is_cut_off = last.pop_if(|row| row.is_sure && row.texts.iter().all(Line::is_clipped)).is_some();
    let is_like_the_first = |row: &Row| row.texts.iter().map(Line::text).eq(last[0].texts.iter().map(Line::text));
    let may_scroll_unseen = (scrolls || grid.pane.has_scroll_bar) && last.len() > 2 && last.iter().all(is_like_the_first);
    let has_ended = rows.take(last, !scrolls || grid.ends_by_itself());
    let at_the_end = match () {
        () if has_ended => None,
        () if is_cut_off => Some("the last row in view is cut off"),
        () if may_scroll_unseen => Some("all rows in view are equal, so scrolling does not show"),
        () => None,
    };
    grid.table(rows, gap.or(at_the_end))
}

/// The texts on one level.
struct Row {
    /// Its middle: in the picture at first, and then counted through all pages.
    y: u32,
    texts: Vec<Line>,
    /// The columns of pixels at which it has something else.
    unread: Vec<u32>,
    /// Whether it looks like a row of a list, and not like whatever follows one.
    is_sure: bool,
    is_selected: bool,
}

impl Row {
    /// Whether most of its texts begin, end or are centred where others are.
    fn is_aligned_with(&self, others: &[Rect]) -> bool {
        let places = |area: Rect| [area.x, area.right(), area.x + area.width / 2];
        let is_aligned = |text: &&Line| {
            others.iter().any(|other| places(*other).iter().zip(places(text.area)).any(|(other, own)| other.abs_diff(own) <= 2))
        };
        2 * self.texts.iter().filter(is_aligned).count() > self.texts.len()
    }
}

#[derive(Default)]
struct Rows {
    all: Vec<Row>,
    /// How far the pane has scrolled.
    offset: u32,
}

impl Rows {
    fn has(&self, row: &Row) -> bool {
        self.all.last().is_some_and(|last| row.y + self.offset <= last.y + last.texts[0].area.height / 2)
    }

    /// The usual distance from one row to the next, among the first.
    fn pitch(&self) -> Option<f32> {
        let mut steps = self.all.array_windows().take(40).map(|[upper, lower]| lower.y - upper.y).collect::<Vec<_>>();
        steps.sort_unstable();
        steps.get(steps.len().saturating_sub(1) / 2).map(|step| *step as f32)
    }

    /// Adds the rows that are new. True if the table has ended among them, which only one that `may_end` does.
    fn take(&mut self, page: Vec<Row>, may_end: bool) -> bool {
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

struct Grid {
    headings: Vec<(Line, Rect)>,
    /// The picture in which they were found.
    first_frame: Frame,
    pane: Pane,
    /// Whether they stay while the rows move, once that is known.
    keeps_headings: Option<bool>,
}

impl Grid {
    async fn of(operator: &Operator, control: &Control, frame: &Frame) -> Result<Self> {
        let mut controls = operator.viewer.controls(frame, frame.bounds()).await?;
        let windows = Windows::of(frame, &controls)?;
        let window = windows.at(control.area);
        controls.retain(|other| windows.at(other.area) == window);
        let headings = headings_with(&picture(frame)?, control, &controls);
        let (Some((_, first)), Some((_, last))) = (headings.first(), headings.last()) else {
            return Err(Error::new(ErrorCode::ActionUnsupported, format!("the pixels show no table at {}", operator.name)));
        };
        let bottom = headings.iter().map(|(text, _)| text.area.bottom()).max().unwrap_or(0);
        let mut pane = Pane::of_columns(first.x..last.right(), bottom, &controls, window.unwrap_or(frame.bounds()));
        pane.area = pane.area.clipped_to(window.unwrap_or(frame.bounds()));
        Ok(Self { headings, first_frame: frame.clone(), pane, keeps_headings: None })
    }

    /// Whether something else can follow the last row in the view.
    fn ends_by_itself(&self) -> bool {
        self.keeps_headings == Some(false) || !self.pane.has_scroll_bar
    }

    /// How far the headings have moved to the right, as they do when the rows' numbers get another digit. `None` if
    /// they have left their row.
    async fn drift_in(&self, operator: &Operator, frame: &Frame) -> Result<Option<i32>> {
        if self.headings.iter().all(|(text, _)| frame.matches(&self.first_frame, text.area)) {
            return Ok(Some(0));
        }
        for (heading, _) in &self.headings {
            let lines = operator.viewer.lines(frame, heading.area.grown_by(FURTHEST_DRIFT, 0)).await?;
            if let Some(now) = lines.iter().find(|line| line.area.y.abs_diff(heading.area.y) <= 1 && line.text() == heading.text()) {
                return Ok(Some(now.area.x as i32 - heading.area.x as i32));
            }
        }
        Ok(None)
    }

    /// Scrolls down by a page.
    async fn page(&mut self, operator: &mut Operator, from: &Frame) -> Result<Paged> {
        let paged = self.pane.page(operator, from, Direction::Down).await?;
        if !matches!(paged, Paged::Lost) {
            return Ok(paged);
        }
        let frame = operator.frame()?;
        let (Some(before), Some(now)) = (self.drift_in(operator, from).await?, self.drift_in(operator, &frame).await?) else {
            return Ok(paged);
        };
        Ok(self.pane.page_across(from, &frame, now - before).await?.map_or(paged, Paged::Moved))
    }

    /// Finds the headings again after they have moved with the whole page. The first row is under them then.
    async fn follow(&mut self, operator: &mut Operator, heading: &Control, page: Page) -> Result<bool> {
        let wanted = Rect { y: heading.area.y + page.pixels, ..heading.area };
        let controls = operator.viewer.controls(&page.frame, page.frame.bounds()).await?;
        match controls.iter().find(|control| control.name() == heading.name() && control.area.overlaps(wanted)) {
            Some(moved) => *self = Self::of(operator, moved, &page.frame).await?,
            None => drop(self.pane.turn(operator, &page.frame, (Direction::Down, 1), PATIENCE).await?),
        }
        Ok(self.drift_in(operator, &operator.frame()?).await?.is_some())
    }

    /// True once the top has been proved.
    async fn go_to_top(&mut self, operator: &mut Operator, deadline: Deadline) -> Result<bool> {
        self.keeps_headings = Some(true);
        while !deadline.has_passed() {
            let frame = operator.frame()?;
            let (frame, shift) = self.pane.turn(operator, &frame, (Direction::Up, JUMP), Duration::from_millis(300)).await?;
            if self.drift_in(operator, &frame).await?.is_none() {
                return Ok(false);
            }
            if shift == Shift::None && matches!(self.pane.page(operator, &frame, Direction::Up).await?, Paged::AtEnd) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The rows of a picture. With `above`, only those that begin over that row of pixels.
    async fn rows_in(&mut self, operator: &Operator, frame: &Frame, above: Option<u32>) -> Result<Vec<Row>> {
        let drift = self.drift_in(operator, frame).await?.unwrap_or(0);
        let mut area = Rect { x: self.pane.area.x.saturating_add_signed(drift), ..self.pane.area };
        let end = self.pane.view.as_ref().map_or(area.bottom(), |view| view.end);
        // Some cells of a row at the limit can begin just under it.
        area.height = end.min(above.map_or(u32::MAX, |above| above + self.headings[0].0.area.height)).saturating_sub(area.y).max(1);
        let controls = operator.viewer.controls(frame, area).await?;
        // A row's number can be read together with its first cell.
        let columns = Rect::spanning(area.columns(), frame.bounds().rows());
        let mut texts = operator.viewer.lines(frame, area).await?.iter().filter_map(|line| line.within(columns)).collect::<Vec<_>>();
        texts.extend(controls.iter().filter_map(as_cell_text));
        texts.retain(|text| area.overlaps(text.area) && text.area.y + text.area.height / 2 > area.y);
        let picture = picture(frame)?;
        let as_row = |level: &[Line]| {
            let is_its_own = |control: &&Control| level.iter().any(|text| control.area.contains(text.area.center()));
            let items = controls.iter().filter(|control| is_row(control.kind)).filter(is_its_own).collect::<Vec<_>>();
            let has_any = |is_selected: bool| items.iter().any(|item| item.states.is_selected == Some(is_selected));
            Row {
                y: level.iter().map(|text| text.area.y + text.area.height / 2).sum::<u32>() / level.len() as u32,
                texts: level.iter().map(|text| text.moved_across(-drift)).collect(),
                unread: unread_ink(&picture, level, area.columns()).iter().map(|x| x.saturating_add_signed(-drift)).collect(),
                is_sure: !items.is_empty(),
                is_selected: has_any(true) && !has_any(false),
            }
        };
        let mut rows = layout::rows(&mut texts, &|text| text.area).into_iter().map(as_row).collect::<Vec<_>>();
        if rows.first().is_some_and(|first| self.is_row_of_filters(frame, first)) {
            rows.remove(0);
        }
        rows.retain(|row| above.is_none_or(|above| row.texts.iter().any(|text| text.area.y <= above)));
        // Once the headings have scrolled away, the rows take up their place too.
        if self.keeps_headings == Some(false) {
            self.pane.area = Rect::spanning(self.pane.area.columns(), 0..self.pane.area.bottom());
        }
        Ok(rows)
    }

    /// Whether a row holds the grey hints of the fields that some tables have under their headings.
    fn is_row_of_filters(&self, frame: &Frame, row: &Row) -> bool {
        let contrast = |frame: &Frame, text: &Line| picture(frame).ok().and_then(|picture| Paper::of(&picture, text.area)).map_or(0, |paper| u32::from(paper.contrast));
        let usual = contrast(&self.first_frame, &self.headings[0].0);
        let start_of = |text: &Line| text.text().chars().take(3).collect::<String>();
        let is_hint = |text: &Line| 4 * contrast(frame, text) < 3 * usual && start_of(text) == start_of(&row.texts[0]);
        let is_at_top = row.y < self.pane.area.y + 3 * row.texts[0].area.height;
        is_at_top && row.texts.len() > 1 && row.texts.iter().all(is_hint) && start_of(&row.texts[0]).chars().all(char::is_alphabetic)
    }

    fn table(&self, rows: Rows, gap: Gap) -> Result<ElementTable> {
        let headings = self.headings.iter().map(|(text, area)| Heading { text: text.area, left: area.x }).collect::<Vec<_>>();
        let columns = Columns::under(&picture(&self.first_frame)?, &headings, rows.all.iter().flat_map(|row| &row.texts));
        let headers = self.headings.iter().map(|(text, _)| text.text()).collect::<Vec<_>>();
        let mut table = ElementTable { headers, rows: Vec::new(), selected: Vec::new(), complete: gap.is_none(), gap: gap.map(String::from), doubtful: Vec::new() };
        let pitch = rows.pitch();
        for (at, row) in rows.all.iter().enumerate() {
            // Rows without any text show only as a gap.
            let steps = pitch.zip(at.checked_sub(1)).map_or(1.0, |(pitch, before)| (row.y - rows.all[before].y) as f32 / pitch);
            if (steps - steps.round()).abs() <= 0.2 {
                table.rows.extend(vec![vec![String::new(); headings.len()]; (steps.round() as usize).saturating_sub(1)]);
            }
            let index = table.rows.len();
            let cells = columns.cells(&row.texts);
            let is_unread = |column: usize| cells[column].is_empty() && row.unread.iter().any(|x| columns.at(*x) == column);
            let doubtful = (0..cells.len()).filter(|column| is_unread(*column) || cells[*column].iter().any(is_doubtful));
            table.doubtful.extend(doubtful.map(|column| vec![index, column]));
            table.selected.extend(row.is_selected.then_some(index));
            table.rows.push(cells.iter().map(|parts| parts.iter().map(Line::text).collect::<Vec<_>>().join(" ")).collect());
        }
        Ok(table)
    }
}

fn is_doubtful(text: &Line) -> bool {
    let has_a_doubt = text.glyphs.iter().any(|glyph| glyph.confidence < if glyph.rival.is_some() { SURE } else { 0.5 });
    has_a_doubt || text.is_clipped() || text.text().ends_with("...")
}

/// As in the tree, a check box that has a cell to itself is `true` or `false`.
fn as_cell_text(control: &Control) -> Option<Line> {
    let has_a_text_after_it = control.label.as_ref().is_some_and(|label| label.area.x > control.area.x);
    let is_checked = control.states.is_checked.filter(|_| control.kind == Kind::CheckBox && !has_a_text_after_it)?;
    Some(Line::from_text(&is_checked.to_string(), control.area))
}

/// The middles of the places in a row at which something is drawn that was not read.
fn unread_ink(picture: &Picture<'_>, texts: &[Line], columns: Range<u32>) -> Vec<u32> {
    let size = texts[0].area.height;
    let is_unread = |x: &u32| {
        let place = Rect::spanning(*x..x + size, texts[0].area.rows());
        let is_inked = |part: Rect| Paper::of(picture, part).is_some_and(|paper| paper.contrast >= 100);
        // A rule is too narrow to have ink in both halves.
        let half = Rect { width: size / 2, ..place };
        !texts.iter().any(|text| text.area.grown(size / 2).overlaps(place)) && is_inked(half) && is_inked(Rect { x: x + size / 2 + 1, ..half })
    };
    (columns.start..columns.end.saturating_sub(size)).step_by(size.max(1) as usize).filter(is_unread).map(|x| x + size / 2).collect()
}

/// The headings on the level of a control, from left to right, each with its box. A label stands for the table under it.
fn headings_with(picture: &Picture<'_>, control: &Control, controls: &[Control]) -> Vec<(Line, Rect)> {
    let size = control.label.as_ref().map_or(control.area.height, |label| label.area.height);
    let is_under = |other: &&Control| other.kind == Kind::Heading && other.area.y > control.area.y && other.area.distance_to(control.area) <= f64::from(2 * size);
    let control = if control.kind == Kind::Text { controls.iter().find(is_under).unwrap_or(control) } else { control };
    let is_on_level = |other: &&Control| other.area.rows().contains(&(control.area.y + control.area.height / 2)) && other.kind != Kind::Window;
    let mut level = controls.iter().filter(is_on_level).filter(|other| other.label.is_some() || other.kind == Kind::ScrollBar).collect::<Vec<_>>();
    level.sort_by_key(|other| other.area.x);
    let has_boxes = control.kind == Kind::Heading;
    let belong_together = |left: &&Control, right: &&Control| {
        let gap = right.area.x.saturating_sub(left.area.right());
        let is_heading = |one: &Control| matches!(one.kind, Kind::Heading | Kind::Tab | Kind::ListItem | Kind::MenuItem) || (one.kind == Kind::Text && !has_boxes);
        let widest = if is_heading(left) && is_heading(right) { 25 * size } else { 2 * size };
        let (Some(before), Some(after)) = (&left.label, &right.label) else { return false };
        let between = Rect::new(before.area.right(), after.area.y, after.area.x.saturating_sub(before.area.right()), 5 * size);
        gap <= widest && !has_pane_border(picture, between)
    };
    let own = level.chunk_by(belong_together).find(|run| run.iter().any(|other| other.area.overlaps(control.area))).unwrap_or_default();
    // A sheet's row number stands before its first heading.
    let is_row_number = |one: &&Control| one.area != control.area && one.name().parse::<u32>().is_ok_and(|number| number < 1000);
    let own = if own.first().is_some_and(is_row_number) && !own.get(1).is_some_and(is_row_number) { &own[1..] } else { own };
    let mut headings = own.iter().filter_map(|heading| Some((heading.label.clone()?, heading.area))).collect::<Vec<_>>();
    // Without a box, the numbers of the last column can stand to the right of its heading.
    if let Some((_, last)) = headings.last_mut().filter(|(text, area)| area.right() <= text.area.right() + size) {
        last.width += 6 * size;
    }
    headings
}
