//! Other programs of the session.

use std::collections::HashMap;
use std::io;
use std::os::windows::io::{AsRawHandle as _, OwnedHandle};
use std::path::PathBuf;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{INVALID_HANDLE_VALUE, WAIT_TIMEOUT};
use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetTokenInformation, TOKEN_MANDATORY_LABEL, TOKEN_QUERY, TokenIntegrityLevel,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CREATE_TOOLHELP_SNAPSHOT_FLAGS, CreateToolhelp32Snapshot, MODULEENTRY32W, Module32FirstW, Module32NextW,
    PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPMODULE, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::RemoteDesktop::ProcessIdToSessionId;
use windows_sys::Win32::System::Threading::{
    OpenProcess, OpenProcessToken, PROCESS_TERMINATE, TerminateProcess, WaitForSingleObject,
};

use super::process::{name, open};
use super::{check, own, text};

const MAX_ANCESTORS: usize = 64;

/// Without one of these, the session ends or can no longer be driven.
pub const CRITICAL_PROGRAMS: &[&str] = &[
    "applicationframehost",
    "csrss",
    "ctfmon",
    "dwm",
    "explorer",
    "fontdrvhost",
    "logonui",
    "lsass",
    "rdpclip",
    "rdpinit",
    "rdpinput",
    "rdpshell",
    "services",
    "sihost",
    "smss",
    "svchost",
    "userinit",
    "wininit",
    "winlogon",
];

struct ProcessEntry {
    parent: u32,
    name: String,
}

/// `None` once the process has ended.
pub fn program_name(pid: u32) -> Option<String> {
    let Some(process) = open(pid) else { return processes().remove(&pid).map(|entry| entry.name) };
    // SAFETY: the handle is open.
    let is_running = unsafe { WaitForSingleObject(process.as_raw_handle(), 0) } == WAIT_TIMEOUT;
    is_running.then(|| name(pid).unwrap_or_default())
}

fn take_snapshot(contents: CREATE_TOOLHELP_SNAPSHOT_FLAGS, pid: u32) -> Option<OwnedHandle> {
    // SAFETY: the call takes no memory.
    let snapshot = unsafe { CreateToolhelp32Snapshot(contents, pid) };
    if snapshot == INVALID_HANDLE_VALUE {
        return None;
    }
    // SAFETY: the handle is ours.
    unsafe { own(snapshot) }.ok()
}

/// Where a library that the process has loaded is.
pub fn module_path(pid: u32, name: &str) -> Option<PathBuf> {
    let mut entry = MODULEENTRY32W { dwSize: size_of::<MODULEENTRY32W>() as u32, ..Default::default() };
    let snapshot = take_snapshot(TH32CS_SNAPMODULE, pid)?;
    // SAFETY: the handle is open, and the entry states its size.
    unsafe {
        let mut has_entry = Module32FirstW(snapshot.as_raw_handle(), &mut entry) != 0;
        while has_entry && !text(&entry.szModule).eq_ignore_ascii_case(name) {
            has_entry = Module32NextW(snapshot.as_raw_handle(), &mut entry) != 0;
        }
        has_entry.then(|| text(&entry.szExePath).into())
    }
}

/// Each process's parent and name, also of those that may not be opened.
fn processes() -> HashMap<u32, ProcessEntry> {
    let mut found = HashMap::new();
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    let Some(snapshot) = take_snapshot(TH32CS_SNAPPROCESS, 0) else { return found };
    // SAFETY: the handle is open, and the entry states its size.
    unsafe {
        let mut has_entry = Process32FirstW(snapshot.as_raw_handle(), &mut entry);
        while has_entry != 0 {
            let process = ProcessEntry { parent: entry.th32ParentProcessID, name: text(&entry.szExeFile) };
            found.insert(entry.th32ProcessID, process);
            has_entry = Process32NextW(snapshot.as_raw_handle(), &mut entry);
        }
    }
    found
}

pub fn descends_from(pid: u32, ancestor: u32) -> bool {
    let all = processes();
    let ancestors = std::iter::successors(Some(pid), |child| Some(all.get(child)?.parent));
    ancestors.take(MAX_ANCESTORS).any(|pid| pid == ancestor)
}

/// Services and other users' programs count too, since none of them is ours to end.
pub fn holds_the_session(pid: u32) -> bool {
    let session = |pid| {
        let mut session = 0;
        // SAFETY: the place is ours.
        (unsafe { ProcessIdToSessionId(pid, &mut session) } != 0).then_some(session)
    };
    session(pid) != session(std::process::id())
}

pub fn terminate(pid: u32) -> io::Result<()> {
    // SAFETY: the call takes no memory, and its handle is ours.
    let process = unsafe { own(OpenProcess(PROCESS_TERMINATE, 0, pid)) }?;
    let exit_code = 1;
    // SAFETY: the handle is open.
    check(unsafe { TerminateProcess(process.as_raw_handle(), exit_code) })
}

/// `None` if the process's token may not be read.
pub fn integrity(pid: u32) -> Option<u32> {
    let process = open(pid)?;
    let mut token = null_mut();
    let mut label = [0_u64; 16];
    let mut length = 0;
    // SAFETY: the length is the buffer's, which is aligned for the label and holds the SID that the label points to.
    // An integrity SID has one subauthority.
    unsafe {
        check(OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &mut token)).ok()?;
        let token = own(token).ok()?;
        let size = size_of_val(&label) as u32;
        check(GetTokenInformation(
            token.as_raw_handle(),
            TokenIntegrityLevel,
            label.as_mut_ptr().cast(),
            size,
            &mut length,
        ))
        .ok()?;
        let sid = (*label.as_ptr().cast::<TOKEN_MANDATORY_LABEL>()).Label.Sid;
        Some(*GetSidSubAuthority(sid, 0))
    }
}
