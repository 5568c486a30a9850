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
    one: OneMatch,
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
        let one = OneMatch::new(finder, options.min_confidence)?;
        Ok(Self { finder: finder.clone(), one, action, options, pointing: Pointing::default() })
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
        let looking = super::source::look_deadline(context);
        match context.backend.agent().act(command, key, looking, context.progress.overrun()).await {
            Ok(done) => Ok(Attempt::Done(done.map(Target::from))),
            Err(error) if !error.is_safe_to_retry() => Err(error),
            // The container's ref is only as old as this attempt.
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

    async fn with_the_mouse(&mut self, found: (Target, Look), also: &[Rect]) -> Outcome {
        let needs_agent = match (&self.action, &self.options) {
            (_, ActOptions { idempotency_key: Some(_), .. }) => Some("an idempotency key needs"),
            (_, ActOptions { input: RealInput::Never, .. }) => Some("acting without real input needs"),
            (
                ElementAction::Click(_)
                | ElementAction::ClickBeside { .. }
                | ElementAction::Hover
                | ElementAction::Drag { .. },
                _,
            ) => None,
            _ => Some("that action needs"),
        };
        if let Some(what) = needs_agent {
            let message =
                format!("{} was found only in the pixels, and {what} the accessibility tree", self.finder.describe());
            let error =
                Error::new(ErrorCode::ActionUnsupported, message).with_hint("Start the agent, or click and type");
            return Ok(Attempt::NotYet(Pending::refused(error)));
        }
        Ok(match self.pointing.attempt(&self.finder, found, &self.action, also).await? {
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
        [self.finder.clone()].into_iter().chain(self.options.destination.clone()).collect()
    }

    async fn attempt(&mut self) -> Outcome {
        let context = self.finder.context().clone();
        context.backend.await_control(context.deadline()).await?;
        let destination = match self.aim_drag().await? {
            Attempt::Done(evidence) => evidence,
            Attempt::NotYet(pending) => return Ok(Attempt::NotYet(pending)),
        };

        // The agent finds and acts in one request. That is quicker, and a key's record is given even if the match has gone.
        let prepared = self.finder.prepare(context.backend.frame()?).await?;
        if let Some(query) = self.finder.for_the_agent(&prepared) {
            return self.through_the_agent(query, prepared).await;
        }

        let (target, look) = match self.one.judge(self.finder.complete(prepared).await?).await? {
            Attempt::Done(found) => found,
            Attempt::NotYet(pending) => return Ok(Attempt::NotYet(pending)),
        };
        if target.found_by != FoundBy::Tree {
            return self.with_the_mouse((target, look), &destination).await;
        }
        let query = self.finder.for_the_agent(&look).map_or_else(|| by_ref(&self.finder, &target), Ok)?;
        self.through_the_agent(query, look).await
    }
}

/// The query for an element that no name leads to.
fn by_ref(finder: &Finder, target: &Target) -> Result<wire::Query> {
    let reference = target.element.as_ref().map_or("", |element| &element.reference);
    let part = wire::Part { number: Some(super::ref_number(reference)?), ..wire::Part::default() };
    Ok(wire::Query { label: finder.describe().to_owned(), parts: vec![part], ..wire::Query::default() })
}
