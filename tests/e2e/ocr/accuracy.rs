//! The corpus, as `tests/ocr/score.py` judges it.

use std::process::Command;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::{FilterType, resize};
use image::{DynamicImage, RgbaImage};
use rdp_ocr::{ModelSource, Rect};
use rdp_tests::{source, succeed};
use serde_json::{Value, json};

use super::{load, pp_ocr, read};

/// A folder, its screens, and the number of their items.
type Screens = (&'static str, &'static [&'static str], f64);

const CORPUS: Screens =
    ("corpus", &["cjk", "classic", "dark", "desktop", "erp", "french", "german", "russian"], 2400.0);
const WITHOUT_RUSSIAN: Screens = ("corpus", CORPUS.1.split_last().unwrap().1, 2090.0);
const CLUTTERED: Screens = ("cluttered", &["widgets"], 94.0);

/// The percentages of items found and of amounts with exact digits.
fn score(
    name: &str,
    (folder, screens, items): Screens,
    models: &ModelSource,
    alter: impl Fn(RgbaImage) -> RgbaImage,
) -> (f64, f64) {
    let reader = load(models).unwrap();
    let truths = tempfile::tempdir().unwrap();
    let predictions = tempfile::tempdir().unwrap();
    let folder = source("tests/ocr").join(folder);
    for name in screens {
        let original = image::open(folder.join(format!("{name}.png"))).unwrap().into_rgba8();
        let file = format!("{name}.json");
        let width = original.width();
        let altered = alter(original);
        let unscaled = |length: u32| f64::from(length) * f64::from(width) / f64::from(altered.width());
        let boxed = |text: String, Rect { x, y, width, height }: Rect| json!({ "text": text, "x": unscaled(x), "y": unscaled(y), "width": unscaled(width), "height": unscaled(height) });
        let lines = read(&reader, &altered).into_iter().map(|line| {
            let mut described = boxed(line.text(), line.area);
            described["words"] = line.words().into_iter().map(|word| boxed(word.text, word.area)).collect();
            described
        });
        std::fs::write(predictions.path().join(&file), json!({ "lines": Value::from_iter(lines) }).to_string())
            .unwrap();
        std::fs::copy(folder.join(&file), truths.path().join(&file)).unwrap();
    }
    let python = std::env::var_os("RDP_TEST_PYTHON").expect("RDP_TEST_PYTHON is not set: use `cargo xtask test`");
    let table =
        succeed(Command::new(python).arg(source("tests/ocr/score.py")).args([truths.path(), predictions.path()]));
    let row = table.lines().find(|row| row.starts_with("all ")).unwrap();
    let numbers = row
        .split_whitespace()
        .skip(1)
        .map(|number| number.trim_end_matches('%').parse().unwrap())
        .collect::<Vec<f64>>();
    assert_eq!(numbers[0], items);
    println!("{name}: {}% found, {}% exact digits", numbers[1], numbers[3]);
    (numbers[1], numbers[3])
}

#[test]
fn as_rendered() {
    let (found, digits) = score("As rendered", CORPUS, &ModelSource::from_env(), |image| image);
    assert!(found >= 99.0 && digits == 100.0, "{found}% and {digits}%");
}

#[test]
fn with_pp_ocr() {
    let (found, digits) = score("With PP-OCR", WITHOUT_RUSSIAN, &pp_ocr(), |image| image);
    assert!(found >= 99.0 && digits == 100.0, "{found}% and {digits}%");
}

#[test]
fn in_floating_point() {
    let mut models = ModelSource::from_env();
    models.quantize = false;
    let (found, digits) = score("In floating point", CORPUS, &models, |image| image);
    assert!(found >= 99.0 && digits == 100.0, "{found}% and {digits}%");
}

#[test]
fn without_a_flat_background() {
    let (found, digits) = score("Cluttered", CLUTTERED, &ModelSource::from_env(), |image| image);
    assert!(found >= 94.0 && digits == 100.0, "{found}% and {digits}%");
}

#[test]
fn enlarged() {
    for percent in [125, 150, 200] {
        let enlarge = |image: RgbaImage| {
            resize(&image, image.width() * percent / 100, image.height() * percent / 100, FilterType::CatmullRom)
        };
        let (found, digits) = score(&format!("At {percent}%"), CORPUS, &ModelSource::from_env(), enlarge);
        assert!(found >= 97.5 && digits >= 99.0, "{found}% and {digits}% at {percent}%");
    }
}

#[test]
fn after_lossy_compression() {
    let (found, digits) = score("As JPEG of quality 60", CORPUS, &ModelSource::from_env(), |image| {
        let mut file = Vec::new();
        DynamicImage::from(image).into_rgb8().write_with_encoder(JpegEncoder::new_with_quality(&mut file, 60)).unwrap();
        image::load_from_memory(&file).unwrap().into_rgba8()
    });
    assert!(found >= 97.5 && digits >= 99.0, "{found}% and {digits}%");
}
