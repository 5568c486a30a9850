//! The PP-OCR engine.

mod ctc;
mod net;
mod strip;

use std::collections::HashSet;

use image::imageops::FilterType::{CatmullRom, Triangle};
use rten::{Model, ModelOptions, RunOptions};
use rten_onnx::onnx::ModelProto;
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;

use crate::external::engine::{Detector, Mark, Recognizer};
use crate::external::ink::Ink;
use crate::net::{Arithmetic, Tensor};
use crate::runtime::POOL;
use crate::{Cancel, Error, Picture, Rect, Result};
use ctc::Lattice;
use net::{DetectorNet, RecognizerNet};
use strip::{Strip, View};

/// The height that the recognizers were trained at.
const FULL_HEIGHT: u32 = 48;

/// The first leaves out most of the margin above and below, and costs half as much as the next. Only a network that
/// takes any height is given it.
const VIEWS: [View; 4] = [
    View { height: 32, capital: 22.0, stretch: 1.0, filter: Triangle },
    View { height: FULL_HEIGHT, capital: 24.0, stretch: 1.15, filter: Triangle },
    View { height: FULL_HEIGHT, capital: 31.0, stretch: 1.0, filter: CatmullRom },
    View { height: FULL_HEIGHT, capital: 19.0, stretch: 1.15, filter: Triangle },
];
/// The probability of a whole line's text that ends the reading: in one view, and on average over several.
const FIRM_ALONE: f64 = 0.88;
const FIRM_TOGETHER: f64 = 0.6;
/// Added to each view's probability, so that one view cannot veto what the others agree on.
const BENEFIT_OF_DOUBT: f64 = 0.01;

/// The detector halves its input five times.
const DETECTOR_STRIDE: u32 = 32;

pub(crate) fn detector(file: &[u8], arithmetic: Arithmetic) -> Result<DetectorNet> {
    DetectorNet::new(&ModelProto::parse_buf(file).map_err(Error::inference)?, arithmetic)
}

impl Detector for DetectorNet {
    fn window(&self) -> (u32, u32) {
        (384, 256)
    }

    fn mark(&self, picture: &Picture<'_>, window: Rect) -> Result<Vec<f32>> {
        let [width, height] = [window.width, window.height].map(|side| side.next_multiple_of(DETECTOR_STRIDE) as usize);
        let mut input = Tensor::stale(height, width, 3);
        let rows = picture.rows(window).collect::<Vec<_>>();
        for (y, row) in input.chunks_exact_mut(3 * width).enumerate() {
            let from = rows[y.min(rows.len() - 1)];
            for (x, pixel) in row.as_chunks_mut().0.iter_mut().enumerate() {
                let [red, green, blue, _] = from[x.min(from.len() - 1)];
                *pixel = [blue, green, red].map(|value| f32::from(value) * (2.0 / 255.0) - 1.0);
            }
        }
        let logits = self.run(&input);
        let rows = logits.chunks_exact(width).take(window.height as usize).map(|row| &row[..window.width as usize]);
        Ok(rows.collect::<Vec<_>>().concat())
    }
}

enum Network {
    Own(Box<RecognizerNet>),
    /// Any PP-OCR recognizer, run as its file describes it.
    General(Box<Model>),
}

pub(crate) struct PaddleRecognizer {
    network: Network,
    /// The character of each output class after the first, which is the blank.
    alphabet: Vec<char>,
    readable: HashSet<char>,
}

impl PaddleRecognizer {
    /// From the one file that [`RecognizerNet`] describes.
    pub fn standard(file: &[u8], arithmetic: Arithmetic) -> Result<Self> {
        let model = ModelProto::parse_buf(file).map_err(Error::inference)?;
        let listed = model.metadata_props.iter().find(|entry| entry.key.as_deref() == Some("character"));
        let network = Network::Own(RecognizerNet::new(&model, arithmetic)?.into());
        Self::new(network, listed.and_then(|entry| entry.value.as_deref()))
    }

    pub fn general(file: Vec<u8>) -> Result<Self> {
        let model = ModelOptions::with_all_ops().prepack_weights(true).load(file).map_err(Error::inference)?;
        let listed = model.metadata().get("character").map(str::to_owned);
        let recognizer = Self::new(Network::General(model.into()), listed.as_deref())?;
        let blank = Strip { pixels: Tensor::zeros(FULL_HEIGHT as usize, 64, 3), origin: 0.0, columns: 1.0 };
        // A trial run rejects a model whose output does not fit its alphabet.
        recognizer.run(&blank)?;
        Ok(recognizer)
    }

