//! Seeing and operating controls and windows by name. It needs the [agent](crate::agent).
//!
//! ```no_run
//! # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
//! session.programs().launch("notepad").await?;
//! println!("{}", session.ui().snapshot().interactive(true).await?.text);
//! session.element("Customer").fill("Müller & Söhne").await?;
//! session.element("Post").window("~*Ledger*").click().await?;
//! # Ok(())
//! # }
//! ```

mod acting;
mod actions;
mod asking;
mod element;
mod locator;
mod looking;
mod notifications;
mod programs;
mod selector;
mod snapshot;
#[cfg(feature = "ocr")]
mod target;
mod windows;

pub use rdp_agent_protocol::ui::{ActionMethod, ElementState, RealInput, Role, WindowKind};

pub use self::acting::UiAction;
pub use self::actions::{
    CheckElement, ClearElement, ClickElement, CollapseElement, ExpandElement, FillElement, FocusElement,
    OpenContextMenu, ScrollElement, ScrollIntoView, SelectElement, ToggleElement, TypeIntoElement, UncheckElement,
};
pub use self::element::Element;
pub use self::locator::{ElementLocator, ElementQuery};
pub use self::looking::{
    AnnotateElements, ElementTable, ElementsAnnotated, FindAllElements, FindElement, GetElementText, HasState,
    ReadElementTable, WaitForState, WaitUntilElementGone,
};
pub use self::notifications::{ActOnNotification, DismissNotification, ListNotifications, Notification, Notifications};
pub use self::programs::{CloseProgram, LaunchProgram, Launched, ListPrograms, Program, Programs};
pub use self::snapshot::{DiffSnapshot, ElementChange, GetFocused, Snapshot, SnapshotDiff, TakeSnapshot, Ui};
#[cfg(feature = "ocr")]
pub use self::target::{ClickTarget, FindTarget, FoundBy, Target, TargetClicked, TargetLocator, TargetQuery};
pub use self::windows::{
    CloseWindow, Display, FindWindow, FocusWindow, ListDisplays, ListWindows, MaximizeWindow, MinimizeWindow,
    MoveWindow, ResizeWindow, RestoreWindow, ScreenshotWindow, WaitUntilWindowGone, Window, WindowLocator, WindowQuery,
    Windows,
};

/// What a session remembers of the desktop.
#[derive(Default)]
pub(crate) struct Memory {
    refs: asking::Refs,
    snapshots: snapshot::Snapshots,
}

impl crate::Session {
    fn ui_memory(&self) -> &Memory {
        &self.agent_client().ui
    }
}

/// A selector's parts, for property tests and fuzzing. It is no stable interface.
#[doc(hidden)]
pub fn parse_selector(selector: &str) -> crate::Result<Vec<rdp_agent_protocol::ui::Part>> {
    selector::parse(selector)
}
