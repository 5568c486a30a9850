//! Prints the text in each image file as a line of JSON: its lines, each with its words and their boxes.

use rdp_ocr::{Cancel, ModelSource, Models, Pack, Picture, Rect, Word};
use serde_json::{Value, json};

fn described(word: &Word) -> Value {
    let Rect { x, y, width, height } = word.area;
    json!({ "text": word.text, "confidence": word.confidence, "x": x, "y": y, "width": width, "height": height })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let files = std::env::args_os().skip(1);
    if files.len() == 0 {
        return Err("usage: read_image FILE...".into());
    }
    let reader = Models::new(ModelSource::from_env())
        .reader(Pack::Standard, &|_| {}, &Cancel::default())
        .map_err(|error| error.to_string())?;
    for file in files {
        let image = image::open(file)?.into_rgba8();
        let picture = Picture::new(&image, image.width(), image.height())?;
        let mut lines = Vec::new();
        let mut read = reader.read(&picture, picture.area(), &Cancel::default())?;
        rdp_ocr::settle_zeros(&picture, &mut read);
        for line in read {
            let mut whole = described(&line.words_around(0..line.glyphs.len()));
            whole["words"] = line.words().iter().map(described).collect();
            lines.push(whole);
        }
        println!("{}", json!({ "lines": lines }));
    }
    Ok(())
}
