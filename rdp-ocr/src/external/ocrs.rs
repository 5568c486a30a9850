//! The ocrs engine, for those who have its models.

use image::{GrayImage, Luma};
use ocrs::{ImageSource, OcrEngine, OcrEngineParams, OcrInput, TextItem as _};
use rten::Model;
use rten_imageproc::{RectF, RotatedRect};
use rten_tensor::prelude::*;

use super::engine::{Detector, Mark, Recognizer};
use super::ink::Ink;
use crate::{Cancel, Error, Picture, Rect, Result};

pub(crate) const DETECTION_FILE: &str = "text-detection.rten";
pub(crate) const RECOGNITION_FILE: &str = "text-recognition.rten";

/// ocrs gives no probabilities. These stand for whether two framings of a line were read alike.
const AGREED: f32 = 0.9;
const DISPUTED: f32 = 0.5;

pub(crate) struct Ocrs(OcrEngine);

impl Ocrs {
    pub fn detector(file: Vec<u8>) -> Result<Self> {
        let detection_model = Some(Model::load(file).map_err(Error::inference)?);
        OcrEngine::new(OcrEngineParams { detection_model, ..Default::default() }).map(Self).map_err(Error::inference)
    }

    pub fn recognizer(file: Vec<u8>) -> Result<Self> {
        let recognition_model = Some(Model::load(file).map_err(Error::inference)?);
        OcrEngine::new(OcrEngineParams { recognition_model, ..Default::default() }).map(Self).map_err(Error::inference)
    }

    fn input(&self, grey: &GrayImage) -> Result<OcrInput> {
        let source = ImageSource::from_bytes(grey, grey.dimensions()).map_err(Error::inference)?;
        self.0.prepare_input(source).map_err(Error::inference)
    }

    fn read_framed(&self, ink: &Ink, margin: u32) -> Result<Vec<Mark>> {
        let width = ink.area().width + 2 * margin;
        let height = ink.area().height + 2 * margin;
        let depth = |x: u32, y: u32| ink.depths.get_pixel_checked(x.wrapping_sub(margin), y.wrapping_sub(margin));
        let framed = GrayImage::from_fn(width, height, |x, y| Luma([255 - depth(x, y).map_or(0, |depth| depth.0[0])]));
        let whole = RotatedRect::from_rect(RectF::from_tlhw(0.0, 0.0, height as f32, width as f32));
        let lines = self.0.recognize_text(&self.input(&framed)?, &[vec![whole]]).map_err(Error::inference)?;
        // A character's box runs from where it was seen to where the next one was.
        let marks = lines.iter().flatten().flat_map(|line| line.chars()).map(|read| Mark {
            character: read.char,
            centre: read.rect.left() as f32 + 0.5 - margin as f32,
            confidence: AGREED,
        });
        Ok(marks.collect())
    }
}

impl Detector for Ocrs {
    /// The model's own size, so that nothing is shrunk.
    fn window(&self) -> (u32, u32) {
        (600, 800)
    }

    fn mark(&self, picture: &Picture<'_>, window: Rect) -> Result<Vec<f32>> {
        let probabilities = self.0.detect_text_pixels(&self.input(&picture.grey(window))?).map_err(Error::inference)?;
        Ok(probabilities.iter().map(|share| (share / (1.0 - share).max(1e-6)).ln()).collect())
    }
}

impl Recognizer for Ocrs {
    fn can_read(&self, character: char) -> bool {
        character.is_ascii()
    }

    fn read(&self, ink: &Ink, cancel: &Cancel) -> Result<Vec<Mark>> {
        let margin = 1 + ink.area().height / 6;
        let first = self.read_framed(ink, margin)?;
        cancel.check()?;
        let second = self.read_framed(ink, 2 * margin)?;
        let is_agreed = first.iter().map(|mark| mark.character).eq(second.iter().map(|mark| mark.character));
        let confidence = if is_agreed { AGREED } else { DISPUTED };
        Ok(first.into_iter().map(|mark| Mark { confidence, ..mark }).collect())
    }
}
