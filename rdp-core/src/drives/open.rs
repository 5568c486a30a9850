//! A file or folder that the remote side has open, and what it can do with one.

use std::io::{Read as _, Seek as _, SeekFrom, Write as _};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytes::{Buf as _, BufMut as _};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

use super::information;
use super::names::{is_visible, matches_pattern};
use super::request::{Request, Status};
use crate::utf16;
use crate::windows_files::{ATTRIBUTE_READ_ONLY, system_time};

const MAX_READ_BYTES: u32 = 16 << 20;
const MAX_LISTED_NAMES: usize = 1_000_000;
const MAX_PATTERN_BYTES: usize = 1024;

// Uses of a file, numbered as the sharing modes that allow them to others.
const READS: u32 = 1;
const WRITES: u32 = 2;
const DELETES: u32 = 4;

// Bits of DesiredAccess ([MS-SMB2] 2.2.13.1.1).
const READ_DATA: u32 = 0x1;
const WRITE_DATA: u32 = 0x2;
const APPEND_DATA: u32 = 0x4;
const WRITE_EA: u32 = 0x10;
const EXECUTE: u32 = 0x20;
const WRITE_ATTRIBUTES: u32 = 0x100;
const DELETE: u32 = 0x1_0000;
const WRITE_DAC: u32 = 0x4_0000;
const WRITE_OWNER: u32 = 0x8_0000;
const MAXIMUM_ALLOWED: u32 = 0x200_0000;
const GENERIC_ALL: u32 = 0x1000_0000;
const GENERIC_EXECUTE: u32 = 0x2000_0000;
const GENERIC_WRITE: u32 = 0x4000_0000;
const GENERIC_READ: u32 = 0x8000_0000;

// Values of CreateDisposition.
const SUPERSEDE: u32 = 0;
const OPEN: u32 = 1;
const CREATE: u32 = 2;
const OPEN_IF: u32 = 3;
const OVERWRITE: u32 = 4;
const OVERWRITE_IF: u32 = 5;

// Bits of CreateOptions.
const DIRECTORY_FILE: u32 = 0x1;
const NON_DIRECTORY_FILE: u32 = 0x40;
const DELETE_ON_CLOSE: u32 = 0x1000;

/// The fields of a Device Create Request ([MS-RDPEFS] 2.2.1.4.1), whose values are those of [MS-SMB2] 2.2.13.
pub(super) struct Create {
    pub path: String,
    /// What this handle does with the file, as bits of `READS`, `WRITES` and `DELETES`.
    pub uses: u32,
    /// What it lets other handles do, as the same bits.
    pub shares: u32,
    disposition: u32,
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
        let path_length = fields.try_get_u32_le()?;
        let path = utf16::decode_terminated(&request.data(path_length)?);
        Ok(Self { path, uses: uses_of(access), shares, disposition, access, options })
    }

    /// The Information field of the response. [MS-RDPEFS] 2.2.1.5.1 ties it to the disposition alone.
    pub fn information(&self) -> u8 {
        const SUPERSEDED: u8 = 0;
        const OPENED: u8 = 1;
        const OVERWRITTEN: u8 = 3;
        match self.disposition {
            OPEN_IF => OPENED,
            OVERWRITE_IF => OVERWRITTEN,
            _ => SUPERSEDED,
        }
    }

    fn has_option(&self, option: u32) -> bool {
        self.options & option != 0
    }

    fn truncates(&self) -> bool {
        matches!(self.disposition, SUPERSEDE | OVERWRITE | OVERWRITE_IF)
    }

    /// Checks the request against what is at its path now.
    fn check(&self, existing: Option<&Metadata>, is_folder: bool, is_read_only: bool) -> Result<(), Status> {
        let writes_metadata = self.access & (WRITE_EA | WRITE_ATTRIBUTES | WRITE_DAC | WRITE_OWNER) != 0;
        let alters = existing.is_none()
            || self.truncates()
            || self.has_option(DELETE_ON_CLOSE)
            || self.uses & (WRITES | DELETES) != 0
            || writes_metadata;
        if self.disposition > OVERWRITE_IF {
            return Err(Status::INVALID_PARAMETER);
        }
        if existing.is_none() && matches!(self.disposition, OPEN | OVERWRITE) {
            return Err(Status::NAME_NOT_FOUND);
        }
        if existing.is_some() && self.disposition == CREATE {
            return Err(Status::NAME_COLLISION);
        }
        if is_folder && (self.has_option(NON_DIRECTORY_FILE) || self.truncates()) {
            return Err(Status::IS_A_DIRECTORY);
        }
        if !is_folder && self.has_option(DIRECTORY_FILE) {
            return Err(Status::NOT_A_DIRECTORY);
        }
        if is_read_only && alters {
            return Err(Status::ACCESS_DENIED);
        }
        // Opening a pipe or a device could block for ever.
        if !is_folder && existing.is_some_and(|metadata| !metadata.is_file()) {
            return Err(Status::ACCESS_DENIED);
        }
        Ok(())
    }
}

