//! What the setters of parameter structs accept. `rdp_macros::parameters` writes those setters.

use std::any::TypeId;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::Schema;

use crate::{Point, Seconds, Secret};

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
    Point: (i32, i32);
}

/// Marks a field's schema if the field holds paths, which schemars would describe as plain text, or any JSON.
#[doc(hidden)]
pub fn mark_format<T: 'static>(schema: &mut Schema) {
    let is = |kind| TypeId::of::<T>() == kind;
    if is(TypeId::of::<serde_json::Value>()) {
        schema.insert("format".to_owned(), "json".into());
    }
    let paths = if is(TypeId::of::<Vec<PathBuf>>()) {
        schema.get_mut("items").and_then(|items| items.as_object_mut())
    } else if is(TypeId::of::<PathBuf>()) || is(TypeId::of::<Option<PathBuf>>()) {
        schema.as_object_mut()
    } else {
        None
    };
    if let Some(paths) = paths {
        paths.insert("format".to_owned(), "path".into());
    }
}
