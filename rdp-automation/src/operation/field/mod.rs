//! The fields of parameters and results as plain types, read from their JSON schemas.

#![allow(missing_docs, reason = "it serves this project's own tools, and the plain fields need no more words")]

pub mod go;

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Boolean,
    Integer,
    Number,
    Seconds,
    Text,
    Secret,
    Path,
    Bytes,
    /// Any JSON, which passes as it is.
    Json,
    /// A locator of any kind.
    Locator,
    /// A text or a locator.
    Anchor,
    Named(String),
    List(Box<Type>),
    Map(Box<Type>),
    Optional(Box<Type>),
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    /// What it is called in JSON. That is its name, unless the locator has a field of that name too.
    pub key: String,
    pub description: String,
    pub kind: Type,
    /// `None` for a required field, and null for one that is absent by default.
    pub default: Option<Value>,
    pub is_positional: bool,
    /// The values of an enumeration, or of a list of one.
    pub choices: Vec<String>,
}

impl Type {
    /// What an optional value is when it is there.
    pub fn present(&self) -> &Self {
        if let Self::Optional(present) = self { present } else { self }
    }

    /// What a list or a map holds. Nothing is known of the parts of anything else.
    pub fn item(&self) -> &Self {
        if let Self::List(item) | Self::Map(item) = self.present() { item } else { &Self::Json }
    }
}

impl Field {
    /// The default, unless it is nothing, zero or empty.
    pub fn shown_default(&self) -> Option<&Value> {
        let is_shown = |value: &&Value| match value {
            Value::Bool(is_set) => *is_set,
            Value::Number(number) => number.as_f64() != Some(0.0),
            Value::String(text) => !text.is_empty(),
            _ => false,
        };
        self.default.as_ref().filter(is_shown)
    }
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(crate) fn description(schema: &Value) -> String {
    text(&schema["description"]).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Positional fields come first, in their order.
pub(crate) fn fields(schema: &Value, required: &Value, positional: &[String]) -> Vec<Field> {
    let field = |(key, schema): (&String, &Value)| {
        let is_required = items(required).any(|required| required == key);
        Field {
            name: schema["title"].as_str().unwrap_or(key).to_owned(),
            key: key.clone(),
            description: description(schema),
            kind: kind(schema),
            default: if is_required { None } else { Some(schema["default"].clone()) },
            is_positional: positional.contains(key),
            choices: Vec::new(),
        }
    };
    let mut fields = schema["properties"].as_object().into_iter().flatten().map(field).collect::<Vec<_>>();
    fields.sort_by_key(|field| positional.iter().position(|key| *key == field.key).unwrap_or(usize::MAX));
    fields
}

pub(crate) fn kind(schema: &Value) -> Type {
    if let Some(reference) = schema["$ref"].as_str() {
        return Type::Named(reference.trim_start_matches("#/$defs/").to_owned());
    }
    if let Some(inner) = items(&schema["anyOf"]).next() {
        return Type::Optional(kind(inner).into());
    }
    // The type of an optional value is a list, such as `["string", "null"]`.
    let name = items(&schema["type"]).next().unwrap_or(&schema["type"]);
    let plain = match (name.as_str(), schema["format"].as_str()) {
        (_, Some("seconds")) => Type::Seconds,
        (_, Some("password")) => Type::Secret,
        (_, Some("path")) => Type::Path,
        (_, Some("attachment")) => Type::Bytes,
        (_, Some("json")) => Type::Json,
        (_, Some("locator")) => Type::Locator,
        (_, Some("anchor")) => Type::Anchor,
        (Some("boolean"), _) => Type::Boolean,
        (Some("integer"), _) => Type::Integer,
        (Some("number"), _) => Type::Number,
        (Some("string"), _) => Type::Text,
        (Some("array"), _) => Type::List(kind(&schema["items"]).into()),
        (Some("object"), _) => Type::Map(kind(&schema["additionalProperties"]).into()),
        _ => panic!("the catalogue has no type for the schema {schema}"),
    };
    if schema["type"].is_array() { Type::Optional(plain.into()) } else { plain }
}

/// `mouse.click_at` as `MouseClickAt`.
pub fn pascal(name: &str) -> String {
    let words = name.split(['_', '.']).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
