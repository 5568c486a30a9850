//! From a query to exactly one match that is still there.

use std::time::Duration;

use rdp_core::Gesture;

use super::matching::{Match, Pattern, Query};
use super::reading::{Reading, look, read};
use crate::{Deadline, Error, ErrorCode, Frame, Rect, Result, Seconds, Session, models};

/// Rows around a change that are read with it, so that the lines which it touches are whole.
const CONTEXT_ROWS: u32 = 32;
/// A caret that blinks inside the match can spoil a check or two.
const CHECKS_PER_LOOK: usize = 3;
const INPUT_TIMEOUT: Seconds = Seconds::new(30);
const LISTED_CANDIDATES: usize = 20;

pub(super) struct Resolved {
    pub target: Match,
    all: Vec<Match>,
    pattern: Pattern,
    reading: Reading,
}

/// Looks whenever the region changes, until there is a match. The last look is at the screen as the deadline left it.
pub(super) async fn one(session: &Session, query: &Query, deadline: Deadline) -> Result<Resolved> {
    let pattern = query.compile(&*models::reader().await?)?;
    loop {
        let is_last = deadline.has_passed();
        let reading = look(session, query.region).await?;
        let all = pattern.matches(&reading.lines);
        if all.len() > 1 && query.index.is_none() {
            return Err(ambiguous(query, &all));
        }
        if let Some(target) = all.get(query.index.unwrap_or(0)).cloned() {
            return Ok(Resolved { target, all, pattern, reading });
        }
        let connection = session.connection();
        match connection.wait_for_change(Some(reading.frame.seq()), query.region, deadline).await {
            Ok(_) if !is_last => {
                // Reading a window that is half drawn would only delay reading the finished one.
                let pause = deadline.within(Duration::from_millis(400));
                let _ = connection.wait_until_stable(Duration::from_millis(80), query.region, pause).await;
            }
            Err(error) if error.code() != ErrorCode::Timeout => return Err(error),
            _ => return Err(not_found(query, &all, pattern.nearest(&reading.lines), deadline)),
        }
    }
}

/// The one match, with the turn at the input that was taken before its pixels were last checked.
pub(super) async fn for_action<'a>(
    session: &'a Session,
    query: &Query,
    deadline: Deadline,
) -> Result<(Match, Gesture<'a>)> {
    loop {
        let is_last = deadline.has_passed();
        let mut resolved = one(session, query, deadline).await?;
        for _ in 0..CHECKS_PER_LOOK {
            // Other callers' gestures may change the screen, so they end before the final checks begin.
            let gesture = session.gesture(INPUT_TIMEOUT).await?;
            let frame = session.connection().frame_since(resolved.reading.frame.seq(), resolved.reading.region)?;
            if !resolved.holds_in(&frame).await? {
                break;
            }
            if session.frame()?.matches(&frame, resolved.target.bounds()) {
                return Ok((resolved.target, gesture));
            }
            resolved.reading.frame = frame;
        }
        if is_last {
            return Err(Error::new(
                ErrorCode::TargetChanged,
                format!("{:?} kept changing before it could be clicked", query.text),
            )
            .with_hint("Wait until the screen is stable first")
            .with_detail("candidates", resolved.all));
        }
    }
}

impl Resolved {
    /// Whether the rows that changed since the reading still have the same matches: none moved, went or came.
    async fn holds_in(&self, frame: &Frame) -> Result<bool> {
        let region = self.reading.region;
        if frame.bounds() != self.reading.frame.bounds() {
            return Ok(false);
        }
        for rows in changed_rows(frame.damage(), region) {
            let touches = |found: &&Match| rows.intersection(found.bounds()).is_some();
            let before = self.all.iter().filter(touches).collect::<Vec<_>>();
            let band = before.iter().fold(rows, |band, found| band.union(found.bounds())).grown(CONTEXT_ROWS);
            let now = self.pattern.matches(&read(frame, band.intersection(region).unwrap_or(region)).await?);
            let now = now.iter().filter(touches).collect::<Vec<_>>();
            let is_same =
                |(a, b): (&&Match, &&Match)| a.bounds().contains(b.center()) && b.bounds().contains(a.center());
            if now.len() != before.len() || !before.iter().zip(&now).all(is_same) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The changes, widened to the region's full width and joined where they are close.
fn changed_rows(damage: &[Rect], region: Rect) -> Vec<Rect> {
    let mut rows =
        damage.iter().map(|changed| Rect { x: region.x, width: region.width, ..*changed }).collect::<Vec<_>>();
    rows.sort_by_key(|rows| rows.y);
    rows.dedup_by(|next, previous| {
        let is_close = next.y <= previous.bottom() + 2 * CONTEXT_ROWS;
        *previous = if is_close { previous.union(*next) } else { *previous };
        is_close
    });
    rows
}

fn listing(matches: &[Match]) -> String {
    let describe = |found: &Match| format!("{:?} at ({}, {})", found.line, found.center_x, found.center_y);
    let rest = if matches.len() > 5 { ", ..." } else { "" };
    matches.iter().take(5).map(describe).collect::<Vec<_>>().join(", ") + rest
}

fn ambiguous(query: &Query, all: &[Match]) -> Error {
    Error::new(ErrorCode::AmbiguousTarget, format!("{:?} matches {} times: {}", query.text, all.len(), listing(all)))
        .with_hint("Narrow it with exact or a region, or choose one by index")
        .with_detail("candidates", &all[..all.len().min(LISTED_CANDIDATES)])
}

fn not_found(query: &Query, all: &[Match], nearest: Vec<Match>, deadline: Deadline) -> Error {
    let seen = match query.index {
        Some(index) if !all.is_empty() => format!("has no match number {index}, only {}", listing(all)),
        _ if nearest.is_empty() => "is not on the screen".to_owned(),
        _ => format!("is not on the screen; the nearest text is {}", listing(&nearest)),
    };
    Error::new(ErrorCode::TextNotFound, format!("after {}, {:?} {seen}", deadline.allowed(), query.text))
        .with_hint("Check the spelling and the region, or raise the timeout")
        .with_detail("candidates", &all[..all.len().min(LISTED_CANDIDATES)])
        .with_detail("nearest", nearest)
}
