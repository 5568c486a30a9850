//! A trace as one HTML page.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rdp_core::{read_text_file, run_blocking};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{LINES_FILE, OLDER_LINES_FILE, VERSION, bounded_folder};
use crate::operation::prelude::*;
use crate::{Error, ErrorCode, Readers, write_whole};

const MAX_STEPS: usize = 10_000;
const MAX_PICTURE_BYTES: u64 = 128 << 20;
const MAX_FILE_BYTES: usize = 64 << 20;

/// Writes a trace as one HTML page, to step through with the click points marked. It needs no server.
#[parameters]
pub struct WritePage {
    /// The trace's folder.
    pub directory: PathBuf,
    /// The page to write.
    #[default("trace.html".into())]
    pub path: PathBuf,
}

impl LibraryOperation for WritePage {
    const METADATA: Metadata =
        Metadata::new("trace.write_page", Changes::LocalFiles, Screen::NotNeeded, Permission::Never)
            .positional(&["directory", "path?"]);
    type Output = TracePage;

    async fn run(self) -> Result<Self::Output> {
        write_page(self).await
    }
}

/// A page that was written.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TracePage {
    /// Where it is.
    pub path: PathBuf,
    /// How many steps it shows: the newest 10,000 at most.
    pub steps: usize,
    /// How many pictures it holds: the newest 128 MiB at most.
    pub pictures: usize,
    /// How many lines of the trace were not whole, and are left out.
    pub damaged_lines: usize,
}

/// Writes a trace as one HTML page.
pub async fn write_page(options: WritePage) -> Result<TracePage> {
    run_blocking(move || {
        let WritePage { directory, path } = options;
        let (mut steps, damaged_lines) = read_steps(&directory)?;
        for step in &mut steps {
            step["facts"] = read_facts(&directory, step).unwrap_or_default();
        }
        let pictures = read_pictures(&directory, &steps);
        let page = TracePage { path, steps: steps.len(), pictures: pictures.len(), damaged_lines };
        let html = render(&json!({ "steps": steps, "pictures": pictures }));
        write_whole(&page.path, html.as_bytes(), Readers::Owner)
            .map_err(|cause| Error::file("write", &page.path, cause))?;
        Ok(page)
    })
    .await
}

fn render(data: &Value) -> String {
    // With no `<` in it, no text can end the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    let style = concat!(include_str!("../pages/shared.css"), include_str!("../pages/trace.css"));
    let script = concat!(include_str!("../pages/steps.js"), include_str!("../pages/trace.js"));
    let template = include_str!("../pages/trace.html");
    template.replace("/*STYLE*/", style).replace("/*SCRIPT*/", script).replacen("/*DATA*/", &data, 1)
}

/// The facts that were captured for a step, if there are any.
fn read_facts(folder: &Path, step: &Value) -> Option<Value> {
    let stem = step["capture"].as_str()?;
    let file = path_in_trace(folder, &format!("{stem}.json"))?;
    let facts = std::fs::read(file).ok()?;
    serde_json::from_slice(&facts).ok()
}

/// The pictures of the steps in Base64, by name. The newest steps get room first.
fn read_pictures(folder: &Path, steps: &[Value]) -> Map<String, Value> {
    let mut pictures = Map::new();
    let mut room = MAX_PICTURE_BYTES;
    for step in steps.iter().rev() {
        let before = step["before"].as_str().map(str::to_owned);
        let after = step["after"].as_str().map(str::to_owned);
        let capture = step["capture"].as_str().map(|stem| format!("{stem}.png"));
        for name in [before, after, capture].into_iter().flatten() {
            if !pictures.contains_key(&name)
                && let Some(file) = path_in_trace(folder, &name)
                && file.metadata().is_ok_and(|metadata| metadata.len() <= room)
                && let Ok(picture) = std::fs::read(&file)
            {
                room = room.saturating_sub(picture.len() as u64);
                pictures.insert(name, BASE64_STANDARD.encode(picture).into());
            }
        }
    }
    pictures
}

/// The path of a file that a step names. A trace may come from someone else, so only files in its own two subfolders
/// are allowed.
fn path_in_trace(folder: &Path, name: &str) -> Option<PathBuf> {
    let (subfolder, file) = name.split_once('/')?;
    let is_allowed = ["captures", "screens"].contains(&subfolder) && bounded_folder::is_ours(file);
    if is_allowed { Some(folder.join(subfolder).join(file)) } else { None }
}

/// The newest steps, and the number of lines that were damaged.
fn read_steps(folder: &Path) -> Result<(Vec<Value>, usize)> {
    let mut steps = Vec::new();
    let mut damaged = 0;
    let older = folder.join(OLDER_LINES_FILE);
    let newer = folder.join(LINES_FILE);
    let paths = if older.exists() { vec![older, newer] } else { vec![newer] };
    for path in &paths {
        let text =
            read_text_file(std::fs::File::open(path), path, "the size of a trace file in bytes", MAX_FILE_BYTES)?;
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let step = serde_json::from_str::<Value>(line).unwrap_or_default();
            match step["version"].as_u64() {
                Some(version) if version > VERSION.into() => {
                    let message =
                        format!("{} has version {version}, and this release reads up to {VERSION}", path.display());
                    return Err(Error::new(ErrorCode::Unsupported, message));
                }
                Some(_) => steps.push(step),
                None => damaged += 1,
            }
        }
    }
    steps.drain(..steps.len().saturating_sub(MAX_STEPS));
    Ok((steps, damaged))
}
