//! The device redirection channel: its opening exchange ([MS-RDPEFS] 1.3.1), and a worker for each drive.

use std::sync::Arc;

use bytes::{Buf as _, BufMut as _};
use tokio::sync::mpsc;

use super::request::{Request, Status};
use super::volume::{Job, Root, Volume};
use crate::driver::{ChannelPort, Inbox, Received};
use crate::state::Shared;

pub(super) const CORE: u16 = 0x4472;
const SERVER_ANNOUNCE: u16 = 0x496e;
const CLIENT_ID_CONFIRM: u16 = 0x4343;
const CLIENT_NAME: u16 = 0x434e;
const SERVER_CAPABILITIES: u16 = 0x5350;
const CLIENT_CAPABILITIES: u16 = 0x4350;
const USER_LOGGED_ON: u16 = 0x554c;
const DEVICE_LIST: u16 = 0x4441;
const DEVICE_REMOVAL: u16 = 0x444d;
const DEVICE_REPLY: u16 = 0x6472;
const IO_REQUEST: u16 = 0x4952;

const VERSION_MAJOR: u16 = 1;
const VERSION_MINOR: u16 = 13;
/// Servers of this version never say that the user has logged on.
const VERSION_MINOR_WITHOUT_LOGON: u16 = 5;
const DEVICE_TYPE_FILE_SYSTEM: u32 = 8;

/// A change to the drives on offer.
pub(crate) enum Order {
    /// Announces a drive, and tells whether the server took it. It is withdrawn once the receiver is closed.
    Lend(Root, mpsc::Sender<bool>),
    /// Withdraws the lent drives whose borrowers are gone.
    RemoveReturned,
}

pub(crate) type Orders = mpsc::UnboundedSender<Order>;

struct Device {
    id: u32,
    root: Root,
    /// `None` until the drive is announced.
    worker: Option<mpsc::UnboundedSender<Job>>,
    /// For a lent drive, where to send the server's answer.
    borrower: Option<mpsc::Sender<bool>>,
}

struct Channel {
    shared: Arc<Shared>,
    port: ChannelPort,
    /// The session's own drives have the ids from 1, in order. No id is used twice.
    devices: Vec<Device>,
    last_id: u32,
    handshake: Handshake,
    client_name: String,
    is_windows: bool,
    version_minor: u16,
}

/// What the server has sent of the opening exchange. Windows may send these in any order.
#[derive(Default)]
struct Handshake {
    has_capabilities: bool,
    has_client_id: bool,
    is_logged_on: bool,
}

pub(crate) fn serve(
    shared: Arc<Shared>,
    ends: Option<(ChannelPort, Inbox)>,
    roots: Vec<Root>,
    client_name: String,
    is_windows: bool,
) -> Orders {
    // Without the channel, every drive counts as refused from the start.
    let answer = if ends.is_none() { Some(false) } else { None };
    shared.state().drives = roots.iter().map(|root| (root.drive.clone(), answer)).collect();
    let (orders, mut ordered) = mpsc::unbounded_channel();
    let Some((port, mut inbox)) = ends else { return orders };
    let mut channel = Channel {
        shared,
        port,
        devices: Vec::new(),
        last_id: 0,
        handshake: Handshake::default(),
        client_name,
        is_windows,
        version_minor: VERSION_MINOR,
    };
    for root in roots {
        channel.add(root, None);
    }
    channel.shared.clone().spawn(async move {
        loop {
            tokio::select! {
                message = inbox.recv() => {
                    let Some(message) = message else { return };
                    if channel.receive(message).await.is_none() {
                        tracing::warn!("ignored a malformed drive message");
                    }
                }
                Some(order) = ordered.recv() => channel.handle_order(order).await,
            }
        }
    });
    orders
}

impl Channel {
    fn add(&mut self, root: Root, borrower: Option<mpsc::Sender<bool>>) {
        self.last_id += 1;
        self.devices.push(Device { id: self.last_id, root, worker: None, borrower });
    }

    async fn handle_order(&mut self, order: Order) {
        let is_returned = |device: &mut Device| device.borrower.as_ref().is_some_and(mpsc::Sender::is_closed);
        let returned = self.devices.extract_if(.., is_returned).collect::<Vec<_>>();
        for device in returned {
            if device.worker.is_some() {
                let mut removal = Vec::new();
                removal.put_u32_le(1); // DeviceCount
                removal.put_u32_le(device.id);
                self.send(DEVICE_REMOVAL, &removal).await;
            }
        }
        if let Order::Lend(root, borrower) = order {
            self.add(root, Some(borrower));
            self.announce().await;
        }
    }

    /// Returns `None` if the message is malformed, or names an unknown device.
    async fn receive(&mut self, message: Received) -> Option<()> {
        let mut body = &message[..];
        let component = body.try_get_u16_le().ok()?;
        let packet = body.try_get_u16_le().ok()?;
        match (component, packet) {
            (CORE, SERVER_ANNOUNCE) => self.begin_handshake(body).await?,
            (CORE, SERVER_CAPABILITIES) => {
                self.handshake.has_capabilities = true;
                self.send(CLIENT_CAPABILITIES, &self.capabilities()).await;
                self.announce().await;
            }
            (CORE, CLIENT_ID_CONFIRM) => {
                self.handshake.has_client_id = true;
                self.announce().await;
            }
            (CORE, USER_LOGGED_ON) => {
                self.handshake.is_logged_on = true;
                self.announce().await;
            }
            (CORE, DEVICE_REPLY) => {
                let id = body.try_get_u32_le().ok()?;
                let is_taken = body.try_get_u32_le().ok()? == 0;
                let device = self.devices.iter().find(|device| device.id == id)?;
                match &device.borrower {
                    Some(borrower) => _ = borrower.try_send(is_taken),
                    None => self.shared.update(|state| state.drives[id as usize - 1].1 = Some(is_taken)),
                }
            }
            (CORE, IO_REQUEST) => {
                let request = Request::parse(message)?;
                // A request for a device that has been removed is ignored (3.2.5.2.2).
                let device = self.devices.iter().find(|device| device.id == request.device_id)?;
                match &device.worker {
                    Some(worker) => _ = worker.send(Job::Request(request)),
                    None => self.port.send(&request.failure(Status::NO_SUCH_DEVICE)).await,
                }
            }
            _ => {}
        }
        Some(())
    }

