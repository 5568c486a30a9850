//! From a search to exactly one match that is still there.

use std::sync::Arc;
use std::time::Duration;

use rdp_core::Gesture;
use rdp_ocr::Cancel;

use super::found::{Found, listing};
use crate::models::run_cancellable;
use crate::{Deadline, Error, ErrorCode, Frame, Rect, Result, Seconds, Session};

/// A caret that blinks inside the match can spoil a check or two.
const CHECKS_PER_LOOK: usize = 4;
const INPUT_TIMEOUT: Seconds = Seconds::new(30);
const LISTED_CANDIDATES: usize = 20;
const LISTED_MISSES: usize = 5;
/// A window that is still being drawn may lack a match that it is about to have.
const QUIET: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(300);
const REGION_MARGIN: u32 = 16;

/// A way of finding things in a frame. Its methods may take long, and run off the async threads.
pub(super) trait Search: Send + Sync + 'static {
    type Found: Found;
    const NOT_FOUND: ErrorCode;

    /// What is looked for, for an error's message.
    fn describe(&self) -> String;

    fn region(&self) -> Option<Rect>;

    /// Picks one of several matches.
    fn index(&self) -> Option<usize>;

    fn look(&self, frame: &Frame, cancel: &Cancel) -> Result<Sighting<Self::Found>>;

    /// What comes closest without matching.
    fn misses(&self, frame: &Frame, cancel: &Cancel) -> Result<Misses>;
}

pub(super) struct Sighting<T> {
    pub matches: Vec<T>,
    /// The pixels that the matches rest on: their whole lines, and their anchors'.
    pub grounds: Vec<Rect>,
    /// An anchor is absent, so nobody can say whether the things that were seen are the one that is meant.
    pub is_unplaced: bool,
}

impl<T> Sighting<T> {
    pub fn unplaced(were_any_seen: bool) -> Self {
        Self { matches: Vec::new(), grounds: Vec::new(), is_unplaced: were_any_seen }
    }
}

pub(super) struct Misses {
    /// An anchor that is not on the screen. The nearest are then its own.
    anchor: Option<String>,
    listing: String,
    nearest: serde_json::Value,
}

impl Misses {
    pub fn new(anchor: Option<&str>, nearest: impl IntoIterator<Item: Found>) -> Self {
        let nearest = nearest.into_iter().take(LISTED_MISSES).collect::<Vec<_>>();
        Self {
            anchor: anchor.map(str::to_owned),
            listing: listing(&nearest),
            nearest: serde_json::to_value(nearest).unwrap_or_default(),
        }
    }

    fn add_to(self, error: Error) -> Error {
        let error = error.with_detail("nearest", self.nearest);
        self.anchor.into_iter().fold(error, |error, anchor| error.with_detail("anchor", anchor))
    }
}

pub(super) struct Resolver<'a, S> {
    session: &'a Session,
    search: Arc<S>,
    deadline: Deadline,
    min_confidence: f32,
}

impl<'a, S: Search> Resolver<'a, S> {
    pub fn new(session: &'a Session, search: S, timeout: Seconds) -> Self {
        Self { session, search: search.into(), deadline: Deadline::after(timeout), min_confidence: 0.0 }
    }

    /// A match that is less certain still counts towards there being several, but is not taken.
    pub fn at_least(self, min_confidence: f32) -> Result<Self> {
        match (0.0..=1.0).contains(&min_confidence) {
            true => Ok(Self { min_confidence, ..self }),
            false => Err(Error::invalid(format!("min_confidence is 0 to 1, not {min_confidence}"))),
        }
    }

    /// The matches in the newest frame; with an index, that one at most.
    pub async fn all(&self) -> Result<(Frame, Vec<S::Found>)> {
        let frame = self.session.frame()?;
        let sighting = self.deadline.limit("the screen to be searched", self.look(&frame)).await?;
        Ok((frame, self.indexed(sighting.matches)))
    }

    /// Looks whenever the region changes, until there is a match. The last look is at the screen as the deadline left it.
    pub async fn one(&self) -> Result<S::Found> {
        loop {
            let (is_last, frame) = (self.deadline.has_passed(), self.session.frame()?);
            let all = self.look(&frame).await?.matches;
            if let Some(target) = self.choose(&frame, &all).await? {
                return Ok(target);
            }
            if is_last || !self.changes(&frame).await? {
                return Err(self.not_found(&frame, &all).await?);
            }
        }
    }

    /// Looks whenever the region changes, until there is no match, and still none once the drawing has paused.
    pub async fn none(&self) -> Result<()> {
        let (mut has_paused, mut was_seen) = (false, false);
        loop {
            let (is_last, frame) = (self.deadline.has_passed(), self.session.frame()?);
            let Sighting { matches, is_unplaced, .. } = self.look(&frame).await?;
            let left = self.indexed(matches);
            was_seen |= !left.is_empty();
            // An anchor that went along with the match is one thing; one that was never found may just be misspelt.
            let is_gone = left.is_empty() && (was_seen || !is_unplaced);
            if is_gone && has_paused {
                return Ok(());
            }
            if is_gone {
                self.pause(QUIET).await;
            } else if is_last || !self.changes(&frame).await? {
                let stays = self.deadline.missed(&format!("{} to go from {}", self.search.describe(), listing(&left)));
                return Err(match left.is_empty() {
                    true => self
                        .not_found(&frame, &[])
                        .await?
                        .with_hint("If the anchor goes too, wait for the anchor itself to go"),
                    false => with_candidates(stays, &left),
                });
            }
            has_paused = is_gone;
        }
    }

