//! What this client can do beyond what IronRDP says for it in the Confirm Active PDU ([MS-RDPBCGR] 2.2.1.13.2).

use ironrdp_core::{decode, encode_vec};
use ironrdp_pdu::mcs::SendDataRequest;
use ironrdp_pdu::rdp::capability_sets::{
    CapabilitySet, CmdFlags, FrameAcknowledge, GeneralExtraFlags, SurfaceCommands,
};
use ironrdp_pdu::rdp::headers::{ShareControlHeader, ShareControlPdu};
use ironrdp_pdu::x224::X224;

use super::server::{ServerKind, ServerTraits};

/// Frames are acknowledged as they are read, so this only has to cover those that are under way on a long link.
const UNACKNOWLEDGED_FRAMES: u32 = 20;

/// The PDU with our additions. `None` if it is not a Confirm Active PDU.
pub(crate) fn completed(pdu: &[u8], server: ServerTraits) -> Option<Vec<u8>> {
    let X224(request) = decode::<X224<SendDataRequest<'_>>>(pdu).ok()?;
    let mut header = decode::<ShareControlHeader>(&request.user_data).ok()?;
    let ShareControlPdu::ClientConfirmActive(confirm) = &mut header.share_control_pdu else { return None };
    let sets = &mut confirm.pdu.capability_sets;
    for set in sets.iter_mut() {
        if let CapabilitySet::General(general) = set {
            // Without it, a server need not send the cookie for reconnecting.
            general.extra_flags |= GeneralExtraFlags::AUTORECONNECT_SUPPORTED;
        }
    }
    // IronRDP asks for surface commands only together with codecs, and those are lossy.
    let mut flags = CmdFlags::empty();
    flags.set(CmdFlags::FRAME_MARKER, server.has_frame_markers);
    // Weston has no other way to send a picture. Without a codec, it sends the pixels as they are.
    flags.set(CmdFlags::SET_SURFACE_BITS, server.kind == ServerKind::Other);
    if !flags.is_empty() {
        sets.push(CapabilitySet::SurfaceCommands(SurfaceCommands { flags }));
    }
    if server.has_frame_markers {
        sets.push(CapabilitySet::FrameAcknowledge(FrameAcknowledge {
            max_unacknowledged_frame_count: UNACKNOWLEDGED_FRAMES,
        }));
    }
    let user_data = encode_vec(&header).ok()?;
    encode_vec(&X224(SendDataRequest { user_data: user_data.into(), ..request })).ok()
}
