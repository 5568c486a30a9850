//! A connection's protocol state, and what of it the session gets to see.

use std::sync::Arc;

use ironrdp_connector::ConnectionResult;
use ironrdp_connector::connection_activation::{ConnectionActivationFactory, ConnectionActivationSequence};
use ironrdp_session::{ActiveStage, ActiveStageBuilder, SessionError};
use tokio::time::Instant;

use super::bandwidth::BandwidthMeter;
use super::canvas::Canvas;
use super::echo::Echoes;
use super::liveness::Liveness;
use super::logon_probe::{LogonProbe, Step};
use super::mppc::History;
use super::pausing::Pausing;
use super::planar::Planar;
use super::static_channel::{Announced, ChannelAddress, Route};
use super::vetting::Vetting;
use crate::connect::{Codecs, ServerTraits};
use crate::state::{Logon, Shared};
use crate::{Disconnect, Rect, ServerKind};

pub(super) struct Protocol {
    pub shared: Arc<Shared>,
    pub stage: ActiveStage,
    pub canvas: Canvas,
    pub monitors_with_gaps: Option<Vec<Rect>>,
    pub routes: Vec<Route>,
    pub echoes: Echoes,
    pub liveness: Option<Liveness>,
    pub pausing: Pausing,
    /// Why the server is about to hang up.
    pub announced_ending: Option<Disconnect>,
    pub history: History,
    pub planar: Planar,
    pub vetting: Vetting,
    pub channels: Vec<ChannelAddress>,
    pub activations: ConnectionActivationFactory,
    pub reactivation: Option<Box<ConnectionActivationSequence>>,
    pub can_refresh: bool,
    pub can_suppress: bool,
    pub codecs: Codecs,
    pub scale: Option<u32>,
    pub server: ServerTraits,
    pub message_channel_id: Option<u16>,
    pub bandwidth: BandwidthMeter,
    /// When the bytes that are being processed were read.
    pub arrived_at: Instant,
    logon_probe: LogonProbe,
    /// Whether the screen's last pixel has been painted since the logon probe last looked.
    pub is_corner_painted: bool,
    has_released_everything: bool,
}

impl Protocol {
    pub fn new(
        shared: Arc<Shared>,
        result: ConnectionResult,
        server: ServerTraits,
        codecs: Codecs,
        scale: Option<u32>,
    ) -> Self {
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
        let channels =
            [Announced::Clipboard, Announced::Dynamic, Announced::Drives, Announced::Sound, Announced::RemoteApp]
                .into_iter()
                .filter_map(address)
                .collect::<Vec<_>>();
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
        let mut stage = stage.build();
        if channels.iter().any(|address| address.channel == Announced::RemoteApp) {
            stage.set_window_support_level(result.window_support_level);
        }
        Self {
            shared,
            stage,
            monitors_with_gaps: None,
            canvas: Canvas::new(result.desktop_size.width.into(), result.desktop_size.height.into()),
            routes: Vec::new(),
            echoes: Echoes::default(),
            liveness: None,
            pausing: Pausing::Never,
            announced_ending: None,
            history: History::default(),
            planar: Planar::default(),
            vetting: Vetting::default(),
            channels,
            activations: result.activation_factory,
            reactivation: None,
            can_refresh: result.refresh_rect_support,
            can_suppress: result.suppress_output_support,
            codecs,
            scale,
            server,
            message_channel_id: result.message_channel_id,
            bandwidth: BandwidthMeter::default(),
            arrived_at: Instant::now(),
            logon_probe: LogonProbe::default(),
            is_corner_painted: false,
            has_released_everything: false,
        }
    }

    pub fn address_of(&self, channel: Announced) -> Option<ChannelAddress> {
        self.channels.iter().copied().find(|address| address.channel == channel)
    }

