//! The clipboard channel ([MS-RDPECLIP]), with a clipboard of its own in memory. The caller's is never touched.

mod channel;
mod fetching;
mod files;
mod formats;
mod loan;
mod older_copy;
mod readers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

pub use formats::{ClipboardContent, ClipboardFormat};
pub(crate) use loan::Loan;

use self::channel::{Channel, Owner, Withheld};
use self::formats::{Offer, WireFormat};
use crate::connect::ServerTraits;
use crate::driver::{ChannelPort, Inbox};
use crate::state::Shared;
use crate::{Deadline, Delivery, Error, ErrorCode, Result, ServerKind, run_blocking};

/// What is on the clipboard.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ClipboardStatus {
    /// Goes up each time either side copies.
    pub seq: u64,
    /// The forms in which it can be read.
    pub formats: Vec<ClipboardFormat>,
    /// Whether the remote side copied it.
    pub from_remote: bool,
}

/// The clipboard shared with the remote desktop. Calls take turns; dropping a future gives up its turn.
///
/// Reads take `since`, a [`ClipboardStatus::seq`]: with it they first wait for a newer copy.
pub struct Clipboard {
    channel: Result<Arc<Channel>, &'static str>,
    server: ServerTraits,
    shared: Arc<Shared>,
}

impl Clipboard {
    /// Even with the clipboard off, the channel's greeting is awaited as a sign of a logon.
    pub(crate) fn start(
        shared: &Arc<Shared>,
        ends: Option<(ChannelPort, Inbox)>,
        is_enabled: bool,
        server: ServerTraits,
    ) -> Self {
        let channel = ends.map(|(port, inbox)| Channel::start(shared.clone(), port, inbox, is_enabled, server));
        let channel = match channel {
            _ if !is_enabled => Err("the clipboard option is off"),
            channel => channel.ok_or("the server has clipboard redirection turned off"),
        };
        Self { channel, server, shared: shared.clone() }
    }

    /// The [`ClipboardStatus::seq`] of now, without waiting for the server.
    pub fn seq(&self) -> u64 {
        self.channel.as_ref().map_or(0, |channel| channel.owner().0)
    }

    pub(crate) fn count_on_from(&self, old: &Self) {
        if let Ok(channel) = &self.channel {
            channel.set_seq(old.seq());
        }
    }

    pub(crate) fn may_become_ready(&self) -> bool {
        let is_awaited = self.shared.state().logon.channels_due.is_none_or(|due| Instant::now() < due);
        self.channel.as_ref().is_ok_and(|channel| channel.is_ready() || is_awaited)
    }

    async fn ready(&self, deadline: Deadline) -> Result<&Arc<Channel>> {
        let unsupported = |why: &str| Error::new(ErrorCode::Unsupported, why);
        let channel = self.channel.as_ref().map_err(|why| unsupported(why))?;
        let started = channel.until(|state| state.is_ready.then_some(()));
        let started = deadline.limit("the server to start its clipboard", started);
        match self.shared.before_channels_are_due(started).await {
            Some(outcome) => outcome.map(|()| channel),
            None => {
                Err(unsupported("the server has not started a clipboard")
                    .with_hint("Allow clipboard redirection on it"))
            }
        }
    }

    async fn take_turn(&self, since: Option<u64>, deadline: Deadline) -> Result<(&Arc<Channel>, OwnedMutexGuard<()>)> {
        let channel = self.ready(deadline).await?;
        if let Some(since) = since {
            deadline.limit("something to be copied", channel.until(|state| (state.seq > since).then_some(()))).await?;
        }
        let turn = async { Ok(channel.turn.clone().lock_owned().await) };
        Ok((channel, deadline.limit("another caller to finish with the clipboard", turn).await?))
    }

    /// What is on the clipboard, without fetching it.
    pub async fn status(&self, since: Option<u64>, deadline: Deadline) -> Result<ClipboardStatus> {
        let (channel, _turn) = self.take_turn(since, deadline).await?;
        channel.find_older_copy(deadline).await?;
        let (seq, owner) = channel.owner();
        let mut formats = owner.formats().into_iter().map(WireFormat::kind).collect::<Vec<_>>();
        formats.sort();
        formats.dedup();
        let from_remote = match owner {
            Owner::Local(offer) => offer.was_copied_remotely,
            Owner::Remote(_) => true,
        };
        Ok(ClipboardStatus { seq, formats, from_remote })
    }

