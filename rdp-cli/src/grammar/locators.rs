//! A locator as the value of another command's argument.

use serde_json::Value;

use super::{Parsed, parse, split_words};
use crate::failure::{Failure, Result};

const KINDS: [&str; 5] = ["text", "image", "element", "target", "window"];

/// It is written like its own `find` command without that word, such as `text Post --exact`, or else as JSON.
pub(super) fn read(written: &str) -> Result<Value> {
    if written.trim_start().starts_with('{') {
        return serde_json::from_str(written).map_err(|cause| Failure::invalid(format!("it is not JSON: {cause}")));
    }
    let mut words = split_words(written).ok_or_else(|| Failure::invalid("a quote is not closed"))?;
    if !words.first().is_some_and(|first| KINDS.iter().any(|kind| first == kind)) {
        let message = format!("a locator begins with one of {}, and {written:?} does not", KINDS.join(", "));
        return Err(Failure::invalid(message).with_hint("For example: 'text \"Tip of the Day\" --exact'"));
    }
    words.insert(1, "find".into());
    let Parsed::Command(invocation) = parse(&words)? else { return Err(Failure::invalid("help is no locator")) };
    let request = invocation.request;
    if !request.attachments.is_empty() {
        return Err(Failure::invalid("inside another command, a picture is named by its path and not by --data"));
    }
    let kind = request.operation.trim_end_matches(".find");
    Ok(Value::from_iter([(kind, Value::Object(request.parameters))]))
}
