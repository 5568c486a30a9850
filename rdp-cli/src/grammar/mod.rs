//! From arguments to a command. There is one for each row of the catalogue, and `forms.rs` has the others.

mod flags;
mod forms;
mod locators;
mod models;
mod values;

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};
use rdp_automation::catalogue::{self, Row};

pub use self::flags::{Request, many, one};
pub use self::forms::{Form, Kind, option, output_flag, poll_flags, switch};
pub use self::values::{Shape, duration, integers};
use crate::environment;
use crate::failure::{Failure, Result};

const ABOUT: &str = "See and drive remote Windows and Linux desktops over RDP";
const AFTER_HELP: &str = "\
Examples:
  RDP_PASSWORD=... rdpctl connect 10.0.0.5 -u 'CORP\\alice'
  rdpctl locate 'New invoice' --click
  rdpctl keyboard type 'Grüße'
  rdpctl screenshot -o after.png
  rdpctl disconnect

Exit codes: 0 done; 1 failed; 2 bad request; 3 no session; 4 failed, and may have had an effect; 5 the remote command failed.
`rdpctl skill` prints a guide for coding agents.";

pub enum Parsed {
    /// Help or the version.
    Text(String),
    Command(Box<Invocation>),
}

pub struct Invocation {
    pub form: Form,
    pub matches: ArgMatches,
    pub request: Request,
    pub session: String,
    pub actor: Option<String>,
}

impl Invocation {
    /// Whether it can change anything on the remote side.
    pub fn acts(&self) -> bool {
        catalogue::find(&self.request.operation).is_ok_and(|row| row.effect() == catalogue::Effect::Changes)
            || self.form.kind == Kind::Job
    }
}

/// The groups of locators are named after what they find.
fn path_of(row: &Row) -> String {
    row.name().replace("locate_image.", "image.").replace("locate.", "text.").replace('.', " ").replace('_', "-")
}

/// Written forms come first, and replace the catalogue's of the same path.
pub fn all_forms(first_word: Option<&str>) -> Vec<Form> {
    let is_wanted = |path: &str| first_word.is_none_or(|word| path.split(' ').next() == Some(word));
    let mut all = forms::written()
        .into_iter()
        .chain(crate::compat::forms())
        .chain(models::forms())
        .filter(|form| is_wanted(&form.path))
        .collect::<Vec<_>>();
    for row in catalogue::rows() {
        let path = path_of(row);
        let group = path.split(' ').next().unwrap_or_default();
        // A frame's pixels stay in the daemon, and the daemon keeps the log in a file.
        let has_no_command = ["close", "frame", "logs"].contains(&group);
        if is_wanted(&path) && !has_no_command && all.iter().all(|form| form.path != path) {
            all.push(Form::of(path, row.name()));
        }
    }
    all.sort_by(|a, b| a.path.cmp(&b.path));
    all
}

fn globals() -> [Arg; 4] {
    [
        Arg::new("json").action(ArgAction::SetTrue).help("Print one JSON envelope"),
        Arg::new("session").value_name("NAME").help("The session's name [env: RDP_SESSION] [default: default]"),
        Arg::new("agent-id")
            .value_name("NAME")
            .help("Who is calling, for the viewer and the trace [env: RDP_AGENT_ID]"),
        Arg::new("stream-port")
            .value_name("PORT")
            .help("With connect: also serve the viewer at this port [env: RDP_STREAM_PORT]"),
    ]
    .map(|flag| flag.clone().long(flag.get_id().to_string()).global(true).help_heading("Global options"))
}

