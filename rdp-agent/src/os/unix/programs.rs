//! Other programs of the session.

use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process};

use super::process::stat;

const MAX_ANCESTORS: usize = 64;
/// The kernel keeps only so many bytes of a process's name.
const MAX_NAME_BYTES: usize = 15;
const INIT_PID: u32 = 1;

/// Without one of these, the session ends or can no longer be driven.
pub const CRITICAL_PROGRAMS: &[&str] = &[
    "Xorg",
    "Xvnc",
    "Xwayland",
    "at-spi-bus-launcher",
    "at-spi2-registryd",
    "cinnamon",
    "cinnamon-session",
    "dbus-broker",
    "dbus-daemon",
    "gnome-session-binary",
    "gnome-shell",
    "i3",
    "icewm",
    "ksmserver",
    "kwin_x11",
    "lxqt-session",
    "lxsession",
    "marco",
    "mate-session",
    "metacity",
    "mutter",
    "openbox",
    "plasmashell",
    "systemd",
    "xfce4-session",
    "xfwm4",
    "xrdp",
    "xrdp-chansrv",
    "xrdp-sesexec",
    "xrdp-sesman",
];

/// `None` once the process has ended.
pub fn program_name(pid: u32) -> Option<String> {
    let short = stat(pid).filter(|stat| !stat.is_zombie)?.process.name;
    let executable = fs::read_link(format!("/proc/{pid}/exe")).ok();
    let file_name = executable.and_then(|path| Some(path.file_name()?.to_str()?.to_owned()));
    let may_be_cut = short.len() == MAX_NAME_BYTES;
    match file_name {
        Some(whole) if may_be_cut && whole.starts_with(&short) => Some(whole),
        _ => Some(short),
    }
}

pub fn descends_from(pid: u32, ancestor: u32) -> bool {
    let ancestors = std::iter::successors(stat(pid), |child| stat(child.parent));
    ancestors.take(MAX_ANCESTORS).any(|stat| stat.process.pid == ancestor || stat.session == ancestor)
}

/// xrdp ends the session when the program that it started ends, whatever that is called.
pub fn holds_the_session(pid: u32) -> bool {
    if pid == INIT_PID {
        return true;
    }
    let parent_name = stat(pid).and_then(|stat| program_name(stat.parent));
    parent_name.is_some_and(|name| name.starts_with("xrdp-ses"))
}

pub fn terminate(pid: u32) -> io::Result<()> {
    let pid = Pid::from_raw(pid as i32).ok_or(io::ErrorKind::NotFound)?;
    Ok(kill_process(pid, Signal::KILL)?)
}
