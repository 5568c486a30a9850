//! `rdp-ocr` alone, on image files.

mod accuracy;
mod engines;
mod fetching;
mod reuse;

use std::path::PathBuf;

use image::RgbaImage;
use rdp_ocr::{Cancel, Engine, Line, ModelSource, Models, Pack, Picture, Reader};

fn real_models() -> PathBuf {
    std::env::var_os("RDP_MODELS_DIR").expect("RDP_MODELS_DIR is not set: use `cargo xtask test`").into()
}

fn pp_ocr() -> ModelSource {
    let mut source = ModelSource::from_env();
    source.engine = Some(Engine::PpOcr);
    source
}

fn load(source: &ModelSource) -> rdp_ocr::Result<Reader> {
    Models::new(source.clone()).reader(Pack::Standard, &|_| {}, &Cancel::default())
}

fn screen(name: &str) -> RgbaImage {
    image::open(rdp_tests::source(&format!("tests/ocr/corpus/{name}.png"))).unwrap().into_rgba8()
}

fn picture(image: &RgbaImage) -> Picture<'_> {
    Picture::new(image, image.width(), image.height()).unwrap()
}

fn read(reader: &Reader, image: &RgbaImage) -> Vec<Line> {
    reader.read(&picture(image), picture(image).area(), &Cancel::default()).unwrap()
}
