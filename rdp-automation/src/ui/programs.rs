//! Starting and ending programs that have windows.

use std::collections::HashSet;

use rdp_agent_protocol::ui::{self as wire, Deed};
use schemars::JsonSchema;
use serde::Serialize;

use super::asking::{not_yet, patiently};
use super::{UiAction, Window, WindowKind, WindowQuery, acting, windows};
use crate::agent::{RunMode, RunResult};
use crate::call::operation;
use crate::{Call, Delivery, Error, ErrorCode, Result, Seconds, Session};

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

operation! {
    /// Lists the programs that have windows, topmost first.
    pub struct ListPrograms {}
    async fn run(self, session) -> Vec<Program> {
        let mut programs = Vec::<Program>::new();
        for window in windows::list(session, wire::WindowQuery::default()).await? {
            let at = programs.iter().position(|program| program.pid == window.pid).unwrap_or(programs.len());
            if at == programs.len() {
                programs.push(Program { pid: window.pid, name: window.program.clone(), focused: false, windows: Vec::new() });
            }
            programs[at].focused |= window.focused;
            programs[at].windows.push(window);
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

operation! {
    /// Starts a program, and waits for a new window: one of its own, of a process that it started, of a running
    /// program of the same name, or of the Store app that it handed over to. The program outlives the agent.
    pub struct LaunchProgram {
        /// Its name or its path.
        program: String = String::new(),
        /// Arguments, each of which arrives as it is.
        args: Vec<String> = Vec::new(),
        /// The remote folder to run in. The home folder by default.
        directory: Option<String> = None,
        /// Waits instead for a new window that this selector describes, of any program, as to get past a splash screen.
        window: Option<String> = None,
        /// How long to wait for the window.
        timeout: Seconds = Seconds::new(30),
    }
    async fn run(self, session) -> Launched {
        let named = WindowQuery::default().selector(self.window.clone()).to_wire()?;
        let known = windows::list(session, wire::WindowQuery::default()).await?;
        let known = known.into_iter().map(|window| window.reference).collect::<HashSet<_>>();
        let start = session.run_program([&self.program].into_iter().chain(&self.args)).mode(RunMode::Detach);
        let started = start.directory(self.directory.clone()).watch(Seconds::new(0)).await?;
        let queries = match self.window {
            Some(_) => vec![named],
            None => {
                let name = self.program.rsplit(['/', '\\']).next().map(str::to_owned);
                vec![wire::WindowQuery { started_by: Some(started.pid), ..named.clone() }, wire::WindowQuery { program: name, ..named }]
            }
        };
        let (queries, known, started, launch) = (&queries, &known, &started, &self);
        let window = patiently(session, self.timeout, |is_last| launch.look(session, queries, known, started, is_last)).await;
        let window = window.map_err(|error| error.with_delivery(Delivery::Delivered).with_detail("pid", started.pid))?;
        Ok(Launched { delivery: Delivery::Verified, pid: started.pid, window })
    }
}

impl LaunchProgram {
    async fn look(
        &self,
        session: &Session,
        queries: &[wire::WindowQuery],
        known: &HashSet<String>,
        started: &RunResult,
        is_last: bool,
    ) -> Result<Window> {
        let is_new = |window: &Window| !known.contains(&window.reference) && window.kind != WindowKind::Shell;
        for query in queries {
            if let Some(window) = windows::list(session, query.clone()).await?.into_iter().find(is_new) {
                return Ok(window);
            }
        }
        // A launcher ends with 0 once it has handed over.
        let exit_code = session.processes().poll(started.pid).await?.exit_code;
        if exit_code == Some(0) && self.window.is_none() {
            let framed =
                wire::WindowQuery { program: Some(STORE_APP_FRAME.to_owned()), ..wire::WindowQuery::default() };
            let mut new = windows::list(session, framed).await?;
            new.retain(is_new);
            // Of two, either could be this program's.
            if new.len() == 1 {
                return Ok(new.remove(0));
            }
        }
        match exit_code {
            Some(code) if code != 0 => {
                let message = format!("{} ended with exit code {code} before it showed a window", self.program);
                Err(Error::new(ErrorCode::ActionFailed, message).with_detail("exit_code", code))
            }
            _ => Err(not_yet(
                is_last,
                self.timeout,
                &format!("{}, which has been started, to show a new window", self.program),
            )),
        }
    }
}

operation! {
    /// Asks a program's windows to close, and waits until its process has ended. If a dialog holds it up, the error is
    /// `dialog_pending`. A process that the session needs is never ended.
    pub struct CloseProgram {
        /// Its name, such as `notepad`.
        program: Option<String> = None,
        /// Its process id.
        pid: Option<u32> = None,
        /// Kills it instead, which loses unsaved work.
        force: bool = false,
        /// How long it has to end.
        timeout: Seconds = Seconds::new(10),
    }
    async fn run(self, session) -> UiAction {
        let Self { program, pid, force, timeout } = self;
        if program.is_none() && pid.is_none() {
            return Err(Error::invalid("closing a program needs its name or its pid"));
        }
        session.await_control(crate::Deadline::after(timeout)).await?;
        acting::attempt(session, &Deed::CloseProgram { pid, program, force, wait: timeout.into() }, None, false).await
    }
}
