//! What each message from the server means for the session.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ironrdp_connector::connection_activation::{
    ConnectionActivationFactory, ConnectionActivationSequence, ConnectionActivationState,
};
use ironrdp_connector::{ConnectionResult, Sequence as _};
use ironrdp_core::WriteBuf;
use ironrdp_dvc::DrdynvcClient;
use ironrdp_pdu::Action;
use ironrdp_pdu::geometry::InclusiveRectangle;
use ironrdp_pdu::rdp::headers::ShareDataPdu;
use ironrdp_pdu::rdp::refresh_rectangle::RefreshRectanglePdu;
use ironrdp_pdu::rdp::server_redirection::ServerRedirectionPdu;
use ironrdp_pdu::rdp::suppress_output::SuppressOutputPdu;
use ironrdp_session::{
    ActiveStage, ActiveStageBuilder, ActiveStageOutput, SessionError, SessionErrorKind, composite_graphics_pipeline,
};
use tokio::time::Instant;

use super::canvas::Canvas;
use super::compression::compressed_parts;
use super::echo::Echoes;
use super::liveness::{Liveness, Step};
use super::mppc::History;
use super::outbox::Bulk;
use super::pausing::Pausing;
use super::peek::{Peek, peek};
use super::pipeline::Pipeline;
use super::static_channel::{Announced, ChannelAddress, Route};
use super::vetting::Vetting;
use crate::connect::{Codecs, check_size, logon_dialog, logon_failure};
use crate::state::Shared;
use crate::{Disconnect, DisconnectReason, Point, PointerImage, PointerShape, Rect};

pub(super) struct Protocol {
    pub shared: Arc<Shared>,
    pub stage: ActiveStage,
    pub canvas: Canvas,
    pub routes: Vec<Route>,
    pub echoes: Echoes,
    pub liveness: Option<Liveness>,
    pub pausing: Pausing,
    /// Why the server is about to hang up.
    pub announced_ending: Option<Disconnect>,
    history: History,
    vetting: Vetting,
    channels: Vec<ChannelAddress>,
    activations: ConnectionActivationFactory,
    reactivation: Option<Box<ConnectionActivationSequence>>,
    pub can_refresh: bool,
    can_suppress: bool,
    codecs: Codecs,
    scale: Option<u32>,
}

impl Protocol {
    pub fn new(shared: Arc<Shared>, result: ConnectionResult, codecs: Codecs, scale: Option<u32>) -> Self {
        let address = |channel: Announced| {
            let channel_id = result.static_channels.get_channel_id_by_channel_name(&channel.name())?;
            let chunk_bytes = result.static_channels.maximum_chunk_size();
            (channel_id != 0).then_some(ChannelAddress {
                channel,
                user_id: result.user_channel_id,
                channel_id,
                chunk_bytes,
            })
        };
        let channels = [Announced::Clipboard, Announced::Dynamic, Announced::Drives, Announced::Sound]
            .into_iter()
            .filter_map(address)
            .collect();
        let stage = ActiveStageBuilder {
            static_channels: result.static_channels,
            user_channel_id: result.user_channel_id,
            io_channel_id: result.io_channel_id,
            message_channel_id: result.message_channel_id,
            share_id: result.share_id,
            compression_type: None,
            enable_server_pointer: true,
            pointer_software_rendering: false,
        };
        Self {
            shared,
            stage: stage.build(),
            canvas: Canvas::new(result.desktop_size.width.into(), result.desktop_size.height.into()),
            routes: Vec::new(),
            echoes: Echoes::default(),
            liveness: None,
            pausing: Pausing::Never,
            announced_ending: None,
            history: History::default(),
            vetting: Vetting::default(),
            channels,
            activations: result.activation_factory,
            reactivation: None,
            can_refresh: result.refresh_rect_support,
            can_suppress: result.suppress_output_support,
            codecs,
            scale,
        }
    }

    pub fn address_of(&self, channel: Announced) -> Option<ChannelAddress> {
        self.channels.iter().copied().find(|address| address.channel == channel)
    }

    pub fn receive(&mut self, pdu: &[u8]) -> Result<(), Disconnect> {
        let Some(parts) = compressed_parts(pdu, self.activations.io_channel_id()) else { return self.route(pdu) };
        parts.iter().try_for_each(|part| part.expand(&mut self.history).and_then(|plain| self.route(&plain)))
    }

