//! The remote keyboard.

use serde::{Deserialize, Serialize};

/// The set 1 scancodes of the keys whose characters depend on the layout.
pub const CHARACTER_KEYS: [u16; 47] = [
    0x29, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, 0x09, 0x0a, 0x0b, 0x0c, 0x0d, // The row of digits
    0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19, 0x1a, 0x1b, // The top row of letters
    0x1e, 0x1f, 0x20, 0x21, 0x22, 0x23, 0x24, 0x25, 0x26, 0x27, 0x28, 0x2b, // The home row
    0x2c, 0x2d, 0x2e, 0x2f, 0x30, 0x31, 0x32, 0x33, 0x34, 0x35, // The bottom row
];

/// What the keys give now.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Keyboard {
    /// Each of [`CHARACTER_KEYS`] with its character alone and with Shift. A dead key has none.
    pub keys: Vec<(u16, [Option<char>; 2])>,
    /// Whether Caps Lock is on.
    pub is_caps_lock_on: bool,
    /// Whether the agent takes [`Request::EnterText`](crate::Request::EnterText).
    pub can_enter_text: bool,
}
