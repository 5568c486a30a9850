//! A failure as the command line reports it: one of the library's, or one that only a command line has.

use std::path::Path;

use rdp_automation::Error;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// It has the fields of the library's errors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure(Box<Fields>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fields {
    pub code: String,
    pub message: String,
    pub hint: Option<String>,
    pub details: Map<String, Value>,
    pub delivery: String,
    pub safe_to_retry: bool,
}

impl std::ops::Deref for Failure {
    type Target = Fields;

    fn deref(&self) -> &Fields {
        &self.0
    }
}

impl Failure {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        let code = code.to_owned();
        let message = message.into();
        let delivery = "not_delivered".to_owned();
        Self(Box::new(Fields { code, message, hint: None, details: Map::new(), delivery, safe_to_retry: true }))
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new("invalid_request", message)
    }

    pub fn file(action: &str, path: &Path, cause: impl std::fmt::Display) -> Self {
        Error::file(action, path, cause).into()
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    pub fn with_detail(mut self, name: &str, value: impl Serialize) -> Self {
        self.0.details.insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Says where it happened, such as on which line.
    pub fn within(mut self, place: impl std::fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.message);
        self
    }

    /// Marks it as one after which something may have happened on the remote side.
    pub fn uncertain(mut self) -> Self {
        if self.safe_to_retry {
            self.0.safe_to_retry = false;
            "uncertain".clone_into(&mut self.0.delivery);
        }
        self
    }

    /// docs/cli.md lists them.
    pub fn exit_code(&self) -> u8 {
        match self.code.as_str() {
            _ if !self.safe_to_retry => 4,
            "invalid_request" | "limit_exceeded" => 2,
            "not_connected" | "daemon_not_running" | "daemon_unresponsive" | "daemon_version_mismatch" => 3,
            _ => 1,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        serde_json::to_value(&error).and_then(serde_json::from_value).expect("both have the same fields")
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.code, self.message)?;
        if let Some(hint) = &self.hint {
            write!(f, ". {hint}")?;
        }
        Ok(())
    }
}
