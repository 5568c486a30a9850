//! Taking a PDU apart into the messages that a server may bundle in it.

use bytes::Buf as _;
use ironrdp_pdu::mcs::decode_send_data_indication;

/// The first byte of a slow-path PDU. Any other first byte begins a fast-path PDU.
pub(crate) const TPKT_VERSION: u8 = 3;
/// Set in the first byte of a fast-path PDU's length if a second byte follows ([MS-RDPBCGR] 2.2.9.1.2).
pub(super) const TWO_BYTE_LENGTH: u8 = 0x80;

// The bits of a fast-path update's header (2.2.9.1.2.1), and two of its codes.
const UPDATE_CODE: u8 = 0x0f;
const FRAGMENTATION: u8 = 0x30;
const HAS_COMPRESSION_FLAGS: u8 = 0x80;
const BITMAP: u8 = 1;
const SURFACE_COMMANDS: u8 = 4;

// The offsets of `pduType2` and `compressedType` in a Share Data Header (2.2.8.1.1.1.2).
pub(super) const DATA_TYPE_AT: usize = 14;
pub(super) const COMPRESSION_FLAGS_AT: usize = 15;

// Values of `pduType2`.
pub(super) const UPDATE: u8 = 2;
pub(super) const SAVE_SESSION_INFO: u8 = 38;

pub(super) enum Part<'a> {
    Update(Update<'a>),
    /// The rest of a fast-path PDU that is cut short, which is left for the decoder to accept or refuse.
    Truncated(&'a [u8]),
    ShareControl {
        initiator_id: u16,
        channel_id: u16,
        bytes: &'a [u8],
    },
}

/// A fast-path update ([MS-RDPBCGR] 2.2.9.1.2.1).
pub(super) struct Update<'a> {
    /// Its code and its place among fragments.
    pub header: u8,
    /// Its compression flags, if it has any.
    pub flags: Option<u8>,
    pub data: &'a [u8],
}

/// Which fragment of an update this is.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Whole,
    First,
    Next,
    Last,
}

impl<'a> Update<'a> {
    /// Takes one update from the front of `rest`.
    fn parse(rest: &mut &'a [u8]) -> Option<Self> {
        let header = rest.try_get_u8().ok()?;
        let flags = if header & HAS_COMPRESSION_FLAGS == 0 { None } else { Some(rest.try_get_u8().ok()?) };
        let length = usize::from(rest.try_get_u16_le().ok()?);
        let data = rest.split_off(..length)?;
        Some(Self { header: header & (UPDATE_CODE | FRAGMENTATION), flags, data })
    }

    pub fn code(&self) -> u8 {
        self.header & UPDATE_CODE
    }

    pub fn place(&self) -> Place {
        match (self.header & FRAGMENTATION) >> 4 {
            0 => Place::Whole,
            1 => Place::Last,
            2 => Place::First,
            _ => Place::Next,
        }
    }
}

pub(super) fn is_slow_path(pdu: &[u8]) -> bool {
    pdu[0] == TPKT_VERSION
}

/// The messages in a PDU. One that is not for the I/O channel has none.
pub(super) fn parts(pdu: &[u8], io_channel_id: u16) -> Vec<Part<'_>> {
    if is_slow_path(pdu) { share_control_pdus(pdu, io_channel_id).unwrap_or_default() } else { updates(pdu).collect() }
}

/// The updates in a fast-path PDU.
pub(super) fn updates(pdu: &[u8]) -> impl Iterator<Item = Part<'_>> {
    let header_bytes = if pdu[1] & TWO_BYTE_LENGTH == 0 { 2 } else { 3 };
    let mut rest = pdu.get(header_bytes..).unwrap_or_default();
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let all = std::mem::take(&mut rest);
        let mut after = all;
        let Some(update) = Update::parse(&mut after) else { return Some(Part::Truncated(all)) };
        rest = after;
        Some(Part::Update(update))
    })
}

