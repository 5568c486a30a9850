//! A script in Go.

use serde_json::Value;

use super::literal::double_quoted;
use super::{LocatorText, Script, variable_of};
use crate::operation::field::Type;
use crate::operation::field::go::{exported, is_argument, is_pointer};
use crate::operation::{Argument, Invocation};

pub(super) fn script(script: &Script) -> String {
    let mut options = ["HOST", "USERNAME", "PASSWORD"]
        .map(|name| (exported(&name.to_lowercase()), format!("setting(\"RDP_{name}\")")))
        .to_vec();
    options.insert(1, ("Port".to_owned(), "port".to_owned()));
    options.extend(script.given_options().map(member));
    if !script.secrets.is_empty() {
        let secret = |name: &String| format!("{}: setting(\"{}\")", double_quoted(name), variable_of(name));
        let secrets = script.secrets.iter().map(secret).collect::<Vec<_>>().join(", ");
        options.push(("Secrets".to_owned(), format!("map[string]string{{{secrets}}}")));
    }
    let width = options.iter().map(|(name, _)| name.len() + 1).max().unwrap_or(0);
    let options =
        options.iter().map(|(name, value)| format!("\t\t{:width$} {value},\n", format!("{name}:"))).collect::<String>();
    let body = script.body("\t", "//", call);
    // Go refuses an import that is not used. Text in a literal must not count as a use, so literals are left out.
    let code =
        (options.clone() + &body).replace("\\\\", "").replace("\\\"", "").split('"').step_by(2).collect::<String>();
    let import = |package: &str| {
        if code.contains(&format!("{package}.")) { format!("\t\"{package}\"\n") } else { String::new() }
    };
    let (image, time) = (import("image"), import("time"));
    format!(
        r#"package main

import (
	"context"
{image}	"log"
	"os"
	"strconv"
{time}
	"rdp-automation/rdp"
)

func main() {{
	ctx := context.Background()
	port, _ := strconv.Atoi(os.Getenv("RDP_PORT"))
	session, err := rdp.Connect(ctx, rdp.Options{{
{options}	}})
	check(err)
	defer session.Close()

{body}}}

// check ends the program if a step has failed. It takes whatever the step returns.
func check(results ...any) {{
	if err := results[len(results)-1]; err != nil {{
		log.Fatal(err)
	}}
}}

func setting(name string) string {{
	value, isSet := os.LookupEnv(name)
	if !isSet {{
		log.Fatal(name, " is not set")
	}}
	return value
}}
"#
    )
}

fn call(invocation: &Invocation) -> String {
    let receiver = LocatorText::of_call(invocation).map_or("session".to_owned(), |own| locator(&own));
    let method = invocation.metadata.name.split('.').map(exported).collect::<Vec<_>>().join(".");
    let mut written = vec!["ctx".to_owned()];
    written.extend(arguments(&invocation.arguments, false, &format!("{}Options", exported(&invocation.name()))));
    format!("check({receiver}.{method}({}))", written.join(", "))
}

pub(super) fn locator(locator: &LocatorText) -> String {
    let kind = exported(locator.kind);
    format!("session.{kind}({})", arguments(&locator.arguments, true, &format!("{kind}Query")).join(", "))
}

fn arguments(all: &[Argument], is_of_a_locator: bool, options_type: &str) -> Vec<String> {
    let (positional, options) =
        all.iter().partition::<Vec<_>, _>(|argument| is_argument(&argument.field, is_of_a_locator));
    let mut written =
        positional.iter().map(|argument| value(&argument.field.kind, &argument.value)).collect::<Vec<_>>();
    let members = options.into_iter().filter(|option| option.is_given()).map(member);
    let members = members.map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>();
    if !members.is_empty() {
        written.push(format!("rdp.{options_type}{{{}}}", members.join(", ")));
    }
    written
}

fn member(Argument { field, value: given }: &Argument) -> (String, String) {
    let plain = value(&field.kind, given);
    (exported(&field.name), if is_pointer(field) { format!("rdp.Ptr({plain})") } else { plain })
}

fn type_name(kind: &Type) -> String {
    match kind.present() {
        Type::Named(name) if name == "Point" => "image.Point".to_owned(),
        Type::Named(name) => format!("rdp.{}", exported(name)),
        Type::Locator => "rdp.AnyLocator".to_owned(),
        Type::Integer => "int".to_owned(),
        _ => "string".to_owned(),
    }
}

fn value(kind: &Type, given: &Value) -> String {
    let number = |name: &str| given[name].as_i64().unwrap_or_default();
    match (kind.present(), given) {
        (Type::Locator | Type::Anchor, _) if let Some(inner) = LocatorText::in_json(given) => locator(&inner),
        (Type::Named(name), _) if name == "Point" => format!("image.Pt({}, {})", number("x"), number("y")),
        (Type::Named(name), _) if name == "Rect" => {
            let [x, y, width, height] = ["x", "y", "width", "height"].map(number);
            format!("image.Rect({x}, {y}, {}, {})", x + width, y + height)
        }
        (Type::Seconds, _) => match (given.as_f64().unwrap_or_default() * 1000.0).round() as u64 {
            // Zero would mean the default.
            0 => "time.Nanosecond".to_owned(),
            milliseconds if milliseconds % 1000 == 0 => format!("{} * time.Second", milliseconds / 1000),
            milliseconds => format!("{milliseconds} * time.Millisecond"),
        },
        (_, Value::Null) => "\"\"".to_owned(),
        (_, Value::String(text)) => double_quoted(text),
        (_, Value::Array(items)) => {
            let items = items.iter().map(|item| value(kind.item(), item)).collect::<Vec<_>>();
            format!("[]{}{{{}}}", type_name(kind.item()), items.join(", "))
        }
        (own, Value::Object(fields)) => {
            let is_a_struct = matches!(own, Type::Named(_));
            let key = |name: &str| if is_a_struct { exported(name) } else { double_quoted(name) };
            let present = fields.iter().filter(|(_, field)| !field.is_null());
            let pairs = present.map(|(name, field)| format!("{}: {}", key(name), value(kind.item(), field)));
            let name = if is_a_struct { type_name(own) } else { format!("map[string]{}", type_name(kind.item())) };
            format!("{name}{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        _ => given.to_string(),
    }
}
