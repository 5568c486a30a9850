//! Scrolling a drawn pane page by page, and knowing from its pixels how far it went.

mod paging;

use std::ops::Range;
use std::time::Duration;

use rdp_ocr::controls::{Control, Kind};
use rdp_ocr::{Fit, Shift};

use self::paging::{Habits, Paging, Purpose};
use super::Done;
use super::operator::Operator;
use crate::ocr::controls::is_row;
use crate::ocr::models::run_cancellable;
use crate::ocr::picture;
use crate::{Deadline, Direction, Error, ErrorCode, Frame, Point, Rect, Result};

/// A page is this share of the view, so that two pages always have rows in common.
const PAGE: f32 = 0.6;
/// Beyond this share, two pages have so little in common that a few equal rows can fit by chance.
const LONGEST_PAGE: f32 = 0.75;
/// A turn back that was not seen to be answered may show during so many pages.
const LAGGING_PAGES: u32 = 2;
const MOST_NOTCHES: u32 = 30;
/// How long a turn of the wheel is given before the end of the pane is suspected.
pub(super) const USUAL_REACTION: Duration = Duration::from_millis(300);
/// The same for a program that has once been later than that.
const SLOW_REACTION: Duration = Duration::from_secs(1);
/// A pane that has lagged has to be still for this long before anything in it is clicked.
const LONGEST_LAG: Duration = Duration::from_secs(2);
const MOST_TRIES_TO_REST: usize = 12;
/// The pointer highlights the row under it, which is at most twice this high.
const HIGHLIGHT: u32 = 20;
/// Row numbers stand this far left of a table's first column. They tell equal rows apart.
const ROW_NUMBERS: u32 = 60;
/// A scroll bar that shows only while it moves covers this much of a pane.
const OVERLAY: u32 = 20;

pub(super) struct Pane {
    /// All that may belong to it.
    pub area: Rect,
    pub has_scroll_bar: bool,
    /// Where the wheel is turned.
    pointer: Point,
    /// The rows that were seen to move.
    pub view: Option<Range<u32>>,
    /// How far each notch went, in the steps that were measured with certainty. The shortest comes first.
    steps: Vec<f32>,
    /// For so many more pages, a turn back may be on its way through the program.
    lagging_pages: u32,
    usual_reaction: Duration,
    habits: Habits,
}

pub(super) struct Page {
    pub frame: Frame,
    /// How far it went, in the direction that was asked for.
    pub pixels: u32,
    /// False if equal rows allow several distances.
    pub is_certain: bool,
}

pub(super) enum Paged {
    Moved(Page),
    /// It scrolls, but no further this way than this picture shows.
    AtEnd(Frame),
    /// It does not scroll at all.
    Fixed,
    /// It shows something that does not join on.
    Lost,
}

impl Pane {
    /// For a list of which only the items are known, so that it may reach further up and down.
    pub fn around(items: Rect, pointer: Point, screen: Rect) -> Self {
        Self::within(Rect::spanning(items.columns(), screen.rows()), pointer)
    }

    /// The pane of the rows that begin under a heading or a label.
    pub fn under(heading: Rect, controls: &[Control], screen: Rect) -> Option<Self> {
        let is_first = |row: &&Control| {
            let is_near =
                row.area.y.checked_sub(heading.y + heading.height / 2).is_some_and(|gap| gap <= 4 * heading.height);
            is_row(row.kind) && is_near && row.area.gaps_to(heading).0 <= 3 * heading.height
        };
        let first = controls.iter().filter(is_first).min_by_key(|row| (row.area.y, row.area.x.abs_diff(heading.x)))?;
        Some(Self::of_columns(heading.union(first.area).columns(), heading.bottom(), heading, controls, screen))
    }

