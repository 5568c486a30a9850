//! One row of the table: how an operation's JSON becomes its typed parameters, and its result becomes JSON.

use std::any::TypeId;
use std::pin::Pin;
use std::sync::OnceLock;

use bytes::Bytes;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::blob::with_attachments;
use crate::{Error, ErrorCode, Frame, Operation, Result, Session};

type Fields = Map<String, Value>;
type Pending<T> = Pin<Box<dyn Future<Output = Result<T>> + Send>>;
type Describe = fn(&mut SchemaGenerator) -> Schema;
type Start = dyn Fn(Option<Session>, Fields) -> Result<Pending<Reply>> + Send + Sync;

/// Whether an operation can change anything on the remote side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// It only looks, so it is always safe to repeat.
    Reads,
    /// It acts.
    Changes,
}

/// The result of an operation that was called by name.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    /// Always an object.
    pub json: Value,
    /// What `{"attachment": n}` in the JSON refers to.
    pub attachments: Vec<Bytes>,
    /// The frame that the JSON describes, if the operation gives one.
    pub frame: Option<Frame>,
    /// The session that the JSON describes, if the operation gives one.
    pub session: Option<Session>,
}

impl Reply {
    /// A typed result that is an object, as a call by name would have given it.
    pub fn of(result: &impl Serialize) -> Result<Self> {
        data_reply(None, result)
    }
}

/// An operation, as the table has it.
pub struct Row {
    pub(super) name: &'static str,
    pub(super) effect: Effect,
    pub(super) needs_session: bool,
    pub(super) positional: &'static [&'static str],
    pub(super) secret: &'static [&'static str],
    pub(super) private: &'static [&'static str],
    pub(super) parameter_type: TypeId,
    pub(super) parameters: Describe,
    pub(super) target: Option<Describe>,
    pub(super) result: Box<dyn Fn(&mut SchemaGenerator) -> Value + Send + Sync>,
    pub(super) start: Box<Start>,
}

/// How a typed result is presented.
pub(super) struct Shape<T> {
    field: Option<&'static str>,
    describe: fn(Option<&'static str>, &mut SchemaGenerator) -> Value,
    reply: fn(Option<&'static str>, T) -> Result<Reply>,
}

/// A result that is an object already.
pub(super) fn object<T: Serialize + JsonSchema>() -> Shape<T> {
    let describe = |field, schemas: &mut SchemaGenerator| json!({ "kind": "data", "field": field, "schema": schemas.subschema_for::<T>() });
    Shape { field: None, describe, reply: |field, value| data_reply(field, &value) }
}

/// A bare value, which JSON wraps in an object with this one field.
pub(super) fn field<T: Serialize + JsonSchema>(name: &'static str) -> Shape<T> {
    Shape { field: Some(name), ..object() }
}

pub(super) fn nothing() -> Shape<()> {
    let reply = |_, ()| Ok(Reply { json: json!({}), ..Reply::default() });
    Shape { field: None, describe: |_, _| json!({ "kind": "nothing" }), reply }
}

pub(super) fn frame() -> Shape<Frame> {
    let reply = |_, frame: Frame| {
        let json =
            json!({ "seq": frame.seq(), "width": frame.width(), "height": frame.height(), "damage": frame.damage() });
        Ok(Reply { json, frame: Some(frame), ..Reply::default() })
    };
    Shape { field: None, describe: |_, _| json!({ "kind": "frame" }), reply }
}

pub(super) fn session() -> Shape<Session> {
    let reply = |_, session: Session| {
        Ok(Reply { json: Reply::of(&session.info())?.json, session: Some(session), ..Reply::default() })
    };
    Shape { field: None, describe: |_, _| json!({ "kind": "session" }), reply }
}

fn data_reply(field: Option<&str>, value: &impl Serialize) -> Result<Reply> {
    let (json, attachments) = with_attachments(Vec::new(), || serde_json::to_value(value));
    let json =
        json.map_err(|cause| Error::new(ErrorCode::InternalError, format!("the result is not JSON: {cause}")))?;
    let json = match field {
        Some(field) => Value::from_iter([(field, json)]),
        None => json,
    };
    Ok(Reply { json, attachments, ..Reply::default() })
}

impl Row {
    /// An operation on a session.
    pub(super) fn of<P>(
        name: &'static str,
        effect: Effect,
        positional: &'static [&'static str],
        shape: Shape<P::Output>,
    ) -> Self
    where
        P: Operation<Target = ()> + DeserializeOwned + JsonSchema,
    {
        Self::new::<P, _>(name, effect, positional, shape, move |session, fields| {
            let parameters = parse::<P>(fields)?;
            Ok(needed(name, session)?.call(parameters).into_future())
        })
    }

    /// An operation on a target in a session. The target's fields stand beside the operation's own.
    #[cfg_attr(not(any(feature = "agent", feature = "ocr")), allow(dead_code))]
    pub(super) fn aimed<P>(
        name: &'static str,
        effect: Effect,
        positional: &'static [&'static str],
        shape: Shape<P::Output>,
    ) -> Self
    where
        P: Operation<Target: DeserializeOwned + JsonSchema> + DeserializeOwned + JsonSchema,
    {
        let target_fields = OnceLock::new();
        let row = Self::new::<P, _>(name, effect, positional, shape, move |session, fields| {
            let target_fields = target_fields.get_or_init(|| field_names(P::Target::json_schema));
            let (target, own) = fields.into_iter().partition(|(name, _)| target_fields.contains(name));
            let call =
                crate::Call { target: parse(target)?, parameters: parse::<P>(own)?, session: needed(name, session)? };
            Ok(call.into_future())
        });
        Self { target: Some(P::Target::json_schema), ..row }
    }

