//! The commands that need no daemon.

use std::process::{Command, Stdio};
use std::time::Duration;

use clap::ArgMatches;
use serde_json::{Value, json};

use crate::daemon::{self, Client, Home};
use crate::environment::{self, block_on};
use crate::failure::Result;
use crate::grammar::{self, Invocation, Kind, Request};
use crate::output::{Bar, Printer};
use crate::run::session_info;

const PROGRESS_PAUSE: Duration = Duration::from_millis(100);

pub fn operate(invocation: &Invocation, printer: Printer) -> Result<Value> {
    let mut request = invocation.request.clone();
    if request.operation == "trace.write_page" && !request.parameters.contains_key("directory") {
        let home = Home::new(&invocation.session)?;
        let named = session_info(&home, Client::open(&home, None, printer)).ok().map(|mut info| info["trace"].take());
        request.set("directory", named.filter(Value::is_string).unwrap_or(json!(home.trace())));
    }
    execute(&request, printer)
}

pub fn execute(request: &Request, printer: Printer) -> Result<Value> {
    // The library itself reads only RDP_MODELS_DIR.
    let models = environment::variable("MODELS_DIR")
        .filter(|_| request.operation == "ocr.read" && std::env::var_os("RDP_MODELS_DIR").is_none());
    let working = async {
        if let Some(directory) = models {
            daemon::execute(None, &Request::new("models.load", json!({ "directory": directory }))).await?;
        }
        daemon::execute(None, request).await
    };
    let showing = async {
        let mut bar = Bar::new(printer);
        loop {
            tokio::time::sleep(PROGRESS_PAUSE).await;
            bar.show(daemon::progress(None, request).await);
        }
    };
    block_on(async {
        tokio::select! {
            outcome = working => outcome,
            never = showing => never,
        }
    })
}

pub fn open_in_browser(url: &str) {
    let opener = if cfg!(windows) {
        "explorer"
    } else if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    // The address is printed either way.
    let _ = Command::new(opener).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}

pub fn completions(matches: &ArgMatches) -> String {
    let mut script = Vec::new();
    if let Some(shell) = matches.get_one::<clap_complete::Shell>("shell") {
        clap_complete::generate(*shell, &mut grammar::whole_tree(), "rdpctl", &mut script);
    }
    String::from_utf8_lossy(&script).into_owned()
}

/// The guide, with a list of this very program's commands.
pub fn skill() -> String {
    let tree = grammar::whole_tree();
    let is_listed = |form: &grammar::Form| {
        form.kind != Kind::Daemon && !["automate ", "file ", "drive "].iter().any(|group| form.path.starts_with(group))
    };
    let line = |form: grammar::Form| {
        let command = form.path.split(' ').try_fold(&tree, |command, word| command.find_subcommand(word))?;
        let positional =
            command.get_positionals().filter_map(|argument| Some(format!(" {}", argument.get_value_names()?[0])));
        Some(format!("- `{}{}`: {}\n", form.path, positional.collect::<String>(), command.get_about()?))
    };
    let commands = grammar::all_forms(None).into_iter().filter(is_listed).filter_map(line).collect::<String>();
    include_str!("skill.md").replace("{version}", daemon::VERSION) + &commands
}
