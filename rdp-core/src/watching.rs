//! Who is looking at the screen. With `pause_after`, the server is asked for no pictures while nobody is.

use std::sync::Arc;

use tokio::time::Instant;

use crate::driver::Command;
use crate::state::{Shared, State};
use crate::{Connection, Deadline, Error, ErrorCode, Result};

#[derive(Default)]
pub(crate) struct Audience {
    pub watchers: usize,
    pub last_look_at: Option<Instant>,
    /// From the request to stop until a whole new picture has arrived.
    pub is_paused: bool,
}

/// Keeps pictures coming until it is dropped.
pub struct Watching(Arc<Shared>);

impl Drop for Watching {
    fn drop(&mut self) {
        let audience = &mut self.0.state().audience;
        audience.watchers -= 1;
        audience.last_look_at = Some(Instant::now());
    }
}

impl Connection {
    /// Ends a pause, and waits for the complete picture that follows it.
    pub async fn watch(&self, deadline: Deadline) -> Result<Watching> {
        let is_paused = {
            let audience = &mut self.shared.live()?.audience;
            audience.watchers += 1;
            audience.is_paused
        };
        let watching = Watching(self.shared.clone());
        if is_paused {
            self.shared.command(Command::Resume);
            let resumed = self.shared.until(|state| (!state.audience.is_paused).then_some(()));
            deadline.limit("the server to paint the paused screen again", resumed).await?;
        }
        Ok(watching)
    }

    /// Fails while the screen is paused, since the picture is then out of date. The call counts as looking at it.
    pub(crate) fn check_current(&self, state: &mut State) -> Result<()> {
        if self.options().pause_after.is_some() {
            state.audience.last_look_at = Some(Instant::now());
        }
        if !state.audience.is_paused {
            return Ok(());
        }
        self.shared.command(Command::Resume);
        Err(Error::new(
            ErrorCode::ScreenPaused,
            "the screen was paused for want of a watcher, and is only now resuming",
        )
        .with_hint("Take the frame that wait_until_stable gives, which waits for that"))
    }
}
