//! Checks that the folders of `rdp-automation` import one way.
//!
//! `lib.rs` declares them from the lowest to the highest. A folder may name only those that come before it.

use std::path::{Path, PathBuf};

use crate::shell::{Result, root};

pub fn check() -> Result<()> {
    let source = root().join("rdp-automation/src");
    let layers = Layers::of(&read(&source.join("lib.rs"))?);
    for folder in &layers.order {
        for file in rust_files(&source.join(folder))? {
            if let Some(name) = layers.forbidden_import(folder, &read(&file)?) {
                return Err(format!("{} imports crate::{name}, which is not below {folder}", file.display()));
            }
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).map_err(|cause| format!("{}: {cause}", path.display()))
}

fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(|cause| format!("{}: {cause}", folder.display()))? {
        let path = entry.map_err(|cause| cause.to_string())?.path();
        if path.is_dir() {
            files.extend(rust_files(&path)?);
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            files.push(path);
        }
    }
    Ok(files)
}

struct Layers {
    order: Vec<String>,
    /// What the crate's root offers under a short name, each with the folder that has it.
    exports: Vec<(String, String)>,
}

impl Layers {
    fn of(root_file: &str) -> Self {
        let mut layers = Self { order: Vec::new(), exports: Vec::new() };
        for line in root_file.lines() {
            let declaration = line.trim_start_matches("pub ");
            if let Some(folder) = declaration.strip_prefix("mod ").and_then(|rest| rest.strip_suffix(';')) {
                layers.order.push(folder.to_owned());
            } else if let Some(module) = declaration.strip_prefix("mod ").and_then(|rest| rest.strip_suffix(" {")) {
                // Such a module only gathers names for users, from any folder.
                layers.exports.push((module.to_owned(), String::new()));
            } else if let Some((folder, names)) =
                declaration.strip_prefix("use ").and_then(|rest| rest.split_once("::"))
            {
                if !layers.order.iter().any(|known| known == folder) {
                    continue;
                }
                for name in first_names(names) {
                    layers.exports.push((name.to_owned(), folder.to_owned()));
                }
            }
        }
        layers
    }

    fn forbidden_import(&self, folder: &str, code: &str) -> Option<String> {
        let height = |folder: &str| self.order.iter().position(|known| known == folder).unwrap_or(usize::MAX);
        let is_higher = |name: &&str| match self.exports.iter().find(|(export, _)| export == name) {
            Some((_, home)) => height(home) > height(folder),
            None => self.order.iter().any(|known| known == name) && height(name) > height(folder),
        };
        let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
        let code = lines.collect::<Vec<_>>().join(" ");
        code.split("crate::").skip(1).flat_map(first_names).find(is_higher).map(str::to_owned)
    }
}

/// The first name of a path, or of each path in a list in braces.
fn first_names(path: &str) -> Vec<&str> {
    let paths = match path.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap_or_default().split(',').collect(),
        None => vec![path],
    };
    let is_outside_a_name = |character: char| !character.is_alphanumeric() && character != '_';
    paths.into_iter().filter_map(|path| path.trim_start().split(is_outside_a_name).next()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_from_above_is_found_however_it_is_written() {
        let layers =
            Layers::of("mod low;\npub mod high;\npub use high::{Call, Tool};\npub use rdp_core::Error;\npub mod ui {");
        for (code, name) in [
            ("use crate::high::Call;", Some("high")),
            ("use crate::{\n    Error, Tool,\n};", Some("Tool")),
            ("crate::ui::run()", Some("ui")),
            ("use crate::{Error, low::Part};\n/// See crate::high.", None),
        ] {
            assert_eq!(layers.forbidden_import("low", code).as_deref(), name, "{code}");
        }
        assert_eq!(layers.forbidden_import("high", "use crate::{Call, low};"), None);
    }
}
