//! The clipboard protocol: who owns the content, and the exchanges that move it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use ironrdp_cliprdr::pdu::{
    Capabilities, ClipboardFormatId, ClipboardGeneralCapabilityFlags as Flags, ClipboardPdu, ClipboardProtocolVersion,
    FileContentsFlags, FileContentsRequest, FileContentsResponse, FormatDataRequest, FormatDataResponse, FormatList,
    FormatListResponse,
};
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

use super::files;
use super::formats::{MAX_FORMAT_BYTES, Offer, WireFormat};
use crate::driver::{ChannelPort, Command, Inbox};
use crate::state::Shared;
use crate::{Deadline, Error, ErrorCode, EventKind, Result, ServerKind};

/// Windows refuses for a moment while another program has its clipboard open.
const RETRY_PAUSES: [Duration; 3] = [Duration::from_millis(25), Duration::from_millis(100), Duration::from_millis(400)];
/// Answers carry no id. One that is this late for a reader who gave up is taken never to come.
const ABANDONED_ANSWER_WAIT: Duration = Duration::from_secs(2);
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

impl Owner {
    pub fn formats(&self) -> Vec<WireFormat> {
        match self {
            Self::Local(offer) => offer.data.iter().map(|(format, _)| *format).collect(),
            Self::Remote(formats) => formats.iter().map(|(format, _)| *format).collect(),
        }
    }
}

#[derive(Clone)]
enum Answer {
    Data(Bytes),
    Refused,
    TooLarge,
}

pub(super) struct Exchange {
    pub is_ready: bool,
    pub seq: u64,
    /// Whether the server has asked for the data of our current offer.
    pub was_fetched: bool,
    owner: Owner,
    /// Offers that the server is still pasting from ([MS-RDPECLIP] 2.2.4.1).
    locked: HashMap<u32, Arc<Offer>>,
    flags: Flags,
    unanswered_lists: u32,
    list_was_accepted: bool,
    awaits_data: bool,
    data: Option<Answer>,
    stream_id: u32,
    file_data: Option<Answer>,
}

impl Exchange {
    /// A paste that began before the content changed must not get the new files' bytes.
    fn offer_for(&self, lock: Option<u32>) -> Arc<Offer> {
        match (lock.and_then(|id| self.locked.get(&id)), &self.owner) {
            (Some(offer), _) => offer.clone(),
            (None, Owner::Local(offer)) if self.was_fetched => offer.clone(),
            _ => Arc::default(),
        }
    }
}

pub(super) struct Read {
    pub seq: u64,
    pub format: WireFormat,
    pub data: Bytes,
}

pub(super) struct Channel {
    shared: Arc<Shared>,
    port: ChannelPort,
    pub server: ServerKind,
    exchange: Mutex<Exchange>,
}

