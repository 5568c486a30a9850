//! Scripts as text: writing recorded calls in each language, and reading a locator that a person has typed.

mod batch;
mod go;
mod literal;
mod python;
#[cfg(any(feature = "viewer", test))]
mod reading;
mod rust;
mod typescript;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[cfg(any(feature = "viewer", test))]
pub(crate) use self::reading::read_locator;
use crate::locator::AnyQuery;
use crate::operation::{Argument, Invocation, Subject};
use crate::{Blob, Error, Result};

/// What a script can be written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Language {
    /// Python.
    #[default]
    Python,
    /// TypeScript. The script has no type annotations, so it is JavaScript too.
    Typescript,
    /// Rust.
    Rust,
    /// Go.
    Go,
    /// A file for `rdpctl batch`.
    Batch,
}

impl Language {
    /// The one that a file's ending stands for.
    pub fn of_file(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("py") => Ok(Self::Python),
            Some("ts" | "mts" | "js" | "mjs") => Ok(Self::Typescript),
            Some("rs") => Ok(Self::Rust),
            Some("go") => Ok(Self::Go),
            Some("txt" | "batch") => Ok(Self::Batch),
            _ => Err(Error::invalid(format!("the ending of {} names no language", path.display()))
                .with_hint("End it in .py, .ts, .rs, .go or .batch")),
        }
    }
}

#[derive(Clone)]
pub(crate) enum Statement {
    Call(Box<Invocation>),
    /// It is never remote text, which could end the comment.
    Comment(&'static str),
}

/// A script in no language yet.
#[derive(Clone, Default)]
pub(crate) struct Script {
    /// The options for connecting, apart from the host and the account.
    pub options: Vec<Argument>,
    pub statements: Vec<Statement>,
    /// The names of the secrets that it types.
    pub secrets: BTreeSet<String>,
    /// PNG files by their names.
    pub icons: BTreeMap<String, Blob>,
}

impl Script {
    pub fn write(&self, language: Language) -> Result<String> {
        match language {
            Language::Python => Ok(python::script(self)),
            Language::Typescript => Ok(typescript::script(self)),
            Language::Rust => Ok(rust::script(self)),
            Language::Go => Ok(go::script(self)),
            Language::Batch => batch::script(self),
        }
    }

    /// Replaces a query's picture by the name of a file, and keeps that file.
    pub fn with_icon_as_file(&mut self, mut query: AnyQuery) -> AnyQuery {
        if let AnyQuery::LocateImage(image) = &mut query
            && let Some(file) = image.data.take()
        {
            // Scripts in one folder then never replace each other's icons.
            let name = format!("icon-{:08x}.png", crc32fast::hash(&file));
            image.image = Some(name.clone().into());
            self.icons.insert(name, file);
        }
        query
    }

    fn is_icon(&self, path: &Value) -> bool {
        path.as_str().is_some_and(|name| self.icons.contains_key(name))
    }

    fn given_options(&self) -> impl Iterator<Item = &Argument> {
        self.options.iter().filter(|option| option.is_given())
    }

    /// The body's lines. `call` writes one call, and `comment` is what a comment begins with.
    fn body(&self, indent: &str, comment: &str, call: impl Fn(&Invocation) -> String) -> String {
        let line = |statement: &Statement| match statement {
            Statement::Call(invocation) => call(invocation),
            Statement::Comment(text) => format!("{comment} {text}"),
        };
        self.statements.iter().map(|statement| format!("{indent}{}\n", line(statement))).collect()
    }
}

/// The environment variable from which a script takes a secret.
pub(crate) fn variable_of(secret: &str) -> String {
    let plain = |character: char| if character.is_ascii_alphanumeric() { character.to_ascii_uppercase() } else { '_' };
    format!("RDP_SECRET_{}", secret.chars().map(plain).collect::<String>())
}

/// A locator by itself, as the picker shows it. A batch file has no such thing, so it gets Python's.
#[cfg(any(feature = "viewer", test))]
pub(crate) fn write_locator(query: &AnyQuery, language: Language) -> String {
    let locator = LocatorText::of(query);
    let script = Script::default();
    match language {
        Language::Python | Language::Batch => python::locator(&script, &locator),
        Language::Typescript => typescript::locator(&script, &locator),
        Language::Rust => rust::locator(&locator).unwrap_or_default(),
        Language::Go => go::locator(&locator),
    }
}

/// A locator's kind, such as `target`, with its arguments.
struct LocatorText {
    kind: &'static str,
    arguments: Vec<Argument>,
}

impl LocatorText {
    fn of(query: &AnyQuery) -> Self {
        fn of_kind<Q: Subject>(query: &Q) -> LocatorText {
            LocatorText { kind: Q::GROUP.unwrap_or_default(), arguments: Argument::all_of(query, Q::POSITIONAL) }
        }
        match query {
            AnyQuery::Locate(query) => of_kind(&**query),
            AnyQuery::LocateImage(query) => of_kind(&**query),
            AnyQuery::Element(query) => of_kind(&**query),
            AnyQuery::Window(query) => of_kind(&**query),
            AnyQuery::Target(query) => of_kind(&**query),
        }
    }

    fn in_json(value: &Value) -> Option<Self> {
        Some(Self::of(&AnyQuery::deserialize(value).ok()?))
    }

    fn of_call(call: &Invocation) -> Option<Self> {
        Some(Self { kind: call.group?, arguments: call.locator.clone() })
    }
}

/// The arguments that can go by position, and the others that are given.
fn by_position_and_by_name(arguments: &[Argument]) -> (&[Argument], Vec<&Argument>) {
    let count = arguments.iter().take_while(|argument| argument.field.is_positional && argument.is_given()).count();
    let (positional, rest) = arguments.split_at(count);
    (positional, rest.iter().filter(|argument| argument.is_given()).collect())
}

/// The tests compare a script in Rust with this file, and this has it compiled.
#[cfg(doctest)]
#[doc = concat!("```no_run\n", include_str!("expected_rust.txt"), "```")]
struct ExpectedRust;

#[cfg(test)]
mod tests;
