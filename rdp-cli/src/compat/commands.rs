//! agent-rdp's commands and flags, as ways to write this library's operations.

use clap::{ArgGroup, ArgMatches, Command};
use serde_json::Value;

use crate::environment::read_text;
use crate::failure::Result;
use crate::grammar::{
    Form, Kind, Request, Shape, duration, integers, many, one, option, output_flag, poll_flags, switch,
};

const MAX_CLIPBOARD_FILE_BYTES: usize = 64 << 20;
const MILLISECOND: Option<f64> = Some(0.001);
const CLICKS: [&str; 3] = ["click", "double-click", "right-click"];

fn set(request: &mut Request, name: &str, value: impl Into<Value>) -> Result<()> {
    request.set(name, value);
    Ok(())
}

/// agent-rdp falls back to the real mouse and keyboard without being asked.
fn allow_real_input(_: &ArgMatches, request: &mut Request) -> Result<()> {
    request.set_default("input", "allowed");
    Ok(())
}

fn acting(path: &str, operation: &'static str) -> Form {
    Form { adapt: allow_real_input, ..Form::of(path, operation) }
}

fn click_kind_flags(command: Command) -> Command {
    command.args([switch("double-click", "Clicks twice."), switch("right-click", "Clicks with the right button.")])
}

fn set_click_kind(matches: &ArgMatches, request: &mut Request) {
    if matches.get_flag("double-click") {
        request.set("count", 2);
    }
    if matches.get_flag("right-click") {
        request.set("button", "right");
    }
}

fn locate_flags(command: Command) -> Command {
    click_kind_flags(command.mut_arg("glob", |flag| flag.visible_alias("pattern")))
        .args([
            switch("all", "Gives every line on the screen, or every match.").conflicts_with_all(CLICKS),
            switch("click", "Clicks the one match. None, or several without --index, is an error."),
            option("wait", "MS", "How long to wait for a match. By default, only a click waits, for 5s.")
                .conflicts_with("timeout"),
        ])
        .group(ArgGroup::new("kind").args(CLICKS))
}

fn locate(matches: &ArgMatches, request: &mut Request) -> Result<()> {
    if let Some(wait) = one(matches, "wait") {
        request.set("timeout", duration(wait, MILLISECOND)?);
    }
    set_click_kind(matches, request);
    if !CLICKS.iter().any(|flag| matches.get_flag(flag)) {
        let reads_all = matches.get_flag("all") && !request.parameters.contains_key("text");
        request.set_operation(if reads_all { "read_lines" } else { "locate.all" });
    }
    Ok(())
}

fn click_at(matches: &ArgMatches, request: &mut Request) -> Result<()> {
    set_click_kind(matches, request);
    if let Some(size) = one(matches, "window") {
        let sides = integers(&size.replace(['x', 'X', '×'], ","), Some(2), "a size such as 400x160")?;
        request.set("window_width", sides[0]);
        request.set("window_height", sides[1]);
    }
    Ok(())
}

fn scroll(matches: &ArgMatches, request: &mut Request) -> Result<()> {
    let words = many(matches, "at");
    if !words.is_empty() {
        let point = integers(&words.join(","), Some(2), "X Y")?;
        request.set("x", point[0]);
        request.set("y", point[1]);
    }
    Ok(())
}

fn run_flags(command: Command) -> Command {
    command.mut_arg("timeout", |flag| flag.visible_alias("process-timeout")).args([
        option("shell", "SHELL", "powershell, pwsh, cmd or sh, with or without .exe."),
        switch("wait", "Waits for the command to end, and gives its output."),
        switch("stream", "Returns at once, and keeps the output for run-poll."),
    ])
}

fn run(matches: &ArgMatches, request: &mut Request) -> Result<()> {
    if let Some(shell) = one(matches, "shell").and_then(|path| path.rsplit(['/', '\\']).next()) {
        request.set("shell", shell.to_lowercase().trim_end_matches(".exe"));
    }
    let mode = if matches.get_flag("wait") {
        "wait"
    } else if matches.get_flag("stream") {
        "stream"
    } else {
        "detach"
    };
    set(request, "mode", mode)
}

fn click_element(matches: &ArgMatches, request: &mut Request) -> Result<()> {
    if matches.get_flag("double-click") {
        request.set("count", 2);
    }
    allow_real_input(matches, request)
}

fn toggle(matches: &ArgMatches, request: &mut Request) -> Result<()> {
    if let Some(state) = one(matches, "state") {
        request.set_operation(if state == "on" { "element.check" } else { "element.uncheck" });
    }
    allow_real_input(matches, request)
}

fn wait_for(matches: &ArgMatches, request: &mut Request) -> Result<()> {
    request.set_default("timeout", 30);
    let state = one(matches, "state").unwrap_or("visible");
    set(request, "state", state.replace("gone", "hidden").replace('-', "_"))
}

fn screenshot(matches: &ArgMatches, request: &mut Request) -> Result<()> {
    if let Some(path) = one(matches, "output") {
        request.set("path", Shape::Path.read(&[path], None)?);
    }
    Ok(())
}

fn set_clipboard(matches: &ArgMatches, request: &mut Request) -> Result<()> {
    if let Some(path) = one(matches, "file") {
        request.set("text", read_text(path, MAX_CLIPBOARD_FILE_BYTES)?);
    }
    Ok(())
}

