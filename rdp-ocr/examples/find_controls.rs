//! Prints the controls in each image file as a line of JSON.

use rdp_ocr::controls::{Control, Value};
use rdp_ocr::{Cancel, ModelSource, Models, Pack, Picture};
use serde_json::json;

fn described(control: &Control) -> serde_json::Value {
    let Control { kind, area, states, .. } = control;
    let value = match &control.value {
        Value::Unknown => None,
        Value::Empty => Some(String::new()),
        Value::Text(line) | Value::Part(line) => Some(line.text()),
    };
    json!({
        "kind": format!("{kind:?}"),
        "box": [area.x, area.y, area.right(), area.bottom()],
        "name": control.name(),
        "value": value,
        "clipped": control.label.as_ref().is_some_and(|label| label.is_clipped()),
        "states": {
            "checked": states.is_checked,
            "mixed": states.is_mixed,
            "selected": states.is_selected,
            "expanded": states.is_expanded,
            "disabled": states.is_disabled,
            "focused": states.is_focused,
            "password": states.is_password,
        },
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let files = std::env::args_os().skip(1);
    if files.len() == 0 {
        return Err("usage: find_controls FILE...".into());
    }
    let cancel = Cancel::default();
    let models = Models::new(ModelSource::from_env());
    let reader = models.reader(Pack::Standard, &|_| {}, &cancel).map_err(|error| error.to_string())?;
    for file in files {
        let image = image::open(file)?.into_rgba8();
        let picture = Picture::new(&image, image.width(), image.height())?;
        let mut lines = reader.read(&picture, picture.area(), &cancel)?;
        rdp_ocr::mark_clipped(&picture, &mut lines);
        let controls = models.control_finder().find(&picture, &lines, picture.area(), &cancel)?;
        println!("{}", json!({ "controls": controls.iter().map(described).collect::<Vec<_>>() }));
    }
    Ok(())
}
