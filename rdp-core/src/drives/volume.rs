//! One drive: its open files, and the requests that concern several of them. Every path goes through `cap-std`,
//! which refuses any that leaves the root, by `..` or by a link.

use std::collections::HashMap;
use std::mem::take;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::{Buf as _, BufMut as _};
use cap_std::fs::Dir;
use notify::{RecursiveMode, Watcher as _};
use tokio::sync::mpsc::WeakUnboundedSender;

use super::open::{Create, OpenFile, Watch};
use super::request::{self, Request, Status};
use super::{Drive, information, names};
use crate::utf16;

const MAX_OPEN_FILES: usize = 1024;
const MAX_WATCHES: usize = 32;
const MAX_LOCKS_PER_FILE: usize = 4096;

/// A shared folder, opened once so that moving it or a link to it changes nothing.
#[derive(Clone)]
pub(crate) struct Root {
    pub(super) drive: Drive,
    pub(super) folder: Arc<Dir>,
    pub(super) location: PathBuf,
    pub(super) was_read: Arc<AtomicBool>,
}

impl Root {
    pub(super) fn open(drive: Drive) -> std::io::Result<Self> {
        let location = drive.path.canonicalize()?;
        let folder = Dir::open_ambient_dir(&location, cap_std::ambient_authority())?.into();
        Ok(Self { folder, drive, location, was_read: Arc::default() })
    }
}

pub(super) enum Job {
    Request(Request),
    /// Something changed in the folder that is open under this id.
    Changed(u32),
}

pub(super) struct Volume {
    root: Root,
    is_windows: bool,
    jobs: WeakUnboundedSender<Job>,
    open: HashMap<u32, OpenFile>,
    last_id: u32,
    replies: Vec<Vec<u8>>,
}

impl Volume {
    pub fn new(root: Root, is_windows: bool, jobs: WeakUnboundedSender<Job>) -> Self {
        Self { root, is_windows, jobs, open: HashMap::new(), last_id: 0, replies: Vec::new() }
    }

    /// Returns the completions that the job leads to.
    pub fn perform(&mut self, job: Job) -> Vec<Vec<u8>> {
        const NOTIFY_CHANGE: u32 = 2;
        match job {
            Job::Request(request) if (request.major, request.minor) == (request::DIRECTORY_CONTROL, NOTIFY_CHANGE) => {
                self.await_change(request);
            }
            Job::Request(request) => {
                let reply = self.answer(&request).unwrap_or_else(|status| self.failure(&request, status));
                self.replies.push(reply);
            }
            Job::Changed(id) => self.report_change(id),
        }
        take(&mut self.replies)
    }

    fn failure(&self, request: &Request, status: Status) -> Vec<u8> {
        tracing::debug!(request.major, "a drive request failed with {status:x?}");
        // xrdp reports any other way of saying "not there" as an I/O error.
        let is_absent = matches!(status, Status::NAME_NOT_FOUND | Status::PATH_NOT_FOUND);
        request.failure(if is_absent && !self.is_windows { Status::NO_SUCH_FILE } else { status })
    }

    /// Keeps the request until its folder changes. `NOTIFY_ENUM_DIR` tells the remote side to list the folder again.
    fn await_change(&mut self, request: Request) {
        match self.watch(&request) {
            Ok(watch) if watch.has_unreported_change => {
                watch.has_unreported_change = false;
                self.replies.push(request.failure(Status::NOTIFY_ENUM_DIR));
            }
            Ok(watch) => {
                if let Some(displaced) = watch.waiting.replace(request) {
                    self.replies.push(displaced.failure(Status::NOTIFY_ENUM_DIR));
                }
            }
            Err(status) => self.replies.push(request.failure(status)),
        }
    }

    fn report_change(&mut self, id: u32) {
        let Some(watch) = self.open.get_mut(&id).and_then(|open| open.watch.as_mut()) else { return };
        watch.has_unreported_change = watch.waiting.is_none();
        if let Some(request) = watch.waiting.take() {
            self.replies.push(request.failure(Status::NOTIFY_ENUM_DIR));
        }
    }

    fn answer(&mut self, request: &Request) -> Result<Vec<u8>, Status> {
        const GET_REPARSE_POINT: [u8; 4] = 0x9_00a8_u32.to_le_bytes();
        let root = &*self.root.folder;
        let class = request.fields().try_get_u32_le();
        if matches!(request.major, request::READ | request::WRITE) {
            self.check_unlocked(request)?;
        }
        let open = self.open.get_mut(&request.file_id).ok_or(Status::INVALID_HANDLE);
        match request.major {
            request::CREATE => self.create(request),
            request::CLOSE => self.close(request),
            request::READ => {
                let reply = open?.read(request)?;
                self.root.was_read.store(true, Ordering::Relaxed);
                Ok(reply)
            }
            request::WRITE | request::SET_INFORMATION if self.root.drive.read_only => Err(Status::ACCESS_DENIED),
            request::WRITE => open?.write(request),
            request::SET_INFORMATION => self.set_information(request),
            request::QUERY_INFORMATION => {
                let open = open?;
                let buffer = information::of_file(class?, &open.metadata(root)?, open.is_delete_pending)?;
                Ok(request.success_with_buffer(&buffer))
            }
            request::QUERY_VOLUME => Ok(request.success_with_buffer(&information::of_volume(class?, &self.root)?)),
            request::SET_VOLUME => Err(Status::ACCESS_DENIED),
            request::DIRECTORY_CONTROL => open?.list(root, request, self.is_windows),
            // These bytes are the IoControlCode.
            request::DEVICE_CONTROL if request.fields().get(8..12) == Some(&GET_REPARSE_POINT) => {
                Err(Status::NOT_A_REPARSE_POINT)
            }
            request::DEVICE_CONTROL => Err(Status::INVALID_DEVICE_REQUEST),
            request::LOCK_CONTROL => self.lock(request).map(|()| request.success(&[0; 5])),
            _ => Err(Status::NOT_SUPPORTED),
        }
    }

