//! This crate's own parsers, for property tests and fuzzing. It is no stable interface.

use crate::connect::Address;
use crate::input::{Layout, LayoutName, parse_chord};
use crate::{ConnectOptions, Result};

/// The address as it is printed.
pub fn address(text: &str) -> Result<String> {
    Address::parse(text, None, 3389).map(|address| address.to_string())
}

/// The scancodes of a chord on a layout.
pub fn chord(text: &str, layout: &str) -> Result<Vec<u16>> {
    let layout = Layout::load(LayoutName::parse(layout)?, false);
    Ok(parse_chord(text, layout)?.into_iter().map(|key| key.0).collect())
}

/// The options that an `.rdp` file gives, and its warnings.
pub fn rdp_file(path: &std::path::Path) -> Result<(ConnectOptions, Vec<String>)> {
    let mut options = ConnectOptions::default();
    let warnings = crate::connect::apply_rdp_file(path, &mut options)?;
    Ok((options, warnings))
}

/// A server's messages with their compression flags, as they were before compression, up to the first that is refused.
pub fn decompression(messages: &[(u8, &[u8])]) -> Vec<Vec<u8>> {
    let mut history = crate::driver::History::default();
    messages.iter().map_while(|(flags, data)| history.expand(*flags, data).ok().map(<[u8]>::to_vec)).collect()
}
