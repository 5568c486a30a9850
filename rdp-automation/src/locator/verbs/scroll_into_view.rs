//! Scrolling until something is in view.

use rdp_agent_protocol::ui::{ElementAction, RealInput};

use super::pointer::act;
use crate::Seconds;
use crate::found::ActionResult;
use crate::locator::act::ActOptions;
use crate::locator::{Context, Locator, Pointable};
use crate::operation::prelude::*;

impl<Q: Pointable> Locator<Q> {
    /// Scrolls until it is in view.
    ///
    /// ```no_run
    /// # #[cfg(feature = "ocr")]
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.locate("INV-1077").scroll_into_view().await?;
    /// session.locate("Details").near("INV-1077").click().await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn scroll_into_view(&self) -> Call<ScrollIntoView, Q> {
        self.call(ScrollIntoView::default())
    }
}

/// Scrolls until the match is in view. It also finds a row far down a long table. In the pixels, it pages through each
/// pane that may scroll, so narrow it with `within` or `region` where there are several.
#[parameters(call)]
pub struct ScrollIntoView {
    /// Whether the real mouse and keyboard may be used. By default `allowed`.
    pub input: Option<RealInput>,
    /// Makes repeating the call safe: for seven days, a call with this key gets the first one's result.
    pub idempotency_key: Option<String>,
    /// How long to wait for the one match to be shown and enabled. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Pointable> Operation<Q> for ScrollIntoView {
    const METADATA: Metadata =
        Metadata::new("scroll_into_view", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = ActionResult<Q::Acted>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let options = ActOptions::new(self.input, self.idempotency_key);
        act(&Context::begin(session, self.timeout), query, ElementAction::ScrollIntoView, options).await
    }
}
