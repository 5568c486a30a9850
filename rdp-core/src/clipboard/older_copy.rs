//! What was copied on xrdp before the connection began.
//!
//! xrdp announces each copy once, so a later connection hears nothing of it and has to ask. If the clipboard is empty,
//! or lacks the format, xrdp never answers. Only time tells that from a slow program, and so an answer counts however
//! late it comes. The same goes for a copy that was announced, if its program may have ended since.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use ironrdp_cliprdr::pdu::{ClipboardPdu, FormatDataRequest};
use tokio::time::timeout;

use super::channel::{Answer, Channel, Exchange, Owner, Withheld};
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
    /// Whether a loan has taken the clipboard since, or is about to, without having kept the copy.
    pub is_displaced: bool,
    /// Whether the copy was found, and is a list of paths. xrdp sends no files from before the connection.
    pub may_be_files: bool,
    /// Our own text, which xrdp was asked to paste from itself. That answer is not the older copy.
    pub read_back: Option<Bytes>,
    /// An answer that came after the clipboard had been borrowed, until it is put back.
    late: Option<LateCopy>,
}

struct LateCopy {
    /// The clipboard's number when it came. A newer copy outdates it.
    seq: u64,
    format: WireFormat,
    data: Bytes,
}

impl OlderCopy {
    pub fn unknown() -> Self {
        Self { questions: &QUESTIONS, ..Self::default() }
    }

    pub fn has_late_answer(&self) -> bool {
        self.late.is_some()
    }

    fn is_empty_or_our_own(&self, answer: &Bytes) -> bool {
        let text_of = |data: &Bytes| crate::utf16::decode_terminated(data).replace('\r', "");
        let text = text_of(answer);
        text.is_empty() || self.read_back.as_ref().is_some_and(|own| text_of(own) == text)
    }
}

/// Asked for text, a file manager gives the paths of its files. xrdp has no way to tell that from a copied path.
fn lists_paths(text: &[u8]) -> bool {
    let is_a_comment = |line: &str| line.starts_with("//") || line.starts_with("/*");
    let is_a_path = |line: &str| line.starts_with("file://") || (line.starts_with('/') && !is_a_comment(line));
    let text = crate::utf16::decode_terminated(text);
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).peekable();
    lines.peek().is_some() && lines.all(is_a_path)
}

impl Exchange {
    /// Takes an answer if it is the older copy, and says whether it was.
    pub(super) fn takes_as_older_copy(&mut self, answer: &Answer) -> bool {
        let is_for_a_reader = self.awaits_data && !self.is_reading_back;
        if !self.older_copy.is_awaited || is_for_a_reader {
            return false;
        }
        let format = match answer {
            Answer::Refused => return false,
            // Reading it will fail, and with that the loan, which is better than losing it.
            Answer::TooLarge => WireFormat::Bitmap,
            Answer::Data(data) if is_a_bitmap(data) => WireFormat::Bitmap,
            Answer::Data(data) if self.older_copy.is_empty_or_our_own(data) => return false,
            Answer::Data(_) => WireFormat::Text,
        };
        if !std::mem::take(&mut self.older_copy).is_displaced {
            self.owner = Owner::Remote(vec![(format, format.listed().id)]);
            self.older_copy.may_be_files =
                matches!(answer, Answer::Data(data) if format == WireFormat::Text && lists_paths(data));
        } else if let Answer::Data(data) = answer {
            self.older_copy.late = Some(LateCopy { seq: self.seq, format, data: data.clone() });
        }
        true
    }

    /// Treats the copy that a reader is waiting for as an older one, which counts as empty until it comes.
    /// Gives false if it has come meanwhile.
    pub(super) fn put_off_answer(&mut self) -> bool {
        if !std::mem::take(&mut self.awaits_data) {
            return false;
        }
        self.owner = Owner::default();
        self.older_copy = OlderCopy { is_awaited: true, ..OlderCopy::default() };
        // xrdp takes no offer while it is fetching a large copy, so the next one has to be proved again.
        self.served.retain(|format| *format != WireFormat::Text);
        true
    }
}

impl Channel {
    /// Asks the first question, which usually finds the copy. A slow program gets more time if the others are put off.
    pub(super) async fn begin_finding_older_copy(&self, deadline: Deadline) -> Result<()> {
        self.ask_all_but(QUESTIONS.len() - 1, deadline).await
    }

    /// Asks the questions that are left.
    pub(super) async fn find_older_copy(&self, deadline: Deadline) -> Result<()> {
        self.ask_all_but(0, deadline).await
    }

    /// A call that is cancelled leaves its question to the next.
    async fn ask_all_but(&self, put_off: usize, deadline: Deadline) -> Result<()> {
        let next_question = || {
            let questions = self.exchange().older_copy.questions;
            (questions.len() > put_off).then(|| questions[0])
        };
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
        match timeout(ANSWER_WAIT, answered).await {
            Ok(outcome) => outcome,
            // A large answer may be on its way over a slow link, and this one queues behind it.
            Err(_) => self.round_trip().await,
        }
    }

    /// Puts back an answer that came too late for the loan, once the clipboard is free.
    pub(super) async fn put_back_late_copy_in_turn(self: Arc<Self>) {
        let _turn = self.turn.lock().await;
        if let Err(error) = self.put_back_late_copy().await {
            tracing::warn!("a copy that came late could not be put back: {error}");
        }
    }

    /// The caller has to hold the turn.
    pub(super) async fn put_back_late_copy(&self) -> Result<()> {
        let Some(LateCopy { seq, format, data }) = self.exchange().older_copy.late.take() else { return Ok(()) };
        let is_outdated = self.owner().0 != seq;
        if is_outdated || (format == WireFormat::Text && !self.can_pass_back(&data)) {
            return Ok(());
        }
        let mut offer = Offer { was_copied_remotely: true, ..Offer::default() };
        offer.add_copied(format, data, self.server)?;
        let deadline = Deadline::after(RESTORING_LIMIT);
        // A paste that is still to come must get nothing, and a manager's fetch must not pass for that paste.
        let withheld = self.exchange().withheld;
        if withheld != Withheld::Nothing {
            self.withhold(Withheld::Everything);
        }
        let restoring = async {
            self.announce(offer.into(), false, deadline).await?;
            self.let_managers_fetch(false, deadline).await
        };
        let restored = restoring.await;
        self.withhold(withheld);
        restored
    }
}
