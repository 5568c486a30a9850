//! A file or folder that the remote side has open, and what it can do with one.

use std::io::{Read as _, Seek as _, SeekFrom, Write as _};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::{Buf as _, BufMut as _};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

use super::information;
use super::names::{is_visible, matches_pattern};
use super::request::{Request, Status};
use crate::utf16;
use crate::windows_files::{ATTRIBUTE_READ_ONLY, system_time};

const MAX_READ_BYTES: u32 = 16 << 20;
const MAX_LISTED_NAMES: usize = 1_000_000;

// Uses of a file, numbered as the sharing modes that allow them to others.
const READS: u32 = 1;
const WRITES: u32 = 2;
const DELETES: u32 = 4;

/// The fields of a Device Create Request ([MS-RDPEFS] 2.2.1.4.1), whose values are those of [MS-SMB2] 2.2.13.
pub(super) struct Create {
    pub path: String,
    pub disposition: u32,
    pub uses: u32,
    pub shares: u32,
    access: u32,
    options: u32,
}

impl Create {
    pub fn parse(request: &Request) -> Result<Self, Status> {
        let mut fields = request.fields();
        let access = fields.try_get_u32_le()?;
        let _size = fields.try_get_u64_le()?;
        let _attributes = fields.try_get_u32_le()?;
        let shares = fields.try_get_u32_le()?;
        let disposition = fields.try_get_u32_le()?;
        let options = fields.try_get_u32_le()?;
        let path = utf16::decode_terminated(&request.data(fields.try_get_u32_le()?)?);
        let masks = [(0xb000_0021, READS), (0x5000_0006, WRITES), (0x1001_0000, DELETES)];
        let uses = masks.into_iter().filter(|(mask, _)| access & mask != 0).fold(0, |uses, (_, one)| uses | one);
        Ok(Self { path, disposition, uses, shares, access, options })
    }
}

pub(super) struct Open {
    pub path: PathBuf,
    pub uses: u32,
    pub shares: u32,
    pub is_folder: bool,
    pub deletes_on_close: bool,
    /// The file is to go when its last handle closes, and cannot be opened again meanwhile.
    pub is_delete_pending: bool,
    /// Byte ranges, and whether each is exclusive.
    pub locks: Vec<(Range<u64>, bool)>,
    pub watch: Option<Watch>,
    /// Absent for folders, and for files that were opened only for their attributes.
    file: Option<File>,
    unlisted: std::vec::IntoIter<String>,
}

/// A change notification that has been asked for.
pub(super) struct Watch {
    pub _watcher: notify::RecommendedWatcher,
    pub waiting: Option<Request>,
    pub has_news: bool,
}

