//! `.rdp` files, as mstsc and brokers save them.

use std::collections::BTreeMap;
use std::path::Path;

use super::address::{Address, RDP_PORT};
use super::{AuthenticationProtocol, CertificatePolicy, ConnectOptions, Nla, text_file, vm_console};
use crate::{Error, ErrorCode, Result};

const MAX_FILE_BYTES: usize = 1 << 20;

/// Settings that concern only a person's client: its window, its looks, its prompts, its caches and its tuning.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "allow desktop composition", "allow font smoothing", "audiomode", "audioqualitymode", "auto connect",
    "autoreconnect max retries", "autoreconnection enabled", "bandwidthautodetect", "bitmapcachepersistenable",
    "bitmapcachesize", "connection type", "desktop size id", "disable ctrl+alt+del", "disable cursor setting",
    "disable full window drag", "disable menu anims", "disable themes", "disable wallpaper", "disableconnectionsharing",
    "disableprinterredirection", "disableremoteappcapscheck", "displayconnectionbar", "dynamic resolution",
    "enablesuperpan", "enableworkspacereconnect", "encode redirected video capture", "gatewaybrokeringtype",
    "gatewaycredentialssource", "gatewayprofileusagemethod", "keyboardhook", "maximizetocurrentdisplays",
    "negotiate security layer", "networkautodetect", "pinconnectionbar", "prompt for credentials",
    "prompt for credentials on client", "promptcredentialonce", "public mode", "redirectdirectx",
    "remoteappmousemoveinject", "remoteapplicationexpandcmdline", "remoteapplicationexpandworkingdir",
    "remoteapplicationfileextensions", "remoteapplicationguid", "remoteapplicationicon", "remoteapplicationname",
    "screen mode id", "session bpp", "singlemoninwindowedmode", "smart sizing", "superpanaccelerationfactor",
    "targetisaadjoined", "use redirection server name", "videoplaybackmode", "winposstr", "workspace id",
];
/// CoRD names its own settings in this way.
const HARMLESS_PREFIX: &str = "cord ";

/// What applying a file has found.
#[derive(Debug)]
pub(crate) struct Applied {
    /// What could not be honoured.
    pub warnings: Vec<String>,
    /// False if an attempt to log on by itself could only count against the account.
    pub logs_on: bool,
}

impl Default for Applied {
    fn default() -> Self {
        Self { warnings: Vec::new(), logs_on: true }
    }
}

/// The settings of a file that have not been used yet, by lower-case name.
struct Settings<'a> {
    path: &'a Path,
    values: BTreeMap<String, String>,
}

/// Fills in the options that the caller left open. Touches the disk.
/// Values are never quoted, since brokers put tokens and passwords in them.
pub(crate) fn apply(path: &Path, options: &mut ConnectOptions) -> Result<Applied> {
    let text = text_file::read(std::fs::File::open(path), path, "the size of the .rdp file", MAX_FILE_BYTES)?;

    let mut settings = Settings { path, values: BTreeMap::new() };
    let mut warnings = Vec::new();
    for (number, line) in (1..).zip(text_file::lines(&text)) {
        if line.trim().is_empty() {
            continue;
        }
        match line.splitn(3, ':').map(str::trim).collect::<Vec<_>>()[..] {
            [name, "s" | "i" | "b" | "S" | "I" | "B", value] => {
                settings.values.insert(name.to_lowercase(), value.to_owned());
            }
            _ => warnings.push(format!("line {number} of the .rdp file is not name:type:value, and was skipped")),
        }
    }
    settings.values.retain(|_, value| !value.is_empty());
    settings.refuse_unsupported()?;
    settings.apply_address(options)?;
    settings.apply_gateway(options)?;
    let turns_nla_off = settings.apply_logon(options)?;
    settings.apply_desktop(options)?;
    let has_program = settings.apply_program(options)?;

    // A privileged-access gateway's file has its ticket in the start program. The farms' RemoteApp files have NLA.
    let has_a_ticket = has_program && (turns_nla_off || options.remote_app.is_none());
    let is_passwordless = has_a_ticket && options.password.is_none() && options.nla != Some(Nla::Required);
    let logs_on = !is_passwordless || turns_nla_off || options.allow_empty_password;
    if is_passwordless {
        options.allow_empty_password = true;
        options.nla = options.nla.or(Some(Nla::Off));
    }

    for (name, _) in settings.values.iter().filter(|(name, value)| !is_harmless(name, value)) {
        warnings.push(format!("the .rdp setting {name:?} is not honoured: {}", why_not_honoured(name)));
    }
    Ok(Applied { warnings, logs_on })
}

