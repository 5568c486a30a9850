//! Reading one line with PP-OCR's recognizer, at its natural width, with the position of each character.

use image::imageops::{FilterType, resize};
use rten::Model;
use rten_tensor::prelude::*;

use crate::runtime::infer;
use crate::text::is_wide;
use crate::{Area, Error, Glyph, Line, Picture, Result};

const INPUT_HEIGHT: u32 = 48;
/// Input columns for each step of the output.
const STEP: u32 = 8;
const MAX_INPUT_WIDTH: u32 = 8192;
/// Icons and borders that the detector took for text are read with less confidence than this.
const MIN_LINE_CONFIDENCE: f32 = 0.5;

pub(crate) struct Recognizer {
    model: Model,
    /// The character of each output class after the first, which is CTC's blank.
    alphabet: Vec<char>,
}

/// A character, with the middle of the output steps that gave it.
struct Decoded {
    character: char,
    centre: f32,
    confidence: f32,
}

impl Recognizer {
    pub fn new(model: Model) -> Result<Self> {
        let listed = model.metadata().get("character").ok_or_else(|| Error::inference("it lists no characters"))?;
        let alphabet = listed.lines().map(|line| line.chars().next().unwrap_or(' ')).chain([' ']).collect();
        Ok(Self { model, alphabet })
    }

    pub fn can_read(&self, character: char) -> bool {
        self.alphabet.contains(&character)
    }

    pub fn read(&self, picture: &Picture<'_>, area: Area) -> Result<Option<Line>> {
        let width =
            (area.width * INPUT_HEIGHT).div_ceil(area.height).next_multiple_of(STEP).clamp(2 * STEP, MAX_INPUT_WIDTH);
        let input = resize(&picture.crop(area), width, INPUT_HEIGHT, FilterType::Triangle);
        let output = infer::<3>(&self.model, width, INPUT_HEIGHT, |x, y| input.get_pixel(x, y).0)?;
        let [_, steps, classes] = output.shape();
        let decoded = self.decode(output.to_slice().chunks(classes));
        let confidence = decoded.iter().map(|decoded| decoded.confidence).sum::<f32>() / decoded.len().max(1) as f32;
        Ok((confidence >= MIN_LINE_CONFIDENCE).then(|| Line { area, glyphs: place(&decoded, area, steps) }))
    }

    /// Greedy CTC decoding: a run of one class is one character.
    fn decode<'a>(&self, steps: impl Iterator<Item = &'a [f32]>) -> Vec<Decoded> {
        let (mut decoded, mut previous) = (Vec::<Decoded>::new(), 0);
        for (step, scores) in steps.enumerate() {
            let confidence = scores.iter().copied().fold(0.0, f32::max);
            let class = scores.iter().position(|score| *score == confidence).unwrap_or(0);
            let character = class.checked_sub(1).and_then(|index| self.alphabet.get(index));
            let character = character.map(|character| if character.is_whitespace() { ' ' } else { *character });
            match (character, decoded.last_mut()) {
                (Some(character), Some(last)) if class == previous && last.character == character => {
                    (last.centre, last.confidence) = (last.centre + 0.5, last.confidence.max(confidence));
                }
                (None, _) | (Some(' '), None | Some(Decoded { character: ' ', .. })) => {}
                (Some(character), _) => decoded.push(Decoded { character, centre: step as f32 + 0.5, confidence }),
            }
            previous = class;
        }
        decoded.pop_if(|last| last.character == ' ');
        decoded
    }
}

/// Gives each character the columns around its centre, up to half-way to its neighbours.
fn place(decoded: &[Decoded], area: Area, steps: usize) -> Vec<Glyph> {
    let centre = |index: usize| decoded.get(index).map(|decoded| decoded.centre * area.width as f32 / steps as f32);
    let glyph = |(index, decoded): (usize, &Decoded)| {
        let middle = centre(index).unwrap_or(0.0);
        let reach = area.height as f32 * if is_wide(decoded.character) { 0.4 } else { 0.25 };
        let before = index.checked_sub(1).and_then(centre).map_or(0.0, |before| middle.midpoint(before));
        let after = centre(index + 1).map_or(area.width as f32, |after| middle.midpoint(after));
        let (left, right) = (before.max(middle - reach).floor() as u32, after.min(middle + reach).ceil() as u32);
        Glyph {
            character: decoded.character,
            left: area.x + left,
            right: area.x + right,
            confidence: decoded.confidence,
        }
    };
    decoded.iter().enumerate().map(glyph).collect()
}
