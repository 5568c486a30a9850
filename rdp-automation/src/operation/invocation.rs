//! A call with its arguments and their types, which is all that it takes to write it in any language.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::Value;

use super::field::{Field, fields};
use super::{Metadata, Operation, Subject, blob};

#[derive(Clone)]
pub(crate) struct Invocation {
    pub metadata: Metadata,
    /// The kind of locator that it is a verb of, if any.
    pub group: Option<&'static str>,
    pub locator: Vec<Argument>,
    pub arguments: Vec<Argument>,
}

#[derive(Clone)]
pub(crate) struct Argument {
    pub field: Field,
    pub value: Value,
}

impl Invocation {
    pub fn of<P: Operation<T>, T: Subject>(subject: &T, parameters: &P) -> Self {
        Self {
            metadata: P::METADATA,
            group: T::GROUP,
            locator: Argument::all_of(subject, T::POSITIONAL),
            arguments: Argument::all_of(parameters, P::METADATA.positional),
        }
    }

    /// Such as `target.fill`.
    pub fn name(&self) -> String {
        self.metadata.name_in(self.group)
    }

    pub fn argument(&mut self, name: &str) -> Option<&mut Value> {
        self.arguments.iter_mut().find(|argument| argument.field.name == name).map(|argument| &mut argument.value)
    }
}

impl Argument {
    /// One for each field of a struct, the positional ones first. An optional one's name in `positional` ends in `?`.
    pub fn all_of<T: Serialize + JsonSchema>(parameters: &T, positional: &[&str]) -> Vec<Self> {
        let schema = T::json_schema(&mut SchemaSettings::draft2020_12().into_generator()).to_value();
        let required = positional.iter().copied().filter(|name| !name.ends_with('?')).collect::<Value>();
        let names = positional.iter().map(|name| name.trim_end_matches('?').to_owned()).collect::<Vec<_>>();
        let mut values = blob::described(parameters);
        let with_value = |field: Field| Self { value: values[&field.key].take(), field };
        fields(&schema, &required, &names).into_iter().map(with_value).collect()
    }

    /// False if a script can leave it out.
    pub fn is_given(&self) -> bool {
        self.field.default.as_ref() != Some(&self.value)
    }
}