    /// Refuses a read or write of bytes that another handle has locked.
    fn check_unlocked(&self, request: &Request) -> Result<(), Status> {
        let mut fields = request.fields();
        let length = fields.try_get_u32_le()?;
        let offset = fields.try_get_u64_le()?;
        let range = offset..offset.saturating_add(length.into());
        if self.is_locked(request.file_id, &range, request.major == request::WRITE) {
            return Err(Status::LOCK_CONFLICT);
        }
        Ok(())
    }

    fn create(&mut self, request: &Request) -> Result<Vec<u8>, Status> {
        let create = Create::parse(request)?;
        let path = names::resolve(&self.root.folder, &create.path, self.is_windows)?;
        if self.open.len() >= MAX_OPEN_FILES {
            return Err(Status::TOO_MANY_OPENED_FILES);
        }
        let conflicts = |other: &OpenFile| {
            let unshared_uses = (create.uses & !other.shares) | (other.uses & !create.shares);
            other.path == path && other.uses != 0 && unshared_uses != 0
        };
        if self.is_windows && create.uses != 0 && self.open.values().any(conflicts) {
            return Err(Status::SHARING_VIOLATION);
        }
        if self.is_windows && self.open.values().any(|other| other.path == path && other.is_delete_pending) {
            return Err(Status::DELETE_PENDING);
        }
        let open = OpenFile::new(&self.root.folder, path, &create, self.root.drive.read_only)?;
        if open.deletes_on_close {
            open.check_deletable(&self.root.folder, self.is_windows)?;
        }
        self.last_id = self.next_free_id();
        self.open.insert(self.last_id, open);
        let mut reply = request.reply(Status::SUCCESS);
        reply.put_u32_le(self.last_id);
        reply.put_u8(create.information());
        Ok(reply)
    }

    /// Ids count upwards, and wrap around to 1.
    fn next_free_id(&self) -> u32 {
        let mut ids = (self.last_id..u32::MAX).chain(0..).map(|id| id + 1);
        ids.find(|id| !self.open.contains_key(id)).unwrap_or(1)
    }

    fn close(&mut self, request: &Request) -> Result<Vec<u8>, Status> {
        let mut open = self.open.remove(&request.file_id).ok_or(Status::INVALID_HANDLE)?;
        if let Some(waiting) = open.watch.take().and_then(|watch| watch.waiting) {
            self.replies.push(waiting.failure(Status::NOTIFY_CLEANUP));
        }
        // Windows deletes a file only when its last handle closes, so another handle inherits the deletion.
        if self.is_windows
            && let Some(other) = self.open.values_mut().find(|other| other.path == open.path)
        {
            other.is_delete_pending |= open.deletes_on_close || open.is_delete_pending;
            open.deletes_on_close = false;
            open.is_delete_pending = false;
        }
        open.close(&self.root.folder)?;
        Ok(request.success(&[0; 4])) // Padding
    }

    fn set_information(&mut self, request: &Request) -> Result<Vec<u8>, Status> {
        const RENAME: u32 = 10;
        const DISPOSITION: u32 = 13;
        const ALLOCATION: u32 = 19;
        const END_OF_FILE: u32 = 20;
        let mut fields = request.fields();
        let root = &*self.root.folder;
        let class = fields.try_get_u32_le()?;
        let length = fields.try_get_u32_le()?;
        let mut data = request.data(length)?;
        let open = self.open.get_mut(&request.file_id).ok_or(Status::INVALID_HANDLE)?;
        match class {
            information::BASIC => open.set_basics(root, &data)?,
            END_OF_FILE | ALLOCATION => open.set_length(data.try_get_u64_le()?, class == ALLOCATION)?,
            DISPOSITION if data.first() == Some(&0) => open.is_delete_pending = false,
            DISPOSITION => {
                open.check_deletable(root, self.is_windows)?;
                open.is_delete_pending = true;
            }
            RENAME => {
                let replaces = data.try_get_u8()? != 0;
                let _root = data.try_get_u8()?;
                let _length = data.try_get_u32_le()?;
                let from = open.path.clone();
                self.rename(from, &utf16::decode_terminated(&data), replaces)?;
            }
            _ => return Err(Status::NOT_SUPPORTED),
        }
        Ok(request.success(&length.to_le_bytes()))
    }

