//! Starting and ending programs that have windows.

use std::collections::HashSet;

use rdp_agent_protocol::ui::{self as wire, UiCommand, WindowKind};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{RunMode, ui, ui_action};
use crate::found::{UiAction, Window};
use crate::locator::{Attempt, Context, Finder, Goal, Pending, WindowQuery, resolve};
use crate::operation::Overrun;
use crate::operation::prelude::*;
use crate::{Deadline, Delivery, Error, ErrorCode, Seconds};

/// The window of a Store app, such as Calculator, belongs to this program of Windows' own.
const STORE_APP_FRAME: &str = "ApplicationFrameHost";

/// The programs that have windows, from [`Session::programs`].
#[derive(Clone, Copy, Debug)]
pub struct Programs<'a>(&'a Session);

impl Session {
    /// The programs that have windows. They need the [agent](crate::agent).
    pub fn programs(&self) -> Programs<'_> {
        Programs(self)
    }
}

impl Programs<'_> {
    /// Lists them.
    pub fn list(self) -> Call<ListPrograms> {
        self.0.call(ListPrograms::default())
    }

    /// Starts one, and waits for its window.
    pub fn launch(self, program: impl Into<String>) -> Call<LaunchProgram> {
        self.0.call(LaunchProgram::default().program(program.into()))
    }

    /// Ends the one of this name.
    pub fn close(self, program: impl Into<String>) -> Call<CloseProgram> {
        self.0.call(CloseProgram::default().program(program.into()))
    }

    /// Ends the one with this process id.
    pub fn close_pid(self, pid: u32) -> Call<CloseProgram> {
        self.0.call(CloseProgram::default().pid(pid))
    }
}

/// A process that has windows.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Program {
    /// Its process id.
    pub pid: u32,
    /// Its name.
    pub name: String,
    /// Whether one of its windows is in the foreground.
    pub focused: bool,
    /// Its windows, topmost first.
    pub windows: Vec<Window>,
}

/// Lists the programs that have windows, topmost first.
#[parameters(call)]
pub struct ListPrograms {}

impl Operation for ListPrograms {
    const METADATA: Metadata = Metadata::new("programs.list", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = Vec<Program>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let mut programs = Vec::<Program>::new();
        for window in ui::windows(session, wire::WindowQuery::default(), Deadline::after(ui::ONE_LOOK)).await? {
            if let Some(program) = programs.iter_mut().find(|program| program.pid == window.pid) {
                program.focused |= window.focused;
                program.windows.push(window);
            } else {
                let name = window.program.clone();
                programs.push(Program { pid: window.pid, name, focused: window.focused, windows: vec![window] });
            }
        }
        Ok(programs)
    }
}

/// A program that was started, and has shown a window.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Launched {
    /// Always `verified`: the window was seen.
    pub delivery: Delivery,
    /// The process that was started. The window may belong to another, to which it handed over.
    pub pid: u32,
    /// The new window.
    pub window: Window,
}

/// Starts a program, and waits for a new window: one of its own, of a process that it started, of a running
/// program of the same name, or of the Store app that it handed over to. The program outlives the agent.
#[parameters(call)]
pub struct LaunchProgram {
    /// Its name or its path.
    pub program: String,
    /// Arguments, each of which arrives as it is.
    pub args: Vec<String>,
    /// The remote folder to run in. The home folder by default.
    pub directory: Option<String>,
    /// Waits instead for a new window that this selector describes, of any program, as to get past a splash screen.
    pub window: Option<String>,
    /// How long to wait for the window.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for LaunchProgram {
    const METADATA: Metadata =
        Metadata::new("programs.launch", Changes::Desktop, Screen::Needed, Permission::CommandsAndAllTools)
            .positional(&["program", "args?"]);
    type Output = Launched;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let named = WindowQuery::default().selector(self.window.clone()).to_wire()?;
        let context = Context::begin(session, Some(self.timeout));
        let known =
            ui::windows(session, wire::WindowQuery::default(), context.deadline().at_least(ui::SHORTEST_LOOK)).await?;
        let known = known.into_iter().map(|window| window.reference).collect::<HashSet<_>>();
        let start = session.run_program([&self.program].into_iter().chain(&self.args)).mode(RunMode::Detach);
        let started = start.directory(self.directory.clone()).watch(Seconds::new(0)).await?;
        let queries = match self.window {
            Some(_) => vec![named],
            None => {
                let name = self.program.rsplit(['/', '\\']).next().map(str::to_owned);
                vec![
                    wire::WindowQuery { started_by: Some(started.pid), ..named.clone() },
                    wire::WindowQuery { program: name, ..named },
                ]
            }
        };
        let goal = NewWindow {
            session: session.clone(),
            context: context.clone(),
            launch: self,
            queries,
            known,
            pid: started.pid,
        };
        let window = resolve(&context, goal).await;
        let window =
            window.map_err(|error| error.with_delivery(Delivery::Delivered).with_detail("pid", started.pid))?;
        Ok(Launched { delivery: Delivery::Verified, pid: started.pid, window })
    }
}

