//! What a server can do, judged by its Demand Active PDU ([MS-RDPBCGR] 2.2.1.13.1).

use std::time::Duration;

use bytes::Buf as _;
use schemars::JsonSchema;
use serde::Serialize;

use crate::input::Scancode;

// The types of capability sets.
const GENERAL: u16 = 1;
const BITMAP: u16 = 2;
/// Not in the specification. Of the servers that call themselves Windows, only xrdp sends it.
const BITMAP_CACHE_V3_CODEC: u16 = 6;
const INPUT: u16 = 13;
const REMOTE_PROGRAMS: u16 = 23;
const WINDOW_LIST: u16 = 24;
/// xrdp has had it since 0.10.
const LARGE_POINTER: u16 = 27;
const SURFACE_COMMANDS: u16 = 28;

// The Input set's inputFlags (2.2.7.1.6).
const INPUT_FLAG_MOUSEX: u16 = 0x4;
const INPUT_FLAG_FASTPATH_INPUT: u16 = 0x8;
const INPUT_FLAG_UNICODE: u16 = 0x10;
const INPUT_FLAG_FASTPATH_INPUT2: u16 = 0x20;
const INPUT_FLAG_MOUSE_HWHEEL: u16 = 0x100;

/// One of the Surface Commands set's cmdFlags (2.2.7.2.9).
const FRAME_MARKERS: u16 = 0x10;

// The General set's osMajorType (2.2.7.1.1).
const OS_UNSPECIFIED: u16 = 0;
const OS_WINDOWS: u16 = 1;
const OS_UNIX: u16 = 4;

/// The make of a server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ServerKind {
    /// Windows' own Remote Desktop service.
    Windows,
    /// xrdp.
    Xrdp,
    /// Anything else, such as the servers built on FreeRDP.
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ServerTraits {
    pub kind: ServerKind,
    /// Before 0.10, whose clipboard knows only characters of 16 bits.
    pub is_old_xrdp: bool,
    /// GNOME's server, or another that is part of a Wayland desktop.
    pub is_compositor: bool,
    pub has_full_colour: bool,
    pub has_fast_path_input: bool,
    pub has_side_buttons: bool,
    pub has_horizontal_wheel: bool,
    pub offers_unicode: bool,
    pub has_frame_markers: bool,
    pub has_remote_app: bool,
}

impl ServerTraits {
    /// xrdp and FreeRDP's shadow server offer Unicode key events and then drop them without a word.
    pub fn honours_unicode(self) -> bool {
        self.offers_unicode && self.kind == ServerKind::Windows
    }

    pub fn is_windows(self) -> bool {
        self.kind == ServerKind::Windows
    }

    /// Whether announcing the lock keys' state sets it. FreeRDP's shadow server ignores that.
    pub fn honours_lock_keys(self) -> bool {
        self.kind != ServerKind::Other
    }

    /// FreeRDP's shadow server drops the Yen key of Japanese keyboards.
    pub fn drops_key(self, key: Scancode) -> bool {
        key == Scancode::YEN && self.kind == ServerKind::Other
    }

    /// FreeRDP's shadow server hands mouse events to X11 one at a time, so a window manager can act between them.
    pub fn lets_clicks_be_interrupted(self) -> bool {
        self.kind == ServerKind::Other && !self.is_compositor
    }

    pub fn clipboard_carries(self, character: char) -> bool {
        !self.is_old_xrdp || character.len_utf16() == 1
    }

    /// xrdp 0.9 sends only the low 16 bits of a character, which turns emoji into characters that are hardly ever used.
    pub fn may_have_damaged(self, copied: &str) -> bool {
        self.is_old_xrdp && copied.contains(|character| ('\u{f100}'..='\u{faff}').contains(&character))
    }

    /// How long the server may take to open a channel before it counts as not having it. Windows starts them from the
    /// user's session, so there the time counts from the logon.
    pub fn channel_grace(self) -> Duration {
        Duration::from_secs(if self.kind == ServerKind::Windows { 15 } else { 5 })
    }

