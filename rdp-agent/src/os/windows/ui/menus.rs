//! A window's menu bar, and open menus. Their entries are left to real input, which alone lets a program update them.

use rdp_agent_protocol::ui::{Area, ElementState::*, Node, Role};
use windows_sys::Win32::Foundation::RECT;
use windows_sys::Win32::UI::WindowsAndMessaging::*;

use super::Handle;
use super::classic::{Part, without_access_key};
use super::hwnd::{Hwnd, Silent, area};
use crate::os::windows::text;
use crate::ui::backend::{Seen, Walk};

const POPUP_CLASS: &str = "#32768";
const TEXT_UNITS: usize = 512;

/// The window's menu bar, or the menu that it shows.
pub fn walk(window: Hwnd, part: Part, depth: u32, walk: &mut Walk) -> Result<(), Silent> {
    let is_popup = window.class() == POPUP_CLASS;
    let menu = if is_popup {
        window.send(MN_GETHMENU, 0, 0)? as HMENU
    } else if window.style() & WS_CHILD != 0 {
        // A child window has no menu. `GetMenu` would give its id instead.
        return Ok(());
    } else {
        // SAFETY: the call takes no memory.
        unsafe { GetMenu(window.raw()) }
    };
    // SAFETY: the same. Windows checks the handle.
    let count = unsafe { GetMenuItemCount(menu) }.max(0) as usize;
    let entries = (0..count).filter_map(|index| Some((Part::MenuEntry(index), entry(window, menu, index)?)));
    let mut entries = entries.filter(|(own, _)| part == Part::Menu || part == *own).collect::<Vec<_>>();
    if part == Part::Menu && !entries.is_empty() {
        let area = entries.iter().filter_map(|(_, node)| node.area).reduce(Area::union);
        let role = if is_popup { Role::Menu } else { Role::MenuBar };
        for (_, node) in &mut entries {
            node.depth = 1;
        }
        let states = [Visible, Enabled].into_iter().collect();
        entries.insert(0, (Part::Menu, Node { role, area, states, ..Node::default() }));
    }
    let seen = |(part, node): (Part, Node)| Seen {
        handle: Handle::Classic(window, part),
        node: Node { depth: depth + node.depth, ..node },
    };
    walk.elements.extend(entries.into_iter().map(seen));
    Ok(())
}

fn entry(window: Hwnd, menu: HMENU, index: usize) -> Option<Node> {
    let mut units = [0_u16; TEXT_UNITS];
    let mut rect = RECT::default();
    let mut info = MENUITEMINFOW {
        cbSize: size_of::<MENUITEMINFOW>() as u32,
        fMask: MIIM_FTYPE | MIIM_STATE | MIIM_STRING | MIIM_SUBMENU,
        dwTypeData: units.as_mut_ptr(),
        cch: TEXT_UNITS as u32,
        ..Default::default()
    };
    // SAFETY: the structure states its size and that of its buffer, and the rectangle is ours.
    unsafe {
        let by_position = 1;
        let is_read = GetMenuItemInfoW(menu, index as u32, by_position, &mut info) != 0;
        if !is_read || info.fType & MFT_SEPARATOR != 0 {
            return None;
        }
        GetMenuItemRect(window.raw(), menu, index as u32, &mut rect);
    }
    // Its shortcut follows a tab.
    let name = without_access_key(text(&units).split('\t').next().unwrap_or_default());
    let mut node = Node { role: Role::MenuItem, name, area: area(rect), ..Node::default() };
    node.states.set(Visible, true);
    node.states.either(info.fState & MFS_DISABLED == 0, Enabled, Disabled);
    node.states.set(Checked, info.fState & MFS_CHECKED != 0);
    if !info.hSubMenu.is_null() {
        node.states.either(info.fState & MFS_HILITE != 0, Expanded, Collapsed);
    }
    Some(node)
}
