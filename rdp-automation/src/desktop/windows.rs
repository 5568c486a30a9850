//! Windows and displays.

use std::path::PathBuf;
use std::time::Duration;

use rdp_agent_protocol::ui::{self as wire, ActionMethod, Ask, UiCommand, WindowChange};
use schemars::JsonSchema;
use serde::Serialize;

use super::app_window_change;
use crate::agent::{ui, ui_action};
use crate::found::{UiAction, Window};
use crate::locator::{
    Attempt, Context, Finder, Goal, Kind as _, Pending, WindowLocator, WindowQuery, app_windows, find_one, resolve,
};
use crate::operation::Overrun;
use crate::operation::prelude::*;
use crate::screen::screenshot::{Screenshot, TakeScreenshot};
use crate::{Deadline, Error, ErrorCode, Rect, Seconds};

/// X and Windows both keep coordinates in 16 bits.
const MAX_PIXELS: u32 = 32_767;
/// How long the screen has to be still before a window that was just raised counts as painted.
const QUIET: Duration = Duration::from_millis(150);
const PAINT_TIMEOUT: Duration = Duration::from_secs(2);

/// The goal of the verbs that change a window: the change has been made to the one window that matches.
struct Change {
    session: Session,
    context: Context,
    query: wire::WindowQuery,
    change: WindowChange,
}

impl Goal for Change {
    type Output = UiAction;

    fn describe(&self) -> String {
        format!("the window {}", self.query.label)
    }

    fn finders(&self) -> Vec<Finder> {
        Vec::new()
    }

    async fn attempt(&mut self) -> Result<Attempt<UiAction>> {
        let deadline = self.context.deadline();
        self.session.await_control(deadline).await?;
        if app_windows::serves(&self.session, &self.query) {
            return match app_windows::one(&self.session, &self.query) {
                Ok(window) => {
                    let connection = self.session.connection();
                    app_window_change::change(&connection, window, self.change, deadline).await.map(Attempt::Done)
                }
                Err(error) if ui::is_too_early(&error) => Ok(Attempt::NotYet(Pending::refused(error))),
                Err(error) => Err(error),
            };
        }
        let wait = deadline.remaining().as_secs_f64();
        let command = UiCommand::Window { query: Box::new(self.query.clone()), change: self.change, wait };
        let action_deadline = deadline.at_least(ui::SHORTEST_LOOK);
        match ui_action::perform(&self.session, &command, None, action_deadline, Overrun::OneLook).await {
            Err(error) if ui::is_too_early(&error) => Ok(Attempt::NotYet(Pending::refused(error))),
            outcome => outcome.map(Attempt::Done),
        }
    }
}

async fn change(session: &Session, query: &WindowQuery, change: WindowChange, progress: &Progress) -> Result<UiAction> {
    let context = Context::with_progress(session, progress.clone());
    let goal = Change { session: session.clone(), context: context.clone(), query: query.to_wire_for_one()?, change };
    resolve(&context, goal).await
}

/// The desktop's windows and displays, from [`Session::windows`].
#[derive(Clone, Copy, Debug)]
pub struct Windows<'a>(&'a Session);

impl Session {
    /// The desktop's windows and displays. They need the [agent](crate::agent), but for a RemoteApp's windows.
    pub fn windows(&self) -> Windows<'_> {
        Windows(self)
    }
}

impl Windows<'_> {
    /// Lists the windows, topmost first.
    pub fn list(self) -> Call<ListWindows> {
        self.0.call(ListWindows::default())
    }

    /// Lists the displays.
    pub fn displays(self) -> Call<ListDisplays> {
        self.0.call(ListDisplays::default())
    }
}

impl WindowLocator {
    /// Brings it to the foreground.
    pub fn focus(&self) -> Call<FocusWindow, WindowQuery> {
        self.call(FocusWindow::default())
    }

    /// Moves its top left corner.
    pub fn move_to(&self, x: i32, y: i32) -> Call<MoveWindow, WindowQuery> {
        self.call(MoveWindow::default().x(x).y(y))
    }

    /// Resizes it.
    pub fn resize(&self, width: u32, height: u32) -> Call<ResizeWindow, WindowQuery> {
        self.call(ResizeWindow::default().width(width).height(height))
    }

    /// Minimizes it.
    pub fn minimize(&self) -> Call<MinimizeWindow, WindowQuery> {
        self.call(MinimizeWindow::default())
    }

