//! A drawn table's place on the screen: its headings, and the pane under them.

use std::ops::Range;

use rdp_ocr::controls::{Control, ends_at_a_bar};
use rdp_ocr::{Columns, Heading, Line, Paper, Shift, layout};

use super::Gap;
use super::cells::{as_cell_text, is_a_grip, is_doubtful, mark_a_cut, unread_ink};
use super::headings::headings_with;
use super::rows::{Row, Rows};
use crate::locator::ElementTable;
use crate::locator::drawn::operator::{Operator, PATIENCE};
use crate::locator::drawn::pane::{Page, Paged, Pane, USUAL_REACTION};
use crate::ocr::controls::{Windows, is_row};
use crate::ocr::picture;
use crate::{Deadline, Direction, Error, ErrorCode, Frame, Rect, Result};

/// The wheel is turned this far at a time on the way to the top.
const JUMP: u32 = 100;
const FURTHEST_DRIFT: u32 = 40;
const MOST_FRESH_STARTS: usize = 3;

/// The picture from which a table is read.
pub(super) enum Top {
    /// The table does not scroll.
    Fixed(Frame),
    Reached(Frame),
    /// There may be rows further up.
    Missed(Frame),
}

pub(super) struct Grid {
    pub headings: Vec<(Line, Rect)>,
    /// The picture in which they were found.
    pub first_frame: Frame,
    pub pane: Pane,
    /// Whether they stay while the rows move, once that is known.
    pub keeps_headings: Option<bool>,
    /// The row of pixels at which the screen or the task bar hides whatever comes further down.
    pub hidden_from: u32,
    /// The same for another window.
    pub covered_from: Option<u32>,
}

impl Grid {
    pub async fn of(operator: &Operator, control: &Control, frame: &Frame) -> Result<Self> {
        let mut controls = operator.viewer.controls(frame, frame.bounds()).await?;
        let picture = picture(frame)?;
        let windows = Windows::of(frame, &controls)?;
        let window = windows.at(control.area);
        controls.retain(|other| windows.at(other.area) == window);
        let headings = headings_with(&picture, control, &controls);
        let (Some((_, first)), Some((_, last))) = (headings.first(), headings.last()) else {
            return Err(Error::new(
                ErrorCode::ActionUnsupported,
                format!("the pixels show no table at {}", operator.name),
            ));
        };
        let bottom = headings.iter().map(|(text, _)| text.area.bottom()).max().unwrap_or(0);
        let columns = first.x..last.right();
        let mut pane = Pane::of_columns(columns, bottom, control.area, &controls, window.unwrap_or(frame.bounds()));
        pane.area = pane.area.clipped_to(window.unwrap_or(frame.bounds()));
        let hidden_from = window.filter(|window| ends_at_a_bar(&picture, *window)).unwrap_or(frame.bounds()).bottom();
        let covered_from =
            windows.over(window).iter().filter(|cover| cover.overlaps(pane.area)).map(|cover| cover.y).min();
        if let Some(y) = covered_from {
            pane.end_at(y);
        }
        Ok(Self { headings, first_frame: frame.clone(), pane, keeps_headings: None, hidden_from, covered_from })
    }

    /// Whether something else can follow the last row in the view.
    pub fn shares_its_pane(&self) -> bool {
        self.keeps_headings == Some(false) || !self.pane.has_scroll_bar
    }

    /// How far the headings have moved to the right, as they do when the rows' numbers get another digit. `None` if
    /// they have left their row.
    pub async fn drift_in(&self, operator: &Operator, frame: &Frame) -> Result<Option<i32>> {
        if self.headings.iter().all(|(text, _)| frame.matches(&self.first_frame, text.area)) {
            return Ok(Some(0));
        }
        let mut drifts = Vec::new();
        for (heading, _) in &self.headings {
            let lines = operator.viewer.lines(frame, heading.area.grown_by(FURTHEST_DRIFT, 0)).await?;
            let now =
                lines.iter().find(|line| line.area.y.abs_diff(heading.area.y) <= 1 && line.text() == heading.text());
            drifts.extend(now.map(|now| now.area.x as i32 - heading.area.x as i32));
        }
        // If they have moved apart, the columns have other widths now.
        Ok(drifts.first().copied().filter(|first| drifts.iter().all(|drift| drift.abs_diff(*first) <= 2)))
    }

