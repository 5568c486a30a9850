//! A job file: hosts, actions and settings. docs/models.md has its format.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::coordinates::Coordinates;
use crate::desk::LOGIN;
use crate::environment::{absolute, read_text};
use crate::failure::{Failure, Result};
use crate::hosts::{Fields, Host, check_version, typed};

const VERSION: u32 = 1;
const MAX_FILE_BYTES: usize = 16 << 20;

/// A job's settings, from the job file or from a separate config file.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub max_steps: Option<u32>,
    pub num_ctx: Option<u32>,
    pub grid: Option<u32>,
    pub coordinates: Option<Coordinates>,
    pub screenshot_scale: Option<f64>,
    pub allow_remote_run: Option<bool>,
    default_width: Option<u32>,
    default_height: Option<u32>,
    connect_timeout_seconds: Option<f64>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(rename = "do")]
    pub goal: String,
    #[serde(default)]
    pub secrets: Vec<String>,
    /// Text that has to be on the screen at the end.
    #[serde(default)]
    pub expect: Option<String>,
}

#[derive(Default)]
pub struct Job {
    pub settings: Settings,
    pub hosts: Vec<(String, Host)>,
    pub actions: Vec<Task>,
}

impl Task {
    /// A task that is written as just a sentence. It may use the host's login.
    pub fn plain(goal: &str) -> Self {
        Self { goal: goal.to_owned(), secrets: vec![LOGIN.to_owned()], expect: None }
    }
}

fn read_object(path: &str) -> Result<Fields> {
    let content = serde_json::from_str::<Value>(&read_text(path, MAX_FILE_BYTES)?);
    let content = content.map_err(|cause| {
        Failure::invalid(format!("{path} is not JSON: {cause}"))
            .with_hint(r"A backslash is written twice, and no comma comes before } or ]")
    })?;
    let Value::Object(mut fields) = content else {
        return Err(Failure::invalid(format!("{path} is not a JSON object")));
    };
    check_version(fields.remove("version").as_ref(), VERSION).map_err(|failure| failure.within(path))?;
    fields.retain(|name, _| !name.starts_with(['_', '$']));
    Ok(fields)
}

fn list<T>(fields: &mut Fields, name: &str, read: impl Fn(Value) -> Result<T>) -> Result<Vec<T>> {
    let Value::Array(items) = fields.remove(name).unwrap_or(Value::Array(Vec::new())) else {
        return Err(Failure::invalid(format!("{name} is not a list")));
    };
    items
        .into_iter()
        .enumerate()
        .map(|(index, item)| read(item).map_err(|failure| failure.within(format!("{name}[{index}]"))))
        .collect()
}

/// A name from the hosts file, or else an address.
pub fn named_host(name: &str, known: &BTreeMap<String, Host>) -> (String, Host) {
    let bare = || Host { options: Fields::from_iter([("host".to_owned(), name.into())]), ..Host::default() };
    (name.to_owned(), known.get(name).cloned().unwrap_or_else(bare))
}

fn host(entry: Value, folder: &Path, known: &BTreeMap<String, Host>) -> Result<(String, Host)> {
    let mut fields = match entry {
        Value::String(name) => return Ok(named_host(&name, known)),
        Value::Object(fields) => fields,
        _ => return Err(Failure::invalid("a host is a name or an object")),
    };
    let name = fields.remove("name").or(fields.get("host").cloned()).and_then(|name| name.as_str().map(str::to_owned));
    // Unlike a hosts file, this format may hold the password itself.
    let password = fields.remove("password");
    if password.as_ref().is_some_and(|password| !password.is_string()) {
        return Err(Failure::invalid("password is not text: put it in quotes"));
    }
    let mut host = Host::new(fields, folder)?;
    if let Some(password) = password {
        host.options.insert("password".to_owned(), password);
    }
    Ok((name.ok_or_else(|| Failure::invalid("it needs a host"))?, host))
}

fn action(entry: Value) -> Result<Task> {
    let action = match entry.as_str() {
        Some(goal) => Task::plain(goal),
        None => typed(entry)?,
    };
    let is_blank = |text: &str| text.trim().is_empty();
    if is_blank(&action.goal) || action.expect.as_deref().is_some_and(is_blank) {
        return Err(Failure::invalid("its text is empty"));
    }
    Ok(action)
}

impl Job {
    /// Settings come from `config`, or else from a config.json beside the job file. The job's own go first.
    pub fn load(path: &str, config: Option<&str>, known: &BTreeMap<String, Host>) -> Result<Self> {
        let folder = absolute(path)?.with_file_name("");
        let mut fields = read_object(path)?;
        let hosts =
            list(&mut fields, "hosts", |entry| host(entry, &folder, known)).map_err(|failure| failure.within(path))?;
        let actions = list(&mut fields, "actions", action).map_err(|failure| failure.within(path))?;
        let beside = folder.join("config.json").to_string_lossy().into_owned();
        let beside = Path::new(&beside).exists().then_some(beside.as_str());
        let configured = Self::configured(config.or(beside), fields).map_err(|failure| failure.within(path))?;
        let mut job = Self { hosts, actions, ..configured };
        let mut names = std::collections::BTreeSet::new();
        if let Some((name, _)) = job.hosts.iter().find(|(name, _)| !names.insert(name)) {
            return Err(Failure::invalid(format!("{path}: {name} is listed twice"))
                .with_hint("Give each entry a name of its own"));
        }
        job.apply_defaults();
        Ok(job)
    }

    /// A job with nothing but settings.
    pub fn configured(config: Option<&str>, own: Fields) -> Result<Self> {
        let shared = config.map(read_object).transpose()?.unwrap_or_default();
        typed::<Settings>(shared.clone().into()).map_err(|failure| failure.within(config.unwrap_or_default()))?;
        Ok(Self { settings: typed(shared.into_iter().chain(own).collect())?, ..Self::default() })
    }

    pub fn apply_defaults(&mut self) {
        let Settings { default_width, default_height, connect_timeout_seconds, .. } = self.settings;
        let defaults = [
            ("width", Value::from(default_width)),
            ("height", default_height.into()),
            ("timeout", connect_timeout_seconds.into()),
        ];
        for (_, host) in &mut self.hosts {
            for (name, value) in defaults.iter().filter(|(_, value)| !value.is_null()) {
                host.options.entry(*name).or_insert(value.clone());
            }
        }
    }
}
