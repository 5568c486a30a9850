//! Who reads the remote clipboard: clipboard managers, and the ways in which xrdp can be made to show its state.

use std::time::Duration;

use ironrdp_cliprdr::pdu::{ClipboardFormatId, ClipboardPdu, FormatDataRequest};
use tokio::time::{Instant, timeout, timeout_at};

use super::channel::{Channel, Owner};
use super::formats::{Offer, WireFormat};
use crate::{Deadline, Result, ServerKind};

/// A fetch this soon after a copy, with no input in between, is a clipboard manager's.
pub(super) const MANAGER_LIMIT: Duration = Duration::from_secs(1);
/// How long a manager that has not been seen yet is waited for, until any text has been fetched, and afterwards.
const FIRST_MANAGER_WAIT: Duration = Duration::from_millis(400);
const UNKNOWN_MANAGER_WAIT: Duration = Duration::from_millis(50);
/// One manager's fetch may be followed by another's.
const BETWEEN_MANAGERS: Duration = Duration::from_millis(20);
/// xrdp does not answer a request that its X server refuses, so silence is all there is to go by.
const SILENT_REFUSAL: Duration = Duration::from_millis(100);
/// A standard format that xrdp does not have, and so refuses at once.
const CF_PENDATA: ClipboardFormatId = ClipboardFormatId(10);
/// Longer text goes to a program in several steps, which xrdp cannot take with itself.
pub(super) const MAX_READ_BACK_BYTES: usize = 16 << 10;

impl Channel {
    /// On xrdp, waits until it has dealt with all that was sent before.
    pub async fn round_trip(&self) -> Result<()> {
        if self.server.kind != ServerKind::Xrdp {
            return Ok(());
        }
        let mut number = 0;
        let request = || {
            let mut exchange = self.exchange();
            exchange.round_trips_begun += 1;
            number = exchange.round_trips_begun;
            ClipboardPdu::FormatDataRequest(FormatDataRequest { format: CF_PENDATA })
        };
        self.send_with(request).await;
        self.until(|exchange| (exchange.round_trips_ended >= number).then_some(())).await
    }

    /// Waits for whoever fetches every copy. xrdp remembers only one request at a time, and drops a paste that meets
    /// another. With `may_be_unknown`, a manager that has never been seen gets a moment too.
    pub async fn let_managers_fetch(&self, may_be_unknown: bool, deadline: Deadline) -> Result<()> {
        let (has_manager, has_text, is_first) = {
            let exchange = self.exchange();
            let is_first = !exchange.served.contains(&WireFormat::Text);
            (exchange.has_manager, exchange.owner.formats().contains(&WireFormat::Text), is_first)
        };
        if !has_text || !(has_manager || may_be_unknown) {
            return Ok(());
        }
        let wait = if has_manager {
            MANAGER_LIMIT
        } else if is_first {
            FIRST_MANAGER_WAIT
        } else {
            UNKNOWN_MANAGER_WAIT
        };
        let fetched = self.until(|exchange| exchange.was_fetched.then_some(exchange.fetches));
        let Ok(fetched) = timeout_at(deadline.within(wait).at(), fetched).await else {
            self.exchange().has_manager = false;
            return Ok(());
        };
        let mut fetches = fetched?;
        let limit = deadline.within(MANAGER_LIMIT);
        loop {
            deadline.limit("the server's clipboard to answer", self.round_trip()).await?;
            let more = self.until(|exchange| Some(exchange.fetches).filter(|now| *now > fetches));
            match timeout(BETWEEN_MANAGERS, more).await {
                Ok(more) if !limit.has_passed() => fetches = more?,
                _ => return Ok(()),
            }
        }
    }

    pub fn is_known_to_carry_text(&self) -> bool {
        self.server.kind != ServerKind::Xrdp || self.exchange().served.contains(&WireFormat::Text)
    }

    /// Whether programs can paste the text that is on offer. xrdp accepts every offer, whatever its policy, so the first
    /// time it is asked to paste from itself.
    pub async fn is_text_carried(&self, deadline: Deadline) -> Result<bool> {
        let Owner::Local(offer) = self.owner().1 else { return Ok(true) };
        if self.is_known_to_carry_text() || offer.size_of(WireFormat::Text) > MAX_READ_BACK_BYTES {
            return Ok(true);
        }
        let asking = async {
            self.exchange().is_reading_back = true;
            self.exchange().older_copy.read_back = offer.get(WireFormat::Text).cloned();
            self.request(WireFormat::Text.listed().id).await;
            let served = || self.until(|exchange| exchange.served.contains(&WireFormat::Text).then_some(()));
            // Each announcement is a round trip to the X server, which tells a refusal from a busy machine.
            for _ in 0..3 {
                if timeout(SILENT_REFUSAL, served()).await.is_ok() {
                    // The answer does not come if copying from the desktop is forbidden.
                    let _ = timeout(SILENT_REFUSAL, self.until(|exchange| exchange.data.take())).await;
                    return Ok(true);
                }
                self.announce(offer.clone(), false, deadline).await?;
            }
            Ok(self.exchange().served.contains(&WireFormat::Text))
        };
        let is_carried = deadline.limit("the server's clipboard to answer", asking).await;
        let mut exchange = self.exchange();
        exchange.is_reading_back = false;
        exchange.awaits_data = false;
        is_carried
    }

    /// Whether text that the server has sent would reach its programs unchanged if it were offered again.
    pub fn can_pass_back(&self, data: &[u8]) -> bool {
        let text = crate::utf16::decode_terminated(data);
        !self.server.may_have_damaged(&text) && Offer::encode_text(&text, self.server).is_ok()
    }

    /// Notes that the current offer was fetched in a format.
    pub(super) fn note_fetch(&self, format: WireFormat, last_input_at: Option<Instant>) {
        let mut exchange = self.exchange();
        let is_prompt = exchange.announced_at.is_some_and(|at| at.elapsed() < MANAGER_LIMIT);
        exchange.has_manager |= is_prompt && last_input_at < exchange.announced_at && !exchange.is_reading_back;
        exchange.was_fetched = true;
        if !exchange.served.contains(&format) {
            exchange.served.push(format);
        }
    }
}
