//! The clipboard protocol: who owns the content, and the exchanges that move it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use ironrdp_cliprdr::pdu::{
    Capabilities, ClipboardFormatId, ClipboardGeneralCapabilityFlags as Flags, ClipboardPdu, ClipboardProtocolVersion,
    FileContentsResponse, FormatDataResponse, FormatList, FormatListResponse,
};
use parking_lot::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep};

use super::files;
use super::formats::{MAX_FORMAT_BYTES, Offer, WireFormat};
use super::older_copy::OlderCopy;
use crate::connect::ServerTraits;
use crate::driver::{ChannelPort, Command, Inbox};
use crate::state::Shared;
use crate::{Deadline, Error, ErrorCode, EventKind, Result, ServerKind};

/// Windows refuses for a moment while another program has its clipboard open.
pub(super) const RETRY_PAUSES: [Duration; 3] =
    [Duration::from_millis(25), Duration::from_millis(100), Duration::from_millis(400)];
/// A program that gets no text asks again in another encoding, within this time.
pub(super) const BETWEEN_FETCHES: Duration = Duration::from_millis(300);
const MAX_LOCKS: usize = 128;
const MAX_FORMAT_LIST_BYTES: usize = 1 << 20;
const FORMAT_LIST: u8 = 2;
const FORMAT_DATA_RESPONSE: u8 = 5;

#[derive(Clone)]
pub(super) enum Owner {
    Local(Arc<Offer>),
    /// The formats that we understand, with the server's ids for them.
    Remote(Vec<(WireFormat, ClipboardFormatId)>),
}

impl Default for Owner {
    fn default() -> Self {
        Self::Local(Arc::default())
    }
}

impl Owner {
    pub fn formats(&self) -> Vec<WireFormat> {
        match self {
            Self::Local(offer) => offer.data.iter().map(|(format, _)| *format).collect(),
            Self::Remote(formats) => formats.iter().map(|(format, _)| *format).collect(),
        }
    }
}

#[derive(Clone)]
pub(super) enum Answer {
    Data(Bytes),
    Refused,
    TooLarge,
}

/// Which fetches get an empty text instead of what is on offer.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Withheld {
    #[default]
    Nothing,
    /// The next paste, which may take several fetches. With the time of its last one, once it has begun.
    NextPaste(Option<Instant>),
    Everything,
}

#[derive(Default)]
pub(super) struct Exchange {
    pub is_ready: bool,
    pub seq: u64,
    pub owner: Owner,
    pub older_copy: OlderCopy,
    pub announced_at: Option<Instant>,
    /// Whether the server has asked for the data of our current offer.
    pub was_fetched: bool,
    /// How often it has asked for any offer's.
    pub fetches: u64,
    /// The formats that it has ever fetched, which its policy therefore allows.
    pub served: Vec<WireFormat>,
    pub withheld: Withheld,
    /// Whether something on the remote side fetches every copy.
    pub has_manager: bool,
    /// Whether we have asked the server for our own offer.
    pub is_reading_back: bool,
    pub round_trips_begun: u64,
    pub round_trips_ended: u64,
    /// Offers that the server is still pasting from ([MS-RDPECLIP] 2.2.4.1).
    locked: HashMap<u32, Arc<Offer>>,
    flags: Option<Flags>,
    unanswered_lists: u32,
    list_was_accepted: bool,
    pub awaits_data: bool,
    pub data: Option<Answer>,
    pub stream_id: u32,
    pub file_data: Option<Answer>,
}

impl Exchange {
    /// What both sides can do.
    fn flags(&self) -> Flags {
        self.flags.unwrap_or(Flags::empty())
    }

    /// A paste that began before the content changed must not get the new files' bytes.
    fn offer_for(&self, lock: Option<u32>) -> Arc<Offer> {
        match (lock.and_then(|id| self.locked.get(&id)), &self.owner) {
            (Some(offer), _) => offer.clone(),
            (None, Owner::Local(offer)) if self.was_fetched => offer.clone(),
            _ => Arc::default(),
        }
    }
}

