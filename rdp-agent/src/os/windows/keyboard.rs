//! What the keys give in the program that is in front. Each thread can have a layout of its own.

use std::ptr::null_mut;

use rdp_agent_protocol::{CHARACTER_KEYS, Failure, FailureKind, Keyboard, Result};
use windows_sys::Win32::UI::Input::KeyboardAndMouse::{
    GetKeyState, GetKeyboardLayout, HKL, MAPVK_VSC_TO_VK, MapVirtualKeyExW, ToUnicodeEx, VK_CAPITAL, VK_SHIFT,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{GetForegroundWindow, GetWindowThreadProcessId};

/// Keeps a dead key that is only being asked about from accenting the next character that is typed.
const LEAVE_STATE_ALONE: u32 = 1 << 2;
const KEY_IS_DOWN: u8 = 0x80;
const KEY_IS_TOGGLED: i16 = 1;

/// `None` if the window in front does not tell its layout, as a console's does not.
pub fn keyboard() -> Option<Keyboard> {
    // SAFETY: these take no buffer, and answer a window that has gone with zero.
    let thread = unsafe { GetWindowThreadProcessId(GetForegroundWindow(), null_mut()) };
    if thread == 0 {
        return None;
    }
    // SAFETY: the call takes no memory, and answers a thread that has gone with zero.
    let layout = unsafe { GetKeyboardLayout(thread) };
    // SAFETY: the call takes no memory.
    let caps_lock = unsafe { GetKeyState(VK_CAPITAL.into()) };
    if layout.is_null() {
        return None;
    }
    let key = |scancode: &u16| {
        let plain = character(layout, *scancode, false);
        let shifted = character(layout, *scancode, true);
        (*scancode, [plain, shifted])
    };
    Some(Keyboard {
        keys: CHARACTER_KEYS.iter().map(key).collect(),
        is_caps_lock_on: caps_lock & KEY_IS_TOGGLED != 0,
        can_enter_text: false,
    })
}

fn character(layout: HKL, scancode: u16, is_shifted: bool) -> Option<char> {
    let mut state = [0_u8; 256];
    state[usize::from(VK_SHIFT)] = if is_shifted { KEY_IS_DOWN } else { 0 };
    let mut units = [0_u16; 8];
    // SAFETY: the state has the 256 bytes that are read, and the length is the buffer's.
    let count = unsafe {
        let key = MapVirtualKeyExW(scancode.into(), MAPVK_VSC_TO_VK, layout);
        ToUnicodeEx(
            key,
            scancode.into(),
            state.as_ptr(),
            units.as_mut_ptr(),
            units.len() as i32,
            LEAVE_STATE_ALONE,
            layout,
        )
    };
    // A dead key counts as -1.
    if count == 1 { char::from_u32(units[0].into()) } else { None }
}

pub fn enter_text(_text: &str, _check: impl FnMut() -> Result<()>) -> Result<()> {
    Err(Failure::new(FailureKind::Unsupported, "Windows takes any character as a Unicode key event from the client"))
}