    fn route(&mut self, pdu: &[u8]) -> Result<(), Disconnect> {
        match peek(pdu, self.activations.io_channel_id()) {
            Peek::Channel(id, chunk) => match self.routes.iter_mut().find(|route| route.channel_id == id) {
                Some(route) => route.receive(chunk),
                None => {
                    match self.channels.iter().find(|address| address.channel_id == id).map(|address| address.channel) {
                        Some(Announced::Dynamic) => self.vetting.dynamic_chunk(chunk).and_then(|()| self.decode(pdu)),
                        Some(_) => Ok(()),
                        None => self.decode(pdu),
                    }
                }
            },
            Peek::ErrorInfo(code) => {
                self.announced_ending = (code != 0).then(|| Disconnect::from_error_info(code));
                self.announced_ending.clone().map_or(Ok(()), Err)
            }
            Peek::Redirection(redirection) => Err(self.redirected(redirection)),
            Peek::Other if self.reactivation.is_some() => self.reactivate(pdu),
            Peek::Other | Peek::Output | Peek::CompressedFontMap(_) => self.decode(pdu),
        }
    }

    fn decode(&mut self, pdu: &[u8]) -> Result<(), Disconnect> {
        let action = if pdu[0] == 3 { Action::X224 } else { Action::FastPath };
        if action == Action::FastPath {
            self.vetting.fast_path(pdu)?;
        }
        let outputs = match self.stage.process(&mut self.canvas.image, action, pdu, None) {
            Ok(outputs) => outputs,
            // A beep or an input method's status, which IronRDP decodes but has no use for.
            Err(error) if matches!(error.kind(), SessionErrorKind::Reason(why) if why.starts_with("unhandled PDU")) => {
                return Ok(());
            }
            Err(error) => return Err(failed(error)),
        };
        let mut regions = self.stage.take_damage_regions();
        if let Some(mut pipeline) = self.stage.get_dvc_mut::<Pipeline>() {
            let drawn = composite_graphics_pipeline(&mut pipeline.processor_mut().client, &mut self.canvas.image)
                .map_err(failed)?;
            self.canvas.is_reset |= drawn.reset;
            regions.extend(drawn.regions);
        }
        for InclusiveRectangle { left, top, right, bottom } in regions {
            let region = Rect::from_edges(left.into(), top.into(), u32::from(right) + 1, u32::from(bottom) + 1);
            self.canvas.painted(region);
            self.echoes.painted(region);
        }
        if self.stage.take_bitmap_recovery_request() {
            self.request_redraw()?;
        }
        outputs.into_iter().try_for_each(|output| self.act_on(output))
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
                let (width, height) = (pointer.width.into(), pointer.height.into());
                let image = PointerImage { width, height, hotspot, pixels: pointer.bitmap_data.clone() };
                let is_visible = image.pixels.chunks(4).any(|pixel| pixel.last() != Some(&0));
                self.shared.state().pointer_shape =
                    if is_visible { PointerShape::Image(image.into()) } else { PointerShape::Hidden };
            }
            ActiveStageOutput::SaveSessionInfo { logon_complete: true } => {
                self.confirm_logon()?;
                self.shared.update(|state| (state.logon.has_notice, state.logon.dialog) = (true, None));
            }
            ActiveStageOutput::LogonErrors(notice) => {
                self.shared.update(|state| {
                    state.logon.dialog = logon_dialog(&notice);
                    state.logon.failure = logon_failure(&notice).or(state.logon.failure.take());
                });
            }
            ActiveStageOutput::AutoReconnectCookie(cookie) => self.shared.state().reconnect_cookie = Some(cookie),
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
        while step.is_ok() && sequence.next_pdu_hint().is_none() && !sequence.state().is_terminal() {
            self.shared.outbox().push_reply(reply.filled())?;
            reply.clear();
            step = sequence.step_no_input(&mut reply);
        }
        if let Err(error) = step {
            // It may be the server's goodbye, which only the session's decoder understands.
            return Err(self.decode(pdu).err().unwrap_or_else(|| Disconnect::unreadable(error.report())));
        }
        self.shared.outbox().push_reply(reply.filled())?;
        match sequence.connection_activation_state() {
            ConnectionActivationState::Finalized { desktop_size, share_id, static_channel_chunk_size, .. } => {
                let size = Rect::new(0, 0, desktop_size.width.into(), desktop_size.height.into());
                check_size(size.width, size.height).map_err(|error| Disconnect::unreadable(error.message()))?;
                let (io_channel_id, user_id) = (self.activations.io_channel_id(), self.activations.user_channel_id());
                self.stage.reactivate(io_channel_id, user_id, share_id, true, false, static_channel_chunk_size);
                self.reactivation = None;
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

    pub fn publish(&mut self) {
        let can_resize = self.stage.display_control_ready() == Some(true);
        if self.codecs.is_pipeline_open() {
            self.canvas.follow_pipeline();
        }
        let mut state = self.shared.state();
        let has_news =
            self.canvas.publish(&mut state) | (std::mem::replace(&mut state.can_resize, can_resize) != can_resize);
        let has_resumed = match self.pausing {
            Pausing::Resuming { after } if state.is_painted => {
                (self.pausing, state.audience.is_paused) = (Pausing::showing(after), false);
                true
            }
            _ => false,
        };
        let answer = self.echoes.take_answer(&state.framebuffer).filter(|_| state.is_painted);
        state.echoed_at = state.echoed_at.max(answer);
        if let (Some(asked_at), Some(liveness)) = (answer, &mut self.liveness) {
            liveness.answered(asked_at, Instant::now());
            state.answers_keep_alive = liveness.is_trusted();
        }
        drop(state);
        if has_news || has_resumed || answer.is_some() {
            self.shared.wake();
        }
    }

    pub fn on_stall(&mut self) -> Result<(), Disconnect> {
        if self.canvas.on_stall(&mut self.shared.state()) {
            self.request_redraw()?;
        }
        self.publish();
        Ok(())
    }

    /// What was painted before the logon is a login screen, so the picture starts afresh.
    pub fn confirm_logon(&mut self) -> Result<(), Disconnect> {
        if self.shared.state().logon.is_confirmed {
            return Ok(());
        }
        if (self.can_refresh || self.can_suppress) && !self.codecs.is_pipeline_open() {
            self.canvas.restart(self.canvas.bounds());
            self.request_redraw()?;
            self.publish();
        }
        self.shared.update(|state| (state.logon.is_confirmed, state.logon.failure) = (true, None));
        Ok(())
    }

    /// The graphics pipeline keeps its own surfaces, on which a complete repaint cannot be told from a partial one.
    pub fn can_pause(&self) -> bool {
        self.can_suppress && !self.codecs.is_pipeline_open()
    }

    pub fn is_reactivating(&self) -> bool {
        self.reactivation.is_some()
    }

    pub fn request_redraw(&mut self) -> Result<(), Disconnect> {
        if self.reactivation.is_some() {
            return Ok(());
        }
        let (width, height) = (self.canvas.bounds().width as u16, self.canvas.bounds().height as u16);
        let area = |right, bottom| InclusiveRectangle { left: 0, top: 0, right, bottom };
        let requests = match (self.can_suppress, self.can_refresh) {
            // Some versions of Windows ignore a refresh. xrdp reads this area as exclusive, and would skip a row and column.
            (true, _) => [None, Some(area(width, height))]
                .map(|desktop_rect| ShareDataPdu::SuppressOutput(SuppressOutputPdu { desktop_rect }))
                .into(),
            (_, true) => vec![ShareDataPdu::RefreshRectangle(RefreshRectanglePdu {
                areas_to_refresh: vec![area(width - 1, height - 1)],
            })],
            _ => Vec::new(),
        };
        self.send_requests(requests)
    }

    pub fn send_requests(&mut self, requests: Vec<ShareDataPdu>) -> Result<(), Disconnect> {
        let mut pdus = WriteBuf::new();
        requests
            .into_iter()
            .try_for_each(|request| self.stage.encode_static(&mut pdus, request).map(drop))
            .map_err(failed)?;
        self.shared.outbox().push_reply(pdus.filled())
    }

    pub fn heard(&mut self) {
        let now = Instant::now();
        self.shared.state().heard_at = Some(now);
        self.liveness.iter_mut().for_each(|liveness| liveness.heard(now));
    }

    pub fn keep_alive(&mut self) -> Result<(), Disconnect> {
        let (Some(liveness), now) = (&mut self.liveness, Instant::now()) else { return Ok(()) };
        let mut state = self.shared.state();
        state.uptime.note_timer(now.saturating_duration_since(liveness.due()));
        state.framebuffer.let_spare_go();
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
        let [left, top, right, bottom] =
            [place.x, place.y, place.right() - 1, place.bottom() - 1].map(|edge| edge as u16);
        let request = RefreshRectanglePdu { areas_to_refresh: vec![InclusiveRectangle { left, top, right, bottom }] };
        let mut pdu = WriteBuf::new();
        self.stage.encode_static(&mut pdu, ShareDataPdu::RefreshRectangle(request)).map_err(failed)?;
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
            Bulk::Pdus(pdus, is_void) => self.shared.outbox().push_bulk(pdus, is_void, None),
            Bulk::CloseDynamicChannel(id, is_closed, written) if !is_closed.load(Ordering::Acquire) => {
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
            Bulk::CloseDynamicChannel(..) => {}
        }
        Ok(())
    }
}

fn failed(error: SessionError) -> Disconnect {
    Disconnect::unreadable(error.report())
}
