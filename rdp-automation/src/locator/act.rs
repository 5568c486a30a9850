//! The goal of acting once on the one match: through the agent if the tree has it, and otherwise with the mouse.

use rdp_agent_protocol::ui::{self as wire, ElementAction, RealInput};

use super::finder::{Look, is_in_view};
use super::pointing::Pointing;
use super::resolve::OneMatch;
use super::{Attempt, Finder, Goal, Pending};
use crate::found::{ActionResult, FoundBy, Target};
use crate::{Error, ErrorCode, Rect, Result};

pub(super) struct Act {
    finder: Finder,
    one_match: OneMatch,
    action: ElementAction,
    options: ActOptions,
    pointing: Pointing,
}

pub(super) struct ActOptions {
    pub input: RealInput,
    pub idempotency_key: Option<String>,
    pub min_confidence: f32,
    /// Where a drag ends.
    pub destination: Option<Finder>,
}

impl ActOptions {
    pub fn with_input(input: RealInput) -> Self {
        Self { input, idempotency_key: None, min_confidence: 0.0, destination: None }
    }
}

type Outcome = Result<Attempt<ActionResult<Target>>>;

impl Act {
    pub fn new(finder: &Finder, action: ElementAction, options: ActOptions) -> Result<Self> {
        let one_match = OneMatch::new(finder, options.min_confidence)?;
        Ok(Self { finder: finder.clone(), one_match, action, options, pointing: Pointing::default() })
    }

    /// Puts a drag's destination into the action, and gives the pixels that it was recognised by.
    async fn aim_drag(&mut self) -> Result<Attempt<Vec<Rect>>> {
        let (Some(finder), ElementAction::Drag { to, .. }) = (&self.options.destination, &mut self.action) else {
            return Ok(Attempt::Done(Vec::new()));
        };
        let (target, look) = match OneMatch::new(finder, 0.0)?.attempt().await? {
            Attempt::Done(found) => found,
            Attempt::NotYet(pending) => return Ok(Attempt::NotYet(pending)),
        };
        *to = target.bounds.unwrap_or_default().center();
        let is_covered = finder.covering(&look, &target).await?.iter().any(|cover| cover.contains(*to));
        if is_covered || !is_in_view(&target) {
            let message = format!("{} is covered or out of view, so nothing can be dropped on it", finder.describe());
            return Ok(Attempt::NotYet(Pending::refused(Error::new(ErrorCode::ElementNotReady, message))));
        }
        Ok(Attempt::Done(look.evidence().collect()))
    }

    #[cfg(feature = "agent")]
    async fn through_the_agent(&self, query: wire::Query, look: Look) -> Outcome {
        let context = self.finder.context();
        let command =
            wire::UiCommand::Element { query: Box::new(query), action: self.action.clone(), input: self.options.input };
        let key = self.options.idempotency_key.clone();
        let has_container = look.scope.container.is_some();
        let deadline = super::source::look_deadline(context);
        match context.backend.agent().act(command, key, deadline, context.progress.overrun()).await {
            Ok(done) => Ok(Attempt::Done(done.map(Target::from))),
            Err(error) if !error.is_safe_to_retry() => Err(error),
            // The container was found in this attempt, so the next attempt can find it again under a new ref.
            Err(error) if error.code() == ErrorCode::StaleRef && has_container => {
                Ok(Attempt::NotYet(Pending::refused(error)))
            }
            Err(error) if crate::agent::ui::is_too_early(&error) => Ok(Attempt::NotYet(self.refusal(error, look))),
            Err(error) => Err(error),
        }
    }

    #[cfg(not(feature = "agent"))]
    async fn through_the_agent(&self, _: wire::Query, _: Look) -> Outcome {
        Err(Error::new(ErrorCode::AgentUnavailable, "this build has no agent"))
    }

    /// The agent searches for near misses only when it is asked to, which is once the call has failed.
    fn refusal(&self, error: Error, look: Look) -> Pending {
        let is_about_the_match = error.code() == ErrorCode::ElementNotFound && !error.details().contains_key("element");
        if is_about_the_match && self.finder.picked(&look).is_empty() {
            return Pending::not_found(&self.finder, look);
        }
        Pending::refused(error)
    }

    /// Why the mouse alone will not do, as words that go before "the accessibility tree".
    fn what_needs_the_tree(&self) -> Option<&'static str> {
        if self.options.idempotency_key.is_some() {
            return Some("an idempotency key needs");
        }
        if matches!(self.options.input, RealInput::Never) {
            return Some("acting without real input needs");
        }
        match self.action {
            ElementAction::Click(_)
            | ElementAction::ClickBeside { .. }
            | ElementAction::Hover
            | ElementAction::Drag { .. } => None,
            _ => Some("that action needs"),
        }
    }

    async fn with_the_mouse(&mut self, found: (Target, Look), destination_pixels: &[Rect]) -> Outcome {
        if let Some(what) = self.what_needs_the_tree() {
            let message =
                format!("{} was found only in the pixels, and {what} the accessibility tree", self.finder.describe());
            let error =
                Error::new(ErrorCode::ActionUnsupported, message).with_hint("Start the agent, or click and type");
            return Ok(Attempt::NotYet(Pending::refused(error)));
        }
        Ok(match self.pointing.attempt(&self.finder, found, &self.action, destination_pixels).await? {
            Attempt::Done(target) => Attempt::Done(ActionResult::by_input(target)),
            Attempt::NotYet(pending) => Attempt::NotYet(pending),
        })
    }
}

impl Goal for Act {
    type Output = ActionResult<Target>;

    fn describe(&self) -> String {
        format!("{} to be ready for the action", self.finder.describe())
    }

    fn finders(&self) -> Vec<Finder> {
        let mut finders = vec![self.finder.clone()];
        finders.extend(self.options.destination.clone());
        finders
    }

    async fn attempt(&mut self) -> Outcome {
        let context = self.finder.context().clone();
        context.backend.await_control(context.deadline()).await?;
        let destination_pixels = match self.aim_drag().await? {
            Attempt::Done(evidence) => evidence,
            Attempt::NotYet(pending) => return Ok(Attempt::NotYet(pending)),
        };

        // The agent finds and acts in one request. That is quicker, and a repeated idempotency key gets its recorded
        // result even if the match has gone.
        let prepared = self.finder.prepare(context.backend.frame()?).await?;
        if let Some(query) = self.finder.for_the_agent(&prepared) {
            return self.through_the_agent(query, prepared).await;
        }

        let look = self.finder.complete(prepared).await?;
        let (target, look) = match self.one_match.judge(look).await? {
            Attempt::Done(found) => found,
            Attempt::NotYet(pending) => return Ok(Attempt::NotYet(pending)),
        };
        if target.found_by != FoundBy::Tree {
            return self.with_the_mouse((target, look), &destination_pixels).await;
        }
        let query = match self.finder.for_the_agent(&look) {
            Some(query) => query,
            None => by_ref(&self.finder, &target)?,
        };
        self.through_the_agent(query, look).await
    }
}

/// The query for an element that no name leads to.
fn by_ref(finder: &Finder, target: &Target) -> Result<wire::Query> {
    let reference = target.element.as_ref().map_or("", |element| &element.reference);
    let part = wire::Part { number: Some(super::ref_number(reference)?), ..wire::Part::default() };
    Ok(wire::Query { label: finder.describe().to_owned(), parts: vec![part], ..wire::Query::default() })
}