    fn rename(&mut self, from: PathBuf, remote: &str, replaces: bool) -> Result<(), Status> {
        let root = &*self.root.folder;
        let mut to = names::resolve(root, remote, self.is_windows)?;
        if to == from {
            // Only the case of the name changes.
            let name = remote.rsplit(['\\', '/']).find(|name| !name.is_empty()).ok_or(Status::NAME_INVALID)?;
            to.set_file_name(name);
        } else if !replaces && root.symlink_metadata(&to).is_ok() {
            return Err(Status::NAME_COLLISION);
        } else if self.is_windows && (root.is_dir(&to) || self.open.values().any(|open| open.path == to)) {
            return Err(Status::ACCESS_DENIED);
        }
        root.rename(&from, root, &to)?;
        for open in self.open.values_mut() {
            if let Ok(rest) = open.path.strip_prefix(&from) {
                open.path = to.components().chain(rest.components()).collect();
            }
        }
        Ok(())
    }

    /// Locks bind this session's handles to each other, and not local programs ([MS-RDPEFS] 2.2.3.3.12).
    fn lock(&mut self, request: &Request) -> Result<(), Status> {
        const SHARED: u32 = 2;
        const EXCLUSIVE: u32 = 3;
        const LOCK_BYTES: u32 = 16;
        let mut fields = request.fields();
        let operation = fields.try_get_u32_le()?;
        let _waits = fields.try_get_u32_le()?;
        let count = fields.try_get_u32_le()?;
        let open = self.open.get(&request.file_id).ok_or(Status::INVALID_HANDLE)?;
        // The changes are made to a copy, so that either all of them take effect or none does.
        let mut locks = open.locks.clone();
        let data = request.data(count.saturating_mul(LOCK_BYTES))?;
        for mut lock in data.chunks(LOCK_BYTES as usize) {
            let length = lock.get_u64_le();
            let offset = lock.get_u64_le();
            let range = offset..offset.saturating_add(length);
            let is_exclusive = operation == EXCLUSIVE;
            let is_unlock = !matches!(operation, SHARED | EXCLUSIVE);
            if is_unlock {
                let index = locks.iter().position(|(held, _)| *held == range).ok_or(Status::RANGE_NOT_LOCKED)?;
                locks.remove(index);
                continue;
            }
            if self.is_locked(request.file_id, &range, is_exclusive) || locks.len() >= MAX_LOCKS_PER_FILE {
                return Err(Status::LOCK_NOT_GRANTED);
            }
            locks.push((range, is_exclusive));
        }
        if let Some(open) = self.open.get_mut(&request.file_id) {
            open.locks = locks;
        }
        Ok(())
    }

    /// Whether another handle on the same file has locked part of the range against this use.
    fn is_locked(&self, id: u32, range: &Range<u64>, is_exclusive: bool) -> bool {
        let path = self.open.get(&id).map(|open| &open.path);
        let others = self
            .open
            .iter()
            .filter(|(other_id, other)| **other_id != id && !other.locks.is_empty() && Some(&other.path) == path);
        let mut held = others.flat_map(|(_, other)| &other.locks);
        held.any(|(held, excludes)| (is_exclusive || *excludes) && held.start < range.end && range.start < held.end)
    }

    fn watch(&mut self, request: &Request) -> Result<&mut Watch, Status> {
        let id = request.file_id;
        let watches = self.open.values().filter(|open| open.watch.is_some()).count();
        let open = self.open.get_mut(&id).filter(|open| open.is_folder).ok_or(Status::INVALID_PARAMETER)?;
        let watch = match open.watch.take() {
            Some(watch) => watch,
            None if watches >= MAX_WATCHES => return Err(Status::INSUFFICIENT_RESOURCES),
            None => {
                let watches_tree = request.fields().try_get_u8()? != 0;
                let folder = self.root.location.join(&open.path);
                let watcher =
                    start_watcher(&folder, watches_tree, id, self.jobs.clone()).ok_or(Status::NOT_SUPPORTED)?;
                Watch { _watcher: watcher, waiting: None, has_unreported_change: false }
            }
        };
        Ok(open.watch.insert(watch))
    }
}

/// Sends [`Job::Changed`] for each change in the folder, until the watcher is dropped.
fn start_watcher(
    folder: &Path,
    watches_tree: bool,
    id: u32,
    jobs: WeakUnboundedSender<Job>,
) -> Option<notify::RecommendedWatcher> {
    let report = move |event: notify::Result<notify::Event>| {
        let is_only_a_read = event.is_ok_and(|event| event.kind.is_access());
        if !is_only_a_read && let Some(jobs) = jobs.upgrade() {
            let _ = jobs.send(Job::Changed(id));
        }
    };
    let config = notify::Config::default().with_follow_symlinks(false);
    let mut watcher = notify::RecommendedWatcher::new(report, config).ok()?;
    let depth = if watches_tree { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
    watcher.watch(folder, depth).ok()?;
    Some(watcher)
}
