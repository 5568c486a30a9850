//! The file of remembered certificates. Its format is in docs/connecting.md.

use std::fs::{self, File};
use std::io::{ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use super::address::{Address, RDP_PORT};
use super::text_file::{self, lines};
use super::trust::Fingerprint;
use crate::{Error, Result};

const HEADER: &str = "# Certificates that rdp-automation remembers. Delete a line to accept a new one.\nversion 1\n";
const MAX_FILE_BYTES: usize = 64 << 20;

pub(crate) struct KnownHosts {
    path: PathBuf,
}

impl KnownHosts {
    pub fn at(path: Option<&Path>) -> Result<Self> {
        let from_environment = || std::env::var_os("RDP_KNOWN_HOSTS").filter(|path| !path.is_empty());
        let path = (path.map(Path::to_owned).or_else(|| from_environment().map(PathBuf::from)))
            .or_else(|| Some(dirs::config_dir()?.join("rdp-automation").join("known_hosts")))
            .ok_or_else(|| {
                Error::invalid("there is no home folder to remember certificates in").with_hint("Set RDP_KNOWN_HOSTS")
            })?;
        // Replacing the file must not turn a link to it into a copy.
        Ok(Self { path: fs::canonicalize(&path).unwrap_or(path) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every fingerprint listed for the host. A farm behind one name has several.
    pub fn lookup(&self, address: &Address) -> Result<Vec<Fingerprint>> {
        self.listed(&self.read()?, address)
    }

    /// Lists the fingerprint unless another process listed the host first, and returns what is listed now.
    /// With `replace`, the host's other fingerprints go.
    pub fn remember(&self, address: &Address, fingerprint: Fingerprint, replace: bool) -> Result<Vec<Fingerprint>> {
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
        if !listed.is_empty() && !replace {
            return Ok(listed);
        }
        let mut updated = if text.trim().is_empty() { HEADER.to_owned() } else { String::new() };
        for line in lines(&text).filter(|line| !matches!(parse_line(line), Ok(Some((host, _))) if host == *address)) {
            updated.extend([line, "\n"]);
        }
        updated.push_str(&format!("{address} {fingerprint}\n"));
        let mut aside = tempfile::NamedTempFile::new_in(folder).map_err(unwritable)?;
        aside.write_all(updated.as_bytes()).and_then(|()| aside.as_file().sync_all()).map_err(unwritable)?;
        aside.persist(&self.path).map_err(|error| unwritable(error.error))?;
        Ok(vec![fingerprint])
    }

    fn read(&self) -> Result<String> {
        match File::open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            opened => text_file::read(opened, &self.path, "the size of the known hosts file", MAX_FILE_BYTES),
        }
    }

    fn listed(&self, text: &str, address: &Address) -> Result<Vec<Fingerprint>> {
        let mut listed = Vec::new();
        for (index, line) in lines(text).enumerate() {
            // Skipping a damaged line would make its host a stranger, and accept any certificate from it.
            let entry = parse_line(line).map_err(|why| {
                Error::file("read", &self.path, format!("line {}: {why}", index + 1))
                    .with_hint("Correct or delete that line")
            })?;
            listed.extend(entry.filter(|(host, _)| host == address).map(|(_, fingerprint)| fingerprint));
        }
        Ok(listed)
    }
}

fn parse_line(line: &str) -> Result<Option<(Address, Fingerprint)>, String> {
    let content = line.split('#').next().unwrap_or_default();
    match content.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["version", "1"] => Ok(None),
        ["version", version] if version.len() < 8 => Err(format!("format version {version} needs a newer release")),
        [host, fingerprint] => Address::parse(host, None, RDP_PORT)
            .and_then(|address| Ok(Some((address, fingerprint.parse()?))))
            .map_err(|error| error.message().to_owned()),
        _ => Err("expected a host and a fingerprint".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let (a, b) = (Fingerprint::of(b"a"), Fingerprint::of(b"b"));
        let text = format!("# mine\r\nversion 1\r\n\r\n  Alpha:3389\t{a} # the ERP\r\n[::1]:1 {b}");
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        for content in [text.as_bytes(), format!("\u{feff}{text}").as_bytes(), &utf16] {
            let (_folder, store) = store(content);
            store.remember(&host("new"), b, false).unwrap();
            assert_eq!(store.lookup(&host("alpha")).unwrap(), [a]);
            assert_eq!(store.lookup(&host("[::1]:1")).unwrap(), [b]);
            assert_eq!(store.lookup(&host("new")).unwrap(), [b]);
            assert!(store.read().unwrap().contains("# the ERP"));
        }
    }

    #[test]
    fn damage_and_newer_versions_are_errors_that_leave_the_file_alone() {
        for (content, cause) in [("version 1\nalpha sha256:12", "line 2"), ("version 2\n", "newer release")] {
            let (_folder, store) = store(content.as_bytes());
            let error = store.remember(&host("alpha"), Fingerprint::of(b"a"), false).unwrap_err();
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
                    store.remember(&host("shared"), Fingerprint::of(&[n]), false).unwrap();
                    store.remember(&host(&format!("own{n}")), Fingerprint::of(&[n]), false).unwrap();
                });
            }
        });
        assert_eq!(store.lookup(&host("shared")).unwrap().len(), 1);
        assert!((0..16u8).all(|n| store.lookup(&host(&format!("own{n}"))).unwrap() == [Fingerprint::of(&[n])]));
    }
}
