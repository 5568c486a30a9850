//! Every operation by name, with JSON in and out, and a description of them all for generating bindings.

mod blob;
mod row;
mod table;

use std::any::TypeId;
use std::sync::LazyLock;

use bytes::Bytes;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

pub use blob::Blob;
pub use row::{Effect, Reply, Row};

use crate::{Error, ErrorCode, Result, Session};

const MAX_JSON_BYTES: usize = 256 << 20;

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(table::rows);

/// The operation of this name.
pub fn find(name: &str) -> Result<&'static Row> {
    ROWS.iter().find(|row| row.name == name).ok_or_else(|| {
        Error::invalid(format!("there is no operation {name:?}"))
            .with_detail("operations", ROWS.iter().map(|row| row.name).collect::<Vec<_>>())
    })
}

/// Every operation.
pub fn rows() -> &'static [Row] {
    &ROWS
}

pub(crate) fn row_of(parameters: TypeId) -> Option<&'static Row> {
    ROWS.iter().find(|row| row.parameter_type == parameters)
}

/// Runs a conversion to JSON in which bytes become mere references.
pub(crate) fn without_attachments<T>(convert: impl FnOnce() -> T) -> T {
    blob::with_attachments(Vec::new(), convert).0
}

impl Row {
    /// Its name, such as `mouse.click`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether it runs on a session.
    pub fn needs_session(&self) -> bool {
        self.needs_session
    }

    /// The parameters that may be given by position, each with whether it is required.
    pub fn positional(&self) -> impl Iterator<Item = (&'static str, bool)> {
        self.positional.iter().map(|name| (name.trim_end_matches('?'), !name.ends_with('?')))
    }

    /// The JSON schema of all its parameters, with no references in it.
    pub fn schema(&self) -> Value {
        let mut schemas =
            SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
        let mut schema = (self.parameters)(&mut schemas).to_value();
        let target = self.target.map(|describe| describe(&mut schemas).to_value()).unwrap_or_default();
        let fields = [&target, &schema].map(|part| part["properties"].as_object().cloned().unwrap_or_default());
        schema["properties"] = fields.into_iter().flatten().collect();
        schema["required"] = self.positional().filter_map(|(name, is_required)| is_required.then_some(name)).collect();
        schema
    }

    pub(crate) fn is_private(&self, parameter: &str) -> bool {
        self.private.contains(&parameter)
    }

    /// Whether the operation can change anything on the remote side.
    pub fn effect(&self) -> Effect {
        self.effect
    }

    /// Checks the parameters, and returns the operation ready to run. An empty string or a null is no parameter.
    pub fn prepare(
        &self,
        session: Option<Session>,
        json: &str,
        attachments: Vec<Bytes>,
    ) -> Result<impl Future<Output = Result<Reply>> + Send + use<>> {
        Error::check_limit("the size of the parameters in bytes", json.len(), MAX_JSON_BYTES)?;
        let mut fields = match serde_json::from_str(if json.trim().is_empty() { "{}" } else { json }) {
            Ok(Value::Object(fields)) => fields,
            Ok(_) => return Err(Error::invalid("the parameters must be a JSON object")),
            Err(cause) => return Err(Error::invalid(format!("the parameters are not JSON: {cause}"))),
        };
        fields.retain(|_, value| !value.is_null());
        if let Some(missing) = self.positional.iter().find(|name| !name.ends_with('?') && !fields.contains_key(**name))
        {
            return Err(Error::invalid(format!("{} needs {missing}", self.name)).with_detail("parameter", missing));
        }
        blob::with_attachments(attachments, || (self.start)(session, fields)).0.map_err(|error| self.redacted(error))
    }

    /// A message about a malformed value quotes it.
    fn redacted(&self, error: Error) -> Error {
        let parameter = error.details().get("parameter").and_then(Value::as_str).unwrap_or_default();
        match self.secret.contains(&parameter) {
            true => Error::invalid(format!("{parameter} has the wrong type")).with_detail("parameter", parameter),
            false => error,
        }
    }
}

/// Every operation with the JSON schemas of its parameters and result, and every error code.
pub fn describe() -> Value {
    let mut inputs = SchemaSettings::draft2020_12().into_generator();
    let mut outputs = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let describe_row = |row: &Row| {
        json!({
            "name": row.name,
            "effect": row.effect,
            "needs_session": row.needs_session,
            "positional": row.positional().map(|(name, _)| name).collect::<Vec<_>>(),
            "required": row.positional.iter().filter(|name| !name.ends_with('?')).collect::<Vec<_>>(),
            "secret": row.secret,
            "target": row.target.map(|describe| describe(&mut inputs)),
            "parameters": (row.parameters)(&mut inputs),
            "result": (row.result)(&mut outputs),
        })
    };
    let operations = ROWS.iter().map(describe_row).collect::<Vec<_>>();
    let types =
        [outputs, inputs].into_iter().flat_map(|mut schemas| schemas.take_definitions(true)).collect::<Map<_, _>>();
    let errors = ErrorCode::ALL.iter().map(|code| json!({ "code": code, "description": code.description() }));
    json!({ "version": env!("CARGO_PKG_VERSION"), "operations": operations, "errors": errors.collect::<Vec<_>>(), "$defs": types })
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
                [Some(row.parameters), row.target].into_iter().flatten().flat_map(row::field_names).collect::<Vec<_>>();
            for name in row.positional.iter().chain(row.secret).chain(row.private) {
                let name = name.trim_end_matches('?').split('.').next().unwrap();
                assert_eq!(fields.iter().filter(|field| *field == name).count(), 1, "{} {name}", row.name);
            }
            assert!(std::ptr::eq(find(row.name).unwrap(), row), "{} is listed twice", row.name);
        }
    }

    #[test]
    fn bad_parameters_are_named() {
        assert!(refusal("connect", r#"{"widht": 800}"#).contains("widht"));
        assert!(refusal("connect", r#"{"timeout": -1}"#).contains("timeout: expected seconds"));
        assert!(refusal("mouse.move", r#"{"x": 1}"#).contains("needs y"));
        assert!(refusal("mouse.move", r#"{"x": 1, "y": 1}"#).contains("needs a session"));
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
