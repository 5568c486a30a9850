//! What a command is, and the commands that are more than one row of the catalogue.

use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};

use super::Request;
use crate::failure::Result;

/// What carries a command out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The operation in the request: in the daemon, or here if it needs no session.
    Operation,
    /// The same, and always here.
    Local,
    Connect,
    Disconnect,
    SessionInfo,
    SessionList,
    Poll,
    View,
    Wait,
    Batch,
    Doctor,
    Diagnose,
    Skill,
    Completions,
    Daemon,
    Mcp,
    Job,
}

impl Kind {
    /// Whether it runs until it is told to stop.
    pub fn serves(self) -> bool {
        matches!(self, Self::Daemon | Self::Mcp)
    }
}

/// The definition of one command: its words, its flags, and the operation that it runs.
pub struct Form {
    /// Its words, such as `mouse click`.
    pub path: String,
    /// The operation whose parameters are its flags, if any.
    pub operation: &'static str,
    pub kind: Kind,
    /// Its help text. If it is empty, the operation's description is used.
    pub about: &'static str,
    /// The parameters that are given by position, with `?` after an optional one. `None` uses the catalogue's list.
    pub positional: Option<&'static [&'static str]>,
    /// Parameters that get no flag.
    pub without: &'static [&'static str],
    /// Adds flags of its own.
    pub flags: fn(Command) -> Command,
    /// Puts the values of those flags into the request.
    pub adapt: fn(&ArgMatches, &mut Request) -> Result<()>,
    pub examples: &'static [&'static str],
    pub is_hidden: bool,
    /// Whether agent-rdp has this command, so that its JSON needs that program's fields too.
    pub is_compat: bool,
}

impl Form {
    pub fn of(path: impl Into<String>, operation: &'static str) -> Self {
        let is_local = ["ocr.read", "trace.write_page", "hosts.examine", "hosts.trust"].contains(&operation);
        Self {
            path: path.into(),
            operation,
            kind: if is_local { Kind::Local } else { Kind::Operation },
            about: "",
            positional: None,
            without: &[],
            flags: |command| command,
            adapt: |_, _| Ok(()),
            examples: &[],
            is_hidden: false,
            is_compat: false,
        }
    }

    /// A command that has no operation in the catalogue.
    pub(super) fn own(path: &str, kind: Kind, about: &'static str) -> Self {
        Self { kind, about, ..Self::of(path, "") }
    }
}

pub fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

pub fn option(name: &'static str, value_name: &'static str, help: &'static str) -> Arg {
    let hint = if matches!(value_name, "FILE" | "FOLDER") { ValueHint::AnyPath } else { ValueHint::Unknown };
    Arg::new(name).long(name).value_name(value_name).value_hint(hint).help(help)
}

pub(super) fn hosts_file() -> Arg {
    option("hosts-file", "FILE", "The hosts file, instead of RDP_HOSTS_FILE or the user's own.")
}

pub fn poll_flags(command: Command) -> Command {
    command.args([
        switch("follow", "Goes on until the command ends, printing its output as it comes."),
        option("follow-timeout", "MS", "Stops following after this long.").requires("follow"),
    ])
}

pub fn output_flag(command: Command) -> Command {
    command.arg(option("output", "FILE", "The file to write.").short('o'))
}

/// Where to log on, and with which password.
fn logon_flags(command: Command) -> Command {
    let password_sources = ["password", "password-stdin", "password-command"];
    let command = command.mut_arg("username", |flag| flag.short('u'));
    command.group(clap::ArgGroup::new("password-source").args(password_sources)).args([
        Arg::new("target")
            .value_name("HOST")
            .conflicts_with("host")
            .help("A host, a name from the hosts file, or an .rdp file. [env: RDP_HOST]"),
        option(
            "password",
            "TEXT",
            "The password, which other users can then see. Prefer RDP_PASSWORD, the prompt or the next two.",
        )
        .short('p')
        .allow_hyphen_values(true),
        switch("password-stdin", "Reads the password from the first line of standard input."),
        option("password-command", "COMMAND", "A shell command that prints the password."),
        hosts_file(),
    ])
}

