//! What passes from a connection to the one that replaces it, so that callers see one session.

use std::sync::Arc;

use crate::{Connection, Disconnect, EventKind};

impl Connection {
    /// Waits for the connection to end, and says why it did.
    pub async fn ended(&self) -> Disconnect {
        self.shared.ended().await;
        self.shared.state().ending.clone().expect("the connection has ended")
    }

    /// Adds an event that the layer above has seen. It works after the connection has ended, too.
    pub fn announce(&self, kind: EventKind) {
        self.shared.update(|state| state.events.push(kind));
    }

    /// Replaces the hint with which calls on an ended connection fail.
    pub fn advise(&self, hint: &str) {
        if let Some(ending) = &mut self.shared.state().ending {
            hint.clone_into(&mut ending.hint);
        }
    }

    /// Takes over from an ended connection: its numbers for frames, events and copies go on, its channels are on offer
    /// again, and whatever it may have left pressed is released.
    pub fn succeed(&self, old: &Self) {
        let mut before = old.shared.state();
        let mut state = self.shared.state();
        state.framebuffer.renumber_after(before.framebuffer.seq());
        state.events = before.events.clone();
        state.events.push(EventKind::Reconnected);
        if state.framebuffer.bounds() != before.framebuffer.bounds() {
            state.events.push(EventKind::Resized);
        }
        if state.ending.is_some() {
            state.events.push(EventKind::Disconnected);
        }
        state.last_input_at = before.last_input_at;
        state.devices.position = before.devices.position;
        let heard_at = before.heard_at;
        let releases = before.devices.take_doubtful_releases(heard_at);
        drop(before);
        if releases.is_empty() {
            drop(state);
        } else {
            let pdus = state.devices.encode(&releases);
            self.shared.send_input(state, pdus, None);
        }
        self.clipboard.count_on_from(&old.clipboard);
        for offer in std::mem::take(&mut *old.offers.lock()) {
            offer.move_to(self);
        }
    }

    /// Fails for a connection over a supplied stream.
    pub fn check_can_reopen(&self) -> crate::Result<()> {
        self.established.check_can_redial()
    }

    /// Opens a new connection to the same desktop, with the options of this one. If it `resumes`, it shows the server's
    /// reconnect cookie ([MS-RDPBCGR] 5.5); otherwise it is a logon like any other.
    pub async fn reopen(&self, resumes: bool) -> crate::Result<Arc<Self>> {
        let (cookie, size) = {
            let state = self.shared.state();
            let cookie = if resumes { state.reconnect_cookie.clone() } else { None };
            (cookie, state.framebuffer.bounds())
        };
        Box::pin(self.established.open_again(cookie, size)).await.map(Arc::new)
    }

    /// Whether it has ended with a redirection that is yet to be followed.
    pub fn is_redirected(&self) -> bool {
        self.shared.state().redirection.is_some() && self.check_can_reopen().is_ok()
    }

    /// Opens the connection that the server has sent this one to.
    pub async fn follow_redirection(&self) -> crate::Result<Arc<Self>> {
        let (redirection, size) = {
            let state = self.shared.state();
            (state.redirection.clone(), state.framebuffer.bounds())
        };
        let redirection = redirection.ok_or_else(|| crate::Error::invalid("the server has not redirected"))?;
        Box::pin(self.established.follow(*redirection, size)).await.map(Arc::new)
    }

    /// Gives the redirection up, and adds why to the error with which calls fail.
    pub fn abandon_redirection(&self, why: &str) {
        let mut state = self.shared.state();
        state.redirection = None;
        if let Some(ending) = &mut state.ending {
            ending.message = format!("{}, but {why}", ending.message);
        }
    }
}
