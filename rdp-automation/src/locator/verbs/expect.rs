//! Asserting what a locator shows.

use rdp_agent_protocol::ui::ElementState;
use serde_json::json;

use super::find::with_whole_value;
use crate::found::{Target, listing, spelling, with_candidates};
use crate::locator::absence::{Gone, is_shown};
use crate::locator::finder::Look;
use crate::locator::{Attempt, Context, Finder, Goal, Kind, Locator, Pending, resolve};
use crate::operation::prelude::*;
use crate::{Error, ErrorCode, Seconds};

/// How much of a text a message quotes.
const QUOTED_CHARACTERS: usize = 200;

impl<Q: Kind> Locator<Q> {
    /// Waits until the match is as expected. With no option, that is until one is shown.
    ///
    /// ```no_run
    /// # #[cfg(all(feature = "agent", feature = "ocr"))]
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// use rdp_automation::ui::ElementState;
    ///
    /// session.element("Total").expect().text("1,250.50").await?;
    /// session.element("Post").expect().state(ElementState::Disabled).await?;
    /// session.locate("Overdue").expect().count(3).await?;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// At the deadline it is `expectation_failed`, with what was last seen.
    pub fn expect(&self) -> Call<Expect, Q> {
        self.call(Expect::default())
    }
}

/// Waits until the match is as expected, and otherwise fails with what it last saw. With no option, it expects a match
/// to be shown.
#[parameters(call)]
pub struct Expect {
    /// All that the match shows, apart from spacing: a field's value, a control's name, a window's title, or the words
    /// or the line that OCR read. OCR ignores case.
    pub text: Option<String>,
    /// A state that it has. A text or a picture has only `visible` and `hidden`.
    pub state: Option<ElementState>,
    /// How many matches there are. Each of them then has to have the text and the state.
    pub count: Option<usize>,
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Kind> Operation<Q> for Expect {
    const METADATA: Metadata =
        Metadata::new("expect", Changes::Nothing, Screen::Needed, Permission::AllTools).scripted(Scripted::AsCalled);
    type Output = ();

    async fn run(self, session: &Session, query: Q) -> Result<()> {
        let context = Context::begin(session, self.timeout);
        let finder = Finder::open(&context, query).await?;
        resolve(&context, Expectation::new(&finder, self)?).await
    }
}

pub(in crate::locator) struct Expectation {
    finder: Finder,
    expected: Expect,
    /// Set if no match is expected, since one look that misses it does not prove that.
    gone: Option<Gone>,
}

impl Expectation {
    pub fn new(finder: &Finder, expected: Expect) -> Result<Self> {
        let expects_hidden = expected.state == Some(ElementState::Hidden);
        let expects_none = expects_hidden || expected.count == Some(0);
        let describes_a_match = expected.text.is_some()
            || expected.count.is_some_and(|count| count > 0)
            || (expected.state.is_some() && !expects_hidden);
        if expects_none && describes_a_match {
            return Err(Error::invalid(
                "a count of 0 or the state hidden cannot go with a text, a state or another count",
            ));
        }
        let gone = expects_none.then(|| Gone::new(finder, expects_hidden));
        Ok(Self { finder: finder.clone(), expected, gone })
    }

    /// Such as `show "1,250.50" and be enabled`.
    fn condition(&self) -> String {
        let Expect { text, state, count, .. } = &self.expected;
        let conditions = [
            count.map(|count| format!("match {count} times")),
            text.as_ref().map(|text| format!("show {}", quoted(text))),
            state.map(|state| format!("be {}", spelling(&state))),
        ];
        let conditions = conditions.into_iter().flatten().collect::<Vec<_>>();
        if conditions.is_empty() { "be visible".to_owned() } else { conditions.join(" and ") }
    }

    fn failure(&self, seen: &str) -> Error {
        let Expect { text, state, count, .. } = &self.expected;
        let allowed = self.finder.context().deadline().allowed();
        let message =
            format!("expected {} to {}, and after {allowed}: {seen}", self.finder.describe(), self.condition());
        Error::new(ErrorCode::ExpectationFailed, message)
            .with_detail("expected", json!({ "text": text, "state": state, "count": count }))
    }

    /// Makes a wait's own failure this call's, and keeps what it says of near misses.
    fn unmet(&self, pending: Pending) -> Attempt<()> {
        let failure = self.failure(pending.seen());
        Attempt::NotYet(pending.map_failure(move |cause| {
            let nearest = cause.message().split_once("; the nearest").map(|(_, rest)| format!("; the nearest{rest}"));
            let mut failure = failure.with_more(&nearest.unwrap_or_default());
            for (name, value) in cause.details() {
                failure = failure.with_detail(name, value);
            }
            failure
        }))
    }

