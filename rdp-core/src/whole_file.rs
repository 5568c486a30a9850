//! Writing a file so that its destination is replaced only by a whole one.

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::Path;

/// Who may read a new file. On Windows it inherits its folder's rights either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    /// Only this account.
    Owner,
    /// Whoever could read the file that it replaces, or else whoever the umask allows.
    Usual,
}

/// Writes beside the destination, and then renames. After a failure the destination is as it was, and nothing is left.
///
/// A link is followed. What is not a regular file, such as a pipe or `/dev/stdout`, is written to as it is.
pub fn write_whole(path: &Path, content: &[u8], readers: Readers) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return File::create(path)?.write_all(content);
    }
    let permissions = existing.map(|existing| existing.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".rdp-").suffix(".part");
    #[cfg(unix)]
    if readers == Readers::Usual {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut part = builder.tempfile_in(path.parent().unwrap_or(&path))?;
    if readers == Readers::Usual
        && let Some(permissions) = permissions
    {
        part.as_file().set_permissions(permissions)?;
    }
    part.as_file_mut().write_all(content)?;
    part.persist(&path).map(drop).map_err(|failure| failure.error)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt as _, symlink};

    use super::*;

    #[test]
    fn a_replaced_file_keeps_its_links_and_rights_and_nothing_is_left_beside_it() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        write_whole(&file, b"old", Readers::Owner).unwrap();
        symlink(&file, &link).unwrap();
        write_whole(&link, b"new", Readers::Usual).unwrap();
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
        assert!(link.is_symlink() && folder.path().read_dir().unwrap().count() == 2);
    }
}