    /// The pane that has these columns from `top` down to the end of its window. `heading` is certain to be its own.
    pub fn of_columns(columns: Range<u32>, top: u32, heading: Rect, controls: &[Control], window: Rect) -> Self {
        let is_its_bar = |bar: &Rect| {
            bar.height > bar.width && bar.right() > columns.end && bar.grown_by(0, 50).rows().contains(&top)
        };
        let bars = controls.iter().filter(|control| control.kind == Kind::ScrollBar).map(|bar| bar.area);
        let bar = bars.filter(is_its_bar).min_by_key(|bar| bar.x);
        let area = Rect::spanning(columns.clone(), top.min(window.bottom() - 1)..window.bottom());
        let rows = controls.iter().filter(|control| is_row(control.kind) && area.contains(control.area.center()));
        // The wheel changes the value of a list or a spin box that passes under the pointer.
        let takes_the_wheel =
            |control: &&Control| matches!(control.kind, Kind::Field | Kind::DropDown) && area.overlaps(control.area);
        let is_safe = |row: &&Control| {
            let x = row.area.x + row.area.width / 2;
            !controls.iter().filter(takes_the_wheel).any(|input| input.area.columns().contains(&x))
        };
        let mut places = rows.clone().filter(is_safe).map(|row| row.area).collect::<Vec<_>>();
        // With a filter over each column, no row is safe. But right under the headings the wheel would do nothing.
        if places.is_empty() {
            places = rows.map(|row| row.area).collect();
        }
        places.sort_by_key(|row| row.y);
        let first_run =
            places.chunk_by(|upper, lower| lower.y <= upper.bottom() + 2 * upper.height).next().unwrap_or_default();
        // Two pages have their ends in common, so the pointer's highlight does least harm in the middle.
        let middle = first_run.get(first_run.len() / 2).copied().unwrap_or(Rect { height: 40, ..area });
        // The outer columns may turn out to be a side pane.
        let cells = first_run.iter().copied().filter(|cell| cell.is_level_with(middle));
        let pointer = cells.min_by_key(|cell| cell.gaps_to(heading).0).unwrap_or(middle).center();
        Self { has_scroll_bar: bar.is_some(), ..Self::within(area, pointer) }
    }

    /// A pane of which nothing is known but an area that it takes up or lies in.
    pub fn within(area: Rect, pointer: Point) -> Self {
        Self {
            area,
            has_scroll_bar: false,
            pointer,
            view: None,
            steps: Vec::new(),
            lagging_pages: 0,
            usual_reaction: USUAL_REACTION,
            habits: Habits::default(),
        }
    }

    /// Leaves out what is under a row of pixels, and keeps the wheel away from there.
    pub fn end_at(&mut self, y: u32) {
        self.area.height = y.saturating_sub(self.area.y).max(1);
        if !self.area.contains(self.pointer) {
            self.pointer.y = self.area.center().y;
        }
    }

    /// Moves the pointer into it, and gives the picture once that has had its effect.
    pub async fn enter(&self, operator: &mut Operator) -> Result<Frame> {
        operator.hover(self.pointer).await?;
        operator.settled(self.area).await
    }

    /// With the rows' numbers, which are all that changes among empty rows.
    fn watched_area(&self) -> Rect {
        Rect::spanning(self.area.x.saturating_sub(ROW_NUMBERS)..self.area.right(), self.area.rows())
    }

    pub async fn shift(&self, before: &Frame, after: &Frame) -> Result<Shift> {
        let mut area = self.watched_area();
        area.width -= if self.area.width > 5 * OVERLAY { OVERLAY } else { 0 };
        self.shift_in(area, 0, before, after).await
    }

    /// The page for a pane that has scrolled down by one notch, and whose columns have moved sideways meanwhile.
    pub async fn page_across(&mut self, before: &Frame, after: &Frame, across: i32) -> Result<Option<Page>> {
        let inner = Rect { x: self.area.x + OVERLAY, width: self.area.width.saturating_sub(3 * OVERLAY), ..self.area };
        let view = self.view.clone().unwrap_or(inner.rows());
        let shift = self.shift_in(Rect::spanning(inner.columns(), view), across, before, after).await?;
        let fits = self.fits(&shift, Direction::Down, 1);
        Ok((!fits.is_empty()).then(|| self.page_of(after.clone(), &fits, Some(1))))
    }

