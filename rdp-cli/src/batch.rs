//! `rdpctl batch`.

use serde_json::json;

use crate::environment::read_text;
use crate::failure::{Failure, Result};
use crate::grammar::{self, Invocation, Kind, Parsed, many, one};
use crate::output::{Done, Printer, envelope};

const MAX_BYTES: usize = 16 << 20;
const MAX_COMMANDS: usize = 100_000;

fn parse(line: &str, batch: &Invocation) -> Result<Invocation> {
    let words = grammar::split_words(line).ok_or_else(|| Failure::invalid("a quote is not closed"))?;
    let words = &words[usize::from(words.first().is_some_and(|word| word == "rdpctl"))..];
    let Parsed::Command(mut invocation) = grammar::parse(words)? else {
        return Err(Failure::invalid("help is no step of a batch"));
    };
    if invocation.form.kind == Kind::Batch || invocation.form.kind.serves() {
        return Err(Failure::invalid(format!("{} is no step of a batch", invocation.form.path)));
    }
    if one(&invocation.matches, "session").is_none() {
        invocation.session.clone_from(&batch.session);
    }
    if one(&invocation.matches, "agent-id").is_none() {
        invocation.actor.clone_from(&batch.actor);
    }
    Ok(*invocation)
}

pub fn run(batch: &Invocation, printer: Printer) -> Result<Done> {
    let given = many(&batch.matches, "commands");
    let text = one(&batch.matches, "file").unwrap_or("-");
    let text = if given.is_empty() { read_text(text, MAX_BYTES)? } else { String::new() };
    let lines = (1..).zip(given.into_iter().chain(text.lines().flat_map(|line| line.split('\r'))).map(str::trim));
    let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).collect::<Vec<(usize, _)>>();
    rdp_automation::Error::check_limit("the number of commands", lines.len(), MAX_COMMANDS)?;
    let steps = lines.iter().map(|(number, line)| {
        parse(line, batch).map(|step| (*number, step)).map_err(|failure| failure.within(format!("line {number}")))
    });

    let mut results = Vec::new();
    let mut first_failure = None;
    let mut has_acted = false;
    for (number, step) in steps.collect::<Result<Vec<_>>>()? {
        let outcome = crate::run::run(&step, printer)
            .and_then(Done::unless_remote_failure)
            .map_err(|failure| failure.within(format!("line {number}")));
        has_acted |= outcome.as_ref().map_or_else(|failure| !failure.safe_to_retry, |_| step.acts());
        results.push(envelope(&outcome));
        if !printer.wants_json {
            printer.finish(&outcome);
        }
        first_failure = first_failure.or(outcome.err());
        if first_failure.is_some() && batch.matches.get_flag("stop-on-error") {
            break;
        }
    }
    let Some(failure) = first_failure else { return Ok(Done::new(batch, json!({ "results": results }))) };
    let failed = results.iter().filter(|result| result["success"] == false).count();
    let summary = format!("{} of {} commands ran, and {failed} failed; the first", results.len(), lines.len());
    let failure = failure.within(summary).with_detail("results", results);
    Err(if has_acted { failure.uncertain() } else { failure })
}
