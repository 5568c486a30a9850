//! Changing a RemoteApp's window through its server, and seeing the effect in the server's list.

use std::sync::Arc;
use std::time::Duration;

use rdp_agent_protocol::ui::{ActionMethod, WindowChange};
use rdp_core::{AppWindow, AppWindowKind, Connection, WindowCommand};

use crate::found::UiAction;
use crate::locator::app_windows::described;
use crate::{Deadline, Delivery, Error, ErrorCode, Rect, Result};

/// A server gets this long to comply, however little time the call has left.
const SHORTEST_WAIT: Duration = Duration::from_secs(2);
/// A window that closes may show a splash or a progress bar on its way out.
const DIALOG_GRACE: Duration = Duration::from_millis(400);

pub(super) async fn change(
    connection: &Arc<Connection>,
    window: AppWindow,
    change: WindowChange,
    deadline: Deadline,
) -> Result<UiAction> {
    let _turn = connection.gesture(deadline).await?;
    let deadline = deadline.at_least(SHORTEST_WAIT);
    let mut changing = Changing { connection, window, deadline, has_sent: false };
    let outcome = changing.run(change).await;
    let Changing { window, has_sent, .. } = changing;
    outcome.map_err(|error| if has_sent { error.with_delivery(Delivery::Delivered) } else { error })?;
    let is_unseen = !connection.confirms_window_commands()
        && matches!(change, WindowChange::Focus | WindowChange::Move { .. } | WindowChange::Resize { .. });
    Ok(UiAction {
        delivery: if is_unseen { Delivery::Delivered } else { Delivery::Verified },
        method: if has_sent { ActionMethod::System } else { ActionMethod::None },
        window: Some(described(&window)),
        ..UiAction::by_input(None)
    })
}

struct Changing<'a> {
    connection: &'a Connection,
    /// As it was last seen.
    window: AppWindow,
    deadline: Deadline,
    has_sent: bool,
}

fn is_restored(window: &AppWindow) -> bool {
    !window.is_minimized && !window.is_maximized
}

impl Changing<'_> {
    async fn run(&mut self, change: WindowChange) -> Result<()> {
        match change {
            WindowChange::Focus => {
                self.bring_about(WindowCommand::Restore, |window| !window.is_minimized).await?;
                self.bring_about(WindowCommand::Activate, |window| window.is_focused).await
            }
            WindowChange::Move { x, y } => self.place(|area| Rect { x, y, ..area }).await,
            WindowChange::Resize { width, height } => self.place(|area| Rect { width, height, ..area }).await,
            WindowChange::Minimize => self.bring_about(WindowCommand::Minimize, |window| window.is_minimized).await,
            WindowChange::Maximize => self.bring_about(WindowCommand::Maximize, |window| window.is_maximized).await,
            WindowChange::Restore => self.restore().await,
            WindowChange::Close => self.close().await,
        }
    }

    /// A window that was maximized before it was minimized takes two steps.
    async fn restore(&mut self) -> Result<()> {
        self.bring_about(WindowCommand::Restore, |window| !window.is_minimized).await?;
        self.bring_about(WindowCommand::Restore, is_restored).await
    }

    async fn place(&mut self, placed: impl Fn(Rect<i32>) -> Rect<i32>) -> Result<()> {
        self.restore().await?;
        let area = placed(self.window.area);
        self.bring_about(WindowCommand::Place(area), |window| window.area == area).await
    }

    fn send(&mut self, command: WindowCommand) -> Result<()> {
        self.connection.command_app_window(&self.window, command)?;
        self.has_sent = true;
        Ok(())
    }

    async fn bring_about(&mut self, command: WindowCommand, complies: impl Fn(&AppWindow) -> bool) -> Result<()> {
        if complies(&self.window) {
            return Ok(());
        }
        self.send(command)?;
        let serial = self.window.serial;
        let own = |windows: &[AppWindow]| windows.iter().find(|window| window.serial == serial).cloned();
        let has_complied = |windows: &[AppWindow]| own(windows).is_some_and(|window| complies(&window));
        let windows = self.connection.watch_app_windows(self.deadline, has_complied).await?;
        let why = match own(&windows) {
            Some(window) if complies(&window) => {
                self.window = window;
                return Ok(());
            }
            Some(window) if window.is_blocked => "did not comply, because it waits for a dialog".to_owned(),
            Some(AppWindow { area, .. }) => {
                format!("did not comply, and is {}x{} at ({}, {})", area.width, area.height, area.x, area.y)
            }
            None => "has gone".to_owned(),
        };
        Err(Error::new(ErrorCode::ActionFailed, format!("the window {:?} {why}", self.window.title)))
    }

    async fn close(&mut self) -> Result<()> {
        let before = self.connection.app_windows()?;
        if self.window.is_blocked {
            let dialog = before.iter().find(|other| other.kind == AppWindowKind::Dialog && !other.is_blocked);
            return Err(dialog_pending(dialog, "is open already, so nothing was asked to close"));
        }
        self.send(WindowCommand::Close)?;
        let serial = self.window.serial;
        let is_gone = |windows: &[AppWindow]| windows.iter().all(|window| window.serial != serial);
        let is_new = |window: &&AppWindow| {
            window.kind != AppWindowKind::Popup && before.iter().all(|old| old.serial != window.serial)
        };
        let has_reacted = |windows: &[AppWindow]| is_gone(windows) || windows.iter().any(|window| is_new(&window));
        self.connection.watch_app_windows(self.deadline, has_reacted).await?;
        let windows = self.connection.watch_app_windows(Deadline::after(DIALOG_GRACE), is_gone).await?;
        match windows.iter().find(is_new) {
            _ if is_gone(&windows) => Ok(()),
            Some(dialog) => Err(dialog_pending(Some(dialog), "appeared, and waits for an answer")),
            None => {
                Err(Error::new(ErrorCode::ActionFailed, format!("the window {:?} is still open", self.window.title)))
            }
        }
    }
}

fn dialog_pending(dialog: Option<&AppWindow>, what: &str) -> Error {
    let title = dialog.map(|dialog| format!(" {:?}", dialog.title)).unwrap_or_default();
    Error::new(ErrorCode::DialogPending, format!("the dialog{title} {what}"))
        .with_detail("dialog", dialog.map(described))
}