    /// `None` if the PDU is something else.
    pub fn from_demand_active(pdu: &[u8]) -> Option<Self> {
        let sets = capability_sets(pdu)?;
        tracing::debug!(sets = ?sets.iter().map(|(kind, _)| kind).collect::<Vec<_>>(), "the server's capabilities");
        let first_field = |kind| {
            let (_, set) = sets.iter().find(|(other, _)| *other == kind)?;
            u16_at(set, 0)
        };
        let has_set = |kind: u16| sets.iter().any(|(other, _)| *other == kind);

        let os = first_field(GENERAL);
        let kind = match os {
            Some(OS_WINDOWS) if has_set(BITMAP_CACHE_V3_CODEC) => ServerKind::Xrdp,
            Some(OS_WINDOWS) => ServerKind::Windows,
            _ => ServerKind::Other,
        };
        let bits_per_pixel = first_field(BITMAP)?;
        let input = first_field(INPUT).unwrap_or(0);
        // FreeRDP's shadow server, which names no system, turns the horizontal wheel the wrong way.
        let offers_horizontal_wheel = input & INPUT_FLAG_MOUSE_HWHEEL != 0 && os != Some(OS_UNSPECIFIED);
        Some(Self {
            kind,
            is_old_xrdp: kind == ServerKind::Xrdp && !has_set(LARGE_POINTER),
            is_compositor: os == Some(OS_UNIX),
            has_full_colour: bits_per_pixel >= 24,
            has_fast_path_input: input & (INPUT_FLAG_FASTPATH_INPUT | INPUT_FLAG_FASTPATH_INPUT2) != 0,
            has_side_buttons: input & INPUT_FLAG_MOUSEX != 0,
            // xrdp has one without saying so.
            has_horizontal_wheel: offers_horizontal_wheel || kind == ServerKind::Xrdp,
            offers_unicode: input & INPUT_FLAG_UNICODE != 0,
            has_frame_markers: first_field(SURFACE_COMMANDS).is_some_and(|commands| commands & FRAME_MARKERS != 0),
            has_remote_app: [REMOTE_PROGRAMS, WINDOW_LIST].into_iter().all(|set| first_field(set).unwrap_or(0) != 0),
        })
    }
}

/// The type and the body of each capability set. `None` if this is not a Demand Active PDU.
fn capability_sets(pdu: &[u8]) -> Option<Vec<(u16, &[u8])>> {
    const PDU_TYPE_AT: usize = 2;
    /// The type together with the protocol's version.
    const DEMAND_ACTIVE: u16 = 0x11;
    const SOURCE_DESCRIPTOR_LENGTH_AT: usize = 10;
    /// All the fields before the sets, apart from the source descriptor.
    const FIXED_BYTES: usize = 18;
    const SET_LENGTH_AT: usize = 2;
    const SET_HEADER_BYTES: usize = 4;

    let data = ironrdp_pdu::mcs::decode_send_data_indication(pdu).ok()?.user_data;
    if u16_at(data, PDU_TYPE_AT)? != DEMAND_ACTIVE {
        return None;
    }
    let descriptor_bytes = usize::from(u16_at(data, SOURCE_DESCRIPTOR_LENGTH_AT)?);
    let mut rest = data.get(FIXED_BYTES + descriptor_bytes..)?;
    let mut sets = Vec::new();
    while let Some(length) = u16_at(rest, SET_LENGTH_AT) {
        let length = usize::from(length).max(SET_HEADER_BYTES);
        let Some(set) = rest.split_off(..length) else { break };
        sets.push((u16_at(set, 0)?, &set[SET_HEADER_BYTES..]));
    }
    Some(sets)
}

fn u16_at(bytes: &[u8], at: usize) -> Option<u16> {
    bytes.get(at..)?.try_get_u16_le().ok()
}
