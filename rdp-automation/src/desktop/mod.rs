//! The desktop as the agent sees it: its windows, programs, notifications and accessibility tree.

mod app_window_change;
#[cfg(feature = "ocr")]
mod drawn_snapshot;
mod notifications;
mod programs;
mod snapshot;
mod surfaces;
mod windows;

pub use self::notifications::{ActOnNotification, DismissNotification, ListNotifications, Notification, Notifications};
pub use self::programs::{CloseProgram, LaunchProgram, Launched, ListPrograms, Program, Programs};
pub(crate) use self::snapshot::Snapshots;
pub use self::snapshot::{DiffSnapshot, ElementChange, GetFocused, Snapshot, SnapshotDiff, TakeSnapshot, Ui};
pub use self::surfaces::{OpenSystemSurface, SystemSurface};
pub use self::windows::{
    CloseWindow, Display, FocusWindow, ListDisplays, ListWindows, MaximizeWindow, MinimizeWindow, MoveWindow,
    ResizeWindow, RestoreWindow, ScreenshotWindow, Windows,
};
