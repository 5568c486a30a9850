//! A TCP proxy on loopback that does to connections what networks do.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use socket2::{SockFilter, SockRef, Socket};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, watch};
use tokio::task::{JoinHandle, JoinSet};

/// What becomes of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Both ends get a reset.
    Reset,
    /// The kernel drops the client's packets unacknowledged, and nothing reaches it. The server's end is closed when the
    /// client next connects, as a path that is back would have it reset.
    BlackHole,
    /// The server's end is closed, while the client's goes on acknowledging.
    HalfOpen,
    /// The server's bytes still arrive, and the client's are lost.
    OneWay,
    /// Nothing passes for this long, and nothing is lost.
    Stall(Duration),
    /// For this long, bytes pass a few at a time.
    Drip(Duration),
}

/// Its port leads to the server's.
pub struct Proxy {
    /// Where it listens.
    pub port: u16,
    shared: Arc<Shared>,
    accepting: JoinHandle<()>,
}

#[derive(Default)]
struct Shared {
    /// The faults of the connections that are open.
    open: Mutex<Vec<watch::Sender<Option<Fault>>>>,
    /// A fault, and the count of carried bytes at which it strikes.
    planned: Mutex<Option<(Fault, u64)>>,
    carried: AtomicU64,
    is_refusing: AtomicBool,
    redialled: Notify,
    /// The socket of the client that connected last, while it is being served.
    newest_client: Mutex<Weak<Socket>>,
}

impl Proxy {
    /// Listens on a free port.
    pub async fn to(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let shared = Arc::<Shared>::default();
        let port = listener.local_addr().unwrap().port();
        let own = shared.clone();
        let accepting = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                if !own.is_refusing.load(Ordering::SeqCst)
                    && let Ok(server) = TcpStream::connect(("127.0.0.1", server_port)).await
                {
                    own.redialled.notify_waiters();
                    connections.spawn(own.clone().relay(client, server));
                }
            }
        });
        Self { port, shared, accepting }
    }

    /// Strikes the connections that are open. Later ones are sound.
    pub fn strike(&self, fault: Fault) {
        self.shared.strike(fault);
    }

    /// The same once this many more bytes have passed, either way.
    pub fn strike_after(&self, bytes: u64, fault: Fault) {
        *self.shared.planned.lock().unwrap() = Some((fault, self.carried() + bytes));
    }

    /// Takes a planned fault back, if it has not struck yet.
    pub fn take_planned(&self) -> Option<Fault> {
        self.shared.planned.lock().unwrap().take().map(|(fault, _)| fault)
    }

    /// How many bytes have passed.
    pub fn carried(&self) -> u64 {
        self.shared.carried.load(Ordering::SeqCst)
    }

    /// Has the kernel drop the newest client's packets unacknowledged, or stop that. TCP then sends them again.
    pub fn drop_packets(&self, are_dropped: bool) {
        let Some(client) = self.shared.newest_client.lock().unwrap().upgrade() else { return };
        if are_dropped { drop_all_packets(&client) } else { client.detach_filter().unwrap() }
    }

    /// Hangs up on new connections, or stops doing so.
    pub fn refuse(&self, is_refusing: bool) {
        self.shared.is_refusing.store(is_refusing, Ordering::SeqCst);
    }
}

fn drop_all_packets(socket: &Socket) {
    // One BPF instruction: return 0, which drops the packet.
    socket.attach_filter(&[SockFilter::new(0x06, 0, 0, 0)]).unwrap();
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

impl Shared {
    fn strike(&self, fault: Fault) {
        self.open.lock().unwrap().drain(..).for_each(|open| _ = open.send_replace(Some(fault)));
    }

    async fn relay(self: Arc<Self>, mut client: TcpStream, mut server: TcpStream) {
        let same_socket = Arc::new(SockRef::from(&client).try_clone().unwrap());
        *self.newest_client.lock().unwrap() = Arc::downgrade(&same_socket);
        let fault = watch::Sender::new(None);
        self.open.lock().unwrap().push(fault.clone());
        [&client, &server].map(|stream| stream.set_nodelay(true)).into_iter().for_each(drop);
        let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
        let is_final = |fault: &Option<Fault>| matches!(fault, Some(Fault::Reset | Fault::BlackHole | Fault::HalfOpen));
        let mut changes = fault.subscribe();
        tokio::select! {
            biased;
            _ = async { changes.wait_for(is_final).await.is_ok() } => {}
            () = self.carry(from_client, to_server, &fault, true) => return,
            () = self.carry(from_server, to_client, &fault, false) => return,
        }
        let fault = *fault.borrow();
        match fault {
            Some(Fault::BlackHole) => {
                drop_all_packets(&SockRef::from(&client));
                tokio::select! {
                 _ = async { tokio::io::copy(&mut server, &mut tokio::io::sink()).await } => {}
                 () = self.redialled.notified() => {}
                }
                drop(server);
                std::future::pending().await
            }
            Some(Fault::HalfOpen) => {
                drop(server);
                let _ = tokio::io::copy(&mut client, &mut tokio::io::sink()).await;
            }
            _ => [&client, &server]
                .map(|stream| SockRef::from(stream).set_linger(Some(Duration::ZERO)))
                .into_iter()
                .for_each(drop),
        }
    }

    async fn carry(
        &self,
        mut from: ReadHalf<'_>,
        mut to: WriteHalf<'_>,
        fault: &watch::Sender<Option<Fault>>,
        is_upstream: bool,
    ) {
        let mut buffer = vec![0; 64 << 10];
        let mut struck_at = None;
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            let mut rest = &buffer[..length];
            while !rest.is_empty() {
                let now = *fault.borrow();
                let since =
                    now.map(|_| struck_at.get_or_insert_with(tokio::time::Instant::now).elapsed()).unwrap_or_default();
                let (room, pause) = match now {
                    Some(Fault::OneWay) if is_upstream => break,
                    Some(Fault::Reset | Fault::BlackHole | Fault::HalfOpen) => std::future::pending().await,
                    Some(Fault::Stall(time)) => (usize::MAX, time.saturating_sub(since)),
                    Some(Fault::Drip(time)) if since < time => (3, Duration::from_millis(2)),
                    _ => (usize::MAX, Duration::ZERO),
                };
                if !pause.is_zero() {
                    tokio::time::sleep(pause).await;
                }
                let passing = rest.split_off(..self.admit(room.min(rest.len()))).unwrap();
                if to.write_all(passing).await.is_err() {
                    return;
                }
            }
        }
    }

    /// How many of these bytes pass before the planned fault. If none does, it strikes.
    fn admit(&self, wanted: usize) -> usize {
        let mut planned = self.planned.lock().unwrap();
        let carried = self.carried.load(Ordering::SeqCst);
        let admitted = planned.map_or(wanted, |(_, at)| wanted.min(at.saturating_sub(carried) as usize));
        if let Some((fault, _)) = planned.take_if(|_| admitted == 0) {
            self.strike(fault);
        }
        self.carried.fetch_add(admitted as u64, Ordering::SeqCst);
        admitted
    }
}