    /// The page for a pane that has scrolled down by one notch, and that turns out to begin further up.
    pub async fn page_of_all_rows(&mut self, before: &Frame, after: &Frame) -> Result<Option<Page>> {
        let area = Rect::spanning(self.area.columns(), 0..self.area.bottom());
        let shift = self.shift_in(area, 0, before, after).await?;
        self.note_view(&shift);
        let fits = self.fits(&shift, Direction::Down, 1);
        Ok((!fits.is_empty()).then(|| self.page_of(after.clone(), &fits, Some(1))))
    }

    async fn shift_in(&self, area: Rect, across: i32, before: &Frame, after: &Frame) -> Result<Shift> {
        let y = self.pointer.y as u32;
        let ignored = y.saturating_sub(HIGHLIGHT)..y + HIGHLIGHT;
        let [before, after] = [before.clone(), after.clone()];
        let shift =
            run_cancellable(move |_| Ok(rdp_ocr::shift(&picture(&before)?, &picture(&after)?, area, across, ignored)))
                .await?;
        tracing::debug!(%area, ?shift, "compared two pictures of a pane");
        Ok(shift)
    }

    async fn turn(&self, operator: &mut Operator, direction: Direction, notches: u32) -> Result<()> {
        tracing::debug!(?direction, notches, at = ?self.pointer, "turning the wheel");
        operator.scroll(self.pointer, direction, notches).await
    }

    /// Turns the wheel without measuring, and gives what follows.
    pub async fn jump(
        &self,
        operator: &mut Operator,
        from: &Frame,
        (direction, notches): (Direction, u32),
        patience: Duration,
    ) -> Result<(Frame, Shift)> {
        self.turn(operator, direction, notches).await?;
        self.next_movement(operator, from, patience).await
    }

    /// The first picture at rest that differs from `from`, or else the last.
    async fn next_movement(&self, operator: &Operator, from: &Frame, patience: Duration) -> Result<(Frame, Shift)> {
        let mut seen = from.clone();
        let deadline = Deadline::after(patience);
        // A scroll bar that fades in, or a glow at the pane's end, is a reaction but no movement.
        while operator.reacts(self.watched_area(), seen.seq(), deadline.remaining()).await? {
            seen = operator.settled(self.watched_area()).await?;
            let shift = self.shift(from, &seen).await?;
            if shift != Shift::None || deadline.has_passed() {
                return Ok((seen, shift));
            }
        }
        let shift = self.shift(from, &seen).await?;
        Ok((seen, shift))
    }

    /// Single steps are short at the pane's end, and long where a lost turn has arrived late.
    fn pixels_per_notch(&self) -> Option<f32> {
        self.steps.get(self.steps.len() / 2).copied()
    }

    /// Scrolls on for a search, which does not have to know how far. `None` once there is nothing more to see this way.
    pub async fn next_view(
        &mut self,
        operator: &mut Operator,
        from: &Frame,
        direction: Direction,
    ) -> Result<Option<Frame>> {
        Ok(match Paging::new(self, operator, from, direction, Purpose::Searching).run().await? {
            Paged::Moved(page) => Some(page.frame),
            Paged::AtEnd(_) | Paged::Fixed => None,
            Paged::Lost => {
                let (frame, shift) = self.next_movement(operator, from, Duration::ZERO).await?;
                (shift != Shift::None).then_some(frame)
            }
        })
    }

    /// Waits until the program has dealt with each turn of a search. A late one would move another row under a click.
    pub async fn come_to_rest(&mut self, operator: &mut Operator, direction: Direction) -> Result<Frame> {
        for _ in 0..MOST_TRIES_TO_REST {
            let frame = operator.settled(self.area).await?;
            if !Paging::new(self, operator, &frame, direction, Purpose::Searching).returns_to_the_start().await? {
                self.note_lag();
                continue;
            }
            // In a program that lags, that return may belong to earlier turns.
            if !self.may_lag() {
                return operator.frame();
            }
            let frame = operator.frame()?;
            let (later, shift) = self.next_movement(operator, &frame, LONGEST_LAG).await?;
            if shift == Shift::None {
                return Ok(later);
            }
        }
        Err(Error::new(ErrorCode::TargetChanged, format!("the pane of {} does not stop moving", operator.name)))
    }

