//! How an operation's typed result becomes JSON.

use bytes::Bytes;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};

use crate::operation::blob::with_attachments;
use crate::session::Session;
use crate::{Error, ErrorCode, Frame, Result};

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

/// How a typed result is presented.
pub(super) struct Shape<T> {
    pub field: Option<&'static str>,
    pub describe: fn(Option<&'static str>, &mut SchemaGenerator) -> Value,
    pub reply: fn(Option<&'static str>, T) -> Result<Reply>,
}

/// A result that is an object already.
pub(super) fn object<T: Serialize + JsonSchema>() -> Shape<T> {
    let describe = |field, schemas: &mut SchemaGenerator| {
        let schema = schemas.subschema_for::<T>();
        json!({ "kind": "data", "field": field, "schema": schema })
    };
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
        let json = json!(frame);
        Ok(Reply { json, frame: Some(frame), ..Reply::default() })
    };
    Shape { field: None, describe: |_, _| json!({ "kind": "frame" }), reply }
}

pub(super) fn session() -> Shape<Session> {
    let reply = |_, session: Session| {
        let json = Reply::of(&session.info())?.json;
        Ok(Reply { json, session: Some(session), ..Reply::default() })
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
