//! What the driver asks of the server, other than input.

use std::sync::atomic::Ordering;

use ironrdp_core::WriteBuf;
use ironrdp_dvc::DrdynvcClient;
use ironrdp_pdu::geometry::InclusiveRectangle;
use ironrdp_pdu::rdp::headers::ShareDataPdu;
use ironrdp_pdu::rdp::refresh_rectangle::RefreshRectanglePdu;
use ironrdp_pdu::rdp::suppress_output::SuppressOutputPdu;
use tokio::time::Instant;

use super::liveness::Step;
use super::outbox::Bulk;
use super::pausing::Pausing;
use super::protocol::{Protocol, failed};
use crate::input::SlowPath;
use crate::{Disconnect, DisconnectReason, Rect};

fn refresh(area: Rect) -> ShareDataPdu {
    let [left, top, right, bottom] = [area.x, area.y, area.right() - 1, area.bottom() - 1].map(|edge| edge as u16);
    let areas_to_refresh = vec![InclusiveRectangle { left, top, right, bottom }];
    ShareDataPdu::RefreshRectangle(RefreshRectanglePdu { areas_to_refresh })
}

/// The requests that make a desktop repaint an area, by turning its output off and on again.
pub(super) fn output_off_and_on(area: Rect) -> Vec<ShareDataPdu> {
    // xrdp reads this area as exclusive, and would skip a row and a column.
    let [left, top, right, bottom] = [area.x, area.y, area.right(), area.bottom()].map(|edge| edge as u16);
    let allowed = InclusiveRectangle { left, top, right, bottom };
    [None, Some(allowed)].map(|desktop_rect| ShareDataPdu::SuppressOutput(SuppressOutputPdu { desktop_rect })).into()
}

impl Protocol {
    pub fn request_redraw(&mut self) -> Result<(), Disconnect> {
        if self.reactivation.is_some() {
            return Ok(());
        }
        let screen = self.canvas.bounds();
        // Some versions of Windows ignore a refresh, so that is the second choice.
        let requests = if self.can_suppress {
            output_off_and_on(screen)
        } else if self.can_refresh {
            vec![refresh(screen)]
        } else {
            Vec::new()
        };
        self.send_requests(requests)
    }

    pub fn request_repaint_of(&mut self, area: Rect) -> Result<(), Disconnect> {
        if self.can_refresh && self.reactivation.is_none() {
            self.send_requests(vec![refresh(area)])
        } else {
            self.request_redraw()
        }
    }

    /// A ping and slow-path input name the share, which a reactivation may change.
    pub fn enter_share(&mut self, share_id: u32) {
        if !self.server.has_fast_path_input {
            let user_id = self.activations.user_channel_id();
            let io_channel_id = self.activations.io_channel_id();
            self.shared.state().devices.slow_path = Some(SlowPath { user_id, io_channel_id, share_id });
        }
        let mut ping = WriteBuf::new();
        if self.stage.encode_static(&mut ping, ShareDataPdu::ShutdownRequest).is_ok() {
            self.shared.state().receipts.ping = ping.filled().to_vec();
        }
    }

    pub fn send_requests(&mut self, requests: Vec<ShareDataPdu>) -> Result<(), Disconnect> {
        let mut pdus = WriteBuf::new();
        for request in requests {
            self.stage.encode_static(&mut pdus, request).map_err(failed)?;
        }
        self.shared.outbox().push_reply(pdus.filled())
    }

    pub fn heard(&mut self) {
        let now = Instant::now();
        self.shared.state().heard_at = Some(now);
        if let Some(liveness) = &mut self.liveness {
            liveness.heard(now);
        }
    }

    pub fn keep_alive(&mut self) -> Result<(), Disconnect> {
        let Some(liveness) = &mut self.liveness else { return Ok(()) };
        let now = Instant::now();
        let mut state = self.shared.state();
        state.uptime.note_timer(now.saturating_duration_since(liveness.due()));
        state.framebuffer.drop_spare();
        drop(state);
        // A server that was asked for no pictures cannot answer, so only TCP judges the path.
        if matches!(self.pausing, Pausing::Paused { .. }) {
            liveness.heard(now);
        }
        match liveness.step(now) {
            Step::Ask => self.request_echo(),
            Step::GiveUp(silence) => {
                let message = format!("the server has answered nothing for {:.1} s", silence.as_secs_f64());
                Err(Disconnect::new(DisconnectReason::Unresponsive, message))
            }
        }
    }

    /// Asks for a few pixels again, behind the input that is queued.
    pub fn request_echo(&mut self) -> Result<(), Disconnect> {
        let place = self.echoes.ask(&self.shared.state().framebuffer, Instant::now());
        if !self.can_refresh || self.reactivation.is_some() {
            return Ok(());
        }
        let mut pdu = WriteBuf::new();
        self.stage.encode_static(&mut pdu, refresh(place)).map_err(failed)?;
        self.shared.outbox().push_input(pdu.into_inner(), None);
        Ok(())
    }

    pub fn request_size(&mut self, size: Rect) -> Result<(), Disconnect> {
        let request =
            self.stage.encode_resize(size.width, size.height, self.scale, None).transpose().map_err(failed)?;
        self.shared.outbox().push_reply(&request.unwrap_or_default())
    }

    pub fn queue_bulk(&mut self, bulk: Bulk) -> Result<(), Disconnect> {
        match bulk {
            Bulk::Pdus { pdus, is_cancelled } => self.shared.outbox().push_bulk(pdus, is_cancelled, None),
            Bulk::CloseDynamicChannel { id, is_closed, written } if !is_closed.load(Ordering::Acquire) => {
                let channels = self.stage.get_svc_processor_mut::<DrdynvcClient>();
                let close = Vec::from_iter(channels.and_then(|channels| channels.close_channel(id)));
                // The id stays ours until the server reads the close, so the data queued before it still goes out.
                is_closed.store(false, Ordering::Release);
                self.shared.outbox().push_bulk(
                    self.stage.encode_dvc_messages(close).map_err(failed)?.into(),
                    None,
                    Some(written),
                );
            }
            Bulk::CloseDynamicChannel { .. } => {}
        }
        Ok(())
    }
}
