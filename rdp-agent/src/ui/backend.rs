//! What each system has to offer. A backend reads and operates controls, and leaves every decision to its caller.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rdp_agent_protocol::ui::{ActionMethod, Display, Grid, Node, Window, WindowChange};
use rdp_agent_protocol::{Failure, FailureKind, Result};
use rdp_types::{Direction, Point};

use crate::os::Handle;

/// How much of a value a walk has to read, in characters.
pub const BRIEF_VALUE: usize = 1000;
/// How much of one is ever read.
pub const WHOLE_VALUE: usize = 4 << 20;
/// Deeper than this, a tree is taken to have a cycle.
pub const MAX_DEPTH: u32 = 200;
/// Of a longer table, only the rows in view are walked, unless hidden elements are wanted.
pub const SHORT_TABLE: usize = 100;
/// The same holds for a table longer than this even then, unless the walk is for that very table.
pub const HUGE_TABLE: usize = 2000;
/// How long a step waits for its answer, which a program that opens a dialog may hold back until that closes.
pub const STEP_PATIENCE: Duration = Duration::from_millis(1500);

pub trait Backend: Sized {
    fn open() -> Result<Self>;

    /// The windows that are shown or minimized, topmost first.
    fn windows(&mut self) -> Result<Vec<Window>>;

    /// The handle of the window that a click at the point would land in.
    fn window_at(&mut self, point: (i32, i32)) -> Option<u64>;

    /// What the program says is at the point. `popup` is the open menu or list that the element is in.
    fn hit_test(&mut self, window: &Window, element: &Handle, popup: Option<&Handle>, point: Point) -> Result<Hit>;

    /// Asks for the change, and does not wait for it.
    fn change(&mut self, window: &Window, change: WindowChange) -> Result<()>;

    fn displays(&mut self) -> Result<Vec<Display>>;

    /// An element, or else the window, with all that is in it. Empty if the element has gone.
    fn walk(&mut self, window: &Window, root: Option<&Handle>, reach: &Reach) -> Result<Walk>;

    /// An element by itself, with its whole value. `None` if it has gone.
    fn read(&mut self, window: &Window, handle: &Handle) -> Result<Option<Node>>;

    /// How many characters a password field holds, if it tells.
    fn text_length(&mut self, window: &Window, field: &Handle) -> Result<Option<usize>>;

    /// The heading of each column that `cell` counts, shown or not. `None` if only a walk can tell.
    fn headings(&mut self, window: &Window, table: &Handle) -> Result<Option<Vec<String>>>;

    /// A table's cell, without a walk. `None` if only a walk can find it.
    fn cell(&mut self, window: &Window, table: &Handle, row: u32, column: u32) -> Result<Option<Handle>>;

    /// The used range of a spreadsheet. `None` for any other table.
    fn sheet(&mut self, window: &Window, table: &Handle, limit: &Limit) -> Result<Option<Grid>>;

    /// Starts to track the focus. Call it before the change of focus that `focused` should report.
    fn watch_focus(&mut self, window: &Window) -> Result<()>;

    /// What has the keyboard now. That can be something that no walk finds, such as a cell's editor.
    fn focused(&mut self, window: &Window) -> Result<Option<Handle>>;

    /// The key that ends the entry in a cell's editor. Enter might also press a dialog's default button.
    fn key_that_ends_an_entry(&mut self, window: &Window) -> Result<&'static str>;

    /// What is known of this step in the element's toolkit.
    fn trust(&mut self, window: &Window, element: &Seen, step: &Step) -> Result<Trust>;

    /// `None` if the element offers no such thing. An error means that nothing was done.
    fn perform(&mut self, window: &Window, element: &Seen, step: &Step) -> Result<Option<Performed>>;
}

#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub handle: Handle,
    pub node: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hit {
    /// The element, or something in it.
    Element,
    Other,
    /// The toolkit cannot tell, or names only a container.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// The program reacts as it does for a person.
    Works,
    /// The control changes, but its program may not notice.
    Unnoticed,
    /// It is accepted, and does nothing or something else.
    #[cfg_attr(windows, allow(dead_code))]
    Broken,
}

/// When looking has to stop.
#[derive(Clone)]
pub struct Limit {
    pub until: Instant,
    pub is_abandoned: Arc<AtomicBool>,
}

impl Limit {
    pub fn after(time: Duration) -> Self {
        Self { until: Instant::now() + time, is_abandoned: Arc::default() }
    }

    pub fn is_reached(&self) -> bool {
        Instant::now() >= self.until || self.is_abandoned.load(Ordering::Acquire)
    }
}

#[derive(Clone)]
pub struct Reach {
    /// Also what is not shown. The root is given either way.
    pub hidden: bool,
    /// A row or cell that is to be walked even if the rest of its table is not.
    #[cfg_attr(windows, allow(dead_code))]
    pub wanted: Option<Handle>,
    pub max_nodes: usize,
    pub limit: Limit,
    /// How long the program has for its first answer.
    pub patience: Duration,
}

impl Reach {
    /// For reading one element with its parts.
    pub fn brief(time: Duration, max_nodes: usize) -> Self {
        Self { hidden: false, wanted: None, max_nodes, limit: Limit::after(time), patience: time }
    }

    pub fn is_spent(&self, nodes: usize) -> bool {
        nodes >= self.max_nodes || self.limit.is_reached()
    }

    /// Whether all the rows of a table at that depth of the walk are to be read, and not only those in view.
    pub fn takes_every_row(&self, rows: usize, depth: u32) -> bool {
        rows <= SHORT_TABLE || (self.hidden && (depth == 0 || rows <= HUGE_TABLE))
    }
}

#[derive(Default)]
pub struct Walk {
    /// Parents before their children, with the root at depth 0.
    pub elements: Vec<Seen>,
    /// The nodes or the time ran out.
    pub is_cut: bool,
    /// Something could not be read, and the walk went on after it. In the end that counts as cut too.
    #[cfg(windows)]
    pub has_gaps: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Invoke,
    /// What a double click does.
    Activate,
    /// Opens a cell's editor.
    Edit,
    Toggle,
    Select,
    SetText(String),
    AppendText(String),
    SetNumber(f64),
    Focus,
    Expand(bool),
    ShowMenu,
    ScrollIntoView,
    Scroll(Direction, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Performed {
    pub method: ActionMethod,
    pub answer: Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Accepted,
    /// The backend saw the effect itself.
    Confirmed,
    /// It was sent, and the program has not said what it made of it.
    Missing,
    /// The program answered with an error, and may have acted before that.
    #[cfg_attr(unix, allow(dead_code))]
    Error,
}

pub fn unresponsive(window: &Window) -> Failure {
    let message = format!("{} (process {}) does not answer", window.program, window.pid);
    Failure::new(FailureKind::Unresponsive, message).with("pid", window.pid)
}

pub fn check_reachable(window: &Window) -> Result<()> {
    if !window.is_elevated {
        return Ok(());
    }
    let message = format!("{} runs with more rights than the agent, so Windows keeps the agent out", window.program);
    Err(Failure::new(FailureKind::Elevated, message).with("pid", window.pid))
}