impl Open {
    pub fn new(root: &Dir, path: PathBuf, create: &Create, is_read_only: bool) -> Result<Self, Status> {
        const SUPERSEDE: u32 = 0;
        const OPEN: u32 = 1;
        const CREATE: u32 = 2;
        const OVERWRITE: u32 = 4;
        const OVERWRITE_IF: u32 = 5;
        const MAXIMUM_ALLOWED: u32 = 0x200_0000;
        const WRITES_ATTRIBUTES: u32 = 0xc_0110;
        let [must_be_folder, must_be_file, deletes_on_close] =
            [0x1, 0x40, 0x1000].map(|option| create.options & option != 0);
        let truncates = matches!(create.disposition, SUPERSEDE | OVERWRITE | OVERWRITE_IF);

        let existing = match root.metadata(&path).map_err(Status::from) {
            Ok(metadata) => Some(metadata),
            Err(Status::NAME_NOT_FOUND) if path.parent().is_some_and(|parent| root.is_dir(parent)) => None,
            Err(Status::NAME_NOT_FOUND) => return Err(Status::PATH_NOT_FOUND),
            Err(status) => return Err(status),
        };
        let is_folder = existing.as_ref().map_or(must_be_folder, Metadata::is_dir);
        let alters = existing.is_none()
            || truncates
            || deletes_on_close
            || create.uses & !READS != 0
            || create.access & WRITES_ATTRIBUTES != 0;
        match &existing {
            _ if create.disposition > OVERWRITE_IF => Err(Status::INVALID_PARAMETER),
            None if matches!(create.disposition, OPEN | OVERWRITE) => Err(Status::NAME_NOT_FOUND),
            Some(_) if create.disposition == CREATE => Err(Status::NAME_COLLISION),
            _ if is_folder && (must_be_file || truncates) => Err(Status::IS_A_DIRECTORY),
            _ if !is_folder && must_be_folder => Err(Status::NOT_A_DIRECTORY),
            _ if is_read_only && alters => Err(Status::ACCESS_DENIED),
            // Opening a pipe or a device could block for ever.
            Some(metadata) if !is_folder && !metadata.is_file() => Err(Status::ACCESS_DENIED),
            _ => Ok(()),
        }?;

        let wants_all = create.access & MAXIMUM_ALLOWED != 0;
        let may_write = !is_read_only && existing.as_ref().is_some_and(|metadata| !metadata.permissions().readonly());
        let writes = create.uses & WRITES != 0 || truncates || existing.is_none() || (wants_all && may_write);
        let mut options = OpenOptions::new();
        options
            .read(create.uses & READS != 0 || wants_all)
            .write(writes)
            .create_new(existing.is_none())
            .truncate(truncates);
        let file = match is_folder {
            true if existing.is_none() => root.create_dir(&path).map(|()| None)?,
            false if writes || wants_all || create.uses & READS != 0 => Some(root.open_with(&path, &options)?),
            _ => None,
        };
        let uses = create.uses;
        let shares = create.shares;
        let unlisted = Default::default();
        Ok(Self {
            path,
            uses,
            shares,
            is_folder,
            deletes_on_close,
            is_delete_pending: false,
            locks: Vec::new(),
            watch: None,
            file,
            unlisted,
        })
    }

    pub fn metadata(&self, root: &Dir) -> Result<Metadata, Status> {
        Ok(self.file.as_ref().map_or_else(|| root.metadata(&self.path), File::metadata)?)
    }

    fn file(&self) -> Result<&File, Status> {
        self.file.as_ref().ok_or(if self.is_folder { Status::INVALID_DEVICE_REQUEST } else { Status::ACCESS_DENIED })
    }

    pub fn read(&self, request: &Request) -> Result<Vec<u8>, Status> {
        let mut fields = request.fields();
        let mut file = self.file()?;
        let length = fields.try_get_u32_le()?;
        let offset = fields.try_get_u64_le()?;
        if length > MAX_READ_BYTES {
            return Err(Status::INVALID_PARAMETER);
        }
        let mut reply = request.success(&[0; 4]);
        let start = reply.len();
        reply.reserve_exact(length as usize);
        file.seek(SeekFrom::Start(offset))?;
        let read = file.take(length.into()).read_to_end(&mut reply)?;
        (&mut reply[start - 4..]).put_u32_le(read as u32);
        Ok(reply)
    }

    pub fn write(&self, request: &Request) -> Result<Vec<u8>, Status> {
        let mut fields = request.fields();
        let mut file = self.file()?;
        let length = fields.try_get_u32_le()?;
        let offset = fields.try_get_u64_le()?;
        file.seek(if offset == u64::MAX { SeekFrom::End(0) } else { SeekFrom::Start(offset) })?;
        file.write_all(&request.data(length)?)?;
        Ok(request.success(&[&length.to_le_bytes()[..], &[0]].concat()))
    }

    /// `at_most` makes it an allocation size, which only ever shortens a file.
    pub fn set_length(&self, length: u64, at_most: bool) -> Result<(), Status> {
        let file = self.file()?;
        if !at_most || file.metadata()?.len() > length {
            file.set_len(length)?;
        }
        Ok(())
    }