    /// Whether the headings have gone up with a page.
    pub async fn has_risen_by(&self, operator: &Operator, page: &Page) -> Result<bool> {
        let (heading, _) = &self.headings[0];
        let place = Rect { y: heading.area.y.saturating_sub(page.pixels), ..heading.area };
        Ok(operator.viewer.lines(&page.frame, place).await?.iter().any(|line| line.text() == heading.text()))
    }

    /// The same table as a later picture shows it.
    async fn found_again(&self, operator: &Operator, heading: &Control, frame: &Frame) -> Result<Option<Self>> {
        let controls = operator.viewer.controls(frame, self.headings[0].0.area).await?;
        let namesakes = controls.iter().filter(|control| control.name() == heading.name());
        match namesakes.min_by_key(|control| control.area.distance_to(heading.area) as u32) {
            Some(same) => Self::of(operator, same, frame).await.map(Some),
            None => Ok(None),
        }
    }

    /// A table that has just been filled may have fitted its columns to their texts, or moved, since it was found.
    async fn follow_the_columns(&mut self, operator: &Operator, heading: &Control, frame: &Frame) -> Result<()> {
        if self.headings.iter().all(|(text, _)| frame.matches(&self.first_frame, text.area)) {
            return Ok(());
        }
        if let Some(found) = self.found_again(operator, heading, frame).await? {
            let bottom = self.pane.area.bottom().max(found.pane.area.y + 1);
            self.pane.area = Rect::spanning(found.pane.area.columns(), found.pane.area.y..bottom);
            self.headings = found.headings;
            self.first_frame = found.first_frame;
        }
        Ok(())
    }

    /// Scrolls to the first row.
    pub async fn rewind(&mut self, operator: &mut Operator, heading: &Control, deadline: Deadline) -> Result<Top> {
        let top = match self.page_up(operator, heading).await? {
            Paged::Fixed => Top::Fixed(operator.frame()?),
            Paged::AtEnd(frame) => Top::Reached(frame),
            Paged::Moved(page) if self.drift_in(operator, &page.frame).await?.is_none() => {
                self.follow(operator, heading, page).await?
            }
            Paged::Moved(_) | Paged::Lost => self.go_to_top(operator, deadline).await?,
        };
        let (Top::Fixed(frame) | Top::Reached(frame) | Top::Missed(frame)) = &top;
        self.follow_the_columns(operator, heading, frame).await?;
        Ok(top)
    }

    /// The headings can be there before the rows and the scroll bar. Where to turn the wheel is known only with those.
    async fn page_up(&mut self, operator: &mut Operator, heading: &Control) -> Result<Paged> {
        for _ in 0..MOST_FRESH_STARTS {
            let found_in = self.first_frame.clone();
            let frame = self.pane.enter(operator).await?;
            self.follow_the_columns(operator, heading, &frame).await?;
            let paged = self.pane.page_up(operator, &frame).await?;
            if matches!(paged, Paged::Moved(_) | Paged::AtEnd(_)) {
                return Ok(paged);
            }
            let frame = operator.frame()?;
            let has_changed = self.pane.shift(&found_in, &frame).await? != Shift::None;
            match self.found_again(operator, heading, &frame).await? {
                Some(found) if has_changed || (found.pane.has_scroll_bar && !self.pane.has_scroll_bar) => *self = found,
                _ => return Ok(paged),
            }
        }
        Ok(Paged::Lost)
    }

