//! What searches for text and for pictures share: reading off the async threads, anchors, and waiting on frames.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use rdp_ocr::controls::Control;
use rdp_ocr::{Cancel, Line};

use super::text_anchors::{Placing, TextAnchors};
use super::{Explanation, LastSeen, Matches, Scope, Source};
use crate::found::Target;
use crate::locator::Context;
use crate::locator::query::Placement;
use crate::ocr::controls::controls_at;
use crate::ocr::models::{Pack, run_cancellable};
use crate::ocr::{ReadsText, twins};
use crate::{Deadline, ErrorCode, Frame, Rect, Result};

/// After a change, the screen must be still for this long, since a half-drawn window may not show the match yet.
const QUIET: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(300);
const REGION_MARGIN: u32 = 16;
const LISTED_MISSES: usize = 5;

/// A way of finding things in a frame. Its methods may take long.
pub(super) trait Search: Send + Sync + 'static {
    const NOT_FOUND: ErrorCode;

    fn describe(&self) -> String;

    /// The characters that the reader has to know, or `None` if this search reads no text itself.
    fn characters(&self) -> Option<String>;

    /// Everything that fits, wherever it stands.
    fn candidates(&self, page: &Page<'_>, placing: &Placing) -> Result<Vec<Target>>;

    /// The places of which the pixels do not tell whether they fit.
    fn doubtful(&self, _page: &Page<'_>, _placing: &Placing) -> Vec<Target> {
        Vec::new()
    }

    /// What comes closest without fitting.
    fn near_misses(&self, page: &Page<'_>) -> Result<Vec<Target>>;

    /// The place at which a match is still drawn, although the look did not find it.
    fn still_drawn(&self, _page: &Page<'_>, _last_seen: &LastSeen) -> Option<Rect> {
        None
    }

    /// The lines, with those that may be misread matches read again in a more careful way.
    fn lines_reread(&self, _page: &Page<'_>, _last_seen: Option<&LastSeen>) -> Result<Option<Vec<Line>>> {
        Ok(None)
    }
}

/// One frame, as far as it has been read.
pub(super) struct Page<'a> {
    pub frame: &'a Frame,
    pub region: Rect,
    pub lines: Arc<[Line]>,
    pub reader: Option<&'a dyn ReadsText>,
    pub cancel: &'a Cancel,
}

impl Page<'_> {
    /// The controls that reach into the rows of an area. There are none without a reader.
    pub fn controls(&self, area: Rect) -> Result<Vec<Control>> {
        match self.reader {
            Some(reader) if self.region == self.frame.bounds() => {
                reader.controls(self.frame, &self.lines, area, self.cancel)
            }
            Some(reader) => controls_at(reader, self.frame, area, self.cancel),
            None => Ok(Vec::new()),
        }
    }
}

pub(super) struct PixelSource<S> {
    context: Context,
    region: Option<Rect>,
    searcher: Arc<Searcher<S>>,
}

/// The part that goes to other threads.
struct Searcher<S> {
    search: S,
    anchors: TextAnchors,
    reader: Option<Arc<dyn ReadsText>>,
}

impl<S: Search> PixelSource<S> {
    pub async fn open(context: &Context, search: S, placement: &Placement, pack: Option<Pack>) -> Result<Self> {
        let anchors = TextAnchors::new(&placement.anchors)?;
        let reader = match (search.characters(), anchors.characters()) {
            (None, None) => None,
            (own, of_anchors) => {
                let characters = own.unwrap_or_default() + &of_anchors.unwrap_or_default();
                let loading = context.backend.text_reader(pack, characters);
                Some(context.progress.without_counting(loading).await?)
            }
        };
        let searcher = Arc::new(Searcher { search, anchors, reader });
        Ok(Self { context: context.clone(), region: placement.region, searcher })
    }

    async fn with_page<T: Send + 'static>(
        &self,
        scope: &Scope,
        work: impl FnOnce(&Searcher<S>, Page<'_>, &Scope) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let searcher = self.searcher.clone();
        let scope = scope.clone();
        run_cancellable(move |cancel| {
            let region = rdp_core::checked_region(scope.frame.bounds(), scope.region)?;
            let reader = searcher.reader.as_deref();
            let lines = match reader {
                Some(reader) => reader.read(&scope.frame, region, cancel)?,
                None => Arc::default(),
            };
            work(&searcher, Page { frame: &scope.frame, region, lines, reader, cancel }, &scope)
        })
        .await
    }
}

