//! Describing a control in the accessibility tree.

use rdp_agent_protocol::ui::{self as wire, ElementState, Name, Part, Role};

use super::{Anchor, AnyQuery, Control, Kind, Placement, Pointable, WindowQuery, anchors};
use crate::found::{Element, Target, spelling};
use crate::locator::{ElementLocator, Locator, selector};
use crate::operation::Subject;
use crate::operation::prelude::*;
use crate::{Error, Rect};

/// Describes a control. It is looked up afresh on every use, and needs the agent.
#[parameters(locator)]
pub struct ElementQuery {
    /// A whole name, `~wild*card`, `#id`, `.class`, `@e5`, `role=button "Post"`, `cell=B3`, or `outer >> inner`.
    #[no_setter]
    pub selector: Option<String>,
    /// Only elements of exactly this name, which is never read as a selector.
    pub name: Option<String>,
    /// Only elements of this kind.
    pub role: Option<Role>,
    /// Only elements that have all these states.
    pub states: Vec<ElementState>,
    /// Only in the windows that this selector describes, which is also faster. By default in all.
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
    /// Picks one of several matches, counted from 0: in the order of the tree, or outwards from the anchor.
    pub index: Option<usize>,
    /// Also elements that are not shown, and every row of a table of up to 2,000.
    pub hidden: bool,
}

impl Session {
    /// Describes a control by a selector: a whole name, `~wild*card`, `#id`, `.class`, `@e5`, `role=button "Post"`, or
    /// `outer >> inner`. It needs the [agent](crate::agent).
    ///
    /// ```no_run
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.element("Customer").fill("Müller & Söhne").await?;
    /// session.element("role=button Post").click().idempotency_key("invoice-0042").await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn element(&self, selector: impl Into<String>) -> ElementLocator {
        self.element_by(ElementQuery::default().selector(selector.into()))
    }

    /// Describes a control without a selector, as by a name that comes from data.
    pub fn element_by(&self, query: ElementQuery) -> ElementLocator {
        Locator::new(self, query)
    }
}

impl ElementLocator {
    /// Only elements that have this state too.
    pub fn state(mut self, state: ElementState) -> Self {
        self.query.states.push(state);
        self
    }
}

impl ElementQuery {
    pub(crate) fn placement(&self) -> Placement {
        Placement {
            region: self.region,
            within: self.within.clone(),
            anchors: anchors(&self.right_of, &self.below, &self.near),
            max_distance: self.max_distance,
            index: self.index,
        }
    }

    /// What the agent has to know, apart from the placement.
    pub(crate) fn to_wire(&self) -> Result<wire::Query> {
        let states = self.states.iter().map(spelling);
        let words = [
            self.role.as_ref().map(spelling),
            self.selector.as_ref().map(|selector| format!("{selector:?}")),
            self.name.as_ref().map(|name| format!("{name:?}")),
        ];
        Ok(wire::Query {
            label: states.chain(words.into_iter().flatten()).collect::<Vec<_>>().join(" "),
            window: WindowQuery::default().selector(self.window.clone()).to_wire()?,
            parts: self.parts()?,
            hidden: self.hidden || self.states.contains(&ElementState::Hidden),
            ..wire::Query::default()
        })
    }

    /// The selector's parts. The name, the role and the states are added to its last.
    fn parts(&self) -> Result<Vec<Part>> {
        let mut parts = match &self.selector {
            Some(text) => selector::parse(text)?,
            None => Vec::new(),
        };
        let own = Part {
            name: self.name.clone().map(Name::Exact),
            role: self.role,
            states: self.states.iter().copied().collect(),
            ..Part::default()
        };
        let Some(last) = parts.last_mut() else {
            if own == Part::default() {
                return Err(Error::invalid("an element needs a selector, a name, a role or a state"));
            }
            return Ok(vec![own]);
        };
        let has_two_names = last.name.is_some() && own.name.is_some();
        let has_two_roles = last.role.is_some() && own.role.is_some();
        if has_two_names || has_two_roles {
            return Err(Error::invalid("the selector ends in a name or a role, and a parameter gives another")
                .with_hint("To look inside what the selector means, end it with `>> ~*`, or add the role to it"));
        }
        last.name = last.name.take().or(own.name);
        last.role = last.role.or(own.role);
        last.states = own.states;
        Ok(parts)
    }
}

impl Subject for ElementQuery {
    const GROUP: Option<&'static str> = Some("element");
    const POSITIONAL: &'static [&'static str] = &["selector?"];
    const UNUSED_PARAMETERS: &'static [&'static str] = &["min_confidence"];
}

impl From<ElementQuery> for AnyQuery {
    fn from(query: ElementQuery) -> Self {
        Self::Element(query.into())
    }
}

impl Kind for ElementQuery {
    type Found = Element;

    fn found(target: Target) -> Element {
        target.element.expect("a search of the tree finds elements")
    }
}

impl Pointable for ElementQuery {
    type Acted = Option<Element>;

    fn acted(target: Target) -> Self::Acted {
        target.element
    }
}

impl Control for ElementQuery {}
