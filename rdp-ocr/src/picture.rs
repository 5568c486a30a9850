//! Borrowed pixels.

use image::GrayImage;
use xxhash_rust::xxh3::Xxh3;

use crate::net::Tensor;
use crate::{Error, Rect, Result};

const MAX_SIDE: u32 = 16_384;

/// A part of a picture that may reach past its edges, where the last pixel is repeated.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub left: i32,
    pub top: i32,
    pub width: u32,
    pub height: u32,
}

/// RGBA pixels, top row first. Alpha is ignored.
#[derive(Clone, Copy)]
pub struct Picture<'a> {
    pixels: &'a [[u8; 4]],
    width: u32,
    height: u32,
}

impl<'a> Picture<'a> {
    /// Fails unless there are four bytes for each pixel, and each side is 1 to 16,384 pixels.
    pub fn new(rgba: &'a [u8], width: u32, height: u32) -> Result<Self> {
        if !(1..=MAX_SIDE).contains(&width) || !(1..=MAX_SIDE).contains(&height) {
            return Err(Error::Picture(format!("it is {width}x{height}, and each side must be 1 to {MAX_SIDE}")));
        }
        if rgba.len() != width as usize * height as usize * 4 {
            return Err(Error::Picture(format!("{} bytes are not {width}x{height} RGBA pixels", rgba.len())));
        }
        Ok(Self { pixels: rgba.as_chunks().0, width, height })
    }

    /// The whole picture.
    pub fn area(&self) -> Rect {
        Rect::new(0, 0, self.width, self.height)
    }

    pub(crate) fn rows(&self, area: Rect) -> impl Iterator<Item = &'a [[u8; 4]]> + use<'a> {
        let rows = self.pixels.chunks_exact(self.width as usize).skip(area.y as usize).take(area.height as usize);
        rows.map(move |row| &row[area.x as usize..area.right() as usize])
    }

    pub(crate) fn check(&self, area: Rect) -> Result<()> {
        if area.is_empty() || area.clipped_to(self.area()) != area {
            return Err(Error::Picture(format!("{area:?} is empty or not inside it")));
        }
        Ok(())
    }

    pub(crate) fn colour(&self, x: u32, y: u32) -> [u8; 4] {
        self.pixels[y as usize * self.width as usize + x as usize]
    }

    pub(crate) fn brightness(&self, x: u32, y: u32) -> u8 {
        brightness(self.colour(x, y))
    }

    pub(crate) fn grey(&self, area: Rect) -> GrayImage {
        let mut values = Vec::with_capacity(area.width as usize * area.height as usize);
        for row in self.rows(area) {
            values.extend(row.iter().copied().map(brightness));
        }
        GrayImage::from_raw(area.width, area.height, values).expect("the rows fill the area")
    }

    /// The pixels of a window, row by row.
    pub(crate) fn cut(&self, window: Window) -> Vec<[u8; 4]> {
        let columns = self.part_in(window).columns();
        let repeated = window.left.min(0).unsigned_abs().min(window.width - columns.len() as u32) as usize;
        let mut pixels = Vec::with_capacity(window.width as usize * window.height as usize);
        for y in (window.top..).take(window.height as usize) {
            let start = y.clamp(0, self.height as i32 - 1) as usize * self.width as usize;
            let row = &self.pixels[start + columns.start as usize..start + columns.end as usize];
            let end = pixels.len() + window.width as usize;
            pixels.resize(pixels.len() + repeated, row[0]);
            pixels.extend_from_slice(row);
            pixels.resize(end, row[row.len() - 1]);
        }
        pixels
    }

    /// A window as the networks that find things take it, from -1 to 1.
    pub(crate) fn as_input(&self, window: Window) -> Tensor {
        let mut input = Tensor::stale(window.height as usize, window.width as usize, 3);
        for (values, [red, green, blue, _]) in input.as_chunks_mut().0.iter_mut().zip(self.cut(window)) {
            *values = [red, green, blue].map(|value| f32::from(value) / 128.0 - 1.0);
        }
        input
    }

    /// Stands for a window's size and pixels together with `detail`, wherever the window is.
    pub(crate) fn hash_window(&self, window: Window, detail: impl std::hash::Hash) -> u128 {
        let overhang = (window.left.min(0), window.top.min(0));
        self.hash(self.part_in(window), (overhang, window.width, window.height, detail))
    }

    /// The pixels that a window shows. There is always one.
    fn part_in(&self, Window { left, top, width, height }: Window) -> Rect {
        let shown = |start: i32, length: u32, side: u32| {
            let inside = |at: i32| at.clamp(0, side as i32 - 1) as u32;
            inside(start)..inside(start + length as i32 - 1) + 1
        };
        Rect::spanning(shown(left, width, self.width), shown(top, height, self.height))
    }

    /// Stands for an area's size and pixels together with `detail`, wherever the area is.
    pub(crate) fn hash(&self, area: Rect, detail: impl std::hash::Hash) -> u128 {
        let mut hasher = Xxh3::new();
        std::hash::Hash::hash(&(area.width, area.height, detail), &mut hasher);
        for row in self.rows(area) {
            hasher.update(row.as_flattened());
        }
        hasher.digest128()
    }
}

/// ITU-R BT.601's luma, which is what lossy codecs keep sharp.
pub(crate) fn brightness([red, green, blue, _]: [u8; 4]) -> u8 {
    ((77 * u16::from(red) + 150 * u16::from(green) + 29 * u16::from(blue)) >> 8) as u8
}
