//! The windows that a RemoteApp's server describes in its orders ([MS-RDPERP] 2.2.1.3).

use std::sync::atomic::{AtomicU64, Ordering};

use ironrdp_pdu::window::{
    DesktopOrder, MonitoredDesktop, ShowState, WindowOrder, WindowOrderBody, WindowPoint, WindowState, WindowingOrder,
};

use crate::{Disconnect, Point, Rect};

const MAX_WINDOWS: usize = 1024;
/// A window that shows in more parts than this counts as showing in the box around them.
const MAX_PARTS: usize = 64;
/// Windows keeps coordinates in 16 bits.
const MAX_COORDINATE: i32 = i16::MAX as i32;

// Bits of a window's style, and of its extended style.
const WS_CAPTION: u32 = 0x00c0_0000;
const WS_DISABLED: u32 = 0x0800_0000;
const WS_EX_DLGMODALFRAME: u32 = 0x1;
const WS_EX_TOOLWINDOW: u32 = 0x80;

static LAST_SERIAL: AtomicU64 = AtomicU64::new(0);

/// What a RemoteApp's window is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AppWindowKind {
    /// A program's own window.
    Normal,
    /// A dialog or a message box.
    Dialog,
    /// A menu, a drop-down list, a tooltip or a shadow.
    Popup,
}

/// A window of a RemoteApp.
#[derive(Clone, Debug, PartialEq)]
pub struct AppWindow {
    pub(crate) id: u32,
    /// No other window in this process has it, though servers use their own ids again.
    pub serial: u64,
    /// Its title.
    pub title: String,
    /// What it is for.
    pub kind: AppWindowKind,
    /// Its frame, which may reach off the desktop.
    pub area: Rect<i32>,
    /// Whether it is in the foreground.
    pub is_focused: bool,
    /// Whether it is minimized.
    pub is_minimized: bool,
    /// Whether it is maximized.
    pub is_maximized: bool,
    /// Whether it waits for a modal dialog.
    pub is_blocked: bool,
}

/// An order gives only the fields that have changed. Places are as the server counts them.
#[derive(Default)]
struct Known {
    id: u32,
    serial: u64,
    owner: u32,
    style: u32,
    extended_style: u32,
    show_state: Option<ShowState>,
    title: String,
    area: Rect<i32>,
    /// The invisible borders for resizing: left, top, right and bottom.
    margins: [u32; 4],
    visible_offset: Option<Point>,
    /// From the visible offset.
    visible_parts: Option<Vec<Rect>>,
}

impl Known {
    fn update(&mut self, state: WindowState) {
        let point = |WindowPoint { x, y }| {
            let [x, y] = [x, y].map(|coordinate| coordinate.clamp(-MAX_COORDINATE, MAX_COORDINATE));
            Point { x, y }
        };
        let length = |length: u32| length.min(MAX_COORDINATE as u32);
        self.owner = state.owner_window_id.unwrap_or(self.owner);
        self.show_state = state.show_state.or(self.show_state);
        self.visible_offset = state.visible_offset.map(point).or(self.visible_offset);
        if let Some(title) = state.title {
            self.title = title;
        }
        if let Some(style) = state.style {
            self.style = style.style;
            self.extended_style = style.extended_style;
        }
        if let Some(offset) = state.window_offset.map(point) {
            self.area = Rect { x: offset.x, y: offset.y, ..self.area };
        }
        if let Some(size) = state.window_size {
            self.area = Rect { width: length(size.width), height: length(size.height), ..self.area };
        }
        for (axis, margins) in [state.resize_margin_x, state.resize_margin_y].into_iter().enumerate() {
            if let Some(margins) = margins {
                self.margins[axis] = length(margins.start);
                self.margins[axis + 2] = length(margins.end);
            }
        }
        if let Some(parts) = state.visibility_rects {
            let parts = parts.iter().filter(|part| part.left < part.right && part.top < part.bottom);
            let parts = parts
                .map(|part| Rect::from_edges(part.left.into(), part.top.into(), part.right.into(), part.bottom.into()));
            let is_intricate = parts.clone().count() > MAX_PARTS;
            self.visible_parts =
                Some(if is_intricate { Vec::from_iter(parts.reduce(Rect::union)) } else { parts.collect() });
        }
    }

    fn is_shown(&self) -> bool {
        matches!(self.show_state, Some(ShowState::Show | ShowState::Maximized)) && !self.area.is_empty()
    }

    fn is_minimized(&self) -> bool {
        self.show_state == Some(ShowState::Minimized)
    }

    fn kind(&self) -> AppWindowKind {
        let has_title_bar = self.style & WS_CAPTION == WS_CAPTION;
        let is_a_tool = self.extended_style & WS_EX_TOOLWINDOW != 0;
        if !has_title_bar && is_a_tool {
            AppWindowKind::Popup
        } else if self.owner != 0 || self.extended_style & WS_EX_DLGMODALFRAME != 0 {
            if has_title_bar || !self.title.is_empty() { AppWindowKind::Dialog } else { AppWindowKind::Popup }
        } else {
            AppWindowKind::Normal
        }
    }

    fn takes_focus(&self) -> bool {
        self.is_shown() && self.kind() != AppWindowKind::Popup
    }

    fn visible_areas(&self) -> Vec<Rect<i32>> {
        let Some(parts) = &self.visible_parts else { return vec![self.area] };
        let offset = self.visible_offset.unwrap_or(Point { x: self.area.x, y: self.area.y });
        parts.iter().map(|part| moved(part.signed(), offset)).collect()
    }
}

