//! How far the bytes that were written to a TCP connection have got.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use super::transport::Socket;

struct Counted {
    socket: Socket,
    written: u64,
}

/// A socket that counts what is written to it.
pub(super) struct CountingSocket(Arc<Mutex<Counted>>);

/// A view of a [`CountingSocket`] that does not keep it open.
#[derive(Clone)]
pub(crate) struct TcpProgress(Weak<Mutex<Counted>>);

impl CountingSocket {
    pub fn new(socket: Socket) -> Self {
        Self(Arc::new(Mutex::new(Counted { socket, written: 0 })))
    }

    pub fn progress(&self) -> TcpProgress {
        TcpProgress(Arc::downgrade(&self.0))
    }
}

impl TcpProgress {
    /// How many bytes the system has taken so far.
    pub fn written(&self) -> Option<u64> {
        Some(self.0.upgrade()?.lock().written)
    }

    /// How many of them the other end's system has acknowledged. `None` if this system does not tell.
    pub fn acknowledged(&self) -> Option<u64> {
        let counted = self.0.upgrade()?;
        let counted = counted.lock();
        acknowledged(&counted.socket.0, counted.written)
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
#[allow(unsafe_code, reason = "no safe wrapper has this query")]
fn acknowledged(stream: &TcpStream, written: u64) -> Option<u64> {
    let socket = std::os::fd::AsRawFd::as_raw_fd(stream);
    // The send queue holds what is unsent, and what is sent and not yet acknowledged.
    let mut queued: libc::c_int = 0;
    #[cfg(target_os = "linux")]
    // SAFETY: the socket is open, and this request writes one int.
    let status = unsafe { libc::ioctl(socket, libc::TIOCOUTQ, &raw mut queued) };
    #[cfg(target_os = "macos")]
    // SAFETY: the socket is open, and the length is that of the int.
    let status = unsafe {
        let mut length = size_of_val(&queued) as libc::socklen_t;
        libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_NWRITE, (&raw mut queued).cast(), &raw mut length)
    };
    (status == 0).then(|| written.saturating_sub(queued.unsigned_abs().into()))
}

#[cfg(windows)]
#[allow(unsafe_code, reason = "no safe wrapper has this query")]
fn acknowledged(stream: &TcpStream, _written: u64) -> Option<u64> {
    use windows_sys::Win32::Networking::WinSock::{SIO_TCP_INFO, TCP_INFO_v0, WSAIoctl};

    let socket = std::os::windows::io::AsRawSocket::as_raw_socket(stream) as usize;
    let version = 0_u32;
    let mut info = TCP_INFO_v0::default();
    let mut length = 0;
    // SAFETY: the socket is open, each length is that of its buffer, and the call is not overlapped.
    let status = unsafe {
        WSAIoctl(
            socket,
            SIO_TCP_INFO,
            (&raw const version).cast(),
            size_of_val(&version) as u32,
            (&raw mut info).cast(),
            size_of_val(&info) as u32,
            &raw mut length,
            std::ptr::null_mut(),
            None,
        )
    };
    // Bytes that were sent twice may have been counted twice.
    let doubtful = match info.BytesInFlight {
        0 => 0,
        in_flight => u64::from(in_flight) + u64::from(info.BytesRetrans),
    };
    (status == 0).then(|| info.BytesOut.saturating_sub(doubtful))
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn acknowledged(_: &TcpStream, _: u64) -> Option<u64> {
    None
}

impl AsyncRead for CountingSocket {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0.lock().socket).poll_read(cx, buffer)
    }
}

impl AsyncWrite for CountingSocket {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let mut counted = self.0.lock();
        let length = ready!(Pin::new(&mut counted.socket).poll_write(cx, bytes))?;
        counted.written += length as u64;
        Poll::Ready(Ok(length))
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0.lock().socket).poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0.lock().socket).poll_shutdown(cx)
    }
}
