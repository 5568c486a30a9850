//! What a session tells about itself.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{AuthenticationProtocol, CertificateTrust, Connection, Disconnect, Rect, ServerKind};

/// What a session is connected to, and how.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionInfo {
    /// The host that serves the desktop, after any redirection.
    pub host: String,
    /// Its port.
    pub port: u16,
    /// The account, as `DOMAIN\user` if it has a domain.
    pub username: String,
    /// Whether the connection is still up.
    pub connected: bool,
    /// Why it ended, if it has.
    pub disconnect: Option<Disconnect>,
    /// False only when a login screen was accepted and no logon has followed. On Windows, only its notice confirms one.
    pub logon_confirmed: bool,
    /// How NLA authenticated; absent without NLA.
    pub authentication: Option<AuthenticationProtocol>,
    /// The SHA-256 fingerprint of the server's certificate.
    pub fingerprint: String,
    /// Why the certificate was accepted.
    pub certificate_trust: CertificateTrust,
    /// The server's make, judged by its capabilities.
    pub server: ServerKind,
    /// The desktop's width, which the server may have chosen.
    pub width: u32,
    /// The desktop's height.
    pub height: u32,
    /// Each monitor's part of the desktop, the primary one first.
    pub monitors: Vec<Rect>,
    /// Whether frames hold exactly the server's pixels.
    pub exact_frames: bool,
    /// The keyboard layout that keys are chosen by: the one that was announced, unless the agent has found another.
    pub keyboard_layout: String,
    /// The number of the newest event.
    pub event_seq: u64,
    /// Settings that could not be honoured, and any question that Windows is asking in place of the desktop.
    pub warnings: Vec<String>,
    /// When this connection was made, in seconds since 1970.
    pub connected_unix: f64,
    /// How long it has lasted by the monotonic clock, which on Linux and macOS stands still while this machine sleeps.
    pub uptime_seconds: f64,
    /// The same by the wall clock.
    pub wall_uptime_seconds: f64,
    /// How much of that this machine slept or this process was stopped, at least.
    pub slept_seconds: f64,
    /// Whether the server has shown that it answers keep-alives. Only then does its silence end the connection.
    pub answers_keep_alive: bool,
    /// Whether the server has been asked for no pictures, as nobody was watching.
    pub screen_paused: bool,
    /// Whether a lock screen is in front. Absent unless the agent has told.
    pub locked: Option<bool>,
    /// Why the connection before this one ended, if there was one.
    pub previous_disconnect: Option<Disconnect>,
    /// How reconnecting has gone, if it was asked for.
    pub reconnect: Option<ReconnectStatus>,
}

/// How reconnecting has gone.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReconnectStatus {
    /// Whether it is still trying, or would after a drop.
    pub armed: bool,
    /// How often it has succeeded.
    pub reconnects: u32,
    /// The attempts in this outage.
    pub attempts: u32,
    /// When this outage began, in seconds since 1970.
    pub outage_since_unix: Option<f64>,
    /// When the next attempt is due, likewise.
    pub next_attempt_unix: Option<f64>,
    /// Why the last attempt failed.
    pub last_error: Option<String>,
    /// Why it has stopped for good.
    pub stopped: Option<ReconnectStop>,
}

/// Why a session no longer reconnects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReconnectStop {
    /// The caller closed the session.
    Closed,
    /// The server refused the logon. More attempts could lock the account.
    AuthenticationFailed,
    /// A server without NLA gave no sign of a logon, and may have refused it.
    LogonUnconfirmed,
    /// The certificate is no longer an accepted one, or the server has lowered its security.
    CertificateChanged,
    /// Another connection took the desktop.
    TakenOver,
    /// The user logged off or was logged off.
    Logoff,
    /// The server or an administrator ended the connection on purpose.
    EndedByServer,
    /// Three connections in a row each lasted less than two minutes.
    Flapping,
    /// The options no longer work with this server.
    Unsupported,
}

impl Connection {
    /// What is known about the connection, also after it has ended.
    pub fn info(&self) -> SessionInfo {
        let state = self.shared.state();
        let established = &self.established;
        SessionInfo {
            host: established.address.host.clone(),
            port: established.address.port,
            username: established.username.clone(),
            connected: state.ending.is_none(),
            disconnect: state.ending.clone(),
            logon_confirmed: state.logon.is_confirmed,
            authentication: established.authentication,
            fingerprint: established.fingerprint.to_string(),
            certificate_trust: established.trust,
            server: self.server.kind,
            width: state.framebuffer.bounds().width,
            height: state.framebuffer.bounds().height,
            monitors: established.monitors().of(state.framebuffer.bounds()),
            exact_frames: established.codecs.are_lossless(self.server)
                && !established.may_be_garbled
                && !state.has_holes,
            keyboard_layout: self.keyboard.lock().layout.name.as_str().to_owned(),
            event_seq: state.events.last_seq(),
            connected_unix: state.uptime.began_unix(),
            uptime_seconds: state.uptime.monotonic_seconds(),
            wall_uptime_seconds: state.uptime.wall_seconds(),
            slept_seconds: state.uptime.slept_seconds(),
            answers_keep_alive: state.answers_keep_alive,
            screen_paused: state.audience.is_paused,
            locked: None,
            previous_disconnect: None,
            reconnect: None,
            warnings: established.warnings.iter().cloned().chain(state.logon.dialog.map(str::to_owned)).collect(),
        }
    }
}
