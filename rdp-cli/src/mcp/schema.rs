//! Tools' schemas in the subset of JSON Schema that every client takes.
//!
//! Gemini, and so the clients that pass schemas on to it, refuses all of a server's tools for one list of types, one
//! `anyOf`, one `const`, an `enum` without a type, or a `format` that it does not know.

use serde_json::{Map, Value};

/// These are passed on as they are.
const PLAIN_KEYWORDS: [&str; 6] = ["description", "enum", "required", "minimum", "maximum", "default"];

/// An optional parameter is simply left out, so `null` is not offered. Of several types, the first is.
pub fn portable(schema: &Value) -> Value {
    let choices = choices_of(schema);
    let first = choices.first().copied().unwrap_or(schema);
    let mut plain = Map::new();
    plain.insert("type".to_owned(), type_of(first).into());
    for keyword in PLAIN_KEYWORDS {
        if let Some(value) = [&schema[keyword], &first[keyword]].into_iter().find(|value| !value.is_null()) {
            plain.insert(keyword.to_owned(), value.clone());
        }
    }
    let constants = choices.iter().filter_map(|choice| choice.get("const")).cloned().collect::<Vec<_>>();
    if !constants.is_empty() {
        plain.insert("enum".to_owned(), constants.into());
    }
    if let Some(items) = first.get("items") {
        plain.insert("items".to_owned(), portable(items));
    }
    if let Some(properties) = first["properties"].as_object() {
        let properties = properties.iter().map(|(name, property)| (name.clone(), portable(property)));
        plain.insert("properties".to_owned(), properties.collect());
    }
    plain.into()
}

/// The alternatives that a schema allows, apart from `null`.
fn choices_of(schema: &Value) -> Vec<&Value> {
    match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        Some(choices) => choices.iter().flat_map(choices_of).collect(),
        None if schema["type"] == "null" => Vec::new(),
        None => vec![schema],
    }
}

/// A schema without a type lists the texts that it allows.
fn type_of(schema: &Value) -> &str {
    schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("string")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn optional_choices_become_one_typed_list() {
        let formats = json!({ "oneOf": [{ "type": "string", "const": "png" }, { "type": "string", "const": "jpeg" }] });
        let schema = json!({ "type": "object", "additionalProperties": false, "properties": {
            "format": { "anyOf": [formats, { "type": "null" }], "description": "Which.", "default": null },
            "files": { "type": ["array", "null"], "items": { "type": "string", "format": "path" } },
            "host": { "enum": ["erp"] },
        }});
        let wanted = json!({ "type": "object", "properties": {
            "format": { "type": "string", "description": "Which.", "enum": ["png", "jpeg"] },
            "files": { "type": "array", "items": { "type": "string" } },
            "host": { "type": "string", "enum": ["erp"] },
        }});
        assert_eq!(portable(&schema), wanted);
    }
}
