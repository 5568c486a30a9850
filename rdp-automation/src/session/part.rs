//! How the folders above keep state in a session, without the session knowing them.

use std::any::Any;

use futures_util::future::BoxFuture;
use rdp_core::Gesture;

use super::Session;
use crate::{Deadline, Result, SessionInfo};

/// A folder's state for one session, with hooks that the session calls at certain moments of its life.
pub(crate) trait Part: Any + Send + Sync {
    fn add_to_info(&self, _info: &mut SessionInfo) {}

    /// Adds to a gesture that is about to begin.
    fn equip(&self, _session: &Session, gesture: Gesture) -> Gesture {
        gesture
    }

    /// Runs before input that no locator aims. The future tells whether it had to do anything.
    fn clear_the_way(&self, _session: &Session, _deadline: Deadline) -> Option<BoxFuture<'static, Result<bool>>> {
        None
    }

    fn after_reconnect(&self, _session: &Session) {}

    /// Ends what runs in the background. It is also called when the session is dropped.
    fn stop(&self) {}

    /// The last chance to use the connection.
    fn before_close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}
