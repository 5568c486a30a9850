//! How this machine reaches the host, a gateway or a KDC: directly, or through the proxy.

use std::net::SocketAddr;
use std::time::Duration;

use super::address::Address;
use super::proxy::Proxy;
use super::tcp_progress::{CountingSocket, TcpProgress};
use super::transport::{Transport, dial};
use crate::Result;

#[derive(Clone)]
pub(super) struct Route {
    pub proxy: Option<Proxy>,
    pub keep_alive: Option<Duration>,
}

/// A byte stream that leads to an address.
pub(super) struct Link {
    pub stream: Transport,
    /// This end's address, if the stream is a TCP connection to that address itself.
    pub local_address: Option<SocketAddr>,
    pub tcp: Option<TcpProgress>,
}

impl Link {
    pub fn tunnelled(stream: Transport) -> Self {
        Self { stream, local_address: None, tcp: None }
    }
}

impl Route {
    pub async fn open(&self, address: &Address) -> Result<Link> {
        if let Some(proxy) = &self.proxy {
            let socket = dial(&proxy.address, self.keep_alive).await.map_err(|error| {
                error.with_more(" (that is the proxy)").with_detail("proxy", proxy.address.to_string())
            })?;
            return proxy.tunnel(socket, address).await.map(Link::tunnelled);
        }
        let socket = dial(address, self.keep_alive).await?;
        let local_address = socket.0.local_addr().ok();
        let socket = CountingSocket::new(socket);
        let tcp = Some(socket.progress());
        Ok(Link { stream: Box::new(socket), local_address, tcp })
    }
}
