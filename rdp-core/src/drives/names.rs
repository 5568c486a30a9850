//! Paths and search patterns as the remote side writes them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use super::request::Status;
use crate::windows_files::{FORBIDDEN_IN_NAMES, is_plain_name};

const MAX_PATH_BYTES: usize = 64 * 1024;

/// A path relative to the root, which is `.`. For a Windows server, the case of names is ignored.
pub(super) fn resolve(root: &Dir, remote: &str, is_windows: bool) -> Result<PathBuf, Status> {
    let mut path = PathBuf::from(".");
    for name in remote.split(['\\', '/']).filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." {
            return Err(Status::ACCESS_DENIED);
        }
        if !is_visible(name, is_windows) || remote.len() > MAX_PATH_BYTES {
            return Err(Status::NAME_INVALID);
        }
        // Where the file system ignores case too, only its listing tells how a name is really spelled.
        let needs_search =
            is_windows && (!cfg!(target_os = "linux") || root.symlink_metadata(path.join(name)).is_err());
        let on_disk = if needs_search { find_ignoring_case(root, &path, name) } else { None };
        path.push(on_disk.unwrap_or_else(|| name.into()));
    }
    Ok(path)
}

/// The folder's entry that has this name in any case. An exact match is preferred.
fn find_ignoring_case(root: &Dir, folder: &Path, name: &str) -> Option<OsString> {
    let entries = root.read_dir(folder).ok()?;
    let lowercase = name.to_lowercase();
    let names = entries.flatten().map(|entry| entry.file_name());
    let matching = names.filter(|other| other.to_string_lossy().to_lowercase() == lowercase);
    matching.max_by_key(|other| other == name)
}

/// Whether the remote side can use this name. A colon would name a stream of a file.
pub(super) fn is_visible(name: &str, is_windows: bool) -> bool {
    is_plain_name(name) && !(is_windows && name.contains(FORBIDDEN_IN_NAMES))
}

/// The wildcards of [MS-FSA] 2.1.4.4, ignoring case.
pub(super) fn matches_pattern(pattern: &str, name: &str) -> bool {
    let name = name.to_lowercase().chars().collect::<Vec<_>>();
    let last_dot = name.iter().rposition(|c| *c == '.');
    // Which lengths of the name the pattern so far can match.
    let mut reached = vec![false; name.len() + 1];
    reached[0] = true;
    let pattern = if pattern == "*.*" { "*" } else { pattern };
    for wildcard in pattern.to_lowercase().chars() {
        let before = std::mem::replace(&mut reached, vec![false; name.len() + 1]);
        for at in 0..=name.len() {
            let next = name.get(at);
            let previous = at.checked_sub(1);
            let consumes = |accepts: &dyn Fn(char) -> bool| previous.is_some_and(|p| before[p] && accepts(name[p]));
            reached[at] = match wildcard {
                '*' => before[at] || previous.is_some_and(|p| reached[p]),
                // DOS_STAR is like `*`, but does not pass the last dot.
                '<' => before[at] || previous.is_some_and(|p| reached[p] && Some(p) != last_dot),
                '?' => consumes(&|_| true),
                // DOS_QM is like `?`, but matches nothing at a dot or at the end.
                '>' => consumes(&|c| c != '.') || (before[at] && next.is_none_or(|c| *c == '.')),
                // DOS_DOT matches a dot, or nothing at the end.
                '"' => consumes(&|c| c == '.') || (before[at] && next.is_none()),
                literal => consumes(&|c| c == literal),
            };
        }
    }
    reached[name.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards() {
        for (pattern, name) in [
            ("*", "a"),
            ("*.*", "a"),
            ("*.TXT", "a.b.txt"),
            ("<.txt", "a.b.txt"),
            ("a?c", "abc"),
            ("a>>\">>>", "ab.c"),
            ("a\"*", "a"),
        ] {
            assert!(matches_pattern(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in
            [("*.txt", "a.txt2"), ("a?", "a"), ("<", "a.b"), ("a>", "abc"), (&"*a".repeat(100), &"a".repeat(99))]
        {
            assert!(!matches_pattern(pattern, name), "{pattern} {name}");
        }
    }
}
