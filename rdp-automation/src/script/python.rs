//! A script in Python.

use serde_json::Value;

use super::literal::double_quoted;
use super::{LocatorText, Script, by_position_and_by_name, variable_of};
use crate::operation::field::Type;
use crate::operation::{Argument, Invocation};

pub(super) fn script(script: &Script) -> String {
    let mut options = script.given_options().map(|option| keyword(script, option)).collect::<Vec<_>>();
    if !script.secrets.is_empty() {
        let secret = |name: &String| format!("{}: environ[\"{}\"]", double_quoted(name), variable_of(name));
        options.push(format!("secrets={{{}}}", script.secrets.iter().map(secret).collect::<Vec<_>>().join(", ")));
    }
    let options = options.iter().map(|option| format!("    {option},\n")).collect::<String>();
    let (import, folder) = match script.icons.len() {
        0 => ("", ""),
        _ => ("from pathlib import Path\n", "HERE = Path(__file__).parent\n\n"),
    };
    let mut body = script.body("    ", "#", |invocation| call(script, invocation));
    if !script.statements.iter().any(|statement| matches!(statement, super::Statement::Call(_))) {
        body += "    pass\n";
    }
    format!(
        r#"from os import environ
{import}
import rdp_automation as rdp

{folder}with rdp.connect(
    environ["RDP_HOST"],
    port=int(environ.get("RDP_PORT") or 0) or None,
    username=environ["RDP_USERNAME"],
    password=environ["RDP_PASSWORD"],
{options}) as session:
{body}"#
    )
}

fn call(script: &Script, invocation: &Invocation) -> String {
    let receiver = LocatorText::of_call(invocation).map_or("session".to_owned(), |own| locator(script, &own));
    format!("{receiver}.{}({})", invocation.metadata.name, arguments(script, &invocation.arguments))
}

pub(super) fn locator(script: &Script, locator: &LocatorText) -> String {
    format!("session.{}({})", locator.kind, arguments(script, &locator.arguments))
}

fn arguments(script: &Script, all: &[Argument]) -> String {
    let (positional, named) = by_position_and_by_name(all);
    let positional = positional.iter().map(|argument| value(script, &argument.field.kind, &argument.value));
    positional.chain(named.into_iter().map(|argument| keyword(script, argument))).collect::<Vec<_>>().join(", ")
}

fn keyword(script: &Script, argument: &Argument) -> String {
    format!("{}={}", argument.field.name, value(script, &argument.field.kind, &argument.value))
}

fn value(script: &Script, kind: &Type, given: &Value) -> String {
    match (kind.present(), given) {
        (Type::Locator | Type::Anchor, _) if let Some(inner) = LocatorText::in_json(given) => locator(script, &inner),
        (Type::Path, Value::String(name)) if script.is_icon(given) => format!("HERE / {}", double_quoted(name)),
        (Type::Named(name), _) if name == "Point" => format!("({}, {})", given["x"], given["y"]),
        (Type::Named(name), _) if name == "Rect" => {
            format!("({}, {}, {}, {})", given["x"], given["y"], given["width"], given["height"])
        }
        (Type::Seconds, Value::Number(seconds)) => seconds.as_f64().unwrap_or_default().to_string(),
        (_, Value::Null) => "None".to_owned(),
        (_, Value::Bool(is_so)) => if *is_so { "True" } else { "False" }.to_owned(),
        (_, Value::Number(number)) => number.to_string(),
        (_, Value::String(text)) => double_quoted(text),
        (_, Value::Array(items)) => {
            format!("[{}]", items.iter().map(|item| value(script, kind.item(), item)).collect::<Vec<_>>().join(", "))
        }
        (_, Value::Object(fields)) => {
            let present = fields.iter().filter(|(_, field)| !field.is_null());
            let pairs =
                present.map(|(name, field)| format!("{}: {}", double_quoted(name), value(script, kind.item(), field)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
    }
}
