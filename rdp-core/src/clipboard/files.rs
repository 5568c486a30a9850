//! Files on the clipboard ([MS-RDPECLIP] 2.2.5.2.3 to 2.2.5.4).

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{Read as _, Seek as _, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bytes::{Buf as _, BufMut as _};
use ironrdp_cliprdr::pdu::{FileContentsFlags, FileContentsRequest};
use tokio::io::AsyncWriteExt as _;

use super::channel::Channel;
use super::formats::{Offer, WireFormat};
use crate::windows_files::{ATTRIBUTE_ARCHIVE, ATTRIBUTE_DIRECTORY, file_time, is_plain_name, suits_windows};
use crate::{Error, Result, run_blocking, utf16};

const MAX_ENTRIES: usize = 65_536;
const DESCRIPTOR_BYTES: usize = 592;
// Where a descriptor's fields begin ([MS-RDPECLIP] 2.2.5.2.3.1).
const FLAGS_AT: usize = 0;
const ATTRIBUTES_AT: usize = 36;
const SIZE_HIGH_AT: usize = 64;
const SIZE_LOW_AT: usize = 68;
const NAME_AT: usize = 72;
const MAX_NAME_UNITS: usize = 259;
const CHUNK_BYTES: u32 = 1 << 20;
const MAX_SERVED_BYTES: u32 = 64 << 20;
const HAS_ATTRIBUTES: u32 = 0x4;
const HAS_WRITE_TIME: u32 = 0x20;
const HAS_SIZE: u32 = 0x40;

/// A local file or folder on offer.
pub(super) struct Entry {
    path: PathBuf,
    /// Relative, with backslashes.
    name: String,
    pub size: u64,
    modified: Option<SystemTime>,
    is_folder: bool,
}

/// The entries for the paths and everything in them, each folder before its content.
pub(super) fn list(paths: &[PathBuf]) -> Result<Vec<Entry>> {
    let mut entries = Vec::<Entry>::new();
    for path in paths {
        let entry = describe(std::path::absolute(path).map_err(|cause| Error::file("read", path, cause))?, "")?;
        if entries.iter().any(|other| other.name == entry.name) {
            return Err(Error::invalid(format!("two of the files are named {}", entry.name)));
        }
        entries.push(entry);
    }
    let mut next = 0;
    while let Some(Entry { path, name, is_folder, .. }) = entries.get(next) {
        next += 1;
        if !is_folder {
            continue;
        }
        let path = path.clone();
        let prefix = format!("{name}\\");
        let unreadable = |cause| Error::file("list", &path, cause);
        for child in fs::read_dir(&path).map_err(unreadable)? {
            let child = child.map_err(unreadable)?;
            if child.file_type().map_err(unreadable)?.is_symlink() {
                return Err(Error::file("copy", &child.path(), "it is a link, which could lead out of the folder"));
            }
            entries.push(describe(child.path(), &prefix)?);
            Error::check_limit("the number of files", entries.len(), MAX_ENTRIES)?;
        }
    }
    Ok(entries)
}

fn describe(path: PathBuf, prefix: &str) -> Result<Entry> {
    let metadata = fs::metadata(&path).map_err(|cause| Error::file("read", &path, cause))?;
    let name = path.file_name().and_then(|name| name.to_str()).filter(|name| is_plain_name(name));
    let name = prefix.to_owned() + name.ok_or_else(|| Error::file("copy", &path, "Windows does not allow its name"))?;
    Error::check_limit(&format!("the length of {name}"), name.encode_utf16().count(), MAX_NAME_UNITS)?;
    if !metadata.is_dir() && !metadata.is_file() {
        return Err(Error::file("copy", &path, "it is neither a file nor a folder"));
    }
    let is_folder = metadata.is_dir();
    let modified = metadata.modified().ok();
    Ok(Entry { path, name, size: if is_folder { 0 } else { metadata.len() }, modified, is_folder })
}

/// Explorer would fail on these names only once it pastes, after we had reported success.
pub(super) fn check_for_windows(entries: &[Entry]) -> Result<()> {
    let mut seen = HashSet::new();
    for entry in entries {
        let is_allowed = entry.name.split('\\').all(suits_windows);
        let is_new = seen.insert(entry.name.to_lowercase());
        if !is_allowed || !is_new {
            return Err(Error::file("copy", &entry.path, "Windows forbids its name, or takes it for another file's"));
        }
    }
    Ok(())
}

pub(super) fn encode_list(entries: &[Entry]) -> Vec<u8> {
    let mut list = Vec::new();
    list.put_u32_le(entries.len() as u32);
    for entry in entries {
        let end = list.len() + DESCRIPTOR_BYTES;
        list.put_u32_le(HAS_ATTRIBUTES | HAS_WRITE_TIME | HAS_SIZE);
        list.put_bytes(0, 32); // reserved1
        list.put_u32_le(if entry.is_folder { ATTRIBUTE_DIRECTORY } else { ATTRIBUTE_ARCHIVE });
        list.put_bytes(0, 16); // reserved2
        list.put_u64_le(entry.modified.map_or(0, file_time));
        list.put_u32_le((entry.size >> 32) as u32);
        list.put_u32_le(entry.size as u32);
        list.put_slice(&utf16::encode(&entry.name));
        list.resize(end, 0);
    }
    list
}

/// The answer to a request for part of an offered file, or for its size.
pub(super) async fn serve(offer: Arc<Offer>, request: FileContentsRequest) -> Option<Vec<u8>> {
    let read = move || {
        let entry = offer.files.get(usize::try_from(request.index).ok()?)?;
        if request.flags.contains(FileContentsFlags::SIZE) {
            return Some(entry.size.to_le_bytes().into());
        }
        let mut file = fs::File::open(&entry.path).ok()?;
        // The remote side copies the announced size, which would cut a file that has changed.
        let now = file.metadata().ok()?;
        if now.len() != entry.size || now.modified().ok() != entry.modified {
            return None;
        }
        file.seek(SeekFrom::Start(request.position)).ok()?;
        let mut data = Vec::new();
        file.take(request.requested_size.min(MAX_SERVED_BYTES).into()).read_to_end(&mut data).ok()?;
        Some(data)
    };
    tokio::task::spawn_blocking(read).await.ok()?
}

struct Listed {
    path: PathBuf,
    size: Option<u64>,
    is_folder: bool,
}

fn decode_list(mut list: &[u8]) -> Result<Vec<Listed>> {
    let count = list.try_get_u32_le().unwrap_or(u32::MAX) as usize;
    let descriptors = list.as_chunks::<DESCRIPTOR_BYTES>().0.get(..count);
    let descriptors = descriptors.ok_or_else(|| Error::protocol("the list of copied files is cut short"))?;
    Error::check_limit("the number of copied files", count, MAX_ENTRIES)?;
    let decode = |descriptor: &[u8; DESCRIPTOR_BYTES]| {
        let number = |at: usize| (&descriptor[at..]).get_u32_le();
        let name = utf16::decode_terminated(&descriptor[NAME_AT..]);
        if !name.split(['\\', '/']).all(is_plain_name) {
            return Err(Error::protocol(format!(
                "the server named a copied file {name:?}, which is not a safe relative path"
            )));
        }
        let flags = number(FLAGS_AT);
        let size = u64::from(number(SIZE_HIGH_AT)) << 32 | u64::from(number(SIZE_LOW_AT));
        Ok(Listed {
            path: name.split(['\\', '/']).collect(),
            size: (flags & HAS_SIZE != 0).then_some(size),
            is_folder: flags & HAS_ATTRIBUTES != 0 && number(ATTRIBUTES_AT) & ATTRIBUTE_DIRECTORY != 0,
        })
    };
    descriptors.iter().map(decode).collect()
}

/// Downloads into a hidden folder, and moves the results into place once all have arrived.
pub(super) async fn save(channel: &Channel, directory: &Path) -> Result<Vec<PathBuf>> {
    let Some(list) = channel.read(&[WireFormat::Files]).await? else { return Ok(Vec::new()) };
    let entries = decode_list(&list.data)?;
    let tops = entries.iter().filter_map(|entry| entry.path.iter().next());
    let targets = tops.map(|top| directory.join(top)).collect::<BTreeSet<_>>();
    let folder = directory.to_owned();
    let wanted = targets.clone();
    let staging = run_blocking(move || {
        check_vacant(&wanted)?;
        let staging = fs::create_dir_all(&folder).and_then(|()| tempfile::tempdir_in(&folder));
        staging.map_err(|cause| Error::file("write in", &folder, cause))
    });
    let staging = staging.await?;

    for (index, entry) in entries.iter().enumerate() {
        let path = staging.path().join(&entry.path);
        let unwritable = |cause| Error::file("save", &directory.join(&entry.path), cause);
        tokio::fs::create_dir_all(if entry.is_folder { &path } else { path.parent().unwrap_or(&path) })
            .await
            .map_err(unwritable)?;
        if entry.is_folder {
            continue;
        }
        let size = match entry.size {
            Some(size) => size,
            None => {
                channel.read_file(list.seq, index, 0, None).await?.try_get_u64_le().map_err(|_| cut_short(entry))?
            }
        };
        channel.check_carries(size)?;
        let mut file = tokio::fs::File::create_new(&path).await.map_err(unwritable)?;
        let mut position = 0;
        while position < size {
            let length = (size - position).min(CHUNK_BYTES.into()) as u32;
            let data = channel.read_file(list.seq, index, position, Some(length)).await?;
            if data.is_empty() || data.len() > length as usize {
                return Err(cut_short(entry));
            }
            file.write_all(&data).await.map_err(unwritable)?;
            position += data.len() as u64;
        }
        file.flush().await.map_err(unwritable)?;
    }

    run_blocking(move || {
        check_vacant(&targets)?;
        for target in &targets {
            let staged = staging.path().join(target.file_name().unwrap_or_default());
            fs::rename(staged, target).map_err(|cause| Error::file("save", target, cause))?;
        }
        Ok(targets.into_iter().collect())
    })
    .await
}

fn check_vacant(targets: &BTreeSet<PathBuf>) -> Result<()> {
    match targets.iter().find(|target| target.symlink_metadata().is_ok()) {
        Some(taken) => Err(Error::file("save", taken, "it already exists")),
        None => Ok(()),
    }
}

fn cut_short(entry: &Listed) -> Error {
    Error::protocol(format!("the server did not send {} at the size that it announced", entry.path.display()))
}
