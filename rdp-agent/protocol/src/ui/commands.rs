//! What can be done to elements, windows and programs, and what comes of it.

use rdp_types::{Button, Direction, Point};
use serde::{Deserialize, Serialize};

use super::{Node, Query, Window, WindowQuery};
use crate::Failure;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UiCommand {
    Element {
        query: Box<Query>,
        action: ElementAction,
        input: RealInput,
    },
    /// `wait` is how many seconds the window has to comply.
    Window {
        query: Box<WindowQuery>,
        change: WindowChange,
        wait: f64,
    },
    CloseProgram {
        pid: Option<u32>,
        program: Option<String>,
        force: bool,
        wait: f64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ElementAction {
    Click(Click),
    /// A real click, so many pixels from the element's middle.
    ClickBeside {
        click: Click,
        offset: Point,
    },
    Hover,
    /// With the real mouse, from the element's middle.
    Drag {
        to: Point,
        button: Button,
        modifiers: Vec<String>,
        seconds: f64,
    },
    Fill {
        text: String,
        is_secret: bool,
    },
    Append {
        text: String,
    },
    Focus,
    Select {
        item: Option<String>,
    },
    /// To the given state, or else to the other one.
    Toggle {
        to: Option<bool>,
    },
    Expand {
        to: bool,
    },
    ContextMenu,
    Scroll {
        heading: Direction,
        amount: u32,
    },
    ScrollIntoView,
    /// Closes the notification that the element is.
    Dismiss,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Click {
    pub button: Button,
    pub count: u32,
    pub modifiers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WindowChange {
    Focus,
    Move { x: i32, y: i32 },
    Resize { width: u32, height: u32 },
    Minimize,
    Maximize,
    Restore,
    Close,
}

/// Whether an action may use the real mouse and keyboard, which brings the element's window to the front.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RealInput {
    /// No: a control that offers no other way is an error.
    Never,
    /// Where the control offers no other way, or one that does nothing or that its program would not notice.
    Allowed,
    /// Always, for programs that notice only real input.
    Only,
}

/// How an action was carried out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActionMethod {
    /// Nothing had to be done.
    #[default]
    None,
    /// Through the control's own UI Automation pattern or AT-SPI interface.
    Pattern,
    /// By a Win32 message to the control.
    Message,
    /// With the real mouse and keyboard, over RDP.
    Input,
    /// By the window manager or the operating system.
    System,
}

/// What the agent says during an action.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    /// The client is to take its turn at the mouse and keyboard, and answer with null.
    WantsInput,
    /// The client is to send this, and answer with null or with a [`Failure`]: `Indeterminate` if some of it went out.
    Input(Vec<Stroke>),
    Done(Box<Acted>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stroke {
    Click {
        at: (i32, i32),
        click: Click,
    },
    Wheel {
        at: (i32, i32),
        heading: Direction,
        amount: u32,
    },
    Move {
        to: (i32, i32),
    },
    /// The action's own drag.
    Drag {
        from: (i32, i32),
    },
    Press(String),
    /// The action's own text.
    Type,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Acted {
    pub request_id: String,
    pub method: ActionMethod,
    pub is_verified: bool,
    /// As it was afterwards, or before if it went.
    pub element: Option<Node>,
    pub window: Option<Window>,
    /// What went wrong after something had been done.
    pub failure: Option<Failure>,
}
