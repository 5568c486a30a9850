//! Reading a drawn table from its first row to its last.

use std::time::Duration;

use rdp_ocr::controls::{Control, Kind, Value};
use rdp_ocr::{Columns, Heading, Line, Paper, Shift, layout};

use super::operator::{Operator, PATIENCE};
use super::pane::{Paged, Pane};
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
/// A character that may well be another.
const SURE: f32 = 0.8;

/// The rows of the table that has this control among its headings, or that stands under it.
pub(in crate::locator) async fn read_table(finder: &Finder, heading: &Control, look: &Look, deadline: Deadline) -> Result<ElementTable> {
    let mut operator = Operator::unaimed(finder).await?;
    let mut grid = Grid::of(&operator, heading, look.frame()).await?;
    let mut frame = grid.pane.enter(&mut operator).await?;

    let mut scrolls = true;
    let mut is_complete = true;
    match grid.pane.page(&mut operator, &frame, Direction::Up).await? {
        Paged::Fixed => scrolls = false,
        Paged::AtEnd => {}
        // The headings have moved with the rows, so the whole page scrolls, and the first row is under them.
        Paged::Moved(page) if !grid.has_headings_in_place(&page.frame) => {
            let wanted = Rect { y: heading.area.y + page.pixels, ..heading.area };
            let controls = operator.viewer.controls(&page.frame, page.frame.bounds()).await?;
            let moved = controls.iter().find(|control| control.name() == heading.name() && control.area.overlaps(wanted));
            match moved {
                Some(moved) => grid = Grid::of(&operator, moved, &page.frame).await?,
                None => drop(grid.pane.turn(&mut operator, &page.frame, (Direction::Down, 1), PATIENCE).await?),
            }
            is_complete = grid.has_headings_in_place(&operator.frame()?);
        }
        _ => is_complete = grid.go_to_top(&mut operator, deadline).await?,
    }
    frame = grid.pane.enter(&mut operator).await?;

    let mut rows = Rows::default();
    let mut is_at_end = !scrolls;
    while !is_at_end && is_complete {
        is_complete = !deadline.has_passed() && rows.all.len() < MAX_ROWS;
        match grid.pane.page(&mut operator, &frame, Direction::Down).await? {
            // A pane that has met its end hands the wheel on to the page around it.
            Paged::Moved(page) if grid.keeps_headings == Some(true) && !grid.has_headings_in_place(&page.frame) => is_at_end = true,
            Paged::Moved(page) => {
                if grid.keeps_headings.is_none() && !grid.has_headings_in_place(&page.frame) {
                    grid.keeps_headings = Some(false);
                }
                grid.keeps_headings.get_or_insert(true);
                let top = grid.pane.view.as_ref().map_or(0, |view| view.start).max(grid.pane.area.y);
                // A row is taken from the last page that shows its top, where no edge can cut it off.
                if rows.take(grid.rows_in(&operator, &frame, Some(top + page.pixels)).await?, grid.ends_by_itself()) {
                    return grid.table(rows, is_complete);
                }
                is_complete &= page.is_certain;
                rows.offset += page.pixels;
                frame = page.frame;
            }
            Paged::AtEnd | Paged::Fixed => is_at_end = true,
            Paged::Lost => is_complete = false,
        }
    }

    let mut last = grid.rows_in(&operator, &frame, None).await?;
    last.retain(|row| !rows.has(row));
    let is_cut_off = |row: &Row| row.texts.iter().all(Line::is_clipped);
    let has_a_cut_row = last.iter().any(|row| row.is_sure && is_cut_off(row));
    last.retain(|row| !is_cut_off(row));
    // With equal rows throughout the view, scrolling changes no pixel, and looks like the end.
    let may_have_scrolled_unseen = last.len() > 2 && last.iter().all(|row| row.texts.iter().map(Line::text).eq(last[0].texts.iter().map(Line::text)));
    let may_have_more = has_a_cut_row || (may_have_scrolled_unseen && (scrolls || grid.pane.has_scroll_bar));
    let has_ended = rows.take(last, !scrolls || grid.ends_by_itself());
    grid.table(rows, is_complete && (has_ended && !has_a_cut_row || !may_have_more))
}