fn snapshot_flags(command: Command) -> Command {
    command
        .mut_arg("interactive", |flag| flag.short('i'))
        .mut_arg("compact", |flag| flag.short('c'))
        .mut_arg("depth", |flag| flag.short('d'))
        .mut_arg("selector", |flag| flag.short('s'))
}

fn scroll_element(matches: &ArgMatches, request: &mut Request) -> Result<()> {
    allow_real_input(matches, request)?;
    request.set_default("direction", "down");
    Ok(())
}

pub fn forms() -> Vec<Form> {
    let mut forms = vec![
        Form {
            flags: |command| output_flag(command).mut_arg("output", |flag| flag.conflicts_with("path")),
            adapt: screenshot,
            about: "Saves the newest frame as PNG or JPEG, to screenshot.png by default.",
            examples: &["screenshot -o desktop.png", "screenshot --region 100,380,600,30 -o row.png"],
            ..Form::of("screenshot", "screenshot")
        },
        Form {
            about: "Clicks with the right button.",
            without: &["button"],
            adapt: |_, request| set(request, "button", "right"),
            ..Form::of("mouse right-click", "mouse.click")
        },
        Form {
            about: "Clicks twice.",
            without: &["count"],
            adapt: |_, request| set(request, "count", 2),
            ..Form::of("mouse double-click", "mouse.click")
        },
        Form {
            flags: |command| command.mut_arg("delay", |flag| flag.alias("delay-ms")),
            ..Form::of("keyboard type", "keyboard.type")
        },
        Form {
            flags: |command| command.mut_arg("interval", |flag| flag.alias("interval-ms")),
            ..Form::of("keyboard send", "keyboard.send")
        },
        Form {
            flags: |command| {
                command.arg(
                    option("at", "X", "The point to scroll at.").value_names(["X", "Y"]).conflicts_with_all(["x", "y"]),
                )
            },
            adapt: scroll,
            examples: &["scroll down 5 --at 600 400"],
            ..Form::of("scroll", "mouse.scroll")
        },
        Form {
            flags: |command| {
                command.arg(
                    option("file", "FILE", "Takes the text from a file, or from standard input for -.")
                        .conflicts_with("text"),
                )
            },
            adapt: set_clipboard,
            ..Form::of("clipboard set", "clipboard.set")
        },
        Form {
            about: "Finds text on the screen by OCR, and lists the matches or clicks the only one.",
            positional: Some(&["text?"]),
            flags: locate_flags,
            adapt: locate,
            examples: &[
                "locate Cancel",
                "locate Post --exact --click",
                "locate Details --near 'Order 17' --click",
                "locate --all --region 100,380,600,30",
            ],
            ..Form::of("locate", "locate.click")
        },
        Form {
            flags: |command| {
                let window = option("window", "WxH", "The size of the window in which text is detected.");
                click_kind_flags(command).arg(window)
            },
            adapt: click_at,
            ..Form::of("click-at", "click_at")
        },
        Form { kind: Kind::Poll, flags: poll_flags, ..Form::of("automate run-poll", "processes.poll") },
        Form {
            about: "Starts a command, and returns at once unless --wait is given.",
            positional: Some(&["command", "args?"]),
            without: &["shell", "mode"],
            flags: run_flags,
            adapt: run,
            examples: &["automate run Get-Process --wait --process-timeout 5000"],
            ..Form::of("automate run", "run")
        },
        Form { positional: Some(&[]), flags: snapshot_flags, ..Form::of("automate snapshot", "ui.snapshot") },
        Form {
            flags: |command| command.arg(switch("double-click", "Clicks twice.").short('d')),
            adapt: click_element,
            ..Form::of("automate click", "element.click")
        },
        Form { positional: Some(&["selector"]), ..acting("automate select", "element.select") },
        Form {
            flags: |command| {
                command.arg(option("state", "STATE", "The state to leave it in.").value_parser(["on", "off"]))
            },
            adapt: toggle,
            ..Form::of("automate toggle", "element.toggle")
        },
        Form {
            positional: Some(&["selector"]),
            adapt: scroll_element,
            ..Form::of("automate scroll", "element.scroll")
        },
        Form {
            positional: Some(&["selector"]),
            without: &["state"],
            flags: |command| command.arg(option("state", "STATE", "visible, enabled, gone, or any other state.")),
            adapt: wait_for,
            ..Form::of("automate wait-for", "element.wait_for")
        },
    ];
    forms.extend(
        [
            ("automate expand", "element.expand"),
            ("automate collapse", "element.collapse"),
            ("automate context-menu", "element.context_menu"),
            ("automate focus", "element.focus"),
            ("automate clear", "element.clear"),
            ("automate fill", "element.fill"),
        ]
        .map(|(path, operation)| acting(path, operation)),
    );
    forms.extend(
        [
            ("drive list", "drives.list"),
            ("file push", "files.push"),
            ("file pull", "files.pull"),
            ("file stat", "files.stat"),
            ("status", "agent.status"),
            ("automate status", "agent.status"),
            ("automate restart", "agent.restart"),
            ("automate query-result", "agent.query_result"),
            ("automate focused", "ui.focused"),
            ("automate get", "element.find"),
            ("automate window list", "windows.list"),
            ("automate window focus", "window.focus"),
            ("automate window maximize", "window.maximize"),
            ("automate window minimize", "window.minimize"),
            ("automate window restore", "window.restore"),
            ("automate window close", "window.close"),
        ]
        .map(|(path, operation)| Form::of(path, operation)),
    );
    forms.into_iter().map(|form| Form { is_compat: true, ..form }).collect()
}
