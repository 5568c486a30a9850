//! Which of the catalogue's operations a model gets, and with which parameters.

use std::path::{Component, Path, PathBuf};

use rdp_automation::catalogue::Row;
use serde_json::{Map, Value};

use crate::failure::{Failure, Result};

/// They would let a model end, expose or hold up the session, or have no place in a reply.
const NEVER: [&str; 5] = ["close", "frame", "viewer.", "computer.", "wait_for_event"];
/// Starting the agent takes the path of a program to run.
const COMMANDS: [&str; 9] = [
    "run",
    "processes.",
    "programs.launch",
    "programs.close",
    "agent.start",
    "agent.restart",
    "agent.stop",
    "agent.uninstall",
    "agent.query_result",
];
const FILES: [&str; 2] = ["files.", "clipboard.get_files"];

pub struct Policy {
    pub has_all_tools: bool,
    pub allows_commands: bool,
    /// The one local folder that a model may name files in.
    pub files: Option<PathBuf>,
    pub allows_session_keys: bool,
    pub secrets: Vec<String>,
}

fn is_among(row: &Row, names: &[&str]) -> bool {
    names.iter().any(|name| row.name() == *name || (name.ends_with('.') && row.name().starts_with(name)))
}

fn format_of(schema: &Value) -> &Value {
    schema.get("format").unwrap_or(&schema["items"]["format"])
}

impl Policy {
    pub fn offers(&self, row: &Row) -> bool {
        match row.name() {
            _ if !row.needs_session() || is_among(row, &NEVER) => false,
            name if is_among(row, &COMMANDS) => self.allows_commands && (self.has_all_tools || name == "run"),
            name if is_among(row, &FILES) => {
                self.files.is_some() && (self.has_all_tools || matches!(name, "files.push" | "files.pull"))
            }
            "unlock" => self.has_all_tools && self.allows_session_keys,
            _ => self.has_all_tools,
        }
    }

    /// The row's schema without what a model may not or cannot give.
    pub fn schema(&self, row: &Row) -> Value {
        let mut schema = row.schema();
        if let Some(fields) = schema["properties"].as_object_mut() {
            fields.retain(|_, field| {
                format_of(field) != "attachment" && (format_of(field) != "path" || self.files.is_some())
            });
        }
        schema
    }

    /// Refuses parameters that were not offered, and puts local paths into the allowed folder.
    pub fn confine(&self, row: &Row, arguments: &mut Map<String, Value>) -> Result<()> {
        let schema = self.schema(row);
        for (name, value) in arguments {
            let field = schema["properties"]
                .get(name)
                .ok_or_else(|| Failure::new("not_allowed", format!("this tool has no parameter {name}")))?;
            if let Some(folder) = self.files.as_ref().filter(|_| format_of(field) == "path") {
                let paths = if let Value::Array(paths) = value { &mut paths[..] } else { std::slice::from_mut(value) };
                paths.iter_mut().try_for_each(|path| inside(folder, path))?;
            }
        }
        Ok(())
    }
}

fn inside(folder: &Path, path: &mut Value) -> Result<()> {
    let Some(relative) = path.as_str().map(Path::new) else { return Ok(()) };
    let (whole, is_plain) = (
        folder.join(relative),
        relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)),
    );
    // A link on the way could lead out, so what exists of the path is resolved.
    let existing =
        whole.ancestors().find(|part| part.symlink_metadata().is_ok()).and_then(|part| part.canonicalize().ok());
    if !is_plain || !existing.is_some_and(|existing| existing.starts_with(folder)) {
        return Err(Failure::new("not_allowed", "a local path is relative to the shared folder, and stays inside it"));
    }
    *path = whole.to_string_lossy().into();
    Ok(())
}