/// The texts on one level.
struct Row {
    /// Its middle: in the picture at first, and then counted through all pages.
    y: u32,
    texts: Vec<Line>,
    /// Whether it looks like a row of a list, and not like whatever follows one.
    is_sure: bool,
    is_selected: bool,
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
        let headings = headings_with(control, &controls);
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

    fn has_headings_in_place(&self, frame: &Frame) -> bool {
        let is_in_place = |(text, _): &&(Line, Rect)| frame.matches(&self.first_frame, text.area) || crate::ocr::is_still_drawn(&self.first_frame, frame, text.area);
        2 * self.headings.iter().filter(is_in_place).count() >= self.headings.len()
    }

    /// True once the top has been proved.
    async fn go_to_top(&mut self, operator: &mut Operator, deadline: Deadline) -> Result<bool> {
        self.keeps_headings = Some(true);
        while !deadline.has_passed() {
            let frame = operator.frame()?;
            let (frame, shift) = self.pane.turn(operator, &frame, (Direction::Up, JUMP), Duration::from_millis(300)).await?;
            if !self.has_headings_in_place(&frame) {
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
        let mut area = self.pane.area;
        let end = self.pane.view.as_ref().map_or(area.bottom(), |view| view.end);
        area.height = end.min(above.map_or(u32::MAX, |above| above + 1)).saturating_sub(area.y).max(1);
        let controls = operator.viewer.controls(frame, area).await?;
        let mut texts = controls.iter().flat_map(cell_texts).collect::<Vec<_>>();
        texts.retain(|(text, _)| area.overlaps(text.area) && text.area.y + text.area.height / 2 > area.y);
        let as_row = |level: &[(Line, &Control)]| Row {
            y: level.iter().map(|(text, _)| text.area.y + text.area.height / 2).sum::<u32>() / level.len() as u32,
            texts: level.iter().map(|(text, _)| text.clone()).collect(),
            is_sure: level.iter().any(|(_, control)| is_row(control.kind)),
            is_selected: level.iter().all(|(_, control)| control.states.is_selected != Some(false))
                && level.iter().any(|(_, control)| control.states.is_selected == Some(true)),
        };
        let mut rows = layout::rows(&mut texts, &|(text, _)| text.area).into_iter().map(as_row).collect::<Vec<_>>();
        if rows.first().is_some_and(|first| self.is_row_of_filters(frame, first)) {
            rows.remove(0);
        }
        // Some cells of a row at the limit can begin just under it. That row comes whole with the next look.
        if above.is_some() && let Some(last) = rows.last() {
            let level = Rect::spanning(area.columns(), last.y..last.y + 1);
            let whole = operator.viewer.controls(frame, level).await?;
            let texts = whole.iter().flat_map(cell_texts).filter(|(text, _)| text.area.overlaps(level)).collect::<Vec<_>>();
            let mut texts = texts;
            texts.sort_by_key(|(text, _)| text.area.x);
            if texts.len() > last.texts.len() {
                rows.pop();
                rows.push(as_row(&texts));
            }
        }
        // Once the headings have scrolled away, the rows take up their place too.
        if self.keeps_headings == Some(false) {
            self.pane.area = Rect::spanning(area.columns(), 0..self.pane.area.bottom());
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

    fn table(&self, rows: Rows, complete: bool) -> Result<ElementTable> {
        let headings = self.headings.iter().map(|(text, area)| Heading { text: text.area, left: area.x }).collect::<Vec<_>>();
        let columns = Columns::under(&picture(&self.first_frame)?, &headings, rows.all.iter().flat_map(|row| &row.texts));
        let headers = self.headings.iter().map(|(text, _)| text.text()).collect::<Vec<_>>();
        let mut table = ElementTable { headers, rows: Vec::new(), selected: Vec::new(), complete, doubtful: Vec::new() };
        let pitch = rows.pitch();
        for (at, row) in rows.all.iter().enumerate() {
            // Rows without any text show only as a gap.
            let steps = pitch.zip(at.checked_sub(1)).map_or(1.0, |(pitch, before)| (row.y - rows.all[before].y) as f32 / pitch);
            if (steps - steps.round()).abs() <= 0.2 {
                table.rows.extend(vec![vec![String::new(); headings.len()]; (steps.round() as usize).saturating_sub(1)]);
            }
            let index = table.rows.len();
            let cells = columns.cells(&row.texts);
            let doubtful = (0..cells.len()).filter(|column| cells[*column].iter().any(is_doubtful));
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

/// What a control gives to the cells of its row. As in the tree, a check box is `true` or `false`.
fn cell_texts(control: &Control) -> Vec<(Line, &Control)> {
    let mut texts = Vec::new();
    let is_named_by_a_row = control.kind == Kind::CheckBox;
    match (&control.value, control.states.is_checked) {
        (Value::Text(line) | Value::Part(line), _) => texts.push(line.clone()),
        (_, Some(is_checked)) if control.kind == Kind::CheckBox => texts.push(Line::from_text(&is_checked.to_string(), control.area)),
        _ => {}
    }
    if !is_named_by_a_row {
        texts.extend(control.label.clone());
    }
    texts.into_iter().map(|text| (text, control)).collect()
}

/// The headings on the level of a control, from left to right, each with its box. A label stands for the table under it.
fn headings_with(control: &Control, controls: &[Control]) -> Vec<(Line, Rect)> {
    let size = control.label.as_ref().map_or(control.area.height, |label| label.area.height);
    let is_under = |other: &&Control| other.kind == Kind::Heading && other.area.y > control.area.y && other.area.distance_to(control.area) <= f64::from(2 * size);
    let control = if control.kind == Kind::Text { controls.iter().find(is_under).unwrap_or(control) } else { control };
    let is_on_level = |other: &&Control| other.area.rows().contains(&(control.area.y + control.area.height / 2)) && other.kind != Kind::Window;
    let mut level = controls.iter().filter(is_on_level).filter(|other| other.label.is_some() || other.kind == Kind::ScrollBar).collect::<Vec<_>>();
    level.sort_by_key(|other| other.area.x);
    let has_boxes = control.kind == Kind::Heading;
    let belong_together = |left: &&Control, right: &&Control| {
        let gap = right.area.x.saturating_sub(left.area.right());
        let is_heading = |one: &Control| if has_boxes { one.kind == Kind::Heading } else { is_row(one.kind) || matches!(one.kind, Kind::Text | Kind::Heading) };
        let is_text = |one: &Control| one.kind != Kind::ScrollBar;
        let widest = if is_heading(left) && is_heading(right) { 25 * size } else { 2 * size };
        is_text(left) && is_text(right) && gap <= widest
    };
    let own = level.chunk_by(belong_together).find(|run| run.iter().any(|other| other.area.overlaps(control.area))).unwrap_or_default();
    // A sheet's row number stands before its first heading.
    let is_row_number = |first: &&Control| !has_boxes && first.area != control.area && first.name().chars().all(|character| character.is_ascii_digit());
    let own = if own.first().is_some_and(is_row_number) { &own[1..] } else { own };
    let mut headings = own.iter().filter_map(|heading| Some((heading.label.clone()?, heading.area))).collect::<Vec<_>>();
    // Without a box, the numbers of the last column can stand to the right of its heading.
    if let Some((_, last)) = headings.last_mut().filter(|_| !has_boxes) {
        last.width += 6 * size;
    }
    headings
}
