//! The little of HTTP/1.1 that gateways and proxies need. A client library would not hand over the open stream.

use std::io;

use bytes::{Buf as _, BytesMut};

use super::transport::Wire;

const MAX_HEAD_BYTES: usize = 64 * 1024;
const MAX_HEADERS: usize = 64;
const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_CHUNK_LINE_BYTES: usize = 1024;
const LINE_BREAK: &[u8] = b"\r\n";

/// The head of a response.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Response {
    pub status: u16,
    /// The words after the status.
    pub reason: String,
    pub is_chunked: bool,
    /// Whether the server closes the connection after it.
    pub is_last: bool,
    content_length: usize,
    /// The values of `WWW-Authenticate`.
    challenges: Vec<String>,
}

impl Response {
    /// With its length, once all of it is there.
    pub fn parse(bytes: &[u8]) -> io::Result<Option<(usize, Self)>> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Response::new(&mut headers);
        let start = &bytes[..bytes.len().min(MAX_HEAD_BYTES)];
        let length = match head.parse(start).map_err(|_| malformed("its answer is not HTTP"))? {
            httparse::Status::Complete(length) => length,
            httparse::Status::Partial if start.len() < MAX_HEAD_BYTES => return Ok(None),
            httparse::Status::Partial => return Err(malformed("its answer's head is too long")),
        };
        let values = |name: &'static str| {
            let named = head.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
            named.map(|header| String::from_utf8_lossy(header.value).trim().to_owned())
        };
        let response = Self {
            status: head.code.unwrap_or(0),
            reason: head.reason.unwrap_or_default().trim().to_owned(),
            is_chunked: values("Transfer-Encoding").any(|coding| coding.eq_ignore_ascii_case("chunked")),
            is_last: values("Connection").any(|value| value.eq_ignore_ascii_case("close")),
            content_length: values("Content-Length").find_map(|value| value.parse().ok()).unwrap_or(0),
            challenges: values("WWW-Authenticate").collect(),
        };
        Ok(Some((length, response)))
    }

    /// The data that follows a scheme's name, if the server offers that scheme.
    pub fn offers(&self, scheme: &str) -> Option<&str> {
        self.challenges.iter().find_map(|challenge| {
            let (name, data) = challenge.split_once(' ').unwrap_or((challenge.as_str(), ""));
            name.eq_ignore_ascii_case(scheme).then(|| data.trim())
        })
    }

    pub async fn read_body(&self, wire: &mut Wire) -> io::Result<BytesMut> {
        let too_long = || malformed("its answer is too long");
        if !self.is_chunked {
            let length = Some(self.content_length).filter(|length| *length <= MAX_BODY_BYTES).ok_or_else(too_long)?;
            return wire.receive(|_| Ok(Some(length))).await;
        }
        let mut chunks = Chunks::default();
        let mut body = BytesMut::new();
        while !chunks.decode(&mut wire.unread, &mut body)? {
            if body.len() > MAX_BODY_BYTES {
                return Err(too_long());
            }
            wire.read_more().await?;
        }
        Ok(body)
    }
}

/// Sends a request, and reads the head of its response.
pub(super) async fn ask(wire: &mut Wire, request: &[u8]) -> io::Result<Response> {
    wire.send(request).await?;
    loop {
        if let Some((length, response)) = Response::parse(&wire.unread)? {
            wire.unread.advance(length);
            return Ok(response);
        }
        wire.read_more().await?;
    }
}

/// Where a body in chunked transfer coding stands (RFC 9112, section 7.1).
#[derive(Clone, Copy, Default)]
pub(crate) enum Chunks {
    #[default]
    BeforeChunk,
    /// With so many bytes of it to come.
    InChunk(u64),
    AfterChunk {
        was_last: bool,
    },
    Ended,
}

impl Chunks {
    /// Moves as much of the body as has arrived, and returns whether it has ended.
    pub fn decode(&mut self, input: &mut BytesMut, body: &mut BytesMut) -> io::Result<bool> {
        let broken = || malformed("its chunks are malformed");
        loop {
            *self = match *self {
                Self::Ended => return Ok(true),
                Self::BeforeChunk => {
                    let line = &input[..input.len().min(MAX_CHUNK_LINE_BYTES)];
                    let httparse::Status::Complete((length, size)) =
                        httparse::parse_chunk_size(line).map_err(|_| broken())?
                    else {
                        return if line.len() < MAX_CHUNK_LINE_BYTES { Ok(false) } else { Err(broken()) };
                    };
                    input.advance(length);
                    if size == 0 { Self::AfterChunk { was_last: true } } else { Self::InChunk(size) }
                }
                Self::InChunk(0) => Self::AfterChunk { was_last: false },
                Self::InChunk(_) if input.is_empty() => return Ok(false),
                Self::InChunk(left) => {
                    let taken = left.min(input.len() as u64);
                    body.extend_from_slice(&input.split_to(taken as usize));
                    Self::InChunk(left - taken)
                }
                Self::AfterChunk { .. } if input.len() < LINE_BREAK.len() => return Ok(false),
                Self::AfterChunk { .. } if !input.starts_with(LINE_BREAK) => return Err(broken()),
                Self::AfterChunk { was_last } => {
                    input.advance(LINE_BREAK.len());
                    if was_last { Self::Ended } else { Self::BeforeChunk }
                }
            }
        }
    }
}

pub(super) fn as_chunk(data: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", data.len()).as_bytes(), data, LINE_BREAK].concat()
}

fn malformed(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}
