//! A PNG of the whole desktop, in bands that are compressed apart. Only those that have changed are compressed again.

use std::sync::LazyLock;

use bytes::Bytes;
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use crate::{Frame, Rect};

const BAND_ROWS: u32 = 32;
const ADLER_MODULUS: u64 = 65_521;
/// Deflate with a window of 32 KiB, at the fastest level (RFC 1950, 2.2).
const ZLIB_HEADER: [u8; 2] = [0x78, 1];
/// The bit of a deflate block's first byte that marks it as the last one (RFC 1951, 3.2.3).
const FINAL_BLOCK: u8 = 1;
const BLOCK_HEADER_BITS: u32 = 3;
/// A stored block: a byte for its header, then the length and its complement.
const EMPTY_BLOCK: [u8; 5] = [0, 0, 0, 0xff, 0xff];
const EMPTY_LAST_BLOCK: [u8; 5] = [FINAL_BLOCK, 0, 0, 0xff, 0xff];
const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// Eight bits a channel, RGB, deflate, the usual filters, and no interlacing.
const PIXEL_FORMAT: [u8; 5] = [8, 2, 0, 0, 0];
// PNG's filter types.
const SUB: u8 = 1;
const UP: u8 = 2;
const PAETH: u8 = 4;

#[derive(Clone)]
struct Band {
    /// A whole IDAT chunk, whose deflate blocks refer to no other band.
    chunk: Bytes,
    adler: u32,
    raw_bytes: u64,
}

/// The file of one frame, and its bands, which share its bytes.
#[derive(Default)]
pub struct Bands {
    /// The frame's `seq`.
    pub seq: u64,
    /// The whole PNG file.
    pub file: Bytes,
    bounds: Rect,
    bands: Vec<Band>,
}

impl Bands {
    /// The bands of a later frame, whose damage has to be what changed since these bands' frame.
    pub fn following(&self, frame: &Frame) -> Self {
        let bounds = frame.bounds();
        let band = |index: u32| {
            let rows = Rect { y: index * BAND_ROWS, height: BAND_ROWS, ..bounds };
            let is_same =
                self.bounds == bounds && frame.damage().iter().all(|damage| damage.intersection(rows).is_none());
            if is_same { self.bands[index as usize].clone() } else { Band::of(frame, rows) }
        };
        Self::joined(frame, (0..bounds.height.div_ceil(BAND_ROWS)).map(band).collect())
    }

    fn joined(frame: &Frame, mut bands: Vec<Band>) -> Self {
        let header = [&frame.width().to_be_bytes()[..], &frame.height().to_be_bytes(), &PIXEL_FORMAT].concat();
        let start = [PNG_SIGNATURE, &chunk(b"IHDR", &header), &chunk(b"IDAT", &ZLIB_HEADER)].concat();
        // An empty last block, and the checksum of all that was compressed.
        let last_block = [&EMPTY_LAST_BLOCK[..], &combined_adler(&bands).to_be_bytes()].concat();
        let end = [chunk(b"IDAT", &last_block), chunk(b"IEND", &[])].concat();
        let parts = [&start[..]].into_iter().chain(bands.iter().map(|band| &band.chunk[..])).chain([&end[..]]);
        let file = Bytes::from(parts.collect::<Vec<_>>().concat());
        let mut rest = file.slice(start.len()..);
        for band in &mut bands {
            band.chunk = rest.split_to(band.chunk.len());
        }
        Self { seq: frame.seq(), file, bounds: frame.bounds(), bands }
    }
}

/// The Adler-32 checksum of all the bands' data, worked out from each band's own.
fn combined_adler(bands: &[Band]) -> u32 {
    let mut low: u64 = 1;
    let mut high: u64 = 0;
    for band in bands {
        let own_low = u64::from(band.adler & 0xffff);
        let own_high = u64::from(band.adler >> 16);
        let carried = low + ADLER_MODULUS - 1;
        low = (carried + own_low) % ADLER_MODULUS;
        high = (high + own_high + band.raw_bytes * carried) % ADLER_MODULUS;
    }
    (high << 16 | low) as u32
}

impl Band {
    fn of(frame: &Frame, rows: Rect) -> Self {
        let filtered = dispatch!(Level::new(), simd => filter(simd, frame, rows));
        let (blocks, adler) = compress(&filtered);
        Self { chunk: chunk(b"IDAT", &blocks).into(), adler, raw_bytes: filtered.len() as u64 }
    }
}