/// The uses that a DesiredAccess mask asks for.
fn uses_of(access: u32) -> u32 {
    let mut uses = 0;
    if access & (READ_DATA | EXECUTE | GENERIC_READ | GENERIC_EXECUTE | GENERIC_ALL) != 0 {
        uses |= READS;
    }
    if access & (WRITE_DATA | APPEND_DATA | GENERIC_WRITE | GENERIC_ALL) != 0 {
        uses |= WRITES;
    }
    if access & (DELETE | GENERIC_ALL) != 0 {
        uses |= DELETES;
    }
    uses
}

pub(super) struct OpenFile {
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
    /// The names that the listing in progress has yet to give.
    unlisted: std::vec::IntoIter<String>,
}

/// A change notification that has been asked for.
pub(super) struct Watch {
    pub _watcher: notify::RecommendedWatcher,
    /// The request that the next change completes.
    pub waiting: Option<Request>,
    pub has_unreported_change: bool,
}

impl OpenFile {
    pub fn new(root: &Dir, path: PathBuf, create: &Create, is_read_only: bool) -> Result<Self, Status> {
        let existing = match root.metadata(&path).map_err(Status::from) {
            Ok(metadata) => Some(metadata),
            Err(Status::NAME_NOT_FOUND) if path.parent().is_some_and(|parent| root.is_dir(parent)) => None,
            Err(Status::NAME_NOT_FOUND) => return Err(Status::PATH_NOT_FOUND),
            Err(status) => return Err(status),
        };
        let is_folder = existing.as_ref().map_or(create.has_option(DIRECTORY_FILE), Metadata::is_dir);
        create.check(existing.as_ref(), is_folder, is_read_only)?;

        let wants_all = create.access & MAXIMUM_ALLOWED != 0;
        let may_write = !is_read_only && existing.as_ref().is_some_and(|metadata| !metadata.permissions().readonly());
        let is_new = existing.is_none();
        let reads = create.uses & READS != 0 || wants_all;
        let writes = create.uses & WRITES != 0 || create.truncates() || is_new || (wants_all && may_write);
        let mut file = None;
        if is_folder && is_new {
            root.create_dir(&path)?;
        } else if !is_folder && (reads || writes) {
            let mut options = OpenOptions::new();
            options.read(reads).write(writes).create_new(is_new).truncate(create.truncates());
            file = Some(root.open_with(&path, &options)?);
        }
        Ok(Self {
            path,
            uses: create.uses,
            shares: create.shares,
            is_folder,
            deletes_on_close: create.has_option(DELETE_ON_CLOSE),
            is_delete_pending: false,
            locks: Vec::new(),
            watch: None,
            file,
            unlisted: Default::default(),
        })
    }

