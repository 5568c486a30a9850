//! Choosing and loading packs and engines.

use std::path::{Path, PathBuf};

use image::imageops::crop_imm;
use rdp_ocr::{Cancel, Engine, Error, Line, ModelSource, Models, Pack, UNREAD};
use serde_json::Value;

use super::{load, picture, pp_ocr, read, real_models, screen};

fn ocrs_folder(folder: &Path, with_recognition: bool) -> Models {
    let detection = std::env::var_os("RDP_TEST_OCRS_DETECTION").expect("RDP_TEST_OCRS_DETECTION is not set");
    std::fs::copy(detection, folder.join("text-detection.rten")).unwrap();
    if with_recognition {
        std::fs::copy(std::env::var_os("RDP_TEST_OCRS_RECOGNITION").unwrap(), folder.join("text-recognition.rten"))
            .unwrap();
    }
    let mut source = ModelSource::from_env();
    source.directory = Some(folder.to_owned());
    Models::new(source)
}

fn refusal(models: &Models, pack: Pack) -> String {
    models.reader(pack, &|_| {}, &Cancel::default()).err().unwrap().to_string()
}

fn with_recognizer(path: PathBuf) -> Models {
    let mut source = pp_ocr();
    source.recognizers.insert(Pack::Cyrillic, path);
    Models::new(source)
}

#[test]
fn a_pack_is_chosen_by_script_and_named_when_it_is_missing_or_wrong() {
    let packs = ["Post 请", "№ 7 Провести", "Έξοδος", "확인", "ตกลง"].map(Pack::for_text);
    assert_eq!(packs, [Pack::Standard, Pack::Cyrillic, Pack::Greek, Pack::Korean, Pack::Thai]);

    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(real_models().join("PP-OCRv6_det_small.onnx"), folder.path().join("PP-OCRv6_det_small.onnx"))
        .unwrap();
    std::fs::write(folder.path().join(Pack::Thai.file_name()), "something else").unwrap();
    let mut source = ModelSource::from_env();
    source.directory = Some(folder.path().to_owned());
    let models = Models::new(source);
    assert!(
        refusal(&models, Pack::Korean).contains("the korean pack")
            && refusal(&models, Pack::Korean).contains("korean_PP-OCRv5_rec_mobile.onnx is missing")
    );
    assert!(refusal(&models, Pack::Thai).contains("SHA-256"));
    assert_eq!(models.packs(), []);

    for (path, words) in [
        (folder.path().join(Pack::Thai.file_name()), "not a usable model"),
        (real_models().join("PP-OCRv6_det_small.onnx"), "no `character` list"),
    ] {
        assert!(refusal(&with_recognizer(path), Pack::Cyrillic).contains(words), "{words}");
    }
}

#[test]
fn a_pack_reads_with_its_own_file_and_alphabet() {
    let folder = tempfile::tempdir().unwrap();
    let models = with_recognizer(rdp_tests::transliterating_recognizer(folder.path()));
    let dialog = crop_imm(&screen("erp"), 1450, 680, 450, 80).to_image();
    let texts = |pack| {
        read(&models.reader(pack, &|_| {}, &Cancel::default()).unwrap(), &dialog)
            .iter()
            .map(Line::text)
            .collect::<Vec<_>>()
    };
    assert_eq!(texts(Pack::Standard), ["Remember my settings", "OK", "Cancel", "Apply"]);
    assert_eq!(texts(Pack::Cyrillic), ["Remember my settиngs", "OK", "Canceл", "Aпплy"]);
    assert_eq!(models.packs(), [Pack::Standard, Pack::Cyrillic]);
}

#[test]
fn without_its_pack_a_script_is_unread_and_never_garbage() {
    let folder = tempfile::tempdir().unwrap();
    let mut source = ModelSource::from_env();
    source.directory = Some(folder.path().to_owned());
    let image = screen("cjk");
    let alone = read(&load(&source).unwrap(), &image);
    let with_pack = read(&load(&ModelSource::from_env()).unwrap(), &image);

    let is_han = |character: char| ('\u{4e00}'..='\u{9fff}').contains(&character);
    let chinese = with_pack.iter().filter(|line| line.text().chars().all(is_han)).collect::<Vec<_>>();
    for line in &chinese {
        let there = alone.iter().find(|other| other.area.contains(line.area.center())).unwrap();
        assert!(there.text().contains(UNREAD) && there.missing_pack == Some(Pack::Standard), "{}", there.text());
    }
    assert!(chinese.len() > 40 && with_pack.iter().all(|line| line.missing_pack.is_none()), "{}", chinese.len());
}

#[test]
fn ocrs_detection_is_chosen_by_its_file_and_boxes_the_corpus() {
    let folder = tempfile::tempdir().unwrap();
    let models = ocrs_folder(folder.path(), false);
    assert_eq!(models.engine(), Engine::Ocrs);
    assert!(refusal(&models, Pack::Standard).contains("text-recognition.rten is missing"));
    assert!(matches!(
        models.reader(Pack::Cyrillic, &|_| {}, &Cancel::default()),
        Err(Error::Pack { name: "cyrillic", .. })
    ));

    let finder = models.finder(&|_| {}, &Cancel::default()).unwrap();
    for name in ["erp", "russian"] {
        let image = screen(name);
        let boxes = finder.find(&picture(&image), picture(&image).area(), &Cancel::default()).unwrap();
        let truth = std::fs::read(rdp_tests::source(&format!("tests/ocr/corpus/{name}.json"))).unwrap();
        let items = serde_json::from_slice::<Value>(&truth).unwrap()["items"].as_array().unwrap().clone();
        let is_boxed = |item: &&Value| {
            let spans = |start: &str, length: &str, at: u32| {
                (0..item[length].as_i64().unwrap()).contains(&(i64::from(at) - item[start].as_i64().unwrap()))
            };
            boxes.iter().any(|found| {
                spans("x", "width", found.x + found.width / 2) && spans("y", "height", found.y + found.height / 2)
            })
        };
        let share = items.iter().filter(is_boxed).count() as f64 / items.len() as f64;
        println!("ocrs boxes {share:.3} of {name}");
        assert!(share > 0.95 && boxes.len() < items.len() * 3 / 2, "{share} of {name}, with {} boxes", boxes.len());
    }
}

#[test]
fn ocrs_recognition_reads_a_dialog() {
    let folder = tempfile::tempdir().unwrap();
    let reader = ocrs_folder(folder.path(), true).reader(Pack::Standard, &|_| {}, &Cancel::default()).unwrap();
    let texts = read(&reader, &crop_imm(&screen("erp"), 1450, 680, 450, 80).to_image())
        .iter()
        .map(Line::text)
        .collect::<Vec<_>>();
    assert!(texts.contains(&"Cancel".to_owned()) && !reader.can_read('é'), "{texts:?}");
}
