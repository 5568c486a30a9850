//! The JSON fields of agent-rdp's manual, added beside the library's own.

use serde_json::{Value, json};

use crate::output::timestamp;

fn scaled(seconds: &Value, factor: f64) -> Value {
    seconds.as_f64().map(|seconds| (seconds * factor).round() as i64).into()
}

pub fn add_fields(path: &str, operation: &str, data: &mut Value) {
    if path == "locate"
        && let Some(fields) = data.as_object_mut()
        && let Some(lines) = fields.remove("lines")
    {
        data["matches"] = lines;
    }
    let milliseconds = |name| scaled(&data[name], 1000.0);
    let seconds = |name| scaled(&data[name], 1.0);
    let added = match operation {
        "screenshot" => json!({
            "frame_age_ms": milliseconds("frame_age"),
            "offset_x": data["region"]["x"],
            "offset_y": data["region"]["y"],
        }),
        "locate.click" if path == "locate" => json!({ "matches": [data["target"]], "clicked": true }),
        "click_at" => json!({ "clicked": true }),
        "files.pull" | "files.stat" => {
            json!({ "modified": timestamp(&data["modified_unix"]), "age_secs": seconds("age_seconds") })
        }
        "run" => json!({ "spawn_ms": milliseconds("spawn_seconds"), "duration_ms": milliseconds("duration_seconds") }),
        "processes.poll" => json!({
            "exited": data["state"] != "running",
            "pending": data["state"] == "running" && data["stdout"] == "" && data["stderr"] == "",
            "stdout_chunk": data["stdout"],
            "stderr_chunk": data["stderr"],
        }),
        "agent.status" | "agent.start" | "agent.restart" => json!({
            "rtt_ms": milliseconds("round_trip_seconds"),
            "spawn_ms": milliseconds("last_spawn_seconds"),
            "next_retry_secs": seconds("next_retry_seconds"),
            "previous_agent_pid": data["previous_pids"][0],
            "agent_pid_history": data["previous_pids"],
        }),
        "window.focus" => json!({
            "focused": data["window"]["focused"],
            "verified": data["delivery"] == "verified" && data["method"] != "none",
            "already_foreground": data["method"] == "none",
        }),
        "session_info" => json!({ "auto_reconnect": data["reconnect"] }),
        _ => return,
    };
    if let (Value::Object(fields), Value::Object(added)) = (data, added) {
        fields.extend(added);
    }
}