fn doctor_flags(command: Command) -> Command {
    logon_flags(command).args([
        switch("logon", "Also logs on, tries each feature, and writes a report. It first says what it will do."),
        option("report", "FILE", "The report to write, instead of one in this folder."),
        switch("yes", "Does not wait for Enter before logging on.").short('y'),
    ])
}

fn connect_flags(command: Command) -> Command {
    logon_flags(command).mut_arg("reconnect", |flag| flag.visible_alias("auto-reconnect")).args([
        option("secret", "NAME=VARIABLE", "A secret for type-secret, from an environment variable.")
            .action(ArgAction::Append),
        option("drive", "PATH:NAME[:ro]", "A local folder to share.").action(ArgAction::Append),
        switch("agent", "Also starts the agent, for commands, files and controls.")
            .visible_alias("enable-win-automation"),
        switch("defer-agent", "Only adopts an agent that is running, and leaves launching to `agent restart`.")
            .requires("agent"),
        option("keep-alive-secs", "N", "The same as --keep-alive, in seconds.").conflicts_with("keep_alive"),
        switch("no-trace", "Keeps no trace. [env: RDP_DIAGNOSTICS=0]").conflicts_with_all([
            "trace",
            "trace_screens",
            "trace_values",
        ]),
        switch("replace", "Ends a session of this name first, by force if its daemon does not answer."),
    ])
}

