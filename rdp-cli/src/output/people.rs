//! Results as text for people.

use serde_json::Value;

use super::escaped;
use crate::failure::Failure;

const MAX_CANDIDATES: usize = 20;

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn timestamp(unix: &Value) -> Value {
    let moment = unix.as_f64().and_then(|unix| jiff::Timestamp::from_second(unix as i64).ok());
    moment.map(|moment| moment.to_string()).into()
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// Any value on one line.
fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => escaped(text),
        Value::Number(number) if number.is_f64() => {
            let thousandths = (number.as_f64().unwrap_or_default() * 1000.0).round();
            (thousandths / 1000.0).to_string()
        }
        Value::Array(_) => items(value).map(inline).collect::<Vec<_>>().join(", "),
        Value::Object(_) if value.get("center_x").is_some() => text_with_position(value),
        Value::Object(fields) => {
            let shown = fields.iter().filter(|(_, value)| !is_blank(value) && **value != false);
            let field = |(name, value): (&String, &Value)| match value.as_str() {
                Some(text) => format!("{name}={text:?}"),
                None => format!("{name}={}", inline(value)),
            };
            shown.map(field).collect::<Vec<_>>().join(" ")
        }
        _ => value.to_string(),
    }
}

fn text_with_position(place: &Value) -> String {
    let [text, x, y, width, height, center_x, center_y] =
        ["text", "x", "y", "width", "height", "center_x", "center_y"].map(|name| &place[name]);
    let text = text.as_str().map(|text| format!("'{}' ", escaped(text))).unwrap_or_default();
    format!("{text}at ({x}, {y}) size {width}x{height} - center: ({center_x}, {center_y})")
}

/// A line for each field, and for each item of a list of things.
fn listing(data: &Value) -> String {
    let field = |(name, value): (&String, &Value)| {
        let label = name[..1].to_uppercase() + &name[1..].replace('_', " ");
        match value {
            Value::Array(things) if things[0].is_object() => {
                format!("{label}:\n{}", things.iter().map(|thing| format!("  {}\n", inline(thing))).collect::<String>())
            }
            _ if name.ends_with("_unix") => {
                format!("{}: {}\n", label.trim_end_matches(" unix"), inline(&timestamp(value)))
            }
            _ => format!("{label}: {}\n", inline(value)),
        }
    };
    data.as_object().into_iter().flatten().filter(|(_, value)| !is_blank(value)).map(field).collect()
}

fn with_newline(text: &Value) -> String {
    let text = text.as_str().unwrap_or_default();
    format!("{text}{}", if text.is_empty() || text.ends_with('\n') { "" } else { "\n" })
}

pub(super) fn ending(run: &Value) -> String {
    match (&run["exit_code"], &run["signal"]) {
        (Value::Number(code), _) => format!("the command ended with exit code {code}"),
        (_, Value::Number(signal)) => format!("the command ended by signal {signal}"),
        _ => format!("the command is {}", inline(&run["state"]).replace('_', " ")),
    }
}

fn run(is_poll: bool, run: &Value) -> (String, String) {
    let [output, errors] = ["stdout", "stderr"].map(|name| run[name].as_str().unwrap_or_default().to_owned());
    if !is_poll && run["state"] == "running" {
        return (
            format!("{}\n", run["pid"]),
            "(running: that is its process id, and its output is not shown here)\n".to_owned(),
        );
    }
    let mut notes = String::new();
    if run["replayed"] == true {
        notes += "(replayed: nothing was run now)\n";
    }
    if run["truncated"] == true {
        notes += "(the output was cut)\n";
    }
    if run["early_exit"] == true {
        notes += "(it ended straight after its start)\n";
    }
    if !is_poll && output.is_empty() && errors.is_empty() {
        notes += "(no output)\n";
    }
    if is_poll || run["exit_code"] != 0 {
        notes += &format!("({})\n", ending(run));
    }
    (output, errors + &notes)
}

pub fn examination(found: &Value) -> String {
    let mut text = String::new();
    for check in items(&found["checks"]) {
        let verdict = match check["passed"].as_bool() {
            Some(true) => "ok",
            Some(false) => "FAILED",
            None => "none",
        };
        text += &format!("{verdict:<6} {:<12} {}\n", inline(&check["name"]), inline(&check["finding"]));
    }
    for line in listing(&found["certificate"]).lines() {
        text += &format!("{:20}{line}\n", "");
    }
    if let Some(path) = found["report"].as_str() {
        text += &format!("The report is in {path}. Read it before you share it.\n");
    }
    text
}

/// The result of `connect`, and its warnings.
fn connection(info: &Value) -> (String, String) {
    let mut output = format!(
        "Connected to {} as {} ({}x{}), in the session {}\n",
        inline(&info["host"]),
        inline(&info["username"]),
        info["width"],
        info["height"],
        inline(&info["session"])
    );
    for (name, value) in [("Viewer", &info["viewer"]["url"]), ("Agent", &info["agent"]["state"])] {
        if !value.is_null() {
            output += &format!("{name}: {}\n", inline(value));
        }
    }
    let warnings = items(&info["warnings"]).map(|warning| format!("warning: {}\n", inline(warning))).collect();
    (output, warnings)
}

