//! Starting a process so that all it starts can be found again, and killing that tree.

use std::collections::HashSet;
use std::os::unix::process::{CommandExt as _, ExitStatusExt as _};
use std::process::{Child, Command, ExitStatus};
use std::time::Instant;
use std::{fs, io};

use rdp_agent_protocol::Process;
use rustix::process::{Pid, Signal, kill_process};

use crate::os::{CpuTimes, KILL_INTERVAL, KILL_PATIENCE};

pub struct Tree {
    root: u32,
}

/// A line of `/proc/PID/stat`.
pub(super) struct Stat {
    pub process: Process,
    pub is_zombie: bool,
    pub parent: u32,
    pub session: u32,
}

pub fn spawn(command: &mut Command, _needs_own_console: bool) -> io::Result<(Child, Tree)> {
    let prepare = || {
        rustix::process::setsid()?;
        // Orphans then come to this process instead of to init, so not even a daemon leaves the tree.
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        Ok(())
    };
    // SAFETY: between fork and exec the closure only makes system calls, which neither lock nor allocate.
    let child = unsafe { command.pre_exec(prepare) }.spawn()?;
    let tree = Tree { root: child.id() };
    Ok((child, tree))
}

impl Tree {
    pub fn members(&self) -> Vec<Process> {
        self.all().into_iter().filter(|stat| !stat.is_zombie).map(|stat| stat.process).collect()
    }

    /// Returns the processes that are still there afterwards.
    pub fn kill(&self) -> Vec<Process> {
        let started = Instant::now();
        // The root dies last, since it holds the tree together; stopped, it starts nothing more.
        signal(self.root, Signal::STOP);
        let mut survivors = loop {
            let others = self.all().into_iter().filter(|stat| stat.process.pid != self.root).collect::<Vec<_>>();
            // Zombies get the signal too, because a zombie may still have threads.
            let mut is_any_dying = false;
            for other in &others {
                let is_signalled = signal(other.process.pid, Signal::KILL);
                is_any_dying |= is_signalled && !other.is_zombie;
            }
            if !is_any_dying || started.elapsed() > KILL_PATIENCE {
                break others.into_iter().map(|stat| stat.process.pid).collect::<Vec<_>>();
            }
            std::thread::sleep(KILL_INTERVAL);
        };
        let started = Instant::now();
        while signal(self.root, Signal::KILL) && living(self.root).is_some() && started.elapsed() < KILL_PATIENCE {
            std::thread::sleep(KILL_INTERVAL);
        }
        survivors.push(self.root);
        survivors.into_iter().filter_map(living).collect()
    }

    fn all(&self) -> Vec<Stat> {
        let pids = fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let mut others = pids.filter_map(stat).collect::<Vec<_>>();
        let mut members = Vec::new();
        let mut parents = HashSet::from([self.root]);
        loop {
            let known = members.len();
            members.extend(others.extract_if(.., |stat| stat.session == self.root || parents.contains(&stat.parent)));
            if members.len() == known {
                return members;
            }
            parents.extend(members[known..].iter().map(|stat| stat.process.pid));
        }
    }
}

fn signal(pid: u32, signal: Signal) -> bool {
    Pid::from_raw(pid as i32).is_some_and(|pid| kill_process(pid, signal).is_ok())
}

fn living(pid: u32) -> Option<Process> {
    stat(pid).filter(|stat| !stat.is_zombie).map(|stat| stat.process)
}

pub(super) fn stat(pid: u32) -> Option<Stat> {
    let line = String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/stat")).ok()?).into_owned();
    let (name, rest) = line.split_once('(')?.1.rsplit_once(") ")?;
    let [state, parent, _group, session, ..] = rest.split(' ').collect::<Vec<_>>()[..] else { return None };
    let process = Process::new(pid, name.to_owned());
    Some(Stat {
        process,
        is_zombie: matches!(state, "Z" | "X"),
        parent: parent.parse().ok()?,
        session: session.parse().ok()?,
    })
}

/// The code as a shell would give it, and the signal that ended the process.
pub fn exit_code(status: ExitStatus) -> (Option<i32>, Option<i32>) {
    let signal = status.signal();
    let code_for_signal = signal.map(|signal| 128 + signal);
    (status.code().or(code_for_signal), signal)
}

pub fn cpu_times() -> Option<CpuTimes> {
    let table = fs::read_to_string("/proc/stat").ok()?;
    // After its label, the first line has the ticks for user, nice, system, idle, iowait, irq, softirq and steal.
    let fields = table.split_whitespace().skip(1).take(8);
    let ticks = fields.map(|field| field.parse().ok()).collect::<Option<Vec<u64>>>()?;
    let [_user, _nice, _system, idle, iowait, ..] = ticks[..] else { return None };
    Some(CpuTimes { idle: idle + iowait, total: ticks.iter().sum() })
}

pub fn cmd(_line: &str) -> io::Result<Command> {
    Err(io::Error::other("only Windows has cmd"))
}
