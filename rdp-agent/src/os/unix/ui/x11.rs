//! Windows and displays, as EWMH and RandR give them.

use rdp_agent_protocol::ui::{Area, Display, Window, WindowChange, WindowKind};
use x11rb::connection::Connection as _;
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ClientMessageEvent, ConnectionExt as _, EventMask, GetPropertyReply, Gravity, MapState, WindowClass,
};
use x11rb::rust_connection::RustConnection;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const MAX_PROPERTY_WORDS: u32 = 4096;
/// Says that a request comes from a pager, which window managers obey as they would the user.
const PAGER: u32 = 2;
/// ICCCM's state of a minimized window.
const ICONIC: u32 = 3;
/// The flags of `_NET_MOVERESIZE_WINDOW`, which say which of its values are given, and who asks.
const HAS_X_AND_Y: u32 = 0x300;
const HAS_WIDTH_AND_HEIGHT: u32 = 0xc00;
const FROM_PAGER: u32 = PAGER << 12;

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        WM_CHANGE_STATE,
        WM_DELETE_WINDOW,
        WM_PROTOCOLS,
        _GTK_FRAME_EXTENTS,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST_STACKING,
        _NET_CLOSE_WINDOW,
        _NET_FRAME_EXTENTS,
        _NET_MOVERESIZE_WINDOW,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_STATE,
        _NET_WM_STATE_HIDDEN,
        _NET_WM_STATE_MAXIMIZED_HORZ,
        _NET_WM_STATE_MAXIMIZED_VERT,
        _NET_WM_STATE_MODAL,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DESKTOP,
        _NET_WM_WINDOW_TYPE_DIALOG,
        _NET_WM_WINDOW_TYPE_DOCK,
        _NET_WM_WINDOW_TYPE_NOTIFICATION,
        _NET_WORKAREA,
    }
}

pub struct XServer {
    connection: RustConnection,
    screen: usize,
    root: u32,
    atoms: Atoms,
}

fn words(property: &GetPropertyReply) -> Vec<u32> {
    property.value32().into_iter().flatten().collect()
}

impl XServer {
    pub fn connect() -> Result<Self> {
        let (connection, screen) = x11rb::connect(None)?;
        let root = connection.setup().roots[screen].root;
        let atoms = Atoms::new(&connection)?.reply()?;
        Ok(Self { connection, screen, root, atoms })
    }

    pub fn screen_area(&self) -> Area {
        let screen = &self.connection.setup().roots[self.screen];
        Area { x: 0, y: 0, width: screen.width_in_pixels.into(), height: screen.height_in_pixels.into() }
    }

    fn properties<const N: usize>(&self, window: u32, names: [Atom; N]) -> Result<[GetPropertyReply; N]> {
        let asked =
            names.map(|name| self.connection.get_property(false, window, name, AtomEnum::ANY, 0, MAX_PROPERTY_WORDS));
        let replies = asked.into_iter().map(|cookie| Ok(cookie?.reply()?)).collect::<Result<Vec<_>>>()?;
        Ok(replies.try_into().expect("one for each name"))
    }

    pub fn windows(&self) -> Result<Vec<Window>> {
        let [managed, active] =
            self.properties(self.root, [self.atoms._NET_CLIENT_LIST_STACKING, self.atoms._NET_ACTIVE_WINDOW])?;
        let managed = words(&managed);
        let active = words(&active).first().copied();
        let unmanaged = self.unmanaged_windows()?;
        let mut windows = Vec::new();
        let mut pids_with_modal = Vec::new();
        let pop_ups = unmanaged.iter().rev().map(|id| (*id, false));
        let others = managed.iter().rev().map(|id| (*id, true));
        for (id, is_managed) in pop_ups.chain(others) {
            // A window may close at any moment.
            let Ok((window, is_modal)) = self.describe(id, is_managed) else { continue };
            let is_blocked = is_managed && pids_with_modal.contains(&window.pid);
            if is_modal && window.pid != 0 {
                pids_with_modal.push(window.pid);
            }
            if is_managed || (window.area.width > 1 && window.area.intersection(self.screen_area()).is_some()) {
                windows.push(Window { is_focused: active == Some(id), is_blocked, ..window });
            }
        }
        Ok(windows)
    }

