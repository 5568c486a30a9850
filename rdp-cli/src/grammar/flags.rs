//! An operation's parameters as flags, and what was given for them as a request.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use rdp_automation::catalogue;
use rdp_automation::catalogue::description::Field;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Form;
use super::values::Shape;
use crate::environment::read_input;
use crate::failure::Result;

const MAX_ATTACHMENT_BYTES: usize = 128 << 20;

/// An operation with its parameters, as the daemon gets it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    pub operation: String,
    pub parameters: Map<String, Value>,
    /// In base64.
    pub attachments: Vec<String>,
}

impl Request {
    pub fn new(operation: &str, parameters: Value) -> Self {
        Self {
            operation: operation.to_owned(),
            parameters: parameters.as_object().cloned().unwrap_or_default(),
            attachments: Vec::new(),
        }
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.parameters.insert(name.to_owned(), value.into());
    }

    pub fn set_default(&mut self, name: &str, value: impl Into<Value>) {
        self.parameters.entry(name).or_insert(value.into());
    }

    pub fn set_operation(&mut self, operation: &str) {
        operation.clone_into(&mut self.operation);
    }
}

/// The value of an argument that takes one.
pub fn one<'a>(matches: &'a ArgMatches, id: &str) -> Option<&'a str> {
    matches.get_one::<String>(id).map(String::as_str)
}

/// All the values of an argument that takes several.
pub fn many<'a>(matches: &'a ArgMatches, id: &str) -> Vec<&'a str> {
    matches.get_many::<String>(id).into_iter().flatten().map(String::as_str).collect()
}

struct Parameter {
    /// Its key in JSON, which is also its argument's id.
    key: String,
    /// Its flag, without the dashes.
    long: String,
    help: String,
    default: Value,
    shape: Shape,
    position: Position,
}

/// Whether a parameter is given as a flag or by its position.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Flag,
    Optional,
    Required,
}

impl Parameter {
    /// The id of the flag that takes a locator for an anchor.
    fn locator_id(&self) -> String {
        format!("{}-locator", self.long)
    }
}

/// The operation's description and parameters. Positional ones come first, in their order.
fn parameters(form: &Form) -> (String, Vec<Parameter>) {
    let Ok(row) = catalogue::find(form.operation) else { return Default::default() };
    let positional = match form.positional {
        Some(keys) => keys.iter().map(|key| (key.trim_end_matches('?').to_owned(), !key.ends_with('?'))).collect(),
        None => row.positional(),
    };
    let signature = row.signature();
    let parameter = |field: &Field| Parameter {
        key: field.key.clone(),
        long: field.name.replace('_', "-"),
        help: field.description.clone(),
        default: field.default.clone().unwrap_or_default(),
        shape: Shape::of(&field.kind, &field.choices),
        position: match positional.iter().find(|(key, _)| *key == field.key) {
            Some((_, true)) => Position::Required,
            Some((_, false)) => Position::Optional,
            None => Position::Flag,
        },
    };
    let shown = signature.fields().filter(|field| !form.without.contains(&field.key.as_str()));
    let mut all = shown.map(parameter).collect::<Vec<_>>();
    all.sort_by_key(|parameter| positional.iter().position(|(key, _)| *key == parameter.key).unwrap_or(usize::MAX));
    (signature.description, all)
}

pub(super) fn describe(command: Command, form: &Form) -> Command {
    let (description, parameters) = parameters(form);
    let about = if form.about.is_empty() { description } else { form.about.to_owned() };
    let summary = about.split(". ").next().unwrap_or_default().trim_end_matches('.').to_owned();
    let mut may_be_missing = false;
    let mut example = format!("rdpctl {}", form.path);
    let mut command = command.about(summary).long_about(about).hide(form.is_hidden).allow_negative_numbers(true);
    for parameter in &parameters {
        // clap wants no required argument after an optional one. `request` sorts those out.
        may_be_missing |= parameter.position == Position::Optional;
        command = command.args(arguments(parameter, !may_be_missing));
        if parameter.position != Position::Flag {
            example = format!("{example} {}", parameter.shape.example(&parameter.key));
        }
    }
    let examples = if form.examples.is_empty() {
        vec![example]
    } else {
        form.examples.iter().map(|rest| format!("rdpctl {rest}")).collect()
    };
    (form.flags)(command.after_help(format!("Examples:\n  {}", examples.join("\n  "))))
}

/// `--name` and `--no-name`. Help hides the one that only repeats the default.
fn switch_arguments(parameter: &Parameter) -> Vec<Arg> {
    let Parameter { key: name, long, help, default, .. } = parameter;
    let on = Arg::new(name.clone()).long(long.clone()).action(ArgAction::SetTrue).help(help.clone());
    let off = Arg::new(format!("no_{name}"))
        .long(format!("no-{long}"))
        .action(ArgAction::SetTrue)
        .conflicts_with(name.clone());
    match default {
        Value::Bool(false) => vec![on, off.hide(true)],
        Value::Bool(true) => vec![on.hide(true), off.help(format!("Turns off: {help}"))],
        _ => vec![on, off.help(format!("The opposite of --{long}."))],
    }
}

