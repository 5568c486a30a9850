//! Scrolling a pane on by one page, in a program that may answer late or draw in parts.

mod end;
mod half_drawn;
mod rest;

pub(super) use self::half_drawn::Habits;
use std::ops::Range;
use std::time::Duration;

use rdp_ocr::{Fit, Shift};

use super::{LONGEST_PAGE, Page, Paged, Pane, SLOW_REACTION};
use crate::locator::drawn::operator::{Operator, PATIENCE};
use crate::{Deadline, Direction, Frame, Result};

/// So many tries are made to mend a page, besides one for each notch that it may have gone too far.
const SPARE_TRIES: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Each row has to be in view at some time.
    Searching,
    /// Each distance has to be exact.
    Reading,
}

/// Where the pane stands, compared with the starting picture.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Position {
    Unmoved,
    Ahead,
    Behind,
    /// The picture is half drawn, or has too little in common with the starting one.
    Unknown,
}

use Position::{Ahead, Behind, Unknown, Unmoved};

fn has_left(position: Position) -> bool {
    matches!(position, Ahead | Unknown)
}

/// GTK comes back to a place one pixel off.
fn is_off_by_rounding(shift: &Shift) -> bool {
    matches!(shift, Shift::Changed { fits, .. } if fits.iter().any(|fit| fit.pixels.abs() == 1 && fit.differing == 0))
}

pub(super) struct Paging<'a> {
    pane: &'a mut Pane,
    operator: &'a mut Operator,
    start: &'a Frame,
    direction: Direction,
    purpose: Purpose,
    /// The notches onwards, less those back.
    notches: u32,
    /// Whether the first turn went unanswered, so that it may have been lost.
    has_probed: bool,
    is_going_back: bool,
    /// The last picture that was looked at, and how it differs from the starting one.
    frame: Frame,
    shift: Shift,
}

impl<'a> Paging<'a> {
    pub fn new(
        pane: &'a mut Pane,
        operator: &'a mut Operator,
        start: &'a Frame,
        direction: Direction,
        purpose: Purpose,
    ) -> Self {
        Self {
            pane,
            operator,
            start,
            direction,
            purpose,
            notches: 0,
            has_probed: false,
            is_going_back: false,
            frame: start.clone(),
            shift: Shift::None,
        }
    }

    pub async fn run(mut self) -> Result<Paged> {
        let notches = self.pane.notches_for_a_page();
        self.turn_onwards(notches).await?;
        self.watch(self.pane.usual_reaction, has_left).await?;
        for _ in 0..notches + SPARE_TRIES {
            match self.position() {
                Unmoved => {
                    self.has_probed = true;
                    if let Some(end) = self.probe_for_the_end().await? {
                        return Ok(end);
                    }
                    self.pane.usual_reaction = SLOW_REACTION;
                }
                Ahead => {
                    if self.is_whole().await? {
                        return Ok(Paged::Moved(self.into_page()));
                    }
                }
                Behind => self.undo_a_late_turn().await?,
                // The picture may be from the middle of a drawing or an animation.
                Unknown if self.watch(self.pane.usual_reaction, |_| true).await? => {}
                Unknown if self.notches > 1 => self.step_back().await?,
                Unknown if self.purpose == Purpose::Reading && self.watch(PATIENCE, |_| true).await? => {}
                Unknown => break,
            }
        }
        Ok(Paged::Lost)
    }

    async fn undo_a_late_turn(&mut self) -> Result<()> {
        self.pane.note_lag();
        if !self.watch(self.pane.usual_reaction, |position| position != Behind).await? {
            self.turn_onwards(1).await?;
            self.watch(PATIENCE, |position| position != Behind).await?;
        }
        Ok(())
    }

    /// For a pane that has gone too far.
    async fn step_back(&mut self) -> Result<()> {
        // The next change need not be the answer to this turn.
        self.pane.note_lag();
        self.pane.steps.clear();
        self.turn_back(1).await?;
        self.watch(PATIENCE, |_| true).await?;
        if self.position() == Unmoved {
            self.notches = 0;
        }
        Ok(())
    }

    async fn turn_onwards(&mut self, notches: u32) -> Result<()> {
        self.notches += notches;
        self.is_going_back = false;
        self.pane.turn(self.operator, self.direction, notches).await
    }

    async fn turn_back(&mut self, notches: u32) -> Result<()> {
        self.notches = self.notches.saturating_sub(notches);
        self.is_going_back = true;
        self.pane.turn(self.operator, self.back(), notches).await
    }

    fn back(&self) -> Direction {
        if self.direction == Direction::Down { Direction::Up } else { Direction::Down }
    }

    /// Looks at each new picture, until one shows an awaited position. False if the patience ends first.
    async fn watch(&mut self, patience: Duration, is_awaited: impl Fn(Position) -> bool) -> Result<bool> {
        let deadline = Deadline::after(patience);
        while self.operator.reacts(self.pane.watched_area(), self.frame.seq(), deadline.remaining()).await? {
            self.frame = self.operator.settled(self.pane.watched_area()).await?;
            self.shift = self.pane.shift(self.start, &self.frame).await?;
            self.pane.note_view(&self.shift);
            if is_awaited(self.position()) {
                return Ok(true);
            }
            if deadline.has_passed() {
                break;
            }
        }
        Ok(false)
    }

    fn fits_ahead(&self) -> Vec<Fit> {
        self.pane.fits(&self.shift, self.direction, self.notches)
    }

    fn position(&self) -> Position {
        if self.shift == Shift::None {
            return Unmoved;
        }
        match (&self.fits_ahead()[..], &self.pane.fits(&self.shift, self.back(), 1)[..]) {
            ([], []) => Unknown,
            ([], _) => Behind,
            // Equal rows at the far ends of the two pictures fit as well.
            ([ahead], [behind]) if behind.pixels.abs() < ahead.pixels.abs() => Behind,
            ([nearest, ..], _) if self.may_fit_by_chance(nearest) => Unknown,
            ([_], []) if self.has_moved_only_in_part() => Unknown,
            (_, []) | ([_], [_]) => Ahead,
            _ if self.is_going_back => Unknown,
            _ => Ahead,
        }
    }

    /// Whether a table has gone so far that only its last rows are left in view, although it can go less far.
    fn may_fit_by_chance(&self, fit: &Fit) -> bool {
        let is_the_shortest_step = self.notches <= 1 && !self.is_going_back;
        let is_too_far = |view: &Range<u32>| fit.pixels.abs() as f32 > LONGEST_PAGE * view.len() as f32;
        self.purpose == Purpose::Reading && !is_the_shortest_step && self.pane.view.as_ref().is_some_and(is_too_far)
    }

    fn into_page(self) -> Page {
        let fits = self.fits_ahead();
        // If turns may be lost or on their way, it is not known how many notches the picture shows.
        let notches = (!self.has_probed && !self.pane.may_lag()).then_some(self.notches.max(1));
        self.pane.lagging_pages = self.pane.lagging_pages.saturating_sub(1);
        self.pane.page_of(self.frame, &fits, notches)
    }
}
