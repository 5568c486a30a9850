//! Options, checked and completed before anything is sent.

use std::sync::Arc;

use ironrdp_connector::{BitmapConfig, Config, Credentials, DesktopSize};
use ironrdp_pdu::gcc::{ConnectionType, KeyboardType};
use ironrdp_pdu::nego::NegoRequestData;
use ironrdp_pdu::rdp::capability_sets::{BitmapCodecs, MajorPlatformType, RailSupportLevel};
use ironrdp_pdu::rdp::client_info::{CompressionType, PerformanceFlags, TimezoneInfo};
use ironrdp_pdu::rdp::session_info::ServerAutoReconnect;

use super::account::{Account, check_field};
use super::address::{Address, RDP_PORT};
use super::gateway::Gateway;
use super::licences::Licences;
use super::monitors::Monitors;
use super::options::{AuthenticationProtocol, ConnectOptions, Graphics, Nla};
use super::proxy::Proxy;
use super::rdstls::OneTimeLogon;
use super::recording::Recorder;
use super::route::Route;
use super::trust::TrustRules;
use super::{rdp_file, time_zone, vm_console};
use crate::drives::{self, Root};
use crate::input::LayoutName;
use crate::remote_app::Launch;
use crate::{Error, ErrorCode, Result, Seconds};

/// [MS-RDPEDISP] 2.2.2.2.1.
const SIDE_PIXELS: std::ops::RangeInclusive<u32> = 200..=8192;
/// What is left of an X.224 request's 254 bytes.
const MAX_TOKEN_BYTES: usize = 238;
/// In UTF-16 units ([MS-RDPBCGR] 2.2.1.3.2).
const MAX_CLIENT_NAME_UNITS: usize = 15;
const MAX_COOKIE_CHARACTERS: usize = 64;
const DEFAULT_WIDTH: u32 = 1280;
const DEFAULT_HEIGHT: u32 = 800;
const DEFAULT_TIMEOUT: Seconds = Seconds::new(30);
/// A second factor gives its user a minute to answer.
const DEFAULT_GATEWAY_TIMEOUT: Seconds = Seconds::new(120);
const MAX_BLOB_UNITS: usize = 8192;

pub(crate) fn check_size(width: u32, height: u32) -> Result<()> {
    if SIDE_PIXELS.contains(&width) && SIDE_PIXELS.contains(&height) {
        return Ok(());
    }
    let (least, most) = SIDE_PIXELS.into_inner();
    Err(Error::invalid(format!("a desktop of {width}x{height}: each side must be {least} to {most} pixels")))
}

pub(super) fn timeout_of(options: &ConnectOptions) -> Seconds {
    let has_gateway = options.gateway.as_ref().is_some_and(|gateway| !gateway.is_empty());
    options.timeout.unwrap_or(if has_gateway { DEFAULT_GATEWAY_TIMEOUT } else { DEFAULT_TIMEOUT })
}

/// Where the next attempt goes, and as whom. A redirection changes it.
#[derive(Clone)]
pub(super) struct Plan {
    pub options: ConnectOptions,
    pub address: Address,
    pub account: Account,
    pub nla: Nla,
    pub authentication: AuthenticationProtocol,
    pub trust: TrustRules,
    /// For the gateway and the KDC proxy.
    pub edge_trust: TrustRules,
    pub route: Route,
    /// Whether the server is asked to log the account on by itself.
    pub logs_on: bool,
    pub preconnection_blob: Option<String>,
    pub monitors: Monitors,
    pub remote_app: Option<Launch>,
    /// Whether an earlier connection has started the RemoteApp.
    pub resumes: bool,
    pub layout: LayoutName,
    pub size: DesktopSize,
    pub routing_token: Option<String>,
    pub uses_pipeline: bool,
    pub redirected_session: Option<u32>,
    pub password_cookie: Option<Vec<u8>>,
    pub one_time_logon: Option<OneTimeLogon>,
    pub reconnect_cookie: Option<ServerAutoReconnect>,
    pub gateway: Option<Gateway>,
    pub roots: Vec<Root>,
    pub licences: Licences,
    pub recorder: Option<Recorder>,
    pub time_zone: TimezoneInfo,
    pub warnings: Vec<String>,
}

