//! One row of the table: how an operation's JSON becomes its typed parameters.

use std::sync::OnceLock;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::shape::{Reply, Shape};
use crate::operation::blob::with_attachments;
use crate::operation::{Call, Effect, LibraryOperation, Metadata, Operation, Subject};
use crate::session::Session;
use crate::{Error, Result};

const MAX_JSON_BYTES: usize = 256 << 20;
/// With this beside its parameters, any call can tell the trace where in its script it stands.
const SOURCE_KEY: &str = "called_from";

type Object = Map<String, Value>;
type Pending<T> = BoxFuture<'static, Result<T>>;
type Describe = fn(&mut SchemaGenerator) -> Schema;
type Start = dyn Fn(&Row, Option<Session>, Object) -> Result<Pending<Reply>> + Send + Sync;

/// A struct that can be read from JSON, and can describe that JSON.
pub(super) trait Fields: DeserializeOwned + JsonSchema + 'static {}

impl<T: DeserializeOwned + JsonSchema + 'static> Fields for T {}

/// An operation, as the table has it.
pub struct Row {
    name: String,
    metadata: Metadata,
    needs_session: bool,
    parameters: Describe,
    locator: Option<LocatorPart>,
    pub(super) result: Box<dyn Fn(&mut SchemaGenerator) -> Value + Send + Sync>,
    start: Box<Start>,
}

/// What a locator adds to its verb. In JSON, its fields stand beside the verb's own.
struct LocatorPart {
    fields: Describe,
    field_names: OnceLock<Vec<String>>,
    positional: &'static [&'static str],
    unused_parameters: &'static [&'static str],
}

impl Row {
    /// An operation on a session.
    pub(super) fn of<P: Operation + Fields>(shape: Shape<P::Output>) -> Self {
        Self::new::<P, _>(P::METADATA, shape, |row, session, fields| {
            let parameters = parse::<P>(fields)?;
            Ok(row.require_session(session)?.call(parameters).into_future())
        })
    }

    /// A verb of one kind of locator.
    pub(super) fn verb<P: Operation<Q> + Fields, Q: Subject + Fields>(shape: Shape<P::Output>) -> Self {
        let row = Self::new::<P, _>(P::METADATA, shape, |row, session, fields| {
            let (of_locator, own) = row.split(fields)?;
            let subject = parse::<Q>(of_locator)?;
            let parameters = parse::<P>(own)?;
            Ok(Call { session: row.require_session(session)?, subject, parameters }.into_future())
        });
        let locator = LocatorPart {
            fields: Q::json_schema,
            field_names: OnceLock::new(),
            positional: Q::POSITIONAL,
            unused_parameters: Q::UNUSED_PARAMETERS,
        };
        Self { name: P::METADATA.name_in(Q::GROUP), locator: Some(locator), ..row }
    }

    /// An operation that needs no session.
    pub(super) fn library<P: LibraryOperation + Fields>(shape: Shape<P::Output>) -> Self {
        let row = Self::new::<P, _>(P::METADATA, shape, |_, _, fields| Ok(Box::pin(parse::<P>(fields)?.run())));
        Self { needs_session: false, ..row }
    }

