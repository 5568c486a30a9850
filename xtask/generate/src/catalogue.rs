//! The catalogue's JSON schemas, reduced to the few kinds of type that generators have to know.

use std::collections::BTreeMap;

use serde_json::Value;

pub struct Catalogue {
    pub operations: Vec<Operation>,
    pub definitions: Vec<Definition>,
    /// Each code with its description.
    pub errors: Vec<(String, String)>,
}

#[derive(Clone, PartialEq)]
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
    Named(String),
    List(Box<Type>),
    Map(Box<Type>),
    Optional(Box<Type>),
}

pub struct Field {
    pub name: String,
    pub description: String,
    pub kind: Type,
    /// `None` for a required field, and null for one that is absent by default.
    pub default: Option<Value>,
    pub is_positional: bool,
}

pub struct Definition {
    pub name: String,
    pub description: String,
    /// A struct has fields, and an enumeration has values with their descriptions.
    pub fields: Vec<Field>,
    pub values: Vec<(String, String)>,
    /// Whether callers build it, and results never hold it.
    pub is_input_only: bool,
}

pub enum Outcome {
    Nothing,
    Frame,
    Session,
    /// A value, under this field of the JSON if it is not an object itself.
    Data(Option<String>, Type),
}

pub struct Operation {
    pub name: String,
    pub description: String,
    pub is_read: bool,
    pub needs_session: bool,
    /// The description and fields of what it is aimed at.
    pub target: Option<(String, Vec<Field>)>,
    pub parameters: Vec<Field>,
    pub outcome: Outcome,
}

impl Type {
    /// What an optional value is when it is there.
    pub fn present(&self) -> &Self {
        if let Self::Optional(present) = self { present } else { self }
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

impl Operation {
    /// Whether `rdp_submit_click` does this without JSON, when it is given only a point.
    pub fn is_click(&self) -> bool {
        self.name == "mouse.click"
    }

    /// What its group's class is called.
    pub fn group_class(&self) -> String {
        let suffix = if self.target.is_some() { "Locator" } else { "" };
        crate::text::pascal(self.group_and_method().0.trim_start_matches("locate")) + suffix
    }

    /// `mouse.click` is `click` in the group `mouse`; an operation without a dot is in the group "".
    pub fn group_and_method(&self) -> (&str, &str) {
        self.name.split_once('.').unwrap_or(("", &self.name))
    }
}

impl Catalogue {
    pub fn groups(&self) -> BTreeMap<&str, Vec<&Operation>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        self.operations
            .iter()
            .for_each(|operation| groups.entry(operation.group_and_method().0).or_default().push(operation));
        groups
    }

    pub fn load() -> Self {
        let catalogue = rdp_automation::catalogue::describe();
        Self {
            operations: items(&catalogue["operations"]).map(operation).collect(),
            definitions: catalogue["$defs"].as_object().into_iter().flatten().map(definition).collect(),
            errors: items(&catalogue["errors"]).map(|error| (text(&error["code"]), description(error))).collect(),
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn description(schema: &Value) -> String {
    text(&schema["description"]).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn operation(row: &Value) -> Operation {
    let positional = items(&row["positional"]).map(text).collect::<Vec<_>>();
    let parameters = |schema| fields(schema, &row["required"], &positional);
    let result = &row["result"];
    Operation {
        name: text(&row["name"]),
        description: description(&row["parameters"]),
        is_read: row["effect"] == "reads",
        needs_session: row["needs_session"] == true,
        target: row["target"].is_object().then(|| (description(&row["target"]), parameters(&row["target"]))),
        parameters: parameters(&row["parameters"]),
        outcome: match result["kind"].as_str() {
            Some("frame") => Outcome::Frame,
            Some("session") => Outcome::Session,
            Some("data") => Outcome::Data(result["field"].as_str().map(str::to_owned), kind(&result["schema"])),
            _ => Outcome::Nothing,
        },
    }
}

fn definition((name, schema): (&String, &Value)) -> Definition {
    Definition {
        name: name.clone(),
        description: description(schema),
        fields: fields(schema, &schema["required"], &[]),
        values: items(&schema["oneOf"]).map(|variant| (text(&variant["const"]), description(variant))).collect(),
        is_input_only: schema["additionalProperties"] == false && !matches!(name.as_str(), "Point" | "Rect"),
    }
}

/// Positional fields come first, in their order.
fn fields(schema: &Value, required: &Value, positional: &[String]) -> Vec<Field> {
    let field = |(name, schema): (&String, &Value)| Field {
        name: name.clone(),
        description: description(schema),
        kind: kind(schema),
        default: (!items(required).any(|required| required == name)).then(|| schema["default"].clone()),
        is_positional: positional.contains(name),
    };
    let mut fields = schema["properties"].as_object().into_iter().flatten().map(field).collect::<Vec<_>>();
    fields.sort_by_key(|field| positional.iter().position(|name| *name == field.name).unwrap_or(usize::MAX));
    fields
}

fn kind(schema: &Value) -> Type {
    if let Some(reference) = schema["$ref"].as_str() {
        return Type::Named(reference.trim_start_matches("#/$defs/").to_owned());
    }
    if let Some(inner) = items(&schema["anyOf"]).next() {
        return Type::Optional(kind(inner).into());
    }
    let name = items(&schema["type"]).next().unwrap_or(&schema["type"]);
    let plain = match (name.as_str(), schema["format"].as_str()) {
        (_, Some("seconds")) => Type::Seconds,
        (_, Some("password")) => Type::Secret,
        (_, Some("path")) => Type::Path,
        (_, Some("attachment")) => Type::Bytes,
        (_, Some("json")) => Type::Json,
        (Some("boolean"), _) => Type::Boolean,
        (Some("integer"), _) => Type::Integer,
        (Some("number"), _) => Type::Number,
        (Some("string"), _) => Type::Text,
        (Some("array"), _) => Type::List(kind(&schema["items"]).into()),
        (Some("object"), _) => Type::Map(kind(&schema["additionalProperties"]).into()),
        _ => panic!("no generator knows the schema {schema}"),
    };
    if schema["type"].is_array() { Type::Optional(plain.into()) } else { plain }
}
