//! Many pictures of one desktop in little room. Each is cut into tiles, and a tile that was seen before is not stored again.
//!
//! `pages/mosaic.js` puts them together again.

use std::collections::HashMap;
use std::hash::{BuildHasher as _, RandomState};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{RgbImage, RgbaImage};
use serde_json::{Value, json};

const TILE: u32 = 32;
/// The tiles are stored on square sheets, with so many on each side.
const SHEET_TILES: u32 = 32;

#[derive(Default)]
pub(super) struct Mosaic {
    /// Each tile's number, by the hash of its pixels.
    numbers: HashMap<u64, u32>,
    hasher: RandomState,
    /// PNG files in Base64.
    sheets: Vec<String>,
    open_sheet: Option<RgbImage>,
    pictures: Vec<Value>,
    /// The newest picture's size and tiles.
    last: ((u32, u32), Vec<u32>),
}

impl Mosaic {
    pub fn count(&self) -> usize {
        self.pictures.len()
    }

    /// A picture is told by the runs of its tiles that differ from the one before. Each run begins with its position.
    pub fn add(&mut self, name: String, picture: &RgbaImage) {
        let (width, height) = picture.dimensions();
        let corners = |length: u32| (0..length).step_by(TILE as usize);
        let tiles = corners(height).flat_map(|y| corners(width).map(move |x| (x, y)));
        let tiles = tiles.map(|(x, y)| self.number_of(&cut(picture, x, y))).collect::<Vec<_>>();
        let before = if self.last.0 == (width, height) { &self.last.1[..] } else { &[] };
        let mut runs = Vec::<Vec<u32>>::new();
        for (position, tile) in
            (0..).zip(&tiles).filter(|(position, tile)| before.get(*position as usize) != Some(tile))
        {
            match runs.last_mut() {
                Some(run) if run[0] + run.len() as u32 - 1 == position => run.push(*tile),
                _ => runs.push(vec![position, *tile]),
            }
        }
        self.pictures.push(json!({ "name": name, "width": width, "height": height, "runs": runs }));
        self.last = ((width, height), tiles);
    }

    fn number_of(&mut self, tile: &RgbImage) -> u32 {
        let next = self.numbers.len() as u32;
        let number = *self.numbers.entry(self.hasher.hash_one(tile.as_raw())).or_insert(next);
        if number == next {
            let place = number % (SHEET_TILES * SHEET_TILES);
            if place == 0 {
                self.close_sheet();
            }
            let sheet = self.open_sheet.get_or_insert_with(|| RgbImage::new(TILE * SHEET_TILES, TILE * SHEET_TILES));
            image::imageops::replace(
                sheet,
                tile,
                (place % SHEET_TILES * TILE).into(),
                (place / SHEET_TILES * TILE).into(),
            );
        }
        number
    }

    fn close_sheet(&mut self) {
        let Some(sheet) = self.open_sheet.take() else { return };
        let mut file = Vec::new();
        // Screens repeat their letters exactly, which compresses best without a filter.
        let encoder = PngEncoder::new_with_quality(&mut file, CompressionType::Default, FilterType::NoFilter);
        sheet.write_with_encoder(encoder).expect("a picture of this size can be written to memory");
        self.sheets.push(BASE64_STANDARD.encode(file));
    }

    pub fn finish(mut self) -> Value {
        self.close_sheet();
        json!({ "tile": TILE, "sheet_tiles": SHEET_TILES, "sheets": self.sheets, "pictures": self.pictures })
    }
}

/// A tile is black where it reaches past the picture.
fn cut(picture: &RgbaImage, left: u32, top: u32) -> RgbImage {
    RgbImage::from_fn(TILE, TILE, |x, y| {
        let [red, green, blue, _] = picture.get_pixel_checked(left + x, top + y).map_or([0; 4], |pixel| pixel.0);
        [red, green, blue].into()
    })
}
