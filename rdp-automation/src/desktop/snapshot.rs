//! The accessibility tree at one moment, and what has changed since.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write as _;
use std::sync::Arc;

use parking_lot::Mutex;
use rdp_agent_protocol::FailureKind;
use rdp_agent_protocol::ui::{Ask, Found, MAX_NODES, Node, Outline, Query};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::ui::{ONE_LOOK, ask};
use crate::found::Element;
use crate::locator::{ElementQuery, WindowQuery};
use crate::operation::prelude::*;
use crate::session::Part;
use crate::{Deadline, Error, ErrorCode, Seconds};

const KEPT_SNAPSHOTS: usize = 16;
const MAX_INDENTED_DEPTH: u32 = 256;

/// The desktop's accessibility tree, from [`Session::ui`].
#[derive(Clone, Copy, Debug)]
pub struct Ui<'a>(pub(super) &'a Session);

impl Session {
    /// The desktop's accessibility tree. Apart from a snapshot, it needs the [agent](crate::agent).
    pub fn ui(&self) -> Ui<'_> {
        Ui(self)
    }
}

impl Ui<'_> {
    /// Reads the tree.
    pub fn snapshot(self) -> Call<TakeSnapshot> {
        self.0.call(TakeSnapshot::default())
    }

    /// Reads it again, and tells what differs from an earlier snapshot.
    pub fn diff(self, snapshot: u64) -> Call<DiffSnapshot> {
        self.0.call(DiffSnapshot::default().snapshot(snapshot))
    }

    /// The element that has the keyboard.
    pub fn focused(self) -> Call<GetFocused> {
        self.0.call(GetFocused::default())
    }
}

/// The accessibility tree at one moment.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Snapshot {
    /// Names it for `ui.diff`.
    pub id: u64,
    /// Parents come before their children, and the topmost window comes first.
    pub elements: Vec<Element>,
    /// The same as an indented list, for a person or a model to read.
    pub text: String,
    /// False if the time or `max_elements` ran out, or a program could not be looked into.
    pub complete: bool,
    /// Why it is not complete, and which windows offer no tree.
    pub gaps: Vec<String>,
}

/// An element that is still there, and differs.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ElementChange {
    /// As it was.
    pub before: Element,
    /// As it is.
    pub after: Element,
}

/// What differs between two snapshots, apart from places.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SnapshotDiff {
    /// Names the newer snapshot, for the next `ui.diff`.
    pub id: u64,
    /// Elements that are new.
    pub added: Vec<Element>,
    /// Elements that have gone.
    pub removed: Vec<Element>,
    /// Elements whose name, value or states differ.
    pub changed: Vec<ElementChange>,
    /// The same as lines that begin with `+`, `-` or `~`.
    pub text: String,
    /// Whether both snapshots were complete. If not, an element that seems new or gone may only have been missed.
    pub complete: bool,
}

struct KeptSnapshot {
    id: u64,
    options: TakeSnapshot,
    elements: Vec<Element>,
    complete: bool,
}

/// A session's last snapshots, oldest first, for `ui.diff` to compare with.
#[derive(Default)]
pub(crate) struct Snapshots(Mutex<VecDeque<Arc<KeptSnapshot>>>);

impl Part for Snapshots {}

/// Reads the accessibility tree, as data and as text. If the time or the elements run out, it gives what it has.
/// Without the agent, it gives the controls that the pixels show, and a selector is the title of a window.
#[parameters(call)]
pub struct TakeSnapshot {
    /// Only this window or element, with what is in it. By default every window.
    pub selector: Option<String>,
    /// Only in the windows that this selector describes.
    pub window: Option<String>,
    /// Only elements that can be operated.
    pub interactive: bool,
    /// Leaves out containers and decorations that say nothing.
    pub compact: bool,
    /// A shallow map, in which lists and deeper levels are only counted. Pass one of its refs as `selector` next.
    pub skeleton: bool,
    /// How many levels to give below the top one, counted after the filters.
    pub depth: Option<u32>,
    /// Also elements that are not shown, and every row of a table of up to 2,000.
    pub hidden: bool,
    /// The most elements to give, up to 100,000.
    #[default(25_000)]
    pub max_elements: usize,
    /// How long reading may take.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for TakeSnapshot {
    const METADATA: Metadata =
        Metadata::new("ui.snapshot", Changes::Nothing, Screen::Needed, Permission::AllTools).positional(&["selector?"]);
    type Output = Snapshot;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let (taken, gaps) = self.take(session).await?;
        let mut text = String::new();
        for element in &taken.elements {
            let indent = 2 * element.depth.min(MAX_INDENTED_DEPTH) as usize;
            let _ = writeln!(text, "{:indent$}- {element}", "");
        }
        for gap in &gaps {
            // Escaping keeps a gap on one line, but its quotes read better without backslashes.
            let line = gap.escape_debug().to_string().replace("\\\"", "\"");
            let _ = writeln!(text, "# {line}");
        }
        Ok(Snapshot { id: taken.id, elements: taken.elements.clone(), text, complete: taken.complete, gaps })
    }
}

