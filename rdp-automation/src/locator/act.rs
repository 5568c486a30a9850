//! The goal of acting once on the one match: through the agent if the tree has it, and otherwise with real input.

use rdp_agent_protocol::ui::{self as wire, ElementAction, RealInput, Role};

#[cfg(feature = "ocr")]
use super::drawn;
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
    has_sought: bool,
}

pub(super) struct ActOptions {
    pub input: RealInput,
    pub idempotency_key: Option<String>,
    pub min_confidence: f32,
    /// Where a drag ends.
    pub destination: Option<Finder>,
}

impl ActOptions {
    pub fn new(input: Option<RealInput>, idempotency_key: Option<String>) -> Self {
        Self { input: input.unwrap_or(RealInput::Allowed), idempotency_key, min_confidence: 0.0, destination: None }
    }
}

type Outcome = Result<Attempt<ActionResult<Target>>>;

impl Act {
    pub fn new(finder: &Finder, action: ElementAction, options: ActOptions) -> Result<Self> {
        let one_match = OneMatch::new(finder, options.min_confidence)?;
        Ok(Self {
            finder: finder.clone(),
            one_match,
            action,
            options,
            pointing: Pointing::default(),
            has_sought: false,
        })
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
        *to = target.click_point();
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

    /// The refusal for options that only the agent can honour.
    fn needs_the_tree(&self) -> Option<Error> {
        let what = match (&self.options.idempotency_key, self.options.input) {
            (Some(_), _) => "an idempotency key needs",
            (None, RealInput::Never) => "acting without real input needs",
            _ => return None,
        };
        let message =
            format!("{} was found only in the pixels, and {what} the accessibility tree", self.finder.describe());
        Some(Error::new(ErrorCode::ActionUnsupported, message).with_hint("Start the agent, or click and type"))
    }

    /// Why nothing can be sent for a match in the pixels, as they are in this look.
    #[cfg(feature = "ocr")]
    async fn obstacle(&self, target: &Target, look: &Look) -> Result<Option<Error>> {
        use ElementAction::*;
        let operates_it =
            !matches!(self.action, Hover | Drag { .. } | ClickBeside { .. } | Scroll { .. } | ContextMenu);
        if operates_it && let Some(refusal) = drawn::refusal_if_disabled(&self.finder, target, look).await? {
            return Ok(Some(refusal));
        }
        Ok(self.needs_the_tree().or_else(|| drawn::refusal(&self.finder, target, &self.action)))
    }

    #[cfg(feature = "ocr")]
    async fn in_the_pixels(&mut self, (target, look): (Target, Look), destination_pixels: &[Rect]) -> Outcome {
        if self.action == ElementAction::ScrollIntoView {
            return Ok(Attempt::Done(drawn::needless(target)));
        }
        if let Some(error) = self.obstacle(&target, &look).await? {
            return Ok(Attempt::NotYet(Pending::refused(error)));
        }
        let seen_in = look.frame().seq();
        let mut aimed = match self.pointing.aim(&self.finder, (target, look), destination_pixels).await? {
            Attempt::Done(aimed) => aimed,
            Attempt::NotYet(pending) => return Ok(Attempt::NotYet(pending)),
        };
        if aimed.look().frame().seq() != seen_in
            && let Some(error) = self.obstacle(&aimed.target, aimed.look()).await?
        {
            return Ok(Attempt::NotYet(Pending::refused(error)));
        }
        let middle = aimed.target.click_point();
        let (action, point) = match self.action.clone() {
            ElementAction::ClickBeside { click, offset } => {
                (ElementAction::Click(click), aimed.target.text_bounds().center().moved_by(offset))
            }
            ElementAction::ContextMenu => (
                ElementAction::Click(wire::Click { button: crate::Button::Right, count: 1, modifiers: Vec::new() }),
                middle,
            ),
            action @ (ElementAction::Click(_) | ElementAction::Hover | ElementAction::Drag { .. }) => (action, middle),
            action => return drawn::perform(&self.finder, aimed, &action).await.map(Attempt::Done),
        };
        aimed.perform(&self.finder, &action, point).await?;
        Ok(Attempt::Done(ActionResult::by_input(aimed.target)))
    }

    #[cfg(not(feature = "ocr"))]
    async fn in_the_pixels(&mut self, _: (Target, Look), _: &[Rect]) -> Outcome {
        Err(Error::new(ErrorCode::Unsupported, "this build cannot read the screen"))
    }

    /// Scrolls in search of a match that the pixels do not show whole. `None` if this look is no reason for that.
    #[cfg(feature = "ocr")]
    async fn seek(&mut self, look: &Look) -> Result<Option<Attempt<ActionResult<Target>>>> {
        let is_out_of_view = self.finder.picked(look).iter().all(Target::is_clipped);
        let may_seek = self.action == ElementAction::ScrollIntoView && self.needs_the_tree().is_none();
        if !may_seek || !is_out_of_view || !look.has_its_container() || look.matches.doubt.is_some() {
            return Ok(None);
        }
        // Another round is of use only once something else has changed the screen.
        if std::mem::replace(&mut self.has_sought, true) && self.finder.context().deadline().has_passed() {
            return Ok(Some(Attempt::NotYet(Pending::not_found(&self.finder, look.clone()))));
        }
        Ok(Some(match drawn::seek(&self.finder, look).await? {
            Some(found) => {
                Attempt::Done(ActionResult { delivery: crate::Delivery::Verified, ..ActionResult::by_input(found) })
            }
            None => Attempt::NotYet(Pending::not_found(&self.finder, self.finder.look().await?)),
        }))
    }
}

/// The roles of the controls that an action is for. They decide among several matches of a `target`.
pub(super) fn roles_for(action: &ElementAction) -> &'static [Role] {
    use Role::*;
    match action {
        ElementAction::Fill { .. } | ElementAction::Append { .. } => &[Edit, Spinner, Document, ComboBox],
        ElementAction::Toggle { .. } => &[CheckBox, RadioButton],
        ElementAction::Select { item: Some(_) } => &[ComboBox, List, Table, Tree, TabList],
        ElementAction::Select { item: None } => &[Tab, RadioButton, ListItem, TreeItem, Row, Cell],
        ElementAction::Expand { .. } => &[TreeItem, Cell, ComboBox, MenuItem],
        _ => &[],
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
        #[cfg(feature = "ocr")]
        if let Some(attempt) = self.seek(&look).await? {
            return Ok(attempt);
        }
        let (target, look) = match self.one_match.judge(look).await? {
            Attempt::Done(found) => found,
            Attempt::NotYet(pending) => return Ok(Attempt::NotYet(pending)),
        };
        if target.found_by != FoundBy::Tree {
            return self.in_the_pixels((target, look), &destination_pixels).await;
        }
        let query = match self.finder.for_the_agent(&look) {
            Some(query) => query,
            None => by_ref(&self.finder, &target)?,
        };
        self.through_the_agent(query, look).await
    }
}

/// The query for an element that no name leads to.
pub(super) fn by_ref(finder: &Finder, target: &Target) -> Result<wire::Query> {
    let reference = target.element.as_ref().map_or("", |element| &element.reference);
    let part = wire::Part { number: Some(super::ref_number(reference)?), ..wire::Part::default() };
    Ok(wire::Query { label: finder.describe().to_owned(), parts: vec![part], ..wire::Query::default() })
}