    /// Menus, tooltips and notifications bypass the window manager, and lie above what it manages.
    fn unmanaged_windows(&self) -> Result<Vec<u32>> {
        let all = self.connection.query_tree(self.root)?.reply()?.children;
        // Every request is sent before the first reply is waited for.
        let cookies = all.iter().map(|id| self.connection.get_window_attributes(*id)).collect::<Vec<_>>();
        let mut unmanaged = Vec::new();
        for (id, cookie) in all.into_iter().zip(cookies) {
            let Ok(cookie) = cookie else { continue };
            let Ok(attributes) = cookie.reply() else { continue };
            let is_shown = attributes.map_state == MapState::VIEWABLE && attributes.class == WindowClass::INPUT_OUTPUT;
            if attributes.override_redirect && is_shown {
                unmanaged.push(id);
            }
        }
        Ok(unmanaged)
    }

    /// The window, and whether it is modal.
    fn describe(&self, id: u32, is_managed: bool) -> Result<(Window, bool)> {
        let atoms = &self.atoms;
        let [title, old_title, class, pid, states, kinds, owner] = self.properties(
            id,
            [
                atoms._NET_WM_NAME,
                AtomEnum::WM_NAME.into(),
                AtomEnum::WM_CLASS.into(),
                atoms._NET_WM_PID,
                atoms._NET_WM_STATE,
                atoms._NET_WM_WINDOW_TYPE,
                AtomEnum::WM_TRANSIENT_FOR.into(),
            ],
        )?;
        let states = words(&states);
        let kinds = words(&kinds);
        let pid = words(&pid).first().copied().unwrap_or(0);
        let has_type = |kind: Atom| kinds.contains(&kind);
        let kind = if has_type(atoms._NET_WM_WINDOW_TYPE_NOTIFICATION) {
            WindowKind::Notification
        } else if !is_managed {
            WindowKind::Popup
        } else if has_type(atoms._NET_WM_WINDOW_TYPE_DESKTOP) || has_type(atoms._NET_WM_WINDOW_TYPE_DOCK) {
            WindowKind::Shell
        } else if has_type(atoms._NET_WM_WINDOW_TYPE_DIALOG) || !owner.value.is_empty() {
            WindowKind::Dialog
        } else {
            WindowKind::Normal
        };
        let inside = self.place(id)?;
        let [left, right, top, bottom] = self.frame(id)?;
        let framed =
            Area::reported_edges(inside.x - left, inside.y - top, inside.right() + right, inside.bottom() + bottom);
        let title = if title.value.is_empty() { &old_title.value } else { &title.value };
        // `WM_CLASS` holds the name of the instance and then that of the class.
        let class_name = String::from_utf8_lossy(&class.value).split('\0').nth(1).unwrap_or_default().to_owned();
        let window = Window {
            handle: id.into(),
            pid,
            program: crate::os::program_name(pid).unwrap_or_default(),
            title: String::from_utf8_lossy(title).into_owned(),
            class_name,
            kind,
            area: framed.unwrap_or(inside),
            is_minimized: states.contains(&atoms._NET_WM_STATE_HIDDEN),
            is_maximized: [atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT]
                .iter()
                .all(|state| states.contains(state)),
            ..Window::default()
        };
        Ok((window, states.contains(&atoms._NET_WM_STATE_MODAL)))
    }

    /// Without the window manager's frame.
    pub fn inside(&self, window: &Window) -> Result<Area> {
        self.place(window.handle as u32)
    }

    fn place(&self, id: u32) -> Result<Area> {
        let size = self.connection.get_geometry(id)?;
        let corner = self.connection.translate_coordinates(id, self.root, 0, 0)?;
        let size = size.reply()?;
        let corner = corner.reply()?;
        Ok(Area {
            x: corner.dst_x.into(),
            y: corner.dst_y.into(),
            width: size.width.into(),
            height: size.height.into(),
        })
    }

