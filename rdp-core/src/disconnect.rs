//! Why a connection ended, in words that a person can act on.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Error, ErrorCode};

/// Why a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The caller closed it.
    Closed,
    /// The network path failed, or the server hung up without a reason.
    ConnectionLost,
    /// The server stopped answering keep-alives.
    Unresponsive,
    /// The server ended it in an orderly way without saying why.
    ServerClosed,
    /// Another connection took the desktop.
    TakenOver,
    /// The user logged off or was logged off.
    Logoff,
    /// An administrator, or someone at the desktop, disconnected it.
    Disconnected,
    /// A time limit on the server ran out.
    TimeLimit,
    /// The server is shutting down or restarting.
    ServerShutdown,
    /// The account may not connect.
    AccessDenied,
    /// Remote Desktop licensing failed.
    Licensing,
    /// The connection broker could not provide a desktop.
    Broker,
    /// The server sent the client elsewhere.
    Redirected,
    /// Something failed inside the server.
    ServerError,
    /// One side could not understand the other.
    ProtocolError,
}

/// How a connection ended.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Disconnect {
    /// The kind of ending.
    pub reason: DisconnectReason,
    /// The cause, for people.
    pub message: String,
    /// What to do about it.
    pub hint: String,
    /// The code from the server's Set Error Info PDU, if it sent one.
    pub error_info: Option<u32>,
    /// When it ended, in seconds since 1970.
    pub time_unix: f64,
    /// How long this machine had slept while the connection lasted, which is a common cause.
    pub slept_seconds: f64,
}

impl Disconnect {
    pub(crate) fn new(reason: DisconnectReason, message: impl Into<String>) -> Self {
        let hint = match reason {
            DisconnectReason::ConnectionLost | DisconnectReason::Unresponsive => {
                "Check the network and the server, then connect again"
            }
            DisconnectReason::ProtocolError | DisconnectReason::ServerError => SEE_LOG,
            DisconnectReason::Licensing => LICENCE,
            _ => "Connect again to continue",
        };
        Self {
            reason,
            message: message.into(),
            hint: hint.to_owned(),
            error_info: None,
            time_unix: crate::unix_now(),
            slept_seconds: 0.0,
        }
    }

    pub(crate) fn lost(cause: &std::io::Error) -> Self {
        use std::io::ErrorKind::{InvalidData, TimedOut, UnexpectedEof};
        match cause.kind() {
            UnexpectedEof => Self::new(DisconnectReason::ConnectionLost, "the server hung up"),
            InvalidData => Self::unreadable(cause),
            TimedOut => {
                Self::new(DisconnectReason::ConnectionLost, "the network path stopped acknowledging what was sent")
            }
            _ => Self::new(DisconnectReason::ConnectionLost, format!("the connection broke: {cause}")),
        }
    }

    pub(crate) fn unreadable(cause: impl std::fmt::Display) -> Self {
        Self::new(DisconnectReason::ProtocolError, format!("the server sent something unusable: {cause}"))
    }

    /// The codes are those of [MS-RDPBCGR] 2.2.5.1.1.
    pub(crate) fn from_error_info(code: u32) -> Self {
        let (reason, message, hint) = meaning(code);
        let message = format!("{message} (error info {code:#x})");
        Self { hint: hint.to_owned(), error_info: Some(code), ..Self::new(reason, message) }
    }

    /// The error for a connection that ended before its desktop was ready.
    pub(crate) fn connect_error(&self) -> Error {
        let code = match self.reason {
            DisconnectReason::AccessDenied => ErrorCode::AuthenticationFailed,
            DisconnectReason::ProtocolError => ErrorCode::ProtocolError,
            _ => ErrorCode::ConnectionFailed,
        };
        let error = Error::new(code, &self.message).with_hint(&self.hint).with_detail("reason", self.reason);
        match self.error_info {
            Some(code) => error.with_detail("error_info", code),
            None => error,
        }
    }

    pub(crate) fn not_connected(&self) -> Error {
        self.connect_error().with_code(ErrorCode::NotConnected).with_detail("time_unix", self.time_unix)
    }
}

