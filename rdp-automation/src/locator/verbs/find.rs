//! Finding matches, and waiting for them to go.

use std::path::PathBuf;

use rdp_agent_protocol::ui::ElementState;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Seconds;
use crate::found::Target;
use crate::locator::absence::{Gone, is_shown};
use crate::locator::finder::{Look, is_in_view};
use crate::locator::{AnyQuery, Context, Finder, Kind, Locator, Pointable, find_one, resolve};
use crate::operation::prelude::*;
use crate::screen::screenshot::{Screenshot, TakeScreenshot};

const LOOK_TIMEOUT: Seconds = Seconds::new(120);

impl<Q: Kind> Locator<Q> {
    /// Waits for the one match.
    ///
    /// ```no_run
    /// # #[cfg(feature = "ocr")]
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// let number = session.locate(r"INV-\d+").regex().find().timeout(std::time::Duration::from_secs(30)).await?.text;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// Several matches are `ambiguous_target`. With none, the error lists what came closest.
    pub fn find(&self) -> Call<Find, Q> {
        self.call(Find::default())
    }

    /// Every match at this moment, which may be none.
    pub fn all(&self) -> Call<FindAll, Q> {
        self.call(FindAll::default())
    }

    /// Whether a match is shown at this moment.
    ///
    /// ```no_run
    /// # #[cfg(feature = "ocr")]
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// if session.locate("Show details").is_visible().await? {
    ///     session.locate("Show details").click().await?;
    /// }
    /// # Ok(())
    /// # }
    /// ```
    pub fn is_visible(&self) -> Call<IsVisible, Q> {
        self.call(IsVisible::default())
    }

    /// Waits until there is no match.
    ///
    /// ```no_run
    /// # #[cfg(feature = "ocr")]
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.locate("Importing records").wait_until_gone().timeout(std::time::Duration::from_secs(600)).await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn wait_until_gone(&self) -> Call<WaitUntilGone, Q> {
        self.call(WaitUntilGone::default())
    }
}

impl<Q: Pointable> Locator<Q> {
    /// A screenshot with a numbered box around each match.
    pub fn screenshot(&self) -> Call<Annotate, Q> {
        self.call(Annotate::default())
    }
}

