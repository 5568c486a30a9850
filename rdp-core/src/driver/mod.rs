//! The task that owns a connection's protocol state. It reads while a write is blocked, and never touches a disk.

mod bandwidth;
mod canvas;
mod compression;
mod cutout;
mod dynamic_channel;
mod echo;
mod inbound;
mod liveness;
mod logon_probe;
mod mppc;
mod outbox;
mod parts;
mod pausing;
mod peek;
mod picture;
mod pipeline;
mod planar;
mod protocol;
mod requests;
mod static_channel;
mod vetting;

use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use futures_util::FutureExt as _;
use ironrdp_connector::ConnectionResult;
use ironrdp_dvc::DrdynvcClient;
use ironrdp_pdu::mcs::{DisconnectProviderUltimatum, DisconnectReason as McsReason, McsMessage};
use ironrdp_pdu::x224::X224;
use tokio::io::{AsyncReadExt as _, ReadHalf};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout};

pub(crate) use dynamic_channel::Offer;
pub use dynamic_channel::{ChannelListener, DynamicChannel};
pub(crate) use liveness::{GivingUp, Liveness};
pub(crate) use mppc::History;
pub(crate) use outbox::{Outbox, Ticket};
pub(crate) use parts::{TPKT_VERSION, session_infos};
pub(crate) use peek::{Peek, peek};
pub(crate) use pipeline::Pipeline;
pub(crate) use static_channel::{Announced, ChannelPort, Inbox, Received};

use self::outbox::Bulk;
use self::pausing::Pausing;
use self::protocol::Protocol;
use self::static_channel::Backlog;
use crate::connect::{Codecs, Monitors, ServerTraits, Transport, Wire, pdu_length};
use crate::receipts::Receipts;
use crate::state::{Shared, State};
use crate::time::sleep_until;
use crate::{Disconnect, DisconnectReason, Rect};

/// How long reading goes on before what has arrived is published, and other work gets its turn.
const READ_SLICE: Duration = Duration::from_millis(4);
const READ_BYTES: usize = 32 * 1024;
/// How long closing waits for a sign that the last input has been read.
const INPUT_LANDS_WITHIN: Duration = Duration::from_secs(2);
/// The same once the server has shown that it is there, and only its desktop is slow.
const SLOW_DESKTOP_LIMIT: Duration = Duration::from_secs(20);
/// How long closing waits for the server to take what was written.
const CLOSE_GRACE: Duration = Duration::from_secs(1);

pub(crate) enum Command {
    Resize(Rect),
    Listen(dynamic_channel::Acceptor),
    /// A sign of a logon from outside the driver.
    LogonConfirmed,
    /// A RemoteApp's list of windows has changed from outside the driver.
    ShowWindows,
    KeepAlive(Liveness),
    PauseAfter(Duration),
    Resume,
    /// Asks the server to show that it has read all so far.
    Echo,
    Close(Option<oneshot::Sender<()>>),
}

pub(crate) struct Driver {
    /// Dropped before `protocol`, so that its dynamic channels can tell a lost connection from their own end.
    bulk: mpsc::Receiver<Bulk>,
    protocol: Protocol,
    reader: ReadHalf<Transport>,
    unread: BytesMut,
    commands: mpsc::UnboundedReceiver<Command>,
    bulk_sender: mpsc::Sender<Bulk>,
    backlog: Arc<Backlog>,
}

impl Driver {
    pub fn new(
        wire: Wire,
        result: ConnectionResult,
        server: ServerTraits,
        receipts: Receipts,
        codecs: Codecs,
        scale: Option<u32>,
    ) -> (Self, Arc<Shared>) {
        let (command_sender, commands) = mpsc::unbounded_channel();
        let (bulk_sender, bulk) = mpsc::channel(4);
        let (reader, writer) = tokio::io::split(wire.stream);
        let shared = Arc::new(Shared::new(command_sender, Outbox::new(Some(writer))));
        shared.state().receipts = receipts;
        let share_id = result.share_id;
        let mut protocol = Protocol::new(shared.clone(), result, server, codecs, scale);
        protocol.enter_share(share_id);
        let backlog = Arc::default();
        (Self { protocol, reader, unread: wire.unread, commands, bulk, bulk_sender, backlog }, shared)
    }

    /// The sending end of a static channel, if the server accepted it.
    pub fn port(&self, channel: Announced) -> Option<ChannelPort> {
        let address = self.protocol.address_of(channel)?;
        Some(ChannelPort::new(address, self.bulk_sender.clone(), self.backlog.clone()))
    }