/// The commands under `parent`. Only those that `is_needed` accepts get their flags, which take time to work out.
fn add_subcommands(mut command: Command, parent: &str, forms: &[Form], is_needed: &dyn Fn(&str) -> bool) -> Command {
    let mut words =
        forms.iter().filter_map(|form| form.path.strip_prefix(parent)?.split(' ').next()).collect::<Vec<_>>();
    words.dedup();
    for word in words {
        let path = format!("{parent}{word}");
        let child = Command::new(word.to_owned());
        command = command.subcommand(match forms.iter().find(|form| form.path == path) {
            Some(form) if is_needed(&path) => flags::describe(child, form),
            Some(_) => child,
            None => add_subcommands(child.about(forms::about_group(&path)), &format!("{path} "), forms, is_needed),
        });
    }
    command.subcommand_required(true).arg_required_else_help(true).disable_help_subcommand(!parent.is_empty())
}

fn tree(forms: &[Form], is_needed: &dyn Fn(&str) -> bool) -> Command {
    let root = Command::new("rdpctl")
        .version(env!("CARGO_PKG_VERSION"))
        .about(ABOUT)
        .after_help(AFTER_HELP)
        .max_term_width(120);
    add_subcommands(root.no_binary_name(true).bin_name("rdpctl").args(globals()), "", forms, is_needed)
}

pub fn whole_tree() -> Command {
    tree(&all_forms(None), &|_| true)
}

/// The words that may name the command: those that are neither a global flag nor its value.
fn leading_words(arguments: &[OsString]) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = arguments.iter().map(|argument| argument.to_str().unwrap_or_default());
    while let Some(word) = rest.next() {
        match word {
            "--session" | "--agent-id" | "--stream-port" => _ = rest.next(),
            _ if word.starts_with('-') => {}
            _ => words.push(word),
        }
    }
    words
}

pub fn parse(arguments: &[OsString]) -> Result<Parsed> {
    let words = leading_words(arguments);
    let is_named = |path: &str| path.split(' ').eq(words.iter().copied().take(path.split(' ').count()));
    let mut forms = words.first().map(|word| all_forms(Some(word))).unwrap_or_default();
    let (mut command, found) = match forms.iter().position(|form| is_named(&form.path)) {
        Some(index) => (tree(&forms[index..=index], &is_named), Some(forms.swap_remove(index))),
        None => (whole_tree(), None),
    };
    let mut matches = match command.try_get_matches_from_mut(arguments) {
        Ok(matches) => matches,
        Err(error) if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) => {
            return Ok(Parsed::Text(error.to_string()));
        }
        Err(error) => return Err(usage_failure(&error)),
    };
    while let Some((_, inner)) = matches.remove_subcommand() {
        matches = inner;
    }
    let form = found.ok_or_else(|| Failure::invalid("there is no such command").with_hint("See rdpctl --help"))?;
    let given =
        |flag: &str, variable: &str| one(&matches, flag).map(str::to_owned).or_else(|| environment::variable(variable));
    let session = given("session", "SESSION").unwrap_or("default".to_owned());
    let actor = given("agent-id", "AGENT_ID");
    let request = flags::request(&form, &matches)?;
    Ok(Parsed::Command(Box::new(Invocation { form, matches, request, session, actor })))
}

/// Quotes group words as in a shell. `\` and `#` are plain characters, since paths and selectors are full of them.
pub fn split_words(line: &str) -> Option<Vec<OsString>> {
    // Unicode noncharacters take their place while shlex splits the line.
    const BACKSLASH: &str = "\u{fdd0}";
    const HASH: &str = "\u{fdd1}";
    let hidden = line.replace('\\', BACKSLASH).replace('#', HASH);
    let words = shlex::split(&hidden)?;
    let restore = |word: String| OsString::from(word.replace(BACKSLASH, "\\").replace(HASH, "#"));
    Some(words.into_iter().map(restore).collect())
}

fn usage_failure(error: &clap::Error) -> Failure {
    let text = error.to_string();
    let (message, rest) = match error.kind() {
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => ("a command is needed", text.as_str()),
        _ => text.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&text, "")),
    };
    Failure::invalid(message.split_whitespace().collect::<Vec<_>>().join(" ")).with_detail("usage", rest.trim_end())
}

#[cfg(test)]
mod tests;
