//! Input for a server that takes none on the fast path, such as VirtualBox's ([MS-RDPBCGR] 2.2.8.1.1.3).

use ironrdp_core::WriteBuf;
use ironrdp_pdu::input::fast_path::{FastPathInputEvent, KeyboardFlags};
use ironrdp_pdu::input::sync::SyncToggleFlags;
use ironrdp_pdu::input::{InputEvent, InputEventPdu, ScanCodePdu, SyncPdu, UnicodePdu, scan_code, unicode};
use ironrdp_pdu::rdp::headers::{ShareDataPdu, encode_share_data};

/// What each slow-path PDU names in its headers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlowPath {
    pub user_id: u16,
    pub io_channel_id: u16,
    pub share_id: u32,
}

impl SlowPath {
    pub fn encode(self, events: &[FastPathInputEvent]) -> Vec<u8> {
        let input = ShareDataPdu::Input(InputEventPdu(events.iter().filter_map(converted).collect()));
        let mut pdu = WriteBuf::new();
        encode_share_data(self.user_id, self.io_channel_id, self.share_id, input, &mut pdu)
            .expect("input events have a fixed size");
        pdu.filled().to_vec()
    }
}

/// `None` for the kinds of event that this client never sends.
fn converted(event: &FastPathInputEvent) -> Option<InputEvent> {
    Some(match event {
        FastPathInputEvent::KeyboardEvent(fast, code) => {
            let mut flags = scan_code::KeyboardFlags::empty();
            flags.set(scan_code::KeyboardFlags::RELEASE, fast.contains(KeyboardFlags::RELEASE));
            flags.set(scan_code::KeyboardFlags::EXTENDED, fast.contains(KeyboardFlags::EXTENDED));
            flags.set(scan_code::KeyboardFlags::EXTENDED_1, fast.contains(KeyboardFlags::EXTENDED1));
            InputEvent::ScanCode(ScanCodePdu { flags, key_code: (*code).into() })
        }
        FastPathInputEvent::UnicodeKeyboardEvent(fast, unit) => {
            let mut flags = unicode::KeyboardFlags::empty();
            flags.set(unicode::KeyboardFlags::RELEASE, fast.contains(KeyboardFlags::RELEASE));
            InputEvent::Unicode(UnicodePdu { flags, unicode_code: *unit })
        }
        FastPathInputEvent::MouseEvent(mouse) => InputEvent::Mouse(*mouse),
        FastPathInputEvent::MouseEventEx(mouse) => InputEvent::MouseX(*mouse),
        // The lock keys have the same bits on both paths.
        FastPathInputEvent::SyncEvent(locks) => {
            InputEvent::Sync(SyncPdu { flags: SyncToggleFlags::from_bits_retain(locks.bits().into()) })
        }
        _ => return None,
    })
}
