//! A trace as one HTML page.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rdp_core::{read_text_file, run_blocking};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::mosaic::Mosaic;
use super::screens::ScreenReader;
use super::{LINES_FILE, OLDER_LINES_FILE, VERSION, bounded_folder};
use crate::operation::prelude::*;
use crate::{Error, ErrorCode, Readers, write_whole};

const MAX_STEPS: usize = 10_000;
const MAX_PICTURE_BYTES: u64 = 128 << 20;
const MAX_FILE_BYTES: usize = 64 << 20;

/// Writes a trace as one HTML page, to step through with the clicks and what was read drawn on the pictures. It needs no server.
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
        let mut texts = Texts::default();
        for step in &mut steps {
            add_facts(&directory, step, &mut texts);
        }
        let mosaic = read_pictures(&directory, &steps);
        let page = TracePage { path, steps: steps.len(), pictures: mosaic.count(), damaged_lines };
        let html = render(&json!({ "steps": steps, "texts": texts.all, "mosaic": mosaic.finish() }));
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
    let script = concat!(
        include_str!("../pages/steps.js"),
        include_str!("../pages/mosaic.js"),
        include_str!("../pages/trace.js")
    );
    let template = include_str!("../pages/trace.html");
    template.replace("/*STYLE*/", style).replace("/*SCRIPT*/", script).replacen("/*DATA*/", &data, 1)
}

/// The lines that were read. Most stay the same from step to step, so the page has each of them once.
#[derive(Default)]
struct Texts {
    all: Vec<Value>,
    numbers: HashMap<String, usize>,
}

impl Texts {
    fn number_of(&mut self, line: &Value) -> usize {
        let confidence = (line["confidence"].as_f64().unwrap_or(1.0) * 100.0).round() as u8;
        let short = json!([line["text"], line["x"], line["y"], line["width"], line["height"], confidence]);
        *self.numbers.entry(short.to_string()).or_insert_with(|| {
            self.all.push(short);
            self.all.len() - 1
        })
    }
}

fn read_json(folder: &Path, name: &str) -> Option<Value> {
    let path = path_in_trace(folder, name)?;
    let text = read_text_file(std::fs::File::open(&path), &path, "the size of a trace file in bytes", MAX_FILE_BYTES);
    serde_json::from_str(&text.ok()?).ok()
}

/// Puts what was read and the whole error into a step, from the files that it names.
fn add_facts(folder: &Path, step: &mut Value, texts: &mut Texts) {
    let facts =
        step["capture"].as_str().and_then(|stem| read_json(folder, &format!("{stem}.json"))).unwrap_or_default();
    let read = step["read"].as_str().and_then(|name| read_json(folder, name));
    let lines = read.as_ref().unwrap_or(&facts["read"])["lines"].as_array();
    step["read"] = lines.into_iter().flatten().map(|line| texts.number_of(line)).collect();
    if facts["error"].is_object() {
        step["error"] = facts["error"].clone();
    }
    // Version 1 has these only in the error's details.
    let details = &facts["error"]["details"];
    for name in ["candidates", "nearest"].into_iter().filter(|name| details[name].is_array()) {
        step[name] = json!(crate::observe::shown::boxes(&details[name]));
    }
    if step["log"].is_null() {
        step["log"] = details["call_log"].clone();
    }
}

/// The pictures of the steps. The newest steps get room first.
fn read_pictures(folder: &Path, steps: &[Value]) -> Mosaic {
    // By the name of the file, which begins with its time.
    let mut chosen = BTreeMap::new();
    let mut room = MAX_PICTURE_BYTES;
    for step in steps.iter().rev() {
        let before = step["before"].as_str().map(str::to_owned);
        let after = step["after"].as_str().map(str::to_owned);
        let capture = step["capture"].as_str().map(|stem| format!("{stem}.png"));
        for name in [before, after, capture].into_iter().flatten() {
            if let Some(file) = path_in_trace(folder, &name)
                && let Some(size) = file.metadata().ok().map(|metadata| metadata.len()).filter(|size| *size <= room)
                && chosen.insert(file.file_name().unwrap_or_default().to_owned(), (name, file)).is_none()
            {
                room -= size;
            }
        }
    }
    let mut reader = ScreenReader::default();
    let mut mosaic = Mosaic::default();
    for (name, file) in chosen.into_values() {
        if let Some(picture) = reader.read(&file) {
            mosaic.add(name, &picture);
        }
    }
    mosaic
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