    /// Replaces what is on the clipboard, and returns once the server has accepted it. Empty content clears it.
    ///
    /// Returns the new [`ClipboardStatus::seq`], with [`Delivery::Verified`] if programs are known to be able to paste
    /// such content.
    pub async fn set(&self, content: ClipboardContent, deadline: Deadline) -> Result<(u64, Delivery)> {
        let server = self.server;
        let offer = run_blocking(move || Offer::new(content, server));
        let offer = deadline.limit("the content to be prepared", offer).await?;
        let (channel, _turn) = self.take_turn(None, deadline).await?;
        if server.is_windows() {
            files::check_for_windows(&offer.files)?;
        }
        if !offer.files.is_empty() {
            channel.check_carries(offer.files.iter().map(|file| file.size).max().unwrap_or(0))?;
        }
        let offer = Arc::new(offer);
        let setting = async {
            channel.withhold(Withheld::Nothing);
            let seq = channel.announce(offer.clone(), true, deadline).await?;
            channel.let_managers_fetch(false, deadline).await?;
            if offer.size_of(WireFormat::Text) > 0 && offer.files.is_empty() {
                channel.is_text_carried(deadline).await?;
            }
            // xrdp accepts what its policy then keeps from every program.
            let served = &channel.exchange().served;
            let is_proven = offer.data.is_empty() || offer.data.iter().any(|(format, _)| served.contains(format));
            let is_in_doubt = server.kind == ServerKind::Xrdp && !is_proven;
            Ok((seq, if is_in_doubt { Delivery::Delivered } else { Delivery::Verified }))
        };
        setting.await.map_err(|error: Error| error.with_delivery(Delivery::Uncertain))
    }

    /// The text, with line breaks as the remote side sent them.
    pub async fn text(&self, since: Option<u64>, deadline: Deadline) -> Result<Option<String>> {
        let Some((_, data)) = self.read(&[WireFormat::Text], since, deadline).await? else { return Ok(None) };
        let text = crate::utf16::decode_terminated(&data);
        let is_remote = self.channel.as_ref().is_ok_and(|channel| matches!(channel.owner().1, Owner::Remote(_)));
        if is_remote && self.server.may_have_damaged(&text) {
            return Err(Error::new(ErrorCode::Unsupported, "the copied text has emoji, which xrdp 0.9 damages")
                .with_hint("Move the text as a file, or use xrdp 0.10"));
        }
        Ok(Some(text))
    }

    /// The HTML fragment.
    pub async fn html(&self, since: Option<u64>, deadline: Deadline) -> Result<Option<String>> {
        self.read(&[WireFormat::Html], since, deadline).await?.map(|(_, data)| formats::decode_html(&data)).transpose()
    }

    /// The image, as a PNG file.
    pub async fn image(&self, since: Option<u64>, deadline: Deadline) -> Result<Option<Vec<u8>>> {
        match self.read(&[WireFormat::Png, WireFormat::Bitmap], since, deadline).await? {
            Some((format, data)) => run_blocking(move || formats::decode_image(format, &data).map(Some)).await,
            None => Ok(None),
        }
    }

    /// Saves the copied files and folders into `directory`, and returns the new top-level paths.
    /// Nothing is overwritten, and a failure leaves nothing behind.
    pub async fn save_files(&self, directory: &Path, since: Option<u64>, deadline: Deadline) -> Result<Vec<PathBuf>> {
        let (channel, _turn) = self.take_turn(since, deadline).await?;
        channel.find_older_copy(deadline).await?;
        if channel.exchange().older_copy.may_be_files {
            let message = "xrdp does not send files that were copied before the connection began";
            return Err(Error::new(ErrorCode::Unsupported, message).with_hint("Copy them again"));
        }
        deadline.limit("the copied files to arrive", files::save(channel, directory)).await
    }

    async fn read(
        &self,
        wanted: &[WireFormat],
        since: Option<u64>,
        deadline: Deadline,
    ) -> Result<Option<(WireFormat, Bytes)>> {
        let (channel, _turn) = self.take_turn(since, deadline).await?;
        channel.find_older_copy(deadline).await?;
        let read = deadline.limit("the server to send its clipboard", channel.read(wanted)).await;
        Ok(read.map_err(explain_silence)?.map(|read| (read.format, read.data)))
    }
}

fn explain_silence(error: Error) -> Error {
    match error.code() {
        ErrorCode::Timeout => error.with_hint("The program that copied may be busy, or may have ended"),
        _ => error,
    }
}
