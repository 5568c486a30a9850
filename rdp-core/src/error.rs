//! The one error type, and what it says about delivery.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

/// The result of every operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! error_codes {
    ($(#[doc = $doc:literal] $variant:ident = $name:literal,)*) => {
        /// What kind of failure an [`Error`] is. The names are stable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[non_exhaustive]
        pub enum ErrorCode {
            $(#[doc = $doc] #[serde(rename = $name)] $variant,)*
        }

        impl ErrorCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that JSON and the bindings use.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// What the code means, in one sentence.
            pub fn description(self) -> &'static str {
                match self { $(Self::$variant => $doc.trim()),* }
            }
        }
    };
}

error_codes! {
    /// A parameter is missing, malformed or out of range.
    InvalidRequest = "invalid_request",
    /// A size or count is past a documented limit.
    LimitExceeded = "limit_exceeded",
    /// The host could not be reached, or it ended the connection before the desktop was ready.
    ConnectionFailed = "connection_failed",
    /// The other side does not speak RDP, or sent something that RDP does not allow.
    ProtocolError = "protocol_error",
    /// The server and this client share no acceptable security protocol.
    SecurityUnsupported = "security_unsupported",
    /// The certificate is not the one that was remembered or pinned.
    CertificateChanged = "certificate_changed",
    /// Strict mode is on and the system does not trust the certificate.
    CertificateUntrusted = "certificate_untrusted",
    /// The server refused the credentials or the account.
    AuthenticationFailed = "authentication_failed",
    /// The server does not use NLA and gave no sign of a logon.
    LogonUnconfirmed = "logon_unconfirmed",
    /// The session is closed, or its connection has ended.
    NotConnected = "not_connected",
    /// The deadline passed.
    Timeout = "timeout",
    /// The caller cancelled the call.
    Cancelled = "cancelled",
    /// The server does not offer what the operation needs.
    Unsupported = "unsupported",
    /// A setting of the session or the server forbids it.
    NotAllowed = "not_allowed",
    /// The screen is paused, as `pause_after` asked, so there is no frame to give at once.
    ScreenPaused = "screen_paused",
    /// Some characters cannot reach this server or program. The details say how much of the text arrived.
    UntypableText = "untypable_text",
    /// The desktop's keyboard layout or Caps Lock is not as assumed, so keys give other characters.
    KeyboardMismatch = "keyboard_mismatch",
    /// The text is not on the screen.
    TextNotFound = "text_not_found",
    /// The picture is not on the screen.
    ImageNotFound = "image_not_found",
    /// Two measurements of one point are too far apart, or on different texts.
    MeasurementsDisagree = "measurements_disagree",
    /// Several things match, and no index says which is meant.
    AmbiguousTarget = "ambiguous_target",
    /// The target kept changing between being found and being acted on.
    TargetChanged = "target_changed",
    /// The OCR models are missing, damaged or could not be fetched.
    ModelsUnavailable = "models_unavailable",
    /// A local file could not be read or written.
    FileError = "file_error",
    /// This machine has no agent program to deliver.
    AgentMissing = "agent_missing",
    /// The agent could not be started. The details name the step and a screenshot.
    AgentStartFailed = "agent_start_failed",
    /// No agent answers in the remote desktop.
    AgentUnavailable = "agent_unavailable",
    /// The request may or may not have taken effect, and there is no way to find out now.
    AutomationIndeterminate = "automation_indeterminate",
    /// The idempotency key was used for a different request.
    IdempotencyKeyReused = "idempotency_key_reused",
    /// The command is not valid PowerShell, so none of it ran.
    ParseError = "parse_error",
    /// The command could not be started.
    SpawnFailed = "spawn_failed",
    /// Some processes of a command are still running after it was killed.
    KillFailed = "kill_failed",
    /// There is no such program, or the agent did not start a command with this process id or has forgotten it.
    ProcessNotFound = "process_not_found",
    /// A remote file could not be read or written.
    RemoteFileError = "remote_file_error",
    /// The remote file is older than `max_age`.
    StaleFile = "stale_file",
    /// The file was written to while it was being copied.
    FileChangedDuringTransfer = "file_changed_during_transfer",
    /// The two ends of a transfer computed different SHA-256 digests, so the copy was discarded.
    ChecksumMismatch = "checksum_mismatch",
    /// No element matches.
    ElementNotFound = "element_not_found",
    /// No window matches.
    WindowNotFound = "window_not_found",
    /// The ref's element has gone, or now stands for something else.
    StaleRef = "stale_ref",
    /// The element stayed disabled, hidden, covered, or behind a modal dialog.
    ElementNotReady = "element_not_ready",
    /// The element offers no way to do that.
    ActionUnsupported = "action_unsupported",
    /// The action was carried out, and reading back showed that it did not have its effect.
    ActionFailed = "action_failed",
    /// What `expect` waited for did not come true.
    ExpectationFailed = "expectation_failed",
    /// The remote program does not answer.
    ProgramUnresponsive = "program_unresponsive",
    /// The window runs with more rights than the agent.
    ElevatedWindow = "elevated_window",
    /// The lock screen or the secure desktop is in front.
    SecureDesktop = "secure_desktop",
    /// The session needs this process or window, so it is never closed.
    ProtectedProcess = "protected_process",
    /// A dialog keeps the window or the program from closing.
    DialogPending = "dialog_pending",
    /// The window offers no accessibility tree.
    AccessibilityUnavailable = "accessibility_unavailable",
    /// A C handle is zero, already freed, or of another kind.
    InvalidHandle = "invalid_handle",
    /// The library was started in a parent process and cannot run in a forked child.
    Forked = "forked",
    /// A bug in this library.
    InternalError = "internal_error",
}

