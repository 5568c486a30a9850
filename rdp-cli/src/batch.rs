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
    let has_program_name = words.first().is_some_and(|word| word == "rdpctl");
    let words = if has_program_name { &words[1..] } else { &words[..] };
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

/// The commands with their line numbers, from the arguments or else from a file's text. Blank lines and comments are skipped.
fn read_commands(batch: &Invocation, arguments: Vec<&str>, text: &str) -> Result<Vec<(usize, Invocation)>> {
    let file_lines = text.lines().flat_map(|line| line.split('\r'));

    let mut lines = Vec::new();
    for (index, line) in arguments.into_iter().chain(file_lines).enumerate() {
        let line = line.trim();
        if !line.is_empty() && !line.starts_with('#') {
            lines.push((index + 1, line));
        }
    }
    rdp_automation::Error::check_limit("the number of commands", lines.len(), MAX_COMMANDS)?;

    let mut commands = Vec::new();
    for (number, line) in lines {
        let command = parse(line, batch).map_err(|failure| failure.within(format!("line {number}")))?;
        commands.push((number, command));
    }
    Ok(commands)
}

pub fn run(batch: &Invocation, printer: Printer) -> Result<Done> {
    let arguments = many(&batch.matches, "commands");
    let path = one(&batch.matches, "file").unwrap_or("-");
    let text = if arguments.is_empty() { read_text(path, MAX_BYTES)? } else { String::new() };
    // A recorded file asks for this in its first line, however it is run.
    let asks_to_stop =
        text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("--stop-on-error"));
    let stops_on_error = asks_to_stop || batch.matches.get_flag("stop-on-error");
    let steps = read_commands(batch, arguments, &text)?;
    let total = steps.len();

    let mut results = Vec::new();
    let mut first_failure = None;
    let mut has_acted = false;
    for (number, step) in steps {
        let outcome = crate::run::run(&step, printer)
            .and_then(Done::unless_remote_failure)
            .map_err(|failure| failure.within(format!("line {number}")));
        has_acted |= match &outcome {
            Ok(_) => step.acts(),
            Err(failure) => !failure.safe_to_retry,
        };
        results.push(envelope(&outcome));
        if !printer.wants_json {
            printer.finish(&outcome);
        }
        first_failure = first_failure.or(outcome.err());
        if first_failure.is_some() && stops_on_error {
            break;
        }
    }
    let Some(failure) = first_failure else { return Ok(Done::new(batch, json!({ "results": results }))) };
    let failed = results.iter().filter(|result| result["success"] == false).count();
    let summary = format!("{} of {total} commands ran, and {failed} failed; the first", results.len());
    let failure = failure.within(summary).with_detail("results", results);
    Err(if has_acted { failure.uncertain() } else { failure })
}
