//! Controls through AT-SPI, and windows through EWMH.

mod bus;
mod facts;
mod focus;
mod handle;
mod hit_test;
mod program;
mod role;
mod scrolling;
mod sheets;
mod steps;
mod tables;
mod toolkits;
mod walk;
mod x11;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::time::Duration;

use rdp_agent_protocol::ui::{Display, Grid, Node, Window, WindowChange};
use rdp_agent_protocol::{Failure, FailureKind, Result};
use rdp_types::Point;

use self::focus::FocusWatch;
pub use self::handle::Handle;
use self::program::Program;
use self::x11::XServer;
use crate::ui::backend::{Backend, Hit, Limit, Performed, Reach, STEP_PATIENCE, Seen, Step, Trust, Walk, unresponsive};

pub struct UiBackend {
    server: XServer,
    /// By window.
    programs: HashMap<u64, Program>,
    focus: Option<FocusWatch>,
}

impl UiBackend {
    /// Runs some calls to the window's program. A connection that has failed is not used again.
    fn with_program<T>(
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
        let inside = self.server.inside(window).unwrap_or(window.area);
        let program = match self.programs.entry(window.handle) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Program::of(window, inside, patience).map_err(failure)?),
        };
        program.follow(inside);
        let outcome = calls(program).map_err(failure);
        if outcome.is_err() {
            self.programs.remove(&window.handle);
        }
        outcome
    }

    /// The same for calls about one element. They give nothing if that has gone.
    fn with_element<T>(
        &mut self,
        window: &Window,
        handle: &Handle,
        calls: impl FnOnce(&mut Program, Handle) -> io::Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.with_program(window, STEP_PATIENCE, |program| match handle.renewed(program)? {
            Some(handle) => calls(program, handle),
            None => Ok(None),
        })
    }
}

fn no_display(cause: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::NoAccessibility, format!("the X server does not answer: {cause}"))
}

impl Backend for UiBackend {
    fn open() -> Result<Self> {
        Ok(Self { server: XServer::connect().map_err(no_display)?, programs: HashMap::new(), focus: None })
    }

    fn windows(&mut self) -> Result<Vec<Window>> {
        self.server.windows().map_err(no_display)
    }

    fn window_at(&mut self, point: (i32, i32)) -> Option<u64> {
        let windows = self.server.windows().ok()?;
        if !self.server.screen_area().contains(point.into()) {
            return None;
        }
        windows
            .iter()
            .find(|window| !window.is_minimized && window.area.contains(point.into()))
            .map(|window| window.handle)
    }

    fn hit_test(&mut self, window: &Window, element: &Handle, popup: Option<&Handle>, point: Point) -> Result<Hit> {
        let test = |program: &mut Program, element| hit_test::hit_test(program, &element, popup, point).map(Some);
        Ok(self.with_element(window, element, test)?.unwrap_or(Hit::Other))
    }

    fn change(&mut self, window: &Window, change: WindowChange) -> Result<()> {
        self.server.change(window, change).map_err(no_display)
    }

    fn displays(&mut self) -> Result<Vec<Display>> {
        self.server.displays().map_err(no_display)
    }

    fn walk(&mut self, window: &Window, root: Option<&Handle>, reach: &Reach) -> Result<Walk> {
        self.with_program(window, reach.patience, |program| walk::walk(program, root, reach))
    }

    fn read(&mut self, window: &Window, handle: &Handle) -> Result<Option<Node>> {
        match self.with_element(window, handle, |program, handle| walk::read(program, &handle)) {
            Err(failure) if failure.kind == FailureKind::NoAccessibility => Ok(None),
            outcome => outcome,
        }
    }

    fn text_length(&mut self, window: &Window, field: &Handle) -> Result<Option<usize>> {
        self.with_element(window, field, |program, field| {
            let count = program.get(&field.path, "Text", "CharacterCount")?.property::<i32>();
            Ok(count.and_then(|count| count.try_into().ok()))
        })
    }

    fn headings(&mut self, window: &Window, table: &Handle) -> Result<Option<Vec<String>>> {
        self.with_element(window, table, |program, table| tables::headings(program, &table.path))
    }

    fn cell(&mut self, window: &Window, table: &Handle, row: u32, column: u32) -> Result<Option<Handle>> {
        self.with_element(window, table, |program, table| tables::cell(program, &table.path, row, column))
    }

    fn sheet(&mut self, window: &Window, table: &Handle, limit: &Limit) -> Result<Option<Grid>> {
        self.with_element(window, table, |program, table| sheets::used_range(program, &table.path, limit))
    }

    fn watch_focus(&mut self, window: &Window) -> Result<()> {
        self.focus = Some(self.with_program(window, STEP_PATIENCE, FocusWatch::begin)?);
        Ok(())
    }

    fn focused(&mut self, window: &Window) -> Result<Option<Handle>> {
        let Some(mut watch) = self.focus.take() else { return Ok(None) };
        let path = self.with_program(window, STEP_PATIENCE, |program| watch.focused(program))?;
        self.focus = Some(watch);
        Ok(path.as_deref().map(Handle::at))
    }

    fn key_that_ends_an_entry(&mut self, window: &Window) -> Result<&'static str> {
        self.with_program(window, STEP_PATIENCE, |program| Ok(program.toolkit.key_that_ends_an_entry()))
    }

    fn trust(&mut self, window: &Window, element: &Seen, step: &Step) -> Result<Trust> {
        self.with_program(window, STEP_PATIENCE, |program| Ok(program.toolkit.trust(element, step)))
    }

    fn perform(&mut self, window: &Window, element: &Seen, step: &Step) -> Result<Option<Performed>> {
        self.with_element(window, &element.handle, |program, handle| {
            steps::perform(program, &Seen { handle, node: element.node.clone() }, step)
        })
    }
}
