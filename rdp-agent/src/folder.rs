//! The one folder in which the agent keeps anything.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::os;

/// Another release's program is removed only when it is older than this.
const OLD_RELEASE_SECONDS: u64 = 3600;

pub struct Folder(PathBuf);

impl Folder {
    /// Also makes the home folder the current one, which is what relative paths start from.
    pub fn prepare() -> io::Result<Self> {
        let home = env::home_dir().ok_or_else(|| io::Error::other("the account has no home folder"))?;
        env::set_current_dir(&home)?;
        let folder = Self(os::private_folder(&home)?);
        folder.remove_other_releases();
        Ok(folder)
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("agent.log")
    }

    pub fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }

    pub fn scripts(&self) -> PathBuf {
        self.0.join("scripts")
    }

    /// Removes everything, and returns what stays. Windows lets go of this program only after it has exited.
    pub fn remove(&self) -> Vec<String> {
        let mut remaining = Vec::new();
        for path in self.contents() {
            let removed = if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            match removed {
                Err(_) if is_this_program(&path) && os::remove_after_exit(&path).is_ok() => {}
                Err(cause) => remaining.push(format!("{}: {cause}", path.display())),
                Ok(()) => {}
            }
        }
        let _ = fs::remove_dir(&self.0);
        remaining
    }

    /// Each delivered program is named after its digest, so they would pile up.
    fn remove_other_releases(&self) {
        let is_program =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"rdp-agent-"));
        // A young one may be about to start in another session.
        let age = |path: &PathBuf| path.metadata().ok()?.modified().ok()?.elapsed().ok();
        let is_old = |path: &PathBuf| age(path).is_some_and(|age| age.as_secs() > OLD_RELEASE_SECONDS);
        for path in self.contents().filter(is_program).filter(is_old).filter(|path| !is_this_program(path)) {
            let _ = fs::remove_file(path);
        }
    }

    fn contents(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path())
    }
}

fn is_this_program(path: &Path) -> bool {
    env::current_exe().is_ok_and(|program| program.file_name() == path.file_name())
}
