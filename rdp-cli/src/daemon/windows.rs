//! A named pipe for local callers. Its name is random and stands only in the session's folder, and by a pipe's default
//! rights only its creator and administrators can write to it.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::windows::fs::OpenOptionsExt as _;
use std::os::windows::io::AsRawHandle as _;
use std::os::windows::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

const DETACHED_PROCESS: u32 = 0x8;
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const SECURITY_IDENTIFICATION: u32 = 1 << 16;
const MAX_WRITE_BYTES: usize = 1 << 20;

pub struct Listener {
    name: String,
    next: NamedPipeServer,
}

impl Listener {
    pub fn new() -> io::Result<Self> {
        let name = format!(r"\\.\pipe\rdpctl-{}", rdp_automation::viewer::new_token().map_err(io::Error::other)?);
        Ok(Self { next: ServerOptions::new().first_pipe_instance(true).create(&name)?, name })
    }

    pub fn address(&self) -> PathBuf {
        self.name.clone().into()
    }

    pub async fn accept(&mut self) -> io::Result<NamedPipeServer> {
        let connected = self.next.connect().await;
        let taken = std::mem::replace(&mut self.next, ServerOptions::new().create(&self.name)?);
        connected.map(|()| taken)
    }
}

pub struct Stream {
    pipe: Arc<File>,
    timeout: Duration,
}

impl Stream {
    /// Reads and writes give up after `timeout`.
    pub fn open(address: &Path, timeout: Duration) -> io::Result<Self> {
        let pipe =
            OpenOptions::new().read(true).write(true).security_qos_flags(SECURITY_IDENTIFICATION).open(address)?;
        Ok(Self { pipe: pipe.into(), timeout })
    }

    /// A pipe has no timeouts, so a thread does the waiting. One that is left behind ends with this process.
    fn with_timeout<T: Send + 'static>(
        &self,
        work: impl FnOnce(&File) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (done, outcome) = mpsc::channel();
        let pipe = self.pipe.clone();
        std::thread::spawn(move || done.send(work(&pipe)));
        outcome.recv_timeout(self.timeout).map_err(|_| io::ErrorKind::TimedOut)?
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut bytes = vec![0; buffer.len()];
        let (length, bytes) = self.with_timeout(move |mut pipe| pipe.read(&mut bytes).map(|length| (length, bytes)))?;
        buffer.copy_from_slice(&bytes);
        Ok(length)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = bytes[..bytes.len().min(MAX_WRITE_BYTES)].to_vec();
        self.with_timeout(move |mut pipe| pipe.write(&bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A daemon that inherited our own output would keep whoever reads that waiting until the session ends.
#[allow(unsafe_code)]
pub fn detach(daemon: &mut Command) {
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: it only changes a flag, and fails harmlessly for a handle that is not valid.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    daemon.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
}

pub fn leave_terminal() {}

/// A detached process gets no signal.
pub async fn told_to_end() {
    std::future::pending().await
}

pub fn end(pid: u32, _by_force: bool) {
    let _ = Command::new("taskkill")
        .args(["/f", "/pid", &pid.to_string()])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
}