    /// Scrolls down by a page.
    pub async fn page(&mut self, operator: &mut Operator, from: &Frame) -> Result<Paged> {
        let paged = self.pane.page_down(operator, from).await?;
        if !matches!(paged, Paged::Lost) {
            return Ok(paged);
        }
        let frame = operator.frame()?;
        let page = match (self.drift_in(operator, from).await?, self.drift_in(operator, &frame).await?) {
            (Some(before), Some(now)) => self.pane.page_across(from, &frame, now - before).await?,
            // Low on a web page, one notch can be more than there is room under the headings.
            (Some(_), None) if self.keeps_headings.is_none() => self.pane.page_of_all_rows(from, &frame).await?,
            _ => None,
        };
        Ok(page.map_or(paged, Paged::Moved))
    }

    /// Finds the headings again after they have moved with the whole page. The first row is under them then.
    async fn follow(&mut self, operator: &mut Operator, heading: &Control, page: Page) -> Result<Top> {
        let wanted = Rect { y: heading.area.y + page.pixels, ..heading.area };
        let controls = operator.viewer.controls(&page.frame, page.frame.bounds()).await?;
        match controls.iter().find(|control| control.name() == heading.name() && control.area.overlaps(wanted)) {
            Some(moved) => *self = Self::of(operator, moved, &page.frame).await?,
            None => drop(self.pane.jump(operator, &page.frame, (Direction::Down, 1), PATIENCE).await?),
        }
        let frame = self.pane.enter(operator).await?;
        Ok(if self.drift_in(operator, &frame).await?.is_some() { Top::Reached(frame) } else { Top::Missed(frame) })
    }

    async fn go_to_top(&mut self, operator: &mut Operator, deadline: Deadline) -> Result<Top> {
        self.keeps_headings = Some(true);
        while !deadline.has_passed() {
            let frame = operator.frame()?;
            let (frame, shift) = self.pane.jump(operator, &frame, (Direction::Up, JUMP), USUAL_REACTION).await?;
            if self.drift_in(operator, &frame).await?.is_none() {
                break;
            }
            if shift == Shift::None {
                match self.pane.page_up(operator, &frame).await? {
                    Paged::AtEnd(top) => return Ok(Top::Reached(top)),
                    Paged::Fixed => return Ok(Top::Fixed(frame)),
                    Paged::Moved(_) | Paged::Lost => {}
                }
            }
        }
        operator.frame().map(Top::Missed)
    }

