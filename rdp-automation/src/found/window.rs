//! A window as data.

use rdp_agent_protocol::ui::{self as wire, WindowKind};
use schemars::JsonSchema;
use serde::Serialize;

use super::Refs;
use crate::Rect;
use crate::session::Session;

/// A top-level window.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Window {
    /// A selector such as `@e5`, for the window and for the root of its tree.
    #[serde(rename = "ref")]
    pub reference: String,
    /// Its title.
    pub title: String,
    /// What it is for.
    pub kind: WindowKind,
    /// Its process id, or 0 if it does not say.
    pub pid: u32,
    /// Its program's name.
    pub program: String,
    /// Its window class.
    pub class_name: String,
    /// The left edge of its frame, which may be off the desktop.
    pub x: i32,
    /// The top edge.
    pub y: i32,
    /// Its width with the frame.
    pub width: u32,
    /// Its height with the frame.
    pub height: u32,
    /// Whether it is in the foreground.
    pub focused: bool,
    /// Whether it is minimized.
    pub minimized: bool,
    /// Whether it is maximized.
    pub maximized: bool,
    /// Whether it waits for a modal dialog.
    pub blocked: bool,
    /// Whether it runs with more rights than the agent, which can then neither read nor operate it.
    pub elevated: bool,
}

impl Window {
    pub(crate) fn new(session: &Session, window: wire::Window) -> Self {
        Self::with_reference(session.part::<Refs>().give(window.number), window)
    }

    pub(crate) fn with_reference(reference: String, window: wire::Window) -> Self {
        Self {
            reference,
            title: window.title,
            kind: window.kind,
            pid: window.pid,
            program: window.program,
            class_name: window.class_name,
            x: window.area.x,
            y: window.area.y,
            width: window.area.width,
            height: window.area.height,
            focused: window.is_focused,
            minimized: window.is_minimized,
            maximized: window.is_maximized,
            blocked: window.is_blocked,
            elevated: window.is_elevated,
        }
    }

    /// Its part of the desktop, up to the left and top edges.
    pub fn bounds(&self) -> Option<Rect> {
        if self.minimized {
            return None;
        }
        wire::Area { x: self.x, y: self.y, width: self.width, height: self.height }.on_desktop()
    }
}