    /// What is wrong with the matches of a look, if anything is.
    async fn mismatch(&self, look: &Look) -> Result<Option<String>> {
        let Expect { text, state, count, .. } = &self.expected;
        let mut matches = self.finder.picked(look).to_vec();
        let expects_only_visible = text.is_none() && state.is_none_or(|state| state == ElementState::Visible);
        if let Some(count) = count {
            if let Some(doubt) = &look.matches.doubt {
                return Ok(Some(doubt.message().to_owned()));
            }
            if matches.len() != *count {
                return Ok(Some(format!("it matches {} times: {}", matches.len(), listing(&matches))));
            }
        } else if expects_only_visible {
            let is_any_shown = matches.iter().any(is_shown);
            return Ok(if is_any_shown { None } else { Some("it is not shown".to_owned()) });
        } else {
            // Without a count, several matches are an error.
            matches = Vec::from_iter(self.finder.choose(look).await?);
        }
        for target in matches {
            match state.map(|state| has_state_yet(&target, state)).transpose()? {
                None | Some(Attempt::Done(true)) => {}
                Some(Attempt::Done(false)) => return Ok(Some(format!("it is {target}"))),
                Some(Attempt::NotYet(unknown)) => return Ok(Some(unknown.seen().to_owned())),
            }
            let Some(text) = text else { continue };
            let target = with_whole_value(self.finder.context(), target).await?;
            let shown = match text_of(&target) {
                Err(unread) if target.control.is_some() => return Ok(Some(unread.message().to_owned())),
                shown => shown?,
            };
            if !shows(&target, &shown, text) {
                return Ok(Some(format!("it shows {}", quoted(&shown))));
            }
        }
        Ok(None)
    }
}

impl Goal for Expectation {
    type Output = ();

    fn describe(&self) -> String {
        format!("{} to {}", self.finder.describe(), self.condition())
    }

    fn finders(&self) -> Vec<Finder> {
        vec![self.finder.clone()]
    }

    async fn attempt(&mut self) -> Result<Attempt<()>> {
        if let Some(gone) = &mut self.gone {
            return Ok(match gone.attempt().await? {
                Attempt::Done(()) => Attempt::Done(()),
                Attempt::NotYet(pending) => self.unmet(pending),
            });
        }
        let look = self.finder.look().await?;
        if let Some(error) = look.matches.dead_end {
            return Err(error);
        }
        if self.finder.picked(&look).is_empty() {
            return Ok(self.unmet(Pending::not_found(&self.finder, look)));
        }
        Ok(match self.mismatch(&look).await? {
            None => Attempt::Done(()),
            Some(seen) => {
                let failure = with_candidates(self.failure(&seen), self.finder.picked(&look));
                Attempt::NotYet(Pending::new(seen, failure))
            }
        })
    }
}

/// A long text is left out rather than cut, since half of a secret would not be recognised and hidden.
fn quoted(text: &str) -> String {
    match text.chars().count() {
        ..=QUOTED_CHARACTERS => format!("{text:?}"),
        length => format!("a text of {length} characters"),
    }
}

/// A state that the source cannot tell is an error, and never guessed.
pub(super) fn has_state(target: &Target, state: ElementState) -> Result<bool> {
    match (target, state) {
        (Target { element: Some(element), .. }, _) => Ok(element.is(state)),
        (Target { control: Some(control), .. }, _) if !control.unknown_states.contains(&state) => Ok(control.is(state)),
        (Target { window: Some(window), .. }, ElementState::Visible) => Ok(!window.minimized),
        (Target { window: Some(window), .. }, ElementState::Focused) => Ok(window.focused),
        (Target { window: Some(window), .. }, ElementState::Enabled) => Ok(!window.blocked),
        (Target { window: Some(window), .. }, ElementState::Disabled) => Ok(window.blocked),
        (_, ElementState::Visible) => Ok(true),
        _ => {
            let message = format!("nothing tells whether {target} is {}", spelling(&state));
            Err(Error::new(ErrorCode::ActionUnsupported, message).with_hint("The agent can tell more than the pixels"))
        }
    }
}

/// The same for a wait. A drawn control's state can be unknown for a moment, as while it fades.
pub(super) fn has_state_yet(target: &Target, state: ElementState) -> Result<Attempt<bool>> {
    match has_state(target, state) {
        Err(unknown) if target.control.is_some() => Ok(Attempt::NotYet(Pending::refused(unknown))),
        told => told.map(Attempt::Done),
    }
}

/// What a match shows: a field's value, or else its name.
pub(super) fn text_of(target: &Target) -> Result<String> {
    let unsupported = |why: &str| Err(Error::new(ErrorCode::ActionUnsupported, why));
    match target {
        Target { element: Some(element), .. } => match &element.value {
            _ if element.is(ElementState::Password) => unsupported("a password field is never read"),
            _ if element.is(ElementState::Truncated) => {
                Err(Error::new(ErrorCode::LimitExceeded, "the text is longer than 4 MiB"))
            }
            None if element.role.takes_text() => unsupported("the field does not tell its text"),
            _ => Ok(element.text().to_owned()),
        },
        Target { control: Some(field), .. } if field.role.takes_text() => match &field.value {
            _ if field.is(ElementState::Password) => unsupported("a password field is never read"),
            _ if field.is(ElementState::Truncated) => {
                unsupported("the field's text reaches its edge, so a part may be hidden")
            }
            Some(value) => Ok(value.clone()),
            None => unsupported("the field shows something that cannot be read"),
        },
        Target { text: Some(text), .. } => Ok(text.line.clone()),
        Target { window: Some(window), .. } => Ok(window.title.clone()),
        _ => unsupported("a picture has no text"),
    }
}

fn shows(target: &Target, shown: &str, expected: &str) -> bool {
    #[cfg(feature = "ocr")]
    if target.control.as_ref().is_some_and(|control| control.role.takes_text()) {
        return crate::ocr::Pattern::is_same_text(expected, shown) || (shown.is_empty() && expected.trim().is_empty());
    } else if let Some(read) = &target.text {
        return [&read.text, &read.line].into_iter().any(|read| crate::ocr::Pattern::is_same_text(expected, read));
    }
    let _ = target;
    shown.split_whitespace().eq(expected.split_whitespace())
}
