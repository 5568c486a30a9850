//! Windows does not copy the buffers of the common controls' messages between processes, so those are put into a page
//! of the program's.

use std::cell::Cell;
use std::ffi::c_void;
use std::os::windows::io::{AsRawHandle as _, OwnedHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::RECT;
use windows_sys::Win32::System::Diagnostics::Debug::{ReadProcessMemory, WriteProcessMemory};
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAllocEx, VirtualFreeEx,
};
use windows_sys::Win32::System::Threading::{
    IsWow64Process, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_VM_OPERATION, PROCESS_VM_READ,
    PROCESS_VM_WRITE,
};

use super::hwnd::{Hwnd, Silent};
use crate::os::windows::{own, text};

/// Room for any of the structures. The text comes after it.
const HEAD_WORDS: usize = 32;
const PAGE_BYTES: usize = 4096;
pub const TEXT_UNITS: u32 = 1024;

pub struct SharedPage {
    process: OwnedHandle,
    address: *mut c_void,
    is_32_bit: bool,
    /// A message that timed out may still be handled, and has to find its buffer then.
    is_abandoned: Cell<bool>,
}

/// What the control made of a structure.
#[repr(C)]
pub struct Reply {
    pub words: [u32; HEAD_WORDS],
    text: [u16; TEXT_UNITS as usize],
}

impl Reply {
    pub fn rect(&self) -> RECT {
        let [left, top, right, bottom] = std::array::from_fn(|at| self.words[at] as i32);
        RECT { left, top, right, bottom }
    }

    pub fn text(&self) -> String {
        text(&self.text)
    }
}

impl SharedPage {
    pub fn open(control: Hwnd) -> Option<Self> {
        let rights = PROCESS_VM_OPERATION | PROCESS_VM_READ | PROCESS_VM_WRITE | PROCESS_QUERY_LIMITED_INFORMATION;
        let mut is_32_bit = 0;
        // SAFETY: the handle and the place are ours, and the new page is in the other process.
        let (process, address) = unsafe {
            let process = own(OpenProcess(rights, 0, control.pid())).ok()?;
            IsWow64Process(process.as_raw_handle(), &mut is_32_bit);
            let page =
                VirtualAllocEx(process.as_raw_handle(), null(), PAGE_BYTES, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
            (process, page)
        };
        if address.is_null() {
            return None;
        }
        Some(Self { process, address, is_32_bit: is_32_bit != 0, is_abandoned: Cell::new(false) })
    }

    /// Sends a structure that begins with these words. Gives the control's answer and what it left in the page.
    pub fn exchange(&self, to: Hwnd, message: u32, index: usize, words: &[u32]) -> Result<(isize, Reply), Silent> {
        let mut page = Reply { words: [0; HEAD_WORDS], text: [0; TEXT_UNITS as usize] };
        page.words[..words.len()].copy_from_slice(words);
        let process = self.process.as_raw_handle();
        // SAFETY: the lengths are our buffer's, which is smaller than the page.
        unsafe {
            if WriteProcessMemory(process, self.address, (&raw const page).cast(), size_of::<Reply>(), null_mut()) == 0
            {
                return Err(Silent);
            }
            let answer = to.send(message, index, self.address as isize).inspect_err(|_| self.is_abandoned.set(true))?;
            ReadProcessMemory(process, self.address, (&raw mut page).cast(), size_of::<Reply>(), null_mut());
            Ok((answer, page))
        }
    }

    /// An exchange whose result is a text.
    pub fn ask_text(&self, to: Hwnd, message: u32, index: usize, words: &[u32]) -> Result<String, Silent> {
        let (_, reply) = self.exchange(to, message, index, words)?;
        Ok(reply.text())
    }

    /// An exchange whose result is a rectangle.
    pub fn ask_rect(&self, to: Hwnd, message: u32, index: usize, words: &[u32]) -> Result<RECT, Silent> {
        let (_, reply) = self.exchange(to, message, index, words)?;
        Ok(reply.rect())
    }

    /// Appends a pointer or a handle to a structure, with the size and alignment that it has in the program.
    pub fn push_pointer(&self, words: &mut Vec<u32>, value: u64) {
        if self.is_32_bit {
            words.push(value as u32);
        } else {
            words.resize(words.len().next_multiple_of(2), 0);
            words.extend([value as u32, (value >> 32) as u32]);
        }
    }

    /// Appends the address of the room for a text.
    pub fn push_text_pointer(&self, words: &mut Vec<u32>) {
        self.push_pointer(words, self.address as u64 + size_of::<[u32; HEAD_WORDS]>() as u64);
    }
}

impl Drop for SharedPage {
    fn drop(&mut self) {
        if !self.is_abandoned.get() {
            // SAFETY: the page is the one that was allocated, and no message refers to it any more.
            unsafe { VirtualFreeEx(self.process.as_raw_handle(), self.address, 0, MEM_RELEASE) };
        }
    }
}