/// The result of `record stop`, and what else its script needs.
fn script(script: &Value) -> (String, String) {
    let mut notes = items(&script["secret_variables"])
        .map(|name| format!("(it needs a secret in {})\n", inline(name)))
        .collect::<String>();
    if !script["path"].is_null() {
        return (format!("Saved {}\n", inline(&script["path"])), notes);
    }
    if !is_blank(&script["icons"]) {
        notes += "(it clicks icons: run this again with --output to save those too)\n";
    }
    (with_newline(&script["text"]), notes)
}

/// One line, with tabs between the cells.
fn table_row(row: &Value, cell_text: impl Fn(&Value) -> String) -> String {
    items(row).map(cell_text).collect::<Vec<_>>().join("\t") + "\n"
}

fn table_with_headers(table: &Value) -> String {
    let mut text = String::new();
    if !is_blank(&table["headers"]) {
        text += &table_row(&table["headers"], inline);
    }
    for row in items(&table["rows"]) {
        text += &table_row(row, inline);
    }
    text
}

fn session_row(session: &Value) -> String {
    let cell = |name: &str| session[name].as_str().map(escaped).unwrap_or_default();
    ["name", "state", "host", "username"].map(cell).join("\t") + "\n"
}

/// The text for a result that has no format of its own.
fn any_result(data: &Value) -> String {
    let listed = listing(data);
    if !listed.is_empty() {
        listed
    } else if data.as_object().is_some_and(|fields| fields.is_empty()) {
        "Done\n".to_owned()
    } else {
        "None\n".to_owned()
    }
}

/// What goes to standard output, and the notes that go to standard error.
pub(super) fn describe(operation: &str, data: &Value) -> (String, String) {
    let text = |name: &str| inline(&data[name]);
    let output = match operation {
        "run" | "processes.poll" => return run(operation != "run", data),
        "connect" => return connection(data),
        "record.stop" => return script(data),
        "ui.snapshot" => {
            let gaps = items(&data["gaps"]).map(|gap| format!("(incomplete: {})\n", inline(gap))).collect();
            return (with_newline(&data["text"]), gaps);
        }
        "close" => format!("Disconnected the session {}\n", text("session")),
        "batch" | "job_run" | "wait" | "daemon" => String::new(),
        "text" | "clipboard.get" | "read_text" | "element.text" | "target.text" | "ui.diff" => {
            with_newline(&data["text"])
        }
        "clipboard.get_html" => with_newline(&data["html"]),
        "doctor" if data["report"].is_string() => examination(data),
        "doctor" | "hosts.examine" => examination(data) + "Nothing stands in the way of a logon.\n",
        "computer.act" => {
            with_newline(&data["status"]) + &items(&data["marks"]).map(|mark| inline(mark) + "\n").collect::<String>()
        }
        "viewer.start" => with_newline(&data["url"]),
        "screenshot" => format!(
            "Saved {} ({}x{}, from ({}, {}))\n",
            text("path"),
            data["width"],
            data["height"],
            data["region"]["x"],
            data["region"]["y"]
        ),
        "read_table" => items(&data["rows"]).map(|row| table_row(row, |cell| inline(&cell["text"]))).collect(),
        "element.table" | "target.table" => table_with_headers(data),
        "locate.click" | "locate_image.click" => format!("Clicked {}\n", text_with_position(&data["target"])),
        "wait_for_any" => format!("{}\n", text("name")),
        "locate.all" | "locate_image.all" | "read_lines" | "ocr.read" => {
            let all = data.get("matches").unwrap_or(&data["lines"]);
            let places = items(all).map(|place| format!("  {}\n", text_with_position(place))).collect::<String>();
            format!("Found {}:\n{places}", items(all).count())
        }
        "session_list" if is_blank(&data["sessions"]) => "No session is running.\n".to_owned(),
        "session_list" => items(&data["sessions"]).map(session_row).collect(),
        _ => any_result(data),
    };
    (output, String::new())
}

pub(super) fn failure(failure: &Failure) -> String {
    let detail = |name: &str| failure.details.get(name).unwrap_or(&Value::Null);
    let mut text = format!("error: {} [{}]\n", escaped(&failure.message), failure.code);
    for (index, candidate) in items(detail("candidates")).take(MAX_CANDIDATES).enumerate() {
        text += &format!("  {index}: {}\n", inline(candidate));
    }
    for line in items(detail("call_log")).chain(items(detail("log"))) {
        text += &format!("  {}\n", inline(line));
    }
    if let Some(hint) = &failure.hint {
        text += &format!("hint: {}\n", escaped(hint));
    }
    if !failure.safe_to_retry {
        text += &format!("delivery: {}. Look before you repeat it.\n", failure.delivery);
    }
    text += &with_newline(&detail("run")["stdout"]);
    text += &with_newline(&detail("run")["stderr"]);
    if let Some(usage) = detail("usage").as_str() {
        text += &format!("\n{usage}\n");
    }
    text
}
