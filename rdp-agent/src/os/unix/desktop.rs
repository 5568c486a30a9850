//! The X server's condition.

use rdp_agent_protocol::Desktop;
use x11rb::connection::Connection as _;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt as _, GetPropertyReply, MapState, Screen, Window, WindowClass};
use x11rb::rust_connection::RustConnection;

const MAX_PROPERTY_WORDS: u32 = 1024;

pub fn desktop() -> Desktop {
    let Ok((connection, screen)) = x11rb::connect(None) else { return Desktop::default() };
    let screen = &connection.setup().roots[screen];
    let is_locked = is_covered(&connection, screen) == Some(true);
    Desktop {
        is_alive: !is_locked,
        is_locked,
        name: std::env::var("DISPLAY").ok(),
        foreground: active_title(&connection, screen.root),
    }
}

/// X has no notion of a lock. What every screen locker does is to cover the screen, past the window manager.
fn is_covered(connection: &RustConnection, screen: &Screen) -> Option<bool> {
    let covers = |window: &Window| {
        let attributes = connection.get_window_attributes(*window).ok()?;
        let place = connection.get_geometry(*window).ok()?;
        let attributes = attributes.reply().ok()?;
        let place = place.reply().ok()?;
        let is_shown = attributes.map_state == MapState::VIEWABLE && attributes.class == WindowClass::INPUT_OUTPUT;
        let is_large = place.width >= screen.width_in_pixels && place.height >= screen.height_in_pixels;
        // A locker's password prompt may lie above it, but no managed window does.
        let is_unmanaged = attributes.override_redirect;
        let is_decisive = is_shown && (is_large || !is_unmanaged);
        is_decisive.then_some(is_unmanaged)
    };
    let bottom_to_top = connection.query_tree(screen.root).ok()?.reply().ok()?.children;
    bottom_to_top.iter().rev().find_map(covers)
}

fn active_title(connection: &RustConnection, root: Window) -> Option<String> {
    let window = property(connection, root, "_NET_ACTIVE_WINDOW")?.value32()?.next()?;
    let title = property(connection, window, "_NET_WM_NAME").or_else(|| property(connection, window, "WM_NAME"))?;
    Some(String::from_utf8_lossy(&title.value).into_owned())
}

pub(super) fn property(connection: &RustConnection, window: Window, name: &str) -> Option<GetPropertyReply> {
    let name = connection.intern_atom(true, name.as_bytes()).ok()?.reply().ok()?.atom;
    let reply =
        connection.get_property(false, window, name, AtomEnum::ANY, 0, MAX_PROPERTY_WORDS).ok()?.reply().ok()?;
    (!reply.value.is_empty()).then_some(reply)
}
