//! A locator made ready for one call: its source, and the finders of the locators that it is placed by.

use std::sync::Arc;

use futures_util::future::{BoxFuture, select_all};
use rdp_agent_protocol::ui::{self as wire, ElementState, Role};
use rdp_types::anchor::Relation;

use super::source::{self, Explanation, LastSeen, Matches, PlacedAnchor, Scope, Source};
use super::{Anchor, AnyQuery, Context};
use crate::found::{FoundBy, Target, listing, with_candidates};
use crate::{Deadline, Error, ErrorCode, Frame, Rect, Result};

const MAX_NESTING: usize = 8;
/// A dialog often repeats its title in a heading or on a button.
const CONTAINERS: &[Role] = &[Role::Window, Role::Dialog];

#[derive(Clone)]
pub(crate) struct Finder(Arc<Parts>);

struct Parts {
    context: Context,
    source: Box<dyn Source>,
    description: String,
    region: Option<Rect>,
    container: Option<Finder>,
    anchors: Vec<(Relation, Anchoring)>,
    max_distance: Option<u32>,
    index: Option<usize>,
}

enum Anchoring {
    Text(String),
    Locator(Finder),
}

/// One look at the desktop.
#[derive(Clone)]
pub(crate) struct Look {
    pub(super) scope: Scope,
    pub(super) matches: Matches,
    /// A container or an anchor that was not there, with the look that missed it.
    missing: Option<(Finder, Box<Look>)>,
}

impl Finder {
    pub async fn open(context: &Context, query: impl Into<AnyQuery>) -> Result<Self> {
        Self::preferring(context, query, &[]).await
    }

    /// Where a `target` has several matches, only those with one of these roles count, if there are any.
    pub async fn preferring(context: &Context, query: impl Into<AnyQuery>, roles: &'static [Role]) -> Result<Self> {
        Self::open_nested(context, &query.into(), roles, 1).await
    }

