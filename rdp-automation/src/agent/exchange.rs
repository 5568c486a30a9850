//! One request's conversation with the agent. The client paces both directions.

use std::sync::Arc;

use bytes::Bytes;
use rdp_agent_protocol::frame::{self, ACCOUNTING_BYTES, Assembly, Kind, MIN_WINDOW_BYTES};
use rdp_agent_protocol::{Conversation, Failure, FailureKind, Request, Result, decode, encode};
use serde::de::DeserializeOwned;
use tokio::runtime::Handle;
use tokio::time::{Instant, timeout_at};

use super::link::Link;
use super::mailbox::Mailbox;
use super::window::Window;
use crate::Deadline;

/// Dropping it unfinished cancels the request. If its deadline passes instead, the agent carries on as after a lost link.
pub(crate) struct Exchange {
    id: u32,
    link: Arc<Link>,
    mailbox: Arc<Mailbox>,
    deadline: Deadline,
    send_window: Window,
    receive_window: Window,
    is_open: bool,
    /// The frame to send when the exchange is dropped, if the agent still needs one.
    closing_frame: Option<Kind>,
}

impl Exchange {
    pub(super) fn new(link: Arc<Link>, deadline: Deadline) -> Self {
        let mailbox = Arc::new(Mailbox::new());
        let send_window = Window::new(0);
        let receive_window = Window::new(MIN_WINDOW_BYTES);
        Self {
            id: link.register(mailbox.clone()),
            link,
            mailbox,
            deadline,
            send_window,
            receive_window,
            is_open: false,
            closing_frame: None,
        }
    }

    /// The unique id of the agent process at the other end.
    pub fn instance(&self) -> &str {
        &self.link.hello.instance
    }

    pub async fn send(&mut self, message: &[u8]) -> Result<()> {
        for (kind, piece) in frame::pieces(message) {
            loop {
                self.check()?;
                let taken = std::mem::take(&mut self.mailbox.mail().taken);
                if taken > 0 {
                    self.send_window.arrive(taken, Instant::now(), self.link.idle_trip());
                }
                if self.send_window.room() >= piece.len() {
                    break;
                }
                self.wait_for_mail().await;
            }
            self.send_window.start(piece.len(), Instant::now());
            let mut frames = frame::encode(kind, self.id, piece);
            if !self.is_open {
                self.is_open = true;
                frames.splice(..0, frame::encode(Kind::Open, self.id, &[]));
                self.closing_frame = Some(Kind::Cancel);
            }
            self.link.send(frames);
        }
        Ok(())
    }

    pub async fn receive(&mut self) -> Result<Bytes> {
        let mut assembly = Assembly::default();
        loop {
            let piece = self.mailbox.mail().pieces.pop_front();
            let Some(piece) = piece else {
                self.check_after_pieces()?;
                self.wait_for_mail().await;
                continue;
            };
            self.receive_window.arrive(piece.body.len(), Instant::now(), self.link.idle_trip());
            let room = self.receive_window.room();
            if room >= ACCOUNTING_BYTES {
                self.receive_window.start(room, Instant::now());
                self.mailbox.mail().credit += room;
                self.link.send(frame::encode_count(Kind::Credit, self.id, room));
            }
            if let Some(message) = assembly.add(piece)? {
                return Ok(message);
            }
        }
    }

    /// Sends a request that is one message, and returns its reply.
    pub async fn ask<T: DeserializeOwned>(mut self, request: &Request) -> Result<T> {
        self.send(&encode(request)).await?;
        self.reply().await
    }

    /// Receives the exchange's last message.
    pub async fn reply<T: DeserializeOwned>(&mut self) -> Result<T> {
        let reply = self.receive().await?;
        self.closing_frame = None;
        decode(&reply)
    }

    /// Tells the agent that the client has what it needs.
    pub fn leave(mut self) {
        self.closing_frame = Some(Kind::Leave);
    }

    /// Runs disk work with the exchange, off the async threads. Dropping the future cancels that work.
    pub(super) async fn blocking<T: Send + 'static>(
        self,
        work: impl FnOnce(&mut Blocking) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        struct CancelOnDrop(Arc<Mailbox>);
        impl Drop for CancelOnDrop {
            fn drop(&mut self) {
                self.0.cancel();
            }
        }
        let _cancel = CancelOnDrop(self.mailbox.clone());
        let mut blocking = Blocking { exchange: self, runtime: Handle::current() };
        let outcome = tokio::task::spawn_blocking(move || work(&mut blocking)).await;
        outcome.unwrap_or_else(|panic| Err(Failure::new(FailureKind::Internal, panic.to_string())))
    }

    async fn wait_for_mail(&self) {
        let _ = timeout_at(self.deadline.at(), self.mailbox.changed.notified()).await;
    }

    /// A reply that arrived just before the link ended still counts.
    fn check_after_pieces(&mut self) -> Result<()> {
        let outcome = self.check();
        if outcome.is_err() && !self.mailbox.mail().pieces.is_empty() {
            return Ok(());
        }
        outcome
    }

    fn check(&mut self) -> Result<()> {
        if let Some(ending) = self.mailbox.mail().ending.clone() {
            if !ending.is_local {
                self.closing_frame = None;
            }
            return Err(ending);
        }
        if self.deadline.has_passed() {
            if self.closing_frame.is_some() {
                self.closing_frame = Some(Kind::Leave);
            }
            let late = Failure::new(FailureKind::Timeout, format!("waited {} for the agent", self.deadline.allowed()));
            self.mailbox.close(late.clone());
            return Err(late);
        }
        Ok(())
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.link.unregister(self.id);
        if let Some(closing_frame) = self.closing_frame {
            self.link.send(frame::encode(closing_frame, self.id, &[]));
        }
    }
}

pub(super) struct Blocking {
    exchange: Exchange,
    runtime: Handle,
}

impl Conversation for Blocking {
    fn send(&mut self, message: &[u8]) -> Result<()> {
        self.runtime.block_on(self.exchange.send(message))
    }

    fn receive(&mut self) -> Result<Bytes> {
        self.runtime.block_on(self.exchange.receive())
    }

    fn check(&mut self) -> Result<()> {
        self.exchange.check()
    }
}