impl<S: Search> Searcher<S> {
    fn matches(&self, page: &Page<'_>, scope: &Scope) -> Result<Matches> {
        let placing = self.anchors.place(page, scope)?;
        let mut candidates = self.search.candidates(page, &placing)?;
        // Doubtful places compete with the others, since anchors may rule them out or choose them.
        let doubtful = self.search.doubtful(page, &placing);
        let is_doubtful = |found: &Target| doubtful.iter().any(|place| place.bounds == found.bounds);
        candidates.retain(|candidate| !is_doubtful(candidate));
        candidates.extend(doubtful.iter().cloned());
        let is_in_scope = |bounds: Rect| {
            let is_covered = scope.covered.iter().any(|cover| cover.contains(bounds.center()));
            page.region.contains(bounds.center()) && !is_covered
        };
        candidates
            .retain(|candidate| candidate.bounds.is_some_and(is_in_scope) || is_in_scope(candidate.text_bounds()));
        placing.keep_to_their_window(page, &mut candidates)?;
        let matches = placing.select(candidates);
        let doubted = matches.all.iter().filter(|found| is_doubtful(found)).cloned().collect::<Vec<_>>();
        if doubted.is_empty() {
            return Ok(matches);
        }
        Ok(Matches { doubt: Some(twins::refusal(&self.search.describe(), &doubted)), ..Matches::default() })
    }

    fn explanation(&self, page: &Page<'_>, scope: &Scope) -> Result<Explanation> {
        let placing = self.anchors.place(page, scope)?;
        if let Some((anchor, mut nearest)) = self.anchors.missing(&placing, page) {
            nearest.truncate(LISTED_MISSES);
            return Ok(Explanation::Parts { code: ErrorCode::TextNotFound, missing_anchor: Some(anchor), nearest });
        }
        // A candidate that only the anchors ruled out is the nearest miss, so it is listed first.
        let mut nearest = Vec::new();
        if !scope.anchors.is_empty() {
            nearest = self.search.candidates(page, &Placing::default())?;
        }
        nearest.extend(self.search.near_misses(page)?);
        let Matches { all: matches, doubt, .. } = self.matches(page, scope)?;
        if let Some(doubt) = doubt {
            return Ok(Explanation::Whole(doubt));
        }
        let is_a_match = |bounds: Rect| matches.iter().any(|found| found.text_bounds().contains(bounds.center()));
        nearest.retain(|miss| !is_a_match(miss.text_bounds()));
        nearest.truncate(LISTED_MISSES);
        Ok(Explanation::Parts { code: S::NOT_FOUND, missing_anchor: None, nearest })
    }

    fn overlooked(&self, page: Page<'_>, scope: &Scope, last_seen: Option<&LastSeen>) -> Result<Option<Rect>> {
        // With anchors, the same ink in the same place can belong to another row by now.
        if scope.anchors.is_empty()
            && scope.container.is_none()
            && let Some(place) = last_seen.and_then(|last_seen| self.search.still_drawn(&page, last_seen))
        {
            return Ok(Some(place));
        }
        let Some(lines) = self.search.lines_reread(&page, last_seen)? else { return Ok(None) };
        let matches = self.matches(&Page { lines: lines.into(), ..page }, scope)?;
        Ok(matches.all.first().and_then(|found| found.bounds))
    }
}

impl<S: Search> Source for PixelSource<S> {
    fn describe(&self) -> String {
        self.searcher.search.describe()
    }

    fn query<'a>(&'a self, scope: &'a Scope) -> BoxFuture<'a, Result<Matches>> {
        Box::pin(self.with_page(scope, |searcher, page, scope| searcher.matches(&page, scope)))
    }

    fn wait_for_change(&self, since: u64, deadline: Deadline) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move {
            let backend = &self.context.backend;
            let screen = backend.frame()?.bounds();
            let watched = self.region.and_then(|region| rows_of(region, screen));
            let has_changed = backend.wait_for_change(since, watched, deadline).await?;
            if has_changed {
                backend.let_drawing_pause(QUIET, self.region, deadline.within(LONGEST_PAUSE)).await;
            }
            Ok(has_changed)
        })
    }

    fn confirm_absence<'a>(
        &'a self,
        scope: &'a Scope,
        last_seen: Option<&'a LastSeen>,
    ) -> BoxFuture<'a, Result<Option<Rect>>> {
        let last_seen = last_seen.cloned();
        Box::pin(
            self.with_page(scope, move |searcher, page, scope| searcher.overlooked(page, scope, last_seen.as_ref())),
        )
    }

    fn explain<'a>(&'a self, scope: &'a Scope, _: &'a str) -> BoxFuture<'a, Result<Explanation>> {
        Box::pin(self.with_page(scope, |searcher, page, scope| searcher.explanation(&page, scope)))
    }
}

/// A region's rows from edge to edge, because a line that reaches into it can change outside it.
fn rows_of(region: Rect, screen: Rect) -> Option<Rect> {
    Rect { x: 0, width: screen.width, ..region.grown(REGION_MARGIN) }.intersection(screen)
}
