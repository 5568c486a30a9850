//! Windows, in a Remote Desktop session.

mod channel;
mod console;
mod desktop;
mod keyboard;
mod process;
mod programs;
mod ui;

use std::os::windows::io::{FromRawHandle as _, OwnedHandle};
use std::os::windows::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use rdp_agent_protocol::{Platform, Shell};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;
use windows_sys::core::BOOL;

pub use self::channel::Channel;
pub use self::console::borrow_console;
pub use self::desktop::desktop;
pub use self::keyboard::{enter_text, keyboard};
pub use self::process::{Tree, cmd, cpu_times, exit_code, spawn};
pub use self::programs::{CRITICAL_PROGRAMS, descends_from, holds_the_session, program_name, terminate};
pub use self::ui::{Handle, UiBackend};

pub const PLATFORM: Platform = Platform::Windows;
pub const DEFAULT_SHELL: Shell = Shell::PowerShell;
/// Virus scanners and the search indexer hold a file that has just been written, which stops it being replaced.
const SCANNER_PATIENCE: Duration = Duration::from_secs(2);

/// A profile's folders are private already.
pub fn private_folder(home: &Path) -> io::Result<PathBuf> {
    let app_data = env::var_os("LOCALAPPDATA").map_or_else(|| home.join(r"AppData\Local"), PathBuf::from);
    let folder = app_data.join("rdp-agent");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Renames an open file so that the new name lasts through a power cut: flushing a file also writes NTFS's log up to
/// the file's last change.
pub fn rename_durably(file: &fs::File, from: &Path, to: &Path) -> io::Result<()> {
    let started = Instant::now();
    while let Err(cause) = fs::rename(from, to) {
        if started.elapsed() > SCANNER_PATIENCE {
            return Err(cause);
        }
        std::thread::sleep(SCANNER_PATIENCE / 100);
    }
    file.sync_all()
}

/// Has cmd delete the program, and then its folder, as soon as Windows lets go of it. `ping` is cmd's way to pause.
pub fn remove_after_exit(program: &Path) -> io::Result<()> {
    let (Some(name), Some(folder)) = (program.file_name(), program.parent()) else {
        return Err(io::ErrorKind::NotFound.into());
    };
    // Named from the folder above, because the user's name in the whole path may hold a percent sign.
    let above = folder.join("..");
    let folder = folder.file_name().unwrap_or_default().display();
    let file = format!(r#""{folder}\{}""#, name.display());
    let line = format!(
        r#"for /l %n in (1,1,30) do (ping -n 2 127.0.0.1 & del {file} & if not exist {file} (rd "{folder}" & exit))"#
    );
    cmd(&line)?.current_dir(above).creation_flags(CREATE_NO_WINDOW).spawn().map(drop)
}

fn check(outcome: BOOL) -> io::Result<()> {
    if outcome == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
/// The handle is null, or open and the caller's to close.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    // SAFETY: as the caller promised.
    if handle.is_null() { Err(io::Error::last_os_error()) } else { Ok(unsafe { OwnedHandle::from_raw_handle(handle) }) }
}

/// The text before the first NUL.
fn text(units: &[u16]) -> String {
    String::from_utf16_lossy(units.split(|unit| *unit == 0).next().unwrap_or_default())
}
