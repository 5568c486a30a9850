//! Having TCP give up a path that acknowledges nothing, which is all there is to go by if the server ignores keep-alives.

use std::io;
use std::time::Duration;

use tokio::net::TcpStream;

/// A keep-alive goes out after one interval, so the system gets less than two more.
pub(super) fn watch(stream: &TcpStream, interval: Duration) -> io::Result<()> {
    let retry_interval = (interval / 2).max(Duration::from_secs(1));
    let keepalive = socket2::TcpKeepalive::new().with_time(interval).with_interval(retry_interval).with_retries(3);
    let probing = socket2::SockRef::from(stream).set_tcp_keepalive(&keepalive);
    // TCP sends no probes while data is unacknowledged, and by default sends that again for many minutes.
    limit_retransmission(stream, interval.mul_f64(1.5)).and(probing)
}

#[cfg(target_os = "linux")]
fn limit_retransmission(stream: &TcpStream, time: Duration) -> io::Result<()> {
    socket2::SockRef::from(stream).set_tcp_user_timeout(Some(time))
}

#[cfg(target_os = "macos")]
#[allow(unsafe_code, reason = "no safe wrapper has this option")]
fn limit_retransmission(stream: &TcpStream, time: Duration) -> io::Result<()> {
    /// From `netinet/tcp.h`.
    const TCP_RXT_CONNDROPTIME: libc::c_int = 0x80;

    let socket = std::os::fd::AsRawFd::as_raw_fd(stream);
    let seconds = time.as_secs_f64().ceil() as libc::c_int;
    let length = size_of_val(&seconds) as libc::socklen_t;
    // SAFETY: the socket is open, and the length is that of the int.
    let status = unsafe {
        libc::setsockopt(socket, libc::IPPROTO_TCP, TCP_RXT_CONNDROPTIME, (&raw const seconds).cast(), length)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(windows)]
#[allow(unsafe_code, reason = "no safe wrapper has this option")]
fn limit_retransmission(stream: &TcpStream, time: Duration) -> io::Result<()> {
    use windows_sys::Win32::Networking::WinSock::{IPPROTO_TCP, TCP_MAXRT, setsockopt};

    let socket = std::os::windows::io::AsRawSocket::as_raw_socket(stream) as usize;
    let seconds = time.as_secs_f64().ceil() as i32;
    // SAFETY: the socket is open, and the length is that of the number.
    let status = unsafe {
        setsockopt(socket, IPPROTO_TCP, TCP_MAXRT, (&raw const seconds).cast(), size_of_val(&seconds) as i32)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn limit_retransmission(_: &TcpStream, _: Duration) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
