//! The one loop in which every locator waits.

use std::time::Duration;

use futures_util::future::{BoxFuture, select_all};
use tokio::time::Instant;

use super::finder::Look;
use super::{Context, Finder, unpainted};
use crate::found::Target;
use crate::{Deadline, Error, ErrorCode, Result};

/// The agent does not report changes. Most show on the screen, and for the others it is asked again after this long.
const POLL: Duration = Duration::from_millis(250);
const SHORTEST_PAUSE: Duration = Duration::from_millis(15);

/// What a call is waiting for.
pub(crate) trait Goal: Send {
    type Output: Send;

    /// Completes the sentence "waiting for ...".
    fn describe(&self) -> String;

    /// The locators whose changes are worth another attempt.
    fn finders(&self) -> Vec<Finder>;

    /// Looks once. An error ends the call at once.
    fn attempt(&mut self) -> impl Future<Output = Result<Attempt<Self::Output>>> + Send;
}

pub(crate) enum Attempt<T> {
    Done(T),
    NotYet(Pending),
}

/// Why an attempt did not reach the goal.
pub(crate) struct Pending {
    /// For the call's log.
    seen: String,
    /// What the call fails with if no later attempt does better. It is only worked out then.
    failure: BoxFuture<'static, Error>,
    /// When to try again although nothing has changed.
    retry_at: Option<Instant>,
    /// Whether that retry only confirms this look, and so takes place even after the deadline.
    is_confirming: bool,
}

impl Pending {
    pub fn new(seen: String, failure: Error) -> Self {
        Self { seen, failure: Box::pin(async { failure }), retry_at: None, is_confirming: false }
    }

    /// For a refusal whose message says it all.
    pub fn refused(failure: Error) -> Self {
        Self::new(failure.message().to_owned(), failure)
    }

    /// For a look without the one match.
    pub(super) fn not_found(finder: &Finder, look: Look) -> Self {
        let seen = finder.summary(&look);
        let finder = finder.clone();
        Self {
            seen,
            failure: Box::pin(async move { finder.not_found(&look).await }),
            retry_at: None,
            is_confirming: false,
        }
    }

    pub(super) fn seen(&self) -> &str {
        &self.seen
    }

    pub(super) fn map_failure(self, change: impl FnOnce(Error) -> Error + Send + 'static) -> Self {
        let failure = self.failure;
        Self { failure: Box::pin(async move { change(failure.await) }), ..self }
    }

    pub(super) fn retry_at(self, moment: Instant) -> Self {
        Self { retry_at: Some(moment), ..self }
    }

    pub(super) fn confirm_at(self, moment: Instant) -> Self {
        Self { retry_at: Some(moment), is_confirming: true, ..self }
    }
}

/// Attempts the goal whenever something changes, until it is reached or the deadline has passed.
pub(crate) async fn resolve<G: Goal>(context: &Context, mut goal: G) -> Result<G::Output> {
    context.progress.log(format!("waiting for {}", goal.describe()));
    loop {
        let outcome = attempt_until_deadline(context, &mut goal).await;
        // Nothing was done, so the search goes on in the desktop that the server has handed the session over to.
        let is_interrupted = outcome.as_ref().is_err_and(|error| is_redirection(error) && error.is_safe_to_retry());
        if !is_interrupted || !context.backend.outlast_redirection(context.deadline()).await {
            return outcome.map_err(|error| context.progress.explain(error));
        }
        context.progress.log("followed a redirection".to_owned());
    }
}

fn is_redirection(error: &Error) -> bool {
    error.code() == ErrorCode::NotConnected
        && error.details().get("reason").is_some_and(|reason| reason == "redirected")
}

