//! What each message from the server means for the session.

use ironrdp_connector::connection_activation::ConnectionActivationState;
use ironrdp_connector::{Sequence as _, encode_send_data_request};
use ironrdp_core::WriteBuf;
use ironrdp_pdu::Action;
use ironrdp_pdu::rdp::server_redirection::ServerRedirectionPdu;
use ironrdp_session::{ActiveStageOutput, SessionErrorKind, composite_graphics_pipeline};

use super::bandwidth;
use super::parts::{FrameMarker, Part, is_slow_path, parts};
use super::peek::{Peek, peek};
use super::picture::rect_of;
use super::pipeline::Pipeline;
use super::planar::Outcome;
use super::protocol::{Protocol, failed};
use super::static_channel::Announced;
use crate::connect::{capabilities, check_size, logon_dialog, logon_failure};
use crate::{Disconnect, DisconnectReason, Point, PointerImage, PointerShape, Rect};

impl Protocol {
    pub fn receive(&mut self, pdu: &[u8]) -> Result<(), Disconnect> {
        self.bandwidth.count(pdu.len());
        let parts = parts(pdu, self.activations.io_channel_id());
        let bundles_a_picture = parts.len() > 1 && parts.iter().any(Part::may_draw);
        if !bundles_a_picture && !parts.iter().any(Part::needs_rewriting) {
            return self.route(pdu);
        }
        // They are expanded one at a time, since each may grow a thousandfold.
        for part in &parts {
            let plain = part.expand(&mut self.history)?;
            self.route(&plain)?;
        }
        Ok(())
    }

    fn route(&mut self, pdu: &[u8]) -> Result<(), Disconnect> {
        match peek(pdu, self.activations.io_channel_id()) {
            Peek::Channel(id, message) if Some(id) == self.message_channel_id => self.measure(id, message, pdu),
            Peek::Channel(id, chunk) => self.route_chunk(id, chunk, pdu),
            Peek::ErrorInfo(0) => {
                self.announced_ending = None;
                Ok(())
            }
            Peek::ErrorInfo(code) => {
                let ending = Disconnect::from_error_info(code);
                self.announced_ending = Some(ending.clone());
                Err(ending)
            }
            Peek::Redirection(redirection) => Err(self.redirected(redirection)),
            Peek::ShutdownDenied => {
                self.shared.update(|state| state.receipts.ping_answered());
                Ok(())
            }
            Peek::Other if self.reactivation.is_some() => self.reactivate(pdu),
            Peek::Other | Peek::Output | Peek::CompressedFontMap(_) => self.decode(pdu),
        }
    }

    /// Gives a static channel's chunk to the task that serves the channel, or else the whole PDU to IronRDP.
    fn route_chunk(&mut self, channel_id: u16, chunk: &[u8], pdu: &[u8]) -> Result<(), Disconnect> {
        if let Some(route) = self.routes.iter_mut().find(|route| route.channel_id == channel_id) {
            return route.receive(chunk);
        }
        let address = self.channels.iter().find(|address| address.channel_id == channel_id);
        match address.map(|address| address.channel) {
            Some(Announced::Dynamic) => {
                self.vetting.dynamic_chunk(chunk)?;
                self.decode(pdu)
            }
            Some(_) => Ok(()),
            None => self.decode(pdu),
        }
    }

    fn measure(&mut self, channel_id: u16, message: &[u8], pdu: &[u8]) -> Result<(), Disconnect> {
        match self.bandwidth.receive(message, self.arrived_at) {
            Some(bandwidth::Outcome::Started) => Ok(()),
            Some(bandwidth::Outcome::Stopped(result)) => {
                let mut reply = WriteBuf::new();
                encode_send_data_request(self.activations.user_channel_id(), channel_id, &result, &mut reply)
                    .map_err(|error| Disconnect::unreadable(error.report()))?;
                self.shared.outbox().push_reply(reply.filled())
            }
            None => self.decode(pdu),
        }
    }

    fn decode(&mut self, pdu: &[u8]) -> Result<(), Disconnect> {
        if !is_slow_path(pdu) {
            self.vetting.fast_path(pdu)?;
            // Only Weston draws in this way. It offers to repaint on request, but never does.
            if self.can_refresh && super::parts::updates(pdu).any(|part| part.is_plain_surface_bits()) {
                self.can_refresh = false;
                self.shared.state().receipts.give_up_on_repaints();
            }
            // `receive` has split up any PDU with both markers and a picture. IronRDP acknowledges the markers.
            for marker in super::parts::updates(pdu).filter_map(|part| part.frame_marker()) {
                match marker {
                    FrameMarker::Begin => self.canvas.begin_frame(),
                    FrameMarker::End => self.end_frame(),
                }
            }
        }
        match self.planar.offer(pdu, self.activations.io_channel_id(), self.canvas.picture.own_mut()) {
            Outcome::Taken(painted) => {
                if let Some(region) = painted {
                    self.painted(region);
                }
                Ok(())
            }
            Outcome::NoPicture => self.process(pdu),
            Outcome::Declined { held } => {
                self.canvas.picture.hand_over(&mut self.stage).map_err(failed)?;
                for earlier in &held {
                    self.process(earlier)?;
                }
                self.process(pdu)
            }
        }
    }

