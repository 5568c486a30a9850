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

const VERSION_MINOR: u16 = 13;
/// Servers of this version never say that the user has logged on.
const VERSION_MINOR_WITHOUT_LOGON: u16 = 5;
const FILE_SYSTEM: u32 = 8;

/// A change to the drives on offer.
pub(crate) enum Order {
    /// Announces a drive, and tells whether the server took it. It is withdrawn once nobody listens for that.
    Lend(Root, mpsc::Sender<bool>),
    /// Withdraws the lent drives whose borrowers are gone.
    Tidy,
}

pub(crate) type Orders = mpsc::UnboundedSender<Order>;

struct Device {
    id: u32,
    root: Root,
    /// There from the moment at which the drive is announced.
    worker: Option<mpsc::UnboundedSender<Job>>,
    borrower: Option<mpsc::Sender<bool>>,
}

struct Channel {
    shared: Arc<Shared>,
    port: ChannelPort,
    /// The session's own drives have the ids from 1, in order. No id is used twice.
    devices: Vec<Device>,
    last_id: u32,
    opening: Opening,
    client_name: String,
    is_windows: bool,
    version_minor: u16,
}

/// What the server has sent of the opening exchange. Windows may send these in any order.
#[derive(Default)]
struct Opening {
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
    shared.state().drives = roots.iter().map(|root| (root.drive.clone(), ends.is_none().then_some(false))).collect();
    let (orders, mut ordered) = mpsc::unbounded_channel();
    let Some((port, mut inbox)) = ends else { return orders };
    let mut channel = Channel {
        shared,
        port,
        devices: Vec::new(),
        last_id: 0,
        opening: Opening::default(),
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
                Some(order) = ordered.recv() => channel.obey(order).await,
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

    async fn obey(&mut self, order: Order) {
        let is_returned = |device: &mut Device| device.borrower.as_ref().is_some_and(mpsc::Sender::is_closed);
        for device in self.devices.extract_if(.., is_returned).collect::<Vec<_>>() {
            if device.worker.is_some() {
                self.send(DEVICE_REMOVAL, &[1, device.id].map(u32::to_le_bytes).concat()).await;
            }
        }
        if let Order::Lend(root, borrower) = order {
            self.add(root, Some(borrower));
            self.announce().await;
        }
    }

    async fn receive(&mut self, message: Received) -> Option<()> {
        let mut body = &message[..];
        match (body.try_get_u16_le().ok()?, body.try_get_u16_le().ok()?) {
            // It comes again when Windows moves the connection to an existing session, and voids every open file.
            (CORE, SERVER_ANNOUNCE) => {
                self.opening = Opening::default();
                for device in &mut self.devices {
                    device.worker = None;
                }
                self.version_minor = VERSION_MINOR.min(body.get(2..)?.try_get_u16_le().ok()?);
                self.send(
                    CLIENT_ID_CONFIRM,
                    &[&[1, 0][..], &self.version_minor.to_le_bytes(), body.get(4..8)?].concat(),
                )
                .await;
                let name = crate::utf16::encode_terminated(&self.client_name);
                self.send(CLIENT_NAME, &[[1, 0, name.len() as u32].map(u32::to_le_bytes).concat(), name].concat())
                    .await;
            }
            (CORE, SERVER_CAPABILITIES) => {
                self.opening.has_capabilities = true;
                self.send(CLIENT_CAPABILITIES, &self.capabilities()).await;
                self.announce().await;
            }
            (CORE, CLIENT_ID_CONFIRM) => {
                self.opening.has_client_id = true;
                self.announce().await;
            }
            (CORE, USER_LOGGED_ON) => {
                self.opening.is_logged_on = true;
                self.announce().await;
            }
            (CORE, DEVICE_REPLY) => {
                let id = body.try_get_u32_le().ok()?;
                let is_taken = body.try_get_u32_le().ok()? == 0;
                match &self.devices.iter().find(|device| device.id == id)?.borrower {
                    Some(borrower) => _ = borrower.try_send(is_taken),
                    None => self.shared.update(|state| state.drives[id as usize - 1].1 = Some(is_taken)),
                }
            }
            (CORE, IO_REQUEST) => {
                let request = Request::parse(message)?;
                // A request for a device that has been removed is ignored (3.2.5.2.2).
                match &self.devices.iter().find(|device| device.id == request.device_id)?.worker {
                    Some(worker) => _ = worker.send(Job::Request(request)),
                    None => self.port.send(&request.failure(Status::NO_SUCH_DEVICE)).await,
                }
            }
            _ => {}
        }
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
        let version = u32::from(self.version_minor) << 16 | 1;
        let general =
            [44 << 16 | 1, 2, 0, 0, version, ALL_IO_CODES, 0, REMOVAL_NAME_AND_LOGON_PDUS, OVERLAPPED_IO, 0, 0];
        [&[2][..], &general, &[8 << 16 | 4, 2]].concat().into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// Announces the drives that the server does not know yet, once it is ready for them.
    async fn announce(&mut self) {
        let Opening { has_capabilities, has_client_id, is_logged_on } = self.opening;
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
            list.put_u32_le(FILE_SYSTEM);
            list.put_u32_le(*id);
            list.put_slice(format!("{:\0<8}", root.drive.short_name()).as_bytes());
            // The specification says Unicode. FreeRDP and IronRDP, which work with Windows, send single bytes.
            list.put_u32_le(root.drive.name.len() as u32 + 1);
            list.put_slice(format!("{}\0", root.drive.name).as_bytes());

            let (worker, jobs) = mpsc::unbounded_channel();
            self.shared.spawn(work(
                Volume::new(root.clone(), self.is_windows, worker.downgrade()),
                jobs,
                self.port.clone(),
            ));
            *slot = Some(worker);
        }
        self.send(DEVICE_LIST, &list).await;
    }
}

/// Does one drive's jobs in order, off the async threads, so a slow disk holds up nothing but its own drive.
async fn work(mut volume: Volume, mut jobs: mpsc::UnboundedReceiver<Job>, port: ChannelPort) {
    while let Some(job) = jobs.recv().await {
        let Ok((replies, returned)) = tokio::task::spawn_blocking(move || (volume.perform(job), volume)).await else {
            return;
        };
        volume = returned;
        port.send_all(replies, None).await;
    }
    tokio::task::spawn_blocking(move || drop(volume));
}