    /// An operation that needs no session.
    pub(super) fn library<P: DeserializeOwned + JsonSchema + 'static, T: 'static>(
        name: &'static str,
        effect: Effect,
        positional: &'static [&'static str],
        shape: Shape<T>,
        run: fn(P) -> Pending<T>,
    ) -> Self {
        Self {
            needs_session: false,
            ..Self::new::<P, _>(name, effect, positional, shape, move |_, fields| Ok(run(parse(fields)?)))
        }
    }

    /// Names the parameters that must never be shown or stored.
    pub(super) fn secret(self, secret: &'static [&'static str]) -> Self {
        Self { secret, ..self }
    }

    /// Names the parameters of which a trace keeps only the length, since people type passwords with them.
    pub(super) fn private(self, private: &'static [&'static str]) -> Self {
        Self { private, ..self }
    }

    fn new<P: JsonSchema + 'static, T: 'static>(
        name: &'static str,
        effect: Effect,
        positional: &'static [&'static str],
        Shape { field, describe, reply }: Shape<T>,
        start: impl Fn(Option<Session>, Fields) -> Result<Pending<T>> + Send + Sync + 'static,
    ) -> Self {
        let start = move |session, fields| {
            let pending = start(session, fields)?;
            Ok(Box::pin(async move { reply(field, pending.await?) }) as Pending<Reply>)
        };
        let (result, start) = (Box::new(move |schemas: &mut _| describe(field, schemas)), Box::new(start));
        Self {
            name,
            effect,
            needs_session: true,
            positional,
            secret: &[],
            private: &[],
            parameter_type: TypeId::of::<P>(),
            parameters: P::json_schema,
            target: None,
            result,
            start,
        }
    }
}

pub(super) fn field_names(describe: Describe) -> Vec<String> {
    let schema = describe(&mut SchemaGenerator::default());
    schema.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys).cloned().collect()
}

fn needed(name: &str, session: Option<Session>) -> Result<Session> {
    session.ok_or_else(|| Error::invalid(format!("{name} needs a session")))
}

fn parse<T: DeserializeOwned>(fields: Fields) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        Error::invalid(format!("{}: {}", error.path(), error.inner()))
            .with_detail("parameter", error.path().to_string())
    })
}
