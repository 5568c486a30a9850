//! The hosts file: names and settings for hosts, and no password. docs/cli.md has its format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rdp_automation::catalogue;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::environment::{self, absolute, read_text};
use crate::failure::{Failure, Result};
use crate::secrets::Source;

const VERSION: u32 = 1;
const MAX_FILE_BYTES: usize = 16 << 20;
const PATHS: [&str; 3] = ["rdp_file", "known_hosts", "trace"];

pub type Fields = Map<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default, rename = "version")]
    _version: u32,
    #[serde(default)]
    defaults: Fields,
    #[serde(default)]
    hosts: BTreeMap<String, Fields>,
}

#[derive(Clone, Default)]
pub struct Host {
    /// Parameters of `connect`.
    pub options: Fields,
    pub password: Option<Source>,
    pub gateway_password: Option<Source>,
    pub gateway_token: Option<Source>,
    pub secrets: BTreeMap<String, Source>,
    pub starts_agent: bool,
}

#[derive(Default)]
pub struct Hosts {
    pub named: BTreeMap<String, Host>,
}

/// Refuses a file from a later release. Call it first, or the error would be about some unknown field instead.
pub fn check_version(version: Option<&Value>, newest: u32) -> Result<()> {
    let Some(version) = version else { return Ok(()) };
    let Some(version) = version.as_u64().filter(|version| *version > 0) else {
        return Err(Failure::invalid("version is not a whole number from 1, without quotes"));
    };
    if version > u64::from(newest) {
        let message = format!("it has version {version}, and this release reads up to {newest}");
        return Err(Failure::new("unsupported", message));
    }
    Ok(())
}

/// Deserializes a value, with an error that names the field that is wrong.
pub fn typed<T: serde::de::DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| Failure::invalid(error.to_string()))
}

impl Hosts {
    /// The named file, or else the user's own if there is one.
    pub fn load(named: Option<&str>) -> Result<Self> {
        let own = || Some(dirs::config_dir()?.join("rdp-automation").join("hosts.toml")).filter(|path| path.exists());
        let chosen = named.map(String::from).or_else(|| environment::variable("HOSTS_FILE"));
        let Some(path) = chosen.map(PathBuf::from).or_else(own) else { return Ok(Self::default()) };
        let text = read_text(&path.to_string_lossy(), MAX_FILE_BYTES)?;
        Self::parse(&text, &absolute(&path)?.with_file_name("")).map_err(|failure| failure.within(path.display()))
    }

    fn parse(text: &str, folder: &Path) -> Result<Self> {
        let content = toml::from_str::<Value>(text).map_err(|error| {
            // The library's own report would quote the line, whatever is on it.
            let offset = error.span().unwrap_or_default().start;
            let line = text.get(..offset).unwrap_or_default().matches('\n').count() + 1;
            Failure::invalid(format!("line {line}: {}", error.message()))
                .with_hint(r"Text with backslashes goes in single quotes: 'CORP\alice'")
        })?;
        check_version(content.get("version"), VERSION)?;
        let File { defaults, hosts, .. } = typed(content)?;
        Host::new(defaults.clone(), folder).map_err(|failure| failure.within("defaults"))?;
        let mut named = BTreeMap::new();
        for (name, own) in hosts {
            let mut fields = with_defaults(own, &defaults);
            if !fields.contains_key("rdp_file") {
                fields.entry("host").or_insert(name.clone().into());
            }
            let host = Host::new(fields, folder).map_err(|failure| failure.within(format!("hosts.{name}")))?;
            named.insert(name, host);
        }
        Ok(Self { named })
    }
}

/// A host's own `password_env` or `password_command` replaces both of them in the defaults. So do the gateway's and its token's.
fn with_defaults(own: Fields, defaults: &Fields) -> Fields {
    let is_replaced = |key: &str| {
        let Some((stem, _)) = key.rsplit_once('_') else { return false };
        (stem.ends_with("password") || stem == "gateway_token") && own.keys().any(|own_key| own_key.starts_with(stem))
    };
    let mut fields = defaults.clone();
    fields.retain(|key, _| !is_replaced(key));
    fields.extend(own);
    fields
}

