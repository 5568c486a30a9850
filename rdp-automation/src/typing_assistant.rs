//! What typing gets from this layer: the agent's view of the keyboard, and OCR of what was typed.

use std::time::Duration;

use futures_util::future::BoxFuture;
use rdp_core::{Assistant, Keymap};

use crate::session::WeakSession;
use crate::{Deadline, Error, ErrorCode, Frame, Rect, Result};

/// Each part is there only with its feature.
#[cfg_attr(not(any(feature = "agent", feature = "ocr")), allow(dead_code))]
pub(crate) struct TypingAssistant(pub WeakSession);

#[cfg_attr(not(all(feature = "agent", feature = "ocr")), allow(unused_variables))]
impl Assistant for TypingAssistant {
    fn keymap(&self, deadline: Deadline) -> BoxFuture<'_, Option<Keymap>> {
        /// An agent that is stuck must not hold up keys, which do not need it.
        const PATIENCE: Duration = Duration::from_secs(2);
        let deadline = deadline.halfway().within(PATIENCE);
        #[cfg(feature = "agent")]
        return Box::pin(async move { crate::agent::keymap(&self.0.upgrade()?, deadline).await });
        #[cfg(not(feature = "agent"))]
        Box::pin(async { None })
    }

    fn enter<'a>(&'a self, text: &'a str, deadline: Deadline) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            #[cfg(feature = "agent")]
            if let Some(session) = self.0.upgrade() {
                return crate::agent::enter_text(&session, text, deadline).await;
            }
            Err(Error::new(ErrorCode::AgentUnavailable, "no agent is linked"))
        })
    }

    fn read(&self, frame: Frame, regions: Vec<Rect>, deadline: Deadline) -> BoxFuture<'_, Option<Vec<(Rect, String)>>> {
        #[cfg(feature = "ocr")]
        return Box::pin(async move { crate::locate::read_typed(&self.0.upgrade()?, frame, regions, deadline).await });
        #[cfg(not(feature = "ocr"))]
        Box::pin(async { None })
    }
}
