//! What `doctor --logon` found, as a file to attach to a bug.

use std::path::{Path, PathBuf};
use std::time::Instant;

use rdp_automation::{ConnectOptions, Error, ErrorCode, Readers, SessionInfo, write_whole};
use serde_json::{Value, json};

use crate::failure::{Failure, Result};

pub struct Report {
    path: PathBuf,
    /// Host and account names that must not be in the file, each with the placeholder that replaces it.
    names: Vec<(String, &'static str)>,
    facts: Value,
    checks: Vec<Value>,
}

impl Report {
    /// Fails now if the file could not be written later.
    pub fn new(options: &ConnectOptions, path: &Path) -> Result<Self> {
        tempfile::tempfile_in(path.parent().unwrap_or(path)).map_err(|cause| Failure::file("write", path, cause))?;
        let facts = json!({
            "format": 1,
            "version": env!("CARGO_PKG_VERSION"),
            "client": format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            "graphics": options.graphics,
            "has_gateway": options.gateway.is_some(),
            "has_proxy": options.proxy.is_some(),
            "has_rdp_file": options.rdp_file.is_some(),
        });
        let mut report = Self { path: path.to_owned(), names: Vec::new(), facts, checks: Vec::new() };
        report.leave_out(options.host.as_deref(), "HOST");
        report.leave_out(options.gateway.as_deref(), "GATEWAY");
        report.leave_out(options.username.as_deref(), "USER");
        Ok(report)
    }

    fn leave_out(&mut self, name: Option<&str>, placeholder: &'static str) {
        let without_domain = name.and_then(|name| name.rsplit('\\').next()).unwrap_or_default();
        if !without_domain.is_empty() {
            self.names.push((without_domain.to_owned(), placeholder));
        }
    }

    pub fn note_session(&mut self, info: &SessionInfo) {
        self.leave_out(Some(&info.host), "HOST");
        self.leave_out(Some(&info.username), "USER");
        self.facts["server"] = json!(info.server);
        self.facts["authentication"] = json!(info.authentication);
        self.facts["certificate_trust"] = json!(info.certificate_trust);
        self.facts["warnings"] = json!(info.warnings);
    }

    /// Runs one check, which gives its finding. Returns whether the feature worked.
    pub async fn check(&mut self, name: &str, work: impl Future<Output = Result<String, Error>>) -> bool {
        let started = Instant::now();
        let outcome = work.await;
        let mut check = json!({ "name": name, "seconds": started.elapsed().as_millis() as f64 / 1000.0 });
        match &outcome {
            Ok(finding) => {
                check["passed"] = true.into();
                check["finding"] = finding.as_str().into();
            }
            Err(error) => {
                // What the server does not have, or this machine lacks, is neither passed nor failed.
                let lacks = [ErrorCode::Unsupported, ErrorCode::ModelsUnavailable, ErrorCode::AccessibilityUnavailable];
                check["passed"] =
                    if lacks.contains(&error.code()) && name != "logon" { Value::Null } else { false.into() };
                check["finding"] = error.message().into();
                check["code"] = error.code().as_str().into();
                check["hint"] = error.hint().into();
            }
        }
        self.checks.push(check);
        outcome.is_ok()
    }

    /// Writes the file, and gives its content with the names left in.
    pub fn write(mut self) -> Result<Value> {
        self.facts["passed"] = self.checks.iter().all(|check| check["passed"] != false).into();
        self.facts["checks"] = std::mem::take(&mut self.checks).into();
        let mut shared = self.facts.clone();
        for check in shared["checks"].as_array_mut().into_iter().flatten() {
            for field in ["finding", "hint"] {
                if let Some(text) = check.get_mut(field) {
                    self.redact_names(text);
                }
            }
        }
        for warning in shared["warnings"].as_array_mut().into_iter().flatten() {
            self.redact_names(warning);
        }
        write_whole(&self.path, format!("{shared:#}\n").as_bytes(), Readers::Owner)
            .map_err(|cause| Failure::file("write", &self.path, cause))?;
        Ok(self.facts)
    }

    fn redact_names(&self, text: &mut Value) {
        let Value::String(text) = text else { return };
        for (name, placeholder) in &self.names {
            *text = text.replace(name, placeholder).replace(&name.to_lowercase(), placeholder);
        }
    }
}
