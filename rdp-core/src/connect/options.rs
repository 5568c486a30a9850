//! What a caller can ask of a connection.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rdp_macros::parameters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::proxy::Proxy;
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

/// Connects, and returns once the logon is confirmed and the desktop is painted.
#[parameters]
pub struct ConnectOptions {
    /// A name or address, with or without a port: `host`, `host:3390`, `[::1]:3390`.
    pub host: Option<String>,
    /// The port, if the host does not name it. 3389 by default, and 2179 with `vm_id`.
    pub port: Option<u16>,
    /// An `.rdp` file for the options that are not given. What it asks for in vain is in the session's warnings.
    pub rdp_file: Option<PathBuf>,
    /// `user`, `DOMAIN\user` or `user@domain`.
    pub username: Option<String>,
    /// The account's password.
    pub password: Option<Secret>,
    /// The domain, if the user name does not name it.
    pub domain: Option<String>,
    /// Sends an empty password, which is otherwise taken for a lookup that failed.
    pub allow_empty_password: bool,
    /// The desktop's width, from 200 to 8192. 1280 by default.
    pub width: Option<u32>,
    /// The desktop's height, from 200 to 8192. 800 by default.
    pub height: Option<u32>,
    /// Several monitors in place of `width` and `height`, such as `1280x800+0+0,1024x800+1280+0`. The first is the
    /// primary one.
    pub monitors: Option<String>,
    /// The display scale to ask for, from 100 to 500 percent.
    pub scale: Option<u32>,
    /// How long connecting may take in all. 30 s by default, and 120 s through a gateway, which may wait for a second
    /// factor.
    pub timeout: Option<Seconds>,
    /// How long locators wait, where a call gives no `timeout` of its own.
    #[default(Seconds::new(5))]
    pub default_timeout: Seconds,
    /// Whether to use NLA. `auto` by default.
    pub nla: Option<Nla>,
    /// How NLA authenticates. Kerberos if `kdc` is given, otherwise NTLM.
    pub authentication: Option<AuthenticationProtocol>,
    /// The Kerberos key distribution centre, as `host` or `host:port`, or a KDC proxy, as `https://host/KdcProxy`.
    pub kdc: Option<String>,
    /// Logs on in Restricted Admin mode, in which the server never gets the password.
    pub restricted_admin: bool,
    /// Returns at a login screen too, such as a banner or a password box, for the caller to answer.
    pub accept_login_screen: bool,
    /// Which certificates to accept. `first_use` by default.
    pub certificate_policy: Option<CertificatePolicy>,
    /// SHA-256 fingerprints. If any is given, only these certificates are accepted.
    pub fingerprints: Vec<String>,
    /// The file of remembered certificates, instead of `RDP_KNOWN_HOSTS` or the user's own.
    pub known_hosts: Option<PathBuf>,
    /// An RD Gateway to go through, as `host` or `host:port`.
    pub gateway: Option<String>,
    /// The account for the gateway, if it is not the desktop's.
    pub gateway_username: Option<String>,
    /// The password for the gateway, if it is not the desktop's.
    pub gateway_password: Option<Secret>,
    /// How to authenticate to the gateway. NTLM by default, or Basic where it has nothing better.
    pub gateway_authentication: Option<AuthenticationProtocol>,
    /// An access token for the gateway, in place of an account.
    pub gateway_token: Option<Secret>,
    /// As `fingerprints`, for the certificates of the gateway and of a KDC proxy.
    pub gateway_fingerprints: Vec<String>,
    /// Agrees to the gateway's consent message. Without this, such a message is an error that quotes it.
    pub accept_gateway_consent: bool,
    /// A proxy to go through, as `http://host:port` or `socks5://host:port`, with `user:password@` before the host if
    /// it asks for them.
    pub proxy: Option<Secret>,
    /// The id of a Hyper-V virtual machine, whose console is then shown. The host and the account are Hyper-V's.
    pub vm_id: Option<String>,
    /// A text that tells another kind of server which desktop is meant, before RDP begins.
    pub preconnection_blob: Option<String>,
    /// How pictures travel.
    #[default(Graphics::Exact)]
    pub graphics: Graphics,
    /// Whether the server may compress what it sends, without loss. On by default.
    pub compression: Option<bool>,
    /// The remote keyboard layout by its xkb name, such as `de`, `ch-fr` or `us-dvorak`. `us` by default.
    pub keyboard_layout: Option<String>,
    /// Whether text that is typed by keys is read from the screen, to notice another layout or Caps Lock. It is not
    /// needed on Windows, nor with the agent.
    #[default(true)]
    pub check_layout: bool,
    /// Whether to share a clipboard with the remote desktop. On by default.
    pub clipboard: Option<bool>,
    /// Local folders to share.
    pub drives: Vec<Drive>,
    /// Secrets by name, for typing without handling them again.
    pub secrets: BTreeMap<String, Secret>,
    /// A program to start instead of the desktop's shell.
    pub initial_program: Option<String>,
    /// A RemoteApp to show instead of a desktop: its alias, such as `||Calculator`, or its path.
    pub remote_app: Option<String>,
    /// The RemoteApp's command line, without the program.
    pub remote_app_arguments: Option<String>,
    /// The folder of the initial program or the RemoteApp.
    pub working_directory: Option<String>,
    /// A routing token for a load balancer or broker, such as `tsv://MS Terminal Services Plugin.1.Farm`.
    pub load_balance_info: Option<String>,
    /// Asks a Windows server for its administrative session.
    pub admin: Option<bool>,
    /// The name under which the server lists this client, of at most 15 characters.
    #[default("rdp-automation".to_owned())]
    pub client_name: String,
    /// The time zone to announce, by its IANA name such as `Europe/Vienna`. This machine's by default.
    pub time_zone: Option<String>,
    /// The name under which this client takes a per-device licence. This machine's host name by default, so set it
    /// where that changes, as in containers.
    pub device_id: Option<String>,
    /// The folder in which licences are kept. By default `licences`, beside the file of remembered certificates.
    pub licences: Option<PathBuf>,
    /// How long the server may be silent before it is asked for a sign of life, which is no input. A dead path or
    /// server ends the connection within three times this. From 1 s to an hour, or 0 for never.
    #[default(Seconds::new(30))]
    pub keep_alive: Seconds,
    /// Whether a server that has answered keep-alives, and then stops, counts as dead.
    #[default(true)]
    pub drop_when_silent: bool,
    /// Whether input succeeds only once the server is known to have received it, which costs about a round trip.
    /// Without that, input into a dead link succeeds until the fault is noticed.
    #[default(true)]
    pub confirm_input: bool,
    /// Asks the server for no pictures once nobody has looked or acted for this long. The next operation that needs
    /// the screen waits for a complete one.
    pub pause_after: Option<Seconds>,
    /// Refuses the shortcuts that lock or end a session, such as `win+l` and `ctrl+alt+delete`.
    pub block_session_keys: bool,
    /// Connects again after a drop, until a cause comes up that trying again cannot cure.
    pub reconnect: bool,
    /// The pause before the first such attempt. It doubles with each, up to a minute.
    #[default(Seconds::new(1))]
    pub reconnect_delay: Seconds,
    /// A folder for a trace: a line for each operation, and captures of failures.
    pub trace: Option<PathBuf>,
    /// Also keeps the screen from before and after each action in the trace, which slows actions down.
    pub trace_screens: bool,
    /// Also keeps typed texts and what each call returned in the trace. A password that is typed as plain text is then in it.
    pub trace_values: bool,
    /// A file for the first 64 MiB of what the server sends, without credentials, to replay in a test. It shows the
    /// screen, and what came over the clipboard, the drives and the agent. It is written when the connection ends.
    pub record: Option<PathBuf>,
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

    /// Every password, token and named secret in it.
    #[doc(hidden)]
    pub fn all_secrets(&self) -> Vec<Secret> {
        let proxy = self.proxy.as_ref().and_then(|url| Proxy::parse(url.expose()).ok());
        let given = [&self.password, &self.gateway_password, &self.gateway_token].into_iter().flatten();
        given.chain(self.secrets.values()).cloned().chain(proxy.map(|proxy| proxy.password)).collect()
    }
}
