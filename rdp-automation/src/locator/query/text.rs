//! Describing text on the screen.

use super::{Anchor, AnyQuery, Kind, Placement, Pointable, anchors};
use crate::Rect;
use crate::found::{Match, Target};
use crate::locator::Locator;
use crate::ocr::models::Pack;
use crate::operation::Subject;
use crate::operation::prelude::*;

/// Describes text on the screen. It is looked up afresh on every use.
#[parameters(locator)]
pub struct Query {
    /// The text, ignoring case and spacing. It may be part of a line, but never part of a number.
    #[no_setter]
    pub text: String,
    /// Matches only a whole line.
    pub exact: bool,
    /// Matches only whole words, so that `Paid` is not found in `Unpaid`.
    pub whole_words: bool,
    /// The text is a pattern for a whole line, in which `*` is any characters and `?` is any one.
    pub glob: bool,
    /// The text is a regular expression.
    pub regex: bool,
    /// Also matches likely misreadings, such as a lost accent or `1` for `l`, and marks them. Never for digits.
    pub look_alike: bool,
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
    /// Picks one of several matches, counted from 0: in reading order, or outwards from the anchor.
    pub index: Option<usize>,
    /// The recognizer to use. By default the script of the texts decides.
    pub pack: Option<Pack>,
}

impl Session {
    /// Describes text to find, ignoring case and spacing. By default it may be part of a line.
    ///
    /// ```no_run
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.locate("Details").near("Order 17").click().await?;
    /// let total = session.locate("*").glob().right_of("Total").find().await?.text;
    /// # Ok(())
    /// # }
    /// ```
    pub fn locate(&self, text: impl Into<String>) -> Locator {
        self.locate_by(Query::default().text(text.into()))
    }

    /// The same with a query that has been put together already.
    pub fn locate_by(&self, query: Query) -> Locator {
        Locator::new(self, query)
    }
}

impl Query {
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

impl Subject for Query {
    const GROUP: Option<&'static str> = Some("locate");
    const POSITIONAL: &'static [&'static str] = &["text"];
    const UNUSED_PARAMETERS: &'static [&'static str] = &["input", "idempotency_key"];
}

impl From<Query> for AnyQuery {
    fn from(query: Query) -> Self {
        Self::Locate(query.into())
    }
}

impl Kind for Query {
    type Found = Match;

    fn found(target: Target) -> Match {
        target.text.expect("a search for text finds text")
    }
}

impl Pointable for Query {
    type Acted = Match;

    fn acted(target: Target) -> Self::Acted {
        Self::found(target)
    }
}
