//! Prints the text in an image file as JSON: lines, each with its words and their boxes.

use rdp_ocr::{Cancel, ModelSource, Models, Pack, Picture, Rect};
use serde_json::{Value, json};

fn boxed(text: &str, Rect { x, y, width, height }: Rect) -> Value {
    json!({ "text": text, "x": x, "y": y, "width": width, "height": height })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let image = image::open(std::env::args_os().nth(1).ok_or("usage: read_image FILE")?)?.into_rgba8();
    let picture = Picture::new(&image, image.width(), image.height())?;
    let reader = Models::new(ModelSource::from_env())
        .reader(Pack::Standard, &|_| {}, &Cancel::default())
        .map_err(|error| error.to_string())?;
    let mut lines = Vec::new();
    for line in reader.read(&picture, picture.area(), &Cancel::default())? {
        let mut described = boxed(&line.text(), line.area);
        described["words"] = line.words().iter().map(|word| boxed(&word.text, word.area)).collect();
        lines.push(described);
    }
    println!("{}", json!({ "lines": lines }));
    Ok(())
}
