//! A socket in a folder that only its owner can enter.

use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt as _;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, geteuid, kill_process, setsid};
use tokio::signal::unix::{SignalKind, signal};

pub struct Listener {
    socket: tokio::net::UnixListener,
    /// A socket's path has room for about 100 bytes, which the session's own folder may not leave.
    folder: tempfile::TempDir,
}

impl Listener {
    pub fn new() -> io::Result<Self> {
        let folder =
            tempfile::Builder::new().prefix("rdpctl-").permissions(std::fs::Permissions::from_mode(0o700)).tempdir()?;
        Ok(Self { socket: tokio::net::UnixListener::bind(folder.path().join("socket"))?, folder })
    }

    pub fn address(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    pub async fn accept(&mut self) -> io::Result<tokio::net::UnixStream> {
        let (stream, _) = self.socket.accept().await?;
        if stream.peer_cred()?.uid() == geteuid().as_raw() {
            Ok(stream)
        } else {
            Err(io::ErrorKind::PermissionDenied.into())
        }
    }
}

pub struct Stream(UnixStream);

impl Stream {
    /// Reads and writes give up after `timeout`.
    pub fn open(address: &Path, timeout: Duration) -> io::Result<Self> {
        let stream = UnixStream::connect(address)?;
        stream.set_read_timeout(Some(timeout))?;
        stream.set_write_timeout(Some(timeout))?;
        Ok(Self(stream))
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// On Unix the daemon detaches itself, in `leave_terminal`.
pub fn detach(_: &mut Command) {}

pub fn leave_terminal() {
    let _ = setsid();
}

pub async fn told_to_end() {
    match signal(SignalKind::terminate()) {
        Ok(mut terminate) => _ = terminate.recv().await,
        Err(_) => std::future::pending().await,
    }
}

pub fn end(pid: u32, by_force: bool) {
    let signal = if by_force { Signal::KILL } else { Signal::TERM };
    if let Some(pid) = Pid::from_raw(pid as i32) {
        let _ = kill_process(pid, signal);
    }
}