    fn open_nested<'a>(
        context: &'a Context,
        query: &'a AnyQuery,
        roles: &'static [Role],
        depth: usize,
    ) -> BoxFuture<'a, Result<Self>> {
        Box::pin(async move {
            Error::check_limit("the depth of locators inside locators", depth, MAX_NESTING)?;
            let placement = query.placement();
            let source = source::open(context, query, roles).await?;
            let mut description = source.describe();

            let mut anchors = Vec::new();
            for (relation, anchor) in placement.anchors {
                let (name, anchoring) = match anchor {
                    Anchor::None => continue,
                    Anchor::Text(text) => (format!("{text:?}"), Anchoring::Text(text)),
                    Anchor::Locator(query) => {
                        let finder = Self::open_nested(context, &query, &[], depth + 1).await?;
                        (finder.describe().to_owned(), Anchoring::Locator(finder))
                    }
                };
                description += &format!(" {relation} {name}");
                anchors.push((relation, anchoring));
            }
            let mut container = None;
            if let Some(query) = &placement.within {
                let finder = Self::open_nested(context, query, CONTAINERS, depth + 1).await?;
                description += &format!(" within {}", finder.describe());
                container = Some(finder);
            }

            Ok(Self(Arc::new(Parts {
                context: context.clone(),
                source,
                description,
                region: placement.region,
                container,
                anchors,
                max_distance: placement.max_distance,
                index: placement.index,
            })))
        })
    }

    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// Such as `"Details" near "Order 17"`.
    pub fn describe(&self) -> &str {
        &self.0.description
    }

    pub async fn look(&self) -> Result<Look> {
        self.look_at(self.context().backend.frame()?).await
    }

    pub(super) fn look_at(&self, frame: Frame) -> BoxFuture<'_, Result<Look>> {
        Box::pin(async move { self.complete(self.prepare(frame).await?).await })
    }

    /// Adds the matches to a look that has been prepared.
    pub(super) async fn complete(&self, mut look: Look) -> Result<Look> {
        if look.missing.is_none() {
            look.matches = self.0.source.query(&look.scope).await?;
        }
        Ok(look)
    }

    /// Finds the container and the anchors. The look that it gives has no matches yet.
    pub(super) async fn prepare(&self, frame: Frame) -> Result<Look> {
        let Parts { region, max_distance, .. } = *self.0;
        let mut scope = Scope {
            frame,
            region,
            container: None,
            covered: Vec::new(),
            anchors: Vec::new(),
            max_distance,
            evidence: Vec::new(),
        };
        if let Some(finder) = &self.0.container {
            let look = finder.look_at(scope.frame.clone()).await?;
            let container = finder.choose(&look).await?.filter(is_in_view);
            let allowed = region.unwrap_or(scope.frame.bounds());
            let inside = container.as_ref().and_then(|container| container.bounds?.intersection(allowed));
            let (Some(container), Some(inside)) = (container, inside) else {
                let matches = Matches { doubt: look.matches.doubt.clone(), ..Matches::default() };
                return Ok(Look { scope, matches, missing: Some((finder.clone(), look.into())) });
            };
            scope.covered = finder.covering(&look, &container).await?;
            #[cfg(feature = "ocr")]
            scope.covered.extend(container.drawn.iter().flat_map(|drawn| &drawn.covers));
            scope.evidence.extend(look.evidence());
            scope.region = Some(inside);
            scope.container = Some(container);
        }
        for (relation, anchoring) in &self.0.anchors {
            let anchor = match anchoring {
                Anchoring::Text(text) => PlacedAnchor::Text(text.clone()),
                Anchoring::Locator(finder) => {
                    let look = finder.look_at(scope.frame.clone()).await?;
                    let Some(anchor) = finder.choose(&look).await?.filter(is_in_view) else {
                        return self.without_anchor(scope, finder, look).await;
                    };
                    scope.evidence.extend(look.evidence());
                    PlacedAnchor::Found(anchor.into())
                }
            };
            scope.anchors.push((*relation, anchor));
        }
        Ok(Look { scope, matches: Matches::default(), missing: None })
    }

    /// The look for when an anchor's locator has no match.
    async fn without_anchor(&self, scope: Scope, anchor: &Self, missed: Look) -> Result<Look> {
        let unplaced = self.0.source.query(&Scope { anchors: Vec::new(), ..scope.clone() }).await?;
        let missing_anchor = (!unplaced.all.is_empty()).then(|| anchor.describe().to_owned());
        let matches = Matches { missing_anchor, doubt: unplaced.doubt, ..Matches::default() };
        Ok(Look { scope, matches, missing: Some((anchor.clone(), missed.into())) })
    }

    /// Where other windows lie over a match. The pixels there show those windows, and not the match.
    #[cfg(feature = "agent")]
    pub(super) async fn covering(&self, look: &Look, target: &Target) -> Result<Vec<Rect>> {
        let window = match (&target.window, &look.matches.windows[..]) {
            (Some(window), _) => &window.reference,
            (None, [only]) => only,
            _ => return Ok(Vec::new()),
        };
        source::covering_windows(self.context(), window).await
    }

    #[cfg(not(feature = "agent"))]
    pub(super) async fn covering(&self, _: &Look, _: &Target) -> Result<Vec<Rect>> {
        Ok(Vec::new())
    }

    /// The matches that count. With an index, that is one at most.
    pub fn picked<'a>(&self, look: &'a Look) -> &'a [Target] {
        let all = &look.matches.all;
        match self.0.index {
            Some(index) => all.get(index).map_or(&[], std::slice::from_ref),
            None => all,
        }
    }

    /// The one match, if there is one. Several are an error.
    pub async fn choose(&self, look: &Look) -> Result<Option<Target>> {
        match self.picked(look) {
            [] => Ok(None),
            [only] => Ok(Some(only.clone())),
            several => Err(self.ambiguity_error(look, several).await),
        }
    }

    /// The query with which the agent finds the one match itself. Before a look, only some sources have one.
    pub(super) fn for_the_agent(&self, look: &Look) -> Option<wire::Query> {
        let query = match &look.matches.query {
            Some(query) => query.clone(),
            None if look.missing.is_some() => return None,
            None => self.0.source.for_the_agent(&look.scope)?,
        };
        Some(wire::Query { label: self.describe().to_owned(), index: self.0.index, ..query })
    }

    /// Checks a look that found nothing. Gives the place at which a match is still drawn, if there is one.
    pub(super) async fn overlooked(&self, look: &Look, last_seen: Option<&LastSeen>) -> Result<Option<Rect>> {
        // With an index, other matches are no sign of this one.
        if look.missing.is_some() || !look.matches.all.is_empty() {
            return Ok(None);
        }
        self.0.source.confirm_absence(&look.scope, last_seen).await
    }

    /// Waits until another look may give another result. False if the deadline comes first.
    pub(super) fn wait_for_change(&self, since: u64, deadline: Deadline) -> BoxFuture<'_, Result<bool>> {
        let mut waits = vec![self.0.source.wait_for_change(since, deadline)];
        waits.extend(self.0.container.iter().map(|finder| finder.wait_for_change(since, deadline)));
        for (_, anchoring) in &self.0.anchors {
            if let Anchoring::Locator(finder) = anchoring {
                waits.push(finder.wait_for_change(since, deadline));
            }
        }
        Box::pin(async move { select_all(waits).await.0 })
    }

    /// What a look saw, for the call's log.
    pub(super) fn summary(&self, look: &Look) -> String {
        if let Some((finder, missed)) = &look.missing {
            return format!("{}: {}", finder.describe(), finder.summary(missed));
        }
        if let Some(anchor) = &look.matches.missing_anchor {
            return format!("the anchor {anchor:?} is not there");
        }
        if !look.matches.all.is_empty() {
            return format!("found {}", listing(&look.matches.all));
        }
        match &look.matches.doubt {
            Some(doubt) => format!("no match; {}", doubt.message()),
            None => "no match".to_owned(),
        }
    }

    /// The error for a look without the one match.
    pub(super) fn not_found<'a>(&'a self, look: &'a Look) -> BoxFuture<'a, Error> {
        Box::pin(async move {
            if let Some((finder, missed)) = &look.missing {
                let error = finder.not_found(missed).await;
                return error.with_more(&format!(" (in the search for {})", self.describe()));
            }
            match self.0.source.explain(&look.scope, self.describe()).await {
                Ok(Explanation::Whole(error)) if look.matches.all.is_empty() => error,
                Ok(Explanation::Whole(_)) => {
                    self.not_found_error(look, not_found_code(&look.matches.all[0]), None, &[])
                }
                Ok(Explanation::Parts { code, missing_anchor, nearest }) => {
                    self.not_found_error(look, code, missing_anchor, &nearest)
                }
                Err(error) => error,
            }
        })
    }

    fn not_found_error(
        &self,
        look: &Look,
        code: ErrorCode,
        missing_anchor: Option<String>,
        nearest: &[Target],
    ) -> Error {
        let wanted = self.describe();
        let all = &look.matches.all;
        let seen = match (self.picked(look).first(), self.0.index, &missing_anchor) {
            (Some(found), ..) if !is_in_view(found) => format!("{wanted} is not in view"),
            (Some(found), ..) => format!("{wanted} has a confidence of only {:.2}", found.confidence()),
            (None, Some(index), _) if !all.is_empty() => {
                format!("{wanted} has no match number {index}, only {}", listing(all))
            }
            (None, _, Some(anchor)) => format!("the anchor {anchor:?} is not on the screen"),
            (None, ..) => format!("{wanted} is not on the screen"),
        };
        let mut message = format!("after {}, {seen}", self.context().deadline().allowed());
        if !nearest.is_empty() {
            message += &format!("; the nearest is {}", listing(nearest));
        }
        let error = Error::new(code, message).with_hint("Check the query and the region, or raise the timeout");
        let error = with_nearest(with_candidates(error, all), nearest);
        match missing_anchor {
            Some(anchor) => error.with_detail("anchor", anchor),
            None => error,
        }
    }

    async fn ambiguity_error(&self, look: &Look, all: &[Target]) -> Error {
        let (unit, hint) = match &all[0] {
            Target { element: Some(_), .. } => ("elements", "Narrow it, or choose one by its ref or by index"),
            Target { window: Some(_), .. } => ("windows", "Narrow it, or choose one by its ref or by index"),
            _ => ("times", "Narrow it with a region or by other text, or choose one by index"),
        };
        let message = format!("{} matches {} {unit}: {}", self.describe(), all.len(), listing(all));
        let error = with_candidates(Error::new(ErrorCode::AmbiguousTarget, message).with_hint(hint), all);
        if all[0].found_by == FoundBy::Tree {
            return error;
        }
        match self.0.source.explain(&look.scope, self.describe()).await {
            Ok(Explanation::Parts { nearest, .. }) => with_nearest(error, &nearest),
            _ => error,
        }
    }
}

impl Look {
    pub fn frame(&self) -> &Frame {
        &self.scope.frame
    }

    /// False if it has a container, and that was not there.
    pub(super) fn has_its_container(&self) -> bool {
        self.missing.is_none() || self.scope.container.is_some()
    }

    /// The pixels that the matches, their anchors and their container were recognised by.
    pub(super) fn evidence(&self) -> impl Iterator<Item = Rect> {
        self.scope.evidence.iter().chain(&self.matches.evidence).copied()
    }
}

/// Whether a match has a place on the screen at which it can be seen.
pub(super) fn is_in_view(target: &Target) -> bool {
    let is_out_of_view =
        |element: &crate::found::Element| element.is(ElementState::Hidden) || element.is(ElementState::Offscreen);
    target.bounds.is_some() && !target.element.as_ref().is_some_and(is_out_of_view)
}

fn not_found_code(target: &Target) -> ErrorCode {
    if target.window.is_some() { ErrorCode::WindowNotFound } else { ErrorCode::ElementNotFound }
}

fn with_nearest(error: Error, nearest: &[Target]) -> Error {
    error.with_detail("nearest", nearest.iter().map(Target::details).collect::<Vec<_>>())
}
