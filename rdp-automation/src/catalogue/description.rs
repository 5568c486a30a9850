//! The catalogue as plain types. The generators of the bindings and the command line both read this.

#![allow(missing_docs, reason = "it serves this project's own tools, and the plain fields need no more words")]

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::{Changes, Row};
pub use crate::operation::field::{Field, Type, go, pascal};
use crate::operation::field::{description, fields, items, kind, text};

pub struct Catalogue {
    pub operations: Vec<Operation>,
    pub definitions: Vec<Definition>,
    /// Each code with its description.
    pub errors: Vec<(String, String)>,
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

/// What an operation takes.
pub struct Signature {
    pub description: String,
    /// The description and fields of its locator.
    pub target: Option<(String, Vec<Field>)>,
    pub parameters: Vec<Field>,
}

pub struct Operation {
    pub name: String,
    pub description: String,
    pub changes: Changes,
    pub needs_session: bool,
    /// The description and fields of what it is aimed at.
    pub target: Option<(String, Vec<Field>)>,
    pub parameters: Vec<Field>,
    pub outcome: Outcome,
}

impl Signature {
    /// The locator's fields, then the operation's own.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.target.iter().flat_map(|(_, fields)| fields).chain(&self.parameters)
    }
}

impl Row {
    /// Its parameters. This is quick, since it describes no other operation.
    pub fn signature(&self) -> Signature {
        let mut schemas = SchemaSettings::draft2020_12().into_generator();
        let locator = self.locator_schema(&mut schemas);
        let own = self.own_schema(&mut schemas);
        let positional = self.positional_keys();
        let required = Value::from(self.required_keys());
        let parameters = |schema: &Value| {
            let mut all = fields(schema, &required, &positional);
            for field in &mut all {
                field.choices = choices(&field.kind, schemas.definitions());
                // A required field may be an `Option` only to give its struct a default. Callers see the plain type.
                if field.default.is_none() {
                    field.kind = field.kind.present().clone();
                }
            }
            all
        };
        Signature {
            description: description(&own),
            target: locator.map(|schema| (description(&schema), parameters(&schema))),
            parameters: parameters(&own),
        }
    }
}

impl Operation {
    /// Whether `rdp_submit_click` does this without JSON, when it is given only a point.
    pub fn is_click(&self) -> bool {
        self.name == "mouse.click"
    }

    /// `mouse.click` is `click` in the group `mouse`; an operation without a dot is in the group "".
    pub fn group_and_method(&self) -> (&str, &str) {
        self.name.split_once('.').unwrap_or(("", &self.name))
    }
}

impl Catalogue {
    pub fn groups(&self) -> BTreeMap<&str, Vec<&Operation>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for operation in &self.operations {
            groups.entry(operation.group_and_method().0).or_default().push(operation);
        }
        groups
    }

    pub fn load() -> Self {
        let catalogue = super::describe();
        Self {
            operations: super::rows().iter().zip(items(&catalogue["operations"])).map(operation).collect(),
            definitions: catalogue["$defs"].as_object().into_iter().flatten().map(definition).collect(),
            errors: items(&catalogue["errors"]).map(|error| (text(&error["code"]), description(error))).collect(),
        }
    }
}

fn choices(kind: &Type, definitions: &Map<String, Value>) -> Vec<String> {
    match kind {
        Type::Optional(inner) | Type::List(inner) => choices(inner, definitions),
        Type::Named(name) => match definitions.get(name) {
            Some(schema) => items(&schema["oneOf"]).map(|variant| text(&variant["const"])).collect(),
            None => Vec::new(),
        },
        _ => Vec::new(),
    }
}

fn operation((row, json): (&Row, &Value)) -> Operation {
    let Signature { description, target, parameters } = row.signature();
    let result = &json["result"];
    Operation {
        name: row.name().to_owned(),
        description,
        changes: row.metadata().changes,
        needs_session: row.needs_session(),
        target,
        parameters,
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
