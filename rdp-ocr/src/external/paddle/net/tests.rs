//! The networks against rten, which runs the files' own graphs.

use std::path::PathBuf;

use rten_onnx::onnx::ModelProto;
use rten_tensor::prelude::*;

use super::{DetectorNet, RecognizerNet};
use crate::net::{Arithmetic, Tensor};

fn model(name: &str) -> (ModelProto, rten::Model) {
    let folder = PathBuf::from(std::env::var_os("RDP_MODELS_DIR").expect("RDP_MODELS_DIR is not set"));
    let bytes = std::fs::read(folder.join(name)).unwrap();
    (ModelProto::parse_buf(&bytes).unwrap(), rten::Model::load(bytes).unwrap())
}

/// Part of a corpus screen, enlarged by a whole factor.
fn sample(left: u32, top: u32, width: usize, height: usize, factor: u32) -> Tensor {
    let screen = image::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/ocr/corpus/erp.png")).unwrap().into_rgb8();
    let mut tensor = Tensor::stale(height, width, 3);
    for (y, x, pixel) in tensor.placed_mut() {
        let colour = screen.get_pixel(left + x as u32 / factor, top + y as u32 / factor).0;
        pixel.copy_from_slice(&colour.map(|value| f32::from(value) / 127.5 - 1.0));
    }
    tensor
}

fn reference(model: &rten::Model, input: &Tensor) -> Vec<f32> {
    let planes = rten_tensor::NdTensor::from_fn([1, 3, input.height, input.width], |[_, c, y, x]| input.pixel(y, x)[c]);
    let output: rten_tensor::Tensor = model.run_one(planes.into(), None).unwrap().try_into().unwrap();
    output.to_vec()
}

/// Every kind of arithmetic that this processor has, with how far its probabilities may be off.
fn arithmetics() -> Vec<(Arithmetic, f32)> {
    let with_tolerance = |kind: Arithmetic| (kind, if kind.may_quantize { 0.3 } else { 0.005 });
    Arithmetic::all_kinds().into_iter().map(with_tolerance).collect()
}

/// The mean of the hundred largest differences. Single pixels on a core's edge swing widely.
fn worst(ours: impl Iterator<Item = f32>, expected: &[f32]) -> f32 {
    let mut differences = ours.zip(expected).map(|(ours, expected)| (ours - expected).abs()).collect::<Vec<_>>();
    assert_eq!(differences.len(), expected.len());
    differences.sort_by(|a, b| b.total_cmp(a));
    differences[..100].iter().sum::<f32>() / 100.0
}

#[test]
#[ignore = "needs the OCR models, which cargo xtask test fetches"]
fn the_recognizer_gives_the_model_files_probabilities() {
    let (proto, model) = model("PP-OCRv6_rec_small.onnx");
    let line = sample(201, 248, 184, 48, 3);
    let expected = reference(&model, &line);
    for (arithmetic, tolerance) in arithmetics() {
        let logits = RecognizerNet::new(&proto, arithmetic).unwrap().run(&line);
        let softmax = |step: &[f32]| {
            let total = step.iter().map(|logit| logit.exp()).sum::<f32>();
            step.iter().map(|logit| logit.exp() / total).collect::<Vec<_>>()
        };
        let off = worst(logits.pixels().flat_map(softmax), &expected);
        assert!(off < tolerance, "{arithmetic:?} is off by {off}");
    }
}

#[test]
#[ignore = "needs the OCR models, which cargo xtask test fetches"]
fn the_detector_gives_the_model_files_probabilities() {
    let (proto, model) = model("PP-OCRv6_det_small.onnx");
    let tile = sample(0, 0, 384, 256, 1);
    let expected = reference(&model, &tile);
    assert!(expected.iter().filter(|probability| **probability > 0.9).count() > 1000);
    for (arithmetic, tolerance) in arithmetics() {
        let logits = DetectorNet::new(&proto, arithmetic).unwrap().run(&tile);
        let off = worst(logits.iter().map(|logit| 1.0 / (1.0 + (-logit).exp())), &expected);
        assert!(off < tolerance, "{arithmetic:?} is off by {off}");
    }
}
