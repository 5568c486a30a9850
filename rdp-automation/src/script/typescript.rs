//! A script in TypeScript.

use serde_json::Value;

use super::literal::single_quoted;
use super::{LocatorText, Script, by_position_and_by_name, variable_of};
use crate::operation::field::{Type, pascal};
use crate::operation::{Argument, Invocation};

pub(super) fn script(script: &Script) -> String {
    let mut options = script.given_options().map(|option| property(script, option)).collect::<Vec<_>>();
    if !script.secrets.is_empty() {
        let secret = |name: &String| format!("{}: env.{} ?? ''", single_quoted(name), variable_of(name));
        options.push(format!("secrets: {{ {} }}", script.secrets.iter().map(secret).collect::<Vec<_>>().join(", ")));
    }
    let options = options.iter().map(|option| format!("  {option},\n")).collect::<String>();
    let check = |name: &String| format!("if (!env.{0}) throw new Error('{0} is not set');\n", variable_of(name));
    let checks = script.secrets.iter().map(check).collect::<String>();
    let body = script.body("  ", "//", |invocation| call(script, invocation));
    format!(
        "import {{ env }} from 'node:process';

import {{ connect }} from 'rdp-automation';

{checks}const session = await connect({{
  host: env.RDP_HOST,
  port: Number(env.RDP_PORT) || undefined,
  username: env.RDP_USERNAME,
  password: env.RDP_PASSWORD,
{options}}});
try {{
{body}}} finally {{
  await session.close();
}}
"
    )
}

fn camel(name: &str) -> String {
    let (first, rest) = name.split_once('_').unwrap_or((name, ""));
    format!("{first}{}", pascal(rest))
}

fn call(script: &Script, invocation: &Invocation) -> String {
    let receiver = LocatorText::of_call(invocation).map_or("session".to_owned(), |own| locator(script, &own));
    let method = invocation.metadata.name.split('.').map(camel).collect::<Vec<_>>().join(".");
    format!("await {receiver}.{method}({});", arguments(script, &invocation.arguments))
}

pub(super) fn locator(script: &Script, locator: &LocatorText) -> String {
    format!("session.{}({})", camel(locator.kind), arguments(script, &locator.arguments))
}

fn arguments(script: &Script, all: &[Argument]) -> String {
    let (positional, named) = by_position_and_by_name(all);
    let mut written =
        positional.iter().map(|argument| value(script, &argument.field.kind, &argument.value)).collect::<Vec<_>>();
    if !named.is_empty() {
        let properties = named.into_iter().map(|argument| property(script, argument)).collect::<Vec<_>>();
        written.push(format!("{{ {} }}", properties.join(", ")));
    }
    written.join(", ")
}

fn property(script: &Script, Argument { field, value: given }: &Argument) -> String {
    let unit = if *field.kind.present() == Type::Seconds { "Ms" } else { "" };
    format!("{}{unit}: {}", camel(&field.name), value(script, &field.kind, given))
}

fn value(script: &Script, kind: &Type, given: &Value) -> String {
    match (kind.present(), given) {
        (Type::Locator | Type::Anchor, _) if let Some(inner) = LocatorText::in_json(given) => locator(script, &inner),
        (Type::Path, Value::String(name)) if script.is_icon(given) => {
            format!("new URL({}, import.meta.url)", single_quoted(name))
        }
        (Type::Seconds, Value::Number(seconds)) => (seconds.as_f64().unwrap_or_default() * 1000.0).round().to_string(),
        (_, Value::String(text)) => single_quoted(text),
        (_, Value::Array(items)) => {
            format!("[{}]", items.iter().map(|item| value(script, kind.item(), item)).collect::<Vec<_>>().join(", "))
        }
        (own, Value::Object(fields)) => {
            let key = |name: &str| if matches!(own, Type::Named(_)) { camel(name) } else { single_quoted(name) };
            let present = fields.iter().filter(|(_, field)| !field.is_null());
            let pairs = present.map(|(name, field)| format!("{}: {}", key(name), value(script, kind.item(), field)));
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
        _ => given.to_string(),
    }
}
