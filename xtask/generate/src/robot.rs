//! The keywords of the library for Robot Framework. Each calls the Python method of its operation.

use rdp_automation::catalogue::description::{Catalogue, Field, Operation, Outcome, Type};

use crate::python::{BANNER, docstring, parameter};
use crate::text::emit;

const IMPORTS: &str = "\
from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike

from robot.api.types import Secret

from .._robot import Library, keyword, revealed
from .._scope import AnyLocator
from . import blocking as _blocking, data as _data";

pub fn keywords(catalogue: &Catalogue) -> String {
    let mut out =
        format!("{BANNER}\n\"\"\"The keywords for Robot Framework.\"\"\"\n\n{IMPORTS}\n\n\nclass Keywords(Library):");
    for (group, operations) in catalogue.groups() {
        // A locator by itself is for the `within` or the anchors of another.
        if let Some((description, fields)) = &operations[0].target {
            keyword(&mut out, group, description, fields.clone());
            emit!(out, "        return self._session.{group}({})", arguments(fields));
        }
        for operation in operations {
            method(&mut out, operation);
        }
    }
    out
}

fn method(out: &mut String, operation: &Operation) {
    let (group, name) = operation.group_and_method();
    let of_locator = operation.target.as_ref().map(|(_, fields)| &fields[..]);
    let fields = [of_locator.unwrap_or_default(), &operation.parameters].concat();
    keyword(out, &operation.name.replace('.', "_"), &operation.description, fields);

    let owner = if operation.needs_session { "self._session" } else { "_blocking" };
    let owner = match of_locator {
        Some(fields) => format!("{owner}.{group}({})", arguments(fields)),
        None if group.is_empty() => owner.to_owned(),
        None => format!("{owner}.{group}"),
    };
    let call = format!("{owner}.{name}({})", arguments(&operation.parameters));
    match operation.outcome {
        Outcome::Nothing => emit!(out, "        {call}\n        return None"),
        Outcome::Session => emit!(out, "        return self._adopt({call})"),
        _ => emit!(out, "        return {call}"),
    }
}

/// Writes a keyword's head. A locator and its verb can each have a `text`, so the parameters go by their keys.
fn keyword(out: &mut String, name: &str, description: &str, mut fields: Vec<Field>) {
    fields.iter_mut().for_each(|field| field.name.clone_from(&field.key));
    fields.sort_by_key(|field| !field.is_positional);
    // Python allows no optional parameter before a required one.
    let required = fields.iter().rposition(|field| field.is_positional && field.default.is_none());
    fields[..required.unwrap_or(0)].iter_mut().for_each(|field| field.default = None);

    emit!(out, "\n    @keyword\n    def {name}(\n        self,");
    let first_named = fields.iter().position(|field| !field.is_positional);
    for (at, field) in fields.iter().enumerate() {
        if Some(at) == first_named {
            emit!(out, "        *,");
        }
        let declared = parameter(field, "_data.");
        let declared = match field.kind.present() {
            Type::Secret => declared.replacen(": str", ": str | Secret", 1),
            _ if takes_secrets(field) => declared.replacen("str]", "str | Secret]", 1),
            _ => declared,
        };
        emit!(out, "        {declared},");
    }
    emit!(out, "    ) -> object:");
    docstring(out, 8, description, "Args", &fields);
}

fn takes_secrets(field: &Field) -> bool {
    *field.kind.present() == Type::Secret || *field.kind.item() == Type::Secret
}

fn arguments(fields: &[Field]) -> String {
    let argument = |field: &Field| {
        let Field { name, key, .. } = field;
        if takes_secrets(field) { format!("{name}=revealed({key})") } else { format!("{name}={key}") }
    };
    fields.iter().map(argument).collect::<Vec<_>>().join(", ")
}