/// Waits for the one match. No match, or several without an index, is an error that lists the candidates.
#[parameters(call)]
pub struct Find {
    /// Waits on while the match is less certain than this, from 0 to 1.
    pub min_confidence: f32,
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Kind> Operation<Q> for Find {
    const METADATA: Metadata = Metadata::new("find", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = Q::Found;

    async fn run(self, session: &Session, query: Q) -> Result<Q::Found> {
        let finder = Finder::open(&Context::begin(session, self.timeout), query).await?;
        let target = find_one(&finder, self.min_confidence).await?;
        with_whole_value(finder.context(), target).await.map(Q::found)
    }
}

/// Fetches the rest of a long value, of which a search gives only the beginning.
pub(super) async fn with_whole_value(context: &Context, target: Target) -> Result<Target> {
    #[cfg(feature = "agent")]
    if let Some(element) = target.element.as_ref().filter(|element| element.is(ElementState::Truncated)) {
        let mut query = crate::locator::ElementQuery::default().selector(&element.reference).to_wire()?;
        query.hidden = element.is(ElementState::Hidden);
        let deadline = crate::locator::source::look_deadline(context);
        let whole = context.backend.agent().element(query, deadline).await?;
        return Ok(Target::from(Some(whole)));
    }
    let _ = context;
    Ok(target)
}

/// Fails if a search takes longer than the call may.
async fn in_time<T>(finder: &Finder, search: impl Future<Output = Result<T>>) -> Result<T> {
    finder.context().deadline().limit("the desktop to be searched", search).await
}

async fn look_once(finder: &Finder) -> Result<Look> {
    let look = in_time(finder, finder.look()).await?;
    // One program that does not answer is passed over. With no tree at all, an empty list would be a guess.
    match &look.matches.doubt {
        Some(doubt) if look.matches.all.is_empty() && look.matches.query.is_none() => Err(doubt.clone()),
        _ => Ok(look),
    }
}

/// Gives every match at this moment, which may be none. Programs that do not answer the agent are passed over.
#[parameters(call)]
pub struct FindAll {
    /// How long the one look may take.
    #[default(LOOK_TIMEOUT)]
    pub timeout: Seconds,
}

impl<Q: Kind> Operation<Q> for FindAll {
    const METADATA: Metadata = Metadata::new("all", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = Vec<Q::Found>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let finder = Finder::open(&Context::begin(session, Some(self.timeout)), query).await?;
        let look = look_once(&finder).await?;
        Ok(finder.picked(&look).iter().cloned().map(Q::found).collect())
    }
}

/// Tells whether a match is shown at this moment. It does not wait for one.
#[parameters(call)]
pub struct IsVisible {
    /// How long the one look may take.
    #[default(LOOK_TIMEOUT)]
    pub timeout: Seconds,
}

impl<Q: Kind> Operation<Q> for IsVisible {
    const METADATA: Metadata = Metadata::new("is_visible", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = bool;

    async fn run(self, session: &Session, query: Q) -> Result<bool> {
        let finder = Finder::open(&Context::begin(session, Some(self.timeout)), query).await?;
        in_time(&finder, is_visible(&finder)).await
    }
}

pub(in crate::locator) async fn is_visible(finder: &Finder) -> Result<bool> {
    let look = finder.look().await?;
    let is_minimized = |target: &Target| target.window.as_ref().is_some_and(|window| window.minimized);
    if finder.picked(&look).iter().any(|target| is_shown(target) && !is_minimized(target)) {
        return Ok(true);
    }
    match &look.matches.doubt {
        Some(doubt) => Err(doubt.clone()),
        None => Ok(finder.overlooked(&look, None).await?.is_some()),
    }
}

/// Waits until there is no match, and there is evidence for that. A match that flickers or is misread has not gone, and
/// neither has one in a program that does not answer.
#[parameters(call)]
pub struct WaitUntilGone {
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Kind> Operation<Q> for WaitUntilGone {
    const METADATA: Metadata = Metadata::new("wait_until_gone", Changes::Nothing, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsCalled);
    type Output = ();

    async fn run(self, session: &Session, query: Q) -> Result<()> {
        let query: AnyQuery = query.into();
        let ignores_hidden = !query.includes_hidden();
        let context = Context::begin(session, self.timeout);
        let finder = Finder::open(&context, query).await?;
        resolve(&context, Gone::new(&finder, ignores_hidden)).await
    }
}

/// A screenshot, and the matches that are numbered in it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "AnnotatedWith{T}")]
#[non_exhaustive]
pub struct Annotated<T> {
    /// The picture.
    pub screenshot: Screenshot,
    /// Each is at the index that its box shows.
    pub matches: Vec<T>,
}

/// Takes a screenshot with a box around every match that is in view, numbered from 0.
#[parameters(call)]
pub struct Annotate {
    /// A file to write, instead of returning the bytes. Its ending chooses PNG or JPEG.
    pub path: Option<PathBuf>,
    /// Shrinks it if it would be wider.
    pub max_width: Option<u32>,
    /// Shrinks it if it would be taller.
    pub max_height: Option<u32>,
    /// How long the look and the encoding may take.
    #[default(LOOK_TIMEOUT)]
    pub timeout: Seconds,
}

impl<Q: Pointable> Operation<Q> for Annotate {
    const METADATA: Metadata =
        Metadata::new("screenshot", Changes::FileAtPath, Screen::Needed, Permission::AllTools).positional(&["path?"]);
    type Output = Annotated<Q::Found>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let context = Context::begin(session, Some(self.timeout));
        let finder = Finder::open(&context, query).await?;
        let look = look_once(&finder).await?;
        let mut marks = Vec::new();
        let mut matches = Vec::new();
        for target in finder.picked(&look).iter().filter(|target| is_in_view(target)) {
            if let Some(bounds) = target.bounds.and_then(|bounds| bounds.intersection(look.frame().bounds())) {
                marks.push(bounds);
                matches.push(Q::found(target.clone()));
            }
        }
        let Self { path, max_width, max_height, .. } = self;
        let timeout = context.deadline().remaining().into();
        let options = TakeScreenshot { path, max_width, max_height, timeout, marks, ..Default::default() };
        Ok(Annotated { screenshot: options.of(look.frame().clone(), None).await?, matches })
    }
}
