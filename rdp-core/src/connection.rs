//! A live connection, as callers see it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, oneshot};
use tokio::time::Instant;

use crate::connect::{Established, ServerTraits};
use crate::driver::Command;
use crate::input::Keyboard;
use crate::screen::Settling;
use crate::state::Shared;
use crate::{
    Change, Clipboard, ConnectOptions, Deadline, Delivery, Disconnect, DisconnectReason, Error, ErrorCode, Event,
    EventKind, Frame, Pointer, Rect, Result, Secret,
};

/// One RDP connection. Dropping it closes it.
pub struct Connection {
    pub(crate) shared: Arc<Shared>,
    pub(crate) input_turn: Arc<Mutex<()>>,
    pub(crate) keyboard: parking_lot::Mutex<Keyboard>,
    pub(crate) server: ServerTraits,
    pub(crate) clipboard: Clipboard,
    pub(crate) established: Established,
    pub(crate) offers: parking_lot::Mutex<Vec<crate::driver::Offer>>,
    pub(crate) channel_port: Option<crate::driver::ChannelPort>,
    pub(crate) drive_orders: crate::drives::Orders,
}

impl Connection {
    /// The options that it was opened with, completed from any `.rdp` file.
    pub fn options(&self) -> &ConnectOptions {
        self.established.options()
    }

    /// When the server accepted the connection.
    pub fn established_at(&self) -> Instant {
        self.established.at
    }

    /// When input was last sent: now, while a key or button is held down.
    pub fn last_input_at(&self) -> Option<Instant> {
        let state = self.shared.state();
        if state.devices.held.is_empty() { state.last_input_at } else { Some(Instant::now()) }
    }

    /// The newest picture. No pixel is copied.
    pub fn frame(&self) -> Result<Frame> {
        let mut state = self.shared.live()?;
        self.check_current(&mut state)?;
        Ok(state.framebuffer.frame())
    }

    /// Each monitor's part of the desktop, the primary one first.
    pub fn monitors(&self) -> Vec<Rect> {
        self.established.monitors().of(self.shared.state().framebuffer.bounds())
    }

    /// Fails if the connection has ended.
    pub fn check_connected(&self) -> Result<()> {
        self.shared.live().map(drop)
    }

    /// The newest picture, whose damage is what changed in `region` after frame `seq`. It does not end a pause.
    pub fn frame_since(&self, seq: u64, region: Rect) -> Result<Frame> {
        Ok(self.shared.live()?.framebuffer.frame_since(seq, region))
    }

    /// Whether anything but a caret has changed in `region` after frame `seq`.
    pub fn has_changed_since(&self, seq: u64, region: Rect) -> Result<bool> {
        Ok(self.shared.live()?.framebuffer.has_changed_since(seq, region))
    }

    /// The changes of the last few seconds in `region`, apart from carets, oldest first.
    pub fn recent_changes(&self, region: Rect) -> Vec<Change> {
        self.shared.state().framebuffer.recent_changes(region)
    }

    /// Waits until the pictures that the server has drawn so far have arrived, where that can be known.
    pub async fn catch_up(&self, deadline: Deadline) {
        let arriving = async {
            self.shared.await_repaint().await?;
            self.shared.await_whole_picture().await
        };
        let _ = deadline.limit("the server's pictures", arriving).await;
    }

    /// Waits for the rest of a picture that the server has begun to send, if it is one that sends them in pieces.
    pub async fn await_whole_picture(&self, deadline: Deadline) -> Result<()> {
        deadline.limit("the rest of the server's picture", self.shared.await_whole_picture()).await
    }

    /// No reaction to input can be seen sooner than this after it was sent.
    pub fn quickest_reaction(&self) -> Duration {
        self.shared.state().receipts.quickest_reaction()
    }

    /// Whether a key or a button is held down.
    pub fn holds_input(&self) -> bool {
        !self.shared.state().devices.held.is_empty()
    }

    /// The pointer's position and shape.
    pub fn pointer(&self) -> Result<Pointer> {
        let state = self.shared.live()?;
        Ok(Pointer { position: state.devices.position, shape: state.pointer_shape.clone() })
    }

    /// The clipboard that this session shares with the remote desktop.
    pub fn clipboard(&self) -> &Clipboard {
        &self.clipboard
    }

    /// A secret that was given in the options.
    pub fn secret(&self, name: &str) -> Result<&Secret> {
        // The name is not quoted, in case the secret itself was passed by mistake.
        self.options().secrets.get(name).ok_or_else(|| {
            Error::invalid("this session holds no secret of that name")
                .with_hint("Name one of the secrets option's keys")
                .with_detail("names", self.options().secrets.keys().collect::<Vec<_>>())
        })
    }

    /// Waits until a pixel of `region` has changed after frame `since`, which is the current one by default.
    /// Returns the newest frame, whose damage is those changes.
    pub async fn wait_for_change(&self, since: Option<u64>, region: Option<Rect>, deadline: Deadline) -> Result<Frame> {
        let (newest, region) = {
            let state = self.shared.live()?;
            (state.framebuffer.seq(), crate::checked_region(state.framebuffer.bounds(), region)?)
        };
        let since = since.unwrap_or(newest);
        if since > newest {
            return Err(Error::invalid(format!("frame {since} does not exist yet; the newest is {newest}")));
        }
        let changed = self.shared.until(|state| {
            let frame = state.framebuffer.frame_since(since, region);
            if frame.damage().is_empty() { None } else { Some(frame) }
        });
        deadline.limit(&format!("a change in the region {region} after frame {since}"), changed).await
    }

