//! Bytes that travel beside JSON rather than inside it.

use std::cell::RefCell;

use bytes::Bytes;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

thread_local! {
    /// The attachments of the message that this thread is converting; serde has no other way to carry them.
    static ATTACHMENTS: RefCell<Option<Vec<Bytes>>> = const { RefCell::new(None) };
}

/// Binary data. In an operation's JSON it is `{"attachment": n}`, an index into the call's attachments.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Blob(pub(crate) Bytes);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "bytes, as {\"attachment\": n}")]
struct Reference {
    attachment: usize,
}

/// Runs a conversion with these attachments, and returns them with any that it added.
pub(crate) fn with_attachments<T>(attachments: Vec<Bytes>, convert: impl FnOnce() -> T) -> (T, Vec<Bytes>) {
    ATTACHMENTS.set(Some(attachments));
    let converted = convert();
    let attachments = ATTACHMENTS.take().unwrap_or_default();
    (converted, attachments)
}

/// A value as JSON, in which bytes are mere references.
pub(crate) fn described(value: &impl Serialize) -> serde_json::Value {
    with_attachments(Vec::new(), || serde_json::to_value(value).unwrap_or_default()).0
}

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ATTACHMENTS.with_borrow_mut(|attachments| match attachments {
            Some(attachments) => {
                attachments.push(self.0.clone());
                Reference { attachment: attachments.len() - 1 }.serialize(serializer)
            }
            None => serializer.serialize_bytes(self),
        })
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Reference { attachment } = Reference::deserialize(deserializer)?;
        let bytes = ATTACHMENTS.with_borrow(|attachments| attachments.as_ref()?.get(attachment).cloned());
        bytes.map(Self).ok_or_else(|| serde::de::Error::custom(format!("there is no attachment {attachment}")))
    }
}

impl JsonSchema for Blob {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Blob".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "format": "attachment", "properties": { "attachment": { "type": "integer" } } })
    }
}

impl std::ops::Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Blob {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl From<&[u8]> for Blob {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

impl std::fmt::Debug for Blob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Blob({} bytes)", self.len())
    }
}
