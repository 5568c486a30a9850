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
            ((number.as_f64().unwrap_or_default() * 1000.0).round() / 1000.0).to_string()
        }
        Value::Array(_) => items(value).map(inline).collect::<Vec<_>>().join(", "),
        Value::Object(_) if value.get("center_x").is_some() => found(value),
        Value::Object(fields) => {
            let shown = fields.iter().filter(|(_, value)| !is_blank(value) && **value != false);
            shown
                .map(|(name, value)| {
                    if value.is_string() {
                        format!("{name}={:?}", value.as_str().unwrap_or_default())
                    } else {
                        format!("{name}={}", inline(value))
                    }
                })
                .collect::<Vec<_>>()
                .join(" ")
        }
        _ => value.to_string(),
    }
}

fn found(place: &Value) -> String {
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

fn lines(text: &Value) -> String {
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
    let notes = [
        (run["replayed"] == true).then(|| "replayed: nothing was run now".to_owned()),
        (run["truncated"] == true).then(|| "the output was cut".to_owned()),
        (run["early_exit"] == true).then(|| "it ended straight after its start".to_owned()),
        (!is_poll && output.is_empty() && errors.is_empty()).then(|| "no output".to_owned()),
        (is_poll || run["exit_code"] != 0).then(|| ending(run)),
    ];
    (output, errors + &notes.into_iter().flatten().map(|note| format!("({note})\n")).collect::<String>())
}

pub fn examination(found: &Value) -> String {
    let check = |check: &Value| {
        format!(
            "{:<6} {:<12} {}\n",
            check["passed"].as_bool().map_or("none", |has_passed| if has_passed { "ok" } else { "FAILED" }),
            inline(&check["name"]),
            inline(&check["finding"])
        )
    };
    let certificate =
        listing(&found["certificate"]).lines().map(|line| format!("{:20}{line}\n", "")).collect::<String>();
    let report =
        found["report"].as_str().map(|path| format!("The report is in {path}. Read it before you share it.\n"));
    items(&found["checks"]).map(check).collect::<String>() + &certificate + &report.unwrap_or_default()
}

/// What goes to standard output, and the notes that go to standard error.
pub(super) fn describe(operation: &str, data: &Value) -> (String, String) {
    let text = |name: &str| inline(&data[name]);
    let table = |rows: &Value, cell: &dyn Fn(&Value) -> String| {
        items(rows).map(|row| items(row).map(cell).collect::<Vec<_>>().join("\t") + "\n").collect::<String>()
    };
    let output = match operation {
        "run" | "processes.poll" => return run(operation != "run", data),
        "connect" => {
            let extras = [("Viewer", &data["viewer"]["url"]), ("Agent", &data["agent"]["state"])]
                .into_iter()
                .filter(|(_, value)| !value.is_null());
            let said = format!(
                "Connected to {} as {} ({}x{}), in the session {}\n",
                text("host"),
                text("username"),
                data["width"],
                data["height"],
                text("session")
            );
            let warnings = items(&data["warnings"]).map(|warning| format!("warning: {}\n", inline(warning))).collect();
            return (
                said + &extras.map(|(name, value)| format!("{name}: {}\n", inline(value))).collect::<String>(),
                warnings,
            );
        }
        "ui.snapshot" => {
            return (
                lines(&data["text"]),
                items(&data["gaps"]).map(|gap| format!("(incomplete: {})\n", inline(gap))).collect(),
            );
        }
        "close" => format!("Disconnected the session {}\n", text("session")),
        "batch" | "job_run" | "wait" | "daemon" => String::new(),
        "text" | "clipboard.get" | "read_text" | "element.text" | "target.text" | "ui.diff" => lines(&data["text"]),
        "clipboard.get_html" => lines(&data["html"]),
        "doctor" if data["report"].is_string() => examination(data),
        "doctor" | "hosts.examine" => examination(data) + "Nothing stands in the way of a logon.\n",
        "computer.act" => {
            lines(&data["status"]) + &items(&data["marks"]).map(|mark| inline(mark) + "\n").collect::<String>()
        }
        "viewer.start" => lines(&data["url"]),
        "screenshot" => format!(
            "Saved {} ({}x{}, from ({}, {}))\n",
            text("path"),
            data["width"],
            data["height"],
            data["region"]["x"],
            data["region"]["y"]
        ),
        "read_table" => table(&data["rows"], &|cell| inline(&cell["text"])),
        "element.table" | "target.table" => table(
            &Value::Array(
                [&data["headers"]]
                    .into_iter()
                    .filter(|row| !is_blank(row))
                    .chain(items(&data["rows"]))
                    .cloned()
                    .collect(),
            ),
            &inline,
        ),
        "locate.click" | "locate_image.click" => format!("Clicked {}\n", found(&data["target"])),
        "wait_for_any" => format!("{}\n", text("name")),
        "locate.all" | "locate_image.all" | "read_lines" | "ocr.read" => {
            let all = data.get("matches").unwrap_or(&data["lines"]);
            format!(
                "Found {}:\n{}",
                items(all).count(),
                items(all).map(|place| format!("  {}\n", found(place))).collect::<String>()
            )
        }
        "session_list" if is_blank(&data["sessions"]) => "No session is running.\n".to_owned(),
        "session_list" => items(&data["sessions"])
            .map(|session| {
                ["name", "state", "host", "username"]
                    .map(|name| session[name].as_str().map(escaped).unwrap_or_default())
                    .join("\t")
                    + "\n"
            })
            .collect(),
        _ => Some(listing(data)).filter(|listed| !listed.is_empty()).unwrap_or_else(|| {
            if data.as_object().is_some_and(|fields| fields.is_empty()) { "Done\n" } else { "None\n" }.to_owned()
        }),
    };
    (output, String::new())
}

pub(super) fn failure(failure: &Failure) -> String {
    let detail = |name: &str| failure.details.get(name).unwrap_or(&Value::Null);
    let mut text = format!("error: {} [{}]\n", escaped(&failure.message), failure.code);
    text.extend(
        items(detail("candidates"))
            .take(MAX_CANDIDATES)
            .enumerate()
            .map(|(index, candidate)| format!("  {index}: {}\n", inline(candidate))),
    );
    text.extend(items(detail("call_log")).map(|line| format!("  {}\n", inline(line))));
    text.extend(items(detail("log")).map(|line| format!("  {}\n", inline(line))));
    text.extend(failure.hint.iter().map(|hint| format!("hint: {}\n", escaped(hint))));
    if !failure.safe_to_retry {
        text += &format!("delivery: {}. Look before you repeat it.\n", failure.delivery);
    }
    text + &lines(&detail("run")["stdout"])
        + &lines(&detail("run")["stderr"])
        + &detail("usage").as_str().map(|usage| format!("\n{usage}\n")).unwrap_or_default()
}
