//! Reading a control: its text, its states and its rows.

use rdp_agent_protocol::ui::{Ask, ElementState, Grid, Role};
use schemars::JsonSchema;
use serde::Serialize;

use super::expect::{has_state_yet, text_of};
use super::find::{is_visible, with_whole_value};
use crate::agent::ui::{ask, is_too_early};
use crate::found::{Target, spelling};
use crate::locator::absence::Gone;
use crate::locator::act::by_ref;
use crate::locator::resolve::OneMatch;
use crate::locator::{Attempt, Context, Control, Finder, Goal, Locator, Pending, find_one, resolve};
use crate::operation::prelude::*;
use crate::{Error, ErrorCode, Seconds};

/// Reading all the rows may take this long, however little of the call's timeout is left.
const READ_ROWS_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(60);
const GRIDS: &[Role] = &[Role::Table, Role::List, Role::Tree, Role::ColumnHeader];

impl<Q: Control> Locator<Q> {
    /// What the one match shows.
    pub fn text(&self) -> Call<GetText, Q> {
        self.call(GetText::default())
    }

    /// Whether the one match has a state.
    pub fn has_state(&self, state: ElementState) -> Call<HasState, Q> {
        self.call(HasState::default().state(state))
    }

    /// Waits until the one match has a state.
    pub fn wait_for(&self, state: ElementState) -> Call<WaitForState, Q> {
        self.call(WaitForState::default().state(state))
    }

    /// A table, list or tree as rows of texts.
    ///
    /// ```no_run
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// for row in session.element("Orders").table().await?.rows {
    ///     println!("{}", row.join(", "));
    /// }
    /// # Ok(())
    /// # }
    /// ```
    pub fn table(&self) -> Call<ReadTable, Q> {
        self.call(ReadTable::default())
    }
}