impl Channel {
    pub fn start(
        shared: Arc<Shared>,
        port: ChannelPort,
        mut inbox: Inbox,
        is_enabled: bool,
        server: ServerKind,
    ) -> Arc<Self> {
        let exchange = Mutex::new(Exchange {
            is_ready: false,
            seq: 0,
            was_fetched: false,
            owner: Owner::Local(Arc::default()),
            locked: HashMap::new(),
            flags: Flags::empty(),
            unanswered_lists: 0,
            list_was_accepted: false,
            awaits_data: false,
            data: None,
            stream_id: 0,
            file_data: None,
        });
        let channel = Arc::new(Self { shared, port, server, exchange });
        let serving = channel.clone();
        channel.shared.spawn(async move {
            while let Some(message) = inbox.recv().await {
                if message.first() == Some(&FORMAT_LIST) && message.len() > MAX_FORMAT_LIST_BYTES {
                    tracing::warn!("ignored an oversized list of clipboard formats");
                    continue;
                }
                let pdu = ironrdp_core::decode(&message);
                if matches!(pdu, Ok(ClipboardPdu::MonitorReady)) {
                    serving.shared.command(Command::LogonConfirmed);
                }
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
                serving.shared.wake();
            }
        });
        channel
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
        let flags = self.exchange.lock().flags;
        let refusal = match largest_file {
            _ if !flags.contains(Flags::STREAM_FILECLIP_ENABLED) => "files",
            0x8000_0000.. if !flags.contains(Flags::HUGE_FILE_SUPPORT_ENABLED) => "files of 2 GiB or more",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorCode::Unsupported, format!("the server's clipboard does not carry {refusal}"))
            .with_hint("Use a drive"))
    }

    /// Makes the offer the clipboard's content, and returns its number once the server has accepted it.
    pub async fn announce(&self, offer: Arc<Offer>, deadline: Deadline) -> Result<u64> {
        let announcing = async {
            for pause in [Duration::ZERO].into_iter().chain(RETRY_PAUSES) {
                if !pause.is_zero() {
                    sleep(pause).await;
                }
                let mut seq = self.send_list(Some(offer.clone())).await;
                // xrdp answers first and takes the X selection afterwards. Its second answer shows that it has.
                if self.server == ServerKind::Xrdp {
                    seq = self.send_list(Some(offer.clone())).await;
                }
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

    /// The first of the `wanted` formats that the clipboard has.
    pub async fn read(&self, wanted: &[WireFormat]) -> Result<Option<Read>> {
        let mut pauses = RETRY_PAUSES.into_iter();
        loop {
            let _ = timeout(ABANDONED_ANSWER_WAIT, self.until(|exchange| (!exchange.awaits_data).then_some(()))).await;
            let (seq, owner) = self.owner();
            let Some(format) = wanted.iter().copied().find(|format| owner.formats().contains(format)) else {
                return Ok(None);
            };
            let id = match owner {
                Owner::Local(offer) => {
                    return Ok(offer.data.iter().find(|(f, _)| *f == format).map(|(_, data)| Read {
                        seq,
                        format,
                        data: data.clone(),
                    }));
                }
                Owner::Remote(formats) => {
                    formats.iter().find(|(f, _)| *f == format).map_or(ClipboardFormatId(0), |(_, id)| *id)
                }
            };
            {
                let mut exchange = self.exchange.lock();
                (exchange.awaits_data, exchange.data) = (true, None);
            }
            self.send(ClipboardPdu::FormatDataRequest(FormatDataRequest { format: id })).await;
            match (self.until(|exchange| exchange.data.take()).await?, self.owner().0 == seq) {
                // Something else was copied meanwhile, so the answer may be of either.
                (_, false) => {}
                (Answer::Data(data), _) => return Ok(Some(Read { seq, format, data })),
                (Answer::TooLarge, _) => {
                    return Err(Error::new(
                        ErrorCode::LimitExceeded,
                        format!("what was copied is larger than {MAX_FORMAT_BYTES} bytes"),
                    ));
                }
                (Answer::Refused, _) => match pauses.next() {
                    Some(pause) => sleep(pause).await,
                    None => return Err(refused()),
                },
            }
        }
    }

    /// Part of a file in the list that was read as `seq`; without a length, its size as eight bytes.
    pub async fn read_file(&self, seq: u64, index: usize, position: u64, length: Option<u32>) -> Result<Bytes> {
        let flags = if length.is_some() { FileContentsFlags::RANGE } else { FileContentsFlags::SIZE };
        let (stream_id, owner) = {
            let mut exchange = self.exchange.lock();
            (exchange.stream_id, exchange.file_data) = (exchange.stream_id.wrapping_add(1), None);
            (exchange.stream_id, exchange.owner.clone())
        };
        let (index, requested_size) = (index as i32, length.unwrap_or(8));
        let request = FileContentsRequest { stream_id, index, flags, position, requested_size, data_id: None };
        let answer = match owner {
            Owner::Local(offer) => {
                files::serve(offer, request).await.map_or(Answer::Refused, |data| Answer::Data(data.into()))
            }
            Owner::Remote(_) => {
                self.send(ClipboardPdu::FileContentsRequest(request)).await;
                self.until(|exchange| exchange.file_data.take().or((exchange.seq != seq).then_some(Answer::Refused)))
                    .await?
            }
        };
        match answer {
            _ if self.owner().0 != seq => {
                Err(Error::new(ErrorCode::TargetChanged, "something else was copied during the transfer"))
            }
            Answer::Data(data) => Ok(data),
            _ => Err(refused()),
        }
    }

    async fn receive(&self, pdu: ClipboardPdu<'_>) {
        match pdu {
            ClipboardPdu::Capabilities(server) => {
                let ours = Flags::USE_LONG_FORMAT_NAMES
                    | Flags::STREAM_FILECLIP_ENABLED
                    | Flags::FILECLIP_NO_FILE_PATHS
                    | Flags::CAN_LOCK_CLIPDATA;
                self.exchange.lock().flags = server.flags() & (ours | Flags::HUGE_FILE_SUPPORT_ENABLED);
            }
            // [MS-RDPECLIP] 1.3.2.1. It comes again if the server restarts its clipboard.
            ClipboardPdu::MonitorReady => {
                let flags = {
                    let mut exchange = self.exchange.lock();
                    (exchange.unanswered_lists, exchange.awaits_data) = (0, false);
                    exchange.flags
                };
                self.send(ClipboardPdu::Capabilities(Capabilities::new(ClipboardProtocolVersion::V2, flags))).await;
                self.send_list(None).await;
                self.exchange.lock().is_ready = true;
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
                    list.get_formats(exchange.flags.contains(Flags::USE_LONG_FORMAT_NAMES)).unwrap_or_default();
                exchange.owner = Owner::Remote(
                    listed.iter().filter_map(|listed| Some((WireFormat::of(listed)?, listed.id))).collect(),
                );
                exchange.seq += 1;
                state.events.push(EventKind::ClipboardChanged);
            }
            ClipboardPdu::FormatDataRequest(request) => {
                let (seq, owner) = self.owner();
                let offer = if let Owner::Local(offer) = owner { offer } else { Arc::default() };
                let data = offer.data.iter().find(|(format, _)| format.listed().id == request.format);
                let response = data
                    .map_or_else(FormatDataResponse::new_error, |(_, data)| FormatDataResponse::new_data(&data[..]));
                self.send(ClipboardPdu::FormatDataResponse(response)).await;
                let mut exchange = self.exchange.lock();
                exchange.was_fetched |= data.is_some() && exchange.seq == seq;
            }
            ClipboardPdu::FormatDataResponse(response) if response.is_error() => self.answer(Answer::Refused),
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
                let (stream_id, offer) = (request.stream_id, self.exchange.lock().offer_for(request.data_id));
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

    fn answer(&self, answer: Answer) {
        let mut exchange = self.exchange.lock();
        if std::mem::take(&mut exchange.awaits_data) {
            exchange.data = Some(answer);
        }
    }

    /// The state changes only together with the message being queued, so a dropped future leaves both alone.
    /// Without a new offer it repeats the current one, which is no copy to those who wait for one.
    async fn send_list(&self, new: Option<Arc<Offer>>) -> u64 {
        let mut seq = 0;
        let list = || {
            let mut exchange = self.exchange.lock();
            let offer = match (new, exchange.owner.clone()) {
                (None, Owner::Local(current)) => current,
                (new, _) => {
                    exchange.seq += 1;
                    new.unwrap_or_default()
                }
            };
            let listed = offer.data.iter().map(|(format, _)| format.listed()).collect::<Vec<_>>();
            let list = FormatList::new_unicode(&listed, exchange.flags.contains(Flags::USE_LONG_FORMAT_NAMES));
            (exchange.owner, exchange.was_fetched) = (Owner::Local(offer), false);
            exchange.unanswered_lists += 1;
            seq = exchange.seq;
            list.and_then(|list| ironrdp_core::encode_vec(&ClipboardPdu::FormatList(list))).unwrap_or_default()
        };
        self.port.send_all(std::iter::once_with(list), None).await;
        seq
    }

    async fn send(&self, pdu: ClipboardPdu<'_>) {
        match ironrdp_core::encode_vec(&pdu) {
            Ok(message) => self.port.send(&message).await,
            Err(error) => tracing::warn!(%error, "a clipboard message could not be encoded"),
        }
    }
}

fn refused() -> Error {
    Error::new(ErrorCode::Unsupported, "the server refused to send what was copied")
        .with_hint("A policy may forbid it, or the program that copied it may have ended")
}
