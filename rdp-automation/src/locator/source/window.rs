//! Finding windows, through the agent or a RemoteApp's server.

use futures_util::future::BoxFuture;
use rdp_agent_protocol::ui as wire;

use super::tree::{explaining_deadline, look_deadline};
use super::{Explanation, Matches, Scope, Source};
use crate::agent::ui::is_too_early;
use crate::found::Target;
use crate::locator::Context;
use crate::locator::resolve::poll;
use crate::{Deadline, ErrorCode, Result};

pub(super) struct WindowSource {
    context: Context,
    query: wire::WindowQuery,
}

impl WindowSource {
    pub fn new(context: &Context, query: wire::WindowQuery) -> Self {
        // The finder applies the index, as it does for every source.
        Self { context: context.clone(), query: wire::WindowQuery { index: None, ..query } }
    }
}

impl Source for WindowSource {
    fn describe(&self) -> String {
        format!("the window {}", self.query.label).trim_end().to_owned()
    }

    fn query<'a>(&'a self, _: &'a Scope) -> BoxFuture<'a, Result<Matches>> {
        Box::pin(async move {
            match self.context.backend.agent().windows(self.query.clone(), look_deadline(&self.context)).await {
                Ok(windows) => {
                    Ok(Matches { all: windows.into_iter().map(Target::from).collect(), ..Matches::default() })
                }
                Err(error) if error.code() == ErrorCode::StaleRef => {
                    Ok(Matches { dead_end: Some(error), ..Matches::default() })
                }
                Err(error) => Err(error),
            }
        })
    }

    fn wait_for_change(&self, since: u64, deadline: Deadline) -> BoxFuture<'_, Result<bool>> {
        Box::pin(poll(&self.context, since, deadline))
    }

    fn explain<'a>(&'a self, _: &'a Scope, _: &'a str) -> BoxFuture<'a, Result<Explanation>> {
        Box::pin(async move {
            Ok(match self.context.backend.agent().window(self.query.clone(), explaining_deadline()).await {
                Err(error) if is_too_early(&error) || error.code() == ErrorCode::AmbiguousTarget => {
                    Explanation::Whole(error)
                }
                _ => Explanation::Parts { code: ErrorCode::WindowNotFound, missing_anchor: None, nearest: Vec::new() },
            })
        })
    }
}