/// Each begins with its length (2.2.8.1.1.1.1). If a length is implausible, all that is left counts as one PDU.
fn share_control_pdus(pdu: &[u8], io_channel_id: u16) -> Option<Vec<Part<'_>>> {
    const HEADER_BYTES: usize = 6;
    let indication = decode_send_data_indication(pdu).ok().filter(|message| message.channel_id == io_channel_id)?;
    let mut rest = indication.user_data;
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let mut header = rest;
        let length = match header.try_get_u16_le().map(usize::from) {
            Ok(length) if (HEADER_BYTES..rest.len()).contains(&length) => length,
            _ => rest.len(),
        };
        let bytes = rest.split_off(..length)?;
        parts.push(Part::ShareControl { initiator_id: indication.initiator_id, channel_id: io_channel_id, bytes });
    }
    Some(parts)
}

/// The Share Data Header (2.2.8.1.1.1.2) and what follows it.
pub(super) fn share_data(bytes: &[u8]) -> Option<(&[u8; 18], &[u8])> {
    // The `pduType` of a Data PDU in protocol version 1.
    const DATA_PDU: [u8; 2] = [0x17, 0];
    bytes.split_first_chunk().filter(|(header, _)| header[2..4] == DATA_PDU)
}

/// The body of each Save Session Info PDU (2.2.10.1) among the parts.
pub(crate) fn session_infos(pdu: &[u8], io_channel_id: u16) -> Vec<&[u8]> {
    let mut bodies = Vec::new();
    for part in parts(pdu, io_channel_id) {
        if let Part::ShareControl { bytes, .. } = part
            && let Some((header, body)) = share_data(bytes)
            && header[DATA_TYPE_AT] == SAVE_SESSION_INFO
        {
            bodies.push(body);
        }
    }
    bodies
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FrameMarker {
    Begin,
    End,
}

impl<'a> Part<'a> {
    /// A Frame Marker Command that has an update to itself (2.2.9.2.3).
    pub fn frame_marker(&self) -> Option<FrameMarker> {
        const FRAME_MARKER: u8 = 4;
        const BEGIN: u8 = 0;
        match self {
            // Two bytes each of command type and action, then four of frame id.
            Self::Update(Update {
                header: SURFACE_COMMANDS, data: [FRAME_MARKER, 0, action, _, _, _, _, _], ..
            }) => Some(if *action == BEGIN { FrameMarker::Begin } else { FrameMarker::End }),
            _ => None,
        }
    }

    /// Whether it begins with a Set or Stream Surface Bits Command that uses no codec (2.2.9.2.1, 2.2.9.2.2).
    pub fn is_plain_surface_bits(&self) -> bool {
        const SET_BITS: u8 = 1;
        const STREAM_BITS: u8 = 6;
        const CODEC_ID_AT: usize = 13;
        let Self::Update(update) = self else { return false };
        update.code() == SURFACE_COMMANDS
            && matches!(update.place(), Place::Whole | Place::First)
            && matches!(update.data, [SET_BITS | STREAM_BITS, 0, ..])
            && update.data.get(CODEC_ID_AT) == Some(&0)
    }

    /// A Bitmap Update or a fragment of one, from either path (2.2.9.1.1.3.1.2, 2.2.9.1.2.1.2).
    pub fn bitmaps(&self) -> Option<(Place, &'a [u8])> {
        const UPDATE_TYPE_BITMAP: [u8; 2] = [1, 0];
        match *self {
            Self::Update(ref update) if update.code() == BITMAP => Some((update.place(), update.data)),
            Self::ShareControl { bytes, .. } => {
                let (header, body) = share_data(bytes)?;
                let is_bitmap = header[DATA_TYPE_AT] == UPDATE && body.starts_with(&UPDATE_TYPE_BITMAP);
                is_bitmap.then_some((Place::Whole, body))
            }
            _ => None,
        }
    }

    pub fn may_draw(&self) -> bool {
        match self {
            // A frame marker is the one surface command that draws nothing.
            _ if self.frame_marker().is_some() => false,
            Self::Update(update) if update.code() == SURFACE_COMMANDS => true,
            Self::Truncated(_) => true,
            _ => self.bitmaps().is_some(),
        }
    }
}
