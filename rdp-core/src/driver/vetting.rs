//! Bounds on what IronRDP would otherwise gather for as long as a server goes on sending.

use std::sync::{Arc, Weak};

use bytes::Buf as _;
use ironrdp_graphics::pointer::DecodedPointer;

use super::parts::{Part, Place, updates};
use super::static_channel::{Chunk, FIRST, LAST};
use crate::Disconnect;

/// Servers cut updates into pieces of 16 KiB, and we offer to take 8 MiB.
const MAX_FRAGMENTS: usize = 2048;
const MAX_POINTER_FRAGMENTS: usize = 48;
/// The largest that the specification allows ([MS-RDPBCGR] 2.2.7.2.7).
const MAX_POINTER_SIDE: u16 = 384;
/// We offer a cache of 32.
const MAX_POINTERS: usize = 128;
/// A dynamic channel's PDU has at most 1,600 bytes by the specification.
const MAX_DYNAMIC_PDU_BYTES: usize = 1 << 20;
const MAX_DYNAMIC_MESSAGE_BYTES: u32 = 128 << 20;

// The codes of the fast-path updates that carry a pointer's picture ([MS-RDPBCGR] 2.2.9.1.2.1).
const COLOR_POINTER: u8 = 9;
const NEW_POINTER: u8 = 11;
const LARGE_POINTER: u8 = 12;

// The first byte of a dynamic channel's PDU ([MS-RDPEDYC] 2.2): two commands of its high half, and bits of its low half.
const DATA_FIRST: u8 = 2;
const DATA_FIRST_COMPRESSED: u8 = 6;
const FOUR_BYTE_LENGTH: u8 = 0x08;
const CHANNEL_ID_SIZE: u8 = 0x03;

#[derive(Default)]
pub(super) struct Vetting {
    fragments: usize,
    pointers: Vec<Weak<DecodedPointer>>,
    dynamic_bytes: usize,
}

fn refuse_if(is_excessive: bool, what: &str) -> Result<(), Disconnect> {
    if is_excessive { Err(Disconnect::unreadable(what)) } else { Ok(()) }
}

impl Vetting {
    pub fn fast_path(&mut self, pdu: &[u8]) -> Result<(), Disconnect> {
        let mut pointer_pieces = 0;
        for part in updates(pdu) {
            let Part::Update(update) = part else { break };
            let is_pointer = matches!(update.code(), COLOR_POINTER | NEW_POINTER | LARGE_POINTER);
            let is_continued = matches!(update.place(), Place::Next | Place::Last);
            self.fragments = if is_continued { self.fragments + 1 } else { 0 };
            pointer_pieces += usize::from(is_pointer);
            refuse_if(self.fragments > MAX_FRAGMENTS, "an update in too many fragments")?;
            refuse_if(
                is_pointer && self.fragments.max(pointer_pieces) > MAX_POINTER_FRAGMENTS,
                "too much of a pointer",
            )?;
        }
        Ok(())
    }

    pub fn pointer(&mut self, pointer: &Arc<DecodedPointer>) -> Result<(), Disconnect> {
        self.pointers.retain(|kept| kept.strong_count() > 0 && kept.as_ptr() != Arc::as_ptr(pointer));
        self.pointers.push(Arc::downgrade(pointer));
        refuse_if(pointer.width.max(pointer.height) > MAX_POINTER_SIDE, "an oversized pointer")?;
        refuse_if(self.pointers.len() > MAX_POINTERS, "more pointers than its cache holds")
    }

    /// Looks at a chunk of the static channel that carries the dynamic ones ([MS-RDPEDYC] 2.2).
    pub fn dynamic_chunk(&mut self, chunk: &[u8]) -> Result<(), Disconnect> {
        let Some(Chunk { flags, data, .. }) = Chunk::parse(chunk) else { return Ok(()) };
        let is_first = flags & FIRST != 0 || self.dynamic_bytes == 0;
        let is_last = flags & LAST != 0;
        self.dynamic_bytes = if is_last { 0 } else { self.dynamic_bytes + data.len() };
        refuse_if(self.dynamic_bytes > MAX_DYNAMIC_PDU_BYTES, "an endless dynamic channel PDU")?;
        // Only a length of four bytes can be too large. It follows the channel's id.
        if let [header, rest @ ..] = data
            && is_first
            && matches!(header >> 4, DATA_FIRST | DATA_FIRST_COMPRESSED)
            && header & FOUR_BYTE_LENGTH != 0
        {
            let id_bytes: usize = 1 << (header & CHANNEL_ID_SIZE);
            let length = rest.get(id_bytes..).and_then(|mut rest| rest.try_get_u32_le().ok());
            let is_oversized = length.is_none_or(|length| length > MAX_DYNAMIC_MESSAGE_BYTES);
            refuse_if(is_oversized, "an oversized dynamic channel message")?;
        }
        Ok(())
    }
}
