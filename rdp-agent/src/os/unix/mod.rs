//! Linux, in a desktop of xrdp's.

mod channel;
mod desktop;
mod keyboard;
mod process;
mod programs;
mod ui;

use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rdp_agent_protocol::{Platform, Shell};

pub use self::channel::Channel;
pub use self::desktop::desktop;
pub use self::keyboard::{enter_text, keyboard};
pub use self::process::{Tree, cmd, cpu_times, exit_code, spawn};
pub use self::programs::{CRITICAL_PROGRAMS, descends_from, holds_the_session, program_name, terminate};
pub use self::ui::{Handle, UiBackend};

pub const PLATFORM: Platform = Platform::Linux;
pub const DEFAULT_SHELL: Shell = Shell::Sh;

/// It does not follow `XDG_STATE_HOME`, because the journal must be the same however the agent was started.
pub fn private_folder(home: &Path) -> io::Result<PathBuf> {
    let folder = home.join(".local/state/rdp-agent");
    fs::create_dir_all(&folder)?;
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o700)).map(|()| folder)
}

/// Renames an open file so that the new name lasts through a power cut.
pub fn rename_durably(_file: &fs::File, from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)?;
    fs::File::open(to.with_file_name(""))?.sync_all()
}

/// A running program can be removed here, so if that failed, exiting will not help.
pub fn remove_after_exit(_program: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Standard output needs no preparing here.
pub fn borrow_console() {}
