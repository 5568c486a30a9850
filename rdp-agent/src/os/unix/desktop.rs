//! The X server's condition.

use rdp_agent_protocol::Desktop;
use x11rb::connection::Connection as _;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt as _, GetPropertyReply, MapState, Screen, Window, WindowClass};
use x11rb::rust_connection::RustConnection;

const MAX_PROPERTY_WORDS: u32 = 1024;

pub fn desktop() -> Desktop {
    let Ok((x, screen)) = x11rb::connect(None) else { return Desktop::default() };
    let screen = &x.setup().roots[screen];
    let is_locked = is_covered(&x, screen) == Some(true);
    Desktop {
        is_alive: !is_locked,
        is_locked,
        name: std::env::var("DISPLAY").ok(),
        foreground: active_title(&x, screen.root),
    }
}

/// X has no notion of a lock. What every screen locker does is to cover the screen, past the window manager.
fn is_covered(x: &RustConnection, screen: &Screen) -> Option<bool> {
    let covers = |window: &Window| {
        let attributes = x.get_window_attributes(*window).ok()?;
        let place = x.get_geometry(*window).ok()?;
        let attributes = attributes.reply().ok()?;
        let place = place.reply().ok()?;
        let is_shown = attributes.map_state == MapState::VIEWABLE && attributes.class == WindowClass::INPUT_OUTPUT;
        let is_large = place.width >= screen.width_in_pixels && place.height >= screen.height_in_pixels;
        // A locker's password prompt may lie above it, but no managed window does.
        (is_shown && (is_large || !attributes.override_redirect)).then_some(attributes.override_redirect)
    };
    x.query_tree(screen.root).ok()?.reply().ok()?.children.iter().rev().find_map(covers)
}

fn active_title(x: &RustConnection, root: Window) -> Option<String> {
    let window = property(x, root, "_NET_ACTIVE_WINDOW")?.value32()?.next()?;
    let title = property(x, window, "_NET_WM_NAME").or_else(|| property(x, window, "WM_NAME"))?;
    Some(String::from_utf8_lossy(&title.value).into_owned())
}

pub(super) fn property(x: &RustConnection, window: Window, name: &str) -> Option<GetPropertyReply> {
    let name = x.intern_atom(true, name.as_bytes()).ok()?.reply().ok()?.atom;
    let reply = x.get_property(false, window, name, AtomEnum::ANY, 0, MAX_PROPERTY_WORDS).ok()?.reply().ok()?;
    (!reply.value.is_empty()).then_some(reply)
}