async fn attempt_until_deadline<G: Goal>(context: &Context, goal: &mut G) -> Result<G::Output> {
    let finders = goal.finders();
    loop {
        if let Some(popups) = &context.popups {
            popups.dismiss(context).await?;
        }
        let since = context.backend.frame()?.seq();
        let pending = match goal.attempt().await? {
            Attempt::Done(output) => return Ok(output),
            Attempt::NotYet(pending) => pending,
        };
        context.progress.log(pending.seen);

        let deadline = context.deadline();
        let retry_at = pending.retry_at.filter(|moment| pending.is_confirming || *moment < deadline.at());
        if retry_at.is_none() && deadline.has_passed() {
            return Err(pending.failure.await);
        }
        let until = retry_at.map_or(deadline, |moment| Deadline::after(moment - Instant::now()));
        let has_changed = wait_for_change(context, &finders, since, until).await?;
        if retry_at.is_none() && !has_changed {
            return Err(pending.failure.await);
        }
    }
}

async fn wait_for_change(context: &Context, finders: &[Finder], since: u64, until: Deadline) -> Result<bool> {
    let mut waits = finders.iter().map(|finder| finder.wait_for_change(since, until)).collect::<Vec<_>>();
    // A pop-up can appear anywhere, also outside the region that the locators watch.
    if finders.is_empty() || context.popups.as_ref().is_some_and(|popups| popups.are_due(since)) {
        waits.push(Box::pin(poll(context, since, until)));
    } else if context.popups.as_ref().is_some_and(|popups| popups.are_armed()) {
        waits.push(context.backend.wait_for_change(since, None, until));
    }
    select_all(waits).await.0
}

/// Waits for any change of the screen, but not for long.
pub(super) async fn poll(context: &Context, since: u64, deadline: Deadline) -> Result<bool> {
    // An animation must not keep the remote program answering all the time.
    tokio::time::sleep_until(deadline.within(SHORTEST_PAUSE).at()).await;
    context.backend.wait_for_change(since, None, deadline.within(POLL)).await?;
    Ok(!deadline.has_passed())
}

/// Waits for the one match.
pub(crate) async fn find_one(finder: &Finder, min_confidence: f32) -> Result<Target> {
    let goal = OneMatch::new(finder, min_confidence)?;
    let (target, _) = resolve(finder.context(), goal).await?;
    Ok(target)
}

/// The goal of there being exactly one match.
pub(super) struct OneMatch {
    finder: Finder,
    min_confidence: f32,
}

impl OneMatch {
    pub fn new(finder: &Finder, min_confidence: f32) -> Result<Self> {
        if !(0.0..=1.0).contains(&min_confidence) {
            return Err(Error::invalid(format!("min_confidence is 0 to 1, not {min_confidence}")));
        }
        Ok(Self { finder: finder.clone(), min_confidence })
    }

    /// A match that is less certain than asked still counts towards there being several, but is not taken.
    pub async fn judge(&self, look: Look) -> Result<Attempt<(Target, Look)>> {
        if let Some(error) = look.matches.dead_end {
            return Err(error);
        }
        let chosen = match (self.finder.choose(&look).await, unpainted::painted_by(&self.finder, &look)) {
            (Err(ambiguity), Some(moment)) => return Ok(Attempt::NotYet(Pending::refused(ambiguity).retry_at(moment))),
            (Ok(Some(target)), Some(moment)) if unpainted::may_be_behind(&self.finder, &look, target.text_bounds()) => {
                let message = format!("{} may be behind its window, which is not painted yet", self.finder.describe());
                let error = Error::new(ErrorCode::ElementNotReady, message);
                return Ok(Attempt::NotYet(Pending::refused(error).retry_at(moment)));
            }
            (chosen, _) => chosen?,
        };
        Ok(match chosen.filter(|target| target.confidence() >= self.min_confidence) {
            Some(target) => Attempt::Done((target, look)),
            None => Attempt::NotYet(Pending::not_found(&self.finder, look)),
        })
    }
}

impl Goal for OneMatch {
    type Output = (Target, Look);

    fn describe(&self) -> String {
        self.finder.describe().to_owned()
    }

    fn finders(&self) -> Vec<Finder> {
        vec![self.finder.clone()]
    }

    async fn attempt(&mut self) -> Result<Attempt<Self::Output>> {
        self.judge(self.finder.look().await?).await
    }
}
