//! Text that must not be shown.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zeroize::Zeroizing;

/// A password or other secret. It prints and serialises as a placeholder, and is wiped when dropped.
#[derive(Clone, Default, JsonSchema)]
#[schemars(inline, description = "", extend("format" = "password"))]
pub struct Secret(#[schemars(with = "String")] Zeroizing<String>);

impl Secret {
    /// What stands for a secret in a trace or a message.
    pub const PLACEHOLDER: &str = "[secret]";

    /// The secret itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(value: String) -> Self {
        Self(Zeroizing::new(value))
    }
}

impl From<&str> for Secret {
    fn from(value: &str) -> Self {
        value.to_owned().into()
    }
}

impl From<&String> for Secret {
    fn from(value: &String) -> Self {
        value.clone().into()
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret(..)")
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Serde's own message would quote a PIN that was given as a number.
        String::deserialize(deserializer).map(Self::from).map_err(|_| serde::de::Error::custom("expected a string"))
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(Self::PLACEHOLDER)
    }
}