    /// How far the visible frame reaches past the window: left, right, top and bottom. A shadow that the window draws
    /// itself is subtracted.
    fn frame(&self, id: u32) -> Result<[i32; 4]> {
        let [frame, shadow] = self.properties(id, [self.atoms._NET_FRAME_EXTENTS, self.atoms._GTK_FRAME_EXTENTS])?;
        let side =
            |extents: &GetPropertyReply, at: usize| words(extents).get(at).map_or(0, |width| i32::from(*width as u16));
        Ok(std::array::from_fn(|at| side(&frame, at) - side(&shadow, at)))
    }

    pub fn change(&self, window: &Window, change: WindowChange) -> Result<()> {
        let id = window.handle as u32;
        let atoms = &self.atoms;
        let to_manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        let ask = |kind: Atom, data: [u32; 5]| {
            self.connection
                .send_event(false, self.root, to_manager, ClientMessageEvent::new(32, id, kind, data))
                .map(drop)
        };
        let activate = || ask(atoms._NET_ACTIVE_WINDOW, [PAGER, 0, 0, 0, 0]);
        let maximize = |is_maximized: bool| {
            if window.is_minimized {
                activate()?;
            }
            ask(
                atoms._NET_WM_STATE,
                [is_maximized.into(), atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT, PAGER, 0],
            )
        };
        let [left, right, top, bottom] = self.frame(id)?;
        let flags = u32::from(Gravity::NORTH_WEST) | FROM_PAGER;
        match change {
            WindowChange::Focus => activate()?,
            WindowChange::Move { x, y } => ask(
                atoms._NET_MOVERESIZE_WINDOW,
                [flags | HAS_X_AND_Y, (x + left.min(0)) as u32, (y + top.min(0)) as u32, 0, 0],
            )?,
            WindowChange::Resize { width, height } => {
                let inner = |outer: u32, frame: i32| outer.saturating_add_signed(-frame).max(1);
                ask(
                    atoms._NET_MOVERESIZE_WINDOW,
                    [flags | HAS_WIDTH_AND_HEIGHT, 0, 0, inner(width, left + right), inner(height, top + bottom)],
                )?;
            }
            WindowChange::Minimize => ask(atoms.WM_CHANGE_STATE, [ICONIC, 0, 0, 0, 0])?,
            WindowChange::Maximize => maximize(true)?,
            WindowChange::Restore => maximize(false)?,
            WindowChange::Close if window.kind == WindowKind::Notification => {
                let request = ClientMessageEvent::new(32, id, atoms.WM_PROTOCOLS, [atoms.WM_DELETE_WINDOW, 0, 0, 0, 0]);
                self.connection.send_event(false, id, EventMask::NO_EVENT, request)?;
            }
            WindowChange::Close => ask(atoms._NET_CLOSE_WINDOW, [0, PAGER, 0, 0, 0])?,
        }
        Ok(self.connection.flush()?)
    }

    pub fn displays(&self) -> Result<Vec<Display>> {
        let [usable] = self.properties(self.root, [self.atoms._NET_WORKAREA])?;
        let usable = words(&usable).first_chunk().map(|[x, y, width, height]| Area {
            x: *x as i32,
            y: *y as i32,
            width: *width,
            height: *height,
        });
        let monitors = self.connection.randr_get_monitors(self.root, true)?.reply()?.monitors;
        let has_primary = monitors.iter().any(|monitor| monitor.primary);
        let mut displays = Vec::new();
        for monitor in monitors {
            let area = Area {
                x: monitor.x.into(),
                y: monitor.y.into(),
                width: monitor.width.into(),
                height: monitor.height.into(),
            };
            let name = self.connection.get_atom_name(monitor.name)?.reply()?.name;
            displays.push(Display {
                name: String::from_utf8_lossy(&name).into_owned(),
                area,
                work_area: usable.and_then(|usable| usable.intersection(area)).unwrap_or(area),
                scale: 1.0,
                is_primary: monitor.primary || (!has_primary && displays.is_empty()),
            });
        }
        Ok(displays)
    }
}