impl Plan {
    /// Touches the disk.
    pub fn new(mut options: ConnectOptions) -> Result<Self> {
        let rdp_file::Applied { warnings, logs_on } = match options.rdp_file.clone() {
            Some(path) => rdp_file::apply(&path, &mut options)?,
            None => rdp_file::Applied::default(),
        };
        for warning in &warnings {
            tracing::warn!("{warning}");
        }
        let host = options.host.as_deref().ok_or_else(|| Error::invalid("a host is needed"))?;
        let usual_port = if options.vm_id.is_some() { vm_console::PORT } else { RDP_PORT };
        let address = Address::parse(host, options.port, usual_port)?;
        let username = options.username.as_deref().unwrap_or_default();
        let password = options.password.clone();
        let account = Account::parse(username, options.domain.as_deref(), password.unwrap_or_default())?;

        check_credentials(&options, &account)?;
        let monitors = Monitors::parse(options.monitors.as_deref().unwrap_or_default())?;
        let size = desktop_size(&options, &monitors)?;
        check_settings(&options)?;
        let trust = TrustRules::new(options.certificate_policy, &options.fingerprints, options.known_hosts.clone())?;
        let implied =
            if options.kdc.is_some() { AuthenticationProtocol::Kerberos } else { AuthenticationProtocol::Ntlm };
        let authentication = options.authentication.unwrap_or(implied);
        let edge_trust =
            TrustRules::new(options.certificate_policy, &options.gateway_fingerprints, options.known_hosts.clone())?;
        let proxy = options.proxy.as_ref().map(|url| url.expose().trim()).filter(|url| !url.is_empty());
        let route = Route {
            proxy: proxy.map(Proxy::parse).transpose()?,
            keep_alive: Some(options.keep_alive.duration()).filter(|interval| !interval.is_zero()),
        };
        Ok(Self {
            gateway: Gateway::from_options(&options, &account, &edge_trust, &route)?,
            nla: nla_for(&options, authentication, &account)?,
            logs_on: logs_on && !account.user.is_empty() && options.vm_id.is_none(),
            preconnection_blob: preconnection_blob(&options)?,
            remote_app: Launch::from_options(&options)?,
            resumes: false,
            one_time_logon: None,
            edge_trust,
            route,
            monitors,
            roots: drives::open_roots(&options.drives)?,
            address,
            account,
            authentication,
            trust: TrustRules { has_kerberos: authentication == AuthenticationProtocol::Kerberos, ..trust },
            licences: Licences::new(&options)?,
            recorder: Recorder::from_options(&options)?,
            time_zone: time_zone::describe(options.time_zone.as_deref(), jiff::Timestamp::now())?,
            layout: options.keyboard_layout.as_deref().map_or(Ok(LayoutName::US), LayoutName::parse)?,
            size,
            routing_token: match options.load_balance_info.as_deref() {
                None | Some("") => None,
                Some(token) => Some(routing_token(token)?),
            },
            uses_pipeline: options.graphics == Graphics::Compact,
            redirected_session: None,
            password_cookie: None,
            reconnect_cookie: None,
            warnings,
            options,
        })
    }

    pub fn is_vm_console(&self) -> bool {
        self.options.vm_id.is_some()
    }

    pub fn connector_config(&self) -> Config {
        let options = &self.options;
        // Credentials could not be taken out of a compressed recording.
        let compresses = options.compression.unwrap_or(true) && self.recorder.is_none();
        // Hyper-V's account is none of the guest's business.
        let account = if self.is_vm_console() { &Account::default() } else { &self.account };
        let password = if options.restricted_admin { "" } else { account.password.expose() };
        // Load balancers keep a user on one server by this cookie. It is a header, sent before TLS.
        let cookie = account.user.chars().filter(char::is_ascii_graphic).take(MAX_COOKIE_CHARACTERS).collect();
        Config {
            desktop_size: self.size,
            desktop_scale_factor: options.scale.unwrap_or(0),
            enable_tls: self.nla != Nla::Required,
            enable_credssp: self.nla != Nla::Off,
            credentials: Credentials::UsernamePassword {
                username: account.user.clone(),
                password: password.to_owned(),
            },
            domain: account.domain.clone(),
            request_data: (!account.user.is_empty()).then_some(NegoRequestData::cookie(cookie)),
            autologon: self.logs_on,
            client_name: options.client_name.clone(),
            keyboard_layout: self.layout.id(),
            alternate_shell: options.initial_program.clone().unwrap_or_default(),
            work_dir: options.working_directory.clone().unwrap_or_default(),
            // With no codecs on offer, a server has only the lossless bitmap formats.
            bitmap: Some(BitmapConfig { lossy_compression: false, color_depth: 32, codecs: BitmapCodecs(Vec::new()) }),
            support_dyn_vc_gfx_protocol: self.uses_pipeline,
            compression_type: compresses.then_some(CompressionType::K64),
            // Decoration and animation only delay the moment at which a screen has settled.
            performance_flags: PerformanceFlags::DISABLE_WALLPAPER
                | PerformanceFlags::DISABLE_FULLWINDOWDRAG
                | PerformanceFlags::DISABLE_MENUANIMATIONS
                | PerformanceFlags::DISABLE_CURSOR_SHADOW
                | PerformanceFlags::ENABLE_FONT_SMOOTHING,
            // Windows otherwise does not measure the link, and paces its pictures for 10 Mbit/s.
            connection_type: ConnectionType::Autodetect,
            enable_server_pointer: true,
            pointer_software_rendering: false,
            keyboard_type: KeyboardType::IBM_ENHANCED,
            keyboard_subtype: 0,
            keyboard_functional_keys_count: 12,
            client_build: 2600,
            client_dir: r"C:\Windows\System32\mstscax.dll".to_owned(),
            platform: MajorPlatformType::UNSPECIFIED,
            enable_standard_rdp_security: false,
            enable_audio_playback: false,
            enable_audio_capture: false,
            remote_application_mode: self.remote_app.is_some(),
            rail_support_level: RailSupportLevel::SUPPORTED,
            relative_mouse_input: false,
            timezone_info: self.time_zone.clone(),
            ime_file_name: String::new(),
            dig_product_id: String::new(),
            monitor_layout: self.monitors.announcement(),
            monitor_extended_layout: None,
            desktop_physical_size: None,
            desktop_orientation: None,
            device_scale_factor: None,
            hardware_id: Some(self.licences.hardware_id),
            license_cache: Some(Arc::new(self.licences.clone())),
            multitransport_flags: None,
        }
    }
}

