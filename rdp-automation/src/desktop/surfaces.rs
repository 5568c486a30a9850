//! The parts of the desktop's shell that a shortcut opens.

use std::time::Duration;

use rdp_agent_protocol::Platform;
use rdp_agent_protocol::ui::{WindowKind, WindowQuery};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Ui;
use crate::agent::ui::{self, SHORTEST_LOOK};
use crate::found::{Window, spelling};
use crate::operation::prelude::*;
use crate::{Deadline, Delivery, Error, ErrorCode, Seconds};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A part of the desktop's shell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SystemSurface {
    /// The Start menu, or the menu of applications.
    #[default]
    StartMenu,
    /// The search for programs and files.
    Search,
    /// The dialog that runs a command.
    Run,
    /// Windows' list of notifications.
    ActionCenter,
    /// Windows' switches for the network, the sound and the like.
    QuickSettings,
}

/// How a surface is opened, and how its window is recognised.
struct Recipe {
    /// A later one is for releases on which the earlier one does nothing.
    shortcuts: &'static [&'static str],
    /// The programs that show it. If there are none, any but the one in the foreground will do.
    programs: &'static [&'static str],
}

impl SystemSurface {
    fn recipe(self, platform: Platform) -> Option<Recipe> {
        const SEARCH: &[&str] = &["SearchHost.exe", "SearchApp.exe", "SearchUI.exe"];
        const START: &[&str] = &[
            "StartMenuExperienceHost.exe",
            "ShellExperienceHost.exe",
            "SearchHost.exe",
            "SearchApp.exe",
            "SearchUI.exe",
        ];
        const PANELS: &[&str] = &["ShellExperienceHost.exe", "ShellHost.exe"];
        let (shortcuts, programs): (&[&str], &[&str]) = match (platform == Platform::Windows, self) {
            (true, Self::StartMenu) => (&["ctrl+escape"], START),
            (true, Self::Search) => (&["win+s"], SEARCH),
            (true, Self::Run) => (&["win+r"], &[]),
            (true, Self::ActionCenter) => (&["win+n", "win+a"], PANELS),
            (true, Self::QuickSettings) => (&["win+a"], PANELS),
            (false, Self::StartMenu) => (&["alt+f1"], &[]),
            (false, Self::Search) => (&["alt+f3"], &[]),
            (false, Self::Run) => (&["alt+f2"], &[]),
            (false, Self::ActionCenter | Self::QuickSettings) => return None,
        };
        Some(Recipe { shortcuts, programs })
    }
}

impl Recipe {
    /// The surface among the windows that are there `now`. The program in the foreground may handle the shortcut
    /// itself, so its new windows do not count.
    fn find(&self, before: &[Window], now: Vec<Window>) -> Option<Window> {
        let in_front = before.iter().find(|window| window.focused && window.kind != WindowKind::Shell);
        let is_another_program = |window: &Window| {
            // Explorer shows both folders and the Run dialog.
            in_front.is_none_or(|front| front.pid != window.pid || front.program.eq_ignore_ascii_case("explorer.exe"))
        };
        now.into_iter().find(|window| {
            let earlier = before.iter().find(|old| old.reference == window.reference);
            match self.programs {
                [] => {
                    let takes_input = window.focused || window.kind == WindowKind::Popup;
                    earlier.is_none() && takes_input && is_another_program(window)
                }
                // Windows keeps some of these around, and only brings them to the front.
                programs => {
                    let is_theirs = programs.iter().any(|program| window.program.eq_ignore_ascii_case(program));
                    is_theirs && window.focused && earlier.is_none_or(|old| !old.focused)
                }
            }
        })
    }
}

impl Ui<'_> {
    /// Opens a part of the shell, such as the Start menu, and gives its window.
    pub fn open_system_surface(self, surface: SystemSurface) -> Call<OpenSystemSurface> {
        self.0.call(OpenSystemSurface::default().surface(surface))
    }
}

/// Opens a part of the shell with its shortcut, and gives the window that appears. It fails if none does.
#[parameters(call)]
pub struct OpenSystemSurface {
    /// Which one.
    pub surface: SystemSurface,
    /// How long it has to appear.
    #[default(Seconds::new(10))]
    pub timeout: Seconds,
}

impl Operation for OpenSystemSurface {
    const METADATA: Metadata =
        Metadata::new("ui.open_system_surface", Changes::Desktop, Screen::Needed, Permission::AllTools)
            .positional(&["surface"]);
    type Output = Window;

    async fn run(self, session: &Session, (): ()) -> Result<Window> {
        let deadline = Deadline::after(self.timeout);
        let name = spelling(&self.surface);
        let platform = ui::platform(session, deadline).await?;
        let recipe = self.surface.recipe(platform).ok_or_else(|| {
            Error::new(ErrorCode::Unsupported, format!("no shortcut opens the {name} on this system"))
        })?;
        let all = WindowQuery { with_popups: true, ..WindowQuery::default() };
        let windows = || ui::windows(session, all.clone(), deadline.at_least(SHORTEST_LOOK));

        session.await_control(deadline).await?;
        let mut gesture = session.gesture_by(deadline).await?;
        let before = windows().await?;
        for (tried, shortcut) in recipe.shortcuts.iter().enumerate() {
            let is_last = tried + 1 == recipe.shortcuts.len();
            let shortcut_deadline = if is_last { deadline } else { deadline.halfway() };
            gesture.press(&[shortcut], Duration::ZERO, Duration::ZERO).await?;
            loop {
                let now = windows().await.map_err(|error| error.with_delivery(Delivery::Delivered))?;
                if let Some(window) = recipe.find(&before, now) {
                    return Ok(window);
                }
                if shortcut_deadline.has_passed() {
                    break;
                }
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        }
        let message = format!("{} opened no {name}", recipe.shortcuts.join(" and "));
        Err(Error::new(ErrorCode::ActionFailed, message)
            .with_hint("It may have been open already, or the desktop may have another shortcut for it")
            .with_delivery(Delivery::Delivered))
    }
}