fn help_with_default(parameter: &Parameter) -> String {
    let Parameter { help, default, shape, position, .. } = parameter;
    match default {
        Value::Number(number) if number.as_f64() == Some(0.0) => help.clone(),
        Value::Number(number) if *shape == Shape::Duration => {
            format!("{help} [default: {}s]", number.as_f64().unwrap_or_default())
        }
        Value::Number(number) => format!("{help} [default: {number}]"),
        Value::String(text) if !text.is_empty() && *position != Position::Required => {
            format!("{help} [default: {text}]")
        }
        _ => help.clone(),
    }
}

fn arguments(parameter: &Parameter, may_be_required: bool) -> Vec<Arg> {
    let Parameter { key: name, long, shape, position, .. } = parameter;
    if *shape == Shape::Switch {
        return switch_arguments(parameter);
    }
    let action = if shape.is_many() { ArgAction::Append } else { ArgAction::Set };
    let argument = Arg::new(name.clone()).help(help_with_default(parameter)).action(action);
    let argument = match position {
        Position::Flag => argument.long(long.clone()).value_name(shape.placeholder()),
        Position::Optional => argument.value_name(name.to_uppercase()).required(false),
        Position::Required => argument.value_name(name.to_uppercase()).required(may_be_required),
    };
    if *shape == Shape::Anchor {
        let by_locator = Arg::new(parameter.locator_id()).long(parameter.locator_id()).value_name("LOCATOR");
        return vec![
            argument,
            by_locator.conflicts_with(name.clone()).help("The same with a locator, such as 'image pin.png'."),
        ];
    }
    vec![match shape.item() {
        Shape::Choice(choices) if *position != Position::Required || may_be_required => {
            let choices =
                choices.iter().map(|choice| PossibleValue::new(choice.clone()).alias(choice.replace('_', "-")));
            argument.value_parser(PossibleValuesParser::new(choices)).ignore_case(true)
        }
        Shape::Path | Shape::Bytes => argument.value_hint(ValueHint::AnyPath),
        Shape::Point if *position == Position::Flag => argument.allow_hyphen_values(true),
        _ => argument,
    }]
}

pub(super) fn request(form: &Form, matches: &ArgMatches) -> Result<Request> {
    let (_, parameters) = parameters(form);
    let mut request = Request::new(form.operation, Value::Null);
    let mut given = parameters
        .iter()
        .map(|parameter| if parameter.shape == Shape::Switch { Vec::new() } else { many(matches, &parameter.key) })
        .collect::<Vec<_>>();
    // In `window move 10 20`, it is the optional selector that was left out.
    let count = parameters.iter().filter(|parameter| parameter.position != Position::Flag).count();
    if count > 1
        && parameters[0].position == Position::Optional
        && parameters[count - 1].position == Position::Required
        && given[count - 1].is_empty()
    {
        given[..count].rotate_right(1);
    }
    for (parameter, words) in parameters.iter().zip(given) {
        let Parameter { key: name, long, shape, position, .. } = parameter;
        let value = match (shape, &words[..]) {
            (Shape::Switch, _) if matches.get_flag(name) => true.into(),
            (Shape::Switch, _) if matches.get_flag(&format!("no_{name}")) => false.into(),
            (Shape::Anchor, []) if let Some(locator) = one(matches, &parameter.locator_id()) => {
                Shape::Locator.read(&[locator], None).map_err(|failure| failure.within(format!("--{long}-locator")))?
            }
            (_, []) => continue,
            (Shape::Bytes, [path]) => {
                request.attachments.push(BASE64_STANDARD.encode(read_input(path, MAX_ATTACHMENT_BYTES)?));
                json!({ "attachment": request.attachments.len() - 1 })
            }
            _ => {
                let label = if *position == Position::Flag { format!("--{long}") } else { name.to_uppercase() };
                let bare_unit = crate::compat::bare_unit(form, name, words[0]);
                shape.read(&words, bare_unit).map_err(|failure| failure.within(label))?
            }
        };
        request.set(name, value);
    }
    (form.adapt)(matches, &mut request)?;
    // The daemon has another working folder, and a picture has no place in a terminal.
    if let Some(file) = default_output_file(form.operation) {
        let is_jpeg = request.parameters.get("format").is_some_and(|format| format == "jpeg");
        let file = if is_jpeg { "screenshot.jpg" } else { file };
        request.set_default("path", Shape::Path.read(&[file], None)?);
    }
    Ok(request)
}

fn default_output_file(operation: &str) -> Option<&'static str> {
    if operation == "trace.write_page" {
        Some("trace.html")
    } else if operation.ends_with("screenshot") {
        Some("screenshot.png")
    } else {
        None
    }
}