    fn new<P: JsonSchema, T: 'static>(
        metadata: Metadata,
        Shape { field, describe, reply }: Shape<T>,
        start: fn(&Self, Option<Session>, Object) -> Result<Pending<T>>,
    ) -> Self {
        let start = move |row: &Self, session, fields| {
            let pending = start(row, session, fields)?;
            Ok(Box::pin(async move { reply(field, pending.await?) }) as Pending<Reply>)
        };
        Self {
            name: metadata.name.to_owned(),
            metadata,
            needs_session: true,
            parameters: P::json_schema,
            locator: None,
            result: Box::new(move |schemas| describe(field, schemas)),
            start: Box::new(start),
        }
    }

    /// Its name, such as `mouse.click`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it changes, and who may use it.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Whether it can change anything on the remote side.
    pub fn effect(&self) -> Effect {
        self.metadata.effect()
    }

    /// Whether it runs on a session.
    pub fn needs_session(&self) -> bool {
        self.needs_session
    }

    /// The JSON keys of the parameters that may be given by position, each with whether it is required.
    pub fn positional(&self) -> Vec<(String, bool)> {
        let name_and_is_required = |name: &'static str| (name.trim_end_matches('?'), !name.ends_with('?'));
        let mut positional = Vec::new();
        if let Some(locator) = &self.locator {
            for &entry in locator.positional {
                let (name, is_required) = name_and_is_required(entry);
                positional.push((name.to_owned(), is_required));
            }
        }
        for &entry in self.metadata.positional {
            let (name, is_required) = name_and_is_required(entry);
            positional.push((self.key_of(name), is_required));
        }
        positional
    }

    pub(super) fn positional_keys(&self) -> Vec<String> {
        self.positional().into_iter().map(|(key, _)| key).collect()
    }

    pub(super) fn required_keys(&self) -> Vec<String> {
        self.positional().into_iter().filter(|(_, is_required)| *is_required).map(|(key, _)| key).collect()
    }

    /// The JSON schema of all its parameters, with no references in it.
    pub fn schema(&self) -> Value {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let mut schemas = settings.into_generator();
        let locator = self.locator_schema(&mut schemas).unwrap_or_default();
        let mut schema = self.own_schema(&mut schemas);
        let fields = [&locator, &schema].map(|part| part["properties"].as_object().cloned().unwrap_or_default());
        schema["properties"] = fields.into_iter().flatten().collect();
        schema["required"] = self.required_keys().into();
        schema
    }

    pub(super) fn locator_schema(&self, schemas: &mut SchemaGenerator) -> Option<Value> {
        self.locator.as_ref().map(|locator| (locator.fields)(schemas).to_value())
    }

    /// The schema of its own parameters, under their JSON keys. Where that differs from the name, the title has the name.
    pub(super) fn own_schema(&self, schemas: &mut SchemaGenerator) -> Value {
        let mut schema = (self.parameters)(schemas).to_value();
        let (Some(locator), Some(Value::Object(fields))) = (&self.locator, schema.get_mut("properties")) else {
            return schema;
        };
        for (name, mut field) in std::mem::take(fields) {
            let key = self.key_of(&name);
            if key != name {
                field["title"] = name.clone().into();
            }
            if !locator.unused_parameters.contains(&name.as_str()) {
                fields.insert(key, field);
            }
        }
        schema
    }

    fn is_field_of_locator(&self, name: &str) -> bool {
        let Some(locator) = &self.locator else { return false };
        let names = locator.field_names.get_or_init(|| {
            let schema = (locator.fields)(&mut SchemaGenerator::default());
            schema.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys).cloned().collect()
        });
        names.iter().any(|known| known == name)
    }

    /// What one of its own parameters is called in JSON.
    fn key_of(&self, parameter: &str) -> String {
        if self.is_field_of_locator(parameter) {
            self.metadata.key_beside_locator(parameter)
        } else {
            parameter.to_owned()
        }
    }

    /// Separates the locator's fields from the verb's own, and turns the JSON keys of the verb's back into their names.
    fn split(&self, fields: Object) -> Result<(Object, Object)> {
        let (of_locator, own): (Object, Object) =
            fields.into_iter().partition(|(key, _)| self.is_field_of_locator(key));
        let prefix = self.metadata.key_beside_locator("");
        let mut named = Object::new();
        for (key, value) in own {
            if let Some(locator) = &self.locator
                && locator.unused_parameters.contains(&key.as_str())
            {
                let message = format!("{} has no parameter {key}", self.name);
                return Err(Error::invalid(message).with_detail("parameter", key));
            }
            let name = key.strip_prefix(&prefix).filter(|name| self.is_field_of_locator(name)).unwrap_or(&key);
            named.insert(name.to_owned(), value);
        }
        Ok((of_locator, named))
    }

    /// Checks the parameters, and returns the operation ready to run. An empty string or a null is no parameter.
    pub fn prepare(
        &self,
        session: Option<Session>,
        json: &str,
        attachments: Vec<Bytes>,
    ) -> Result<impl Future<Output = Result<Reply>> + Send + use<>> {
        Error::check_limit("the size of the parameters in bytes", json.len(), MAX_JSON_BYTES)?;
        let json = if json.trim().is_empty() { "{}" } else { json };
        let mut fields = match serde_json::from_str(json) {
            Ok(Value::Object(fields)) => fields,
            Ok(_) => return Err(Error::invalid("the parameters must be a JSON object")),
            Err(cause) => return Err(Error::invalid(format!("the parameters are not JSON: {cause}"))),
        };
        fields.retain(|_, value| !value.is_null());
        let session = match fields.remove(SOURCE_KEY) {
            Some(Value::String(source)) => session.map(|session| session.called_from(&source)),
            Some(_) => return Err(Error::invalid(format!("{SOURCE_KEY} is a text such as \"post.py:12\""))),
            None => session,
        };
        let is_missing = |(key, is_required): &(String, bool)| *is_required && !fields.contains_key(key);
        if let Some((key, _)) = self.positional().into_iter().find(is_missing) {
            return Err(Error::invalid(format!("{} needs {key}", self.name)).with_detail("parameter", key));
        }
        let (started, _) = with_attachments(attachments, || (self.start)(self, session, fields));
        started.map_err(|error| self.redacted(error))
    }

    /// A message about a malformed value quotes the value, so for a secret parameter it is replaced.
    fn redacted(&self, error: Error) -> Error {
        let path = error.details().get("parameter").and_then(Value::as_str).unwrap_or_default();
        let parameter = path.split('.').next().unwrap_or_default();
        if self.metadata.secret.contains(&parameter) {
            Error::invalid(format!("{path} has the wrong type")).with_detail("parameter", path)
        } else {
            error
        }
    }

    fn require_session(&self, session: Option<Session>) -> Result<Session> {
        session.ok_or_else(|| Error::invalid(format!("{} needs a session", self.name)))
    }
}

fn parse<T: DeserializeOwned>(fields: Object) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        Error::invalid(format!("{}: {}", error.path(), error.inner()))
            .with_detail("parameter", error.path().to_string())
    })
}
