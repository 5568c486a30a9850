//! Turning the server's pictures off and on again, with the Suppress Output PDU ([MS-RDPBCGR] 2.2.11.3).

use std::time::Duration;

use ironrdp_pdu::rdp::headers::ShareDataPdu;
use ironrdp_pdu::rdp::suppress_output::SuppressOutputPdu;
use tokio::time::Instant;

use super::canvas::Canvas;
use super::protocol::Protocol;
use crate::Disconnect;

#[derive(Clone, Copy, Default)]
pub(super) enum Pausing {
    #[default]
    Never,
    Showing {
        after: Duration,
        due: Instant,
    },
    Paused {
        after: Duration,
    },
    Resuming {
        after: Duration,
    },
}

impl Pausing {
    pub fn showing(after: Duration) -> Self {
        Self::Showing { after, due: Instant::now() + after }
    }

    pub fn due(self) -> Option<Instant> {
        if let Self::Showing { due, .. } = self { Some(due) } else { None }
    }
}

impl Protocol {
    pub fn pause_if_unwatched(&mut self) -> Result<(), Disconnect> {
        let Pausing::Showing { after, .. } = self.pausing else { return Ok(()) };
        let now = Instant::now();
        if !self.can_pause() {
            self.pausing = Pausing::Never;
            return Ok(());
        }
        let mut state = self.shared.state();
        let is_in_use = state.audience.watchers > 0 || !state.is_painted || self.is_reactivating();
        let last_use = if is_in_use { Some(now) } else { state.audience.last_look_at };
        if let Some(due) = last_use.map(|at| at + after).filter(|due| *due > now) {
            self.pausing = Pausing::Showing { after, due };
            return Ok(());
        }
        state.audience.is_paused = true;
        self.pausing = Pausing::Paused { after };
        drop(state);
        self.send_requests(vec![ShareDataPdu::SuppressOutput(SuppressOutputPdu { desktop_rect: None })])
    }

    /// Starts on an empty canvas, so that we can tell when every pixel has been painted again.
    pub fn resume(&mut self) -> Result<(), Disconnect> {
        let Pausing::Paused { after } = self.pausing else { return Ok(()) };
        self.canvas = Canvas::new(self.canvas.bounds().width, self.canvas.bounds().height);
        self.pausing = Pausing::Resuming { after };
        self.request_redraw()?;
        self.publish();
        Ok(())
    }
}