const SEE_LOG: &str = "Connect again; if it recurs, look in the server's log";
const LATER: &str = "Connect again in a minute or two";
const LICENCE: &str = "Have an administrator run the RD Licensing Diagnoser on the server";
const BROKER: &str = "Have an administrator check the collection in RD Connection Broker";

#[rustfmt::skip]
fn meaning(code: u32) -> (DisconnectReason, &'static str, &'static str) {
    use DisconnectReason::*;
    match code {
        0x1 => (Disconnected, "an administrator disconnected the session", "Ask why before connecting again"),
        0x2 => (Logoff, "an administrator logged the session off", "Ask why before connecting again"),
        0x3 => (TimeLimit, "the server's limit for idle sessions ran out", "Connect again, or have the limit raised"),
        0x4 => (TimeLimit, "the server's limit for a logon or an active session ran out", "Connect again, or have the limit raised"),
        0x5 => (TakenOver, "another connection took over the desktop", "Give each client an account of its own"),
        0x6 => (ServerError, "the server ran out of memory", "Close sessions or programs on it"),
        0x7 => (AccessDenied, "the server denied the connection", "Check that the account may log on remotely and that a session is free"),
        0x9 => (AccessDenied, "the account has no right to log on remotely", "Add it to the Remote Desktop Users group"),
        0xa => (AccessDenied, "the server accepts only a password that is typed afresh", "Turn off its policy \"Always prompt for password upon connection\""),
        0xb => (Disconnected, "the session was disconnected from inside its desktop", "Connect again to continue"),
        0xc => (Logoff, "the user logged off", "Connecting again starts a new desktop"),
        0xf => (ServerError, "the server's display driver did not start in time", LATER),
        0x10 => (ServerError, "the desktop's window manager (DWM) crashed", SEE_LOG),
        0x11 | 0x12 => (ServerError, "the server's display driver failed to start", "Update or change its graphics driver"),
        0x17 => (ServerError, "the session's Winlogon process crashed", SEE_LOG),
        0x18 => (ServerError, "the session's CSRSS process crashed", SEE_LOG),
        0x19 => (ServerShutdown, "the server is shutting down", "Connect again once it has been started"),
        0x1a => (ServerShutdown, "the server is restarting", LATER),
        0x100 => (Licensing, "the server's licensing component failed", LICENCE),
        0x101 => (Licensing, "the server found no licence server", LICENCE),
        0x102 => (Licensing, "no client access licence is left", "Free or buy licences, or use the admin option"),
        0x103 | 0x106..=0x108 => (Licensing, "the licensing exchange broke off", LICENCE),
        0x104 | 0x105 | 0x109 => (Licensing, "the server rejected this client's licence", LICENCE),
        0x10a => (Licensing, "the server is not licensed for remote connections", LICENCE),
        0x400 => (Broker, "the broker found no such desktop", "Check load_balance_info against the collection's .rdp file"),
        0x402 => (Broker, "the target desktop is leaving the broker", LATER),
        0x404 => (Broker, "the broker failed to redirect to the target desktop", BROKER),
        0x405 => (Broker, "the virtual machine could not be woken", BROKER),
        0x406 => (Broker, "the virtual machine could not be started", BROKER),
        0x407 => (Broker, "the virtual machine's address is unknown", BROKER),
        0x408 => (Broker, "the pool has no free desktop", LATER),
        0x409 => (Broker, "the broker cancelled the connection", LATER),
        0x410 => (Broker, "the broker rejected the connection's settings", "Fetch a fresh .rdp file"),
        0x411 => (Broker, "the virtual machine took too long to start", LATER),
        0x412 => (Broker, "the broker lost track of the virtual machine's session", BROKER),
        0x10ea => (ProtocolError, "the server rejected this client's capabilities", "Try graphics \"compact\""),
        0x1114 | 0x112d..=0x1132 => (ServerError, "the server's graphics subsystem failed", "Try the other graphics mode"),
        0x1191..=0x1195 => (ProtocolError, "the server could not encrypt or decrypt the connection", SEE_LOG),
        0x10c9..=0x11ff => (ProtocolError, "the server rejected a message from this client", "Report this code with the server's version"),
        _ => (ServerError, "the server ended the connection with a code that is not documented", SEE_LOG),
    }
}
