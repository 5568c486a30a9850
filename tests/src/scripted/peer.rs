//! The scripted server's end of one connection. Its messages are laid out from [MS-RDPBCGR], not by the client's code.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use bytes::BytesMut;
use ironrdp_acceptor::{Acceptor, AcceptorResult, DesktopSize};
use ironrdp_connector::Sequence as _;
use ironrdp_core::{WriteBuf, decode, encode_vec};
use ironrdp_pdu::gcc::ClientGccBlocks;
use ironrdp_pdu::input::fast_path::{FastPathInput, FastPathInputEvent};
use ironrdp_pdu::input::mouse::PointerFlags;
use ironrdp_pdu::mcs::{ConnectInitial, SendDataIndication, SendDataRequest};
use ironrdp_pdu::rdp::ClientInfoPdu;
use ironrdp_pdu::rdp::capability_sets::CapabilitySet;
use ironrdp_pdu::rdp::client_info::ClientInfo;
use ironrdp_pdu::rdp::headers::{ShareControlHeader, ShareControlPdu};
use ironrdp_pdu::x224::{X224, X224Data};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpStream;
use tokio_rustls::server::TlsStream;

use super::{Arrival, Opening};

const IO_CHANNEL: u16 = 1003;

/// Terminated UTF-16.
pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect()
}

fn update(code: u8, body: &[u8]) -> Vec<u8> {
    let length = (0x8000 | (body.len() as u16 + 6)).to_be_bytes();
    [&[0, length[0], length[1], code][..], &(body.len() as u16).to_le_bytes(), body].concat()
}

/// These may have left the client before it learned of a deactivation.
fn is_input_or_probe(pdu: &[u8]) -> bool {
    let is_probe = |data: &[u8]| data.get(2) == Some(&0x17) && matches!(data.get(14), Some(33 | 36));
    pdu[0] != 3 || decode::<X224<SendDataRequest<'_>>>(pdu).is_ok_and(|request| is_probe(&request.0.user_data))
}

/// The server's end of a connection.
pub struct Peer {
    stream: TlsStream<TcpStream>,
    unread: BytesMut,
    acceptor: Option<Acceptor>,
    /// What the client sent during the connection sequence.
    sequence: Vec<BytesMut>,
    size: (u16, u16),
    input: VecDeque<FastPathInputEvent>,
    /// Whether it denies a Shutdown Request, as Windows does with a user logged on.
    pub denies_shutdown: bool,
    /// The rows of each request to paint again.
    refreshes: VecDeque<std::ops::Range<u16>>,
    partial: HashMap<u16, Vec<u8>>,
    messages: HashMap<u16, VecDeque<Vec<u8>>>,
    result: Option<AcceptorResult>,
    /// The cookie or routing token of the client's first request, with its line break.
    pub first_line: String,
    /// What else it said before the session.
    pub opening: Opening,
}

impl Arrival {
    /// Runs the connection sequence to its end.
    pub async fn activate(self) -> Peer {
        self.run_until("").await
    }

    /// Runs it up to the Demand Active PDU, which is where a broker redirects.
    pub async fn license(self) -> Peer {
        self.run_until("CapabilitiesSendServer").await
    }

    /// Runs it until the Demand Active PDU is sent.
    pub async fn demand_active(self) -> Peer {
        self.run_until("CapabilitiesWaitConfirm").await
    }

    /// Whether the client sends anything more.
    pub async fn goes_on(mut self) -> bool {
        self.stream.read_u8().await.is_ok()
    }

    pub(super) async fn run_until(self, state: &str) -> Peer {
        let mut peer = self.into_peer();
        peer.run_until(state).await;
        peer
    }

    pub(super) fn into_peer(self) -> Peer {
        Peer {
            stream: self.stream,
            unread: BytesMut::new(),
            acceptor: Some(self.acceptor),
            sequence: Vec::new(),
            size: self.size,
            input: VecDeque::new(),
            denies_shutdown: true,
            refreshes: VecDeque::new(),
            partial: HashMap::new(),
            messages: HashMap::new(),
            result: None,
            first_line: self.first_line,
            opening: self.opening,
        }
    }
}

impl Peer {
    async fn run_until(&mut self, state: &str) {
        let mut acceptor = self.acceptor.take().unwrap();
        while acceptor.state().name() != state && !acceptor.state().is_terminal() {
            let mut reply = WriteBuf::new();
            if acceptor.next_pdu_hint().is_some() {
                let pdu = self.read_pdu().await.expect("the client to stay");
                if is_input_or_probe(&pdu) {
                    self.take(pdu).await;
                    continue;
                }
                acceptor.step(&pdu, None, &mut reply).unwrap();
                self.sequence.push(pdu);
            } else {
                acceptor.step_no_input(&mut reply).unwrap();
            }
            self.send(reply.filled()).await;
        }
        self.result = acceptor.get_result();
        self.acceptor = Some(acceptor);
    }

