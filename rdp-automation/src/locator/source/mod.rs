//! Where matches come from. A source only queries, waits for a change, and confirms; it never waits for a match.

#[cfg(all(feature = "agent", feature = "ocr"))]
mod controls;
#[cfg(feature = "ocr")]
mod image;
#[cfg(feature = "ocr")]
mod pixels;
#[cfg(all(feature = "agent", feature = "ocr"))]
mod target;
#[cfg(feature = "ocr")]
mod text;
#[cfg(feature = "ocr")]
mod text_anchors;
#[cfg(feature = "agent")]
mod tree;
#[cfg(feature = "agent")]
mod window;

use futures_util::future::BoxFuture;
use rdp_agent_protocol::ui as wire;
use rdp_types::anchor::Relation;

#[cfg(all(feature = "agent", feature = "ocr"))]
pub(super) use self::target::is_only_a_label;
#[cfg(feature = "agent")]
pub(super) use self::tree::{covering_windows, is_absent_from_window, look_deadline};
use super::{AnyQuery, Context};
use crate::found::Target;
use crate::{Deadline, Error, Frame, Rect, Result};

pub(super) trait Source: Send + Sync {
    /// What is looked for, without its placement, as a message would name it.
    fn describe(&self) -> String;

    /// Looks once.
    fn query<'a>(&'a self, scope: &'a Scope) -> BoxFuture<'a, Result<Matches>>;

    /// Waits until another look may give another result. False if the deadline comes first.
    fn wait_for_change(&self, since: u64, deadline: Deadline) -> BoxFuture<'_, Result<bool>>;

    /// Checks a look that found nothing. Gives what shows that a match is there all the same, if anything does.
    fn confirm_absence<'a>(
        &'a self,
        _scope: &'a Scope,
        _last_seen: Option<&'a LastSeen>,
    ) -> BoxFuture<'a, Result<Option<Rect>>> {
        Box::pin(async { Ok(None) })
    }

    /// Says why a look gave no single match, and what came closest.
    fn explain<'a>(&'a self, scope: &'a Scope, description: &'a str) -> BoxFuture<'a, Result<Explanation>>;

    /// The query for the agent, if the agent can find and act in one request without a look beforehand.
    fn for_the_agent(&self, _scope: &Scope) -> Option<wire::Query> {
        None
    }
}

/// Where one look has to search, once the locators that it depends on have been found.
#[derive(Clone)]
pub(super) struct Scope {
    /// Every source that reads pixels reads these, so that a match and its anchors are from one moment.
    pub frame: Frame,
    pub region: Option<Rect>,
    /// The match of `within`.
    pub container: Option<Target>,
    /// The parts of the screen in which other windows lie over that.
    pub covered: Vec<Rect>,
    pub anchors: Vec<(Relation, PlacedAnchor)>,
    pub max_distance: Option<u32>,
    /// The pixels that the container and the anchors were recognised by.
    pub evidence: Vec<Rect>,
}

#[derive(Clone)]
pub(super) enum PlacedAnchor {
    /// The source looks for this itself.
    Text(String),
    Found(Box<Target>),
}

/// What one look gave.
#[derive(Clone, Default)]
pub(super) struct Matches {
    /// In reading order, or outwards from the anchor.
    pub all: Vec<Target>,
    /// The pixels that the matches were recognised by: their whole lines, and their anchors'.
    pub evidence: Vec<Rect>,
    /// An anchor that is absent, although there is something that it might have placed.
    pub missing_anchor: Option<String>,
    /// Why there may be matches that were not seen.
    pub doubt: Option<Error>,
    /// Why there will never be a match, as for a stale ref.
    pub dead_end: Option<Error>,
    /// For matches from the tree: what finds them again.
    pub query: Option<wire::Query>,
    /// For those too: the refs of their windows.
    pub windows: Vec<String>,
}

/// The last look that had a match.
#[derive(Clone)]
pub(super) struct LastSeen {
    pub frame: Frame,
    pub matches: Vec<Target>,
}

pub(super) enum Explanation {
    /// The agent's own account.
    Whole(Error),
    /// What the finder needs to write one.
    Parts { code: crate::ErrorCode, missing_anchor: Option<String>, nearest: Vec<Target> },
}

/// Checks the query. It does not look yet.
pub(super) async fn open(
    context: &Context,
    query: &AnyQuery,
    preferred: &'static [wire::Role],
) -> Result<Box<dyn Source>> {
    let _ = preferred;
    Ok(match query {
        #[cfg(feature = "ocr")]
        AnyQuery::Locate(query) => Box::new(text::open(context, query).await?),
        #[cfg(feature = "ocr")]
        AnyQuery::LocateImage(query) => Box::new(image::open(context, query).await?),
        #[cfg(feature = "agent")]
        AnyQuery::Element(query) => Box::new(tree::TreeSource::new(context, query.to_wire()?)),
        #[cfg(feature = "agent")]
        AnyQuery::Window(query) => Box::new(window::WindowSource::new(context, query.to_wire_for_one()?)),
        #[cfg(all(feature = "agent", feature = "ocr"))]
        AnyQuery::Target(query) => Box::new(target::TargetSource::new(context, query, preferred)?),
    })
}
