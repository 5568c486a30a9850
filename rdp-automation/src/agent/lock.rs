//! Noticing a lock screen. RDP says nothing of one, so the agent is asked whenever much of the picture has changed.

use std::sync::Arc;
use std::time::Duration;

use rdp_core::Connection;

use super::status::{self, PATIENCE};
use crate::session::WeakSession;
use crate::{Deadline, EventKind, Rect, Session};

/// Changes are gathered for this long, which also bounds how often a video makes us ask.
const PAUSE: Duration = Duration::from_millis(500);

pub(super) async fn watch(session: WeakSession, connection: Arc<Connection>) -> Option<()> {
    let area = |region: &Rect| u64::from(region.width) * u64::from(region.height);
    let mut seq = connection.frame_since(0, Rect::default()).ok()?.seq();
    loop {
        let screen = connection.wait_for_change(Some(seq), None, Deadline::after(Duration::MAX)).await.ok()?.bounds();
        tokio::time::sleep(PAUSE).await;
        let frame = connection.frame_since(seq, screen).ok()?;
        seq = frame.seq();
        let changed_area = frame.damage().iter().map(area).sum::<u64>();
        drop(frame);
        let has_a_quarter_changed = changed_area * 4 >= area(&screen);
        if has_a_quarter_changed {
            // Asking for the status also records whether the desktop is locked.
            status::describe(&session.upgrade()?, Deadline::after(PATIENCE)).await;
        }
    }
}

/// Records what the agent has just reported, and announces a change as an event.
pub(super) fn note(session: &Session, is_locked: bool) {
    let mut was_locked = None;
    session.keeper().state.send_if_modified(|state| {
        was_locked = state.is_locked.replace(is_locked);
        false
    });
    if was_locked.unwrap_or(false) != is_locked {
        session.connection().announce(if is_locked { EventKind::Locked } else { EventKind::Unlocked });
    }
}

impl Session {
    /// Waits for an agent that is expected back, and asks it.
    pub(crate) async fn ask_whether_locked(&self, deadline: Deadline) -> Option<bool> {
        // If no agent has ever reported on the lock screen, there is none to wait for.
        self.keeper().state.borrow().is_locked?;
        self.keeper().wait(self, deadline, |state| state.expected_until).await.ok()??;
        status::describe(self, deadline).await.desktop_locked
    }
}
