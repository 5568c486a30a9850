//! Asking the server for what was copied on its side.

use std::time::Duration;

use bytes::Bytes;
use ironrdp_cliprdr::pdu::{
    ClipboardFormatId, ClipboardPdu, FileContentsFlags, FileContentsRequest, FormatDataRequest,
};
use tokio::time::{sleep, timeout};

use super::channel::{Answer, Channel, Owner, RETRY_PAUSES};
use super::files;
use super::formats::{MAX_FORMAT_BYTES, WireFormat, is_a_bitmap};
use crate::{Error, ErrorCode, Result, ServerKind};

/// Answers carry no id. One that is this late for a reader who gave up is taken never to come.
const ABANDONED_ANSWER_WAIT: Duration = Duration::from_secs(2);
/// A program that has not handed over its copy after this long is taken to have ended.
const ENDED_PROGRAM_WAIT: Duration = Duration::from_secs(3);
/// X11 programs hand over more than this in several steps.
const MAX_ONE_STEP_BYTES: usize = 256 << 10;

pub(super) struct Read {
    pub seq: u64,
    pub format: WireFormat,
    pub data: Bytes,
}

impl Channel {
    /// The first of the `wanted` formats that the clipboard has.
    pub async fn read(&self, wanted: &[WireFormat]) -> Result<Option<Read>> {
        let mut pauses = RETRY_PAUSES.into_iter();
        let is_xrdp = self.server.kind == ServerKind::Xrdp;
        loop {
            let _ = timeout(ABANDONED_ANSWER_WAIT, self.until(|exchange| (!exchange.awaits_data).then_some(()))).await;
            let (seq, owner) = self.owner();
            let Some(format) = wanted.iter().copied().find(|format| owner.formats().contains(format)) else {
                return Ok(None);
            };
            let id = match owner {
                Owner::Local(offer) => {
                    return Ok(offer.get(format).map(|data| Read { seq, format, data: data.clone() }));
                }
                Owner::Remote(formats) => {
                    formats.iter().find(|(f, _)| *f == format).map_or(ClipboardFormatId(0), |(_, id)| *id)
                }
            };
            self.request(id).await;
            let answer = match format {
                WireFormat::Files if is_xrdp => self.await_list_of_files(id).await?,
                _ => self.until(|exchange| exchange.data.take()).await?,
            };
            match (answer, self.owner().0 == seq) {
                // Something else was copied meanwhile, so the answer may be of either.
                (_, false) => {}
                // This is left over from the search for an older copy.
                (Answer::Data(data), _) if is_xrdp && format == WireFormat::Text && is_a_bitmap(&data) => {}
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

    /// xrdp says nothing if the program that copied does not answer it, so silence is met by asking once more.
    /// That is not done for text or images. They can be large, and a second request spoils a transfer in steps.
    async fn await_list_of_files(&self, id: ClipboardFormatId) -> Result<Answer> {
        if self.is_answered_within(ABANDONED_ANSWER_WAIT).await? {
            return self.until(|exchange| exchange.data.take()).await;
        }
        self.request(id).await;
        Ok(match self.until(|exchange| exchange.data.take()).await? {
            Answer::Data(list) if list.len() > MAX_ONE_STEP_BYTES => Answer::Refused,
            answer => answer,
        })
    }

    /// Whether xrdp has begun to answer the last request within this time.
    async fn is_answered_within(&self, patience: Duration) -> Result<bool> {
        match timeout(patience, self.until(|exchange| (!exchange.awaits_data).then_some(()))).await {
            Ok(outcome) => outcome?,
            // A large answer may be on its way over a slow link, and this one queues behind it.
            Err(_) => self.round_trip().await?,
        }
        Ok(!self.exchange().awaits_data)
    }

    /// As [`Channel::read`], but gives nothing if xrdp stays silent, as it does once the program that copied has ended.
    /// That program may only be slow, so its answer is still awaited, to be put back.
    pub async fn read_unless_silent(&self, format: WireFormat) -> Result<Option<Read>> {
        let wanted = [format];
        let mut reading = std::pin::pin!(self.read(&wanted));
        if self.server.kind == ServerKind::Xrdp {
            if let Ok(read) = timeout(ENDED_PROGRAM_WAIT, &mut reading).await {
                return read;
            }
            if !self.is_answered_within(Duration::ZERO).await? && self.exchange().put_off_answer() {
                return Ok(None);
            }
        }
        reading.await
    }

    /// Asks for the content in a format. The answer turns up in the exchange.
    pub async fn request(&self, format: ClipboardFormatId) {
        let request = || {
            let mut exchange = self.exchange();
            exchange.awaits_data = true;
            exchange.data = None;
            ClipboardPdu::FormatDataRequest(FormatDataRequest { format })
        };
        self.send_with(request).await;
    }

    /// Part of a file in the list that was read as `seq`; without a length, its size as eight bytes.
    pub async fn read_file(&self, seq: u64, index: usize, position: u64, length: Option<u32>) -> Result<Bytes> {
        let flags = if length.is_some() { FileContentsFlags::RANGE } else { FileContentsFlags::SIZE };
        let (stream_id, owner) = {
            let mut exchange = self.exchange();
            exchange.stream_id = exchange.stream_id.wrapping_add(1);
            exchange.file_data = None;
            (exchange.stream_id, exchange.owner.clone())
        };
        let index = index as i32;
        let requested_size = length.unwrap_or(8);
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
}

fn refused() -> Error {
    Error::new(ErrorCode::Unsupported, "the server refused to send what was copied")
        .with_hint("A policy may forbid it, or the program that copied it may have ended")
}
