//! What a caller can ask of a connection.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::trust::CertificatePolicy;
use crate::{Drive, Error, Result, Seconds, Secret};

/// Whether to use Network Level Authentication, which checks the password before a desktop is started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Nla {
    /// If the server has it.
    Auto,
    /// Refuse a server without it.
    Required,
    /// Use plain TLS.
    Off,
}

/// How NLA proves who the user is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AuthenticationProtocol {
    /// NTLM version 2.
    Ntlm,
    /// Kerberos, with no fallback to NTLM.
    Kerberos,
}

/// How pictures travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Graphics {
    /// Lossless bitmaps, unless the server insists on the graphics pipeline.
    Exact,
    /// The graphics pipeline, which sends less and may alter pixels.
    Compact,
}

crate::settings! {
    /// Connects, and returns once the logon is confirmed and the desktop is painted.
    pub struct ConnectOptions {
        /// A name or address, with or without a port: `host`, `host:3390`, `[::1]:3390`.
        host: Option<String> = None,
        /// The port, if the host does not name it. 3389 by default.
        port: Option<u16> = None,
        /// An `.rdp` file for the options that are not given. What it asks for in vain is in the session's warnings.
        rdp_file: Option<PathBuf> = None,
        /// `user`, `DOMAIN\user` or `user@domain`.
        username: Option<String> = None,
        /// The account's password.
        password: Option<Secret> = None,
        /// The domain, if the user name does not name it.
        domain: Option<String> = None,
        /// Sends an empty password, which is otherwise taken for a lookup that failed.
        allow_empty_password: bool = false,
        /// The desktop's width, from 200 to 8192. 1280 by default.
        width: Option<u32> = None,
        /// The desktop's height, from 200 to 8192. 800 by default.
        height: Option<u32> = None,
        /// The display scale to ask for, from 100 to 500 percent.
        scale: Option<u32> = None,
        /// How long connecting may take in all.
        timeout: Seconds = Seconds::new(30),
        /// Whether to use NLA. `auto` by default.
        nla: Option<Nla> = None,
        /// How NLA authenticates. Kerberos if `kdc` is given, otherwise NTLM.
        authentication: Option<AuthenticationProtocol> = None,
        /// The Kerberos key distribution centre, as `host` or `host:port`.
        kdc: Option<String> = None,
        /// Returns at a login screen too, such as a banner or a password box, for the caller to answer.
        accept_login_screen: bool = false,
        /// Which certificates to accept. `first_use` by default.
        certificate_policy: Option<CertificatePolicy> = None,
        /// SHA-256 fingerprints. If any is given, only these certificates are accepted.
        fingerprints: Vec<String> = Vec::new(),
        /// The file of remembered certificates, instead of `RDP_KNOWN_HOSTS` or the user's own.
        known_hosts: Option<PathBuf> = None,
        /// An RD Gateway to go through, as `host` or `host:port`.
        gateway: Option<String> = None,
        /// The account for the gateway, if it is not the desktop's.
        gateway_username: Option<String> = None,
        /// The password for the gateway, if it is not the desktop's.
        gateway_password: Option<Secret> = None,
        /// As `fingerprints`, for the gateway's certificate.
        gateway_fingerprints: Vec<String> = Vec::new(),
        /// How pictures travel.
        graphics: Graphics = Graphics::Exact,
        /// Whether the server may compress what it sends, without loss. On by default.
        compression: Option<bool> = None,
        /// The remote keyboard layout by its xkb name, such as `de`, `ch-fr` or `us-dvorak`. `us` by default.
        keyboard_layout: Option<String> = None,
        /// Whether text that is typed by keys is read from the screen, to notice another layout or Caps Lock. It is not
        /// needed on Windows, nor with the agent.
        check_layout: bool = true,
        /// Whether to share a clipboard with the remote desktop. On by default.
        clipboard: Option<bool> = None,
        /// Local folders to share.
        drives: Vec<Drive> = Vec::new(),
        /// Secrets by name, for typing without handling them again.
        secrets: BTreeMap<String, Secret> = BTreeMap::new(),
        /// A program to start instead of the desktop's shell.
        initial_program: Option<String> = None,
        /// The initial program's folder.
        working_directory: Option<String> = None,
        /// A routing token for a load balancer or broker, such as `tsv://MS Terminal Services Plugin.1.Farm`.
        load_balance_info: Option<String> = None,
        /// Asks a Windows server for its administrative session.
        admin: Option<bool> = None,
        /// The name under which the server lists this client, of at most 15 characters.
        client_name: String = "rdp-automation".to_owned(),
        /// The time zone to announce, by its IANA name such as `Europe/Vienna`. This machine's by default.
        time_zone: Option<String> = None,
        /// The name under which this client takes a per-device licence. This machine's host name by default, so set it
        /// where that changes, as in containers.
        device_id: Option<String> = None,
        /// The folder in which licences are kept. By default `licences`, beside the file of remembered certificates.
        licences: Option<PathBuf> = None,
        /// How long the server may be silent before it is asked for a sign of life, which is no input. A dead path or
        /// server ends the connection within three times this. From 1 s to an hour, or 0 for never.
        keep_alive: Seconds = Seconds::new(30),
        /// Whether a server that has answered keep-alives, and then stops, counts as dead.
        drop_when_silent: bool = true,
        /// Whether input succeeds only once the server is known to have received it, which costs about a round trip.
        /// Without that, input into a dead link succeeds until the fault is noticed.
        confirm_input: bool = true,
        /// Asks the server for no pictures once nobody has looked or acted for this long. The next operation that needs
        /// the screen waits for a complete one.
        pause_after: Option<Seconds> = None,
        /// Refuses the shortcuts that lock or end a session, such as `win+l` and `ctrl+alt+delete`.
        block_session_keys: bool = false,
        /// Connects again after a drop, until a cause comes up that trying again cannot cure.
        reconnect: bool = false,
        /// The pause before the first such attempt. It doubles with each, up to a minute.
        reconnect_delay: Seconds = Seconds::new(1),
        /// A folder for a trace: a line for each operation, and captures of failures.
        trace: Option<PathBuf> = None,
        /// Also keeps the screen from before and after each action in the trace, which slows actions down.
        trace_screens: bool = false,
        /// A file for the first 64 MiB of what the server sends, without credentials, to replay in a test. It shows the
        /// screen, and what came over the clipboard, the drives and the agent. It is written when the connection ends.
        record: Option<PathBuf> = None,
    }
}

