//! How much of a call's parameters and result a step shows.

use serde::Deserialize as _;
use serde_json::{Map, Value, json};

use crate::Rect;
use crate::operation::Request;
use crate::session::Redactor;
use crate::session::redaction::each_string;

const MAX_TEXT_BYTES: usize = 1024;
const MAX_ITEMS: usize = 64;
const MAX_RESULT_BYTES: usize = 64 << 10;

pub(super) fn cut(mut text: String) -> String {
    if text.len() > MAX_TEXT_BYTES {
        text.replace_range(text.floor_char_boundary(MAX_TEXT_BYTES).., "…");
    }
    text
}

/// Long texts are cut only after redacting, because half a secret would not be recognised.
pub(super) fn redacted_and_cut(redactor: &Redactor, mut json: Value) -> Value {
    redactor.json(&mut json);
    each_string(&mut json, &mut |text| *text = cut(std::mem::take(text)));
    json
}

/// The locator's fields and the operation's own, without those that say nothing.
pub(super) fn parameters(request: &Request, has_typed_text: bool) -> Value {
    let metadata = &request.metadata;
    let mut shown = nonempty_fields(request.subject.clone());
    for (name, value) in nonempty_fields(request.parameters.clone()) {
        let is_masked = metadata.private.contains(&name.as_str()) && !has_typed_text;
        let value = match value {
            Value::String(text) if is_masked => json!({ "characters": text.chars().count() }),
            _ if is_masked => continue,
            Value::Array(items) if items.len() > MAX_ITEMS => json!({ "items": items.len() }),
            value => value,
        };
        let key = if shown.contains_key(&name) { metadata.key_beside_locator(&name) } else { name };
        shown.insert(key, value);
    }
    shown.into()
}

/// The fields of an object, without those that are null, false or empty.
fn nonempty_fields(json: Value) -> Map<String, Value> {
    let Value::Object(fields) = json else { return Map::new() };
    let nonempty = |(name, value)| match value {
        Value::Null | Value::Bool(false) => None,
        Value::Array(items) if items.is_empty() => None,
        Value::Object(fields) if fields.is_empty() => None,
        nested @ Value::Object(_) => Some((name, nonempty_fields(nested).into())),
        value => Some((name, value)),
    };
    fields.into_iter().filter_map(nonempty).collect()
}

/// A result that is too large becomes the beginning of its JSON, as a text.
pub(super) fn result(redactor: &Redactor, result: Value) -> Value {
    let result = redacted_and_cut(redactor, result);
    let written = result.to_string();
    if written.len() <= MAX_RESULT_BYTES {
        return result;
    }
    format!("{}…", &written[..written.floor_char_boundary(MAX_RESULT_BYTES)]).into()
}

/// Whether a result is of a field that takes a password, or of one that did not show its text and so may take one.
pub(super) fn may_be_of_a_password(result: &Value) -> bool {
    let is_of_a_field = ["target", "unverified"].iter().any(|name| result.get(name).is_some());
    let states = [&result["element"]["states"], &result["target"]["control"]["states"]];
    let says_so = states.into_iter().filter_map(Value::as_array).flatten().any(|state| state == "password");
    says_so || (is_of_a_field && result["delivery"] != "verified")
}

/// The boxes of a match of any kind, or of a list of them.
pub(super) fn boxes(matches: &Value) -> Vec<Rect> {
    let box_of = |found: &Value| {
        let own = found.get("bounds").unwrap_or(found);
        Rect::deserialize(json!({ "x": own["x"], "y": own["y"], "width": own["width"], "height": own["height"] })).ok()
    };
    matches
        .as_array()
        .map_or(std::slice::from_ref(matches), Vec::as_slice)
        .iter()
        .take(MAX_ITEMS)
        .filter_map(box_of)
        .collect()
}
