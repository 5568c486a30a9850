//! The file of remembered certificates. Its format is in docs/connecting.md.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::address::{Address, RDP_PORT};
use super::text_file::{self, lines};
use super::trust::Fingerprint;
use crate::{Error, Readers, Result, write_whole};

const HEADER: &str = "# Certificates that rdp-automation remembers. Delete a line to accept a new one.\nversion 1\n";
const MAX_FILE_BYTES: usize = 64 << 20;

/// A certificate's expiry is a comment on a line of its own, so that releases which do not know it can share the file.
const EXPIRES: &str = "# expires ";

/// A certificate, as far as it is remembered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Known {
    pub fingerprint: Fingerprint,
    pub expires: Option<Timestamp>,
}

pub(crate) struct KnownHosts {
    path: PathBuf,
}

impl KnownHosts {
    pub fn at(path: Option<&Path>) -> Result<Self> {
        let path = path.map(Path::to_owned).or_else(default_path).ok_or_else(|| {
            Error::invalid("there is no home folder to remember certificates in").with_hint("Set RDP_KNOWN_HOSTS")
        })?;
        // Replacing the file must not turn a link to it into a copy.
        Ok(Self { path: fs::canonicalize(&path).unwrap_or(path) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every certificate listed for the host. A farm behind one name has several.
    pub fn lookup(&self, address: &Address) -> Result<Vec<Known>> {
        self.listed(&self.read()?, address)
    }

    /// Lists the certificate unless another process listed the host first, and returns what is listed now.
    pub fn remember_first(&self, address: &Address, new: Known) -> Result<Vec<Known>> {
        self.rewrite(address, |listed| if listed.is_empty() { vec![new] } else { listed.to_vec() })
    }

    /// Lists the certificate in place of all the host's others.
    pub fn replace(&self, address: &Address, new: Known) -> Result<Vec<Known>> {
        self.rewrite(address, |_| vec![new])
    }

    /// Lists the certificate in place of the host's only one. A farm keeps its certificates that have not expired.
    pub fn renew(&self, address: &Address, new: Known) -> Result<Vec<Known>> {
        self.rewrite(address, |listed| {
            if listed.iter().any(|old| old.fingerprint == new.fingerprint) {
                return listed.to_vec();
            }
            let is_farm = listed.len() > 1;
            let stays = |old: &Known| is_farm && old.expires.is_none_or(|expires| expires > Timestamp::now());
            listed.iter().copied().filter(stays).chain([new]).collect()
        })
    }

    /// Adds the expiry to a certificate that was listed without one.
    pub fn note_expiry(&self, address: &Address, dated: Known) -> Result<Vec<Known>> {
        let completed = |old: &Known| if old.fingerprint == dated.fingerprint { dated } else { *old };
        self.rewrite(address, |listed| listed.iter().map(completed).collect())
    }

    /// Lists what `choose` makes of the host's certificates. Other lines stay as they were written.
    fn rewrite(&self, address: &Address, choose: impl FnOnce(&[Known]) -> Vec<Known>) -> Result<Vec<Known>> {
        let unwritable = |cause: std::io::Error| {
            Error::file("remember the certificate in", &self.path, cause)
                .with_hint("Set RDP_KNOWN_HOSTS to a writable file, or pin the fingerprint")
        };
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder).map_err(unwritable)?;
        let lock = File::create(self.path.with_added_extension("lock")).map_err(unwritable)?;
        lock.lock().map_err(unwritable)?;

        let text = self.read()?;
        let listed = self.listed(&text, address)?;
        let chosen = choose(&listed);
        if chosen == listed {
            return Ok(listed);
        }
        let updated = updated_text(&text, address, &listed, &chosen);
        let readers = if text.is_empty() { Readers::Owner } else { Readers::Usual };
        write_whole(&self.path, updated.as_bytes(), readers).map_err(unwritable)?;
        Ok(chosen)
    }

    fn read(&self) -> Result<String> {
        match File::open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            opened => text_file::read(opened, &self.path, "the size of the known hosts file", MAX_FILE_BYTES),
        }
    }

    fn listed(&self, text: &str, address: &Address) -> Result<Vec<Known>> {
        let mut listed = Vec::new();
        for (index, line) in lines(text).enumerate() {
            // Skipping a damaged line would make its host a stranger, and accept any certificate from it.
            let entry = parse_line(line).map_err(|why| {
                Error::file("read", &self.path, format!("line {}: {why}", index + 1))
                    .with_hint("Correct or delete that line")
            })?;
            if let Some((host, fingerprint)) = entry
                && host == *address
            {
                listed.push(fingerprint);
            }
        }
        let expiries = lines(text).filter_map(parse_expiry).collect::<HashMap<_, _>>();
        Ok(listed
            .into_iter()
            .map(|fingerprint| Known { fingerprint, expires: expiries.get(&fingerprint).copied() })
            .collect())
    }
}

fn default_path() -> Option<PathBuf> {
    match std::env::var_os("RDP_KNOWN_HOSTS") {
        Some(path) if !path.is_empty() => Some(PathBuf::from(path)),
        _ => Some(dirs::config_dir()?.join("rdp-automation").join("known_hosts")),
    }
}

/// The file's text with the host's `chosen` certificates in place of its `listed` ones.
fn updated_text(text: &str, address: &Address, listed: &[Known], chosen: &[Known]) -> String {
    let mut kept = Vec::new();
    let mut in_use = HashSet::new();
    for line in lines(text) {
        if let Ok(Some((host, fingerprint))) = parse_line(line) {
            let is_chosen = chosen.iter().any(|new| new.fingerprint == fingerprint);
            if host == *address && !is_chosen {
                continue;
            }
            in_use.insert(fingerprint);
        }
        kept.push(line);
    }

    let mut updated = if text.trim().is_empty() { HEADER.to_owned() } else { String::new() };
    for line in kept {
        let is_unused_expiry = parse_expiry(line).is_some_and(|(fingerprint, _)| !in_use.contains(&fingerprint));
        if !is_unused_expiry {
            updated.push_str(line);
            updated.push('\n');
        }
    }
    for new in chosen.iter().filter(|new| !listed.contains(new)) {
        if listed.iter().all(|old| old.fingerprint != new.fingerprint) {
            updated.push_str(&format!("{address} {}\n", new.fingerprint));
        }
        if let Some(expires) = new.expires {
            updated.push_str(&format!("{EXPIRES}{expires} {}\n", new.fingerprint));
        }
    }
    updated
}

fn parse_expiry(line: &str) -> Option<(Fingerprint, Timestamp)> {
    let (expires, fingerprint) = line.trim().strip_prefix(EXPIRES)?.split_once(' ')?;
    Some((fingerprint.parse().ok()?, expires.parse().ok()?))
}

fn parse_line(line: &str) -> Result<Option<(Address, Fingerprint)>, String> {
    let content = line.split('#').next().unwrap_or_default();
    match content.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["version", "1"] => Ok(None),
        ["version", version] if version.len() < 8 => Err(format!("format version {version} needs a newer release")),
        [host, fingerprint] => {
            let message_of = |error: Error| error.message().to_owned();
            let address = Address::parse(host, None, RDP_PORT).map_err(message_of)?;
            let fingerprint = fingerprint.parse::<Fingerprint>().map_err(message_of)?;
            Ok(Some((address, fingerprint)))
        }
        _ => Err("expected a host and a fingerprint".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn undated(certificate: &[u8]) -> Known {
        Known { fingerprint: Fingerprint::of(certificate), expires: None }
    }

    fn host(name: &str) -> Address {
        Address::parse(name, None, RDP_PORT).unwrap()
    }

    fn store(content: &[u8]) -> (tempfile::TempDir, KnownHosts) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("known_hosts");
        fs::write(&path, content).unwrap();
        (folder, KnownHosts::at(Some(&path)).unwrap())
    }

    #[test]
    fn version_1_opens_however_an_editor_saved_it() {
        let a = undated(b"a");
        let b = undated(b"b");
        let text = format!(
            "# mine\r\nversion 1\r\n\r\n  Alpha:3389\t{} # the ERP\r\n[::1]:1 {}",
            a.fingerprint, b.fingerprint
        );
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        for content in [text.as_bytes(), format!("\u{feff}{text}").as_bytes(), &utf16] {
            let (_folder, store) = store(content);
            store.remember_first(&host("new"), b).unwrap();
            assert_eq!(store.lookup(&host("alpha")).unwrap(), [a]);
            assert_eq!(store.lookup(&host("[::1]:1")).unwrap(), [b]);
            assert_eq!(store.lookup(&host("new")).unwrap(), [b]);
            assert!(store.read().unwrap().contains("# the ERP"));
        }
    }

    #[test]
    fn an_expiry_is_added_and_the_line_stays_as_it_was_written() {
        let line = format!("Alpha {} # the ERP", undated(b"a").fingerprint);
        let (_folder, store) = store(line.as_bytes());
        let dated = Known { expires: "2031-02-03T04:05:06Z".parse().ok(), ..undated(b"a") };
        store.note_expiry(&host("alpha"), dated).unwrap();
        assert_eq!(store.read().unwrap(), format!("{line}\n# expires 2031-02-03T04:05:06Z {}\n", dated.fingerprint));
        assert_eq!(store.lookup(&host("alpha")).unwrap(), [dated]);
    }

    #[test]
    fn a_renewal_replaces_a_lone_certificate_and_of_a_farms_only_the_expired() {
        let [a, b, c] = [b"a", b"b", b"c"].map(|certificate| undated(certificate));
        let farm = format!("farm {}\nfarm {1}\n# expires 2001-01-01T00:00:00Z {1}\n", a.fingerprint, b.fingerprint);
        let (_folder, store) = store(format!("{farm}lone {}", a.fingerprint).as_bytes());
        for (name, expected) in [("lone", &[c][..]), ("farm", &[a, c])] {
            store.renew(&host(name), c).unwrap();
            assert_eq!(store.lookup(&host(name)).unwrap(), expected);
        }
        assert!(!store.read().unwrap().contains(EXPIRES));
    }

    #[test]
    fn damage_and_newer_versions_are_errors_that_leave_the_file_alone() {
        for (content, cause) in [("version 1\nalpha sha256:12", "line 2"), ("version 2\n", "newer release")] {
            let (_folder, store) = store(content.as_bytes());
            let error = store.remember_first(&host("alpha"), undated(b"a")).unwrap_err();
            assert!(error.message().contains(cause), "{error}");
            assert_eq!(store.read().unwrap(), content);
        }
    }

    #[test]
    fn racing_first_uses_agree_on_one_certificate_and_lose_no_host() {
        let (_folder, store) = store(b"");
        std::thread::scope(|scope| {
            for n in 0..16u8 {
                let store = &store;
                scope.spawn(move || {
                    store.remember_first(&host("shared"), undated(&[n])).unwrap();
                    store.remember_first(&host(&format!("own{n}")), undated(&[n])).unwrap();
                });
            }
        });
        assert_eq!(store.lookup(&host("shared")).unwrap().len(), 1);
        assert!((0..16u8).all(|n| store.lookup(&host(&format!("own{n}"))).unwrap() == [undated(&[n])]));
    }
}
