//! A locator as the parameter of another call.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{Kind, Placement};
use crate::IntoSetting;
use crate::locator::Locator;

/// A query of any kind. In JSON it is an object with one field, such as `{"locate": {"text": "OK"}}`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", expecting = "a locator, such as {\"locate\": {\"text\": \"OK\"}}")]
#[non_exhaustive]
pub enum AnyQuery {
    /// Text on the screen.
    #[cfg(feature = "ocr")]
    Locate(Box<super::Query>),
    /// A picture on the screen.
    #[cfg(feature = "ocr")]
    LocateImage(Box<super::ImageQuery>),
    /// A control in the accessibility tree.
    #[cfg(feature = "agent")]
    Element(Box<super::ElementQuery>),
    /// A window.
    #[cfg(feature = "agent")]
    Window(Box<super::WindowQuery>),
    /// Something by the name that a person sees.
    #[cfg(all(feature = "agent", feature = "ocr"))]
    Target(Box<super::TargetQuery>),
}

impl AnyQuery {
    /// Whether it asks for elements that are not shown, too.
    pub(crate) fn includes_hidden(&self) -> bool {
        #[cfg(feature = "agent")]
        if let Self::Element(query) = self {
            return query.hidden || query.states.contains(&rdp_agent_protocol::ui::ElementState::Hidden);
        }
        false
    }

    pub(crate) fn placement(&self) -> Placement {
        match self {
            #[cfg(feature = "ocr")]
            Self::Locate(query) => query.placement(),
            #[cfg(feature = "ocr")]
            Self::LocateImage(query) => query.placement(),
            #[cfg(feature = "agent")]
            Self::Element(query) => query.placement(),
            #[cfg(feature = "agent")]
            Self::Window(query) => Placement { index: query.index, ..Placement::default() },
            #[cfg(all(feature = "agent", feature = "ocr"))]
            Self::Target(query) => query.placement(),
        }
    }
}

/// What a match is placed by.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Anchor {
    /// Nothing.
    #[default]
    None,
    /// A text, which is looked for in the same way as the match.
    Text(String),
    /// The one match of another locator.
    Locator(AnyQuery),
}

// Written out because serde's untagged enums say only that nothing fitted, and not what was wrong.
impl<'de> Deserialize<'de> for Anchor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Null => Ok(Self::None),
            Value::String(text) => Ok(Self::Text(text)),
            locator @ Value::Object(_) => AnyQuery::deserialize(locator).map(Self::Locator).map_err(D::Error::custom),
            _ => Err(D::Error::custom("expected a text or a locator")),
        }
    }
}

// Queries hold queries, so their schemas name only the format. Inlined, they would never end.
impl JsonSchema for AnyQuery {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "AnyLocator".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "format": "locator" })
    }
}

impl JsonSchema for Anchor {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Anchor".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "object", "null"], "format": "anchor" })
    }
}

impl<Q: Kind> From<Locator<Q>> for AnyQuery {
    fn from(locator: Locator<Q>) -> Self {
        locator.query.into()
    }
}

impl<Q: Kind> From<&Locator<Q>> for AnyQuery {
    fn from(locator: &Locator<Q>) -> Self {
        locator.query.clone().into()
    }
}

impl<Q: Kind> IntoSetting<Option<AnyQuery>> for Locator<Q> {
    fn into_setting(self) -> Option<AnyQuery> {
        Some(self.into())
    }
}

impl<Q: Kind> IntoSetting<Option<AnyQuery>> for &Locator<Q> {
    fn into_setting(self) -> Option<AnyQuery> {
        Some(self.into())
    }
}

impl<Q: Kind> IntoSetting<Anchor> for Locator<Q> {
    fn into_setting(self) -> Anchor {
        Anchor::Locator(self.into())
    }
}

impl<Q: Kind> IntoSetting<Anchor> for &Locator<Q> {
    fn into_setting(self) -> Anchor {
        Anchor::Locator(self.into())
    }
}

impl IntoSetting<Anchor> for String {
    fn into_setting(self) -> Anchor {
        Anchor::Text(self)
    }
}

impl IntoSetting<Anchor> for &String {
    fn into_setting(self) -> Anchor {
        Anchor::Text(self.clone())
    }
}

impl IntoSetting<Anchor> for &str {
    fn into_setting(self) -> Anchor {
        Anchor::Text(self.to_owned())
    }
}

impl IntoSetting<Anchor> for Option<String> {
    fn into_setting(self) -> Anchor {
        self.map_or(Anchor::None, Anchor::Text)
    }
}
