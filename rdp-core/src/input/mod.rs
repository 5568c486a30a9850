//! Mouse and keyboard, as whole gestures.

mod event;
mod gesture;
mod guard;
mod keyboard;
mod keys;
mod layout;
mod mouse;
mod slow_path;
mod typing;

pub(crate) use event::Devices;

pub(crate) use self::typing::landing::Shortcut;
pub use gesture::Gesture;
pub use keys::{CHARACTER_NAMES, KEY_NAMES};
pub(crate) use keys::{Scancode, parse_chord};
pub(crate) use layout::{Layout, LayoutName};
pub(crate) use slow_path::SlowPath;
pub(crate) use typing::Keyboard;
pub use typing::{Assistant, Keymap, Typing, TypingMethod};