/// Deflate blocks that more may follow, and the checksum of the data.
fn compress(data: &[u8]) -> (Vec<u8>, u32) {
    let compressed = fdeflate::compress_to_vec(data);
    let (block, adler) =
        compressed[ZLIB_HEADER.len()..].split_last_chunk().expect("a zlib stream ends with its checksum");
    // fdeflate writes one last block, whose end code ends with a set bit, so the zeros after it are padding. They
    // become the header of an empty stored block, after which the next band can begin on a byte (RFC 1951, 3.2.4).
    let header_fits_in_padding = block[block.len() - 1].leading_zeros() >= BLOCK_HEADER_BITS;
    let empty_block = if header_fits_in_padding { &EMPTY_BLOCK[1..] } else { &EMPTY_BLOCK[..] };
    let mut open = [block, empty_block].concat();
    open[0] &= !FINAL_BLOCK;
    (open, u32::from_be_bytes(*adler))
}

/// Whether fdeflate still writes its streams as the bands need them. It does not promise to, so that is tried once.
pub fn can_be_joined() -> bool {
    static VERDICT: LazyLock<bool> = LazyLock::new(|| {
        // These end at every bit of a byte, and the last is long enough to be cut into blocks.
        (1..=24).chain([1 << 17]).all(|length: u32| {
            let data = (0..length).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect::<Vec<_>>();
            let (blocks, adler) = compress(&data);
            let stream = [&ZLIB_HEADER[..], &blocks, &EMPTY_LAST_BLOCK, &adler.to_be_bytes()].concat();
            fdeflate::decompress_to_vec(&stream).is_ok_and(|read| read == data)
        })
    });
    *VERDICT
}

/// The rows as filtered RGB. The first looks at no row above it.
#[simd]
fn filter<S: Simd>(_: S, frame: &Frame, rows: Rect) -> Vec<u8> {
    let length = frame.width() as usize * 3;
    // A black pixel goes in front of each row.
    let mut row = vec![0; 3 + length];
    let mut above = vec![0; 3 + length];
    let mut filtered = vec![0; (1 + length) * frame.rows(rows).count()];
    let mut previous: Option<&[u8]> = None;
    for (pixels, line) in frame.rows(rows).zip(filtered.chunks_exact_mut(1 + length)) {
        line[0] = match previous {
            None => SUB,
            Some(previous) if previous == pixels => UP,
            Some(_) => PAETH,
        };
        previous = Some(pixels);
        // Against an equal row, the Up filter gives zeros, which the line holds already.
        if line[0] == UP {
            continue;
        }
        std::mem::swap(&mut row, &mut above);
        for (to, [r, g, b, _]) in row[3..].as_chunks_mut().0.iter_mut().zip(pixels.as_chunks().0) {
            *to = [*r, *g, *b];
        }
        // Against a black row, Paeth's filter is the same as Sub.
        let neighbours = row.iter().zip(&above[3..]).zip(&above);
        for ((to, own), ((left, up), corner)) in line[1..].iter_mut().zip(&row[3..]).zip(neighbours) {
            *to = own.wrapping_sub(paeth(*left, *up, *corner));
        }
    }
    filtered
}

/// PNG's Paeth predictor. It uses only bytes, so that it is vectorised as widely as possible.
#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let to_left = up.abs_diff(corner);
    let to_up = left.abs_diff(corner);
    let to_corner = if (left < corner) == (up < corner) { u8::MAX } else { to_left.abs_diff(to_up) };
    let other = if to_up <= to_corner { up } else { corner };
    if to_left <= to_up.min(to_corner) { left } else { other }
}

/// A PNG chunk: the length, the type, the data, and a CRC of the type and data.
fn chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let mut chunk = [&(data.len() as u32).to_be_bytes()[..], kind, data, &[0; 4]].concat();
    let (checked, checksum) = chunk[4..].split_at_mut(data.len() + 4);
    checksum.copy_from_slice(&crc32fast::hash(checked).to_be_bytes());
    chunk
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_locked_fdeflate_takes_the_quick_way() {
        assert!(super::can_be_joined());
    }

    #[test]
    fn the_predictor_is_the_specification_s_for_every_three_bytes() {
        for [left, up, corner, _] in (0..1_u32 << 24).map(u32::to_le_bytes) {
            let estimate = i16::from(left) + i16::from(up) - i16::from(corner);
            let nearest = [left, up, corner].into_iter().min_by_key(|byte| estimate.abs_diff((*byte).into()));
            assert_eq!(Some(super::paeth(left, up, corner)), nearest);
        }
    }
}
