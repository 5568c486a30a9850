//! An RD Gateway that leads to ports on loopback, laid out from [MS-TSGU].

mod authentication;
mod http;
mod tunnel;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::BufStream;
use tokio::net::{TcpListener, TcpStream};

use super::Identity;

type Client = BufStream<tokio_rustls::server::TlsStream<TcpStream>>;

/// What a gateway makes of a request for a WebSocket.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Upgrade {
    /// It switches to one.
    Accepted,
    /// It goes on with plain HTTP, as Server 2012 R2 does.
    Ignored,
    /// It stands behind a reverse proxy, which refuses such requests and passes bodies on in chunks.
    Refused,
}

/// What a gateway does.
#[derive(Clone, Copy)]
pub struct GatewayScript {
    /// The one way in that it offers: `NTLM`, `Negotiate` with NTLM in it, `Kerberos`, `Basic` or `PAA`.
    pub scheme: &'static str,
    /// The status of its answer to the request for a channel.
    pub channel_status: u32,
    /// Its transport.
    pub upgrade: Upgrade,
    /// A message that the user has to agree to.
    pub consent_message: Option<&'static str>,
    /// How long the user takes to approve the second factor.
    pub second_factor: Duration,
}

impl Default for GatewayScript {
    fn default() -> Self {
        Self {
            scheme: "NTLM",
            channel_status: 0,
            upgrade: Upgrade::Accepted,
            consent_message: None,
            second_factor: Duration::ZERO,
        }
    }
}

/// A running gateway.
pub struct Gateway {
    /// Its port on loopback.
    pub port: u16,
    /// What it saw: each attempt to authenticate's outcome, and each `host:port` that was asked for.
    pub log: Arc<Mutex<Vec<String>>>,
}

/// What its connections share.
struct Shared {
    script: GatewayScript,
    log: Arc<Mutex<Vec<String>>>,
    /// By their connection ids, the connections for sending that wait for the one in the other direction.
    waiting: Mutex<HashMap<String, Client>>,
}

impl Shared {
    fn note_attempt(&self, is_right: bool) {
        self.log.lock().unwrap().push(if is_right { "accepted" } else { "refused" }.to_owned());
    }
}

impl Gateway {
    /// The name and password of an account that policy keeps out.
    pub const RESTRICTED: &str = "protected:secret";
    /// The account that it knows.
    pub const USERNAME: &str = r"EDGE\walker";
    /// Its password.
    pub const PASSWORD: &str = "through-the-gate";
    /// The access token that it knows.
    pub const TOKEN: &str = "eyJ0eXAi.b25jZQ";

    /// Starts serving, for as long as the runtime lives.
    pub async fn start(script: GatewayScript) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let acceptor = Identity::default().acceptor();
        let gateway = Self { port: socket.local_addr().unwrap().port(), log: Arc::default() };
        let shared = Arc::new(Shared { script, log: gateway.log.clone(), waiting: Mutex::default() });
        tokio::spawn(async move {
            while let Ok((client, _)) = socket.accept().await {
                client.set_nodelay(true).unwrap();
                let accepting = acceptor.accept(client);
                let shared = shared.clone();
                tokio::spawn(async move { http::serve(BufStream::new(accepting.await.ok()?), &shared).await });
            }
        });
        gateway
    }
}
