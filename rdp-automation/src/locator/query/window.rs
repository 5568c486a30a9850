//! Describing a window.

use rdp_agent_protocol::ui::{self as wire, ElementState};

use super::{AnyQuery, Kind};
use crate::Error;
use crate::found::{Target, Window};
use crate::locator::{Locator, WindowLocator, selector};
use crate::operation::Subject;
use crate::operation::prelude::*;

/// Describes a window. It is looked up afresh on every use, and needs the agent or a RemoteApp.
#[parameters(locator)]
pub struct WindowQuery {
    /// A whole title, `~wild*card`, `.class`, `@e5` or `role=dialog`. With nothing else, the foreground window.
    #[no_setter]
    pub selector: Option<String>,
    /// Only windows of this process.
    pub pid: Option<u32>,
    /// Only windows of this program, such as `notepad`.
    pub program: Option<String>,
    /// Picks one of several matches, counted from 0 for the topmost.
    pub index: Option<usize>,
}

impl Session {
    /// Describes a window by a whole title, `~wild*card`, `.class`, `@e5` or `role=dialog`. It needs the
    /// [agent](crate::agent) or a RemoteApp.
    ///
    /// ```no_run
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.window("~*Ledger*").maximize().await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn window(&self, selector: impl Into<String>) -> WindowLocator {
        self.window_by(WindowQuery::default().selector(selector.into()))
    }

    /// Describes a window without a selector. The default query means the foreground window.
    pub fn window_by(&self, query: WindowQuery) -> WindowLocator {
        Locator::new(self, query)
    }
}

impl WindowQuery {
    /// An empty query means every window.
    pub(crate) fn to_wire(&self) -> Result<wire::WindowQuery> {
        let mut parts = match &self.selector {
            Some(text) => selector::parse(text)?,
            None => Vec::new(),
        };
        let has_an_id = parts.iter().any(|part| part.id.is_some());
        if parts.len() > 1 || has_an_id {
            return Err(Error::invalid(
                "a window's selector has one part: a title, a wildcard, a class, a role or a ref",
            ));
        }
        let words = [
            self.selector.as_ref().map(|selector| format!("{selector:?}")),
            self.program.as_ref().map(|program| format!("the program {program:?}")),
            self.pid.map(|pid| format!("process {pid}")),
        ];
        Ok(wire::WindowQuery {
            with_popups: false,
            label: words.into_iter().flatten().collect::<Vec<_>>().join(" of "),
            part: parts.pop(),
            pid: self.pid,
            program: self.program.clone(),
            started_by: None,
            index: self.index,
        })
    }

    /// An empty query means the foreground window.
    pub(crate) fn to_wire_for_one(&self) -> Result<wire::WindowQuery> {
        let query = self.to_wire()?;
        if !query.label.is_empty() || query.index.is_some() {
            return Ok(query);
        }
        let part = wire::Part { states: [ElementState::Focused].into_iter().collect(), ..wire::Part::default() };
        Ok(wire::WindowQuery { label: "the foreground".to_owned(), part: Some(part), ..query })
    }
}

impl Subject for WindowQuery {
    const GROUP: Option<&'static str> = Some("window");
    const POSITIONAL: &'static [&'static str] = &["selector?"];
    const UNUSED_PARAMETERS: &'static [&'static str] = &["min_confidence"];
}

impl From<WindowQuery> for AnyQuery {
    fn from(query: WindowQuery) -> Self {
        Self::Window(query.into())
    }
}

impl Kind for WindowQuery {
    type Found = Window;

    fn found(target: Target) -> Window {
        target.window.expect("a search for windows finds windows")
    }
}