fn desktop_size(options: &ConnectOptions, monitors: &Monitors) -> Result<DesktopSize> {
    let (width, height) = match monitors.whole() {
        Some(whole) => (whole.width, whole.height),
        None => (options.width.unwrap_or(DEFAULT_WIDTH), options.height.unwrap_or(DEFAULT_HEIGHT)),
    };
    check_size(width, height)?;
    Ok(DesktopSize { width: width as u16, height: height as u16 })
}

fn nla_for(options: &ConnectOptions, authentication: AuthenticationProtocol, account: &Account) -> Result<Nla> {
    let needs = [
        ("Kerberos", authentication == AuthenticationProtocol::Kerberos),
        ("Restricted Admin mode", options.restricted_admin),
        ("Hyper-V's console", options.vm_id.is_some()),
    ];
    let nla = if account.user.is_empty() { Nla::Off } else { options.nla.unwrap_or(Nla::Auto) };
    match needs.into_iter().find(|(_, is_used)| *is_used) {
        Some((what, _)) if nla == Nla::Off => Err(Error::invalid(format!("{what} needs NLA and an account"))),
        Some(_) => Ok(Nla::Required),
        None => Ok(nla),
    }
}

fn preconnection_blob(options: &ConnectOptions) -> Result<Option<String>> {
    match (&options.vm_id, &options.preconnection_blob) {
        (Some(_), Some(_)) => Err(Error::invalid("give vm_id or preconnection_blob, not both")),
        (Some(id), None) => vm_console::blob(id).map(Some),
        (None, blob) => {
            let units = blob.iter().flat_map(|blob| blob.encode_utf16()).count();
            Error::check_limit("the length of the preconnection blob", units, MAX_BLOB_UNITS)?;
            Ok(blob.clone())
        }
    }
}

fn check_credentials(options: &ConnectOptions, account: &Account) -> Result<()> {
    // Windows writes a smart card's certificate in place of a user name in this way.
    if account.user.starts_with("@@") {
        let message = "this user name stands for a smart card, and smart cards are not supported";
        return Err(Error::new(ErrorCode::Unsupported, message).with_hint("Use an account with a password"));
    }
    let is_anonymous = account.user.is_empty();
    if is_anonymous && (!options.accept_login_screen || options.nla == Some(Nla::Required)) {
        return Err(Error::invalid("a user name is needed").with_hint("Or set accept_login_screen, without NLA"));
    }
    if !is_anonymous && account.password.expose().is_empty() && !options.allow_empty_password {
        return Err(Error::invalid("the password is empty")
            .with_hint("Check where it comes from, or set allow_empty_password if the account has none"));
    }
    Ok(())
}

/// Checks the options that only have to be within a range.
fn check_settings(options: &ConnectOptions) -> Result<()> {
    if let Some(scale) = options.scale
        && !(100..=500).contains(&scale)
    {
        return Err(Error::invalid(format!("a scale is 100 to 500 percent, not {scale}")));
    }
    check_field("the initial program", options.initial_program.as_deref().unwrap_or_default())?;
    check_field("the working directory", options.working_directory.as_deref().unwrap_or_default())?;
    check_field("the client name", &options.client_name)?;
    Error::check_limit(
        "the length of the client name",
        options.client_name.encode_utf16().count(),
        MAX_CLIENT_NAME_UNITS,
    )?;

    let keep_alive = options.keep_alive.duration();
    if !keep_alive.is_zero() && !(1..=3600).contains(&keep_alive.as_secs()) {
        return Err(Error::invalid(format!("keep_alive is 0, or from 1 s to an hour, not {}", options.keep_alive)));
    }
    if options.pause_after.is_some_and(|after| after.duration().as_secs() == 0) {
        return Err(Error::invalid("pause_after is at least 1 s"));
    }
    Ok(())
}

/// What IronRDP is told for these options, so that the benchmarks' bare loop gets the same codecs.
pub fn connector_config(options: ConnectOptions) -> Result<Config> {
    Plan::new(options).map(|plan| plan.connector_config())
}

/// A routing token without its line break, checked to stay one line of the request.
pub(super) fn routing_token(token: &str) -> Result<String> {
    let token = token.trim_end_matches(['\r', '\n', '\0']);
    Error::check_limit("the length of the routing token", token.len(), MAX_TOKEN_BYTES)?;
    if token.contains(char::is_control) {
        return Err(Error::invalid("the routing token contains a control character"));
    }
    Ok(token.to_owned())
}
