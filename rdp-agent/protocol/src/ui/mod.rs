//! Seeing and operating controls and windows.

#![allow(missing_docs, reason = "the client's types and parameters of the same names describe these")]

mod commands;
mod element;
mod query;
mod window;

use serde::{Deserialize, Serialize};

pub use self::commands::{Acted, ActionMethod, Click, ElementAction, RealInput, Stroke, Turn, UiCommand, WindowChange};
pub use self::element::{ElementState, Node, Role, States};
pub use self::query::{Anchor, Column, Name, Part, Query, WindowQuery, cell_address, fold};
pub use self::window::{Display, Notice, Window, WindowKind};
use crate::{Failure, Ticket};

/// A place that may reach past the desktop's edges.
pub type Area = rdp_types::Rect<i32>;

/// The most elements that one request looks at.
pub const MAX_NODES: usize = 100_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UiRequest {
    /// Other agents have given this client refs up to this number, so those mean nothing here.
    pub floor: u64,
    /// How many seconds looking may take.
    pub budget: f64,
    /// Whether a miss is worth a second look for what comes closest.
    pub explain: bool,
    pub ask: Ask,
}

/// Each variant names its reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub enum Ask {
    /// [`Found`], in the order of the tree. A query without parts means whole windows.
    Snapshot { query: Query, outline: Outline },
    /// The one [`Node`], with its whole value.
    One { query: Query },
    /// [`Found`].
    All { query: Query },
    /// A [`Node`], or null.
    Focused,
    /// [`Grid`].
    Table { query: Query },
    /// A list of [`Window`], topmost first.
    Windows { query: WindowQuery },
    /// The one [`Window`].
    Window { query: WindowQuery },
    /// A list of [`Display`].
    Displays,
    /// A list of [`Notice`].
    Notices,
    /// Any number of [`Turn`]s, of which the last is `Done`.
    Act {
        ticket: Ticket,
        #[serde(rename = "deed")]
        command: UiCommand,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub interactive: bool,
    pub compact: bool,
    pub skeleton: bool,
    pub depth: Option<u32>,
    pub max_nodes: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Found {
    pub nodes: Vec<Node>,
    /// Why there may be more.
    pub gaps: Vec<Failure>,
    /// The windows that the nodes are in.
    pub windows: Vec<u64>,
    /// An anchor that is absent, although there are elements that it might have placed.
    #[serde(default)]
    pub missing_anchor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grid {
    pub headers: Vec<String>,
    pub rows: Vec<GridRow>,
    pub is_complete: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GridRow {
    pub cells: Vec<String>,
    pub is_selected: bool,
}