    /// Maximizes it.
    pub fn maximize(&self) -> Call<MaximizeWindow, WindowQuery> {
        self.call(MaximizeWindow::default())
    }

    /// Makes it neither minimized nor maximized.
    pub fn restore(&self) -> Call<RestoreWindow, WindowQuery> {
        self.call(RestoreWindow::default())
    }

    /// Asks it to close.
    pub fn close(&self) -> Call<CloseWindow, WindowQuery> {
        self.call(CloseWindow::default())
    }

    /// Takes a picture of it.
    pub fn screenshot(&self) -> Call<ScreenshotWindow, WindowQuery> {
        self.call(ScreenshotWindow::default())
    }
}

/// Lists the windows, topmost first, without menus, tooltips and notifications.
#[parameters(call)]
pub struct ListWindows {
    /// Only windows that this selector describes.
    pub selector: Option<String>,
    /// Only windows of this process.
    pub pid: Option<u32>,
    /// Only windows of this program.
    pub program: Option<String>,
}

impl Operation for ListWindows {
    const METADATA: Metadata = Metadata::new("windows.list", Changes::Nothing, Screen::Needed, Permission::AllTools)
        .positional(&["selector?"]);
    type Output = Vec<Window>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let query = WindowQuery { selector: self.selector, pid: self.pid, program: self.program, index: None };
        app_windows::list(session, query.to_wire()?, Deadline::after(ui::ONE_LOOK)).await
    }
}

/// Brings the window to the foreground, and checks that it is there.
#[parameters(call)]
pub struct FocusWindow {
    /// How long to wait for the one match and for it to comply. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl Operation<WindowQuery> for FocusWindow {
    const METADATA: Metadata = Metadata::new("focus", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = UiAction;

    async fn run(self, session: &Session, query: WindowQuery) -> Result<Self::Output> {
        change(session, &query, WindowChange::Focus, &Progress::begin(session, self.timeout)).await
    }
}

/// Restores the window, and moves the top left corner of its frame.
#[parameters(call)]
pub struct MoveWindow {
    /// Pixels from the left edge.
    pub x: i32,
    /// Pixels from the top edge.
    pub y: i32,
    /// How long to wait for the one match and for it to comply. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl Operation<WindowQuery> for MoveWindow {
    const METADATA: Metadata =
        Metadata::new("move", Changes::Desktop, Screen::Needed, Permission::AllTools).positional(&["x", "y"]);
    type Output = UiAction;