    /// The rows of a picture. With `above`, only those that begin over that row of pixels.
    pub async fn rows_in(&mut self, operator: &Operator, frame: &Frame, above: Option<u32>) -> Result<Vec<Row>> {
        let drift = self.drift_in(operator, frame).await?.unwrap_or(0);
        let mut area = Rect { x: self.pane.area.x.saturating_add_signed(drift), ..self.pane.area };
        let Range { start, end } = self.pane.view.clone().unwrap_or(area.rows());
        // Some cells of a row at the limit can begin just under it.
        area.height = end
            .min(above.map_or(u32::MAX, |above| above + self.headings[0].0.area.height))
            .saturating_sub(area.y)
            .max(1);
        let controls = operator.viewer.controls(frame, area).await?;
        // A row's number can be read together with its first cell.
        let columns = Rect::spanning(area.columns(), frame.bounds().rows());
        let mut texts = operator
            .viewer
            .lines(frame, area)
            .await?
            .iter()
            .filter_map(|line| line.within(columns))
            .collect::<Vec<_>>();
        texts.extend(controls.iter().filter_map(as_cell_text));
        texts.retain(|text| area.overlaps(text.area) && text.area.y + text.area.height / 2 > area.y);
        texts.retain(|text| !is_a_grip(text, self.headings[0].0.area.height, &controls));
        // Where the headings have scrolled away, the area reaches up to the tool bars.
        if self.keeps_headings == Some(false) {
            texts.retain(|text| text.area.bottom() > start);
        }
        let picture = picture(frame)?;
        let last_column = self.headings[self.headings.len() - 1].0.area.x.saturating_add_signed(drift);
        for text in texts.iter_mut().filter(|text| text.area.right() > last_column) {
            mark_a_cut(&picture, text);
        }
        let as_row = |level: &[Line]| {
            let is_its_own = |control: &&Control| level.iter().any(|text| control.area.contains(text.area.center()));
            let items = controls.iter().filter(|control| is_row(control.kind)).filter(is_its_own).collect::<Vec<_>>();
            let has_any = |is_selected: bool| items.iter().any(|item| item.states.is_selected == Some(is_selected));
            let headings = self.headings.iter().map(|(text, _)| text.text());
            Row {
                y: level.iter().map(|text| text.area.y + text.area.height / 2).sum::<u32>() / level.len() as u32,
                texts: level.iter().map(|text| text.moved_across(-drift)).collect(),
                unread: unread_ink(&picture, level, area.columns())
                    .iter()
                    .map(|x| x.saturating_add_signed(-drift))
                    .collect(),
                is_sure: !items.is_empty(),
                is_selected: has_any(true) && !has_any(false),
                repeats_the_headings: level.iter().map(Line::text).eq(headings),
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
    pub fn is_row_of_filters(&self, frame: &Frame, row: &Row) -> bool {
        let contrast = |frame: &Frame, text: &Line| {
            picture(frame)
                .ok()
                .and_then(|picture| Paper::of(&picture, text.area))
                .map_or(0, |paper| u32::from(paper.contrast))
        };
        let usual = contrast(&self.first_frame, &self.headings[0].0);
        let start_of = |text: &Line| text.text().chars().take(3).collect::<String>();
        let is_hint = |text: &Line| 4 * contrast(frame, text) < 3 * usual && start_of(text) == start_of(&row.texts[0]);
        let is_at_top = row.y < self.pane.area.y + 3 * row.texts[0].area.height;
        is_at_top
            && row.texts.len() > 1
            && row.texts.iter().all(is_hint)
            && start_of(&row.texts[0]).chars().all(char::is_alphabetic)
    }

    pub fn table(&self, rows: Rows, gap: Gap) -> Result<ElementTable> {
        let headings =
            self.headings.iter().map(|(text, area)| Heading { text: text.area, left: area.x }).collect::<Vec<_>>();
        let columns =
            Columns::under(&picture(&self.first_frame)?, &headings, rows.all.iter().flat_map(|row| &row.texts));
        let headers = self.headings.iter().map(|(text, _)| text.text()).collect::<Vec<_>>();
        let mut table = ElementTable {
            headers,
            rows: Vec::new(),
            selected: Vec::new(),
            complete: gap.is_none(),
            gap: gap.map(String::from),
            doubtful: Vec::new(),
        };
        let pitch = rows.pitch();
        for (at, row) in rows.all.iter().enumerate() {
            // Rows without any text show only as a gap.
            let steps =
                pitch.zip(at.checked_sub(1)).map_or(1.0, |(pitch, before)| (row.y - rows.all[before].y) as f32 / pitch);
            if (steps - steps.round()).abs() <= 0.2 {
                table
                    .rows
                    .extend(vec![vec![String::new(); headings.len()]; (steps.round() as usize).saturating_sub(1)]);
            }
            let index = table.rows.len();
            let cells = columns.cells(&row.texts);
            let is_unread =
                |column: usize| cells[column].is_empty() && row.unread.iter().any(|x| columns.at(*x) == column);
            let doubtful =
                (0..cells.len()).filter(|column| is_unread(*column) || cells[*column].iter().any(is_doubtful));
            table.doubtful.extend(doubtful.map(|column| vec![index, column]));
            table.selected.extend(row.is_selected.then_some(index));
            table
                .rows
                .push(cells.iter().map(|parts| parts.iter().map(Line::text).collect::<Vec<_>>().join(" ")).collect());
        }
        Ok(table)
    }
}