impl std::fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

/// How far an action got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Delivery {
    /// Nothing was sent that changes the remote side.
    NotDelivered,
    /// Some or all of it may have arrived.
    Uncertain,
    /// The server has received all of it. With `confirm_input` off, it was only written to the connection.
    Delivered,
    /// Its effect was seen.
    Verified,
}

impl Delivery {
    /// The name that JSON and the bindings use.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::NotDelivered => "not_delivered",
            Self::Uncertain => "uncertain",
            Self::Delivered => "delivered",
            Self::Verified => "verified",
        }
    }
}

/// A failure: its cause, what to do about it, and whether the action reached the remote side.
#[derive(Clone, Debug, Serialize)]
pub struct Error(Box<Fields>);

impl std::error::Error for Error {}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.0.code, self.0.message)?;
        if let Some(hint) = &self.0.hint {
            write!(f, ". {hint}")?;
        }
        let log = self.0.details.get("call_log").and_then(Value::as_array);
        for line in log.into_iter().flatten().filter_map(Value::as_str) {
            write!(f, "\n  {line}")?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Serialize)]
struct Fields {
    code: ErrorCode,
    message: String,
    hint: Option<String>,
    details: Map<String, Value>,
    delivery: Delivery,
    safe_to_retry: bool,
    #[serde(skip)]
    screen: Option<crate::Frame>,
}

impl Error {
    /// An error for something that was not delivered.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        let message = message.into();
        let delivery = Delivery::NotDelivered;
        let details = Map::new();
        Self(Box::new(Fields { code, message, hint: None, details, delivery, safe_to_retry: true, screen: None }))
    }

    /// An [`ErrorCode::InvalidRequest`].
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidRequest, message)
    }

    /// An [`ErrorCode::FileError`] that reads "could not `action` `path`: `cause`".
    pub fn file(action: &str, path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorCode::FileError, format!("could not {action} {}: {cause}", path.display()))
            .with_detail("path", path.to_string_lossy())
    }

    /// Fails with [`ErrorCode::LimitExceeded`] when `actual` is past `limit`.
    pub fn check_limit(what: &str, actual: usize, limit: usize) -> Result<()> {
        if actual <= limit {
            return Ok(());
        }
        let message = format!("{what} is {actual}, and the limit is {limit}");
        Err(Self::new(ErrorCode::LimitExceeded, message).with_detail("limit", limit))
    }

    /// The error for a panic that was caught.
    #[doc(hidden)]
    pub fn panicked(panic: &(dyn std::any::Any + Send)) -> Self {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Self::new(ErrorCode::InternalError, format!("the library panicked: {}", message.unwrap_or("no message")))
            .with_delivery(Delivery::Uncertain)
    }

    pub(crate) fn protocol(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::ProtocolError, message)
    }

    /// Says what to do about it.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Adds to the end of the message.
    #[doc(hidden)]
    #[must_use]
    pub fn with_more(mut self, text: &str) -> Self {
        self.0.message.push_str(text);
        self
    }

    /// Adds a fact for programs to read.
    #[must_use]
    pub fn with_detail(mut self, name: &str, value: impl Serialize) -> Self {
        self.0.details.insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Says how far the action got.
    #[must_use]
    pub fn with_delivery(mut self, delivery: Delivery) -> Self {
        self.0.delivery = delivery;
        self.0.safe_to_retry = delivery == Delivery::NotDelivered;
        self
    }

    /// Lets its message, its hint and each of its details be rewritten, to take secrets out.
    #[doc(hidden)]
    #[must_use]
    pub fn rewritten(mut self, text: impl Fn(&str) -> String, detail: impl Fn(&mut Value)) -> Self {
        self.0.message = text(&self.0.message);
        self.0.hint = self.0.hint.as_deref().map(text);
        // A reason is one of our own fixed words, which programs compare.
        for (_, value) in self.0.details.iter_mut().filter(|(name, _)| *name != "reason") {
            detail(value);
        }
        self
    }

    pub(crate) fn with_screen(mut self, screen: Option<crate::Frame>) -> Self {
        self.0.screen = screen;
        self
    }

    /// The screen at which a logon stopped, for the layer that can read it.
    #[doc(hidden)]
    pub fn take_screen(&mut self) -> Option<crate::Frame> {
        self.0.screen.take()
    }

    pub(crate) fn with_code(mut self, code: ErrorCode) -> Self {
        self.0.code = code;
        self
    }

    /// The kind of failure.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    /// The cause, for people.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Facts for programs, such as the candidates of an ambiguous target.
    pub fn details(&self) -> &Map<String, Value> {
        &self.0.details
    }

    /// How far the action got. A read is always [`Delivery::NotDelivered`].
    pub fn delivery(&self) -> Delivery {
        self.0.delivery
    }

    /// Whether repeating the call cannot apply anything twice.
    pub fn is_safe_to_retry(&self) -> bool {
        self.0.safe_to_retry
    }
}
