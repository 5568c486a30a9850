//! From a search to exactly one match that is still there.

use std::sync::Arc;
use std::time::Duration;

use rdp_core::Gesture;
use rdp_ocr::Cancel;

use super::found::{Found, listing};
use crate::models::run_cancellable;
use crate::{Deadline, Error, ErrorCode, Frame, Rect, Result, Seconds, Session};

/// A caret that blinks inside the match can spoil a check or two.
pub(super) const CHECKS_PER_LOOK: usize = 3;
const INPUT_TIMEOUT: Seconds = Seconds::new(30);
const LISTED_CANDIDATES: usize = 20;
const LISTED_MISSES: usize = 5;
/// A window that is still being drawn may lack a match that it is about to have.
const QUIET: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(300);
/// A line that reaches into a region can change outside it.
const REGION_MARGIN: u32 = 32;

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
    /// The boxes of the anchors, which a match depends on as much as on its own pixels.
    pub anchors: Vec<Rect>,
}

impl<T> Default for Sighting<T> {
    fn default() -> Self {
        Self { matches: Vec::new(), anchors: Vec::new() }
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
}

impl<'a, S: Search> Resolver<'a, S> {
    pub fn new(session: &'a Session, search: S, timeout: Seconds) -> Self {
        Self { session, search: search.into(), deadline: Deadline::after(timeout) }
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
        let mut has_paused = false;
        loop {
            let (is_last, frame) = (self.deadline.has_passed(), self.session.frame()?);
            let left = self.indexed(self.look(&frame).await?.matches);
            if left.is_empty() && has_paused {
                return Ok(());
            }
            if left.is_empty() {
                self.pause().await;
            } else if is_last || !self.changes(&frame).await? {
                let error = self.deadline.missed(&format!("{} to go from {}", self.search.describe(), listing(&left)));
                return Err(with_candidates(error, &left));
            }
            has_paused = left.is_empty();
        }
    }

    /// The one match, with the turn at the input that was taken before its pixels were last checked.
    pub async fn for_action(&self) -> Result<(S::Found, Gesture<'a>)> {
        loop {
            let (is_last, target) = (self.deadline.has_passed(), self.one().await?);
            // Other callers' gestures may change the screen, so they end before the final checks begin.
            let gesture = self.session.gesture(INPUT_TIMEOUT).await?;
            for check in 1..=CHECKS_PER_LOOK {
                let frame = self.session.frame()?;
                let Sighting { matches, anchors } = self.look(&frame).await?;
                let is_still = |now: &S::Found| {
                    now.place().contains(target.place().center()) && target.place().contains(now.place().center())
                };
                let Some(target) = self.choose(&frame, &matches).await?.filter(is_still) else { break };
                // A change anywhere could be a second match, and is looked at while there are checks to spare.
                let evidence = match check {
                    CHECKS_PER_LOOK => {
                        [target.place()].into_iter().chain(anchors).map(|place| place.grown(2)).collect()
                    }
                    _ => vec![self.watched(&frame)],
                };
                let is_untouched =
                    |place: &Rect| Ok(self.session.connection().frame_since(frame.seq(), *place)?.damage().is_empty());
                if evidence.iter().map(is_untouched).collect::<Result<Vec<_>>>()?.into_iter().all(|is| is) {
                    return Ok((target, gesture));
                }
            }
            if is_last {
                let message = format!("{} kept changing before it could be clicked", self.search.describe());
                return Err(with_candidates(Error::new(ErrorCode::TargetChanged, message), &[target])
                    .with_hint("Wait until the screen is stable first"));
            }
        }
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
            index => Ok(all.get(index.unwrap_or(0)).cloned()),
        }
    }

    fn watched(&self, frame: &Frame) -> Rect {
        self.search
            .region()
            .and_then(|region| region.grown(REGION_MARGIN).intersection(frame.bounds()))
            .unwrap_or(frame.bounds())
    }

    /// Waits for a change after this frame, and for a pause in the drawing. False if the deadline comes first.
    async fn changes(&self, frame: &Frame) -> Result<bool> {
        let region = self.search.region().map(|_| self.watched(frame));
        match self.session.connection().wait_for_change(Some(frame.seq()), region, self.deadline).await {
            Ok(_) => self.pause().await,
            Err(error) if error.code() == ErrorCode::Timeout => return Ok(false),
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    async fn pause(&self) {
        let _ = self
            .session
            .connection()
            .wait_until_stable(QUIET, self.search.region(), Deadline::after(LONGEST_PAUSE))
            .await;
    }

    async fn not_found(&self, frame: &Frame, all: &[S::Found]) -> Result<Error> {
        let (misses, wanted) = (self.misses(frame).await?, self.search.describe());
        let seen = match (self.search.index(), &misses.anchor) {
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
