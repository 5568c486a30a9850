//! What was copied on xrdp before the connection began.
//!
//! xrdp announces each copy once, so a later connection hears nothing of it and has to ask. If the clipboard is empty,
//! or lacks the format, xrdp never answers. Only time tells that from a slow program, and so an answer counts however
//! late it comes.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use ironrdp_cliprdr::pdu::{ClipboardPdu, FormatDataRequest};
use tokio::time::timeout;

use super::channel::{Channel, Exchange, Owner};
use super::formats::{Offer, WireFormat, is_a_bitmap};
use super::loan::RESTORING_LIMIT;
use crate::{Deadline, Result};

/// Text is asked for twice, because a request that crosses xrdp's own look at a new copy spoils both answers.
/// For the same reason nothing is asked at the greeting, when xrdp catches up on such copies.
const QUESTIONS: [WireFormat; 3] = [WireFormat::Text, WireFormat::Text, WireFormat::Bitmap];
const ANSWER_WAIT: Duration = Duration::from_millis(200);

/// The search for such a copy. The default is a search that has ended.
#[derive(Default)]
pub(super) struct OlderCopy {
    /// The formats that have not had their time yet.
    questions: &'static [WireFormat],
    is_awaited: bool,
    /// Whether the clipboard has been borrowed since, so that the copy's program no longer holds it.
    pub is_displaced: bool,
    /// Our own text, which xrdp was asked to paste from itself. That answer is not the older copy.
    pub read_back: Option<Bytes>,
    /// An answer that came after the clipboard had been borrowed, until it is put back.
    late: Option<(WireFormat, Bytes)>,
}

impl OlderCopy {
    pub fn unknown() -> Self {
        Self { questions: &QUESTIONS, ..Self::default() }
    }
}

impl Exchange {
    /// Takes an answer if it is the older copy, and says whether it was.
    pub(super) fn takes_as_older_copy(&mut self, data: &Bytes) -> bool {
        let is_for_a_reader = self.awaits_data && !self.is_reading_back;
        if !self.older_copy.is_awaited || is_for_a_reader {
            return false;
        }
        let format = if is_a_bitmap(data) { WireFormat::Bitmap } else { WireFormat::Text };
        if format == WireFormat::Text {
            let text_of = |data: &Bytes| crate::utf16::decode_terminated(data).replace('\r', "");
            let text = text_of(data);
            if text.is_empty() || self.older_copy.read_back.as_ref().is_some_and(|own| text_of(own) == text) {
                return false;
            }
        }
        if std::mem::take(&mut self.older_copy).is_displaced {
            self.older_copy.late = Some((format, data.clone()));
        } else {
            self.owner = Owner::Remote(vec![(format, format.listed().id)]);
        }
        true
    }
}

impl Channel {
    /// Asks the questions that are left. A call that is cancelled leaves its question to the next.
    pub(super) async fn find_older_copy(&self, deadline: Deadline) -> Result<()> {
        let next_question = || self.exchange().older_copy.questions.first().copied();
        let asking = async {
            if next_question().is_some() {
                self.round_trip().await?;
            }
            while let Some(format) = next_question() {
                self.ask_for_older_copy(format).await?;
                self.exchange().older_copy.questions.split_off_first();
            }
            Ok(())
        };
        deadline.limit("the server to say what is on its clipboard", asking).await
    }

    async fn ask_for_older_copy(&self, format: WireFormat) -> Result<()> {
        // No reader waits for this answer, so it does not go through `request`.
        let request = || {
            let older_copy = &mut self.exchange().older_copy;
            older_copy.is_awaited = !older_copy.questions.is_empty();
            ClipboardPdu::FormatDataRequest(FormatDataRequest { format: format.listed().id })
        };
        self.send_with(request).await;
        self.round_trip().await?;
        let answered = self.until(|exchange| (!exchange.older_copy.is_awaited).then_some(()));
        timeout(ANSWER_WAIT, answered).await.unwrap_or(Ok(()))
    }

    /// The work of putting back an answer that came too late for the loan, if one has just come.
    pub(super) fn putting_back_late_copy(self: &Arc<Self>) -> Option<impl Future<Output = ()> + use<>> {
        let (format, data) = self.exchange().older_copy.late.take()?;
        let seq = self.owner().0;
        let channel = self.clone();
        Some(async move {
            if let Err(error) = channel.put_back(seq, format, data).await {
                tracing::warn!("a copy from before the connection could not be put back: {error}");
            }
        })
    }

    async fn put_back(&self, seq: u64, format: WireFormat, data: Bytes) -> Result<()> {
        let _turn = self.turn.lock().await;
        let is_outdated = self.owner().0 != seq;
        if is_outdated || (format == WireFormat::Text && !self.can_pass_back(&data)) {
            return Ok(());
        }
        let mut offer = Offer { was_copied_remotely: true, ..Offer::default() };
        offer.add_copied(format, data, self.server)?;
        let deadline = Deadline::after(RESTORING_LIMIT);
        self.announce(offer.into(), false, deadline).await?;
        self.let_managers_fetch(false, deadline).await
    }
}
