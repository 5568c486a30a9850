//! Top-level windows and displays.

use std::collections::HashMap;
use std::ptr::{null, null_mut};

use rdp_agent_protocol::Result;
use rdp_agent_protocol::ui::{Area, Display, Window, WindowChange, WindowKind};
use windows_sys::Win32::Foundation::{FALSE, HWND, LPARAM, POINT, RECT, TRUE};
use windows_sys::Win32::Graphics::Dwm::{DWMWA_CLOAKED, DWMWA_EXTENDED_FRAME_BOUNDS, DwmGetWindowAttribute};
use windows_sys::Win32::Graphics::Gdi::{EnumDisplayMonitors, GetMonitorInfoW, HDC, HMONITOR, MONITORINFOEXW};
use windows_sys::Win32::System::Threading::{AttachThreadInput, GetCurrentThreadId};
use windows_sys::Win32::UI::HiDpi::{GetDpiForMonitor, MDT_EFFECTIVE_DPI};
use windows_sys::Win32::UI::Input::KeyboardAndMouse::SetFocus;
use windows_sys::Win32::UI::WindowsAndMessaging::*;
use windows_sys::core::{BOOL, w};

use super::hwnd::{Hwnd, area};
use crate::os::windows::programs::{integrity, program_name};
use crate::os::windows::text;
use crate::ui::backend::{STEP_PATIENCE, unresponsive};

const MAX_SHELL_WINDOWS: usize = 64;
const MENU_CLASS: &str = "#32768";
const DIALOG_CLASS: &str = "#32770";

/// Every top-level window, whether it is shown or not.
fn all_handles() -> Vec<Hwnd> {
    unsafe extern "system" fn collect(window: HWND, list: LPARAM) -> BOOL {
        // SAFETY: the list is the one that is given below, and outlives the enumeration.
        unsafe { &mut *(list as *mut Vec<Hwnd>) }.push(window.into());
        TRUE
    }
    // EnumWindows leaves out the shell's own layers, which hold notifications.
    let next = |after: HWND| {
        // SAFETY: the class's name is a constant.
        let found = unsafe { FindWindowExW(null_mut(), after, w!("Windows.UI.Core.CoreWindow"), null()) };
        Hwnd::from(found).non_null()
    };
    let mut handles =
        std::iter::successors(next(null_mut()), |last| next(last.raw())).take(MAX_SHELL_WINDOWS).collect::<Vec<_>>();
    let mut listed = Vec::<Hwnd>::new();
    // SAFETY: as `collect` needs.
    unsafe { EnumWindows(Some(collect), (&raw mut listed) as LPARAM) };
    handles.retain(|handle| !listed.contains(handle));
    handles.extend(listed);
    handles
}

pub fn windows() -> Vec<Window> {
    let handles = all_handles();
    let mut programs = HashMap::new();
    let own_integrity = integrity(std::process::id());
    let describe = |handle: Hwnd| {
        let area = shown_area(handle)?;
        let class_name = handle.class();
        let pid = handle.pid();
        let (program, is_elevated) = programs
            .entry(pid)
            .or_insert_with(|| (program_name(pid).unwrap_or_default(), has_higher_integrity(handle, own_integrity)))
            .clone();
        Some(Window {
            number: 0,
            handle: handle.0 as u64,
            pid,
            title: handle.title(),
            kind: kind(handle, &class_name, &program)?,
            program,
            class_name,
            area,
            is_focused: foreground() == handle,
            is_minimized: handle.style() & WS_MINIMIZE != 0,
            is_maximized: handle.style() & WS_MAXIMIZE != 0,
            is_blocked: !handle.is_enabled(),
            is_elevated,
        })
    };
    handles.into_iter().filter(|handle| handle.is_visible()).filter_map(describe).collect()
}

fn foreground() -> Hwnd {
    // SAFETY: the call takes no memory.
    Hwnd::from(unsafe { GetForegroundWindow() }).ancestor(GA_ROOT)
}

/// Whether Windows keeps our messages from the window.
fn has_higher_integrity(window: Hwnd, own_integrity: Option<u32>) -> bool {
    match integrity(window.pid()) {
        Some(theirs) => own_integrity.is_some_and(|own| theirs > own),
        // SAFETY: the name is a constant. Nobody else knows this message, so it does nothing if it arrives.
        None => !window.post(unsafe { RegisterWindowMessageW(w!("rdp-agent probe")) }, 0, 0) && window.exists(),
    }
}

/// Without the invisible borders of Windows 10. `None` for a window on another virtual desktop, or a suspended app's.
fn shown_area(window: Hwnd) -> Option<Area> {
    let mut cloaked = 0_u32;
    let mut rect = RECT::default();
    // SAFETY: the lengths are those of the places.
    unsafe {
        DwmGetWindowAttribute(window.raw(), DWMWA_CLOAKED as u32, (&raw mut cloaked).cast(), size_of::<u32>() as u32);
        DwmGetWindowAttribute(
            window.raw(),
            DWMWA_EXTENDED_FRAME_BOUNDS as u32,
            (&raw mut rect).cast(),
            size_of::<RECT>() as u32,
        );
    }
    let shown = area(rect).or(window.area());
    if cloaked == 0 { shown } else { None }
}

