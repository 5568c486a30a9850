//! Undoes the two kinds of bulk compression that we offer ([MS-RDPBCGR] 3.1.8).
//!
//! IronRDP's decompressor comes with every other kind, in both directions, which costs each session 2.5 to 6.5 MB.

const KIND: u8 = 0x0f;
pub(super) const COMPRESSED: u8 = 0x20;
const AT_FRONT: u8 = 0x40;
const FLUSHED: u8 = 0x80;
/// The flags with which a message concerns the history.
pub(super) const ANY_FLAG: u8 = COMPRESSED | AT_FRONT | FLUSHED;

struct Kind {
    history_bytes: usize,
    /// One for each prefix of a copy's offset, from `110` on.
    offsets: &'static [OffsetCode],
}

/// How one range of offsets is written: a prefix, and then how far the offset is above the least of the range.
struct OffsetCode {
    prefix_bits: u32,
    value_bits: u32,
    least: usize,
}

/// RDP 4.0 (3.1.8.4.1) and RDP 5.0 (3.1.8.4.2).
const KINDS: [Kind; 2] = [
    Kind {
        history_bytes: 8 << 10,
        offsets: &[
            OffsetCode { prefix_bits: 3, value_bits: 13, least: 320 },
            OffsetCode { prefix_bits: 4, value_bits: 8, least: 64 },
            OffsetCode { prefix_bits: 4, value_bits: 6, least: 0 },
        ],
    },
    Kind {
        history_bytes: 64 << 10,
        offsets: &[
            OffsetCode { prefix_bits: 3, value_bits: 16, least: 2368 },
            OffsetCode { prefix_bits: 4, value_bits: 11, least: 320 },
            OffsetCode { prefix_bits: 5, value_bits: 8, least: 64 },
            OffsetCode { prefix_bits: 5, value_bits: 6, least: 0 },
        ],
    },
];

/// What the server compressed last, which its next messages copy from.
pub(crate) struct History {
    bytes: Vec<u8>,
    end: usize,
}

impl Default for History {
    fn default() -> Self {
        Self { bytes: vec![0; KINDS[1].history_bytes], end: 0 }
    }
}

impl History {
    /// The message as it was before compression, or what the server sent instead of one.
    pub fn expand<'a>(&'a mut self, flags: u8, data: &'a [u8]) -> Result<&'a [u8], &'static str> {
        if flags & ANY_FLAG == 0 {
            return Ok(data);
        }
        let kind = KINDS.get(usize::from(flags & KIND)).ok_or("a kind of compression that was not offered")?;
        let bytes = &mut self.bytes[..kind.history_bytes];
        if flags & FLUSHED != 0 {
            bytes.fill(0);
        }
        if flags & (AT_FRONT | FLUSHED) != 0 {
            self.end = 0;
        }
        if flags & COMPRESSED == 0 {
            return Ok(data);
        }
        let start = self.end;
        self.end = kind.decode(data, bytes, start).ok_or("compressed data that does not fit its history")?;
        Ok(&self.bytes[start..self.end])
    }
}

impl Kind {
    /// Writes the literals and copies from `end` on, and gives their end.
    fn decode(&self, data: &[u8], history: &mut [u8], mut end: usize) -> Option<usize> {
        let mut position = 0;
        // Less than a byte is padding.
        while position + 8 <= data.len() * 8 {
            let mut bits = Bits::at(data, position);
            match bits.ones() {
                // A literal: `0` or `10` gives its top bit, and seven bits follow.
                ones @ 0..2 => {
                    *history.get_mut(end)? = (ones << 7 | bits.value_after(ones as u32 + 1, 7)) as u8;
                    end += 1;
                }
                // A copy: an offset, and then a length.
                ones => {
                    let code = &self.offsets[(ones - 2).min(self.offsets.len() - 1)];
                    let offset = code.least + bits.value_after(code.prefix_bits, code.value_bits);
                    let length = bits.length()?;
                    if offset.max(length) >= history.len() {
                        return None;
                    }
                    end = repeat(history, end, offset, length)?;
                }
            }
            position += bits.taken as usize;
        }
        Some(end)
    }
}

/// Appends what began `offset` bytes back, which may run into what it appends, and gives the new end.
fn repeat(history: &mut [u8], start: usize, offset: usize, length: usize) -> Option<usize> {
    let size = history.len();
    let end = start + length;
    if end > size {
        return None;
    }
    if (1..=start).contains(&offset) {
        let source = start - offset;
        let mut at = start;
        while at < end {
            let count = (at - source).min(end - at);
            history.copy_within(source..source + count, at);
            at += count;
        }
    } else {
        // An offset that reaches past the front wraps to the far end, which still holds older data.
        for at in start..end {
            history[at] = history[at.wrapping_sub(offset) & (size - 1)];
        }
    }
    Some(end)
}

/// At least 57 bits of the stream, of which the longest copy takes 49.
struct Bits {
    window: u64,
    taken: u32,
}

impl Bits {
    fn at(data: &[u8], position: usize) -> Self {
        let rest = &data[position / 8..];
        let padded = || std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
        Self {
            window: u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded)) << (position % 8),
            taken: 0,
        }
    }

    fn ones(&self) -> usize {
        (self.window << self.taken).leading_ones() as usize
    }

    fn value_after(&mut self, prefix: u32, width: u32) -> usize {
        let value = self.window << (self.taken + prefix) >> (64 - width);
        self.taken += prefix + width;
        value as usize
    }

    fn length(&mut self) -> Option<usize> {
        match self.ones() as u32 + 1 {
            1 => {
                self.taken += 1;
                Some(3)
            }
            width @ ..16 => Some(1 << width | self.value_after(width, width)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Letters stand for their own literals, and the last byte is padded.
    fn stream(text: &str) -> Vec<u8> {
        let bits_of = |symbol: u8| match symbol {
            b' ' => String::new(),
            b'0' | b'1' => char::from(symbol).into(),
            letter => format!("{letter:08b}"),
        };
        let bits = text.bytes().map(bits_of).collect::<String>();
        let byte = |bits: &[u8]| (0..8).fold(0, |byte, index| byte << 1 | u8::from(bits.get(index) == Some(&b'1')));
        bits.as_bytes().chunks(8).map(byte).collect()
    }

    #[test]
    fn each_kind_has_its_own_code_for_an_offset() {
        for (kind, three_back) in [(0, "1111 000011"), (1, "11111 000011")] {
            let data = stream(&format!("abc {three_back} 10 11 10 1100111"));
            assert_eq!(History::default().expand(COMPRESSED | kind, &data), Ok(&b"abcabcabca\xe7"[..]));
        }
    }

    #[test]
    fn the_history_outlasts_a_message_and_a_new_start_but_not_a_flush() {
        let mut history = History::default();
        let mut expand = |flags: u8, text: &str| history.expand(flags, &stream(text)).map(<[u8]>::to_vec);
        assert_eq!(expand(COMPRESSED, "a 1111 000001 111111111110 111111111011").unwrap(), [b'a'; 8188]);
        assert_eq!(expand(0, "plain").unwrap(), b"plain");
        assert_eq!(expand(COMPRESSED, "b 1111 000011 0").unwrap(), b"baab");
        assert!(expand(COMPRESSED, "c").is_err());
        assert_eq!(expand(COMPRESSED | AT_FRONT, "c 1111 000011 10 00").unwrap(), b"cabca");
        assert_eq!(expand(FLUSHED, "plain").unwrap(), b"plain");
        assert_eq!(expand(COMPRESSED, "1111 000011 0").unwrap(), [0; 3]);
    }
}