fn moved(area: Rect<i32>, by: Point) -> Rect<i32> {
    Rect { x: area.x.saturating_add(by.x), y: area.y.saturating_add(by.y), ..area }
}

pub(crate) struct WindowList {
    /// Topmost first.
    windows: Vec<Known>,
    /// Where on the desktop the server's places count from.
    origin: Point,
    pub(super) active: Option<u32>,
    /// False while the server shows a screen whose windows it does not list, such as a lock screen.
    is_monitored: bool,
}

impl WindowList {
    pub fn new(origin: Point) -> Self {
        Self { windows: Vec::new(), origin, active: None, is_monitored: true }
    }

    pub fn apply(&mut self, order: WindowingOrder) -> Result<(), Disconnect> {
        match order {
            WindowingOrder::Window(order) => return self.apply_to_window(order),
            WindowingOrder::Desktop(DesktopOrder::ActivelyMonitored(desktop)) => self.apply_to_desktop(desktop),
            WindowingOrder::Desktop(DesktopOrder::NonMonitored) => {
                self.windows.clear();
                self.is_monitored = false;
            }
            _ => {}
        }
        Ok(())
    }

    fn apply_to_window(
        &mut self,
        WindowOrder { window_id: id, is_new, body, .. }: WindowOrder,
    ) -> Result<(), Disconnect> {
        match body {
            WindowOrderBody::Deleted => self.windows.retain(|window| window.id != id),
            WindowOrderBody::State(state) => {
                if is_new && self.position(id).is_none() {
                    if self.windows.len() == MAX_WINDOWS {
                        return Err(Disconnect::unreadable(format!("more than {MAX_WINDOWS} windows")));
                    }
                    let serial = LAST_SERIAL.fetch_add(1, Ordering::Relaxed) + 1;
                    self.windows.insert(0, Known { id, serial, ..Known::default() });
                    self.is_monitored = true;
                }
                if let Some(at) = self.position(id) {
                    self.windows[at].update(*state);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn apply_to_desktop(&mut self, desktop: MonitoredDesktop) {
        self.is_monitored = true;
        // The server is about to describe every window afresh.
        if desktop.arc_began {
            self.windows.clear();
        }
        self.active = desktop.active_window_id.or(self.active);
        if let Some(order) = desktop.z_order {
            self.windows
                .sort_by_cached_key(|window| order.iter().position(|id| *id == window.id).unwrap_or(order.len()));
        }
    }

    fn position(&self, id: u32) -> Option<usize> {
        self.windows.iter().position(|window| window.id == id)
    }

    pub fn listed(&self) -> Vec<AppWindow> {
        let listed = self.windows.iter().filter(|window| window.is_shown() || window.is_minimized());
        let described = |window: &Known| AppWindow {
            id: window.id,
            serial: window.serial,
            title: window.title.clone(),
            kind: window.kind(),
            area: moved(window.area, self.origin),
            is_focused: self.active == Some(window.id),
            is_minimized: window.is_minimized(),
            is_maximized: window.show_state == Some(ShowState::Maximized),
            is_blocked: window.style & WS_DISABLED != 0,
        };
        listed.map(described).collect()
    }

    pub fn shows_a_window(&self) -> bool {
        self.windows.iter().any(Known::takes_focus)
    }

    /// The parts of the screen that windows take up. `None` if all of it is to be shown.
    pub fn visible_areas(&self, screen: Rect) -> Option<Vec<Rect>> {
        let areas = self.windows.iter().filter(|window| window.is_shown()).flat_map(Known::visible_areas);
        let on_screen = areas.filter_map(|area| moved(area, self.origin).on_desktop()?.intersection(screen));
        self.is_monitored.then(|| on_screen.collect())
    }

    pub(super) fn raise(&mut self, id: u32) {
        if let Some(at) = self.position(id) {
            self.windows[..=at].rotate_right(1);
        }
    }

    pub(super) fn place(&mut self, id: u32, area: Rect<i32>) {
        let area = moved(area, Point { x: -self.origin.x, y: -self.origin.y });
        if let Some(window) = self.windows.iter_mut().find(|window| window.id == id) {
            window.area = area;
            window.visible_offset = None;
            window.visible_parts = None;
        }
    }

    /// The window that a click there would bring to the front. One with a dialog stays behind that.
    pub(super) fn activatable_at(&self, point: Point) -> Option<u32> {
        let is_there = |window: &&Known| window.is_shown() && moved(window.area, self.origin).contains(point);
        let window = self.windows.iter().find(is_there).filter(|window| window.takes_focus())?;
        let has_a_dialog = self.windows.iter().any(|other| other.owner == window.id && other.takes_focus());
        (!has_a_dialog).then_some(window.id)
    }

    pub(super) fn topmost_if_inactive(&self) -> Option<u32> {
        let topmost = self.windows.iter().find(|window| window.takes_focus());
        topmost.map(|window| window.id).filter(|id| self.active != Some(*id))
    }

    /// A request to move a window counts its invisible borders too.
    pub(super) fn as_the_server_counts(&self, id: u32, area: Rect<i32>) -> Rect<i32> {
        let [left, top, right, bottom] = self.position(id).map_or([0; 4], |at| self.windows[at].margins);
        let area = moved(area, Point { x: -self.origin.x - left as i32, y: -self.origin.y - top as i32 });
        Rect { width: area.width + left + right, height: area.height + top + bottom, ..area }
    }
}
