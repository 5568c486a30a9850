//! A PNG of the whole desktop, in bands that are compressed apart. Only those that have changed are compressed again.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Frame, Rect};

const BAND_ROWS: u32 = 32;
const ADLER_MODULUS: u64 = 65_521;
const SUB: u8 = 1;
const UP: u8 = 2;
const PAETH: u8 = 4;

struct Band {
    /// A whole IDAT chunk, whose deflate blocks refer to no other band.
    chunk: Vec<u8>,
    adler: u32,
    raw_bytes: u64,
}

/// The bands of one frame.
#[derive(Default)]
pub(crate) struct Bands {
    pub seq: u64,
    bounds: Rect,
    bands: Vec<Arc<Band>>,
}

/// A session's newest.
pub(crate) type LastBands = Mutex<Arc<Bands>>;

impl Bands {
    /// The frame's damage has to be what changed since these bands' frame.
    pub fn following(&self, frame: &Frame) -> Self {
        let bounds = frame.bounds();
        let band = |index: u32| {
            let rows = Rect { y: index * BAND_ROWS, height: BAND_ROWS, ..bounds };
            let is_same =
                self.bounds == bounds && frame.damage().iter().all(|damage| damage.intersection(rows).is_none());
            if is_same { self.bands[index as usize].clone() } else { Band::of(frame, rows).into() }
        };
        Self { seq: frame.seq(), bounds, bands: (0..bounds.height.div_ceil(BAND_ROWS)).map(band).collect() }
    }

    pub fn file(&self) -> Vec<u8> {
        let header = [&self.bounds.width.to_be_bytes()[..], &self.bounds.height.to_be_bytes(), &[8, 2, 0, 0, 0]];
        let (header, zlib_header) = (chunk(b"IHDR", &header.concat()), chunk(b"IDAT", &[0x78, 1]));
        // An empty last block, and the checksum of all that was compressed.
        let end = chunk(b"IDAT", &[&[1, 0, 0, 0xff, 0xff][..], &self.adler().to_be_bytes()].concat());
        let (start, last) = ([&b"\x89PNG\r\n\x1a\n"[..], &header, &zlib_header], chunk(b"IEND", &[]));
        let bands = self.bands.iter().map(|band| &band.chunk[..]);
        start.into_iter().chain(bands).chain([&end[..], &last]).collect::<Vec<_>>().concat()
    }

    fn adler(&self) -> u32 {
        let (low, high) = self.bands.iter().fold((1, 0), |(low, high), band| {
            let (own_low, own_high) = (u64::from(band.adler & 0xffff), u64::from(band.adler >> 16));
            let carried = low + ADLER_MODULUS - 1;
            ((carried + own_low) % ADLER_MODULUS, (high + own_high + band.raw_bytes * carried) % ADLER_MODULUS)
        });
        (high << 16 | low) as u32
    }
}

impl Band {
    fn of(frame: &Frame, rows: Rect) -> Self {
        let filtered = filter(frame, rows);
        let compressed = fdeflate::compress_to_vec(&filtered);
        let (block, adler) = compressed[2..].split_last_chunk().expect("a zlib stream ends with its checksum");
        // fdeflate writes one last block, whose end code ends with a set bit, so the zeros after it are padding. They
        // become the header of an empty stored block, after which the next band can begin on a byte (RFC 1951, 3.2.4).
        let has_room = block[block.len() - 1].leading_zeros() >= 3;
        let mut open = [block, &[0, 0, 0, 0xff, 0xff][usize::from(has_room)..]].concat();
        open[0] &= !1;
        Self { chunk: chunk(b"IDAT", &open), adler: u32::from_be_bytes(*adler), raw_bytes: filtered.len() as u64 }
    }
}

/// The rows as filtered RGB. The first looks at no row above it.
fn filter(frame: &Frame, rows: Rect) -> Vec<u8> {
    let length = frame.width() as usize * 3;
    // A black pixel goes in front of each row, and a byte behind it lets pixels be copied four bytes at a time.
    let (mut row, mut above) = (vec![0; length + 4], vec![0; length + 4]);
    let (mut filtered, mut previous) = (Vec::with_capacity((length + 1) * BAND_ROWS as usize), None);
    for pixels in frame.rows(rows) {
        let kind = previous.replace(pixels).map_or(SUB, |previous| if previous == pixels { UP } else { PAETH });
        filtered.push(kind);
        if kind == UP {
            filtered.resize(filtered.len() + length, 0);
            continue;
        }
        std::mem::swap(&mut row, &mut above);
        for (index, pixel) in pixels.as_chunks::<4>().0.iter().enumerate() {
            row[3 + index * 3..][..4].copy_from_slice(pixel);
        }
        // Against a black row, Paeth's filter is the same as Sub.
        let neighbours = row[..length].iter().zip(&above[3..]).zip(&above[..]);
        filtered.extend(
            row[3..]
                .iter()
                .zip(neighbours)
                .map(|(own, ((left, up), corner))| own.wrapping_sub(paeth(*left, *up, *corner))),
        );
    }
    filtered
}

/// In bytes throughout, so that it is vectorised 16 at a time.
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (to_left, to_up) = (up.abs_diff(corner), left.abs_diff(corner));
    let to_corner = if (left < corner) == (up < corner) { u8::MAX } else { to_left.abs_diff(to_up) };
    let other = if to_up <= to_corner { up } else { corner };
    if to_left <= to_up.min(to_corner) { left } else { other }
}

fn chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let mut chunk = [&(data.len() as u32).to_be_bytes()[..], kind, data, &[0; 4]].concat();
    let (checked, checksum) = chunk[4..].split_at_mut(data.len() + 4);
    checksum.copy_from_slice(&crc32fast::hash(checked).to_be_bytes());
    chunk
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_predictor_is_the_specification_s_for_every_three_bytes() {
        for [left, up, corner, _] in (0..1_u32 << 24).map(u32::to_le_bytes) {
            let estimate = i16::from(left) + i16::from(up) - i16::from(corner);
            let nearest = [left, up, corner].into_iter().min_by_key(|byte| estimate.abs_diff((*byte).into()));
            assert_eq!(Some(super::paeth(left, up, corner)), nearest);
        }
    }
}