    fn process(&mut self, pdu: &[u8]) -> Result<(), Disconnect> {
        let action = if is_slow_path(pdu) { Action::X224 } else { Action::FastPath };
        let outputs = match self.stage.process(&mut self.canvas.picture.image, action, pdu, None) {
            Ok(outputs) => outputs,
            // A beep or an input method's status, which IronRDP decodes but has no use for.
            Err(error) if matches!(error.kind(), SessionErrorKind::Reason(why) if why.starts_with("unhandled PDU")) => {
                return Ok(());
            }
            // A server may send on a dynamic channel before it has read that we refuse it.
            Err(error) if error.report().to_string().contains("non existing DVC channel") => return Ok(()),
            Err(error) => return Err(failed(error)),
        };
        let mut regions = self.stage.take_damage_regions();
        if self.stage.get_dvc::<Pipeline>().is_some() {
            self.canvas.picture.hand_over(&mut self.stage).map_err(failed)?;
        }
        if let Some(mut pipeline) = self.stage.get_dvc_mut::<Pipeline>() {
            let image = &mut self.canvas.picture.image;
            let drawn = composite_graphics_pipeline(&mut pipeline.processor_mut().client, image).map_err(failed)?;
            self.canvas.is_reset |= drawn.reset;
            regions.extend(drawn.regions);
        }
        for region in &regions {
            self.painted(rect_of(region));
        }
        if self.stage.take_bitmap_recovery_request() {
            self.request_redraw()?;
        }
        for output in outputs {
            self.act_on(output)?;
        }
        Ok(())
    }

    fn painted(&mut self, region: Rect) {
        self.canvas.painted(region);
        self.echoes.painted(region);
        self.is_corner_painted |= region.contains(self.corner().center());
    }

    fn act_on(&mut self, output: ActiveStageOutput) -> Result<(), Disconnect> {
        match output {
            ActiveStageOutput::ResponseFrame(pdus) => self.shared.outbox().push_reply(&pdus)?,
            ActiveStageOutput::PointerDefault => self.shared.state().pointer_shape = PointerShape::Default,
            ActiveStageOutput::PointerHidden => self.shared.state().pointer_shape = PointerShape::Hidden,
            ActiveStageOutput::PointerPosition { x, y } => {
                self.shared.state().devices.position = Some(Point { x: x.into(), y: y.into() });
            }
            ActiveStageOutput::PointerBitmap(pointer) => {
                self.vetting.pointer(&pointer)?;
                let hotspot = Point { x: pointer.hotspot_x.into(), y: pointer.hotspot_y.into() };
                let width = pointer.width.into();
                let height = pointer.height.into();
                let image = PointerImage { width, height, hotspot, pixels: pointer.bitmap_data.clone() };
                let is_visible = image.pixels.chunks(4).any(|pixel| pixel.last() != Some(&0));
                let shape = if is_visible { PointerShape::Image(image.into()) } else { PointerShape::Hidden };
                self.shared.update(|state| state.pointer_shape = shape);
            }
            ActiveStageOutput::SaveSessionInfo { logon_complete: true } => self.confirm_logon()?,
            ActiveStageOutput::LogonErrors(notice) => {
                self.shared.update(|state| {
                    state.logon.dialog = logon_dialog(&notice);
                    state.logon.failure = logon_failure(&notice).or(state.logon.failure.take());
                });
            }
            ActiveStageOutput::AutoReconnectCookie(cookie) => self.shared.state().reconnect_cookie = Some(cookie),
            ActiveStageOutput::WindowingOrders(orders) => {
                if let Some(app) = &mut self.shared.state().remote_app {
                    app.apply(orders)?;
                }
                self.cut_out()?;
                self.shared.wake();
            }
            ActiveStageOutput::DeactivateAll => {
                self.reactivation = Some(Box::new(self.activations.create()));
                self.shared.outbox().holds_input = true;
            }
            ActiveStageOutput::Terminate(why) => {
                let message = format!("the server ended the connection: {why}");
                return Err(Disconnect::new(DisconnectReason::ServerClosed, message));
            }
            _ => {}
        }
        Ok(())
    }

    /// One step of the Deactivation-Reactivation Sequence ([MS-RDPBCGR] 1.3.1.3).
    fn reactivate(&mut self, pdu: &[u8]) -> Result<(), Disconnect> {
        let Some(sequence) = &mut self.reactivation else { return Ok(()) };
        let mut reply = WriteBuf::new();
        let mut step = sequence.step(pdu, None, &mut reply);
        if let Some(completed) = capabilities::completed(reply.filled(), self.server) {
            reply.clear();
            reply.write_slice(&completed);
        }
        while step.is_ok() && sequence.next_pdu_hint().is_none() && !sequence.state().is_terminal() {
            self.shared.outbox().push_reply(reply.filled())?;
            reply.clear();
            step = sequence.step_no_input(&mut reply);
        }
        if let Err(error) = step {
            // It may be the server's goodbye, which only the session's decoder understands.
            self.decode(pdu)?;
            return Err(Disconnect::unreadable(error.report()));
        }
        self.shared.outbox().push_reply(reply.filled())?;
        match sequence.connection_activation_state() {
            ConnectionActivationState::Finalized { desktop_size, share_id, static_channel_chunk_size, .. } => {
                let size = Rect::new(0, 0, desktop_size.width.into(), desktop_size.height.into());
                check_size(size.width, size.height).map_err(|error| Disconnect::unreadable(error.message()))?;
                let io_channel_id = self.activations.io_channel_id();
                let user_id = self.activations.user_channel_id();
                self.stage.reactivate(io_channel_id, user_id, share_id, true, false, static_channel_chunk_size);
                self.reactivation = None;
                self.enter_share(share_id);
                self.shared.outbox().holds_input = false;
                if size != self.canvas.bounds() && !self.codecs.is_pipeline_open() {
                    self.canvas.restart(size);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn redirected(&self, redirection: Box<ServerRedirectionPdu>) -> Disconnect {
        self.shared.state().redirection = Some(redirection);
        Disconnect::new(DisconnectReason::Redirected, "the server sent this client to another session")
    }
}
