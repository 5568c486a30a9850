//! Frames: the channel is a byte stream, on which many exchanges take turns.

use bytes::{Buf as _, BufMut as _, Bytes, BytesMut};

use crate::{Failure, FailureKind, Result};

/// One byte for the kind, four for the exchange and four for the body's length.
const HEADER_BYTES: usize = 9;
/// The longest body, and so the most that one exchange can put ahead of another at a time.
pub const MAX_BODY_BYTES: usize = 32 * 1024;
/// The longest message, in any number of frames.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// What either side may send in an exchange before it hears from the other.
pub const MIN_WINDOW_BYTES: usize = 2 * MAX_BODY_BYTES;
/// The most of an exchange's data that may be under way.
pub const MAX_WINDOW_BYTES: usize = 8 << 20;
/// Less than this is not worth a [`Kind::Taken`] or a [`Kind::Credit`].
pub const ACCOUNTING_BYTES: usize = MAX_BODY_BYTES / 2;

macro_rules! kinds {
    ($(#[doc = $doc:literal] $name:ident = $number:literal,)*) => {
        /// What a frame means. The header, `Hello` and `Dismiss` are the same in every version.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $(#[doc = $doc] $name = $number,)* }

        impl Kind {
            fn of(number: u8) -> Option<Self> {
                match number { $($number => Some(Self::$name),)* _ => None }
            }
        }
    };
}

kinds! {
    /// The agent's first frame.
    Hello = 1,
    /// The client has no use for this agent, which exits once its commands have ended.
    Dismiss = 2,
    /// The client's heartbeat, with a number in place of the exchange.
    Ping = 3,
    /// The answer to the ping of that number; with 0, the agent's own sign of life.
    Pong = 4,
    /// The client is about to disconnect, and asks the agent to close the channel.
    Bye = 5,
    /// The client begins an exchange.
    Open = 6,
    /// A piece of a message.
    Part = 7,
    /// The last piece of a message.
    Last = 8,
    /// The agent ends an exchange with a failure.
    Fail = 9,
    /// The agent may send this many more bytes.
    Credit = 10,
    /// The agent has dealt with this many more bytes.
    Taken = 11,
    /// The client ends an exchange, and wants its work stopped.
    Cancel = 12,
    /// The client ends an exchange as a lost link would: a command goes on, and a transfer can be resumed.
    Leave = 13,
}

/// A frame that was received.
#[derive(Debug)]
pub struct Frame {
    /// What it means.
    pub kind: Kind,
    /// The exchange that it belongs to.
    pub exchange: u32,
    /// Its data.
    pub body: Bytes,
}

impl Frame {
    /// The number of bytes that a `Credit` or a `Taken` speaks of.
    pub fn count(&self) -> usize {
        self.body.clone().try_get_u32_le().unwrap_or(0) as usize
    }
}

/// A frame as it travels: the kind, the exchange and the body's length, little-endian, and then the body.
pub fn encode(kind: Kind, exchange: u32, body: &[u8]) -> Vec<u8> {
    debug_assert!(body.len() <= MAX_BODY_BYTES);
    let mut frame = Vec::<u8>::with_capacity(HEADER_BYTES + body.len());
    frame.put_u8(kind as u8);
    frame.put_u32_le(exchange);
    frame.put_u32_le(body.len() as u32);
    frame.put_slice(body);
    frame
}

/// A `Credit` or a `Taken`.
pub fn encode_count(kind: Kind, exchange: u32, count: usize) -> Vec<u8> {
    encode(kind, exchange, &(count as u32).to_le_bytes())
}

/// Takes the next whole frame off the front of `received`, passing over kinds that a later version added.
pub fn take(received: &mut BytesMut) -> Result<Option<Frame>> {
    while let Some(mut header) = received.get(..HEADER_BYTES) {
        let kind = header.get_u8();
        let exchange = header.get_u32_le();
        let length = header.get_u32_le() as usize;
        if length > MAX_BODY_BYTES {
            return Err(Failure::new(FailureKind::Protocol, format!("a frame claims {length} bytes")));
        }
        if received.len() < HEADER_BYTES + length {
            break;
        }
        let body = received.split_to(HEADER_BYTES + length).freeze().slice(HEADER_BYTES..);
        if let Some(kind) = Kind::of(kind) {
            return Ok(Some(Frame { kind, exchange, body }));
        }
    }
    Ok(None)
}

/// The frames of one message.
pub fn pieces(message: &[u8]) -> impl Iterator<Item = (Kind, &[u8])> {
    // The last piece is empty only if the whole message is.
    let part_count = message.len().saturating_sub(1) / MAX_BODY_BYTES;
    let (parts, last) = message.split_at(part_count * MAX_BODY_BYTES);
    parts.chunks(MAX_BODY_BYTES).map(|part| (Kind::Part, part)).chain([(Kind::Last, last)])
}

/// Puts a message's pieces back together.
#[derive(Default)]
pub struct Assembly(Vec<u8>);

impl Assembly {
    /// Returns the message if this was its last piece.
    pub fn add(&mut self, piece: Frame) -> Result<Option<Bytes>> {
        if piece.kind == Kind::Last && self.0.is_empty() {
            return Ok(Some(piece.body));
        }
        Failure::check_limit("the size of a message in bytes", self.0.len() + piece.body.len(), MAX_MESSAGE_BYTES)?;
        self.0.extend_from_slice(&piece.body);
        if piece.kind != Kind::Last {
            return Ok(None);
        }
        let message = std::mem::take(&mut self.0);
        Ok(Some(message.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_of_every_size_survive_any_cut_of_the_stream() {
        for length in [0, 1, MAX_BODY_BYTES, MAX_BODY_BYTES + 1, 3 * MAX_BODY_BYTES] {
            let message = (0..length).map(|index| index as u8).collect::<Vec<_>>();
            let mut stream = vec![200, 0, 0, 0, 0, 1, 0, 0, 0, 0];
            stream.extend(pieces(&message).flat_map(|(kind, piece)| encode(kind, 7, piece)));
            let mut received = BytesMut::new();
            let mut assembly = Assembly::default();
            let mut messages = Vec::new();
            for bytes in stream.chunks(5) {
                received.extend_from_slice(bytes);
                while let Some(frame) = take(&mut received).unwrap() {
                    messages.extend(assembly.add(frame).unwrap());
                }
            }
            assert_eq!(messages, [message]);
        }
    }

    #[test]
    fn an_oversized_frame_is_refused_by_its_header() {
        assert_eq!(
            take(&mut BytesMut::from(&b"\x08\0\0\0\0\x01\x80\0\0"[..])).unwrap_err().kind,
            FailureKind::Protocol
        );
    }
}
