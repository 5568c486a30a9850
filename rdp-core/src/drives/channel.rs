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
const DEVICE_REPLY: u16 = 0x6472;
const IO_REQUEST: u16 = 0x4952;

const VERSION_MINOR: u16 = 13;
/// Servers of this version never say that the user has logged on.
const VERSION_MINOR_WITHOUT_LOGON: u16 = 5;
const FILE_SYSTEM: u32 = 8;

struct Channel {
    shared: Arc<Shared>,
    port: ChannelPort,
    roots: Vec<Root>,
    /// One for each root once they are announced. A drive's device id is its index plus one.
    workers: Vec<mpsc::UnboundedSender<Job>>,
    client_name: String,
    is_windows: bool,
    version_minor: u16,
}

pub(crate) fn serve(
    shared: Arc<Shared>,
    ends: Option<(ChannelPort, Inbox)>,
    roots: Vec<Root>,
    client_name: String,
    is_windows: bool,
) {
    shared.state().drives = roots.iter().map(|root| (root.drive.clone(), ends.is_none().then_some(false))).collect();
    if let Some((port, mut inbox)) = ends {
        let mut channel =
            Channel { shared, port, roots, workers: Vec::new(), client_name, is_windows, version_minor: VERSION_MINOR };
        tokio::spawn(async move {
            while let Some(message) = inbox.recv().await {
                if channel.receive(message).await.is_none() {
                    tracing::warn!("ignored a malformed drive message");
                }
            }
        });
    }
}

impl Channel {
    async fn receive(&mut self, message: Received) -> Option<()> {
        let mut body = &message[..];
        match (body.try_get_u16_le().ok()?, body.try_get_u16_le().ok()?) {
            // It comes again when Windows moves the connection to an existing session, and voids every open file.
            (CORE, SERVER_ANNOUNCE) => {
                self.workers.clear();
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
            (CORE, SERVER_CAPABILITIES) => self.send(CLIENT_CAPABILITIES, &self.capabilities()).await,
            (CORE, CLIENT_ID_CONFIRM) if self.version_minor == VERSION_MINOR_WITHOUT_LOGON => self.announce().await,
            (CORE, USER_LOGGED_ON) => self.announce().await,
            (CORE, DEVICE_REPLY) => {
                let (index, status) = (body.try_get_u32_le().ok()?.checked_sub(1)?, body.try_get_u32_le().ok()?);
                self.shared.state().drives.get_mut(index as usize)?.1 = Some(status == 0);
                self.shared.wake();
            }
            (CORE, IO_REQUEST) => {
                let request = Request::parse(message)?;
                match self.workers.get((request.device_id as usize).wrapping_sub(1)) {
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

    async fn announce(&mut self) {
        if !self.workers.is_empty() {
            return;
        }
        let mut list = Vec::new();
        list.put_u32_le(self.roots.len() as u32);
        for (id, root) in (1..).zip(&self.roots) {
            list.put_u32_le(FILE_SYSTEM);
            list.put_u32_le(id);
            list.put_slice(format!("{:\0<8}", root.drive.short_name()).as_bytes());
            // The specification says Unicode. FreeRDP and IronRDP, which work with Windows, send single bytes.
            list.put_u32_le(root.drive.name.len() as u32 + 1);
            list.put_slice(format!("{}\0", root.drive.name).as_bytes());

            let (worker, jobs) = mpsc::unbounded_channel();
            tokio::spawn(work(Volume::new(root.clone(), self.is_windows, worker.downgrade()), jobs, self.port.clone()));
            self.workers.push(worker);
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
