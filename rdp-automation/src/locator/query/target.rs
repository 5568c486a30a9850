//! Describing something by the name that a person sees.

use rdp_agent_protocol::ui::Role;

use super::{Anchor, AnyQuery, Control, Kind, Placement, Pointable, anchors};
use crate::Rect;
use crate::found::Target;
use crate::locator::{Locator, TargetLocator};
use crate::operation::Subject;
use crate::operation::prelude::*;

/// Describes a control by its whole text or label. It is looked for in the accessibility tree first, and in the pixels second.
#[parameters(locator)]
pub struct TargetQuery {
    /// A control's whole name or label, or a whole line on the screen. Case counts only where it tells two elements apart.
    #[no_setter]
    pub text: String,
    /// Only controls of this kind. A dialog counts as a `window`.
    pub role: Option<Role>,
    /// Only in the window that this selector describes, which needs the agent.
    pub window: Option<String>,
    /// Only matches whose middles are in this part of the desktop.
    pub region: Option<Rect>,
    /// Only matches inside the one match of this locator, such as a dialog.
    pub within: Option<AnyQuery>,
    /// Only the match nearest to this text or locator, and never one in another row of its list.
    pub near: Anchor,
    /// Only matches in the row of this text or locator, to its right.
    pub right_of: Anchor,
    /// Only matches under this text or locator.
    pub below: Anchor,
    /// The most pixels between a match and those anchors. By default 200 for `near` off its row, and otherwise any.
    pub max_distance: Option<u32>,
    /// Picks one of several matches, counted from 0: in the order of the tree or of reading, or outwards from the anchor.
    pub index: Option<usize>,
}

impl Session {
    /// Describes something by its whole text, for the accessibility tree first and OCR second.
    ///
    /// ```no_run
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// let clicked = session.target("Post").click().await?;
    /// println!("{:?}", clicked.target.found_by);
    /// # Ok(())
    /// # }
    /// ```
    pub fn target(&self, text: impl Into<String>) -> TargetLocator {
        Locator::new(self, TargetQuery::default().text(text.into()))
    }
}

impl TargetQuery {
    pub(crate) fn placement(&self) -> Placement {
        Placement {
            region: self.region,
            within: self.within.clone(),
            anchors: anchors(&self.right_of, &self.below, &self.near),
            max_distance: self.max_distance,
            index: self.index,
        }
    }
}

impl Subject for TargetQuery {
    const GROUP: Option<&'static str> = Some("target");
    const POSITIONAL: &'static [&'static str] = &["text"];
}

impl From<TargetQuery> for AnyQuery {
    fn from(query: TargetQuery) -> Self {
        Self::Target(query.into())
    }
}

impl Kind for TargetQuery {
    type Found = Target;

    fn found(target: Target) -> Target {
        target
    }
}

impl Pointable for TargetQuery {
    type Acted = Target;

    fn acted(target: Target) -> Self::Acted {
        target
    }
}

impl Control for TargetQuery {}