    fn notches_for_a_page(&self) -> u32 {
        match (self.pixels_per_notch(), &self.view) {
            (Some(step), Some(view)) => ((PAGE * view.len() as f32 / step) as u32).clamp(1, MOST_NOTCHES),
            _ => 1,
        }
    }

    fn note_lag(&mut self) {
        self.lagging_pages = LAGGING_PAGES;
    }

    fn may_lag(&self) -> bool {
        self.lagging_pages > 0
    }

    /// Scrolls up from the picture `from`.
    pub async fn page_up(&mut self, operator: &mut Operator, from: &Frame) -> Result<Paged> {
        let paged = Paging::new(self, operator, from, Direction::Up, Purpose::Searching).run().await;
        // The top may have cut the step short.
        self.steps.clear();
        self.habits.changed_until = self.view.as_ref().map_or(0, |view| view.end);
        paged
    }

    /// Scrolls down from the picture `from`, by a distance that is measured exactly.
    pub async fn page_down(&mut self, operator: &mut Operator, from: &Frame) -> Result<Paged> {
        Paging::new(self, operator, from, Direction::Down, Purpose::Reading).run().await
    }

    fn note_view(&mut self, shift: &Shift) {
        let Shift::Changed { rows, fits, .. } = shift else { return };
        let known = self.view.clone().unwrap_or(rows.clone());
        // A tool bar over the pane can change at the same time, but it does not move with the rows.
        let moved_from = fits.iter().filter(|fit| fit.pixels > 0).map(|fit| fit.joins_from.max(rows.start)).min();
        self.view = Some(known.start.min(moved_from.unwrap_or(known.start))..known.end.max(rows.end));
    }

    /// The best fits that the wheel can have caused, the nearest first.
    fn fits(&self, shift: &Shift, direction: Direction, notches: u32) -> Vec<Fit> {
        let Shift::Changed { rows, fits, .. } = shift else { return Vec::new() };
        let is_its_way = |fit: &Fit| (fit.pixels > 0) == (direction == Direction::Down);
        let mut fits = fits.iter().copied().filter(is_its_way).collect::<Vec<_>>();
        // Equal rows at the very ends of two pages fit too, but the wheel does not go that far.
        let expected = self.pixels_per_notch().map_or(0.0, |step| (step + 1.0) * notches as f32 + 2.0);
        // A step that was measured in the middle of an animation is too short, so it rules out no usual distance.
        let furthest = expected.max(LONGEST_PAGE * rows.len() as f32);
        let is_in_reach = |fit: &Fit| fit.pixels.abs() as f32 <= furthest;
        if fits.iter().any(is_in_reach) {
            fits.retain(is_in_reach);
        }
        let fewest = fits.iter().map(|fit| fit.differing).min().unwrap_or(0);
        fits.retain(|fit| fit.differing <= fewest + 2);
        fits
    }

    /// The page for a picture that has at least one fit. `notches` have led to it, if that is known.
    fn page_of(&mut self, frame: Frame, fits: &[Fit], notches: Option<u32>) -> Page {
        let fit = if self.steps.is_empty() { fits[0] } else { fits[fits.len() - 1] };
        let pixels = fit.pixels.unsigned_abs();
        let is_certain = fits.len() == 1;
        if let Some(notches) = notches.filter(|_| is_certain && self.steps.len() < MOST_NOTCHES as usize) {
            self.steps.push(pixels as f32 / notches as f32);
            self.steps.sort_by(f32::total_cmp);
        }
        Page { frame, pixels, is_certain }
    }
}

pub(super) async fn turn_wheel(
    operator: &mut Operator,
    control: &Control,
    direction: Direction,
    notches: u32,
) -> Result<Done> {
    operator.scroll(control.area.center(), direction, notches).await?;
    Ok(Done::Delivered)
}
