//! Which of the catalogue's operations a model gets, and with which parameters.

use std::path::{Component, Path, PathBuf};

use rdp_automation::catalogue::{self, Changes, Permission, Row};
use serde_json::{Map, Value};

use crate::failure::{Failure, Result};

pub struct Policy {
    pub has_all_tools: bool,
    pub allows_commands: bool,
    /// The one local folder that a model may name files in.
    pub files: Option<PathBuf>,
    pub allows_session_keys: bool,
    pub secrets: Vec<String>,
}

fn format_of(schema: &Value) -> &Value {
    let parts = [schema, &schema["items"], &schema["additionalProperties"]];
    parts.into_iter().find_map(|part| part.get("format")).unwrap_or(&Value::Null)
}

impl Policy {
    pub fn offers(&self, row: &Row) -> bool {
        match row.metadata().permission {
            Permission::AllTools => self.has_all_tools,
            Permission::Commands => self.allows_commands,
            Permission::CommandsAndAllTools => self.allows_commands && self.has_all_tools,
            Permission::Files => self.files.is_some(),
            Permission::FilesAndAllTools => self.files.is_some() && self.has_all_tools,
            Permission::SessionKeysAndAllTools => self.allows_session_keys && self.has_all_tools,
            Permission::Never => false,
        }
    }

    /// Whether a tool can change nothing at all. Without a shared folder, no tool is given a path to write to.
    pub fn is_read_only(&self, row: &Row) -> bool {
        match row.metadata().changes {
            Changes::Nothing => true,
            Changes::FileAtPath => self.files.is_none(),
            Changes::LocalFiles | Changes::RemoteFiles | Changes::Desktop | Changes::Session => false,
        }
    }

    /// The row's schema without what a model may not or cannot give.
    pub fn schema(&self, row: &Row) -> Value {
        let mut schema = row.schema();
        if let Some(fields) = schema["properties"].as_object_mut() {
            fields.retain(|_, field| {
                format_of(field) != "attachment" && (format_of(field) != "path" || self.files.is_some())
            });
            for field in fields.values_mut() {
                explain_locators(field);
            }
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
            let items = match value {
                Value::Array(items) => items.iter_mut().collect(),
                Value::Object(items) if field["additionalProperties"].is_object() => items.values_mut().collect(),
                single => vec![single],
            };
            for item in items {
                match (format_of(field).as_str(), &self.files) {
                    (Some("path"), Some(folder)) => confine_path(folder, item)?,
                    (Some("locator" | "anchor"), _) => {
                        read_locator_in_text(item);
                        self.confine_locator(item)?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// A locator inside another call can name a local picture too.
    fn confine_locator(&self, locator: &mut Value) -> Result<()> {
        for (kind, query) in locator.as_object_mut().into_iter().flatten() {
            let row = catalogue::find(&format!("{kind}.find"))
                .map_err(|_| Failure::invalid(format!("{kind} is no kind of locator")))?;
            let fields = query.as_object_mut().ok_or_else(|| Failure::invalid("a locator's fields are an object"))?;
            self.confine(row, fields)?;
        }
        Ok(())
    }
}

/// A schema names only the format of a locator, which tells a model nothing.
fn explain_locators(field: &mut Value) {
    const EXAMPLE: &str =
        r#"A locator is like {"locate": {"text": "OK"}}, with the parameters of that kind's find tool."#;
    if matches!(format_of(field).as_str(), Some("locator" | "anchor")) {
        field["description"] = format!("{} {EXAMPLE}", field["description"].as_str().unwrap_or_default()).into();
    }
}

/// An anchor is offered as a text alone, since not every client allows two types. So a locator may come as its JSON.
fn read_locator_in_text(value: &mut Value) {
    if let Some(Ok(locator @ Value::Object(_))) = value.as_str().map(serde_json::from_str) {
        *value = locator;
    }
}

/// Makes a relative path absolute under `folder`, and refuses one that would leave it.
fn confine_path(folder: &Path, path: &mut Value) -> Result<()> {
    let Some(relative) = path.as_str().map(Path::new) else { return Ok(()) };
    let whole = folder.join(relative);
    let is_plain = relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    // A link on the way could lead out, so what exists of the path is resolved.
    let existing = whole.ancestors().find(|part| part.symlink_metadata().is_ok());
    let existing = existing.and_then(|part| part.canonicalize().ok());
    if !is_plain || !existing.is_some_and(|existing| existing.starts_with(folder)) {
        return Err(Failure::new("not_allowed", "a local path is relative to the shared folder, and stays inside it"));
    }
    *path = whole.to_string_lossy().into();
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn policy(files: Option<&Path>) -> Policy {
        let files = files.map(|folder| folder.canonicalize().unwrap());
        Policy { has_all_tools: true, allows_commands: false, files, allows_session_keys: false, secrets: Vec::new() }
    }

    #[test]
    fn a_tool_that_can_write_a_file_is_not_read_only() {
        let folder = std::env::temp_dir();
        for name in ["screenshot", "locate.screenshot", "element.screenshot"] {
            let row = catalogue::find(name).unwrap();
            assert!(policy(None).is_read_only(row) && !policy(Some(&folder)).is_read_only(row), "{name}");
        }
        assert!(!policy(Some(&folder)).is_read_only(catalogue::find("clipboard.get_files").unwrap()));
    }

    #[test]
    fn a_picture_inside_a_locator_stays_in_the_shared_folder() {
        let folder = std::env::temp_dir();
        let confined = |files, name, mut arguments: Value| {
            policy(files)
                .confine(catalogue::find(name).unwrap(), arguments.as_object_mut().unwrap())
                .map(|()| arguments)
        };
        let picture = |path| json!({ "locate_image": { "image": path } });
        for files in [None, Some(&*folder)] {
            let nested = json!({ "locate": { "text": "a", "near": picture("../outside.png") } });
            assert!(confined(files, "locate.find", json!({ "within": nested })).is_err());
            assert!(confined(files, "locate.find", json!({ "near": nested.to_string() })).is_err());
            assert!(
                confined(files, "wait_for_any", json!({ "locators": { "a": picture("../outside.png") } })).is_err()
            );
            assert!(
                confined(files, "locate.find", json!({ "within": { "locate_image": ["../outside.png"] } })).is_err()
            );
        }
        let allowed = confined(Some(&folder), "on_popup", json!({ "when": picture("tip.png") })).unwrap();
        assert!(Path::new(allowed["when"]["locate_image"]["image"].as_str().unwrap()).is_absolute());
    }
}
