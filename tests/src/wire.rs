//! A network path to a server on loopback, which can be slow, go silent, or be cut.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::Duration;

use rdp_automation::{ConnectOptions, Session};
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, mpsc};
use tokio::time::Instant;

/// How slow a path is.
#[derive(Clone, Copy)]
pub struct Link {
    /// What it adds to each round trip.
    pub added: Duration,
    /// What it carries in each direction, if that is limited.
    pub bits_per_second: Option<u32>,
}

impl From<Duration> for Link {
    fn from(added: Duration) -> Self {
        Self { added, bits_per_second: None }
    }
}

/// The hand on one connection's path.
#[derive(Default)]
pub struct Wire {
    cut: Notify,
    is_armed: AtomicBool,
    bytes_left: AtomicI64,
    is_held: AtomicBool,
}

impl Wire {
    /// Connects through a path that adds this much to each round trip.
    pub async fn connect(options: ConnectOptions, added: Duration) -> (Session, Arc<Self>) {
        let ((near, far), wire) = (tokio::io::duplex(256 * 1024), Arc::new(Self::default()));
        tokio::spawn(wire.clone().join(far, options.port.unwrap(), added.into()));
        (Session::connect_over(options, near).await.unwrap_or_else(|error| panic!("{error}")), wire)
    }

    /// A port that leads to the server's by such paths, for any client.
    pub async fn listen(server_port: u16, link: impl Into<Link>) -> u16 {
        let link = link.into();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                client.set_nodelay(true).unwrap();
                tokio::spawn(Arc::new(Self::default()).join(client, server_port, link));
            }
        });
        port
    }

    async fn join(self: Arc<Self>, client: impl AsyncRead + AsyncWrite, server_port: u16, link: Link) {
        let server = TcpStream::connect(("127.0.0.1", server_port)).await.unwrap();
        server.set_nodelay(true).unwrap();
        let ((from_client, to_client), (from_server, to_server)) = (tokio::io::split(client), server.into_split());
        tokio::select! {
            () = self.carry(from_client, to_server, link) => {}
            () = self.carry(from_server, to_client, link) => {}
            () = self.cut.notified() => {}
        }
    }

    /// Ends the connection at both ends, losing what is under way.
    pub fn cut(&self) {
        self.cut.notify_one();
    }

    /// The same once this many more bytes have passed, in either direction.
    pub fn cut_after(&self, bytes: u64) {
        self.bytes_left.store(bytes as i64, Ordering::SeqCst);
        self.is_armed.store(true, Ordering::SeqCst);
    }

    /// While it is held, nothing passes and nothing is lost.
    pub fn hold(&self, is_held: bool) {
        self.is_held.store(is_held, Ordering::SeqCst);
    }

    async fn carry(&self, mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin, link: Link) {
        let (sender, mut under_way) = mpsc::channel(4096);
        let reading = async move {
            // A limited link passes small pieces on, as a real one does packets.
            let mut buffer = vec![0; if link.bits_per_second.is_some() { 4096 } else { 64 * 1024 }];
            let mut free_at = Instant::now();
            while let Ok(length @ 1..) = from.read(&mut buffer).await {
                let sending = link.bits_per_second.map(|rate| Duration::from_secs(8 * length as u64) / rate);
                free_at = free_at.max(Instant::now()) + sending.unwrap_or_default();
                let _ = sender.send((free_at + link.added / 2, buffer[..length].to_vec())).await;
            }
            drop(sender);
            std::future::pending().await
        };
        let writing = async {
            while let Some((due, bytes)) = under_way.recv().await {
                if due > Instant::now() {
                    tokio::time::sleep_until(due).await;
                }
                while self.is_held.load(Ordering::SeqCst) {
                    tokio::time::sleep(Duration::from_millis(5)).await;
                }
                let is_armed = self.is_armed.load(Ordering::SeqCst);
                let left =
                    if is_armed { self.bytes_left.fetch_sub(bytes.len() as i64, Ordering::SeqCst) } else { i64::MAX };
                let passing = &bytes[..left.clamp(0, bytes.len() as i64) as usize];
                if to.write_all(passing).await.is_err() || passing.len() < bytes.len() {
                    return;
                }
            }
        };
        tokio::select! {
            () = reading => {}
            () = writing => {}
        }
    }
}
