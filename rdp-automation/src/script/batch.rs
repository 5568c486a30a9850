//! A script as a file for `rdpctl batch`.

use serde_json::Value;

use super::literal::for_a_batch;
use super::{LocatorText, Script, Statement, variable_of};
use crate::operation::Argument;
use crate::operation::field::Type;
use crate::{Error, ErrorCode, Result};

pub(super) fn script(script: &Script) -> Result<String> {
    let mut connect = vec!["connect".to_owned()];
    connect.extend(script.given_options().flat_map(flags));
    for name in &script.secrets {
        connect.extend(["--secret".to_owned(), format!("{name}={}", variable_of(name))]);
    }
    // `rdpctl batch` reads that flag here too, so that no step follows one that has failed.
    let mut lines = vec!["#!/usr/bin/env -S rdpctl batch --stop-on-error --file".to_owned(), line(&connect)?];
    for statement in &script.statements {
        lines.push(match statement {
            Statement::Comment(text) => format!("# {text}"),
            Statement::Call(call) => {
                let name = call.name().replace("locate_image.", "image.").replace("locate.", "text.").replace('_', "-");
                let command = name.split('.').map(String::from).collect();
                line(&words(command, call.locator.iter().chain(&call.arguments)))?
            }
        });
    }
    Ok(lines.join("\n") + "\ndisconnect\n")
}

fn line(words: &[String]) -> Result<String> {
    let quoted = words.iter().map(|word| for_a_batch(word)).collect::<Option<Vec<_>>>();
    quoted.map(|words| words.join(" ")).ok_or_else(|| {
        Error::new(ErrorCode::Unsupported, "a batch file cannot hold a text with a line break or a control character")
            .with_hint("Stop the recording again with another language")
    })
}

fn words<'a>(mut command: Vec<String>, arguments: impl Iterator<Item = &'a Argument>) -> Vec<String> {
    let given = arguments.filter(|argument| argument.is_given());
    let (positional, options) = given.partition::<Vec<_>, _>(|argument| argument.field.is_positional);
    let positional =
        positional.iter().flat_map(|argument| values(&argument.field.kind, &argument.value)).collect::<Vec<_>>();
    let options = options.into_iter().flat_map(flags);
    // After two dashes, no text can pass for a flag.
    if positional.iter().any(|word| word.starts_with('-')) {
        command.extend(options.chain(["--".to_owned()]).chain(positional));
    } else {
        command.extend(positional.into_iter().chain(options));
    }
    command
}

fn flags(Argument { field, value }: &Argument) -> Vec<String> {
    let name = field.name.replace('_', "-");
    let flag = match (field.kind.present(), value) {
        (_, Value::Bool(true)) => return vec![format!("--{name}")],
        (_, Value::Bool(false)) => return vec![format!("--no-{name}")],
        (Type::Anchor, Value::Object(_)) => format!("--{name}-locator"),
        _ => format!("--{name}"),
    };
    let with_flag =
        |word: String| if word.starts_with('-') { vec![format!("{flag}={word}")] } else { vec![flag.clone(), word] };
    values(&field.kind, value).into_iter().flat_map(with_flag).collect()
}

/// One word for each time that a flag is given.
fn values(kind: &Type, given: &Value) -> Vec<String> {
    vec![match (kind.present(), given) {
        (Type::List(item), Value::Array(items)) => return items.iter().flat_map(|own| values(item, own)).collect(),
        (Type::Map(item), Value::Object(pairs)) => {
            return pairs.iter().map(|(name, own)| format!("{name}={}", values(item, own).concat())).collect();
        }
        (Type::Locator | Type::Anchor, _) if let Some(inner) = LocatorText::in_json(given) => {
            let command = inner.kind.replace("locate_image", "image").replace("locate", "text");
            line(&words(vec![command], inner.arguments.iter())).unwrap_or_else(|_| given.to_string())
        }
        (Type::Named(name), _) if name == "Point" => format!("{},{}", given["x"], given["y"]),
        (Type::Named(name), _) if name == "Rect" => {
            format!("{},{},{},{}", given["x"], given["y"], given["width"], given["height"])
        }
        (Type::Seconds, _) => format!("{}s", given.as_f64().unwrap_or_default()),
        (_, Value::String(text)) => text.clone(),
        _ => given.to_string(),
    }]
}