    pub fn publish(&mut self) {
        let can_resize = self.stage.display_control_ready() == Some(true);
        if self.codecs.is_pipeline_open() {
            self.canvas.follow_pipeline();
        }
        let mut state = self.shared.state();
        let has_new_picture = self.canvas.publish(&mut state);
        let has_news = has_new_picture || state.can_resize != can_resize;
        state.can_resize = can_resize;
        let has_resumed = match self.pausing {
            Pausing::Resuming { after } if state.is_painted => {
                self.pausing = Pausing::showing(after);
                state.audience.is_paused = false;
                true
            }
            _ => false,
        };
        let answer = self.echoes.take_answer(&state.framebuffer).filter(|_| state.is_painted && self.can_refresh);
        if let Some(asked_at) = answer {
            state.receipts.refresh_answered(asked_at);
        }
        if state.is_painted && state.logon.is_confirmed && !self.has_released_everything {
            self.has_released_everything = true;
            // An earlier client may have died with something held down.
            let releases = state.devices.release_everything(self.server);
            state.receipts.sent_at = Some(Instant::now());
            self.shared.outbox().push_input(releases, None);
        }
        if let Some(asked_at) = answer
            && let Some(liveness) = &mut self.liveness
        {
            liveness.answered(asked_at, Instant::now());
            state.answers_keep_alive = liveness.is_trusted();
        }
        drop(state);
        if has_news || has_resumed || answer.is_some() {
            self.shared.wake();
        }
    }

    /// Publishes at once, since the next frame may begin in the same read.
    pub fn end_frame(&mut self) {
        self.canvas.end_frame();
        self.publish();
    }

    pub fn on_stall(&mut self) -> Result<(), Disconnect> {
        if self.canvas.on_stall(&mut self.shared.state()) {
            // After a refused logon xrdp paints only its message, and there is no desktop whose output could be resumed.
            let shows_own_screen = self.server.kind == ServerKind::Xrdp && !self.shared.state().logon.is_confirmed;
            if shows_own_screen { self.request_repaint_of(self.canvas.bounds())? } else { self.request_redraw()? }
        }
        self.publish();
        Ok(())
    }

    /// The last few pixels of the screen, where xrdp draws none of its own windows.
    pub fn corner(&self) -> Rect {
        let screen = self.canvas.bounds();
        Rect::new(screen.width.saturating_sub(2), screen.height.saturating_sub(2), 2, 2)
    }

    pub fn probe_for_logon(&mut self) -> Result<(), Disconnect> {
        let is_corner_painted = std::mem::take(&mut self.is_corner_painted);
        if !is_corner_painted || self.server.kind != ServerKind::Xrdp || self.is_reactivating() {
            return Ok(());
        }
        let state = self.shared.state();
        if state.logon.is_confirmed {
            return Ok(());
        }
        let step = self.logon_probe.corner_painted(state.last_input_at, Instant::now());
        drop(state);
        match step {
            Step::Ask => self.send_requests(super::requests::output_off_and_on(self.corner())),
            Step::Confirm => self.confirm_logon(),
        }
    }

    /// What xrdp painted before the logon is a login screen, so the picture starts afresh.
    pub fn confirm_logon(&mut self) -> Result<(), Disconnect> {
        if self.shared.state().logon.is_confirmed {
            return Ok(());
        }
        let can_redraw = self.can_refresh || self.can_suppress;
        if can_redraw && !self.codecs.is_pipeline_open() && !self.server.is_windows() {
            self.canvas.restart(self.canvas.bounds());
            self.request_redraw()?;
            self.publish();
        }
        let channels_due = Instant::now() + self.server.channel_grace();
        self.shared.update(|state| {
            state.logon = Logon { is_confirmed: true, channels_due: Some(channels_due), dialog: None, failure: None };
        });
        self.cut_out()
    }

    /// Shows only a RemoteApp's windows once its user is logged on, and otherwise only the monitors.
    pub fn cut_out(&mut self) -> Result<(), Disconnect> {
        let state = self.shared.state();
        let app = state.remote_app.as_ref().filter(|_| state.logon.is_confirmed);
        let windows = app.and_then(|app| app.windows.visible_areas(self.canvas.bounds()));
        drop(state);
        match self.canvas.show_only(windows.or_else(|| self.monitors_with_gaps.clone())) {
            Some(missing) => self.request_repaint_of(missing),
            None => Ok(()),
        }
    }

    /// The graphics pipeline keeps its own surfaces, on which a complete repaint cannot be told from a partial one.
    pub fn can_pause(&self) -> bool {
        self.can_suppress && !self.codecs.is_pipeline_open()
    }

    pub fn is_reactivating(&self) -> bool {
        self.reactivation.is_some()
    }
}

pub(super) fn failed(error: SessionError) -> Disconnect {
    Disconnect::unreadable(error.report())
}
