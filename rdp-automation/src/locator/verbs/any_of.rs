//! Waiting for whichever of several things comes first.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::found::{Target, with_candidates};
use crate::locator::absence::is_shown;
use crate::locator::{AnyQuery, Attempt, Context, Finder, Goal, Pending, resolve};
use crate::operation::prelude::*;
use crate::{Error, ErrorCode, Seconds};

const MAX_LOCATORS: usize = 32;

impl Session {
    /// Waits until one of several locators has a match, and tells which.
    ///
    /// ```no_run
    /// # #[cfg(all(feature = "agent", feature = "ocr"))]
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// let posted = [("posted", session.locate("Booked"))];
    /// let first = session.wait_for_any(posted).or("refused", session.window("Period closed")).await?;
    /// println!("{}", first.name);
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// If several are there at the same moment, nothing tells which came first, and the error is `ambiguous_target`.
    pub fn wait_for_any(
        &self,
        locators: impl IntoIterator<Item = (impl Into<String>, impl Into<AnyQuery>)>,
    ) -> Call<WaitForAny> {
        let locators = locators.into_iter().map(|(name, locator)| (name.into(), locator.into()));
        self.call(WaitForAny::default().locators(locators.collect::<BTreeMap<_, _>>()))
    }
}

impl Call<WaitForAny> {
    /// Adds a locator, which may be of another kind than those so far.
    pub fn or(mut self, name: impl Into<String>, locator: impl Into<AnyQuery>) -> Self {
        self.parameters.locators.insert(name.into(), locator.into());
        self
    }
}

/// The locator that had a match first.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FirstMatch {
    /// The name that the caller gave it.
    pub name: String,
    /// Its match, or the first of them.
    pub target: Target,
}

/// Waits until one of several locators has a match that is shown, and tells which. If several have one at the same
/// moment, the error is `ambiguous_target`.
#[parameters(call)]
pub struct WaitForAny {
    /// Up to 32 locators, each under a name of the caller's choice.
    pub locators: BTreeMap<String, AnyQuery>,
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl Operation for WaitForAny {
    const METADATA: Metadata =
        Metadata::new("wait_for_any", Changes::Nothing, Screen::Needed, Permission::AllTools).positional(&["locators"]);
    type Output = FirstMatch;

    async fn run(self, session: &Session, (): ()) -> Result<FirstMatch> {
        let context = Context::begin(session, self.timeout);
        resolve(&context, AnyOf::open(&context, self.locators).await?).await
    }
}

pub(in crate::locator) struct AnyOf {
    context: Context,
    finders: Vec<(String, Finder)>,
}

impl AnyOf {
    pub async fn open(context: &Context, locators: BTreeMap<String, AnyQuery>) -> Result<Self> {
        Error::check_limit("the number of locators", locators.len(), MAX_LOCATORS)?;
        if locators.is_empty() {
            return Err(Error::invalid("there is no locator to wait for"));
        }
        let mut finders = Vec::new();
        for (name, query) in locators {
            finders.push((name, Finder::open(context, query).await?));
        }
        Ok(Self { context: context.clone(), finders })
    }
}

impl Goal for AnyOf {
    type Output = FirstMatch;

    fn describe(&self) -> String {
        self.finders.iter().map(|(_, finder)| finder.describe()).collect::<Vec<_>>().join(" or ")
    }

    fn finders(&self) -> Vec<Finder> {
        self.finders.iter().map(|(_, finder)| finder.clone()).collect()
    }

    async fn attempt(&mut self) -> Result<Attempt<FirstMatch>> {
        let frame = self.context.backend.frame()?;
        let mut present = Vec::new();
        let mut missing = Vec::new();
        for (name, finder) in &self.finders {
            let look = finder.look_at(frame.clone()).await?;
            match finder.picked(&look).iter().find(|target| is_shown(target)) {
                Some(target) => present.push(FirstMatch { name: name.clone(), target: target.clone() }),
                None => missing.push(format!("{name}: {}", finder.summary(&look))),
            }
        }
        if present.len() > 1 {
            let (names, targets): (Vec<_>, Vec<_>) =
                present.into_iter().map(|found| (found.name, found.target)).unzip();
            let message =
                format!("{} are there at the same moment, so nothing tells which came first", names.join(" and "));
            let error = Error::new(ErrorCode::AmbiguousTarget, message)
                .with_hint("Narrow them so that they exclude each other");
            return Err(with_candidates(error, &targets).with_detail("names", names));
        }
        Ok(match present.pop() {
            Some(first) => Attempt::Done(first),
            None => Attempt::NotYet(Pending::new(missing.join("; "), self.context.deadline().missed(&self.describe()))),
        })
    }
}
