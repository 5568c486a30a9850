//! A dynamic channel, through the Remote Desktop Services API and overlapped I/O on its file handle.

use std::ffi::CString;
use std::io::{self, ErrorKind};
use std::os::windows::io::{AsRawHandle as _, BorrowedHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::BytesMut;
use parking_lot::{Mutex, RwLock};
use rdp_agent_protocol::CHANNEL;
use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, FALSE, HANDLE, TRUE, WAIT_OBJECT_0};
use windows_sys::Win32::Storage::FileSystem::{ReadFile, WriteFile};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::RemoteDesktop::{
    WTS_CHANNEL_OPTION_DYNAMIC, WTS_CURRENT_SESSION, WTSFreeMemory, WTSVirtualChannelClose, WTSVirtualChannelOpenEx,
    WTSVirtualChannelQuery, WTSVirtualFileHandle,
};
use windows_sys::Win32::System::Threading::{CreateEventW, WaitForSingleObject};
use windows_sys::core::BOOL;

use super::{check, own};
use crate::os::WRITE_PATIENCE;

/// A `CHANNEL_PDU_HEADER` precedes each read. The frames have their own lengths, so it is not needed.
const CHUNK_HEADER_BYTES: usize = 8;
/// Well above `CHANNEL_PDU_LENGTH`.
const READ_BYTES: usize = 16 * 1024;

pub struct Channel {
    /// Emptied on closing, while exchanges may still refer to the channel.
    handles: RwLock<Option<Handles>>,
    is_closed: AtomicBool,
    read_event: Mutex<OwnedHandle>,
    write_event: Mutex<OwnedHandle>,
}

struct Handles {
    file: OwnedHandle,
    _channel: WtsChannel,
}

struct WtsChannel(HANDLE);

// SAFETY: the handle is not tied to a thread, and is used only to close it.
unsafe impl Send for WtsChannel {}
// SAFETY: as above.
unsafe impl Sync for WtsChannel {}

impl Drop for WtsChannel {
    fn drop(&mut self) {
        // SAFETY: the handle came from `WTSVirtualChannelOpenEx`, and is closed once.
        unsafe { WTSVirtualChannelClose(self.0) };
    }
}

fn event() -> io::Result<Mutex<OwnedHandle>> {
    let is_manual_reset = TRUE;
    let starts_signalled = FALSE;
    // SAFETY: the call takes no memory, and its handle is ours.
    unsafe { own(CreateEventW(null(), is_manual_reset, starts_signalled, null())) }.map(Mutex::new)
}

impl Channel {
    pub fn open() -> io::Result<Self> {
        let name = CString::new(CHANNEL)?;
        // SAFETY: the name ends in a NUL.
        let channel =
            unsafe { WTSVirtualChannelOpenEx(WTS_CURRENT_SESSION, name.as_ptr().cast(), WTS_CHANNEL_OPTION_DYNAMIC) };
        if channel.is_null() {
            // Never `NotFound`: Windows ends a session's programs along with it.
            return Err(io::Error::new(ErrorKind::ConnectionRefused, io::Error::last_os_error()));
        }
        let channel = WtsChannel(channel);
        let mut answer = null_mut();
        let mut length = 0;
        // SAFETY: on success `answer` points to a handle, which is the channel's and so is duplicated.
        let file = unsafe {
            check(WTSVirtualChannelQuery(channel.0, WTSVirtualFileHandle, &mut answer, &mut length))
                .map_err(io::Error::other)?;
            let file = BorrowedHandle::borrow_raw(answer.cast::<HANDLE>().read_unaligned()).try_clone_to_owned();
            WTSFreeMemory(answer);
            file?
        };
        let handles = RwLock::new(Some(Handles { file, _channel: channel }));
        Ok(Self { handles, is_closed: AtomicBool::new(false), read_event: event()?, write_event: event()? })
    }

    /// Appends what has arrived, and tells whether anything did in time.
    pub fn read(&self, received: &mut BytesMut, timeout: Duration) -> io::Result<bool> {
        let mut buffer = [0; READ_BYTES];
        // SAFETY: the buffer outlives the operation, which `perform` sees to its end.
        let read = |file, overlapped| unsafe {
            ReadFile(file, buffer.as_mut_ptr(), READ_BYTES as u32, null_mut(), overlapped)
        };
        let Some(length) = self.perform(&self.read_event.lock(), timeout, read)? else { return Ok(false) };
        let payload = buffer.get(CHUNK_HEADER_BYTES..length).ok_or(ErrorKind::UnexpectedEof)?;
        received.extend_from_slice(payload);
        Ok(true)
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            // SAFETY: as for reading.
            let write = |file, overlapped| unsafe {
                WriteFile(file, bytes.as_ptr(), bytes.len() as u32, null_mut(), overlapped)
            };
            let written = self.perform(&self.write_event.lock(), WRITE_PATIENCE, write)?;
            let written = written.filter(|written| *written > 0).ok_or(ErrorKind::TimedOut)?;
            bytes = bytes.get(written..).unwrap_or_default();
        }
        Ok(())
    }

    /// Starts an operation and waits until it has ended. `None` if it was cancelled, having done nothing.
    fn perform(
        &self,
        event: &OwnedHandle,
        timeout: Duration,
        start: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL,
    ) -> io::Result<Option<usize>> {
        let handles = self.handles.read();
        let file = handles.as_ref().ok_or(ErrorKind::NotConnected)?.file.as_raw_handle();
        let mut state = OVERLAPPED { hEvent: event.as_raw_handle(), ..OVERLAPPED::default() };
        let overlapped = &raw mut state;
        if let Err(cause) = check(start(file, overlapped))
            && cause.raw_os_error() != Some(ERROR_IO_PENDING as i32)
        {
            return Err(cause);
        }
        let mut length = 0;
        // SAFETY: the last call returns only once the system is done with `state`, cancelled or not.
        let outcome = unsafe {
            // `close` may have cancelled everything just before this began.
            if self.is_closed.load(Ordering::SeqCst)
                || WaitForSingleObject(event.as_raw_handle(), timeout.as_millis() as u32) != WAIT_OBJECT_0
            {
                CancelIoEx(file, overlapped);
            }
            let waits = TRUE;
            check(GetOverlappedResult(file, overlapped, &mut length, waits))
        };
        match outcome {
            Err(cause) if cause.raw_os_error() == Some(ERROR_OPERATION_ABORTED as i32) => Ok(None),
            outcome => outcome.map(|()| Some(length as usize)),
        }
    }

    /// Also ends any read or write that is under way.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        if let Some(handles) = &*self.handles.read() {
            // SAFETY: the handle is open while the lock is held.
            unsafe { CancelIoEx(handles.file.as_raw_handle(), null()) };
        }
        self.handles.write().take();
    }
}
