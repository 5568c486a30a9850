//! Images of many channels, in buffers that each thread reuses.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

const CACHE_LINE_BYTES: usize = 64;
/// Floats in a cache line. A vector that straddles two lines takes twice as long to load.
const ALIGNMENT: usize = 16;

thread_local! {
    /// Fresh memory costs a page fault for every 4 KiB, which is more than a layer spends on it.
    static SPARE: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) };
}

/// Frees the buffers that this thread keeps.
pub(crate) fn release_spare_buffers() {
    SPARE.take();
}

/// Rows of pixels, each with its channels side by side.
pub(crate) struct Tensor {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
    buffer: Vec<f32>,
    start: usize,
}

impl Tensor {
    /// A tensor that holds whatever its buffer last held, for the caller to overwrite.
    pub fn stale(height: usize, width: usize, channels: usize) -> Self {
        let needed = height * width * channels + ALIGNMENT;
        let buffer = SPARE.with_borrow_mut(|spare| {
            let fitting = (0..spare.len()).filter(|at| spare[*at].len() >= needed).min_by_key(|at| spare[*at].len());
            if let Some(at) = fitting {
                return Some(spare.swap_remove(at));
            }
            // A buffer that is too small is freed, so there are never more than were once in use together.
            spare.pop();
            None
        });
        let buffer = buffer.unwrap_or_else(|| vec![0.0; needed]);
        let start = buffer.as_ptr().align_offset(ALIGNMENT * size_of::<f32>());
        Self { height, width, channels, buffer, start }
    }

    pub fn zeros(height: usize, width: usize, channels: usize) -> Self {
        let mut tensor = Self::stale(height, width, channels);
        tensor.fill(0.0);
        tensor
    }

    pub fn pixel(&self, y: usize, x: usize) -> &[f32] {
        &self[(y * self.width + x) * self.channels..][..self.channels]
    }

    pub fn pixels(&self) -> impl Iterator<Item = &[f32]> {
        self.chunks_exact(self.channels)
    }

    pub fn pixels_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let channels = self.channels;
        self.chunks_exact_mut(channels)
    }

    /// Each pixel with its row and column.
    pub fn placed_mut(&mut self) -> impl Iterator<Item = (usize, usize, &mut [f32])> {
        let row = self.width * self.channels;
        let channels = self.channels;
        let rows = self.chunks_exact_mut(row).enumerate();
        rows.flat_map(move |(y, row)| row.chunks_exact_mut(channels).enumerate().map(move |(x, pixel)| (y, x, pixel)))
    }

    /// A copy with zeros around it.
    pub fn padded(&self, [top, left, bottom, right]: [usize; 4]) -> Self {
        let mut padded = Self::stale(top + self.height + bottom, left + self.width + right, self.channels);
        let length = self.width * self.channels;
        let start = left * self.channels;
        for (y, row) in padded.chunks_exact_mut(start + length + right * self.channels).enumerate() {
            if (top..top + self.height).contains(&y) {
                row[..start].fill(0.0);
                row[start..][..length].copy_from_slice(&self[(y - top) * length..][..length]);
                row[start + length..].fill(0.0);
            } else {
                row.fill(0.0);
            }
        }
        padded
    }

    pub fn copied(&self) -> Self {
        let mut copy = Self::stale(self.height, self.width, self.channels);
        copy.copy_from_slice(self);
        copy
    }

    /// Adds a tensor of half the width and height.
    pub fn add_enlarged(&mut self, coarse: &Self) {
        for (y, x, features) in self.placed_mut() {
            for (feature, addition) in features.iter_mut().zip(coarse.pixel(y / 2, x / 2)) {
                *feature += addition;
            }
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.iter_mut().zip(other.iter()).for_each(|(sum, value)| *sum += value);
    }
}

impl Deref for Tensor {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.buffer[self.start..][..self.height * self.width * self.channels]
    }
}

impl DerefMut for Tensor {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[self.start..][..self.height * self.width * self.channels]
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(std::mem::take(&mut self.buffer)));
    }
}

/// Numbers that start on a cache line and last as long as their layer.
pub(crate) struct Aligned<T> {
    buffer: Vec<T>,
    start: usize,
    length: usize,
}

impl<T: Copy + Default> Aligned<T> {
    pub fn from_fn(length: usize, value: impl Fn(usize) -> T) -> Self {
        let mut buffer = vec![T::default(); length + CACHE_LINE_BYTES / size_of::<T>()];
        let start = buffer.as_ptr().align_offset(CACHE_LINE_BYTES);
        buffer[start..][..length].iter_mut().enumerate().for_each(|(at, slot)| *slot = value(at));
        Self { buffer, start, length }
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.buffer[self.start..][..self.length]
    }
}
