//! Finding controls in the accessibility tree, through the agent.

use std::time::Duration;

use futures_util::future::BoxFuture;
use rdp_agent_protocol::ui::{self as wire, Part};

use super::{Explanation, Matches, PlacedAnchor, Scope, Source};
use crate::agent::ui::{SHORTEST_LOOK, is_too_early};
use crate::found::Target;
use crate::locator::resolve::poll;
use crate::locator::{Context, ref_number};
use crate::{Deadline, ErrorCode, Rect, Result};

/// How long the agent may search for near misses, once the call has failed.
const EXPLAIN_TIMEOUT: Duration = Duration::from_secs(1);
const DOUBT_HINT: &str = "Name the window, if the element is not in that program";

pub(super) struct TreeSource {
    context: Context,
    query: wire::Query,
}

impl TreeSource {
    pub fn new(context: &Context, query: wire::Query) -> Self {
        Self { context: context.clone(), query }
    }

    fn query_in(&self, scope: &Scope) -> wire::Query {
        let mut query = self.query.clone();
        query.region = scope.region.map(Rect::signed);
        query.max_distance = scope.max_distance;
        for (relation, anchor) in &scope.anchors {
            let anchor = match anchor {
                PlacedAnchor::Text(text) => wire::Anchor::Text(text.clone()),
                PlacedAnchor::Found(target) => wire::Anchor::Place {
                    bounds: target.bounds.unwrap_or_default().signed(),
                    number: ref_number_of(target),
                },
            };
            query.anchors.push((*relation, anchor));
        }
        // By place alone, a control of the window behind a dialog would count as inside it.
        let begins_with_ref = query.parts.first().is_some_and(|part| part.number.is_some());
        if !begins_with_ref && let Some(number) = scope.container.as_ref().and_then(ref_number_of) {
            query.parts.insert(0, Part { number: Some(number), ..Part::default() });
        }
        query
    }
}

fn ref_number_of(target: &Target) -> Option<u64> {
    let of_element = target.element.as_ref().map(|element| &element.reference);
    let reference = of_element.or(target.window.as_ref().map(|window| &window.reference))?;
    ref_number(reference).ok()
}

/// When a look that begins now has to end.
pub(in crate::locator) fn look_deadline(context: &Context) -> Deadline {
    context.deadline().at_least(SHORTEST_LOOK)
}

pub(super) fn explaining_deadline() -> Deadline {
    Deadline::after(EXPLAIN_TIMEOUT)
}

/// The boxes of the windows that lie over the window with this ref.
pub(in crate::locator) async fn covering_windows(context: &Context, reference: &str) -> Result<Vec<Rect>> {
    let windows = context.backend.agent().windows(wire::WindowQuery::default(), look_deadline(context)).await?;
    // Menus are not listed, and nothing lies over them.
    let above = windows.iter().position(|window| window.reference == reference).unwrap_or(0);
    Ok(windows[..above].iter().filter_map(|window| window.bounds()).collect())
}

impl Source for TreeSource {
    fn describe(&self) -> String {
        self.query.label.clone()
    }

    fn query<'a>(&'a self, scope: &'a Scope) -> BoxFuture<'a, Result<Matches>> {
        Box::pin(async move {
            let query = self.query_in(scope);
            let found = self.context.backend.agent().elements(query.clone(), look_deadline(&self.context)).await;
            let nothing = Matches::default();
            match found {
                Ok(found) => Ok(Matches {
                    all: found.elements.into_iter().map(|element| Target::from(Some(element))).collect(),
                    missing_anchor: found.missing_anchor,
                    doubt: found.doubt.map(|doubt| doubt.with_hint(DOUBT_HINT)),
                    query: Some(query),
                    windows: found.windows,
                    ..nothing
                }),
                Err(error) => match error.code() {
                    // The container was found in this look, so the next look can find it again under a new ref.
                    ErrorCode::StaleRef if scope.container.is_some() => Ok(nothing),
                    ErrorCode::StaleRef => Ok(Matches { dead_end: Some(error), ..nothing }),
                    ErrorCode::WindowNotFound => Ok(nothing),
                    _ if is_too_early(&error) => Ok(Matches { doubt: Some(error), ..nothing }),
                    _ => Err(error),
                },
            }
        })
    }

    fn wait_for_change(&self, since: u64, deadline: Deadline) -> BoxFuture<'_, Result<bool>> {
        Box::pin(poll(&self.context, since, deadline))
    }

    fn explain<'a>(&'a self, scope: &'a Scope, description: &'a str) -> BoxFuture<'a, Result<Explanation>> {
        Box::pin(async move {
            let query = wire::Query { label: description.to_owned(), ..self.query_in(scope) };
            Ok(match self.context.backend.agent().element(query, explaining_deadline()).await {
                Err(error) if is_too_early(&error) || error.code() == ErrorCode::AmbiguousTarget => {
                    Explanation::Whole(error)
                }
                _ => Explanation::Parts { code: ErrorCode::ElementNotFound, missing_anchor: None, nearest: Vec::new() },
            })
        })
    }

    fn for_the_agent(&self, scope: &Scope) -> Option<wire::Query> {
        Some(self.query_in(scope))
    }
}

/// Whether one window is known to have no match, whatever other programs may have.
pub(in crate::locator) async fn is_absent_from_window(
    context: &Context,
    mut query: wire::Query,
    window: &str,
    ignores_hidden: bool,
) -> Result<bool> {
    query.window.part = Some(Part { number: Some(ref_number(window)?), ..Part::default() });
    let counts = |element: &crate::found::Element| !ignores_hidden || element.is(wire::ElementState::Visible);
    Ok(match context.backend.agent().elements(query, look_deadline(context)).await {
        Ok(found) => found.doubt.is_none() && !found.elements.iter().any(counts),
        Err(error) => matches!(error.code(), ErrorCode::WindowNotFound | ErrorCode::StaleRef),
    })
}
