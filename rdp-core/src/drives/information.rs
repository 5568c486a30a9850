//! The information classes of [MS-FSCC] 2.4 and 2.5, less the reserved fields that [MS-RDPEFS] 2.2.3.4 leaves out.

use bytes::BufMut as _;
use cap_std::fs::Metadata;

use super::request::Status;
use super::volume::Root;
use crate::utf16;
use crate::windows_files::{ATTRIBUTE_ARCHIVE, ATTRIBUTE_DIRECTORY, ATTRIBUTE_READ_ONLY, file_time};

const SECTOR_BYTES: u32 = 512;
const CLUSTER_BYTES: u64 = 4096;
const TIME_BYTES: usize = 8;

pub(super) const BASIC: u32 = 4;

fn attributes(metadata: &Metadata) -> u32 {
    if metadata.is_dir() {
        ATTRIBUTE_DIRECTORY
    } else if metadata.permissions().readonly() {
        ATTRIBUTE_ARCHIVE | ATTRIBUTE_READ_ONLY
    } else {
        ATTRIBUTE_ARCHIVE
    }
}

/// The size, and the space that it takes.
fn sizes(metadata: &Metadata) -> (u64, u64) {
    let size = if metadata.is_dir() { 0 } else { metadata.len() };
    (size, size.next_multiple_of(CLUSTER_BYTES))
}

/// Writes CreationTime, LastAccessTime, LastWriteTime and ChangeTime.
fn put_times(out: &mut Vec<u8>, metadata: &Metadata) {
    for time in [metadata.created(), metadata.accessed(), metadata.modified(), metadata.modified()] {
        // Some file systems keep only the time of the last change.
        let time = time.or_else(|_| metadata.modified());
        out.put_u64_le(time.map_or(0, |time| file_time(time.into_std())));
    }
}

pub(super) fn of_file(class: u32, metadata: &Metadata, is_delete_pending: bool) -> Result<Vec<u8>, Status> {
    const STANDARD: u32 = 5;
    const ATTRIBUTE_TAG: u32 = 35;
    let mut out = Vec::new();
    match class {
        BASIC => {
            put_times(&mut out, metadata);
            out.put_u32_le(attributes(metadata));
        }
        STANDARD => {
            let (size, allocated) = sizes(metadata);
            out.put_u64_le(allocated);
            out.put_u64_le(size);
            out.put_u32_le(1); // NumberOfLinks
            out.put_u8(is_delete_pending.into());
            out.put_u8(metadata.is_dir().into());
        }
        ATTRIBUTE_TAG => {
            out.put_u32_le(attributes(metadata));
            out.put_u32_le(0); // ReparseTag
        }
        _ => return Err(Status::NOT_SUPPORTED),
    }
    Ok(out)
}

pub(super) fn of_entry(class: u32, name: &str, metadata: &Metadata) -> Result<Vec<u8>, Status> {
    const DIRECTORY: u32 = 1;
    const FULL: u32 = 2;
    const BOTH: u32 = 3;
    const NAMES: u32 = 12;
    const EA_SIZE_BYTES: usize = 4;
    const SHORT_NAME_FIELDS_BYTES: usize = 1 + 24;
    // No file here has extended attributes or a short name, so those fields are zero.
    let empty_fields = match class {
        DIRECTORY | NAMES => 0,
        FULL => EA_SIZE_BYTES,
        BOTH => EA_SIZE_BYTES + SHORT_NAME_FIELDS_BYTES,
        _ => return Err(Status::NOT_SUPPORTED),
    };
    let mut out = Vec::new();
    out.put_u32_le(0); // NextEntryOffset
    out.put_u32_le(0); // FileIndex
    let name = utf16::encode(name);
    if class != NAMES {
        let (size, allocated) = sizes(metadata);
        put_times(&mut out, metadata);
        out.put_u64_le(size);
        out.put_u64_le(allocated);
        out.put_u32_le(attributes(metadata));
    }
    out.put_u32_le(name.len() as u32);
    out.put_bytes(0, empty_fields);
    out.put_slice(&name);
    Ok(out)
}

pub(super) fn of_volume(class: u32, root: &Root) -> Result<Vec<u8>, Status> {
    const VOLUME: u32 = 1;
    const SIZE: u32 = 3;
    const DEVICE: u32 = 4;
    const ATTRIBUTE: u32 = 5;
    const FULL_SIZE: u32 = 7;
    const DISK: u32 = 7;
    const REMOTE_DEVICE: u32 = 0x10;
    const PRESERVES_UNICODE_NAMES: u32 = 0x6;
    const READ_ONLY_VOLUME: u32 = 0x8_0000;
    let mut out = Vec::new();
    match class {
        VOLUME => {
            let label = utf16::encode(&root.drive.name);
            put_times(&mut out, &root.folder.dir_metadata()?);
            out.truncate(TIME_BYTES); // Only the first is wanted, as VolumeCreationTime.
            out.put_u32_le(xxhash_rust::xxh3::xxh3_64(&label) as u32); // VolumeSerialNumber
            out.put_u32_le(label.len() as u32);
            out.put_u8(0); // SupportsObjects
            out.put_slice(&label);
        }
        SIZE | FULL_SIZE => {
            let space = fs4::statvfs(&root.location)?;
            out.put_u64_le(space.total_space() / CLUSTER_BYTES);
            let free_clusters = space.available_space() / CLUSTER_BYTES;
            out.put_u64_le(free_clusters);
            // The full form gives them twice: those free for the caller, and those free in all.
            if class == FULL_SIZE {
                out.put_u64_le(free_clusters);
            }
            out.put_u32_le(CLUSTER_BYTES as u32 / SECTOR_BYTES);
            out.put_u32_le(SECTOR_BYTES);
        }
        DEVICE => {
            out.put_u32_le(DISK);
            out.put_u32_le(REMOTE_DEVICE);
        }
        ATTRIBUTE => {
            // Explorer will not copy a file of 4 GiB or more to something that calls itself FAT32.
            let name = utf16::encode("NTFS");
            let read_only = if root.drive.read_only { READ_ONLY_VOLUME } else { 0 };
            out.put_u32_le(PRESERVES_UNICODE_NAMES | read_only);
            out.put_u32_le(255); // MaximumComponentNameLength
            out.put_u32_le(name.len() as u32);
            out.put_slice(&name);
        }
        _ => return Err(Status::NOT_SUPPORTED),
    }
    Ok(out)
}
