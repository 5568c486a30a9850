//! Taking a PDU apart into the messages that a server may bundle in it.

use bytes::Buf as _;
use ironrdp_pdu::mcs::decode_send_data_indication;

pub(super) enum Part<'a> {
    Update(Update<'a>),
    /// The rest of a fast-path PDU that is cut short, which is the decoder's to judge.
    Truncated(&'a [u8]),
    ShareControl {
        initiator_id: u16,
        channel_id: u16,
        bytes: &'a [u8],
    },
}

/// [MS-RDPBCGR] 2.2.9.1.2.1.
pub(super) struct Update<'a> {
    /// Its code and its place among fragments.
    pub header: u8,
    pub flags: Option<u8>,
    pub data: &'a [u8],
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Whole,
    First,
    Next,
    Last,
}

/// A PDU for another channel has none.
pub(super) fn parts(pdu: &[u8], io_channel_id: u16) -> Vec<Part<'_>> {
    match pdu[0] {
        3 => share_control_pdus(pdu, io_channel_id).unwrap_or_default(),
        _ => updates(pdu).collect(),
    }
}

pub(super) fn updates(pdu: &[u8]) -> impl Iterator<Item = Part<'_>> {
    fn take<'a>(rest: &mut &'a [u8]) -> Option<Update<'a>> {
        let header = rest.try_get_u8().ok()?;
        let flags = if header & 0x80 == 0 { None } else { Some(rest.try_get_u8().ok()?) };
        let length = usize::from(rest.try_get_u16_le().ok()?);
        Some(Update { header: header & 0x3f, flags, data: rest.split_off(..length)? })
    }
    let mut rest = pdu.get(if pdu[1] & 0x80 == 0 { 2 } else { 3 }..).unwrap_or_default();
    std::iter::from_fn(move || {
        let all = Some(std::mem::take(&mut rest)).filter(|all| !all.is_empty())?;
        let mut after = all;
        let Some(update) = take(&mut after) else { return Some(Part::Truncated(all)) };
        rest = after;
        Some(Part::Update(update))
    })
}

/// Each begins with its length (2.2.8.1.1.1.1). Where that is no help, the rest counts as one.
fn share_control_pdus(pdu: &[u8], io_channel_id: u16) -> Option<Vec<Part<'_>>> {
    let indication = decode_send_data_indication(pdu).ok().filter(|message| message.channel_id == io_channel_id)?;
    let mut rest = indication.user_data;
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let length = { rest }.try_get_u16_le().map(usize::from).ok().filter(|length| (6..rest.len()).contains(length));
        let bytes = rest.split_off(..length.unwrap_or(rest.len()))?;
        parts.push(Part::ShareControl { initiator_id: indication.initiator_id, channel_id: io_channel_id, bytes });
    }
    Some(parts)
}

/// The Share Data Header (2.2.8.1.1.1.2) and what follows it.
pub(super) fn share_data(bytes: &[u8]) -> Option<(&[u8; 18], &[u8])> {
    bytes.split_first_chunk().filter(|(header, _)| header[2..4] == [0x17, 0])
}

/// The body of each Save Session Info PDU (2.2.10.1) among the parts.
pub(crate) fn session_infos(pdu: &[u8], io_channel_id: u16) -> Vec<&[u8]> {
    const SAVE_SESSION_INFO: u8 = 38;
    let data = parts(pdu, io_channel_id).into_iter().filter_map(|part| match part {
        Part::ShareControl { bytes, .. } => share_data(bytes),
        _ => None,
    });
    data.filter(|(header, _)| header[14] == SAVE_SESSION_INFO).map(|(_, body)| body).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FrameMarker {
    Begin,
    End,
}

impl<'a> Part<'a> {
    /// A Frame Marker Command that has an update to itself (2.2.9.2.3).
    pub fn frame_marker(&self) -> Option<FrameMarker> {
        match self {
            Self::Update(Update { header: 4, data: [4, 0, action, _, _, _, _, _], .. }) => {
                Some(if *action == 0 { FrameMarker::Begin } else { FrameMarker::End })
            }
            _ => None,
        }
    }

    /// A Bitmap Update or a fragment of one, from either path (2.2.9.1.1.3.1.2, 2.2.9.1.2.1.2).
    pub fn bitmaps(&self) -> Option<(Place, &'a [u8])> {
        match *self {
            Self::Update(Update { header, data, .. }) if header & 0x0f == 1 => {
                Some(([Place::Whole, Place::Last, Place::First, Place::Next][usize::from(header >> 4)], data))
            }
            Self::ShareControl { bytes, .. } => share_data(bytes)
                .filter(|(header, body)| header[14] == 2 && body.starts_with(&[1, 0]))
                .map(|(_, body)| (Place::Whole, body)),
            _ => None,
        }
    }

    pub fn may_draw(&self) -> bool {
        match self {
            // That is the one surface command that does not.
            _ if self.frame_marker().is_some() => false,
            Self::Update(Update { header, .. }) if header & 0x0f == 4 => true,
            Self::Truncated(_) => true,
            _ => self.bitmaps().is_some(),
        }
    }
}
