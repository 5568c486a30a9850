//! A script in Rust.

use serde_json::{Map, Value};

use super::literal::for_rust;
use super::{LocatorText, Script, variable_of};
use crate::operation::field::{Type, pascal};
use crate::operation::{Argument, Invocation};

pub(super) fn script(script: &Script) -> String {
    let mut options = script.given_options().filter_map(setter).collect::<Vec<_>>();
    options.extend(
        script.secrets.iter().map(|name| format!(".secret({}, var(\"{}\")?)", for_rust(name), variable_of(name))),
    );
    let options = options.iter().map(|option| format!("\n        {option}")).collect::<String>();
    let body =
        script.body("    ", "//", |invocation| typed_call(invocation).unwrap_or_else(|| call_by_name(invocation)));
    format!(
        r#"use std::env::var;

use rdp_automation::{{ConnectOptions, Session}};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {{
    let options = ConnectOptions::new(var("RDP_HOST")?)
        .port(var("RDP_PORT").ok().and_then(|port| port.parse::<u16>().ok()))
        .credentials(var("RDP_USERNAME")?, var("RDP_PASSWORD")?){options};
    let session = Session::connect(options).await?;

{body}
    session.close().await;
    Ok(())
}}
"#
    )
}

/// Rust's methods are written by hand, so only those that are listed here are known. Each comes with the arguments that it takes.
fn method_of(invocation: &Invocation) -> Option<(&'static str, &'static [&'static str])> {
    let has =
        |name: &str| invocation.arguments.iter().any(|argument| argument.field.name == name && argument.is_given());
    Some(match (invocation.group, invocation.metadata.name) {
        (None, "keyboard.type") => ("keyboard().type_text", &["text"]),
        (None, "keyboard.type_secret") => ("keyboard().type_secret", &["name"]),
        (None, "keyboard.paste") => ("keyboard().paste", &["text"]),
        (None, "keyboard.press") => ("keyboard().press", &["keys"]),
        (None, "mouse.click") => ("mouse().click", &["x", "y"]),
        (None, "mouse.drag") => ("mouse().drag", &["path"]),
        (None, "mouse.scroll") => ("mouse().scroll", &["direction"]),
        (None, "agent.start") => ("agent().start", &[]),
        (None, "programs.launch") => ("programs().launch", &["program"]),
        (None, _) => return None,
        (_, "fill") if has("secret") => ("fill_secret", &["secret"]),
        (_, "fill") => ("fill", &["text"]),
        (_, "type") => ("type_text", &["text"]),
        (_, "select") if has("item") => ("select_item", &["item"]),
        (_, "drag_to") => ("drag_to", &["to"]),
        (
            _,
            verb @ ("click" | "hover" | "select" | "check" | "uncheck" | "toggle" | "expand" | "collapse" | "clear"
            | "focus" | "context_menu" | "scroll_into_view" | "expect" | "wait_until_gone"),
        ) => (verb, &[]),
        _ => return None,
    })
}

fn typed_call(invocation: &Invocation) -> Option<String> {
    let (method, taken) = method_of(invocation)?;
    let receiver = LocatorText::of_call(invocation).map_or(Some("session".to_owned()), |own| locator(&own))?;
    let (positional, options) =
        invocation.arguments.iter().partition::<Vec<_>, _>(|argument| taken.contains(&&*argument.field.name));
    let positional =
        positional.iter().map(|argument| value(&argument.field.kind, &argument.value)).collect::<Option<Vec<_>>>()?;
    let setters = options.into_iter().filter(|option| option.is_given()).map(setter).collect::<Option<String>>()?;
    Some(format!("{receiver}.{method}({}){setters}.await?;", positional.join(", ")))
}

fn call_by_name(invocation: &Invocation) -> String {
    let is_of_locator = |name: &String| invocation.locator.iter().any(|argument| argument.field.name == *name);
    let mut fields = Map::new();
    for Argument { field, value } in invocation.locator.iter().filter(|argument| argument.is_given()) {
        fields.insert(field.name.clone(), value.clone());
    }
    for Argument { field, value } in invocation.arguments.iter().filter(|argument| argument.is_given()) {
        let key = if is_of_locator(&field.name) {
            invocation.metadata.key_beside_locator(&field.name)
        } else {
            field.name.clone()
        };
        fields.insert(key, value.clone());
    }
    format!(
        "rdp_automation::catalogue::find({})?.prepare(Some(session.clone()), {}, Vec::new())?.await?;",
        for_rust(&invocation.name()),
        for_rust(&Value::from(fields).to_string())
    )
}

pub(super) fn locator(locator: &LocatorText) -> Option<String> {
    let (first, options) = locator.arguments.split_first()?;
    let setter = |option: &Argument| match option.value {
        Value::Bool(true) => Some(format!(".{}()", option.field.name)),
        _ => setter(option),
    };
    let setters = options.iter().filter(|option| option.is_given()).map(setter).collect::<Option<String>>()?;
    Some(format!("session.{}({}){setters}", locator.kind, value(&first.field.kind, &first.value)?))
}

fn setter(option: &Argument) -> Option<String> {
    Some(format!(".{}({})", option.field.name, value(&option.field.kind, &option.value)?))
}

/// `None` for a kind of value that has no short form.
fn value(kind: &Type, given: &Value) -> Option<String> {
    Some(match (kind.present(), given) {
        (Type::Locator | Type::Anchor, Value::Object(_)) => locator(&LocatorText::in_json(given)?)?,
        (Type::Named(name), _) if name == "Point" => format!("({}, {})", given["x"], given["y"]),
        (Type::Named(name), Value::String(variant)) => match name.as_str() {
            "Button" | "Direction" => format!("rdp_automation::{name}::{}", pascal(variant)),
            "Role" | "ElementState" | "RealInput" => format!("rdp_automation::ui::{name}::{}", pascal(variant)),
            _ => return None,
        },
        (Type::Seconds, _) => match (given.as_f64()? * 1000.0).round() as u64 {
            milliseconds if milliseconds % 1000 == 0 => {
                format!("std::time::Duration::from_secs({})", milliseconds / 1000)
            }
            milliseconds => format!("std::time::Duration::from_millis({milliseconds})"),
        },
        (Type::Boolean | Type::Integer, Value::Bool(_) | Value::Number(_)) => given.to_string(),
        (_, Value::String(text)) => for_rust(text),
        (Type::List(item), Value::Array(items))
            if matches!(&**item, Type::Text) || **item == Type::Named("Point".into()) =>
        {
            format!("[{}]", items.iter().map(|own| value(item, own)).collect::<Option<Vec<_>>>()?.join(", "))
        }
        _ => return None,
    })
}
