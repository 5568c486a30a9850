//! A call that had a locator already, or no need of one, as a statement.

use std::sync::Arc;

use rdp_ocr::controls::Control;
use serde_json::Value;

use super::effects::Cause;
use super::secrets::{is_password, shows, value_of};
use super::writer::Writer;
use crate::Rect;
use crate::locator::suggest::{Scene, Suggester, name_of};
use crate::locator::{AnyQuery, Context, Fill, TargetQuery, parse_selector};
use crate::operation::field::Type;
use crate::operation::{Argument, Effect, Invocation, Subject as _};

const HAD_BYTES: &str = "A call was left out here, since it was given bytes rather than a file.";
const HAD_A_REF: &str =
    "The next step has a ref, which holds only in the session that was recorded. Give it a name instead.";

/// Gives the call as a cause, unless it only looked.
pub(super) async fn write(
    writer: &mut Writer,
    context: &Context,
    mut call: Invocation,
    result: &Value,
    before: Arc<Scene>,
    after: &Scene,
) -> Option<Cause> {
    let arguments = || call.locator.iter().chain(&call.arguments);
    if arguments().any(|argument| *argument.field.kind.present() == Type::Bytes && argument.is_given()) {
        writer.comment(HAD_BYTES);
        return None;
    }
    let bounds = serde_json::from_value::<Rect>(result["target"]["bounds"].clone()).ok();
    if call.locator.iter().any(has_a_ref) {
        match named(context, &before, bounds).await.filter(|_| call.group != Some("window")) {
            Some(query) => {
                call.group = TargetQuery::GROUP;
                call.locator = Argument::all_of(&query, TargetQuery::POSITIONAL);
            }
            None => writer.comment(HAD_A_REF),
        }
    }
    // The next run is another piece of work, and must not get this one's result.
    if let Some(key) = call.argument("idempotency_key") {
        key.take();
    }
    hide_secrets(writer, &mut call, result, after, bounds);
    let has_acted = call.metadata.effect() == Effect::Changes;
    writer.invocation(call);
    has_acted.then(|| Cause::of_keys(before))
}

fn has_a_ref(argument: &Argument) -> bool {
    fn is_in(value: &Value) -> bool {
        match value {
            Value::String(text) => {
                parse_selector(text).is_ok_and(|parts| parts.iter().any(|part| part.number.is_some()))
            }
            Value::Object(fields) => fields.values().any(is_in),
            _ => false,
        }
    }
    is_in(&argument.value)
}

/// The name of the control that a call has acted on.
async fn named(context: &Context, before: &Scene, bounds: Option<Rect>) -> Option<TargetQuery> {
    match Suggester::new(context, before).at(bounds?.center(), None).await.filter(|found| found.offset.is_none())?.query
    {
        AnyQuery::Target(query) => Some(*query),
        _ => None,
    }
}

/// Puts a secret's name in the place of each text that was not seen afterwards.
fn hide_secrets(writer: &mut Writer, call: &mut Invocation, result: &Value, after: &Scene, bounds: Option<Rect>) {
    let is_seen = |text: &str, field: Option<&Control>| {
        let is_hidden = field.is_some_and(is_password);
        let values = after.controls.iter().filter_map(value_of).chain(after.lines.iter().filter(|_| field.is_none()));
        text.trim().is_empty() || (!is_hidden && values.into_iter().any(|line| shows(line, text)))
    };
    for entry in call.argument("entries").and_then(Value::as_array_mut).into_iter().flatten() {
        let label = entry["label"].as_str().unwrap_or_default().to_owned();
        let has_label = |control: &&Control| {
            control.label.as_ref().and_then(name_of).is_some_and(|name| name.eq_ignore_ascii_case(&label))
        };
        if let Some(text) = entry["value"].as_str().filter(|text| text.to_lowercase().parse::<bool>().is_err())
            && !is_seen(text, after.controls.iter().find(has_label))
        {
            entry["secret"] = writer.secret_for(text, Some(&label)).into();
            entry["value"].take();
        }
        writer.script.secrets.extend(entry["secret"].as_str().map(String::from));
    }

    let types_text = call.group.is_some() && call.metadata.private.contains(&"text");
    if let Some(Value::String(text)) = call.argument("text").filter(|_| types_text).cloned() {
        let element =
            [&result["element"], &result["target"]["control"]].into_iter().find(|element| element.is_object());
        let element = element.unwrap_or(&Value::Null);
        let says_password = element["states"].as_array().is_some_and(|states| states.contains(&"password".into()));
        let was_read_back = element["value"].as_str().is_some_and(|value| value.contains(&text));
        let field = bounds.and_then(|bounds| after.control_at(bounds.center()));
        if says_password || !(was_read_back || is_seen(&text, field)) || writer.redactor.text(&text) != text {
            // Only `fill` takes a secret.
            let fill = Fill::default().secret(writer.secret_for(&text, element["name"].as_str()));
            let Invocation { metadata, arguments, .. } = Invocation::of(&TargetQuery::default(), &fill);
            (call.metadata, call.arguments) = (metadata, arguments);
        }
    }
    writer.script.secrets.extend(call.argument("secret").and_then(|name| name.as_str().map(String::from)));
}
