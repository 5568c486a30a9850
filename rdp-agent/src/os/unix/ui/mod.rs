//! Controls through AT-SPI, and windows through EWMH.

mod bus;
mod facts;
mod program;
mod scrolling;
mod steps;
mod tables;
mod walk;
mod x11;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use rdp_agent_protocol::ui::{Display, Node, Window, WindowChange};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use self::program::Program;
use self::x11::X;
use crate::ui::backend::{Backend, Performed, Reach, STEP_PATIENCE, Seen, Step, Walk, unresponsive};

/// An object of the program that owns the window.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Handle {
    path: Arc<str>,
    /// The table and the row that it is a cell of. AT-SPI's tables have no objects for rows, so a row has its table's
    /// own path.
    row: Option<(Arc<str>, i32)>,
}

impl Handle {
    fn at(path: &str) -> Self {
        Self { path: path.into(), row: None }
    }

    fn as_row(&self) -> Option<i32> {
        self.row.as_ref().filter(|(table, _)| *table == self.path).map(|(_, row)| *row)
    }
}

pub struct UiBackend {
    x: X,
    /// By window.
    programs: HashMap<u64, Program>,
}

impl UiBackend {
    /// Runs some calls to the window's program. A connection that has failed is not used again.
    fn with<T>(
        &mut self,
        window: &Window,
        patience: Duration,
        calls: impl FnOnce(&mut Program) -> io::Result<T>,
    ) -> Result<T> {
        let failure = |cause: io::Error| match cause.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => unresponsive(window),
            _ => {
                let message = format!(
                    "the window {:?} of {} offers no accessibility tree: {cause}",
                    window.title, window.program
                );
                Failure::new(FailureKind::NoAccessibility, message)
            }
        };
        let inside = self.x.inside(window).unwrap_or(window.area);
        let program = match self.programs.entry(window.handle) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Program::of(window, inside, patience).map_err(failure)?),
        };
        program.follow(inside);
        calls(program).map_err(failure).inspect_err(|_| drop(self.programs.remove(&window.handle)))
    }
}

fn no_display(cause: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::NoAccessibility, format!("the X server does not answer: {cause}"))
}

impl Backend for UiBackend {
    fn open() -> Result<Self> {
        Ok(Self { x: X::connect().map_err(no_display)?, programs: HashMap::new() })
    }

    fn windows(&mut self) -> Result<Vec<Window>> {
        self.x.windows().map_err(no_display)
    }

    fn window_at(&mut self, point: (i32, i32)) -> Option<u64> {
        let windows = self.x.windows().ok().filter(|_| self.x.screen_area().contains(point.into()))?;
        windows
            .iter()
            .find(|window| !window.is_minimized && window.area.contains(point.into()))
            .map(|window| window.handle)
    }

    /// AT-SPI's own hit test gives the first child at a point, not the topmost.
    fn is_on_top(&mut self, _element: &Handle, _point: (i32, i32)) -> bool {
        true
    }

    fn change(&mut self, window: &Window, change: WindowChange) -> Result<()> {
        self.x.change(window, change).map_err(no_display)
    }

    fn displays(&mut self) -> Result<Vec<Display>> {
        self.x.displays().map_err(no_display)
    }

    fn walk(&mut self, window: &Window, root: Option<&Handle>, reach: &Reach) -> Result<Walk> {
        self.with(window, reach.patience, |program| walk::walk(program, root, reach))
    }

    fn read(&mut self, window: &Window, handle: &Handle) -> Result<Option<Node>> {
        match self.with(window, STEP_PATIENCE, |program| walk::read(program, handle)) {
            Err(failure) if failure.kind == FailureKind::NoAccessibility => Ok(None),
            outcome => outcome,
        }
    }

    fn perform(&mut self, window: &Window, element: &Seen, step: &Step) -> Result<Option<Performed>> {
        self.with(window, STEP_PATIENCE, |program| steps::perform(program, element, step))
    }
}
