//! Asking the agent's journal what became of a request.

use std::time::Duration;

use rdp_agent_protocol::{Effect, Fate, Request, RequestId};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Pushed, RunResult, request};
use crate::found::UiAction;
use crate::operation::prelude::*;
use crate::{Deadline, Seconds};

/// What a query may take beyond its wait.
const OVERHEAD: Duration = Duration::from_secs(60);

/// What became of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RequestState {
    /// It took no effect, and now never will, so it is safe to repeat.
    NeverRan,
    /// It has begun, and not ended.
    Running,
    /// It took effect.
    Finished,
    /// The journal cannot tell.
    Unknown,
}

/// The journal's answer about a request.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RequestOutcome {
    /// What became of it.
    pub state: RequestState,
    /// Why it never ran, if it arrived; or what went wrong after it had acted; or why the journal cannot tell.
    pub reason: Option<String>,
    /// The command that it started.
    pub run: Option<RunResult>,
    /// The file that it put in place.
    pub push: Option<Pushed>,
    /// What it did to an element, a window or a program, unless that went wrong.
    pub action: Option<UiAction>,
}

/// Asks what became of a run, a push or an action, also from a later session. A request that has not arrived is withdrawn, so
/// `never_ran` stays true.
#[parameters(call)]
pub struct QueryResult {
    /// The `request_id` of a result, or of an error's details.
    pub request_id: String,
    /// How long to wait for a running request to end.
    pub wait: Seconds,
}

impl Operation for QueryResult {
    const METADATA: Metadata =
        Metadata::new("agent.query_result", Changes::Nothing, Screen::NotNeeded, Permission::CommandsAndAllTools)
            .positional(&["request_id"]);
    type Output = RequestOutcome;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let id = RequestId::try_from(self.request_id).map_err(request::error)?;
        let deadline = Deadline::after(self.wait.duration() + OVERHEAD);
        let fate: Fate = request::ask(session, Request::Query { id, wait: self.wait.into() }, deadline).await?;
        let mut outcome =
            RequestOutcome { state: RequestState::Unknown, reason: None, run: None, push: None, action: None };
        let effect = match fate {
            Fate::NeverRan(failure) => {
                outcome.state = RequestState::NeverRan;
                outcome.reason = failure.map(|failure| failure.message);
                None
            }
            Fate::Running(effect) => {
                outcome.state = RequestState::Running;
                effect
            }
            Fate::Finished(effect) => {
                outcome.state = RequestState::Finished;
                Some(effect)
            }
            Fate::Unknown(why) => {
                outcome.reason = Some(why);
                None
            }
        };
        match effect {
            Some(Effect::Ran(report)) => outcome.run = Some(RunResult::new(*report, false)),
            Some(Effect::Pushed(report)) => outcome.push = Some(Pushed::new(report, false)),
            Some(Effect::Acted(acted)) => match UiAction::new(session, *acted, false) {
                Ok(action) => outcome.action = Some(action),
                Err(error) => {
                    if error.delivery() == crate::Delivery::Uncertain {
                        outcome.state = RequestState::Unknown;
                    }
                    outcome.reason = Some(error.message().to_owned());
                }
            },
            None => {}
        }
        Ok(outcome)
    }
}