    /// Both ends of a static channel, for a task that serves it.
    pub fn open(&mut self, channel: Announced) -> Option<(ChannelPort, Inbox)> {
        let port = self.port(channel)?;
        let (route, inbox) = port.route();
        self.protocol.routes.push(route);
        Some((port, inbox))
    }

    /// Leaves the gaps between the monitors black.
    pub fn show_only(&mut self, monitors: &Monitors) {
        if monitors.leave_gaps() {
            self.protocol.monitors_with_gaps = Some(monitors.0.clone());
        }
    }

    pub async fn run(mut self) {
        let shared = self.protocol.shared.clone();
        // Also covers a runtime that shuts down, so that no caller waits for ever.
        let end_on_drop = EndOnDrop(shared.clone());
        let serving = async { Ok(self.serve().await) };
        let panicked = |error: crate::Error| Err(Disconnect::new(DisconnectReason::ProtocolError, error.message()));
        match crate::containing_panics(serving).await.unwrap_or_else(panicked) {
            // The caller has been told that its input failed, so that input gets no more time to arrive.
            Ok(done) if shared.state().receipts.is_input_stuck() => drop((self, end_on_drop, done)),
            Ok(done) => {
                let _ = self.wait_for_input_to_be_read().await;
                let _ = timeout(CLOSE_GRACE, self.say_goodbye()).await;
                drop((self, end_on_drop, done));
            }
            Err(ending) => shared.end(self.protocol.announced_ending.take().unwrap_or(ending)),
        }
    }

    /// Runs until the caller closes the connection, or it ends.
    async fn serve(&mut self) -> Result<Option<oneshot::Sender<()>>, Disconnect> {
        self.protocol.cut_out()?;
        self.process_unread()?;
        self.protocol.publish();
        loop {
            self.unread.reserve(READ_BYTES);
            let wants_bulk = self.protocol.shared.outbox().wants_bulk();
            let is_congested = self.backlog.is_full();
            tokio::select! {
                Some(command) = self.commands.recv() => match command {
                    Command::Close(done) => return Ok(done),
                    command => self.handle_command(command)?,
                },
                written = write_batch(&self.protocol.shared) => {
                    if let Err(error) = written {
                        return Err(self.reason_for_failed_write(&error).await);
                    }
                }
                Some(bulk) = self.bulk.recv(), if wants_bulk => self.protocol.queue_bulk(bulk)?,
                read = self.reader.read_buf(&mut self.unread), if !is_congested => {
                    // A flood must leave the thread to other sessions in between.
                    if self.read_available(read)? >= READ_SLICE {
                        tokio::task::yield_now().await;
                    }
                }
                () = self.backlog.drained(), if is_congested => self.protocol.heard(),
                // While we are not reading, silence says nothing about the server.
                () = sleep_until(self.protocol.liveness.as_ref().map(Liveness::due)), if !is_congested => self.protocol.keep_alive()?,
                () = sleep_until(self.protocol.pausing.due()) => self.protocol.pause_if_unwatched()?,
                () = sleep_until(self.protocol.canvas.frame_due()) => self.protocol.end_frame(),
                () = sleep_until(self.protocol.canvas.stall_at()) => self.protocol.on_stall()?,
            }
        }
    }

    fn handle_command(&mut self, command: Command) -> Result<(), Disconnect> {
        match command {
            Command::Resize(size) => self.protocol.request_size(size)?,
            Command::Listen(acceptor) => {
                if let Some(channels) = self.protocol.stage.get_svc_processor_mut::<DrdynvcClient>() {
                    channels.attach_listener(acceptor);
                }
            }
            Command::LogonConfirmed => {
                self.protocol.confirm_logon()?;
                self.protocol.publish();
            }
            Command::ShowWindows => {
                self.protocol.cut_out()?;
                self.protocol.publish();
            }
            Command::KeepAlive(liveness) => self.protocol.liveness = Some(liveness),
            Command::PauseAfter(after) => self.protocol.pausing = Pausing::showing(after),
            Command::Resume => self.protocol.resume()?,
            Command::Echo => self.protocol.request_echo()?,
            Command::Close(_) => {}
        }
        Ok(())
    }