impl TakeSnapshot {
    async fn take(self, session: &Session) -> Result<(Arc<KeptSnapshot>, Vec<String>)> {
        Error::check_limit("max_elements", self.max_elements, MAX_NODES)?;
        let Self { interactive, compact, skeleton, depth, hidden, .. } = self;
        let query = match &self.selector {
            Some(_) => ElementQuery::default().selector(self.selector.clone()).window(self.window.clone()).to_wire()?,
            None => {
                Query { window: WindowQuery::default().selector(self.window.clone()).to_wire()?, ..Query::default() }
            }
        };
        let outline = Outline { interactive, compact, skeleton, depth, max_nodes: self.max_elements };
        let question = Ask::Snapshot { query: Query { hidden, ..query }, outline };
        let (elements, complete, gaps) = match ask(session, question, Deadline::after(self.timeout)).await {
            Ok(Found { nodes, gaps, .. }) => {
                let complete = gaps.iter().all(|gap| gap.kind == FailureKind::NoAccessibility);
                let elements = nodes.into_iter().map(|node| Element::new(session, node)).collect();
                (elements, complete, gaps.into_iter().map(|gap| gap.message).collect())
            }
            #[cfg(feature = "ocr")]
            Err(error) if error.code() == ErrorCode::AgentUnavailable => {
                let mut elements = super::drawn_snapshot::take(session, &self).await?;
                let complete = elements.len() <= self.max_elements;
                elements.truncate(self.max_elements);
                (elements, complete, vec![super::drawn_snapshot::NOTE.to_owned()])
            }
            Err(error) => return Err(error),
        };

        let mut snapshots = session.part::<Snapshots>().0.lock();
        let id = snapshots.back().map_or(1, |last| last.id + 1);
        let taken = Arc::new(KeptSnapshot { id, options: self, elements, complete });
        if snapshots.len() == KEPT_SNAPSHOTS {
            snapshots.pop_front();
        }
        snapshots.push_back(taken.clone());
        Ok((taken, gaps))
    }
}

/// Takes a snapshot like an earlier one, and tells what differs.
#[parameters(call)]
pub struct DiffSnapshot {
    /// The `id` of one of this session's last 16 snapshots or differences.
    pub snapshot: u64,
}

impl Operation for DiffSnapshot {
    const METADATA: Metadata =
        Metadata::new("ui.diff", Changes::Nothing, Screen::Needed, Permission::AllTools).positional(&["snapshot"]);
    type Output = SnapshotDiff;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let before = session.part::<Snapshots>().0.lock().iter().find(|taken| taken.id == self.snapshot).cloned();
        let Some(before) = before else {
            let message = format!("snapshot {} is not among this session's last {KEPT_SNAPSHOTS}", self.snapshot);
            return Err(Error::new(ErrorCode::StaleRef, message));
        };
        let (after, _) = before.options.clone().take(session).await?;
        Ok(difference(&before, &after))
    }
}

/// What an element is known by in another snapshot. One from the pixels has only its role and its place.
fn identity(element: &Element) -> String {
    match (element.reference.is_empty(), element.bounds) {
        (true, Some(bounds)) => format!("{:?} {} {}", element.role, element.name, bounds.center().y / 32),
        _ => element.reference.clone(),
    }
}

fn difference(before: &KeptSnapshot, after: &KeptSnapshot) -> SnapshotDiff {
    let mut earlier = before.elements.iter().map(|element| (identity(element), element)).collect::<HashMap<_, _>>();
    let mut added = Vec::new();
    let mut changed = Vec::new();
    let mut text = String::new();
    for now in &after.elements {
        match earlier.remove(&identity(now)) {
            Some(was) if (&was.name, &was.value, &was.states) == (&now.name, &now.value, &now.states) => {}
            Some(was) => {
                let _ = writeln!(text, "~ {now}, was {was}");
                changed.push(ElementChange { before: was.clone(), after: now.clone() });
            }
            None => {
                let _ = writeln!(text, "+ {now}");
                added.push(now.clone());
            }
        }
    }
    let removed =
        before.elements.iter().filter(|element| earlier.contains_key(&identity(element))).cloned().collect::<Vec<_>>();
    for gone in &removed {
        let _ = writeln!(text, "- {gone}");
    }
    SnapshotDiff { id: after.id, added, removed, changed, text, complete: before.complete && after.complete }
}

/// Gives the element that has the keyboard: the foreground window itself if nothing in it has, and nothing if no
/// window is in the foreground.
#[parameters(call)]
pub struct GetFocused {}

impl Operation for GetFocused {
    const METADATA: Metadata = Metadata::new("ui.focused", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = Option<Element>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let node = ask::<Option<Node>>(session, Ask::Focused, Deadline::after(ONE_LOOK)).await?;
        Ok(node.map(|node| Element::new(session, node)))
    }
}