impl ConnectOptions {
    /// The default options for a host.
    pub fn new(host: impl Into<String>) -> Self {
        Self::default().host(host.into())
    }

    /// The default options for an `.rdp` file, which is read when connecting.
    pub fn from_rdp_file(path: impl Into<PathBuf>) -> Self {
        Self::default().rdp_file(path.into())
    }

    /// Options from `RDP_HOST`, `RDP_PORT`, `RDP_USERNAME` and `RDP_PASSWORD`. Nothing else reads those variables.
    pub fn from_env() -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let host = variable("RDP_HOST").ok_or_else(|| Error::invalid("RDP_HOST is not set"))?;
        let port = variable("RDP_PORT").map(|port| port.trim().parse::<u16>()).transpose();
        let port = port.map_err(|_| Error::invalid("RDP_PORT is not a number from 1 to 65535"))?;
        Ok(Self::new(host)
            .port(port)
            .username(variable("RDP_USERNAME"))
            .password(variable("RDP_PASSWORD").map(Secret::from)))
    }

    /// The user name and password.
    #[must_use]
    pub fn credentials(self, username: impl Into<String>, password: impl Into<Secret>) -> Self {
        self.username(username.into()).password(password.into())
    }

    /// Adds a fingerprint to those that are pinned.
    #[must_use]
    pub fn fingerprint(mut self, fingerprint: impl Into<String>) -> Self {
        self.fingerprints.push(fingerprint.into());
        self
    }

    /// Adds a drive.
    #[must_use]
    pub fn drive(mut self, drive: Drive) -> Self {
        self.drives.push(drive);
        self
    }

    /// Adds a named secret.
    #[must_use]
    pub fn secret(mut self, name: impl Into<String>, value: impl Into<Secret>) -> Self {
        self.secrets.insert(name.into(), value.into());
        self
    }
}