pub(super) struct Channel {
    shared: Arc<Shared>,
    port: ChannelPort,
    pub server: ServerTraits,
    /// Held by whoever is using the clipboard.
    pub turn: Arc<tokio::sync::Mutex<()>>,
    exchange: Mutex<Exchange>,
}

impl Channel {
    pub fn start(
        shared: Arc<Shared>,
        port: ChannelPort,
        mut inbox: Inbox,
        is_enabled: bool,
        server: ServerTraits,
    ) -> Arc<Self> {
        let channel = Arc::new(Self { shared, port, server, turn: Arc::default(), exchange: Mutex::default() });
        let serving = channel.clone();
        channel.shared.spawn(async move {
            while let Some(message) = inbox.recv().await {
                if message.first() == Some(&FORMAT_LIST) && message.len() > MAX_FORMAT_LIST_BYTES {
                    tracing::warn!("ignored an oversized list of clipboard formats");
                    continue;
                }
                let pdu = ironrdp_core::decode(&message);
                // Windows greets before its logon has ended.
                if matches!(pdu, Ok(ClipboardPdu::MonitorReady)) && !server.is_windows() {
                    serving.shared.command(Command::LogonConfirmed);
                }
                let had_late_copy = serving.exchange().older_copy.has_late_answer();
                let is_data = message.first() == Some(&FORMAT_DATA_RESPONSE);
                match pdu {
                    _ if !is_enabled => {}
                    _ if is_data && (message.is_cut || message.len() > MAX_FORMAT_BYTES + 16) => {
                        serving.answer(Answer::TooLarge)
                    }
                    Ok(pdu) => serving.receive(pdu).await,
                    Err(_) if is_data => serving.answer(Answer::Refused),
                    Err(error) => tracing::warn!(%error, "ignored a malformed clipboard message"),
                }
                if !had_late_copy && serving.exchange().older_copy.has_late_answer() {
                    serving.shared.spawn(serving.clone().put_back_late_copy_in_turn());
                }
                serving.shared.wake();
            }
        });
        channel
    }

