//! Host names and ports as people write them.

use std::net::Ipv6Addr;

use crate::{Error, Result};

pub(crate) const RDP_PORT: u16 = 3389;
pub(super) const HTTPS_PORT: u16 = 443;
const MAX_HOST_BYTES: usize = 253;

/// A bare host, in lower case, and a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub host: String,
    pub port: u16,
}

impl Address {
    /// Reads `host`, `host:port`, an IPv6 address or `[address]:port`. `port` is one given separately.
    pub fn parse(text: &str, port: Option<u16>, default_port: u16) -> Result<Self> {
        let invalid = |why: &str| {
            Error::invalid(format!("{text:?} is not a host: {why}")).with_hint("Write host, host:3389 or [::1]:3389")
        };
        if text.contains('@') {
            // Not quoted, since what stands before the @ may hold a password.
            return Err(Error::invalid("a host cannot contain @").with_hint("Give the user name separately"));
        }
        let bare = text.trim();
        let bare = bare.strip_prefix("rdp://").map_or(bare, |rest| rest.trim_end_matches('/'));
        let (host, written_port) = match bare.strip_prefix('[') {
            Some(rest) => match rest.split_once(']') {
                Some((host, "")) if is_ipv6(host) => (host, None),
                Some((host, rest)) if is_ipv6(host) && rest.starts_with(':') => (host, Some(&rest[1..])),
                _ => return Err(invalid("brackets must hold an IPv6 address")),
            },
            None if is_ipv6(bare) => (bare, None),
            None => match bare.rsplit_once(':') {
                Some((host, port)) => (host, Some(port)),
                None => (bare, None),
            },
        };

        let has_a_valid_length = (1..=MAX_HOST_BYTES).contains(&host.len());
        if !has_a_valid_length || !(is_name(host) || is_ipv6(host)) {
            return Err(invalid("a name has 1 to 253 letters, digits, dots, hyphens or underscores"));
        }
        let bad_port = || invalid("the port must be a number from 1 to 65535");
        let written_port = written_port.map(str::parse::<u16>).transpose().map_err(|_| bad_port())?;
        match (written_port, port) {
            (Some(0), _) | (_, Some(0)) => Err(bad_port()),
            (Some(written), Some(given)) if written != given => {
                Err(Error::invalid(format!("the host names port {written}, but the port option is {given}")))
            }
            _ => Ok(Self { host: host.to_ascii_lowercase(), port: written_port.or(port).unwrap_or(default_port) }),
        }
    }

    /// The host as certificates and service names spell it: without an IPv6 zone.
    pub fn name(&self) -> &str {
        without_zone(&self.host)
    }
}

fn without_zone(host: &str) -> &str {
    host.split_once('%').map_or(host, |(address, _)| address)
}

fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}

fn is_ipv6(host: &str) -> bool {
    let (address, zone) = host.split_once('%').unwrap_or((host, ""));
    address.parse::<Ipv6Addr>().is_ok() && is_name(zone)
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.host.contains(':') {
            write!(f, "[{}]:{}", self.host, self.port)
        } else {
            write!(f, "{}:{}", self.host, self.port)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_forms() {
        for (text, host, port) in [
            ("host", "host", 3389),
            (" Host.Example:3390\n", "host.example", 3390),
            ("rdp://10.0.0.5:1/", "10.0.0.5", 1),
            ("::1", "::1", 3389),
            ("[::1]", "::1", 3389),
            ("[::1]:3390", "::1", 3390),
            ("2001:db8::1234", "2001:db8::1234", 3389),
            ("[fe80::1%eth0]:3390", "fe80::1%eth0", 3390),
        ] {
            let address = Address::parse(text, None, RDP_PORT).unwrap();
            assert_eq!((address.host.as_str(), address.port), (host, port), "{text}");
            assert_eq!(Address::parse(&address.to_string(), None, 1).unwrap(), address);
        }
    }

    #[test]
    fn malformed_hosts_are_refused() {
        for text in ["", ":1", "host:", "host:0", "host:65536", "a b", "a\r\nb", "[host]", "[::1]x", "a:b:c"] {
            assert!(Address::parse(text, None, RDP_PORT).is_err(), "{text}");
        }
        assert!(Address::parse("host:1", Some(2), RDP_PORT).unwrap_err().message().contains("port option is 2"));
        assert!(!Address::parse("me:hunter2@host", None, RDP_PORT).unwrap_err().to_string().contains("hunter2"));
    }
}