impl Host {
    /// Paths are relative to `folder`.
    pub fn new(mut options: Fields, folder: &Path) -> Result<Self> {
        let password = source(&mut options, "password")?;
        let gateway_password = source(&mut options, "gateway_password")?;
        let gateway_token = source(&mut options, "gateway_token")?;
        let secrets = options.remove("secrets").map(serde_json::from_value).transpose();
        let secrets = secrets.map_err(|_| {
            Failure::invalid(
                "each of secrets is { env = \"VARIABLE\" } or { command = \"...\" }, never the secret itself",
            )
        })?;
        let starts_agent = match options.remove("agent") {
            Some(value) => typed::<bool>(value).map_err(|failure| failure.within("agent"))?,
            None => false,
        };
        if options.get("username").and_then(Value::as_str).is_some_and(|name| name.contains(char::is_control)) {
            return Err(Failure::invalid("username has a control character")
                .with_hint(r"In double quotes, a backslash is written twice: CORP\\tom"));
        }
        for (name, value) in &mut options {
            match value {
                Value::Array(drives) if name == "drives" => {
                    for path in drives.iter_mut().filter_map(|drive| drive.get_mut("path")) {
                        resolve(path, folder);
                    }
                }
                path if PATHS.contains(&name.as_str()) => resolve(path, folder),
                _ => {}
            }
        }
        // Preparing the call checks the options. It is never awaited, so nothing connects.
        drop(catalogue::find("connect")?.prepare(None, &Value::from(options.clone()).to_string(), Vec::new())?);
        Ok(Self {
            options,
            password,
            gateway_password,
            gateway_token,
            secrets: secrets.unwrap_or_default(),
            starts_agent,
        })
    }

    /// Its options with every secret that it names, except those that `options` has already.
    pub fn with_secrets(&self, mut options: Fields) -> Result<Fields> {
        for (name, source) in [
            ("password", &self.password),
            ("gateway_password", &self.gateway_password),
            ("gateway_token", &self.gateway_token),
        ] {
            if let Some(source) = source
                && !options.contains_key(name)
            {
                options.insert(name.to_owned(), source.read().map_err(|failure| failure.within(name))?.into());
            }
        }
        for (name, source) in &self.secrets {
            let secret = &mut options.entry("secrets").or_insert(Value::Null)[name];
            if secret.is_null() {
                *secret = source.read().map_err(|failure| failure.within(format!("the secret {name}")))?.into();
            }
        }
        Ok(self.options.clone().into_iter().chain(options).collect())
    }
}

/// Takes `NAME_env` or `NAME_command` out of the options.
fn source(options: &mut Fields, name: &str) -> Result<Option<Source>> {
    if options.contains_key(name) {
        return Err(Failure::invalid(format!("this file holds no {name}"))
            .with_hint(format!("Use {name}_env or {name}_command")));
    }
    let mut take = |ending: &str| {
        options
            .remove(&format!("{name}_{ending}"))
            .map(typed::<String>)
            .transpose()
            .map_err(|failure| failure.within(format!("{name}_{ending}")))
    };
    match (take("env")?, take("command")?) {
        (Some(_), Some(_)) => Err(Failure::invalid(format!("give {name}_env or {name}_command, not both"))),
        (variable, command) => Ok(variable.map(Source::Env).or(command.map(Source::Command))),
    }
}

fn resolve(path: &mut Value, folder: &Path) {
    let Some(written) = path.as_str() else { return };
    let resolved = if let Some(rest) = written.strip_prefix("~/")
        && let Some(home) = dirs::home_dir()
    {
        home.join(rest)
    } else {
        folder.join(written)
    };
    *path = resolved.to_string_lossy().into();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_gets_the_defaults_that_it_does_not_replace() {
        let text = "version = 1\n[defaults]\nwidth = 1600\npassword_env = 'A'\n[hosts.erp]\npassword_command = 'b'\ndrives = [{ path = 'in', name = 'IN' }]\n";
        let host = &Hosts::parse(text, "/etc".as_ref()).unwrap().named["erp"];
        assert!(matches!(&host.password, Some(Source::Command(command)) if command == "b"));
        let drive = Path::new("/etc").join("in");
        assert_eq!(
            Value::from(host.options.clone()),
            serde_json::json!({ "width": 1600, "host": "erp", "drives": [{ "path": drive, "name": "IN" }] })
        );
    }

    #[test]
    fn mistakes_are_named_and_secrets_are_not() {
        for (text, words) in [
            ("[hosts.a]\npassword = 'hunter2'", "hosts.a: this file holds no password"),
            ("[hosts.a]\n\npassword = hunter2", "line 3"),
            ("[hosts.a]\nsecrets = { pin = 'hunter2' }", "never the secret itself"),
            ("[hosts.a]\nwidht = 3", "widht"),
            ("[hosts.a]\nusername = \"CORP\\tom\"", "control character"),
            ("[host.a]", "unknown field `host`"),
            ("version = 2\nnovelty = 1", "version 2"),
        ] {
            let failure = Hosts::parse(text, "/".as_ref()).err().unwrap().to_string();
            assert!(failure.contains(words) && !failure.contains("hunter2"), "{failure}");
        }
    }
}