    pub fn exchange(&self) -> MutexGuard<'_, Exchange> {
        self.exchange.lock()
    }

    pub fn withhold(&self, withheld: Withheld) {
        self.exchange.lock().withheld = withheld;
    }

    pub fn is_ready(&self) -> bool {
        self.exchange.lock().is_ready
    }

    pub fn set_seq(&self, seq: u64) {
        self.exchange.lock().seq = seq;
    }

    pub fn owner(&self) -> (u64, Owner) {
        let exchange = self.exchange.lock();
        (exchange.seq, exchange.owner.clone())
    }

    pub async fn until<T>(&self, mut check: impl FnMut(&mut Exchange) -> Option<T>) -> Result<T> {
        self.shared.until(|_| check(&mut self.exchange.lock())).await
    }

    /// Fails unless the server can take files up to this size.
    pub fn check_carries(&self, largest_file: u64) -> Result<()> {
        let flags = self.exchange.lock().flags();
        let refusal = match largest_file {
            _ if !flags.contains(Flags::STREAM_FILECLIP_ENABLED) => "files",
            0x8000_0000.. if !flags.contains(Flags::HUGE_FILE_SUPPORT_ENABLED) => "files of 2 GiB or more",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorCode::Unsupported, format!("the server's clipboard does not carry {refusal}"))
            .with_hint("Use a drive"))
    }

    /// Makes the offer the clipboard's content, and returns its number once the server has accepted it.
    /// Borrowing the clipboard and putting it back is no copy to those who wait for one.
    pub async fn announce(&self, offer: Arc<Offer>, is_a_copy: bool, deadline: Deadline) -> Result<u64> {
        let announcing = async {
            for pause in [Duration::ZERO].into_iter().chain(RETRY_PAUSES) {
                if !pause.is_zero() {
                    sleep(pause).await;
                }
                let seq = self.send_list(Some(offer.clone()), is_a_copy).await;
                // xrdp answers first and takes the X selection afterwards.
                self.round_trip().await?;
                if self.until(|exchange| (exchange.unanswered_lists == 0).then_some(exchange.list_was_accepted)).await?
                {
                    return Ok(seq);
                }
            }
            Err(Error::new(ErrorCode::Unsupported, "the server refused the clipboard content")
                .with_hint("A policy may forbid it, or a remote program may be holding the clipboard open"))
        };
        deadline.limit("the server to accept the clipboard content", announcing).await
    }

    async fn receive(&self, pdu: ClipboardPdu<'_>) {
        match pdu {
            ClipboardPdu::Capabilities(server) => {
                let ours = Flags::USE_LONG_FORMAT_NAMES
                    | Flags::STREAM_FILECLIP_ENABLED
                    | Flags::FILECLIP_NO_FILE_PATHS
                    | Flags::CAN_LOCK_CLIPDATA;
                self.exchange.lock().flags = Some(server.flags() & (ours | Flags::HUGE_FILE_SUPPORT_ENABLED));
            }
            // [MS-RDPECLIP] 1.3.2.1. It comes again if the server restarts its clipboard.
            ClipboardPdu::MonitorReady => {
                let flags = {
                    let mut exchange = self.exchange.lock();
                    exchange.unanswered_lists = 0;
                    exchange.awaits_data = false;
                    exchange.round_trips_ended = exchange.round_trips_begun;
                    exchange.flags()
                };
                self.send(ClipboardPdu::Capabilities(Capabilities::new(ClipboardProtocolVersion::V2, flags))).await;
                self.send_list(None, false).await;
                let mut exchange = self.exchange.lock();
                if self.server.kind == ServerKind::Xrdp && exchange.owner.formats().is_empty() {
                    exchange.older_copy = OlderCopy::unknown();
                }
                exchange.is_ready = true;
            }
            ClipboardPdu::FormatListResponse(response) => {
                let mut exchange = self.exchange.lock();
                exchange.unanswered_lists = exchange.unanswered_lists.saturating_sub(1);
                exchange.list_was_accepted = response == FormatListResponse::Ok;
            }
            ClipboardPdu::FormatList(list) => {
                // Answered first, or a reader's request could reach the server before the answer does.
                self.send(ClipboardPdu::FormatListResponse(FormatListResponse::Ok)).await;
                let mut state = self.shared.state();
                let mut exchange = self.exchange.lock();
                let listed =
                    list.get_formats(exchange.flags().contains(Flags::USE_LONG_FORMAT_NAMES)).unwrap_or_default();
                exchange.owner = Owner::Remote(
                    listed.iter().filter_map(|listed| Some((WireFormat::of(listed)?, listed.id))).collect(),
                );
                exchange.seq += 1;
                exchange.older_copy = OlderCopy::default();
                state.events.push(EventKind::ClipboardChanged);
            }
            ClipboardPdu::FormatDataRequest(request) => self.serve(request.format).await,
            ClipboardPdu::FormatDataResponse(response) if response.is_error() => {
                let mut exchange = self.exchange.lock();
                if exchange.round_trips_ended < exchange.round_trips_begun {
                    exchange.round_trips_ended += 1;
                } else {
                    drop(exchange);
                    self.answer(Answer::Refused);
                }
            }
            ClipboardPdu::FormatDataResponse(response) => {
                self.answer(Answer::Data(Bytes::copy_from_slice(response.data())))
            }
            ClipboardPdu::LockData(id) => {
                let mut exchange = self.exchange.lock();
                if let Owner::Local(offer) = exchange.owner.clone()
                    && exchange.locked.len() < MAX_LOCKS
                {
                    exchange.locked.insert(id.0, offer);
                }
            }
            ClipboardPdu::UnlockData(id) => _ = self.exchange.lock().locked.remove(&id.0),
            ClipboardPdu::FileContentsRequest(request) => {
                let stream_id = request.stream_id;
                let offer = self.exchange.lock().offer_for(request.data_id);
                let response = match files::serve(offer, request).await {
                    Some(data) => FileContentsResponse::new_data_response(stream_id, data),
                    None => FileContentsResponse::new_error(stream_id),
                };
                self.send(ClipboardPdu::FileContentsResponse(response)).await;
            }
            ClipboardPdu::FileContentsResponse(response) => {
                let mut exchange = self.exchange.lock();
                if response.stream_id() == exchange.stream_id {
                    let data = (!response.is_error()).then(|| Bytes::copy_from_slice(response.data()));
                    exchange.file_data = Some(data.map_or(Answer::Refused, Answer::Data));
                }
            }
            _ => {}
        }
    }

    /// The fetch is counted as its answer is chosen and queued, so that whoever sees the count knows what was sent.
    async fn serve(&self, id: ClipboardFormatId) {
        let last_input_at = self.shared.state().last_input_at;
        let mut served = None;
        let response = || {
            let mut exchange = self.exchange.lock();
            let offer = if let Owner::Local(offer) = &exchange.owner { offer.clone() } else { Arc::default() };
            exchange.withheld = match exchange.withheld {
                Withheld::NextPaste(Some(at)) if at.elapsed() > BETWEEN_FETCHES => Withheld::Nothing,
                Withheld::NextPaste(_) => Withheld::NextPaste(Some(Instant::now())),
                other => other,
            };
            let Some((format, data)) = offer.data.iter().find(|(format, _)| format.listed().id == id) else {
                return ClipboardPdu::FormatDataResponse(FormatDataResponse::new_error());
            };
            let response = match (exchange.withheld, format) {
                (Withheld::Nothing, _) => FormatDataResponse::new_data(data.to_vec()),
                (_, WireFormat::Text) => FormatDataResponse::new_data(crate::utf16::encode_terminated("")),
                _ => FormatDataResponse::new_error(),
            };
            exchange.fetches += 1;
            served = Some(*format);
            ClipboardPdu::FormatDataResponse(response)
        };
        self.send_with(response).await;
        if let Some(format) = served {
            self.note_fetch(format, last_input_at);
        }
    }

    fn answer(&self, answer: Answer) {
        let mut exchange = self.exchange.lock();
        if exchange.takes_as_older_copy(&answer) {
            return;
        }
        if std::mem::take(&mut exchange.awaits_data) {
            exchange.data = Some(answer);
        }
    }

    /// The state changes only together with the message being queued, so a dropped future leaves both alone.
    /// Without a new offer it repeats the current one, which is no copy to those who wait for one.
    async fn send_list(&self, new: Option<Arc<Offer>>, is_a_copy: bool) -> u64 {
        let mut seq = 0;
        let list = || {
            let mut exchange = self.exchange.lock();
            let offer = match (new, exchange.owner.clone()) {
                (None, Owner::Local(current)) => current,
                (None, Owner::Remote(_)) => {
                    exchange.seq += 1;
                    Arc::default()
                }
                (Some(new), _) if is_a_copy => {
                    exchange.seq += 1;
                    exchange.older_copy = OlderCopy::default();
                    new
                }
                (Some(new), _) => new,
            };
            let listed = offer.data.iter().map(|(format, _)| format.listed()).collect::<Vec<_>>();
            let list = FormatList::new_unicode(&listed, exchange.flags().contains(Flags::USE_LONG_FORMAT_NAMES));
            exchange.owner = Owner::Local(offer);
            exchange.was_fetched = false;
            exchange.announced_at = Some(Instant::now());
            exchange.unanswered_lists += 1;
            seq = exchange.seq;
            list.and_then(|list| ironrdp_core::encode_vec(&ClipboardPdu::FormatList(list))).unwrap_or_default()
        };
        self.port.send_all(std::iter::once_with(list), None).await;
        seq
    }

    pub async fn send(&self, pdu: ClipboardPdu<'_>) {
        self.send_with(|| pdu).await;
    }

    /// Makes the message only once there is room for it, so that a dropped future changes no state.
    pub async fn send_with<'a>(&self, message: impl FnOnce() -> ClipboardPdu<'a>) {
        let encoded = || {
            let encoded = ironrdp_core::encode_vec(&message());
            encoded
                .inspect_err(|error| tracing::warn!(%error, "a clipboard message could not be encoded"))
                .unwrap_or_default()
        };
        self.port.send_all(std::iter::once_with(encoded), None).await;
    }
}