    /// Runs the rest of the sequence, without the message that says that no licence is needed.
    pub(super) async fn finish_after_licensing(&mut self) {
        self.acceptor.as_mut().unwrap().step_no_input(&mut WriteBuf::new()).unwrap();
        self.run_until("").await;
    }

    /// Says how large the desktop is that a recording has announced.
    pub fn resize_to(&mut self, width: u16, height: u16) {
        self.size = (width, height);
    }

    /// The client's next message of the connection sequence.
    pub(super) async fn read_opening_pdu(&mut self) -> BytesMut {
        let pdu = self.read_pdu().await.expect("the client to stay");
        self.sequence.push(pdu.clone());
        pdu
    }

    /// The capabilities that the client last confirmed.
    pub fn capabilities(&self) -> Vec<CapabilitySet> {
        let parse = |pdu: &BytesMut| {
            let request = decode::<X224<SendDataRequest<'_>>>(pdu).ok()?.0;
            match decode::<ShareControlHeader>(&request.user_data).ok()?.share_control_pdu {
                ShareControlPdu::ClientConfirmActive(confirm) => Some(confirm.pdu.capability_sets),
                _ => None,
            }
        };
        self.sequence.iter().rev().find_map(parse).unwrap()
    }

    /// The client's first settings.
    pub fn settings(&self) -> ClientGccBlocks {
        let X224(X224Data { data }) = decode(&self.sequence[0]).unwrap();
        decode::<ConnectInitial>(&data).unwrap().conference_create_request.gcc_blocks().clone()
    }

