//! Paths and search patterns as the remote side writes them.

use std::path::PathBuf;

use cap_std::fs::Dir;

use super::request::Status;
use crate::windows_files::{FORBIDDEN_IN_NAMES, is_plain_name};

const MAX_PATH_BYTES: usize = 64 * 1024;

/// A path relative to the root, which is `.`. Windows takes names that differ in case for the same.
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
        let entries = needs_search.then(|| root.read_dir(&path).ok()).flatten().into_iter().flatten().flatten();
        let folded = name.to_lowercase();
        let twins =
            entries.map(|entry| entry.file_name()).filter(|other| other.to_string_lossy().to_lowercase() == folded);
        let twin = twins.max_by_key(|other| other == name);
        path.push(twin.unwrap_or_else(|| name.into()));
    }
    Ok(path)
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
    for wildcard in if pattern == "*.*" { "*" } else { pattern }.to_lowercase().chars() {
        let before = std::mem::replace(&mut reached, vec![false; name.len() + 1]);
        for at in 0..=name.len() {
            let next = name.get(at);
            let previous = at.checked_sub(1);
            let consumes = |accepts: &dyn Fn(char) -> bool| previous.is_some_and(|p| before[p] && accepts(name[p]));
            reached[at] = match wildcard {
                '*' => before[at] || previous.is_some_and(|p| reached[p]),
                '<' => before[at] || previous.is_some_and(|p| reached[p] && Some(p) != last_dot),
                '?' => consumes(&|_| true),
                '>' => consumes(&|c| c != '.') || (before[at] && next.is_none_or(|c| *c == '.')),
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
