//! What goes to the remote desktop without being aimed at anything: the mouse, the keyboard, the clipboard and drives.

pub mod clipboard;
pub mod drives;
pub mod keyboard;
pub mod mouse;