    pub fn metadata(&self, root: &Dir) -> Result<Metadata, Status> {
        let metadata = match &self.file {
            Some(file) => file.metadata()?,
            None => root.metadata(&self.path)?,
        };
        Ok(metadata)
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
        // The data is read straight into the reply, whose Length field is filled in afterwards.
        let mut reply = request.success(&[0; 4]);
        let length_at = reply.len() - 4;
        reply.reserve_exact(length as usize);
        file.seek(SeekFrom::Start(offset))?;
        let read = file.take(length.into()).read_to_end(&mut reply)?;
        (&mut reply[length_at..]).put_u32_le(read as u32);
        Ok(reply)
    }

    pub fn write(&self, request: &Request) -> Result<Vec<u8>, Status> {
        let mut fields = request.fields();
        let mut file = self.file()?;
        let length = fields.try_get_u32_le()?;
        let offset = fields.try_get_u64_le()?;
        let appends = offset == u64::MAX;
        file.seek(if appends { SeekFrom::End(0) } else { SeekFrom::Start(offset) })?;
        file.write_all(&request.data(length)?)?;
        let mut reply = request.reply(Status::SUCCESS);
        reply.put_u32_le(length);
        reply.put_u8(0); // Padding
        Ok(reply)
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
        let _created = basics.try_get_i64_le()?;
        let accessed = time_to_set(basics.try_get_i64_le()?);
        let modified = time_to_set(basics.try_get_i64_le()?);
        let _changed = basics.try_get_i64_le()?;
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
        let is_root = self.path.file_name().is_none();
        if is_protected || is_root {
            return Err(Status::CANNOT_DELETE);
        }
        if self.is_folder && root.read_dir(&self.path)?.next().is_some() {
            return Err(Status::DIRECTORY_NOT_EMPTY);
        }
        Ok(())
    }

    /// The next entry of a Query Directory Request ([MS-RDPEFS] 2.2.3.3.10).
    pub fn list(&mut self, root: &Dir, request: &Request, is_windows: bool) -> Result<Vec<u8>, Status> {
        let mut fields = request.fields();
        let class = fields.try_get_u32_le()?;
        let is_first = fields.try_get_u8()? != 0;
        if is_first {
            let path_length = fields.try_get_u32_le()?;
            let path = utf16::decode_terminated(&request.data(path_length)?);
            let pattern = path.rsplit(['\\', '/']).next().filter(|pattern| !pattern.is_empty()).unwrap_or("*");
            self.unlisted = self.names_matching(root, pattern, is_windows)?.into_iter();
        }
        // An entry without metadata is skipped. It has been deleted, or is a link that leaves the share.
        for name in self.unlisted.by_ref() {
            if let Ok(metadata) = root.metadata(self.path.join(&name)) {
                return Ok(request.success_with_buffer(&information::of_entry(class, &name, &metadata)?));
            }
        }
        Err(if is_first { Status::NO_SUCH_FILE } else { Status::NO_MORE_FILES })
    }

    fn names_matching(&self, root: &Dir, pattern: &str, is_windows: bool) -> Result<Vec<String>, Status> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(Status::NAME_INVALID);
        }
        let is_root = self.path.file_name().is_none();
        let mut names = if is_root { Vec::new() } else { vec![".".to_owned(), "..".to_owned()] };
        for entry in root.read_dir(&self.path)? {
            if let Ok(name) = entry?.file_name().into_string()
                && is_visible(&name, is_windows)
            {
                names.push(name);
            }
            if names.len() > MAX_LISTED_NAMES {
                return Err(Status::INSUFFICIENT_RESOURCES);
            }
        }
        names.retain(|name| matches_pattern(pattern, name));
        Ok(names)
    }

    pub fn close(self, root: &Dir) -> Result<(), Status> {
        drop(self.file);
        if self.deletes_on_close || self.is_delete_pending {
            if root.symlink_metadata(&self.path)?.is_dir() {
                root.remove_dir(&self.path)?;
            } else {
                root.remove_file(&self.path)?;
            }
        }
        Ok(())
    }
}

/// `None` for zero or a negative number, which leave a file's time as it is.
fn time_to_set(ticks: i64) -> Option<SystemTime> {
    if ticks > 0 { system_time(ticks as u64) } else { None }
}
