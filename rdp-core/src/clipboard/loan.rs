//! The clipboard, borrowed for pasting.

use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

use super::channel::{Channel, Owner};
use super::formats::{Offer, WireFormat};
use super::{Clipboard, ClipboardContent};
use crate::{Deadline, Result, Seconds};

/// While it exists, no other caller can change the clipboard.
pub(crate) struct Loan {
    channel: Arc<Channel>,
    turn: Option<OwnedMutexGuard<()>>,
    /// What to put back.
    previous: Option<Arc<Offer>>,
    stage: Stage,
}

#[derive(PartialEq)]
enum Stage {
    Untouched,
    /// A paste may still be on its way; putting the old content back now could make it paste that instead.
    Offered,
    Fetched,
}

impl Clipboard {
    pub(crate) async fn borrow(&self, will_restore: bool, deadline: Deadline) -> Result<Loan> {
        let (channel, turn) = self.take_turn(None, deadline).await?;
        let previous = match channel.owner().1 {
            _ if !will_restore => None,
            Owner::Local(offer) => Some(offer),
            Owner::Remote(_) => {
                let mut offer = Offer::default();
                for format in [WireFormat::Text, WireFormat::Html, WireFormat::Bitmap] {
                    let read = deadline.limit("the server to send its clipboard", channel.read(&[format])).await?;
                    offer.data.extend(read.map(|read| (format, read.data)));
                }
                Some(offer.into())
            }
        };
        Ok(Loan { channel: channel.clone(), turn: Some(turn), previous, stage: Stage::Untouched })
    }
}

impl Loan {
    pub async fn offer(&mut self, text: &str, deadline: Deadline) -> Result<()> {
        let offer = Offer::new(ClipboardContent::default().text(text))?;
        self.stage = Stage::Offered;
        self.channel.announce(offer.into(), deadline).await.map(drop)
    }

    pub async fn fetched(&mut self, deadline: Deadline) -> Result<()> {
        let fetched = self.channel.until(|state| state.was_fetched.then_some(()));
        let fetched = deadline.limit("the remote program to fetch the pasted text", fetched).await;
        fetched.map_err(|error| error.with_hint("Check that the focus is in a field that pastes on ctrl+v"))?;
        self.stage = Stage::Fetched;
        Ok(())
    }

    pub async fn give_back(mut self, deadline: Deadline) -> Result<()> {
        match self.previous.take() {
            Some(previous) => self.channel.announce(previous, deadline).await.map(drop),
            None => Ok(()),
        }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let (Stage::Fetched, Some(previous), Ok(runtime)) =
            (&self.stage, self.previous.take(), tokio::runtime::Handle::try_current())
        {
            let (channel, turn) = (self.channel.clone(), self.turn.take());
            runtime.spawn(async move {
                let _ = channel.announce(previous, Deadline::after(Seconds::new(5))).await;
                drop(turn);
            });
        }
    }
}
