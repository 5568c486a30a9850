//! A window of another process. Windows checks such a handle on every call, so a stale one only makes calls fail.

use std::time::Duration;

use rdp_agent_protocol::ui::{Area, Role, Window};
use rdp_types::Point;
use windows_sys::Win32::Foundation::{HWND, POINT, RECT};
use windows_sys::Win32::Graphics::Gdi::{ClientToScreen, MONITOR_DEFAULTTONEAREST, MonitorFromWindow};
use windows_sys::Win32::UI::Controls::{COMBOBOXINFO, GetComboBoxInfo};
use windows_sys::Win32::UI::HiDpi::{GetDpiForMonitor, GetDpiForWindow, MDT_EFFECTIVE_DPI};
use windows_sys::Win32::UI::Input::KeyboardAndMouse::IsWindowEnabled;
use windows_sys::Win32::UI::WindowsAndMessaging::*;

use crate::os::windows::text;
use crate::ui::backend::{Hit, STEP_PATIENCE};

const MAX_CHILDREN: usize = 10_000;
/// The longest name of a class, and its NUL.
const CLASS_NAME_UNITS: usize = 257;

/// The window's thread did not answer in time.
pub struct Silent;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hwnd(pub isize);

pub fn area(rect: RECT) -> Option<Area> {
    Area::reported_edges(rect.left, rect.top, rect.right, rect.bottom)
}

impl From<HWND> for Hwnd {
    fn from(raw: HWND) -> Self {
        Self(raw as isize)
    }
}

impl Hwnd {
    pub fn of(window: &Window) -> Self {
        Self(window.handle as isize)
    }

    pub fn raw(self) -> HWND {
        self.0 as HWND
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// Turns the null handle, which Windows gives for "no window", into `None`.
    pub fn non_null(self) -> Option<Self> {
        if self.is_null() { None } else { Some(self) }
    }

    pub fn ping(self, patience: Duration) -> Result<(), Silent> {
        // SAFETY: the message has no parameters.
        unsafe { self.send_within(WM_NULL, 0, 0, patience) }.map(drop)
    }

    /// For a message whose parameters are no addresses of ours. A window that has gone answers 0.
    pub fn send(self, message: u32, wparam: usize, lparam: isize) -> Result<isize, Silent> {
        // SAFETY: as the caller's choice of message says.
        unsafe { self.send_within(message, wparam, lparam, STEP_PATIENCE) }
    }

    /// For a system message, whose buffer Windows copies between the processes.
    ///
    /// # Safety
    /// The buffer is of the type and size that the message needs.
    pub unsafe fn send_with<T>(self, message: u32, wparam: usize, buffer: &mut [T]) -> Result<isize, Silent> {
        // SAFETY: as the caller promised.
        unsafe { self.send_within(message, wparam, buffer.as_mut_ptr() as isize, STEP_PATIENCE) }
    }

    unsafe fn send_within(
        self,
        message: u32,
        wparam: usize,
        lparam: isize,
        patience: Duration,
    ) -> Result<isize, Silent> {
        let mut answer = 0;
        // SAFETY: the caller answers for the parameters.
        let is_answered = unsafe {
            SendMessageTimeoutW(
                self.raw(),
                message,
                wparam,
                lparam,
                SMTO_ABORTIFHUNG,
                patience.as_millis() as u32,
                &mut answer,
            )
        };
        if is_answered == 0 && self.exists() { Err(Silent) } else { Ok(answer as isize) }
    }

    pub fn post(self, message: u32, wparam: usize, lparam: isize) -> bool {
        // SAFETY: Windows refuses to post a message that holds an address.
        unsafe { PostMessageW(self.raw(), message, wparam, lparam) != 0 }
    }

    /// What the control holds, up to so many UTF-16 units.
    pub fn text(self, max_units: usize) -> Result<String, Silent> {
        let length = self.send(WM_GETTEXTLENGTH, 0, 0)?.max(0) as usize;
        // The last unit is for the NUL.
        let mut units = vec![0_u16; length.min(max_units) + 1];
        // SAFETY: the length is the buffer's.
        unsafe { self.send_with(WM_GETTEXT, units.len(), &mut units) }.map(|_| text(&units))
    }

    /// The caption that Windows keeps, which needs no answer from the window.
    pub fn title(self) -> String {
        let mut units = [0_u16; 1024];
        // SAFETY: the length is the buffer's.
        unsafe { GetWindowTextW(self.raw(), units.as_mut_ptr(), units.len() as i32) };
        text(&units)
    }

    pub fn class(self) -> String {
        let mut units = [0_u16; CLASS_NAME_UNITS];
        // SAFETY: the length is the buffer's.
        unsafe { GetClassNameW(self.raw(), units.as_mut_ptr(), units.len() as i32) };
        text(&units)
    }

    /// The system's class that its own is built on.
    pub fn base_class(self) -> String {
        let mut units = [0_u16; CLASS_NAME_UNITS];
        // SAFETY: the length is the buffer's.
        unsafe { RealGetWindowClassW(self.raw(), units.as_mut_ptr(), units.len() as u32) };
        text(&units)
    }

    pub fn exists(self) -> bool {
        // SAFETY: the call takes no memory.
        unsafe { IsWindow(self.raw()) != 0 }
    }

    pub fn is_visible(self) -> bool {
        // SAFETY: the call takes no memory.
        unsafe { IsWindowVisible(self.raw()) != 0 }
    }

    pub fn is_enabled(self) -> bool {
        // SAFETY: the call takes no memory.
        unsafe { IsWindowEnabled(self.raw()) != 0 }
    }

    pub fn style(self) -> u32 {
        self.number(GWL_STYLE)
    }

    pub fn number(self, which: WINDOW_LONG_PTR_INDEX) -> u32 {
        // SAFETY: the call takes no memory.
        unsafe { GetWindowLongW(self.raw(), which) as u32 }
    }

    pub fn related(self, how: GET_WINDOW_CMD) -> Option<Self> {
        // SAFETY: the call takes no memory.
        Self::from(unsafe { GetWindow(self.raw(), how) }).non_null()
    }

    pub fn ancestor(self, which: GET_ANCESTOR_FLAGS) -> Self {
        // SAFETY: the call takes no memory.
        unsafe { GetAncestor(self.raw(), which) }.into()
    }

    /// In the order of the Tab key.
    pub fn children(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.related(GW_CHILD), |child| child.related(GW_HWNDNEXT)).take(MAX_CHILDREN)
    }

