//! Finding the agent's program on this machine, and the command that starts it on the other.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rdp_core::run_blocking;
use sha2::{Digest as _, Sha256};
use tempfile::TempDir;

use crate::agent::{Platform, StartAgent};
use crate::{Drive, Error, ErrorCode, Result};

const MAX_PROGRAM_BYTES: usize = 64 << 20;
/// What Windows' Run dialog takes.
const MAX_WINDOWS_COMMAND_CHARACTERS: usize = 259;

/// What a launch needs.
pub(super) struct Payload {
    /// A folder that holds only a copy of the program, and the drive name under which it is shared.
    folder: Option<(TempDir, String)>,
    /// It begins with a double quote, which is no window's shortcut.
    pub command: String,
}

/// A path goes between quotes in the command, where it has to stay a path.
pub(super) fn check_path(path: &str) -> Result<()> {
    let is_special = |character: char| "\"'`$%".contains(character) || character.is_control();
    if path.trim().is_empty() || path.contains(is_special) {
        return Err(Error::invalid(format!(
            "the path {path:?} is empty, or holds a quote, $, % or a control character"
        )));
    }
    Ok(())
}

impl Payload {
    pub async fn pack(platform: Platform, options: &StartAgent) -> Result<Self> {
        let options = options.clone();
        let payload = run_blocking(move || {
            let linger = format!("--linger {}", options.linger.duration().as_secs());
            if let Some(path) = &options.installed_path {
                return Ok(Self { folder: None, command: format!("\"{path}\" {linger}") });
            }
            let program = read(platform, options.directory)?;
            // Under its digest, a new release does not have to replace a file that is running.
            let short_digest = hex::encode(&Sha256::digest(&program)[..4]);
            let name = format!("rdp-agent-{short_digest}{}", extension(platform));
            let copy_error = |cause| Error::file("copy the agent into", &env::temp_dir(), cause);
            let folder = TempDir::new().map_err(copy_error)?;
            fs::write(folder.path().join(&name), program).map_err(copy_error)?;
            let drive = drive_name();
            let command = copy_and_start(platform, options.drives_path.as_deref(), &drive, &name, &linger);
            Ok(Self { folder: Some((folder, drive)), command })
        });
        let payload = payload.await?;
        if platform == Platform::Windows {
            let length = payload.command.chars().count();
            Error::check_limit("the length of the launch command", length, MAX_WINDOWS_COMMAND_CHARACTERS)?;
        }
        Ok(payload)
    }

    pub fn drive(&self) -> Option<Drive> {
        self.folder.as_ref().map(|(folder, name)| Drive::new(folder.path(), name).read_only())
    }
}

/// xrdp shows seven characters of a name, and for some seconds takes a new drive for a removed one of the same name.
fn drive_name() -> String {
    format!("rdpa{:03}", rdp_core::unix_now() as u64 % 1000)
}

/// It copies first, because Windows asks before it runs a program from a drive, and the drive does not stay.
fn copy_and_start(platform: Platform, drives: Option<&str>, drive: &str, name: &str, arguments: &str) -> String {
    if platform == Platform::Windows {
        let home = r#""%LOCALAPPDATA%\rdp-agent""#;
        let drives = drives.unwrap_or(r"\\tsclient").trim_end_matches('\\');
        // The copy fails while this very program is running, as when it is stuck, and then it is there already.
        format!(
            r#""cmd" /d /c md {home} & cd /d {home} && copy /y "{drives}\{drive}\{name}" . & start .\{name} {arguments}"#
        )
    } else {
        let home = ".local/state/rdp-agent";
        let drives = drives.unwrap_or("thinclient_drives").trim_start_matches("~/");
        format!(r#""sh" -c 'cd && install -Dt {home} "{drives}/{drive}/{name}" && exec {home}/{name} {arguments}'"#)
    }
}

/// Names the folder in which a package has its agents. Only the first call counts.
#[doc(hidden)]
pub fn set_packed_folder(folder: PathBuf) {
    let _ = PACKED.set(folder);
}

static PACKED: std::sync::OnceLock<PathBuf> = std::sync::OnceLock::new();

fn extension(platform: Platform) -> &'static str {
    if platform == Platform::Windows { ".exe" } else { "" }
}

/// The folders in which to look for the agent. If the caller has named one, it is the only one.
fn search_folders(directory: Option<PathBuf>) -> Vec<PathBuf> {
    if let Some(directory) = directory {
        return vec![directory];
    }
    if let Some(directory) = env::var_os("RDP_AGENT_DIR")
        && !directory.is_empty()
    {
        return vec![PathBuf::from(directory)];
    }
    let beside_this_program = env::current_exe().ok().and_then(|program| program.parent().map(Path::to_owned));
    let users_own = dirs::data_local_dir().map(|data| data.join("rdp-automation").join("agents"));
    [PACKED.get().cloned(), beside_this_program, users_own].into_iter().flatten().collect()
}

fn read(platform: Platform, directory: Option<PathBuf>) -> Result<Vec<u8>> {
    let folders = search_folders(directory);
    let name = format!("rdp-agent{}", extension(platform));
    let magic = if platform == Platform::Windows { &b"MZ"[..] } else { b"\x7fELF" };
    for path in folders.iter().map(|folder| folder.join(&name)) {
        let Ok(metadata) = path.metadata() else { continue };
        Error::check_limit("the size of the agent in bytes", metadata.len() as usize, MAX_PROGRAM_BYTES)?;
        let program = fs::read(&path).map_err(|cause| Error::file("read", &path, cause))?;
        // A build on macOS leaves a program of the same name.
        if program.starts_with(magic) {
            return Ok(program);
        }
    }
    let places = folders.iter().map(|folder| folder.display().to_string()).collect::<Vec<_>>();
    let message = format!("there is no {platform:?} program {name} in {}", places.join(" or "));
    Err(Error::new(ErrorCode::AgentMissing, message)
        .with_detail("searched", places)
        .with_hint("Run `cargo xtask agent` in the library's repository, or set RDP_AGENT_DIR to a folder that has it"))
}
