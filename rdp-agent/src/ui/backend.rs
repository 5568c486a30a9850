//! What each system has to offer. A backend reads and pokes, and decides nothing.

use std::time::{Duration, Instant};

use rdp_agent_protocol::ui::{ActionMethod, Display, Node, Window, WindowChange};
use rdp_agent_protocol::{Failure, FailureKind, Result};
use rdp_types::Direction;

use crate::os::Handle;

/// How much of a value a walk has to read, in characters.
pub const BRIEF_VALUE: usize = 1000;
/// How much of one is ever read.
pub const WHOLE_VALUE: usize = 4 << 20;
/// Deeper than this, a tree is taken to have a cycle.
pub const MAX_DEPTH: u32 = 200;
/// Of a longer table, only the rows in view are walked, unless hidden elements are wanted.
pub const SHORT_TABLE: usize = 100;
/// How long a step waits for its answer, which a program that opens a dialog may hold back until that closes.
pub const STEP_PATIENCE: Duration = Duration::from_millis(1500);

pub trait Backend: Sized {
    fn open() -> Result<Self>;

    /// The windows that are shown or minimized, topmost first.
    fn windows(&mut self) -> Result<Vec<Window>>;

    /// The handle of the window that a click at the point would land in.
    fn window_at(&mut self, point: (i32, i32)) -> Option<u64>;

    /// Whether a click at the point would reach the element, and not another of its window's, as far as the system tells.
    fn is_on_top(&mut self, element: &Handle, point: (i32, i32)) -> bool;

    /// Asks for the change, and does not wait for it.
    fn change(&mut self, window: &Window, change: WindowChange) -> Result<()>;

    fn displays(&mut self) -> Result<Vec<Display>>;

    /// An element, or else the window, with all that is in it. Empty if the element has gone.
    fn walk(&mut self, window: &Window, root: Option<&Handle>, reach: &Reach) -> Result<Walk>;

    /// An element by itself, with its whole value. `None` if it has gone.
    fn read(&mut self, window: &Window, handle: &Handle) -> Result<Option<Node>>;

    /// `None` if the element offers no such thing. An error means that nothing was done.
    fn perform(&mut self, window: &Window, element: &Seen, step: &Step) -> Result<Option<Performed>>;
}

#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub handle: Handle,
    pub node: Node,
}

#[derive(Clone, Copy)]
pub struct Reach {
    /// Also what is not shown, and every row. The root is given either way.
    pub hidden: bool,
    pub max_nodes: usize,
    pub until: Instant,
    /// How long the program has for its first answer.
    pub patience: Duration,
}

impl Reach {
    pub fn is_spent(&self, nodes: usize) -> bool {
        nodes >= self.max_nodes || Instant::now() >= self.until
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
