//! Parameter structs whose fields, defaults, setters and JSON schema are written once.

use std::any::TypeId;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::Schema;

use crate::{Seconds, Secret};

/// What a setter accepts for a field of type `T`. Unlike `Into`, it keeps integer literals inferable
/// and fills optional fields.
pub trait IntoSetting<T> {
    /// The value as the field holds it.
    fn into_setting(self) -> T;
}

impl<T> IntoSetting<T> for T {
    fn into_setting(self) -> T {
        self
    }
}

impl<T> IntoSetting<Option<T>> for T {
    fn into_setting(self) -> Option<T> {
        Some(self)
    }
}

impl<const N: usize> IntoSetting<Vec<String>> for [&str; N] {
    fn into_setting(self) -> Vec<String> {
        self.map(String::from).into()
    }
}

macro_rules! conversions {
    ($($field:ty: $($given:ty),+;)*) => {$($(
        impl IntoSetting<$field> for $given {
            fn into_setting(self) -> $field {
                self.into()
            }
        }

        impl IntoSetting<Option<$field>> for $given {
            fn into_setting(self) -> Option<$field> {
                Some(self.into())
            }
        }
    )+)*};
}

conversions! {
    String: &str, &String;
    PathBuf: &str, String, &Path, &PathBuf;
    Secret: &str, String, &String;
    Seconds: Duration;
}

/// Marks a field's schema if the field holds paths, which schemars would describe as plain text, or any JSON.
#[doc(hidden)]
pub fn mark_format<T: 'static>(schema: &mut Schema) {
    let is = |kind| TypeId::of::<T>() == kind;
    if is(TypeId::of::<serde_json::Value>()) {
        schema.insert("format".to_owned(), "json".into());
    }
    let paths = match schema.as_object_mut() {
        _ if is(TypeId::of::<Vec<PathBuf>>()) => schema.get_mut("items").and_then(|items| items.as_object_mut()),
        schema if is(TypeId::of::<PathBuf>()) || is(TypeId::of::<Option<PathBuf>>()) => schema,
        _ => None,
    };
    if let Some(paths) = paths {
        paths.insert("format".to_owned(), "path".into());
    }
}

/// Declares a parameter struct with a default and a setter for each field.
#[doc(hidden)]
#[macro_export]
macro_rules! settings {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident { $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $default:expr,)* }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        $vis struct $name {
            $($(#[doc = $doc])+ #[schemars(transform = $crate::mark_format::<$type>)] pub $field: $type,)*
        }

        #[allow(clippy::derivable_impls)]
        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            $(
                $(#[doc = $doc])+
                #[must_use]
                pub fn $field(mut self, $field: impl $crate::IntoSetting<$type>) -> Self {
                    self.$field = $field.into_setting();
                    self
                }
            )*
        }
    };
}
