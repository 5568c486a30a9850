//! Saving the server's side of a connection, so that it can be replayed. The format is in docs/connecting.md.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::task::{Context, Poll, ready};

use bytes::BytesMut;
use ironrdp_pdu::mcs::{ConnectInitial, decode_send_data_indication};
use ironrdp_pdu::x224::{X224, X224Data};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::OnceCell;
use tokio::time::Instant;

use super::options::ConnectOptions;
use super::scrubbing::scrub;
use super::transport::{Transport, pdu_length};
use crate::{Error, Readers, Result, Secret, run_blocking, write_whole};

const MAX_RECORDED_BYTES: usize = 64 << 20;
/// In a recording, the static channels have their ids in this order, whatever the client's was.
const CHANNELS: [&str; 4] = ["rdpdr", "rdpsnd", "cliprdr", "drdynvc"];
const FIRST_CHANNEL: usize = 1004;
/// Where a Send Data Indication has its channel's id.
const CHANNEL_ID: std::ops::Range<usize> = 10..12;

/// Where a session's connections are saved.
#[derive(Clone)]
pub(super) struct Recorder {
    path: PathBuf,
    connections: Arc<AtomicU32>,
    secrets: Vec<Secret>,
}

impl Recorder {
    /// Fails now if the file could not be written later.
    pub fn from_options(options: &ConnectOptions) -> Result<Option<Self>> {
        let Some(path) = &options.record else { return Ok(None) };
        let unwritable = |cause| Error::file("record into", path, cause);
        let path = std::path::absolute(path).map_err(unwritable)?;
        if path.is_dir() {
            return Err(unwritable(io::ErrorKind::IsADirectory.into()));
        }
        tempfile::tempfile_in(path.parent().unwrap_or(&path)).map_err(unwritable)?;
        Ok(Some(Self { path, connections: Arc::default(), secrets: options.all_secrets() }))
    }

    /// Records what is read from a stream that has got through NLA.
    pub fn tap(&self, stream: Transport) -> (Transport, Recording) {
        let number = self.connections.fetch_add(1, Ordering::Relaxed) + 1;
        let path = if number == 1 { self.path.clone() } else { self.path.with_added_extension(number.to_string()) };
        let capture = Arc::<Mutex<Capture>>::default();
        let recording =
            Recording { path, secrets: self.secrets.clone(), capture: capture.clone(), saved: Arc::default() };
        (Box::new(Tap { stream, capture }), recording)
    }
}

/// One connection's recording.
#[derive(Clone)]
pub(crate) struct Recording {
    path: PathBuf,
    secrets: Vec<Secret>,
    capture: Arc<Mutex<Capture>>,
    saved: Arc<OnceCell<()>>,
}

impl Recording {
    /// The first call writes the file, and every call waits for that.
    pub async fn save(&self) {
        let Self { path, secrets, capture, .. } = self.clone();
        let saving = run_blocking(move || {
            let closed = Capture { room: 0, ..Capture::default() };
            let capture = std::mem::replace(&mut *capture.lock(), closed);
            capture.write_to(&path, &secrets)
        });
        self.saved.get_or_init(async || saving.await.unwrap_or_else(|error| tracing::error!("{error}"))).await;
    }
}

struct Capture {
    /// The client's first message, which lists its channels.
    request: Vec<u8>,
    reads: Vec<(Instant, Vec<u8>)>,
    /// How many more bytes may be kept.
    room: usize,
}

impl Default for Capture {
    fn default() -> Self {
        Self { request: Vec::new(), reads: Vec::new(), room: MAX_RECORDED_BYTES }
    }
}

impl Capture {
    /// The id that each of the client's channels gets.
    fn channel_ids(&self) -> Option<Vec<u16>> {
        let X224(X224Data { data }) = ironrdp_core::decode(&self.request).ok()?;
        let request = ironrdp_core::decode::<ConnectInitial>(&data).ok()?;
        let channels = &request.conference_create_request.gcc_blocks().network.as_ref()?.channels;
        let mut ids = Vec::new();
        for channel in channels {
            let index = CHANNELS.iter().position(|known| Some(*known) == channel.name.as_str())?;
            ids.push((FIRST_CHANNEL + index) as u16);
        }
        Some(ids)
    }

    fn write_to(self, path: &Path, secrets: &[Secret]) -> Result<()> {
        let channel_ids = self.channel_ids().unwrap_or_default();
        let mut file = Vec::new();
        let mut unread = BytesMut::new();
        // The server's first data answers the client's logon information.
        let mut first_data_at = None;
        for (read_at, bytes) in self.reads {
            unread.extend_from_slice(&bytes);
            while let Ok(Some(length)) = pdu_length(&unread)
                && length <= unread.len()
            {
                let mut pdu = unread.split_to(length);
                if let Ok(channel_id) = decode_send_data_indication(&pdu).map(|data| data.channel_id) {
                    first_data_at.get_or_insert(read_at);
                    scrub(&mut pdu, secrets);
                    if let Some(id) = channel_ids.get(usize::from(channel_id).wrapping_sub(FIRST_CHANNEL)) {
                        pdu[CHANNEL_ID].copy_from_slice(&id.to_be_bytes());
                    }
                }
                let milliseconds = (read_at - first_data_at.unwrap_or(read_at)).as_millis() as u32;
                file.extend(milliseconds.to_le_bytes());
                file.extend((length as u32).to_le_bytes());
                file.extend_from_slice(&pdu);
            }
        }
        write_whole(path, &file, Readers::Owner).map_err(|cause| Error::file("record into", path, cause))
    }
}

struct Tap {
    stream: Transport,
    capture: Arc<Mutex<Capture>>,
}

impl AsyncRead for Tap {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
        let mut capture = self.capture.lock();
        let read = &buffer.filled()[start..];
        let kept = &read[..read.len().min(capture.room)];
        if !kept.is_empty() {
            capture.room -= kept.len();
            capture.reads.push((Instant::now(), kept.to_vec()));
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Tap {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let mut capture = self.capture.lock();
        if capture.request.is_empty() && capture.room == MAX_RECORDED_BYTES {
            capture.request = bytes.to_vec();
        }
        drop(capture);
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
