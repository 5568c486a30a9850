//! The session's interactive desktop.

use std::ptr::null_mut;

use rdp_agent_protocol::Desktop;
use windows_sys::Win32::Foundation::ERROR_ACCESS_DENIED;
use windows_sys::Win32::System::RemoteDesktop::{
    WTS_CURRENT_SERVER_HANDLE, WTS_CURRENT_SESSION, WTS_SESSIONSTATE_LOCK, WTSFreeMemory, WTSINFOEXW,
    WTSQuerySessionInformationW, WTSSessionInfoEx,
};
use windows_sys::Win32::System::StationsAndDesktops::{
    CloseDesktop, DESKTOP_READOBJECTS, GetUserObjectInformationW, OpenInputDesktop, UOI_NAME,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{GetForegroundWindow, GetWindowTextW};

use super::text;

pub fn desktop() -> Desktop {
    let name = input_desktop();
    let is_locked = name.as_deref() == Some("Winlogon") || is_session_locked();
    let is_alive = !is_locked && name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("Default"));
    Desktop { is_alive, is_locked, name, foreground: foreground_title() }
}

fn input_desktop() -> Option<String> {
    let mut name = [0_u16; 256];
    // SAFETY: the length is the buffer's, and the desktop is closed once.
    unsafe {
        let desktop = OpenInputDesktop(0, 0, DESKTOP_READOBJECTS);
        if desktop.is_null() {
            // The lock screen and the elevation prompt are on the one desktop that a user may not open.
            let is_secure = std::io::Error::last_os_error().raw_os_error() == Some(ERROR_ACCESS_DENIED as i32);
            return is_secure.then(|| "Winlogon".to_owned());
        }
        let is_named = GetUserObjectInformationW(
            desktop,
            UOI_NAME,
            name.as_mut_ptr().cast(),
            size_of_val(&name) as u32,
            null_mut(),
        );
        CloseDesktop(desktop);
        (is_named != 0).then(|| text(&name))
    }
}

/// Since Windows 10 the picture in front of the password prompt is on the user's own desktop.
fn is_session_locked() -> bool {
    let mut answer = null_mut();
    let mut length = 0;
    // SAFETY: the answer is read only if it is long enough, and is freed once.
    unsafe {
        let has_answer = WTSQuerySessionInformationW(
            WTS_CURRENT_SERVER_HANDLE,
            WTS_CURRENT_SESSION,
            WTSSessionInfoEx,
            &mut answer,
            &mut length,
        ) != 0;
        if !has_answer {
            return false;
        }
        let info = (length as usize >= size_of::<WTSINFOEXW>()).then(|| answer.cast::<WTSINFOEXW>().read_unaligned());
        WTSFreeMemory(answer.cast());
        info.is_some_and(|info| {
            info.Level == 1 && info.Data.WTSInfoExLevel1.SessionFlags == WTS_SESSIONSTATE_LOCK as i32
        })
    }
}

fn foreground_title() -> Option<String> {
    let mut title = [0_u16; 1024];
    // SAFETY: the length is the buffer's. For another process's window no message is sent, so this cannot hang.
    unsafe {
        let window = GetForegroundWindow();
        if window.is_null() {
            return None;
        }
        GetWindowTextW(window, title.as_mut_ptr(), title.len() as i32);
    }
    Some(text(&title))
}