    /// The one match, with the turn at the input that was taken before its pixels were last checked.
    pub async fn for_action(&self) -> Result<(S::Found, Gesture)> {
        loop {
            let (is_last, target) = (self.deadline.has_passed(), self.one().await?);
            // Other callers' gestures may change the screen, so they end before the final checks begin.
            let gesture = self.session.gesture(INPUT_TIMEOUT).await?;
            gesture.let_pointer_rest().await;
            if let Some(target) = self.confirm(&target).await? {
                return Ok((target, gesture));
            }
            if is_last {
                let message = format!("{} kept changing before it could be clicked", self.search.describe());
                let error =
                    Error::new(ErrorCode::TargetChanged, message).with_hint("Wait until the screen is stable first");
                return Err(with_candidates(error, &[target]));
            }
        }
    }

    /// The match as it is now, if it is still the one and in the same place, and nothing has changed since that look.
    async fn confirm(&self, target: &S::Found) -> Result<Option<S::Found>> {
        let mut earlier = None;
        for _ in 0..CHECKS_PER_LOOK {
            self.pause(QUIET.saturating_sub(self.session.frame()?.age())).await;
            let frame = self.session.frame()?;
            let Sighting { matches, grounds, .. } = self.look(&frame).await?;
            let is_still = |now: &S::Found| {
                now.place().contains(target.place().center()) && target.place().contains(now.place().center())
            };
            let Some(target) = self.choose(&frame, &matches).await?.filter(is_still) else { break };
            // A change anywhere could be a second match. Once one has proved not to be, it is taken for an animation.
            let places = matches.iter().map(Found::place).collect::<Vec<_>>();
            let elsewhere = (earlier.as_ref() != Some(&places)).then(|| self.watched(&frame));
            let mut is_untouched = true;
            for place in grounds.iter().map(|place| place.grown(2)).chain(elsewhere) {
                is_untouched &= self.session.connection().frame_since(frame.seq(), place)?.damage().is_empty();
            }
            if is_untouched {
                return Ok(Some(target));
            }
            earlier = Some(places);
        }
        Ok(None)
    }

    async fn look(&self, frame: &Frame) -> Result<Sighting<S::Found>> {
        let (search, frame) = (self.search.clone(), frame.clone());
        run_cancellable(move |cancel| search.look(&frame, cancel)).await
    }

    async fn misses(&self, frame: &Frame) -> Result<Misses> {
        let (search, frame) = (self.search.clone(), frame.clone());
        run_cancellable(move |cancel| search.misses(&frame, cancel)).await
    }

    fn indexed(&self, all: Vec<S::Found>) -> Vec<S::Found> {
        match self.search.index() {
            Some(index) => all.into_iter().nth(index).into_iter().collect(),
            None => all,
        }
    }

    async fn choose(&self, frame: &Frame, all: &[S::Found]) -> Result<Option<S::Found>> {
        match self.search.index() {
            None if all.len() > 1 => Err(self.misses(frame).await?.add_to(ambiguous(&self.search.describe(), all))),
            index => Ok(all.get(index.unwrap_or(0)).filter(|found| found.confidence() >= self.min_confidence).cloned()),
        }
    }

    /// The region's rows from edge to edge, because a line that reaches into it can change outside it.
    fn watched(&self, frame: &Frame) -> Rect {
        let rows =
            self.search.region().map(|region| Rect { x: 0, width: frame.width(), ..region.grown(REGION_MARGIN) });
        rows.and_then(|rows| rows.intersection(frame.bounds())).unwrap_or(frame.bounds())
    }

    /// Waits for a change after this frame, and for a pause in the drawing. False if the deadline comes first.
    async fn changes(&self, frame: &Frame) -> Result<bool> {
        let region = self.search.region().map(|_| self.watched(frame));
        match self.session.connection().wait_for_change(Some(frame.seq()), region, self.deadline).await {
            Ok(_) => self.pause(QUIET).await,
            Err(error) if error.code() == ErrorCode::Timeout => return Ok(false),
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    async fn pause(&self, quiet: Duration) {
        if !quiet.is_zero() {
            let _ = self
                .session
                .connection()
                .wait_until_stable(quiet, self.search.region(), Deadline::after(LONGEST_PAUSE))
                .await;
        }
    }

    async fn not_found(&self, frame: &Frame, all: &[S::Found]) -> Result<Error> {
        let (misses, wanted) = (self.misses(frame).await?, self.search.describe());
        let doubtful = all.get(self.search.index().unwrap_or(0)).map(Found::confidence);
        let seen = match (self.search.index(), &misses.anchor) {
            _ if let Some(confidence) = doubtful => format!("{wanted} has a confidence of only {confidence:.2}"),
            (Some(index), _) if !all.is_empty() => {
                format!("{wanted} has no match number {index}, only {}", listing(all))
            }
            (_, Some(anchor)) => format!("the anchor {anchor:?} is not on the screen"),
            _ => format!("{wanted} is not on the screen"),
        };
        let nearest =
            if misses.listing.is_empty() { String::new() } else { format!("; the nearest is {}", misses.listing) };
        let code = if misses.anchor.is_some() { ErrorCode::TextNotFound } else { S::NOT_FOUND };
        let error = Error::new(code, format!("after {}, {seen}{nearest}", self.deadline.allowed()));
        Ok(misses.add_to(with_candidates(error, all)).with_hint("Check the query and the region, or raise the timeout"))
    }
}

pub(super) fn ambiguous(wanted: &str, all: &[impl Found]) -> Error {
    let error =
        Error::new(ErrorCode::AmbiguousTarget, format!("{wanted} matches {} times: {}", all.len(), listing(all)));
    with_candidates(error, all).with_hint("Narrow it with a region or by other text, or choose one by index")
}

pub(super) fn with_candidates(error: Error, all: &[impl Found]) -> Error {
    error.with_detail("candidates", &all[..all.len().min(LISTED_CANDIDATES)])
}