/// Waits for the one match, and gives what it shows: a field's value, or else its name.
#[parameters(call)]
pub struct GetText {
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for GetText {
    const METADATA: Metadata = Metadata::new("text", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = String;

    async fn run(self, session: &Session, query: Q) -> Result<String> {
        let context = Context::begin(session, self.timeout);
        let finder = Finder::open(&context, query).await?;
        let target = find_one(&finder, 0.0).await?;
        text_of(&with_whole_value(&context, target).await?)
    }
}

/// Waits for the one match, and tells whether it has a state. For `visible` and `hidden` it does not wait, and an
/// element that is not there counts as hidden.
#[parameters(call)]
pub struct HasState {
    /// The state.
    #[default(ElementState::Visible)]
    pub state: ElementState,
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for HasState {
    const METADATA: Metadata =
        Metadata::new("has_state", Changes::Nothing, Screen::Needed, Permission::AllTools).positional(&["state"]);
    type Output = bool;

    async fn run(self, session: &Session, query: Q) -> Result<bool> {
        let finder = Finder::open(&Context::begin(session, self.timeout), query).await?;
        match self.state {
            ElementState::Visible => is_visible(&finder).await,
            ElementState::Hidden => Ok(!is_visible(&finder).await?),
            state => {
                let goal = InState {
                    one_match: OneMatch::new(&finder, 0.0)?,
                    context: finder.context().clone(),
                    state,
                    must_have_it: false,
                };
                Ok(resolve(finder.context(), goal).await?.1)
            }
        }
    }
}

/// Waits until the one match has a state, and gives it. For `hidden` it waits until no match is shown, and gives nothing.
#[parameters(call)]
pub struct WaitForState {
    /// The state.
    #[default(ElementState::Visible)]
    pub state: ElementState,
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for WaitForState {
    const METADATA: Metadata = Metadata::new("wait_for", Changes::Nothing, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsCalled)
        .positional(&["state?"]);
    type Output = Option<Q::Found>;

    async fn run(self, session: &Session, query: Q) -> Result<Self::Output> {
        let context = Context::begin(session, self.timeout);
        let finder = Finder::open(&context, query).await?;
        if self.state == ElementState::Hidden {
            resolve(&context, Gone::new(&finder, true)).await?;
            return Ok(None);
        }
        let goal = InState {
            one_match: OneMatch::new(&finder, 0.0)?,
            context: context.clone(),
            state: self.state,
            must_have_it: true,
        };
        let (target, _) = resolve(&context, goal).await?;
        Ok(Some(Q::found(with_whole_value(&context, target).await?)))
    }
}

/// The goal of knowing whether the one match has a state.
struct InState {
    one_match: OneMatch,
    context: Context,
    state: ElementState,
    must_have_it: bool,
}

impl Goal for InState {
    type Output = (Target, bool);

    fn describe(&self) -> String {
        let wanted = self.one_match.describe();
        if self.must_have_it { format!("{wanted} to be {}", spelling(&self.state)) } else { wanted }
    }

    fn finders(&self) -> Vec<Finder> {
        self.one_match.finders()
    }

    async fn attempt(&mut self) -> Result<Attempt<Self::Output>> {
        let target = match self.one_match.attempt().await? {
            Attempt::Done((target, _)) => target,
            Attempt::NotYet(pending) => return Ok(Attempt::NotYet(pending)),
        };
        Ok(match has_state_yet(&target, self.state)? {
            Attempt::Done(has_it) if has_it || !self.must_have_it => Attempt::Done((target, has_it)),
            Attempt::Done(_) => {
                let timeout = self.context.deadline().missed(&format!("{target} to be {}", spelling(&self.state)));
                Attempt::NotYet(Pending::new(
                    format!("found {target}"),
                    timeout.with_detail("element", target.details()),
                ))
            }
            Attempt::NotYet(unknown) => Attempt::NotYet(unknown),
        })
    }
}

/// What a table, list, tree or combo box holds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ElementTable {
    /// The columns' headings, if it has any.
    pub headers: Vec<String>,
    /// The texts of each row's cells. A check box is `true` or `false`.
    pub rows: Vec<Vec<String>>,
    /// The indices of the selected rows.
    pub selected: Vec<usize>,
    /// Whether these are all the rows: all that the control says it has, or all that scrolling was proved to show.
    pub complete: bool,
    /// Why rows from the pixels may be missing.
    pub gap: Option<String>,
    /// The row and the column of each cell that the pixels show only in part, or that may be misread.
    pub doubtful: Vec<Vec<usize>>,
}

/// Waits for the one match, and reads it as rows and cells, including those that are scrolled out of view. In
/// the pixels, the match is a heading of the table, and the table is scrolled from its top to its end.
#[parameters(call)]
pub struct ReadTable {
    /// How long to wait. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl<Q: Control> Operation<Q> for ReadTable {
    const METADATA: Metadata = Metadata::new("table", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = ElementTable;

    async fn run(self, session: &Session, query: Q) -> Result<ElementTable> {
        let context = Context::begin(session, self.timeout);
        let finder = Finder::preferring(&context, query, GRIDS).await?;
        let goal = Rows { session: session.clone(), one_match: OneMatch::new(&finder, 0.0)?, finder };
        resolve(&context, goal).await
    }
}

impl From<Grid> for ElementTable {
    fn from(Grid { headers, rows, is_complete }: Grid) -> Self {
        let selected = rows.iter().enumerate().filter(|(_, row)| row.is_selected).map(|(index, _)| index).collect();
        let rows = rows.into_iter().map(|row| row.cells).collect();
        Self { headers, rows, selected, complete: is_complete, gap: None, doubtful: Vec::new() }
    }
}

/// The goal of reading the one match's rows.
struct Rows {
    session: Session,
    finder: Finder,
    one_match: OneMatch,
}

impl Goal for Rows {
    type Output = ElementTable;

    fn describe(&self) -> String {
        self.one_match.describe()
    }

    fn finders(&self) -> Vec<Finder> {
        self.one_match.finders()
    }

    async fn attempt(&mut self) -> Result<Attempt<ElementTable>> {
        let (target, look) = match self.one_match.attempt().await? {
            Attempt::Done(found) => found,
            Attempt::NotYet(pending) => return Ok(Attempt::NotYet(pending)),
        };
        let deadline = self.finder.context().deadline().at_least(READ_ROWS_TIMEOUT);
        #[cfg(feature = "ocr")]
        if let Some(drawn) = &target.drawn {
            return crate::locator::drawn::read_table(&self.finder, &drawn.control, &look, deadline)
                .await
                .map(Attempt::Done);
        }
        let query = match self.finder.for_the_agent(&look) {
            Some(query) => query,
            None if target.element.is_some() => by_ref(&self.finder, &target)?,
            None => return Err(Error::new(ErrorCode::ActionUnsupported, format!("{target} is no heading of a table"))),
        };
        match ask::<Grid>(&self.session, Ask::Table { query }, deadline).await {
            Err(error) if is_too_early(&error) => Ok(Attempt::NotYet(Pending::refused(error))),
            outcome => outcome.map(|grid| Attempt::Done(grid.into())),
        }
    }
}
