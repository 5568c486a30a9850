//! Every operation by name, with JSON in and out, and a description of them all for generating bindings.

pub mod description;
mod row;
mod shape;
mod table;

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

pub use self::row::Row;
pub use self::shape::Reply;
pub use crate::operation::{Changes, Effect, Metadata, Permission, Screen};
use crate::{Error, ErrorCode, Result};

/// The bindings have no generic result types, so each use of a generic result gets a name of its own there.
const NAMES_OF_GENERIC_RESULTS: [(&str, &str); 8] = [
    ("ActionResultOfMatch", "Clicked"),
    ("ActionResultOfImageMatch", "ImageClicked"),
    ("ActionResultOfNullable_Element", "UiAction"),
    ("ActionResultOfTarget", "TargetClicked"),
    ("AnnotatedWithMatch", "Annotated"),
    ("AnnotatedWithImageMatch", "ImageAnnotated"),
    ("AnnotatedWithElement", "ElementsAnnotated"),
    ("AnnotatedWithTarget", "TargetsAnnotated"),
];

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(table::rows);

/// The operation of this name.
pub fn find(name: &str) -> Result<&'static Row> {
    ROWS.iter().find(|row| row.name() == name).ok_or_else(|| {
        Error::invalid(format!("there is no operation {name:?}"))
            .with_detail("operations", ROWS.iter().map(Row::name).collect::<Vec<_>>())
    })
}

/// Every operation.
pub fn rows() -> &'static [Row] {
    &ROWS
}

/// Every operation with the JSON schemas of its parameters and result, and every error code.
pub fn describe() -> Value {
    let mut inputs = SchemaSettings::draft2020_12().into_generator();
    let mut outputs = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let describe_row = |row: &Row| {
        json!({
            "name": row.name(),
            "effect": row.effect(),
            "changes": row.metadata().changes,
            "needs_session": row.needs_session(),
            "positional": row.positional_keys(),
            "required": row.required_keys(),
            "secret": row.metadata().secret,
            "target": row.locator_schema(&mut inputs),
            "parameters": row.own_schema(&mut inputs),
            "result": (row.result)(&mut outputs),
        })
    };
    let operations = ROWS.iter().map(describe_row).collect::<Vec<_>>();
    let types = [outputs, inputs].into_iter().flat_map(|mut schemas| schemas.take_definitions(true));
    let errors = ErrorCode::ALL.iter().map(|code| json!({ "code": code, "description": code.description() }));
    let catalogue = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "operations": operations,
        "errors": errors.collect::<Vec<_>>(),
        "$defs": types.collect::<Map<_, _>>(),
    });
    let mut text = catalogue.to_string();
    for (generic_name, own_name) in NAMES_OF_GENERIC_RESULTS {
        text = text.replace(generic_name, own_name);
    }
    serde_json::from_str(&text).expect("only names have changed")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(name: &str, json: &str) -> String {
        find(name).and_then(|row| row.prepare(None, json, Vec::new())).err().unwrap().to_string()
    }

    #[test]
    fn rows_name_only_parameters_that_exist() {
        for row in ROWS.iter() {
            let fields =
                row.signature().fields().map(|field| (field.key.clone(), field.name.clone())).collect::<Vec<_>>();
            for (key, _) in row.positional() {
                assert_eq!(fields.iter().filter(|field| field.0 == key).count(), 1, "{} {key}", row.name());
            }
            for name in row.metadata().secret.iter().chain(row.metadata().private) {
                assert!(fields.iter().any(|field| field.1 == *name), "{} {name}", row.name());
            }
            assert!(std::ptr::eq(find(row.name()).unwrap(), row), "{} is listed twice", row.name());
        }
    }

    #[test]
    fn bad_parameters_are_named() {
        assert!(refusal("connect", r#"{"widht": 800}"#).contains("widht"));
        assert!(refusal("connect", r#"{"timeout": -1}"#).contains("timeout: expected seconds"));
        assert!(refusal("mouse.move", r#"{"x": 1}"#).contains("needs y"));
        assert!(refusal("mouse.move", r#"{"x": 1, "y": 1}"#).contains("needs a session"));
        assert!(refusal("locate.click", r#"{"text": "a", "input": "only"}"#).contains("no parameter input"));
        assert!(refusal("locate.find", r#"{"text": "a", "within": "b"}"#).contains("within: unknown variant"));
        assert!(refusal("locate.find", r#"{"text": "a", "near": {"locate": {"txt": "b"}}}"#).contains("txt"));
        assert!(refusal("target.type", r#"{"text": "Company"}"#).contains("needs type_text"));
        assert!(refusal("target.type", r#"{"text": "Company", "type_text": "a"}"#).contains("needs a session"));
        assert!(refusal("connect", &"[".repeat(10_000)).contains("not JSON"));
    }

    #[test]
    fn a_malformed_secret_is_not_quoted() {
        for json in
            [r#"{"password": 271828}"#, r#"{"secrets": {"pin": 271828}}"#, r#"{"secrets": "271828"}"#, r#""271828""#]
        {
            assert!(!refusal("connect", json).contains("271828"), "{json}");
        }
    }
}
