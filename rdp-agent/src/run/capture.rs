//! One of a command's outputs, as bounded text.

use std::io::{ErrorKind, Read};

use rdp_agent_protocol::Output;

use super::charset::Charset;

const READ_BYTES: usize = 16 * 1024;

#[derive(Default)]
pub struct Capture {
    /// What the client has not confirmed yet.
    text: String,
    /// The offset of that in all the text that was kept.
    start: u64,
    cut_bytes: u64,
    /// Stays set until there is room again, so that no short piece slips in after a gap.
    is_full: bool,
}

impl Capture {
    pub fn push(&mut self, text: &str, limit: usize) {
        let room = if self.is_full { 0 } else { limit.saturating_sub(self.text.len()) };
        let (kept, cut) = text.split_at(text.floor_char_boundary(room));
        self.text.push_str(kept);
        self.cut_bytes += cut.len() as u64;
        self.is_full |= !cut.is_empty();
    }

    pub fn end(&self) -> u64 {
        self.start + self.text.len() as u64
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn forget_before(&mut self, offset: u64) {
        let confirmed = usize::try_from(offset.saturating_sub(self.start)).unwrap_or(usize::MAX);
        let length = self.text.floor_char_boundary(confirmed);
        self.text = self.text.split_off(length);
        self.start += length as u64;
        if length > 0 {
            self.is_full = false;
        }
    }

    pub fn output(&self) -> Output {
        Output { text: self.text.clone(), cut_bytes: self.cut_bytes }
    }
}

/// Reads a pipe to its end, and passes on whole characters.
pub fn decode(mut pipe: impl Read, charset: Charset, mut take: impl FnMut(&str)) {
    let mut decode = charset.decoder();
    let mut bytes = vec![0; READ_BYTES];
    loop {
        let length = match pipe.read(&mut bytes) {
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            read => read.unwrap_or(0),
        };
        take(&decode(&bytes[..length]));
        if length == 0 {
            return;
        }
    }
}