    /// Answers a Server Announce Request. Windows sends another when it moves the connection to an existing session,
    /// which invalidates every open file.
    async fn begin_handshake(&mut self, mut announcement: &[u8]) -> Option<()> {
        self.handshake = Handshake::default();
        for device in &mut self.devices {
            device.worker = None;
        }
        let _server_major = announcement.try_get_u16_le().ok()?;
        let server_minor = announcement.try_get_u16_le().ok()?;
        self.version_minor = VERSION_MINOR.min(server_minor);
        let client_id = announcement.try_get_u32_le().ok()?;

        let mut reply = Vec::new();
        reply.put_u16_le(VERSION_MAJOR);
        reply.put_u16_le(self.version_minor);
        reply.put_u32_le(client_id);
        self.send(CLIENT_ID_CONFIRM, &reply).await;

        let name = crate::utf16::encode_terminated(&self.client_name);
        let mut name_request = Vec::new();
        name_request.put_u32_le(1); // UnicodeFlag
        name_request.put_u32_le(0); // CodePage
        name_request.put_u32_le(name.len() as u32);
        name_request.put_slice(&name);
        self.send(CLIENT_NAME, &name_request).await;
        Some(())
    }

    async fn send(&self, packet: u16, body: &[u8]) {
        self.port.send(&[&CORE.to_le_bytes()[..], &packet.to_le_bytes(), body].concat()).await;
    }

    /// The general set of 2.2.2.7.1 and the drive set of 2.2.2.7.4.
    fn capabilities(&self) -> Vec<u8> {
        const ALL_IO_CODES: u32 = 0xffff;
        const REMOVAL_NAME_AND_LOGON_PDUS: u32 = 7;
        const OVERLAPPED_IO: u32 = 1;
        const GENERAL_SET: u16 = 1;
        const DRIVE_SET: u16 = 4;
        const SET_VERSION: u32 = 2;
        let mut out = Vec::new();
        out.put_u16_le(2); // numCapabilities
        out.put_u16_le(0); // Padding

        out.put_u16_le(GENERAL_SET);
        out.put_u16_le(44); // CapabilityLength
        out.put_u32_le(SET_VERSION);
        out.put_u32_le(0); // osType
        out.put_u32_le(0); // osVersion
        out.put_u16_le(VERSION_MAJOR);
        out.put_u16_le(self.version_minor);
        out.put_u32_le(ALL_IO_CODES); // ioCode1
        out.put_u32_le(0); // ioCode2
        out.put_u32_le(REMOVAL_NAME_AND_LOGON_PDUS); // extendedPDU
        out.put_u32_le(OVERLAPPED_IO); // extraFlags1
        out.put_u32_le(0); // extraFlags2
        out.put_u32_le(0); // SpecialTypeDeviceCap

        out.put_u16_le(DRIVE_SET);
        out.put_u16_le(8); // CapabilityLength
        out.put_u32_le(SET_VERSION);
        out
    }

    /// Announces the drives that the server does not know yet, once it is ready for them.
    async fn announce(&mut self) {
        let Handshake { has_capabilities, has_client_id, is_logged_on } = self.handshake;
        let is_ready = match self.version_minor {
            VERSION_MINOR_WITHOUT_LOGON => has_client_id,
            _ => has_capabilities && has_client_id && is_logged_on,
        };
        let new = self.devices.iter_mut().filter(|device| device.worker.is_none()).collect::<Vec<_>>();
        if !is_ready || new.is_empty() {
            return;
        }
        let mut list = Vec::new();
        list.put_u32_le(new.len() as u32);
        for Device { id, root, worker: slot, .. } in new {
            list.put_u32_le(DEVICE_TYPE_FILE_SYSTEM);
            list.put_u32_le(*id);
            list.put_slice(format!("{:\0<8}", root.drive.short_name()).as_bytes()); // PreferredDosName
            // The specification says Unicode. FreeRDP and IronRDP, which work with Windows, send single bytes.
            list.put_u32_le(root.drive.name.len() as u32 + 1);
            list.put_slice(format!("{}\0", root.drive.name).as_bytes());

            let (worker, jobs) = mpsc::unbounded_channel();
            let volume = Volume::new(root.clone(), self.is_windows, worker.downgrade());
            self.shared.spawn(run_worker(volume, jobs, self.port.clone()));
            *slot = Some(worker);
        }
        self.send(DEVICE_LIST, &list).await;
    }
}

/// Does one drive's jobs in order, off the async threads, so a slow disk holds up nothing but its own drive.
async fn run_worker(mut volume: Volume, mut jobs: mpsc::UnboundedReceiver<Job>, port: ChannelPort) {
    while let Some(job) = jobs.recv().await {
        let task = tokio::task::spawn_blocking(move || {
            let replies = volume.perform(job);
            (replies, volume)
        });
        let Ok((replies, returned)) = task.await else { return };
        volume = returned;
        port.send_all(replies, None).await;
    }
    tokio::task::spawn_blocking(move || drop(volume));
}
