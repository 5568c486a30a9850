//! List views. Windows does not copy their messages' buffers between processes, so those are put into the program's.

use std::cell::Cell;
use std::ffi::c_void;
use std::os::windows::io::{AsRawHandle as _, OwnedHandle};
use std::ptr::{null, null_mut};

use rdp_agent_protocol::ui::{Area, Role};
use windows_sys::Win32::Foundation::RECT;
use windows_sys::Win32::System::Diagnostics::Debug::{ReadProcessMemory, WriteProcessMemory};
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAllocEx, VirtualFreeEx,
};
use windows_sys::Win32::System::Threading::{
    IsWow64Process, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_VM_OPERATION, PROCESS_VM_READ,
    PROCESS_VM_WRITE,
};
use windows_sys::Win32::UI::Controls::*;

use super::classic::{Part, Parts};
use super::hwnd::{Hwnd, Silent};
use crate::os::windows::{own, text};

/// Room for any of the structures. The text comes after it.
const HEAD_WORDS: usize = 32;
const TEXT_UNITS: usize = 1024;
const MAX_COLUMNS: isize = 1024;

pub struct ListView {
    control: Hwnd,
    process: OwnedHandle,
    page: *mut c_void,
    is_32_bit: bool,
    /// A message that timed out may still be handled, and has to find its buffer then.
    is_abandoned: Cell<bool>,
}

impl ListView {
    pub fn open(control: Hwnd) -> Option<Self> {
        let rights = PROCESS_VM_OPERATION | PROCESS_VM_READ | PROCESS_VM_WRITE | PROCESS_QUERY_LIMITED_INFORMATION;
        let mut is_32_bit = 0;
        // SAFETY: the handle and the place are ours, and the new page is in the other process.
        let (process, page) = unsafe {
            let process = own(OpenProcess(rights, 0, control.owners().1)).ok()?;
            IsWow64Process(process.as_raw_handle(), &mut is_32_bit);
            let page = VirtualAllocEx(process.as_raw_handle(), null(), 4096, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
            (process, page)
        };
        (!page.is_null()).then(|| Self {
            control,
            process,
            page,
            is_32_bit: is_32_bit != 0,
            is_abandoned: Cell::new(false),
        })
    }

    /// Sends a structure that begins with these words, and gives back its first words and the text.
    fn exchange(&self, to: Hwnd, message: u32, index: usize, words: &[u32]) -> Result<(RECT, String), Silent> {
        #[repr(C)]
        struct Page([u32; HEAD_WORDS], [u16; TEXT_UNITS]);
        let mut page = Page([0; HEAD_WORDS], [0; TEXT_UNITS]);
        page.0[..words.len()].copy_from_slice(words);
        let process = self.process.as_raw_handle();
        // SAFETY: the lengths are our buffer's, which is smaller than the page.
        unsafe {
            if WriteProcessMemory(process, self.page, (&raw const page).cast(), size_of::<Page>(), null_mut()) == 0 {
                return Err(Silent);
            }
            to.send(message, index, self.page as isize).inspect_err(|_| self.is_abandoned.set(true))?;
            ReadProcessMemory(process, self.page, (&raw mut page).cast(), size_of::<Page>(), null_mut());
        }
        let [left, top, right, bottom] = std::array::from_fn(|at| page.0[at] as i32);
        Ok((RECT { left, top, right, bottom }, text(&page.1)))
    }

    /// The text's address, as the words of a pointer of the program's.
    fn pointer(&self) -> Vec<u32> {
        let address = self.page as u64 + 4 * HEAD_WORDS as u64;
        if self.is_32_bit { vec![address as u32] } else { vec![address as u32, (address >> 32) as u32] }
    }

    /// `LVITEMW`, whose pointer follows five words and is aligned.
    fn cell(&self, row: usize, column: usize) -> Result<String, Silent> {
        let head = [LVIF_TEXT, row as u32, column as u32, 0, 0, 0];
        let words = [&head[..if self.is_32_bit { 5 } else { 6 }], &self.pointer(), &[TEXT_UNITS as u32]].concat();
        Ok(self.exchange(self.control, LVM_GETITEMTEXTW, row, &words)?.1)
    }

    /// `HDITEMW`, which has a bitmap's handle between its pointer and its length.
    fn heading(&self, header: Hwnd, column: usize) -> Result<String, Silent> {
        let pointer = self.pointer();
        let words = [&[HDI_TEXT, 0], &pointer[..], &vec![0; pointer.len()], &[TEXT_UNITS as u32]].concat();
        Ok(self.exchange(header, HDM_GETITEMW, column, &words)?.1)
    }

    pub fn select(&self, row: usize) -> Result<(), Silent> {
        let marks = LVIS_SELECTED | LVIS_FOCUSED;
        self.exchange(self.control, LVM_SETITEMSTATE, usize::MAX, &[LVIF_STATE, 0, 0, 0, LVIS_SELECTED])?;
        self.exchange(self.control, LVM_SETITEMSTATE, row, &[LVIF_STATE, 0, 0, marks, marks]).map(drop)
    }

    /// Returns how many rows are left out.
    pub fn parts(&self, parts: &mut Parts, part: Part) -> Result<usize, Silent> {
        let list = self.control;
        let header = Hwnd(self.control.send(LVM_GETHEADER, 0, 0)?);
        let has_columns = header.0 != 0 && list.style() & LVS_TYPEMASK == LVS_REPORT;
        let mut columns = Vec::new();
        for column in
            0..if has_columns { header.send(HDM_GETITEMCOUNT, 0, 0)?.clamp(0, MAX_COLUMNS) as usize } else { 0 }
        {
            let area = header.on_screen(self.exchange(header, HDM_GETITEMRECT, column, &[])?.0);
            if part == Part::Whole || part == Part::Header(column) {
                parts.add(Part::Header(column), Role::ColumnHeader, self.heading(header, column)?, area, None);
            }
            columns.push(area);
        }
        let count = list.send(LVM_GETITEMCOUNT, 0, 0)?.max(0) as usize;
        let rows = parts.rows(part, count, list.send(LVM_GETTOPINDEX, 0, 0)?.max(0) as usize);
        for row in rows.clone() {
            if parts.is_spent() {
                break;
            }
            let is_selected = list.send(LVM_GETITEMSTATE, row, LVIS_SELECTED as isize)? != 0;
            let is_under_header =
                |area: &Area| has_columns && header.area().is_some_and(|header| area.center().y < header.bottom());
            let area = list
                .on_screen(self.exchange(list, LVM_GETITEMRECT, row, &[LVIR_BOUNDS])?.0)
                .filter(|area| !is_under_header(area));
            let (role, name) =
                if has_columns { (Role::Row, String::new()) } else { (Role::ListItem, self.cell(row, 0)?) };
            parts.add(Part::Row(row), role, name, area, Some(is_selected));
            for (column, span) in columns.iter().enumerate() {
                let area = area.zip(*span).map(|(row, column)| Area { y: row.y, height: row.height, ..column });
                parts.add(Part::Cell(row, column), Role::Cell, self.cell(row, column)?, area, Some(is_selected));
            }
        }
        Ok(count - rows.len())
    }
}

impl Drop for ListView {
    fn drop(&mut self) {
        if !self.is_abandoned.get() {
            // SAFETY: the page is the one that was allocated, and no message refers to it any more.
            unsafe { VirtualFreeEx(self.process.as_raw_handle(), self.page, 0, MEM_RELEASE) };
        }
    }
}