    fn new(network: Network, listed: Option<&str>) -> Result<Self> {
        let listed = listed.ok_or_else(|| Error::inference("its metadata has no `character` list"))?;
        let listed = listed.lines().map(|line| line.chars().next().unwrap_or(' ')).chain([' ']);
        let alphabet = listed.clone().map(plain).collect::<Vec<_>>();
        Ok(Self { network, readable: listed.chain(alphabet.iter().copied()).collect(), alphabet })
    }

    fn run(&self, Strip { pixels, origin, columns }: &Strip) -> Result<Lattice> {
        let model = match &self.network {
            Network::Own(net) => return Ok(Lattice::new(&net.run(pixels), &self.alphabet, *origin, *columns)),
            Network::General(model) => model,
        };
        let planes = NdTensor::from_fn([1, 3, pixels.height, pixels.width], |[_, _, y, x]| pixels.pixel(y, x)[0]);
        let options = RunOptions::default().with_thread_pool(Some(POOL.clone()));
        let output = model.run_one(planes.into(), Some(options)).map_err(Error::inference)?;
        let probabilities: NdTensor<f32, 3> = output.try_into().map_err(Error::inference)?;
        let has_every_class = probabilities.size(2) == self.alphabet.len() + 1;
        if !has_every_class || !probabilities.iter().all(|share| (0.0..=1.01).contains(share)) {
            return Err(Error::inference("it does not give a probability for each character that it lists"));
        }
        let logits = probabilities.iter().map(|share| share.max(f32::MIN_POSITIVE).ln()).collect::<Vec<_>>();
        Ok(Lattice::new(&logits, &self.alphabet, *origin, *columns))
    }
}

impl Recognizer for PaddleRecognizer {
    fn can_read(&self, character: char) -> bool {
        self.readable.contains(&character)
    }

    /// Takes views of the line until they agree on a text firmly enough. Most lines need only the first.
    fn read(&self, ink: &Ink, cancel: &Cancel) -> Result<Vec<Mark>> {
        let views =
            VIEWS.into_iter().filter(|view| view.height == FULL_HEIGHT || matches!(self.network, Network::Own(_)));
        let mut lattices = Vec::new();
        let mut texts = Vec::new();
        let mut best = 0;
        for view in views {
            cancel.check()?;
            let lattice = self.run(&Strip::new(ink, view))?;
            texts.push(lattice.best());
            lattices.push(lattice);
            let score = |text: &Vec<Mark>| {
                lattices.iter().map(|lattice| (lattice.probability(text) + BENEFIT_OF_DOUBT).ln()).sum::<f64>()
            };
            let scores = texts.iter().map(score).collect::<Vec<_>>();
            best = (0..scores.len()).max_by(|a, b| scores[*a].total_cmp(&scores[*b])).unwrap_or(0);
            let firm = if lattices.len() == 1 { FIRM_ALONE } else { FIRM_TOGETHER };
            let mean_probability = (scores[best] / lattices.len() as f64).exp();
            if mean_probability >= firm && !may_hide_percent(&texts[best]) {
                break;
            }
        }
        let has_percent = |text: &&Vec<Mark>| text.iter().any(|mark| mark.character == '%');
        let text = match texts.iter().find(has_percent) {
            Some(with_percent) if may_hide_percent(&texts[best]) => with_percent,
            _ => &texts[best],
        };
        let agreed = |(at, mark): (usize, &Mark)| {
            let confidence =
                lattices.iter().map(|lattice| lattice.support(text, at)).sum::<f32>() / lattices.len() as f32;
            Mark { confidence, ..*mark }
        };
        Ok(text.iter().enumerate().map(agreed).collect())
    }
}

/// A small `%` is often read as `96` with full confidence, and `96` hardly ever as `%`. So one view that sees it decides.
fn may_hide_percent(text: &[Mark]) -> bool {
    text.split(|mark| " ()".contains(mark.character)).any(|word| {
        let word = word.iter().map(|mark| mark.character).collect::<String>();
        word.strip_suffix("96").is_some_and(|number| (1..=3).contains(&number.len()) && number.parse::<u16>().is_ok())
    })
}

/// Full-width letters, digits and signs differ from the usual ones only in the space around them.
fn plain(character: char) -> char {
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    match character {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(character) - FULL_WIDTH_OFFSET).unwrap_or(character),
        _ if character.is_whitespace() => ' ',
        _ => character,
    }
}
