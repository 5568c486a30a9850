//! Reaching an address through an HTTP or SOCKS5 proxy. The proxy resolves the name.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use percent_encoding::percent_decode_str;
use tokio::io::AsyncReadExt as _;
use tokio_socks::tcp::Socks5Stream;

use super::address::Address;
use super::http;
use super::transport::{Socket, Transport, Wire};
use crate::{Error, ErrorCode, Result, Secret};

const HTTP_PORT: u16 = 80;
const SOCKS_PORT: u16 = 1080;
const CHECK_CREDENTIALS: &str = "Write them into the proxy option, as in http://user:password@host:3128";

#[derive(Clone)]
pub(super) struct Proxy {
    pub address: Address,
    is_socks: bool,
    user: String,
    pub password: Secret,
}

impl Proxy {
    /// Errors never quote the URL, since it may hold a password.
    pub fn parse(url: &str) -> Result<Self> {
        let invalid = |why: &str| {
            Error::invalid(format!("the proxy is unusable: {why}")).with_hint(
                "Write http://host:port or socks5://host:port, with user:password@ before the host if need be",
            )
        };
        let url = url.trim();
        let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
        let is_socks = match scheme.to_ascii_lowercase().as_str() {
            "http" => false,
            "socks5" | "socks5h" => true,
            _ => return Err(invalid("it is neither an HTTP nor a SOCKS5 proxy")),
        };
        let (credentials, host) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let default_port = if is_socks { SOCKS_PORT } else { HTTP_PORT };
        let address = Address::parse(host.trim_end_matches('/'), None, default_port)
            .map_err(|_| invalid("its host or its port is malformed"))?;
        Ok(Self { address, is_socks, user: decoded(user), password: decoded(password).into() })
    }

    /// Makes a connection to the proxy lead on to the target.
    pub async fn tunnel(&self, socket: Socket, target: &Address) -> Result<Transport> {
        let opened =
            if self.is_socks { self.by_socks(socket, target).await } else { self.by_connect(socket, target).await };
        opened.map_err(|error| error.with_detail("proxy", self.address.to_string()))
    }

    async fn by_socks(&self, socket: Socket, target: &Address) -> Result<Transport> {
        use tokio_socks::Error::{AuthorizationRequired, NoAcceptableAuthMethods, PasswordAuthFailure};
        let name = (target.name(), target.port);
        let opened = if self.user.is_empty() {
            Socks5Stream::connect_with_socket(socket, name).await
        } else {
            Socks5Stream::connect_with_password_and_socket(socket, name, &self.user, self.password.expose()).await
        };
        match opened {
            Ok(stream) => Ok(Box::new(stream.into_inner())),
            Err(AuthorizationRequired | NoAcceptableAuthMethods | PasswordAuthFailure(_)) => Err(self.refused()),
            Err(cause) => Err(self.failed(target, cause)),
        }
    }

    async fn by_connect(&self, socket: Socket, target: &Address) -> Result<Transport> {
        let mut request = zeroize::Zeroizing::new(format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n"));
        if !self.user.is_empty() {
            let credentials = BASE64.encode(format!("{}:{}", self.user, self.password.expose()));
            request.push_str(&format!("Proxy-Authorization: Basic {credentials}\r\n"));
        }
        request.push_str("\r\n");
        let mut wire = Wire::new(Box::new(socket));
        let response = http::ask(&mut wire, request.as_bytes()).await.map_err(|cause| self.failed(target, cause))?;
        match response.status {
            200..=299 => {
                let (reader, writer) = tokio::io::split(wire.stream);
                Ok(Box::new(tokio::io::join(std::io::Cursor::new(wire.unread).chain(reader), writer)))
            }
            401 | 407 => Err(self.refused()),
            403 => Err(self
                .failed(target, "it forbids that (HTTP 403)")
                .with_hint("Many proxies allow only port 443. Have this port allowed, or use a gateway")),
            status => Err(self.failed(target, format!("it answered HTTP {status}"))),
        }
    }

    fn refused(&self) -> Error {
        let what = if self.user.is_empty() { "asks for" } else { "refused" };
        Error::new(
            ErrorCode::AuthenticationFailed,
            format!("the proxy {} {what} a user name and password", self.address),
        )
        .with_hint(CHECK_CREDENTIALS)
        .with_detail("reason", "proxy_refused")
    }

    fn failed(&self, target: &Address, cause: impl std::fmt::Display) -> Error {
        let message = format!("the proxy {} opened no way to {target}: {cause}", self.address);
        Error::new(ErrorCode::ConnectionFailed, message)
            .with_hint("Check the kind of proxy, and the host's name as it sees it")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_forms() {
        for (url, is_socks, address, user, password) in [
            ("proxy:3128", false, "proxy:3128", "", ""),
            (" HTTP://Proxy/ ", false, "proxy:80", "", ""),
            ("socks5h://[::1]", true, "[::1]:1080", "", ""),
            ("http://CORP%5Cann:p@ss:%2F@proxy:8080", false, "proxy:8080", r"CORP\ann", "p@ss:/"),
        ] {
            let proxy = Proxy::parse(url).unwrap();
            assert_eq!((proxy.is_socks, proxy.address.to_string().as_str()), (is_socks, address), "{url}");
            assert_eq!((proxy.user.as_str(), proxy.password.expose()), (user, password), "{url}");
        }
    }

    #[test]
    fn a_refusal_does_not_quote_the_password() {
        for url in ["socks4://ann:hunter2@proxy", "http://ann:hunter2", "http://ann:hunter2@"] {
            assert!(!Proxy::parse(url).err().unwrap().to_string().contains("hunter2"), "{url}");
        }
    }
}
