//! Deciding that something has gone. One look that misses it is not enough.

use std::time::Duration;

use rdp_agent_protocol::ui::ElementState;
use tokio::time::Instant;

use super::finder::Look;
use super::source::LastSeen;
use super::{Attempt, Finder, Goal, Pending};
use crate::found::{Target, listing, with_candidates};
use crate::{Deadline, Rect, Result};

/// How long the match's place must stay unchanged. Programs blank a label for up to half this long to redraw it.
const STILL_FOR: Duration = Duration::from_millis(600);
/// If the place never stops changing, this many looks over `MISSED_FOR` must miss the match instead.
const MIN_MISSES: u32 = 3;
const MISSED_FOR: Duration = Duration::from_secs(1);
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(1);

/// The goal of there being no match.
pub(super) struct Gone {
    finder: Finder,
    /// Whether a match that is not shown counts as gone.
    ignores_hidden: bool,
    last_seen: Option<LastSeen>,
    /// The windows of the last matches from the tree.
    last_windows: Vec<String>,
    misses: Option<Misses>,
}

/// An unbroken run of looks that missed the match.
struct Misses {
    first_at: Instant,
    count: u32,
}

impl Gone {
    pub fn new(finder: &Finder, ignores_hidden: bool) -> Self {
        Self { finder: finder.clone(), ignores_hidden, last_seen: None, last_windows: Vec::new(), misses: None }
    }

    fn timeout(&self, seen: String, places: &str) -> Pending {
        let awaited = format!("{} to go{places}", self.finder.describe());
        Pending::new(seen, self.finder.context().deadline().missed(&awaited))
    }

    /// Why this look does not show that the match has gone. `None` if it does show that.
    async fn reason_to_wait(&mut self, look: &Look) -> Result<Option<Pending>> {
        let mut left = self.finder.picked(look).to_vec();
        left.retain(|found| !self.ignores_hidden || is_shown(found));
        if !left.is_empty() {
            let listed = listing(&left);
            let pending = self.timeout(format!("still there: {listed}"), &format!(" from {listed}"));
            self.last_seen = Some(LastSeen { frame: look.frame().clone(), matches: left.clone() });
            self.last_windows.clone_from(&look.matches.windows);
            return Ok(Some(pending.map_failure(move |error| with_candidates(error, &left))));
        }
        if let Some(doubt) = &look.matches.doubt
            && !self.has_gone_from_its_window().await?
        {
            return Ok(Some(Pending::refused(doubt.clone())));
        }
        // An anchor may have gone along with the match, but one that was never found may just be misspelt.
        if look.matches.missing_anchor.is_some() && self.last_seen.is_none() {
            let pending = Pending::not_found(&self.finder, look.clone());
            let hint = "If the anchor goes too, wait for the anchor itself to go";
            return Ok(Some(pending.map_failure(move |error| error.with_hint(hint))));
        }
        let Some(place) = self.finder.overlooked(look, self.last_seen.as_ref()).await? else { return Ok(None) };
        Ok(Some(self.timeout(format!("not read, but still drawn in {place}"), &format!(" from {place}"))))
    }

    /// Once it is known which window had the element, other programs that do not answer no longer matter.
    #[cfg(feature = "agent")]
    async fn has_gone_from_its_window(&self) -> Result<bool> {
        let [window] = &self.last_windows[..] else { return Ok(false) };
        let look = self.finder.prepare(self.finder.context().backend.frame()?).await?;
        let Some(query) = self.finder.for_the_agent(&look) else { return Ok(false) };
        super::source::is_absent_from_window(self.finder.context(), query, window, self.ignores_hidden).await
    }

    #[cfg(not(feature = "agent"))]
    async fn has_gone_from_its_window(&self) -> Result<bool> {
        Ok(false)
    }

    /// Where the match would come back.
    fn place(&self, look: &Look) -> Rect {
        let places = self.last_seen.iter().flat_map(|seen| &seen.matches).flat_map(|found| found.bounds);
        places.reduce(Rect::union).or(look.scope.region).unwrap_or(look.frame().bounds())
    }
}

impl Goal for Gone {
    type Output = ();

    fn describe(&self) -> String {
        format!("{} to go", self.finder.describe())
    }

    fn finders(&self) -> Vec<Finder> {
        vec![self.finder.clone()]
    }

    async fn attempt(&mut self) -> Result<Attempt<()>> {
        let looked_at = Instant::now();
        let look = self.finder.look().await?;
        if let Some(pending) = self.reason_to_wait(&look).await? {
            self.misses = None;
            return Ok(Attempt::NotYet(pending));
        }
        let misses = self.misses.get_or_insert(Misses { first_at: looked_at, count: 0 });
        misses.count += 1;
        if misses.count >= MIN_MISSES && looked_at - misses.first_at >= MISSED_FOR {
            return Ok(Attempt::Done(()));
        }

        // A server that is busy may be holding back the picture in which the match returns.
        let backend = &self.finder.context().backend;
        backend.catch_up(Deadline::after(CATCH_UP_TIMEOUT)).await;
        let place = self.place(&look);
        let still_at = backend.recent_changes(place).last().map(|change| change.at + STILL_FOR);
        let is_current = !backend.has_changed(look.frame().seq(), place)?;
        if is_current && still_at.is_none_or(|moment| moment <= Instant::now()) {
            return Ok(Attempt::Done(()));
        }
        let between_looks = MISSED_FOR / (MIN_MISSES - 1);
        let next_look_at = still_at.unwrap_or(looked_at).min(looked_at + between_looks);
        let pending = self.timeout("no match, which has yet to last".to_owned(), "");
        Ok(Attempt::NotYet(pending.confirm_at(next_look_at)))
    }
}

/// Whether a match is shown. A match in the pixels always is.
pub(super) fn is_shown(target: &Target) -> bool {
    target.element.as_ref().is_none_or(|element| element.is(ElementState::Visible))
}
