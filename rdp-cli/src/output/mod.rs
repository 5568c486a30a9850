//! What is printed: one JSON envelope, or text for people.

mod people;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Map, Value, json};

pub use self::people::{examination, timestamp};
use crate::daemon::Progress;
use crate::failure::{Failure, Result};
use crate::grammar::{Invocation, Kind};

const REMOTE_FAILURE: u8 = 5;

/// A command that has succeeded.
pub struct Done {
    /// The command's words, joined by `_`.
    kind: String,
    operation: String,
    data: Value,
    /// The command's words, if it is one that agent-rdp has.
    compat_path: Option<String>,
}

impl Done {
    pub fn new(Invocation { form, request, .. }: &Invocation, data: Value) -> Self {
        let kind = form.path.replace([' ', '-'], "_");
        let has_own_result = request.operation.is_empty() || form.kind == Kind::Doctor;
        let operation = if has_own_result { kind.clone() } else { request.operation.clone() };
        Self { kind, operation, data, compat_path: form.is_compat.then(|| form.path.clone()) }
    }

    pub fn text(kind: &str, text: String) -> Self {
        Self { kind: kind.to_owned(), operation: "text".to_owned(), data: json!({ "text": text }), compat_path: None }
    }

    /// agent-rdp's commands succeed whatever the remote command's exit code.
    fn is_remote_failure(&self) -> bool {
        let has_failed =
            self.data["exit_code"].as_i64().is_some_and(|code| code != 0) || self.data["signal"].is_number();
        has_failed && self.compat_path.is_none()
    }

    /// In a batch, what follows a failed command must not run as if it had worked.
    pub fn unless_remote_failure(self) -> Result<Self> {
        if !self.is_remote_failure() {
            return Ok(self);
        }
        let failure = Failure::new("command_failed", people::ending(&self.data));
        Err(failure.with_detail("run", self.data).uncertain())
    }
}

pub fn envelope(outcome: &Result<Done>) -> Value {
    match outcome {
        Ok(Done { kind, operation, data, compat_path }) => {
            let mut data = data.clone();
            if let Some(path) = compat_path {
                crate::compat::add_fields(path, operation, &mut data);
            }
            let mut fields = Map::new();
            fields.insert("type".to_owned(), kind.clone().into());
            fields.extend(data.as_object().cloned().unwrap_or_default());
            json!({ "success": true, "data": fields })
        }
        Err(failure) => json!({ "success": false, "error": failure }),
    }
}

/// Control characters can command a terminal, and the bidirectional ones can reorder what it shows.
fn is_unsafe_in_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape_where(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut result = String::new();
    for character in text.chars() {
        if is_escaped(character) {
            result.extend(character.escape_default());
        } else {
            result.push(character);
        }
    }
    result
}

/// Remote text on one line, and unable to command a terminal.
pub fn escaped(text: &str) -> String {
    escape_where(text, is_unsafe_in_terminal)
}

/// A pipe gets text as it is. A reader that has gone, such as `head`, is no failure.
fn write_text(mut stream: impl Write + IsTerminal, text: &str) {
    let _ = if !text.is_empty() && stream.is_terminal() {
        let is_escaped = |character: char| is_unsafe_in_terminal(character) && !matches!(character, '\n' | '\t');
        stream.write_all(escape_where(&text.replace("\r\n", "\n"), is_escaped).as_bytes())
    } else {
        stream.write_all(text.as_bytes())
    };
    let _ = stream.flush();
}

#[derive(Clone, Copy)]
pub struct Printer {
    pub wants_json: bool,
}

impl Printer {
    pub fn is_for_a_person(self) -> bool {
        !self.wants_json && std::io::stderr().is_terminal()
    }

    pub fn relay(self, output: &str, errors: &str) {
        write_text(std::io::stdout(), output);
        write_text(std::io::stderr(), errors);
    }

    /// Prints nothing with `--json`, where the envelope carries the same information.
    pub fn print_unless_json(self, text: &str) {
        if !self.wants_json {
            self.relay(text, "");
        }
    }

    pub fn finish(self, outcome: &Result<Done>) -> ExitCode {
        match outcome {
            _ if self.wants_json => self.relay(&format!("{}\n", envelope(outcome)), ""),
            Ok(done) => {
                let (output, notes) = people::describe(&done.operation, &done.data);
                self.relay(&output, &notes);
            }
            Err(failure) => self.relay("", &people::failure(failure)),
        }
        match outcome {
            Ok(done) if done.is_remote_failure() => REMOTE_FAILURE.into(),
            Ok(_) => ExitCode::SUCCESS,
            Err(failure) => failure.exit_code().into(),
        }
    }
}

/// A progress bar, which is there only while there is progress to show to a person.
pub struct Bar {
    printer: Printer,
    bar: Option<ProgressBar>,
}

impl Bar {
    pub fn new(printer: Printer) -> Self {
        Self { printer, bar: None }
    }

    pub fn show(&mut self, progress: Option<Progress>) {
        let Some(Progress { name, bytes, total }) = progress.filter(|_| self.printer.is_for_a_person()) else { return };
        let style = ProgressStyle::with_template("{wide_msg} {bar:30} {bytes}/{total_bytes} {bytes_per_sec} {eta}")
            .expect("a fixed template");
        let bar = self.bar.get_or_insert_with(|| ProgressBar::no_length().with_style(style));
        if let Some(total) = total {
            bar.set_length(total);
        }
        bar.set_position(bytes);
        bar.set_message(escaped(&name));
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