    pub fn thread_id(self) -> u32 {
        // SAFETY: the call takes no memory, since the place for the process id may be null.
        unsafe { GetWindowThreadProcessId(self.raw(), std::ptr::null_mut()) }
    }

    pub fn pid(self) -> u32 {
        let mut pid = 0;
        // SAFETY: the place is ours.
        unsafe { GetWindowThreadProcessId(self.raw(), &mut pid) };
        pid
    }

    /// The window in which a combo box shows its items.
    pub fn drop_down(self) -> Option<Self> {
        let mut info = COMBOBOXINFO { cbSize: size_of::<COMBOBOXINFO>() as u32, ..Default::default() };
        // SAFETY: the structure states its size.
        (unsafe { GetComboBoxInfo(self.raw(), &mut info) } != 0).then(|| info.hwndList.into())
    }

    /// The control that has the keyboard.
    pub fn focused() -> Option<Self> {
        let mut info = GUITHREADINFO { cbSize: size_of::<GUITHREADINFO>() as u32, ..Default::default() };
        // SAFETY: the structure states its size. Thread 0 is the one in the foreground.
        unsafe { GetGUIThreadInfo(0, &mut info) };
        Self::from(info.hwndFocus).non_null()
    }

    pub fn has_focus(self) -> bool {
        Self::focused() == Some(self)
    }

    pub fn hit_test(self, Point { x, y }: Point) -> Hit {
        // SAFETY: the calls take no memory.
        unsafe {
            match WindowFromPoint(POINT { x, y }) {
                hit if hit == self.raw() || IsChild(self.raw(), hit) != 0 => Hit::Element,
                // A click on a label passes through to its parent.
                hit if IsChild(hit, self.raw()) != 0 => Hit::Unknown,
                // So does one on a group box, which lies over the controls in it.
                hit if matches!(super::classic::role(hit.into()), Role::Group | Role::Text) => Hit::Unknown,
                _ => Hit::Other,
            }
        }
    }

    pub fn area(self) -> Option<Area> {
        let mut rect = RECT::default();
        // SAFETY: the place is ours.
        unsafe { GetWindowRect(self.raw(), &mut rect) };
        area(rect)
    }

    /// A rectangle that the control gave in its own pixels, which Windows stretches if its program knows no scaling.
    pub fn on_screen(self, rect: RECT) -> Option<Area> {
        let mut corner = POINT::default();
        let mut dpi = 0;
        let mut unused = 0;
        // SAFETY: the places are ours.
        let own_dpi = unsafe {
            ClientToScreen(self.raw(), &mut corner);
            GetDpiForMonitor(
                MonitorFromWindow(self.raw(), MONITOR_DEFAULTTONEAREST),
                MDT_EFFECTIVE_DPI,
                &mut dpi,
                &mut unused,
            );
            GetDpiForWindow(self.raw())
        };
        let scaled = |length: i32| {
            if own_dpi == 0 || dpi == 0 {
                length
            } else {
                (i64::from(length) * i64::from(dpi) / i64::from(own_dpi)) as i32
            }
        };
        let [left, right] = [rect.left, rect.right].map(|x| corner.x.saturating_add(scaled(x)));
        let [top, bottom] = [rect.top, rect.bottom].map(|y| corner.y.saturating_add(scaled(y)));
        Area::reported_edges(left, top, right, bottom)
    }
}
