//! The clipboard, borrowed for pasting.
//!
//! A request for the content does not say who makes it. So the loan lets those that fetch every copy have their turn
//! first, and takes what comes after the paste key for the program's.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;

use super::channel::{BETWEEN_FETCHES, Channel, Exchange, Owner, Withheld};
use super::formats::{Offer, WireFormat};
use super::readers::MAX_READ_BACK_BYTES;
use super::{Clipboard, ClipboardContent};
use crate::{Deadline, Error, ErrorCode, Result, ServerKind};

/// How long the server has to take the old content back.
pub(super) const RESTORING_LIMIT: Duration = Duration::from_secs(10);
const TRIAL_TEXT: &str = "_";

/// While it exists, no other caller can use the clipboard.
pub(crate) struct Loan {
    channel: Arc<Channel>,
    _turn: OwnedMutexGuard<()>,
    /// What to put back, and the number of that copy. Nothing is put back after a plain paste.
    previous: Option<(Arc<Offer>, u64)>,
    /// What was last put on the clipboard.
    offered: Option<String>,
    /// How many fetches there had been when the paste key was pressed, while that paste has not ended.
    paste: Option<u64>,
}

impl Clipboard {
    /// Fails if what is on the clipboard could not be put back as it is.
    pub(crate) async fn borrow(&self, deadline: Deadline) -> Result<Loan> {
        let mut loan = self.take_over(deadline).await?;
        loan.channel.begin_finding_older_copy(deadline).await?;
        loan.keep_content(deadline).await?;
        Ok(loan)
    }

    /// A loan that puts nothing back.
    pub(crate) async fn take_over(&self, deadline: Deadline) -> Result<Loan> {
        let (channel, turn) = self.take_turn(None, deadline).await?;
        Ok(Loan { channel: channel.clone(), _turn: turn, previous: None, offered: None, paste: None })
    }
}

impl Loan {
    async fn keep_content(&mut self, deadline: Deadline) -> Result<()> {
        let channel = &self.channel;
        let reading = async {
            let (seq, owner) = channel.owner();
            if let Owner::Local(offer) = owner {
                return Ok((offer, seq));
            }
            if owner.formats().contains(&WireFormat::Files) {
                return Err(irreplaceable("copied files"));
            }
            if channel.exchange().older_copy.may_be_files {
                return Err(irreplaceable("copied files or their paths"));
            }
            let mut offer = Offer::default();
            for format in [WireFormat::Text, WireFormat::Html, WireFormat::Bitmap, WireFormat::Png] {
                let Some(read) = channel.read_unless_silent(format).await? else { continue };
                if format == WireFormat::Text && !channel.can_pass_back(&read.data) {
                    return Err(irreplaceable("text that xrdp 0.9 would damage"));
                }
                offer.add_copied(format, read.data, channel.server)?;
            }
            offer.was_copied_remotely = !offer.data.is_empty();
            Ok((offer.into(), seq))
        };
        self.previous = Some(deadline.limit("the server to send its clipboard", reading).await?);
        Ok(())
    }

    /// Something may have been copied since, or an older copy may only now have been found.
    fn has_kept_outdated_content(&self) -> bool {
        let Some((kept, kept_seq)) = &self.previous else { return false };
        let (seq, owner) = self.channel.owner();
        seq != *kept_seq || (matches!(owner, Owner::Remote(_)) && !kept.was_copied_remotely)
    }

    /// Returns once the text is on the remote clipboard, and clipboard managers have had it.
    pub async fn offer(&mut self, text: &str, deadline: Deadline) -> Result<()> {
        if self.previous.is_some() {
            self.channel.find_older_copy(deadline).await?;
            self.channel.exchange().older_copy.is_displaced = true;
        }
        if self.offered.is_none() && self.has_kept_outdated_content() {
            self.keep_content(deadline).await?;
            // That may have begun to wait for another late answer.
            self.channel.exchange().older_copy.is_displaced = true;
        }
        // Only a short text can show that xrdp has taken an offer. If it has not, the paste would get the old content.
        if !self.channel.is_known_to_carry_text()
            && self.offer_of(text)?.size_of(WireFormat::Text) > MAX_READ_BACK_BYTES
        {
            self.announce_text(TRIAL_TEXT, deadline).await?;
        }
        self.announce_text(text, deadline).await
    }

    fn offer_of(&self, text: &str) -> Result<Offer> {
        Offer::new(ClipboardContent::default().text(text), self.channel.server)
    }

    async fn announce_text(&mut self, text: &str, deadline: Deadline) -> Result<()> {
        let offer = self.offer_of(text)?;
        self.offered = Some(text.to_owned());
        self.channel.withhold(Withheld::Nothing);
        self.channel.announce(offer.into(), self.previous.is_none(), deadline).await?;
        self.channel.let_managers_fetch(true, deadline).await?;
        if !self.channel.is_text_carried(deadline).await? {
            let hint = "Check RestrictInboundClipboard in xrdp's sesman.ini. \
                        xrdp also takes no copy while it is still fetching a large one from a program";
            return Err(Error::new(ErrorCode::NotAllowed, "the server lets no program paste text from this client")
                .with_hint(hint));
        }
        if self.is_someone_elses(deadline).await? {
            return Err(Error::new(ErrorCode::TargetChanged, "something else was copied on the remote side meanwhile"));
        }
        Ok(())
    }