    /// Waits until `region` has not changed for `quiet`, counted from now. A blinking caret is no change.
    pub async fn wait_until_stable(&self, quiet: Duration, region: Option<Rect>, deadline: Deadline) -> Result<Frame> {
        if quiet > deadline.allowed().duration() {
            return Err(Error::invalid("the quiet time is longer than the timeout"));
        }
        let mut changes = self.shared.subscribe();
        let first = self.frame()?;
        crate::checked_region(first.bounds(), region)?;
        let region = region.unwrap_or(Rect::new(0, 0, u32::MAX, u32::MAX));
        let mut settling = Settling::new(first, quiet, Instant::now());
        let mut moving = Vec::new();
        loop {
            let frame = self.frame_since(settling.last_seq(), region)?;
            let now = Instant::now();
            let is_painted = self.shared.state().is_painted;
            settling.observe(frame.clone(), now);
            if is_painted && now >= settling.stable_at() {
                return Ok(frame);
            }
            if !frame.damage().is_empty() {
                moving = frame.damage().to_vec();
            }
            if deadline.has_passed() {
                return Err(deadline
                    .missed("the screen to stop changing")
                    .with_detail("changing", moving)
                    .with_hint("If something never stops, such as a video, wait within a region that leaves it out"));
            }
            let wake_at = if is_painted { settling.stable_at().min(deadline.at()) } else { deadline.at() };
            let _ = tokio::time::timeout_at(wake_at, changes.changed()).await;
        }
    }

    /// Waits for the first event after number `since`, which is the newest by default.
    pub async fn wait_for_event(
        &self,
        since: Option<u64>,
        kind: Option<EventKind>,
        deadline: Deadline,
    ) -> Result<Event> {
        let since = since.unwrap_or_else(|| self.shared.state().events.last_seq());
        let outcome =
            deadline.limit("an event", self.shared.until(|state| state.events.first_after(since, kind))).await;
        // Events outlive the connection: its end is one of them.
        outcome.or_else(|error| self.shared.state().events.first_after(since, kind).ok_or(error))
    }

    /// Changes the desktop's size, and returns the first complete frame of that size.
    pub async fn resize(self: &Arc<Self>, width: u32, height: u32, deadline: Deadline) -> Result<Frame> {
        crate::connect::check_size(width, height)?;
        if width % 2 == 1 {
            return Err(Error::invalid("RDP resizes only to an even width ([MS-RDPEDISP] 2.2.2.2.1)"));
        }
        if self.monitors().len() > 1 || self.is_remote_app() {
            return Err(Error::new(ErrorCode::Unsupported, "neither several monitors nor a RemoteApp can be resized")
                .with_hint("Connect again with the size that you want"));
        }
        let wanted = Rect::new(0, 0, width, height);
        // Input aimed at the old picture must not land on the new one.
        let _turn = self.gesture(deadline).await?;
        if self.frame()?.bounds() != wanted {
            self.await_resize_offer(deadline).await?;
            self.shared.command(Command::Resize(wanted));
        }
        let resized =
            self.shared.until(|state| (state.is_painted && state.framebuffer.bounds() == wanted).then_some(()));
        let resized = deadline.limit(&format!("a {width}x{height} desktop"), resized).await;
        resized.map_err(|error| error.with_delivery(Delivery::Uncertain))?;
        self.let_settle(deadline).await;
        self.frame().map_err(|error| error.with_delivery(Delivery::Verified))
    }

    async fn await_resize_offer(&self, deadline: Deadline) -> Result<()> {
        let offered = self.shared.until(|state| state.can_resize.then_some(()));
        let offered = deadline.limit("the server to offer resizing", offered);
        match self.shared.before_channels_are_due(offered).await {
            Some(outcome) => outcome,
            None => Err(Error::new(ErrorCode::Unsupported, "the server does not offer resizing")
                .with_hint("Connect again with the size that you want")),
        }
    }

    /// Gives programs a moment to finish drawing, without failing if they never do.
    pub(crate) async fn let_settle(&self, deadline: Deadline) {
        const QUIET: Duration = Duration::from_millis(150);
        const LIMIT: Duration = Duration::from_secs(2);
        let _ = self.wait_until_stable(QUIET, None, deadline.within(LIMIT)).await;
    }

    /// Releases held keys and disconnects, leaving the remote desktop logged on. Input that succeeded is not lost.
    /// Closing twice does nothing.
    pub async fn close(&self) {
        let (done, is_done) = oneshot::channel();
        self.start_closing(Some(done));
        let _ = is_done.await;
        if let Some(recording) = &self.established.recording {
            recording.save().await;
        }
    }

    /// Begins to close, without waiting.
    pub fn hang_up(&self) {
        self.start_closing(None);
    }

    fn start_closing(&self, done: Option<oneshot::Sender<()>>) {
        self.shared.end(Disconnect::new(DisconnectReason::Closed, "the session is closed"));
        self.shared.command(Command::Close(done));
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.hang_up();
    }
}

impl std::fmt::Debug for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Connection({})", self.established.address)
    }
}