fn kind(window: Hwnd, class: &str, program: &str) -> Option<WindowKind> {
    let is_bare = window.style() & WS_CAPTION != WS_CAPTION
        && window.number(GWL_EXSTYLE) & (WS_EX_TOOLWINDOW | WS_EX_NOACTIVATE) != 0;
    let has_owner = window.related(GW_OWNER).is_some_and(|owner| owner.is_visible() && owner.area().is_some());
    Some(match class {
        "SysShadow" => return None,
        "Progman" | "WorkerW" | "Shell_TrayWnd" | "Shell_SecondaryTrayWnd" => WindowKind::Shell,
        "Windows.UI.Core.CoreWindow" if program.eq_ignore_ascii_case("ShellExperienceHost.exe") => {
            WindowKind::Notification
        }
        MENU_CLASS | "ComboLBox" | "tooltips_class32" => WindowKind::Popup,
        _ if is_bare => WindowKind::Popup,
        _ if class == DIALOG_CLASS || has_owner => WindowKind::Dialog,
        _ => WindowKind::Normal,
    })
}

pub fn at((x, y): (i32, i32)) -> Option<u64> {
    let is_on_a_display = displays().iter().any(|display| display.area.contains((x, y).into()));
    if !is_on_a_display {
        return None;
    }
    // SAFETY: the call takes no memory.
    let hit = Hwnd::from(unsafe { WindowFromPoint(POINT { x, y }) });
    Some(hit.ancestor(GA_ROOT).0 as u64)
}

pub fn change(window: &Window, change: WindowChange) -> Result<()> {
    let handle = Hwnd::of(window);
    // A request to a hung window would be carried out whenever it woke.
    handle.ping(STEP_PATIENCE).map_err(|_| unresponsive(window))?;
    let (seen, whole) = shown_area(handle).zip(handle.area()).unwrap_or_default();
    // SAFETY: the call takes no memory.
    let show = |how| _ = unsafe { ShowWindowAsync(handle.raw(), how) };
    let place = |x, y, width, height, flags| {
        // SAFETY: the call takes no memory.
        unsafe {
            SetWindowPos(
                handle.raw(),
                null_mut(),
                x,
                y,
                width,
                height,
                flags | SWP_NOZORDER | SWP_NOACTIVATE | SWP_ASYNCWINDOWPOS,
            )
        };
    };
    match change {
        WindowChange::Focus => {
            if window.is_minimized {
                show(SW_RESTORE);
            }
            focus(handle, None);
        }
        WindowChange::Move { x, y } => place(x + whole.x - seen.x, y + whole.y - seen.y, 0, 0, SWP_NOSIZE),
        WindowChange::Resize { width, height } => {
            let outer = |wanted: u32, whole: u32, seen: u32| (wanted + whole).saturating_sub(seen) as i32;
            place(0, 0, outer(width, whole.width, seen.width), outer(height, whole.height, seen.height), SWP_NOMOVE);
        }
        WindowChange::Minimize => show(SW_MINIMIZE),
        WindowChange::Maximize => show(SW_MAXIMIZE),
        WindowChange::Restore => {
            show(SW_RESTORE);
            // A window that was maximized before it was minimized comes back maximized first.
            if window.is_minimized {
                show(SW_RESTORE);
            }
        }
        WindowChange::Close => _ = handle.post(WM_SYSCOMMAND, SC_CLOSE as usize, 0),
    }
    Ok(())
}

/// Windows lets only the thread that has the input give it away, so ours shares that thread's for a moment.
pub fn focus(window: Hwnd, control: Option<Hwnd>) {
    let others = [Some(foreground()), control]
        .into_iter()
        .flatten()
        .filter(|other| !other.is_null() && other.ping(STEP_PATIENCE / 5).is_ok());
    let threads = others.map(|other| other.thread_id()).collect::<Vec<_>>();
    // SAFETY: the calls take no memory.
    unsafe {
        for thread in &threads {
            AttachThreadInput(GetCurrentThreadId(), *thread, TRUE);
        }
        SetWindowPos(window.raw(), HWND_TOP, 0, 0, 0, 0, SWP_NOMOVE | SWP_NOSIZE | SWP_ASYNCWINDOWPOS);
        SetForegroundWindow(window.raw());
        if let Some(control) = control {
            SetFocus(control.raw());
        }
        for thread in &threads {
            AttachThreadInput(GetCurrentThreadId(), *thread, FALSE);
        }
    }
}

pub fn displays() -> Vec<Display> {
    unsafe extern "system" fn collect(monitor: HMONITOR, _: HDC, _: *mut RECT, list: LPARAM) -> BOOL {
        let mut info = MONITORINFOEXW::default();
        let mut dpi = USER_DEFAULT_SCREEN_DPI;
        let mut unused = 0;
        info.monitorInfo.cbSize = size_of::<MONITORINFOEXW>() as u32;
        // SAFETY: the structure states its size, and the list is the one that is given below.
        let list = unsafe {
            GetMonitorInfoW(monitor, (&raw mut info).cast());
            GetDpiForMonitor(monitor, MDT_EFFECTIVE_DPI, &mut dpi, &mut unused);
            &mut *(list as *mut Vec<Display>)
        };
        if let Some(whole) = area(info.monitorInfo.rcMonitor) {
            list.push(Display {
                name: text(&info.szDevice),
                area: whole,
                work_area: area(info.monitorInfo.rcWork).unwrap_or(whole),
                scale: f64::from(dpi) / f64::from(USER_DEFAULT_SCREEN_DPI),
                is_primary: info.monitorInfo.dwFlags & MONITORINFOF_PRIMARY != 0,
            });
        }
        TRUE
    }
    let mut displays = Vec::<Display>::new();
    // SAFETY: as `collect` needs.
    unsafe { EnumDisplayMonitors(null_mut(), null(), Some(collect), (&raw mut displays) as LPARAM) };
    displays
}
