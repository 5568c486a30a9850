//! `.rdp` files, as mstsc and brokers save them.

use std::collections::BTreeMap;
use std::path::Path;

use super::address::{Address, RDP_PORT};
use super::text_file;
use super::{CertificatePolicy, ConnectOptions, Nla};
use crate::{Error, Result};

const MAX_FILE_BYTES: usize = 1 << 20;

/// Settings and values that ask for what this client does anyway, and so need no warning.
#[rustfmt::skip]
const ALREADY_HONOURED: &[(&str, &str)] = &[
    ("allow desktop composition", "0"), ("allow font smoothing", "1"), ("audiocapturemode", "0"), ("audiomode", "2"),
    ("autoreconnection enabled", "0"), ("bitmapcachepersistenable", "0"), ("disable cursor setting", "0"),
    ("disable full window drag", "1"), ("disable menu anims", "1"), ("disable themes", "0"), ("disable wallpaper", "1"),
    ("enablerdsaadauth", "0"), ("enableworkspacereconnect", "0"), ("gatewaybrokeringtype", "0"),
    ("gatewaycredentialssource", "0"), ("gatewaycredentialssource", "4"), ("negotiate security layer", "1"),
    ("prompt for credentials", "0"), ("prompt for credentials on client", "0"), ("rdgiskdcproxy", "0"),
    ("session bpp", "32"), ("span monitors", "0"), ("use multimon", "0"), ("use redirection server name", "0"),
];

/// The settings of a file that have not been used yet, by lower-case name.
struct Settings<'a> {
    path: &'a Path,
    values: BTreeMap<String, String>,
}

/// Fills in the options that the caller left open, and returns what could not be honoured. Touches the disk.
/// Values are never quoted, since brokers put tokens and passwords in them.
pub(crate) fn apply(path: &Path, options: &mut ConnectOptions) -> Result<Vec<String>> {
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
    settings.apply_address(options)?;
    settings.apply_logon(options)?;
    settings.apply_desktop(options)?;

    for (name, value) in &settings.values {
        if !is_already_honoured(name, value) {
            warnings.push(format!("the .rdp setting {name:?} is not honoured: {}", why_not_honoured(name)));
        }
    }
    Ok(warnings)
}

fn is_already_honoured(name: &str, value: &str) -> bool {
    let turns_feature_off = value == "0" && (name.starts_with("redirect") || name.starts_with("remoteapp"));
    turns_feature_off || ALREADY_HONOURED.contains(&(name, value))
}

fn why_not_honoured(name: &str) -> &'static str {
    match name {
        "drivestoredirect" | "redirectdrives" => "a file cannot share folders; use the drives option",
        "authentication level" => "a file cannot weaken certificate checks; use the certificate_policy option",
        "password 51" => "only the Windows account that saved it can read it; use the password option",
        "signature" | "signscope" => "the file's signature is not checked",
        "remoteapplicationmode" => "RemoteApp is not supported, so this is a whole desktop",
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

    fn apply_address(&mut self, options: &mut ConnectOptions) -> Result<()> {
        let alternate = self.text("alternate full address")?;
        let main = self.text("full address")?;
        let port = self.number("server port")?;
        if options.host.is_none() {
            let written = alternate
                .or(main)
                .ok_or_else(|| Error::file("use", self.path, "it has no \"full address:s:\" line"))?;
            let address = Address::parse(&written, None, port.unwrap_or(RDP_PORT))?;
            options.host = Some(address.host);
            options.port = options.port.or(Some(address.port));
        }
        let token = self.text("loadbalanceinfo")?;
        options.load_balance_info = options.load_balance_info.take().or(token);

        // 1 is "always" and 2 is "unless the host is local". The others are "never", or refer to mstsc's own settings.
        let gateway = self.text("gatewayhostname")?;
        let usage = self.number::<u32>("gatewayusagemethod")?;
        if matches!(usage, None | Some(1 | 2)) {
            options.gateway = options.gateway.take().or(gateway);
        }
        self.values.retain(|name, _| !matches!(name.as_str(), "gatewayprofileusagemethod" | "promptcredentialonce"));
        Ok(())
    }

    fn apply_logon(&mut self, options: &mut ConnectOptions) -> Result<()> {
        let username = self.text("username")?;
        let domain = self.text("domain")?;
        options.username = options.username.take().or(username);
        if !options.username.as_ref().is_some_and(|username| username.contains(['\\', '@'])) {
            options.domain = options.domain.take().or(domain);
        }
        if self.flag("enablecredsspsupport")? == Some(false) {
            options.nla = options.nla.or(Some(Nla::Off));
        }
        let admin = self.flag("administrative session")?;
        let console = self.flag("connect to console")?;
        options.admin = options.admin.or(admin).or(console);

        // 0 connects to anyone, 1 refuses an unknown server, and 2 and 3 leave it to the client.
        match self.values.get("authentication level").map(String::as_str) {
            Some("0") if options.certificate_policy != Some(CertificatePolicy::Insecure) => return Ok(()),
            Some("1") => options.certificate_policy = options.certificate_policy.or(Some(CertificatePolicy::Strict)),
            _ => {}
        }
        self.values.remove("authentication level");
        Ok(())
    }

    fn apply_desktop(&mut self, options: &mut ConnectOptions) -> Result<()> {
        for (option, name) in [
            (&mut options.width, "desktopwidth"),
            (&mut options.height, "desktopheight"),
            (&mut options.scale, "desktopscalefactor"),
        ] {
            *option = option.or(self.number(name)?.filter(|value| *value != 0));
        }
        options.compression = options.compression.or(self.flag("compression")?);
        options.clipboard = options.clipboard.or(self.flag("redirectclipboard")?);
        // A RemoteApp's shell is an alias that means nothing to a desktop session.
        if self.values.get("remoteapplicationmode").is_none_or(|mode| mode == "0") {
            let program = self.text("alternate shell")?;
            let folder = self.text("shell working directory")?;
            options.initial_program = options.initial_program.take().or(program);
            options.working_directory = options.working_directory.take().or(folder);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: &str, mut options: ConnectOptions) -> Result<(ConnectOptions, Vec<String>)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        apply(file.path(), &mut options).map(|warnings| (options, warnings))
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
    fn unusable_files_name_the_cause() {
        for (content, cause) in [
            ("", "full address"),
            ("full address:s:a\ndesktopwidth:i:wide", "desktopwidth"),
            (&"x".repeat(2 << 20), "limit"),
        ] {
            assert!(read(content, ConnectOptions::default()).unwrap_err().message().contains(cause), "{cause}");
        }
    }
}