/// The goal of `programs.launch`: the program that was started shows a new window.
struct NewWindow {
    session: Session,
    context: Context,
    launch: LaunchProgram,
    /// Any of these describes the window.
    queries: Vec<wire::WindowQuery>,
    /// The refs of the windows that were there before.
    known: HashSet<String>,
    pid: u32,
}

impl NewWindow {
    async fn new_windows(&self, query: wire::WindowQuery) -> Result<Vec<Window>> {
        let mut windows =
            ui::windows(&self.session, query, self.context.deadline().at_least(ui::SHORTEST_LOOK)).await?;
        windows.retain(|window| !self.known.contains(&window.reference) && window.kind != WindowKind::Shell);
        Ok(windows)
    }
}

impl Goal for NewWindow {
    type Output = Window;

    fn describe(&self) -> String {
        format!("{}, which has been started, to show a new window", self.launch.program)
    }

    fn finders(&self) -> Vec<Finder> {
        Vec::new()
    }

    async fn attempt(&mut self) -> Result<Attempt<Window>> {
        for query in &self.queries {
            if let Some(window) = self.new_windows(query.clone()).await?.into_iter().next() {
                return Ok(Attempt::Done(window));
            }
        }
        // The launcher of a Store app exits with 0 once it has handed over.
        let exit_code = self.session.processes().poll(self.pid).await?.exit_code;
        if exit_code == Some(0) && self.launch.window.is_none() {
            let framed =
                wire::WindowQuery { program: Some(STORE_APP_FRAME.to_owned()), ..wire::WindowQuery::default() };
            // If there are several, there is no telling which one is this program's.
            if let [only] = &self.new_windows(framed).await?[..] {
                return Ok(Attempt::Done(only.clone()));
            }
        }
        if let Some(code) = exit_code
            && code != 0
        {
            let message = format!("{} ended with exit code {code} before it showed a window", self.launch.program);
            return Err(Error::new(ErrorCode::ActionFailed, message).with_detail("exit_code", code));
        }
        let timed_out = self.context.deadline().missed(&self.describe());
        Ok(Attempt::NotYet(Pending::new("no new window".to_owned(), timed_out)))
    }
}

/// Asks a program's windows to close, and waits until its process has ended. If a dialog holds it up, the error is
/// `dialog_pending`. A process that the session needs is never ended.
#[parameters(call)]
pub struct CloseProgram {
    /// Its name, such as `notepad`.
    pub program: Option<String>,
    /// Its process id.
    pub pid: Option<u32>,
    /// Kills it instead, which loses unsaved work.
    pub force: bool,
    /// How long it has to end.
    #[default(Seconds::new(10))]
    pub timeout: Seconds,
}

impl Operation for CloseProgram {
    const METADATA: Metadata =
        Metadata::new("programs.close", Changes::Desktop, Screen::Needed, Permission::CommandsAndAllTools)
            .positional(&["program?"]);
    type Output = UiAction;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let Self { program, pid, force, timeout } = self;
        if program.is_none() && pid.is_none() {
            return Err(Error::invalid("closing a program needs its name or its pid"));
        }
        let deadline = Deadline::after(timeout);
        session.await_control(deadline).await?;
        let command = UiCommand::CloseProgram { pid, program, force, wait: deadline.remaining().as_secs_f64() };
        ui_action::perform(session, &command, None, deadline.at_least(ui::SHORTEST_LOOK), Overrun::OneLook).await
    }
}