pub(super) fn written() -> Vec<Form> {
    vec![
        Form {
            kind: Kind::Connect,
            about: "Connects, and leaves a background process holding the session. It returns once the desktop is painted.",
            positional: Some(&[]),
            without: &["password", "gateway_password", "gateway_token", "secrets", "drives"],
            flags: connect_flags,
            examples: &[
                r"connect 10.0.0.5 -u 'CORP\alice'",
                "connect office.rdp --password-command 'pass show office'",
                "connect 10.0.0.5 -u alice --monitors 1280x800+0+0,1024x800+1280+0",
                "--session erp connect erp --agent --reconnect",
            ],
            ..Form::of("connect", "connect")
        },
        Form {
            kind: Kind::Disconnect,
            about: "Ends the session and its background process, leaving the remote desktop logged on.",
            ..Form::of("disconnect", "close")
        },
        Form {
            is_compat: true,
            ..Form::own("session info", Kind::SessionInfo, "Tells about the session, also after it has dropped.")
        },
        Form::own("session list", Kind::SessionList, "Lists the sessions that are running."),
        Form {
            kind: Kind::View,
            about: "Serves a live page of the session, and opens it in a browser.",
            flags: |command| command.arg(switch("no-open", "Only prints its address.")),
            ..Form::of("view", "viewer.start")
        },
        Form {
            flags: |command| {
                command.arg(
                    Arg::new("duration")
                        .value_name("DURATION")
                        .required(true)
                        .help("Milliseconds, or a duration such as 2s."),
                )
            },
            examples: &["wait 500"],
            ..Form::own("wait", Kind::Wait, "Pauses. Waiting for text or for a stable screen is quicker and surer.")
        },
        Form {
            flags: |command| {
                command.args([
                    Arg::new("commands")
                        .value_name("COMMAND")
                        .action(ArgAction::Append)
                        .help("Each a command without `rdpctl`. By default, the lines of standard input."),
                    option("file", "FILE", "Reads them from a file, one a line.").conflicts_with("commands"),
                    switch("stop-on-error", "Stops at the first that fails.").visible_alias("bail"),
                ])
            },
            examples: &["batch --stop-on-error 'locate Post --click' 'keyboard press enter'", "batch --file steps.txt"],
            ..Form::own("batch", Kind::Batch, "Runs many commands in one call. If any is malformed, none runs.")
        },
        Form {
            kind: Kind::Doctor,
            about: "Explains why a host does not connect, or which features work on it. Without --logon it checks the name, the port, the security protocols and the certificate, and sends no credentials.",
            positional: Some(&[]),
            without: &[
                "password",
                "gateway_password",
                "gateway_token",
                "secrets",
                "drives",
                "accept_login_screen",
                "reconnect",
                "reconnect_delay",
                "pause_after",
            ],
            flags: doctor_flags,
            examples: &["doctor 10.0.0.5", "doctor office.rdp --logon --record office.bin"],
            ..Form::of("doctor", "connect")
        },
        Form {
            flags: |command| command.arg(option("output", "FILE", "The zip to write.").short('o')),
            ..Form::own("diagnose", Kind::Diagnose, "Writes a zip for a bug report, also when the session is dead.")
        },
        Form {
            about: "Writes the session's trace as one HTML page, to step through with the clicks and what was read drawn on the pictures.",
            positional: Some(&["directory?"]),
            flags: |command| command.mut_arg("path", |flag| flag.short('o').visible_alias("output")),
            examples: &["trace show -o trace.html"],
            ..Form::of("trace show", "trace.write_page")
        },
        Form {
            flags: |command| command.mut_arg("output", |flag| flag.short('o')),
            examples: &["record stop --language python --output script.py"],
            ..Form::of("record stop", "record.stop")
        },
        Form {
            about: "Saves the image as a PNG file, to clipboard.png by default.",
            flags: output_flag,
            ..Form::of("clipboard get-image", "clipboard.get_image")
        },
        Form {
            examples: &["run 'Get-Process erp' --timeout 30s", "run --args notepad.exe --args notes.txt --mode detach"],
            ..Form::of("run", "run")
        },
        Form { kind: Kind::Poll, flags: poll_flags, ..Form::of("processes poll", "processes.poll") },
        Form {
            examples: &["wait-for-any 'posted=text Booked' 'refused=text \"Period closed\"' --timeout 1m"],
            ..Form::of("wait-for-any", "wait_for_any")
        },
        Form {
            examples: &["on-popup 'text \"Tip of the Day\"' 'text Dismiss' --times 3"],
            ..Form::of("on-popup", "on_popup")
        },
        Form::own("skill", Kind::Skill, "Prints a guide for coding agents."),
        Form {
            flags: |command| {
                command.arg(
                    Arg::new("shell")
                        .value_name("SHELL")
                        .required(true)
                        .value_parser(clap::value_parser!(clap_complete::Shell)),
                )
            },
            examples: &["completions bash"],
            ..Form::own("completions", Kind::Completions, "Prints a shell's completion script.")
        },
        Form { is_hidden: true, ..Form::own("daemon", Kind::Daemon, "Holds a session. `connect` starts it.") },
    ]
}

pub(super) fn about_group(path: &str) -> &'static str {
    match path {
        "agent" => "The agent in the remote desktop",
        "automate" | "file" | "drive" => crate::compat::ABOUT_ITS_GROUPS,
        "automate window" | "window" => "One window (needs the agent)",
        "clipboard" => "The shared clipboard",
        "computer" => "A model's computer-use actions",
        "drives" => "The shared folders",
        "job" => "Work for a local model",
        "element" => "A control, by selector (needs the agent)",
        "files" => "Remote files (needs the agent)",
        "image" => "A picture on the screen",
        "keyboard" => "The keyboard",
        "hosts" => "Hosts, without logging on to them",
        "models" => "The OCR models",
        "mouse" => "The mouse",
        "notifications" => "Notifications on the screen (needs the agent)",
        "ocr" => "Text in an image file",
        "processes" => "Commands that run on (needs the agent)",
        "programs" => "Programs with windows (needs the agent)",
        "record" => "Turning what is done into a script",
        "session" => "The named sessions",
        "target" => "Something by its text: in the accessibility tree, or else by OCR",
        "text" => "Text on the screen, by OCR",
        "trace" => "The record of a session",
        "ui" => "The accessibility tree (needs the agent)",
        "viewer" => "The live page",
        "windows" => "Every window, and the displays (needs the agent)",
        _ => "",
    }
}
