//! I/O requests and their completions ([MS-RDPEFS] 2.2.1.4 and 2.2.1.5).

use std::io;

use bytes::{Buf as _, BufMut as _, Bytes};

use super::channel::CORE;
use crate::driver::Received;

const IO_COMPLETION: u16 = 0x4943;
/// The component and the packet id, with which every message of the channel begins.
const SHARED_HEADER_BYTES: usize = 4;
const HEADER_BYTES: usize = 24;
const FIELDS_BYTES: usize = 32;

// The major functions.
pub(super) const CREATE: u32 = 0x0;
pub(super) const CLOSE: u32 = 0x2;
pub(super) const READ: u32 = 0x3;
pub(super) const WRITE: u32 = 0x4;
pub(super) const QUERY_INFORMATION: u32 = 0x5;
pub(super) const SET_INFORMATION: u32 = 0x6;
pub(super) const QUERY_VOLUME: u32 = 0xa;
pub(super) const SET_VOLUME: u32 = 0xb;
pub(super) const DIRECTORY_CONTROL: u32 = 0xc;
pub(super) const DEVICE_CONTROL: u32 = 0xe;
pub(super) const LOCK_CONTROL: u32 = 0x11;

/// An NTSTATUS ([MS-ERREF] 2.3.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Status(u32);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const NOTIFY_CLEANUP: Self = Self(0x10b);
    pub const NOTIFY_ENUM_DIR: Self = Self(0x10c);
    pub const NO_MORE_FILES: Self = Self(0x8000_0006);
    pub const UNSUCCESSFUL: Self = Self(0xc000_0001);
    pub const INVALID_HANDLE: Self = Self(0xc000_0008);
    pub const INVALID_PARAMETER: Self = Self(0xc000_000d);
    pub const NO_SUCH_DEVICE: Self = Self(0xc000_000e);
    pub const NO_SUCH_FILE: Self = Self(0xc000_000f);
    pub const INVALID_DEVICE_REQUEST: Self = Self(0xc000_0010);
    pub const ACCESS_DENIED: Self = Self(0xc000_0022);
    pub const NAME_INVALID: Self = Self(0xc000_0033);
    pub const NAME_NOT_FOUND: Self = Self(0xc000_0034);
    pub const NAME_COLLISION: Self = Self(0xc000_0035);
    pub const PATH_NOT_FOUND: Self = Self(0xc000_003a);
    pub const SHARING_VIOLATION: Self = Self(0xc000_0043);
    pub const LOCK_CONFLICT: Self = Self(0xc000_0054);
    pub const LOCK_NOT_GRANTED: Self = Self(0xc000_0055);
    pub const DELETE_PENDING: Self = Self(0xc000_0056);
    pub const RANGE_NOT_LOCKED: Self = Self(0xc000_007e);
    pub const DISK_FULL: Self = Self(0xc000_007f);
    pub const INSUFFICIENT_RESOURCES: Self = Self(0xc000_009a);
    pub const IS_A_DIRECTORY: Self = Self(0xc000_00ba);
    pub const NOT_SUPPORTED: Self = Self(0xc000_00bb);
    pub const DIRECTORY_NOT_EMPTY: Self = Self(0xc000_0101);
    pub const NOT_A_DIRECTORY: Self = Self(0xc000_0103);
    pub const TOO_MANY_OPENED_FILES: Self = Self(0xc000_011f);
    pub const CANNOT_DELETE: Self = Self(0xc000_0121);
    pub const NOT_A_REPARSE_POINT: Self = Self(0xc000_0275);
}

impl From<io::Error> for Status {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        match error.kind() {
            NotFound => Self::NAME_NOT_FOUND,
            PermissionDenied | ReadOnlyFilesystem => Self::ACCESS_DENIED,
            AlreadyExists => Self::NAME_COLLISION,
            NotADirectory => Self::PATH_NOT_FOUND,
            IsADirectory => Self::IS_A_DIRECTORY,
            DirectoryNotEmpty => Self::DIRECTORY_NOT_EMPTY,
            StorageFull | QuotaExceeded | FileTooLarge => Self::DISK_FULL,
            InvalidFilename => Self::NAME_INVALID,
            InvalidInput => Self::INVALID_PARAMETER,
            _ => Self::UNSUCCESSFUL,
        }
    }
}

impl From<bytes::TryGetError> for Status {
    fn from(_: bytes::TryGetError) -> Self {
        Self::INVALID_PARAMETER
    }
}

pub(super) struct Request {
    pub device_id: u32,
    pub file_id: u32,
    completion_id: u32,
    pub major: u32,
    pub minor: u32,
    message: Received,
}

impl Request {
    pub fn parse(message: Received) -> Option<Self> {
        let mut header = message.get(SHARED_HEADER_BYTES..HEADER_BYTES)?;
        let device_id = header.get_u32_le();
        let file_id = header.get_u32_le();
        let completion_id = header.get_u32_le();
        let major = header.get_u32_le();
        let minor = header.get_u32_le();
        Some(Self { device_id, file_id, completion_id, major, minor, message })
    }

    /// The fields that follow the header. They take 32 bytes in every request, before any data.
    pub fn fields(&self) -> &[u8] {
        &self.message[HEADER_BYTES..]
    }

    /// The data that follows the fields.
    pub fn data(&self, length: u32) -> Result<Bytes, Status> {
        let rest = self.fields().get(FIELDS_BYTES..).ok_or(Status::INVALID_PARAMETER)?;
        let data = rest.get(..length as usize).ok_or(Status::INVALID_PARAMETER)?;
        Ok(self.message.slice_ref(data))
    }

    /// The start of the completion, for its own fields to be added to.
    pub fn reply(&self, status: Status) -> Vec<u8> {
        let mut reply = Vec::with_capacity(64);
        reply.put_u16_le(CORE);
        reply.put_u16_le(IO_COMPLETION);
        reply.put_u32_le(self.device_id);
        reply.put_u32_le(self.completion_id);
        reply.put_u32_le(status.0);
        reply
    }

    pub fn success(&self, fields: &[u8]) -> Vec<u8> {
        [&self.reply(Status::SUCCESS), fields].concat()
    }

    /// A completion that holds a length and that many bytes.
    pub fn success_with_buffer(&self, buffer: &[u8]) -> Vec<u8> {
        self.success(&[&(buffer.len() as u32).to_le_bytes(), buffer].concat())
    }

    /// A completion without data. It still has the fixed fields that its major function calls for.
    pub fn failure(&self, status: Status) -> Vec<u8> {
        let mut reply = self.reply(status);
        match self.major {
            // These repeat the request's Length field.
            SET_INFORMATION | SET_VOLUME => reply.put_slice(self.fields().get(4..8).unwrap_or(&[0; 4])),
            CREATE | WRITE | DIRECTORY_CONTROL | LOCK_CONTROL => reply.put_bytes(0, 5),
            _ => reply.put_bytes(0, 4),
        }
        reply
    }
}