/// With a zero, a setting turns off some feature that this client does not have.
fn is_harmless(name: &str, value: &str) -> bool {
    (value == "0" && name != "authentication level") || HARMLESS.contains(&name) || name.starts_with(HARMLESS_PREFIX)
}

fn why_not_honoured(name: &str) -> &'static str {
    match name {
        "drivestoredirect" | "redirectdrives" => "a file cannot share folders; use the drives option",
        "authentication level" => "a file cannot weaken certificate checks; use the certificate_policy option",
        "password 51" => "only the Windows account that saved it can read it; use the password option",
        "signature" | "signscope" => "the file's signature is not checked",
        "use multimon" | "span monitors" | "selectedmonitors" => "there are no local monitors; use the monitors option",
        _ => "this client has no such feature",
    }
}

// Reading a setting removes it, which marks it as used. So each is read even if the caller's option wins.
impl Settings<'_> {
    fn text(&mut self, name: &str) -> Result<Option<String>> {
        match self.values.remove(name) {
            Some(value) if value.contains(char::REPLACEMENT_CHARACTER) => {
                Err(Error::file("read", self.path, format!("{name:?} is not Unicode"))
                    .with_hint("Save the file as UTF-8 or UTF-16"))
            }
            value => Ok(value),
        }
    }

    fn number<T: std::str::FromStr>(&mut self, name: &str) -> Result<Option<T>> {
        let number = self.values.remove(name).map(|value| value.parse()).transpose();
        number.map_err(|_| Error::file("read", self.path, format!("{name:?} is not a whole number in its range")))
    }

    fn flag(&mut self, name: &str) -> Result<Option<bool>> {
        Ok(self.number::<u32>(name)?.map(|value| value != 0))
    }

    fn is_on(&self, name: &str) -> bool {
        self.values.get(name).is_some_and(|value| value != "0")
    }

    fn refuse_unsupported(&self) -> Result<()> {
        const SMART_CARD: &str = "1";
        let has_gateway = self.is_on("gatewayhostname") && self.is_on("gatewayusagemethod");
        let gateway_credentials = self.values.get("gatewaycredentialssource").filter(|_| has_gateway);
        let (what, hint) = if ["resourceprovider", "armpath", "wvd endpoint pool"].iter().any(|name| self.is_on(name)) {
            ("Azure Virtual Desktop or Windows 365", "Connect to the session host itself, from inside its network")
        } else if self.is_on("enablerdsaadauth") {
            ("a Microsoft Entra ID sign-in", "If the host also takes passwords, set enablerdsaadauth to 0")
        } else if gateway_credentials.is_some_and(|source| source == SMART_CARD) {
            ("a gateway that takes a smart card", "If it also takes passwords, set gatewaycredentialssource to 0")
        } else {
            return Ok(());
        };
        let message = format!("{} is for {what}, which is not supported", self.path.display());
        Err(Error::new(ErrorCode::Unsupported, message).with_hint(hint))
    }

    fn apply_address(&mut self, options: &mut ConnectOptions) -> Result<()> {
        let alternate = self.text("alternate full address")?;
        let main = self.text("full address")?;
        let port = self.number("server port")?;
        // Hyper-V's files turn the negotiation off.
        let blob = self.text("pcb")?;
        let is_direct = self.flag("negotiate security layer")? == Some(false);
        if options.vm_id.is_none() && options.preconnection_blob.is_none() {
            let has_console_port = port == Some(vm_console::PORT)
                || main.as_ref().is_some_and(|main| main.ends_with(&format!(":{}", vm_console::PORT)));
            let option =
                if is_direct || has_console_port { &mut options.vm_id } else { &mut options.preconnection_blob };
            *option = blob;
        }
        if options.host.is_none() {
            let written = alternate
                .or(main)
                .ok_or_else(|| Error::file("use", self.path, "it has no \"full address:s:\" line"))?;
            let usual_port = if options.vm_id.is_some() { vm_console::PORT } else { RDP_PORT };
            let address = Address::parse(&written, None, port.unwrap_or(usual_port))?;
            options.host = Some(address.host);
            options.port = options.port.or(Some(address.port));
        }
        let token = self.text("loadbalanceinfo")?;
        options.load_balance_info = options.load_balance_info.take().or(token);
        Ok(())
    }

    fn apply_gateway(&mut self, options: &mut ConnectOptions) -> Result<()> {
        // 1 is "always" and 2 is "unless the host is local". The others are "never", or refer to mstsc's own settings.
        let gateway = self.text("gatewayhostname")?;
        let token = self.text("gatewayaccesstoken")?;
        let username = self.text("gatewayusername")?;
        if matches!(self.number::<u32>("gatewayusagemethod")?, None | Some(1 | 2)) && options.gateway.is_none() {
            options.gateway = gateway;
            options.gateway_token = options.gateway_token.take().or(token.map(Into::into));
            options.gateway_username = options.gateway_username.take().or(username);
        }

        // mstsc falls back on NTLM, which this client never does. So a file alone does not turn Kerberos on.
        let is_gateway_a_kdc_proxy = self.flag("rdgiskdcproxy")? == Some(true);
        let kdc_proxy = self.text("kdcproxyname")?.or(options.gateway.clone().filter(|_| is_gateway_a_kdc_proxy));
        let kerberos = Some(AuthenticationProtocol::Kerberos);
        if options.kdc.is_none() && [options.authentication, options.gateway_authentication].contains(&kerberos) {
            options.authentication = options.authentication.or(Some(AuthenticationProtocol::Ntlm));
            options.kdc = kdc_proxy.map(|name| format!("https://{}", name.trim_start_matches("https://")));
        }
        Ok(())
    }

    /// Returns whether the file turns NLA off.
    fn apply_logon(&mut self, options: &mut ConnectOptions) -> Result<bool> {
        let username = self.text("username")?;
        let domain = self.text("domain")?;
        options.username = options.username.take().or(username);
        if !options.username.as_ref().is_some_and(|username| username.contains(['\\', '@'])) {
            options.domain = options.domain.take().or(domain);
        }
        let turns_nla_off = self.flag("enablecredsspsupport")? == Some(false);
        if turns_nla_off {
            options.nla = options.nla.or(Some(Nla::Off));
        }
        let admin = self.flag("administrative session")?;
        let console = self.flag("connect to console")?;
        options.admin = options.admin.or(admin).or(console);

        // 0 connects to anyone, 1 refuses an unknown server, and 2 and 3 leave it to the client.
        match self.values.get("authentication level").map(String::as_str) {
            Some("0") if options.certificate_policy != Some(CertificatePolicy::Insecure) => return Ok(turns_nla_off),
            Some("1") => options.certificate_policy = options.certificate_policy.or(Some(CertificatePolicy::Strict)),
            _ => {}
        }
        self.values.remove("authentication level");
        Ok(turns_nla_off)
    }

    fn apply_desktop(&mut self, options: &mut ConnectOptions) -> Result<()> {
        for (option, name) in [
            (&mut options.width, "desktopwidth"),
            (&mut options.height, "desktopheight"),
            (&mut options.scale, "desktopscalefactor"),
        ] {
            *option = option.or(self.number(name)?.filter(|value| *value != 0));
        }
        if options.monitors.is_some() {
            self.values.retain(|name, _| !matches!(name.as_str(), "use multimon" | "span monitors"));
        }
        options.compression = options.compression.or(self.flag("compression")?);
        let allows_clipboard = self.flag("disableclipboardredirection")?.map(|is_disabled| !is_disabled);
        options.clipboard = options.clipboard.or(self.flag("redirectclipboard")?).or(allows_clipboard);
        Ok(())
    }

    /// Returns whether the file's program is started.
    fn apply_program(&mut self, options: &mut ConnectOptions) -> Result<bool> {
        let shell = self.text("alternate shell")?;
        let remote_app = self.text("remoteapplicationprogram")?;
        let arguments = self.text("remoteapplicationcmdline")?;
        let folder = self.text("shell working directory")?;
        let is_remote_app = self.flag("remoteapplicationmode")? == Some(true);
        options.working_directory = options.working_directory.take().or(folder);
        if options.initial_program.is_some() || options.remote_app.is_some() {
            return Ok(false);
        }
        if !is_remote_app {
            options.initial_program = shell;
            return Ok(options.initial_program.is_some());
        }
        let missing = || Error::file("use", self.path, "it asks for a RemoteApp, and names none");
        options.remote_app = Some(remote_app.or(shell).ok_or_else(missing)?);
        options.remote_app_arguments = options.remote_app_arguments.take().or(arguments);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: &str, mut options: ConnectOptions) -> Result<(ConnectOptions, Vec<String>)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        apply(file.path(), &mut options).map(|applied| (options, applied.warnings))
    }

    #[test]
    fn a_hand_edited_file_reads_like_a_clean_one() {
        let content = "\u{feff}\n Full Address : s : [::1]:3390 \rserver port:i:1\r\nusername:s:bob\ndomain:s:CORP\n\
                       desktopwidth:i:800\ndesktopwidth:i:900\ngatewayhostname:s:gw\ngatewayusagemethod:i:4\nredirectprinters:i:0";
        let (options, warnings) = read(content, ConnectOptions::default()).unwrap();
        assert_eq!((options.host.as_deref(), options.port, options.width), (Some("::1"), Some(3390), Some(900)));
        assert_eq!((options.domain.as_deref(), options.gateway, warnings), (Some("CORP"), None, vec![]));
    }

    #[test]
    fn the_callers_options_win() {
        let content =
            "full address:s:a:1\nusername:s:bob\ndomain:s:CORP\nauthentication level:i:1\nenablecredsspsupport:i:0";
        let given = ConnectOptions::new("b").username("ann@example.org").nla(Nla::Required);
        let (options, _) = read(content, given).unwrap();
        assert_eq!((options.host.as_deref(), options.port, options.domain), (Some("b"), None, None));
        assert_eq!((options.nla, options.certificate_policy), (Some(Nla::Required), Some(CertificatePolicy::Strict)));
    }

    #[test]
    fn what_other_clients_save_about_their_own_windows_gives_no_warning() {
        let remmina = "screen mode id:i:2\nsession bpp:i:64\ncompression:i:1\nkeyboardhook:i:2\ndisplayconnectionbar:i:1\n\
            disable wallpaper:i:0\ndisable full window drag:i:1\nallow desktop composition:i:1\nallow font smoothing:i:0\n\
            disable menu anims:i:1\ndisable themes:i:1\nbitmapcachepersistenable:i:1\nfull address:s:a\naudiomode:i:2\n\
            microphone:i:0\nredirectprinters:i:0\nredirectsmartcard:i:0\nautoreconnection enabled:i:1\n\
            authentication level:i:2\nprompt for credentials:i:1\nnegotiate security layer:i:1\nprecommand:s:\n\
            remoteapplicationmode:i:0\ngatewayusagemethod:i:4\ngatewaycredentialssource:i:4\npromptcredentialonce:i:1";
        let cord = "connect to console:i:0\nbitmapcachepersistenable:i:1\nredirectdrives:i:0\ndisable wallpaper:i:0\n\
            audiomode:i:0\nsession bpp:i:16\ncord save password:i:1\ncord fullscreen:i:1\ncord row index:i:3\n\
            cord hotkey:i:-1\ncord displayMode:i:1\nfull address:s:a\ncord label:s:Office";
        for content in [remmina, cord] {
            assert_eq!(read(content, ConnectOptions::default()).unwrap().1, [""; 0]);
        }
        let (_, warnings) =
            read("full address:s:a\nredirectprinters:i:1\nuse multimon:i:1", ConnectOptions::default()).unwrap();
        assert!(warnings.len() == 2 && warnings[1].contains("monitors option"), "{warnings:?}");
    }

    #[test]
    fn a_kdc_proxy_is_taken_only_for_kerberos() {
        let content = "full address:s:a\ngatewayhostname:s:gw\nrdgiskdcproxy:i:1";
        assert_eq!(read(content, ConnectOptions::default()).unwrap().0.kdc, None);
        let (options, _) =
            read(content, ConnectOptions::default().authentication(AuthenticationProtocol::Kerberos)).unwrap();
        assert_eq!(options.kdc.as_deref(), Some("https://gw"));
    }

    #[test]
    fn unusable_files_name_the_cause() {
        for (content, cause) in [
            ("", "full address"),
            ("full address:s:a\ndesktopwidth:i:wide", "desktopwidth"),
            ("full address:s:rdgateway.example\nresourceprovider:s:arm", "Azure Virtual Desktop"),
            ("full address:s:a\nenablerdsaadauth:i:1", "Entra ID"),
            (
                "full address:s:a\ngatewayhostname:s:gw\ngatewayusagemethod:i:1\ngatewaycredentialssource:i:1",
                "smart card",
            ),
            ("full address:s:a\nremoteapplicationmode:i:1", "names none"),
            (&"x".repeat(2 << 20), "limit"),
        ] {
            assert!(read(content, ConnectOptions::default()).unwrap_err().message().contains(cause), "{cause}");
        }
    }
}
