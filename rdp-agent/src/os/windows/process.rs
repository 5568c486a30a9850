//! Starting a process inside a job object, which holds all that it starts, and killing that tree.

use std::io;
use std::os::windows::io::{AsRawHandle as _, OwnedHandle};
use std::os::windows::process::CommandExt as _;
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::time::Instant;

use rdp_agent_protocol::Process;
use windows_sys::Win32::Foundation::{FILETIME, HANDLE, NTSTATUS, WAIT_OBJECT_0};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, GetSystemTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION,
    PROCESS_SYNCHRONIZE, QueryFullProcessImageNameW, WaitForSingleObject,
};

use super::{check, console, own, text};
use crate::os::{CpuTimes, KILL_INTERVAL, KILL_PATIENCE};

const MAX_LISTED: usize = 4096;

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library keeps the handle of a child's first thread to itself, so `ResumeThread` is out of reach.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

pub struct Tree(OwnedHandle);

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for its list.
#[repr(C)]
struct ProcessIds {
    assigned: u32,
    listed: u32,
    ids: [usize; MAX_LISTED],
}

pub fn spawn(command: &mut Command, needs_own_console: bool) -> io::Result<(Child, Tree)> {
    // SAFETY: the call takes no memory, and its handle is ours.
    let job = unsafe { own(CreateJobObjectW(null(), null())) }?;
    // Installers and browsers ask for children outside the job, and fail to start them where that is forbidden.
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    // SAFETY: the handle is open, and the length is that of the limits.
    check(unsafe {
        let length = size_of_val(&limits) as u32;
        SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            length,
        )
    })?;
    let own_console = if needs_own_console || !console::prepare() { CREATE_NO_WINDOW } else { 0 };
    // Suspended, it cannot start anything before it is in the job.
    let mut child = command.creation_flags(CREATE_SUSPENDED | own_console).spawn()?;
    if let Err(cause) = resume_in_job(&child, &job) {
        let _ = child.kill();
        return Err(cause);
    }
    Ok((child, Tree(job)))
}

fn resume_in_job(child: &Child, job: &OwnedHandle) -> io::Result<()> {
    // SAFETY: both handles are open.
    check(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) })?;
    // SAFETY: the handle is open.
    let status = unsafe { NtResumeProcess(child.as_raw_handle()) };
    if status < 0 {
        return Err(io::Error::other(format!("it could not be resumed ({status:#x})")));
    }
    Ok(())
}

impl Tree {
    pub fn members(&self) -> Vec<Process> {
        let mut list = ProcessIds { assigned: 0, listed: 0, ids: [0; MAX_LISTED] };
        // SAFETY: the length is the list's. If that is too short, the call fails and still fills it.
        unsafe {
            let job = self.0.as_raw_handle();
            let length = size_of_val(&list) as u32;
            QueryInformationJobObject(job, JobObjectBasicProcessIdList, (&raw mut list).cast(), length, null_mut());
        }
        list.ids
            .iter()
            .take(list.listed as usize)
            .map(|pid| Process::new(*pid as u32, name(*pid as u32).unwrap_or_default()))
            .collect()
    }

    /// Returns the processes that are still there afterwards.
    pub fn kill(&self) -> Vec<Process> {
        // A process leaves the job's list a moment before it has let go of its files.
        let mut dying =
            self.members().into_iter().filter_map(|process| Some((open(process.pid)?, process))).collect::<Vec<_>>();
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
        let started = Instant::now();
        loop {
            // SAFETY: the handles are open.
            dying.retain(|(handle, _)| unsafe { WaitForSingleObject(handle.as_raw_handle(), 0) } != WAIT_OBJECT_0);
            let mut survivors = self.members();
            survivors.retain(|member| dying.iter().all(|(_, process)| process.pid != member.pid));
            survivors.extend(dying.iter().map(|(_, process)| process.clone()));
            if survivors.is_empty() || started.elapsed() > KILL_PATIENCE {
                return survivors;
            }
            std::thread::sleep(KILL_INTERVAL);
        }
    }
}

pub(super) fn open(pid: u32) -> Option<OwnedHandle> {
    // SAFETY: the call takes no memory, and its handle is ours.
    unsafe { own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE, 0, pid)) }.ok()
}

pub(super) fn name(pid: u32) -> Option<String> {
    let process = open(pid)?;
    let mut path = [0_u16; 1024];
    let mut length = path.len() as u32;
    // SAFETY: the length is the buffer's.
    check(unsafe { QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &mut length) }).ok()?;
    text(&path).rsplit('\\').next().map(str::to_owned)
}

/// Windows has no signals.
pub fn exit_code(status: ExitStatus) -> (Option<i32>, Option<i32>) {
    (status.code(), None)
}

pub fn cpu_times() -> Option<CpuTimes> {
    let [mut idle, mut kernel, mut user] = [FILETIME::default(); 3];
    // SAFETY: the three places are ours.
    check(unsafe { GetSystemTimes(&mut idle, &mut kernel, &mut user) }).ok()?;
    let ticks = |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    // Kernel time includes idle time.
    Some(CpuTimes { idle: ticks(idle), total: ticks(kernel) + ticks(user) })
}

/// With `/s`, cmd strips the outer quotes and takes the rest as it is.
pub fn cmd(line: &str) -> io::Result<Command> {
    let mut command = Command::new("cmd.exe");
    command.raw_arg(format!("/d /v:off /s /c \"{line}\""));
    Ok(command)
}
