//! All that exists to take agent-rdp's command lines: its commands, its JSON fields, its units and its variables.

mod commands;
mod fields;

use serde_json::Value;

pub use self::commands::forms;
pub use self::fields::add_fields;
use crate::daemon::Client;
use crate::failure::Result;
use crate::grammar::{Form, Request};

/// What agent-rdp's variables begin with.
pub const VARIABLE_PREFIX: &str = "AGENT_RDP_";
/// What `--help` says of a group that has only its commands.
pub const ABOUT_ITS_GROUPS: &str = "agent-rdp's spelling";

/// The seconds that a number without a unit stands for, where agent-rdp gives it a meaning.
pub fn bare_unit(form: &Form, parameter: &str, number: &str) -> Option<f64> {
    const MILLISECOND: f64 = 0.001;
    // Its `--timeout` goes with any command. Outside `automate`, a small number was probably meant in seconds.
    let is_in_milliseconds =
        form.path.starts_with("automate ") || number.parse().is_ok_and(|number: f64| number >= 1000.0);
    match parameter {
        "max_age" => Some(1.0),
        "delay" | "interval" => Some(MILLISECOND),
        "timeout" if is_in_milliseconds => Some(MILLISECOND),
        _ => None,
    }
}

/// Sends a request. `locate --wait` takes two: it waits for a first match, and then lists them all.
pub fn call(client: &mut Client, request: &Request) -> Result<Value> {
    if request.operation != "locate.all" || !request.parameters.contains_key("timeout") {
        return client.call(request);
    }
    let mut first = Request { operation: "locate.find".to_owned(), ..request.clone() };
    first.set_default("index", 0);
    client.call(&first)?;
    let mut all = request.clone();
    all.parameters.remove("timeout");
    client.call(&all)
}