    /// Takes in all that has arrived before publishing, so that one update seldom becomes two frames. Gives the time taken.
    fn read_available(&mut self, first: io::Result<usize>) -> Result<Duration, Disconnect> {
        let started = Instant::now();
        let mut next = Some(first);
        while let Some(read) = next.take() {
            match read {
                Ok(0) => return Err(Disconnect::lost(&io::ErrorKind::UnexpectedEof.into())),
                Ok(_) => self.process_unread()?,
                Err(error) => return Err(Disconnect::lost(&error)),
            }
            if started.elapsed() < READ_SLICE {
                self.unread.reserve(READ_BYTES);
                next = self.reader.read_buf(&mut self.unread).now_or_never();
            }
        }
        self.protocol.heard();
        self.protocol.publish();
        self.protocol.probe_for_logon()?;
        Ok(started.elapsed())
    }

    fn process_unread(&mut self) -> Result<(), Disconnect> {
        self.protocol.arrived_at = Instant::now();
        while let Some(length) = pdu_length(&self.unread).map_err(Disconnect::unreadable)?
            && length <= self.unread.len()
        {
            self.protocol.receive(&self.unread.split_to(length))?;
        }
        Ok(())
    }

    /// A server that hangs up has often said why, in bytes that are still to be read.
    async fn reason_for_failed_write(&mut self, error: &io::Error) -> Disconnect {
        let reading = async {
            loop {
                self.unread.reserve(READ_BYTES);
                let read = self.reader.read_buf(&mut self.unread).await;
                if let Err(ending) = self.read_available(read) {
                    return ending;
                }
            }
        };
        timeout(Duration::from_millis(100), reading).await.unwrap_or_else(|_| Disconnect::lost(error))
    }

    /// xrdp discards input that its X server has not read when the connection ends. A repaint that is asked for
    /// after the input, and arrives, shows that it has been read.
    async fn wait_for_input_to_be_read(&mut self) -> Result<(), Disconnect> {
        self.protocol.shared.outbox().abandon_waiting();
        let started = Instant::now();
        {
            let State { devices, last_input_at, receipts, audience, .. } = &mut *self.protocol.shared.state();
            let releases = devices.encode(&devices.releases(&[]));
            let is_read = receipts.has_repainted_since(*last_input_at) || !receipts.are_repaints_answered();
            // A paused server repaints nothing.
            if releases.is_empty() && (is_read || audience.is_paused) {
                return Ok(());
            }
            let mut outbox = self.protocol.shared.outbox();
            outbox.push_input(releases, None);
            if receipts.are_by_ping() {
                outbox.push_input(receipts.begin_ping(), None);
            }
        }
        self.protocol.request_echo()?;
        while self.protocol.can_refresh && !self.protocol.echoes.is_newest_painted {
            let is_there = self.protocol.shared.state().receipts.has_received(Some(started));
            let limit = if is_there { SLOW_DESKTOP_LIMIT } else { INPUT_LANDS_WITHIN };
            self.unread.reserve(READ_BYTES);
            tokio::select! {
                written = write_batch(&self.protocol.shared) => written.map_err(|error| Disconnect::lost(&error))?,
                read = self.reader.read_buf(&mut self.unread) => self.read_available(read).map(drop)?,
                () = sleep_until(Some(started + limit)) => break,
            }
        }
        Ok(())
    }

    async fn say_goodbye(&mut self) -> io::Result<()> {
        let shared = &self.protocol.shared;
        let ultimatum =
            McsMessage::DisconnectProviderUltimatum(DisconnectProviderUltimatum::from_reason(McsReason::UserRequested));
        shared.outbox().push_input(ironrdp_core::encode_vec(&X224(ultimatum)).map_err(io::Error::other)?, None);

        let writing = poll_fn(|cx| shared.outbox().poll_shutdown(cx));
        // Closing a socket with unread bytes resets it, and the server may then discard input that it has not read.
        let mut discarded = tokio::io::sink();
        tokio::try_join!(writing, tokio::io::copy(&mut self.reader, &mut discarded)).map(drop)
    }
}

/// Dropping the future loses nothing.
fn write_batch(shared: &Shared) -> impl Future<Output = io::Result<()>> {
    poll_fn(|cx| shared.outbox().poll_write(cx))
}

struct EndOnDrop(Arc<Shared>);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        self.0.end(Disconnect::new(DisconnectReason::ProtocolError, "the connection's task stopped unexpectedly"));
        *self.0.outbox() = Outbox::new(None);
    }
}
