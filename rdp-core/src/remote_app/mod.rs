//! RemoteApp ([MS-RDPERP]): one published program in place of a desktop, with the server's list of its windows.

mod launch;
mod windows;

use ironrdp_pdu::window::WindowingOrder;
use ironrdp_rail::pdu::{ActivatePdu, RailPdu, Rectangle, SystemCommand, SystemCommandPdu, WindowMovePdu};
use tokio::sync::mpsc;

pub(crate) use self::launch::{Launch, Start};
pub(crate) use self::windows::WindowList;
pub use self::windows::{AppWindow, AppWindowKind};
use crate::driver::Command;
use crate::{Connection, Deadline, Disconnect, Error, ErrorCode, Point, Rect, Result};

/// What the server can be asked to do with a window.
#[derive(Clone, Copy, Debug)]
pub enum WindowCommand {
    /// Brings it to the foreground.
    Activate,
    /// Gives it a place and a size.
    Place(Rect<i32>),
    /// Minimizes it.
    Minimize,
    /// Maximizes it.
    Maximize,
    /// Makes it neither.
    Restore,
    /// Asks it to close.
    Close,
}

pub(crate) struct RemoteApp {
    pub windows: WindowList,
    /// Why the server did not start the program.
    pub failure: Option<Error>,
    /// xrdp leaves the focus and the windows' places to the client, and does not report what that has asked for.
    is_window_manager: bool,
    requests: mpsc::UnboundedSender<RailPdu>,
}

impl RemoteApp {
    pub fn apply(&mut self, orders: Vec<WindowingOrder>) -> Result<(), Disconnect> {
        for order in orders {
            self.windows.apply(order)?;
        }
        self.keep_focus_on_top();
        Ok(())
    }

    /// A button is about to be pressed there.
    pub fn note_press(&mut self, point: Point) {
        if self.is_window_manager
            && let Some(id) = self.windows.activatable_at(point)
        {
            self.windows.raise(id);
            self.keep_focus_on_top();
        }
    }

    fn keep_focus_on_top(&mut self) {
        if self.is_window_manager
            && let Some(id) = self.windows.topmost_if_inactive()
        {
            self.command(id, WindowCommand::Activate);
        }
    }

    fn command(&mut self, window_id: u32, command: WindowCommand) {
        let system = |command| RailPdu::SystemCommand(SystemCommandPdu { window_id, command });
        let request = match command {
            WindowCommand::Activate => RailPdu::Activate(ActivatePdu { window_id, enabled: true }),
            WindowCommand::Place(area) => {
                let area = self.windows.as_the_server_counts(window_id, area);
                let edge = |edge: i32| edge.clamp(i16::MIN.into(), i16::MAX.into()) as i16;
                let [left, top, right, bottom] = [area.x, area.y, area.right(), area.bottom()].map(edge);
                RailPdu::WindowMove(WindowMovePdu { window_id, rectangle: Rectangle { left, top, right, bottom } })
            }
            WindowCommand::Minimize => system(SystemCommand::Minimize),
            WindowCommand::Maximize => system(SystemCommand::Maximize),
            WindowCommand::Restore => system(SystemCommand::Restore),
            WindowCommand::Close => system(SystemCommand::Close),
        };
        match command {
            WindowCommand::Activate if self.is_window_manager => {
                self.windows.raise(window_id);
                self.windows.active = Some(window_id);
            }
            WindowCommand::Place(area) if self.is_window_manager => self.windows.place(window_id, area),
            _ => {}
        }
        // Once the connection has ended, nobody takes it.
        let _ = self.requests.send(request);
    }
}

impl Connection {
    /// Whether it shows a RemoteApp in place of a desktop.
    pub fn is_remote_app(&self) -> bool {
        self.shared.state().remote_app.is_some()
    }

    /// Whether the server confirms a window's new focus or place. Otherwise the list has only what was asked for.
    pub fn confirms_window_commands(&self) -> bool {
        self.shared.state().remote_app.as_ref().is_some_and(|app| !app.is_window_manager)
    }

    /// A RemoteApp's windows, topmost first.
    pub fn app_windows(&self) -> Result<Vec<AppWindow>> {
        self.shared.live()?.remote_app.as_ref().map(|app| app.windows.listed()).ok_or_else(not_a_remote_app)
    }

    /// Waits until `is_reached` holds of the windows, or until the deadline. Gives them as they are then.
    pub async fn watch_app_windows(
        &self,
        deadline: Deadline,
        is_reached: impl Fn(&[AppWindow]) -> bool,
    ) -> Result<Vec<AppWindow>> {
        let reached = self
            .shared
            .until(|state| Some(state.remote_app.as_ref()?.windows.listed()).filter(|windows| is_reached(windows)));
        tokio::time::timeout_at(deadline.at(), reached).await.unwrap_or_else(|_| self.app_windows())
    }

    /// Queues the request. Only the list of windows tells whether the server has complied.
    pub fn command_app_window(&self, window: &AppWindow, command: WindowCommand) -> Result<()> {
        self.shared.live()?.remote_app.as_mut().ok_or_else(not_a_remote_app)?.command(window.id, command);
        self.shared.command(Command::ShowWindows);
        Ok(())
    }
}

fn not_a_remote_app() -> Error {
    Error::new(ErrorCode::Unsupported, "only a RemoteApp's server lists its windows")
}