    /// The client's logon information.
    pub fn client_info(&self) -> ClientInfo {
        let parse =
            |pdu: &BytesMut| decode::<ClientInfoPdu>(&decode::<X224<SendDataRequest<'_>>>(pdu).ok()?.0.user_data).ok();
        self.sequence.iter().find_map(parse).unwrap().client_info
    }

    /// Sends bytes as they are. A client that has left is no failure.
    pub async fn send(&mut self, bytes: &[u8]) {
        let _ = self.stream.write_all(bytes).await;
        let _ = self.stream.flush().await;
    }

    async fn send_on(&mut self, channel_id: u16, data: &[u8]) {
        self.send(
            &encode_vec(&X224(SendDataIndication { initiator_id: 1002, channel_id, user_data: data.into() })).unwrap(),
        )
        .await;
    }

    /// Sends a message on the I/O channel.
    pub async fn send_io(&mut self, data: &[u8]) {
        self.send_on(IO_CHANNEL, data).await;
    }

    /// Sends a Share Control PDU.
    pub async fn send_control(&mut self, kind: u16, body: &[u8]) {
        let header = [6 + body.len() as u16, kind | 0x10, 1002].map(u16::to_le_bytes).concat();
        self.send_io(&[&header, body].concat()).await;
    }

    /// Sends a Share Data PDU.
    pub async fn send_data(&mut self, kind: u8, body: &[u8]) {
        let [low, high] = (body.len() as u16 + 4).to_le_bytes();
        self.send_control(7, &[&[0, 0, 0, 0, 0, 1, low, high, kind, 0, 0, 0], body].concat()).await;
    }

    /// Sends a fast-path update.
    pub async fn send_update(&mut self, code: u8, body: &[u8]) {
        self.send(&update(code, body)).await;
    }

    /// Sends the plain notice that the user has logged on.
    pub async fn notify_logon(&mut self) {
        self.send_data(38, &[&[2, 0, 0, 0][..], &[0; 576]].concat()).await;
    }

    /// Sends a Logon Errors Info.
    pub async fn notify_logon_error(&mut self, kind: u32, data: u32) {
        let fields = [2, 8, kind, data].map(u32::to_le_bytes).concat();
        self.send_data(38, &[&[3, 0, 0, 0, 18, 0][..], &fields, &[0; 570]].concat()).await;
    }

    /// Sends an auto-reconnect cookie for this logon.
    pub async fn send_reconnect_cookie(&mut self, logon_id: u32) {
        let fields = [1, 28, 28, 1, logon_id, 5, 6, 7, 8].map(u32::to_le_bytes).concat();
        self.send_data(38, &[&[3, 0, 0, 0, 38, 0][..], &fields, &[0; 570]].concat()).await;
    }

    /// The colour that [`Peer::paint`] gives a pixel, as RGBA.
    pub fn colour(seed: u8, x: u32, y: u32) -> [u8; 4] {
        [x as u8, y as u8, seed, 255]
    }

    /// Paints the whole desktop.
    pub async fn paint(&mut self, seed: u8) {
        self.paint_rows(seed, 0..self.size.1).await;
    }

    /// Paints some of its rows.
    pub async fn paint_rows(&mut self, seed: u8, rows: std::ops::Range<u16>) {
        self.send(&self.bitmaps(seed, rows)).await;
    }

    /// Paints two pictures in turn, as fast as the client takes them.
    pub async fn paint_until_it_leaves(&mut self) {
        for picture in [2, 3].map(|seed| self.bitmaps(seed, 0..self.size.1)).iter().cycle() {
            if self.stream.write_all(picture).await.is_err() {
                return;
            }
        }
    }

    /// Updates with uncompressed 24-bit bitmaps, whose lines are padded to four bytes.
    fn bitmaps(&self, seed: u8, rows: std::ops::Range<u16>) -> Vec<u8> {
        let width = self.size.0;
        let height = (10_000 / self.size.0).min(8);
        let strip = |top: u16| {
            let bottom = (top + height).min(rows.end) - 1;
            let mut pixels = Vec::new();
            for y in (top..=bottom).rev() {
                pixels.extend(
                    (0..width).map(|x| Self::colour(seed, x.into(), y.into())).flat_map(|[r, g, b, _]| [b, g, r]),
                );
                pixels.resize(pixels.len().next_multiple_of(4), 0);
            }
            let header = [1, 1, 0, top, width - 1, bottom, width, bottom - top + 1, 24, 0, pixels.len() as u16];
            update(1, &[header.map(u16::to_le_bytes).concat(), pixels].concat())
        };
        rows.clone().step_by(height.into()).map(strip).collect::<Vec<_>>().concat()
    }

    /// Sends a Server Redirection PDU ([MS-RDPBCGR] 2.2.13.3.1) for session 42. The fields come with their flags, in order.
    pub async fn redirect(&mut self, fields: &[(u32, Vec<u8>)]) {
        let flags = fields.iter().fold(0, |flags, (flag, _)| flags | flag);
        let fields = fields
            .iter()
            .flat_map(|(_, field)| [&(field.len() as u32).to_le_bytes()[..], field].concat())
            .collect::<Vec<_>>();
        let header = [0x400 | (12 + fields.len() as u32) << 16, 42, flags].map(u32::to_le_bytes).concat();
        self.send_control(0xa, &[&[0, 0][..], &header, &fields].concat()).await;
    }

    /// Sends Deactivate All.
    pub async fn deactivate(&mut self) {
        self.send_control(6, &[0, 0, 0, 0, 1, 0, 0]).await;
    }

    /// Sends Demand Active with a new size, and finishes the sequence.
    pub async fn reactivate(&mut self, width: u16, height: u16) {
        let acceptor = self.acceptor.take().unwrap();
        let channels = self.result.take().unwrap().static_channels;
        self.acceptor =
            Some(Acceptor::new_deactivation_reactivation(acceptor, channels, DesktopSize { width, height }).unwrap());
        self.size = (width, height);
        self.run_until("").await;
    }

    pub(super) fn channel_id(&self, name: &str) -> u16 {
        let channels = self.settings().network.unwrap().channels;
        IO_CHANNEL + 1 + channels.iter().position(|channel| channel.name.as_str() == Some(name)).expect(name) as u16
    }

    /// It carries measurements of the network, and follows the static channels.
    fn message_channel_id(&self) -> u16 {
        IO_CHANNEL + 1 + self.settings().network.map_or(0, |network| network.channels.len() as u16)
    }

    /// Sends a message on a static channel.
    pub async fn send_to(&mut self, channel: &str, message: &[u8]) {
        let count = message.len().div_ceil(1600);
        for (index, chunk) in message.chunks(1600).enumerate() {
            self.send_chunk(
                channel,
                message.len() as u32,
                u32::from(index == 0) | u32::from(index + 1 == count) << 1,
                chunk,
            )
            .await;
        }
    }

    /// Sends one chunk, with any length and flags in its header.
    pub async fn send_chunk(&mut self, channel: &str, length: u32, flags: u32, chunk: &[u8]) {
        self.send_on(self.channel_id(channel), &[&length.to_le_bytes(), &flags.to_le_bytes(), chunk].concat()).await;
    }

    /// The rows that the client next asks to have painted again.
    pub async fn receive_refresh(&mut self) -> std::ops::Range<u16> {
        while self.refreshes.is_empty() {
            assert!(self.take_in().await, "the client left");
        }
        self.refreshes.pop_front().unwrap()
    }

    /// The client's next message on a static channel.
    pub async fn receive_from(&mut self, channel: &str) -> Vec<u8> {
        self.receive_on(self.channel_id(channel)).await
    }

    /// Sends a request to measure the network, as [MS-RDPBCGR] 2.2.14.1 lays it out.
    pub async fn send_measurement(&mut self, request_type: u16) {
        let is_a_request = 0x1000;
        let header_length = 6;
        let sequence_number = 1;
        let words = [is_a_request, 0, header_length, sequence_number, request_type];
        self.send_on(self.message_channel_id(), &words.map(u16::to_le_bytes).concat()).await;
    }

    /// The client's next answer to such a request.
    pub async fn receive_measurement(&mut self) -> Vec<u8> {
        self.receive_on(self.message_channel_id()).await
    }

    async fn receive_on(&mut self, id: u16) -> Vec<u8> {
        loop {
            if let Some(message) = self.messages.entry(id).or_default().pop_front() {
                return message;
            }
            assert!(self.take_in().await, "the client left");
        }
    }

    /// The client's next input events.
    pub async fn receive_input(&mut self, count: usize) -> Vec<FastPathInputEvent> {
        while self.input.len() < count {
            assert!(self.take_in().await, "the client left after {:?}", self.input);
        }
        self.input.drain(..count).collect()
    }

    /// Takes the events with which every connection begins, and checks that they release whatever was held.
    pub async fn receive_releases(&mut self) {
        let events = self.receive_input(2).await;
        let lifts_keys = matches!(events[0], FastPathInputEvent::SyncEvent(_));
        let lifts_button =
            matches!(&events[1], FastPathInputEvent::MouseEvent(mouse) if mouse.flags == PointerFlags::LEFT_BUTTON);
        assert!(lifts_keys && lifts_button, "{events:?}");
    }

    /// The client's next input event, however long that takes. `None` once it has left.
    pub async fn next_input(&mut self) -> Option<FastPathInputEvent> {
        while self.input.is_empty() {
            if self.unread.is_empty() {
                self.stream.read_buf(&mut self.unread).await.ok()?;
            }
            self.take_in().await.then_some(())?;
        }
        self.input.pop_front()
    }

    /// All the input that comes before the client leaves.
    pub async fn remaining_input(mut self) -> Vec<FastPathInputEvent> {
        while self.take_in().await {}
        self.input.into()
    }

    /// Reads and answers the client until some work has ended.
    pub async fn answering<T>(&mut self, work: impl IntoFuture<Output = T>) -> T {
        let serving = async {
            while self.take_in().await {}
            std::future::pending().await
        };
        tokio::select! {
            outcome = work.into_future() => outcome,
            never = serving => never,
        }
    }

    async fn take_in(&mut self) -> bool {
        let Some(pdu) = self.read_pdu().await else { return false };
        self.take(pdu).await;
        true
    }

    async fn take(&mut self, pdu: BytesMut) {
        if pdu[0] != 3 {
            self.input.extend(decode::<FastPathInput>(&pdu).unwrap().input_events());
        } else if let Ok(X224(SendDataRequest { channel_id, user_data, .. })) = decode(&pdu) {
            if channel_id == IO_CHANNEL {
                let edge = |at: usize| u16::from_le_bytes([user_data[at], user_data[at + 1]]);
                // A Refresh Rect PDU, or a Suppress Output PDU that allows output again.
                let asks_for_rows = matches!(user_data.get(14), Some(33 | 35)) && user_data[18] != 0;
                self.refreshes.extend(asks_for_rows.then(|| edge(24)..(edge(28) + 1).min(self.size.1)));
                if user_data.get(14) == Some(&36) && self.denies_shutdown {
                    self.send_data(37, &[]).await;
                }
                return;
            }
            if channel_id == self.message_channel_id() {
                return self.messages.entry(channel_id).or_default().push_back(user_data.into());
            }
            let partial = self.partial.entry(channel_id).or_default();
            partial.extend(&user_data[8..]);
            if user_data[4] & 2 != 0 {
                assert_eq!(user_data[..4], (partial.len() as u32).to_le_bytes());
                self.messages.entry(channel_id).or_default().push_back(std::mem::take(partial));
            }
        }
    }

    async fn read_pdu(&mut self) -> Option<BytesMut> {
        loop {
            match ironrdp_pdu::find_size(&self.unread).unwrap() {
                Some(info) if info.length <= self.unread.len() => return Some(self.unread.split_to(info.length)),
                _ => self.unread.reserve(1 << 16),
            }
            let read = tokio::time::timeout(Duration::from_secs(30), self.stream.read_buf(&mut self.unread)).await;
            read.expect("the client to send something").ok().filter(|read| *read > 0)?;
        }
    }
}
