//! `rdpctl doctor`: why a host does not connect and, with `--logon`, which features work on it.

mod features;
mod report;

use std::io::IsTerminal as _;
use std::path::PathBuf;

use rdp_automation::ConnectOptions;
use serde_json::{Value, json};

use self::report::Report;
use crate::connect::{choose_host, complete_from_environment, logon_options};
use crate::environment::{absolute, block_on};
use crate::failure::{Failure, Result};
use crate::grammar::{Invocation, Request, one};
use crate::local;
use crate::output::{self, Printer};

pub fn doctor(invocation: &Invocation, printer: Printer) -> Result<Value> {
    let logs_on = invocation.matches.get_flag("logon");
    let found = if logs_on { check_features(invocation, printer)? } else { examine(invocation, printer)? };
    let Some(failed) = found["checks"].as_array().into_iter().flatten().find(|check| check["passed"] == false) else {
        return Ok(found);
    };
    printer.print_unless_json(&output::examination(&found));
    let text = |name: &str| failed[name].as_str().unwrap_or_default();
    let mut failure = Failure::new(text("code"), text("finding"));
    if let Some(hint) = failed["hint"].as_str() {
        failure = failure.with_hint(hint);
    }
    for (name, value) in found.as_object().into_iter().flatten() {
        failure = failure.with_detail(name, value);
    }
    Err(failure)
}

fn examine(invocation: &Invocation, printer: Printer) -> Result<Value> {
    let matches = &invocation.matches;
    let mut flagged = invocation.request.parameters.clone();
    if flagged.contains_key("record") || one(matches, "report").is_some() {
        return Err(Failure::invalid("--record and --report need --logon"));
    }
    let mut options = choose_host(one(matches, "target"), &mut flagged, matches)?.options;
    options.extend(flagged);
    complete_from_environment(&mut options);
    let is_indirect =
        ["gateway", "proxy", "vm_id", "preconnection_blob"].iter().any(|name| options.contains_key(*name));
    if is_indirect || !options.contains_key("host") {
        let message = "without --logon, doctor checks a host that is reached directly, and reads no .rdp file";
        return Err(Failure::new("unsupported", message).with_hint("Add --logon, or give it the host's own address"));
    }
    let examined = ["host", "port", "nla", "certificate_policy", "fingerprints", "known_hosts", "timeout"];
    options.retain(|name, _| examined.contains(&name.as_str()));
    local::execute(&Request::new("hosts.examine", options.into()), printer)
}

fn check_features(invocation: &Invocation, printer: Printer) -> Result<Value> {
    let matches = &invocation.matches;
    let (options, _) = logon_options(invocation, invocation.request.parameters.clone())?;
    let options = serde_json::from_value::<ConnectOptions>(options.into())
        .map_err(|cause| Failure::invalid(format!("the options are not usable: {cause}")))?;
    let usual_name = || PathBuf::from(format!("rdpctl-doctor-{}.json", rdp_automation::unix_now() as u64));
    let path = absolute(one(matches, "report").map_or_else(usual_name, PathBuf::from))?;
    let mut report = Report::new(&options, &path)?;

    printer.relay("", &features::announcement(&options));
    if printer.is_for_a_person() && std::io::stdin().is_terminal() && !matches.get_flag("yes") {
        printer.relay("", "Press Enter to go on, or Ctrl+C to stop. ");
        if !std::io::stdin().read_line(&mut String::new()).is_ok_and(|length| length > 0) {
            return Err(Failure::new("cancelled", "nothing was checked"));
        }
    }
    block_on(features::check(options, &mut report))?;
    let mut found = report.write()?;
    found["report"] = json!(path);
    Ok(found)
}
