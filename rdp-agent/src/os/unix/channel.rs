//! A dynamic channel, through the socket of xrdp's channel server.

use std::io::{self, ErrorKind, Read as _, Write as _};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use bytes::BytesMut;
use rdp_agent_protocol::CHANNEL;

use crate::os::WRITE_PATIENCE;

const READ_BYTES: usize = 64 * 1024;
/// Giving up on an answer that then comes costs xrdp one of its 255 channels for good.
const OPEN_PATIENCE: Duration = Duration::from_secs(3);
const STATUS_OK: [u8; 4] = [0; 4];

pub struct Channel(UnixStream);

/// Connects to the channel server of this display.
fn connect() -> Option<UnixStream> {
    let display = std::env::var("DISPLAY").unwrap_or_default();
    // The variable has the form `host:number.screen`.
    let number = display.rsplit(':').next().and_then(|rest| rest.split('.').next()).unwrap_or_default();
    let mut folders = Vec::new();
    if let Some(folder) = std::env::var_os("XRDP_SOCKET_PATH") {
        folders.push(PathBuf::from(folder));
    }
    // xrdp 0.10 has a folder for each user, and 0.9 has not.
    folders.push(PathBuf::from(format!("/run/xrdp/sockdir/{}", rustix::process::getuid().as_raw())));
    folders.push(PathBuf::from("/run/xrdp/sockdir"));
    folders.iter().find_map(|folder| UnixStream::connect(folder.join(format!("xrdpapi_{number}"))).ok())
}

/// The request to open a channel, as xrdp's own `xrdpapi` library sends it.
fn open_request() -> Vec<u8> {
    /// The four numbers around the name.
    const FIXED_BYTES: u32 = 16;
    const VERSION: u32 = 0;
    const FLAG_DYNAMIC: u32 = 1;

    let name_length = CHANNEL.len() as u32;
    let total_length = FIXED_BYTES + name_length;
    let mut request = Vec::new();
    request.extend_from_slice(&total_length.to_le_bytes());
    request.extend_from_slice(&VERSION.to_le_bytes());
    request.extend_from_slice(&name_length.to_le_bytes());
    request.extend_from_slice(CHANNEL.as_bytes());
    request.extend_from_slice(&FLAG_DYNAMIC.to_le_bytes());
    request
}

impl Channel {
    /// Fails with `NotFound` if there is no xrdp desktop, as opposed to no client.
    pub fn open() -> io::Result<Self> {
        let mut socket = connect().ok_or(ErrorKind::NotFound)?;
        socket.set_read_timeout(Some(OPEN_PATIENCE))?;
        socket.set_write_timeout(Some(WRITE_PATIENCE))?;

        socket.write_all(&open_request())?;
        let mut status = [0; 4];
        socket.read_exact(&mut status)?;
        if status == STATUS_OK { Ok(Self(socket)) } else { Err(ErrorKind::ConnectionRefused.into()) }
    }

    /// Appends what has arrived, and tells whether anything did in time.
    pub fn read(&self, received: &mut BytesMut, timeout: Duration) -> io::Result<bool> {
        self.0.set_read_timeout(Some(timeout))?;
        let mut buffer = [0; READ_BYTES];
        match (&self.0).read(&mut buffer) {
            Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
            Ok(length) => {
                received.extend_from_slice(&buffer[..length]);
                Ok(true)
            }
            Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(false),
            Err(cause) => Err(cause),
        }
    }

    pub fn write_all(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.0).write_all(bytes)
    }

    /// Also ends any read or write that is under way.
    pub fn close(&self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}