    async fn run(self, session: &Session, query: WindowQuery) -> Result<Self::Output> {
        check_pixel_limit(self.x.unsigned_abs(), self.y.unsigned_abs())?;
        let progress = Progress::begin(session, self.timeout);
        change(session, &query, WindowChange::Move { x: self.x, y: self.y }, &progress).await
    }
}

/// Restores the window, and resizes it. If it takes another size, that is an error which gives the size.
#[parameters(call)]
pub struct ResizeWindow {
    /// Its width with the frame.
    pub width: u32,
    /// Its height with the frame.
    pub height: u32,
    /// How long to wait for the one match and for it to comply. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl Operation<WindowQuery> for ResizeWindow {
    const METADATA: Metadata = Metadata::new("resize", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .positional(&["width", "height"]);
    type Output = UiAction;

    async fn run(self, session: &Session, query: WindowQuery) -> Result<Self::Output> {
        check_pixel_limit(self.width, self.height)?;
        let progress = Progress::begin(session, self.timeout);
        change(session, &query, WindowChange::Resize { width: self.width, height: self.height }, &progress).await
    }
}

/// Minimizes the window.
#[parameters(call)]
pub struct MinimizeWindow {
    /// How long to wait for the one match and for it to comply. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl Operation<WindowQuery> for MinimizeWindow {
    const METADATA: Metadata = Metadata::new("minimize", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = UiAction;

    async fn run(self, session: &Session, query: WindowQuery) -> Result<Self::Output> {
        change(session, &query, WindowChange::Minimize, &Progress::begin(session, self.timeout)).await
    }
}

/// Maximizes the window.
#[parameters(call)]
pub struct MaximizeWindow {
    /// How long to wait for the one match and for it to comply. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl Operation<WindowQuery> for MaximizeWindow {
    const METADATA: Metadata = Metadata::new("maximize", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = UiAction;

    async fn run(self, session: &Session, query: WindowQuery) -> Result<Self::Output> {
        change(session, &query, WindowChange::Maximize, &Progress::begin(session, self.timeout)).await
    }
}

/// Makes the window neither minimized nor maximized.
#[parameters(call)]
pub struct RestoreWindow {
    /// How long to wait for the one match and for it to comply. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl Operation<WindowQuery> for RestoreWindow {
    const METADATA: Metadata = Metadata::new("restore", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = UiAction;

    async fn run(self, session: &Session, query: WindowQuery) -> Result<Self::Output> {
        change(session, &query, WindowChange::Restore, &Progress::begin(session, self.timeout)).await
    }
}

/// Asks the window to close, and waits until it has. If a dialog holds it up, the error is `dialog_pending`.
#[parameters(call)]
pub struct CloseWindow {
    /// How long to wait for the one match and for it to comply. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl Operation<WindowQuery> for CloseWindow {
    const METADATA: Metadata = Metadata::new("close", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = UiAction;

    async fn run(self, session: &Session, query: WindowQuery) -> Result<Self::Output> {
        change(session, &query, WindowChange::Close, &Progress::begin(session, self.timeout)).await
    }
}

fn check_pixel_limit(across: u32, down: u32) -> Result<()> {
    Error::check_limit("a window's place or size in pixels", across.max(down) as usize, MAX_PIXELS as usize)
}

/// Takes a picture of the window's part of the desktop.
#[parameters(call)]
pub struct ScreenshotWindow {
    /// A file to write, instead of returning the bytes. Its ending chooses PNG or JPEG.
    pub path: Option<PathBuf>,
    /// Brings it to the foreground first. Otherwise the picture shows whatever covers it.
    pub focus: bool,
    /// Shrinks it if it would be wider.
    pub max_width: Option<u32>,
    /// Shrinks it if it would be taller.
    pub max_height: Option<u32>,
    /// How long to wait for the one match. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl Operation<WindowQuery> for ScreenshotWindow {
    const METADATA: Metadata = Metadata::new("screenshot", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::Never)
        .positional(&["path?"]);
    type Output = Screenshot;

    async fn run(self, session: &Session, query: WindowQuery) -> Result<Self::Output> {
        let context = Context::begin(session, self.timeout);
        let mut window = WindowQuery::found(find_one(&Finder::open(&context, query).await?, 0.0).await?);
        if self.focus {
            let this_window = WindowQuery::default().selector(&window.reference);
            let raised = change(session, &this_window, WindowChange::Focus, &context.progress).await?;
            window = raised.window.unwrap_or(window);
            if raised.method != ActionMethod::None {
                // The agent's answer can arrive before the picture of the raised window.
                tokio::time::sleep(QUIET).await;
                let _ = session.connection().wait_until_stable(QUIET, None, Deadline::after(PAINT_TIMEOUT)).await;
            }
        }
        let frame = session.frame()?;
        let Some(region) = window.bounds().and_then(|bounds| bounds.intersection(frame.bounds())) else {
            let message = format!("the window {:?} is minimized or off the desktop", window.title);
            return Err(Error::new(ErrorCode::ElementNotReady, message));
        };
        let Self { path, max_width, max_height, .. } = self;
        TakeScreenshot { path, region: Some(region), max_width, max_height, ..Default::default() }.of(frame, None).await
    }
}

/// One of the remote desktop's monitors.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Display {
    /// The system's name for it.
    pub name: String,
    /// Its part of the desktop.
    pub bounds: Rect,
    /// The same without taskbars and panels.
    pub work_area: Rect,
    /// How much larger than at 96 dpi Windows draws on it. Always 1 on Linux, where each program decides.
    pub scale: f64,
    /// Whether it is the main one.
    pub primary: bool,
}

/// Lists the displays.
#[parameters(call)]
pub struct ListDisplays {}

impl Operation for ListDisplays {
    const METADATA: Metadata =
        Metadata::new("windows.displays", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = Vec<Display>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let display = |wire::Display { name, area, work_area, scale, is_primary }| Display {
            name,
            bounds: area.on_desktop().unwrap_or_default(),
            work_area: work_area.on_desktop().unwrap_or_default(),
            scale,
            primary: is_primary,
        };
        let displays = ui::ask::<Vec<wire::Display>>(session, Ask::Displays, Deadline::after(ui::ONE_LOOK)).await?;
        Ok(displays.into_iter().map(display).collect())
    }
}
