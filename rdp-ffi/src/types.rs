//! The header's handles, constants and plain structs.

/// Goes up when the ABI gains something. Nothing is ever removed or changed.
pub const RDP_ABI_VERSION: u32 = 1;

/// How a function ended.
pub type rdp_status = i32;
/// It succeeded.
pub const RDP_OK: rdp_status = 0;
/// It failed; the error object says why.
pub const RDP_FAILED: rdp_status = 1;
/// `rdp_queue_next` found no completion in time.
pub const RDP_EMPTY: rdp_status = 2;

/// A remote desktop.
pub type rdp_session = u64;
/// One immutable picture of a desktop.
pub type rdp_frame = u64;
/// What an operation gave.
pub type rdp_result = u64;
/// Why something failed.
pub type rdp_error = u64;
/// Where submitted calls complete.
pub type rdp_queue = u64;
/// A submitted call. It needs no freeing, and goes stale once its completion is taken.
pub type rdp_call_id = u64;

/// The primary mouse button.
pub const RDP_BUTTON_LEFT: u32 = 0;
/// The context menu button.
pub const RDP_BUTTON_RIGHT: u32 = 1;
/// The wheel, pressed.
pub const RDP_BUTTON_MIDDLE: u32 = 2;
/// The first side button.
pub const RDP_BUTTON_BACK: u32 = 3;
/// The second side button.
pub const RDP_BUTTON_FORWARD: u32 = 4;

/// Borrowed bytes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rdp_bytes {
    /// The first byte.
    pub data: *const u8,
    /// How many there are.
    pub length: usize,
}