    /// Whether the clipboard holds a remote copy, other than a manager's own copy of our text.
    async fn is_someone_elses(&self, deadline: Deadline) -> Result<bool> {
        if matches!(self.channel.owner().1, Owner::Local(_)) {
            return Ok(false);
        }
        let read = deadline.limit("the server to send its clipboard", self.channel.read(&[WireFormat::Text])).await?;
        let text = read.map(|read| crate::utf16::decode_terminated(&read.data).replace("\r\n", "\n"));
        Ok(text != self.offered.as_ref().map(|offered| offered.replace("\r\n", "\n")))
    }

    /// Call this just before the paste key is sent.
    pub fn expect_paste(&mut self) {
        self.paste = Some(self.channel.exchange().fetches);
    }

    pub fn has_other_readers(&self) -> bool {
        self.channel.exchange().has_manager
    }

    /// Waits until the program can have the text. If the deadline comes first, a borrowed clipboard gives nothing from
    /// then on, and this returns false.
    pub async fn await_fetch(&mut self, deadline: Deadline) -> Result<bool> {
        let before = self.paste.unwrap_or(0);
        let keeps_a_copy = self.channel.server.kind != ServerKind::Xrdp;
        let has_text = move |exchange: &Exchange| {
            // The program's fetch does not reach us if the server or a manager answers it from a copy of its own.
            let is_held_remotely = matches!(exchange.owner, Owner::Remote(_)) || (keeps_a_copy && exchange.was_fetched);
            exchange.fetches > before || is_held_remotely
        };
        let fetched = self.channel.until(|exchange| has_text(exchange).then_some(()));
        if let Ok(outcome) = tokio::time::timeout_at(deadline.at(), fetched).await {
            return outcome.map(|()| true);
        }
        let mut exchange = self.channel.exchange();
        if !has_text(&exchange) && self.previous.is_some() {
            exchange.withheld = Withheld::Everything;
        }
        Ok(has_text(&exchange))
    }

    /// Whether the program has fetched since this was last asked. Call this once it has dealt with all keys so far.
    pub async fn was_fetched_late(&mut self, deadline: Deadline) -> Result<bool> {
        // The server may answer the first round trip before it looks at the program's request.
        self.let_answers_arrive(deadline).await?;
        let fetches = self.let_answers_arrive(deadline).await?;
        let has_fetched = self.paste.is_some_and(|before| fetches > before);
        self.paste = has_fetched.then_some(fetches);
        Ok(has_fetched)
    }

    /// Waits until the server has passed on what was fetched so far, and gives how many fetches that is.
    pub async fn let_answers_arrive(&self, deadline: Deadline) -> Result<u64> {
        let fetches = self.channel.exchange().fetches;
        deadline.limit("the server's clipboard to answer", self.channel.round_trip()).await.map(|()| fetches)
    }

    /// Counts the paste as ended, unless there have been more than so many fetches by now.
    pub fn end_paste(&mut self, fetches: u64) -> bool {
        if self.channel.exchange().fetches == fetches {
            self.paste = None;
        }
        self.paste.is_none()
    }

    /// Puts the old content back. A paste that is still to come never gets it.
    pub async fn give_back(mut self, patience: Duration) -> Result<()> {
        let Some((previous, _)) = self.previous.clone().filter(|_| self.offered.is_some()) else { return Ok(()) };
        let mut is_paste_due = false;
        if self.paste.is_some() {
            self.channel.withhold(Withheld::Everything);
            is_paste_due = !self.await_fetch(Deadline::after(patience)).await?;
            self.let_answers_arrive(Deadline::after(RESTORING_LIMIT)).await?;
            tokio::time::sleep(BETWEEN_FETCHES).await;
        }
        let deadline = Deadline::after(RESTORING_LIMIT);
        let restored = async {
            if self.is_someone_elses(deadline).await? {
                return Ok(());
            }
            self.channel.withhold(if is_paste_due { Withheld::Everything } else { Withheld::Nothing });
            self.channel.announce(previous, false, deadline).await?;
            self.channel.let_managers_fetch(false, deadline).await
        };
        let restored = restored.await;
        self.channel.withhold(if is_paste_due { Withheld::NextPaste(None) } else { Withheld::Nothing });
        restored?;
        self.channel.put_back_late_copy().await
    }
}

fn irreplaceable(content: &str) -> Error {
    let message = format!("the text needs the clipboard, which holds {content} and could not be put back as it is");
    Error::new(ErrorCode::UntypableText, message)
        .with_hint("Nothing was typed. Clear the clipboard first, or on xrdp start the agent, which does not need it")
        .with_detail("arrived", 0)
}