    /// Applies a FileBasicInformation, in which zero or a negative number leaves a field as it is.
    pub fn set_basics(&self, root: &Dir, mut basics: &[u8]) -> Result<(), Status> {
        let mut time = || {
            basics
                .try_get_i64_le()
                .map(|ticks| u64::try_from(ticks).ok().filter(|ticks| *ticks > 0).and_then(system_time))
        };
        let _created = time()?;
        let accessed = time()?;
        let modified = time()?;
        let _changed = time()?;
        if accessed.is_some() || modified.is_some() {
            let spec = |time| cap_fs_ext::SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(time));
            cap_fs_ext::DirExt::set_times(root, &self.path, accessed.map(spec), modified.map(spec))?;
        }
        let attributes = basics.try_get_u32_le()?;
        let mut permissions = self.metadata(root)?.permissions();
        let is_read_only = attributes & ATTRIBUTE_READ_ONLY != 0;
        if attributes != 0 && !self.is_folder && permissions.readonly() != is_read_only {
            permissions.set_readonly(is_read_only);
            // Writable again means for the owner, not for everyone.
            #[cfg(unix)]
            {
                use cap_std::fs::PermissionsExt as _;
                permissions.set_mode(permissions.mode() & !0o022);
            }
            root.set_permissions(&self.path, permissions)?;
        }
        Ok(())
    }

    /// Windows does not tell a program that a close failed, so what would stop a deletion is found beforehand.
    pub fn check_deletable(&self, root: &Dir, is_windows: bool) -> Result<(), Status> {
        let is_read_only = |path: &Path| root.metadata(path).is_ok_and(|metadata| metadata.permissions().readonly());
        let is_protected = (is_windows && !self.is_folder && is_read_only(&self.path))
            || (cfg!(unix) && self.path.parent().is_some_and(is_read_only));
        match self.is_folder {
            _ if is_protected || self.path.file_name().is_none() => Err(Status::CANNOT_DELETE),
            true if root.read_dir(&self.path)?.next().is_some() => Err(Status::DIRECTORY_NOT_EMPTY),
            _ => Ok(()),
        }
    }

    /// The next entry of a Query Directory Request ([MS-RDPEFS] 2.2.3.3.10).
    pub fn list(&mut self, root: &Dir, request: &Request, is_windows: bool) -> Result<Vec<u8>, Status> {
        let mut fields = request.fields();
        let class = fields.try_get_u32_le()?;
        let is_first = fields.try_get_u8()? != 0;
        if is_first {
            let path = utf16::decode_terminated(&request.data(fields.try_get_u32_le()?)?);
            let pattern = path.rsplit(['\\', '/']).next().filter(|pattern| !pattern.is_empty()).unwrap_or("*");
            self.unlisted = self.names_matching(root, pattern, is_windows)?.into_iter();
        }
        // What cannot be described has gone, or is a link that leaves the share.
        for name in self.unlisted.by_ref() {
            if let Ok(metadata) = root.metadata(self.path.join(&name)) {
                return Ok(request.success_with_buffer(&information::of_entry(class, &name, &metadata)?));
            }
        }
        Err(if is_first { Status::NO_SUCH_FILE } else { Status::NO_MORE_FILES })
    }

    fn names_matching(&self, root: &Dir, pattern: &str, is_windows: bool) -> Result<Vec<String>, Status> {
        if pattern.len() > 1024 {
            return Err(Status::NAME_INVALID);
        }
        let mut names =
            if self.path.file_name().is_some() { vec![".".to_owned(), "..".to_owned()] } else { Vec::new() };
        for entry in root.read_dir(&self.path)? {
            names.extend(entry?.file_name().into_string().ok().filter(|name| is_visible(name, is_windows)));
            if names.len() > MAX_LISTED_NAMES {
                return Err(Status::INSUFFICIENT_RESOURCES);
            }
        }
        names.retain(|name| matches_pattern(pattern, name));
        Ok(names)
    }

    pub fn close(self, root: &Dir) -> Result<(), Status> {
        drop(self.file);
        match self.deletes_on_close || self.is_delete_pending {
            true if root.symlink_metadata(&self.path)?.is_dir() => Ok(root.remove_dir(&self.path)?),
            true => Ok(root.remove_file(&self.path)?),
            false => Ok(()),
        }
    }
}
