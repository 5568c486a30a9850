//! What typing gets from this layer: the agent's view of the keyboard, and OCR of what was typed.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use rdp_core::{Assistant, Gesture, Keymap};

use crate::session::{Part, Session, WeakSession};
use crate::{Deadline, Error, ErrorCode, Frame, Rect, Result};

/// Gives every gesture its assistant.
#[derive(Default)]
pub(super) struct TypingHelp;

impl Part for TypingHelp {
    fn equip(&self, session: &Session, gesture: Gesture) -> Gesture {
        gesture.assisted(Arc::new(TypingAssistant(session.downgrade())))
    }
}

/// Each of its abilities is there only with its feature.
struct TypingAssistant(#[cfg_attr(not(feature = "agent"), allow(dead_code))] WeakSession);

#[cfg_attr(not(all(feature = "agent", feature = "ocr")), allow(unused_variables))]
impl Assistant for TypingAssistant {
    fn keymap(&self, deadline: Deadline) -> BoxFuture<'_, Option<Keymap>> {
        /// An agent that is stuck must not hold up keys, which do not need it.
        const KEYMAP_TIMEOUT: Duration = Duration::from_secs(2);
        let deadline = deadline.halfway().within(KEYMAP_TIMEOUT);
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

    fn read(&self, frame: Frame, regions: Vec<Rect>, deadline: Deadline) -> BoxFuture<'_, Option<String>> {
        #[cfg(feature = "ocr")]
        return Box::pin(crate::ocr::read_typed(frame, regions, deadline));
        #[cfg(not(feature = "ocr"))]
        Box::pin(async { None })
    }
}
